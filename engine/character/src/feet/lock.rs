//! A foot that is fixed to the body that it stands on.

use serde::{Deserialize, Serialize};
use sinew_anim::ik::arc;
use sinew_core::glam::Vec3;
use sinew_core::{Isometry, math};
use sinew_physics::ColliderId;

use super::ground::{Footing, Terrain};
use super::sole::{BALL, HEEL, TIP};
use super::stance::{Animated, Stance};

/// The ball stays the pivot unless another point is lower by this share of the leg's length.
const BALL_BIAS: f32 = 1e-3;
/// Ground that has tipped until its normal points up less than this holds no foot.
const TIPPED: f32 = 0.4;

/// Places and directions are in the frame of the ground's body.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Lock {
    pub collider: ColliderId,
    point: Vec3,
    normal: Vec3,
    /// Where the heel, ball and tip were in the last step.
    sole: [Vec3; 3],
    heading: Vec3,
    /// A conveyor's velocity.
    belt: Vec3,
    clearances: Vec3,
    /// The least that the clip has lifted the foot since it landed.
    pub lowest: f32,
    /// For each point of the sole: where the ground ends near it, and the share of the way to the ball that hangs over.
    #[serde(default)]
    edges: [Option<Vec3>; 3],
    #[serde(default)]
    pub overhangs: [f32; 3],
}

/// Where a lock holds a foot in this step.
pub(super) struct Held {
    pub footing: Footing,
    pub stance: Stance,
    /// From the clip's heading, in radians.
    pub twist: f32,
}

impl Lock {
    pub fn new(foot: &Animated<'_>, footing: &Footing, terrain: &Terrain<'_>) -> Option<(Self, Stance)> {
        let collider = footing.collider?;
        let body = terrain.physics.state(collider.body).ok()?.pose;
        let surface = terrain.physics.colliders(collider.body).ok()?.get(collider.index as usize)?;
        let stand =
            |bearing: &Animated<'_>| bearing.standing(footing, 0.0, (foot.centre(), foot.centre() + footing.shift));
        let sole_in = |stance: &Stance| foot.sole_in(stance).map(|point| to_body(point, &body, terrain));
        let stance = stand(foot);
        let [_, heel, ball, front] = foot.leg.outline;
        let edge_before = |end: f32| {
            let stretch = [0.5 * ball, end].map(|it| foot.sole_in(&stance)[HEEL] + foot.heading * (it - heel));
            terrain.edge(foot.leg, footing, stretch).map(|edge| to_body(edge, &body, terrain))
        };
        let normal = body.rotation.conjugate() * terrain.normal_to_world(footing.normal);
        let point = footing.point.with_y(footing.height_at(footing.point));
        let ahead = point + arc(Vec3::Y, footing.normal) * foot.heading * foot.leg.length;
        let mut lock = Self {
            collider,
            point: to_body(point, &body, terrain),
            normal,
            sole: sole_in(&stance),
            heading: to_body(ahead, &body, terrain) - to_body(point, &body, terrain),
            belt: surface.surface_velocity.reject_from_normalized(normal),
            clearances: foot.clearances(),
            lowest: foot.lift,
            edges: [edge_before(heel), None, edge_before(front)],
            overhangs: [0.0; 3],
        };
        lock.overhangs = lock.shares_beyond_edges();
        let bearing = foot.less(lock.overhangs);
        let stance = stand(&bearing);
        Some((Self { sole: sole_in(&stance), clearances: bearing.clearances(), ..lock }, stance))
    }

    fn shares_beyond_edges(&self) -> [f32; 3] {
        std::array::from_fn(|end| {
            let outwards = if end == HEEL { -self.heading } else { self.heading };
            let to_end = |from: Vec3| (self.sole[end] - from).dot(outwards);
            let beyond = self.edges[end].map(to_end).filter(|&beyond| beyond > 0.0);
            beyond.map_or(0.0, |beyond| beyond / to_end(self.sole[BALL]).max(beyond))
        })
    }

    /// Rolls the foot about whichever of its points is lowest. `None` if the ground has gone.
    pub fn hold(&mut self, foot: &Animated<'_>, terrain: &Terrain<'_>, seconds: f32) -> Option<Held> {
        let body = terrain.physics.state(self.collider.body).ok()?.pose;
        let (whole, foot) = (foot, &foot.less(self.overhangs));
        let to_model = |point: Vec3| terrain.to_model(body.transform_point(point));
        let normal = Some(terrain.normal_to_model(body.rotation * self.normal)).filter(|normal| normal.y > TIPPED)?;
        let footing = Footing { point: to_model(self.point), normal, shift: Vec3::ZERO, collider: Some(self.collider) };

        // The point that is lowest over the whole step is the one that does not move in it.
        let clearances = foot.clearances();
        let over_step = clearances + std::mem::replace(&mut self.clearances, clearances);
        let lower_end = if over_step[HEEL] <= over_step[TIP] { HEEL } else { TIP };
        let pivot = if over_step[BALL] - over_step[lower_end] < BALL_BIAS * foot.leg.length { BALL } else { lower_end };

        let heading = terrain.placement.rotation.conjugate() * (body.rotation * self.heading) / terrain.placement.scale;
        let heading = arc(normal, Vec3::Y) * heading;
        let twist = math::atan2(foot.heading.cross(heading).y, foot.heading.dot(heading));
        let off = self.overhangs[pivot];
        let anchor = self.sole[pivot] + (self.sole[BALL] - self.sole[pivot]) * off + self.belt * seconds;
        let stance = foot.standing(&footing, twist, (foot.sole[pivot], to_model(anchor)));
        self.sole = whole.sole_in(&stance).map(|point| to_body(point, &body, terrain));
        if off == 0.0 {
            // The pivot keeps its bits, so that rounding cannot add up to a creep.
            self.sole[pivot] = anchor;
        }
        (self.lowest, self.overhangs) = (self.lowest.min(foot.lift), self.shares_beyond_edges());
        Some(Held { footing, stance, twist })
    }
}

fn to_body(point: Vec3, body: &Isometry, terrain: &Terrain<'_>) -> Vec3 {
    body.inverse_transform_point(terrain.placement.transform_point(point))
}
