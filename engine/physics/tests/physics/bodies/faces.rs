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
