use std::ops::ControlFlow;

use sinew_sim::{Ledger, Sweep};

#[test]
fn a_sweep_stops_in_the_middle_of_a_run_and_keeps_no_row_of_it() {
    let mut sweep = Sweep::new("pile");
    sweep.seeds = vec![1, 2];
    sweep.grid = vec![("scatter.0.count".into(), vec!["2".into()])];
    sweep.steps = Some(u32::MAX.into());
    let folder = tempfile::tempdir().unwrap();
    let mut ledger = Ledger::open(folder.path().join("runs.csv"), &sweep).unwrap();
    ledger.run_pending(1, |_| ControlFlow::Break(())).unwrap();
    assert_eq!((ledger.done(), ledger.pending().len()), (0, 2));
}
