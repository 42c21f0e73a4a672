//! Ground that changes: heightfields, voxels and single colliders.

use std::collections::HashSet;

use sinew_core::glam::{IVec3, Quat, Vec3};
use sinew_core::{DIsometry, Isometry, Position, Random, StateHasher, Workers, math};
use sinew_physics::{Body, BodyId, Collider, Filter, GravityField, Joint, Material, Physics, Shape, Snapshot, Walker};

pub fn run(physics: &mut Physics, steps: usize) {
    (0..steps).for_each(|_| _ = physics.step(&mut Workers::serial(), 1.0 / 60.0).unwrap());
}

pub fn hash(physics: &Physics) -> u64 {
    let mut hasher = StateHasher::new();
    physics.hash_into(&mut hasher);
    hasher.finish()
}

pub fn through_bytes(physics: &Physics) -> Physics {
    let (mut saved, mut loaded) = (Snapshot::default(), Physics::new());
    physics.save(&mut saved);
    loaded.restore(&Snapshot::from_bytes(&saved.to_bytes()).unwrap());
    loaded
}

pub fn cube(physics: &mut Physics, pose: impl Into<DIsometry>) -> BodyId {
    physics.add_body(pose, Body::dynamic(), [Shape::cuboid([0.3; 3]).unwrap()]).unwrap()
}

/// 40 m each way, in cells of 1 m.
fn plain(height: f32) -> Shape {
    Shape::heightfield(&[height; 41 * 41], 41, [40.0; 2]).unwrap()
}

fn slab(layers: i32) -> Shape {
    let cells = (-9..9).flat_map(|x| (-9..9).flat_map(move |z| (-4..layers).map(move |y| [x, y, z])));
    Shape::voxels([0.5; 3], cells).unwrap()
}

#[test]
fn what_stands_on_ground_that_rises_or_sinks_goes_with_it() {
    let as_mesh = |height: f32| {
        let (vertices, triangles) = plain(height).triangulate();
        Shape::mesh(&vertices, &triangles).unwrap()
    };
    let grounds: [&dyn Fn(f32) -> Shape; 3] = [&plain, &as_mesh, &|height| slab((2.0 * height) as i32)];
    let far = DIsometry::new([7e6, -3e5, 1e3], math::rotation_about(Vec3::Z, 2.0));
    for (kind, ground_at) in grounds.iter().enumerate() {
        for (rise, frame) in [(0.5, DIsometry::IDENTITY), (6.0, DIsometry::IDENTITY), (-1.0, far), (2.5, far)] {
            let (mut physics, at) = (Physics::new(), |x, y| frame * Isometry::at(x, y, 0.2));
            physics.set_gravity_fields(&[GravityField::uniform([0.0, -9.81, 0.0]).at(frame)]).unwrap();
            let ground = physics.add_body(frame, Body::fixed(), [ground_at(0.0)]).unwrap();
            let mut things = [(0.0, 0.3), (0.0, 0.9), (0.0, 1.5), (2.0, 0.3), (2.0, 1.3)]
                .map(|(x, y)| (cube(&mut physics, at(x, y)), y))
                .to_vec();
            physics
                .add_joint(
                    things[3].0,
                    things[4].0,
                    Joint::fixed([0.0; 3]).relative_to(Position(at(2.0, 0.8).position)),
                )
                .unwrap();
            things.push((physics.add_walker(at(-2.0, 0.0), Walker::new()).unwrap(), 0.0));
            things.push((physics.add_walker(at(0.0, 1.8), Walker::new()).unwrap(), 1.8));
            run(&mut physics, 60);
            physics.set_colliders(ground, [ground_at(rise)]).unwrap();
            for _ in 0..120 {
                run(&mut physics, 1);
                let up = things.iter().map(|it| physics.state(it.0).unwrap().velocity.dot(frame.rotation * Vec3::Y));
                assert!(up.fold(0.0, f32::max) < 0.5, "ground {kind}, rise {rise}");
            }
            for (body, height) in things {
                let now = frame.inverse_transform_point(physics.precise_pose(body).unwrap().position).y;
                assert!((now - height - rise).abs() < 0.01, "ground {kind}, rise {rise}: {now} from {height}");
            }
        }
    }
}

#[test]
fn voxels_lift_what_stood_on_another_body() {
    let mut physics = Physics::new();
    physics.add_body([0.0; 3], Body::fixed(), [slab(0)]).unwrap();
    let above = physics.add_body([0.0, 2.0, 0.0], Body::fixed(), [Shape::voxels([0.5; 3], [[8, -4, 8]]).unwrap()]);
    let things = [cube(&mut physics, [0.0, 0.3, 0.0]), physics.add_walker([2.0, 0.0, 0.0], Walker::new()).unwrap()];
    run(&mut physics, 30);
    physics.set_colliders(above.unwrap(), [slab(0)]).unwrap();
    run(&mut physics, 30);
    for (body, height) in things.into_iter().zip([2.3, 2.0]) {
        assert!((physics.pose(body).unwrap().position.y - height).abs() < 0.01);
    }
}

#[test]
fn an_edit_wakes_only_what_is_near_and_leaves_a_cave_alone() {
    let mut physics = Physics::new();
    let ground = physics.add_body([0.0; 3], Body::fixed(), [plain(0.0)]).unwrap();
    physics.add_body([0.0, -2.0, 0.0], Body::fixed(), [Shape::cuboid([9.0, 0.5, 9.0]).unwrap()]).unwrap();
    let [near, far, below] = [[0.0, 0.3, 0.0], [9.0, 0.3, 0.0], [0.0, -1.2, 0.0]].map(|at| cube(&mut physics, at));
    run(&mut physics, 90);
    physics.set_collider(ground, 0, plain(0.0).with_heights([19, 19], 3, &[1.0; 9]).unwrap()).unwrap();
    assert_eq!([near, far].map(|body| physics.state(body).unwrap().asleep), [false, true]);
    run(&mut physics, 60);
    let heights = Vec3::from([near, far, below].map(|body| physics.pose(body).unwrap().position.y));
    assert!(heights.abs_diff_eq([1.3, 0.3, -1.2].into(), 0.005), "{heights}");
}

#[test]
fn holes_let_things_through_and_cells_have_materials() {
    let cells = |cell| [cell; 9];
    let shape =
        plain(0.0).with_cells([30, 30], 3, &cells(None)).unwrap().with_cells([5, 5], 3, &cells(Some(1))).unwrap();
    assert_eq!(shape.triangulate().1.len(), 2 * (1600 - 9));
    let (mut physics, rubber) = (Physics::new(), [Material::default(), Material::default().restitution(0.9)]);
    let ground = physics.add_body([0.0; 3], Body::fixed(), [plain(0.0)]).unwrap();
    let [over, beside] = [[11.5, 0.3, 11.5], [9.9, 0.3, 11.5]].map(|at| cube(&mut physics, at));
    let walker = physics.add_walker([12.4, 0.0, 12.4], Walker::new()).unwrap();
    run(&mut physics, 90);
    let shape = Shape::from_bytes(&shape.to_bytes()).unwrap().scaled([1.0, 2.0, 1.0]).unwrap();
    physics.set_collider(ground, 0, Collider::new(shape).triangle_materials(&rubber)).unwrap();
    let ball = physics.add_body([-13.5, 2.0, -13.5], Body::dynamic(), [Shape::sphere(0.2).unwrap()]).unwrap();
    run(&mut physics, 65);
    let [over, walker, beside, ball] = [over, walker, beside, ball].map(|body| physics.pose(body).unwrap().position.y);
    assert!(
        over < -3.0 && walker < -3.0 && (beside - 0.3).abs() < 0.005 && ball > 1.3,
        "{over} {walker} {beside} {ball}"
    );

    let fixed = Filter::new().dynamic(false).kinematic(false);
    let down = |at: f32| physics.cast_ray([at, 5.0, at], Vec3::NEG_Y, 9.0, &fixed).unwrap().map(|hit| hit.material);
    assert_eq!([11.3, -13.3, 0.3].map(down), [None, Some(1), Some(0)]);
    let rim = physics.closest_point([11.5, 0.0, 11.25], f32::INFINITY, &fixed).unwrap().unwrap();
    assert!((rim.distance - 1.25).abs() < 1e-4);
}

#[test]
fn an_edited_heightfield_is_the_one_that_is_built_whole() {
    let (mut random, columns, rows) = (Random::new(1), 70, 45);
    let mut heights = vec![0.0; columns * rows];
    let mut edited = Shape::heightfield(&heights, columns, [69.0, 44.0]).unwrap();
    for _ in 0..30 {
        let first = [random.below(columns), random.below(rows)];
        let [across, down] = [1 + random.below(columns - first[0]), 1 + random.below(rows - first[1])];
        let patch = Vec::from_iter((0..across * down).map(|_| random.between(-1.0, 1.0) * first[0] as f32 / 20.0));
        for (row, values) in patch.chunks(across).enumerate() {
            heights[(first[1] + row) * columns + first[0]..][..across].copy_from_slice(values);
        }
        edited = edited.with_heights(first, across, &patch).unwrap();
        let whole = Shape::heightfield(&heights, columns, [69.0, 44.0]).unwrap();
        assert_eq!((edited.bounds(), edited.forms().next()), (whole.bounds(), whole.forms().next()));
        assert_eq!(Shape::from_bytes(&edited.to_bytes()).unwrap(), edited);
        let worlds = [&edited, &whole].map(|shape| {
            let mut physics = Physics::new();
            physics.add_body([0.0; 3], Body::fixed(), [shape.clone()]).unwrap();
            physics
        });
        for _ in 0..20 {
            let (from, way) = (random.point([-30.0, 0.0, -20.0].into(), [30.0, 3.0, 20.0].into()), random.direction());
            let [a, b] = worlds.each_ref().map(|it| it.cast_ray(from, way, 99.0, &Filter::new()).unwrap());
            assert_eq!(a, b);
        }
    }
    assert!(edited.with_heights([69, 0], 2, &[0.0; 2]).is_err() && edited.with_cells([69, 0], 1, &[None]).is_err());
    assert!(edited.with_heights([0, 0], 0, &[0.0]).is_err() && edited.with_heights([0, 0], 1, &[f32::NAN]).is_err());
}

#[test]
fn voxels_hold_the_cells_that_a_set_does() {
    let (mut random, size) = (Random::new(3), Vec3::new(0.1, 0.25, 0.7));
    let (mut cells, mut shape) = (HashSet::from([IVec3::splat(99_999)]), Shape::voxels(size, [[99_999; 3]]).unwrap());
    for round in 0..40 {
        let corner = random.point(Vec3::splat(-20.0), Vec3::splat(10.0)).as_ivec3();
        let (block, is_solid) = ((0..343).map(|at| corner + IVec3::new(at % 7, at / 7 % 7, at / 49)), round % 3 > 0);
        block.clone().for_each(|cell| _ = if is_solid { cells.insert(cell) } else { cells.remove(&cell) });
        shape = Shape::from_bytes(&shape.with_voxels(block.map(|cell| (cell, is_solid))).unwrap().to_bytes()).unwrap();
    }
    assert!(cells.iter().all(|&cell| shape.has_voxel(cell)));
    assert!((shape.volume() / size.element_product() - cells.len() as f32).abs() < 0.1);
    assert_eq!(shape, Shape::voxels(size, cells).unwrap());
}

#[test]
fn nothing_trips_over_the_seams_of_voxels() {
    // Cells are missing underneath, so the top is made of many boxes.
    let mut random = Random::new(5);
    let cells = (-8..200).flat_map(|x| (-8..8).flat_map(move |z| [[x, -1, z], [x, -2, z]]));
    let floor = Shape::voxels([0.25; 3], cells.filter(|cell| cell[1] == -1 || random.below(2) == 0)).unwrap();
    let sledge = Shape::voxels([0.3; 3], (-1..1).flat_map(|x| [[x, -1, -1], [x, -1, 0], [0, 0, x]])).unwrap();
    let shapes = [Shape::cuboid([0.3; 3]), Shape::sphere(0.3), Shape::cylinder(0.3, 0.3), Ok(sledge)];
    for (index, shape) in shapes.map(Result::unwrap).into_iter().enumerate() {
        for (speed, drop) in [(1.0, 0.0), (8.0, 0.0), (20.0, 0.0), (8.0, 0.3)] {
            let (mut physics, slippery) =
                (Physics::new(), |shape: &Shape| [Collider::new(shape.clone()).friction(0.0)]);
            physics.add_body([0.0; 3], Body::fixed(), slippery(&floor)).unwrap();
            let pose = Isometry::new([0.0, 0.3 + drop, 0.03], Quat::IDENTITY);
            let body = physics.add_body(pose, Body::dynamic().velocity([speed, 0.0, 0.0]), slippery(&shape)).unwrap();
            run(&mut physics, 120);
            let state = physics.state(body).unwrap();
            assert!(state.velocity.abs_diff_eq(Vec3::X * speed, 0.01 * speed), "{index} at {speed}: {state:?}");
        }
    }
}

#[test]
fn one_collider_or_child_changes_alone_and_edits_roll_back() {
    let tile = Shape::cuboid([0.5; 3]).unwrap();
    let row = Shape::compound((0..4).map(|x| ([2.0 * x as f32, -0.5, 0.0], tile.clone()))).unwrap();
    let mut physics = Physics::new();
    let floor = physics.add_body([0.0; 3], Body::fixed(), [plain(-3.0), row.clone()]).unwrap();
    let cubes = [0.0, 2.0, 4.0, 6.0].map(|x| cube(&mut physics, [x, 0.3, 0.0]));
    run(&mut physics, 90);
    let edit = |physics: &mut Physics| {
        let row = row.without_child(0).unwrap().with_child_at(0, [2.0, -1.5, 0.0]).unwrap();
        physics.set_collider(floor, 1, row.with_child([9.0, 0.0, 0.0], &tile).unwrap()).unwrap();
        physics.add_collider(floor, Collider::new(tile.clone()).offset([0.0, -2.5, 0.0])).unwrap();
        physics.remove_collider(floor, 0).unwrap();
        assert_eq!(cubes.map(|body| physics.state(body).unwrap().asleep), [false, false, true, true]);
        run(physics, 20);
        let mut loaded = through_bytes(physics);
        [&mut *physics, &mut loaded].into_iter().for_each(|physics| run(physics, 70));
        assert_eq!(hash(physics), hash(&loaded));
        for (body, height) in cubes.into_iter().zip([-1.7, -0.7, 0.3, 0.3]) {
            assert!((physics.pose(body).unwrap().position.y - height).abs() < 0.005);
        }
        hash(physics)
    };
    let (mut saved, mut loaded) = (Snapshot::default(), through_bytes(&physics));
    physics.save(&mut saved);
    let first = edit(&mut physics);
    physics.restore(&saved);
    let hit = physics.cast_ray(Position::at(9.0, 5.0, 0.3), Vec3::NEG_Y, 9.0, &Filter::new()).unwrap();
    assert_eq!(hit.unwrap().distance, 8.0);
    assert_eq!([edit(&mut physics), edit(&mut loaded)], [first; 2]);
    assert!(physics.remove_collider(floor, 2).is_err());
}

#[test]
fn ground_rises_against_the_worlds_own_gravity() {
    let (mut physics, frame) = (Physics::new(), Isometry::new(Vec3::ZERO, Quat::from_rotation_arc(Vec3::Y, Vec3::Z)));
    let mut settings = physics.settings();
    settings.gravity = Vec3::new(0.0, 0.0, -9.81);
    physics.set_settings(settings).unwrap();
    let (ground, load) =
        (physics.add_body(frame, Body::fixed(), [plain(0.0)]).unwrap(), cube(&mut physics, Vec3::Z * 0.3));
    run(&mut physics, 10);
    physics.set_colliders(ground, [plain(2.0)]).unwrap();
    run(&mut physics, 60);
    assert!(physics.pose(load).unwrap().position.distance(Vec3::Z * 2.3) < 0.02);
}
