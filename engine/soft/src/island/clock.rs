//! Says when contacts must be found again, by how far things may have come nearer to one another (Verlet 1967).
//!
//! A *search* lists the features that are within a margin. A *round* measures those of them that may be touching, and
//! turns them into planes that hold until the next.

/// A search's margin allows for so many times the present speed, and for this share of an element more.
const HEADROOM: f32 = 1.5;
const LEAST_MARGIN: f32 = 0.05;
/// A round looks so many times as far ahead as it is likely to last.
const OVERRUN: f32 = 1.25;

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Clock {
    /// No two things approach each other faster, in m/s.
    pub(super) speed: f32,
    /// The sum of that since the search, in metres.
    pub(super) travel: f32,
    /// Zero before the first search.
    pub(super) margin: f32,
    round_end: f32,
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Round {
    pub(super) needs_search: bool,
    /// Whatever is nearer than this may touch in it, in metres.
    pub(super) reach: f32,
    /// How far ahead it looks.
    pub(super) seconds: f32,
}

/// In metres.
#[derive(Debug, Clone, Copy)]
pub(super) struct Scales {
    /// The size of an element.
    pub(super) spacing: f32,
    pub(super) most_margin: f32,
    pub(super) most_reach: f32,
}

impl Clock {
    /// The sub-step may have added a `gain` to the speed.
    pub(super) fn advance(&mut self, gain: f32, seconds: f32) {
        self.travel += (self.speed + gain) * seconds;
    }

    /// The round to begin before a sub-step of `seconds`, if one is due, with so many `left` of the step. The speed may
    /// be as much as `most_speed` in that sub-step.
    pub(super) fn next_round(
        &mut self,
        [speed, most_speed]: [f32; 2],
        [seconds, left]: [f32; 2],
        scales: Scales,
    ) -> Option<Round> {
        let next = most_speed * seconds;
        self.speed = speed;
        if self.travel + next < self.round_end {
            return None;
        }
        let needs_search = self.travel + next >= self.margin;
        if needs_search {
            let wanted = HEADROOM * speed * left + LEAST_MARGIN * scales.spacing + next;
            (self.travel, self.margin) = (0.0, wanted.min(scales.most_margin).max(HEADROOM * next));
        }
        let reach = scales.most_reach.max(HEADROOM * next).min(self.margin - self.travel);
        self.round_end = self.travel + reach;
        Some(Round { needs_search, reach, seconds: OVERRUN * (reach / speed).min(left).max(seconds) })
    }
}
