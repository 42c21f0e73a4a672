//! What is about a soft body as a step begins.

use glam::{DVec3, Vec3, Vec3A};
use sinew_core::{DIsometry, Position, StateHasher, math};
use sinew_physics::{BodyId, Collider, ColliderId, Form, Material, NearPart, Physics};

use crate::geometry::{Bounds, Convex, doubled_area, sides};
use crate::island::Obstacle;
use crate::{Fluid, Holder, SoftEvent, SoftState};

/// A node may go so many times as far in a step as its speed says, and this share of an element more.
const HEADROOM: f32 = 1.5;
const LEAST_MARGIN: f32 = 0.25;
/// A holder that moves faster than this, in m/s, has been put there.
const TELEPORTED: f32 = 300.0;

type Frames<'a> = dyn Fn(u64, u32) -> Option<(DIsometry, Option<BodyId>)> + Sync + 'a;

/// What soft bodies must be told of the world beyond its physics.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    /// The water at or below a point, if the world has any.
    pub water: Option<&'a (dyn Fn(Position) -> Option<Fluid> + Sync)>,
    /// Where each [`Holder::Frame`] is as the step begins, unless it is gone, and any body that it is fixed to.
    pub frames: &'a Frames<'a>,
}

impl Default for Surroundings<'_> {
    fn default() -> Self {
        Self { water: None, frames: &|_, _| None }
    }
}

#[derive(Default)]
pub(crate) struct Survey {
    /// From the soft body's centre, along the world's axes. They have no proxies yet.
    pub(crate) obstacles: Vec<Obstacle>,
    /// Those and its holders that have a finite mass.
    pub(crate) loose: Vec<BodyId>,
    /// Where it may get to in the step, from its centre.
    pub(crate) region: Bounds,
    /// How fast a rope is paid out in this step, in m/s.
    pub(crate) reeled: Vec3A,
    pub(crate) is_wet: bool,
    /// Whether it must be stepped.
    pub(crate) is_active: bool,
    /// Its island and its place there, if that is stepped within the solve.
    pub(crate) place: Option<(usize, usize)>,
    /// What the step has left to report.
    pub(crate) events: Vec<SoftEvent>,
    pub(crate) has_overflowed: bool,
}

pub(crate) fn is_loose(physics: &Physics, body: BodyId) -> bool {
    physics.mass(body).is_ok_and(f32::is_finite) || physics.is_walker(body)
}

/// A part as an obstacle, at its pose in the query's frame. `own` is the soft body's material.
pub(crate) fn obstacle_of(physics: &Physics, part: &NearPart<'_>, own: &Material) -> Option<Obstacle> {
    let (body, collider) = (part.id.body, part.collider);
    let back = physics.pose(body)?.rotation.conjugate();
    let mut side = collider.one_way.map(|side| Obstacle::one_way(side.into()));
    let shape = match part.form {
        Form::Mesh { vertices: &[a, b, c], .. } => {
            let corners = [a, b, c].map(Vec3A::from);
            side = side.or(collider.one_sided.then(|| (back * doubled_area(corners).normalize_or_zero(), 0.0)));
            Convex::Triangle(corners)
        }
        form => Convex::of_solid(form)?,
    };
    // A walker's feet stand still on what it walks over.
    let walker = physics.walker(body).ok().zip(physics.walker_up(body).ok());
    let running = walker.map_or(collider.surface_velocity, |(it, up)| back * -it.velocity.reject_from_normalized(up));
    Some(Obstacle {
        shape,
        collider: Some(part.id),
        proxy: 0,
        position: part.pose.position.into(),
        rotation: part.pose.rotation,
        friction: own.against(&part.material).friction,
        running: running.into(),
        side,
        up: walker.map(|(_, up)| (back * up).into()),
        bulge: f32::INFINITY,
    })
}

/// Finds how far each obstacle can bulge between the ends of an edge that is `longest` metres long, within a region.
fn find_bulges(obstacles: &mut [Obstacle], longest: f32, region: &Bounds) {
    let mut edges = Vec::new();
    for (index, obstacle) in obstacles.iter_mut().enumerate() {
        obstacle.bulge = longest * longest / (8.0 * obstacle.shape.rounding());
        if let Convex::Triangle(corners) = obstacle.shape {
            let (normal, key) =
                (doubled_area(corners).normalize_or_zero(), |it: Vec3A| it.to_array().map(f32::to_bits));
            let near =
                sides(corners).into_iter().filter(|&ends| Bounds::of(ends).overlaps(region)).map(|ends| ends.map(key));
            edges.extend(near.map(|[from, to]| ((obstacle.collider, from.min(to), from.max(to)), index, normal)));
            obstacle.bulge = 0.0;
        }
    }
    edges.sort_unstable_by_key(|&(key, index, _)| (key, index));
    for shared in edges.chunk_by(|a, b| a.0 == b.0) {
        let bulge = if let [a, b] = shared { 0.25 * longest * a.2.distance(b.2) } else { longest };
        shared.iter().for_each(|&(_, index, _)| obstacles[index].bulge = obstacles[index].bulge.max(bulge));
    }
}

/// The linear and angular velocity that take a frame from one pose to another.
pub(crate) fn velocity_between([to, from]: [DIsometry; 2], seconds: f32) -> [Vec3; 2] {
    let turn = math::rotation_to_vector(to.rotation * from.rotation.conjugate());
    let velocity = [(to.position - from.position).as_vec3() / seconds, turn / seconds];
    if velocity[0].length() < TELEPORTED { velocity } else { [Vec3::ZERO; 2] }
}

impl SoftState {
    /// Finds its holders' frames. It goes along if they have all been put elsewhere together.
    fn follow_holders(&mut self, physics: &Physics, around: &Surroundings<'_>, seconds: f32) {
        let (count, centre, positions) = (self.pins.len(), self.centre, &self.positions);
        self.pins.retain_mut(|fixing| {
            let is_new = fixing.anchors.is_empty();
            let frame = match fixing.pin.holder {
                Holder::World => Some((if is_new { Position(centre).into() } else { fixing.frames[0] }, None)),
                Holder::Body(body) => physics.precise_pose(body).map(|pose| (pose, Some(body))),
                Holder::Frame(first, second) => (around.frames)(first, second),
            };
            let Some((frame, body)) = frame else { return false };
            fixing.body = body;
            fixing.frames = [frame, if is_new { frame } else { fixing.frames[0] }];
            let anchor =
                |&node: &u32| Vec3A::from(frame.inverse_transform_point(centre + positions[node as usize].as_dvec3()));
            fixing.anchors.extend(fixing.nodes.iter().filter(|_| is_new).map(anchor));
            true
        });
        let jumps = self.pins.iter().map(|fixing| fixing.frames[0].position - fixing.frames[1].position);
        let farthest = f64::from((self.summary.velocity.length() + self.summary.spread) * seconds * HEADROOM)
            + f64::from(Bounds::from(self.bounds()).half().length());
        if let Some(fixing) = self.pins.first().filter(|_| jumps.clone().all(|jump| jump.length() > farthest)) {
            let [now, before] = fixing.frames;
            self.teleport(now * before.inverse_mul(&self.pose()));
            self.pins.iter_mut().for_each(|fixing| fixing.frames[1] = fixing.frames[0]);
        }
        if self.pins.len() < count {
            self.wake();
        }
    }

    /// Where it may get to in a step, from its centre, if something gives its nodes `more_speed` in m/s.
    pub(crate) fn region(&self, gravity: Vec3, more_speed: f32, seconds: f32) -> Bounds {
        let (own, summary) = (Bounds::from(self.bounds()), &self.summary);
        let speed = summary.spread + more_speed + gravity.length() * self.conditions.gravity_scale.abs() * seconds;
        let margin = HEADROOM * speed * seconds + LEAST_MARGIN * self.mesh.surface.spacing + self.radius();
        own.union(own.moved(summary.velocity * seconds)).grown(margin)
    }

    fn water_near(&self, water: &dyn Fn(Position) -> Option<Fluid>, region: &Bounds) -> Option<Fluid> {
        // A wave may be as steep as one in one.
        let lowest = region.centre().with_y(region.min.y);
        let corners = [[0.0, 0.0], [1.0, 1.0], [1.0, -1.0], [-1.0, 1.0], [-1.0, -1.0]];
        let points =
            corners.map(|[x, z]| Position(self.centre + (lowest + region.half() * Vec3A::new(x, 0.0, z)).as_dvec3()));
        points.into_iter().filter_map(water).find(|fluid| fluid.depth > -region.half().with_y(0.0).length())
    }
}

impl Survey {
    pub(crate) fn take(&mut self, state: &mut SoftState, physics: &Physics, around: &Surroundings<'_>, seconds: f32) {
        if state.surroundings == 0 {
            state.leave_ground(physics);
        }
        self.reeled = state.pay_out(seconds);
        state.follow_holders(physics, around, seconds);
        let (centre, conditions) = (state.centre_of_mass(), state.conditions);
        let (gravity, mut hasher, mut is_stirred) = (physics.gravity_at(centre), StateHasher::new(), false);
        let wants = |_: ColliderId, it: &Collider| conditions.meets(it.layers, it.mask);

        // What moves about it may throw it further than it would go by itself.
        let mut fastest = 0.0_f32;
        self.loose.clear();
        let mut note_body = |body: BodyId, hasher: &mut StateHasher| {
            let Ok(own) = physics.state(body) else { return };
            let (is_loose, moves) =
                (is_loose(physics, body), (own.velocity, own.angular_velocity) != Default::default());
            let speed = physics.velocity_at(body, centre).map_or(0.0, |it| it.distance(state.velocity()));
            fastest = fastest.max(if moves { speed.min(own.velocity.distance(state.velocity())) } else { 0.0 });
            is_stirred |= moves || is_loose && !own.asleep;
            self.loose.extend(is_loose.then_some(body));
            // A loose one may sink as slowly as it likes.
            (!is_loose).then(|| hasher.add_state(&own.precise_pose()));
            hasher.add_state(&body);
        };
        state.holding_bodies().for_each(|body| note_body(body, &mut hasher));
        let near = state.region(gravity, 0.0, seconds);
        let note = |id: ColliderId, collider: &Collider| {
            if wants(id, collider) {
                note_body(id.body, &mut hasher);
                collider.hash_into(&mut hasher);
            }
            false
        };
        physics.for_each_part_near((centre, &near.into()), note, |_| {});
        for fixing in state.pins.iter().filter(|fixing| fixing.body.is_none()) {
            hasher.add_state(&fixing.frames[0]);
            fastest = fastest.max(velocity_between(fixing.frames, seconds)[0].distance(state.velocity()));
        }
        self.region = state.region(gravity, fastest, seconds);
        let water = around.water.and_then(|water| state.water_near(water, &self.region));
        let level = around.water.and_then(|water| water(centre)).map(|it| (centre.0.y as f32 + it.depth, it.velocity));
        let level = level.filter(|_| water.is_some()).map(|(height, flow)| ((height * 1e3).round(), flow));
        let surroundings = hasher.add_state(&level).add(&(gravity * 1e2).round()).finish();
        if std::mem::replace(&mut state.surroundings, surroundings) != surroundings {
            state.wake();
        }
        let settings = physics.settings();
        let is_tired = settings.sleep && conditions.can_sleep && state.still_seconds >= settings.sleep_seconds;
        (self.is_wet, self.is_active, self.place) = (water.is_some(), is_stirred || !is_tired, None);
    }

    /// Gathers its obstacles, once it is known to be awake.
    pub(crate) fn gather(&mut self, state: &SoftState, physics: &Physics) {
        let (own, conditions) = (Material::default().friction(state.conditions.friction), &state.conditions);
        self.obstacles.clear();
        physics.for_each_part_near(
            (state.centre_of_mass(), &self.region.into()),
            |_, collider| conditions.meets(collider.layers, collider.mask),
            |part| self.obstacles.extend(obstacle_of(physics, &part, &own)),
        );
        find_bulges(&mut self.obstacles, state.mesh.surface.longest, &self.region);
        let bodies = self.obstacles.iter().filter_map(|obstacle| Some(obstacle.collider?.body));
        self.loose.extend(bodies.filter(|&body| is_loose(physics, body)));
        self.loose.sort_unstable();
        self.loose.dedup();
        crate::supports::add_helpers(physics, &mut self.loose);
    }

    /// The corners of its region in the world.
    pub(crate) fn corners(&self, state: &SoftState) -> [DVec3; 2] {
        [self.region.min, self.region.max].map(|corner| state.centre + corner.as_dvec3())
    }
}
