//! All the soft bodies of a world, and their edits.

use glam::{Vec3, Vec3A};
use serde::{Deserialize, Deserializer, Serialize};
use sinew_core::{DIsometry, Position, SimState};
use sinew_physics::{BodyId, ColliderId, Physics};

use crate::asset::Asset;
use crate::description::check_points;
use crate::pins::Fixing;
use crate::{Error, Holder, Pin, SoftBody, SoftKind, SoftState, meshing};

/// In m/s.
const FASTEST_REEL: f32 = 100.0;
/// In elements.
const BLOW_REACH: f32 = 2.0;

/// What a soft body touches.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Partner {
    /// A rigid body's collider.
    Collider(ColliderId),
    /// Another soft body.
    Soft(u64),
}

/// A soft body and what it meets.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct SoftTouch {
    /// The soft body.
    pub id: u64,
    /// The other.
    pub partner: Partner,
    /// In world space.
    pub point: Position,
    /// From the soft body to the other.
    pub normal: Vec3,
    /// Over the whole step, in N·s.
    pub impulse: f32,
    /// How fast they approached, in m/s.
    pub speed: f32,
}

/// What happened to a soft body in a step. Contacts raise events only if it has [`events`](SoftBody::events) on.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum SoftEvent {
    /// It began to touch something.
    Begin(SoftTouch),
    /// They parted, or one was removed.
    End(SoftTouch),
    /// Some of its triangles or segments tore.
    #[non_exhaustive]
    Tore {
        /// The soft body.
        id: u64,
        /// How many.
        elements: u32,
    },
}

/// The soft bodies of one physics world, by numbers of the caller's. A clone, or its form in any serde format, goes with
/// a snapshot of that world.
#[derive(Debug, Default, Serialize, Deserialize, SimState)]
pub struct SoftBodies {
    /// In order of id.
    #[state(shift)]
    #[serde(deserialize_with = "whole_states")]
    pub(crate) states: Vec<SoftState>,
    /// The force and torque on each rigid body as the latest step ended, in order of body.
    pub(crate) loads: Vec<(BodyId, [Vec3A; 2])>,
    /// Soft bodies that have gone, each with what it touched and where it was.
    #[serde(default)]
    pub(crate) departed: Vec<(u64, Partner, Position)>,
}

fn whole_states<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<SoftState>, D::Error> {
    let states = Vec::<SoftState>::deserialize(deserializer)?;
    let are_whole = states.iter().all(SoftState::is_whole) && states.is_sorted_by(|a, b| a.id < b.id);
    if are_whole { Ok(states) } else { Err(serde::de::Error::custom("a soft body does not fit its mesh")) }
}

fn check_pose(pose: &DIsometry) -> Result<(), Error> {
    Error::unless(pose.is_finite() && pose.rotation.is_normalized(), "pose", "must be finite, with a unit rotation")
}

/// Wakes what it may have held up.
fn wake_around(physics: &mut Physics, state: &SoftState) {
    state.loose_bodies_about(physics).into_iter().for_each(|body| _ = physics.wake(body));
}

impl SoftState {
    /// Holds all that may rest on it, from its centre.
    pub(crate) fn vicinity(&self) -> sinew_core::Aabb {
        self.bounds().grown(self.radius() + self.mesh.surface.spacing)
    }

    /// Those that hold it or may rest on it.
    pub(crate) fn loose_bodies_about(&self, physics: &Physics) -> Vec<BodyId> {
        let mut bodies = Vec::from_iter(self.holding_bodies());
        let note = |collider: ColliderId, _: &_| {
            bodies.push(collider.body);
            false
        };
        physics.for_each_part_near((self.centre_of_mass(), &self.vicinity()), note, |_| {});
        bodies.retain(|&body| crate::survey::is_loose(physics, body));
        bodies
    }

    pub(crate) fn holding_bodies(&self) -> impl Iterator<Item = BodyId> {
        self.pins.iter().filter_map(|fixing| fixing.body)
    }
}

impl SoftBodies {
    fn search(&self, id: u64) -> Result<usize, usize> {
        self.states.binary_search_by_key(&id, |state| state.id)
    }

    fn get_mut(&mut self, id: u64) -> Result<&mut SoftState, Error> {
        self.search(id).map(|index| &mut self.states[index]).map_err(|_| Error::NoSoftBody)
    }

    /// One of them.
    pub fn get(&self, id: u64) -> Result<&SoftState, Error> {
        self.search(id).map(|index| &self.states[index]).map_err(|_| Error::NoSoftBody)
    }

    /// All of them, in order of id.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &SoftState> {
        self.states.iter()
    }

    /// Adds a soft body with its frame at `pose`, or gives one another description.
    ///
    /// One whose nodes stay the same keeps their motion, its dents, tears and pins. Any other starts anew at `pose`, and
    /// takes its pins anew.
    pub fn set(
        &mut self,
        physics: &mut Physics,
        id: u64,
        body: &SoftBody,
        pose: impl Into<DIsometry>,
    ) -> Result<(), Error> {
        let (pose, recipe, place) = (pose.into(), body.recipe(), self.search(id));
        body.check()?;
        check_pose(&pose)?;
        if let Some(old) = place.ok().map(|index| &mut self.states[index]).filter(|old| old.recipe == recipe) {
            old.conditions = body.conditions();
            old.wake();
            return Ok(());
        }
        let twin = self.states.iter().find(|state| state.recipe == recipe && state.reel.is_none());
        let mesh = twin.map_or_else(|| meshing::build(body).map(Asset::new), |twin| Ok(twin.mesh.clone()))?;
        let mut new = SoftState::new(id, body, mesh, pose);
        let index = match place {
            Ok(index) => index,
            Err(index) => {
                self.states.insert(index, new);
                return Ok(());
            }
        };
        let old = &mut self.states[index];
        if old.recipe[0] == recipe[0] && old.reel.is_none() {
            (old.recipe, old.conditions) = (recipe, body.conditions());
            old.set_mesh(new.mesh);
            old.wake();
            return Ok(());
        }
        new.pins =
            old.pins().enumerate().map(|(index, pin)| Fixing::new(pin, index, &new.mesh)).collect::<Result<_, _>>()?;
        wake_around(physics, old);
        new.touching = std::mem::take(&mut old.touching);
        *old = new;
        Ok(())
    }

    /// Takes one away, and wakes what it held up.
    pub fn remove(&mut self, physics: &mut Physics, id: u64) -> Result<(), Error> {
        let gone = self.states.remove(self.search(id).map_err(|_| Error::NoSoftBody)?);
        self.departed.extend(gone.touching.iter().map(|&partner| (id, partner, gone.centre_of_mass())));
        wake_around(physics, &gone);
        self.wake_neighbours(&gone.vicinity(), gone.centre_of_mass());
        Ok(())
    }

    fn wake_neighbours(&mut self, region: &sinew_core::Aabb, Position(origin): Position) {
        for state in &mut self.states {
            let own = state.bounds().grown(state.radius()).transformed(&(state.centre - origin).as_vec3().into());
            if own.overlaps(region) {
                state.wake();
            }
        }
    }

    /// Replaces a soft body's pins. Those that it has already go on as they are. One whose holder is gone lets go.
    pub fn set_pins(&mut self, physics: &mut Physics, id: u64, pins: &[Pin]) -> Result<(), Error> {
        let state = self.get_mut(id)?;
        let fix = |(index, &pin): (usize, &Pin)| match state.pins.iter().find(|old| old.pin == pin) {
            Some(old) => Ok(old.clone()),
            None => {
                if let Holder::Body(body) = pin.holder {
                    physics.state(body)?;
                }
                Fixing::new(pin, index, &state.mesh)
            }
        };
        let new = pins.iter().enumerate().map(fix).collect::<Result<_, _>>()?;
        wake_around(physics, state);
        state.pins = new;
        state.wake();
        Ok(())
    }

    /// Puts a soft body's frame at `pose` at once, with its pins on the world. It keeps its velocities.
    pub fn teleport(&mut self, physics: &mut Physics, id: u64, pose: impl Into<DIsometry>) -> Result<(), Error> {
        let (state, pose) = (self.get_mut(id)?, pose.into());
        check_pose(&pose)?;
        wake_around(physics, state);
        let (region, centre) = (state.vicinity(), state.centre_of_mass());
        state.teleport(pose);
        self.wake_neighbours(&region, centre);
        Ok(())
    }

    /// Gives a soft body the motion, tears and dents of one that was made from the same description and has as many pins,
    /// as from another world or time. It keeps its own holders.
    pub fn set_state(&mut self, physics: &mut Physics, id: u64, given: &SoftState) -> Result<(), Error> {
        let state = self.get_mut(id)?;
        let fits = given.is_whole() && given.recipe == state.recipe && given.pins.len() == state.pins.len();
        Error::unless(fits, "state", "is that of another description, or of other pins")?;
        let mut new = given.clone();
        (new.id, new.conditions, new.touching) = (id, state.conditions, state.touching.clone());
        new.pins.iter_mut().zip(&state.pins).for_each(|(new, own)| (new.pin, new.body) = (own.pin, own.body));
        wake_around(physics, state);
        let old = std::mem::replace(state, new);
        self.wake_neighbours(&old.vicinity(), old.centre_of_mass());
        Ok(())
    }

    /// Gives each node the velocity in m/s that `edit` makes of its number, its position from the centre of mass and the
    /// velocity that it has.
    pub fn set_velocities(&mut self, id: u64, mut edit: impl FnMut(usize, Vec3, Vec3) -> Vec3) -> Result<(), Error> {
        let state = self.get_mut(id)?;
        let new = Vec::from_iter(
            state.nodes().enumerate().map(|(node, (position, velocity, _))| edit(node, position, velocity)),
        );
        check_points("velocity", &new)?;
        state.velocities = new.into_iter().map(Vec3A::from).collect();
        state.summarise();
        state.wake();
        Ok(())
    }

    /// Wakes one, and starts its wait for sleep anew.
    pub fn wake(&mut self, id: u64) -> Result<(), Error> {
        self.get_mut(id).map(SoftState::wake)
    }

    /// Strikes one at a point in world space, in N·s. The nodes about that share the blow, so that it tears nothing.
    pub fn apply_impulse_at(&mut self, id: u64, impulse: Vec3, Position(point): Position) -> Result<(), Error> {
        let state = self.get(id)?;
        let point = (point - state.centre).as_vec3();
        check_points("point", &[point])?;
        let nearest = state.nodes().map(|(position, ..)| position.distance(point)).fold(f32::INFINITY, f32::min);
        let reach = nearest + BLOW_REACH * state.mesh.surface.spacing;
        let weight = |position: Vec3| (1.0 - position.distance(point) / reach).max(0.0);
        let mass: f32 = state.nodes().map(|(position, _, mass)| weight(position) * mass).sum();
        self.set_velocities(id, |_, position, velocity| velocity + impulse * (weight(position) / mass))
    }

    /// Pays a rope out at its first node, which must be pinned, at so many m/s from now on. A negative speed reels it in.
    #[doc(alias = "winch")]
    pub fn reel(&mut self, id: u64, speed: f32) -> Result<(), Error> {
        let state = self.get_mut(id)?;
        let is_held = state.kind() == SoftKind::Rope && state.pins.iter().any(|pin| pin.nodes.contains(&0));
        Error::unless(is_held, "reel", "needs a rope whose first point is pinned")?;
        Error::unless(speed.abs() <= FASTEST_REEL, "reel", "must be within ±100 m/s")?;
        let nodes = &state.mesh.topology.nodes;
        state.reel = Some([speed, state.reel.map_or(nodes[1].x - nodes[0].x, |[_, spacing]| spacing)]);
        Ok(())
    }
}
