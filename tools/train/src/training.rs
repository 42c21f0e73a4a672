//! A run of training: its rounds, its schedule and its checkpoints.

use std::sync::Arc;
use std::time::Instant;

use serde::{Deserialize, Serialize};
use sinew::rayon::prelude::*;
use sinew::{Policy, Random, StateHasher, math, rayon};
use sinew_core::Envelope;

use crate::ppo::{Learner, Schedule};
use crate::{DECISION_SECONDS, Error, Repertoire, Result, STEPS_PER_DECISION, Task};

/// There are at least so many crowds, and one for each thread. One in so many steps only once for each decision, as a server may.
const LEAST_CROWDS: usize = 4;
/// The solver is exact in a world of so few, which feels otherwise and is several times as slow. One joins each crowd
/// from the head start on.
const FEW: usize = 8;
/// Each of these goes from its first value to its second through a run, by equal factors: the samples of a round, the
/// actions' noise, and the divergence that a round makes.
const SAMPLES: [f32; 2] = [4096.0, 24_576.0];
const NOISE: [f32; 2] = [0.35, 0.14];
const DIVERGENCE: [f32; 2] = [0.03, 0.01];
const MINIBATCHES: usize = 8;
/// The policy is a mean over about this share of the rounds so far.
const AVERAGED_SHARE: f32 = 0.025;
/// A run that starts from a policy starts this far along that schedule, and first trains its critic for so many rounds.
const HEAD_START: f32 = 0.65;
const CRITIC_ROUNDS: u64 = 12;
/// A new network's inputs are rescaled for so many rounds.
const RESCALING_ROUNDS: u64 = 150;
/// The hardest shove grows through this range, in m/s, by this share of the schedule.
const SHOVES: [f32; 2] = [0.5, 1.8];
const SHOVES_GROWN: f32 = 0.45;
/// A point of the curve sums up this share of a run.
const CURVE_SHARE: f32 = 0.05;

const CHECKPOINT: Envelope = Envelope { magic: *b"SINEWTRN", noun: "checkpoint", version: 1 };

/// A stretch of training, with its noise and its shoves.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CurvePoint {
    /// From the start of the run to the end of the stretch.
    pub seconds: f32,
    /// The decisions that it has learned from by then.
    pub samples: u64,
    /// The mean for a decision, from 0 to 1.
    pub reward: f32,
    /// In each minute that a character lives.
    pub falls_per_minute: f32,
    /// The hardest, in m/s.
    pub shove: f32,
}

#[derive(Serialize, Deserialize)]
struct State {
    /// Of the bodies and the clips.
    repertoire: u64,
    seed: u64,
    learner: Learner,
    has_head_start: bool,
    rounds: u64,
    /// The last is under way.
    curve: Vec<CurvePoint>,
}

/// Learns a policy for a [`Repertoire`], on all of rayon's threads.
///
/// ```
/// use sinew::anim::humanoid;
/// use sinew_train::{Repertoire, Training};
///
/// let repertoire = Repertoire::new("mannequin", &humanoid::model(), &[])?.into();
/// let mut training = Training::new(&repertoire, Some(sinew::Policy::built_in()), 0)?;
/// let seconds = 0.1;
/// while training.latest().seconds < seconds {
///     training.round(seconds)?;
/// }
/// assert_eq!(training.policy()?.body(), "mannequin");
/// # Ok::<(), sinew_train::Error>(())
/// ```
pub struct Training {
    repertoire: Arc<Repertoire>,
    state: State,
    tasks: Vec<(Task, Random)>,
    random: Random,
}

fn hash_of(repertoire: &Repertoire) -> u64 {
    let mut hasher = StateHasher::new();
    for performer in &repertoire.performers {
        hasher.add(&performer.anatomy.content_hash());
        performer.motions.iter().for_each(|motion| _ = hasher.add(&motion.clip.content_hash()));
    }
    hasher.finish()
}

impl Training {
    /// From what a policy knows, which may be another body's, or else from nothing.
    pub fn new(repertoire: &Arc<Repertoire>, start: Option<&Policy>, seed: u64) -> Result<Self> {
        let start = start.and_then(Policy::weights);
        let (learner, has_head_start) = (Learner::new(start, &mut Random::new(seed)), start.is_some());
        let curve = vec![CurvePoint::default()];
        Self::of(repertoire, State { repertoire: hash_of(repertoire), seed, learner, has_head_start, rounds: 0, curve })
    }

    fn of(repertoire: &Arc<Repertoire>, state: State) -> Result<Self> {
        let seed = |stream: usize| StateHasher::new().add(&[state.seed, state.rounds, stream as u64]).finish();
        let task = |index| {
            let characters = [Task::MOST_CHARACTERS, FEW][index % 2];
            let steps = if (index / 2) % LEAST_CROWDS == 1 { 1 } else { STEPS_PER_DECISION };
            Ok((Task::stepping(repertoire, characters, seed(2 * index), steps)?, Random::new(seed(2 * index + 1))))
        };
        let crowds = LEAST_CROWDS.next_multiple_of(rayon::current_num_threads());
        let tasks = (0..2 * crowds).map(task).collect::<Result<_>>()?;
        Ok(Self { repertoire: Arc::clone(repertoire), tasks, random: Random::new(seed(usize::MAX)), state })
    }

    /// All that [`resume`](Self::resume) needs.
    pub fn checkpoint(&self) -> Vec<u8> {
        CHECKPOINT.seal(&self.state).expect("the state is plain data")
    }

    /// Goes on from a checkpoint of the same repertoire.
    pub fn resume(repertoire: &Arc<Repertoire>, checkpoint: &[u8]) -> Result<Self> {
        match CHECKPOINT.open(checkpoint).and_then(|(_, body)| CHECKPOINT.read::<State>(body)).map_err(Error::Usage)? {
            state if state.repertoire == hash_of(repertoire) => Self::of(repertoire, state),
            _ => Err(Error::Usage("the checkpoint is of another body, or of other clips".to_owned())),
        }
    }

    /// The learning curve so far.
    pub fn curve(&self) -> &[CurvePoint] {
        &self.state.curve
    }

    /// Its last point.
    pub fn latest(&self) -> CurvePoint {
        self.state.curve.last().copied().unwrap_or_default()
    }

    /// What it has learned so far.
    pub fn policy(&self) -> Result<Policy> {
        self.repertoire.policy(&self.state.learner.weights())
    }

    /// Explores and learns, for under a second on two cores. It settles down as the run nears `total_seconds`.
    pub fn round(&mut self, total_seconds: f32) -> Result<()> {
        let (began, before, state) = (Instant::now(), self.latest(), &mut self.state);
        let start = if state.has_head_start { HEAD_START } else { 0.0 };
        let progress = start + (1.0 - start) * (before.seconds / total_seconds).min(1.0);
        let due = |[first, last]: [f32; 2]| first * math::pow(last / first, progress);
        let is_due = |task: &Task| progress >= HEAD_START || task.outcomes().len() > FEW;
        let tasks = Vec::from_iter(self.tasks.iter_mut().filter(|(task, _)| is_due(task)));
        let decisions = (due(SAMPLES) as usize / tasks.iter().map(|(task, _)| task.outcomes().len()).sum::<usize>())
            .max(SAMPLES[0] as usize / (LEAST_CROWDS * Task::MOST_CHARACTERS));
        let shove = SHOVES[0] + (SHOVES[1] - SHOVES[0]) * (progress / SHOVES_GROWN).min(1.0);
        let explore = |(task, random): &mut (Task, Random)| {
            task.shove = shove;
            state.learner.explore(task, decisions, due(NOISE), random)
        };
        let all = tasks.into_par_iter().map(explore).collect::<Result<Vec<_>>>()?;
        let mut samples = Vec::from_iter(all.iter().flat_map(|it| it.samples.iter().copied()));
        let schedule = Schedule {
            noise: due(NOISE),
            divergence: (!state.has_head_start || state.rounds >= CRITIC_ROUNDS).then(|| due(DIVERGENCE)),
            minibatch: samples.len() / MINIBATCHES,
            freshness: 1.0 / (1.0 + AVERAGED_SHARE * state.rounds as f32),
            rescales: !state.has_head_start && state.rounds < RESCALING_ROUNDS,
        };
        state.learner.learn(&mut samples, schedule, &mut self.random);
        state.rounds += 1;

        let count = samples.len() as f32;
        let (reward, falls) =
            all.iter().fold((0.0, 0.0), |(reward, falls), it| (reward + it.reward, falls + it.falls as f32));
        let stretch_start = state.curve.iter().rev().nth(1).copied().unwrap_or_default();
        let is_new = before.seconds - stretch_start.seconds >= CURVE_SHARE * total_seconds;
        let earlier = if is_new { 0.0 } else { (before.samples - stretch_start.samples) as f32 };
        let mean = |old: f32, sum: f32| (old * earlier + sum) / (earlier + count).max(1.0);
        state.curve.truncate(state.curve.len() - usize::from(!is_new));
        state.curve.push(CurvePoint {
            seconds: before.seconds + began.elapsed().as_secs_f32(),
            samples: before.samples + samples.len() as u64,
            reward: mean(before.reward, reward),
            falls_per_minute: mean(before.falls_per_minute, falls * 60.0 / DECISION_SECONDS),
            shove,
        });
        Ok(())
    }
}
