//! Bounds, splitting and foot planting on real characters.

use glam::{Affine3A, Vec3};
use sinew_anim::ik::{FootPlanter, Ground};
use sinew_anim::skin::{Method, Palette, Vertices};
use sinew_anim::{Model, ModelPose, Pose};
use sinew_core::{Aabb, SimdLevel};

use crate::shared::model;

const CHARACTERS: [&str; 6] = [
    "gltf/AnimationLibrary_Godot_Standard.gltf",
    "gltf/Knight.glb",
    "gltf/CesiumMan.glb",
    "gltf/RobotExpressive.glb",
    "gltf/Fox.glb",
    "gltf/quantized/Fox_meshopt.glb",
];

/// Two poses from each clip.
fn poses(model: &Model) -> impl Iterator<Item = (Pose, ModelPose)> {
    let moments = model.clips().iter().flat_map(|clip| [0.3, 0.7].map(|share| (clip, share)));
    moments.map(|(clip, share)| {
        let mut local = Pose::default();
        clip.sample(clip.start() + clip.duration() * share, &mut local);
        let pose = ModelPose::new(model.skeleton(), &local);
        (local, pose)
    })
}

fn skinned(model: &Model, method: Method, (local, pose): &(Pose, ModelPose)) -> Vec<Vec3> {
    let (mut palette, mut vertices) = (Palette::new(method), Vertices::default());
    palette.update(model, Affine3A::IDENTITY, pose);
    vertices.skin(SimdLevel::widest(), model, &palette, local.curves());
    (0..model.parts().len()).flat_map(|part| vertices.positions(part)).copied().collect()
}

#[test]
#[ignore = "needs ../shared"]
fn bounds_hold_real_characters_closely() {
    for file in CHARACTERS.into_iter().chain(["gltf/AnimatedMorphCube.glb"]) {
        let model = model(file);
        for (method, allowed) in [(Method::Linear, 1.3), (Method::DualQuaternion, 1.6)] {
            let mut loosest = 0.0_f32;
            for poses in poses(&model) {
                let exact = Aabb::of_points(skinned(&model, method, &poses));
                let bounds = model.bounds(method, Affine3A::IDENTITY, &poses.1, poses.0.curves());
                assert!(bounds.contains(&exact), "{file}, {method:?}: {bounds:?} and {exact:?}");
                loosest = loosest.max(bounds.half_extents().length() / exact.half_extents().length());
            }
            println!("{file}, {method:?}: the diagonal is at most {loosest:.2} times the mesh's");
            // The cube's targets move it by most of its size, and the bounds allow for that on every vertex.
            assert!(loosest < if CHARACTERS.contains(&file) { allowed } else { 2.0 });
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn dual_quaternions_stay_near_the_linear_skin_of_real_characters() {
    for file in CHARACTERS {
        let model = model(file);
        for poses in poses(&model) {
            let [linear, dual] = [Method::Linear, Method::DualQuaternion].map(|method| skinned(&model, method, &poses));
            let size = Aabb::of_points(linear.iter().copied()).half_extents().length() * 2.0;
            let furthest = linear.iter().zip(&dual).map(|(a, b)| a.distance(*b)).fold(0.0, f32::max);
            assert!(furthest < 0.08 * size, "{file}: {furthest} of {size}");
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn a_real_character_splits_into_few_pieces() {
    let model = model(CHARACTERS[0]);
    let split = model.split_by_bones(20).unwrap();
    let triangles = |model: &Model| model.parts().iter().map(|part| part.mesh().indices().len()).sum::<usize>();
    assert!(split.parts().len() <= 8 && split.parts().iter().all(|part| part.skin().joints().len() <= 20));
    assert!(triangles(&split) == triangles(&model) && split.vertex_count() * 100 < model.vertex_count() * 105);
}

#[test]
#[ignore = "needs ../shared"]
fn real_characters_put_their_feet_on_a_step() {
    for file in CHARACTERS {
        let model = model(file);
        let planter = FootPlanter::find(&model).unwrap();
        let (rise, mut feet) = (0.1 * planter.probe_distance(), Vec::from_iter(planter.legs().map(|leg| leg[2])));
        assert_eq!(feet.len(), if file.contains("Fox") { 4 } else { 2 });
        if file.contains("Robot") {
            // Its feet hang from the root, and not from its shins.
            feet.extend(["Foot.L", "Foot.R"].map(|name| model.skeleton().joint(name).unwrap()));
        }
        let walk = model
            .clips()
            .iter()
            .find(|clip| clip.name().starts_with("Walk") && !clip.name().contains("Jump"))
            .unwrap_or(&model.clips()[0]);
        for tenth in 0..10 {
            let (mut local, mut goals) = (Pose::default(), Vec::new());
            walk.sample(walk.start() + walk.duration() * tenth as f32 / 10.0, &mut local);
            let animated = ModelPose::new(model.skeleton(), &local);
            let height = |ankle: Vec3| if ankle.x > 0.0 { rise } else { -rise };
            planter.plant(&animated, |ankle| Some(Ground { height: height(ankle), normal: Vec3::Y }), &mut goals);
            let mut pose = animated.clone();
            goals.iter().for_each(|goal| goal.solve(model.skeleton(), &mut local, &mut pose));
            for (planted, animated) in feet.iter().map(|&foot| (pose.position(foot), animated.position(foot))) {
                assert!(planted.distance(animated + Vec3::Y * height(animated)) < 0.02 * rise, "{file}: {planted}");
            }
        }
    }
}
