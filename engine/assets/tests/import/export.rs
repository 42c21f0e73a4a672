//! Models written as binary glTF and read again.

use serde_json::{Value, json};
use sinew_anim::{Clip, Interpolation, Mesh, Model, Part, Skeleton, Skin, SourceClip, Track, humanoid};
use sinew_assets::{Asset, Importer, UpAxis};
use sinew_core::Transform;
use sinew_core::glam::{Mat4, Vec3};

use crate::document::Document;
use crate::shared;

const PNG: &[u8] = b"\x89PNG\r\n\x1a\nand the rest of a picture";

pub fn read(bytes: &[u8]) -> Asset {
    Importer::new().asset_from_bytes("test.glb", bytes).unwrap()
}

pub fn document_of(glb: &[u8]) -> Value {
    let length = u32::from_le_bytes(glb[12..16].try_into().unwrap()) as usize;
    serde_json::from_slice(&glb[20..20 + length]).unwrap()
}

/// The furthest that any vertex, or any joint of `before`, lies from its place in `after`, over all clips.
pub fn largest_gap(before: &Model, after: &Model) -> f32 {
    assert_eq!(before.clips().len(), after.clips().len());
    let mut moments = vec![(None, 0.0)];
    for (index, (clip, again)) in before.clips().iter().zip(after.clips()).enumerate().take(4) {
        assert_eq!((clip.name(), clip.start(), clip.end()), (again.name(), again.start(), again.end()));
        moments.extend([0.0, 0.37, 0.81, 1.0].map(|share| (Some(index), clip.start() + share * clip.duration())));
    }
    let points = |model: &Model, (clip, time)| -> Vec<Vec3> {
        let mut posed = model.evaluate(clip, time).unwrap();
        posed.meshes.sort_by_key(|mesh| mesh.node);
        let joints = posed.nodes.into_iter().take(before.skeleton().joint_count()).map(|(_, position)| position);
        joints.chain(posed.meshes.into_iter().flat_map(|mesh| mesh.positions)).collect()
    };
    let gap = |moment| {
        let (before, after) = (points(before, moment), points(after, moment));
        assert_eq!(before.len(), after.len());
        before.iter().zip(after).map(|(a, b)| a.distance(b)).fold(0.0, f32::max)
    };
    moments.into_iter().map(gap).fold(0.0, f32::max)
}

#[test]
fn skins_morphs_and_clips_come_back() {
    let before = read(&Document::animated().glb());
    let after = read(&before.to_glb().unwrap());
    assert_eq!(largest_gap(before.model(), after.model()), 0.0);
    assert_eq!(after.model().skeleton().curve_names(), ["face/smile"]);
}

#[test]
fn what_the_model_does_not_hold_is_kept() {
    let mut document = Document::animated();
    let colours = document.floats("VEC3", &[[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]);
    document.primitive()["attributes"]["COLOR_0"] = json!(colours);
    document.primitive()["material"] = json!(0);
    document.json["materials"] =
        json!([{ "name": "cloth", "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } } }]);
    document.json["textures"] = json!([{ "source": 0 }]);
    document.json["images"] = json!([{ "uri": "my%20cloth.png" }, { "uri": "lost.png" }]);
    document.json["cameras"] = json!([{ "type": "perspective", "perspective": { "yfov": 1.0, "znear": 0.5 } }]);
    document.json["nodes"][2] = json!({ "camera": 0, "extras": { "socket": "eye" } });
    document.json["animations"][0]["extras"] = json!({ "Speed": 1.5, "steps": [0.1, 0.6] });
    let files =
        |name: &str| if name == "my cloth.png" { Ok(PNG.to_vec()) } else { Err(std::io::ErrorKind::NotFound.into()) };
    let asset = Importer::new().files_from(files).asset_from_bytes("test.glb", &document.glb()).unwrap();
    assert!(matches!(asset.warnings(), [warning] if warning.contains("lost.png")), "{:?}", asset.warnings());

    let glb = asset.to_glb().unwrap();
    let written = document_of(&glb);
    for list in ["materials", "textures", "cameras"] {
        assert_eq!(written[list], document.json[list]);
    }
    assert_eq!(written["nodes"][2], json!({ "name": "node_2", "camera": 0, "extras": { "socket": "eye" } }));
    assert_eq!(written["animations"][0]["extras"], document.json["animations"][0]["extras"]);
    assert!(written["meshes"][0]["primitives"][0]["attributes"]["COLOR_0"].is_u64());
    let again = read(&glb);
    assert_eq!(&*again.materials()[0].texture.as_ref().unwrap().bytes, PNG);
    assert_eq!(again.model().clips()[0].metadata()["steps.1"].number(), Some(0.6));
}

#[test]
fn overridden_units_are_written_as_metres() {
    let importer = Importer::new().metres_per_unit(0.01).up_axis(UpAxis::Z);
    let before = importer.asset_from_bytes("test.glb", &Document::animated().glb()).unwrap();
    assert!(largest_gap(before.model(), read(&before.to_glb().unwrap()).model()) < 1e-7);
}

#[test]
fn root_motion_goes_back_into_the_pose() {
    let model = humanoid::model();
    let walk = model.find_clip("walk").unwrap();
    let again = read(&Asset::from(model.clone()).to_glb().unwrap());
    let duration = Clip::new(&model.clips()[walk]).unwrap().duration();
    let hips =
        |time| again.model().evaluate(Some(walk), time).unwrap().nodes[model.skeleton().joint("hips").unwrap()].1;
    assert!((hips(duration) - hips(0.0)).abs_diff_eq(Vec3::Z * humanoid::WALK_SPEED * duration, 1e-3));
}

#[test]
fn keys_that_the_format_forbids_are_rewritten() {
    let skeleton = Skeleton::new(&["lift"], &[None], &[Transform::IDENTITY]).unwrap();
    let heights = [0.0, 1.0, 5.0, 7.0].map(|height| Vec3::Y * height);
    let jump = Track::translation(0, Interpolation::Linear, &[-1.0, 0.0, 0.0, 2.0], &heights).unwrap();
    let whole = SourceClip::new("whole", &skeleton, vec![jump]).unwrap();
    let (part, longer) = (whole.clone().spanning(0.5, 1.5).unwrap(), whole.clone().spanning(1.0, 9.0).unwrap());
    let empty = SourceClip::new("empty", &skeleton, Vec::new()).unwrap().spanning(0.0, 3.0).unwrap();
    let model = Model::new(&skeleton, Vec::new(), vec![whole, part, longer, empty]).unwrap();

    let again = read(&Asset::from(model).to_glb().unwrap());
    let clips = again.model().clips();
    let spans: Vec<_> = clips.iter().map(|clip| (clip.start(), clip.end())).collect();
    assert_eq!(spans, [(0.0, 3.0), (0.5, 1.5), (1.0, 9.0), (0.0, 3.0)]);
    assert!(clips.iter().all(|clip| clip.tracks()[0].times().is_sorted_by(|a, b| a < b)));
    for (clip, time, height) in [(0, 0.999, 0.999), (0, 1.0, 5.0), (1, 0.0, 5.5), (2, 5.0, 7.0)] {
        assert!((clips[clip].tracks()[0].sample(time).y - height).abs() < 1e-5, "clip {clip} at {time}");
    }
}

#[test]
fn a_skin_gets_distinct_joints_under_one_root_and_equal_meshes_are_shared() {
    let rest = [Transform::at(1.0, 0.0, 0.0), Transform::at(0.0, 2.0, 0.0)];
    let skeleton = Skeleton::new(&["a", "b"], &[None, None], &rest).unwrap();
    let triangle = || Mesh::builder(&Vec3::AXES, &[0, 1, 2]);
    let skin = Skin::new(&[0, 1, 0], &[Mat4::IDENTITY, Mat4::IDENTITY, Mat4::from_translation(Vec3::Z)]).unwrap();
    let skinned = Part::skinned(triangle().influences(1, &[2, 1, 0], &[1.0; 3]).build().unwrap(), skin);
    let rigid = triangle().build().unwrap();
    let parts = vec![Part::attached(rigid.clone(), 0), Part::attached(rigid, 1), skinned];
    let model = Model::new(&skeleton, parts, Vec::new()).unwrap();

    let glb = Asset::from(model.clone()).to_glb().unwrap();
    assert_eq!(largest_gap(&model, read(&glb).model()), 0.0);
    let written = document_of(&glb);
    assert_eq!(written["skins"][0]["joints"], json!([0, 1, 2]));
    assert_eq!(written["nodes"][3]["children"], json!([0, 1]));
    assert_eq!(written["meshes"].as_array().unwrap().len(), 2);
}

#[test]
#[ignore = "needs ../shared"]
fn real_files_come_back_with_their_materials() {
    let files = [".glb", ".gltf", ".bvh"].map(|suffix| shared::files(&shared::data(""), suffix));
    for path in files.concat() {
        let before = Importer::new().asset(&path).unwrap();
        let after = read(&before.to_glb().unwrap());
        assert!(before.warnings().is_empty(), "{path:?}: {:?}", before.warnings());
        assert!(before.materials() == after.materials(), "{path:?}");
        let gap = largest_gap(before.model(), after.model());
        assert!(gap < 1e-4, "{path:?}: {gap}");
    }
}
