//! Tracks as the keys of a glTF sampler, whose times must rise strictly from zero or later.

use glam::Vec4;
use sinew_anim::{Interpolation, SourceClip, Target, Track};

/// Straight pieces that stand in for one span of a spline that cannot be written as it is.
const PIECES_PER_SPLINE: usize = 16;
/// In-tangent, value and out-tangent.
pub(super) const CUBIC_VALUES: usize = 3;

pub(super) struct Keys {
    pub interpolation: Interpolation,
    pub times: Vec<f32>,
    /// For each key, the value of each track.
    pub values: Vec<f32>,
}

impl Keys {
    /// The keys of tracks that share a channel. With `must_span`, there is one at each end of the clip.
    pub(super) fn new(tracks: &[Track], clip: &SourceClip, must_span: bool) -> Self {
        let first = &tracks[0];
        let is_alike = |track: &Track| track.times() == first.times() && track.interpolation() == first.interpolation();
        if must_span || !tracks.iter().all(is_alike) || !is_allowed(first, clip) {
            return Self::sampled(tracks, clip);
        }
        let width = first.target().width();
        let value = |index: usize| tracks.iter().flat_map(move |track| &track.values()[index * width..][..width]);
        let values = (0..first.values().len() / width).flat_map(value).copied().collect();
        Self { interpolation: first.interpolation(), times: first.times().to_vec(), values }
    }

    fn sampled(tracks: &[Track], clip: &SourceClip) -> Self {
        let only_steps = tracks.iter().all(|track| track.interpolation() == Interpolation::Step);
        let interpolation = if only_steps { Interpolation::Step } else { Interpolation::Linear };
        // A clip that starts before zero is moved to start there.
        let delay = (-clip.start()).max(0.0);

        // Each key's time as written, and on the clip's timeline.
        let mut moments = vec![(clip.start() + delay, clip.start()), (clip.end() + delay, clip.end())];
        for track in tracks {
            moments.extend(track.times().iter().map(|&time| (time + delay, time)));
            for span in track.times().windows(2) {
                let is_jump = span[0] == span[1] || track.interpolation() == Interpolation::Step;
                if is_jump && !only_steps {
                    moments.push(((span[1] + delay).next_down(), span[1].next_down()));
                } else if track.interpolation() == Interpolation::Cubic {
                    let piece = (span[1] - span[0]) / PIECES_PER_SPLINE as f32;
                    let inner = (1..PIECES_PER_SPLINE).map(|index| span[0] + piece * index as f32);
                    moments.extend(inner.map(|time| (time + delay, time)));
                }
            }
        }
        moments.retain(|&(written, time)| written >= 0.0 && (clip.start()..=clip.end()).contains(&time));
        moments.sort_by(|a, b| a.0.total_cmp(&b.0).then(b.1.total_cmp(&a.1)));
        moments.dedup_by_key(|moment| moment.0);

        let value = |track: &Track, time| track.sample(time).to_array().into_iter().take(track.target().width());
        let values = moments.iter().flat_map(|&(_, time)| tracks.iter().flat_map(move |track| value(track, time)));
        Self { interpolation, values: values.collect(), times: moments.into_iter().map(|moment| moment.0).collect() }
    }
}

/// Whether the format allows the track's keys as they are, and they lie within the clip.
fn is_allowed(track: &Track, clip: &SourceClip) -> bool {
    let times = track.times();
    let is_rotation = matches!(track.target(), Target::Rotation(_));
    let is_unit = |key: &[f32]| Vec4::from_slice(&key[4..]).is_normalized();
    let is_allowed_spline =
        || times.len() > 1 && (!is_rotation || track.values().chunks(4 * CUBIC_VALUES).all(is_unit));
    clip.start() >= 0.0
        && times.iter().all(|time| (clip.start()..=clip.end()).contains(time))
        && times.is_sorted_by(|a, b| a < b)
        && (track.interpolation() != Interpolation::Cubic || is_allowed_spline())
}
