//! Skinning: a pose becomes a [`Palette`] for a GPU, and a palette becomes [`Vertices`] on the CPU.
//!
//! ```
//! use sinew_anim::humanoid;
//! use sinew_anim::skin::{Method, Palette, Vertices};
//! use sinew_core::{SimdLevel, glam::Affine3A};
//!
//! let model = humanoid::model();
//! let (mut palette, mut vertices) = (Palette::new(Method::DualQuaternion), Vertices::default());
//! palette.update(&model, Affine3A::IDENTITY, model.skeleton().rest_model_pose());
//! vertices.skin(SimdLevel::widest(), &model, &palette, &[]);
//! assert!(vertices.positions(0)[7].abs_diff_eq(model.parts()[0].mesh().positions()[7], 1e-5));
//! ```

#[cfg(doctest)]
#[doc = include_str!("../../../../docs/skinning.md")]
struct Manual;

mod bone_sets;
mod dual;
pub(crate) mod evaluate;
mod kernel;
mod output;
mod palette;
mod vertices;

pub use bone_sets::BoneSets;
pub use palette::{DualQuaternion, Matrix3x4, Palette};
pub use vertices::{Attributes, Vertices};

pub use crate::mesh::layout::Method;
