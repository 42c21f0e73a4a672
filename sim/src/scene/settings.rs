//! The `settings` table, with the scene's `gravity` and `sleep`.

use sinew::Settings;
use sinew::physics::{BroadPhaseKind, Physics};

use super::field::{Field, Read, Table};
use crate::error::Fault;

const MAX_PASSES: u32 = 64;
const KEYS: &[&str] = &[
    "sub_steps",
    "iterations",
    "sleep_speed",
    "sleep_seconds",
    "sweep_threshold",
    "restitution_speed",
    "max_push_speed",
    "max_speed",
    "hit_speed",
    "broad_phase",
];

pub(super) fn read(scene: Table<'_>) -> Read<Settings> {
    let mut settings = Settings::default();
    settings.gravity = scene.or("gravity", settings.gravity, Field::vector)?;
    scene.optional("gravity", |gravity| check(settings, gravity.offset()))?;
    settings.sleep = scene.or("sleep", settings.sleep, Field::flag)?;
    let Some(table) = scene.optional("settings", |field| field.table(&[KEYS]))? else { return Ok(settings) };

    let passes = |field: Field<'_>| field.whole_between(1, MAX_PASSES);
    settings.sub_steps = table.optional("sub_steps", passes)?;
    settings.iterations = table.or("iterations", settings.iterations, passes)?;
    settings.sleep_speed = table.or("sleep_speed", settings.sleep_speed, Field::non_negative)?;
    settings.sleep_seconds = table.or("sleep_seconds", settings.sleep_seconds, Field::non_negative)?;
    // Older files have this key, which no longer does anything.
    table.optional("sweep_threshold", Field::non_negative)?;
    settings.restitution_speed = table.or("restitution_speed", settings.restitution_speed, Field::non_negative)?;
    settings.max_push_speed = table.or("max_push_speed", settings.max_push_speed, Field::positive)?;
    settings.max_speed = table.or("max_speed", settings.max_speed, Field::positive)?;
    settings.hit_speed = table.or("hit_speed", settings.hit_speed, Field::non_negative)?;
    let kinds = [("tree", BroadPhaseKind::Tree), ("grid", BroadPhaseKind::Grid)];
    settings.broad_phase = table.or("broad_phase", settings.broad_phase, |kind| kind.choice(&kinds))?;
    check(settings, table.offset())?;
    Ok(settings)
}

/// Asks the engine now, while the place in the text is known.
fn check(settings: Settings, offset: usize) -> Read<()> {
    Physics::new().set_settings(settings).map_err(|error| Fault::new(offset, error))
}

/// The `settings` table that [`read`] turns into these.
pub(super) fn to_json(settings: &Settings) -> serde_json::Value {
    let mut json = serde_json::json!(settings);
    json.as_object_mut().into_iter().for_each(|members| members.retain(|key, _| KEYS.contains(&key.as_str())));
    json
}
