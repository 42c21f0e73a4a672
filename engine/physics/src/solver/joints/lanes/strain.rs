//! Foresees how far the passes would let each joint give.
//!
//! Solving one joint at a time holds as firmly as that joint's own two bodies are heavy.

use sinew_core::lanes::{Part, Simd, Wide};

use super::block::Block;
use super::timing::Timing;
use crate::joint::layout::Pattern;
use crate::lists::set_bits;
use crate::solver::SharedRows;
use crate::wide::used_lanes;

/// How far a joint may sag, as a share of its smaller body's reach and in metres, and how far it may bend, in radians.
const MOST_SAG_SHARE: f32 = 0.01;
const MOST_SAG: f32 = 0.002;
const MOST_BEND: f32 = 0.005;
/// The most times its lighter body's mass that the heavier may have.
const MOST_MASS_RATIO: f32 = 16.0;
/// Where a body's inertia about its anchor is more times its least moment, `f32` cannot tell its rows apart.
const MOST_CONDITION: f32 = 1e3;
/// Passes overshoot a load as they take it up, which must not break a joint that could bear it. So one that bears this
/// share of its strength, or is new, counts as this strained.
const MOST_SHARE_OF_STRENGTH: f32 = 0.3;
const FRAGILE_STRAIN: f32 = 32.0;
/// Along a chain or a beam, what its joints give adds up. So one counts as strained from this share of those bounds on.
const NOTICED: f32 = 0.2;
/// How long a joint counts as strained after it was, in seconds, so that a swinging load does not toggle it.
const STRAIN_SECONDS: f32 = 1.0;
/// In a small world, the passes get this many rounds for each unit of strain, up to the second number.
const ROUNDS_PER_STRAIN: f32 = 4.0;
const MOST_ROUNDS: u32 = 8;
/// With fewer, the friction in limbs lets a heap of them creep.
const LIMB_ROUNDS: u32 = 2;
/// No joint counts as more strained than this towards that, so that a few cannot slow all.
const MOST_COUNTED: f32 = 64.0;

/// `seconds_left` is for how much longer each counts as strained.
#[inline(always)]
pub(super) fn foresee<S: Simd>(
    part: Part<S>,
    block: &mut Block,
    seconds_left: Wide<S>,
    shared: &SharedRows<'_>,
    timing: &Timing,
) {
    let load = block.combine(part, &block.layout, &block.impulses(part, &block.layout));
    let (mut reach, mut condition) = (Wide::splat(part.simd, f32::MAX), Wide::zero(part.simd));
    let (mut lightest, mut heaviest) = (Wide::zero(part.simd), reach);
    for (side, slots) in block.sides.iter().zip(&block.reads) {
        let [xx, yy, zz, ..] = &side.inverse_inertia;
        let (inverse_mass, lever) = (side.mobility(part), part.load_vec3(&side.lever));
        let (moves, turning) = (inverse_mass.gt(0.0), part.load(xx) + part.load(yy) + part.load(zz));
        let own_reach = slots.gather(part, shared.traits).fourth().max(lever.length());
        reach = reach.min(moves.select(own_reach, f32::MAX));
        (lightest, heaviest) = (lightest.max(inverse_mass), heaviest.min(moves.select(inverse_mass, f32::MAX)));
        condition = condition.max(moves.select(turning * lever.length_squared() / inverse_mass, 0.0));
    }
    let (parting, allowed) = (block.parting(part, load), (reach * MOST_SAG_SHARE).clamp(f32::EPSILON, MOST_SAG));
    let sag = (parting.linear.length() / allowed).max(parting.angular.length() * MOST_BEND.recip());
    let mut strain = (sag * timing.sag_seconds())
        .max(lightest / (heaviest * MOST_MASS_RATIO))
        .max(condition * MOST_CONDITION.recip());
    if block.can_break {
        let pull = load.linear.length() / part.load(&block.break_force).max(f32::MIN_POSITIVE);
        let twist = load.angular.length() / part.load(&block.break_torque).max(f32::MIN_POSITIVE);
        let (share, strength) =
            (pull.max(twist) * timing.rate, part.load(&block.break_force).min(part.load(&block.break_torque)));
        let is_new = seconds_left.gt(0.0) & load.linear.length_squared().equals(0.0) & strength.lt(f32::INFINITY);
        strain = strain.max((share.gt(MOST_SHARE_OF_STRENGTH) | is_new).select(FRAGILE_STRAIN, 0.0));
    }
    let strained = strain.gt(NOTICED) | seconds_left.gt(0.0);
    block.strained |= (strained.bits() & used_lanes(part, block.count)) << part.first();
    part.store(&mut block.strain, strain.max(NOTICED));
    let seconds_left = (seconds_left - timing.slice_seconds).max(0.0);
    part.store(&mut block.strain_seconds, strain.gt(NOTICED).select(STRAIN_SECONDS, seconds_left));
}

/// How many rounds the passes get, by the mean strain of the joints that no cluster has taken. All get the same, since
/// a net whose joints differ in that grows restless.
pub(in crate::solver::joints) fn effort(blocks: &[Box<Block>], price: f32) -> u32 {
    let (mut sum, mut count, mut least) = (0.0, 0, 1);
    for block in blocks {
        let left = !block.handed_over & ((1 << block.count) - 1);
        sum += set_bits(left & block.strained).map(|lane| block.strain.0[lane].min(MOST_COUNTED)).sum::<f32>();
        count += left.count_ones();
        if left != 0 && block.layout.pattern == Pattern::LIMB {
            least = LIMB_ROUNDS;
        }
    }
    ((sum * ROUNDS_PER_STRAIN / (count as f32 * price * price)).ceil() as u32)
        .clamp(least, MOST_ROUNDS)
        .next_power_of_two()
}
