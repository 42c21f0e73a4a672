//! An animated foot, and where it goes on a given footing.

use sinew_anim::ModelPose;
use sinew_anim::ik::arc;
use sinew_core::glam::{Quat, Vec3};
use sinew_core::math;
use sinew_core::math::smoothstep;

use super::ground::Footing;
use super::sole::{BALL, HEEL, Leg, TIP, heights};
use super::warping::StrideWarp;

/// A foot that is lifted by this share of the leg's length no longer tilts with the ground.
const LIFTED: f32 = 0.3;
/// A foot on the floor that is pitched or rolled by less than this lies flat, in radians.
const FLAT: f32 = 0.07;
/// By this much more, it is as animated.
const FLAT_FADE: f32 = 0.25;

/// A foot as the clip has it, with its stride warped.
#[derive(Clone, Copy)]
pub(super) struct Animated<'a> {
    pub leg: &'a Leg,
    pub hip: Vec3,
    pub ankle: Vec3,
    pub rotation: Quat,
    pub sole: [Vec3; 3],
    /// The height of each of those when it bears weight.
    bearing: [f32; 3],
    pub heading: Vec3,
    /// The height of its lowest point.
    pub lift: f32,
    /// Takes out a wobble.
    levelling: Quat,
}

/// Where the ankle goes, and how the foot is turned from the clip's.
#[derive(Debug, Clone, Copy)]
pub(super) struct Stance {
    pub ankle: Vec3,
    pub turn: Quat,
}

impl<'a> Animated<'a> {
    pub fn new(leg: &'a Leg, pose: &ModelPose, warp: Option<&StrideWarp>) -> Self {
        let (mut sole, mut rotation, mut ankle) =
            (leg.sole(pose), pose.rotation(leg.foot), pose.position(leg.limb.joints()[2]));
        if let Some(warp) = warp {
            let middle = sole[HEEL].midpoint(sole[TIP]);
            (sole, ankle) = (sole.map(|point| warp.moved(point, middle)), warp.moved(ankle, middle));
            rotation = warp.turn * rotation;
        }
        let bearing = leg.bearing();
        let lift = heights(sole, bearing).min_element();
        let wobble = arc(rotation * leg.up, Vec3::Y);
        let share = (1.0 - smoothstep((2.0 * wobble.xyz().length() - FLAT) / FLAT_FADE)) * nearness(leg, lift);
        let heading = leg.heading(rotation);
        Self {
            leg,
            hip: pose.position(leg.limb.joints()[0]),
            ankle,
            rotation,
            sole,
            bearing,
            heading,
            lift,
            levelling: Quat::IDENTITY.lerp(wobble, share),
        }
    }

    /// Without the shares of its heel and toes that hang over edges, so that it rolls about those edges.
    pub fn less(mut self, overhangs: [f32; 3]) -> Self {
        for end in [HEEL, TIP] {
            self.sole[end] = self.sole[end].lerp(self.sole[BALL], overhangs[end]);
            self.bearing[end] += (self.bearing[BALL] - self.bearing[end]) * overhangs[end];
        }
        self
    }

    pub fn centre(&self) -> Vec3 {
        self.sole[HEEL].midpoint(self.sole[TIP])
    }

    /// How far its middle will go as it rolls flat about its lowest point.
    pub fn roll(&self) -> Vec3 {
        let ([_, heel, ball, _], lowest) = (self.leg.outline, self.clearances().min_position());
        self.heading * ((self.sole[lowest] - self.centre()).dot(self.heading) - [heel, ball, -heel][lowest])
    }

    /// How far each point of the sole is above the lowest.
    pub fn clearances(&self) -> Vec3 {
        let heights = heights(self.sole.map(|point| self.levelling * (point - self.ankle)), self.bearing);
        heights - heights.min_element()
    }

    /// As high above the footing as it is animated above the floor.
    pub fn swinging(&self, footing: &Footing) -> Stance {
        if footing.collider.is_none() {
            return Stance { ankle: self.ankle, turn: Quat::IDENTITY };
        }
        let tilt = Quat::IDENTITY.lerp(arc(Vec3::Y, footing.normal), nearness(self.leg, self.lift));
        self.placed(footing, tilt, (self.centre(), self.centre() + footing.shift), self.lift.max(0.0))
    }

    /// On the footing, turned by `twist` about its normal, with the sole's point `from` straight over `to`.
    pub fn standing(&self, footing: &Footing, twist: f32, (from, to): (Vec3, Vec3)) -> Stance {
        self.placed(footing, arc(Vec3::Y, footing.normal) * math::rotation_about(Vec3::Y, twist), (from, to), 0.0)
    }

    fn placed(&self, footing: &Footing, turn: Quat, (from, to): (Vec3, Vec3), lift: f32) -> Stance {
        let turn = turn * self.levelling;
        let below = |index: usize| self.bearing[index] - (turn * (self.sole[index] - self.ankle)).dot(footing.normal);
        let depth = below(0).max(below(1)).max(below(2));
        let ankle = to - turn * (from - self.ankle);
        Stance { ankle: ankle.with_y(footing.height_at(ankle) + depth / footing.normal.y + lift), turn }
    }

    /// The back and the front of its sole in a stance.
    pub fn ends_in(&self, stance: &Stance) -> [Vec3; 2] {
        let ([heel, _, tip], [back, at_heel, _, front]) = (self.sole_in(stance), self.leg.outline);
        let ahead = (tip - heel).normalize_or_zero();
        let under = |point: usize| Vec3::Y * self.bearing[point];
        [heel + ahead * (back - at_heel) - under(HEEL), tip + ahead * (front + at_heel) - under(TIP)]
    }

    /// Where its heel, ball and tip are in a stance.
    pub fn sole_in(&self, stance: &Stance) -> [Vec3; 3] {
        self.sole.map(|point| stance.ankle + stance.turn * (point - self.ankle))
    }
}

fn nearness(leg: &Leg, lift: f32) -> f32 {
    1.0 - smoothstep(lift / (LIFTED * leg.length))
}
