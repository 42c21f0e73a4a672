//! What real exporters write beyond the core of each format.

use std::collections::BTreeSet;

use glam::Vec3;
use serde_json::{Value, json};
use sinew_assets::{Asset, Error, Importer, UpAxis};

use crate::document::Document;
use crate::shared::data;

fn read(bytes: &[u8]) -> Result<Asset, Error> {
    Importer::new().asset_from_bytes("file", bytes)
}

fn edited(bytes: &[u8], edit: impl FnOnce(&mut Value)) -> Vec<u8> {
    let mut json = serde_json::from_slice(bytes).unwrap();
    edit(&mut json);
    json.to_string().into_bytes()
}

/// The corners of its one triangle with their colours in an export, by x and then y.
fn coloured_corners(bytes: &[u8]) -> Vec<(Vec3, Vec3)> {
    let asset = read(bytes).unwrap();
    let (gltf, places) =
        (asset.to_gltf().unwrap(), asset.model().evaluate(None, 0.0).unwrap().meshes.remove(0).positions);
    assert!(!gltf.json.to_string().contains("compression") && asset.model().parts()[0].mesh().indices().len() == 3);
    let index = |json: &Value| json.as_u64().unwrap_or(0) as usize;
    let accessor = &gltf.json["accessors"][index(&gltf.json["meshes"][0]["primitives"][0]["attributes"]["COLOR_0"])];
    let start = index(&gltf.json["bufferViews"][index(&accessor["bufferView"])]["byteOffset"]);
    let numbers = Vec::from_iter(gltf.buffer[start..].as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)));
    let colours = numbers.chunks(if accessor["type"] == "VEC4" { 4 } else { 3 }).map(Vec3::from_slice);
    let mut corners = Vec::from_iter(places.into_iter().zip(colours));
    corners.sort_by(|a, b| a.0.to_array().partial_cmp(&b.0.to_array()).unwrap());
    corners
}

#[test]
fn draco_and_meshopts_colour_filter_give_the_same_red_green_and_blue_triangle() {
    for bytes in [
        &include_bytes!("files/draco.gltf")[..],
        #[cfg(feature = "meshopt")]
        include_bytes!("files/meshopt_colour.gltf"),
    ] {
        let wanted = [(Vec3::ZERO, Vec3::X), (Vec3::Y, Vec3::Z), (Vec3::X, Vec3::Y)];
        for (got, wanted) in coloured_corners(bytes).into_iter().zip(wanted) {
            assert!(got.0.abs_diff_eq(wanted.0, 1e-3) && got.1.abs_diff_eq(wanted.1, 0.01), "{got:?} {wanted:?}");
        }
    }
}

#[test]
fn damaged_draco_data_is_refused_or_usable() {
    let whole = include_bytes!("files/draco.gltf");
    let start = whole.windows(7).position(|window| window == b"base64,").unwrap() + 7;
    let mut refused = 0;
    for (at, letter) in (start..start + 172).flat_map(|at| b"A/gQ".map(|letter| (at, letter))) {
        let mut bytes = whole.to_vec();
        bytes[at] = letter;
        refused += usize::from(read(&bytes).map(|asset| asset.model().evaluate(None, 0.0).unwrap()).is_err());
    }
    assert!(refused > 100);
}

#[test]
#[ignore = "needs ../shared"]
fn a_real_draco_file_moves_as_its_plain_twin() {
    let [packed, plain] = ["../assets/exporters/RiggedFigure.gltf", "gltf/RiggedFigure.glb"].map(|file| {
        Importer::new().model(data(file)).unwrap().evaluate(Some(0), 0.6).unwrap().meshes.remove(0).positions
    });
    for (some, others) in [(&packed, &plain), (&plain, &packed)] {
        assert!(some.iter().all(|point| others.iter().any(|other| point.distance(*other) < 5e-3)));
    }
}

#[test]
fn pointers_animate_nodes_and_weights() {
    let door = read(include_bytes!("files/pointer.gltf")).unwrap();
    assert_eq!((door.model().evaluate(Some(0), 1.0).unwrap().nodes[0].1, door.warnings()), (Vec3::Y * 2.0, &[][..]));
    let plain = Document::animated().model().unwrap().evaluate(Some(0), 0.5).unwrap();
    for pointer in ["/nodes/0/weights", "/nodes/0/weights/0", "/meshes/0/weights", "/nodes/0/weights/1"] {
        let mut document = Document::animated();
        let target = json!({ "path": "pointer", "extensions": { "KHR_animation_pointer": { "pointer": pointer } } });
        document.json["animations"][0]["channels"][1]["target"] = target;
        let posed = document.model().map(|model| model.evaluate(Some(0), 0.5).unwrap());
        assert_eq!(posed.ok().as_ref(), Some(&plain).filter(|_| !pointer.ends_with('1')), "{pointer}");
    }
}

#[test]
fn a_primitive_may_name_its_targets() {
    assert_eq!(
        read(include_bytes!("files/vrm_shape_names.gltf")).unwrap().model().skeleton().curve_names(),
        ["Face/ah"]
    );
}

#[test]
fn gltf_1_is_refused_by_its_name() {
    for version in [json!("1.0"), json!(1.0)] {
        let bytes = edited(br#"{ "accessors": {}, "nodes": { "a": {} } }"#, |json| {
            json["asset"] = json!({ "version": version })
        });
        assert!(read(&bytes).unwrap_err().to_string().contains("glTF 1.0 is not supported"));
    }
}

#[test]
fn obj_is_told_by_its_content() {
    let text = "# A licence.\r\nmtllib a.mtl\r\no thing\r\nv 0 0 0 1 0 0\r\nv 1,5 0 0\r\nv 0 1 0\r\nvt 0\r\ng\r\nf 1/1 2/1 3/1\r\n";
    let wide = Vec::from_iter([0xFEFF].into_iter().chain(text.encode_utf16()).flat_map(u16::to_le_bytes));
    for (name, bytes) in [("thing.txt", text.as_bytes()), ("thing.fbx", text.as_bytes()), ("thing", &wide)] {
        let level = Importer::new().level_from_bytes(name, bytes).unwrap();
        assert_eq!((level.vertices[1].x, level.triangles), (1.5, vec![[0, 1, 2]]));
    }
}

#[test]
fn someone_who_lies_down_stays_down_with_a_warning() {
    let asset = read(include_bytes!("files/lying.bvh")).unwrap();
    assert!(asset.units().up == UpAxis::Y && asset.warnings()[0].starts_with("Z could be up too"));
}

#[test]
fn root_channels_that_start_at_zero_add_to_its_offset() {
    let model = read(include_bytes!("files/root_adds.bvh")).unwrap().model().clone();
    assert_eq!(model.evaluate(Some(0), 0.25).unwrap().nodes[0].1, Vec3::Y);
}

#[test]
fn names_in_a_legacy_encoding_stay_distinct_with_a_warning() {
    let asset = read(include_bytes!("files/shift_jis.bvh")).unwrap();
    let names = asset.model().skeleton().names();
    assert_eq!(BTreeSet::from_iter(names).len(), names.len());
    assert!(asset.warnings()[0].contains("not saved as UTF-8"));
}

#[test]
#[cfg(feature = "fbx")]
fn what_an_fbx_model_lacks_is_named() {
    let text = r#"; FBX 7.5.0 project file
        FBXHeaderExtension: { FBXVersion: 7500 }
        Objects: {
            Model: 1, "Model::lamp", "Light" { }
            NodeAttribute: 2, "NodeAttribute::", "Light" { }
            Model: 3, "Model::rail", "NurbsCurve" { }
            Geometry: 4, "Geometry::", "NurbsCurve" {
                Order: 2
                Form: "Open"
                Points: *8 { a: 0,0,0,1,1,0,0,1 }
                KnotVector: *4 { a: 0,0,1,1 }
            }
        }
        Connections: {
            C: "OO",1,0
            C: "OO",2,1
            C: "OO",3,0
            C: "OO",4,3
        }"#;
    assert_eq!(
        read(text.as_bytes()).unwrap().warnings(),
        ["NURBS curves are left out: `rail`", "lights are left out: `lamp`"]
    );
}
