//! A character's `ragdoll` key.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_inline_default::serde_inline_default;
use sinew::{Mode, RagdollSettings};

use crate::reader::{NonNegative, Positive, words};

words!(RagdollMode for Mode: Animated, Powered, Limp, Balanced);

/// `true` is an animated ragdoll.
#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(untagged)]
#[schemars(extend("x-expected" = "true, false, a mode or a table"))]
pub(super) enum Ragdoll {
    Switch(bool),
    Mode(RagdollMode),
    Table(RagdollKeys),
}

#[serde_inline_default]
#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
pub(super) struct RagdollKeys {
    #[serde(default)]
    mode: RagdollMode,
    /// Scales its motors' springs.
    #[serde_inline_default(NonNegative(RagdollSettings::default().stiffness))]
    stiffness: NonNegative,
    /// Scales its motors' torques.
    #[serde_inline_default(NonNegative(RagdollSettings::default().strength))]
    strength: NonNegative,
    /// Scales the force that holds its root to the animation.
    #[serde_inline_default(NonNegative(RagdollSettings::default().root_help))]
    root_help: NonNegative,
    /// Whether it reacts to hits.
    #[serde_inline_default(RagdollSettings::default().reacts)]
    reacts: bool,
    /// Whether it gets up by itself.
    #[serde_inline_default(RagdollSettings::default().gets_up)]
    gets_up: bool,
    #[serde_inline_default(RagdollSettings::default().layers)]
    layers: u32,
    #[serde_inline_default(RagdollSettings::default().mask)]
    mask: u32,
    /// In m/s, or false for never; 4 unless given.
    knock_down_speed: Option<SpeedOrNever>,
}

#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(untagged)]
enum SpeedOrNever {
    Speed(Positive),
    Never(#[schemars(extend("const" = false))] bool),
}

impl Ragdoll {
    pub fn settings(self) -> Option<RagdollSettings> {
        let (keys, mut settings) = match self {
            Self::Switch(on) => return on.then(RagdollSettings::default),
            Self::Mode(mode) => return Some(Mode::from(mode).into()),
            Self::Table(keys) => (keys, RagdollSettings::default()),
        };
        (settings.mode, settings.stiffness, settings.strength) = (keys.mode.into(), keys.stiffness.0, keys.strength.0);
        (settings.root_help, settings.reacts, settings.gets_up) = (keys.root_help.0, keys.reacts, keys.gets_up);
        (settings.layers, settings.mask) = (keys.layers, keys.mask);
        match keys.knock_down_speed {
            Some(SpeedOrNever::Speed(speed)) => settings.knock_down_speed = Some(speed.0),
            Some(SpeedOrNever::Never(false)) => settings.knock_down_speed = None,
            _ => {}
        }
        Some(settings)
    }
}

impl Serialize for Ragdoll {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.settings().serialize(serializer)
    }
}
