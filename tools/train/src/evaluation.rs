//! A policy's figures, measured as a game would run it.

use std::f32::consts::TAU;

use serde::Serialize;
use sinew::glam::{Quat, Vec3};
use sinew::hecs::Entity;
use sinew::rayon::prelude::*;
use sinew::{Policy, Random, Segment, Simulation, math};

use crate::arena::{Arena, Entry, Floor, check_crowd};
use crate::repertoire::{Gait, Motion, Performer};
use crate::reward::is_airborne;
use crate::{DECISION_SECONDS, Repertoire, Result, STEPS_PER_DECISION, engine};

/// A shove comes in this range of seconds after the start, and must be survived for so many.
const SHOVE_SECONDS: [f32; 2] = [2.0, 4.0];
const SURVIVAL_SECONDS: f32 = 4.0;
/// The length of a trial of endurance and of one of style, which is judged from so many seconds on.
const ENDURANCE_SECONDS: f32 = 60.0;
const STYLE_SECONDS: f32 = 8.0;
const SETTLING_SECONDS: f32 = 2.0;
/// Longer in the air than this many seconds is a hop.
const HOP_SECONDS: f32 = 0.1;

/// How well a policy does. Shares are from 0 to 1, and a figure is absent if the body has no clip for it.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// For each figure.
    pub trials: usize,
    /// The clips that it stands, walks and runs in.
    pub clips: [Option<String>; 3],
    /// The share that survives a shove of 1.5 m/s while it stands.
    pub standing_at_1_5: Option<f32>,
    /// The share of those in which both feet are in the air for over 0.1 s.
    pub hops: Option<f32>,
    /// The share that survives a shove of 1.0 m/s while it walks.
    pub walking_at_1_0: Option<f32>,
    /// The same at 1.5 m/s.
    pub walking_at_1_5: Option<f32>,
    /// The share that walks for a minute, in a random direction on a slope of 10°.
    pub slopes: Option<f32>,
    /// The same on bumps of up to 5 cm.
    pub bumps: Option<f32>,
    /// The share that runs for a minute on the flat.
    pub running: Option<f32>,
    /// The mean angle between a joint and its animation in a walk, in degrees.
    pub joint_error_degrees: Option<f32>,
    /// The mean speed of a planted foot in that, in m/s.
    pub sliding: Option<f32>,
    /// The walk's speed as a share of its clip's.
    pub speed_share: Option<f32>,
}

#[derive(Clone, Copy)]
struct Setting<'a> {
    motion: &'a Motion,
    floor: Floor,
    /// In m/s. With none, it goes on for `seconds`.
    shove: Option<f32>,
    seconds: f32,
}

#[derive(Clone, Default)]
struct Trial {
    has_fallen: bool,
    has_hopped: bool,
    flight: f32,
    /// Once it has settled: the sums of each measure, and their counts.
    joint_error: [f32; 2],
    sliding: [f32; 2],
    travel: (Vec3, f32),
}

impl Report {
    /// Measures the first body of a repertoire in its plain clips. Every trial starts at rest, at a random phase.
    ///
    /// A `crowd` of 1 to 32 shares each world. The solver is exact for up to about 8, and takes several times as long.
    pub fn measure(repertoire: &Repertoire, policy: &Policy, trials: usize, crowd: usize) -> Result<Self> {
        check_crowd(crowd)?;
        let performer = &repertoire.performers[0];
        policy.check(&performer.anatomy).map_err(engine)?;
        let [stand, walk, run] = Gait::ALL.map(|gait| performer.plain(gait));
        let try_out = |motion: Option<&Motion>, floor, shove, seconds| {
            let batches = motion
                .into_par_iter()
                .flat_map(|motion| (0..trials.div_ceil(crowd)).into_par_iter().map(move |it| (motion, it)));
            let batch = |(motion, index): (&Motion, usize)| {
                let count = (trials - index * crowd).min(crowd);
                run_trials((performer, policy), Setting { motion, floor, shove, seconds }, count, index as u64)
            };
            batches.map(batch).collect::<Result<Vec<_>>>().map(|all| all.concat())
        };
        let shoved = |motion, speed| try_out(motion, Floor::Flat, Some(speed), SURVIVAL_SECONDS);
        let endures = |motion, floor| try_out(motion, floor, None, ENDURANCE_SECONDS);
        let mean = |trials: &[Trial], of: &dyn Fn(&Trial) -> [f32; 2]| {
            let [sum, count] = trials.iter().map(of).fold([0.0; 2], |all, own| [all[0] + own[0], all[1] + own[1]]);
            (count > 0.0).then(|| sum / count)
        };
        let survivors = |trials: &[Trial]| mean(trials, &|it| [f32::from(!it.has_fallen), 1.0]);
        let (standing, style) = (shoved(stand, 1.5)?, try_out(walk, Floor::Flat, None, STYLE_SECONDS)?);
        Ok(Self {
            trials,
            clips: [stand, walk, run].map(|motion| motion.map(|it| it.clip.name().to_owned())),
            standing_at_1_5: survivors(&standing),
            hops: mean(&standing, &|it| [f32::from(it.has_hopped && !it.has_fallen), f32::from(!it.has_fallen)]),
            walking_at_1_0: survivors(&shoved(walk, 1.0)?),
            walking_at_1_5: survivors(&shoved(walk, 1.5)?),
            slopes: survivors(&endures(walk, Floor::Slope)?),
            bumps: survivors(&endures(walk, Floor::Bumps)?),
            running: survivors(&endures(run, Floor::Flat)?),
            joint_error_degrees: mean(&style, &|it| it.joint_error).map(f32::to_degrees),
            sliding: mean(&style, &|it| it.sliding),
            speed_share: mean(&style, &|it| [it.travel.0.length(), it.travel.1 * walk.map_or(0.0, |it| it.speed)]),
        })
    }
}

fn run_trials(
    (performer, policy): (&Performer, &Policy),
    setting: Setting<'_>,
    count: usize,
    seed: u64,
) -> Result<Vec<Trial>> {
    let (mut arena, mut random, mut trials) =
        (Arena::new(policy, STEPS_PER_DECISION)?, Random::new(seed), vec![Trial::default(); count]);
    let mut going = Vec::new();
    for place in 0..count {
        let (graph, floor, progress) = (&setting.motion.graph, setting.floor, random.between(0.0, 1.0));
        let entry = Entry { performer, graph, floor, progress, height: 0.0, is_under_way: false, has_walker: false };
        let shove_at = setting.shove.map_or(0.0, |_| random.between(SHOVE_SECONDS[0], SHOVE_SECONDS[1]));
        going.push((place, arena.enter(place, &entry, &mut random)?, (shove_at / DECISION_SECONDS) as usize));
    }
    for decision in 0.. {
        let shoved = || going.iter().filter(|&&(.., shove_at)| setting.shove.is_some() && decision > shove_at);
        arena.advance(|sim| shoved().try_for_each(|&(place, entity, _)| trials[place].watch_flight(sim, entity)))?;
        for (place, entity, shove_at) in std::mem::take(&mut going) {
            let trial = &mut trials[place];
            trial.has_fallen = arena.has_fallen(entity)?;
            if trial.has_fallen || decision >= shove_at + (setting.seconds / DECISION_SECONDS) as usize {
                arena.leave(place);
                continue;
            }
            going.push((place, entity, shove_at));
            match setting.shove {
                Some(speed) if decision == shove_at => {
                    arena.shove(entity, Segment::Pelvis, speed, random.between(0.0, TAU))?
                }
                None if (SETTLING_SECONDS..STYLE_SECONDS).contains(&(decision as f32 * DECISION_SECONDS)) => {
                    trial.judge_style(&mut arena, place, entity)?;
                }
                _ => {}
            }
        }
        if going.is_empty() {
            break;
        }
    }
    Ok(trials)
}

impl Trial {
    fn watch_flight(&mut self, sim: &Simulation, entity: Entity) -> Result<()> {
        let (flies, step) = (sim.observe(entity)?.is_some_and(|seen| is_airborne(&seen)), sim.clock().step_seconds());
        self.flight = if flies { self.flight + step } else { 0.0 };
        self.has_hopped |= self.flight > HOP_SECONDS + 0.5 * step;
        Ok(())
    }

    fn judge_style(&mut self, arena: &mut Arena, place: usize, entity: Entity) -> Result<()> {
        let add = |[sum, count]: &mut [f32; 2], value: f32| (*sum, *count) = (*sum + value, *count + 1.0);
        arena.sliding(place)?.into_iter().flatten().for_each(|speed| add(&mut self.sliding, speed));
        add(&mut self.joint_error, joint_error(&arena.sim, entity)?);
        self.travel.0 += arena.sim.velocity(entity)?.linear.with_y(0.0) * DECISION_SECONDS;
        self.travel.1 += DECISION_SECONDS;
        Ok(())
    }
}

/// The mean over a ragdoll's joints, in radians.
fn joint_error(sim: &Simulation, entity: Entity) -> Result<f32> {
    let (ragdoll, parts) = (sim.ragdoll(entity)?, sim.anatomy(entity)?.parts());
    let real = ragdoll.bodies().map(|body| Ok(sim.physics().state(body).map_err(engine)?.pose.rotation));
    let (real, wanted) = (real.collect::<Result<Vec<_>>>()?, Vec::from_iter(ragdoll.targets().map(|it| it.rotation)));
    let error = |(part, parent): (usize, usize)| {
        let bend = |all: &[Quat]| all[parent].conjugate() * all[part];
        math::rotation_to_vector(bend(&real) * bend(&wanted).conjugate()).length()
    };
    let joints = parts.iter().enumerate().filter_map(|(index, part)| Some((index, part.parent?)));
    Ok(joints.map(error).sum::<f32>() / (parts.len() - 1) as f32)
}
