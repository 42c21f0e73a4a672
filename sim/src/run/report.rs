//! What a run measured.

use std::time::Duration;

use serde::{Serialize, Serializer};
use sinew::{Stage, StageTimes};

use crate::Health;

/// The outcome of a run. As JSON it is what `sinew run --json` prints.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The report's format, which is 1.
    pub version: u32,
    /// The scene's name.
    pub scene: String,
    /// The steps that this run took.
    pub steps: u64,
    /// The number of the last one, which after a resume is higher.
    pub last_step: u64,
    /// Steps a second.
    pub hz: f64,
    /// Bodies of every kind at the end, walkers included.
    pub bodies: usize,
    /// Those that were awake at the end.
    pub awake: usize,
    /// Contact manifolds at the end.
    pub contacts: usize,
    /// Characters at the end.
    pub characters: usize,
    /// How many of the scene's rays hit something after the last step, if it has any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ray_hits: Option<usize>,
    /// The most threads that worked at once.
    pub threads: usize,
    /// The SIMD level that ran.
    pub simd: &'static str,
    /// Of the whole simulation state at the end, in hex.
    pub hash: String,
    /// The time of stepping and presenting alone, without loading, tracing or checking.
    pub step_ms: StepTimes,
    /// The mean time of each stage, in the order in which they run.
    #[serde(serialize_with = "as_map")]
    pub stages_ms: Vec<(&'static str, f64)>,
    /// The most memory that the process had resident, where the system tells.
    pub peak_memory_mb: Option<f64>,
    /// With rollback, what snapshots cost.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snapshot_ms: Option<SnapshotTimes>,
    /// With live input, what became of the packets.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub packets: Option<sinew::live::Counts>,
    /// With a check, what it measured.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub health: Option<Health>,
    /// Each check that was asked for and failed, in words.
    pub failures: Vec<String>,
}

fn as_map<S: Serializer>(pairs: &[(&'static str, f64)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().copied())
}

/// Milliseconds a step.
#[derive(Debug, Clone, Copy, Serialize)]
#[non_exhaustive]
pub struct StepTimes {
    /// The mean.
    pub mean: f64,
    /// The 99th percentile, at most 1% too high.
    pub p99: f64,
    /// The 99.9th percentile, likewise.
    pub p999: f64,
    /// The longest.
    pub max: f64,
    /// The mean CPU time of the stepping thread, which other programs disturb less.
    pub cpu_mean: f64,
}

/// Mean milliseconds, in memory.
#[derive(Debug, Clone, Copy, Serialize)]
#[non_exhaustive]
pub struct SnapshotTimes {
    /// To save.
    pub save: f64,
    /// To restore.
    pub restore: f64,
    /// To take a step again, which presents nothing.
    pub replayed_step: f64,
}

pub(super) fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

/// The low bits of an `f32` that buckets ignore, which leaves 128 buckets to an octave.
const BUCKET_SHIFT: u32 = 16;

/// Step times in a fixed amount of memory, however long the run.
pub(super) struct Timings {
    buckets: Vec<u64>,
    count: u64,
    wall: Duration,
    cpu: Duration,
    longest: Duration,
    stages: StageTimes,
}

impl Default for Timings {
    fn default() -> Self {
        Self {
            buckets: vec![0; (f32::MAX.to_bits() >> BUCKET_SHIFT) as usize + 1],
            count: 0,
            wall: Duration::ZERO,
            cpu: Duration::ZERO,
            longest: Duration::ZERO,
            stages: StageTimes::default(),
        }
    }
}

impl Timings {
    pub fn add(&mut self, wall: Duration, cpu: Duration, stages: &StageTimes) {
        self.buckets[((milliseconds(wall) as f32).to_bits() >> BUCKET_SHIFT) as usize] += 1;
        self.count += 1;
        self.wall += wall;
        self.cpu += cpu;
        self.longest = self.longest.max(wall);
        stages.iter().for_each(|(stage, time)| self.stages.add(stage, time));
    }

    fn mean(&self, total: Duration) -> f64 {
        milliseconds(total) / self.count.max(1) as f64
    }

    fn percentile(&self, share: f64) -> f64 {
        let wanted = (share * self.count as f64).ceil() as u64;
        let mut seen = 0;
        let bucket = self.buckets.iter().position(|count| {
            seen += count;
            seen >= wanted
        });
        let upper_edge = f32::from_bits((bucket.unwrap_or(0) as u32 + 1) << BUCKET_SHIFT);
        f64::from(upper_edge).min(milliseconds(self.longest))
    }

    pub fn steps(&self) -> StepTimes {
        StepTimes {
            mean: self.mean(self.wall),
            p99: self.percentile(0.99),
            p999: self.percentile(0.999),
            max: milliseconds(self.longest),
            cpu_mean: self.mean(self.cpu),
        }
    }

    pub fn stages(&self) -> Vec<(&'static str, f64)> {
        Stage::ALL.iter().map(|&stage| (stage.name(), self.mean(self.stages.get(stage)))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_of_an_even_spread() {
        let mut timings = Timings::default();
        for step in 1..=1000 {
            timings.add(Duration::from_millis(step), Duration::ZERO, &StageTimes::default());
        }
        let times = timings.steps();
        assert_eq!((times.mean, times.max), (500.5, 1000.0));
        assert!((990.0..=999.9).contains(&times.p99), "{}", times.p99);
        assert!((999.0..=1000.0).contains(&times.p999), "{}", times.p999);
    }
}
