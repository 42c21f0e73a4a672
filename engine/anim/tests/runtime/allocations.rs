//! Counts the allocations of the threads that ask for it, since tests run side by side.
#![expect(unsafe_code, reason = "an allocator")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use sinew_anim::{AnimatorState, Crowd};
use sinew_core::{StageTimes, Team, Workers, rayon};

use crate::crowds::{mixed_crowd, steer};
use crate::rigs::STEP;

thread_local! {
    static IS_COUNTED: Cell<bool> = const { Cell::new(false) };
    static OWN_COUNT: Cell<usize> = const { Cell::new(0) };
}
static COUNT: AtomicUsize = AtomicUsize::new(0);

struct Counting;

// SAFETY: it hands every request to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        COUNT.fetch_add(usize::from(IS_COUNTED.get()), Ordering::Relaxed);
        OWN_COUNT.set(OWN_COUNT.get() + 1);
        // SAFETY: the caller's promise is passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise is passed on.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// How many allocations this thread makes in `work`.
pub fn allocations_in(work: impl FnOnce()) -> usize {
    let before = OWN_COUNT.get();
    work();
    OWN_COUNT.get() - before
}

#[test]
fn stepping_drawing_saving_and_restoring_allocate_nothing_once_buffers_have_grown() {
    let pool = Arc::new(rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap());
    pool.broadcast(|_| IS_COUNTED.set(true));
    let (mut workers, mut crowd, mut times) = (Workers::on_pool(pool.clone()), Crowd::default(), StageTimes::default());
    let mut animators = mixed_crowd();
    let start: Vec<AnimatorState> = animators.iter().map(|animator| animator.state().clone()).collect();
    let (mut saved, mut nothing) = (start.clone(), vec![(); start.len()]);
    let mut allocations_in_a_replay = |team: &Team<'_>| {
        let before = COUNT.load(Ordering::Relaxed);
        animators.iter_mut().zip(&start).for_each(|(animator, state)| animator.restore(state).unwrap());
        for step in 0..60 {
            steer(&mut animators, step);
            crowd.step(team, &mut times, &mut animators, STEP);
            crowd.present(team, &mut times, &mut animators, 0.5, &mut nothing, |_, _, _| {});
            saved.iter_mut().zip(&animators).for_each(|(saved, animator)| saved.clone_from(animator.state()));
        }
        COUNT.load(Ordering::Relaxed) - before
    };
    // Recruiting a helper allocates its job, so one team serves all replays.
    let counts = pool.install(|| workers.run(|team| [(); 3].map(|()| allocations_in_a_replay(team))));
    assert!(counts[0] > 0 && counts[2] == 0, "{counts:?}");
}
