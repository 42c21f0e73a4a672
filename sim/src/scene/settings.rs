//! The `settings` table.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_inline_default::serde_inline_default;
use sinew::Settings;
use sinew::physics::{BroadPhaseKind, Physics};

use crate::error::Fault;
use crate::reader::{NonNegative, Placed, Positive, Vector, words};

const MAX_PASSES: u32 = 64;

words!(BroadPhase for BroadPhaseKind: Tree, Grid);

/// The solver's settings. Speeds are in m/s.
#[serde_inline_default]
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(super) struct SettingsKeys {
    /// Unless given, 4, or enough for 240 a second.
    #[schemars(range(min = 1, max = MAX_PASSES))]
    sub_steps: Option<u32>,
    #[serde_inline_default(Settings::default().iterations)]
    #[schemars(range(min = 1, max = MAX_PASSES))]
    iterations: u32,
    /// A body may sleep below this.
    #[serde_inline_default(NonNegative(Settings::default().sleep_speed))]
    sleep_speed: NonNegative,
    /// How long it must stay below that.
    #[serde_inline_default(NonNegative(Settings::default().sleep_seconds))]
    sleep_seconds: NonNegative,
    /// Slower impacts do not bounce.
    #[serde_inline_default(NonNegative(Settings::default().restitution_speed))]
    restitution_speed: NonNegative,
    /// Slower impacts are not reported as hits.
    #[serde_inline_default(NonNegative(Settings::default().hit_speed))]
    hit_speed: NonNegative,
    /// The fastest that overlaps are pushed apart.
    #[serde_inline_default(Positive(Settings::default().max_push_speed))]
    max_push_speed: Positive,
    #[serde_inline_default(Positive(Settings::default().max_speed))]
    max_speed: Positive,
    #[serde(default)]
    broad_phase: BroadPhase,
    /// Read and ignored.
    #[serde(rename = "sweep_threshold", skip_serializing)]
    _sweep_threshold: Option<NonNegative>,
}

/// Asks the engine now, while the places in the text are known.
pub(super) fn build(keys: &Placed<SettingsKeys>, gravity: &Placed<Vector>, sleep: bool) -> Result<Settings, Fault> {
    let mut settings = Settings::default();
    (settings.gravity, settings.sleep) = (gravity.0, sleep);
    Physics::new().set_settings(settings).map_err(|error| gravity.fault(error))?;
    (settings.sub_steps, settings.iterations) = (keys.sub_steps, keys.iterations);
    (settings.sleep_speed, settings.sleep_seconds) = (keys.sleep_speed.0, keys.sleep_seconds.0);
    (settings.restitution_speed, settings.hit_speed) = (keys.restitution_speed.0, keys.hit_speed.0);
    (settings.max_push_speed, settings.max_speed) = (keys.max_push_speed.0, keys.max_speed.0);
    settings.broad_phase = keys.broad_phase.into();
    Physics::new().set_settings(settings).map_err(|error| keys.fault(error))?;
    Ok(settings)
}
