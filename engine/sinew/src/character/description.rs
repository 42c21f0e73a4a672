use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sinew_anim::skin::Method;
use sinew_anim::{Animator, Clip, Graph, Model, ParameterKind};
use sinew_character::{Anatomy, Cloth, RagdollSettings, SpringBone};

use super::Outfit;
use crate::Error;

/// An animated character, as it starts. Its place and scale come from the entity's [`Transform`](crate::Transform).
///
/// With a [`Walker`](crate::Walker) or a [`Body`](crate::Body) on the same entity, it goes where that goes.
///
/// ```
/// use sinew::{Character, Simulation, anim::humanoid, hecs};
///
/// let (mut world, mut sim) = (hecs::World::new(), Simulation::new());
/// let hero = world.spawn((Character::new(&humanoid::model()).clip("walk")?.root_motion(true).skin(true),));
/// for _ in 0..60 {
///     sim.advance(&mut world, 1.0 / 60.0)?;
/// }
/// assert!((sim.pose(hero)?.position.z - humanoid::WALK_SPEED).abs() < 0.01);
/// assert!(!sim.frame().character(hero)?.vertices().positions(0).is_empty());
/// # Ok::<(), sinew::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Character {
    pub(crate) model: Model,
    pub(crate) graph: Option<Graph>,
    pub(crate) style: Style,
    pub(crate) outfit: Arc<Outfit>,
    pub(crate) cloths: Vec<Cloth>,
    pub(crate) progress: f32,
    pub(crate) speed: f32,
    pub(crate) parameters: Vec<(String, f32)>,
}

/// How a character is moved and shown.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Style {
    pub root_motion: bool,
    pub turn_rate: f32,
    pub foot_ik: bool,
    pub follow_ground: bool,
    pub ground_mask: u32,
    pub skin: bool,
    pub skinning: Method,
}

impl Character {
    /// A character that holds the model's rest pose.
    pub fn new(model: &Model) -> Self {
        let style = Style {
            root_motion: false,
            turn_rate: 0.0,
            foot_ik: false,
            follow_ground: false,
            ground_mask: u32::MAX,
            skin: false,
            skinning: Method::Linear,
        };
        let (outfit, cloths, parameters) = Default::default();
        Self { model: model.clone(), graph: None, style, outfit, cloths, progress: 0.0, speed: 1.0, parameters }
    }

    /// Plays a graph, which must be for the model's skeleton.
    pub fn graph(mut self, graph: &Graph) -> Self {
        self.graph = Some(graph.clone());
        self
    }

    /// Loops one of the model's clips.
    pub fn clip(self, name: &str) -> Result<Self, Error> {
        let graph = Graph::clip(&self.model.clip_named(name)?)?;
        Ok(self.graph(&graph))
    }

    /// Starts one of the graph's parameters at a value. A bool or trigger is set by any value but zero.
    pub fn parameter(mut self, name: impl Into<String>, value: f32) -> Self {
        self.parameters.push((name.into(), value));
        self
    }

    /// Starts this share of the way through the first state, so that a crowd is out of step.
    pub fn progress(mut self, share: f32) -> Self {
        self.progress = share;
        self
    }

    /// Sets how fast the character's time runs. The default is 1.
    pub fn speed(mut self, speed: f32) -> Self {
        self.speed = speed;
        self
    }

    /// Has the clips' root tracks move the entity: directly, or by steering its walker or kinematic body.
    /// [`SourceClip::with_root_motion`](sinew_anim::SourceClip::with_root_motion) gives a clip such a track.
    pub fn root_motion(mut self, on: bool) -> Self {
        self.style.root_motion = on;
        self
    }

    /// Turns it about its own up axis, in rad/s. [`Simulation::steer`](crate::Simulation::steer) changes this.
    pub fn turn_rate(mut self, radians_per_second: f32) -> Self {
        self.style.turn_rate = radians_per_second;
        self
    }

    /// Fits its feet to the ground, and locks them there while they bear weight.
    pub fn foot_ik(mut self, on: bool) -> Self {
        self.style.foot_ik = on;
        self
    }

    /// Keeps a character that has no walker or body on the static or kinematic ground below it.
    pub fn follow_ground(mut self, on: bool) -> Self {
        self.style.follow_ground = on;
        self
    }

    /// Sets the layers that count as ground. The default is all.
    pub fn ground_mask(mut self, layers: u32) -> Self {
        self.style.ground_mask = layers;
        self
    }

    /// Has its vertices skinned on the CPU in each frame. Palettes for a GPU are always made.
    pub fn skin(mut self, on: bool) -> Self {
        self.style.skin = on;
        self
    }

    /// Chooses linear or dual-quaternion skinning.
    pub fn skinning(mut self, method: Method) -> Self {
        self.style.skinning = method;
        self
    }

    fn with_outfit(mut self, change: impl FnOnce(&mut Outfit)) -> Self {
        change(Arc::make_mut(&mut self.outfit));
        self
    }

    /// Has root motion lift and lower its walker too, in place of gravity.
    pub fn vertical_root_motion(self, on: bool) -> Self {
        self.with_outfit(|outfit| outfit.vertical_root_motion = on)
    }

    /// Gives it a body for each of its parts. A [`Mode`](crate::Mode) stands for the default settings in that mode.
    pub fn ragdoll(self, settings: impl Into<RagdollSettings>) -> Self {
        self.with_outfit(|outfit| outfit.ragdoll = Some(settings.into()))
    }

    /// Sets the parts of its ragdoll, hit boxes and cloth, in place of those that are fitted to the model.
    pub fn anatomy(self, anatomy: &Anatomy) -> Self {
        self.with_outfit(|outfit| outfit.parts = Some(anatomy.parts().to_vec()))
    }

    /// Adds a clip to get up in, in place of the model's that are named like `get_up`, or the built-in ones.
    pub fn get_up_clip(self, clip: &Clip) -> Self {
        self.with_outfit(|outfit| outfit.get_up.push(clip.clone()))
    }

    /// Lets queries find its bones, as they stand and as they stood up to `history` steps ago.
    pub fn hit_boxes(self, history: u16) -> Self {
        self.with_outfit(|outfit| outfit.hit_boxes = Some(history))
    }

    /// Adds a chain that trails, or a bone that jiggles.
    pub fn spring(self, spring: SpringBone) -> Self {
        self.with_outfit(|outfit| outfit.springs.push(spring))
    }

    /// Hangs a cloth on it.
    pub fn cloth(mut self, cloth: &Cloth) -> Self {
        self.cloths.push(cloth.clone());
        self.with_outfit(|outfit| outfit.has_cloth = true)
    }

    pub(crate) fn start(&self) -> Result<Animator, Error> {
        let graph = self.graph.clone().unwrap_or_else(|| Graph::rest(self.model.skeleton()));
        if !self.progress.is_finite() {
            return Err(Error::Unsupported("a character's progress must be finite"));
        }
        let mut animator = Animator::new(&graph);
        animator.set_speed(self.speed)?;
        for (name, value) in &self.parameters {
            set_parameter(&mut animator, name, *value)?;
        }
        animator.seek(self.progress);
        animator.snap();
        Ok(animator)
    }
}

pub(super) fn set_parameter(animator: &mut Animator, name: &str, value: f32) -> Result<(), sinew_anim::Error> {
    let kind = animator.graph().parameters().find(|&(known, _)| known == name).map(|(_, kind)| kind);
    match kind {
        Some(ParameterKind::Bool) => animator.set_bool(name, value != 0.0),
        Some(ParameterKind::Trigger) if value != 0.0 => animator.set_trigger(name),
        Some(ParameterKind::Trigger) => animator.reset_trigger(name),
        _ => animator.set_float(name, value),
    }
}
