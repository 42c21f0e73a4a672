//! Meshes, the skins that bind them to joints, and whole models.

mod bounds;
mod builder;
mod dressing;
mod evaluate;
mod geometry;
mod model;
mod part;
mod split;

pub use builder::MeshBuilder;
pub use dressing::Socket;
pub use evaluate::{PosedModel, PosedPart};
pub use geometry::{Mesh, MorphTarget};
pub use model::Model;
pub use part::{Part, Skin};
