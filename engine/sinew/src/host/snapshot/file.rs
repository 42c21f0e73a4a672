//! A snapshot as bytes.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use sinew_core::{Envelope, FixedClock, Transform};

use super::{Encoded, Section, Snapshot};
use crate::host::events::Unseen;
use crate::host::{Events, Record};
use crate::{Error, StableId};

pub(crate) const ENVELOPE: Envelope = Envelope { magic: *b"SINEWSNP", noun: "snapshot", version: 2 };

#[derive(Serialize, Deserialize)]
pub(crate) struct Contents<'a> {
    pub step: u64,
    pub hz: f64,
    pub next_id: StableId,
    pub mirrors: Cow<'a, [String]>,
    pub entities: Cow<'a, [Record]>,
    pub transforms: Cow<'a, [(StableId, Transform)]>,
    /// In the physics crate's own form, which keeps the solver's caches apart.
    #[serde(with = "serde_bytes")]
    pub physics: Vec<u8>,
    pub events: Cow<'a, Unseen>,
    pub sections: BTreeMap<String, Cow<'a, Encoded>>,
    #[serde(with = "serde_bytes")]
    pub attachment: Vec<u8>,
}

impl Snapshot {
    /// The snapshot in a form for files and other processes, which later releases will read too.
    ///
    /// Shapes are included, unless they were [provided](crate::Simulation::provide_shapes). Characters' models and
    /// graphs are named by content hash, and the reader must [provide](crate::Simulation::provide) them.
    ///
    /// It panics if a subsystem's state cannot be serialised, which [`hash`](crate::Simulation::hash) reports too.
    pub fn to_bytes(&self) -> Vec<u8> {
        let is_known = |shape: &sinew_physics::Shape| self.provided.contains_key(&shape.content_hash());
        let sections = self.sections.iter().map(|(name, section)| Ok((name.to_string(), section.encoded(name)?)));
        let contents = Contents {
            step: self.step,
            hz: self.hz,
            next_id: self.next_id,
            mirrors: Cow::from(&self.mirrors),
            entities: Cow::from(self.records()),
            transforms: Cow::from(&self.transforms),
            physics: self.partial_physics.clone().unwrap_or_else(|| self.physics.to_bytes_without(is_known)),
            events: Cow::Borrowed(&self.events),
            sections: sections.collect::<Result<_, Error>>().unwrap_or_else(|error| panic!("{error}")),
            attachment: self.attachment.clone(),
        };
        ENVELOPE.seal(&contents).expect("the contents are plain data")
    }

    pub(crate) fn from_contents(contents: Contents<'_>) -> Result<Self, Error> {
        let (physics, partial_physics) = match sinew_physics::Snapshot::from_bytes(&contents.physics) {
            Err(sinew_physics::Error::MissingShape(_)) => {
                (sinew_physics::Snapshot::outline(&contents.physics)?, Some(contents.physics))
            }
            whole => (whole?, None),
        };
        let section =
            |(name, encoded): (String, Cow<'_, Encoded>)| (name.into(), Section::Encoded(encoded.into_owned()));
        let is_sorted = contents.sections.values().all(|encoded| encoded.places.is_sorted_by(|a, b| a.0 < b.0));
        let snapshot = Self {
            step: contents.step,
            hz: FixedClock::new(contents.hz)?.hz(),
            next_id: contents.next_id,
            mirrors: contents.mirrors.into_owned(),
            by_slot: Vec::from_iter(contents.entities.iter().copied().map(Some)).into(),
            by_id: contents.entities.into_owned().into(),
            transforms: contents.transforms.into_owned(),
            physics,
            provided: Default::default(),
            partial_physics,
            events: contents.events.into_owned(),
            sections: contents.sections.into_iter().map(section).collect(),
            attachment: contents.attachment,
        };
        match is_sorted && snapshot.is_consistent() {
            true => Ok(snapshot),
            false => Err(Error::Snapshot(ENVELOPE.damaged("its entities do not match its bodies"))),
        }
    }

    fn is_consistent(&self) -> bool {
        let mut unclaimed = BTreeSet::from_iter(self.physics().bodies());
        Events::fits(&self.events, self.step)
            && self.records().is_sorted_by(|a, b| a.id < b.id)
            && self.records().iter().filter_map(|record| record.body).all(|body| unclaimed.remove(&body))
    }
}
