//! Real files give the poses that three.js computes for them.

use std::collections::BTreeMap;

use glam::Vec3;
use serde::Deserialize;
use sinew_anim::PosedModel;
use sinew_anim::ik::FootPlanter;
use sinew_assets::{Importer, UpAxis, load_level};
use sinew_core::{Aabb, SimdLevel};

use crate::shared::{data, files, model};

const SUFFIX: &str = ".ref.json";

#[derive(Deserialize)]
struct Reference {
    extent: f32,
    samples: Vec<Sample>,
}

#[derive(Deserialize)]
struct Sample {
    clip: Option<usize>,
    time: f32,
    nodes: BTreeMap<usize, Vec3>,
    vertices: Vec<Vertex>,
}

#[derive(Deserialize)]
struct Vertex {
    node: usize,
    primitive: usize,
    index: usize,
    position: Vec3,
}

fn read_reference(path: impl AsRef<std::path::Path>) -> Reference {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

fn assert_matches(posed: &PosedModel, sample: &Sample, limit: f32, file: &str) {
    let context = format!("{file}, clip {:?} at {} s", sample.clip, sample.time);
    for (node, expected) in &sample.nodes {
        let (_, position) = posed.nodes.iter().find(|(index, _)| index == node).unwrap();
        assert!(position.distance(*expected) <= limit, "{context}: node {node} is at {position}, not {expected}");
    }
    for Vertex { node, primitive, index, position: expected } in &sample.vertices {
        let mesh = posed.meshes.iter().find(|mesh| (mesh.node, mesh.primitive) == (*node, *primitive)).unwrap();
        let position = mesh.positions[*index];
        assert!(position.distance(*expected) <= limit, "{context}: vertex {index} is at {position}, not {expected}");
    }
}

fn check_folder(folder: &str, expected_files: usize) {
    let references = files(&data(folder), SUFFIX);
    assert!(references.len() >= expected_files);
    for path in references {
        let reference = read_reference(&path);
        let file = path.to_str().unwrap().trim_end_matches(SUFFIX);
        let model = Importer::new().file_units().model(file).unwrap();
        for sample in &reference.samples {
            assert_matches(&model.evaluate(sample.clip, sample.time).unwrap(), sample, 1e-4 * reference.extent, file);
            for level in SimdLevel::available() {
                let posed = model.evaluate_runtime(sample.clip, sample.time, level).unwrap();
                assert_matches(&posed, sample, 1e-3 * reference.extent, file);
            }
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn gltf_files_match_exactly_and_at_run_time() {
    check_folder("gltf", 25);
    check_folder("levels", 2);
}

#[test]
#[ignore = "needs ../shared"]
fn bvh_files_match_exactly_and_at_run_time() {
    check_folder("bvh", 18);
}

#[test]
#[ignore = "needs ../shared"]
fn a_real_level_is_in_world_space() {
    let level = load_level(data("levels/zdm2.glb")).unwrap();
    assert_eq!(level.triangles.len(), 58_772);
    for vertex in &read_reference(data("levels/zdm2.glb.ref.json")).samples[0].vertices {
        assert!(level.vertices[vertex.index].distance(vertex.position) < 1e-3);
    }
    let size = Aabb::of_points(level.vertices).half_extents() * 2.0;
    assert!(size.abs_diff_eq(Vec3::new(77.0, 36.0, 60.0), 1.0), "{size}");
}

#[test]
#[ignore = "needs ../shared"]
fn units_and_up_axes_of_real_motion_are_inferred() {
    for path in files(&data("bvh"), ".bvh") {
        let name = path.file_name().unwrap().to_str().unwrap();
        let expected = match name {
            "makehuman_tpose.bvh" => (0.1, UpAxis::Z),
            _ if name.starts_with("accad") || name.contains("daz") => (0.01, UpAxis::Y),
            _ => (0.05644, UpAxis::Y),
        };
        let (_, units) = Importer::new().model_and_units(&path).unwrap();
        assert!(units.inferred && units.up == expected.1, "{name}: {units}");
        assert!((units.metres_per_unit / expected.0 - 1.0).abs() < 1e-3, "{name}: {units}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_legs_of_real_rigs_are_found() {
    for (file, first_leg) in [
        ("gltf/Knight.glb", ["upperleg", "lowerleg", "foot"]),
        ("gltf/CesiumMan.glb", ["_1", "_2", "_3"]),
        ("gltf/RiggedFigure.glb", ["_1", "_2", "_3"]),
        ("gltf/AnimationLibrary_Godot_Standard.gltf", ["thigh", "shin", "foot"]),
        ("bvh/accad_Male1_B3_Walk.bvh", ["UpLeg", "LeftLeg", "Foot"]),
        ("bvh/cmu_05_20_dance_daz.bvh", ["Thigh", "Shin", "Foot"]),
        ("bvh/cmu_131_01_start_walk_stop.bvh", ["Hip", "Knee", "Ankle"]),
        ("bvh/makehuman_tpose.bvh", ["upperleg01", "lowerleg01", "foot"]),
    ] {
        let model = model(file);
        let planter = FootPlanter::find(&model).unwrap();
        let legs: Vec<_> = planter.legs().map(|leg| leg.map(|joint| &model.skeleton().names()[joint])).collect();
        assert_eq!(legs.len(), 2, "{file}: {legs:?}");
        assert!(legs[0].iter().zip(first_leg).all(|(name, word)| name.contains(word)), "{file}: {legs:?}");
    }
}
