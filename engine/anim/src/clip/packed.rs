use std::sync::Arc;

use sinew_core::lanes::prefetch;
use sinew_core::{Isometry, SimdLevel};

use super::event::{Edge, edges};
use super::frames::Frames;
use super::root::{RootTrack, Travel};
use super::timeline::{Location, Timeline};
use super::{file, pack, sampler};
use crate::{ClipEvent, Error, PackSettings, Pose, Skeleton, SourceClip};

/// A clip packed for playing. It is immutable, and a clone shares the data.
///
/// Sampling keeps no cursor, so any seek costs what forward play does.
///
/// ```
/// use sinew_anim::{Clip, Interpolation, Pose, Skeleton, SourceClip, Track};
/// use sinew_core::{SimdLevel, Transform, glam::Vec3};
///
/// let skeleton = Skeleton::new(&["root"], &[None], &[Transform::IDENTITY])?;
/// let rise = Track::translation(0, Interpolation::Linear, &[0.0, 2.0], &[Vec3::ZERO, Vec3::Y])?;
/// let clip = Clip::new(&SourceClip::new("rise", &skeleton, vec![rise])?)?;
///
/// let mut pose = Pose::default();
/// Clip::from_bytes(&clip.to_bytes())?.sample(SimdLevel::widest(), 0.5, &mut pose);
/// assert!((pose.position(0).y - 0.25).abs() < 1e-4);
/// # Ok::<(), sinew_anim::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Clip(Arc<Packed>);

#[derive(Debug)]
pub(super) struct Packed {
    pub name: String,
    pub skeleton: Skeleton,
    pub start: f32,
    pub error: f32,
    pub timeline: Timeline,
    pub frames: Frames,
    pub root: Option<RootTrack>,
    pub events: Vec<ClipEvent>,
    pub edges: Vec<Edge>,
    pub hash: u64,
}

impl Clip {
    /// Packs a clip of a model in metres to within 0.1 mm at the skin.
    pub fn new(source: &SourceClip) -> Result<Self, Error> {
        Self::pack(source, &PackSettings::default())
    }

    /// Packs a clip into the fewest bits that hold the settings' error bound.
    ///
    /// A bound finer than `f32` can hold, two millionths of the distance from the origin, is widened to that.
    pub fn pack(source: &SourceClip, settings: &PackSettings) -> Result<Self, Error> {
        let (timeline, frames, error) = pack::pack(source, settings)?;
        Ok(Self::assemble(Packed {
            name: source.name().to_owned(),
            skeleton: source.skeleton().clone(),
            start: source.start(),
            error,
            timeline,
            frames,
            root: source.root().cloned(),
            events: source.events().to_vec(),
            edges: Vec::new(),
            hash: 0,
        }))
    }

    /// Fills in the edges and the hash.
    pub(super) fn assemble(mut packed: Packed) -> Self {
        packed.edges = edges(&packed.events);
        packed.hash = file::checksum(&file::body(&packed));
        Self(Arc::new(packed))
    }

    pub(super) fn packed(&self) -> &Packed {
        &self.0
    }

    /// The clip's name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The skeleton that it animates.
    #[inline]
    pub fn skeleton(&self) -> &Skeleton {
        &self.0.skeleton
    }

    /// Where its start lay on the file's timeline, in seconds. All other times count from there.
    pub fn start(&self) -> f32 {
        self.0.start
    }

    /// Its length in seconds.
    #[inline]
    pub fn duration(&self) -> f32 {
        self.0.timeline.duration()
    }

    /// Its events, windows and sync markers.
    #[inline]
    pub fn events(&self) -> &[ClipEvent] {
        &self.0.events
    }

    /// The number of stored frames.
    pub fn frame_count(&self) -> usize {
        self.0.timeline.frame_count()
    }

    /// The largest displacement of the skin that packing found, in metres.
    pub fn error(&self) -> f32 {
        self.0.error
    }

    /// The memory that its frames, tables and root track take.
    pub fn size_in_bytes(&self) -> usize {
        let root = self.0.root.as_ref().map_or(0, RootTrack::size_in_bytes);
        size_of::<Packed>() + self.0.timeline.size_in_bytes() + self.0.frames.size_in_bytes() + root
    }

    /// A hash of all that it holds, which names it in snapshots.
    pub fn content_hash(&self) -> u64 {
        self.0.hash
    }

    /// Overwrites `pose` with the clip at `time` seconds from its start, clamped. What has no track is at rest.
    pub fn sample(&self, level: SimdLevel, time: f32, pose: &mut Pose) {
        self.sample_at(level, self.0.timeline.locate(time), pose);
    }

    /// The joint that root motion was extracted from, if it was.
    #[inline]
    pub fn root_joint(&self) -> Option<usize> {
        self.0.root.as_ref().map(|root| root.joint)
    }

    /// The placement that takes the pose at `time` back to where the source had it.
    pub fn root_at(&self, time: f32) -> Isometry {
        self.0.root.as_ref().map_or(Isometry::IDENTITY, |root| root.at(time).to_isometry())
    }

    /// The root's travel between two times in either order, in its own frame at `from`.
    ///
    /// If `looping`, the times count on through the clip's loops; otherwise they are clamped.
    pub fn root_motion(&self, from: f64, to: f64, looping: bool) -> Isometry {
        self.travel(from, to, looping).to_isometry()
    }

    #[inline]
    pub(crate) fn travel(&self, from: f64, to: f64, looping: bool) -> Travel {
        self.0.root.as_ref().map_or(Travel::default(), |root| root.between(from, to, looping))
    }

    #[inline]
    pub(crate) fn edges(&self) -> &[Edge] {
        &self.0.edges
    }

    /// Finds `time`, and starts loading its frames.
    #[inline]
    pub(crate) fn seek(&self, time: f32) -> Location {
        const CACHE_LINE: usize = 64;
        let (location, frames) = (self.0.timeline.locate(time), &self.0.frames);
        let bytes = &frames.bytes[location.frame * frames.stride()..(location.next + 1) * frames.stride() + CACHE_LINE];
        bytes.iter().step_by(CACHE_LINE).for_each(prefetch);
        location
    }

    #[inline]
    pub(crate) fn sample_at(&self, level: SimdLevel, location: Location, pose: &mut Pose) {
        sampler::sample(level, &self.0.frames, location, pose);
    }
}

impl PartialEq for Clip {
    fn eq(&self, other: &Self) -> bool {
        self.content_hash() == other.content_hash()
    }
}
