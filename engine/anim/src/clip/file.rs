//! The file form of a packed clip: a signature, a version, a checksum, and then the clip in postcard's encoding.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use sinew_core::StateHasher;
use sinew_core::lanes::BLOCK;

use super::frames::{AXES, Animated, Frames, MAX_WIDTH, PADDING, Quantiser};
use super::packed::Packed;
use super::root::RootTrack;
use super::timeline::Timeline;
use crate::{Clip, ClipEvent, Error, Pose, Skeleton};

const SIGNATURE: &[u8; 8] = b"SINEWCLP";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Body<'a> {
    name: &'a str,
    skeleton: Skeleton,
    start: f32,
    error: f32,
    timeline: Timeline,
    constants: Pose,
    animated: Vec<Animated>,
    quantisers: Vec<Quantiser>,
    frames: &'a [u8],
    root: Option<RootTrack>,
    events: Vec<ClipEvent>,
}

pub(super) fn body(packed: &Packed) -> Vec<u8> {
    let frames = &packed.frames;
    let body = Body {
        name: &packed.name,
        skeleton: packed.skeleton.clone(),
        start: packed.start,
        error: packed.error,
        timeline: packed.timeline.clone(),
        constants: frames.constants.clone(),
        animated: frames.animated.clone(),
        quantisers: frames.quantisers(),
        frames: &frames.bytes[..frames.bytes.len() - PADDING],
        root: packed.root.clone(),
        events: packed.events.clone(),
    };
    postcard::to_allocvec(&body).expect("plain data of known length always encodes")
}

pub(super) fn checksum(body: &[u8]) -> u64 {
    StateHasher::new().add_slice(body).finish()
}

impl Body<'_> {
    fn into_clip(self) -> Option<Clip> {
        let parts = self.animated.as_flattened().iter().filter(|&&lanes| lanes != 0).count();
        let columns = AXES * parts + self.constants.curves().len().div_ceil(BLOCK);
        let is_usable = |it: &Quantiser| it.width <= MAX_WIDTH && it.low.is_finite() && it.step.is_finite();
        let is_consistent = self.constants.has_shape_of(self.skeleton.rest_pose())
            && self.constants.is_finite()
            && self.animated.len() == self.constants.blocks().len()
            && self.quantisers.len() == columns * BLOCK
            && self.quantisers.iter().all(is_usable)
            && self.root.as_ref().is_none_or(|root| root.is_valid(self.skeleton.joint_count()))
            && self.events.iter().all(|event| event.misfit(self.timeline.duration()).is_none());
        let mut frames = is_consistent.then(|| Frames::layout(self.constants, self.animated, &self.quantisers))?;
        if frames.stride().checked_mul(self.timeline.frame_count()) != Some(self.frames.len()) {
            return None;
        }
        frames.bytes = self.frames.to_vec();
        frames.finish();
        let Self { skeleton, start, error, timeline, root, events, .. } = self;
        let name = self.name.to_owned();
        let packed =
            Packed { name, skeleton, start, error, timeline, frames, root, events, edges: Vec::new(), hash: 0 };
        Some(Clip::assemble(packed))
    }
}

impl Clip {
    /// The clip and its skeleton in a versioned file form that is the same on every platform.
    pub fn to_bytes(&self) -> Vec<u8> {
        [SIGNATURE, &VERSION.to_le_bytes()[..], &self.content_hash().to_le_bytes(), &body(self.packed())].concat()
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let refuse = |cause: &str| Error::ClipFile(cause.to_owned());
        let rest = bytes.strip_prefix(SIGNATURE).ok_or_else(|| refuse("the signature is missing"))?;
        let (version, rest) = rest.split_first_chunk().ok_or_else(|| refuse("it ends in its header"))?;
        let version = u32::from_le_bytes(*version);
        if version != VERSION {
            return Err(Error::ClipFile(format!("it has version {version}, and only {VERSION} can be read")));
        }
        let (sum, body) = rest.split_first_chunk().ok_or_else(|| refuse("it ends in its header"))?;
        if u64::from_le_bytes(*sum) != checksum(body) {
            return Err(refuse("it is cut short or damaged, since its checksum is wrong"));
        }
        let body: Body<'_> = postcard::from_bytes(body).map_err(|_| refuse("its contents cannot be decoded"))?;
        body.into_clip().ok_or_else(|| refuse("its parts do not fit one another"))
    }
}

impl Serialize for Clip {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        StateHasher::serialize_asset(
            serializer,
            || self.content_hash(),
            |serializer| self.to_bytes().serialize(serializer),
        )
    }
}

impl<'de> Deserialize<'de> for Clip {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_bytes(&Vec::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}
