//! Animation graphs: layers of state machines whose states play trees of blends.

mod builder;
mod cue;
pub(crate) mod events;
#[cfg(feature = "toml")]
mod file;
mod grow;
mod hashing;
mod machine;
mod motion;
mod node;
mod sync;
mod tree;

use std::fmt;
use std::sync::Arc;

pub use builder::GraphBuilder;
pub(crate) use cue::{Cue, Seam};
#[cfg(feature = "toml")]
pub use file::GraphLoader;
pub(crate) use machine::{Handover, Test};
pub use machine::{Interruption, Layer, State, Transition};
pub use motion::{Motion, Value};
pub use node::{IkSolver, NodeStep, NodeView, PoseNode};
use serde::Serialize;
pub(crate) use tree::{NodeKind, Scalar, SyncedClip, Tree, Weights};

use crate::{Clip, Error, Mask, Skeleton};

/// What a character can play, and the rules by which it chooses. It is immutable, and a clone shares the data.
///
/// ```
/// use sinew_anim::{Animator, Clip, Graph, Layer, Motion, State, Transition};
/// # let skeleton = sinew_anim::Skeleton::new(&["hips"], &[None], &[Default::default()])?;
/// # let clip = |name: &str| Clip::new(&sinew_anim::SourceClip::new(name, &skeleton, vec![])?.spanning(0.0, 1.0)?);
/// # let (walk, run, jump) = (clip("walk")?, clip("run")?, clip("jump")?);
///
/// let body = Layer::new("body")
///     .state(State::new("move", Motion::blend_1d("speed", [(1.4, &walk), (4.0, &run)])))
///     .state(State::new("jump", &jump).once())
///     .transition(Transition::new("move", "jump").when("jump").inertialise(0.15))
///     .transition(Transition::new("jump", "move").exit_time(0.9));
/// let graph = Graph::builder(&skeleton).float("speed", 1.4).trigger("jump").layer(body).build()?;
///
/// let mut hero = Animator::new(&graph);
/// hero.set_trigger("jump")?;
/// hero.update(1.0 / 60.0);
/// assert_eq!(hero.current_state("body")?, "jump");
/// # Ok::<(), sinew_anim::Error>(())
/// ```
#[derive(Clone)]
#[doc(alias("state machine", "blend tree"))]
pub struct Graph(Arc<Compiled>);

/// What a parameter holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub enum ParameterKind {
    /// A number.
    Float,
    /// True or false.
    Bool,
    /// A request, which stays set until a transition takes it.
    Trigger,
}

impl fmt::Display for ParameterKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Float => "float",
            Self::Bool => "bool",
            Self::Trigger => "trigger",
        })
    }
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Parameter {
    pub name: String,
    pub kind: ParameterKind,
    pub default: f32,
}

/// A graph with every name resolved to an index.
#[derive(Clone)]
pub(crate) struct Compiled {
    pub skeleton: Skeleton,
    pub clips: Vec<Clip>,
    pub masks: Vec<Mask>,
    pub nodes: Vec<Arc<dyn PoseNode>>,
    pub solvers: Vec<Arc<dyn IkSolver>>,
    pub parameters: Vec<Parameter>,
    pub inputs: Vec<String>,
    pub layers: Vec<CompiledLayer>,
    /// The joint at which masks decide whose root motion counts.
    pub root_joint: Option<usize>,
    /// Whether characters must keep their last poses, to be ready for a cut.
    pub may_inertialise: bool,
    pub hash: u64,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct CompiledLayer {
    pub name: String,
    pub weight: Scalar,
    pub mask: Option<usize>,
    pub root_weight: f32,
    pub is_additive: bool,
    pub reference: Option<Tree>,
    /// The layer whose states and transitions it shares.
    pub leader: Option<usize>,
    pub states: Vec<CompiledState>,
    pub transitions: Vec<CompiledTransition>,
    /// The most memory that any of its states needs.
    pub words: usize,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct CompiledState {
    pub name: String,
    pub tree: Tree,
    /// In a synced layer, the leading layer's tree, which sets the pace.
    pub timing: Option<Box<Tree>>,
    pub speed: Scalar,
    /// The transitions that leave it, in order.
    pub exits: Vec<usize>,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct CompiledTransition {
    pub to: usize,
    pub conditions: Vec<(usize, Test)>,
    pub triggers: Vec<usize>,
    pub exit_time: Option<f32>,
    pub handover: Handover,
    pub is_latched: bool,
}

impl CompiledState {
    #[inline]
    pub fn timing(&self) -> &Tree {
        self.timing.as_deref().unwrap_or(&self.tree)
    }
}

/// Whether `state` is `name`, or lies in the sub-state machine of that name.
fn lies_in(state: &str, name: &str) -> bool {
    state.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

fn unknown(kind: &'static str, name: &str) -> Error {
    Error::Unknown { kind, name: name.to_owned() }
}

impl CompiledLayer {
    /// The state of this name, or the first of the sub-state machine of this name.
    pub fn state(&self, name: &str) -> Result<usize, Error> {
        self.states.iter().position(|state| lies_in(&state.name, name)).ok_or_else(|| unknown("state", name))
    }
}

impl Compiled {
    #[inline]
    pub fn parameter(&self, name: &str) -> Result<usize, Error> {
        self.parameters.iter().position(|parameter| parameter.name == name).ok_or_else(|| unknown("parameter", name))
    }

    pub fn layer(&self, name: &str) -> Result<usize, Error> {
        self.layers.iter().position(|layer| layer.name == name).ok_or_else(|| unknown("layer", name))
    }

    pub fn input(&self, name: &str) -> Result<usize, Error> {
        self.inputs.iter().position(|input| input == name).ok_or_else(|| unknown("input pose", name))
    }
}

impl Graph {
    /// The name of the one layer, and of the one state, of a graph made by [`clip`](Self::clip) or
    /// [`blend_1d`](Self::blend_1d).
    pub const MAIN: &str = "main";

    /// Starts a graph for a skeleton.
    pub fn builder(skeleton: &Skeleton) -> GraphBuilder {
        GraphBuilder::new(skeleton)
    }

    /// A graph that holds the rest pose.
    pub fn rest(skeleton: &Skeleton) -> Self {
        Self::builder(skeleton).build().expect("a graph with nothing in it is valid")
    }

    /// A graph that loops one clip. It fails only if the clip's sync markers are invalid.
    pub fn clip(clip: &Clip) -> Result<Self, Error> {
        Self::builder(clip.skeleton()).layer(Layer::new(Self::MAIN).state(State::new(Self::MAIN, clip))).build()
    }

    /// A graph that blends clips in phase along one float parameter, which starts at zero.
    pub fn blend_1d(parameter: &str, clips: &[(f32, &Clip)]) -> Result<Self, Error> {
        let (_, first) = clips.first().ok_or_else(|| Error::Argument("a blend needs a clip".to_owned()))?;
        let state = State::new(Self::MAIN, Motion::blend_1d(parameter, clips.iter().copied()));
        Self::builder(first.skeleton()).float(parameter, 0.0).layer(Layer::new(Self::MAIN).state(state)).build()
    }

    /// The skeleton that it animates.
    #[inline]
    pub fn skeleton(&self) -> &Skeleton {
        &self.0.skeleton
    }

    /// The clips that it plays.
    pub fn clips(&self) -> &[Clip] {
        &self.0.clips
    }

    /// Each parameter's name and kind.
    pub fn parameters(&self) -> impl Iterator<Item = (&str, ParameterKind)> {
        self.0.parameters.iter().map(|parameter| (parameter.name.as_str(), parameter.kind))
    }

    /// The name of each layer with that of each of its states.
    pub fn states(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.layers.iter().flat_map(|layer| layer.states.iter().map(|state| (&*layer.name, &*state.name)))
    }

    /// The names of the poses that it takes from outside.
    pub fn inputs(&self) -> impl Iterator<Item = &str> {
        self.0.inputs.iter().map(String::as_str)
    }

    /// A hash of its rules and clips, which names it in snapshots.
    #[inline]
    pub fn content_hash(&self) -> u64 {
        self.0.hash
    }

    #[inline]
    pub(crate) fn compiled(&self) -> &Compiled {
        &self.0
    }
}

impl PartialEq for Graph {
    fn eq(&self, other: &Self) -> bool {
        self.content_hash() == other.content_hash()
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Graph({:016x})", self.content_hash())
    }
}
