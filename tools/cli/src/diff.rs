//! `sinew diff`.

use std::path::PathBuf;

use serde_json::json;
use sinew_sim::Difference;

use crate::{Outcome, Result};

#[derive(clap::Args)]
pub struct Arguments {
    /// A snapshot file
    a: PathBuf,
    /// Another
    b: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn execute(arguments: &Arguments) -> Result<Outcome> {
    let difference = Difference::between(&arguments.a, &arguments.b)?;
    let text = match &difference {
        _ if arguments.json => json!({ "equal": difference.is_none(), "difference": difference }).to_string(),
        None => "the snapshots are equal".to_owned(),
        Some(Difference { id, name, field, a, b, .. }) => {
            let entity = match (id, name) {
                (Some(id), Some(name)) => format!("{} ({id})", name.escape_debug()),
                (Some(id), None) => format!("entity {id}"),
                (None, _) => "no entity differs".to_owned(),
            };
            format!("{entity}: {field} is {a} in {} and {b} in {}", arguments.a.display(), arguments.b.display())
        }
    };
    Ok(Outcome { text, failures: difference.map(|_| "the snapshots differ".to_owned()).into_iter().collect() })
}
