//! A rigid body as an island sees it: a copy that moves in the island's own sub-steps.

use glam::{DVec3, Mat3A, Quat, Vec3, Vec3A};
use sinew_core::{DIsometry, math};
use sinew_physics::{BodyId, SolverBodies};

use super::obstacle::FEET_COSINE;

/// A walker's legs take this share of its bouncing a second, so that it can stand on a tarp.
const LEG_DAMPING: f32 = 10.0;

/// A linear and an angular part.
pub(super) type Pair = [Vec3A; 2];

fn sum([a, b]: Pair, [c, d]: Pair, scale: f32) -> Pair {
    [a + c * scale, b + d * scale]
}

pub(super) fn dot([a, b]: Pair, [c, d]: Pair) -> f32 {
    a.dot(c) + b.dot(d)
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Proxy {
    pub(crate) body: Option<BodyId>,
    /// Whether it has a finite mass, and whether it neither has one nor moves.
    pub(crate) is_loose: bool,
    pub(super) is_still: bool,
    /// Of its centre of mass as the step began, from the island's origin.
    start: Vec3A,
    pub(crate) rotation: Quat,
    /// How far it has moved and turned in this step.
    travel: Pair,
    pub(super) velocity: Pair,
    /// What the rigid solver gave its body, with the warm start, and what its supports have added since.
    pub(super) solved: Pair,
    steered: Pair,
    /// A velocity with no momentum, which takes it back to where its body really is.
    drift: Pair,
    /// The part of its outer forces that the soft bodies bear, as an acceleration.
    borne: Pair,
    /// Its gravity in m/s², and its linear damping.
    pub(crate) gravity: Vec3A,
    pub(crate) damping: f32,
    /// A walker's up.
    pub(crate) legs: Option<Vec3A>,
    /// Whether the soft bodies have pushed it along that at some time in the step.
    pub(crate) is_borne: bool,
    inverse_mass: Vec3A,
    inverse_inertia: Mat3A,
    /// What the soft bodies have given it in this sub-step of the rigid solver.
    impulse: Pair,
    /// That of the last, over its length.
    pub(crate) force: Pair,
    /// Its travel as that sub-step began, and what its velocity is to gain once its body has moved.
    mark: Pair,
    owed: Pair,
}

impl Proxy {
    pub(crate) fn new(
        body: Option<BodyId>,
        (start, rotation): (Vec3A, Quat),
        velocity: [Vec3; 2],
        is_loose: bool,
    ) -> Self {
        let zero = [Vec3A::ZERO; 2];
        Self {
            body,
            is_loose,
            is_still: !is_loose && velocity == [Vec3::ZERO; 2],
            start,
            rotation,
            travel: zero,
            velocity: velocity.map(Vec3A::from),
            solved: zero,
            steered: zero,
            drift: zero,
            borne: zero,
            gravity: Vec3A::ZERO,
            damping: 0.0,
            legs: None,
            is_borne: false,
            inverse_mass: Vec3A::ZERO,
            inverse_inertia: Mat3A::ZERO,
            impulse: zero,
            force: zero,
            mark: zero,
            owed: zero,
        }
    }

    #[inline]
    pub(crate) fn position(&self) -> Vec3A {
        self.start + self.travel[0]
    }

    /// In kg.
    pub(super) fn mass(&self) -> f32 {
        self.inverse_mass.max_element().recip()
    }

    /// With its drift.
    #[inline]
    pub(super) fn motion(&self) -> Pair {
        sum(self.velocity, self.drift, 1.0)
    }

    #[inline]
    pub(super) fn velocity_at(&self, lever: Vec3A) -> Vec3A {
        let [linear, angular] = self.motion();
        linear + angular.cross(lever)
    }

    /// To first order in its turn.
    #[inline]
    pub(super) fn shift_at(&self, lever: Vec3A) -> Vec3A {
        self.travel[0] + self.travel[1].cross(lever)
    }

    /// Its position and rotation in `seconds`.
    pub(super) fn pose_in(&self, seconds: f32) -> (Vec3A, Quat) {
        let [linear, angular] = self.motion();
        let turn = if self.is_still { Quat::IDENTITY } else { math::rotation_from_vector((angular * seconds).into()) };
        (self.position() + linear * seconds, turn * self.rotation)
    }

    /// The speed that a point gains along a unit vector for each N·s along it.
    #[inline]
    pub(super) fn mobility(&self, lever: Vec3A, direction: Vec3A) -> f32 {
        let arm = lever.cross(direction);
        direction.dot(direction * self.inverse_mass) + arm.dot(self.inverse_inertia * arm)
    }

    /// The same in all directions.
    #[inline]
    pub(super) fn mobilities(&self, lever: Vec3A) -> Mat3A {
        let [x, y, z] =
            Vec3A::AXES.map(|axis| axis * self.inverse_mass + (self.inverse_inertia * lever.cross(axis)).cross(lever));
        Mat3A::from_cols(x, y, z)
    }

    #[inline]
    pub(super) fn response(&self, [linear, angular]: Pair) -> Pair {
        [linear * self.inverse_mass, self.inverse_inertia * angular]
    }

    #[inline]
    pub(super) fn strike(&mut self, lever: Vec3A, impulse: Vec3A) {
        let impulse = [impulse, lever.cross(impulse)];
        (self.velocity, self.impulse) =
            (sum(self.velocity, self.response(impulse), 1.0), sum(self.impulse, impulse, 1.0));
    }

    #[inline]
    pub(super) fn steer(&mut self, row: Pair, impulse: f32) {
        let change = self.response(row);
        (self.velocity, self.steered) = (sum(self.velocity, change, impulse), sum(self.steered, change, impulse));
    }

    /// Whether the soft bodies push it, or just did.
    #[inline]
    pub(super) fn is_pushed(&self) -> bool {
        self.is_loose && (self.impulse != [Vec3A::ZERO; 2] || self.force != [Vec3A::ZERO; 2])
    }

    #[inline]
    pub(super) fn accelerate(&mut self, seconds: f32) {
        self.velocity = sum(self.velocity, self.borne, seconds);
    }

    #[inline]
    pub(super) fn advance(&mut self, seconds: f32) {
        if !self.is_still {
            let motion = self.motion();
            let half_turn = Quat::from_vec4((motion[1] * (0.5 * seconds)).extend(1.0));
            (self.travel, self.rotation) = (sum(self.travel, motion, seconds), (half_turn * self.rotation).normalize());
        }
    }

    fn change_body(&self, bodies: &mut SolverBodies<'_>, change: Pair) {
        if let Some(body) = self.body.filter(|_| change != [Vec3A::ZERO; 2]) {
            bodies.set_velocities(body, sum(bodies.velocities(body).map(Vec3A::from), change, 1.0).map(Vec3::from));
        }
    }

    /// Gives its body the last sub-step's impulse again, so that joints which are solved earlier expect it.
    pub(crate) fn warm_start(&mut self, bodies: &mut SolverBodies<'_>) {
        if let Some(body) = self.body.filter(|_| self.is_loose) {
            let (inverse_mass, inverse_inertia) = bodies.mobility(body);
            (self.inverse_mass, self.inverse_inertia) = (inverse_mass.into(), inverse_inertia.into());
            self.impulse = self.force.map(|part| part * bodies.seconds());
            self.change_body(bodies, self.response(self.impulse));
        }
    }

    /// Takes up its body's motion, without that warm start. `ground` is the soft bodies' mean velocity.
    pub(crate) fn follow(&mut self, bodies: &SolverBodies<'_>, origin: DVec3, ground: Vec3A) {
        let Some((body, centre)) = self.body.and_then(|body| Some((body, bodies.centre_of_mass(body)?))) else {
            return;
        };
        if self.is_still {
            return;
        }
        let (seconds, warm_start) = (bodies.seconds(), self.response(self.impulse));
        (self.solved, self.steered) = (bodies.velocities(body).map(Vec3A::from), [Vec3A::ZERO; 2]);
        let mut velocity = sum(self.solved, warm_start, -1.0);
        // The solver damps the speed that gravity has just given. What is held up never has that, and weighs in full.
        let fall = self.gravity * seconds;
        let held = (-warm_start[0].dot(fall) / fall.length_squared().max(f32::MIN_POSITIVE)).clamp(0.0, 1.0);
        velocity[0] += fall * (held * self.damping * seconds / (1.0 + self.damping * seconds));
        if let Some(up) = self.legs {
            velocity[0] -= up * (up.dot(velocity[0] - ground) * (held * LEG_DAMPING * seconds).min(1.0));
        }
        // The solver gives a body its weight at once. One that hangs must feel it evenly, or it would never be at rest.
        // That goes for its weight first, since along a slanted rope the same would bend its course.
        let evened = [fall * held, Vec3A::ZERO];
        let velocity = sum(velocity, evened, -1.0);
        let opposed = -dot(sum(velocity, self.velocity, -1.0), self.impulse);
        let share = (opposed / dot(warm_start, self.impulse).max(f32::MIN_POSITIVE)).clamp(0.0, 1.0);
        (self.velocity, self.borne) =
            (sum(velocity, warm_start, share), sum(evened, warm_start, -share).map(|part| part / seconds));

        let real = DIsometry::new(centre.0, bodies.rotation(body)).relative_to(origin);
        let turn = math::rotation_to_vector(real.rotation * self.rotation.conjugate());
        self.drift = [(Vec3A::from(real.position) - self.position()) / seconds, Vec3A::from(turn) / seconds];
        (self.impulse, self.mark) = ([Vec3A::ZERO; 2], self.travel);
    }

    /// Gives its body the mean velocity that it had, so that the body comes as far as it did.
    pub(crate) fn lead(&mut self, bodies: &mut SolverBodies<'_>) {
        let Some(body) = self.body.filter(|_| self.is_loose) else { return };
        let (seconds, is_touched) = (bodies.seconds(), self.is_pushed() || self.steered != [Vec3A::ZERO; 2]);
        (self.force, self.owed) = (self.impulse.map(|part| part / seconds), [Vec3A::ZERO; 2]);
        self.is_borne |= self.legs.is_some_and(|up| self.impulse[0].dot(up) > FEET_COSINE * self.impulse[0].length());
        if is_touched {
            let mean = sum(sum(self.travel, self.mark, -1.0).map(|part| part / seconds), self.drift, -1.0);
            bodies.set_velocities(body, mean.map(Vec3::from));
            self.owed = sum(sum(self.velocity, self.steered, -1.0), mean, -1.0);
        }
    }

    /// Gives its body the velocity that the soft bodies alone have left it with.
    pub(crate) fn settle(&mut self, bodies: &mut SolverBodies<'_>, is_anchored: bool) {
        let (owed, Some(body)) = (std::mem::take(&mut self.owed), self.body) else { return };
        // The ground under a rug does not stop again what the rug has stopped.
        let late = if is_anchored { bodies.late_impulse(body).map(Vec3A::from) } else { [Vec3A::ZERO; 2] };
        let (repaid, own) = (self.response(late), self.response(self.impulse));
        let twice = (dot(late, own) / dot(late, repaid).max(f32::MIN_POSITIVE)).clamp(0.0, 1.0);
        self.change_body(bodies, sum(owed, repaid, -twice));
    }
}
