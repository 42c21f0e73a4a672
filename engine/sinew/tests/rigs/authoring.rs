use sinew::anim::{Mesh, ModelPose, Part, Pose, Skin, humanoid};
use sinew::assets::Importer;
use sinew::glam::{Mat4, Vec3};
use sinew::rig::{Bone, BoneMap, Lint, ParametricBody, Physique, Rule, Side, Weighting, bind_skin, fit_pose};
use sinew::{Aabb, Model, Random, math};

use crate::{data, load, posed};

const METHODS: [Weighting; 3] = [Weighting::Distance, Weighting::Heat, Weighting::Voxel];

fn skinned(model: &Model, pose: &ModelPose) -> Vec<Vec3> {
    let part = &model.parts()[0];
    part.mesh().in_source_order(&part.posed(pose, &[]))
}

/// The model with its mesh rigid, and the joints that it was bound to.
fn stripped(model: &Model) -> (Model, Vec<usize>) {
    let part = &model.parts()[0];
    let indices: Vec<u32> = part.mesh().indices().iter().map(|&it| part.mesh().source_order()[it as usize]).collect();
    let mesh = Mesh::builder(&skinned(model, model.skeleton().rest_model_pose()), &indices).build().unwrap();
    let skin = Skin::new(&[0], &[Mat4::from(model.skeleton().rest_model_pose().matrices()[0].inverse())]).unwrap();
    let bare = Model::new(model.skeleton(), vec![Part::skinned(mesh, skin)], model.clips().to_vec()).unwrap();
    (bare, part.skin().joints().iter().copied().filter(|&joint| joint > 0).collect())
}

/// The mean and 99th percentile of the error over a walk, as shares of the body's height.
fn errors(original: &Model, clip: usize, vertices: impl Fn(&ModelPose) -> Vec<Vec3>) -> [f32; 2] {
    let (clip, mut errors) = (&original.clips()[clip], Vec::new());
    for pose in (0..24).map(|frame| posed(clip, clip.start() + clip.duration() * frame as f32 / 24.0)) {
        errors.extend(skinned(original, &pose).into_iter().zip(vertices(&pose)).map(|(a, b)| a.distance(b)));
    }
    errors.sort_by(f32::total_cmp);
    let height = 2.0 * Aabb::of_points(skinned(original, &posed(clip, 0.0))).half_extents().y;
    [errors.iter().sum::<f32>() / errors.len() as f32, errors[errors.len() * 99 / 100]].map(|error| error / height)
}

fn assert_beats_nearest_bone(original: &Model, clip: usize) {
    let ((bare, joints), skeleton) = (stripped(original), original.skeleton());
    let (rest, points) = (skeleton.rest_model_pose(), skinned(original, skeleton.rest_model_pose()));
    let distance = |joint: usize, point: Vec3| {
        let start = rest.position(joint);
        let ends = joints.iter().filter(|&&it| skeleton.parent(it) == Some(joint)).map(|&it| rest.position(it));
        let to_segment = |end: Vec3| {
            point.distance(
                start.lerp(end, ((point - start).dot(end - start) / start.distance_squared(end)).clamp(0.0, 1.0)),
            )
        };
        ends.map(to_segment).fold(point.distance(start), f32::min)
    };
    let nearest = |&point: &Vec3| {
        *joints.iter().rev().min_by(|&&a, &&b| distance(a, point).total_cmp(&distance(b, point))).unwrap()
    };
    let tied: Vec<usize> = points.iter().map(nearest).collect();
    let baseline = errors(original, clip, |pose| {
        let follow = |(&point, &joint): (&Vec3, &usize)| {
            (pose.matrices()[joint] * rest.matrices()[joint].inverse()).transform_point3(point)
        };
        points.iter().zip(&tied).map(follow).collect()
    });

    let map = BoneMap::detect(original).unwrap();
    let in_leg = |side, joint| skeleton.lineage(joint).any(|it| Some(it) == map.joint(Bone::Thigh(side)));
    let knee = rest
        .position(map.joint(Bone::Shin(Side::Left)).unwrap())
        .midpoint(rest.position(map.joint(Bone::Thigh(Side::Left)).unwrap()));
    for method in METHODS {
        let bound = bind_skin(&bare, &joints, method, 4).unwrap();
        let measured = errors(original, clip, |pose| skinned(&bound, pose));
        println!("{method:?}: {measured:?} against {baseline:?}");
        assert!(measured[0] < baseline[0] && measured[1] < baseline[1]);

        let (mesh, skin) = (bound.parts()[0].mesh(), bound.parts()[0].skin());
        for ((bones, weights), point) in mesh.joints().chunks(4).zip(mesh.weights().chunks(4)).zip(mesh.positions()) {
            let on = |side| {
                bones
                    .iter()
                    .zip(weights)
                    .any(|(&bone, &weight)| weight > 0.0 && in_leg(side, skin.joints()[usize::from(bone)]))
            };
            assert!((weights.iter().sum::<f32>() - 1.0).abs() < 1e-5 && !(on(Side::Left) && on(Side::Right)));
            let other = if point.dot(map.left()) > 0.0 { Side::Right } else { Side::Left };
            assert!(point.dot(map.up()) > knee.dot(map.up()) || !on(other), "{method:?} leaks at {point}");
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn new_weights_move_a_real_walk_more_like_the_artists() {
    assert_beats_nearest_bone(&load("gltf/CesiumMan.glb"), 0);
}

#[test]
fn voxels_bind_a_mesh_with_holes_and_in_pieces() {
    let man = humanoid::model();
    let (bare, joints) = stripped(&man);
    let mesh = bare.parts()[0].mesh();
    let kept: Vec<u32> = mesh
        .indices()
        .chunks(3)
        .enumerate()
        .filter(|(index, _)| index % 7 != 0)
        .flat_map(|(_, it)| it.to_vec())
        .collect();
    let holed = bare.parts()[0]
        .rebound(Mesh::builder(mesh.positions(), &kept).build().unwrap(), bare.parts()[0].skin().clone());
    let bound =
        bind_skin(&Model::new(man.skeleton(), vec![holed], Vec::new()).unwrap(), &joints, Weighting::Voxel, 2).unwrap();
    let [mean, worst] = errors(&man, 1, |pose| skinned(&bound, pose));
    assert!(mean < 0.005 && worst < 0.05, "{mean} {worst}");
}

fn assert_recovers(model: &Model, truth: &Pose, start: &Pose) {
    let (part, exact, mut random) = (&model.parts()[0], ModelPose::new(model.skeleton(), truth), Random::new(1));
    let (vertices, triangles) = (part.posed(&exact, &[]), part.mesh().indices().as_chunks::<3>().0);
    let bounds = Aabb::of_points(vertices.iter().copied());
    let corners = |triangle: usize| triangles[triangle].map(|corner| vertices[corner as usize]);
    let areas = (0..triangles.len()).map(corners).map(|[a, b, c]| (b - a).cross(c - a).length());
    let sums: Vec<f32> = areas.scan(0.0, |sum, area| Some(std::mem::replace(sum, *sum + area))).collect();
    let point = |index| {
        let place = random.between(0.0, sums[sums.len() - 1]);
        let [a, b, c] = corners(sums.partition_point(|&sum| sum < place));
        let on_surface = a.lerp(b.lerp(c, random.between(0.0, 1.0)), random.between(0.0, 1.0).sqrt());
        if index % 5 == 0 { random.point(bounds.min, bounds.max) } else { on_surface + 0.001 * random.direction() }
    };
    let fit = fit_pose(model, start, &(0..4000).map(point).collect::<Vec<_>>()).unwrap();
    let degrees = |pose: &Pose| {
        let (pose, joints) = (ModelPose::new(model.skeleton(), pose), part.skin().joints());
        let off = |&joint: &usize| {
            math::rotation_to_vector(pose.rotation(joint) * exact.rotation(joint).conjugate()).length()
        };
        joints.iter().map(off).sum::<f32>().to_degrees() / joints.len() as f32
    };
    println!("from {:.1}° to {:.2}°, inliers {}", degrees(start), degrees(&fit.pose), fit.inliers);
    assert!(degrees(start) > 10.0 && degrees(&fit.pose) < 2.0 && (0.78..0.85).contains(&fit.inliers));
}

#[test]
#[ignore = "needs ../shared"]
fn a_real_pose_is_recovered_among_outliers() {
    let (model, mut truth) = (load("gltf/CesiumMan.glb"), Pose::default());
    for time in [0.3, 0.9] {
        model.clips()[0].sample(time, &mut truth);
        assert_recovers(&model, &truth, model.skeleton().rest_pose());
    }
}

#[test]
fn a_stride_is_recovered_from_standing() {
    let (model, mut truth, mut start) = (humanoid::model(), Pose::default(), Pose::default());
    model.clips()[0].sample(0.0, &mut start);
    model.clips()[1].sample(0.0, &mut truth);
    assert_recovers(&model, &truth, &start);
}

#[test]
fn a_physique_has_its_height_and_proportions() {
    let model = Physique::new().height(1.5).legs(1.2).arms(0.8).build(1.0).model().unwrap();
    let bounds = Aabb::of_points(model.parts()[0].mesh().positions().iter().copied());
    assert!((bounds.max.y - 1.5).abs() < 0.002 && bounds.min.y.abs() < 0.002, "{bounds:?}");
    let length = |model: &Model, ends: [&str; 2]| {
        let [from, to] =
            ends.map(|name| model.skeleton().rest_model_pose().position(model.skeleton().joint(name).unwrap()));
        from.distance(to)
    };
    let growth = |ends| length(&model, ends) / length(&humanoid::model(), ends);
    let trunk = growth(["spine", "neck"]);
    assert!((growth(["left_thigh", "left_foot"]) / trunk - 1.2).abs() < 0.03);
    assert!((growth(["left_upper_arm", "left_hand"]) / trunk - 0.8).abs() < 0.03);
    assert!(Physique::new().height(-1.0).model().is_err());
}

/// A stored `.npz` of arrays of `f64`, as the zip and NumPy formats lay it out.
fn npz(arrays: &[(&str, &str, Vec<f64>)]) -> Vec<u8> {
    let crc = |bytes: &[u8]| {
        !bytes
            .iter()
            .fold(!0_u32, |crc, &byte| (0..8).fold(crc ^ u32::from(byte), |it, _| (it >> 1) ^ (0xEDB8_8320 * (it & 1))))
    };
    let (mut file, mut directory) = (Vec::new(), Vec::new());
    for (name, shape, values) in arrays {
        let header = format!("{:<117}\n", format!("{{'descr': '<f8', 'fortran_order': False, 'shape': ({shape}), }}"));
        let numbers: Vec<u8> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        let (data, name) =
            ([b"\x93NUMPY\x01\x00\x76\x00", header.as_bytes(), &numbers].concat(), format!("{name}.npy"));
        let sizes =
            [crc(&data), data.len() as u32, data.len() as u32, name.len() as u32].map(u32::to_le_bytes).concat();
        let entry = [&[20, 0, 0, 0, 0, 0, 0, 0, 33, 0][..], &sizes].concat();
        directory.extend(
            [b"PK\x01\x02\x14\x00", &entry[..], &[0; 10], &(file.len() as u32).to_le_bytes(), name.as_bytes()].concat(),
        );
        file.extend([b"PK\x03\x04", &entry[..], name.as_bytes(), &data].concat());
    }
    let (count, places) =
        (arrays.len() as u8, [directory.len() as u32, file.len() as u32].map(u32::to_le_bytes).concat());
    [&file[..], &directory, b"PK\x05\x06\0\0\0\0", &[count, 0, count, 0], &places, &[0, 0]].concat()
}

#[test]
fn an_smpl_file_follows_the_formula() {
    // One triangle and two joints. Shape lifts the last vertex, and entry (0, 1) of the rotation moves it along Z.
    let unit = |length, index| (0..length).map(|it| f64::from(it == index)).collect::<Vec<f64>>();
    let mut arrays = vec![
        ("v_template", "3, 3", vec![0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 1.0, 1.0, 0.0]),
        ("f", "1, 3", vec![0.0, 1.0, 2.0]),
        ("kintree_table", "2, 2", vec![4294967295.0, 0.0, 0.0, 1.0]),
        ("J_regressor", "2, 3", vec![1.0, 0.0, 0.0, 0.0, 1.0, 0.0]),
        ("weights", "3, 2", vec![1.0, 0.0, 0.0, 1.0, 0.0, 1.0]),
        ("shapedirs", "3, 3, 1", unit(9, 7)),
        ("posedirs", "3, 3, 9", unit(81, 8 * 9 + 1)),
    ];
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("body.npz");
    std::fs::write(&path, npz(&arrays)).unwrap();
    let body = ParametricBody::load(&path).unwrap();
    let model = body.shaped(&[2.0]).unwrap();
    let mut pose = model.skeleton().rest_pose().clone();
    pose.set_rotation(1, math::rotation_about(Vec3::Z, std::f32::consts::FRAC_PI_2));
    body.correct(&mut pose);
    let part = &model.parts()[0];
    let last = part.mesh().in_source_order(&part.posed(&ModelPose::new(model.skeleton(), &pose), pose.curves()))[2];
    assert!(last.abs_diff_eq(Vec3::new(-2.0, 0.0, -1.0), 1e-5), "{last}");

    arrays.pop();
    std::fs::write(&path, npz(&arrays)).unwrap();
    assert!(ParametricBody::load(&path).unwrap_err().to_string().ends_with("body.npz: it has no array `posedirs`"));
}

#[test]
fn lint_finds_faults_and_mends_those_that_it_can() {
    let man = humanoid::model();
    let (part, walk) = (&man.parts()[0], man.clips()[1].with_root_motion_in_pose().unwrap());
    let halved: Vec<f32> = part.mesh().weights().iter().map(|weight| weight / 2.0).collect();
    let light =
        part.rebound(part.mesh().with_influences(2, part.mesh().joints(), &halved).unwrap(), part.skin().clone());
    let cut =
        walk.spanning(0.0, 0.8).unwrap().named("walk_loop").with_metadata([("Speed".to_owned(), "fast".into())].into());
    let model = Model::new(man.skeleton(), vec![light], vec![cut]).unwrap();
    let mut lint = Lint::default();
    (lint.max_influences, lint.required_bones) = (1, vec!["left_thumb_1".to_owned()]);
    lint.bone_prefix = "b_".to_owned();
    let rules = |model: &Model| {
        let mut rules: Vec<Rule> = lint.check(model).unwrap().iter().map(|finding| finding.rule).collect();
        rules.retain(|&rule| rule != Rule::UnusedBone);
        rules.dedup();
        rules
    };
    assert_eq!(
        rules(&model),
        [Rule::Humanoid, Rule::Naming, Rule::WeightSum, Rule::Influences, Rule::LoopSeam, Rule::Metadata]
    );
    assert_eq!(rules(&lint.fix(&model).unwrap()), [Rule::Humanoid, Rule::Metadata]);
}

#[test]
#[ignore = "needs ../shared"]
fn lint_takes_control_bones_out_of_skins() {
    let (knight, lint) = (load("gltf/Knight.glb"), Lint::default());
    let has_unused = |model: &Model| {
        lint.check(model).unwrap().iter().any(|it| it.rule == Rule::UnusedBone && it.subject == "kneeIK.l")
    };
    let fixed = lint.fix(&knight).unwrap();
    assert!(has_unused(&knight) && !has_unused(&fixed));
    let [before, after] = [&knight, &fixed].map(|model| model.evaluate(Some(3), 0.3).unwrap().meshes);
    let vertices = before.iter().zip(&after).flat_map(|(a, b)| a.positions.iter().zip(&b.positions));
    assert!(vertices.into_iter().all(|(a, b)| a.distance(*b) < 1e-5));
}

#[test]
#[ignore = "needs ../shared"]
fn fbx_files_match_their_authoring_programs() {
    for (file, reference, clip, frame) in [
        ("blender_279_sausage_7400_binary", "blender_279_sausage_spin_15", 1, 15.0),
        ("blender_279_sausage_7400_binary", "blender_279_sausage_wiggle_20", 2, 20.0),
        ("maya_game_sausage_7500_binary_combined", "maya_game_sausage_wiggle_10", 0, 10.0),
        ("maya_game_sausage_7500_binary_combined", "maya_game_sausage_spin_7", 1, 27.0),
        ("maya_game_sausage_7500_binary_combined", "maya_game_sausage_deform_8", 2, 48.0),
        ("maya_transformed_skin_7700_ascii", "maya_transformed_skin_4", 0, 4.0),
        ("maya_transformed_skin_7700_ascii", "maya_transformed_skin_8", 0, 8.0),
        (
            "../../assets/exporters/blender440_shape_weight_anim_7400_binary",
            "../../assets/exporters/blender440_shape_weight_anim_15",
            0,
            15.0,
        ),
        (
            "../../assets/exporters/maya_blend_inbetween_7500_binary",
            "../../assets/exporters/maya_blend_inbetween_30",
            0,
            30.0,
        ),
        (
            "../../assets/exporters/maya_dual_quaternion_7500_ascii",
            "../../assets/exporters/maya_dual_quaternion",
            0,
            0.0,
        ),
    ] {
        let model = Importer::new().file_units().model(data(&format!("fbx/{file}.fbx"))).unwrap();
        let expected = sinew::assets::load_level(data(&format!("fbx/{reference}.obj"))).unwrap().vertices;
        let actual = &model.evaluate(Some(clip), frame / 24.0).unwrap().meshes[0].positions;
        assert_eq!(actual.len(), expected.len());
        let worst = actual.iter().zip(&expected).map(|(a, b)| (a - b).abs().max_element()).fold(0.0, f32::max);
        // That file's frame lies between baked keys, on a long curve.
        let bound = if file.contains("inbetween") { 0.002 } else { 0.001 };
        assert!(worst < bound, "{reference} is {worst} off");
    }
}

#[test]
fn obj_faces_may_be_concave_and_faults_have_lines() {
    let read = |text: &str| Importer::new().level_from_bytes("floor.obj", text.as_bytes());
    let level =
        read("v 2 0 1\r\nv 1 0 1\nv 1 0 2\nv 0 0 2\nv 0 0 0\nv 2 0 0 # an L\nf 1/1 2//3 3 \\\n 4 -2 -1").unwrap();
    let areas = level
        .triangles
        .iter()
        .map(|it| it.map(|corner| level.vertices[corner as usize]))
        .map(|[a, b, c]| (c - a).cross(b - a).y / 2.0);
    assert_eq!(areas.map(|area| area.max(0.0)).sum::<f32>(), 3.0);
    assert_eq!(
        read("v 0 0 0\nf 1 2 3").unwrap_err().to_string(),
        "floor.obj: line 2: vertex 3 is out of range: there are 1"
    );
}
