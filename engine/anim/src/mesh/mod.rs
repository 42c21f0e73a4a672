//! Meshes, the skins that bind them to joints, and whole models.

mod attachment;
mod bounds;
mod builder;
mod evaluate;
mod geometry;
mod model;
mod part;
mod split;

pub use attachment::Socket;
pub use builder::MeshBuilder;
pub use evaluate::{PosedModel, PosedPart};
pub use geometry::{Mesh, MorphTarget};
pub use model::Model;
pub use part::{Part, Skin};
