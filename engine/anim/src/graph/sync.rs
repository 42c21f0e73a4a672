//! The map between a state's phase, counted in gait cycles, and a clip's time.

use std::sync::Arc;

use serde::Serialize;

use crate::Clip;

/// A piecewise linear map that puts a clip's sync markers at even steps of phase. Both count on through loops.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct SyncMap {
    /// The markers' times from the one at phase 0, and that one again a loop later. Without markers, the clip's ends.
    times: Vec<f64>,
    markers_per_cycle: f64,
    duration: f64,
}

impl SyncMap {
    /// The whole of `duration` is one cycle.
    pub fn even(duration: f64) -> Self {
        Self { times: vec![0.0, duration], markers_per_cycle: 1.0, duration }
    }

    /// The map of a looping clip, and the names in one cycle of its markers, which is empty if it has none.
    ///
    /// A cycle starts at the name that sorts first, so that phases agree between all clips with the same names.
    pub fn of_markers(clip: &Clip) -> Result<(Self, Vec<Arc<str>>), String> {
        let duration = f64::from(clip.duration());
        let markers = clip.events().iter().filter(|event| event.is_marker());
        let mut markers: Vec<_> =
            markers.map(|event| (f64::from(event.time()) % duration, event.shared_name())).collect();
        markers.sort_by(|a, b| a.0.total_cmp(&b.0));
        let Some(anchor) = (0..markers.len()).min_by_key(|&index| markers[index].1) else {
            return Ok((Self::even(duration), Vec::new()));
        };
        markers[..anchor].iter_mut().for_each(|marker| marker.0 += duration);
        markers.rotate_left(anchor);
        let (mut times, mut names): (Vec<f64>, Vec<_>) =
            markers.into_iter().map(|(time, name)| (time, name.clone())).unzip();
        times.push(times[0] + duration);

        let per_cycle = names[1..].iter().position(|name| *name == names[0]).map_or(names.len(), |index| index + 1);
        if !names.chunks(per_cycle).all(|cycle| cycle == &names[..per_cycle]) {
            return Err(format!("the sync markers of clip `{}` do not repeat one cycle of names", clip.name()));
        }
        if times.windows(2).any(|pair| pair[0] == pair[1]) {
            return Err(format!("clip `{}` has two sync markers at one time", clip.name()));
        }
        names.truncate(per_cycle);
        Ok((Self { times, markers_per_cycle: per_cycle as f64, duration }, names))
    }

    #[inline]
    fn spans(&self) -> usize {
        self.times.len() - 1
    }

    #[inline]
    pub fn duration(&self) -> f64 {
        self.duration
    }

    /// The gait cycles in one loop of the clip.
    pub fn cycles(&self) -> f64 {
        self.spans() as f64 / self.markers_per_cycle
    }

    /// Which loop `phase` lies in, which span between markers, and how far through it.
    fn span_at(&self, phase: f64) -> (f64, &[f64], f64) {
        let position = phase * self.markers_per_cycle;
        let (whole, spans) = (position.floor() as i64, self.spans() as i64);
        (whole.div_euclid(spans) as f64, &self.times[whole.rem_euclid(spans) as usize..], position - whole as f64)
    }

    #[inline]
    pub fn time(&self, phase: f64) -> f64 {
        if self.spans() == 1 {
            return self.times[0] + phase * self.duration;
        }
        let (loops, span, share) = self.span_at(phase);
        loops * self.duration + span[0] + share * (span[1] - span[0])
    }

    /// The inverse of [`time`](Self::time).
    #[inline]
    pub fn phase(&self, time: f64) -> f64 {
        if self.spans() == 1 {
            return (time - self.times[0]) / self.duration;
        }
        let loops = ((time - self.times[0]) / self.duration).floor();
        let time = time - loops * self.duration;
        let span = self.times[1..self.spans()].partition_point(|&marker| marker <= time);
        let share = (time - self.times[span]) / (self.times[span + 1] - self.times[span]);
        (loops * self.spans() as f64 + span as f64 + share) / self.markers_per_cycle
    }

    /// The clip's seconds for each cycle, at the pace of the span that holds `phase`.
    #[inline]
    pub fn pace(&self, phase: f64) -> f64 {
        if self.spans() == 1 {
            return self.duration;
        }
        let (_, span, _) = self.span_at(phase);
        (span[1] - span[0]) * self.markers_per_cycle
    }
}
