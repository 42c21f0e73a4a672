//! Saving a run and resuming it.

use std::path::Path;

use sinew::Snapshot;

use super::Playing;
use crate::Error;
use crate::scene::load_snapshot;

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
        let (snapshot, _) = load_snapshot(path)?;
        self.restore(&snapshot).map_err(|error| Error::in_snapshot(path, error))
    }
}
