//! A wrong glTF file gets an error that names the file, the place and the cause.

use serde_json::{Value, json};
use sinew_assets::{Importer, load_model};
use sinew_core::{Random, SimdLevel};

use crate::document::Document;

fn set(document: &mut Document, pointer: &str, value: Value) {
    let (parent, key) = pointer.rsplit_once('/').unwrap();
    match document.json.pointer_mut(parent).unwrap() {
        Value::Array(items) => items[key.parse::<usize>().unwrap()] = value,
        object => object[key] = value,
    }
}

#[test]
fn each_fault_is_named_with_its_place() {
    let huge = json!({ "componentType": 5126, "count": 4_000_000_000_u64, "type": "VEC3" });
    for (pointer, value, expected) in [
        ("/asset/version", json!("1.0"), "asset.version: glTF 1.0 is not supported"),
        ("/extensionsRequired", json!(["KHR_gaussian_splatting"]), "KHR_gaussian_splatting is not supported"),
        ("/scene", json!(3), "scene -> scenes[3]: the index is out of range: there are 1"),
        ("/nodes/2/children", json!([1]), "nodes: the ancestors of node 1 form a cycle"),
        ("/nodes/0/children", json!([0]), "nodes: the ancestors of node 0 form a cycle"),
        ("/nodes/0/children", json!([2]), "nodes[1].children: node 2 is already a child of node 0"),
        ("/nodes/0/children", json!([7]), "nodes[0].children -> nodes[7]: the index is out of range"),
        ("/nodes/0/mesh", json!(1), "nodes[0].mesh -> meshes[1]: the index is out of range"),
        ("/nodes/0/mesh", json!(-1), "nodes[0].mesh: invalid value: integer `-1`"),
        ("/nodes/1/scale", json!([1e39, 1, 1]), "nodes[1]: its transform is not finite"),
        ("/skins/0/joints", json!([1]), "nodes[0]: its mesh uses joint 1, which is out of range: its skin has 1"),
        ("/skins/0/joints", json!([1, 9]), "skins[0].joints -> nodes[9]: the index is out of range"),
        ("/skins/0/inverseBindMatrices", json!(0), "accessors[0]: its type is VEC3, but MAT4 is needed"),
        ("/accessors/0/count", json!(4), "POSITION -> accessors[0]: 4 items of 12 bytes from byte 0 do not fit"),
        ("/accessors/0/count", json!(u64::MAX), "do not fit in the 36 bytes of bufferViews[0]"),
        ("/accessors/0/count", json!(2), "primitives[0].indices: 2 is out of range: there are 2 vertices"),
        ("/accessors/0", huge, "accessors[0]: its 4000000000 items take the decoded data past the limit"),
        ("/accessors/1/componentType", json!(5126), "accessors[1]: indices must be unsigned integers"),
        ("/accessors/3/count", json!(2), "it has 3 vertices, but 3 JOINTS_0 and 2 WEIGHTS_0"),
        ("/accessors/6/count", json!(1), "samplers[0]: invalid keys for the translation of node 2: 2 keys need 6"),
        ("/bufferViews/0/byteOffset", json!(9999), "bufferViews[0]: 36 bytes from byte 9999 do not fit"),
        ("/bufferViews/0/byteStride", json!(4), "its items take 12 bytes, but the view's stride is 4"),
        ("/buffers/0/byteLength", json!(9999), "buffers[0]: its data is truncated"),
        ("/buffers/0/uri", json!("data:;base64,@@@@"), "buffers[0]: its data URI is damaged"),
        ("/buffers/0/uri", json!("urn:buffer"), "buffers[0]: `urn:` URIs are not read"),
        ("/animations/0/channels/0/sampler", json!(5), "animations[0].channels[0] -> samplers[5]"),
    ] {
        let mut document = Document::animated();
        set(&mut document, pointer, value);
        let error = document.model().unwrap_err().to_string();
        assert!(error.starts_with("test.glb: ") && error.contains(expected), "{pointer}: {error}");
    }
}

#[test]
fn every_truncation_is_refused() {
    let document = Document::animated();
    for (name, bytes) in [("cut.glb", document.glb()), ("cut.gltf", document.text("data:,"))] {
        for length in 4..bytes.len() {
            let error = Importer::new().model_from_bytes(name, &bytes[..length]).unwrap_err().to_string();
            assert!(error.starts_with(name) && error.contains("truncated"), "{length}: {error}");
        }
    }
}

#[test]
fn what_is_no_model_is_refused() {
    let error = |name: &str, bytes: &[u8]| Importer::new().model_from_bytes(name, bytes).unwrap_err().to_string();
    assert!(error("notes.txt", b"hello").starts_with("notes.txt: not a model"));
    assert!(error("empty.GLB", b"").contains("does not start with `glTF`"));
    assert!(error("big.glb", b"version https://git-lfs.github.com/spec/v1\n").contains("Git LFS pointer"));
    assert!(load_model("missing.glb").unwrap_err().to_string().starts_with("missing.glb: cannot read it"));
    assert!(load_model(".").unwrap_err().to_string().contains("not an ordinary file"));
}

fn leaves(value: &Value, pointer: String, found: &mut Vec<String>) {
    match value {
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(key, item)| leaves(item, format!("{pointer}/{key}"), found))
        }
        Value::Object(items) => items.iter().for_each(|(key, item)| leaves(item, format!("{pointer}/{key}"), found)),
        _ => {}
    }
    found.push(pointer);
}

#[test]
fn damaged_files_are_refused_or_usable() {
    let values =
        [json!(0), json!(1), json!(2), json!(4), json!(5123), json!(u64::MAX), json!([]), json!({}), json!(null)];
    let (mut random, mut pointers, mut loaded) = (Random::new(1), Vec::new(), 0);
    leaves(&Document::animated().json, String::new(), &mut pointers);
    pointers.pop();
    for (pointer, value) in pointers.iter().flat_map(|pointer| values.iter().map(move |value| (pointer, value))) {
        let mut document = Document::animated();
        set(&mut document, pointer, value.clone());
        let byte = random.below(document.binary.len());
        document.binary[byte] = random.below(256) as u8;
        if let Ok(level) = Importer::new().level_from_bytes("test.glb", &document.glb()) {
            assert!(level.triangles.as_flattened().iter().all(|&corner| level.vertices[corner as usize].is_finite()));
        }
        if let Ok(model) = document.model() {
            let clip = (!model.clips().is_empty()).then_some(0);
            let meshes = model
                .evaluate_runtime(clip, 0.5, SimdLevel::widest())
                .map_or(model.parts().len(), |posed| posed.meshes.len());
            assert_eq!(model.evaluate(clip, 0.5).unwrap().meshes.len(), meshes);
            loaded += 1;
        }
    }
    assert!(loaded > 50);
}
