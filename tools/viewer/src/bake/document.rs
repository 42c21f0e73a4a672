//! One glTF document that holds many assets, and many copies of each.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

use serde_json::{Value, json};
use sinew::assets::Gltf;

/// What a copy keeps of each node. Cameras and lights stay behind.
const NODE_KEYS: [&str; 8] = ["name", "translation", "rotation", "scale", "children", "mesh", "skin", "weights"];
/// The families of extensions that lie wholly within materials and textures.
const SURFACE_EXTENSIONS: [&str; 3] = ["KHR_materials_", "KHR_texture_", "EXT_texture_"];
const VARIANTS: &str = "KHR_materials_variants";

/// An asset whose meshes are in the document, and whose nodes and skins are still to be copied.
pub(super) struct Prefab {
    nodes: Vec<Value>,
    skins: Vec<Value>,
    pub roots: Vec<usize>,
    pub joint_nodes: Vec<usize>,
    pub morphed_nodes: Vec<(usize, Range<usize>)>,
}

#[derive(Default)]
pub(super) struct Document {
    pub buffer: Vec<u8>,
    pub roots: Vec<usize>,
    lists: BTreeMap<&'static str, Vec<Value>>,
    /// Each material's index, by its text.
    materials: HashMap<String, usize>,
    extensions: BTreeSet<String>,
}

impl Document {
    pub fn list(&mut self, name: &'static str) -> &mut Vec<Value> {
        self.lists.entry(name).or_default()
    }

    pub fn push(&mut self, name: &'static str, item: Value) -> usize {
        self.list(name).push(item);
        self.list(name).len() - 1
    }

    pub fn add(&mut self, Gltf { mut json, buffer, joint_nodes, morphed_nodes, .. }: Gltf) -> Prefab {
        let start = self.buffer.len();
        self.buffer.extend(buffer);
        self.buffer.resize(self.buffer.len().next_multiple_of(size_of::<f32>()), 0);
        let views = self.append("bufferViews", &mut json, |view| {
            view["byteOffset"] = json!(index(&view["byteOffset"]).unwrap_or(0) + start);
        });
        let accessors = self.append("accessors", &mut json, |accessor| shift_key(accessor, "bufferView", views));
        let materials = self.add_materials(&mut json, views);
        let meshes = self.append("meshes", &mut json, |mesh| {
            for primitive in mesh["primitives"].as_array_mut().into_iter().flatten() {
                primitive.as_object_mut().map(|members| members.remove("extensions"));
                ["attributes", "indices", "targets"].iter().for_each(|key| shift_key(primitive, key, accessors));
                if let Some(material) = index(&primitive["material"]) {
                    primitive["material"] = json!(materials.get(material));
                }
            }
        });

        let (mut nodes, mut skins) = (take_list(&mut json, "nodes"), take_list(&mut json, "skins"));
        for node in &mut nodes {
            node.as_object_mut().into_iter().for_each(|members| members.retain(|key, _| NODE_KEYS.contains(&&**key)));
            shift_key(node, "mesh", meshes);
        }
        skins.iter_mut().for_each(|skin| shift_key(skin, "inverseBindMatrices", accessors));
        let roots = take_list(&mut json["scenes"][0], "nodes").iter().filter_map(index).collect();
        Prefab { nodes, skins, roots, joint_nodes, morphed_nodes }
    }

    /// Gives the new index of each of the asset's materials.
    fn add_materials(&mut self, json: &mut Value, views: usize) -> Vec<usize> {
        let images = self.append("images", json, |image| shift_key(image, "bufferView", views));
        let samplers = self.append("samplers", json, |_| {});
        let textures = self.append("textures", json, |texture| {
            shift_key(texture, "source", images);
            shift_key(texture, "sampler", samplers);
        });
        let used = take_list(json, "extensionsUsed");
        self.extensions.extend(used.iter().filter_map(Value::as_str).filter(|name| is_kept(name)).map(str::to_owned));
        let add = |mut material: Value| {
            shift_key(&mut material, "index", textures);
            drop_other_extensions(&mut material);
            let text = material.to_string();
            let known = self.materials.get(&text).copied().unwrap_or_else(|| self.push("materials", material));
            *self.materials.entry(text).or_insert(known)
        };
        take_list(json, "materials").into_iter().map(add).collect()
    }

    /// Moves one of an asset's lists to the end of ours, and says where it starts.
    fn append(&mut self, name: &'static str, json: &mut Value, mut adjust: impl FnMut(&mut Value)) -> usize {
        let first = self.list(name).len();
        for mut item in take_list(json, name) {
            adjust(&mut item);
            drop_other_extensions(&mut item);
            self.push(name, item);
        }
        first
    }

    /// Copies a prefab's nodes and skins, and gives what is added to its nodes' numbers.
    pub fn instantiate(&mut self, prefab: &Prefab) -> usize {
        let (first_node, first_skin) = (self.list("nodes").len(), self.list("skins").len());
        for mut node in prefab.nodes.iter().cloned() {
            shift_key(&mut node, "children", first_node);
            shift_key(&mut node, "skin", first_skin);
            self.push("nodes", node);
        }
        for mut skin in prefab.skins.iter().cloned() {
            shift_key(&mut skin, "joints", first_node);
            self.push("skins", skin);
        }
        first_node
    }

    /// The document's text. The format allows no empty list.
    pub fn text(&mut self) -> String {
        let scene = if self.roots.is_empty() { json!({}) } else { json!({ "nodes": self.roots }) };
        let mut json = json!({ "asset": { "version": "2.0", "generator": "Sinew" }, "scene": 0, "scenes": [scene] });
        *self.list("extensionsUsed") = self.extensions.iter().map(|name| json!(name)).collect();
        for (name, list) in std::mem::take(&mut self.lists).into_iter().filter(|(_, list)| !list.is_empty()) {
            json[name] = Value::Array(list);
        }
        json.to_string()
    }
}

fn index(json: &Value) -> Option<usize> {
    json.as_u64().map(|number| number as usize)
}

fn take_list(json: &mut Value, name: &str) -> Vec<Value> {
    json.get_mut(name).and_then(Value::as_array_mut).map(std::mem::take).unwrap_or_default()
}

fn is_kept(extension: &str) -> bool {
    extension != VARIANTS && SURFACE_EXTENSIONS.iter().any(|family| extension.starts_with(family))
}

fn drop_other_extensions(json: &mut Value) {
    if let Some(extensions) = json.get_mut("extensions").and_then(Value::as_object_mut) {
        extensions.retain(|name, _| is_kept(name));
    }
}

/// Adds to every index under a member called `key`, at any depth, but for those in the user's own `extras`.
fn shift_key(json: &mut Value, key: &str, by: usize) {
    for (name, member) in json.as_object_mut().into_iter().flatten().filter(|(name, _)| *name != "extras") {
        if name == key { shift(member, by) } else { shift_key(member, key, by) }
    }
}

fn shift(json: &mut Value, by: usize) {
    match json {
        Value::Array(items) => items.iter_mut().for_each(|item| shift(item, by)),
        Value::Object(members) => members.values_mut().for_each(|member| shift(member, by)),
        _ => *json = json!(index(json).map(|number| number.saturating_add(by))),
    }
}
