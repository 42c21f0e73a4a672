//! What a sweep keeps of one run.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Trial;
use crate::Report;

pub(super) const VERSION: u32 = 1;
pub(super) const OK: &str = "ok";
/// The CSV columns before and after those of the grid.
const LEADING: [&str; 3] = ["version", "id", "seed"];
const HEALTH: [&str; 5] = ["escaped", "non_finite", "penetration_rate", "penetration_max", "jitter"];
const STEP_TIMES: [&str; 3] = ["mean", "p99", "max"];

/// One line of a sweep's file.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Row {
    /// The row's format, which is 1.
    pub version: u32,
    /// The [`Trial`]'s id.
    pub id: String,
    /// Its seed.
    pub seed: u32,
    /// Its value at each of the grid's paths.
    pub values: BTreeMap<String, Value>,
    /// `ok`, `failed` if its health is out of bounds, or `error` if it could not be run.
    pub status: String,
    /// Of the final state, in hex.
    pub hash: Option<String>,
    /// As in a [`Report`].
    pub health: Value,
    /// As in a [`Report`].
    pub step_ms: Value,
    /// The whole run's wall time, loading and checking included.
    pub seconds: f64,
    /// What went wrong.
    pub failures: Vec<String>,
    /// The command that repeats the run.
    pub replay: String,
}

impl Row {
    pub(super) fn new(trial: &Trial, outcome: Result<Report, String>, time: Duration) -> Self {
        let value = |text: &String| serde_json::from_str(text).unwrap_or_else(|_| Value::from(text.as_str()));
        let (status, failures) = match &outcome {
            Ok(report) if report.failures.is_empty() => (OK, Vec::new()),
            Ok(report) => ("failed", report.failures.clone()),
            Err(cause) => ("error", vec![cause.clone()]),
        };
        let report = outcome.ok();
        Self {
            version: VERSION,
            id: trial.id.clone(),
            seed: trial.seed,
            values: trial.values.iter().map(|(path, text)| (path.clone(), value(text))).collect(),
            status: status.to_owned(),
            health: serde_json::json!(report.as_ref().map(|report| &report.health)),
            step_ms: serde_json::json!(report.as_ref().map(|report| report.step_ms)),
            hash: report.map(|report| report.hash),
            seconds: time.as_secs_f64(),
            failures,
            replay: trial.replay_command(),
        }
    }

    pub(super) fn header(paths: &[String]) -> Vec<String> {
        let mut names: Vec<String> = LEADING.map(str::to_owned).into();
        names.extend(paths.iter().map(|path| inert(path)));
        names.extend(["status", "hash"].into_iter().chain(HEALTH).map(str::to_owned));
        names.extend(STEP_TIMES.map(|name| format!("step_ms_{name}")));
        names.extend(["seconds", "failures", "replay"].map(str::to_owned));
        names
    }

    pub(super) fn cells(&self, paths: &[String]) -> Vec<String> {
        let cell = |value: &Value| match value {
            Value::Null => String::new(),
            Value::String(text) => inert(text),
            other => other.to_string(),
        };
        let mut cells = vec![self.version.to_string(), self.id.clone(), self.seed.to_string()];
        cells.extend(paths.iter().map(|path| self.values.get(path).map(cell).unwrap_or_default()));
        cells.extend([self.status.clone(), self.hash.clone().unwrap_or_default()]);
        cells.extend(HEALTH.map(|name| cell(&self.health[name])));
        cells.extend(STEP_TIMES.map(|name| cell(&self.step_ms[name])));
        cells.extend([format!("{:.3}", self.seconds), inert(&self.failures.join("; ")), inert(&self.replay)]);
        cells
    }
}

/// Text on one line, which no spreadsheet takes for a formula.
fn inert(text: &str) -> String {
    crate::table::as_text(&text.replace(char::is_control, " ")).into_owned()
}
