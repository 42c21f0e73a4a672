//! Round and many-sided faces bear and grip over their whole area.

use sinew_core::math;

use super::*;

fn prism(sides: u32, radius: f32, half_height: f32) -> Shape {
    let ring = (0..sides).map(|side| math::sin_cos(side as f32 * std::f32::consts::TAU / sides as f32));
    let corners: Vec<_> =
        ring.flat_map(|(x, z)| [-half_height, half_height].map(|y| [radius * x, y, radius * z])).collect();
    Shape::hull(&corners).unwrap()
}

#[test]
fn what_lands_flat_near_the_rim_of_a_table_stays_there() {
    let mut misses = Misses::default();
    for size in [0.1, 1.0, 100.0] {
        for (table, shape) in
            [("round", Shape::cylinder(size, 0.25 * size).unwrap()), ("prism", prism(24, size, 0.25 * size))]
        {
            let mut world = World::new(60.0).tuned(|settings| settings.gravity *= size.min(1.0));
            world.add([0.0, -0.25 * size, 0.0], Body::fixed(), shape);
            let things = [cube(0.05 * size), Shape::cylinder(0.06 * size, 0.05 * size).unwrap().into()];
            let dropped: Vec<_> = (0..14)
                .map(|place| {
                    let at = math::rotation_about(Vec3::Y, 0.44 * place as f32) * Vec3::X * 0.9 * size;
                    (
                        at,
                        world.add(
                            at + Vec3::Y * (0.05 * size + size.min(1.0)),
                            Body::dynamic(),
                            things[place % 2].clone(),
                        ),
                    )
                })
                .collect();
            world.run(2.0);
            for (place, (at, body)) in dropped.into_iter().enumerate() {
                misses.near(
                    (size, table, place),
                    world.position(body).distance(at + Vec3::Y * 0.05 * size),
                    0.0,
                    0.005 * size,
                );
            }
        }
    }
    misses.assert_none();
}

/// Under even pressure the torque is friction times weight times the mean distance over the area.
#[test]
fn twisting_is_resisted_as_under_even_pressure() {
    let mut misses = Misses::default();
    let rectangle = |a: f32, b: f32| {
        let diagonal = (a * a + b * b).sqrt();
        (diagonal + a * a / (2.0 * b) * math::ln((b + diagonal) / a) + b * b / (2.0 * a) * math::ln((a + diagonal) / b))
            / 3.0
    };
    let hexagon = 0.3 * (1.0 / 3.0 + math::ln(3.0) / 4.0);
    let lying = Isometry::new([0.0; 3], math::rotation_about(Vec3::X, std::f32::consts::FRAC_PI_2));
    let faces = [
        ("disc", Shape::cylinder(0.3, 0.05).unwrap(), 0.2),
        ("cone", Shape::cone(0.3, 0.05).unwrap(), 0.2),
        ("square", cuboid([0.3, 0.05, 0.3]).shape, rectangle(0.3, 0.3)),
        ("plank", cuboid([0.5, 0.05, 0.1]).shape, rectangle(0.5, 0.1)),
        ("hexagon", prism(6, 0.3, 0.05), hexagon),
        ("line", Shape::compound([(lying, Shape::capsule(0.05, 0.4).unwrap())]).unwrap(), 0.2),
    ];
    for (floor, (name, shape, mean_distance)) in
        ["box", "mesh"].into_iter().flat_map(|floor| faces.clone().map(|it| (floor, it)))
    {
        let mut world = if floor == "box" { World::with_floor(60.0) } else { World::new(60.0) };
        if floor == "mesh" {
            world.add([0.1, 0.0, 0.05], Body::fixed(), unwelded_grid(4, 1.0, |_, _| 0.0));
        }
        let body = world.add([0.0, 0.05, 0.0], Body::dynamic().mass(1.0).inertia([0.2; 3]), shape);
        world.run(0.2);
        world.physics.set_angular_velocity(body, [0.0, 8.0, 0.0]).unwrap();
        world.run(0.5);
        let torque = 0.2 * (8.0 - world.state(body).angular_velocity.y) / 0.5;
        misses.near((floor, name), torque / (0.6 * GRAVITY), mean_distance, 0.05 * mean_distance);
    }
    misses.assert_none();
}
