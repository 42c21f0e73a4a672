//! Couplings, pulleys, rails, joints' friction and springy limits, and materials.

use std::f32::consts::TAU;

use sinew::glam::Vec3;
use sinew::paths::Curve;
use sinew::{
    Combine, Connection, ExternalForce, Joint, Material, Mechanism, MechanismKind, Motor, Path, Position, Pulley, Rail,
    math,
};

use crate::*;

impl Road {
    /// A ball whose moment of inertia in kg·m² is its mass in kg, and which meets nothing.
    fn ball(&mut self, place: impl Into<Vec3>, body: Body) -> Entity {
        let (place, collider) = (place.into(), Collider::new(Shape::sphere(2.5f32.sqrt()).unwrap()).mask(0));
        self.world.spawn((Transform::at(place.x, place.y, place.z), body, collider))
    }

    fn join(&mut self, a: Option<Entity>, b: Entity, joint: Joint) -> Entity {
        self.world.spawn((a.map_or(Connection::to_world(b, joint), |a| Connection::new(a, b, joint)),))
    }

    fn twist(&mut self, entity: Entity, torque: Vec3) {
        self.world.insert_one(entity, ExternalForce { torque, ..Default::default() }).unwrap();
    }

    /// So many other bodies are awake that nothing earns a cluster.
    fn crowded(mut self) -> Self {
        (0..900)
            .for_each(|at| _ = self.ball([at as f32 * 4.0, 0.0, 99.0], mass(1.0).gravity_scale(0.0).can_sleep(false)));
        self
    }

    fn position(&self, joint: Entity) -> f32 {
        self.sim.joint_state(joint).unwrap().position
    }
}

fn mass(kilograms: f32) -> Body {
    Body::dynamic().mass(kilograms)
}

/// Each rate in a small world, and one in a large.
fn both_solvers() -> impl Iterator<Item = Road> {
    worlds().chain([Road::empty(60.0).crowded()])
}

#[test]
fn a_gear_train_has_all_its_inertia_and_never_slips() {
    for mut road in both_solvers() {
        let wheels = [1.0, 10.0, 100.0, 1000.0].map(|kilograms| road.ball(Vec3::ZERO, mass(kilograms)));
        let hinges = wheels.map(|wheel| road.join(None, wheel, Joint::hinge(Vec3::ZERO, Vec3::Y)));
        hinges.array_windows().for_each(|&[a, b]| _ = road.world.spawn((Mechanism::coupling(a, b, -0.25),)));
        road.twist(wheels[0], Vec3::Y * 20.0);
        road.run(10.0);
        let inertia = 1.0 + 10.0 / 16.0 + 100.0 / 256.0 + 1000.0 / 4096.0;
        assert_share("the spin", road.state(wheels[0]).angular_velocity.y, 200.0 / inertia, 0.002);
        assert_near("the last angle", road.position(hinges[3]), road.position(hinges[0]) / -64.0, 1e-3);
    }
}

#[test]
fn gears_on_a_free_carrier_keep_the_angular_momentum() {
    for mut road in both_solvers() {
        let [carrier, first, second] =
            [5.0, 1.0, 2.0].map(|kilograms| road.ball(Vec3::ZERO, mass(kilograms).gravity_scale(0.0)));
        let motor = Motor::speed(6.0).max_force(30.0);
        let hinges =
            [(first, Joint::hinge(Vec3::ZERO, Vec3::Y).motor(motor)), (second, Joint::hinge(Vec3::ZERO, Vec3::Y))];
        let [a, b] = hinges.map(|(wheel, joint)| road.join(Some(carrier), wheel, joint));
        road.world.spawn((Mechanism::coupling(a, b, 3.0),));
        road.run(8.0);
        // 5 ω + (ω + 6) + 2 (ω + 18) = 0.
        assert_share("the carrier's spin", road.state(carrier).angular_velocity.y, -42.0 / 8.0, 0.002);
        assert_near("the second's angle", road.position(b), 3.0 * road.position(a), 0.01);
    }
}

#[test]
fn a_screw_with_friction_holds_its_load_until_that_is_too_heavy() {
    for (mut road, load) in both_solvers().zip([450.0, 450.0, 1500.0, 1500.0, 450.0]) {
        let (screw, nut) = (road.ball(Vec3::ZERO, mass(1.0)), road.ball(Vec3::ZERO, mass(load)));
        let a = road.join(None, screw, Joint::hinge(Vec3::ZERO, Vec3::Y).friction(50.0));
        let b = road.join(None, nut, Joint::slider(Vec3::ZERO, Vec3::Y));
        road.world.spawn((Mechanism::coupling(a, b, 0.01),));
        road.run(1.0);
        let expected = (load * G - 5000.0).max(0.0) / (load + 1e4);
        assert_near("the fall", -road.acceleration(nut, 1.0).y, expected, 0.002);
        assert!(expected > 0.0 || road.position(b).abs() < 0.002, "{}", road.position(b));
    }
}

#[test]
fn a_pulley_with_a_ratio_is_atwoods_machine_and_goes_slack() {
    for mut road in both_solvers() {
        let (a, b) = (road.ball([-1.0, 0.0, 0.0], mass(3.0)), road.ball([1.0, 0.0, 0.0], mass(4.0)));
        let pulley = Pulley::over(Position::at(-1.0, 20.0, 0.0), Position::at(1.0, 20.0, 0.0)).ratio(2.0);
        let rope = road.world.spawn((Mechanism::pulley(a, b, pulley),));
        road.run(0.5);
        assert_share("the fall", road.acceleration(a, 1.0).y, -G * (3.0 - 2.0) / (3.0 + 1.0), 0.002);
        road.sim.set_velocity(a, Vec3::Y * 10.0).unwrap();
        assert_share("the free fall", road.acceleration(b, 0.5).y, -G, 0.002);
        road.world.despawn(a).unwrap();
        road.run(0.1);
        assert!(!road.world.satisfies::<&Mechanism>(rope));
    }
}

fn circle(radius: f32) -> Path {
    let point = |at| math::rotation_about(Vec3::X, -TAU * at as f32 / 32.0) * Vec3::Y * radius;
    Path::new(Curve::through(&Vec::from_iter((0..32).map(point))).closed(true).build().unwrap()).unwrap()
}

#[test]
fn a_carriage_and_a_bead_loop_the_loop_with_their_energy() {
    for (mut road, turns) in both_solvers().flat_map(|it| [(Road::empty(it.hz), false), (it, true)]) {
        let spin = if turns { -Vec3::X * 4.0 } else { Vec3::ZERO };
        let cart = road.ball([0.0, -5.0, 0.0], mass(10.0).velocity([0.0, 0.0, 20.0]).angular_velocity(spin));
        road.world.spawn((Mechanism::rail(None, cart, Rail::along(&circle(5.0)).turns(turns)),));
        let first = 0.5 * (400.0 + spin.length_squared()) - 5.0 * G;
        road.watch(6.0, |road| {
            let state = road.state(cart);
            let (place, kinetic) = (
                state.pose.position,
                0.5 * (state.velocity.length_squared() + state.angular_velocity.length_squared()),
            );
            assert_near("the radius", place.length(), 5.0, 0.005);
            assert_near("the energy", kinetic + G * place.y, first, 0.02 * 200.0);
            assert!(road.up(cart).distance(if turns { -place / 5.0 } else { Vec3::Y }) < 0.01);
        });
    }
}

#[test]
fn a_rail_on_a_free_body_pushes_it_back_and_ends() {
    for mut road in both_solvers() {
        let [barge, crane] = [30.0, 10.0].map(|kilograms| road.ball(Vec3::ZERO, mass(kilograms).gravity_scale(0.0)));
        let rail = Rail::along(&Path::through(&[Vec3::NEG_X, Vec3::X * 8.0]).unwrap());
        let mechanism = road.world.spawn((Mechanism::rail(barge, crane, rail),));
        road.run(1.0);
        let mut written = road.world.get::<&mut Mechanism>(mechanism).unwrap();
        let MechanismKind::Rail(rail) = &mut written.kind else { unreachable!() };
        rail.motor = Some(Motor::speed(4.0).max_force(500.0));
        drop(written);
        road.run(1.0);
        assert_near("the barge's velocity", road.state(barge).velocity.x, -1.0, 0.005);
        road.run(3.0);
        assert_near("the crane's place", road.state(crane).pose.position.x, 6.0, 0.005);
    }
}

#[test]
fn a_motor_of_any_strength_stops_at_the_end_of_its_rail() {
    for (mut road, speed) in both_solvers().zip([4.0, -4.0].into_iter().cycle()) {
        let cart = road.ball(Vec3::ZERO, mass(1300.0));
        let rail = Rail::along(&Path::through(&[Vec3::NEG_X * 5.0, Vec3::X * 5.0]).unwrap());
        road.world.spawn((Mechanism::rail(None, cart, rail.motor(Motor::speed(speed))),));
        road.run(4.0);
        assert_near("its place", road.state(cart).pose.position.x, 5f32.copysign(speed), 0.005);
        assert!(road.state(cart).asleep);
    }
}

#[test]
fn a_falling_rack_spins_its_pinion_to_any_speed() {
    for mut road in both_solvers() {
        let [pinion, rack] =
            [(0.0, 0.004), (2.0, 100.0)].map(|(x, kilograms)| road.ball([x, 0.0, 0.0], mass(kilograms)));
        let axle = road.join(None, pinion, Joint::hinge(Vec3::ZERO, Vec3::new(0.6, 0.0, 0.8)));
        let guide = road.join(None, rack, Joint::slider([2.0, 0.0, 0.0], Vec3::Y));
        road.world.spawn((Mechanism::coupling(axle, guide, 0.03),));
        road.watch(1.5, |road| assert!(road.state(pinion).pose.position.length() < 1e-3, "{:?}", road.state(pinion)));
        assert_share("its speed", road.state(rack).velocity.y, -1.5 * G * 100.0 / (100.0 + 0.004 / 9e-4), 0.005);
    }
}

#[test]
fn friction_in_a_joint_works_against_its_motor_and_holds_below_its_limit() {
    for (torque, expected) in [(3.0, 0.0), (9.0, 2.0), (-9.0, -2.0)] {
        for mut road in both_solvers() {
            let wheel = road.ball(Vec3::ZERO, mass(2.0));
            let motor = Motor::speed(1e3f32.copysign(torque)).max_force(f32::abs(torque));
            let hinge = road.join(None, wheel, Joint::hinge(Vec3::ZERO, Vec3::Y).friction(5.0).motor(motor));
            road.run(2.0);
            assert_near("the angle", road.position(hinge), 2.0 * expected, 0.002 + 0.01 * f32::abs(expected));
        }
    }
}

#[test]
fn a_springy_limit_is_free_within_and_a_spring_beyond() {
    for damping in [0.0, 200.0] {
        for mut road in both_solvers() {
            let load = road.ball(Vec3::ZERO, mass(10.0));
            let joint =
                Joint::slider(Vec3::ZERO, Vec3::Y).limits(-0.5, 0.5).limit_spring(Spring::stiffness(1000.0, damping));
            let (slider, sag, mut range) = (road.join(None, load, joint), 10.0 * G / 1000.0, [0f32; 2]);
            road.sim.sync(&mut road.world).unwrap();
            assert_share("the free fall", road.acceleration(load, 0.2).y, -G, 1e-3);
            road.watch(4.0, |road| range = [range[0].min(road.position(slider)), range[1].max(road.position(slider))]);
            if damping > 0.0 {
                assert_near("the rest", road.position(slider), -0.5 - sag, 1e-3);
            } else {
                assert_near("the deepest", range[0], -0.5 - sag - (sag * sag + sag).sqrt(), 0.01);
                assert!(range[1] < 0.01, "{range:?}");
            }
        }
    }
}

#[test]
fn materials_combine_by_the_stronger_rule() {
    let rules = [
        (None, 0.4),
        (Some(Combine::Average), 0.5),
        (Some(Combine::Min), 0.2),
        (Some(Combine::Multiply), 0.16),
        (Some(Combine::Max), 0.8),
    ];
    for (rule, expected) in rules {
        let (mut road, mut material) = (Road::empty(60.0).with_floor(0.8), Material::default().friction(0.2));
        material.friction_combine = rule;
        let crate_ = road.world.spawn((
            Transform::at(0.0, 0.1, 0.0),
            mass(5.0).velocity([20.0, 0.0, 0.0]),
            cuboid([0.5, 0.1, 0.5]).material(material),
        ));
        road.run(0.5);
        assert_share("the friction", -road.acceleration(crate_, 1.0).x, expected * G, 0.01);
    }
}

#[test]
fn static_friction_holds_what_sliding_friction_would_not_and_again_after_a_stop() {
    for mut road in worlds().map(|it| it.with_floor(1.0)) {
        let material = Material::default().friction(0.3).static_friction(0.6).friction_combine(Combine::Multiply);
        let crate_ =
            road.world.spawn((Transform::at(0.0, 0.1, 0.0), mass(1.0), cuboid([0.5, 0.1, 0.5]).material(material)));
        let push = |road: &mut Road, share: f32| {
            road.world
                .insert_one(crate_, ExternalForce { force: Vec3::X * (share * G), ..Default::default() })
                .unwrap();
            road.run(0.5);
            road.acceleration(crate_, 0.5).x / G
        };
        for _ in 0..2 {
            (0..3).for_each(|_| _ = push(&mut road, 0.0));
            assert_near("held", push(&mut road, 0.55), 0.0, 1e-4);
            assert_near("sliding", push(&mut road, 0.65), 0.35, 0.005);
        }
    }
}

#[test]
fn bad_mechanisms_are_refused() {
    let mut road = Road::empty(60.0);
    let [a, b] = [(); 2].map(|()| road.ball(Vec3::ZERO, mass(1.0)));
    let [hinge, other, ball] =
        [Joint::hinge(Vec3::ZERO, Vec3::Y), Joint::slider(Vec3::ZERO, Vec3::Y), Joint::ball(Vec3::ZERO)]
            .map(|it| road.join(None, a, it));
    for (mechanism, words) in [
        (Mechanism::coupling(hinge, other, 0.0), "`ratio`"),
        (Mechanism::coupling(hinge, ball, 1.0), "hinges or sliders"),
        (Mechanism::pulley(a, b, Pulley::over([0.0; 3], [f32::NAN; 3])), "`wheels`"),
        (Mechanism::pulley(a, hinge, Pulley::over([0.0; 3], [0.0; 3])), "body"),
    ] {
        road.world.spawn((mechanism,));
        let message = road.sim.sync(&mut road.world).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
}
