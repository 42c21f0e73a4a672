//! Snapshot files: saving a run and resuming it.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use sinew::Snapshot;
use sinew::input::{MAX_FILE_BYTES, read_stream};

use crate::{Error, Playing, Scene};

/// What a run attaches to its snapshot, as JSON.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Label {
    scene: String,
    fingerprint: u64,
    pub names: BTreeMap<u64, String>,
}

fn refusal(path: &Path, cause: impl ToString) -> Error {
    Error::Snapshot { path: path.to_owned(), cause: cause.to_string() }
}

/// A snapshot that a game saved has no label of ours.
pub(crate) fn load(path: &Path) -> Result<(Snapshot, Option<Label>), Error> {
    let bytes = read_stream(path, MAX_FILE_BYTES).map_err(Error::reading(path))?;
    let snapshot = Snapshot::from_bytes(&bytes).map_err(|error| refusal(path, error))?;
    let label = serde_json::from_slice(snapshot.attachment()).ok();
    Ok((snapshot, label))
}

impl Scene {
    fn label(&self) -> &[u8] {
        self.label.get_or_init(|| {
            let names = self.members().filter_map(|member| Some((member.id.0, member.name?.to_owned()))).collect();
            let scene = Path::new(self.name()).file_name().unwrap_or_default().to_string_lossy().into_owned();
            serde_json::json!(Label { scene, fingerprint: self.fingerprint, names }).to_string().into_bytes()
        })
    }

    fn check_label(&self, attachment: &[u8]) -> Result<(), String> {
        // The usual case needs no parsing.
        if attachment == self.label() {
            return Ok(());
        }
        let label: Label = serde_json::from_slice(attachment).map_err(|_| "the snapshot was not saved from a scene")?;
        if label.fingerprint != self.fingerprint {
            let (theirs, ours) = (label.scene, self.name());
            return Err(format!("the snapshot is from another scene: `{theirs}` as it was then, not `{ours}`"));
        }
        Ok(())
    }
}

impl Playing<'_> {
    /// The whole state, labelled with its scene. Its bytes are a file to [resume](crate::Run::resume) from.
    pub fn snapshot(&mut self) -> Result<Snapshot, Error> {
        let mut snapshot = Snapshot::default();
        self.sim.save(&mut self.world, &mut snapshot)?;
        snapshot.attach(self.scene.label());
        Ok(snapshot)
    }

    /// Goes back, or forward, to a [`snapshot`](Self::snapshot). One of another scene is refused.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        self.scene.check_label(snapshot.attachment()).map_err(Error::Usage)?;
        self.sim.restore(&mut self.world, snapshot)?;
        self.sim.end_replay();
        Ok(())
    }

    pub(crate) fn resume_from(&mut self, path: &Path) -> Result<(), Error> {
        let (snapshot, _) = load(path)?;
        self.restore(&snapshot).map_err(|error| refusal(path, error))
    }
}
