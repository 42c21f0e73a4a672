//! What is in equilibrium stays there.

use sinew_core::math;

use super::*;

#[test]
fn columns_stand_at_any_size_and_tick_rate() {
    let mut misses = Misses::default();
    for (hz, half, count) in
        [(60.0, 0.5, 20), (30.0, 0.5, 20), (240.0, 0.5, 20), (60.0, 0.25, 20), (60.0, 0.1, 12), (60.0, 2.0, 25)]
    {
        for (name, collider) in solids(half).into_iter().filter(|(name, _)| ["box", "hull", "cylinder"].contains(name))
        {
            let count = if name == "cylinder" { count / 2 } else { count };
            let mut world = World::with_floor(hz).sleepless();
            let place = |level: u32| {
                Vec3::new((level % 3) as f32 * 0.02, (2 * level + 1) as f32, (level % 2) as f32 * 0.02) * half
            };
            let twist =
                |level: u32| math::rotation_about(Vec3::Y, if name == "cylinder" { level as f32 * 0.4 } else { 0.0 });
            let levels = (0..count)
                .map(|level| world.add(Isometry::new(place(level), twist(level)), Body::dynamic(), collider.clone()));
            let top = levels.fold(None, |_, body| Some(body)).unwrap();
            world.run(15.0);
            let (moved, variant) = (world.position(top) - place(count - 1), (hz, half, name));
            misses.near((variant, "sag"), moved.y / (2.0 * half * count as f32), 0.0, 0.012);
            misses.near((variant, "lean"), moved.with_y(0.0).length(), 0.0, 0.1 * half + 0.01);
            misses.near((variant, "speed"), world.state(top).velocity.length(), 0.0, 0.03);
        }
    }
    misses.assert_none();
}

#[test]
fn a_twisted_column_stands_upright() {
    let mut world = World::with_floor(60.0).sleepless();
    let pose = |level: f32| Isometry::new([0.0, 0.25 + 0.5 * level, 0.0], math::rotation_about(Vec3::Y, 0.1 * level));
    let levels: Vec<_> = (0..20).map(|level| world.add(pose(level as f32), Body::dynamic(), cube(0.25))).collect();
    world.run(15.0);
    assert_near(math::angle_between(world.position(levels[19]), Vec3::Y).to_degrees(), 0.0, 0.1);
}

#[test]
fn a_heavy_body_rests_on_one_a_hundredth_of_its_mass() {
    let mut misses = Misses::default();
    for (hz, half) in [(60.0, 0.5), (30.0, 0.5), (240.0, 0.25), (60.0, 0.2), (60.0, 1.5)] {
        for (name, collider) in solids(half).into_iter().filter(|(name, _)| ["box", "hull", "cylinder"].contains(name))
        {
            let mut world = World::with_floor(hz).sleepless();
            let light = world.add([0.0, half, 0.0], Body::dynamic().mass(1.0), collider.clone());
            let heavy = world.add([0.1 * half, 3.0 * half, 0.0], Body::dynamic().mass(100.0), collider);
            world.run(8.0);
            misses.near((hz, half, name, "light"), world.position(light).distance(Vec3::Y * half), 0.0, 0.025);
            misses.near(
                (hz, half, name, "heavy"),
                world.position(heavy).distance(Vec3::new(0.1, 3.0, 0.0) * half),
                0.0,
                0.06,
            );
            misses.near((hz, half, name, "speed"), world.state(heavy).velocity.length(), 0.0, 0.03);
        }
    }
    misses.assert_none();
}

#[test]
fn a_column_that_is_out_of_balance_falls() {
    let mut world = World::with_floor(60.0);
    // The five boxes above the lowest have their centre of mass 5 cm beyond its edge.
    let levels =
        (0..6).map(|level| world.add([level as f32 * 0.55 / 3.0, level as f32 + 0.5, 0.0], Body::dynamic(), cube(0.5)));
    let top = levels.fold(None, |_, body| Some(body)).unwrap();
    world.run(6.0);
    assert!(world.position(top).y < 2.0);
}

#[test]
fn a_body_with_more_contacts_than_colours_carries_them_all() {
    let mut world = World::with_floor(60.0);
    world.add([0.0, 0.25, 0.0], Body::dynamic(), cuboid([6.0, 0.25, 6.0]));
    let places = (0..100).map(|index| Vec3::new((index % 10) as f32 - 4.5, 0.75, (index / 10) as f32 - 4.5));
    let loads: Vec<_> = places.map(|place| (world.add(place, Body::dynamic(), cube(0.25)), place)).collect();
    world.run(2.0);
    assert!(
        loads.iter().all(|&(load, place)| world.position(load).distance(place) < 0.002 && world.state(load).asleep)
    );
}

#[test]
fn a_small_box_stands_near_the_rim_of_a_cylinder_and_far_out_on_a_huge_floor() {
    let mut world = World::new(60.0).sleepless();
    world.add([0.0, -0.5, 0.0], Body::fixed(), Shape::cylinder(3.0, 0.5).unwrap());
    world.add([2000.0, -50.0, 0.0], Body::fixed(), cuboid([500.0, 50.0, 500.0]));
    let mut resting = vec![([1.8, 0.1, 1.9], cube(0.1)), ([-2.5, 0.1, 0.6], cube(0.1))];
    resting.extend((0..).zip(solids(0.1)).map(|(row, (_, collider))| ([2400.0, 0.1, row as f32], collider)));
    let bodies: Vec<_> =
        resting.into_iter().map(|(place, collider)| (world.add(place, Body::dynamic(), collider), place)).collect();
    world.run(3.0);
    let mut misses = Misses::default();
    for (body, place) in bodies {
        misses.near(place, world.position(body).distance(place.into()), 0.0, 0.002);
    }
    misses.assert_none();
}
