//! `sinew health`.

use std::fs::File;
use std::path::{Path, PathBuf};

use sinew_sim::{Health, Scene};

use crate::{Outcome, Result};

#[derive(clap::Args)]
pub struct Arguments {
    /// The scene file or built-in scene that was run
    scene: PathBuf,
    /// Its trace, or - for standard input
    trace: PathBuf,
    /// The length of the run [default: the scene's]
    #[arg(long, value_name = "N")]
    steps: Option<u64>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn execute(arguments: &Arguments) -> Result<Outcome> {
    let scene = Scene::load(&arguments.scene)?;
    let steps = arguments.steps.unwrap_or(scene.steps());
    let health = if arguments.trace == Path::new("-") {
        Health::of_trace(&scene, steps, std::io::stdin().lock(), "standard input")?
    } else {
        let name = arguments.trace.to_string_lossy();
        let file = File::open(&arguments.trace).map_err(|error| format!("{name}: cannot read: {error}"))?;
        Health::of_trace(&scene, steps, file, &name)?
    };
    let text = if arguments.json { serde_json::to_string_pretty(&health)? } else { summary(&health) };
    Ok(Outcome { text, failures: health.failures })
}

pub fn summary(health: &Health) -> String {
    const MM: f64 = 1000.0;
    let verdict = if health.failures.is_empty() { "good" } else { "OUT OF BOUNDS" };
    let mut lines = vec![
        format!("health        {verdict}"),
        format!("  escaped     {}", health.escaped),
        format!("  non-finite  {}", health.non_finite),
        format!(
            "  overlap     {:.4}% of {} pairs over 1 cm, mean {:.2} mm, deepest {:.1} mm",
            100.0 * health.penetration_rate,
            health.penetration_samples,
            MM * health.penetration_mean,
            MM * f64::from(health.penetration_max),
        ),
        format!(
            "  jitter      {:.3} mm/s in {} readings of {:.0}% of the bodies",
            MM * health.jitter,
            health.jitter_samples,
            100.0 * health.jitter_share,
        ),
    ];
    if health.joint_error_max > 0.0 {
        let (mean, widest) = (MM * health.joint_error_mean, MM * f64::from(health.joint_error_max));
        lines.push(format!("  joint gaps  mean {mean:.2} mm, widest {widest:.1} mm"));
    }
    if let Some(growth) = health.memory_growth {
        lines.push(format!("  memory      {:+.1}% after the first minute", 100.0 * growth));
    }
    lines.join("\n")
}
