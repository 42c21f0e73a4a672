//! One source of landmarks, filtered at its own rate.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use sinew_rig::Side;

use super::timing::{Clock, Moment, Standing};
use crate::landmarks::{ALL_POINTS, BODY_POINTS, HAND_POINTS, hand, of, point};
use crate::{Landmark, Landmarks, OneEuro, Smoothing, Space};

/// A landmark with less confidence than this was not seen.
const MIN_CONFIDENCE: f32 = 0.2;
/// A sample is an outlier if it misses its prediction by these metres, and by this speed in m/s over the gap.
const GATE: f32 = 0.2;
const GATE_SPEED: f32 = 6.0;

/// The shoulders and hips, about their centre on a standing body.
pub(super) fn torso() -> impl Iterator<Item = (usize, Vec3)> {
    let pair = |side: Side| {
        let (shoulder, hip) = (Vec3::new(0.19 * side.sign(), 0.25, 0.0), Vec3::new(0.09 * side.sign(), -0.25, 0.0));
        [(of(side, point::SHOULDER), shoulder), (of(side, point::HIP), hip)]
    };
    Side::BOTH.into_iter().flat_map(pair)
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Trail {
    filter: OneEuro,
    pub standing: Standing,
}

impl Trail {
    pub fn at(&self, time: f64) -> Vec3 {
        self.filter.ahead(self.standing.lead(time))
    }

    /// As [`at`](Self::at), for a further filter that lags by `later_lag`, making up for a `share` of both lags.
    pub fn leading(&self, time: f64, later_lag: f32, share: f32) -> Vec3 {
        let lag = self.filter.lag();
        self.filter.ahead(self.standing.lead(time) - lag + share * (lag + later_lag))
    }

    fn take(&mut self, sample: Landmark, moment: Moment, smoothing: &Smoothing) {
        match self.standing.gap(moment) {
            Some(seconds) => _ = self.filter.update(sample.position, seconds, smoothing),
            None => self.filter = OneEuro::new(sample.position),
        }
        self.standing.accept(moment, sample.confidence);
    }

    fn refuses(&mut self, position: Vec3, moment: Moment) -> bool {
        let jumps = |seconds| position.distance(self.at(moment.captured)) > GATE + GATE_SPEED * seconds;
        self.standing.gap(moment).is_some_and(jumps) && self.standing.refuses_jump()
    }
}

/// The body's points are kept about the torso's centre, so that travel does not count as their speed, and each
/// hand's about its wrist.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Camera {
    pub clock: Clock,
    pub knows_the_floor: bool,
    pub centre: Trail,
    pub points: Vec<Trail>,
}

impl Default for Camera {
    fn default() -> Self {
        let mut points = vec![Trail::default(); ALL_POINTS];
        torso().for_each(|(index, standing)| points[index].filter = OneEuro::new(standing));
        Self { clock: Clock::default(), knows_the_floor: false, centre: Trail::default(), points }
    }
}

impl Camera {
    /// Says whether the frame showed a body.
    pub fn take(&mut self, frame: &Landmarks, moment: Moment, smoothing: &Smoothing) -> bool {
        self.knows_the_floor = frame.space == Space::World;
        let is_seen = |point: &Landmark| point.confidence >= MIN_CONFIDENCE;
        let mut seen: Vec<Option<Landmark>> = frame.points.iter().map(|point| Some(*point).filter(is_seen)).collect();
        let expected_centre = self.centre.at(moment.captured);
        for (trail, sample) in self.points.iter_mut().zip(&mut seen).take(BODY_POINTS) {
            sample.take_if(|sample| trail.refuses(sample.position - expected_centre, moment));
        }
        let Some(centre) = self.find_centre(&seen, moment) else { return false };
        if self.centre.at(moment.captured).distance(centre.position) > GATE + GATE {
            // The body is somewhere else for good, which is no velocity to predict from.
            self.centre.standing = Standing::default();
        }
        self.centre.take(centre, moment, smoothing);

        for (index, (trail, sample)) in self.points.iter_mut().zip(&seen).enumerate() {
            let origin = match index.checked_sub(BODY_POINTS) {
                None => Some(centre),
                Some(in_hands) => seen[hand(Side::BOTH[in_hands / HAND_POINTS])],
            };
            if let (Some(sample), Some(origin)) = (sample, origin) {
                trail.take(Landmark { position: sample.position - origin.position, ..*sample }, moment, smoothing);
            }
        }
        true
    }

    fn find_centre(&self, seen: &[Option<Landmark>], moment: Moment) -> Option<Landmark> {
        let is_whole = torso().all(|(index, _)| seen[index].is_some());
        let (mut sum, mut count) = (Landmark::default(), 0.0);
        for (index, sample) in torso().filter_map(|(index, _)| Some((index, seen[index]?))) {
            sum.position +=
                sample.position - if is_whole { Vec3::ZERO } else { self.points[index].at(moment.captured) };
            sum.confidence += sample.confidence;
            count += 1.0;
        }
        (count > 0.0).then(|| Landmark { position: sum.position / count, confidence: sum.confidence / count })
    }

    pub fn advance(&mut self, now: f64, seconds: f32, fade: f32) {
        self.points.iter_mut().chain([&mut self.centre]).for_each(|trail| trail.standing.advance(now, seconds, fade));
    }
}
