//! Corners of the glTF specification, and files as people really name and save them.

use std::path::{Path, PathBuf};

use base64::Engine;
use glam::Vec3;
use serde_json::json;
use sinew_anim::Model;
use sinew_assets::{Importer, LevelMesh, UpAxis, load_model};
use sinew_core::SimdLevel;

use crate::document::{BYTE, Document, UNSIGNED_BYTE, UNSIGNED_SHORT};

const CORNERS: [Vec3; 3] = [Vec3::ZERO, Vec3::X, Vec3::Y];

fn rest_positions(model: &Model) -> Vec<Vec3> {
    model.evaluate(None, 0.0).unwrap().meshes.into_iter().flat_map(|mesh| mesh.positions).collect()
}

fn level(document: &Document) -> LevelMesh {
    Importer::new().level_from_bytes("level.glb", &document.glb()).unwrap()
}

fn normals(level: &LevelMesh) -> Vec<Vec3> {
    let corners = level.triangles.iter().map(|triangle| triangle.map(|corner| level.vertices[corner as usize]));
    corners.map(|[a, b, c]| (b - a).cross(c - a).normalize()).collect()
}

fn scratch_folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    std::fs::create_dir_all(&folder).unwrap();
    folder
}

#[test]
fn skins_morphs_and_clips_move_the_vertices() {
    let model = Document::animated().model().unwrap();
    assert_eq!(model.skeleton().curve_names(), ["face/smile"]);
    let expected = [Vec3::Z * 0.5, Vec3::X, Vec3::Y * 2.0];
    assert_eq!(model.evaluate(Some(0), 0.5).unwrap().meshes[0].positions, expected);
    let runtime = model.evaluate_runtime(Some(0), 0.5, SimdLevel::widest()).unwrap();
    assert!(
        runtime.meshes[0].positions.iter().zip(expected).all(|(found, expected)| found.abs_diff_eq(expected, 1e-3))
    );
    assert_eq!(model.evaluate(Some(0), 9.0).unwrap().nodes[2], (2, Vec3::Y * 4.0));
    assert!(model.evaluate(Some(1), 0.0).is_err());
}

#[test]
fn a_second_set_of_influences_counts() {
    let mut document = Document::animated();
    let joints = document.accessor("VEC4", UNSIGNED_BYTE, 3, &[1, 0, 0, 0].repeat(3));
    let weights = document.floats("VEC4", &[[3.0, 0.0, 0.0, 0.0]; 3]);
    document.primitive()["attributes"]["JOINTS_1"] = json!(joints);
    document.primitive()["attributes"]["WEIGHTS_1"] = json!(weights);
    let model = document.model().unwrap();
    assert_eq!(model.parts()[0].mesh().influences_per_vertex(), 8);
    assert_eq!(model.evaluate(Some(0), 2.0).unwrap().meshes[0].positions[1], Vec3::new(1.0, 3.0, 0.0));
}

#[test]
fn strided_normalised_and_sparse_accessors_are_decoded() {
    let mut document = Document::triangle();
    let positions = document.accessor("VEC3", BYTE, 3, &[127, 0, 0, 9, 0, 128, 0, 9, 5, 5, 5]);
    let (indices, values) = (document.view(&[2, 0]), document.view(&[0, 0, 129]));
    document.json["bufferViews"][positions]["byteStride"] = json!(4);
    document.json["accessors"][positions]["normalized"] = json!(true);
    document.json["accessors"][positions]["sparse"] = json!({
        "count": 1, "indices": { "bufferView": indices, "componentType": UNSIGNED_SHORT }, "values": { "bufferView": values },
    });
    document.primitive()["attributes"]["POSITION"] = json!(positions);
    assert_eq!(rest_positions(&document.model().unwrap()), [Vec3::X, Vec3::NEG_Y, Vec3::NEG_Z]);

    document.json["accessors"][positions].as_object_mut().unwrap().remove("bufferView");
    assert_eq!(rest_positions(&document.model().unwrap()), [Vec3::ZERO, Vec3::ZERO, Vec3::NEG_Z]);
}

#[test]
fn uvs_and_materials_pass_through_and_appearance_is_never_read() {
    let mut document = Document::triangle();
    let uvs = document.floats("VEC2", &[[0.0, 0.5], [1.0, 0.5], [0.25, 1.0]]);
    document.primitive()["attributes"]["TEXCOORD_0"] = json!(uvs);
    document.primitive()["material"] = json!(1);
    document.json["materials"] = json!([{ "alphaMode": 7 }, {}]);
    document.json["images"] = json!([{ "uri": "missing.png" }]);
    document.json["extensionsRequired"] =
        json!(["KHR_texture_basisu", "KHR_materials_pbrSpecularGlossiness", "KHR_lights_punctual", "EXT_texture_webp"]);
    let model = document.model().unwrap();
    let mesh = model.parts()[0].mesh();
    assert_eq!(
        (mesh.material(), mesh.uvs(0)[2].x, mesh.uvs(1).len(), mesh.indices()),
        (Some(1), 0.25, 0, &[0, 1, 2][..])
    );
}

#[test]
fn strips_and_fans_keep_their_fronts_and_lines_are_no_triangles() {
    for (mode, order) in [(5, [0, 1, 3, 2]), (6, [0, 1, 2, 3])] {
        let mut document = Document::triangle();
        let square = document.floats("VEC3", &[[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [0.0, 1.0, 0.0]]);
        let indices = document.accessor("SCALAR", UNSIGNED_BYTE, 4, &order);
        let primitive = |mode| json!({ "attributes": { "POSITION": square }, "indices": indices, "mode": mode });
        document.json["meshes"][0]["primitives"] = json!([primitive(mode), primitive(1)]);
        assert_eq!(normals(&level(&document)), [Vec3::Z; 2]);
    }
}

#[test]
fn levels_are_in_world_space_and_mirrored_nodes_keep_their_fronts() {
    let mut document = Document::triangle();
    let mirror_in_z = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, -1, 0, 0, 0, 5, 1];
    document.json["nodes"] = json!([
        { "mesh": 0, "scale": [-2, 3, 1], "children": [1] },
        { "mesh": 0, "matrix": mirror_in_z },
        { "mesh": 0, "name": "in no scene" },
    ]);
    let level = level(&document);
    assert_eq!(level.vertices[4..], [Vec3::new(-2.0, 0.0, 5.0), Vec3::new(0.0, 3.0, 5.0)]);
    assert_eq!(normals(&level), [Vec3::Z, Vec3::NEG_Z]);
    assert!(
        rest_positions(&document.model().unwrap()).iter().zip(&level.vertices).all(|(a, b)| a.abs_diff_eq(*b, 1e-5))
    );
    assert_eq!(normals(&level.scaled([1.0, 1.0, -2.0])), [Vec3::NEG_Z, Vec3::Z]);
}

#[test]
fn instances_and_rest_morphs_are_part_of_a_level() {
    let mut document = Document::triangle();
    let places = document.floats("VEC3", &[[0.0, 0.0, 1.0], [0.0, 0.0, 2.0]]);
    document.json["nodes"][0]["extensions"] =
        json!({ "EXT_mesh_gpu_instancing": { "attributes": { "TRANSLATION": places } } });
    assert_eq!(level(&document).vertices, rest_positions(&document.model().unwrap()));
    assert_eq!(level(&document).vertices[4], Vec3::new(1.0, 0.0, 2.0));

    let mut document = Document::animated();
    document.json["meshes"][0]["weights"] = json!([0.25]);
    document.json["nodes"][2]["translation"] = json!([0, 1, 0]);
    assert_eq!(level(&document).vertices, [Vec3::Z * 0.25, Vec3::X, Vec3::Y * 2.0]);
}

#[test]
fn stated_units_convert_models_and_levels_alike() {
    let (importer, bytes) = (Importer::new().metres_per_unit(0.5).up_axis(UpAxis::Z), Document::triangle().glb());
    let expected = [Vec3::ZERO, Vec3::X * 0.5, Vec3::NEG_Z * 0.5];
    assert_eq!(importer.level_from_bytes("z.glb", &bytes).unwrap().vertices, expected);
    let model = importer.model_from_bytes("z.glb", &bytes).unwrap();
    assert!(rest_positions(&model).iter().zip(expected).all(|(found, expected)| found.abs_diff_eq(expected, 1e-6)));
}

#[test]
fn data_uris_and_byte_order_marks_are_read() {
    let document = Document::triangle();
    let base64 = base64::engine::general_purpose::STANDARD.encode(&document.binary);
    let escaped: String = document.binary.iter().map(|byte| format!("%{byte:02X}")).collect();
    for uri in [format!("data:application/gltf-buffer;base64,{base64}"), format!("data:,{escaped}")] {
        let bytes = [b"\xEF\xBB\xBF\r\n", &document.text(&uri)[..]].concat();
        assert_eq!(rest_positions(&Importer::new().model_from_bytes("model", &bytes).unwrap()), CORNERS);
    }
}

#[test]
fn encoded_uris_accents_and_upper_case_extensions_work() {
    let (folder, document) = (scratch_folder("café models"), Document::triangle());
    for (file, uri) in [
        ("crème brûlée.bin", "cr%C3%A8me%20br%C3%BBl%C3%A9e.bin"),
        ("100%25.bin", "100%25.bin"),
        ("a b.bin", ".\\a b.bin"),
    ] {
        std::fs::write(folder.join(file), &document.binary).unwrap();
        std::fs::write(folder.join("MODEL.GLTF"), document.text(uri)).unwrap();
        assert_eq!(rest_positions(&load_model(folder.join("MODEL.GLTF")).unwrap()), CORNERS, "{uri}");
    }
}

#[test]
fn files_outside_the_folder_need_leave_and_files_in_memory_a_source() {
    let (outer, document) = (scratch_folder("outer"), Document::triangle());
    let path = scratch_folder("outer/inner").join("model.gltf");
    std::fs::write(outer.join("data.bin"), &document.binary).unwrap();
    for uri in ["../data.bin", "%2E%2E/data.bin", outer.join("data.bin").to_str().unwrap()] {
        std::fs::write(&path, document.text(uri)).unwrap();
        assert!(load_model(&path).unwrap_err().to_string().contains("outside the model's folder"), "{uri}");
        assert!(Importer::new().allow_outside_folder().model(&path).is_ok());
    }
    let text = document.text("data.bin");
    assert!(Importer::new().model_from_bytes("m.gltf", &text).unwrap_err().to_string().contains("has no folder"));
    let importer = Importer::new().files_from(move |_| Ok(document.binary.clone()));
    assert_eq!(rest_positions(&importer.model_from_bytes("m.gltf", &text).unwrap()), CORNERS);
}

#[test]
fn a_deep_hierarchy_loads() {
    const DEPTH: usize = 20_000;
    let mut document = Document::triangle();
    let links = (1..=DEPTH).map(|child| json!({ "children": [child], "translation": [0, 0, 1] }));
    document.json["nodes"] = links.chain([json!({ "mesh": 0 })]).collect();
    assert_eq!(rest_positions(&document.model().unwrap())[0].z, DEPTH as f32);
}
