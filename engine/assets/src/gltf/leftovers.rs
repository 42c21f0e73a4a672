//! Gathers what an export needs and a model does not hold.

use serde_json::Value;
use sinew_anim::Model;

use super::buffers::Source;
use super::parts::{Rig, bind_skin};
use super::primitive::primitives;
use crate::error::{Fault, Outcome};
use crate::original::{self, Original, members};

pub(super) fn read(source: &Source, rig: &Rig, model: &Model, json: original::Object) -> Outcome<Original> {
    let document = source.document;
    let mut original = Original { json, ..Original::default() };
    for (index, image) in original.list("images").to_vec().iter().enumerate() {
        match read_image(source, image, &format!("images[{index}]")) {
            Ok(bytes) => original.images.extend([(index, bytes.into())]),
            Err(fault) => original.warnings.push(format!("{fault}; it is not embedded")),
        }
    }
    // A skin that no mesh of the scene uses has not been checked, and is no reason to refuse the file.
    original.skins = (0..document.skins.len()).filter_map(|skin| bind_skin(source, rig, skin).ok()).collect();

    let mut nodes: Vec<usize> = model.parts().iter().map(|part| part.source_node()).collect();
    nodes.dedup();
    for (node, mesh) in nodes.into_iter().filter_map(|node| Some((node, document.nodes[node].mesh?))) {
        for (index, reader) in primitives(source, mesh)? {
            let json = members(&original.item("meshes", Some(mesh))["primitives"][index], &["extras", "extensions"]);
            original.primitives.insert((node, index), original::Primitive { json, ..reader.leftovers()? });
        }
    }

    if document.scenes.len() > 1 {
        original.warnings.push(format!("scenes: only the default one of the {} is kept", document.scenes.len()));
    }
    let channels = document.animations.iter().flat_map(|animation| &animation.channels);
    if channels.clone().any(|channel| super::clips::aims(document, channel).is_empty()) {
        original.warnings.push(
            "animations: channels that animate neither a node's transform nor its weights are left out".to_owned(),
        );
    }
    Ok(original)
}

fn read_image(source: &Source, image: &Value, place: &str) -> Outcome<Vec<u8>> {
    let bytes = match (image["uri"].as_str(), original::index(&image["bufferView"])) {
        (Some(uri), _) => source.fetch(uri, place)?,
        (None, Some(view)) => {
            let (bytes, _) = source.view(view).map_err(|fault| fault.via(place))?;
            source.budget.spend(bytes.len(), 1, place)?;
            bytes.to_vec()
        }
        (None, None) => return Err(Fault::new(place, "it has neither a uri nor a bufferView")),
    };
    let is_image = original::media_type(&bytes).is_some() || image["mimeType"].is_string() && !bytes.is_empty();
    if is_image { Ok(bytes) } else { Err(Fault::new(place, "its format is unknown")) }
}
