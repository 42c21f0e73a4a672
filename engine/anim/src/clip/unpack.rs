//! Unpacks columns of numbers from two frames: byte shuffle, mask and convert.
#![expect(unsafe_code, reason = "the reads of a frame are checked once, not one by one")]

use sinew_core::lanes::fearless_simd::prelude::*;
use sinew_core::lanes::fearless_simd::u8x16;
use sinew_core::lanes::{BLOCK, Part, Wide, WideVec3};

use super::frames::{AXES, Frames, PADDING, QUAD, Starts, Table};
use super::timeline::Location;

/// The columns of two frames that are still to be read.
pub(super) struct Reader<'a> {
    tables: &'a [Table],
    starts: &'a [Starts],
    /// Each frame, with the [`PADDING`] bytes that follow it.
    frames: [&'a [u8]; 2],
}

/// Consecutive columns of two frames.
pub(super) struct Columns<'a, const COUNT: usize> {
    tables: &'a [Table; COUNT],
    starts: &'a [Starts; COUNT],
    frames: [&'a [u8]; 2],
}

impl<'a> Reader<'a> {
    #[inline(always)]
    pub fn new(frames: &'a Frames, location: Location) -> Self {
        let frame = |index: usize| &frames.bytes[index * frames.stride()..][..frames.stride() + PADDING];
        Self { tables: &frames.tables, starts: frames.starts(), frames: [frame(location.frame), frame(location.next)] }
    }

    #[inline(always)]
    pub fn next_columns<const COUNT: usize>(&mut self) -> Columns<'a, COUNT> {
        const STORED: &str = "every animated column has a table";
        let (tables, starts);
        (tables, self.tables) = self.tables.split_first_chunk().expect(STORED);
        (starts, self.starts) = self.starts.split_first_chunk().expect(STORED);
        Columns { tables, starts, frames: self.frames }
    }

    #[inline(always)]
    pub fn skip_vectors(&mut self, count: usize) {
        (self.tables, self.starts) = (&self.tables[count * AXES..], &self.starts[count * AXES..]);
    }
}

impl Columns<'_, AXES> {
    #[inline(always)]
    pub fn vectors<S: Simd>(&self, part: Part<S>) -> (WideVec3<S>, WideVec3<S>) {
        let (x, y, z) = (self.numbers(part, 0), self.numbers(part, 1), self.numbers(part, 2));
        (WideVec3::new(x.0, y.0, z.0), WideVec3::new(x.1, y.1, z.1))
    }
}

impl<const COUNT: usize> Columns<'_, COUNT> {
    /// One column, in both frames.
    #[inline(always)]
    pub fn numbers<S: Simd>(&self, part: Part<S>, column: usize) -> (Wide<S>, Wide<S>) {
        (self.unpack(part, column, 0), self.unpack(part, column, 1))
    }

    #[inline(always)]
    fn unpack<S: Simd>(&self, part: Part<S>, column: usize, frame: usize) -> Wide<S> {
        let (table, lanes) = (&self.tables[column], part.first()..part.first() + Wide::<S>::LANES);
        let bits = self.words(part, column, frame) & S::u32s::from_slice(part.simd, &table.mask[lanes]);
        Wide::<S>(bits.bitcast::<S::i32s>().to_float()) * part.load(&table.step) + part.load(&table.low)
    }

    /// For each lane, the four bytes that hold its number.
    #[inline(always)]
    fn words<S: Simd>(&self, part: Part<S>, column: usize, frame: usize) -> S::u32s {
        let (simd, table, quad) = (part.simd, &self.tables[column], part.first() / QUAD);
        let indices = &table.quad_shuffle[part.first()..][..Wide::<S>::LANES];
        let window = self.window(column, quad, frame);
        let quad_indices = S::u8s::from_slice(simd, bytemuck::cast_slice(indices));
        if Wide::<S>::LANES == BLOCK {
            let indices = S::u8s::from_slice(simd, bytemuck::cast_slice(&table.shuffle));
            S::u8s::from_slice(simd, &window[..S::u8s::LEN]).swizzle_dyn(indices).bitcast()
        } else if Wide::<S>::LANES == 2 * QUAD {
            let (low, high) = (&window[..u8x16::<S>::LEN], &self.window(column, quad + 1, frame)[..u8x16::<S>::LEN]);
            let both = u8x16::from_slice(simd, low).combine(u8x16::from_slice(simd, high));
            S::u8s::from_slice(simd, both.as_slice()).swizzle_dyn_within_blocks(quad_indices).bitcast()
        } else if cfg!(target_arch = "x86_64") {
            // SSE2 has no byte shuffle.
            let mut words = [0; QUAD];
            for (word, &indices) in words.iter_mut().zip(indices) {
                let first = indices as usize % u8x16::<S>::LEN;
                *word = u32::from_le_bytes(bytemuck::pod_read_unaligned(&window[first..first + size_of::<u32>()]));
            }
            S::u32s::from_slice(simd, &words)
        } else {
            S::u8s::from_slice(simd, &window[..S::u8s::LEN]).swizzle_dyn_within_blocks(quad_indices).bitcast()
        }
    }

    /// The bytes from the start of a quad.
    #[inline(always)]
    fn window(&self, column: usize, quad: usize, frame: usize) -> &[u8] {
        let start = self.starts[column][quad] as usize;
        // SAFETY: `Frames` keeps every start within its stride, and `Reader::new` took `PADDING` bytes more than that.
        unsafe { self.frames[frame].get_unchecked(start..start + PADDING) }
    }
}
