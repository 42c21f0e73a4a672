//! Triangles stop things from both sides, unless they are told not to, and closed sensors have an inside.

use sinew_physics::EventKind;

use super::*;

fn box_mesh(half_extents: [f32; 3], turn_over: impl Fn(usize) -> bool) -> Collider {
    let (vertices, mut triangles) = cuboid(half_extents).shape.triangulate();
    triangles
        .iter_mut()
        .enumerate()
        .filter(|&(index, _)| turn_over(index))
        .for_each(|(_, triangle)| triangle.reverse());
    Shape::mesh(&vertices, &triangles).unwrap().into()
}

#[test]
fn the_back_of_a_floor_stops_bodies_unless_it_is_one_sided() {
    let mut misses = Misses::default();
    let floors = [unwelded_grid(8, 0.5, |_, _| 0.0), Shape::heightfield(&[0.0; 81], 9, [4.0, 4.0]).unwrap().into()];
    let upside_down = Isometry::new([0.0; 3], glam::Quat::from_xyzw(1.0, 0.0, 0.0, 0.0));
    for (kind, floor) in floors.into_iter().enumerate() {
        for (speed, (name, collider)) in
            [0.0, 150.0].into_iter().flat_map(|it| solids(0.1).into_iter().map(move |solid| (it, solid)))
        {
            for (one_sided, is_upright) in [(false, true), (false, false), (true, false)] {
                let mut world = World::new(60.0);
                world.add(upside_down, Body::fixed(), floor.clone().one_sided(one_sided));
                let falling = Body::dynamic().velocity([0.0, -speed, 0.0]).locked_translation([true, false, true]);
                let body = world.add([0.05, 0.5, 0.1], falling.locked_rotation([is_upright; 3]), collider.clone());
                let mut has_passed = false;
                world.watch(2.5, |world| has_passed |= world.physics.centre_of_mass(body).unwrap().y < 0.0);
                assert_eq!(has_passed, one_sided, "{name} at {speed} m/s on floor {kind}");
                if is_upright {
                    misses.near((kind, speed, name), world.position(body).y, 0.1, 0.002);
                }
            }
        }
    }
    misses.assert_none();
}

#[test]
fn bodies_slide_off_a_thin_closed_mesh_without_meeting_its_inner_sides() {
    let mut misses = Misses::default();
    for (winding, turned) in [("outwards", [false; 3]), ("inwards", [true; 3]), ("mixed", [true, false, false])] {
        let turn_over = |index: usize| turned[index % 3];
        for (speed, (name, collider)) in
            [0.5, 20.0].into_iter().flat_map(|it| solids(0.2).into_iter().map(move |solid| (it, solid)))
        {
            let mut world = World::new(60.0);
            world.add([0.0, -0.005, 0.0], Body::fixed(), box_mesh([1.0, 0.005, 1.0], turn_over).friction(0.0));
            let sliding = Body::dynamic().velocity([speed, 0.0, 0.0]).locked_rotation([true; 3]);
            let body = world.add([0.5, 0.2, 0.9], sliding, collider);
            world.run(0.45 / speed);
            misses.near((winding, speed, name), world.state(body).velocity.distance(sliding.velocity), 0.0, 0.02);
        }
    }
    misses.assert_none();
}

#[test]
fn a_ball_rests_in_the_middle_of_a_funnel_of_many_sides() {
    let (vertices, triangles) = Shape::cone(1.0, 0.5).unwrap().triangulate();
    let mut world = World::new(60.0);
    let upside_down = Isometry::new([0.0, 0.5, 0.0], glam::Quat::from_xyzw(1.0, 0.0, 0.0, 0.0));
    world.add(upside_down, Body::fixed(), Shape::mesh(&vertices, &triangles).unwrap());
    let body = world.add([0.05, 0.6, 0.0], Body::dynamic().angular_damping(2.0), ball(0.2).friction(0.0));
    world.run(6.0);
    // Each of the 24 sides leans as far as its middle line, which is nearer the axis than the corners are.
    let run = sinew_core::math::sin_cos(std::f32::consts::PI / 24.0).1;
    assert_near(world.position(body).distance(Vec3::Y * 0.2 * (1.0 + run * run).sqrt() / run), 0.0, 0.002);
    assert!(world.state(body).asleep);
}

#[test]
fn a_closed_mesh_senses_what_is_inside_and_an_open_one_only_what_crosses_it() {
    use EventKind::{Enter, Exit};
    let (vertices, triangles) = cuboid([2.0; 3]).shape.triangulate();
    let lidless: Collider = Shape::mesh(&vertices, &triangles[..10]).unwrap().into();
    for (sensor, start, speed, wanted) in [
        (box_mesh([2.0; 3], |_| false), -5.0, 4.0, &[Enter, Exit][..]),
        (box_mesh([2.0; 3], |it| it % 2 == 0), -5.0, 4.0, &[Enter, Exit]),
        (box_mesh([2.0; 3], |_| false), -5.0, 240.0, &[Enter, Exit]),
        (box_mesh([2.0; 3], |_| true), 0.0, 0.0, &[Enter]),
        (lidless, -5.0, 4.0, &[Enter, Exit, Enter, Exit]),
    ] {
        let (mut world, mut events) = (World::new(60.0).weightless(), Vec::new());
        world.add([0.0; 3], Body::fixed(), sensor.sensor(true));
        world.add([start, 0.0, 0.0], Body::dynamic().velocity([speed, 0.0, 0.0]), ball(0.25));
        world.watch(4.0, |world| events.extend(world.physics.events().iter().map(|event| event.kind)));
        assert_eq!(events, wanted, "from {start} m at {speed} m/s");
    }
}
