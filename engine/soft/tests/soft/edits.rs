use sinew_soft::Error;

use crate::*;

#[test]
fn a_winch_lowers_and_raises_a_load_at_its_speed() {
    let mut lab = Lab::new();
    let load =
        lab.drop([0.0, -2.1, 0.0], Body::dynamic().mass(50.0).linear_damping(1.0).angular_damping(10.0), ball(0.1));
    let rope = SoftBody::rope(&[Vec3::ZERO, Vec3::NEG_Y * 2.0]).segments(10).mass(1.0);
    let rope = lab.add([0.0; 3], &rope, &[node(0, Holder::World), node(10, Holder::Body(load))]);
    lab.run(3.0);
    for (speed, length) in [(1.0, 6.0), (-1.25, 1.0)] {
        lab.soft.reel(rope, speed).unwrap();
        lab.run(2.0);
        let speeds = lab.watch(2.0, |lab| lab.physics.state(load).unwrap().velocity.y);
        [least(speeds.clone()), most(speeds)].into_iter().for_each(|it| assert_within(it, -speed, 0.05));
        lab.soft.reel(rope, 0.0).unwrap();
        lab.run(3.0);
        assert_within(lab.get(rope).length().unwrap(), length, 1e-3);
        assert_within(lab.get(rope).mass(), 0.5 * length, 1e-3);
        assert_within(-0.1 - lab.position(load).y, length * (1.0 + 50.0 * GRAVITY / 5e5), 2e-3);
    }
    lab.soft.reel(rope, -5.0).unwrap();
    lab.run(1.0);
    assert_within(lab.get(rope).length().unwrap(), 0.1, 1e-3);
    lab.run(10.0);
    assert!(lab.physics.state(load).unwrap().velocity.length() < 0.05);
}

#[test]
fn what_sleeps_on_a_soft_body_falls_when_that_goes_or_lets_go() {
    let edits: [fn(&mut Lab, u64); 3] = [
        |lab, id| lab.soft.remove(&mut lab.physics, id).unwrap(),
        |lab, id| lab.soft.set_pins(&mut lab.physics, id, &[]).unwrap(),
        |lab, id| lab.soft.teleport(&mut lab.physics, id, [9.0, 0.0, 0.0]).unwrap(),
    ];
    for edit in edits {
        let mut lab = Lab::new();
        let tarp = lab.add([0.0; 3], &sheet(2.0, 8).mass(2.0).linear_damping(3.0), &rim(2.0));
        let load = lab.drop(
            [0.0, 0.21, 0.0],
            Body::dynamic().mass(10.0).linear_damping(3.0).angular_damping(3.0),
            cuboid([0.2; 3]),
        );
        lab.run(8.0);
        assert!(lab.get(tarp).is_asleep() && lab.physics.state(load).unwrap().asleep);
        edit(&mut lab, tarp);
        lab.run(1.0);
        assert!(lab.position(load).y < -1.5);
    }
}

#[test]
fn a_flag_goes_along_with_a_pole_that_is_teleported_and_falls_off_one_that_is_removed() {
    let mut lab = Lab::new();
    let pole = lab.fix([0.0; 3], cuboid([0.02, 1.0, 0.02]));
    let flag = lab.add(
        [0.0; 3],
        &SoftBody::cloth([0.03, 0.0, 0.0], [Vec3::X, Vec3::Y], [6, 6]).wind([9.0, 0.0, 1.0]),
        &[beyond(0, 1.0, 0.03, Holder::Body(pole))],
    );
    lab.run(1.0);
    lab.physics.teleport(pole, [100.0, 0.0, 0.0]).unwrap();
    lab.run(0.1);
    assert!((lab.centre(flag).x - 100.45).abs() < 0.1, "{}", lab.centre(flag));
    lab.physics.remove_body(pole).unwrap();
    lab.run(1.0);
    assert!(lab.get(flag).pins().len() == 0 && lab.centre(flag).x > 102.0);
}

#[test]
fn a_mesh_is_filled_and_drawn_by_its_own_vertices_whichever_way_it_faces() {
    let (vertices, mut triangles) = Shape::capsule(0.15, 0.3).unwrap().triangulate();
    for _ in 0..2 {
        triangles.iter_mut().for_each(|triangle| triangle.swap(0, 1));
        let mut lab = Lab::new().with_floor();
        let id = lab.add([0.0, 1.0, 0.0], &SoftBody::solid_from_mesh(&vertices, &triangles), &[]);
        assert!(lab.points(id).iter().zip(&vertices).all(|(drawn, given)| drawn.distance(given + Vec3::Y) < 1e-3));
        assert_eq!(lab.get(id).triangles(), triangles);
        assert_within(lab.get(id).mass(), 1000.0 * Shape::capsule(0.15, 0.3).unwrap().volume(), 0.03);
        lab.run(2.0);
        assert!(least(lab.points(id).iter().map(|it| it.y)) > -0.02);
    }
}

#[test]
fn any_solid_can_be_filled_or_blown_up_and_lies_down_in_peace() {
    let pair = Shape::compound([([0.0; 3], cuboid([0.3, 0.1, 0.1])), ([0.2, 0.2, 0.0], ball(0.12))]);
    let points = [[0.3, 0.0, 0.0], [-0.2, 0.0, 0.2], [-0.2, 0.0, -0.2], [0.0, 0.3, 0.0]];
    let shapes = [
        Shape::capsule(0.1, 0.2),
        Shape::cylinder(0.2, 0.1),
        Shape::cone(0.2, 0.2),
        Shape::hull(&points),
        Shape::cuboid([0.2; 3]),
        pair,
    ];
    for (index, shape) in shapes.map(Result::unwrap).into_iter().enumerate() {
        for body in [SoftBody::solid(&shape), SoftBody::balloon(&shape)] {
            let mut lab = Lab::new().with_floor();
            let id = lab.add([0.0, 0.5, 0.0], &body.clone().linear_damping(2.0), &[]);
            assert!((0.8..1.7).contains(&(lab.get(id).volume() / shape.volume())));
            lab.run(3.0);
            assert!(lab.centre(id).y < 0.32 && lab.get(id).velocity().length() < 0.3, "{index}");
        }
    }
}

#[test]
fn rays_hit_each_kind_where_it_is() {
    let mut lab = Lab::new();
    lab.add([0.0; 3], &SoftBody::rope(&[Vec3::NEG_X, Vec3::X]).radius(0.05), &[]);
    lab.add([0.0, -1.0, 0.0], &sheet(2.0, 4), &[]);
    lab.add([0.0, -2.0, 0.0], &SoftBody::solid(&cuboid([0.25; 3])).layers(2), &[]);
    let cast = |mask: u32| Vec::from_iter(lab.soft.cast_ray([0.0, 5.0, 0.03].into(), Vec3::NEG_Y, 99.0, mask));
    for (hit, (distance, normal)) in
        cast(3).iter().zip([(4.96, Vec3::new(0.0, 0.8, 0.6)), (6.0, Vec3::Y), (6.75, Vec3::Y)])
    {
        assert!((hit.distance - distance).abs() < 1e-4 && hit.normal.distance(normal) < 1e-3, "{hit:?}");
    }
    assert_eq!([cast(3).len(), cast(2).len()], [3, 1]);
}

#[test]
fn bad_input_is_named() {
    let (vertices, triangles) = cuboid([1.0; 3]).triangulate();
    let line = [Vec3::ZERO, Vec3::X];
    let cases = [
        (SoftBody::solid_from_mesh(&vertices, &triangles[1..]), "is not closed"),
        (SoftBody::balloon_from_mesh(&vertices, &triangles[1..]), "is not closed"),
        (SoftBody::solid(&Shape::heightfield(&[0.0; 4], 2, [1.0; 2]).unwrap()), "is not closed"),
        (SoftBody::cloth_from_mesh(&vertices, &[[0, 1, 2], [0, 1, 1]]), "triangle 1 has no area"),
        (SoftBody::cloth_from_mesh(&vertices, &[[0, 1, 8]]), "vertex 8"),
        (SoftBody::cloth([0.0; 3], [Vec3::X; 2], [2, 2]), "`edges` has a degenerate element"),
        (sheet(1.0, u32::MAX), "the limit is 250000"),
        (SoftBody::solid(&ball(1.0)).cell(1e-4), "the limit is 250000"),
        (SoftBody::balloon(&ball(1.0)).cell(1e-4), "the limit is 250000"),
        (SoftBody::rope(&line).segments(u32::MAX), "the limit is 250000"),
        (SoftBody::rope(&line[..1]), "`points` must be two or more"),
        (SoftBody::rope(&line[..0]), "`points` must be two or more"),
        (SoftBody::rope(&[Vec3::ZERO, Vec3::NAN]), "`points` must be finite"),
        (SoftBody::rope(&line).stiffness(1e12), "sub-steps a second"),
        (SoftBody::balloon(&ball(0.1)).pressure(1e9), "`pressure` needs"),
        (SoftBody::rope(&line).pressure(1.0), "`pressure` means nothing for a rope"),
        (SoftBody::rope(&line).mass(f32::NAN), "`mass` must be from"),
        (SoftBody::solid(&ball(1.0)).poisson_ratio(0.5), "`poisson_ratio` must be from"),
        (SoftBody::balloon(&ball(1.0)).stiffness(100.0), "would burst"),
    ];
    let mut lab = Lab::new();
    for (body, words) in cases {
        let error = lab.soft.set(&mut lab.physics, 0, &body, [0.0; 3]).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
    assert_eq!(lab.soft.reel(0, 1.0), Err(Error::NoSoftBody));
    let rope = lab.add([0.0; 3], &SoftBody::rope(&line), &[]);
    let error =
        lab.soft.set_pins(&mut lab.physics, rope, &[node(0, Holder::World), beyond(0, -1.0, 1.5001, Holder::World)]);
    assert!(error.unwrap_err().to_string().contains("holds nothing, number 1 from 0: the nearest node starts 0.5"));
    assert!(lab.soft.reel(rope, 1.0).unwrap_err().to_string().contains("pinned"));
}

#[test]
fn what_is_torn_out_of_a_sheet_leaves_no_nodes_behind_that_fall_for_ever() {
    let mut lab = Lab::new().with_gravity([0.0; 3]);
    let id = lab.add([0.0; 3], &sheet(2.0, 8).tear_strain(0.2), &rim(2.0));
    lab.soft.set_velocities(id, |node, _, _| if node == 40 { Vec3::NEG_Y * 500.0 } else { Vec3::ZERO }).unwrap();
    lab.run(2.0);
    assert!((0..128).any(|it| lab.get(id).is_torn(it)));
    assert!(lab.get(id).bounds().half_extents().y < 0.5);
}

#[test]
fn a_step_that_overflows_is_an_error_and_leaves_the_body_at_rest() {
    let mut lab = Lab::new();
    let id = lab.add([0.0; 3], &SoftBody::solid(&cuboid([0.2; 3])).cell(0.2), &[]);
    lab.soft
        .set_velocities(id, |node, _, _| Vec3::new(9e4, 2e4, -5e4) * ((node * node % 5) as f32 - 2.0) / 2.0)
        .unwrap();
    let Lab { physics, soft, solver, workers, .. } = &mut lab;
    assert_eq!(workers.run(|team| soft.step(solver, physics, team, 0.1)), Err(Error::Overflow(id)));
    lab.run(1.0);
    assert_within(lab.get(id).velocity().y, -GRAVITY, 1e-3);
}
