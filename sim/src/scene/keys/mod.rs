//! Sinew's own registered keys: water, motion along paths, attachments, vehicles and couplings.

mod attachment;
mod coupling;
mod follower;
mod formation;
mod path;
mod shot;
mod vehicle;
mod water;

pub(super) use attachment::Attachments;
pub(super) use coupling::Couplings;
pub(super) use follower::Followers;
pub(super) use formation::Formations;
pub(super) use path::{Paths, find as find_path};
pub(super) use shot::{Shots, Trails};
use sinew::hecs::Entity;
use sinew::{Camera, Path, Trail, Water};
pub(crate) use vehicle::Vehicles;
pub(super) use vehicle::{DriveKeys, WheelLists};
pub(super) use water::WaterKey;

use super::{Change, Group, JointKind, Scene, SceneKey};
use crate::error::Fault;

impl Scene {
    /// Checks the joints and actions that name what these keys hold.
    pub(super) fn check_across_keys(&self) -> Result<(), Fault> {
        self.joints.iter().try_for_each(|joint| joint.mechanism(self, None, Entity::DANGLING).map(drop))?;
        self.actions.iter().try_for_each(|action| {
            let is_on_a_pulley = action.target.group == Group::Joint
                && matches!(self.joints[action.target.index].kind, JointKind::Pulley(_));
            match &action.change {
                Change::Motor(_) if is_on_a_pulley => Err(Fault::new(action.offset, "a pulley has no `motor`")),
                _ => vehicle::check_action(self, action),
            }
        })
    }

    /// What was guessed or left out in the files of its characters, each with its file's name.
    pub fn warnings(&self) -> impl Iterator<Item = &str> {
        let all = self.characters.iter().flat_map(|character| &character.template.warnings);
        std::collections::BTreeSet::from_iter(all.map(String::as_str)).into_iter()
    }

    /// Whether it spawns nothing.
    pub fn is_empty(&self) -> bool {
        let is_idle = |name, source: &serde_json::Value| name == Paths::NAME || source.as_array() == Some(&Vec::new());
        self.members().next().is_none() && self.keys.iter().all(|key| is_idle(key.name, &key.source))
    }

    /// The water at the start.
    pub fn water(&self) -> Option<&Water> {
        self.key::<WaterKey>().map(|water| &water.0)
    }

    /// Each of the `paths` with its name, as it is once `step` has been taken.
    pub fn paths(&self, step: u64) -> impl Iterator<Item = (&str, &Path)> {
        self.key::<Paths>().into_iter().flat_map(|paths| &paths.0).map(move |path| (&*path.name, path.after(step)))
    }

    /// The camera that plays the `shots`, at the start.
    pub fn camera(&self) -> Option<&Camera> {
        self.key::<Shots>()?.0.as_ref()
    }

    /// The `trails` at the start.
    pub fn trails(&self) -> &[Trail] {
        self.key::<Trails>().map_or(&[], |trails| &trails.0)
    }
}
