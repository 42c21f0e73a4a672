//! Buffer views under `EXT_meshopt_compression`.
//!
//! The filters follow the extension's formulas here, because the library's round differently on each processor family.

use glam::{Vec2, Vec3};
use serde::Deserialize;

use crate::error::{Outcome, ensure};
use crate::limits::Budget;

const MAX_STRIDE: usize = 256;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Compression {
    pub buffer: usize,
    #[serde(default)]
    pub byte_offset: usize,
    pub byte_length: usize,
    byte_stride: usize,
    count: usize,
    mode: Mode,
    #[serde(default)]
    filter: Filter,
}

#[derive(Debug, Deserialize, Clone, Copy, PartialEq)]
#[serde(rename_all = "UPPERCASE")]
enum Mode {
    Attributes,
    Triangles,
    Indices,
}

#[derive(Debug, Deserialize, Default, Clone, Copy, PartialEq)]
#[serde(rename_all = "UPPERCASE")]
enum Filter {
    #[default]
    None,
    Octahedral,
    Quaternion,
    Exponential,
    Color,
}

impl Compression {
    pub(super) fn decode(&self, packed: &[u8], length: usize, budget: &Budget, place: &str) -> Outcome<Vec<u8>> {
        let Self { byte_stride: stride, count, mode, filter, .. } = *self;
        let stride_is_valid = match (mode, filter) {
            (Mode::Attributes, Filter::None | Filter::Exponential) => {
                stride.is_multiple_of(4) && (4..=MAX_STRIDE).contains(&stride)
            }
            (Mode::Attributes, Filter::Octahedral | Filter::Color) => matches!(stride, 4 | 8),
            (Mode::Attributes, Filter::Quaternion) => stride == 8,
            (Mode::Triangles | Mode::Indices, Filter::None) => matches!(stride, 2 | 4),
            _ => false,
        };
        ensure!(stride_is_valid, place, "meshopt mode {mode:?} with filter {filter:?} cannot have stride {stride}");
        ensure!(mode != Mode::Triangles || count.is_multiple_of(3), place, "{count} indices are not whole triangles");
        ensure!(count.checked_mul(stride) == Some(length), place, "{count} items of {stride} bytes are not {length}");
        budget.spend(count, stride, place)?;

        // The library writes indices as aligned words.
        let mut words = vec![0_u32; length.div_ceil(4)];
        let decode = match mode {
            Mode::Attributes => meshopt::ffi::meshopt_decodeVertexBuffer,
            Mode::Triangles => meshopt::ffi::meshopt_decodeIndexBuffer,
            Mode::Indices => meshopt::ffi::meshopt_decodeIndexSequence,
        };
        #[expect(unsafe_code, reason = "the safe wrapper needs the stride at compile time")]
        // SAFETY: the output holds `count × stride` bytes, the stride and count are ones that the mode accepts, and
        // the decoders check all reads against the input's length.
        let status = unsafe { decode(words.as_mut_ptr().cast(), count, stride, packed.as_ptr(), packed.len()) };
        ensure!(status == 0, place, "its meshopt data is damaged or truncated (status {status})");

        let mut bytes: Vec<u8> = words.iter().flat_map(|word| word.to_ne_bytes()).take(length).collect();
        match filter {
            Filter::None => {}
            Filter::Color if stride == 4 => bytes.as_chunks_mut().0.iter_mut().for_each(unmix_bytes),
            Filter::Color => map_shorts(&mut bytes, |shorts| unmix_colour(shorts, u16::MAX)),
            Filter::Octahedral if stride == 4 => bytes.as_chunks_mut().0.iter_mut().for_each(unfold_bytes),
            Filter::Octahedral => map_shorts(&mut bytes, |shorts| unfold_octahedron(shorts, i16::MAX)),
            Filter::Quaternion => map_shorts(&mut bytes, complete_quaternion),
            Filter::Exponential => bytes.as_chunks_mut().0.iter_mut().for_each(apply_exponent),
        }
        Ok(bytes)
    }
}

fn map_shorts(bytes: &mut [u8], filter: impl Fn([i16; 4]) -> [i16; 4]) {
    for item in bytes.as_chunks_mut::<2>().0.as_chunks_mut::<4>().0 {
        *item = filter(item.map(i16::from_le_bytes)).map(i16::to_le_bytes);
    }
}

fn unfold_bytes(item: &mut [u8; 4]) {
    *item = unfold_octahedron(item.map(|byte| i16::from(byte as i8)), i8::MAX.into()).map(|short| short as u8);
}

fn unfold_octahedron([x, y, one, w]: [i16; 4], full_scale: i16) -> [i16; 4] {
    let flat = Vec2::new(x.into(), y.into()) / f32::from(one);
    let z = 1.0 - flat.abs().element_sum();
    let unfolded = flat - Vec2::splat(z.min(0.0)).copysign(flat);
    let unit = (unfolded.extend(z).normalize_or_zero() * f32::from(full_scale)).round();
    [unit.x as i16, unit.y as i16, unit.z as i16, w]
}

fn unmix_bytes(item: &mut [u8; 4]) {
    *item = unmix_colour(item.map(|byte| i16::from(byte as i8)), u8::MAX.into()).map(|short| short as u8);
}

/// From YCoCg to RGB. The highest bit that is set in the fourth number gives the scale, and the lower ones are alpha.
fn unmix_colour([luma, orange, green, tagged]: [i16; 4], full_scale: u16) -> [i16; 4] {
    let [luma, tagged] = [luma, tagged].map(|value| i32::from(value as u16 & full_scale));
    let (orange, green, scale) = (i32::from(orange), i32::from(green), (2 << tagged.max(1).ilog2()) - 1);
    let alpha = (tagged << 1) & scale | tagged & 1;
    let stretched = |value: i32| (value as f32 * f32::from(full_scale) / scale as f32).round().min(full_scale.into());
    [luma + orange - green, luma + green, luma - orange - green, alpha].map(|value| stretched(value) as u16 as i16)
}

/// The fourth number holds the scale of the others, and in its two low bits which component was left out.
fn complete_quaternion([a, b, c, tag]: [i16; 4]) -> [i16; 4] {
    let stored = Vec3::new(a.into(), b.into(), c.into()) * (std::f32::consts::FRAC_1_SQRT_2 / f32::from(tag | 3));
    let largest = (1.0 - stored.length_squared()).max(0.0).sqrt();
    let mut components = [largest, stored.x, stored.y, stored.z];
    components.rotate_right((tag & 3) as usize);
    components.map(|component| (component * f32::from(i16::MAX)).round() as i16)
}

/// A signed 8-bit exponent above a signed 24-bit mantissa.
fn apply_exponent(item: &mut [u8; 4]) {
    let packed = i32::from_le_bytes(*item);
    let (exponent, mantissa) = (packed >> 24, (packed << 8) >> 8);
    let power_of_two = f32::from_bits(((exponent + 127).max(0) as u32) << 23);
    *item = (power_of_two * mantissa as f32).to_le_bytes();
}

#[cfg(test)]
mod tests {
    use sinew_core::Random;

    use super::*;

    #[test]
    fn the_filters_agree_with_the_library() {
        let mut random = Random::new(1);
        let close = |a: [i16; 4], b: [i16; 4]| a.iter().zip(b).all(|(a, b)| a.abs_diff(b) <= 1);
        for _ in 0..200 {
            let mut short = |limit: f32| random.between(-limit, limit) as i16;
            let folded = [short(2047.0), short(2047.0), 2047, 7];
            let mut expected = [folded];
            meshopt::decode_filter_oct(&mut expected);
            assert!(close(unfold_octahedron(folded, i16::MAX), expected[0]), "{folded:?}");

            let partial = [short(1200.0), short(1200.0), short(1200.0), 2044 + short(3.9).abs()];
            let mut expected = [partial];
            meshopt::decode_filter_quat(&mut expected);
            assert!(close(complete_quaternion(partial), expected[0]), "{partial:?}");

            let packed = (i32::from(short(20.0)) << 24 | i32::from(short(30000.0)) & 0xFF_FFFF) as u32;
            let (mut ours, mut expected) = (packed.to_le_bytes(), [[packed]]);
            apply_exponent(&mut ours);
            meshopt::decode_filter_exp(&mut expected);
            assert_eq!(u32::from_le_bytes(ours), expected[0][0]);
        }
    }
}
