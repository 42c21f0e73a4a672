//! The file of a snapshot.

use serde::{Deserialize, Serialize};
use sinew_core::Envelope;

use super::caches::Caches;
use super::shape::SavedShape;
use super::shape_list::Supply;
use super::world::SavedWorld;
use super::{damaged, read_block, unseal};
use crate::store::State;
use crate::{Error, Shape, Snapshot};

const FIRST_MAGIC: &[u8; 4] = b"SNWP";
const ENVELOPE: Envelope = Envelope { magic: *b"SINEWPHY", noun: "physics snapshot", version: 2 };

#[derive(Serialize, Deserialize)]
struct Contents {
    world: SavedWorld,
    /// Names the release that can read the caches. It is empty if there are none.
    layout: String,
    /// MessagePack without names.
    #[serde(with = "serde_bytes")]
    caches: Vec<u8>,
}

fn write(state: &State, is_known: &dyn Fn(&Shape) -> bool, with_caches: bool) -> Vec<u8> {
    const IS_PLAIN: &str = "plain data can be written to memory";
    let (joints, joint_caches) = state.joints.save(&state.bodies);
    let mut contents =
        Contents { world: SavedWorld::of(state, joints, is_known), layout: String::new(), caches: Vec::new() };
    if with_caches {
        contents.layout = Caches::LAYOUT.into();
        contents.caches = rmp_serde::to_vec(&Caches::of(state, joint_caches)).expect(IS_PLAIN);
    }
    ENVELOPE.seal(&contents).expect(IS_PLAIN)
}

fn read(bytes: &[u8], supply: Supply<'_>) -> Result<Snapshot, Error> {
    let state = if bytes.starts_with(FIRST_MAGIC) {
        let [world] = unseal(bytes, FIRST_MAGIC, "a physics snapshot")?;
        read_block::<SavedWorld<SavedShape>>(world)?.load(None, supply)
    } else {
        let contents = ENVELOPE.open(bytes).and_then(|(_, body)| ENVELOPE.read(body));
        let Contents { world, layout, caches } = contents.map_err(damaged)?;
        world.load((layout == Caches::LAYOUT).then(|| read_block(&caches)).transpose()?, supply)
    };
    state.map(Snapshot).map_err(|error| match error {
        Error::Damaged(_) | Error::MissingShape(_) => error,
        _ => damaged(error.to_string()),
    })
}

impl Snapshot {
    /// A versioned, checksummed and deflated form for files and for other processes, shapes included.
    ///
    /// Every later release reads it. This release goes on from it bit for bit; another finds the contacts anew.
    ///
    /// ```
    /// # use sinew_physics::{Body, Physics, Shape, Snapshot};
    /// # let (mut server, mut joiner, mut saved) = (Physics::new(), Physics::new(), Snapshot::default());
    /// let ball = server.add_body([0.0, 2.0, 0.0], Body::dynamic(), [Shape::sphere(1.0)?])?;
    /// server.save(&mut saved);
    /// joiner.restore(&Snapshot::from_bytes(&saved.to_bytes())?);
    /// assert_eq!(joiner.state(ball)?, server.state(ball)?);
    /// # Ok::<(), sinew_physics::Error>(())
    /// ```
    pub fn to_bytes(&self) -> Vec<u8> {
        self.to_bytes_without(|_| false)
    }

    /// [Bytes](Self::to_bytes) that only name the shapes which the reader has, such as a level's. Scaled copies of
    /// those stay out too. Read them with [`from_bytes_with`](Self::from_bytes_with).
    ///
    /// ```
    /// # use sinew_physics::{Body, Error, Physics, Shape, Snapshot};
    /// # let (mut server, mut saved) = (Physics::new(), Snapshot::default());
    /// let level = Shape::heightfield(&[0.0; 10_000], 100, [50.0, 50.0])?;
    /// server.add_body([0.0; 3], Body::fixed(), [level.clone()])?;
    /// server.save(&mut saved);
    /// let bytes = saved.to_bytes_without(|shape| *shape == level);
    /// assert!(Snapshot::from_bytes_with(&bytes, |hash| (hash == level.content_hash()).then(||
    /// level.clone())).is_ok());
    /// assert_eq!(Snapshot::from_bytes(&bytes).err(), Some(Error::MissingShape(level.content_hash())));
    /// # Ok::<(), sinew_physics::Error>(())
    /// ```
    pub fn to_bytes_without(&self, is_known: impl Fn(&Shape) -> bool) -> Vec<u8> {
        write(&self.0, &is_known, true)
    }

    /// Smaller [bytes](Self::to_bytes) that leave out the solver's caches, for a saved game. What follows them is as
    /// right, but not the same bit for bit.
    pub fn to_bytes_without_caches(&self) -> Vec<u8> {
        write(&self.0, &|_| false, false)
    }

    /// Reads bytes that hold all of their shapes, and refuses damaged ones.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        Self::from_bytes_with(bytes, |_| None)
    }

    /// Reads bytes of any kind. `find` is asked for each shape that they only name, by its
    /// [content hash](Shape::content_hash); if it has none, that is [`Error::MissingShape`].
    pub fn from_bytes_with(bytes: &[u8], find: impl Fn(u64) -> Option<Shape>) -> Result<Self, Error> {
        read(bytes, Supply::ByHash(&find))
    }

    /// Reads bytes with a box in place of each shape that they only name. It is good for poses and velocities alone.
    #[doc(hidden)]
    pub fn outline(bytes: &[u8]) -> Result<Self, Error> {
        read(bytes, Supply::Boxes)
    }
}
