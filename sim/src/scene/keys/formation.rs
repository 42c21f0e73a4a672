//! The `formations` list.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_inline_default::serde_inline_default;
use sinew::glam::{Quat, Vec2, Vec3Swizzles};
use sinew::paths::{self, Formation};
use sinew::{Aabb, Goal, Isometry, Walker};

use super::{Followers, path};
use crate::body::{BodySpec, ShapeSpec};
use crate::error::Fault;
use crate::geometry::Piece;
use crate::reader::{Placed, Positive, exclusive};
use crate::scene::{KeyContext, SceneKey, Spawner, Target};

/// Units that march together along a path. Lengths are in metres.
#[serde_inline_default]
#[derive(Deserialize, JsonSchema)]
#[schemars(transform = exclusive(&[["slots", "columns"], ["slots", "spacing"]]))]
pub(crate) struct FormationKeys {
    units: Units,
    path: Placed<String>,
    /// In m/s.
    #[serde_inline_default(Positive(1.4))]
    speed: Positive,
    /// As many as make a square, unless given.
    #[schemars(range(min = 1))]
    columns: Option<u32>,
    #[serde_inline_default(Positive(1.0))]
    spacing: Positive,
    /// `[right, ahead]` for each unit.
    slots: Option<Placed<Vec<[f32; 2]>>>,
    /// Of a unit.
    #[serde_inline_default(Positive(0.3))]
    radius: Positive,
    /// The names of bodies to go round.
    #[serde(default)]
    obstacles: Vec<Placed<String>>,
}

/// A list of names, or the name of a generator, which stands for its numbered members.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
enum Units {
    Listed(#[schemars(length(min = 1))] Vec<Placed<String>>),
    Generated(Placed<String>),
}

#[derive(Debug)]
pub(crate) struct Formations(Followers);

impl SceneKey for Formations {
    const NAME: &str = "formations";
    type Value = Vec<Placed<FormationKeys>>;

    fn read(list: Self::Value, scene: &KeyContext<'_>) -> Result<Self, Fault> {
        let mut followers = Followers::default();
        for keys in list {
            let units = keys.units.targets(scene)?;
            let (formation, route) = (keys.formation(units.len(), scene)?, path::find(&keys.path, scene.scene)?);
            let marching = formation.march(route.after(0), keys.speed.0).map_err(|error| match error {
                paths::Error::Blocked { unit, obstacle } => {
                    let (unit, obstacle) = (&units[unit].name, &*keys.obstacles[obstacle]);
                    let advice = "move the path, or its ends, further from it";
                    keys.fault(format!("`{unit}` cannot keep clear of `{obstacle}`: {advice}"))
                }
                error => keys.fault(error),
            })?;
            for (unit, follower) in units.iter().zip(marching) {
                followers.add(unit, follower, None, scene).map_err(|cause| keys.fault(cause))?;
            }
        }
        Ok(Self(followers))
    }

    fn spawn(&self, spawner: &mut Spawner<'_>) -> Result<(), Fault> {
        self.0.spawn(spawner)?;
        // Those that walk go after their places on the navigation mesh.
        for id in self.0.ids() {
            let entity = spawner.entity(id)?;
            if spawner.world.satisfies::<&Walker>(entity) {
                spawner.world.insert_one(entity, Goal::default())?;
            }
        }
        Ok(())
    }
}

impl FormationKeys {
    fn formation(&self, units: usize, scene: &KeyContext<'_>) -> Result<Formation, Fault> {
        let formation = match &self.slots {
            Some(slots) if slots.len() != units => {
                let cause =
                    format!("`slots` must be a list of {units}, one for each unit, not a list of {}", slots.len());
                return Err(slots.fault(cause));
            }
            Some(slots) => Formation::new(slots.value.clone()),
            None => Formation::grid(units, self.columns.map_or(units.isqrt(), |it| it as usize), self.spacing.0),
        };
        self.obstacles.iter().try_fold(formation.radius(self.radius.0), |formation, name| {
            let (centre, radius) = footprint(scene.body_spec(name)?);
            Ok(formation.obstacle(centre, radius))
        })
    }
}

impl Units {
    fn targets(&self, scene: &KeyContext<'_>) -> Result<Vec<Target>, Fault> {
        let names = &scene.scene.names;
        match self {
            Self::Listed(list) => list.iter().map(|name| names.target(name)).collect(),
            Self::Generated(Placed { value: stem, place }) => {
                let members: Vec<Target> =
                    (0..).map_while(|number: u32| names.get(format!("{stem}{number}"))).collect();
                let cause =
                    format!("`units` must be a list of names, or the name of a generator, not the text {stem:?}");
                if members.is_empty() { Err(place.fault(cause)) } else { Ok(members) }
            }
        }
    }
}

/// A disc that covers a body, seen from above.
fn footprint(body: &BodySpec) -> (Vec2, f32) {
    use ShapeSpec::{Capsule, Cone, Cylinder, Sphere};
    if let (&Sphere { radius } | &Capsule { radius, .. } | &Cylinder { radius, .. } | &Cone { radius, .. }, true) =
        (&*body.shape, body.rotation == Quat::IDENTITY && body.colliders.is_empty())
    {
        return (body.pose().position.xz(), radius);
    }
    let boxes = Piece::of_body(0, body, Isometry::IDENTITY).into_iter().map(|piece| piece.bounds());
    let bounds =
        boxes.fold(Aabb::EMPTY, |all, own| all.union(&Aabb::new(own.mins, own.maxs))).transformed(&body.pose());
    (bounds.centre().xz(), bounds.half_extents().xz().length())
}
