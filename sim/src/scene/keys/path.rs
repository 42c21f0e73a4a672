//! The `paths` list, and the keys that say how one is travelled.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_inline_default::serde_inline_default;
use sinew::paths::{Curve, Ease, Kind, Path, Repeat, Spacing, Timing};

use crate::error::{Fault, suggestion};
use crate::reader::{NonNegative, Placed, Positive, Vector, exclusive, points, words};
use crate::scene::{KeyContext, Scene, SceneKey, Spawner};

words!(CurveKind for Kind: Lagrange5, Lagrange4, Polynomial, CatmullRom, Bezier, Linear);
words!(NodeSpacing for Spacing: ChordLength, Uniform, Chebyshev);
words!(Repetition for Repeat: Once, Loop, PingPong);

/// A curve through points.
#[serde_inline_default]
#[derive(Deserialize, JsonSchema)]
#[schemars(transform = exclusive(&[["spacing", "times"]]))]
pub(crate) struct PathKeys {
    name: String,
    points: Vec<Vector>,
    #[serde(default)]
    kind: CurveKind,
    #[serde(default)]
    spacing: NodeSpacing,
    /// Of each point, in seconds.
    times: Option<Vec<f32>>,
    #[serde(default)]
    closed: bool,
    /// How far the baked path may stray from the curve, in metres.
    #[serde_inline_default(Positive(0.001))]
    tolerance: Positive,
    /// In order of step. Only `followers` take them.
    #[serde(default)]
    edits: Vec<Placed<EditKeys>>,
}

/// With neither `node` nor `time`, it appends a node.
#[derive(Deserialize, JsonSchema)]
#[schemars(transform = exclusive(&[["node", "time"]]))]
struct EditKeys {
    #[schemars(range(min = 1))]
    step: Placed<u32>,
    position: Vector,
    /// The node to move.
    node: Option<u32>,
    /// Where to insert one.
    time: Option<f32>,
}

#[derive(Debug)]
pub(crate) struct NamedPath {
    pub name: String,
    /// The path from each step on, starting with step 0.
    versions: Vec<(u64, Path)>,
}

#[derive(Debug)]
pub(crate) struct Paths(pub Vec<Arc<NamedPath>>);

impl SceneKey for Paths {
    const NAME: &str = "paths";
    type Value = Vec<Placed<PathKeys>>;

    fn read(list: Self::Value, _: &KeyContext<'_>) -> Result<Self, Fault> {
        let mut paths: Vec<Arc<NamedPath>> = Vec::new();
        for keys in list {
            if paths.iter().any(|earlier| earlier.name == keys.name) {
                return Err(keys.fault(format!("the name `{}` already belongs to a path", keys.name)));
            }
            paths.push(Arc::new(NamedPath::new(keys)?));
        }
        Ok(Self(paths))
    }

    /// Paths are not entities: what travels one holds it.
    fn spawn(&self, _: &mut Spawner<'_>) -> Result<(), Fault> {
        Ok(())
    }
}

pub(in crate::scene) fn find<'a>(name: &Placed<String>, scene: &'a Scene) -> Result<&'a Arc<NamedPath>, Fault> {
    let paths = scene.key::<Paths>().map_or(&[][..], |paths| &paths.0);
    paths.iter().find(|path| path.name == name.value).ok_or_else(|| {
        let hint = suggestion(name, paths.iter().map(|path| path.name.as_str()));
        name.fault(format!("no path has the name `{}`; {hint}", name.value))
    })
}

impl NamedPath {
    fn new(Placed { value: keys, place }: Placed<PathKeys>) -> Result<Self, Fault> {
        let times = keys.times.map(|times| Spacing::Times(times.into_iter().map(f64::from).collect()));
        let curve = Curve::through(&points(&keys.points)).kind(keys.kind.into()).closed(keys.closed);
        let curve = curve.spacing(times.unwrap_or(keys.spacing.into())).build();
        let path = curve.and_then(|curve| Path::with_tolerance(curve, keys.tolerance.0));
        let mut versions = vec![(0, path.map_err(|error| place.fault_at(&["times", "points"], error))?)];
        for edit in keys.edits {
            let ((latest, path), step) = (&versions[versions.len() - 1], u64::from(*edit.step));
            if step < *latest {
                let cause = format!("`step` must be {latest} or more, like the edit before, not {step}");
                return Err(edit.step.fault(cause));
            }
            let edited = path.edited(|curve| match (edit.node, edit.time) {
                (Some(node), _) => curve.move_node(node as usize, edit.position.0),
                (_, Some(time)) => curve.insert_node(time.into(), edit.position.0),
                _ => curve.push_node(edit.position.0),
            });
            versions.push((step, edited.map_err(|error| edit.fault(error))?));
        }
        Ok(Self { name: keys.name, versions })
    }

    pub fn after(&self, step: u64) -> &Path {
        &self.versions[self.versions.partition_point(|(from, _)| *from <= step) - 1].1
    }

    pub fn is_edited_at(&self, step: u64) -> bool {
        self.versions.iter().any(|(from, _)| *from == step)
    }
}

#[derive(Deserialize, JsonSchema)]
#[schemars(transform = exclusive(&[["speed", "seconds"]]))]
pub(super) struct TimingKeys {
    /// Its name.
    pub path: Placed<String>,
    /// In m/s. With neither this nor `seconds`, the nodes' times hold.
    speed: Option<Positive>,
    /// For the whole path.
    seconds: Option<Positive>,
    ease: Option<Placed<EaseKeys>>,
    #[serde(default)]
    repeat: Repetition,
}

/// A word, or speeds at even steps along the way.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum EaseKeys {
    Linear,
    In,
    Out,
    InOut,
    Dash,
    #[serde(untagged)]
    Speeds(#[schemars(length(min = 2))] Vec<NonNegative>),
}

impl TimingKeys {
    pub fn timing(&self) -> Result<Timing, Fault> {
        let ease = self.ease.as_ref().map_or(Ok(Ease::Linear), |ease| match &ease.value {
            EaseKeys::Linear => Ok(Ease::Linear),
            EaseKeys::In => Ok(Ease::In),
            EaseKeys::Out => Ok(Ease::Out),
            EaseKeys::InOut => Ok(Ease::InOut),
            EaseKeys::Dash => Ok(Ease::dash()),
            EaseKeys::Speeds(speeds) => {
                Ease::speeds(&speeds.iter().map(|speed| speed.0).collect::<Vec<_>>()).map_err(|it| ease.fault(it))
            }
        })?;
        let given = self.speed.map(|speed| Timing::speed(speed.0)).or(self.seconds.map(|it| Timing::seconds(it.0)));
        Ok(given.unwrap_or_else(Timing::node_times).ease(ease).repeat(self.repeat.into()))
    }
}
