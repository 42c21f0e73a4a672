use std::sync::Arc;

use sinew_core::{SimdLevel, StateHasher};

use super::features::Vector;
use super::recording::{Body, Recording};
use super::search::{Index, distance};
use super::{DatabaseBuilder, Features, Match, Weights};
use crate::{Clip, Error, Skeleton};

/// No search lands within this many seconds of a take's end, where there would be nothing left to play.
pub(super) const END_MARGIN: f32 = 0.3;

/// Clips with the features of their every frame, indexed for search. It is immutable, and a clone shares the data.
#[derive(Debug, Clone)]
pub struct Database(Arc<Data>);

#[derive(Debug)]
struct Data {
    skeleton: Skeleton,
    clips: Vec<Clip>,
    spans: Vec<Span>,
    features: Vec<Features>,
    scales: Vector,
    index: Index,
    hash: u64,
}

/// One clip's frames.
#[derive(Debug, Clone, Copy)]
struct Span {
    first: usize,
    intervals: usize,
    /// How many of them, from the first, a search may return.
    candidates: usize,
    looping: bool,
}

impl Database {
    /// Starts a database for a skeleton that stands on `y = 0`, with its hips and its left and right foot.
    pub fn builder(skeleton: &Skeleton, hips: usize, feet: [usize; 2]) -> DatabaseBuilder {
        DatabaseBuilder::new(skeleton, hips, feet)
    }

    pub(super) fn new(body: &Body, recordings: &[Recording], weights: &Weights) -> Result<Self, Error> {
        let (mut clips, mut spans, mut features) = (Vec::new(), Vec::new(), Vec::new());
        let mut hasher = StateHasher::new();
        for recording in recordings {
            let clip = Clip::new(&recording.to_clip(body)?)?;
            let (intervals, looping) = (recording.poses.len() - 1, recording.looping);
            let usable = if looping { 1.0 } else { 1.0 - END_MARGIN / clip.duration().max(END_MARGIN) };
            let candidates = ((intervals as f32 * usable) as usize).max(1);
            spans.push(Span { first: features.len(), intervals, candidates, looping });
            features.extend(recording.features(body, &clip));
            hasher.add(&clip.content_hash()).add(&u8::from(looping));
            clips.push(clip);
        }
        let scales = weights.scales(&features);
        let frames: Vec<usize> = spans.iter().flat_map(|span| span.first..span.first + span.candidates).collect();
        let vectors: Vec<Vector> = frames.iter().map(|&frame| scaled(&features[frame], &scales)).collect();
        let (index, hash) = (Index::new(frames, &vectors), hasher.add_slice(&vectors).finish());
        Ok(Self(Arc::new(Data { skeleton: body.skeleton.clone(), clips, spans, features, scales, index, hash })))
    }

    /// The skeleton that it animates.
    pub fn skeleton(&self) -> &Skeleton {
        &self.0.skeleton
    }

    /// Each take and then each mirror image, playing in place and facing +Z, with its path as root motion.
    pub fn clips(&self) -> &[Clip] {
        &self.0.clips
    }

    /// The features of every frame of every clip in turn.
    pub fn features(&self) -> &[Features] {
        &self.0.features
    }

    /// The frames that a search may return: all but those near the end of a take that does not loop.
    pub fn candidates(&self) -> impl Iterator<Item = usize> + '_ {
        self.0.spans.iter().flat_map(|span| span.first..span.first + span.candidates)
    }

    /// The index of a frame's clip, and its time in seconds there.
    pub fn locate(&self, frame: usize) -> (usize, f32) {
        let clip = self.0.spans.partition_point(|span| span.first <= frame) - 1;
        let span = self.0.spans[clip];
        (clip, self.0.clips[clip].duration() * (frame - span.first) as f32 / span.intervals as f32)
    }

    /// The weighted squared distance between a query and a frame.
    pub fn cost(&self, query: &Features, frame: usize) -> f32 {
        distance(&scaled(&self.0.features[frame], &self.0.scales), &scaled(query, &self.0.scales))
    }

    /// The candidate of least [`cost`](Self::cost), exactly as trying them all would find it, if that is under `ceiling`.
    pub fn search(&self, level: SimdLevel, query: &Features, ceiling: f32) -> Option<Match> {
        let query = scaled(query, &self.0.scales);
        query.iter().all(|number| number.is_finite()).then(|| self.0.index.nearest(level, &query, ceiling))?
    }

    /// A hash of its clips and weighted features.
    pub fn content_hash(&self) -> u64 {
        self.0.hash
    }

    pub(super) fn is_looping(&self, clip: usize) -> bool {
        self.0.spans[clip].looping
    }

    /// The frame nearest to a time within a clip.
    pub(super) fn frame_at(&self, clip: usize, time: f32) -> usize {
        let span = self.0.spans[clip];
        span.first
            + ((time / self.0.clips[clip].duration() * span.intervals as f32).round() as usize).min(span.intervals)
    }
}

fn scaled(features: &Features, scales: &Vector) -> Vector {
    let numbers: &Vector = bytemuck::cast_ref(features);
    std::array::from_fn(|dimension| numbers[dimension] * scales[dimension])
}
