//! Linear and dual-quaternion skinning, palettes, bounds, splitting, sockets and armour.

use std::f32::consts::{PI, TAU};

use glam::{Affine3A, DMat4, DVec3, Mat4, Quat, Vec3, Vec4};
use sinew_anim::skin::{Attributes, Method, Palette, Vertices};
use sinew_anim::{Mesh, Model, ModelPose, MorphTarget, Part, Pose, Skeleton, Skin, Socket, humanoid};
use sinew_core::{Aabb, Random, SimdLevel, Transform, math};

use crate::rigs::random_skeleton;

const METHODS: [Method; 2] = [Method::Linear, Method::DualQuaternion];

fn whole_skin(skeleton: &Skeleton) -> Skin {
    let inverse_binds: Vec<Mat4> =
        skeleton.rest_model_pose().matrices().iter().map(|&rest| rest.inverse().into()).collect();
    Skin::new(&Vec::from_iter(0..skeleton.joint_count()), &inverse_binds).unwrap()
}

/// A skinned part and a rigid one, each with every attribute and two morph targets.
fn random_model(random: &mut Random, joints: usize, influences: usize) -> Model {
    const VERTICES: usize = 203;
    let skeleton = random_skeleton(random, joints);
    let mut vectors = |length: f32| Vec::from_iter((0..VERTICES).map(|_| random.direction() * length));
    let tangents: Vec<Vec4> = vectors(1.0).iter().map(|tangent| tangent.extend(tangent.x.signum())).collect();
    let indices: Vec<u32> = (0..VERTICES as u32 - 2).flat_map(|first| [first, first + 1, first + 2]).collect();
    let rigid = Mesh::builder(&vectors(0.5), &indices)
        .normals(&vectors(1.0))
        .tangents(&tangents)
        .morph_target(MorphTarget::new(&vectors(0.1), &vectors(0.2), &vectors(0.2)))
        .morph_target(MorphTarget::new(&vectors(0.1), &[], &[]));
    let bones: Vec<u16> = (0..VERTICES * influences).map(|_| random.below(joints) as u16).collect();
    let weights: Vec<f32> = bones.iter().map(|_| random.between(-0.3, 1.0).max(0.0)).collect();
    let skinned = rigid.clone().influences(influences, &bones, &weights);
    let parts =
        [Part::skinned(skinned.build().unwrap(), whole_skin(&skeleton)), Part::attached(rigid.build().unwrap(), 3)];
    Model::new(&skeleton, parts.map(|part| part.morphed_by(0)).into(), Vec::new()).unwrap()
}

fn random_pose(random: &mut Random, skeleton: &Skeleton, scale: impl Fn(&mut Random) -> Vec3) -> Pose {
    let mut pose = skeleton.rest_pose().clone();
    for joint in 0..skeleton.joint_count() {
        pose.set_rotation(joint, pose.rotation(joint) * math::rotation_about(random.direction(), 0.4));
        pose.set_scale(joint, scale(random));
    }
    pose.curves_mut().fill_with(|| random.between(-1.0, 1.5));
    pose
}

fn stretch(random: &mut Random) -> Vec3 {
    random.point(Vec3::splat(0.8), Vec3::splat(1.25))
}

fn skin_at(level: SimdLevel, model: &Model, method: Method, placement: Affine3A, pose: &Pose) -> Vertices {
    let (mut palette, mut vertices) = (Palette::new(method), Vertices::default());
    palette.update(model, placement, &ModelPose::new(model.skeleton(), pose));
    vertices.skin(level, model, &palette, pose.curves());
    vertices
}

fn skin(model: &Model, method: Method, pose: &Pose) -> Vertices {
    skin_at(SimdLevel::widest(), model, method, Affine3A::IDENTITY, pose)
}

/// One vertex by the glTF formulas, in double precision: its position, normal and tangent.
fn reference(part: &Part, pose: &Pose, joints: &ModelPose, vertex: usize) -> [DVec3; 3] {
    let mesh = part.mesh();
    let mut bound =
        [mesh.positions()[vertex], mesh.normals()[vertex], mesh.tangents()[vertex].truncate()].map(DVec3::from);
    for (target, &weight) in mesh.morph_targets().iter().zip(pose.curves()) {
        for (value, offsets) in bound.iter_mut().zip([target.positions(), target.normals(), target.tangents()]) {
            *value += offsets.get(vertex).map_or(DVec3::ZERO, |offset| offset.as_dvec3() * f64::from(weight));
        }
    }
    let count = mesh.influences_per_vertex();
    let influences = (vertex * count..(vertex + 1) * count).map(|at| (mesh.joints()[at].into(), mesh.weights()[at]));
    let mut matrix = DMat4::ZERO;
    for (bone, weight) in influences.chain((count == 0).then_some((0_usize, 1.0))) {
        let joint = Mat4::from(joints.matrices()[part.skin().joints()[bone]]).as_dmat4();
        matrix += joint * Mat4::from(part.skin().inverse_binds()[bone]).as_dmat4() * f64::from(weight);
    }
    let [position, normal, tangent] = bound;
    [matrix * position.extend(1.0), matrix * normal.extend(0.0), matrix * tangent.extend(0.0)]
        .map(|value| value.truncate())
}

#[test]
fn linear_skinning_agrees_with_a_reference_for_any_number_of_influences() {
    let mut random = Random::new(1);
    for influences in [1, 2, 4, 8, 13] {
        let model = random_model(&mut random, 20, influences);
        let pose = random_pose(&mut random, model.skeleton(), |random| Vec3::splat(stretch(random).x));
        let (vertices, joints) = (skin(&model, Method::Linear, &pose), ModelPose::new(model.skeleton(), &pose));
        for (index, part) in model.parts().iter().enumerate() {
            assert_eq!(vertices.positions(index).len(), part.mesh().positions().len());
            for vertex in 0..part.mesh().positions().len() {
                let [position, normal, tangent] = reference(part, &pose, &joints, vertex);
                let handedness = part.mesh().tangents()[vertex].w;
                assert!(vertices.positions(index)[vertex].abs_diff_eq(position.as_vec3(), 1e-5));
                assert!(vertices.normals(index)[vertex].abs_diff_eq(normal.normalize().as_vec3(), 1e-4));
                assert!(
                    vertices.tangents(index)[vertex]
                        .abs_diff_eq(tangent.normalize().as_vec3().extend(handedness), 1e-4)
                );
            }
        }
    }
}

#[test]
fn every_level_gives_the_same_bits() {
    let mut random = Random::new(2);
    let model = random_model(&mut random, 20, 5);
    let poses = [
        random_pose(&mut random, model.skeleton(), |_| Vec3::ONE),
        random_pose(&mut random, model.skeleton(), stretch),
    ];
    for (method, pose) in METHODS.into_iter().flat_map(|method| poses.iter().map(move |pose| (method, pose))) {
        let expected = skin(&model, method, pose);
        for vertices in SimdLevel::available().map(|level| skin_at(level, &model, method, Affine3A::IDENTITY, pose)) {
            assert_eq!(vertices.positions(0), expected.positions(0));
            assert_eq!(vertices.normals(0), expected.normals(0));
            assert_eq!(vertices.tangents(0), expected.tangents(0));
        }
    }
}

#[test]
fn stretched_and_mirrored_joints_take_normals_by_the_inverse_transpose() {
    let mut random = Random::new(3);
    let model = random_model(&mut random, 8, 1);
    let mut pose = random_pose(&mut random, model.skeleton(), |random| stretch(random) * Vec3::new(-1.0, 1.0, 1.0));
    pose.curves_mut().fill(0.0);
    let (part, joints) = (&model.parts()[0], ModelPose::new(model.skeleton(), &pose));
    for vertices in METHODS.map(|method| skin(&model, method, &pose)) {
        for (vertex, &bone) in part.mesh().joints().iter().enumerate() {
            let matrix = joints.matrices()[usize::from(bone)] * part.skin().inverse_binds()[usize::from(bone)];
            let normal = (matrix.matrix3.inverse().transpose() * part.mesh().normals()[vertex]).normalize();
            assert!(
                vertices.positions(0)[vertex]
                    .abs_diff_eq(matrix.transform_point3(part.mesh().positions()[vertex]), 1e-4)
            );
            assert!(vertices.normals(0)[vertex].abs_diff_eq(normal, 1e-4));
            assert_eq!(
                vertices.tangents(0)[vertex].w,
                part.mesh().tangents()[vertex].w * matrix.matrix3.determinant().signum()
            );
        }
    }
}

#[test]
fn a_joint_scaled_to_nothing_gives_finite_vertices() {
    let mut random = Random::new(4);
    let model = random_model(&mut random, 8, 3);
    for scale in [Vec3::ZERO, Vec3::X, Vec3::new(1.0, 0.0, 1.0)] {
        let mut pose = model.skeleton().rest_pose().clone();
        pose.set_scale(2, scale);
        for vertices in METHODS.map(|method| skin(&model, method, &pose)) {
            assert!(vertices.positions(0).iter().chain(vertices.normals(0)).all(|vector| vector.is_finite()));
        }
    }
}

const RINGS: usize = 9;
const SIDES: usize = 24;

/// The smallest cross-section of a tube of two bones, as a share of its own, when the second is twisted half a turn.
fn twisted_cross_section(method: Method, scale: f32) -> f32 {
    let skeleton =
        Skeleton::new(&["upper", "lower"], &[None, Some(0)], &[Transform::IDENTITY, Transform::at(0.0, 0.5, 0.0)])
            .unwrap();
    let (mut positions, mut weights) = (Vec::new(), Vec::new());
    for (ring, side) in (0..RINGS).flat_map(|ring| (0..SIDES).map(move |side| (ring, side))) {
        let share = ring as f32 / (RINGS - 1) as f32;
        positions.push(math::rotation_about(Vec3::Y, TAU * side as f32 / SIDES as f32) * Vec3::new(0.1, share, 0.0));
        weights.extend([1.0 - share, share]);
    }
    let mesh = Mesh::builder(&positions, &[]).influences(2, &[0, 1].repeat(positions.len()), &weights).build().unwrap();
    let model = Model::new(&skeleton, vec![Part::skinned(mesh.clone(), whole_skin(&skeleton))], Vec::new()).unwrap();
    let mut pose = skeleton.rest_pose().clone();
    pose.set(0, Transform::at(3.0, 1.0, 2.0).rotated(Random::new(5).rotation()).scaled([scale; 3]));
    pose.set_rotation(1, math::rotation_about(Vec3::Y, PI));

    let area = |ring: &[Vec3]| {
        (1..SIDES - 1).map(|side| (ring[side] - ring[0]).cross(ring[side + 1] - ring[0])).sum::<Vec3>().length()
    };
    let skinned = mesh.in_source_order(skin(&model, method, &pose).positions(0));
    skinned.chunks(SIDES).map(area).fold(f32::INFINITY, f32::min) / (area(&positions) * scale * scale)
}

#[test]
fn a_twisted_limb_keeps_its_cross_section_under_dual_quaternions() {
    for scale in [1.0, 0.3, 2.0] {
        let [linear, dual] = METHODS.map(|method| twisted_cross_section(method, scale));
        println!("cross-section at scale {scale}: linear {linear:.5}, dual quaternions {dual:.5}");
        assert!(linear < 0.01 && (dual - 1.0).abs() < 1e-3);
    }
}

fn running(time: f32) -> Pose {
    let mut pose = Pose::default();
    humanoid::model().clips()[2].sample(time, &mut pose);
    pose
}

#[test]
fn placing_a_character_places_its_vertices() {
    let (model, pose) = (humanoid::model(), running(0.2));
    let placement = Transform::at(5.0, -2.0, 1.0).rotated(Random::new(6).rotation()).scaled([0.4; 3]).to_affine();
    for method in METHODS {
        let (here, there) =
            (skin(&model, method, &pose), skin_at(SimdLevel::widest(), &model, method, placement, &pose));
        assert!(
            here.positions(0)
                .iter()
                .zip(there.positions(0))
                .all(|(&a, &b)| placement.transform_point3(a).abs_diff_eq(b, 1e-4))
        );
    }
}

#[test]
fn palettes_serve_a_shader() {
    let (model, pose) = (humanoid::model(), running(0.3));
    let (joints, skin) = (ModelPose::new(model.skeleton(), &pose), model.parts()[0].skin());
    let mut palette = Palette::new(Method::DualQuaternion);
    palette.update(&model, Affine3A::IDENTITY, &joints);
    assert!(palette.stretches().is_empty());
    let point = Vec3::new(0.1, 1.0, -0.2);
    for (bone, entry) in model.palette_range(0).enumerate() {
        let expected = (joints.matrices()[skin.joints()[bone]] * skin.inverse_binds()[bone]).transform_point3(point);
        let by_rows = palette.matrices()[entry].map(|row| Vec4::from(row).dot(point.extend(1.0)));
        let by_columns = palette.matrices_4x4().nth(entry).unwrap().transform_point3(point);
        let [real, dual] = palette.dual_quaternions()[entry].map(Quat::from_array);
        let by_quaternions = real * point + (dual * real.conjugate()).xyz() * 2.0;
        assert!([by_rows.into(), by_columns, by_quaternions].iter().all(|result| result.abs_diff_eq(expected, 1e-5)));
    }
}

#[test]
fn bounds_hold_the_posed_mesh() {
    let mut random = Random::new(7);
    let placement = Transform::at(1.0, 2.0, 3.0).rotated(random.rotation()).scaled([1.5, 1.0, -1.0]).to_affine();
    for case in 0..40 {
        let (model, method) = if case % 2 == 0 {
            (random_model(&mut random, 12, 4), Method::Linear)
        } else {
            (humanoid::model(), METHODS[case / 2 % 2])
        };
        let pose = random_pose(
            &mut random,
            model.skeleton(),
            if case % 2 == 0 { stretch } else { |_: &mut Random| Vec3::ONE },
        );
        let vertices = skin_at(SimdLevel::widest(), &model, method, placement, &pose);
        let exact = Aabb::of_points((0..model.parts().len()).flat_map(|part| vertices.positions(part)).copied());
        let bounds = model.bounds(method, placement, &ModelPose::new(model.skeleton(), &pose), pose.curves());
        assert!(bounds.contains(&exact), "case {case}");
        // A random mesh's joints each move vertices all over it, so only a body's bounds can be tight.
        let looseness = bounds.half_extents().length() / exact.half_extents().length();
        assert!(
            case % 2 == 0 || looseness < if method == Method::Linear { 1.3 } else { 2.0 },
            "case {case}: {looseness}"
        );
    }
}

/// Each skinned triangle's corners to the millimetre, by the source indices of its vertices.
fn triangles(model: &Model, pose: &Pose) -> Vec<([u32; 3], [Vec3; 3])> {
    let (vertices, mut all) = (skin(model, Method::Linear, pose), Vec::new());
    for (index, part) in model.parts().iter().enumerate().filter(|(_, part)| part.mesh().influences_per_vertex() > 0) {
        for triangle in part.mesh().indices().as_chunks::<3>().0 {
            let sources = triangle.map(|vertex| part.mesh().source_order()[vertex as usize]);
            all.push((sources, triangle.map(|vertex| vertices.positions(index)[vertex as usize])));
        }
    }
    all.sort_by_key(|triangle| triangle.0);
    all
}

#[test]
fn a_split_mesh_fits_the_bone_limit_and_looks_the_same() {
    let mut random = Random::new(8);
    let model = random_model(&mut random, 200, 4);
    let pose = random_pose(&mut random, model.skeleton(), |_| Vec3::ONE);
    let split = model.split_by_bones(75).unwrap();
    assert!(split.parts().len() > 3 && split.parts().iter().all(|part| part.skin().joints().len() <= 75));
    let (before, after) = (triangles(&model, &pose), triangles(&split, &pose));
    assert_eq!(before.len(), after.len());
    for (a, b) in before.iter().zip(&after) {
        assert!(a.0 == b.0 && a.1.iter().zip(b.1).all(|(a, b)| a.abs_diff_eq(b, 1e-5)));
    }
    assert!(model.split_by_bones(3).unwrap_err().to_string().contains("over the limit of 3"));
}

#[test]
fn armour_follows_bones_of_the_same_name_and_props_their_socket() {
    let (model, pose) = (humanoid::model(), running(0.1));
    let joints = ModelPose::new(model.skeleton(), &pose);
    let head = joints.matrices()[model.skeleton().joint("head").unwrap()];
    let helmet = |name: &str| {
        let rest = [Transform::at(0.0, 1.6, 0.0), Transform::at(0.0, 0.2, 0.0)];
        let skeleton = Skeleton::new(&[name, "plume"], &[None, Some(0)], &rest).unwrap();
        let mesh = Mesh::builder(&[[0.0, 1.7, 0.1], [0.0, 1.9, 0.0]], &[]).influences(1, &[0, 1], &[1.0; 2]);
        Model::new(&skeleton, vec![Part::skinned(mesh.build().unwrap(), whole_skin(&skeleton))], Vec::new()).unwrap()
    };
    let socket = Socket::new(model.skeleton(), "head", Transform::at(0.0, -1.6, 0.0)).unwrap();
    assert!(socket.matrix(&joints).transform_point3(Vec3::Y * 1.6).abs_diff_eq(head.translation.into(), 1e-5));
    for dressed in [model.wearing(&helmet("head")).unwrap(), model.holding(&helmet("any"), &socket).unwrap()] {
        let skinned = dressed.parts()[1].mesh().in_source_order(skin(&dressed, Method::Linear, &pose).positions(1));
        assert!(skinned[0].abs_diff_eq(head.transform_point3(Vec3::new(0.0, 0.1, 0.1)), 1e-5));
        assert!(skinned[1].abs_diff_eq(head.transform_point3(Vec3::new(0.0, 0.3, 0.0)), 1e-5));
    }
    assert_eq!(model.wearing(&helmet("Head")).unwrap_err().to_string(), "there is no joint named `Head`");
}

#[test]
fn sorting_keeps_each_vertex_whole_and_only_wanted_attributes_are_skinned() {
    let positions = [Vec3::X, Vec3::Y, Vec3::Z];
    let mesh = Mesh::builder(&positions, &[0, 1, 2]).uvs(&positions.map(Vec3::truncate)).normals(&positions);
    let mesh = mesh.influences(1, &[2, 0, 1], &[2.0, 1.0, 0.0]).build().unwrap();
    for (corner, &index) in mesh.indices().iter().enumerate() {
        let vertex = index as usize;
        assert_eq!((mesh.positions()[vertex], mesh.uvs(0)[vertex]), (positions[corner], positions[corner].truncate()));
        assert_eq!((mesh.joints()[vertex], mesh.weights()[vertex]), ([2, 0, 1][corner], 1.0));
    }
    let (model, mut palette, mut vertices) =
        (humanoid::model(), Palette::default(), Vertices::new(Attributes::Positions));
    palette.update(&model, Affine3A::IDENTITY, model.skeleton().rest_model_pose());
    vertices.skin(SimdLevel::widest(), &model, &palette, &[]);
    assert_eq!((vertices.positions(0).len(), vertices.normals(0).len()), (model.vertex_count(), 0));
}

#[test]
fn meshes_that_do_not_add_up_are_refused() {
    let triangle = || Mesh::builder(&[Vec3::X, Vec3::Y, Vec3::Z], &[0, 1, 2]);
    for (builder, cause) in [
        (Mesh::builder(&[Vec3::X], &[0, 0, 1]), "vertex index 1 is out of range"),
        (Mesh::builder(&[Vec3::NAN], &[]), "not finite at vertex 0"),
        (triangle().normals(&[Vec3::Y]), "1 normals for 3 vertices"),
        (triangle().influences(2, &[0; 3], &[1.0; 3]), "3 joints and 3 weights"),
        (triangle().influences(1, &[0; 3], &[1.0, -1.0, 1.0]), "vertex 1 has a weight of -1"),
    ] {
        let error = builder.build().unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    let skeleton = crate::rigs::figure();
    let far_joint = triangle().influences(1, &[0, 4, 0], &[1.0; 3]).build().unwrap();
    for part in [Part::skinned(far_joint, whole_skin(&skeleton)), Part::attached(triangle().build().unwrap(), 4)] {
        assert!(Model::new(&skeleton, vec![part], Vec::new()).unwrap_err().to_string().contains("joint 4"));
    }
}
