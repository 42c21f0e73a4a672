//! Headless, deterministic character animation: skeletons, clips, blending, graphs, IK and skinning.

#[expect(dead_code, reason = "parts serve graphs alone")]
mod clip;
mod error;
pub mod humanoid;
pub mod ik;
mod mesh;
mod model_pose;
mod pose;
mod skeleton;
pub mod skin;

pub use clip::{Clip, ClipEvent, Interpolation, PackSettings, RootMotion, SourceClip, Target, Track};
pub use error::Error;
pub use mesh::{Mesh, MeshBuilder, Model, MorphTarget, Part, PosedModel, PosedPart, Skin, Socket};
pub use model_pose::ModelPose;
pub use pose::Pose;
pub use skeleton::Skeleton;
