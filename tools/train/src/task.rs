//! The episodes that a policy learns from: random clips, floors, orders and shoves.

use std::f32::consts::TAU;
use std::sync::Arc;

use sinew::glam::Vec3;
use sinew::hecs::Entity;
use sinew::{Action, Graph, Observation, Policy, Random, Segment, math};

use crate::arena::{Arena, Entry, Floor, PLACES, check_crowd};
use crate::draws::{happens, weighted, within};
use crate::repertoire::{Gait, Motion, Performer};
use crate::reward::{hops, reward};
use crate::shoves::{Risks, Shove};
use crate::{DECISION_SECONDS, Error, Repertoire, Result, STEPS_PER_DECISION, engine};

/// In seconds: an episode's length, and the ranges of the times between shoves and between orders.
const EPISODE_SECONDS: f32 = 15.0;
const BETWEEN_SHOVES: [f32; 2] = [1.8, 4.0];
const BETWEEN_ORDERS: [f32; 2] = [1.5, 5.0];
const FADE_SECONDS: [f32; 2] = [0.05, 0.5];
const GAITS: [(Gait, f32); 3] = [(Gait::Stand, 0.36), (Gait::Walk, 0.4), (Gait::Run, 0.24)];
const FLOORS: [(Floor, f32); 6] = [
    (Floor::Flat, 0.4),
    (Floor::Grippy, 0.15),
    (Floor::Slope, 0.15),
    (Floor::Bumps, 0.12),
    (Floor::BumpySlope, 0.1),
    (Floor::Deck, 0.08),
];
/// The shares of episodes that have the first of the bodies, a gait's plain clip, no clip, a blend of gaits, a walker (by gait),
/// a start at speed, no shoves, and no orders.
const FIRST_BODY: f32 = 0.45;
const PLAIN: f32 = 0.4;
const NO_CLIP: f32 = 0.02;
const BLENDED: f32 = 0.12;
const WITH_WALKER: [f32; 3] = [0.33, 0.16, 0.0];
const UNDER_WAY: f32 = 0.6;
const CALM: f32 = 0.28;
const UNORDERED: f32 = 0.3;
/// The share of orders that keep their clip and jump within it.
const CUT: f32 = 0.2;
/// The share of shoves that strike the chest, and not the hips. A runner's are weaker by this factor.
const ON_CHEST: f32 = 0.2;
const RUNNERS_SHOVE: f32 = 0.5;
const WEAKEST_SHOVE: f32 = 0.15;
/// A start's height over the floor, in metres.
const DROP: [f32; 2] = [-0.01, 0.04];
/// To be in the air for so many decisions while it is to stand counts as a fall, once it has had so many seconds to land
/// after its start, or to stop after it was to go at over so many m/s.
const HOP_DECISIONS: u32 = 3;
const LANDING_SECONDS: f32 = 0.5;
const STOPPING_SECONDS: f32 = 1.5;
const GOING_SPEED: f32 = 0.3;
/// The range of an animation's speed.
const PLAYBACK: [f32; 2] = [0.8, 1.2];
/// For each gait, the fastest steady turn in rad/s. A turn to face somewhere is up to so many times as fast.
const TURN_RATES: [f32; 3] = [1.8, 1.8, 1.0];
const FACING_FACTOR: f32 = 2.0;
/// The range of the velocities that a walker is told, in m/s and by its facing.
const TOLD: [Vec3; 2] = [Vec3::new(-0.6, 0.0, -0.9), Vec3::new(0.6, 0.0, 1.6)];
/// The range of how fast a blend's parameter moves, in m/s².
const BLEND_RATES: [f32; 2] = [1.0, 12.0];

/// What one decision has led to.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct Outcome {
    /// What the next decision answers.
    pub observation: Observation,
    /// From 0 to 1.
    pub reward: f32,
    /// Whether the episode has ended by a fall, or else by running out of time.
    pub has_fallen: bool,
    /// See `has_fallen`.
    pub is_over: bool,
}

/// Times are the seconds that are left.
struct Episode {
    entity: Entity,
    performer: usize,
    gait: Gait,
    loops: bool,
    left: f32,
    until_landed: f32,
    until_shove: f32,
    until_order: f32,
    hopping: u32,
    last_shove: Option<Shove>,
    /// A blend's parameter, where that is going, and how fast.
    blend: Option<[f32; 3]>,
    /// What its walker is told, in its own axes.
    told: Option<Vec3>,
}

/// Characters that each live through one episode after another, on one thread.
pub struct Task {
    repertoire: Arc<Repertoire>,
    arena: Arena,
    random: Random,
    risks: Risks,
    episodes: Vec<Option<Episode>>,
    outcomes: Vec<Outcome>,
    /// The hardest shove, as the change of a person's speed in m/s.
    pub shove: f32,
}

fn any_motion<'a>(performer: &'a Performer, random: &mut Random) -> &'a Motion {
    let gait = weighted(random, &GAITS);
    let alike = Vec::from_iter(performer.motions.iter().filter(|motion| motion.gait == gait));
    match performer.plain(gait).filter(|_| happens(random, PLAIN)) {
        Some(plain) => plain,
        None if alike.is_empty() => &performer.motions[random.below(performer.motions.len())],
        None => alike[random.below(alike.len())],
    }
}

impl Task {
    /// The most characters that one can have.
    pub const MOST_CHARACTERS: usize = PLACES;

    /// Its first [`step`](Self::step) starts every episode.
    pub fn new(repertoire: &Arc<Repertoire>, characters: usize, seed: u64) -> Result<Self> {
        Self::stepping(repertoire, characters, seed, STEPS_PER_DECISION)
    }

    /// With so many steps to a decision.
    pub(crate) fn stepping(repertoire: &Arc<Repertoire>, characters: usize, seed: u64, steps: usize) -> Result<Self> {
        check_crowd(characters)?;
        let (arena, episodes) =
            (Arena::new(&Policy::external(), steps)?, Vec::from_iter((0..characters).map(|_| None)));
        let outcomes = vec![Outcome { is_over: true, ..Outcome::default() }; characters];
        Ok(Self {
            repertoire: Arc::clone(repertoire),
            arena,
            random: Random::new(seed),
            risks: Risks::default(),
            episodes,
            outcomes,
            shove: 1.0,
        })
    }

    /// Each character's latest.
    pub fn outcomes(&self) -> &[Outcome] {
        &self.outcomes
    }

    /// Takes a decision for each character. One whose episode has ended starts another instead.
    pub fn step(&mut self, actions: &[Action]) -> Result<&[Outcome]> {
        if actions.len() != self.outcomes.len() {
            return Err(Error::Usage(format!(
                "{} characters were given {} actions",
                self.outcomes.len(),
                actions.len()
            )));
        }
        if !(0.0..=f32::MAX).contains(&self.shove) || actions.iter().flat_map(|it| it.0).any(f32::is_nan) {
            return Err(Error::Usage("the shove must be finite and at least 0, and no action may be NaN".to_owned()));
        }
        let repertoire = Arc::clone(&self.repertoire);
        for (place, &action) in actions.iter().enumerate() {
            self.episodes[place] = Some(match self.episodes[place].take() {
                Some(mut episode) => {
                    self.arena.sim.act(episode.entity, action)?;
                    self.direct(&repertoire.performers[episode.performer], &mut episode)?;
                    episode
                }
                None => self.begin(&repertoire, place)?,
            });
        }
        self.arena.advance(|_| Ok(()))?;
        for (place, (outcome, action)) in self.outcomes.iter_mut().zip(actions).enumerate() {
            let Some(episode) = &mut self.episodes[place] else { continue };
            let (seen, is_new) = (self.arena.sim.observe(episode.entity)?, outcome.has_fallen || outcome.is_over);
            let before = std::mem::replace(&mut outcome.observation, seen.unwrap_or_default());
            let pace = repertoire.performers[episode.performer].size.sqrt();
            let sliding = self.arena.sliding(place)?.iter().flatten().sum::<f32>() / pace;
            if outcome.observation.wanted_velocity.length() > GOING_SPEED {
                episode.until_landed = STOPPING_SECONDS;
            }
            let has_hopped = episode.until_landed < 0.0 && hops(&outcome.observation);
            episode.hopping = if has_hopped { episode.hopping + 1 } else { 0 };
            outcome.has_fallen =
                !is_new && (episode.hopping >= HOP_DECISIONS || self.arena.has_fallen(episode.entity)?);
            outcome.is_over = !is_new && !outcome.has_fallen && episode.left <= 0.0;
            outcome.reward =
                if is_new || outcome.has_fallen { 0.0 } else { reward(&before, action, &outcome.observation, sliding) };
            episode.last_shove.filter(|_| outcome.has_fallen).into_iter().for_each(|it| self.risks.note(it, true));
            self.episodes[place].take_if(|_| outcome.has_fallen || outcome.is_over);
        }
        Ok(&self.outcomes)
    }

    fn begin(&mut self, repertoire: &Repertoire, place: usize) -> Result<Episode> {
        let random = &mut self.random;
        let index = if happens(random, FIRST_BODY) { 0 } else { random.below(repertoire.performers.len()) };
        let performer = &repertoire.performers[index];
        let (motion, rest) = (any_motion(performer, random), Graph::rest(performer.model.skeleton()));
        let (graph, gait, is_blended) = match &performer.blend {
            Some(blend) if happens(random, BLENDED) => (blend, Gait::Walk, true),
            _ if happens(random, NO_CLIP) => (&rest, Gait::Stand, false),
            _ => (&motion.graph, motion.gait, false),
        };
        let (has_walker, progress) = (happens(random, WITH_WALKER[gait as usize]), random.between(0.0, 1.0));
        let (floor, height) = (weighted(random, &FLOORS), within(random, DROP) * performer.size);
        let is_under_way = !has_walker && floor != Floor::Deck && happens(random, UNDER_WAY);
        let entry = Entry { performer, graph, floor, progress, height, is_under_way, has_walker };
        let ends = *graph == motion.graph && !motion.loops;
        let takes_orders = is_blended || has_walker || !ends && !happens(random, UNORDERED);
        Ok(Episode {
            entity: self.arena.enter(place, &entry, random)?,
            performer: index,
            gait,
            loops: !ends,
            left: if ends {
                (1.0 - progress) * motion.clip.duration() - 2.0 * DECISION_SECONDS
            } else {
                EPISODE_SECONDS
            },
            until_landed: LANDING_SECONDS,
            hopping: 0,
            last_shove: None,
            until_shove: if happens(random, CALM) { f32::INFINITY } else { random.between(0.0, BETWEEN_SHOVES[1]) },
            until_order: if takes_orders { random.between(0.0, BETWEEN_ORDERS[0]) } else { f32::INFINITY },
            blend: is_blended.then_some([0.0; 3]),
            told: has_walker.then_some(Vec3::ZERO),
        })
    }

    /// Gives the orders and shoves that are due.
    fn direct(&mut self, performer: &Performer, episode: &mut Episode) -> Result<()> {
        for time in [&mut episode.left, &mut episode.until_landed, &mut episode.until_shove, &mut episode.until_order] {
            *time -= DECISION_SECONDS;
        }
        if episode.until_order < 0.0 {
            episode.until_order = within(&mut self.random, BETWEEN_ORDERS);
            self.order(performer, episode)?;
        }
        let (sim, entity) = (&mut self.arena.sim, episode.entity);
        if let Some([value, target, rate]) = episode.blend.as_mut().filter(|[value, target, _]| value != target) {
            *value = target.clamp(*value - *rate * DECISION_SECONDS, *value + *rate * DECISION_SECONDS);
            sim.set_parameter(entity, "speed", *value)?;
        }
        if let Some(told) = episode.told {
            sim.walk(entity, sim.pose(entity)?.rotation * sim.facing_of_model(entity)? * told)?;
        }
        if episode.until_shove < 0.0 {
            let random = &mut self.random;
            let segment = if happens(random, ON_CHEST) { Segment::Chest } else { Segment::Pelvis };
            let most = self.shove * performer.size.sqrt() * if episode.gait == Gait::Run { RUNNERS_SHOVE } else { 1.0 };
            // Hard ones are likelier.
            let share = WEAKEST_SHOVE + (1.0 - WEAKEST_SHOVE) * random.between(0.0, 1.0).sqrt();
            let shove = self.risks.draw(episode.gait, random);
            self.arena.shove(entity, segment, most * share, shove.angle)?;
            episode.last_shove.replace(shove).into_iter().for_each(|it| self.risks.note(it, false));
            episode.until_shove = within(random, BETWEEN_SHOVES);
        }
        Ok(())
    }

    fn order(&mut self, performer: &Performer, episode: &mut Episode) -> Result<()> {
        let (sim, random, entity) = (&mut self.arena.sim, &mut self.random, episode.entity);
        let next = any_motion(performer, random);
        if let Some([_, target, rate]) = &mut episode.blend {
            (*target, *rate) = (next.speed * within(random, [0.4, 1.3]), within(random, BLEND_RATES));
            episode.gait = next.gait;
        } else if next.loops && happens(random, 0.5) && episode.told.is_none() {
            let animator = sim.animator_mut(entity)?;
            animator.set_graph(&next.graph, within(random, FADE_SECONDS)).map_err(engine)?;
            animator.set_speed(if happens(random, 0.5) { 1.0 } else { within(random, PLAYBACK) }).map_err(engine)?;
            episode.gait = next.gait;
        } else if episode.loops && happens(random, CUT) {
            sim.animator_mut(entity)?.seek(random.between(0.0, 1.0));
        }
        if let Some(told) = &mut episode.told {
            let across = if episode.gait == Gait::Stand { 1.0 } else { 0.5 } * f32::from(happens(random, 0.5));
            let anywhere = random.point(TOLD[0], TOLD[1]) * Vec3::new(across, 0.0, 1.0);
            *told = if happens(random, 0.8) { anywhere * performer.size.sqrt() } else { Vec3::ZERO };
        }
        let (most, (sine, cosine)) = (TURN_RATES[episode.gait as usize], math::sin_cos(random.between(0.0, TAU)));
        Ok(match random.below(3) {
            0 => sim.face(entity, [sine, 0.0, cosine], most * random.between(1.0, FACING_FACTOR)),
            1 => sim.steer(entity, random.between(-most, most)),
            _ => sim.steer(entity, 0.0),
        }?)
    }
}
