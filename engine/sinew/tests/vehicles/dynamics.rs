//! Suspension and tyres.

use sinew::glam::Vec3;
use sinew::{Body, Spring, Transform, Wheel, math};

use crate::*;

#[test]
fn it_understeers_as_the_bicycle_model_says() {
    // With equal loads, each axle needs the share u = a / (μ g) of its grip, and slips by its peak times 1 - √(1 - u).
    let (front, rear, steer) = (0.2, 0.08, 0.03);
    for (mut road, speed) in roads().flat_map(|road| [(Road::empty(road.hz).with_floor(1.0), 8.0), (road, 22.0)]) {
        let car = road.add(test_car(|it| it.peak_slip_angle(if it.position.z > 0.0 { front } else { rear })), speed);
        road.axles(car, free().steer(steer), free());
        road.run(4.0);
        let state = road.state(car);
        let (speed, turning) = (state.velocity.length(), state.angular_velocity.y);
        let used = speed * turning / (0.8 * G);
        let expected = 2.0 * HALF_BASE * turning / speed + (front - rear) * (1.0 - (1.0 - used).sqrt());
        assert_share("the steering angle", steer, expected, 0.02);
    }
}

#[test]
fn its_top_speed_is_where_drag_and_rolling_take_all_its_pull() {
    for mut road in roads() {
        let car = road.add(test_car(|it| it.rolling_resistance(0.02)).drag(8.0), 20.0);
        road.axles(car, free(), free().drive_torque(500.0));
        road.run(40.0);
        assert_share(
            "the speed",
            road.speed(car),
            ((1000.0 / RADIUS - 0.02 * MASS * G) / (0.5 * 1.225 * 8.0)).sqrt(),
            0.005,
        );
    }
}

#[test]
fn downforce_adds_to_its_load() {
    for mut road in roads() {
        let car = road.add(test_car(|it| it).downforce(3.0), 50.0);
        road.run(2.0);
        let load = road.wheels(car).iter().map(|wheel| wheel.load).sum();
        assert_share("the load", load, MASS * G + 0.5 * 1.225 * 3.0 * 2500.0, 0.005);
    }
}

/// So stiff that the body hardly pitches or rolls.
fn stiff(wheel: Wheel) -> Wheel {
    wheel.spring(Spring::stiffness(1e6, 2e4))
}

#[test]
fn braking_and_turning_move_its_weight() {
    for mut road in roads() {
        let car = road.add(test_car(stiff), 30.0);
        road.run(1.0);
        road.axles(car, free().brake_torque(500.0), free().brake_torque(500.0));
        road.run(1.0);
        let (braking, height, wheels) =
            (-road.acceleration(car, 0.5).z, road.state(car).pose.position.y, road.wheels(car));
        assert_share("the braking", braking, 2000.0 / RADIUS / ROLLING_MASS, 0.005);
        let moment = (MASS * height + 4.0 * INERTIA / RADIUS) * braking;
        assert_share("the shift forwards", wheels[0].load - wheels[2].load, moment / (2.0 * HALF_BASE), 0.02);

        road.axles(car, free().steer(0.025), free());
        road.run(4.0);
        let (state, wheels) = (road.state(car), road.wheels(car));
        let moment = MASS * height * state.velocity.length() * state.angular_velocity.y;
        let outwards = wheels[1].load + wheels[3].load - wheels[0].load - wheels[2].load;
        assert_share("the shift outwards", outwards, moment / HALF_TRACK, 0.02);
    }
}

#[test]
fn an_anti_roll_bar_stiffens_roll_alone() {
    for (mut road, bar) in roads().zip([0.0, 35e3, 2e5, 1e4]) {
        let car = road.add(test_car(|it| it.anti_roll(bar)), 0.0);
        road.world.insert_one(car, sinew::ExternalForce { torque: Vec3::Z * 1000.0, ..Default::default() }).unwrap();
        road.run(4.0);
        let (wheels, height) = (road.wheels(car), road.state(car).pose.position.y);
        assert_near("the sag", 0.5 * (wheels[0].compression + wheels[1].compression), 0.25 * MASS * G / 35e3, 5e-4);
        // The wheels roll with the body, so its weight goes outwards by its height times the angle.
        let stiffness = 4.0 * (35e3 + 2.0 * bar) * HALF_TRACK * HALF_TRACK - MASS * G * height;
        assert_share("the roll", -road.up(car).x, 1000.0 / stiffness, 0.03);
    }
}

#[test]
fn the_steepest_climb_follows_from_its_grip_and_driven_wheels() {
    // Rear wheels alone bear more the steeper it is: tan θ = μ b / (L - μ h).
    let (grip, height) = (0.8, 0.646);
    for (drives_all, steepest) in [(true, grip), (false, grip * HALF_BASE / (2.0 * HALF_BASE - grip * height))] {
        for (mut road, share) in roads().flat_map(|it| {
            [(Road::empty(it.hz).with_floor(1.0).sloped(0.97 * steepest), 0.97), (it.sloped(1.03 * steepest), 1.03)]
        }) {
            let car = road.add_sized(test_car(stiff), ([0.8, 0.15, 1.8], MASS), [0.0, height, 0.0], 0.0);
            // A tenth more than the slope takes. The reaction to wheels that spin up faster would load them further.
            let enough = 0.55 * MASS * G * RADIUS * steepest / (1.0 + steepest * steepest).sqrt();
            let [front, rear] = if drives_all { [2500.0; 2] } else { [0.0, enough] };
            road.axles(car, free().drive_torque(front), free().drive_torque(rear));
            road.run(0.5);
            assert_eq!(road.acceleration(car, 1.0).z > 0.0, share < 1.0, "{drives_all} at {share}");
        }
    }
}

#[test]
fn a_locked_tyre_gives_its_sliding_grip_against_the_slip_in_any_direction() {
    for (mut road, angle) in roads().zip([0.4, 0.9, 1.5, 2.5]) {
        let car = road.add(test_car(|it| it.grip(0.9).slide_grip(0.6)), 0.0);
        let (sine, cosine) = math::sin_cos(angle);
        road.sim.set_velocity(car, Vec3::new(sine, 0.0, cosine) * 25.0).unwrap();
        road.axles(car, free().brake_torque(1e4), free().brake_torque(1e4));
        road.run(1.5);
        let expected = road.state(car).velocity.with_y(0.0).normalize() * (-0.6 * G);
        assert!(road.acceleration(car, 0.5).distance(expected) < 0.02 * 0.6 * G);
    }
}

#[test]
fn braking_and_cornering_share_one_ellipse() {
    for (mut road, side) in roads().zip([1.0, 0.5, 0.7, 1.0]) {
        let car = road.add(test_car(|it| stiff(it).side_grip(side)), 35.0);
        road.run(1.0);
        let (mut most, mut before) = (0f32, road.state(car).velocity);
        road.axles(car, free().steer(0.02).brake_torque(750.0), free().brake_torque(400.0));
        road.watch(2.0, |road| {
            let state = road.state(car);
            let felt = state.pose.rotation.conjugate() * (state.velocity - before) * road.hz / (0.8 * G);
            (most, before) = (most.max(Vec3::new(felt.x / side, 0.0, felt.z).length()), state.velocity);
        });
        assert!((0.8..1.02).contains(&most), "{most}");
    }
}

#[test]
fn it_rolls_over_if_it_grips_by_more_than_half_its_track_over_its_height() {
    for (mut road, share) in roads().flat_map(|it| [(Road::empty(it.hz).with_floor(1.0), 0.93), (it, 1.07)]) {
        let height = 1.146;
        let grip = share * HALF_TRACK / height;
        let lower =
            |it: Wheel| Wheel::at(it.position - Vec3::Y * 0.5).radius(RADIUS).width(0.01).grip(grip).slide_grip(grip);
        let car = road.add_sized(test_car(|it| stiff(lower(it))), ([0.8, 0.15, 1.8], MASS), [0.0, height, 0.0], 0.0);
        road.axles(car, free().brake_torque(1e4), free().brake_torque(1e4));
        road.run(0.5);
        road.sim.set_velocity(car, Vec3::X * 30.0).unwrap();
        let mut least = 1f32;
        road.watch(3.0, |road| least = least.min(road.up(car).y));
        assert_eq!(least < 0.5, share > 1.0, "{least}");
    }
}

#[test]
fn a_bump_stop_bears_a_great_load_and_takes_a_fall() {
    for mut road in roads() {
        let car = road.add_sized(test_car(|it| it), ([0.8, 0.05, 1.8], 10.0 * MASS), [0.0, 3.0, 0.0], 0.0);
        let mut lowest = 3f32;
        road.watch(3.0, |road| lowest = lowest.min(road.state(car).pose.position.y));
        assert_near("the height", road.state(car).pose.position.y, 0.35, 0.002);
        assert!(lowest > 0.33 && road.state(car).asleep, "{lowest}");
    }
}

#[test]
fn in_the_air_its_wheels_and_body_keep_their_angular_momentum() {
    for mut road in worlds() {
        let car = road.world.spawn((
            Transform::IDENTITY,
            Body::dynamic().mass(MASS),
            cuboid([0.8, 0.15, 1.8]),
            test_car(|it| it),
        ));
        road.run(1.0 / 30.0);
        road.axles(car, free(), free().drive_torque(90.0));
        road.run(1.0);
        assert_share("the spin", road.wheels(car)[2].spin, 100.0, 0.001);
        assert_share(
            "the pitch rate",
            road.state(car).angular_velocity.x,
            -180.0 / (MASS * (0.15 * 0.15 + 1.8 * 1.8) / 3.0),
            0.001,
        );
    }
}
