//! Proximal policy optimisation (Schulman and others 2017), with generalised advantage estimation.

use std::f32::consts::TAU;

use ndarray::Array2;
use serde::{Deserialize, Serialize};
use sinew::rayon::prelude::*;
use sinew::{Action, Observation, Random, Weights, math};

use crate::network::{Network, rows};
use crate::{Result, Task};

const INPUTS: usize = Observation::LENGTH;
const HIDDEN: [usize; 2] = [192, 128];
const DISCOUNT: f32 = 0.975;
const TRACE_DECAY: f32 = 0.92;
const CLIP: f32 = 0.2;
/// Keeps one unlikely sample from ruling a minibatch.
const MOST_LOG_RATIO: f32 = 2.0;
const EPOCHS: usize = 3;
/// Samples in one task of a minibatch.
const CHUNK: usize = 256;
const CRITIC_RATE: f32 = 7e-4;
/// The actor's rate keeps to this range, and changes by this factor when the divergence is off by as much.
const ACTOR_RATES: [f32; 2] = [5e-6, 1e-3];
const RATE_CHANGE: f32 = 1.2;
/// No input is scaled as if it varied by less.
const LEAST_DEVIATION: f32 = 0.05;

/// What changes as training goes on.
#[derive(Clone, Copy)]
pub(crate) struct Schedule {
    /// The deviation of the noise on each action.
    pub noise: f32,
    /// The Kullback-Leibler divergence that one round is to make. With none, only the critic learns.
    pub divergence: Option<f32>,
    pub minibatch: usize,
    /// This round's share of the policy that is given out.
    pub freshness: f32,
    /// Whether the inputs' scaling still follows what is seen.
    pub rescales: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Sample {
    inputs: [f32; INPUTS],
    /// The actor's answer, and the noise that was added to it in deviations.
    mean: [f32; Action::LENGTH],
    noise: [f32; Action::LENGTH],
    advantage: f32,
    value: f32,
}

#[derive(Default)]
pub(crate) struct Experience {
    pub samples: Vec<Sample>,
    pub reward: f32,
    pub falls: u32,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Learner {
    actor: Network,
    /// Its mean over the latest rounds, which is steadier (Polyak and Juditsky 1992).
    mean_actor: Network,
    critic: Network,
    mean: Vec<f32>,
    scale: Vec<f32>,
    /// How many rounds those have followed.
    rescalings: u32,
    actor_rate: f32,
}

fn gaussian(random: &mut Random) -> f32 {
    (-2.0 * math::ln(1.0 - random.between(0.0, 1.0).min(1.0 - f32::EPSILON))).sqrt()
        * math::cos(random.between(0.0, TAU))
}

impl Learner {
    /// With no `start`, it knows nothing.
    pub fn new(start: Option<&Weights>, random: &mut Random) -> Self {
        let mut new = |outputs| Network::random(&[INPUTS, HIDDEN[0], HIDDEN[1], outputs], random);
        let (actor, mean, scale) = match start {
            Some(it) => (Network::of_layers(INPUTS, &it.layers), it.mean.clone(), it.scale.clone()),
            None => (new(Action::LENGTH), vec![0.0; INPUTS], vec![1.0; INPUTS]),
        };
        Self {
            mean_actor: actor.clone(),
            actor,
            critic: new(1),
            mean,
            scale,
            rescalings: 0,
            actor_rate: (ACTOR_RATES[0] * ACTOR_RATES[1]).sqrt(),
        }
    }

    pub fn weights(&self) -> Weights {
        Weights { mean: self.mean.clone(), scale: self.scale.clone(), layers: self.mean_actor.layers() }
    }

    fn inputs(&self, observation: &Observation) -> [f32; INPUTS] {
        let scaled = |index| (observation.values()[index] - self.mean[index]) * self.scale[index];
        std::array::from_fn(|index| f32::clamp(scaled(index), -Weights::INPUT_LIMIT, Weights::INPUT_LIMIT))
    }

    /// Has each of a task's characters take so many decisions.
    pub fn explore(&self, task: &mut Task, decisions: usize, noise: f32, random: &mut Random) -> Result<Experience> {
        let (count, mut all) = (task.outcomes().len(), Experience::default());
        let (mut outcomes, mut inputs, mut choices) = (task.outcomes().to_vec(), Vec::new(), Vec::new());
        inputs.extend(outcomes.iter().map(|it| self.inputs(&it.observation)));
        for _ in 0..decisions {
            let means = self.actor.outputs(rows(inputs[inputs.len() - count..].as_flattened(), INPUTS));
            let choose = |mean: ndarray::ArrayView1<'_, f32>| {
                (std::array::from_fn(|index| mean[index]), [0.0; Action::LENGTH].map(|_| gaussian(random)))
            };
            choices.extend(means.outer_iter().map(choose));
            let act = |(mean, own): &([f32; Action::LENGTH], [f32; Action::LENGTH])| {
                Action(std::array::from_fn(|index| mean[index] + noise * own[index]))
            };
            let next = task.step(&Vec::from_iter(choices[choices.len() - count..].iter().map(act)))?;
            inputs.extend(next.iter().map(|it| self.inputs(&it.observation)));
            outcomes.extend_from_slice(next);
        }
        // Values are in units of the reward of a life without end.
        let (values, mut advantages) = (self.critic.outputs(rows(inputs.as_flattened(), INPUTS)), vec![0.0; count]);
        for (index, &(mean, noise)) in choices.iter().enumerate().rev() {
            let (before, after, advantage) =
                (&outcomes[index], &outcomes[index + count], &mut advantages[index % count]);
            if before.has_fallen || before.is_over {
                *advantage = 0.0;
                continue;
            }
            let (value, next) = (values[[index, 0]], if after.has_fallen { 0.0 } else { values[[index + count, 0]] });
            *advantage = (1.0 - DISCOUNT) * after.reward + DISCOUNT * (next + TRACE_DECAY * *advantage) - value;
            all.samples.push(Sample {
                inputs: inputs[index],
                mean,
                noise,
                advantage: *advantage,
                value: value + *advantage,
            });
            all.reward += after.reward;
            all.falls += u32::from(after.has_fallen);
        }
        Ok(all)
    }

    pub fn learn(&mut self, samples: &mut [Sample], schedule: Schedule, random: &mut Random) {
        let (mean, deviation) = mean_and_deviation(samples.iter().map(|it| it.advantage));
        samples.iter_mut().for_each(|it| it.advantage = (it.advantage - mean) / deviation.max(f32::EPSILON));
        let (mut order, mut divergence) = (Vec::from_iter(0..samples.len()), 0.0);
        for _ in 0..EPOCHS {
            (1..order.len()).for_each(|index| order.swap(index, random.below(index + 1)));
            divergence = 0.0;
            for minibatch in order.chunks_exact(schedule.minibatch.min(order.len()).max(1)) {
                let parts =
                    minibatch.par_chunks(CHUNK).map(|chunk| self.gradients(samples, chunk, minibatch.len(), schedule));
                let sum = |mut all: ([Vec<f32>; 2], f32), own: ([Vec<f32>; 2], f32)| {
                    all.0.iter_mut().flatten().zip(own.0.iter().flatten()).for_each(|(all, own)| *all += own);
                    (all.0, all.1 + own.1)
                };
                let Some(([actor, critic], own)) = parts.collect::<Vec<_>>().into_iter().reduce(sum) else { continue };
                divergence += own / samples.len() as f32;
                self.critic.descend(&critic, CRITIC_RATE);
                if schedule.divergence.is_some() {
                    self.actor.descend(&actor, self.actor_rate);
                }
            }
        }
        if let Some(wanted) = schedule.divergence {
            let change = (wanted / divergence).sqrt().clamp(RATE_CHANGE.recip(), RATE_CHANGE);
            self.actor_rate = (self.actor_rate * change).clamp(ACTOR_RATES[0], ACTOR_RATES[1]);
        }
        self.mean_actor.approach(&self.actor, schedule.freshness);
        if schedule.rescales {
            self.rescale(samples);
        }
    }

    /// A chunk's part of the actor's and the critic's gradients in a minibatch, and the sum of its divergences.
    fn gradients(&self, all: &[Sample], chunk: &[usize], minibatch: usize, schedule: Schedule) -> ([Vec<f32>; 2], f32) {
        let samples = || chunk.iter().map(|&index| &all[index]);
        let (inputs, mut divergence) = (Vec::from_iter(samples().map(|it| it.inputs)), 0.0);
        let (inputs, share) = (rows(inputs.as_flattened(), INPUTS), 1.0 / minibatch as f32);
        let clipped_surrogate = |means: &mut Array2<f32>| {
            for (mut means, sample) in means.outer_iter_mut().zip(samples()) {
                // In deviations: how far the mean has moved, and how far the action then is from it.
                let moved: [f32; Action::LENGTH] =
                    std::array::from_fn(|it| (means[it] - sample.mean[it]) / schedule.noise);
                let gain = moved.iter().zip(sample.noise).map(|(moved, noise)| moved * (noise - 0.5 * moved));
                let ratio = math::exp(gain.sum::<f32>().min(MOST_LOG_RATIO));
                let is_clipped = (ratio - 1.0) * sample.advantage.signum() > CLIP;
                let pull = if is_clipped { 0.0 } else { -share * ratio * sample.advantage / schedule.noise };
                (0..Action::LENGTH).for_each(|it| means[it] = pull * (sample.noise[it] - moved[it]));
                divergence += 0.5 * moved.iter().map(|it| it * it).sum::<f32>();
            }
        };
        let actor = self.actor.gradient(inputs, clipped_surrogate);
        let squared_error = |values: &mut Array2<f32>| {
            values.iter_mut().zip(samples()).for_each(|(value, sample)| *value = share * (*value - sample.value));
        };
        ([actor, self.critic.gradient(inputs, squared_error)], divergence)
    }

    /// Moves the inputs' scaling towards that of these samples, by less in each round.
    fn rescale(&mut self, samples: &[Sample]) {
        self.rescalings += 1;
        let share = 2.0 / (1 + self.rescalings) as f32;
        for (index, (mean, scale)) in self.mean.iter_mut().zip(&mut self.scale).enumerate() {
            let (offset, deviation) = mean_and_deviation(samples.iter().map(|it| it.inputs[index]));
            *mean += share * offset / *scale;
            *scale = ((1.0 + share * (deviation - 1.0)) / *scale).max(LEAST_DEVIATION).recip();
        }
    }
}

fn mean_and_deviation(values: impl ExactSizeIterator<Item = f32> + Clone) -> (f32, f32) {
    let count = values.len().max(1) as f32;
    let mean = values.clone().sum::<f32>() / count;
    (mean, (values.map(|value| (value - mean) * (value - mean)).sum::<f32>() / count).sqrt())
}
