//! Passes cover every block once, whatever the pool is doing.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Barrier};

use sinew_core::Workers;
use sinew_core::rayon::{ThreadPool, ThreadPoolBuilder};

fn count_passes(workers: &mut Workers) {
    let mut counts = vec![0; 1000];
    for _ in 0..20 {
        workers.run(|team| {
            for _ in 0..10 {
                team.for_each_chunk(&mut counts, 7, |_, chunk, _| chunk.iter_mut().for_each(|count| *count += 1));
            }
        });
    }
    assert!(counts.iter().all(|&count| count == 200));
}

/// Runs `work` while `blocked` threads of a pool of four are stuck.
fn with_blocked_threads(blocked: usize, work: impl FnOnce(Arc<ThreadPool>)) {
    let pool = Arc::new(ThreadPoolBuilder::new().num_threads(4).build().unwrap());
    let gate = Arc::new(Barrier::new(blocked + 1));
    for _ in 0..blocked {
        let gate = Arc::clone(&gate);
        pool.spawn(move || {
            gate.wait();
            gate.wait();
        });
    }
    gate.wait();
    work(Arc::clone(&pool));
    gate.wait();
}

#[test]
fn any_thread_count_covers_every_block() {
    for threads in [1, 2, 3, 8] {
        count_passes(&mut Workers::with_threads(threads).unwrap());
    }
    count_passes(&mut Workers::default());
}

#[test]
fn a_caller_outside_a_wholly_blocked_pool_finishes_alone() {
    with_blocked_threads(4, |pool| count_passes(&mut Workers::on_pool(pool)));
}

#[test]
fn a_caller_inside_a_pool_finishes_whoever_is_blocked() {
    for blocked in [0, 3] {
        with_blocked_threads(blocked, |pool| pool.install(|| count_passes(&mut Workers::on_pool(Arc::clone(&pool)))));
    }
}

#[test]
fn a_panic_in_a_task_reaches_the_caller() {
    let mut workers = Workers::with_threads(2).unwrap();
    let fail = AssertUnwindSafe(|| workers.run(|team| team.for_each(64, |block, _| assert_ne!(block, 60))));
    assert!(catch_unwind(fail).is_err());
    count_passes(&mut workers);
}
