//! Fast bodies meet where and when geometry says, whatever their size, kind and the tick rate.

use sinew_core::{Random, math};
use sinew_physics::{BodyKind, Joint};

use super::*;

const SIZES: [f32; 3] = [0.005, 0.2, 50.0];

#[test]
fn a_thin_slab_of_any_kind_stops_a_shot() {
    let mut misses = Misses::default();
    let slabs =
        [("awake", Body::dynamic().can_sleep(false)), ("asleep", Body::dynamic()), ("kinematic", Body::kinematic())];
    for ((kind, slab), hz, half) in
        slabs.into_iter().flat_map(|slab| TICK_RATES.into_iter().flat_map(move |hz| SIZES.map(|half| (slab, hz, half))))
    {
        for (phase, (name, collider)) in solids(half).into_iter().enumerate() {
            let (mut world, speed) = (World::new(hz).weightless(), (3000.0 * half).clamp(60.0, 900.0));
            let target = world.add(
                [0.0; 3],
                slab.mass(3.0).locked_translation([true, false, true]).locked_rotation([true; 3]),
                cuboid([4.0 * half, 0.1 * half, 4.0 * half]),
            );
            world.run(1.0);
            assert_eq!(world.state(target).asleep, kind == "asleep");
            let height = 1.1 * half + (1.0 + phase as f32 / 7.0) * speed / hz;
            let railed = Body::dynamic().mass(1.0).locked_translation([true, false, true]);
            let shot = world.add([0.0, height, 0.0], railed.velocity([0.0, -speed, 0.0]), collider);
            world.run(6.0 / hz);
            let (variant, common) =
                ((kind, hz, half, name), if slab.kind == BodyKind::Dynamic { -0.25 * speed } else { 0.0 });
            let mean = 0.25 * world.state(shot).velocity.y + 0.75 * world.state(target).velocity.y;
            misses.near((variant, "common speed"), mean, common, 0.02 * speed);
            misses.near((variant, "side"), (world.position(shot).y - world.position(target).y).signum(), 1.0, 0.0);
        }
    }
    misses.assert_none();
}

#[test]
fn a_fast_wall_takes_a_thin_resting_body_along() {
    for (wall, hz) in
        [Body::kinematic(), Body::dynamic().mass(1e4)].into_iter().flat_map(|it| TICK_RATES.map(|hz| (it, hz)))
    {
        let mut world = World::new(hz).weightless();
        let card = world.add([0.0; 3], Body::dynamic().mass(0.01), cuboid([0.002, 0.05, 0.05]));
        world.run(1.0);
        let wall = world.add([-4.3, 0.0, 0.0], wall.velocity([120.0, 0.0, 0.0]), cuboid([0.005, 0.5, 0.5]));
        world.watch(0.2, |world| assert!(world.position(wall).x < world.position(card).x, "at {hz} Hz"));
    }
}

/// Smooth balls part along the line between their centres as they touch: 30° off the way, if they pass a radius apart.
#[test]
fn a_glancing_blow_pushes_along_the_line_of_centres() {
    let mut misses = Misses::default();
    for (hz, radius, deck) in TICK_RATES
        .into_iter()
        .flat_map(|hz| SIZES.into_iter().flat_map(move |radius| [0.0, 7.0].map(|deck| (hz, radius, deck))))
    {
        for (radii_a_step, phase) in [0.2, 0.9, 3.0].into_iter().flat_map(|it| [0.1, 0.5, 0.9].map(|phase| (it, phase)))
        {
            let (mut world, speed) = (World::new(hz).weightless().sleepless(), (radii_a_step * radius * hz).min(900.0));
            let (smooth, deck) = (ball(radius).friction(0.0), Vec3::new(0.0, deck, 0.0));
            let target = world.add([0.0; 3], Body::dynamic().velocity(deck), smooth.clone());
            let start = [-3f32.sqrt() * radius - (2.0 + phase) * speed / hz, 0.0, -radius];
            world.add(start, Body::dynamic().velocity(deck + Vec3::X * speed), smooth);
            world.run(4.0 / hz);
            let kick = world.state(target).velocity - deck;
            misses.near((hz, radius, deck.y, radii_a_step, phase), math::atan2(kick.z, kick.x).to_degrees(), 30.0, 2.0);
        }
    }
    misses.assert_none();
}

#[test]
fn a_shot_that_lands_on_tiles_slides_on() {
    let mut misses = Misses::default();
    for (phase, (name, collider)) in (0..6).flat_map(|phase| solids(0.1).into_iter().map(move |it| (phase, it))) {
        let mut world = World::new(60.0).weightless();
        for tile in -5..40 {
            world.add([tile as f32 * 0.5, -0.5, 0.0], Body::fixed(), cuboid([0.25, 0.5, 2.0]).friction(0.0));
        }
        let thrown = Body::dynamic().velocity([90.0, -30.0, 0.0]).locked_rotation([true; 3]);
        let shot = world.add([0.0, 0.7 + 0.07 * phase as f32, 0.0], thrown, collider.friction(0.0));
        world.run(0.1);
        misses.near((name, phase, "speed"), world.state(shot).velocity.x, 90.0, 0.9);
        misses.near((name, phase, "way"), world.position(shot).x, 9.0, 0.1);
    }
    misses.assert_none();
}

#[test]
fn a_body_that_is_knocked_to_speed_does_not_pass_the_next() {
    let mut misses = Misses::default();
    for (hz, phase) in TICK_RATES.into_iter().flat_map(|hz| [0.1, 0.4, 0.7].map(|phase| (hz, phase))) {
        let mut world = World::new(hz).weightless();
        let start = -0.1 - (1.0 + phase) * 300.0 / hz;
        let mut row =
            vec![world.add([start, 0.0, 0.0], Body::dynamic().mass(4.0).velocity([300.0, 0.0, 0.0]), cube(0.05))];
        let plate = || cuboid([0.01, 0.2, 0.2]);
        row.extend(
            [0.0, 0.15, 0.4]
                .map(|x| world.add([x, 0.0, 0.0], Body::dynamic().mass(1.0).locked_rotation([true; 3]), plate())),
        );
        world.watch(8.0 / hz, |world| {
            assert!(row.is_sorted_by_key(|&body| world.position(body).x), "at {hz} Hz, phase {phase}");
        });
        let weigh = |of: &dyn Fn(BodyId) -> f32| {
            row.iter().zip([4.0, 1.0, 1.0, 1.0]).map(|(&body, mass)| of(body) * mass).sum::<f32>()
        };
        misses.near((hz, phase, "momentum"), weigh(&|body| world.state(body).velocity.x), 1200.0, 0.1);
        let moment = 4.0 * start + 0.55 + 1200.0 * 8.0 / hz;
        misses.near((hz, phase, "centre of mass"), weigh(&|body| world.position(body).x), moment, 0.01);
    }
    misses.assert_none();
}

#[test]
fn a_whirling_bar_does_not_pass_a_post() {
    let mut random = Random::new(5);
    for (hz, turn_a_step) in TICK_RATES.into_iter().flat_map(|hz| [0.2, 0.6, 1.4, 2.9].map(|turn| (hz, turn))) {
        let mut world = World::new(hz).weightless();
        world.add([0.0, 0.0, -0.8], Body::fixed(), cuboid([0.01, 0.5, 0.01]));
        let pose = Isometry::new([0.0; 3], math::rotation_about(Vec3::Y, random.between(-1.2, 1.2)));
        let pivoted = Body::dynamic().locked_translation([true; 3]).locked_rotation([true, false, true]);
        let bar = world.add(pose, pivoted.angular_velocity([0.0, turn_a_step * hz, 0.0]), cuboid([1.0, 0.02, 0.02]));
        world.watch(20.0 / hz, |world| {
            assert!((world.state(bar).pose.rotation * Vec3::X).x > 0.0, "at {hz} Hz and {turn_a_step} rad a step");
        });
    }
}

#[test]
fn a_stopped_body_takes_its_partners_back_with_it() {
    for phase in [0.1, 0.3, 0.5] {
        let mut world = World::new(60.0).weightless();
        world.add([0.3, 0.0, 0.0], Body::fixed(), cuboid([0.01, 1.0, 1.0]));
        let links = [0.0, -0.2].map(|x| world.add([x, 0.0, 0.0], Body::dynamic().mass(1.0), ball(0.05)));
        world.physics.add_joint(links[0], links[1], Joint::ball([-0.1, 0.0, 0.0])).unwrap();
        // No contact foresees the wall, and only the front link reaches it.
        links.iter().for_each(|&link| world.physics.apply_force(link, [4000.0 + 9000.0 * phase, 0.0, 0.0]).unwrap());
        world.step();
        assert_near(world.position(links[0]).x, 0.24, 0.02);
        assert_near(world.position(links[0]).distance(world.position(links[1])), 0.2, 0.002);
    }
}

#[test]
fn shots_at_both_sides_of_a_loose_plate_are_felt_in_the_same_step() {
    for far_side in [0.0, 1.0] {
        let mut world = World::new(60.0).weightless();
        let slab = Shape::cuboid([0.01, 1.0, 1.0]).unwrap();
        let walls = Shape::compound([0.0, far_side].map(|x| ([x, 0.0, 0.0], slab.clone()))).unwrap();
        let plate = if far_side > 0.0 { walls } else { slab };
        world.add([0.0; 3], Body::dynamic().mass(1000.0), plate);
        let shots = [(-0.3, 120.0), (far_side + 1.2, -120.0)].map(|(x, speed)| {
            world.add([x, 0.0, 0.0], Body::dynamic().mass(1.0).velocity([speed, 0.0, 0.0]), ball(0.05))
        });
        world.step();
        let [left, right] = shots.map(|shot| world.state(shot).velocity.x);
        assert!(left < 1.0 && right > -1.0, "they go on at {left} and {right} m/s");
    }
}

/// A smooth wall that turns at a steady rate flings a bead out along itself.
#[test]
fn a_thin_body_slides_on_along_a_wall_that_turns_into_it() {
    for wall in [Body::kinematic(), Body::dynamic().mass(1e6)] {
        let mut world = World::new(60.0).weightless();
        let turning = wall.angular_velocity([0.0, 0.0, 3.0]);
        let wall = world.add([0.0; 3], turning, cuboid([10.0, 0.01, 1.0]).friction(0.0));
        let thrown = Body::dynamic().velocity([20.0, 0.0, 0.0]).angular_velocity([0.0, 0.0, 3.0]);
        let disc = world.add([0.0, 0.015, 0.0], thrown, Shape::cylinder(0.1, 0.005).unwrap());
        let on_wall = |world: &World| world.state(wall).pose.inverse_transform_point(world.position(disc));
        world.watch(0.3, |world| assert!(on_wall(world).y > 0.0));
        let sinh = 0.5 * (math::exp(0.9) - math::exp(-0.9));
        assert_near(on_wall(&world).x, 20.0 / 3.0 * sinh, 0.3);
    }
}

#[test]
fn a_needle_does_not_dive_under_the_far_side_of_a_valley() {
    for phase in 0..8 {
        let mut world = World::new(60.0).weightless();
        world.add([0.0; 3], Body::fixed(), unwelded_grid(4, 1.0, |x, _| 0.5 * x.max(0.0)).friction(0.0));
        let sliding = Body::dynamic().velocity([6.0, 0.0, 0.0]);
        let needle = world.add([-0.5 - 0.0125 * phase as f32, 0.004, 0.5], sliding, cuboid([0.004, 0.004, 0.2]));
        world.watch(0.3, |world| {
            let at = world.position(needle);
            assert!(at.y > 0.5 * at.x.max(0.0), "{at} in phase {phase}");
        });
    }
}

#[test]
fn bodies_that_start_in_one_place_come_apart() {
    let mut misses = Misses::default();
    for half in [0.005, 0.2] {
        for (name, collider) in solids(half).into_iter().filter(|&(name, _)| name != "compound") {
            let mut world = World::new(60.0).weightless().sleepless();
            let [a, b] = [0, 1].map(|_| world.add([1.0, 2.0, 3.0], Body::dynamic(), collider.clone()));
            world.run(2.0);
            let gap = world.physics.distance(a, b).unwrap().unwrap().distance;
            misses.near((half, name), gap.min(0.0), 0.0, 0.02 * half);
        }
    }
    misses.assert_none();
}

#[test]
fn a_crowd_that_starts_in_one_place_spreads_in_every_direction() {
    let mut misses = Misses::default();
    for (name, collider) in [("balls", ball(0.3)), ("cubes", cube(0.3))] {
        let mut world = World::new(60.0).weightless();
        let crowd: Vec<_> = (0..12).map(|_| world.add([0.0; 3], Body::dynamic(), collider.clone())).collect();
        world.run(0.25);
        let spread = crowd.iter().map(|&body| world.position(body).abs()).sum::<Vec3>();
        misses.near(name, spread.min_element() / spread.max_element(), 1.0, 0.8);
    }
    misses.assert_none();
}
