//! A snapshot as bytes: a magic word, a version, a checksum of the rest, and MessagePack with named fields.

use std::borrow::Cow;
use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use sinew_core::{FixedClock, StateHasher, Transform};

use super::components::Column;
use crate::character::{Focus, SavedCharacter, Worn};
use crate::events::Departed;
use crate::kept::SavedKept;
use crate::registry::Record;
use crate::sync::Parts;
use crate::{Error, Snapshot, StableId};

const MAGIC: &[u8; 8] = b"SINEWSNP";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Contents<'a> {
    step: u64,
    hz: f64,
    next_id: StableId,
    entities: Cow<'a, [Record]>,
    #[serde(default)]
    transforms: Cow<'a, [(StableId, Transform)]>,
    /// In the physics crate's own form, which keeps the solver's caches apart.
    #[serde(with = "serde_bytes")]
    physics: Vec<u8>,
    characters: Cow<'a, [SavedCharacter]>,
    cloths: Cow<'a, [Worn]>,
    focus: Cow<'a, Focus>,
    departed: Cow<'a, [Departed]>,
    components: Cow<'a, [Column]>,
    #[serde(default)]
    kept: Cow<'a, SavedKept>,
    #[serde(with = "serde_bytes")]
    attachment: Vec<u8>,
}

fn checksum(bytes: &[u8]) -> [u8; 8] {
    StateHasher::new().add_slice(bytes).finish().to_le_bytes()
}

fn damaged(how: impl std::fmt::Display) -> Error {
    Error::Snapshot(format!("the snapshot is damaged: {how}"))
}

impl Snapshot {
    /// The snapshot in a form for files and other processes, which later releases will read too.
    ///
    /// Shapes are included. Characters' models and graphs are named by content hash, and the reader must
    /// [provide](crate::Simulation::provide) them.
    pub fn to_bytes(&self) -> Vec<u8> {
        let contents = Contents {
            step: self.step,
            hz: self.hz,
            next_id: self.next_id,
            entities: Cow::from(self.records()),
            transforms: Cow::from(&self.transforms),
            physics: self.physics.to_bytes(),
            characters: Cow::from(&self.characters),
            cloths: Cow::from(&self.cloths),
            focus: Cow::Borrowed(&self.focus),
            departed: Cow::from(&self.departed),
            components: Cow::from(&self.components),
            kept: Cow::Borrowed(&self.kept),
            attachment: self.attachment.clone(),
        };
        let body = rmp_serde::to_vec_named(&contents).expect("a snapshot is plain data");
        [MAGIC.as_slice(), &VERSION.to_le_bytes(), &checksum(&body), &body].concat()
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote, and refuses anything else.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let rest =
            bytes.strip_prefix(MAGIC).ok_or_else(|| Error::Snapshot("this is not a Sinew snapshot".to_owned()))?;
        let (version, rest) = rest.split_first_chunk().ok_or_else(|| damaged("it is cut short"))?;
        let version = u32::from_le_bytes(*version);
        if !(1..=VERSION).contains(&version) {
            let words = format!("the snapshot has format version {version}, and this release reads up to {VERSION}");
            return Err(Error::Snapshot(words));
        }
        let (stated, body) = rest.split_first_chunk().ok_or_else(|| damaged("it is cut short"))?;
        if *stated != checksum(body) {
            return Err(damaged("its checksum does not match"));
        }

        let contents: Contents<'_> = rmp_serde::from_slice(body).map_err(damaged)?;
        let snapshot = Self {
            step: contents.step,
            hz: FixedClock::new(contents.hz)?.hz(),
            next_id: contents.next_id,
            by_slot: Vec::from_iter(contents.entities.iter().copied().map(Some)).into(),
            by_id: contents.entities.into_owned().into(),
            transforms: contents.transforms.into_owned(),
            physics: sinew_physics::Snapshot::from_bytes(&contents.physics)?,
            characters: contents.characters.into_owned(),
            cloths: contents.cloths.into_owned(),
            focus: contents.focus.into_owned(),
            departed: contents.departed.into_owned(),
            components: contents.components.into_owned(),
            kept: contents.kept.into_owned().with_shared_paths(),
            attachment: contents.attachment,
        };
        if !snapshot.is_consistent() {
            return Err(damaged("its entities do not match its bodies and characters"));
        }
        Ok(snapshot)
    }

    fn is_consistent(&self) -> bool {
        let parts = || self.characters.iter().flat_map(|character| character.state.bodies());
        let claimed = || self.records().iter().filter_map(|record| record.body).chain(parts());
        let bodies: BTreeSet<_> = self.physics().bodies().collect();
        let characters = self.records().iter().filter(|record| record.parts.any(Parts::CHARACTER));
        self.step < u64::MAX / 2
            && self.records().is_sorted_by(|a, b| a.id < b.id)
            && characters.map(|record| record.id).eq(self.characters.iter().map(|character| character.id))
            && claimed().count() == bodies.len()
            && claimed().collect::<BTreeSet<_>>() == bodies
    }
}
