//! Passes cover every block once, whatever the pool is doing.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Barrier, Mutex, mpsc};
use std::time::Duration;

use sinew_core::rayon::prelude::*;
use sinew_core::rayon::{self, ThreadPool, ThreadPoolBuilder};
use sinew_core::{Team, Workers};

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

/// Runs `work` with a pool of its own, and fails if it hangs.
fn finishes(threads: usize, work: impl FnOnce(Arc<ThreadPool>) + Send + 'static) {
    const FOR_EVER: Duration = Duration::from_secs(120);
    let (done, has_finished) = mpsc::channel();
    std::thread::spawn(move || {
        work(Arc::new(ThreadPoolBuilder::new().num_threads(threads).build().unwrap()));
        done.send(()).unwrap();
    });
    has_finished.recv_timeout(FOR_EVER).unwrap();
}

#[test]
fn a_caller_inside_a_pool_runs_none_of_its_jobs() {
    finishes(2, |pool| {
        let (mut workers, world) = (Workers::on_pool(Arc::clone(&pool)), Arc::new(Mutex::new(())));
        for _ in 0..20 {
            let (helped, wanted) = (AtomicBool::new(false), Arc::clone(&world));
            pool.install(|| {
                let _held = world.lock().unwrap();
                workers.run(|team| {
                    while !helped.load(Ordering::Relaxed) {
                        team.for_each(2, |_, worker| _ = helped.fetch_or(worker > 0, Ordering::Relaxed));
                    }
                    rayon::spawn(move || drop(wanted.lock()));
                });
            });
            // Both threads are free again once each has run this.
            pool.broadcast(|_| ());
        }
    });
}

#[test]
fn tasks_may_use_the_pool_themselves() {
    for threads in [2, 4] {
        finishes(threads, |pool| {
            let mut workers = Workers::on_pool(Arc::clone(&pool));
            let task = |_, _| {
                rayon::yield_now();
                assert_eq!((0..1000).into_par_iter().sum::<u32>(), 499_500);
            };
            (0..50).for_each(|_| pool.install(|| workers.run(|team| team.for_each(8, task))));
        });
    }
}

#[test]
fn helpers_that_fill_a_pool_let_its_other_jobs_run() {
    finishes(2, |pool| {
        let [mut outer, mut inner] = [(); 2].map(|()| Workers::on_pool(Arc::clone(&pool)));
        let recruit = |team: &Team<'_>| team.for_each(2, |_, _| {});
        outer.run(|team| {
            recruit(team);
            inner.run(|team| {
                recruit(team);
                pool.install(|| ());
            });
        });
    });
}

#[test]
fn helpers_come_for_the_first_pass_that_can_be_shared() {
    finishes(1, |_| {
        let (mut workers, both) = (Workers::with_threads(2).unwrap(), Barrier::new(2));
        for blocks in [2, 2, 1, 2] {
            workers.run(|team| team.for_each(blocks, |_, _| _ = (blocks == 2).then(|| both.wait())));
        }
    });
}

#[test]
fn workers_that_time_tasks_divide_passes_as_many_threads_would() {
    let mut workers = Workers::timing_tasks(8).unwrap();
    count_passes(&mut workers);
    assert_eq!((workers.run(|team| team.threads()), workers.take_pass_times().count), (8, 200));
    assert_eq!(workers.take_pass_times().count, 0);
}

#[test]
fn a_panic_in_a_task_reaches_the_caller() {
    let mut workers = Workers::with_threads(2).unwrap();
    let fail = AssertUnwindSafe(|| workers.run(|team| team.for_each(64, |block, _| assert_ne!(block, 60))));
    assert!(catch_unwind(fail).is_err());
    count_passes(&mut workers);
}
