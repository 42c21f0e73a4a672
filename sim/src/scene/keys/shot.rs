//! The `shots` and `trails` lists.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_inline_default::serde_inline_default;
use sinew::paths::{Camera, Shot, Trail};

use super::path::{self, TimingKeys};
use crate::error::Fault;
use crate::reader::{NonNegative, Placed, Vector};
use crate::scene::{KeyContext, SceneKey, Spawner};

/// A camera's move along a path.
#[serde_inline_default]
#[derive(Deserialize, JsonSchema)]
pub(crate) struct ShotKeys {
    #[serde(flatten)]
    timing: TimingKeys,
    /// A point or a path's name; ahead unless given.
    look_at: Option<LookAt>,
    /// One angle, or several at even steps.
    #[serde_inline_default(FieldOfView::Fixed(Degrees(60.0)))]
    field_of_view_degrees: FieldOfView,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
enum LookAt {
    Point(Vector),
    Path(Placed<String>),
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
enum FieldOfView {
    Fixed(Degrees),
    Changing(#[schemars(length(min = 1))] Vec<Degrees>),
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Degrees(#[schemars(range(min = 1, max = 179))] f32);

/// `None` for an empty list.
#[derive(Debug)]
pub(crate) struct Shots(pub Option<Camera>);

impl SceneKey for Shots {
    const NAME: &str = "shots";
    type Value = Vec<Placed<ShotKeys>>;

    fn read(list: Self::Value, scene: &KeyContext<'_>) -> Result<Self, Fault> {
        let shot = |keys: &Placed<ShotKeys>| {
            let angles: Vec<f32> = match &keys.field_of_view_degrees {
                FieldOfView::Fixed(angle) => vec![angle.0.to_radians()],
                FieldOfView::Changing(angles) => angles.iter().map(|angle| angle.0.to_radians()).collect(),
            };
            let shot = Shot::new(path::find(&keys.timing.path, scene.scene)?.after(0), keys.timing.timing()?);
            let shot = shot.and_then(|shot| shot.field_of_view(&angles)).map_err(|error| keys.fault(error))?;
            match &keys.look_at {
                Some(LookAt::Path(name)) => Ok(shot.look_along(path::find(name, scene.scene)?.after(0))),
                Some(LookAt::Point(point)) => shot.look_at(point.0).map_err(|it| keys.place.fault_at(&["look_at"], it)),
                None => Ok(shot),
            }
        };
        Ok(Self(Camera::new(list.iter().map(shot).collect::<Result<Vec<_>, _>>()?).ok()))
    }

    fn spawn(&self, spawner: &mut Spawner<'_>) -> Result<(), Fault> {
        self.0.iter().for_each(|camera| _ = spawner.spawn((camera.clone(),)));
        Ok(())
    }
}

/// Particles that follow one another along a path.
#[serde_inline_default]
#[derive(Deserialize, JsonSchema)]
pub(crate) struct TrailKeys {
    #[serde(flatten)]
    timing: TimingKeys,
    #[serde_inline_default(100)]
    count: u32,
    /// From the first to the last, in seconds.
    #[serde_inline_default(NonNegative(1.0))]
    lag: NonNegative,
    /// How far they stray from the path, in metres.
    #[serde(default)]
    spread: NonNegative,
}

#[derive(Debug)]
pub(crate) struct Trails(pub Vec<Trail>);

impl SceneKey for Trails {
    const NAME: &str = "trails";
    type Value = Vec<Placed<TrailKeys>>;

    fn read(list: Self::Value, scene: &KeyContext<'_>) -> Result<Self, Fault> {
        let trail = |keys: &Placed<TrailKeys>| {
            let path = path::find(&keys.timing.path, scene.scene)?.after(0);
            let trail = Trail::new(path, keys.timing.timing()?, keys.count, keys.lag.0);
            trail.and_then(|trail| trail.spread(keys.spread.0)).map_err(|error| keys.fault(error))
        };
        list.iter().map(trail).collect::<Result<_, _>>().map(Self)
    }

    fn spawn(&self, spawner: &mut Spawner<'_>) -> Result<(), Fault> {
        self.0.iter().for_each(|trail| _ = spawner.spawn((trail.clone(),)));
        Ok(())
    }
}
