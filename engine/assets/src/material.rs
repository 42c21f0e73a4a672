//! As much of a material as a plain viewer needs.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::original::{self, Original};

/// A surface's name and base colour. An export keeps all the rest too.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Material {
    /// Its name, which may be empty.
    pub name: String,
    /// Linear red, green, blue and alpha, each from 0 to 1.
    pub colour: [f32; 4],
    /// The image that the colour multiplies, if it has one that could be read.
    pub texture: Option<Texture>,
}

/// An image, and how it lies on a mesh: texture coordinates are scaled, rotated and then offset.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Texture {
    /// The image's file.
    pub bytes: Arc<[u8]>,
    /// Its format, such as `image/png`.
    pub media_type: &'static str,
    /// The mesh's set of texture coordinates.
    pub uv_set: usize,
    /// The factor for each coordinate.
    pub scale: [f32; 2],
    /// In radians, as in `KHR_texture_transform`.
    pub rotation: f32,
    /// What is added to each coordinate.
    pub offset: [f32; 2],
}

impl Material {
    /// A matt material of one colour.
    pub fn new(name: impl Into<String>, colour: [f32; 4]) -> Self {
        Self { name: name.into(), colour, texture: None }
    }

    /// The name and colour, as a glTF material.
    pub(crate) fn to_json(&self) -> Value {
        let colour = self.colour.map(|part| if part.is_nan() { 1.0 } else { part.clamp(0.0, 1.0) });
        let mut json =
            json!({ "name": self.name, "pbrMetallicRoughness": { "baseColorFactor": colour, "metallicFactor": 0 } });
        if colour[3] < 1.0 {
            json["alphaMode"] = json!("BLEND");
        }
        json
    }

    pub(crate) fn from_json(json: &Value, original: &Original) -> Self {
        let surface = &json["pbrMetallicRoughness"];
        Self {
            name: json["name"].as_str().unwrap_or_default().to_owned(),
            colour: numbers(&surface["baseColorFactor"], 1.0),
            texture: Texture::from_json(&surface["baseColorTexture"], original),
        }
    }
}

impl Texture {
    fn from_json(json: &Value, original: &Original) -> Option<Self> {
        let texture = original.item("textures", original::index(&json["index"]));
        let sources = [&texture["source"], &texture["extensions"]["EXT_texture_webp"]["source"]];
        let bytes = Arc::clone(original.images.get(&sources.into_iter().find_map(original::index)?)?);
        let transform = &json["extensions"]["KHR_texture_transform"];
        Some(Self {
            media_type: original::media_type(&bytes)?,
            bytes,
            uv_set: [&transform["texCoord"], &json["texCoord"]].into_iter().find_map(original::index).unwrap_or(0),
            scale: numbers(&transform["scale"], 1.0),
            rotation: transform["rotation"].as_f64().unwrap_or(0.0) as f32,
            offset: numbers(&transform["offset"], 0.0),
        })
    }
}

fn numbers<const N: usize>(json: &Value, default: f32) -> [f32; N] {
    std::array::from_fn(|index| json[index].as_f64().map_or(default, |number| number as f32))
}
