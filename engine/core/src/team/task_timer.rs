//! Times each task on one thread, to predict what many threads would take.

use std::time::Duration;

use crate::profile::Stopwatch;

/// Sums over the passes that a team would have shared.
#[doc(hidden)]
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct PassTimes {
    /// How many there were.
    pub count: u32,
    /// The time of all their tasks.
    pub work: Duration,
    /// That of the longest task of each.
    pub critical_path: Duration,
    /// That of the busiest thread in each, if every task goes to the thread that is free first.
    pub shared: Duration,
}

pub(super) struct TaskTimer {
    pub(super) times: PassTimes,
    /// How long each thread has been busy in this pass.
    loads: Vec<Duration>,
}

impl TaskTimer {
    pub(super) fn new(threads: usize) -> Self {
        Self { times: PassTimes::default(), loads: vec![Duration::ZERO; threads] }
    }

    pub(super) fn run(&mut self, blocks: usize, task: &dyn Fn(usize, usize)) {
        self.account(blocks, |block, worker| {
            let stopwatch = Stopwatch::start();
            task(block, worker);
            stopwatch.elapsed()
        });
    }

    fn account(&mut self, blocks: usize, time_of: impl Fn(usize, usize) -> Duration) {
        let mut longest = Duration::ZERO;
        self.loads.fill(Duration::ZERO);
        for block in 0..blocks {
            let worker = (0..self.loads.len()).min_by_key(|&worker| self.loads[worker]).unwrap_or(0);
            let time = time_of(block, worker);
            self.loads[worker] += time;
            longest = longest.max(time);
        }
        self.times.count += 1;
        self.times.work += self.loads.iter().sum();
        self.times.critical_path += longest;
        self.times.shared += self.loads.iter().copied().max().unwrap_or_default();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tasks_go_to_the_thread_that_is_free_first() {
        let (mut task_timer, seconds) = (TaskTimer::new(2), Duration::from_secs);
        task_timer.account(4, |block, _| seconds([3, 1, 1, 4][block]));
        task_timer.account(2, |_, _| seconds(2));
        let expected = PassTimes { count: 2, work: seconds(13), critical_path: seconds(6), shared: seconds(8) };
        assert_eq!(task_timer.times, expected);
    }
}
