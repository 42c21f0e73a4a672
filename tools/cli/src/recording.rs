//! The flags for a recording, which `sinew run` and `sinew view` share.

use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;

use sinew_sim::Record;
use sinew_viewer::SceneRecord;

/// How much of a run a page holds.
#[derive(clap::Args)]
pub struct RecordFlags {
    /// Record the tree, contacts, joints, hit boxes and IK at these steps [default: all in a small scene, or every 60th]
    #[arg(long, value_name = "FIRST..LAST", value_parser = parse_steps)]
    debug_steps: Option<RangeInclusive<u64>>,
    /// Keep every step's poses, even in a run of over 3,600 steps
    #[arg(long)]
    record_all: bool,
}

impl RecordFlags {
    pub fn is_given(&self) -> bool {
        self.debug_steps.is_some() || self.record_all
    }

    pub fn record(&self, path: &Path) -> Arc<dyn Record> {
        let mut record = SceneRecord::to(path);
        record.debug_steps.clone_from(&self.debug_steps);
        record.every_step = self.record_all;
        Arc::new(record)
    }
}

fn parse_steps(text: &str) -> std::result::Result<RangeInclusive<u64>, &'static str> {
    let (first, last) = text.split_once("..").unwrap_or((text, text));
    match (first.parse(), last.parse()) {
        (Ok(first), Ok(last)) if first <= last => Ok(first..=last),
        _ => Err("give one step, or a first and a later last, as in 120..180"),
    }
}
