//! Writes small glTF files for the tests.

use serde_json::{Value, json};
use sinew_anim::Model;
use sinew_assets::{Error, Importer};

pub const BYTE: u32 = 5120;
pub const UNSIGNED_BYTE: u32 = 5121;
pub const UNSIGNED_SHORT: u32 = 5123;
const FLOAT: u32 = 5126;

#[derive(Clone)]
pub struct Document {
    pub json: Value,
    pub binary: Vec<u8>,
}

impl Document {
    /// One node with one triangle in the plane z = 0 that faces +Z. Accessors 0 and 1 are its positions and indices.
    pub fn triangle() -> Self {
        let json = json!({
            "asset": { "version": "2.0" },
            "scenes": [{ "nodes": [0] }],
            "nodes": [{ "mesh": 0 }],
            "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "indices": 1 }] }],
            "accessors": [],
            "bufferViews": [],
        });
        let mut document = Self { json, binary: Vec::new() };
        document.floats("VEC3", &[[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]);
        document.accessor("SCALAR", UNSIGNED_BYTE, 3, &[0, 1, 2]);
        document
    }

    /// The triangle with its last corner on a joint (node 2), and a clip that lifts the joint and morphs corner 0.
    pub fn animated() -> Self {
        let mut document = Self::triangle();
        let joints = document.accessor("VEC4", UNSIGNED_BYTE, 3, &[0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0]);
        let weights = document.floats("VEC4", &[[1.0, 0.0, 0.0, 0.0]; 3]);
        let offsets = document.floats("VEC3", &[[0.0, 0.0, 1.0], [0.0; 3], [0.0; 3]]);
        let times = document.floats("SCALAR", &[[0.0], [2.0]]);
        let places = document.floats("VEC3", &[[0.0; 3], [0.0, 4.0, 0.0]]);
        document.json["nodes"] = json!([{ "mesh": 0, "skin": 0, "name": "face" }, { "children": [2] }, {}]);
        document.json["scenes"][0]["nodes"] = json!([0, 1]);
        document.json["skins"] = json!([{ "joints": [1, 2] }]);
        document.json["meshes"][0]["extras"] = json!({ "targetNames": ["smile"] });
        let primitive = document.primitive();
        primitive["attributes"]["JOINTS_0"] = json!(joints);
        primitive["attributes"]["WEIGHTS_0"] = json!(weights);
        primitive["targets"] = json!([{ "POSITION": offsets }]);
        document.json["animations"] = json!([{
            "samplers": [{ "input": times, "output": places }, { "input": times, "output": times }],
            "channels": [
                { "sampler": 0, "target": { "node": 2, "path": "translation" } },
                { "sampler": 1, "target": { "node": 0, "path": "weights" } },
            ],
        }]);
        document
    }

    pub fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    fn push(&mut self, list: &str, item: Value) -> usize {
        let list = self.json[list].as_array_mut().unwrap();
        list.push(item);
        list.len() - 1
    }

    pub fn view(&mut self, bytes: &[u8]) -> usize {
        let offset = self.binary.len();
        self.binary.extend(bytes);
        self.binary.resize(self.binary.len().next_multiple_of(4), 0);
        self.json["buffers"] = json!([{ "byteLength": self.binary.len() }]);
        self.push("bufferViews", json!({ "buffer": 0, "byteOffset": offset, "byteLength": bytes.len() }))
    }

    pub fn accessor(&mut self, shape: &str, component: u32, count: usize, bytes: &[u8]) -> usize {
        let view = self.view(bytes);
        self.push("accessors", json!({ "bufferView": view, "componentType": component, "count": count, "type": shape }))
    }

    pub fn floats<const N: usize>(&mut self, shape: &str, items: &[[f32; N]]) -> usize {
        let bytes: Vec<u8> = items.as_flattened().iter().flat_map(|value| value.to_le_bytes()).collect();
        self.accessor(shape, FLOAT, items.len(), &bytes)
    }

    /// As text, with its buffer at `uri`.
    pub fn text(&self, uri: &str) -> Vec<u8> {
        let mut json = self.json.clone();
        json["buffers"][0]["uri"] = json!(uri);
        json.to_string().into_bytes()
    }

    pub fn glb(&self) -> Vec<u8> {
        let mut text = self.json.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let word = |value: usize| (value as u32).to_le_bytes();
        let chunks = [&word(text.len())[..], b"JSON", &text, &word(self.binary.len()), b"BIN\0", &self.binary].concat();
        [&b"glTF"[..], &word(2), &word(12 + chunks.len()), &chunks].concat()
    }

    pub fn model(&self) -> Result<Model, Error> {
        Importer::new().model_from_bytes("test.glb", &self.glb())
    }
}
