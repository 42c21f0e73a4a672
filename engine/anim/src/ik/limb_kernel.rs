//! The two-bone solution, one limb in each lane, with no trigonometry.

use glam::{Quat, Vec3};
use sinew_core::lanes::{Column, Part, Simd, Wide, WideQuat, WideVec3};
use sinew_core::{SimdLevel, dispatch};

/// A limb that bends less than this sine takes its direction of bend from the hint; twice as much, and the hint is moot.
const STRAIGHT_SINE: f32 = 0.17;
/// The least sine of bend towards the hint that such a limb is taken to have.
const HINTED_SINE: f32 = 0.02;
/// A pole closer to the limb's line than this sine loses its say, so that the limb does not spin as it passes.
const POLE_SINE: f32 = 0.05;
/// Below this squared length, the sum of two unit vectors has no trustworthy direction.
const OPPOSITE_SQUARED: f32 = 1e-10;

/// One limb's problem. All vectors are in model space.
pub(super) struct Limb {
    /// From the root to the middle joint.
    pub upper: Vec3,
    /// From the middle joint to the end.
    pub lower: Vec3,
    /// From the root to where the end should be.
    pub goal: Vec3,
    /// Where the middle joint points when the limb is straight.
    pub hint: Vec3,
    /// From the root to the pole.
    pub pole: Vec3,
    pub pole_weight: f32,
    /// The share of the result that is used.
    pub onset: f32,
}

#[derive(Default)]
pub(super) struct LimbBlock {
    upper: [Column; 3],
    lower: [Column; 3],
    goal: [Column; 3],
    hint: [Column; 3],
    pole: [Column; 3],
    pole_weight: Column,
    onset: Column,
    root_turn: [Column; 4],
    middle_turn: [Column; 4],
}

impl LimbBlock {
    pub(super) fn set(&mut self, lane: usize, limb: &Limb) {
        let columns = [&mut self.upper, &mut self.lower, &mut self.goal, &mut self.hint, &mut self.pole];
        for ([x, y, z], vector) in columns.into_iter().zip([limb.upper, limb.lower, limb.goal, limb.hint, limb.pole]) {
            (x.0[lane], y.0[lane], z.0[lane]) = vector.into();
        }
        (self.pole_weight.0[lane], self.onset.0[lane]) = (limb.pole_weight, limb.onset);
    }

    pub(super) fn solve(&mut self, level: SimdLevel, lanes: usize) {
        dispatch!(level, simd => solve_block(simd, self, lanes));
    }

    /// The turns of the root and the middle joint, both in the model space of the unsolved pose.
    pub(super) fn turns(&self, lane: usize) -> [Quat; 2] {
        [&self.root_turn, &self.middle_turn].map(|turn| Quat::from_array(turn.each_ref().map(|column| column.0[lane])))
    }
}

#[inline(always)]
fn solve_block<S: Simd>(simd: S, block: &mut LimbBlock, lanes: usize) {
    for part in Part::covering(simd, lanes) {
        let (upper, lower, goal) =
            (part.load_vec3(&block.upper), part.load_vec3(&block.lower), part.load_vec3(&block.goal));
        let upper_direction = upper.normalize_or(WideVec3::splat(simd, Vec3::NEG_Y));
        let lower_direction = lower.normalize_or(upper_direction);
        let hinge = hinge_axis(upper_direction, lower_direction, part.load_vec3(&block.hint));

        // Bend the middle joint until the end is as far from the root as the goal is. Going by way of a right angle
        // keeps both arcs well short of half a turn.
        let (cosine, sine) = bend(upper.length(), lower.length(), goal.length());
        let square = hinge.cross(upper_direction);
        let bent_direction = upper_direction * cosine + square * sine;
        let middle_turn = arc(square, bent_direction, hinge) * arc(lower_direction, square, hinge);

        // Turn the root to put the end back on its animated line, and then swing that line to the goal.
        let animated_line = (upper + lower).normalize_or(upper_direction);
        let bent_line = (upper + bent_direction * lower.length()).normalize_or(animated_line);
        let goal_line = goal.normalize_or(animated_line);
        let swing = arc(animated_line, goal_line, hinge) * arc(bent_line, animated_line, hinge);

        let pointing = goal_line.cross(swing.rotate(hinge));
        let twist = twist_to_pole(goal_line, pointing, part.load_vec3(&block.pole), part.load(&block.pole_weight));

        let onset = part.load(&block.onset);
        part.store_quat(&mut block.root_turn, lessen(twist * swing, onset));
        part.store_quat(&mut block.middle_turn, lessen(middle_turn, onset));
    }
}

/// The unit axis, at right angles to the upper bone, about which a positive turn bends the limb further.
#[inline(always)]
fn hinge_axis<S: Simd>(upper: WideVec3<S>, lower: WideVec3<S>, hint: WideVec3<S>) -> WideVec3<S> {
    let hinted = hint.cross(upper).normalize_or(upper.tangents().0);
    let animated = upper.cross(lower);
    let straightness = (2.0 - animated.length() * (1.0 / STRAIGHT_SINE)).clamp(0.0, 1.0);
    let shortfall = (HINTED_SINE - animated.dot(hinted)).max(0.0);
    let axis = animated + hinted * upper.dot(lower).gt(0.0).select(shortfall * straightness, 0.0);
    (axis - upper * axis.dot(upper)).normalize_or(hinted)
}

/// The cosine and sine of the angle between the bones that spans `distance`, or comes nearest.
#[inline(always)]
fn bend<S: Simd>(upper: Wide<S>, lower: Wide<S>, distance: Wide<S>) -> (Wide<S>, Wide<S>) {
    // The law of cosines, factored so that it stays accurate when the limb is nearly straight or folded.
    let (longest, shortest) = (upper + lower, (upper - lower).abs());
    let slack = ((longest - distance) * (longest + distance)).max(0.0);
    let opening = ((distance - shortest) * (distance + shortest)).max(0.0);
    let scale = (slack + opening).recip_above(0.0);
    (1.0 - 2.0 * slack * scale, 2.0 * (slack * opening).sqrt() * scale)
}

/// The shortest rotation between unit vectors. For opposite ones it is about `axis`, as nearly as can be.
#[inline(always)]
fn arc<S: Simd>(from: WideVec3<S>, to: WideVec3<S>, axis: WideVec3<S>) -> WideQuat<S> {
    let sum = from + to;
    let halfway = WideVec3::select(sum.length_squared().gt(OPPOSITE_SQUARED), sum, axis.cross(from));
    WideQuat { v: from.cross(halfway), w: from.dot(halfway) }.normalize()
}

/// The turn about `line` that takes `pointing` towards the pole.
#[inline(always)]
fn twist_to_pole<S: Simd>(line: WideVec3<S>, pointing: WideVec3<S>, pole: WideVec3<S>, weight: Wide<S>) -> WideQuat<S> {
    let pole = pole.normalize_or(line);
    let across = pole - line * pole.dot(line);
    let full = arc(pointing, across.normalize_or(pointing), line);
    let about_line = WideQuat { v: line * full.v.dot(line), w: full.w };
    lessen(about_line, weight * (across.length() * (1.0 / POLE_SINE)).min(1.0))
}

/// A share of a rotation, the short way round.
#[inline(always)]
fn lessen<S: Simd>(turn: WideQuat<S>, share: Wide<S>) -> WideQuat<S> {
    let scaled = turn.scale(share.copysign(turn.w));
    WideQuat { v: scaled.v, w: scaled.w + (1.0 - share) }.normalize()
}
