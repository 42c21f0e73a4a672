use glam::{Vec3, Vec4};
use serde::{Deserialize, Serialize};
use sinew_core::lanes::{Row, prefetch};

pub(crate) const MAX_POINTS: usize = 4;
/// The gap of a point that is not there, in metres. No body closes it in a sub-step, so it never pushes.
pub(crate) const ABSENT_GAP: f32 = 1e6;

/// Up to four contact points that share a normal, in world axes as they were when it was made.
///
/// A point is the centre plus `u` and `v` along the normal's [`tangents`]. The solver keeps the gaps up to date, so a
/// manifold serves until its bodies have moved too far.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Manifold {
    /// The normal from A to B, friction, the centre on A from A's centre of mass, restitution.
    pub(crate) head: Row,
    /// The centre on B from B's centre of mass, rolling resistance, the surface velocity along the two tangents,
    /// the number of points, and the twist radius.
    pub(crate) tail: Row,
    /// Four `u`, then four `v`.
    pub(crate) plane: Row,
    /// Four gaps, then the last sub-step's four impulses.
    pub(crate) load: Row,
    /// The last sub-step's impulses of friction (two), twist, and rolling (two); the whole step's normal impulse; the
    /// speed of approach before the step; 1 if a cluster solved it.
    pub(crate) grip: Row,
}

/// The scalar twin of `WideVec3::tangents`.
pub(crate) fn tangents(normal: Vec3) -> (Vec3, Vec3) {
    let sign = 1f32.copysign(normal.z);
    let a = -(sign + normal.z).recip();
    let b = normal.x * normal.y * a;
    (
        Vec3::new(1.0 + sign * normal.x * normal.x * a, sign * b, -sign * normal.x),
        Vec3::new(b, sign + normal.y * normal.y * a, -normal.y),
    )
}

impl Manifold {
    #[inline]
    pub(crate) fn normal(&self) -> Vec3 {
        self.head.front().truncate()
    }

    #[inline]
    pub(crate) fn point_count(&self) -> usize {
        self.tail.0[6] as usize
    }

    /// Starts loading each of its cache lines.
    #[inline(always)]
    pub(crate) fn prefetch(&self) {
        [&self.head, &self.plane, &self.grip].into_iter().for_each(prefetch);
    }

    #[inline]
    pub(crate) fn friction(&self) -> f32 {
        self.head.0[3]
    }

    /// The mean distance from the centre over the patch that bears the load, in metres.
    #[inline]
    pub(crate) fn twist_radius(&self) -> f32 {
        self.tail.0[7]
    }

    /// Has friction act about `centre`, which is given from B's centre of mass. The points stay where they are.
    pub(crate) fn set_patch(&mut self, centre: Vec3, twist_radius: f32) {
        let ((first, second), offset) = (tangents(self.normal()), centre - self.tail.front().truncate());
        let (u, v) = (offset.dot(first), offset.dot(second));
        let shift = (first * u + second * v).extend(0.0);
        self.head = Row::new(self.head.front(), self.head.back() + shift);
        self.tail = Row::new(self.tail.front() + shift, self.tail.back().with_w(twist_radius));
        let moved = |values: Vec4, by: f32| self.where_present(values - by, values);
        self.plane = Row::new(moved(self.plane.front(), u), moved(self.plane.back(), v));
    }

    /// `values` for the points that it has, and `otherwise` for the rest.
    #[inline]
    pub(crate) fn where_present(&self, values: Vec4, otherwise: Vec4) -> Vec4 {
        Vec4::select(Vec4::new(0.0, 1.0, 2.0, 3.0).cmplt(Vec4::splat(self.tail.0[6])), values, otherwise)
    }

    /// Ends a step in which it bore nothing: moves its gaps by the `delta` rows of its bodies.
    #[inline]
    pub(super) fn open(&mut self, [a, b]: [&Row; 2]) {
        let moved =
            |delta: &Row, lever: Vec4| delta.front().truncate() + delta.back().truncate().cross(lever.truncate());
        let opening = (moved(b, self.tail.front()) - moved(a, self.head.back())).dot(self.normal());
        let ((first, second), turn) = (tangents(self.normal()), (b.back() - a.back()).truncate());
        let change = self.plane.back() * turn.dot(first) - self.plane.front() * turn.dot(second) + opening;
        let gaps = self.load.front();
        (self.load, self.grip) = (Row::new(self.where_present(gaps + change, gaps), Vec4::ZERO), Row::ZERO);
    }

    /// Takes its impulses away. Gives the sum of its points', and that of friction in world axes.
    pub(crate) fn unload(&mut self) -> (f32, Vec3) {
        let (first, second) = tangents(self.normal());
        let impulses = (self.load.back().element_sum(), first * self.grip.0[0] + second * self.grip.0[1]);
        (self.load, self.grip) = (Row::new(self.load.front(), Vec4::ZERO), Row::ZERO);
        impulses
    }

    /// Takes on what another in its plane has [unloaded](Self::unload).
    pub(crate) fn bear(&mut self, (push, friction): (f32, Vec3)) {
        let (first, second) = tangents(self.normal());
        let shares = self.where_present(Vec4::splat(push / self.point_count() as f32), Vec4::ZERO);
        self.load = Row::new(self.load.front(), self.load.back() + shares);
        self.grip.0[0] += friction.dot(first);
        self.grip.0[1] += friction.dot(second);
    }

    /// The smallest gap, in metres.
    #[inline]
    pub(crate) fn gap(&self) -> f32 {
        self.load.front().min_element()
    }

    /// Each point on B from B's centre of mass, with its gap.
    pub(crate) fn points(&self) -> impl Iterator<Item = (Vec3, f32)> {
        let ((first, second), centre) = (tangents(self.normal()), self.tail.front().truncate());
        let (u, v, gaps) = (self.plane.front(), self.plane.back(), self.load.front());
        (0..self.point_count()).map(move |point| (centre + first * u[point] + second * v[point], gaps[point]))
    }

    /// The mean of its points, from B's centre of mass.
    pub(crate) fn middle(&self) -> Vec3 {
        let (first, second) = tangents(self.normal());
        let sum = first * self.plane.front().element_sum() + second * self.plane.back().element_sum();
        self.tail.front().truncate() + sum / self.point_count() as f32
    }

    /// The normal impulse of the last step in which it was solved, in N·s.
    #[inline]
    pub(crate) fn total_impulse(&self) -> f32 {
        self.grip.0[5]
    }

    /// How fast its fastest point was closing before that step, in m/s.
    #[inline]
    pub(crate) fn approach_speed(&self) -> f32 {
        self.grip.0[6]
    }

    /// Counts what it bore in the step's earlier slices.
    pub(crate) fn add_push(&mut self, impulse: f32, approach_speed: f32) {
        (self.grip.0[5], self.grip.0[6]) = (self.total_impulse() + impulse, self.approach_speed().max(approach_speed));
    }

    #[inline]
    pub(crate) fn set_material(&mut self, material: &crate::Material) {
        (self.head.0[3], self.head.0[7]) = (material.friction, material.restitution);
        self.tail.0[3] = material.rolling_resistance;
    }

    /// Whether friction aims for a velocity, as on a belt.
    pub(crate) fn is_running(&self) -> bool {
        self.tail.0[4] != 0.0 || self.tail.0[5] != 0.0
    }

    /// The velocity of B against A that friction aims for.
    pub(crate) fn set_surface_velocity(&mut self, velocity: Vec3) {
        let (first, second) = tangents(self.normal());
        (self.tail.0[4], self.tail.0[5]) = (velocity.dot(first), velocity.dot(second));
    }
}
