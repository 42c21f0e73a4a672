use std::f32::consts::PI;

use sinew_core::glam::{Mat3, Vec3};
use sinew_core::{Isometry, Random};
use sinew_water::{Buoyancy, Floater, Load, Memory, Sea, Solid};

use crate::assert_near;

/// On a body that is too heavy to yield.
fn load(sea: Sea, solid: &Solid, pose: Isometry, velocity: Vec3) -> Load {
    let body = Floater {
        centre: pose.position,
        velocity,
        angular_velocity: Vec3::ZERO,
        inverse_mass: Vec3::ZERO,
        inverse_inertia: Mat3::ZERO,
        gravity: Vec3::Y * -9.81,
    };
    let water = sea.build().unwrap();
    Buoyancy::default().load(&water, &body, [(pose, solid)], 1e-3, &mut Memory::default()).unwrap_or_default()
}

/// Whether a point is inside a true shape.
type Inside = fn(Vec3) -> bool;

#[test]
fn wet_volume_and_centroid_match_a_count_of_points_for_every_shape() {
    let corners = [Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::Z].map(|corner| corner - 0.24);
    let shapes: [(_, Inside); 6] = [
        (Solid::sphere(0.8), |point| point.length() < 0.8),
        (Solid::cuboid([0.7, 0.3, 0.5]), |point| point.abs().cmplt(Vec3::new(0.7, 0.3, 0.5)).all()),
        (Solid::capsule(0.4, 0.5), |point| point.with_y((point.y.abs() - 0.5).max(0.0)).length() < 0.4),
        (Solid::cylinder(0.5, 0.7), |point| point.y.abs() < 0.7 && point.with_y(0.0).length() < 0.5),
        (Solid::cone(0.6, 0.6), |point| point.y > -0.6 && point.with_y(0.0).length() < (0.6 - point.y) / 2.0),
        (Solid::mesh(&corners, &[[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]]), |point| {
            point.min_element() > -0.24 && point.element_sum() < 0.28
        }),
    ];
    let mut random = Random::new(3);
    for (solid, inside) in shapes {
        let solid = solid.unwrap();
        for height in [-3.0, -0.2, 0.0, 0.1] {
            let pose = Isometry::new([5.0, height, -2.0], random.rotation());
            let points = (0..1_000_000)
                .map(|index| Vec3::new((index % 100) as f32, (index / 100 % 100) as f32, (index / 10_000) as f32));
            let points = points.map(|steps| (steps - 49.5) * 0.02).filter(|&point| inside(point));
            let wet: Vec<_> =
                points.map(|point| pose.transform_point(point).as_dvec3()).filter(|point| point.y < 0.0).collect();
            let found = load(Sea::new(), &solid, pose, Vec3::ZERO);
            assert_near(found.volume, wet.len() as f64 * 8e-6, 0.012 * f64::from(solid.volume()));
            let centroid = wet.iter().sum::<sinew_core::glam::DVec3>() / wet.len() as f64;
            assert_near(found.centroid.distance(centroid.as_vec3()), 0.0, 0.01);
            assert!(found.force.distance(Vec3::Y * 9810.0 * found.volume) < 0.1);
        }
    }
}

#[test]
fn drag_is_against_the_waters_own_motion() {
    let (ball, deep) = (Solid::sphere(0.5).unwrap(), Isometry::at(0.0, -5.0, 0.0));
    let carried = load(Sea::new().current([2.0, 0.0]), &ball, deep, Vec3::X * 2.0);
    assert!(carried.force.distance(Vec3::Y * 9810.0 * PI / 6.0) < 0.1);
    let moored = load(Sea::new().current([2.0, 0.0]), &ball, deep, Vec3::ZERO);
    assert_near(moored.force.x, load(Sea::new(), &ball, deep, Vec3::X * -2.0).force.x, 0.01);
    // A pressure of 0.3 ρ (v·n)² on each face gives a ball a drag coefficient of 0.6. Linear drag adds a little.
    assert_near(moored.force.x / (0.5 * 1000.0 * 4.0 * PI / 4.0), 0.6, 0.05);
}
