use sinew_core::{SimdLevel, StateHasher, math};

use crate::*;

/// All four kinds in one heap with a crate, under a sheet of several patches.
fn heap(place: DIsometry, workers: Workers) -> Lab {
    let mut lab = Lab { workers, ..Lab::new() }.with_gravity(place.rotation * Vec3::NEG_Y * GRAVITY);
    let at = |x: f32, y: f32, z: f32| place * [x, y, z].into();
    lab.fix(at(0.0, -0.5, 0.0), cuboid([9.0, 0.5, 9.0]));
    let load = lab.drop(at(0.1, 0.9, 0.0), Body::dynamic().mass(5.0), cuboid([0.1; 3]));
    lab.add(at(0.0, 0.25, 0.0), &SoftBody::solid(&ball(0.2)).yield_strain(0.05).events(true), &[]);
    lab.add(at(0.5, 0.3, 0.1), &SoftBody::balloon(&ball(0.2)).cell(0.1).stiffness(3000.0), &[]);
    lab.add(at(0.2, 0.9, 0.0), &SoftBody::rope(&[Vec3::ZERO, Vec3::X]).stiffness(1e3), &[node(0, Holder::Body(load))]);
    lab.add(at(0.0, 0.6, 0.0), &sheet(4.0, 47).stiffness(500.0).tear_strain(0.5).wind(place.rotation * Vec3::X), &[]);
    lab
}

fn hash(lab: &Lab) -> u64 {
    let mut hasher = StateHasher::new();
    lab.physics.hash_into(&mut hasher);
    hasher.add_state(&lab.soft).finish()
}

#[test]
fn the_bits_are_the_same_at_every_level_and_thread_count_and_after_a_restore() {
    let mut first = heap(DIsometry::IDENTITY, Workers::serial());
    first.run(0.35);
    let (mut physics, copy, bytes) =
        (Default::default(), first.soft.clone(), rmp_serde::to_vec_named(&first.soft).unwrap());
    first.physics.save(&mut physics);
    first.run(0.2);
    for workers in SimdLevel::available().map(|level| Workers::serial().simd(level)).chain(Workers::with_threads(3)) {
        let mut lab = heap(DIsometry::IDENTITY, workers);
        lab.run(0.55);
        assert_eq!(hash(&lab), hash(&first), "{}", lab.workers.level());
    }
    let expected = hash(&first);
    for soft in [copy, rmp_serde::from_slice(&bytes).unwrap()] {
        first.physics.restore(&physics);
        first.soft = soft;
        first.run(0.2);
        assert_eq!(hash(&first), expected);
    }
}

#[test]
fn a_heap_falls_alike_far_out_and_under_a_turned_gravity() {
    let far = DIsometry::new([1e7, -3e6, 5e6], math::rotation_from_vector(Vec3::new(1.0, 2.0, 0.5)));
    let [home, away] = [DIsometry::IDENTITY, far].map(|place| {
        let mut lab = heap(place, Workers::serial());
        lab.run(0.4);
        Vec::from_iter(lab.soft.iter().map(|state| place.inverse_transform_point(state.centre_of_mass().0)))
    });
    assert!(home.iter().zip(&away).all(|(a, b)| a.distance(*b) < 0.01), "{home:?} {away:?}");
}
