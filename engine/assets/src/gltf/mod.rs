//! glTF 2.0: nodes, meshes, skins, morph targets and animations. Materials, textures and images are never read.

mod accessor;
mod buffers;
mod clips;
mod container;
#[cfg(feature = "meshopt")]
mod meshopt;
mod nodes;
mod parts;
mod primitive;
mod scenery;
mod schema;

use buffers::Source;
pub(crate) use container::GLB_MAGIC;
use nodes::Tree;
use sinew_anim::Model;

use crate::error::{Fault, Outcome};
use crate::limits::Budget;
use crate::{LevelMesh, Units};

/// Gives the bytes of a file that the document refers to by a relative path.
pub(crate) type Resolver<'a> = &'a dyn Fn(&str) -> std::io::Result<Vec<u8>>;

pub(crate) fn model(bytes: &[u8], resolver: Resolver, units: &Units) -> Outcome<Model> {
    let (document, binary_chunk) = container::open(bytes)?;
    let source = Source::new(&document, binary_chunk, resolver, Budget::new(bytes.len()));
    let tree = Tree::new(&document)?;
    let rig = parts::Rig::new(&source, &tree, units)?;
    let model = Model::new(&rig.skeleton, parts::read(&source, &tree, &rig)?, clips::read(&source, &rig)?);
    model.and_then(|model| model.with_source_nodes(rig.nodes)).map_err(|error| Fault::new("nodes", error))
}

pub(crate) fn level(bytes: &[u8], resolver: Resolver, units: &Units) -> Outcome<LevelMesh> {
    let (document, binary_chunk) = container::open(bytes)?;
    let source = Source::new(&document, binary_chunk, resolver, Budget::new(bytes.len()));
    scenery::read(&source, &Tree::new(&document)?, units)
}

/// An item of one of the document's lists.
fn item<'a, T>(items: &'a [T], list: &str, index: usize) -> Outcome<&'a T> {
    items.get(index).ok_or_else(|| {
        Fault::new(
            format_args!("{list}[{index}]"),
            format_args!("the index is out of range: there are {}", items.len()),
        )
    })
}
