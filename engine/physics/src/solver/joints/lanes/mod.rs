//! Joints in SIMD lanes, sixteen of one layout to a block.
//!
//! Each joint is solved exactly on its own: its locked rows are eliminated, and limits and motors then act on the
//! motion that is left. Rows are measured anew after every move of the bodies.
#![expect(clippy::needless_range_loop, reason = "plain ranges unroll, where iterator adapters are not always inlined")]

mod angles;
mod block;
mod bodies;
mod catch_up;
mod geometry;
mod load;
mod prepare;
mod solve;
mod strain;
mod timing;

pub(super) use block::{Block, UNLIMITED};
pub(super) use prepare::Outcome;
use sinew_core::lanes::{BLOCK, Part};
use sinew_core::{SimdLevel, dispatch};
pub(super) use strain::effort;
pub(super) use timing::{CORRECTION, Pass, Timing, correction_limit};

use crate::joint::Joints;
use crate::joint::layout::{Layout, Pattern};
use crate::solver::SharedRows;

const BALL: Layout = Layout::new(Pattern::BALL);
const LIMITED_HINGE: Layout = Layout::new(Pattern::LIMITED_HINGE);
const LIMB: Layout = Layout::new(Pattern::LIMB);

/// Runs a kernel on each part of each block. The commonest layouts are constants in copies of their own, in which
/// loops unroll and branches fold away.
macro_rules! for_each_part {
    ($level:expr, $blocks:expr, |$part:ident, $block:ident, $layout:ident| $kernel:expr) => {
        for $block in $blocks {
            match $block.layout.pattern {
                Pattern::BALL => for_each_part!($level, $part, $block, $layout = BALL, $kernel),
                Pattern::LIMITED_HINGE => for_each_part!($level, $part, $block, $layout = LIMITED_HINGE, $kernel),
                Pattern::LIMB => for_each_part!($level, $part, $block, $layout = LIMB, $kernel),
                _ => for_each_part!($level, $part, $block, $layout = $block.layout, $kernel),
            }
        }
    };
    ($level:expr, $part:ident, $block:ident, $layout:ident = $value:expr, $kernel:expr) => {
        dispatch!($level, simd => {
            let $layout = &{ $value };
            for $part in Part::covering(simd, $block.count) {
                $kernel;
            }
        })
    };
}

/// One of the blocks, with the next on its way into the cache.
fn fetch(blocks: &mut [Box<Block>], index: usize) -> &mut [Box<Block>] {
    if let Some(next) = blocks.get(index + 1) {
        next.prefetch();
    }
    &mut blocks[index..=index]
}

/// Begins a step: reads the joints' last loads, measures the rows and foresees their strain.
pub(super) fn prepare(
    level: SimdLevel,
    blocks: &mut [Box<Block>],
    joints: &Joints,
    shared: &SharedRows<'_>,
    timing: &Timing,
) {
    for index in 0..blocks.len() {
        let block = fetch(blocks, index);
        if std::mem::take(&mut block[0].has_old_values) {
            block[0].load_values(joints);
        }
        (block[0].strained, block[0].handed_over, block[0].broken) = (0, 0, 0);
        (block[0].catching_up, block[0].left_out) = (0, 0);
        dispatch!(level, simd => for part in Part::covering(simd, block[0].count) {
            prepare::begin(part, &mut block[0], joints, shared, timing);
        });
        measure(level, block, shared);
        dispatch!(level, simd => for part in Part::covering(simd, block[0].count) {
            if block[0].layout.pattern.has_motor() || block[0].layout.pattern.springy {
                prepare::tune_motors(part, &mut block[0], timing);
            }
            let seconds_left = part.load(&block[0].strain_seconds);
            strain::foresee(part, &mut block[0], seconds_left, shared, timing);
        });
    }
}

/// Measures the rows where the bodies now are.
fn measure(level: SimdLevel, blocks: &mut [Box<Block>], shared: &SharedRows<'_>) {
    for_each_part!(level, blocks, |part, block, layout| geometry::measure(part, block, layout, shared));
}

/// Applies the impulses with which the last step ended. No two of the joints may share a dynamic body.
pub(super) fn warm_start(level: SimdLevel, blocks: &mut [Box<Block>], shared: &SharedRows<'_>) {
    for index in 0..blocks.len() {
        for_each_part!(level, fetch(blocks, index), |part, block, layout| solve::warm_start(
            part, block, layout, shared
        ));
    }
}

/// Solves each joint once. No two of the joints may share a dynamic body.
pub(super) fn solve(level: SimdLevel, blocks: &mut [Box<Block>], shared: &SharedRows<'_>, timing: &Timing, pass: Pass) {
    for index in 0..blocks.len() {
        let block = fetch(blocks, index);
        if !pass.biased && pass.round == 0 {
            measure(level, block, shared);
        }
        if block[0].is_all_handed_over() {
            continue;
        }
        for_each_part!(level, block, |part, block, layout| solve::solve(part, block, layout, shared, timing, pass));
    }
}

/// Notes in each block which joints the move would open. With `acts` it stops them, and no two may share a dynamic body.
pub(super) fn catch_up(
    level: SimdLevel,
    blocks: &mut [Box<Block>],
    shared: &SharedRows<'_>,
    timing: &Timing,
    acts: bool,
) {
    for index in 0..blocks.len() {
        let block = fetch(blocks, index);
        block[0].opening = 0;
        if (block[0].left_out.count_ones() as usize) < BLOCK {
            for_each_part!(level, block, |part, block, layout| {
                block.opening |= catch_up::catch_up(part, (block, layout), shared, timing, acts)
            });
        }
    }
}

/// Ends a step: stores loads and reactions, and lists the joints that break or must stay awake.
pub(super) fn finish(
    level: SimdLevel,
    blocks: &[Box<Block>],
    joints: &mut Joints,
    shared: &SharedRows<'_>,
    timing: &Timing,
    outcome: &mut Outcome,
) {
    dispatch!(level, simd => for block in blocks {
        for part in Part::covering(simd, block.count) {
            prepare::finish(part, block, joints, shared, timing, outcome);
        }
    });
}
