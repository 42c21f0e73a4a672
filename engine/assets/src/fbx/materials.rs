//! Materials in glTF's terms: a base colour and a normal map.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::Material;
use crate::gltf::Resolver;
use crate::original::{Original, media_type};

pub(super) fn read(scene: &ufbx::Scene, files: Resolver) -> Original {
    let (mut original, mut taken) = (Original::default(), Vec::new());
    let mut materials = Vec::new();
    for material in &scene.materials {
        let mut texture = |map: &ufbx::MaterialMap| {
            let texture = map.texture.as_deref()?;
            let index = taken.iter().position(|&id| id == texture.element.typed_id).or_else(|| {
                let Some(image) = image(texture, files) else {
                    let name = texture.relative_filename.escape_debug();
                    original.warnings.push(format!("the texture `{name}` is left out: it is no PNG or JPEG file here"));
                    return None;
                };
                original.images.insert(taken.len(), image);
                taken.push(texture.element.typed_id);
                Some(taken.len() - 1)
            });
            index.map(|index| json!({ "index": index }))
        };
        let (base, normal) = (texture(&material.pbr.base_color), texture(&material.pbr.normal_map));
        // In FBX a texture replaces the colour, and in glTF it multiplies it.
        let stated = material.pbr.base_color.value_vec4;
        let is_plain = base.is_none() && material.pbr.base_color.has_value;
        let colour = if is_plain { [stated.x as f32, stated.y as f32, stated.z as f32, 1.0] } else { [1.0; 4] };
        let mut json = Material::new(&*material.element.name, colour).to_json();
        if let Some(base) = base {
            json["pbrMetallicRoughness"]["baseColorTexture"] = base;
        }
        if let Some(normal) = normal {
            json["normalTexture"] = normal;
        }
        materials.push(json);
    }
    let textures: Value = (0..taken.len()).map(|index| json!({ "source": index })).collect();
    let lists =
        [("materials", materials.into()), ("textures", textures), ("images", vec![json!({}); taken.len()].into())];
    original.json.extend(lists.map(|(name, list)| (name.to_owned(), list)));
    original
}

pub(super) fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// Embedded, at its relative path, or beside the model.
fn image(texture: &ufbx::Texture, files: Resolver) -> Option<Arc<[u8]>> {
    let path = &*texture.relative_filename;
    let beside = || files(file_name(path));
    let bytes =
        if texture.content.is_empty() { files(path).or_else(|_| beside()).ok()? } else { texture.content.to_vec() };
    matches!(media_type(&bytes), Some("image/png" | "image/jpeg")).then(|| bytes.into())
}
