//! Sequential impulses on each wheel's spring, bump stop, tyre and hub.

use sinew_core::lanes::{Column, Part, Simd, Wide, WideMat3, WideVec3};
use sinew_physics::SolverPass;

use super::block::{Block, BodyLanes, GroundLanes, Leverage, WheelLanes};
use super::tyre::Tyre;

const NORMAL: usize = 0;
const ALONG: usize = 1;
const ACROSS: usize = 2;
/// The least cosine between a wheel's way up and its ground's normal, however the body has turned since the cast.
const LEAST_COSINE: f32 = 0.1;
/// A row's least response, in 1/kg, for a body whose axes are locked.
const LEAST_RESPONSE: f32 = 1e-12;
/// How far ahead a spring looks at most, in sub-steps. It looks as far as it is too stiff for them, and so stays stable.
const MOST_LOOK_AHEAD: f32 = 4.0;
/// The share of its overlap that a bump stop undoes in a sub-step, and its greatest speed at that in crawling speeds.
const CORRECTION: f32 = 0.2;
const FASTEST_CORRECTION: f32 = 2.0;
/// A bump stop bears at most this many resting loads, beside a landing. Under a low roof its force would grow without end, and then launch the body.
const MOST_STOP: f32 = 50.0;

#[inline(always)]
pub(super) fn run<S: Simd>(simd: S, block: &mut Block, pass: SolverPass, seconds: f32) {
    let count = block.members.len();
    for part in Part::covering(simd, count) {
        if pass == SolverPass::WarmStart {
            load_springs(part, &mut block.wheels);
            rescale(part, &mut block.wheels, seconds / block.seconds);
        }
        for at in (1..block.wheels.len()).filter(|_| block.has_links) {
            let (before, rest) = block.wheels.split_at_mut(at);
            link(part, [&mut before[at - 1], &mut rest[0]], pass, seconds);
        }
    }
    block.seconds = seconds;
    if pass == SolverPass::Relax {
        // Every wheel has moved at the velocities that this pass finds, before any has changed them.
        for (at, wheel) in block.wheels.iter_mut().enumerate() {
            let mut ground = block.grounds.get_mut(at);
            ground.iter_mut().for_each(|ground| ground.read(&block.carriers));
            for part in Part::covering(simd, count) {
                follow_move(part, wheel, &block.chassis, ground.as_deref_mut(), seconds);
            }
        }
    }
    for (at, wheel) in block.wheels.iter_mut().enumerate() {
        let mut ground = block.grounds.get_mut(at);
        ground.iter_mut().for_each(|ground| ground.read(&block.carriers));
        for part in Part::covering(simd, count) {
            if pass == SolverPass::WarmStart {
                measure(part, wheel, (&block.chassis, &block.rotation), ground.as_deref_mut(), seconds);
            }
            let mut bodies = Bodies::load(part, &block.chassis, ground.as_deref());
            match pass {
                SolverPass::WarmStart => warm_start(part, wheel, &mut bodies, seconds),
                _ => solve(part, wheel, &mut bodies, pass, seconds),
            }
            let (chassis, pushed) = (bodies.chassis, bodies.ground.map(|(motion, _)| motion));
            chassis.store(part, &mut block.chassis);
            if let (Some(motion), Some(ground)) = (pushed, ground.as_deref_mut()) {
                motion.store(part, &mut ground.body);
            }
        }
        ground.iter().for_each(|ground| ground.write(&mut block.carriers));
    }
}

#[derive(Clone, Copy)]
struct Motion<S: Simd> {
    linear: WideVec3<S>,
    angular: WideVec3<S>,
    inverse_mass: WideVec3<S>,
}

impl<S: Simd> Motion<S> {
    #[inline(always)]
    fn load(part: Part<S>, body: &BodyLanes) -> Self {
        let (linear, angular) = (part.load_vec3(&body.velocity), part.load_vec3(&body.angular_velocity));
        Self { linear, angular, inverse_mass: part.load_vec3(&body.inverse_mass) }
    }

    #[inline(always)]
    fn store(self, part: Part<S>, body: &mut BodyLanes) {
        part.store_vec3(&mut body.velocity, self.linear);
        part.store_vec3(&mut body.angular_velocity, self.angular);
    }

    #[inline(always)]
    fn speed(&self, part: Part<S>, direction: WideVec3<S>, leverage: &Leverage) -> Wide<S> {
        self.linear.dot(direction) + self.angular.dot(part.load_vec3(&leverage.moment))
    }

    #[inline(always)]
    fn push(&mut self, part: Part<S>, direction: WideVec3<S>, leverage: &Leverage, impulse: Wide<S>) {
        self.linear += direction.scale(self.inverse_mass) * impulse;
        self.angular += part.load_vec3(&leverage.spin) * impulse;
    }
}

/// The two bodies that a wheel acts on.
struct Bodies<'a, S: Simd> {
    part: Part<S>,
    chassis: Motion<S>,
    ground: Option<(Motion<S>, &'a [Leverage; 3])>,
}

impl<'a, S: Simd> Bodies<'a, S> {
    #[inline(always)]
    #[expect(clippy::manual_map, reason = "a closure may not be inlined")]
    fn load(part: Part<S>, chassis: &BodyLanes, ground: Option<&'a GroundLanes>) -> Self {
        let ground = match ground {
            Some(ground) => Some((Motion::load(part, &ground.body), &ground.rows)),
            None => None,
        };
        Self { part, chassis: Motion::load(part, chassis), ground }
    }

    /// Of the chassis against the ground's surface, at the point of contact.
    #[inline(always)]
    fn speed(&self, wheel: &WheelLanes, row: usize) -> Wide<S> {
        let (part, direction) = (self.part, self.part.load_vec3(&wheel.rows[row].direction));
        let own = self.chassis.speed(part, direction, &wheel.rows[row].chassis) - part.load(&wheel.rows[row].drift);
        match &self.ground {
            Some((ground, rows)) => own - ground.speed(part, direction, &rows[row]),
            None => own,
        }
    }

    #[inline(always)]
    fn push(&mut self, wheel: &WheelLanes, row: usize, impulse: Wide<S>) {
        let direction = self.part.load_vec3(&wheel.rows[row].direction);
        self.chassis.push(self.part, direction, &wheel.rows[row].chassis, impulse);
        if let Some((ground, rows)) = &mut self.ground {
            ground.push(self.part, direction, &rows[row], -impulse);
        }
    }

    /// Gives the wheel another spin. The chassis turns the other way, as keeps their angular momentum.
    #[inline(always)]
    fn spin(&mut self, wheel: &mut WheelLanes, spin: Wide<S>) {
        self.chassis.angular += self.part.load_vec3(&wheel.reaction) * (spin - self.part.load(&wheel.spin));
        self.part.store(&mut wheel.spin, spin);
    }
}

#[inline(always)]
fn add<S: Simd>(part: Part<S>, column: &mut Column, change: Wide<S>) {
    part.store(column, part.load(column) + change);
}

/// Stores a new impulse, and gives the change.
#[inline(always)]
fn replace<S: Simd>(part: Part<S>, column: &mut Column, impulse: Wide<S>) -> Wide<S> {
    let change = impulse - part.load(column);
    part.store(column, impulse);
    change
}

#[inline(always)]
fn rise<S: Simd>(part: Part<S>, wheel: &WheelLanes) -> Wide<S> {
    part.load(&wheel.compression).clamp(0.0, part.load(&wheel.travel))
}

#[inline(always)]
fn rescale<S: Simd>(part: Part<S>, wheels: &mut [WheelLanes], factor: f32) {
    for impulses in wheels.iter_mut().filter(|_| factor != 1.0).map(|wheel| &mut wheel.impulses) {
        let [along, across] = &mut impulses.tyre;
        for column in [&mut impulses.spring, &mut impulses.stop, along, across, &mut impulses.hub, &mut impulses.link] {
            part.store(column, part.load(column) * factor);
        }
    }
}

/// Leaves in each `preload` the force of its spring and of its anti-roll bars.
#[inline(always)]
fn load_springs<S: Simd>(part: Part<S>, wheels: &mut [WheelLanes]) {
    for at in 0..wheels.len() {
        let (before, [wheel, ..]) = wheels.split_at_mut(at) else { break };
        let (own, stiffness, bar) = (rise(part, wheel), part.load(&wheel.stiffness), part.load(&wheel.anti_roll));
        part.store(&mut wheel.preload, stiffness * own);
        if let Some(mate) = before.last_mut() {
            // A wheel that the bar lifts off the ground rises until its spring balances the bar.
            let (other, lifted) = (rise(part, mate), bar / (bar + stiffness).max(f32::MIN_POSITIVE));
            let force = bar * (own.max(lifted * other) - other.max(lifted * own));
            add(part, &mut wheel.preload, force);
            add(part, &mut mate.preload, -force);
        }
    }
}

#[inline(always)]
fn inverse_inertia<S: Simd>(part: Part<S>, body: &BodyLanes) -> WideMat3<S> {
    let [x, y, z] = &body.inverse_inertia;
    WideMat3 { x_axis: part.load_vec3(x), y_axis: part.load_vec3(y), z_axis: part.load_vec3(z) }
}

/// Fills in how a body takes an impulse at the end of `lever`, and gives the speed that a unit of it makes there.
#[inline(always)]
fn lever_on<S: Simd>(
    part: Part<S>,
    body: &BodyLanes,
    [lever, direction]: [WideVec3<S>; 2],
    leverage: &mut Leverage,
) -> Wide<S> {
    let moment = lever.cross(direction);
    let spin = inverse_inertia(part, body) * moment;
    part.store_vec3(&mut leverage.moment, moment);
    part.store_vec3(&mut leverage.spin, spin);
    direction.dot(direction.scale(part.load_vec3(&body.inverse_mass))) + moment.dot(spin)
}

/// Turns the rows with the chassis, and tunes the spring to the sub-step.
#[inline(always)]
fn measure<S: Simd>(
    part: Part<S>,
    wheel: &mut WheelLanes,
    (chassis, rotation): (&BodyLanes, &[Column; 4]),
    mut ground: Option<&mut GroundLanes>,
    seconds: f32,
) {
    let (axes, normal) = (part.load_quat(rotation).to_matrix(), part.load_vec3(&wheel.rows[NORMAL].direction));
    let axle = axes.x_axis * part.load(&wheel.heading[1]) - axes.z_axis * part.load(&wheel.heading[0]);
    let along = axle.cross(normal).normalize_or(axes.z_axis);
    let hub = axes * part.load_vec3(&wheel.mount) + axes.y_axis * rise(part, wheel);
    let (lever, belt) = (hub - along.cross(axle) * part.load(&wheel.radius), part.load_vec3(&wheel.surface_velocity));
    for (index, direction) in [(NORMAL, normal), (ALONG, along), (ACROSS, normal.cross(along))] {
        let row = &mut wheel.rows[index];
        let mut response = lever_on(part, chassis, [lever, direction], &mut row.chassis);
        if let Some(ground) = ground.as_deref_mut() {
            response += lever_on(
                part,
                &ground.body,
                [lever + part.load_vec3(&ground.offset), direction],
                &mut ground.rows[index],
            );
        }
        part.store_vec3(&mut row.direction, direction);
        part.store(&mut row.response, response.max(LEAST_RESPONSE));
        part.store(&mut row.drift, if index == NORMAL { Wide::zero(part.simd) } else { belt.dot(direction) });
    }
    part.store_vec3(&mut wheel.reaction, inverse_inertia(part, chassis) * axle * -part.load(&wheel.own_inertia));

    // The wheel rises by 1 / cosine for each metre along the normal, and the force along that is as many times the spring's.
    let cosine = normal.dot(axes.y_axis).max(LEAST_COSINE);
    let (gearing, touches) = (cosine.recip(), part.load(&wheel.compression).gt(0.0));
    let stiffness = (part.load(&wheel.stiffness) + 2.0 * part.load(&wheel.anti_roll)) * (gearing * gearing);
    let phase_squared = stiffness * part.load(&wheel.rows[NORMAL].response) * (seconds * seconds);
    let resistance =
        part.load(&wheel.damping) * (gearing * gearing) + stiffness * phase_squared.min(MOST_LOOK_AHEAD) * seconds;
    let preload = part.load(&wheel.preload) * gearing * seconds;
    let most = preload + part.load(&wheel.blow_off) * gearing * seconds;
    part.store(&mut wheel.cosine, cosine);
    part.store(&mut wheel.preload, preload);
    part.store(&mut wheel.resistance, resistance * seconds);
    part.store(&mut wheel.most_spring, touches.select(most.max(0.0), 0.0));
}

#[inline(always)]
fn warm_start<S: Simd>(part: Part<S>, wheel: &mut WheelLanes, bodies: &mut Bodies<'_, S>, seconds: f32) {
    let along = part.load(&wheel.impulses.tyre[0]);
    bodies.push(wheel, NORMAL, part.load(&wheel.impulses.spring) + part.load(&wheel.impulses.stop));
    bodies.push(wheel, ALONG, along);
    bodies.push(wheel, ACROSS, part.load(&wheel.impulses.tyre[1]));
    let torque = part.load(&wheel.steady) * seconds + part.load(&wheel.impulses.hub) - part.load(&wheel.radius) * along;
    let spin = part.load(&wheel.spin) + torque / part.load(&wheel.inertia);
    bodies.spin(wheel, spin);
}

/// Adds up what the sub-step's move has done.
#[inline(always)]
fn follow_move<S: Simd>(
    part: Part<S>,
    wheel: &mut WheelLanes,
    chassis: &BodyLanes,
    ground: Option<&mut GroundLanes>,
    seconds: f32,
) {
    let parting = Bodies::load(part, chassis, ground.as_deref()).speed(wheel, NORMAL);
    add(part, &mut wheel.compression, parting * -seconds / part.load(&wheel.cosine));
    add(part, &mut wheel.travel, part.load(&wheel.give) * seconds);
    add(part, &mut wheel.turned, part.load(&wheel.spin) * seconds);
    if let Some(ground) = ground {
        let shift = (part.load_vec3(&chassis.velocity) - part.load_vec3(&ground.body.velocity)) * seconds;
        let offset = part.load_vec3(&ground.offset) + shift;
        part.store_vec3(&mut ground.offset, offset);
    }
}

/// Keeps two treads at a difference of speeds, as tracks and a limited-slip differential do.
#[inline(always)]
fn link<S: Simd>(part: Part<S>, [before, wheel]: [&mut WheelLanes; 2], pass: SolverPass, seconds: f32) {
    let radii = [part.load(&before.radius), part.load(&wheel.radius)];
    let gains = [radii[0] / part.load(&before.inertia), radii[1] / part.load(&wheel.inertia)];
    let mut change = part.load(&wheel.impulses.link);
    if pass != SolverPass::WarmStart {
        let error =
            radii[1] * part.load(&wheel.spin) - radii[0] * part.load(&before.spin) - part.load(&wheel.link_speed);
        let (wanted, most) =
            (change - error / (radii[0] * gains[0] + radii[1] * gains[1]), part.load(&wheel.link_force) * seconds);
        change = replace(part, &mut wheel.impulses.link, wanted.clamp(-most, most));
    }
    add(part, &mut before.spin, -(gains[0] * change));
    add(part, &mut wheel.spin, gains[1] * change);
}

#[inline(always)]
fn solve<S: Simd>(part: Part<S>, wheel: &mut WheelLanes, bodies: &mut Bodies<'_, S>, pass: SolverPass, seconds: f32) {
    let load = solve_suspension(part, wheel, bodies, pass, seconds);
    if pass == SolverPass::Relax {
        add(part, &mut wheel.load, load);
    }
    solve_tyre(part, wheel, bodies, load, seconds);
}

/// Gives the impulse out of the ground.
#[inline(always)]
fn solve_suspension<S: Simd>(
    part: Part<S>,
    wheel: &mut WheelLanes,
    bodies: &mut Bodies<'_, S>,
    pass: SolverPass,
    seconds: f32,
) -> Wide<S> {
    let (response, resistance) = (part.load(&wheel.rows[NORMAL].response), part.load(&wheel.resistance));
    let before = part.load(&wheel.impulses.spring) + part.load(&wheel.impulses.stop);
    let free = bodies.speed(wheel, NORMAL) - response * before;
    let spring = (part.load(&wheel.preload) - resistance * free) / (1.0 + resistance * response);
    let spring = spring.clamp(0.0, part.load(&wheel.most_spring));

    let room = (part.load(&wheel.travel) - part.load(&wheel.compression)) * seconds.recip();
    let fastest = part.load(&wheel.crawl) * if pass == SolverPass::Correct { FASTEST_CORRECTION } else { 0.0 };
    let closing = room.gt(0.0).select(room, (room * CORRECTION).max(-fastest)) + part.load(&wheel.give);
    let most = part.load(&wheel.resting_load) * (MOST_STOP * seconds) + part.load(&wheel.momentum);
    let load = spring.max((-(free + closing * part.load(&wheel.cosine)) / response).min(most));
    part.store(&mut wheel.impulses.spring, spring);
    part.store(&mut wheel.impulses.stop, load - spring);
    bodies.push(wheel, NORMAL, load - before);
    load
}

/// The tyre and the hub are solved as one. In turn, a light wheel would pass the brake's force on to a heavy car too slowly.
#[inline(always)]
fn solve_tyre<S: Simd>(part: Part<S>, wheel: &mut WheelLanes, bodies: &mut Bodies<'_, S>, load: Wide<S>, seconds: f32) {
    let (tyre, radius, inertia) =
        (Tyre::new(part, wheel, load, seconds), part.load(&wheel.radius), part.load(&wheel.inertia));
    let (road, across, spin) = (bodies.speed(wheel, ALONG), bodies.speed(wheel, ACROSS), part.load(&wheel.spin));
    let responses = [part.load(&wheel.rows[ALONG].response), part.load(&wheel.rows[ACROSS].response)];
    let before = [part.load(&wheel.impulses.tyre[0]), part.load(&wheel.impulses.tyre[1])];

    // First as if the hub held its speed, and then as if it gave the most that it can.
    let target = part.load(&wheel.speed) + part.load(&wheel.rolling) * road / radius;
    let held = tyre.impulses(before, [road - radius * target, across], responses);
    let needed = part.load(&wheel.impulses.hub) + (target - spin) * inertia + radius * (held[0] - before[0]);
    let hub = needed.clamp(part.load(&wheel.bounds[0]) * seconds, part.load(&wheel.bounds[1]) * seconds);
    let (holds, freedom) = (hub.equals(needed), inertia.recip());
    let spin = spin + replace(part, &mut wheel.impulses.hub, hub) * freedom;
    let free =
        tyre.impulses(before, [road - radius * spin, across], [responses[0] + radius * radius * freedom, responses[1]]);

    let along_change = replace(part, &mut wheel.impulses.tyre[0], holds.select(held[0], free[0]));
    let across_change = replace(part, &mut wheel.impulses.tyre[1], holds.select(held[1], free[1]));
    let (spin, road) =
        (holds.select(target, spin - radius * along_change * freedom), road + responses[0] * along_change);
    bodies.push(wheel, ALONG, along_change);
    bodies.push(wheel, ACROSS, across_change);
    bodies.spin(wheel, spin);
    part.store(&mut wheel.road_speed, road);
    part.store(&mut wheel.slip[0], road - radius * spin);
    part.store(&mut wheel.slip[1], across + responses[1] * across_change);
}
