//! The packed form of a clip's frames: a bit width for each number, and the tables that unpack them.
//!
//! Numbers are stored in the order of a pose's columns, so that they unpack straight into its lanes.

use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};
use sinew_core::lanes::{BLOCK, Column};

use crate::Pose;

/// With up to seven bits of offset, a number fits in a positive `i32`, and converts to `f32` exactly.
pub(super) const MAX_WIDTH: u8 = 24;
/// The sampler reads whole vectors, so it may read this far past the last frame.
pub(super) const PADDING: usize = 64;
/// The numbers of this many lanes lie within sixteen bytes.
pub(super) const QUAD: usize = 4;
/// A rotation, a position and a scale are each stored as three numbers.
pub(super) const AXES: usize = 3;

/// A stored number stands for `low + step * number`. A constant has no bits.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Quantiser {
    pub low: f32,
    pub step: f32,
    pub width: u8,
}

impl Quantiser {
    /// The fewest bits that cover `low..=high` in steps no longer than `max_step`.
    pub fn covering(low: f32, high: f32, max_step: f32) -> Self {
        let range = high - low;
        if range <= max_step {
            // Never -0, which unpacking would turn into +0.
            return Self { low: low + 0.5 * range.abs(), step: 0.0, width: 0 };
        }
        // The values lie in the middles of equal cells, so that none is wasted on an end of the range.
        let width = (1..MAX_WIDTH).find(|&width| range <= max_step * (1u32 << width) as f32).unwrap_or(MAX_WIDTH);
        let step = range / (1u32 << width) as f32;
        Self { low: low + 0.5 * step, step, width }
    }

    #[inline]
    pub fn encode(&self, value: f32) -> u32 {
        let number = (f64::from(value) - f64::from(self.low)) / f64::from(self.step) + 0.5;
        (number as u32).min((1 << self.width) - 1)
    }
}

/// How one column of numbers is unpacked from a frame.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C, align(64))]
pub(super) struct Table {
    /// For each lane, the indices of the four bytes that hold its number, counted from the column's first byte.
    pub shuffle: [u32; BLOCK],
    /// The same, counted from the first byte of the lane's quad, for levels that shuffle only within sixteen bytes.
    pub quad_shuffle: [u32; BLOCK],
    /// The number's bits among those bytes.
    pub mask: [u32; BLOCK],
    /// The quantiser's step, divided by the weight of the mask's lowest bit, which saves a shift.
    pub step: Column,
    pub low: Column,
}

/// Where each quad of a column's lanes starts in a frame, in bytes.
pub(super) type Starts = [u32; BLOCK / QUAD];

/// A bit for each joint of a block whose rotation, whose position and whose scale changes. A part of the block is
/// stored in the frames if any of its bits is set.
pub(super) type Animated = [u16; 3];

/// Every frame of a clip.
#[derive(Debug, Clone)]
pub(super) struct Frames {
    /// The values of the columns that never change.
    pub constants: Pose,
    pub animated: Vec<Animated>,
    /// Three for each animated part of each block, and then one for each block of curves.
    pub tables: Vec<Table>,
    /// One for each table. No start is greater than `stride`, which unpacking relies on to be safe.
    starts: Vec<Starts>,
    /// The bytes in one frame.
    stride: usize,
    pub bytes: Vec<u8>,
}

impl Frames {
    /// Frames without their bytes, from [`BLOCK`] quantisers for each stored column.
    pub fn layout(constants: Pose, animated: Vec<Animated>, quantisers: &[Quantiser]) -> Self {
        const CONSECUTIVE_BYTES: u32 = 0x0302_0100;
        const EVERY_BYTE: u32 = 0x0101_0101;
        let (mut tables, mut starts, mut bit) = (Vec::new(), Vec::new(), 0u32);
        for column in quantisers.chunks_exact(BLOCK) {
            let (mut table, mut quads) = (Table::default(), Starts::default());
            for (lane, quantiser) in column.iter().enumerate() {
                let shift = bit % 8;
                if lane % QUAD == 0 {
                    quads[lane / QUAD] = bit / 8;
                }
                table.shuffle[lane] = (bit / 8 - quads[0]) * EVERY_BYTE + CONSECUTIVE_BYTES;
                table.quad_shuffle[lane] = (bit / 8 - quads[lane / QUAD]) * EVERY_BYTE + CONSECUTIVE_BYTES;
                table.mask[lane] = ((1 << quantiser.width) - 1) << shift;
                table.step.0[lane] = quantiser.step / (1 << shift) as f32;
                table.low.0[lane] = quantiser.low;
                bit += u32::from(quantiser.width);
            }
            tables.push(table);
            starts.push(quads);
        }
        Self { constants, animated, tables, starts, stride: bit.div_ceil(8) as usize, bytes: Vec::new() }
    }

    #[inline]
    pub fn starts(&self) -> &[Starts] {
        &self.starts
    }

    #[inline]
    pub fn stride(&self) -> usize {
        self.stride
    }

    /// The quantisers that the tables were made from.
    pub fn quantisers(&self) -> Vec<Quantiser> {
        let quantiser = |table: &Table, lane: usize| {
            let lowest_bit = table.mask[lane] & table.mask[lane].wrapping_neg();
            let (low, step) = (table.low.0[lane], table.step.0[lane] * lowest_bit as f32);
            Quantiser { low, step, width: table.mask[lane].count_ones() as u8 }
        };
        self.tables.iter().flat_map(|table| (0..BLOCK).map(move |lane| quantiser(table, lane))).collect()
    }

    /// Appends a frame from the number and width of each value that has bits, in the tables' order.
    pub fn push(&mut self, numbers: impl Iterator<Item = (u32, u8)>) {
        let (mut pending, mut pending_bits) = (0u64, 0);
        for (number, width) in numbers {
            pending |= u64::from(number) << pending_bits;
            pending_bits += u32::from(width);
            if pending_bits >= u32::BITS {
                self.bytes.extend((pending as u32).to_le_bytes());
                (pending, pending_bits) = (pending >> u32::BITS, pending_bits - u32::BITS);
            }
        }
        self.bytes.extend(&pending.to_le_bytes()[..pending_bits.div_ceil(8) as usize]);
    }

    /// Follows the last frame.
    pub fn finish(&mut self) {
        self.bytes.extend([0; PADDING]);
        self.bytes.shrink_to_fit();
    }

    pub fn size_in_bytes(&self) -> usize {
        let constants = size_of_val(self.constants.blocks()) + size_of_val(self.constants.curves());
        let tables = size_of_val(&self.tables[..]) + size_of_val(&self.starts[..]) + size_of_val(&self.animated[..]);
        constants + tables + self.bytes.len()
    }
}

/// A rotation as three numbers, xyz / (1 + w). Unlike rebuilding w by a square root, it is accurate at every angle.
pub(super) fn project(rotation: Quat) -> Vec3 {
    rotation.xyz() / (1.0 + rotation.w)
}

/// The inverse of [`project`].
pub(super) fn unproject(point: Vec3) -> Quat {
    let square = point.length_squared();
    Quat::from_vec4((point + point).extend(1.0 - square) / (1.0 + square))
}
