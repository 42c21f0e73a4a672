use sinew_core::glam::Quat;
use sinew_core::{Isometry, math};
use sinew_physics::{Collider, Filter, Material, Walker};
use sinew_soft::Partner;

use crate::*;

fn solids(size: f32) -> Vec<Shape> {
    let tetrahedron =
        [[1.0, 1.0, 1.0], [1.0, -1.0, -1.0], [-1.0, 1.0, -1.0], [-1.0, -1.0, 1.0]].map(|it| Vec3::from(it) * size);
    let pair = [-0.6, 0.6].map(|x| ([x * size, 0.0, 0.0], ball(0.7 * size)));
    let rounded = [Shape::capsule(0.6 * size, size), Shape::cylinder(size, size), Shape::cone(size, size)];
    let others = [Shape::hull(&tetrahedron), Shape::compound(pair)];
    rounded.into_iter().chain(others).map(Result::unwrap).chain([ball(size), cuboid([size; 3])]).collect()
}

pub(crate) fn kinds() -> [SoftBody; 4] {
    let rope = SoftBody::rope(&[[-0.5, 0.0, 0.0], [0.5, 0.0, 0.0]]).segments(10).stiffness(1e4);
    [rope, sheet(1.0, 8), SoftBody::solid(&cuboid([0.2; 3])).cell(0.1), SoftBody::balloon(&ball(0.2)).cell(0.08)]
}

/// How many edges pass through triangles that they are no part of.
fn crossings(lab: &Lab) -> usize {
    let corners = |state: &SoftState| {
        let points = lab.points(state.id());
        Vec::from_iter(state.triangles().iter().map(|it| it.map(|corner| points[corner as usize].as_dvec3())))
    };
    let all = Vec::from_iter(lab.soft.iter().flat_map(corners));
    let volume = |a: DVec3, b: DVec3, c: DVec3, d: DVec3| (b - a).cross(c - a).dot(d - a);
    let pierces = |[p, q]: [DVec3; 2], [a, b, c]: [DVec3; 3]| {
        let sides = [volume(p, q, a, b), volume(p, q, b, c), volume(p, q, c, a)];
        ![a, b, c].iter().any(|it| [p, q].contains(it))
            && volume(a, b, c, p) * volume(a, b, c, q) < 0.0
            && (sides.iter().all(|&it| it > 0.0) || sides.iter().all(|&it| it < 0.0))
    };
    let edges = all.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
    edges
        .map(|edge| all.iter().filter(|it| it[0].distance_squared(edge[0]) < 0.25 && pierces(edge, **it)).count())
        .sum()
}

#[test]
fn a_coarse_sheet_catches_every_shape_by_its_faces_though_they_are_smaller_than_those() {
    for (index, shape) in solids(0.1).into_iter().enumerate() {
        let mut lab = Lab::new();
        lab.add([0.0; 3], &sheet(2.0, 4).mass(2.0).linear_damping(1.0), &rim(2.0));
        let pose = Isometry::new([0.13, 1.0, 0.21], math::rotation_from_vector(Vec3::new(0.5, 0.2, 0.9)));
        let body = lab.drop(pose, Body::dynamic().mass(5.0).linear_damping(2.0).angular_damping(2.0), shape);
        let heights = lab.watch(8.0, |lab| lab.position(body).y);
        assert!(least(heights.iter().copied()) > -0.5, "shape {index} fell to {}", least(heights));
        assert!(
            lab.physics.state(body).unwrap().velocity.length() < 0.05,
            "shape {index} {:?}",
            lab.physics.state(body)
        );
    }
}

#[test]
fn each_kind_stays_out_of_every_shape() {
    let bumps =
        Vec::from_iter((0..441).map(|it| 0.1 * math::sin((it % 21) as f32) * math::cos(0.8 * (it / 21) as f32)));
    let (vertices, triangles) = Shape::cone(0.4, 0.2).unwrap().triangulate();
    let surfaces = [Shape::heightfield(&bumps, 21, [6.0; 2]), Shape::mesh(&vertices, &triangles)].map(Result::unwrap);
    for (index, shape) in solids(0.2).into_iter().chain(surfaces).enumerate() {
        for body in kinds() {
            let mut lab = Lab::new();
            lab.fix([0.0, -1.0, 0.0], cuboid([20.0, 0.5, 20.0]));
            let obstacle = lab.fix([0.03, 0.0, 0.02], shape.clone());
            let id = lab.add([0.0, 0.8, 0.0], &body, &[]);
            let is_obstacle = |it: sinew_physics::ColliderId| it.body == obstacle;
            let deepest = lab.watch(1.5, |lab| {
                let (points, filter) = (lab.points(id), Filter::new().predicate(&is_obstacle));
                let middles =
                    lab.get(id).triangles().iter().map(|it| it.iter().map(|&it| points[it as usize] / 3.0).sum());
                let depth = |point: Vec3| match index {
                    0..7 => lab.physics.closest_point(point, 0.0, &filter).unwrap().map_or(0.0, |hit| -hit.distance),
                    7 => lab.physics.cast_ray(point, Vec3::Y, 1.0, &filter).unwrap().map_or(0.0, |hit| hit.distance),
                    _ => (0.2 - point.y)
                        .min(point.y + 0.2)
                        .min(0.7 * (0.2 - point.y - (point - Vec3::new(0.03, point.y, 0.02)).length())),
                };
                most(points.iter().copied().chain(middles).map(depth))
            });
            assert!(most(deepest) < 0.005, "{:?} on shape {index}", body.kind());
        }
    }
}

#[test]
fn momentum_is_kept_in_blows_between_all_kinds_and_rigid_bodies() {
    for (index, first) in kinds().into_iter().enumerate() {
        for second in kinds().into_iter().skip(index).map(Some).chain([None]) {
            let mut lab = Lab::new().with_gravity([0.0; 3]);
            let target = lab.add([0.0; 3], &first, &[]);
            let pose = Isometry::new([0.07, 0.8, 0.0], math::rotation_from_vector(Vec3::new(0.1, 1.2, 0.0)));
            let bodies = Vec::from_iter(match &second {
                Some(second) => (lab.add(pose, &second.clone().velocity([0.0, -3.0, 0.0]), &[]), None).1,
                None => Some(lab.drop(pose, Body::dynamic().mass(3.0).velocity([0.0, -3.0, 0.0]), cuboid([0.1; 3]))),
            });
            let before = lab.momentum(&bodies);
            lab.run(1.0);
            let (after, name) = (lab.momentum(&bodies), (first.kind(), second.map(|it| it.kind())));
            assert!(after[0].distance(before[0]) < 1e-4 * before[0].length(), "{name:?}");
            // As the moment of its momentum about a point 1 cm away.
            assert!(after[1].distance(before[1]) < 0.01 * before[0].length(), "{name:?}");
            assert!(lab.get(target).velocity().y < -1e-3, "{name:?} missed");
        }
    }
}

#[test]
fn glancing_blows_on_what_is_floppy_and_viscous_keep_the_angular_momentum() {
    let mut random = sinew_core::Random::new(2);
    for (index, body) in kinds().into_iter().cycle().take(12).enumerate() {
        let mut lab = Lab::new().with_gravity([0.0; 3]);
        lab.add(Isometry::new([0.0; 3], random.rotation()), &body.damping(0.005), &[]);
        let (start, velocity) = (Vec3::new(0.12, 0.7, 0.0), Vec3::NEG_Y * 6.0);
        let bodies = [lab.drop(start, Body::dynamic().mass(2.0).velocity(velocity), ball(0.15))];
        lab.add(Isometry::new([-1.3, 0.1, 0.0], random.rotation()), &kinds()[0].clone().velocity(Vec3::X * 5.0), &[]);
        let before = lab.momentum(&bodies)[1];
        lab.run(1.0);
        let change = lab.momentum(&bodies)[1].distance(before) / before.length();
        assert!(change < 0.01, "blow {index} changes it by {change}");
    }
}

#[test]
fn a_spinning_jelly_keeps_its_spin() {
    let mut lab = Lab::new().with_gravity([0.0; 3]);
    let id = lab.add([0.0; 3], &kinds()[2], &[]);
    lab.soft.set_velocities(id, |_, position, _| Vec3::new(3.0, 10.0, 0.0).cross(position)).unwrap();
    let before = lab.momentum(&[])[1];
    lab.run(10.0);
    assert_within(lab.momentum(&[])[1].dot(before), before.length_squared(), 0.002);
}

#[test]
fn fast_things_do_not_pass_through() {
    for (hz, speed) in [(30.0, 30.0), (60.0, 100.0), (60.0, 300.0)] {
        let mut lab = Lab::at(hz).with_gravity([0.0; 3]);
        lab.add([0.0; 3], &sheet(2.0, 10).mass(8.0).stiffness(2e5), &rim(2.0));
        let bullet = lab.drop([0.03, 7.0, 0.07], Body::dynamic().mass(0.02).velocity(Vec3::NEG_Y * speed), ball(0.02));
        let lowest = least(lab.watch(0.5, |lab| lab.position(bullet).y));
        assert!(lowest > -0.5, "a bullet at {speed} m/s reached {lowest}");

        let plane = Shape::mesh(&[[-99.0, 0.0, -99.0], [0.0, 0.0, 99.0], [99.0, 0.0, -99.0]], &[[0, 1, 2]]).unwrap();
        for (wall, body) in
            [plane, cuboid([99.0, 0.005, 99.0])].into_iter().flat_map(|it| kinds().map(|body| (it.clone(), body)))
        {
            let mut lab = Lab::at(hz);
            lab.fix([0.0; 3], wall);
            let id = lab.add([0.0, 3.0, 0.0], &body.clone().velocity(Vec3::NEG_Y * speed.min(100.0)), &[]);
            let lowest =
                least(lab.watch(1.0, |lab| lab.centre(id).y).into_iter().chain(lab.points(id).iter().map(|it| it.y)));
            assert!(lowest > 0.0, "{:?} at {speed} m/s reached {lowest}", body.kind());
        }
    }
}

#[test]
fn friction_holds_below_its_angle_and_brakes_by_coulombs_law_above_it_on_boxes_and_meshes_alike() {
    for (slope, floor) in [0.3, 0.8]
        .into_iter()
        .flat_map(|it| [(it, cuboid([9.0, 0.5, 9.0])), (it, Shape::heightfield(&[0.5; 3600], 60, [18.0; 2]).unwrap())])
    {
        for body in [kinds()[0].clone(), kinds()[1].clone(), SoftBody::solid(&cuboid([0.3, 0.05, 0.3])).cell(0.1)] {
            let (sine, cosine) = math::sin_cos(math::atan2(slope, 1.0));
            let mut lab = Lab::new().with_gravity([GRAVITY * sine, -GRAVITY * cosine, 0.0]);
            lab.physics
                .add_body(
                    [0.0, -0.5, 0.0],
                    Body::fixed(),
                    [Collider::new(floor.clone()).material(Material::default().friction(0.5))],
                )
                .unwrap();
            let id = lab.add([0.0, 0.06, 0.0], &body.friction(0.5), &[]);
            lab.run(0.7);
            let (start, speed) = (lab.centre(id).x, lab.get(id).velocity().x);
            lab.run(1.0);
            match slope < 0.5 {
                true => assert!((lab.centre(id).x - start).abs() < 1e-3),
                false => assert_within(lab.get(id).velocity().x - speed, GRAVITY * (sine - 0.5 * cosine), 0.03),
            }
        }
    }
}

#[test]
fn a_sheet_that_is_dropped_in_a_heap_ends_with_no_crossed_triangles() {
    for (cells, tilt, thickness) in [(24, 1.45, 0.01), (32, 1.55, 0.01), (24, 1.3, 0.002), (20, 1.55, 0.002)] {
        let mut lab = Lab::new().with_floor();
        lab.fix([0.1, 0.1, 0.0], ball(0.15));
        let pose = Isometry::new([0.0, 1.3, 0.0], math::rotation_from_vector(Vec3::new(tilt, 0.0, 0.3)));
        let id = lab.add(pose, &sheet(1.5, cells).stiffness(1000.0).thickness(thickness), &[]);
        lab.run(4.0);
        let (points, triangles) = (lab.points(id), lab.get(id).triangles());
        let corners = triangles.iter().map(|it| it.map(|corner| points[corner as usize]));
        let upwards = corners.filter(|&[a, b, c]| (b - a).cross(c - a).y > 0.0).count() as f32 / triangles.len() as f32;
        assert!((0.15..0.85).contains(&upwards), "it is hardly folded over: {upwards}");
        assert_eq!(crossings(&lab), 0);
    }
}

#[test]
fn a_heap_stays_uncrossed_on_any_ground_when_something_heavy_falls_on_it() {
    let bumps = Vec::from_iter((0..441).map(|it| 0.5 + 0.03 * math::sin(it as f32)));
    let grounds = [cuboid([9.0, 0.5, 9.0]), Shape::heightfield(&bumps, 21, [8.0; 2]).unwrap()];
    let mut random = sinew_core::Random::new(1);
    for index in 0..8 {
        let mut lab = Lab::at([30.0, 60.0, 144.0][index % 3]);
        lab.fix([0.0, -0.5, 0.0], grounds[index % 2].clone());
        let turn = Vec3::new(random.between(1.2, 1.57), 0.0, random.between(0.0, 0.8));
        let cloth = sheet(1.5, 12 + random.below(8) as u32).stiffness(random.between(300.0, 1500.0));
        lab.add(Isometry::new([0.0, random.between(1.3, 3.3), 0.0], math::rotation_from_vector(turn)), &cloth, &[]);
        lab.run(1.5);
        let shape = if index < 4 { ball(0.15) } else { cuboid([0.3, 0.1, 0.3]) };
        lab.drop([0.1, 1.0, 0.1], Body::dynamic().mass([3.0, 80.0][index / 2 % 2]), shape);
        lab.run(1.0);
        assert_eq!(crossings(&lab), 0, "heap {index}");
    }
}

#[test]
fn soft_bodies_pile_on_one_another_and_fall_asleep() {
    let mut lab = Lab::new().with_floor();
    let [_, cloth, jelly, balloon] = kinds();
    let order = [jelly.clone().youngs_modulus(3e5), jelly.density(300.0), cloth.linear_damping(1.0)];
    let ids = Vec::from_iter(
        (0..)
            .zip(order)
            .map(|(at, it)| lab.add(Isometry::new([0.0, 0.21 + 0.45 * at as f32, 0.0], Quat::IDENTITY), &it, &[])),
    );
    lab.add([3.0, 0.5, 0.0], &balloon.linear_damping(0.5), &[]);
    lab.run(15.0);
    assert_eq!(crossings(&lab), 0);
    assert_within(lab.centre(ids[1]).y, 0.6, 0.02);
    assert!(lab.soft.iter().all(SoftState::is_asleep));
}

#[test]
fn a_walker_stands_on_a_tarp_and_crosses_it_and_a_net_stops_one() {
    let mut lab = Lab::new();
    lab.add([0.0; 3], &sheet(6.0, 20).mass(20.0).stiffness(5e4).linear_damping(2.0), &rim(6.0));
    let walker = lab.physics.add_walker([-2.0, 0.5, 0.0], Walker::new()).unwrap();
    lab.run(4.0);
    let start = lab.position(walker);
    assert!(start.y > -0.6 && start.y < -0.05 && (start.x + 2.0).abs() < 0.3);
    lab.physics.walk(walker, [1.0, 0.0, 0.0]).unwrap();
    let flies = |lab: &Lab| lab.physics.walker_state(walker).unwrap().is_airborne();
    assert!(!flies(&lab) && !lab.watch(4.0, flies).contains(&true));
    assert!(lab.position(walker).y > -0.6);
    assert_within(lab.position(walker).x - start.x, 4.0, 0.15);
    lab.physics.walk(walker, [0.0; 3]).unwrap();
    assert!(!lab.watch(10.0, flies).contains(&true));
    lab.physics.jump(walker, 5.0).unwrap();
    assert!(flies(&lab) && !lab.watch(0.7, flies)[20..].contains(&false));

    let mut lab = Lab::new().with_floor();
    lab.add(
        Isometry::new([0.0, 1.5, 0.0], math::rotation_about(Vec3::X, 1.57)),
        &sheet(3.0, 12).mass(5.0).stiffness(2e4),
        &rim(3.0),
    );
    let walker = lab.physics.add_walker([0.0, 0.0, -1.0], Walker::new()).unwrap();
    lab.physics.walk(walker, [0.0, 0.0, 2.0]).unwrap();
    let furthest = most(lab.watch(3.0, |lab| lab.position(walker).z));
    assert!((-0.3..0.5).contains(&furthest), "{furthest}");
}

#[test]
fn each_touch_begins_and_ends_once() {
    let mut lab = Lab::new();
    let floor = lab.fix([0.0, -0.5, 0.0], cuboid([9.0, 0.5, 9.0]));
    let cloth = lab.add([0.0, 0.505, 0.0], &kinds()[1].clone().events(true), &[]);
    lab.run(2.0);
    let [SoftEvent::Begin(touch)] = lab.events[..] else { panic!("{:?}", lab.events) };
    assert!(matches!(touch.partner, Partner::Collider(it) if it.body == floor) && touch.normal == Vec3::NEG_Y);
    assert_within(touch.speed, GRAVITY.sqrt(), 0.06);
    assert!(lab.get(cloth).is_asleep());
    lab.physics.remove_body(floor).unwrap();
    lab.run(1.0);
    assert!(matches!(lab.events[1..], [SoftEvent::End(_)]) && lab.centre(cloth).y < -4.0);
}

#[test]
fn jellies_that_meet_at_four_times_their_speed_of_sound_part_again() {
    let mut lab = Lab::new().with_gravity([0.0; 3]);
    let ids = [-1.0, 1.0]
        .map(|side| lab.add([side, 0.03 * side, 0.0], &kinds()[2].clone().velocity(Vec3::X * -20.0 * side), &[]));
    lab.run(1.0);
    assert!(lab.centre(ids[1]).x - lab.centre(ids[0]).x > 1.0);
    assert_eq!(crossings(&lab), 0);
}
