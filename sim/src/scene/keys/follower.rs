//! The `followers` list.

use std::collections::BTreeMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use sinew::hecs::World;
use sinew::paths::{Facing, Follower};
use sinew::{Isometry, Simulation, StableId, Transform};

use super::path::{self, NamedPath, TimingKeys};
use crate::body::Kind;
use crate::error::Fault;
use crate::reader::{Placed, words};
use crate::scene::{Group, KeyContext, SceneKey, Spawner, Target};

words!(FacingWord for Facing: Fixed, Upright, Along);

/// Moves something along a path.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct FollowerKeys {
    /// The name of a kinematic body, vehicle, walker or character, which starts on the path. A vehicle with a joint drives there.
    target: Placed<String>,
    #[serde(flatten)]
    timing: TimingKeys,
    /// Unless given, `fixed` for a kinematic body and otherwise `upright`.
    facing: Option<FacingWord>,
    /// The share of the way at which it starts.
    #[serde(default)]
    progress: f32,
}

/// By the ids of what they move.
#[derive(Debug, Default)]
pub(crate) struct Followers(BTreeMap<StableId, Listed>);

#[derive(Debug)]
struct Listed {
    follower: Follower,
    /// The one whose edits it takes.
    path: Option<Arc<NamedPath>>,
    /// A move to the path's start would part it from its trailer.
    is_hitched: bool,
}

fn is_vehicle(id: StableId, scene: &KeyContext<'_>) -> bool {
    scene.key::<super::Vehicles>().is_some_and(|vehicles| vehicles.contains(id))
}

impl Followers {
    pub(super) fn ids(&self) -> impl Iterator<Item = StableId> {
        self.0.keys().copied()
    }

    pub(super) fn add(
        &mut self,
        target: &Target,
        follower: Follower,
        path: Option<Arc<NamedPath>>,
        scene: &KeyContext<'_>,
    ) -> Result<(), String> {
        let (Target { name, group, index }, id, bodies) = (target, scene.id(target), &scene.scene.bodies);
        let is_unfit =
            *group == Group::Body && bodies[*index].options.kind != Kind::Kinematic && !is_vehicle(id, scene);
        if *group >= Group::Joint || is_unfit {
            return Err(format!(
                "`{name}` cannot follow a path: only kinematic bodies, vehicles, walkers and characters can"
            ));
        }
        let is_listed = scene.key::<Self>().is_some_and(|listed| listed.0.contains_key(&id));
        let is_hitched =
            is_vehicle(id, scene) && scene.scene.joints.iter().any(|it| it.bodies().any(|body| body == *index));
        if is_listed || self.0.insert(id, Listed { follower, path, is_hitched }).is_some() {
            return Err(format!("`{name}` already follows a path"));
        }
        Ok(())
    }
}

impl SceneKey for Followers {
    const NAME: &str = "followers";
    type Value = Vec<Placed<FollowerKeys>>;

    fn read(list: Self::Value, scene: &KeyContext<'_>) -> Result<Self, Fault> {
        let mut followers = Self::default();
        for keys in list {
            let (target, path) = (scene.scene.names.target(&keys.target)?, path::find(&keys.timing.path, scene.scene)?);
            let usual = if target.group == Group::Body && !is_vehicle(scene.id(&target), scene) {
                Facing::Fixed
            } else {
                Facing::Upright
            };
            let follower = Follower::new(path.after(0), keys.timing.timing()?)
                .and_then(|follower| follower.facing(keys.facing.map_or(usual, Into::into)).at(keys.progress.into()))
                .map_err(|error| keys.fault(error))?;
            followers.add(&target, follower, Some(Arc::clone(path)), scene).map_err(|cause| keys.fault(cause))?;
        }
        Ok(followers)
    }

    fn spawn(&self, spawner: &mut Spawner<'_>) -> Result<(), Fault> {
        for (&id, Listed { follower, is_hitched, .. }) in &self.0 {
            let entity = spawner.entity(id)?;
            let start = spawner.world.query_one_mut::<&mut Transform>(entity)?;
            if !is_hitched {
                Isometry { position: start.position, rotation: start.rotation } = follower.pose_or(start.rotation);
            }
            spawner.world.insert_one(entity, follower.clone())?;
        }
        Ok(())
    }

    fn before_step(&self, step: u64, world: &mut World, sim: &mut Simulation) -> Result<(), Fault> {
        for (&id, Listed { path, .. }) in &self.0 {
            if let Some(path) = path.as_ref().filter(|path| path.is_edited_at(step))
                && let Some(Ok(follower)) = sim.entity(id).map(|entity| world.query_one_mut::<&mut Follower>(entity))
            {
                follower.set_path(path.after(step));
            }
        }
        Ok(())
    }
}
