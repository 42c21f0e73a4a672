//! Bodies that break.

use sinew_core::glam::Vec3;
use sinew_core::{Random, math};
use sinew_physics::{Blow, Body, BodyId, BodyKind, Collider, Physics, Shape};

use crate::ground::run;

fn break_up(physics: &mut Physics, id: BodyId, blow: Blow, strength: f32) -> Option<Vec<BodyId>> {
    let (pose, fragments) = (physics.pose(id).unwrap(), physics.break_body(id, &[blow], strength).unwrap()?);
    Some(fragments.into_iter().map(|it| physics.add_body(pose, it.body, it.colliders).unwrap()).collect())
}

#[test]
fn pieces_weigh_and_move_as_the_whole_did() {
    let hammer = [([0.0, 0.6, 0.0], Shape::cuboid([0.3, 0.1, 0.1])), ([0.0; 3], Shape::cylinder(0.1, 0.5))];
    let hammer = Shape::compound(hammer.map(|(at, shape)| (at, shape.unwrap())));
    let shapes = [Shape::cuboid([1.0, 0.5, 0.02]), Shape::sphere(0.5), Shape::cone(0.4, 0.6), hammer];
    for (seed, shape) in (0..24).zip(shapes.iter().cycle()) {
        let (mut physics, whole) = (Physics::new(), Collider::new(shape.clone().unwrap()).offset([0.2, 0.0, 0.1]));
        let (pieces, velocity, spin) = (whole.fractured(25, seed).unwrap(), Vec3::new(1.0, 2.0, 3.0), Vec3::Z * 4.0);
        let id = physics.add_body([0.0; 3], Body::dynamic().velocity(velocity).angular_velocity(spin), pieces).unwrap();
        let (mass, energy) = (physics.mass(id).unwrap(), physics.kinetic_energy(id).unwrap());
        assert!((mass / (1000.0 * whole.shape.volume()) - 1.0).abs() < 1e-4);

        let mut all = break_up(&mut physics, id, Blow::new(3, [0.0; 3], Vec3::X * 3.0), 1.0).unwrap();
        all.push(id);
        let sum = |of: &dyn Fn(BodyId) -> f32| all.iter().map(|&body| of(body)).sum::<f32>();
        assert!((sum(&|body| physics.mass(body).unwrap()) / mass - 1.0).abs() < 1e-4);
        assert!((sum(&|body| physics.kinetic_energy(body).unwrap()) / energy - 1.0).abs() < 1e-4);
        for axis in 0..3 {
            let momentum = sum(&|body| physics.mass(body).unwrap() * physics.state(body).unwrap().velocity[axis]);
            assert!((momentum / mass - velocity[axis]).abs() < 1e-3);
        }
    }
}

#[test]
fn a_hull_of_points_that_scatter_about_its_faces_has_the_right_volume() {
    let mut random = Random::new(1);
    for scatter in [1e-6, 5e-6, 1e-5, 2e-5, 5e-5, 1e-4] {
        let (ring, _) = Shape::cylinder(0.5, 0.5).unwrap().triangulate();
        let points = Vec::from_iter(ring.iter().map(|&point| point + random.direction() * scatter));
        // A prism on 24 triangles.
        let volume = 12.0 * 0.25 * math::sin(std::f32::consts::TAU / 24.0);
        assert!((Shape::hull(&points).unwrap().volume() / volume - 1.0).abs() < 2e-3, "{scatter}");
    }
}

#[test]
fn pieces_that_are_knocked_off_a_fixed_body_take_what_it_could_not() {
    for body in [Body::fixed(), Body::kinematic()] {
        let mut physics = Physics::new();
        physics.add_body([0.0, -0.5, 0.0], Body::fixed(), [Shape::cuboid([9.0, 0.5, 9.0]).unwrap()]).unwrap();
        let brick = Collider::new(Shape::cuboid([0.25, 0.5, 0.25]).unwrap());
        let id =
            physics.add_body([0.0; 3], body, (0..5).map(|level| brick.clone().offset([0.0, 0.5 + level as f32, 0.0])));
        // Each bond holds 1,000 N·s, so two bricks of 250 kg come off, and one bond takes its part to the rest.
        let pieces =
            break_up(&mut physics, id.unwrap(), Blow::new(4, [0.0, 4.5, 0.0], Vec3::X * 2500.0), 4000.0).unwrap();
        assert_eq!(pieces.len(), 2);
        assert!(pieces.iter().all(|&it| physics.state(it).unwrap().velocity.distance(Vec3::X * 3.0) < 1e-3));
    }
}

#[test]
fn a_bond_holds_up_to_its_strength_and_what_lost_its_support_falls() {
    let mut physics = Physics::new();
    physics.add_body([0.0, -0.5, 0.0], Body::fixed(), [Shape::cuboid([9.0, 0.5, 9.0]).unwrap()]).unwrap();
    let brick = Collider::new(Shape::cuboid([0.25, 0.5, 0.25]).unwrap());
    let column = (0..5).map(|level| brick.clone().offset([0.0, 0.5 + level as f32, 0.0]));
    let id = physics.add_body([0.0; 3], Body::fixed(), column).unwrap();
    // The third brick has two bonds of 0.25 m².
    let blow = |impulse: f32| Blow::new(2, [0.0, 2.5, 0.0], Vec3::X * impulse);
    assert_eq!(break_up(&mut physics, id, blow(49.0), 100.0), None);
    let [struck, top] = break_up(&mut physics, id, blow(51.0), 100.0).unwrap()[..] else { panic!("not two") };
    assert_eq!([id, struck, top].map(|body| physics.colliders(body).unwrap().len()), [2, 1, 2]);
    physics.remove_body(struck).unwrap();
    run(&mut physics, 90);
    assert!((physics.centre_of_mass(top).unwrap().y - 3.0).abs() < 0.01);

    assert_eq!(physics.body(id).unwrap().kind, BodyKind::Static);
    break_up(&mut physics, id, Blow::new(0, [0.0; 3], Vec3::X * 26.0), 100.0).unwrap();
    assert_eq!(physics.body(id).unwrap().kind, BodyKind::Dynamic);
}
