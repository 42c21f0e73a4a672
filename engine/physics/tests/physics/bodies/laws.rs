//! Hard contacts, impacts, free spin and sleep, against closed forms.

use glam::{Quat, Vec3};
use sinew_core::Isometry;
use sinew_physics::{Body, Joint, Shape};

use super::{GRAVITY, Misses, TICK_RATES, World, ball, cube, cuboid};

#[test]
fn a_column_sinks_under_a_hundredth_at_any_size_and_under_any_top() {
    let mut misses = Misses::default();
    for (hz, half, top) in TICK_RATES.into_iter().flat_map(|hz| [(hz, 0.025, 1.0), (hz, 0.5, 1.0), (hz, 0.25, 1000.0)])
    {
        let mut world = World::with_floor(hz).sleepless();
        let height = |index: usize| half * (2 * index + 1) as f32;
        let mass = |index: usize| if index == 11 { top } else { 1.0 };
        let boxes = (0..12).map(|it| world.add([0.0, height(it), 0.0], Body::dynamic().mass(mass(it)), cube(half)));
        let last = boxes.collect::<Vec<_>>()[11];
        world.run(2.0);
        misses.near((hz, half, top), world.position(last).y, height(11), 0.01 * height(11));
    }
    misses.assert_none();
}

#[test]
fn a_heavy_crate_stays_on_a_light_one_among_a_thousand_other_bodies() {
    let mut world = World::with_floor(60.0).sleepless();
    for index in 0..1000 {
        world.add([5.0 + (index % 32) as f32, 0.25, (index / 32) as f32], Body::dynamic(), cube(0.25));
    }
    world.add([0.0, 0.25, 0.0], Body::dynamic().mass(1.0), cube(0.25));
    let heavy = world.add([0.0, 0.75, 0.0], Body::dynamic().mass(1000.0), cube(0.25));
    world.run(1.0);
    assert!(world.position(heavy).distance(Vec3::Y * 0.75) < 0.005, "{}", world.position(heavy));
}

#[test]
fn more_sub_steps_make_soft_contacts_stiffer() {
    let [few, many] = [4, 16].map(|count| {
        let mut world = World::with_floor(60.0).sleepless().tuned(|settings| settings.sub_steps = Some(count));
        let boxes = [1.0, 3.0, 5.0].map(|height| world.add([0.0, height, 0.0], Body::dynamic(), cube(1.0)));
        world.run(2.0);
        5.0 - world.position(boxes[2]).y
    });
    assert!(many < few / 8.0, "{few} m with 4, and {many} m with 16");
}

#[test]
fn a_blow_passes_along_a_row_of_elastic_balls() {
    let mut misses = Misses::default();
    for (hz, gap) in TICK_RATES.into_iter().flat_map(|hz| [(hz, 0.0), (hz, 0.002)]) {
        let mut world = World::new(hz).weightless();
        let elastic = || ball(0.05).restitution(1.0);
        let striker = world.add([-0.33, 0.0, 0.0], Body::dynamic().velocity([4.0, 0.0, 0.0]), elastic());
        let row: Vec<_> =
            (0..6).map(|it| world.add([it as f32 * (0.1 + gap), 0.0, 0.0], Body::dynamic(), elastic())).collect();
        world.run(0.3);
        for &id in row.iter().chain([&striker]) {
            misses.near((hz, gap, id), world.state(id).velocity.x, if id == row[5] { 4.0 } else { 0.0 }, 0.04);
        }
    }
    misses.assert_none();
}

#[test]
fn a_square_hit_leaves_no_spin_and_no_rebound() {
    let mut misses = Misses::default();
    for (hz, speed) in TICK_RATES.into_iter().flat_map(|hz| [(hz, 3.0), (hz, 120.0)]) {
        let mut world = World::with_floor(hz).weightless();
        let slab = world.add([0.0, 0.73, 0.0], Body::dynamic().velocity([0.0, -speed, 0.0]), cuboid([0.3, 0.1, 0.2]));
        world.run(0.4);
        let state = world.state(slab);
        misses.near((hz, speed), state.velocity.length() + 0.3 * state.angular_velocity.length(), 0.0, 0.002 * speed);
    }
    misses.assert_none();
}

#[test]
fn a_free_body_keeps_its_angular_momentum_and_energy_at_any_spin() {
    let mut misses = Misses::default();
    let half = Vec3::new(0.2, 0.01, 0.04);
    let moments = Vec3::splat(half.length_squared()) - half * half;
    for (hz, speed) in TICK_RATES.into_iter().flat_map(|hz| [(hz, 2.0), (hz, 60.0), (hz, 900.0)]) {
        let mut world = World::new(hz).weightless();
        let spin = Vec3::new(0.1, 1.0, 0.05) * speed;
        let plank = world.add([0.0; 3], Body::dynamic().angular_velocity(spin), cuboid(half));
        world.run(3.0);
        let (state, first) = (world.state(plank), moments * spin);
        let momentum = state.pose.rotation * (moments * (state.pose.rotation.conjugate() * state.angular_velocity));
        misses.near((hz, speed, "momentum"), momentum.distance(first) / first.length(), 0.0, 0.002);
        misses.near((hz, speed, "energy"), momentum.dot(state.angular_velocity) / first.dot(spin), 1.0, 0.02);
    }
    misses.assert_none();
}

#[test]
fn a_body_on_locked_axes_has_its_true_moment_about_the_free_one() {
    let (half, tilt) = (Vec3::new(1.0, 0.05, 0.1), sinew_core::math::rotation_about(Vec3::Z, 0.8));
    let axis = tilt.conjugate() * Vec3::Y;
    let moment = (Vec3::splat(half.length_squared()) - half * half).dot(axis * axis);
    let mut world = World::new(60.0).weightless();
    let body = Body::dynamic().mass(3.0).locked_rotation([true, false, true]);
    let bar = world.add(Isometry::new([0.0; 3], tilt), body, cuboid(half));
    world.physics.apply_angular_impulse(bar, Vec3::Y).unwrap();
    world.physics.apply_torque(bar, Vec3::Y * 60.0).unwrap();
    world.step();
    assert!((world.state(bar).angular_velocity.y * moment - 2.0).abs() < 1e-3);
}

#[test]
fn a_slow_pendulum_does_not_fall_asleep_at_its_turning_point() {
    let (length, reach) = (20.0, 0.08);
    let mut world = World::new(60.0);
    let at = Vec3::new(reach, -(length * length - reach * reach).sqrt(), 0.0);
    let bob = world.add(Isometry::new(at, Quat::IDENTITY), Body::dynamic(), Shape::sphere(0.3).unwrap());
    world.physics.add_joint(None, bob, Joint::rope(Vec3::ZERO, at, length)).unwrap();
    world.run(std::f32::consts::TAU * (length / GRAVITY).sqrt() * 1.5);
    assert!((world.position(bob).x + reach).abs() < 0.1 * reach, "{}", world.position(bob));
}
