//! Parallel passes on a rayon pool.
//!
//! A step has about a hundred short passes, too many to fork and join. So helpers are recruited once, spin between
//! passes and claim blocks of work. The caller works too, and waits only for blocks that are under way. It never waits
//! through rayon, which would have it run the pool's other jobs. So a busy pool slows a step but cannot stall it.

mod board;
mod shared;
mod sync;
mod task_timer;

use std::cell::Cell;
use std::marker::PhantomData;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};

use board::{Board, Task};
use rayon::{ThreadPool, ThreadPoolBuilder};
pub use shared::{PerWorker, SharedSlice};
pub use task_timer::PassTimes;
use task_timer::TaskTimer;

use crate::error::MAX_THREADS;
use crate::{Error, SimdLevel};

/// The threads and the SIMD level that steps run on. Neither changes any result.
///
/// ```
/// let mut squares: Vec<u32> = (0..100).collect();
/// sinew_core::Workers::with_threads(2)?.run(|team| {
///     team.for_each_chunk(&mut squares, 10, |_start, chunk, _worker| chunk.iter_mut().for_each(|n| *n *= *n));
/// });
/// assert_eq!(squares[9], 81);
/// # Ok::<(), sinew_core::Error>(())
/// ```
pub struct Workers {
    /// `None` stands for rayon's current pool.
    pool: Option<Arc<ThreadPool>>,
    board: Arc<Board>,
    task_timer: Option<Mutex<TaskTimer>>,
    /// Whether the last run had a pass to share.
    needs_help: bool,
    level: SimdLevel,
}

impl Default for Workers {
    /// As many threads as rayon's current pool has, taken from whichever pool is current at each run.
    fn default() -> Self {
        Self::assemble(None, rayon::current_num_threads())
    }
}

impl Workers {
    fn assemble(pool: Option<Arc<ThreadPool>>, threads: usize) -> Self {
        Self {
            pool,
            board: Arc::new(Board::new(threads.min(MAX_THREADS))),
            task_timer: None,
            needs_help: false,
            level: SimdLevel::widest(),
        }
    }

    /// The calling thread alone.
    pub fn serial() -> Self {
        Self::assemble(None, 1)
    }

    /// The calling thread and a private pool, `threads` in all.
    pub fn with_threads(threads: usize) -> Result<Self, Error> {
        match threads {
            1 => Ok(Self::serial()),
            2..=MAX_THREADS => {
                let builder = ThreadPoolBuilder::new().num_threads(threads - 1);
                let pool = builder.thread_name(|index| format!("sinew-{index}")).build();
                let pool = pool.map_err(|error| Error::ThreadStart(error.to_string()))?;
                Ok(Self::assemble(Some(Arc::new(pool)), threads))
            }
            _ => Err(Error::ThreadCount(threads)),
        }
    }

    /// The caller's own pool, which may be busy with other work.
    pub fn on_pool(pool: Arc<ThreadPool>) -> Self {
        let threads = pool.current_num_threads();
        Self::assemble(Some(pool), threads)
    }

    /// The calling thread alone, which divides passes as `threads` would and times each task. It is for benchmarks.
    #[doc(hidden)]
    pub fn timing_tasks(threads: usize) -> Result<Self, Error> {
        let is_valid = (1..=MAX_THREADS).contains(&threads);
        let task_timer = is_valid.then(|| Mutex::new(TaskTimer::new(threads))).ok_or(Error::ThreadCount(threads))?;
        Ok(Self { task_timer: Some(task_timer), ..Self::assemble(None, threads) })
    }

    /// What workers that are [timing tasks](Self::timing_tasks) have timed since the last call.
    #[doc(hidden)]
    pub fn take_pass_times(&mut self) -> PassTimes {
        let task_timer = self.task_timer.as_mut().map(|it| it.get_mut().unwrap_or_else(PoisonError::into_inner));
        task_timer.map(|it| std::mem::take(&mut it.times)).unwrap_or_default()
    }

    /// Replaces the SIMD level, which is the widest by default.
    #[must_use]
    pub fn simd(mut self, level: SimdLevel) -> Self {
        self.level = level;
        self
    }

    /// The SIMD level that kernels run at.
    pub fn level(&self) -> SimdLevel {
        self.level
    }

    /// The most threads that work at once, the caller included.
    pub fn threads(&self) -> usize {
        self.board.seats()
    }

    /// Runs `lead` on this thread, with helpers standing by for its parallel passes.
    pub fn run<R: Send>(&mut self, lead: impl FnOnce(&Team<'_>) -> R + Send) -> R {
        let (board, level) = (&*self.board, self.level);
        let helpers = board.seats() - 1;
        if helpers == 0 {
            return lead(&Team::serial(level));
        }
        let (is_foreseen, has_shared) = (self.needs_help, AtomicBool::new(false));
        let invite = || {
            for _ in 0..board.invite(helpers) {
                let board = Arc::clone(&self.board);
                match &self.pool {
                    Some(pool) => pool.spawn(move || help(&board)),
                    None => rayon::spawn(move || help(&board)),
                }
            }
        };
        let share = |blocks: usize, task: Task<'_>| match &self.task_timer {
            Some(task_timer) => task_timer.lock().unwrap_or_else(PoisonError::into_inner).run(blocks, task),
            None => {
                if !has_shared.swap(true, Relaxed) && !is_foreseen {
                    invite();
                }
                board.lead(blocks, task);
            }
        };
        let (_shift, _duty) = (board.open(), Duty::begin());
        // To wake a thread costs more than a small step does, but a large one wants it awake in time.
        if is_foreseen {
            invite();
        }
        let result = lead(&Team { share: Some(&share), threads: board.seats(), level, leader_only: PhantomData });
        self.needs_help = has_shared.load(Relaxed);
        result
    }
}

thread_local! {
    static IS_ON_DUTY: Cell<bool> = const { Cell::new(false) };
}

/// Marks this thread as leading or helping, until it is dropped.
struct Duty {
    was_on_duty: bool,
}

impl Duty {
    fn begin() -> Self {
        Self { was_on_duty: IS_ON_DUTY.replace(true) }
    }
}

impl Drop for Duty {
    fn drop(&mut self) {
        IS_ON_DUTY.set(self.was_on_duty);
    }
}

fn help(board: &Board) {
    board.take_invitation();
    // A task that waits in rayon may be handed this job. To help there would be to wait for itself.
    let duty = Duty::begin();
    if !duty.was_on_duty {
        // The leader may be waiting for a job on this pool.
        board.help(|| _ = rayon::yield_now());
    }
}

/// Runs a pass of so many blocks on all threads.
type Share<'a> = dyn Fn(usize, Task<'_>) + Sync + 'a;

/// The leading thread's handle on its helpers, for the length of one [`Workers::run`].
pub struct Team<'a> {
    share: Option<&'a Share<'a>>,
    threads: usize,
    level: SimdLevel,
    /// Not `Sync`, so that a task cannot start a pass inside a pass.
    leader_only: PhantomData<Cell<()>>,
}

impl Team<'_> {
    /// A team of the calling thread alone.
    pub fn serial(level: SimdLevel) -> Team<'static> {
        Team { share: None, threads: 1, level, leader_only: PhantomData }
    }

    /// The SIMD level that kernels run at.
    #[inline]
    pub fn level(&self) -> SimdLevel {
        self.level
    }

    /// One more than the highest worker index that a task can be given.
    #[inline]
    pub fn threads(&self) -> usize {
        self.threads
    }

    /// Calls `task(block, worker)` once for each block, and returns when all are done.
    ///
    /// No two tasks that run at once have the same `worker`. Which worker takes a block is left to chance, so it must
    /// not affect any result.
    #[inline]
    pub fn for_each(&self, blocks: usize, task: impl Fn(usize, usize) + Sync) {
        match self.share {
            Some(share) if blocks > 1 => share(blocks, &task),
            _ => (0..blocks).for_each(|block| task(block, 0)),
        }
    }

    /// Calls `task(range, worker)` for consecutive ranges of at most `length` that cover `0..count`.
    #[inline]
    pub fn for_each_range(&self, count: usize, length: usize, task: impl Fn(std::ops::Range<usize>, usize) + Sync) {
        self.for_each(count.div_ceil(length), |block, worker| {
            task(block * length..count.min((block + 1) * length), worker);
        });
    }

    /// Calls `task(start, chunk, worker)` for each chunk of at most `length` items.
    #[inline]
    #[expect(unsafe_code, reason = "hands out disjoint chunks")]
    pub fn for_each_chunk<T: Send>(
        &self,
        items: &mut [T],
        length: usize,
        task: impl Fn(usize, &mut [T], usize) + Sync,
    ) {
        let count = items.len();
        let items = SharedSlice::new(items);
        self.for_each_range(count, length, |range, worker| {
            // SAFETY: the ranges do not overlap, and each is given to one task.
            task(range.start, unsafe { items.slice_mut(range) }, worker);
        });
    }
}
