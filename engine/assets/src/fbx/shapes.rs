//! Blend channels. Each of a channel's shapes is a morph target, whose weight follows from the channel's.

use glam::Vec3;

use super::vector;

/// One shape of a channel, which may have in-between shapes too.
#[derive(Clone)]
pub(super) struct Inbetween {
    /// The channel's weights at which a shape is whole, with zero for none, in rising order.
    stops: Vec<f64>,
    /// Its own among those.
    stop: f64,
}

impl Inbetween {
    pub fn all(channel: &ufbx::BlendChannel) -> impl Iterator<Item = (Self, &ufbx::BlendShape)> {
        let mut stops: Vec<f64> = channel.keyframes.iter().map(|key| key.target_weight).chain([0.0]).collect();
        stops.sort_by(f64::total_cmp);
        stops.dedup();
        channel.keyframes.iter().map(move |key| (Self { stops: stops.clone(), stop: key.target_weight }, &*key.shape))
    }

    /// The last shape has the channel's name, and the others add their percentage.
    pub fn name(&self, channel: &str) -> String {
        let is_last = self.stops.len() <= 2 || self.stops.last() == Some(&self.stop);
        if is_last { channel.to_owned() } else { format!("{channel}@{}", (100.0 * self.stop) as f32) }
    }

    /// Its weight at one of the channel's. Beyond the outer stops it goes on in a straight line.
    pub fn weight(&self, channel: f64) -> f32 {
        let mut spans = self.stops.array_windows();
        let span = spans.clone().find(|[_, high]| channel <= *high).or(spans.next_back());
        let Some(&[low, high]) = span else { return channel as f32 };
        let share = ((channel - low) / (high - low)) as f32;
        f32::from(self.stop == high) * share + f32::from(self.stop == low) * (1.0 - share)
    }

    /// Its keys from the channel's, with one more wherever that passes a stop.
    pub fn keys(&self, channel: &[(f64, f64)]) -> Vec<(f64, [f32; 1])> {
        let inner = self.stops.get(1..self.stops.len().saturating_sub(1)).unwrap_or_default();
        let mut keys = channel.to_vec();
        for &[(start, from), (end, to)] in channel.array_windows() {
            let passed = inner.iter().filter(|&&stop| (stop - from) * (stop - to) < 0.0);
            keys.extend(passed.map(|&stop| (start + (end - start) * (stop - from) / (to - from), stop)));
        }
        keys.sort_by(|a, b| a.0.total_cmp(&b.0));
        keys.into_iter().map(|(time, weight)| (time, [self.weight(weight)])).collect()
    }
}

/// What a shape adds to each of so many control points. Blender limits a shape key to a vertex group by weights.
pub(super) fn offsets(shape: &ufbx::BlendShape, points: usize) -> Vec<Vec3> {
    let mut offsets = vec![ufbx::Vec3::default(); points];
    ufbx::add_blend_shape_vertex_offsets(shape, &mut offsets, 1.0);
    offsets.into_iter().map(vector).collect()
}
