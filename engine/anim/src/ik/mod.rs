//! Inverse kinematics: two-bone limbs, look-at, chains with joint limits, whole bodies and foot planting.
//!
//! A solver is plain data: its joints and a target in model space. It starts from the animated pose every time, keeps
//! no state, allocates nothing, and leaves both the local and the model pose up to date.
//!
//! ```
//! use sinew_anim::{humanoid, ik};
//!
//! let model = humanoid::model();
//! let skeleton = model.skeleton();
//! let (mut local, mut pose) = (skeleton.rest_pose().clone(), skeleton.rest_model_pose().clone());
//!
//! let hand = skeleton.joint("left_hand")?;
//! let mut arm = ik::TwoBone::ending_at(skeleton, hand)?;
//! arm.target = ik::Target::at([0.3, 1.2, 0.3]);
//! arm.solve(skeleton, &mut local, &mut pose);
//! assert!(pose.position(hand).distance(arm.target.position) < 1e-3);
//! # Ok::<(), sinew_anim::Error>(())
//! ```

#[cfg(doctest)]
#[doc = include_str!("../../../../docs/ik.md")]
struct Manual;

mod chain;
mod feet;
mod full_body;
mod goal;
mod heuristics;
mod jacobian;
mod legs;
mod limb_kernel;
mod limit;
mod linkage;
mod look_at;
mod target;
mod turn;
mod two_bone;

pub use chain::{Chain, ChainMethod};
pub use feet::{FootPlanter, Ground};
pub use full_body::{Effector, FullBody};
pub use goal::{Goal, Subject, solve_goals};
pub use limit::Limit;
pub use look_at::LookAt;
pub use target::Target;
pub use turn::{arc, shift_joint, turn_joint};
pub use two_bone::TwoBone;
