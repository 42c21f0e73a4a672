//! Reads a snapshot's bytes, of this version or of an earlier one.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use serde::Deserialize;
use sinew_core::Transform;
use sinew_core::glam::Vec3;
use sinew_paths::{Camera, Follower, Trail};
use sinew_physics::{Body, BodyId, Collider, JointId, Walker};
use sinew_water::Water;

use super::attachments::Attachments;
use super::bodies::{Bodies, Departed};
use super::characters::{Characters, Focus, SavedCharacter, WornCloth};
use super::forces::Forces;
use super::joints::Joints;
use super::paths::Paths;
use super::water::Waters;
use super::{Character, Colliders, Connection};
use crate::host::{Contents, ENVELOPE, Encoded, POSTCARD, Record};
use crate::{Error, Mirror, Snapshot, StableId, Subsystem};

impl Snapshot {
    /// Reads what [`to_bytes`](Self::to_bytes) wrote, in this release or an earlier one, and refuses anything else.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let contents = match ENVELOPE.open(bytes).map_err(Error::Snapshot)? {
            (1, body) => {
                let old: First =
                    rmp_serde::from_slice(body).map_err(|error| Error::Snapshot(ENVELOPE.damaged(error)))?;
                old.migrated()?
            }
            (_, body) => ENVELOPE.read(body).map_err(Error::Snapshot)?,
        };
        Self::from_contents(contents)
    }
}

/// Version 1: MessagePack with named fields, not deflated, with the game's components in the postcard format.
#[derive(Deserialize)]
struct First {
    step: u64,
    hz: f64,
    next_id: StableId,
    entities: Vec<FirstRecord>,
    #[serde(default)]
    transforms: Vec<(StableId, Transform)>,
    #[serde(with = "serde_bytes")]
    physics: Vec<u8>,
    characters: Vec<SavedCharacter>,
    cloths: Vec<WornCloth>,
    focus: Focus,
    departed: Vec<Departed>,
    components: Vec<FirstColumn>,
    #[serde(default)]
    kept: FirstKept,
    #[serde(with = "serde_bytes")]
    attachment: Vec<u8>,
}

/// What each bit of a record's `parts` stands for.
const PARTS: [&str; 6] = [Body::NAME, Collider::NAME, Colliders::NAME, Walker::NAME, Character::NAME, Connection::NAME];
const WALKER: u8 = 1 << 3;
const CHARACTER: u8 = 1 << 4;

#[derive(Deserialize)]
struct FirstRecord {
    id: StableId,
    parts: u8,
    body: Option<BodyId>,
    #[serde(default)]
    scale: Option<Vec3>,
    joint: Option<JointId>,
}

#[derive(Deserialize)]
struct FirstColumn {
    name: String,
    places: Vec<(StableId, Range<usize>)>,
    bytes: Vec<u8>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct FirstKept {
    wetness: Waters,
    water: Vec<(StableId, Water)>,
    follower: Vec<(StableId, Follower)>,
    camera: Vec<(StableId, Camera)>,
    trail: Vec<(StableId, Trail)>,
}

impl FirstRecord {
    fn migrated(self) -> Record {
        let Self { id, parts, body, scale, joint } = self;
        // A character's scale never stretched its colliders.
        let scale = scale.filter(|_| parts & (CHARACTER | WALKER) != CHARACTER);
        Record { id, mirrors: parts.into(), body, scale, joint, ..Record::default() }
    }
}

impl FirstColumn {
    fn migrated(self) -> (String, Encoded) {
        let (old, mut new) = (Encoded { places: self.places, bytes: self.bytes }, Encoded::default());
        for (id, bytes) in old.items() {
            let start = new.bytes.len();
            new.bytes.extend([POSTCARD].iter().chain(bytes));
            new.places.push((id, start..new.bytes.len()));
        }
        (self.name, new)
    }
}

fn state<S: Subsystem>(subsystem: &S) -> (&'static str, Result<Encoded, Error>) {
    (S::NAME, Encoded::of_value(S::NAME, subsystem))
}

fn items<T: serde::Serialize>(name: &'static str, items: &[(StableId, T)]) -> (&'static str, Result<Encoded, Error>) {
    (name, Encoded::of_items(name, items))
}

impl First {
    fn migrated(self) -> Result<Contents<'static>, Error> {
        let built_in = [
            state(&Bodies { departed: self.departed }),
            state(&Joints::default()),
            state(&self.kept.wetness),
            state(&Characters::with(self.cloths, self.focus)),
            state(&Attachments::default()),
            (Characters::EACH, Encoded::of_value(Characters::EACH, &self.characters)),
            items::<()>(Forces::COMPONENT, &[]),
            items(Waters::COMPONENT, &self.kept.water),
            items(Paths::FOLLOWER, &self.kept.follower),
            items(Paths::CAMERA, &self.kept.camera),
            items(Paths::TRAIL, &self.kept.trail),
        ];
        let mut sections = BTreeMap::from_iter(self.components.into_iter().map(FirstColumn::migrated));
        for (name, encoded) in built_in {
            sections.insert(name.to_owned(), encoded?);
        }
        Ok(Contents {
            step: self.step,
            hz: self.hz,
            next_id: self.next_id,
            mirrors: PARTS.map(str::to_owned).into_iter().collect(),
            entities: self.entities.into_iter().map(FirstRecord::migrated).collect(),
            transforms: self.transforms.into(),
            physics: self.physics,
            events: Cow::default(),
            sections: sections.into_iter().map(|(name, encoded)| (name, Cow::Owned(encoded))).collect(),
            attachment: self.attachment,
        })
    }
}
