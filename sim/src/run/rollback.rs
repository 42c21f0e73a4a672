//! `--rollback`: after each step, go back, replay and compare.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use sinew::Snapshot;

use super::Playing;
use super::report::{SnapshotTimes, milliseconds};
use crate::Error;

#[derive(Default)]
pub(super) struct Rollback {
    depth: usize,
    /// The latest states, oldest first.
    history: VecDeque<Snapshot>,
    rounds: u32,
    saving: Duration,
    restoring: Duration,
    replaying: Duration,
    replayed: u32,
    /// The first step whose replay differed.
    pub diverged_at: Option<u64>,
}

impl Rollback {
    pub fn new(depth: usize, playing: &mut Playing<'_>) -> Result<Self, Error> {
        let mut rollback = Self { depth, ..Self::default() };
        rollback.save(playing)?;
        rollback.saving = Duration::ZERO;
        Ok(rollback)
    }

    fn save(&mut self, playing: &mut Playing<'_>) -> Result<(), Error> {
        let is_full = self.history.len() > self.depth;
        let mut snapshot = self.history.pop_front_if(|_| is_full).unwrap_or_default();
        let start = Instant::now();
        playing.sim.save(&mut playing.world, &mut snapshot)?;
        self.saving += start.elapsed();
        self.history.push_back(snapshot);
        Ok(())
    }

    pub fn replay(&mut self, playing: &mut Playing<'_>, last_step: u64) -> Result<(), Error> {
        let (step, hash) = (playing.sim.steps(), playing.sim.hash(&playing.world)?);
        self.save(playing)?;
        let start = Instant::now();
        playing.sim.restore(&mut playing.world, &self.history[0])?;
        self.restoring += start.elapsed();
        self.rounds += 1;

        let start = Instant::now();
        while playing.sim.steps() < step {
            playing.step(last_step)?;
            self.replayed += 1;
        }
        self.replaying += start.elapsed();
        if playing.sim.hash(&playing.world)? != hash {
            self.diverged_at.get_or_insert(step);
        }
        Ok(())
    }

    pub fn times(&self) -> SnapshotTimes {
        let mean = |total| milliseconds(total) / f64::from(self.rounds.max(1));
        let replayed_step = milliseconds(self.replaying) / f64::from(self.replayed.max(1));
        SnapshotTimes { save: mean(self.saving), restore: mean(self.restoring), replayed_step }
    }
}
