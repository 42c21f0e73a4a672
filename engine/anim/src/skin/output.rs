//! Writes lanes out one vertex after another, as vertex buffers hold them.
//!
//! A crowd's vertices outgrow the caches, so x86 writes them straight to memory. That spares reading each line before it
//! is overwritten, and leaves the caches to the simulation.

use sinew_core::lanes::fearless_simd::prelude::*;
use sinew_core::lanes::{BLOCK, Column, Part, Wide, WideVec3, prefetch};

const PAGE_BYTES: usize = 4096;

/// Room for each block's vertices. An attribute that is not wanted is empty.
///
/// The buffers cannot be read until it is dropped, which waits for what it has written.
pub(super) struct Output<'a> {
    positions: &'a mut [[Column; 3]],
    normals: &'a mut [[Column; 3]],
    tangents: &'a mut [[Column; 4]],
}

impl<'a> Output<'a> {
    pub(super) fn new(
        positions: &'a mut [[Column; 3]],
        normals: &'a mut [[Column; 3]],
        tangents: &'a mut [[Column; 4]],
    ) -> Self {
        // A streaming store stalls while its page is looked up, so all pages are asked for now, side by side.
        for columns in [positions.as_flattened(), normals.as_flattened(), tangents.as_flattened()] {
            columns.iter().step_by(PAGE_BYTES / size_of::<Column>()).chain(columns.last()).for_each(prefetch);
        }
        Self { positions, normals, tangents }
    }

    /// The room for some blocks of each attribute.
    #[inline(always)]
    pub(super) fn window(&mut self, [positions, normals, tangents]: [std::ops::Range<usize>; 3]) -> Window<'_> {
        Window {
            positions: &mut self.positions[positions],
            normals: &mut self.normals[normals],
            tangents: &mut self.tangents[tangents],
        }
    }
}

impl Drop for Output<'_> {
    fn drop(&mut self) {
        #[cfg(target_arch = "x86_64")]
        x86::finish_streaming();
    }
}

/// One part's share of an [`Output`]. Each place in it is to be written once.
pub(super) struct Window<'a> {
    positions: &'a mut [[Column; 3]],
    normals: &'a mut [[Column; 3]],
    tangents: &'a mut [[Column; 4]],
}

impl Window<'_> {
    #[inline(always)]
    pub(super) fn wants_normals(&self) -> bool {
        !self.normals.is_empty()
    }

    #[inline(always)]
    pub(super) fn wants_tangents(&self) -> bool {
        !self.tangents.is_empty()
    }

    #[inline(always)]
    pub(super) fn write_positions<S: Simd>(&mut self, block: usize, part: Part<S>, positions: WideVec3<S>) {
        write(part, &mut self.positions[block], interleave(positions));
    }

    #[inline(always)]
    pub(super) fn write_normals<S: Simd>(&mut self, block: usize, part: Part<S>, normals: WideVec3<S>) {
        write(part, &mut self.normals[block], interleave(normals));
    }

    #[inline(always)]
    pub(super) fn write_tangents<S: Simd>(&mut self, block: usize, part: Part<S>, tangents: WideVec3<S>, w: Wide<S>) {
        let (xz_low, xz_high) = tangents.x.0.interleave(tangents.z.0);
        let (yw_low, yw_high) = tangents.y.0.interleave(w.0);
        let ((first, second), (third, fourth)) = (xz_low.interleave(yw_low), xz_high.interleave(yw_high));
        write(part, &mut self.tangents[block], [Wide(first), Wide(second), Wide(third), Wide(fourth)]);
    }
}

#[inline(always)]
fn write<S: Simd, const N: usize>(part: Part<S>, block: &mut [Column; N], vectors: [Wide<S>; N]) {
    for (index, vector) in vectors.into_iter().enumerate() {
        let first = N * part.first() + index * Wide::<S>::LANES;
        #[cfg(target_arch = "x86_64")]
        x86::stream(vector, &mut block[first / BLOCK], first % BLOCK / Wide::<S>::LANES);
        #[cfg(not(target_arch = "x86_64"))]
        vector.store(&mut block[first / BLOCK].0[first % BLOCK..]);
    }
}

/// The numbers x, y and z of the first lane, then those of the second, and so on.
#[inline(always)]
fn interleave<S: Simd>(value: WideVec3<S>) -> [Wide<S>; 3] {
    #[cfg(target_arch = "x86_64")]
    if let Some(vectors) = x86::interleave(value) {
        return vectors;
    }
    let mut vertices = [[0.0; 3]; BLOCK];
    for (lane, vertex) in vertices.iter_mut().enumerate().take(Wide::<S>::LANES) {
        *vertex = value.lane(lane).to_array();
    }
    let (simd, numbers, lanes) = (value.x.simd(), vertices.as_flattened(), Wide::<S>::LANES);
    [Wide::load(simd, numbers), Wide::load(simd, &numbers[lanes..]), Wide::load(simd, &numbers[2 * lanes..])]
}

#[cfg(target_arch = "x86_64")]
#[expect(unsafe_code, reason = "streaming stores and shuffles have no safe form")]
mod x86 {
    use std::arch::x86_64::*;
    use std::mem::transmute;

    use sinew_core::lanes::fearless_simd::prelude::*;
    use sinew_core::lanes::{Column, Wide, WideVec3};

    /// The processor's own type for a number of lanes.
    trait Register: Copy {}
    impl Register for __m128 {}
    impl Register for __m256 {}
    impl Register for __m512 {}

    #[inline(always)]
    fn raw<S: Simd, R: Register>(vector: &Wide<S>) -> R {
        let numbers = &vector.0.as_slice()[..size_of::<R>() / size_of::<f32>()];
        // SAFETY: the slice is as long as the register, for which any bits are valid.
        unsafe { numbers.as_ptr().cast::<R>().read_unaligned() }
    }

    #[inline(always)]
    fn wide<S: Simd, R: Register>(simd: S, registers: [R; 3]) -> [Wide<S>; 3] {
        let lanes = size_of::<R>() / size_of::<f32>();
        // SAFETY: registers are floats with no padding.
        let numbers = unsafe { std::slice::from_raw_parts(registers.as_ptr().cast::<f32>(), 3 * lanes) };
        [Wide::load(simd, numbers), Wide::load(simd, &numbers[lanes..]), Wide::load(simd, &numbers[2 * lanes..])]
    }

    /// Writes a vector to the `slot`th place of its size in a column, past the caches.
    #[inline(always)]
    pub(super) fn stream<S: Simd>(vector: Wide<S>, column: &mut Column, slot: usize) {
        let place = column.0[slot * Wide::<S>::LANES..][..Wide::<S>::LANES].as_mut_ptr();
        // SAFETY: on x86 only AVX-512 has 16 lanes and only AVX2 has 8, and the vector's token proves its level. The
        // place is in range, and aligned to its size since a column is to 64 bytes. `Output` fences before any read.
        unsafe {
            match Wide::<S>::LANES {
                16 => _mm512_stream_ps(place, raw(&vector)),
                8 => _mm256_stream_ps(place, raw(&vector)),
                _ => _mm_stream_ps(place, raw(&vector)),
            }
        }
    }

    pub(super) fn finish_streaming() {
        // SAFETY: every x86-64 processor has SSE.
        unsafe { _mm_sfence() }
    }

    /// For each lane of the output, the vertex whose coordinate `axis` lands in that lane in one of the three vectors.
    const fn vertex_in_lane<const LANES: usize>(axis: usize) -> [u32; LANES] {
        let (mut vertices, mut vertex) = ([0; LANES], 0);
        while vertex < LANES {
            vertices[(3 * vertex + axis) % LANES] = vertex as u32;
            vertex += 1;
        }
        vertices
    }

    /// A bit for each lane of output `vector` that holds coordinate `axis`.
    const fn lanes_of(axis: usize, vector: usize, lanes: usize) -> i32 {
        let (mut bits, mut lane) = (0, 0);
        while lane < lanes {
            bits |= (((vector * lanes + lane) % 3 == axis) as i32) << lane;
            lane += 1;
        }
        bits
    }

    /// Three has no factor in common with the lane count, so one permutation of each coordinate puts all its numbers in
    /// their final lanes, and blends do the rest.
    #[inline(always)]
    pub(super) fn interleave<S: Simd>(WideVec3 { x, y, z }: WideVec3<S>) -> Option<[Wide<S>; 3]> {
        let simd = x.simd();
        // SAFETY: the lane count and the token prove the level, as in `stream`, and these touch only registers.
        unsafe {
            match Wide::<S>::LANES {
                16 => {
                    let x =
                        _mm512_permutexvar_ps(const { transmute::<[u32; 16], __m512i>(vertex_in_lane(0)) }, raw(&x));
                    let y =
                        _mm512_permutexvar_ps(const { transmute::<[u32; 16], __m512i>(vertex_in_lane(1)) }, raw(&y));
                    let z =
                        _mm512_permutexvar_ps(const { transmute::<[u32; 16], __m512i>(vertex_in_lane(2)) }, raw(&z));
                    macro_rules! output {
                        ($vector:literal) => {{
                            let xy = _mm512_mask_blend_ps(const { lanes_of(1, $vector, 16) as u16 }, x, y);
                            _mm512_mask_blend_ps(const { lanes_of(2, $vector, 16) as u16 }, xy, z)
                        }};
                    }
                    Some(wide(simd, [output!(0), output!(1), output!(2)]))
                }
                8 => {
                    let x =
                        _mm256_permutevar8x32_ps(raw(&x), const { transmute::<[u32; 8], __m256i>(vertex_in_lane(0)) });
                    let y =
                        _mm256_permutevar8x32_ps(raw(&y), const { transmute::<[u32; 8], __m256i>(vertex_in_lane(1)) });
                    let z =
                        _mm256_permutevar8x32_ps(raw(&z), const { transmute::<[u32; 8], __m256i>(vertex_in_lane(2)) });
                    macro_rules! output {
                        ($vector:literal) => {{
                            let xy = _mm256_blend_ps::<{ lanes_of(1, $vector, 8) }>(x, y);
                            _mm256_blend_ps::<{ lanes_of(2, $vector, 8) }>(xy, z)
                        }};
                    }
                    Some(wide(simd, [output!(0), output!(1), output!(2)]))
                }
                4 => {
                    // SSE2 has no blend. Each name lists a vector's contents, by coordinate and vertex.
                    let (x, y, z): (__m128, __m128, __m128) = (raw(&x), raw(&y), raw(&z));
                    let x0_x2_y0_y2 = _mm_shuffle_ps::<0b10_00_10_00>(x, y);
                    let y1_y3_z1_z3 = _mm_shuffle_ps::<0b11_01_11_01>(y, z);
                    let z0_z2_x1_x3 = _mm_shuffle_ps::<0b11_01_10_00>(z, x);
                    let first = _mm_shuffle_ps::<0b10_00_10_00>(x0_x2_y0_y2, z0_z2_x1_x3);
                    let second = _mm_shuffle_ps::<0b11_01_10_00>(y1_y3_z1_z3, x0_x2_y0_y2);
                    let third = _mm_shuffle_ps::<0b11_01_11_01>(z0_z2_x1_x3, y1_y3_z1_z3);
                    Some(wide(simd, [first, second, third]))
                }
                _ => None,
            }
        }
    }
}
