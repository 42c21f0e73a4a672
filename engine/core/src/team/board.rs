//! The board on which the leading thread posts a pass and helpers claim its blocks.
#![expect(unsafe_code, reason = "helpers call a task that lives on the leader's stack")]

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use super::sync::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize, Mutex, pause};

/// A millisecond or more, which is longer than the serial parts of a step.
const TRIES_BEFORE_IDLING: u32 = 5000;

pub(super) type Task<'a> = &'a (dyn Fn(usize, usize) + Sync);

/// Keeps a value on cache lines of its own.
#[derive(Default)]
#[repr(align(128))]
struct Alone<T>(T);

/// A worker's place. It takes blocks from its own range first, so that pass after pass it finds its data in its cache.
#[derive(Default)]
struct Seat {
    taken: AtomicBool,
    /// The next unclaimed block in the low half, and the end of the range in the high half.
    range: AtomicU64,
}

impl Seat {
    fn claim(&self) -> Option<usize> {
        let has_blocks = |range: u64| (range as u32) < (range >> 32) as u32;
        let claimed = self.range.fetch_update(Acquire, Relaxed, |range| has_blocks(range).then_some(range + 1));
        claimed.ok().map(|range| range as u32 as usize)
    }
}

#[derive(Default)]
struct Notice {
    open: AtomicBool,
    /// Counts passes, so that idle helpers have one word to watch.
    pass: AtomicUsize,
    /// Points at a [`Task`] on the leader's stack.
    task: AtomicPtr<()>,
}

pub(super) struct Board {
    notice: Alone<Notice>,
    unfinished: Alone<AtomicUsize>,
    /// The first seat is the leader's.
    seats: Box<[Alone<Seat>]>,
    /// Helpers that were queued on a pool and have not started.
    invited: AtomicUsize,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
    panicked: AtomicBool,
}

/// Sends the helpers home when it is dropped.
pub(super) struct Shift<'a>(&'a Board);

impl Drop for Shift<'_> {
    fn drop(&mut self) {
        self.0.notice.0.open.store(false, Release);
    }
}

fn wait_until(ready: impl Fn() -> bool, idle: impl Fn()) {
    let mut tries = 0;
    while !ready() {
        pause(tries);
        if tries < TRIES_BEFORE_IDLING {
            tries += 1;
        } else {
            idle();
        }
    }
}

impl Board {
    pub(super) fn new(seats: usize) -> Self {
        Self {
            notice: Alone::default(),
            unfinished: Alone::default(),
            seats: (0..seats).map(|_| Alone::default()).collect(),
            invited: AtomicUsize::new(0),
            panic: Mutex::new(None),
            panicked: AtomicBool::new(false),
        }
    }

    pub(super) fn seats(&self) -> usize {
        self.seats.len()
    }

    pub(super) fn open(&self) -> Shift<'_> {
        self.notice.0.open.store(true, Release);
        Shift(self)
    }

    fn is_open(&self) -> bool {
        self.notice.0.open.load(Acquire)
    }

    /// How many more helpers to queue so that `helpers` are waiting. A blocked pool's queue thus stays short.
    pub(super) fn invite(&self, helpers: usize) -> usize {
        helpers - self.invited.swap(helpers, AcqRel)
    }

    /// To be called by each queued helper as it starts.
    pub(super) fn take_invitation(&self) {
        self.invited.fetch_sub(1, AcqRel);
    }

    /// Takes a free seat, if there is one, and works until the board closes. It calls `idle` during long waits, in
    /// which it holds no block.
    pub(super) fn help(&self, idle: impl Fn()) {
        let Some(seat) = (1..self.seats()).find(|&seat| !self.seats[seat].0.taken.swap(true, Acquire)) else {
            return;
        };
        while self.is_open() {
            let pass = self.notice.0.pass.load(Acquire);
            self.work(seat);
            wait_until(|| self.notice.0.pass.load(Acquire) != pass || !self.is_open(), &idle);
        }
        self.seats[seat].0.taken.store(false, Release);
    }

    /// Posts a pass, works on it and returns when every block is done. Only one thread may lead at a time.
    pub(super) fn lead(&self, blocks: usize, task: Task<'_>) {
        let blocks_in_pass = u64::from(u32::try_from(blocks).expect("a pass has fewer than 2^32 blocks"));
        self.notice.0.task.store((&raw const task).cast_mut().cast(), Relaxed);
        self.unfinished.0.store(blocks, Relaxed);
        let boundary = |seat: usize| (blocks_in_pass * seat as u64).div_ceil(self.seats() as u64);
        for (index, seat) in self.seats.iter().enumerate() {
            seat.0.range.store(boundary(index + 1) << 32 | boundary(index), Release);
        }
        self.notice.0.pass.fetch_add(1, Release);

        self.work(0);
        wait_until(|| self.unfinished.0.load(Acquire) == 0, || {});

        if self.panicked.load(Relaxed) {
            self.panicked.store(false, Relaxed);
            if let Some(payload) = self.panic.lock().ok().and_then(|mut slot| slot.take()) {
                panic::resume_unwind(payload);
            }
        }
    }

    fn work(&self, worker: usize) {
        let mut finished = 0;
        for seat in self.seats[worker..].iter().chain(&self.seats[..worker]) {
            while let Some(block) = seat.0.claim() {
                // SAFETY: the claim acquired the leader's store of the range, which follows its store of the task.
                // The leader keeps the task alive until this block is counted below.
                let task = unsafe { *self.notice.0.task.load(Relaxed).cast::<Task<'_>>() };
                if let Err(payload) = panic::catch_unwind(AssertUnwindSafe(|| task(block, worker))) {
                    self.keep_panic(payload);
                }
                finished += 1;
            }
        }
        if finished > 0 {
            self.unfinished.0.fetch_sub(finished, Release);
        }
    }

    #[cold]
    fn keep_panic(&self, payload: Box<dyn Any + Send>) {
        if let Ok(mut slot) = self.panic.lock() {
            slot.get_or_insert(payload);
        }
        self.panicked.store(true, Relaxed);
    }
}
