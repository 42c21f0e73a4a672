//! `sinew lint`.

use std::path::PathBuf;

use serde_json::json;
use sinew::rig::{Finding, Lint};

use crate::files::{self, Import, printable};
use crate::{Outcome, Result};

#[derive(clap::Args)]
pub struct Arguments {
    /// A glTF, FBX or BVH file
    file: PathBuf,
    /// The rules and their limits
    #[arg(long, value_name = "FILE.toml")]
    rules: Option<PathBuf>,
    /// Repair what can be, and report what is left
    #[arg(long, requires = "out")]
    fix: bool,
    /// The repaired model
    #[arg(long, value_name = "FILE.glb", requires = "fix")]
    out: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    import: Import,
}

pub fn execute(arguments: &Arguments) -> Result<Outcome> {
    let lint = arguments.rules.as_ref().map(Lint::load).transpose()?.unwrap_or_default();
    let asset = arguments.import.read(&arguments.file)?;
    let (mut findings, mut fixed) = (lint.check(asset.model())?, Vec::new());
    if let Some(out) = &arguments.out {
        let inputs: Vec<_> = [&arguments.file].into_iter().chain(&arguments.rules).map(PathBuf::as_path).collect();
        files::check_output(out, &inputs)?;
        let repaired = lint.fix(asset.model())?;
        fixed = std::mem::replace(&mut findings, lint.check(&repaired)?);
        fixed.retain(|finding| !findings.contains(finding));
        files::write_glb(&asset.with_model(repaired), out)?;
    }
    let line = |mark: &str, Finding { rule, subject, message, .. }: &Finding| {
        printable(&format!("{mark}{rule}: {subject}: {message}"))
    };
    let lines = fixed.iter().map(|it| line("fixed ", it)).chain(findings.iter().map(|it| line("", it)));
    let count = format!("{} finding{}", findings.len(), if findings.len() == 1 { "" } else { "s" });
    let text = match arguments.json {
        true => json!({ "findings": findings, "fixed": fixed }).to_string(),
        false => lines.chain([count.clone()]).collect::<Vec<_>>().join("\n"),
    };
    let failure = (!findings.is_empty()).then(|| format!("{} has {count}", arguments.file.display()));
    Ok(Outcome { text, failures: failure.into_iter().collect() })
}
