//! The joints of the types `pulley` and `path`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_inline_default::serde_inline_default;
use sinew::glam::DVec3;
use sinew::{DIsometry, Mechanism, Position, Pulley, Rail, hecs::Entity};

use super::motor::MotorSpec;
use super::{JointKind, JointSpec, Scene, Target, keys};
use crate::error::Fault;
use crate::reader::{Placed, Point, Positive};

#[serde_inline_default]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct PulleyKeys {
    pub anchor_b: Option<Point>,
    /// Two fixed points.
    wheels: [Point; 2],
    /// The rope from `anchor` to the first wheel, plus this times that from `anchor_b` to the second, keeps its length.
    #[serde_inline_default(Positive(1.0))]
    ratio: Positive,
    /// In metres. Unless given, the rope starts just taut.
    length: Option<Positive>,
}

#[serde_inline_default]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct RailKeys {
    /// The name of one of the `paths`, which is in the frame of `a` if there is one.
    path: Placed<String>,
    /// Whether `b` turns with the path, or swings freely.
    #[serde_inline_default(true)]
    turns: bool,
    pub motor: Option<MotorSpec>,
}

impl JointSpec {
    /// A pulley or a path joint between those entities.
    pub(super) fn mechanism(&self, scene: &Scene, a: Option<Entity>, b: Entity) -> Result<Option<Mechanism>, Fault> {
        let local = |body: &Target, point: DVec3| {
            let body = &scene.bodies[body.index];
            DIsometry::new(body.position, body.rotation).inverse_transform_point(point)
        };
        Ok(match &self.kind {
            JointKind::Pulley(PulleyKeys { wheels: [first, second], ratio, length, .. }) => {
                let on_a = self.a.as_ref().map(|a| local(a, self.anchor)).unwrap_or_default();
                let anchors = [on_a, local(&self.b, self.anchor_b.unwrap_or(self.anchor))];
                let mut pulley = Pulley::over(Position(first.0), Position(second.0)).anchors(anchors).ratio(ratio.0);
                // An end that is tied to the world takes up rope too.
                let tied = if a.is_none() { self.anchor.distance(first.0) as f32 } else { 0.0 };
                pulley.length = length.map(|length| length.0 - tied);
                Some(Mechanism::pulley(a, b, pulley))
            }
            JointKind::Path(RailKeys { path, turns, motor }) => {
                let mut rail = Rail::along(keys::find_path(path, scene)?.after(0))
                    .anchor(local(&self.b, self.anchor))
                    .turns(*turns);
                rail.motor = motor.map(Into::into);
                Some(Mechanism::rail(a, b, rail))
            }
            _ => None,
        })
    }
}
