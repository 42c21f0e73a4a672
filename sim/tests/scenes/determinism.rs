use std::sync::{Arc, Barrier};

use sinew::rayon::ThreadPoolBuilder;
use sinew::{SimdLevel, Workers};
use sinew_sim::Scene;

use crate::support::{execute, play};

/// Long enough for most bodies to land.
const STEPS: u64 = 120;

fn hash_and_trace(scene: &Scene, workers: Workers) -> (String, Vec<u8>) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("trace.csv");
    let report = execute(scene, workers, |run| (run.steps, run.trace) = (Some(STEPS), Some(path.clone())));
    assert!(report.contacts > 500 && report.characters == 100);
    (report.hash, std::fs::read(path).unwrap())
}

#[test]
fn thousand_has_one_hash_and_trace_on_any_threads_and_lanes() {
    let scene = Scene::load("thousand").unwrap();
    let expected = hash_and_trace(&scene, Workers::serial());
    for threads in [2, 8] {
        assert!(hash_and_trace(&scene, Workers::with_threads(threads).unwrap()) == expected, "{threads} threads");
    }
    for level in SimdLevel::available().filter(|&level| level != SimdLevel::widest()) {
        assert!(hash_and_trace(&scene, Workers::with_threads(2).unwrap().simd(level)) == expected, "{level}");
    }

    const BLOCKED: usize = 3;
    let pool = Arc::new(ThreadPoolBuilder::new().num_threads(BLOCKED + 1).build().unwrap());
    let gate = Arc::new(Barrier::new(BLOCKED + 1));
    for _ in 0..BLOCKED {
        let gate = Arc::clone(&gate);
        pool.spawn(move || (0..2).for_each(|_| _ = gate.wait()));
    }
    gate.wait();
    let on_blocked_pool = pool.install(|| hash_and_trace(&scene, Workers::on_pool(Arc::clone(&pool))));
    gate.wait();
    assert!(on_blocked_pool == expected, "a blocked pool");
}

#[test]
fn a_millionth_in_one_velocity_changes_the_hash() {
    let scene = Scene::load("thousand").unwrap();
    let [same, again, nudged] = [0.0, 0.0, 1e-6].map(|speed| {
        let mut playing = play(&scene, 0);
        playing.sim.set_velocity(playing.entity("body500").unwrap(), [speed, 0.0, 0.0]).unwrap();
        (0..10).for_each(|_| playing.step(10).unwrap());
        playing.sim.hash(&playing.world).unwrap()
    });
    assert_eq!(same, again);
    assert_ne!(same, nudged);
}
