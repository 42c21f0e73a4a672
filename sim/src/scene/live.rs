//! The `live` table.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_inline_default::serde_inline_default;
use sinew::live::Settings;

use super::names::{Group, Names};
use crate::error::Fault;
use crate::reader::{NonNegative, Placed, Positive};

/// How live input is taken. Times are in seconds.
#[serde_inline_default]
#[derive(Deserialize, JsonSchema)]
pub(super) struct LiveKeys {
    /// Its name; the first unless given.
    character: Option<Placed<String>>,
    /// The cutoff of the landmarks' filter at rest, in Hz.
    #[serde_inline_default(Positive(Settings::default().smoothing.min_cutoff))]
    min_cutoff: Positive,
    /// What each m/s adds to the cutoff.
    #[serde_inline_default(NonNegative(Settings::default().smoothing.beta))]
    beta: NonNegative,
    /// How far beyond the present to predict.
    #[serde_inline_default(NonNegative(Settings::default().prediction))]
    prediction: NonNegative,
    /// How long a pose outlasts its sources.
    #[serde_inline_default(Positive(Settings::default().hold))]
    hold: Positive,
    /// How long it then takes to fade.
    #[serde_inline_default(Positive(Settings::default().fade))]
    fade: Positive,
    /// Whether to pin the feet that landmarks show to be planted.
    #[serde_inline_default(Settings::default().plant_feet)]
    plant_feet: bool,
    /// Of command channels, beside the usual ones.
    #[serde(default)]
    priorities: BTreeMap<String, i32>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct LiveSpec {
    /// Among the scene's characters.
    pub character: usize,
    pub settings: Settings,
}

impl LiveSpec {
    pub(super) fn new(keys: &Placed<LiveKeys>, names: &Names) -> Result<Self, Fault> {
        let character = keys.character.as_ref().map_or(Ok(0), |name| match names.target(name)? {
            target if target.group == Group::Character => Ok(target.index),
            _ => Err(name.fault(format!("`character` must be the name of a character, not the text {:?}", name.value))),
        })?;
        let mut settings = Settings::default();
        (settings.smoothing.min_cutoff, settings.smoothing.beta) = (keys.min_cutoff.0, keys.beta.0);
        (settings.prediction, settings.hold, settings.fade) = (keys.prediction.0, keys.hold.0, keys.fade.0);
        settings.plant_feet = keys.plant_feet;
        settings.priorities.extend(keys.priorities.clone());
        settings.check().map_err(|error| keys.fault(error))?;
        Ok(Self { character, settings })
    }
}
