//! A world of floors, one above another, on which characters pass through each other.

use std::f32::consts::TAU;
use std::sync::OnceLock;

use sinew::glam::Vec3;
use sinew::hecs::{Entity, World};
use sinew::{Body, Character, Collider, Filter, Graph, Isometry, Mode, Policy, RagdollSettings, Random, Segment};
use sinew::{Shape, Simulation, Transform, Walker, Workers, math};

use crate::repertoire::Performer;
use crate::{DECISION_HZ, DECISION_SECONDS, Error, Result, engine};

/// Each character has a collision layer of its own.
pub(crate) const PLACES: usize = u32::BITS as usize;
/// In metres: the floors' spacing and half their width, and how far from their middles characters start.
const STOREY: f32 = 32.0;
const HALF_WIDTH: f32 = 400.0;
const ROUGH_HALF_WIDTH: f32 = 110.0;
const SPREAD: f32 = 12.0;
/// Each point of a grid of this spacing has a random height up to this.
const BUMP_SPACING: f32 = 0.5;
const BUMP_HEIGHT: f32 = 0.05;
const SLOPE: f32 = 10.0 * TAU / 360.0;
/// The deck swings at up to so many m/s along each axis, at so many rad/s.
const DECK_SPEED: Vec3 = Vec3::new(1.5, 0.4, 2.0);
const DECK_RATES: Vec3 = Vec3::new(0.7, 1.9, 0.43);
/// A foot is planted while it bears this share of the body's weight.
const PLANTED_LOAD: f32 = 0.15;

pub(crate) fn check_crowd(characters: usize) -> Result<()> {
    match characters {
        1..=PLACES => Ok(()),
        _ => Err(Error::Usage(format!("a world has 1 to {PLACES} characters, not {characters}"))),
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Floor {
    Slope,
    Bumps,
    Flat,
    Grippy,
    Deck,
    BumpySlope,
}

impl Floor {
    const ALL: [Self; 6] = [Self::Slope, Self::Bumps, Self::Flat, Self::Grippy, Self::Deck, Self::BumpySlope];

    fn pose(self) -> Isometry {
        let tilt = match self {
            Self::Slope => SLOPE,
            Self::BumpySlope => 0.7 * SLOPE,
            _ => 0.0,
        };
        Isometry::new(Vec3::Y * STOREY * (self as i32 - Self::Flat as i32) as f32, math::rotation_about(Vec3::X, tilt))
    }

    fn collider(self) -> Result<Collider> {
        static BUMPS: OnceLock<Shape> = OnceLock::new();
        let bumps = || {
            let (columns, mut random) = ((2.0 * ROUGH_HALF_WIDTH / BUMP_SPACING) as usize + 1, Random::new(0));
            let heights = Vec::from_iter((0..columns * columns).map(|_| random.between(0.0, BUMP_HEIGHT)));
            Shape::heightfield(&heights, columns, [2.0 * ROUGH_HALF_WIDTH; 2]).expect("the bumps are valid")
        };
        let slab = |half: f32| Shape::cuboid([half, 0.5, half]).map(|it| Collider::new(it).offset(Vec3::Y * -0.5));
        let collider = match self {
            Self::Bumps | Self::BumpySlope => Ok(Collider::new(BUMPS.get_or_init(bumps).clone())),
            Self::Slope => slab(ROUGH_HALF_WIDTH),
            Self::Grippy => slab(HALF_WIDTH).map(|it| it.friction(1.0)),
            Self::Flat | Self::Deck => slab(HALF_WIDTH),
        };
        Ok(collider.map_err(engine)?.layers(u32::MAX))
    }
}

/// How a character comes on.
pub(crate) struct Entry<'a> {
    pub performer: &'a Performer,
    pub graph: &'a Graph,
    pub floor: Floor,
    pub progress: f32,
    /// Over the floor, in metres.
    pub height: f32,
    /// Whether it is animated for one step, and so has its clip's velocity. Otherwise it starts at rest.
    pub is_under_way: bool,
    pub has_walker: bool,
}

/// The points at which a foot was planted, in its own frame and in its ground's.
type Footprint = Vec<(Vec3, Vec3)>;

pub(crate) struct Arena {
    pub sim: Simulation,
    world: World,
    floors: [Entity; Floor::ALL.len()],
    steps_per_decision: usize,
    policy: Policy,
    places: Vec<Place>,
}

#[derive(Default)]
struct Place {
    entity: Option<(Entity, Floor)>,
    is_animated: bool,
    footprints: [Footprint; 2],
}

impl Arena {
    pub fn new(policy: &Policy, steps_per_decision: usize) -> Result<Self> {
        let (mut sim, mut world, mut floors) = (
            Simulation::with(
                sinew::FixedClock::new(DECISION_HZ * steps_per_decision as f64).map_err(engine)?,
                Workers::serial(),
            ),
            World::new(),
            [Entity::DANGLING; Floor::ALL.len()],
        );
        for floor in Floor::ALL {
            let body = if floor == Floor::Deck { Body::kinematic() } else { Body::fixed() };
            floors[floor as usize] = world.spawn((Transform::from(floor.pose()), body, floor.collider()?));
        }
        sim.sync(&mut world)?;
        Ok(Self {
            sim,
            world,
            floors,
            steps_per_decision,
            policy: policy.clone(),
            places: Vec::from_iter((0..PLACES).map(|_| Place::default())),
        })
    }

    pub fn leave(&mut self, place: usize) {
        if let Some((entity, _)) = std::mem::take(&mut self.places[place]).entity {
            _ = self.world.despawn(entity);
        }
    }

    /// Replaces the character in a place. The new one joins in the next step.
    pub fn enter(&mut self, place: usize, entry: &Entry<'_>, random: &mut Random) -> Result<Entity> {
        self.leave(place);
        let (layer, floor) = (1 << place, self.sim.body_id(self.floors[entry.floor as usize])?);
        let (middle, is_floor) = (entry.floor.pose().position, |it: sinew::physics::ColliderId| it.body == floor);
        let above = middle + random.point(Vec3::splat(-SPREAD), Vec3::splat(SPREAD)).with_y(0.5 * STOREY);
        let hit = self.sim.physics().cast_ray(above, Vec3::NEG_Y, STOREY, &Filter::new().predicate(&is_floor));
        let feet = hit.map_err(engine)?.map_or(middle, |hit| hit.point) + Vec3::Y * entry.height;
        let pose = Isometry::new(feet, math::rotation_about(Vec3::Y, random.between(0.0, TAU)));

        let mode = if entry.is_under_way { Mode::Animated } else { Mode::Balanced };
        let character = Character::new(&entry.performer.model).graph(entry.graph).progress(entry.progress);
        let character = character.root_motion(!entry.has_walker).policy(&self.policy);
        let entity = self
            .world
            .spawn((Transform::from(pose), character.ragdoll(RagdollSettings::from(mode).layers(layer).mask(layer))));
        if entry.has_walker {
            _ = self.world.insert_one(entity, Walker::new().layers(layer).mask(layer));
        }
        self.places[place] =
            Place { entity: Some((entity, entry.floor)), is_animated: entry.is_under_way, ..Place::default() };
        Ok(entity)
    }

    /// Steps from one decision to the next, and shows `watch` each step.
    pub fn advance(&mut self, mut watch: impl FnMut(&Simulation) -> Result<()>) -> Result<()> {
        for _ in 0..self.steps_per_decision {
            let seconds = self.sim.steps() as f64 * f64::from(DECISION_SECONDS) / self.steps_per_decision as f64;
            let swing = DECK_RATES.map(|rate| math::cos((f64::from(rate) * seconds % f64::from(TAU)) as f32));
            self.sim.set_velocity(self.floors[Floor::Deck as usize], DECK_SPEED * swing)?;
            self.sim.step(&mut self.world)?;
            for place in &mut self.places {
                if let Some((entity, _)) = place.entity.filter(|_| std::mem::take(&mut place.is_animated)) {
                    self.sim.set_mode(entity, Mode::Balanced)?;
                }
            }
            watch(&self.sim)?;
        }
        Ok(())
    }

    /// An instant blow that changes the whole body's velocity by so many m/s, at an angle from the way that it faces.
    pub fn shove(&mut self, entity: Entity, segment: Segment, speed: f32, angle: f32) -> Result<()> {
        let (anatomy, facing) =
            (self.sim.anatomy(entity)?, self.sim.pose(entity)?.rotation * self.sim.facing_of_model(entity)?);
        let way = facing * math::rotation_about(Vec3::Y, angle) * Vec3::Z;
        let joint = anatomy.parts().iter().find(|part| part.segment == segment).map(|part| part.bone);
        let impulse = way * (speed * self.sim.ragdoll(entity)?.mass(anatomy));
        Ok(self.sim.strike(entity, joint, impulse, None)?)
    }

    pub fn has_fallen(&self, entity: Entity) -> Result<bool> {
        let ragdoll = self.sim.ragdoll(entity)?;
        Ok(ragdoll.is_falling() || !ragdoll.is_balanced())
    }

    /// How fast each foot has slid since the last decision, in m/s, if it was planted then and is now. That is the least
    /// move of the points on which it stood, so rolling is no sliding.
    pub fn sliding(&mut self, place: usize) -> Result<[Option<f32>; 2]> {
        let (Place { entity, footprints, .. }, mut speeds) = (&mut self.places[place], [None; 2]);
        let Some((entity, floor)) = *entity else { return Ok(speeds) };
        let (ragdoll, anatomy, physics) = (self.sim.ragdoll(entity)?, self.sim.anatomy(entity)?, self.sim.physics());
        let (floor, weight) = (self.floors[floor as usize], ragdoll.mass(anatomy) * -self.sim.settings().gravity.y);
        let (ground, floor) = (self.sim.pose(floor)?.position, self.sim.body_id(floor)?);
        let feet = ragdoll.bodies().zip(anatomy.parts()).filter(|(_, part)| part.segment == Segment::Foot);
        for (((foot, _), footprint), speed) in feet.zip(footprints).zip(&mut speeds) {
            let pose = physics.pose(foot).unwrap_or_default();
            let moves =
                footprint.drain(..).map(|(own, was)| (pose.transform_point(own) - ground - was).with_y(0.0).length());
            let (least, mut impulse) = (moves.reduce(f32::min), 0.0);
            for contact in physics.contacts(foot).map_err(engine)?.filter(|it| it.other.body == floor) {
                impulse += contact.impulse;
                footprint.extend(contact.points().iter().map(|&it| (pose.inverse().transform_point(it), it - ground)));
            }
            if impulse < PLANTED_LOAD * weight * self.sim.clock().step_seconds() {
                footprint.clear();
            } else {
                *speed = least.map(|metres| metres / DECISION_SECONDS);
            }
        }
        Ok(speeds)
    }
}
