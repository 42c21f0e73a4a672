//! The team's own board, on loom's atomics. Loom fails a test if two accesses to a cell are not ordered.

#[path = "../../src/team/board.rs"]
mod board;

mod sync {
    pub use loom::sync::Mutex;
    pub use loom::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize};

    loom::thread_local!(pub static DESERTS: std::cell::Cell<bool> = Default::default());

    /// Loom would let two waiting threads take turns for ever, so where there are two helpers, each is lost at its
    /// first wait. The leader must not need it after that.
    pub fn pause(_tries: u32) {
        if DESERTS.with(|deserts| deserts.get()) {
            std::panic::resume_unwind(Box::new(()));
        }
        loom::thread::yield_now();
    }
}

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use board::Board;
use loom::cell::UnsafeCell;
use loom::thread::{JoinHandle, spawn};

const BLOCKS: usize = 2;

/// Plain memory, as tasks have.
#[derive(Default)]
struct Count(UnsafeCell<usize>);

// SAFETY: loom checks each access against the others.
unsafe impl Sync for Count {}

impl Count {
    /// Adds one, and gives what it was.
    fn raise(&self) -> usize {
        // SAFETY: as above.
        self.0.with_mut(|count| unsafe { count.replace(*count + 1) })
    }
}

fn check(preemptions: usize, model: impl Fn() + Send + Sync + 'static) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = Some(preemptions);
    builder.check(model);
}

fn invite(board: &Arc<Board>) -> Vec<JoinHandle<()>> {
    let help = |board: Arc<Board>| {
        spawn(move || {
            board.take_invitation();
            sync::DESERTS.with(|deserts| deserts.set(board.seats() > 2));
            let outcome = catch_unwind(AssertUnwindSafe(|| board.help(|| {})));
            assert!(outcome.err().is_none_or(|payload| payload.is::<()>()));
        })
    };
    (0..board.invite(board.seats() - 1)).map(|_| help(Arc::clone(board))).collect()
}

/// Each task sees what the leader wrote before the pass, runs once, and is seen by the leader after it. No two tasks
/// of one worker overlap, in this pass or across passes.
fn pass(board: &Board, by_worker: &[Count]) {
    let by_block: [Count; BLOCKS] = Default::default();
    by_block.iter().for_each(|count| _ = count.raise());
    board.lead(BLOCKS, &|block, worker| {
        assert_eq!(by_block[block].raise(), 1);
        by_worker[worker].raise();
    });
    by_block.iter().for_each(|count| assert_eq!(count.raise(), 2));
}

/// Runs `lead` so many times, each with the helpers that it would invite.
fn shifts(seats: usize, count: usize, lead: impl Fn(&Board, &[Count])) {
    let (board, mut helpers) = (Arc::new(Board::new(seats)), Vec::new());
    let by_worker: Vec<Count> = (0..seats).map(|_| Count::default()).collect();
    for _ in 0..count {
        let _shift = board.open();
        helpers.extend(invite(&board));
        lead(&board, &by_worker);
    }
    helpers.into_iter().for_each(|helper| helper.join().unwrap());
}

#[test]
fn one_pass_hands_over_to_the_next() {
    check(3, || shifts(2, 1, |board, by_worker| (0..2).for_each(|_| pass(board, by_worker))));
}

#[test]
fn two_helpers_take_different_seats_and_blocks() {
    check(2, || shifts(3, 1, pass));
}

#[test]
fn a_helper_that_is_late_for_one_shift_is_safe_in_the_next() {
    check(2, || shifts(2, 2, pass));
}

#[test]
fn a_panic_reaches_the_leader_once() {
    check(3, || {
        shifts(2, 1, |board, by_worker| {
            let task = |block, _| (block == 1).then(|| resume_unwind(Box::new(block))).unwrap_or(());
            let payload = catch_unwind(AssertUnwindSafe(|| board.lead(BLOCKS, &task))).unwrap_err();
            assert_eq!(payload.downcast_ref(), Some(&1usize));
            pass(board, by_worker);
        });
    });
}
