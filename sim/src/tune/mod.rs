//! Fits a powered ragdoll to a character's clips, by the cross-entropy method over batches of short runs.

mod design;
mod tracking;

use design::{Design, Genes};
use serde::Serialize;
use sinew::{Anatomy, Model, RagdollSettings, Random, Workers};

use crate::{Batch, Error};

/// One clip in this many is kept from the search, to judge its result.
const HELD_OUT_EVERY: usize = 3;
/// The most clips that one generation runs. The next takes the next ones, so that none is favoured.
const MOST_CLIPS: usize = 6;
/// The share of each generation that the next is drawn around.
const ELITE_SHARE: usize = 4;
/// Genes lie from -1 to 1, and are first drawn this far either side of the defaults.
const FIRST_SPREAD: f32 = 0.9;
const LEAST_SPREAD: f32 = 0.1;

/// How to search. Change the fields of the default.
///
/// ```
/// let mut tuning = sinew_sim::Tuning::default();
/// (tuning.generations, tuning.population) = (2, 8);
/// let tuned = tuning.fit(&sinew::anim::humanoid::model(), sinew::Workers::default(), |_generation| {})?;
/// assert!(tuned.seen.tuned < tuned.seen.default);
/// # Ok::<(), sinew_sim::Error>(())
/// ```
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Tuning {
    /// Rounds of the search.
    pub generations: usize,
    /// The ragdolls that are tried in each.
    pub population: usize,
    /// The result depends on this and not on the threads.
    pub seed: u64,
}

impl Default for Tuning {
    fn default() -> Self {
        Self { generations: 10, population: 20, seed: 0 }
    }
}

/// How far the bodies are from the animation on some clips, as a mean in metres.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The clips' names.
    pub clips: Vec<String>,
    /// With the ragdoll that [`Anatomy::fit`] gives.
    pub default: f32,
    /// With the tuned one.
    pub tuned: f32,
}

/// What a search found.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Tuned {
    /// The bodies and their masses. The total is the default's.
    pub anatomy: Anatomy,
    /// The gains.
    pub settings: RagdollSettings,
    /// How many bodies the default has.
    pub default_bodies: usize,
    /// On the clips that the search ran.
    pub seen: Comparison,
    /// On clips that it never ran.
    pub unseen: Comparison,
}

impl Tuning {
    /// Searches, and tells `progress` of each generation that ends.
    pub fn fit(&self, model: &Model, workers: Workers, mut progress: impl FnMut(usize)) -> Result<Tuned, Error> {
        if self.population < ELITE_SHARE {
            return Err(Error::Usage(format!("tuning needs a population of {ELITE_SHARE} or more")));
        }
        let (seen, unseen) = split(model)?;
        let base = Anatomy::fit(model).map_err(sinew::Error::from)?;
        let (mut batch, mut random) = (Batch::of(Vec::new(), workers), Random::new(self.seed));
        let mut errors = |designs: &[Design], clips: &[usize]| {
            batch.worlds =
                (0..designs.len()).flat_map(|design| clips.iter().map(move |&clip| (design, clip))).collect();
            let each = batch.map(|_, &mut (design, clip)| tracking::error(model, &base, &designs[design], clip))?;
            Ok::<_, Error>(
                each.chunks(clips.len()).map(|run| run.iter().sum::<f32>() / run.len() as f32).collect::<Vec<_>>(),
            )
        };

        let defaults = Genes::defaults(&base);
        let (mut centre, mut spread, mut best) =
            (defaults.clone(), vec![FIRST_SPREAD; defaults.0.len()], defaults.clone());
        let (mut finalists, stride) = (vec![defaults.design(&base)?], seen.len().div_ceil(MOST_CLIPS));
        for generation in 1..=self.generations {
            let clips: Vec<usize> = seen.iter().copied().skip(generation % stride).step_by(stride).collect();
            let drawn = (1..self.population).map(|_| centre.varied(&spread, &mut random));
            let population: Vec<Genes> = [best].into_iter().chain(drawn).collect();
            let designs = population.iter().map(|genes| genes.design(&base)).collect::<Result<Vec<_>, _>>()?;
            let costs =
                errors(&designs, &clips)?.into_iter().zip(&designs).map(|(error, design)| error * design.penalty);
            let mut ranked: Vec<_> = costs.zip(population).collect();
            ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
            let elite: Vec<Genes> =
                ranked.into_iter().take(self.population / ELITE_SHARE).map(|(_, genes)| genes).collect();
            (centre, spread) = summarise(&elite);
            best = elite[0].clone();
            finalists.push(best.design(&base)?);
            progress(generation);
        }

        // The default is among them, so the result is never costlier on the clips that were seen.
        let costs = errors(&finalists, &seen)?.into_iter().zip(&finalists).map(|(error, it)| (error * it.penalty, it));
        let winner = costs.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(&finalists[0], |(_, design)| design);
        let pair = [finalists[0].clone(), winner.clone()];
        let mut compare = |clips: &[usize]| {
            let (both, names) =
                (errors(&pair, clips)?, clips.iter().map(|&clip| model.clips()[clip].name().to_owned()));
            Ok::<_, Error>(Comparison { clips: names.collect(), default: both[0], tuned: both[1] })
        };
        let (seen, unseen, Design { anatomy, settings, .. }) = (compare(&seen)?, compare(&unseen)?, pair[1].clone());
        Ok(Tuned { anatomy, settings, default_bodies: base.parts().len(), seen, unseen })
    }
}

/// The clips to search on and those to judge by. One that is a single pose is neither.
fn split(model: &Model) -> Result<(Vec<usize>, Vec<usize>), Error> {
    let moving = (0..model.clips().len()).filter(|&clip| model.clips()[clip].duration() >= tracking::SHORTEST_CLIP);
    let (mut seen, mut unseen) = (Vec::new(), Vec::new());
    for (place, clip) in moving.enumerate() {
        if place % HELD_OUT_EVERY == 1 { unseen.push(clip) } else { seen.push(clip) }
    }
    if unseen.is_empty() {
        return Err(Error::Usage("tuning needs two clips or more: one to search on, and one to judge by".to_owned()));
    }
    Ok((seen, unseen))
}

/// Each gene's mean, and the half-width of the even distribution that has its variance.
fn summarise(elite: &[Genes]) -> (Genes, Vec<f32>) {
    let gene = |index: usize| {
        let mean = elite.iter().map(|genes| genes.0[index]).sum::<f32>() / elite.len() as f32;
        let squares: f32 = elite.iter().map(|genes| (genes.0[index] - mean) * (genes.0[index] - mean)).sum();
        (mean, (3.0 * squares / elite.len() as f32).sqrt() + LEAST_SPREAD)
    };
    let (centre, spread) = (0..elite[0].0.len()).map(gene).unzip();
    (Genes(centre), spread)
}
