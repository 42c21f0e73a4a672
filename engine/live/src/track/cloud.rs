//! Every camera's landmarks as one set.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::camera::{Trail, torso};
use crate::landmarks::ALL_POINTS;

/// A source whose point is this far from the agreed one has half its weight, in metres.
const DISSENT: f32 = 0.25;
/// The time constant with which a point follows its sources, in seconds. It smooths over their rates and gaps.
const FOLLOWING: f32 = 0.022;
/// The share of the filters' lag that is made up for. A torso keeps its velocity, but a limb would overshoot.
pub(super) const LIMB_LEAD: f32 = 0.6;
pub(super) const TORSO_LEAD: f32 = 1.0;

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Fused {
    pub position: Vec3,
    /// That of the source that is most present.
    pub presence: f32,
    pub weight: f32,
}

impl Fused {
    /// Each trail is predicted to `time`, which aligns sources of any rate and delay. With none, the point stays.
    pub fn update<'a>(&mut self, trails: impl Iterator<Item = &'a Trail>, time: f64, lead: f32, seconds: f32) {
        let (mut sum, mut total, mut next) = (Vec3::ZERO, 0.0, Self { position: self.position, ..Self::default() });
        for trail in trails.filter(|trail| trail.standing.presence > 0.0) {
            let position = trail.leading(time, FOLLOWING, lead);
            let dissent = position.distance_squared(self.position) / (DISSENT * DISSENT) * self.presence;
            let weight = trail.standing.weight() / (1.0 + dissent * dissent * dissent);
            (sum, total) = (sum + position * weight, total + weight);
            next.presence = next.presence.max(trail.standing.presence);
            next.weight += trail.standing.weight();
        }
        if total.is_normal() {
            let share = if self.presence > 0.0 { seconds / (seconds + FOLLOWING) } else { 1.0 };
            next.position = self.position.lerp(sum / total, share);
        }
        *self = next;
    }
}

pub(super) fn standing_cloud() -> Vec<Fused> {
    let mut points = vec![Fused::default(); ALL_POINTS];
    torso().for_each(|(index, standing)| points[index].position = standing);
    points
}
