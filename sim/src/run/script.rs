//! What a script needs of a running scene: things by their place in it, and its actions at any time.

use sinew::anim::{Layer, Motion, Pose, State};
use sinew::hecs::Entity;

use super::Playing;
use crate::scene::Group;
use crate::{Error, Scene};

/// The graph's inputs, layers and weights for a pose that replaces the animation, and for one that adds to it.
const POSE_INPUTS: [&str; 2] = ["script_pose", "script_offset"];

impl<'a> Playing<'a> {
    /// The scene that it plays.
    pub fn scene(&self) -> &'a Scene {
        self.scene
    }

    /// The scene's bodies in order, with `None` for those that have been removed.
    pub fn bodies(&self) -> impl ExactSizeIterator<Item = Option<Entity>> {
        (0..self.scene.bodies.len()).map(|index| self.sim.entity(self.scene.id(Group::Body, index)))
    }

    /// Its characters likewise.
    pub fn characters(&self) -> impl ExactSizeIterator<Item = Option<Entity>> {
        (0..self.scene.characters.len()).map(|index| self.sim.entity(self.scene.id(Group::Character, index)))
    }

    /// What the scene calls an entity.
    pub fn name_of(&self, entity: Entity) -> Option<&'a str> {
        let id = self.sim.id(entity).ok()?;
        self.scene.members().find(|member| member.id == id)?.name
    }

    /// Does now what one of a scene's `actions` would, given as TOML or JSON without its `step`.
    pub fn act(&mut self, action: &str) -> Result<(), Error> {
        self.apply(&self.scene.read_action(action)?)?;
        Ok(self.sim.sync(&mut self.world)?)
    }

    /// From the next step on, has a character hold a local pose, or with `additive`, add the pose's difference from
    /// rest to its animation. `None` ends that. A powered ragdoll takes the result as its target.
    pub fn hold_pose(&mut self, entity: Entity, pose: Option<&Pose>, additive: bool) -> Result<(), sinew::Error> {
        let (animator, name) = (self.sim.animator_mut(entity)?, POSE_INPUTS[usize::from(additive)]);
        if !animator.graph().inputs().any(|input| input == name) {
            let [held, added] =
                POSE_INPUTS.map(|name| Layer::new(name).weight(name).state(State::new(name, Motion::input(name))));
            let graph = animator.graph().with_layers(&POSE_INPUTS, &[held, added.additive(Some(Motion::rest()))])?;
            animator.set_graph(&graph, 0.0)?;
        }
        pose.map(|pose| animator.set_input(name, pose)).transpose()?;
        Ok(animator.set_float(name, pose.is_some().into())?)
    }
}
