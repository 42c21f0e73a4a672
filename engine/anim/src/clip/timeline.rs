use serde::{Deserialize, Serialize};

/// Keeps the search table at about a byte a frame.
const FRAMES_PER_BUCKET: usize = 4;

/// The times of a clip's frames. They may be uneven, and two frames at one time make a jump.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(into = "Vec<f32>", try_from = "Vec<f32>")]
pub(crate) struct Timeline {
    /// Seconds from the clip's start. The first is zero.
    times: Vec<f32>,
    /// For equal spans of time, and one past the last, how many frames lie in earlier spans.
    buckets: Vec<u32>,
    frames_per_second: f32,
    duration: f32,
}

/// A moment between two frames.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Location {
    pub frame: usize,
    /// The frame after, or the same one at the clip's end.
    pub next: usize,
    /// The share of the way from `frame` to `next`.
    pub share: f32,
}

impl Timeline {
    /// `times` must start at zero and never decrease.
    pub fn new(times: Vec<f32>) -> Self {
        let duration = times[times.len() - 1];
        let frames_per_second = Some((times.len() - 1) as f32 / duration).filter(|rate| rate.is_finite());
        let mut timeline =
            Self { times, buckets: Vec::new(), frames_per_second: frames_per_second.unwrap_or(0.0), duration };
        let bucket_of = |time: f32| timeline.even_frame(time) / FRAMES_PER_BUCKET;
        let frames_before = |bucket| timeline.times.partition_point(|&time| bucket_of(time) < bucket) as u32;
        timeline.buckets = (0..bucket_of(duration) + 2).map(frames_before).collect();
        timeline
    }

    #[inline]
    pub fn duration(&self) -> f32 {
        self.duration
    }

    pub fn times(&self) -> &[f32] {
        &self.times
    }

    pub fn frame_count(&self) -> usize {
        self.times.len()
    }

    pub fn size_in_bytes(&self) -> usize {
        size_of_val(&self.times[..]) + size_of_val(&self.buckets[..])
    }

    /// The frame that `time` would follow if frames were evenly spaced.
    #[inline]
    fn even_frame(&self, time: f32) -> usize {
        (time * self.frames_per_second) as u32 as usize
    }

    /// Finds `time`, clamped to the clip, with no cursor and no search of more than one bucket.
    #[inline(always)]
    pub fn locate(&self, time: f32) -> Location {
        let time = time.max(0.0);
        if time >= self.duration {
            let last = self.times.len() - 1;
            return Location { frame: last, next: last, share: 0.0 };
        }
        let guess = self.even_frame(time);
        let frame = match self.times.get(guess..guess + 2) {
            Some(&[before, after]) if before <= time && time < after => guess,
            _ => {
                let bucket = guess / FRAMES_PER_BUCKET;
                let (first, end) = (self.buckets[bucket] as usize, self.buckets[bucket + 1] as usize);
                first + self.times[first..end].partition_point(|&frame_time| frame_time <= time) - 1
            }
        };
        let (before, after) = (self.times[frame], self.times[frame + 1]);
        Location { frame, next: frame + 1, share: (time - before) / (after - before) }
    }
}

impl From<Timeline> for Vec<f32> {
    fn from(timeline: Timeline) -> Self {
        timeline.times
    }
}

impl TryFrom<Vec<f32>> for Timeline {
    type Error = &'static str;

    fn try_from(times: Vec<f32>) -> Result<Self, Self::Error> {
        let is_valid = times.first() == Some(&0.0) && times.is_sorted() && times.iter().all(|time| time.is_finite());
        if is_valid { Ok(Self::new(times)) } else { Err("frame times must rise from zero") }
    }
}

#[cfg(test)]
mod tests {
    use sinew_core::Random;

    use super::*;

    #[test]
    fn uneven_and_repeated_times_are_found_as_a_scan_finds_them() {
        let mut random = Random::new(1);
        let mut times = vec![0.0];
        for _ in 0..200 {
            let gap = [0.0, 1e-4, 0.03, 1.0][random.below(4)] * random.between(0.5, 1.0);
            times.push(times[times.len() - 1] + gap);
        }
        let timeline = Timeline::new(times.clone());
        let anywhere: Vec<f32> = (0..2000).map(|_| random.between(0.0, timeline.duration())).collect();
        for &time in times.iter().chain(&anywhere) {
            assert_eq!(Some(timeline.locate(time).frame), times.iter().rposition(|&frame| frame <= time));
        }
        assert_eq!(timeline.locate(f32::NAN), timeline.locate(0.0));
    }
}
