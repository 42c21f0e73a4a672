//! The lasting form of a world, which owes nothing to the stores' layout.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::Vec3;
use serde::{Deserialize, Serialize};
use sinew_core::{Isometry, Team};

use super::caches::Caches;
use super::shape::SavedShape;
use super::{damaged, exact_pose, lasting_block, read_block, seal, unseal};
use crate::error::check;
use crate::events::SavedTouches;
use crate::joint::{Joints, SavedJoints};
use crate::sleep::Islands;
use crate::store::{Blueprint, State, pose_row, row_of};
use crate::walker::Walkers;
use crate::{Body, BodyKind, Collider, Error, Material, Physics, Settings, Shape, Snapshot};

const MAGIC: &[u8; 4] = b"SNWP";

#[derive(Serialize, Deserialize)]
struct SavedCollider {
    /// Its place among the world's shapes.
    shape: u32,
    offset: Isometry,
    density: f32,
    material: Material,
    triangle_materials: Option<Vec<Material>>,
    layers: u32,
    mask: u32,
    sensor: bool,
    surface_velocity: Vec3,
    one_way: Option<Vec3>,
    #[serde(default)]
    one_sided: bool,
    hooks: bool,
}

#[derive(Serialize, Deserialize)]
struct SavedBody {
    /// With its present velocities.
    body: Body,
    colliders: Vec<SavedCollider>,
    /// Of the centre of mass.
    pose: Isometry,
    force: Vec3,
    torque: Vec3,
    awake: bool,
    still_seconds: f32,
}

#[derive(Serialize, Deserialize)]
struct SavedWorld {
    settings: Settings,
    steps: u64,
    step_seconds: f32,
    shapes: Vec<SavedShape>,
    /// Each slot's generation and body.
    slots: Vec<(u32, Option<SavedBody>)>,
    /// The empty slots. The last is reused first.
    free: Vec<u32>,
    /// Kinematic bodies' slots, and where their centres of mass are to go.
    targets: Vec<(u32, Isometry)>,
    joints: SavedJoints,
    walkers: Walkers,
    touches: SavedTouches,
}

/// The distinct shapes of a world, in the order in which they were met.
#[derive(Default)]
struct ShapeList {
    shapes: Vec<SavedShape>,
    places: BTreeMap<u64, u32>,
}

impl SavedCollider {
    fn of(collider: &Collider, list: &mut ShapeList) -> Self {
        let Collider {
            shape,
            offset,
            density,
            material,
            triangle_materials,
            layers,
            mask,
            sensor,
            surface_velocity,
            one_way,
            one_sided,
            hooks,
        } = collider.clone();
        let shape = *list.places.entry(shape.content_hash()).or_insert_with(|| {
            list.shapes.push(SavedShape::of(&shape));
            list.shapes.len() as u32 - 1
        });
        let triangle_materials = triangle_materials.map(|materials| materials.to_vec());
        Self {
            shape,
            offset,
            density,
            material,
            triangle_materials,
            layers,
            mask,
            sensor,
            surface_velocity,
            one_way,
            one_sided,
            hooks,
        }
    }

    fn load(self, shapes: &[Shape]) -> Result<Collider, Error> {
        let Self {
            shape,
            offset,
            density,
            material,
            triangle_materials,
            layers,
            mask,
            sensor,
            surface_velocity,
            one_way,
            one_sided,
            hooks,
        } = self;
        let shape =
            shapes.get(shape as usize).ok_or_else(|| damaged("a collider names a shape that does not exist"))?.clone();
        let triangle_materials = triangle_materials.map(Arc::from);
        Collider {
            shape,
            offset,
            density,
            material,
            triangle_materials,
            layers,
            mask,
            sensor,
            surface_velocity,
            one_way,
            one_sided,
            hooks,
        }
        .validated()
    }
}

impl SavedBody {
    fn of(state: &State, slot: u32, list: &mut ShapeList) -> Option<Self> {
        let (bodies, index) = (&state.bodies, slot as usize);
        let (info, (linear, angular)) = (bodies.info[index].as_ref()?, bodies.velocities(slot));
        Some(Self {
            body: info.body.velocity(linear).angular_velocity(angular),
            colliders: info.colliders.iter().map(|collider| SavedCollider::of(collider, list)).collect(),
            pose: bodies.centre_pose(slot),
            force: bodies.force[index].front().truncate(),
            torque: bodies.force[index].back().truncate(),
            awake: bodies.is_awake(slot),
            still_seconds: bodies.still_seconds[index],
        })
    }

    /// Puts it into an empty slot, awake and with no boxes yet.
    fn install(self, state: &mut State, slot: u32, shapes: &[Shape]) -> Result<(), Error> {
        let colliders = self.colliders.into_iter().map(|collider| collider.load(shapes));
        state.install(slot, Blueprint::new(self.body, colliders.collect::<Result<_, _>>()?)?, &Isometry::IDENTITY);
        let (bodies, index, pose) = (&mut state.bodies, slot as usize, pose_row(&exact_pose(self.pose)?, 0.0));
        (bodies.pose[index], bodies.previous[index]) = (pose, pose);
        bodies.force[index] = row_of(check::vector("force", self.force)?, check::vector("torque", self.torque)?);
        bodies.still_seconds[index] = check::non_negative("the time for which a body was still", self.still_seconds)?;
        Ok(())
    }
}

impl SavedWorld {
    fn of(state: &State, joints: SavedJoints) -> Self {
        // Naming every field makes a new one a compile error here.
        let State {
            settings,
            steps,
            step_seconds,
            slicing: _,
            bodies,
            pieces: _,
            pairs: _,
            joints: _,
            walkers,
            touches,
            targets,
        } = state;
        let mut list = ShapeList::default();
        let slots = (0..)
            .zip(&bodies.generations)
            .map(|(slot, &generation)| (generation, SavedBody::of(state, slot, &mut list)));
        Self {
            settings: *settings,
            steps: *steps,
            step_seconds: *step_seconds,
            slots: slots.collect(),
            shapes: list.shapes,
            free: bodies.free.clone(),
            targets: targets.clone(),
            joints,
            walkers: walkers.clone(),
            touches: touches.save(),
        }
    }

    fn load(self, caches: Option<Caches>) -> Result<State, Error> {
        self.settings.validate()?;
        if self.step_seconds != 0.0 && !crate::world::STEP_SECONDS.contains(&self.step_seconds)
            || self.steps > u64::MAX / 2
        {
            return Err(damaged("the clock is out of range"));
        }
        let shapes = self.shapes.into_iter().map(SavedShape::load).collect::<Result<Vec<_>, _>>()?;
        let mut state =
            State { settings: self.settings, steps: self.steps, step_seconds: self.step_seconds, ..State::default() };
        state.walkers = self.walkers;
        let (mut empty, mut sleepers) = (Vec::new(), Vec::new());
        for (generation, body) in self.slots {
            let slot = state.bodies.allocate();
            state.bodies.generations[slot as usize] = generation;
            sleepers.push(body.as_ref().is_some_and(|body| !body.awake));
            match body {
                Some(body) => body.install(&mut state, slot, &shapes)?,
                None => empty.push(slot),
            }
        }
        state.bodies.free.clone_from(&self.free);
        let mut free = self.free;
        free.sort_unstable();
        if free != empty {
            return Err(damaged("the free slots are not the empty ones"));
        }
        for (slot, target) in self.targets {
            let info = state.bodies.info.get(slot as usize).and_then(Option::as_ref);
            if !info.is_some_and(|info| info.body.kind == BodyKind::Kinematic && info.body.enabled) {
                return Err(damaged("a target is not a kinematic body's"));
            }
            state.targets.push((slot, exact_pose(target)?));
        }
        state.walkers.validate(&state.bodies)?;
        state.touches.load(self.touches, sleepers.len())?;

        let Some(caches) = caches else {
            state.joints = Joints::load(&self.joints, None, &state.bodies)?;
            return Ok(with_new_caches(state, &sleepers));
        };
        let joint_caches = caches.install(&mut state)?;
        state.joints = Joints::load(&self.joints, Some(&joint_caches), &state.bodies)?;
        Ok(state)
    }
}

/// Finds the contacts of a world whose bodies are all awake, and then puts the sleepers back to sleep on them.
fn with_new_caches(state: State, sleepers: &[bool]) -> State {
    let mut physics = Physics::new();
    physics.state = state;
    for slot in physics.state.bodies.slots().collect::<Vec<_>>() {
        physics.refit_body(slot);
    }
    let team = Team::serial(physics.level);
    physics.broad_phase(&team);
    physics.narrow_phase(&team);

    let mut state = physics.state;
    let (settings, steps, still_seconds) = (state.settings, state.steps, state.bodies.still_seconds.clone());
    (state.settings.sleep, state.settings.sleep_seconds, state.steps) = (true, 1.0, 0);
    state.bodies.still_seconds = Vec::from_iter(sleepers.iter().map(|&sleeps| f32::from(sleeps))).into();
    Islands::default().put_still_ones_to_sleep(&mut state);
    (state.settings, state.steps, state.bodies.still_seconds) = (settings, steps, still_seconds);
    state
}

impl Snapshot {
    /// A versioned, checksummed form for files and for other processes, shapes included.
    ///
    /// Every later release reads it. This release goes on from it bit for bit; another finds the contacts anew.
    ///
    /// ```
    /// # use sinew_physics::{Body, Physics, Shape, Snapshot};
    /// # let (mut server, mut joiner, mut saved) = (Physics::new(), Physics::new(), Snapshot::default());
    /// let ball = server.add_body([0.0, 2.0, 0.0], Body::dynamic(), [Shape::sphere(1.0)?])?;
    /// server.save(&mut saved);
    /// joiner.restore(&Snapshot::from_bytes(&saved.to_bytes())?);
    /// assert_eq!(joiner.state(ball)?, server.state(ball)?);
    /// # Ok::<(), sinew_physics::Error>(())
    /// ```
    pub fn to_bytes(&self) -> Vec<u8> {
        let (joints, joint_caches) = self.0.joints.save(&self.0.bodies);
        let world = lasting_block(&SavedWorld::of(&self.0, joints));
        seal(MAGIC, &[&world, Caches::LAYOUT.as_bytes(), &Caches::block(&self.0, &joint_caches)])
    }

    /// Smaller [bytes](Self::to_bytes) that leave out the solver's caches, for a saved game. What follows them is as
    /// right, but not the same bit for bit.
    pub fn to_bytes_without_caches(&self) -> Vec<u8> {
        seal(MAGIC, &[&lasting_block(&SavedWorld::of(&self.0, self.0.joints.save(&self.0.bodies).0)), &[], &[]])
    }

    /// Reads either kind of bytes, and refuses damaged ones.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let [world, layout, caches] = unseal(bytes, MAGIC, "a physics snapshot")?;
        let caches = (layout == Caches::LAYOUT.as_bytes()).then(|| read_block(caches)).transpose()?;
        let state = read_block::<SavedWorld>(world)?.load(caches);
        state.map(Self).map_err(|error| if let Error::Damaged(_) = error { error } else { damaged(error.to_string()) })
    }
}
