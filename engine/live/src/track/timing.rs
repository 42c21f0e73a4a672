//! When a source's samples happened on our clock, and how much they still count.

use serde::{Deserialize, Serialize};

use crate::Stamp;
use crate::one_euro::share;

/// A source that has been silent for this long may start again from any sequence number and time, in seconds.
pub(crate) const RESTART: f64 = 0.5;
/// A gap is bridged for this long, in seconds. After it the point starts afresh.
pub(super) const BRIDGE: f32 = 0.3;
/// The furthest that a sample is carried forward, in seconds.
const HORIZON: f32 = 0.12;
/// How fast the two clocks may drift apart, in seconds a second.
const DRIFT: f64 = 0.002;
/// A sample of this age has twice the error of a new one, and so a quarter of the weight. In seconds.
const DOUBTFUL_AGE: f32 = 0.02;
/// How fast a weight follows confidence and age, in Hz.
const TRUST_CUTOFF: f32 = 2.0;
/// A jump is believed once this many samples in a row have been refused.
const MAX_REFUSALS: u8 = 3;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Clock(Option<Latest>);

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Latest {
    sequence: i32,
    time: f64,
    arrival: f64,
    /// From the source's clock to ours, by the sample that came fastest.
    offset: f64,
}

impl Clock {
    /// When the sample was captured on our clock, or `None` if a later one has come already.
    pub fn admit(&mut self, stamp: &Stamp, now: f64) -> Option<f64> {
        let mut offset = now - f64::from(stamp.delay) - stamp.time;
        if let Some(latest) = self.0.filter(|latest| now - latest.arrival < RESTART) {
            if stamp.sequence.wrapping_sub(latest.sequence) <= 0 || stamp.time <= latest.time {
                return None;
            }
            let steady = offset.min(latest.offset + DRIFT * (now - latest.arrival));
            // A source whose clock runs slow would otherwise seem ever staler.
            offset = steady.max(offset - f64::from(HORIZON));
        }
        self.0 = Some(Latest { sequence: stamp.sequence, time: stamp.time, arrival: now, offset });
        Some(stamp.time + offset)
    }

    pub fn silence(&self, now: f64) -> f64 {
        self.0.map_or(f64::INFINITY, |latest| now - latest.arrival)
    }
}

/// How much one point or sensor counts.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Standing {
    /// When its last sample was captured, on our clock and on the source's, and when that arrived.
    captured: f64,
    stamped: f64,
    arrived: Option<f64>,
    confidence: f32,
    refusals: u8,
    /// From 0 to 1: how far it has faded in.
    pub presence: f32,
    trust: f32,
}

/// The moment of one sample.
#[derive(Clone, Copy)]
pub(super) struct Moment {
    pub captured: f64,
    pub stamped: f64,
    pub now: f64,
    /// Whether nothing shows yet, so that there is nothing to fade from.
    pub is_first: bool,
}

impl Standing {
    fn is_current(&self, now: f64) -> bool {
        self.arrived.is_some_and(|arrived| now - arrived < f64::from(BRIDGE))
    }

    /// The seconds since its last sample, unless that is too long ago to bridge.
    pub fn gap(&self, moment: Moment) -> Option<f32> {
        const SHORTEST: f32 = 1e-3;
        self.is_current(moment.now).then(|| ((moment.stamped - self.stamped) as f32).clamp(SHORTEST, BRIDGE))
    }

    /// Whether to drop a sample that jumps. A jump that lasts is real, and the point then starts afresh.
    pub fn refuses_jump(&mut self) -> bool {
        self.refusals += 1;
        if self.refusals > MAX_REFUSALS {
            (self.arrived, self.refusals) = (None, 0);
        }
        self.arrived.is_some()
    }

    pub fn accept(&mut self, moment: Moment, confidence: f32) {
        if !self.is_current(moment.now) {
            (self.presence, self.trust) = (f32::from(moment.is_first), confidence);
        }
        (self.captured, self.stamped, self.arrived) = (moment.captured, moment.stamped, Some(moment.now));
        (self.confidence, self.refusals) = (confidence, 0);
    }

    /// How far to carry the last sample forward to reach `time`.
    pub fn lead(&self, time: f64) -> f32 {
        ((time - self.captured) as f32).clamp(0.0, HORIZON)
    }

    pub fn advance(&mut self, now: f64, seconds: f32, fade: f32) {
        self.presence = faded(self.presence, self.is_current(now), seconds / fade);
        let staleness = (now - self.captured) as f32 / DOUBTFUL_AGE;
        let error = 1.0 + staleness * staleness;
        self.trust += (self.confidence / (error * error) - self.trust) * share(TRUST_CUTOFF, seconds);
    }

    pub fn weight(&self) -> f32 {
        self.presence * self.presence * self.trust
    }
}

pub(super) fn faded(level: f32, is_on: bool, step: f32) -> f32 {
    (level + if is_on { step } else { -step }).clamp(0.0, 1.0)
}
