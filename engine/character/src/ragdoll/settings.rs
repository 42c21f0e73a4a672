use serde::{Deserialize, Serialize};
use sinew_core::setters;

use crate::Error;

/// How a part of a ragdoll is driven.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Mode {
    /// It goes where the animation says, and pushes what it meets.
    #[default]
    Animated,
    /// It has mass, and a motor of limited torque tracks the animation.
    Powered,
    /// It has mass, and nothing but friction in its joint.
    Limp,
    /// The whole of a humanoid is powered, with a person's strength and no help at its root. A learned
    /// [`Policy`](crate::Policy) keeps it on its feet, and those take it where its animation goes.
    Balanced,
}

/// How a ragdoll behaves. The defaults need no tuning at any scale.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[must_use]
pub struct RagdollSettings {
    /// How every part is driven at first, and after getting up.
    pub mode: Mode,
    /// Multiplies the motors' stiffness.
    pub stiffness: f32,
    /// Multiplies the motors' torque caps.
    pub strength: f32,
    /// Multiplies the caps on the force and torque that hold a powered root to its target. Zero turns that help off.
    pub root_help: f32,
    /// Whether collisions count as hits.
    pub reacts: bool,
    /// The speed, in m/s, that a hit must give a person's whole body to knock it down. With none, no hit does.
    pub knock_down_speed: Option<f32>,
    /// Whether it gets up by itself after a knock-down.
    pub gets_up: bool,
    /// The collision layers of its bodies.
    pub layers: u32,
    /// The layers that they collide with.
    pub mask: u32,
}

impl Default for RagdollSettings {
    fn default() -> Self {
        Self {
            mode: Mode::Animated,
            stiffness: 1.0,
            strength: 1.0,
            root_help: 1.0,
            reacts: true,
            knock_down_speed: Some(4.0),
            gets_up: true,
            layers: 1,
            mask: u32::MAX,
        }
    }
}

impl From<Mode> for RagdollSettings {
    fn from(mode: Mode) -> Self {
        Self { mode, ..Self::default() }
    }
}

impl RagdollSettings {
    setters! {
        mode(mode: Mode) => mode;
        stiffness(factor: f32) => factor;
        strength(factor: f32) => factor;
        root_help(factor: f32) => factor;
        reacts(on: bool) => on;
        knock_down_speed(metres_per_second: impl Into<Option<f32>>) => metres_per_second.into();
        gets_up(on: bool) => on;
        layers(bits: u32) => bits;
        mask(bits: u32) => bits;
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        const MOST: f32 = 1e3;
        let are_good = [self.stiffness, self.strength, self.root_help].iter().all(|it| (0.0..=MOST).contains(it))
            && self.knock_down_speed.is_none_or(|speed| speed > 0.0 && speed.is_finite());
        let cause = "`stiffness`, `strength` and `root_help` must be from 0 to 1000, and `knock_down_speed` above 0";
        are_good.then_some(()).ok_or_else(|| Error::invalid("ragdoll", cause))
    }
}
