//! Angles in lanes, from plain arithmetic so that every level gives the same bits.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4, PI, TAU};

use sinew_core::lanes::{Simd, Wide};

const TAN_PI_OVER_8: f32 = std::f32::consts::SQRT_2 - 1.0;
/// The series of atan(t) / t in t², highest power first. Up to tan(π/8) the rest is below 2e-8.
const SERIES: [f32; 8] = [-1.0 / 15.0, 1.0 / 13.0, -1.0 / 11.0, 1.0 / 9.0, -1.0 / 7.0, 1.0 / 5.0, -1.0 / 3.0, 1.0];

/// The angle of the point (x, y), from -π to π. The origin gives zero.
#[inline(always)]
pub(super) fn atan2<S: Simd>(y: Wide<S>, x: Wide<S>) -> Wide<S> {
    let (small, large) = (y.abs().min(x.abs()), y.abs().max(x.abs()).max(f32::MIN_POSITIVE));
    let near_diagonal = small.gt(large * TAN_PI_OVER_8);
    let tangent = near_diagonal.select(small - large, small) / near_diagonal.select(small + large, large);
    let mut sum = Wide::splat(x.simd(), SERIES[0]);
    for &term in &SERIES[1..] {
        sum = sum * (tangent * tangent) + term;
    }
    let in_octant = sum * tangent + near_diagonal.select(FRAC_PI_4, 0.0);
    let in_quadrant = y.abs().gt(x.abs()).select(FRAC_PI_2 - in_octant, in_octant);
    x.lt(0.0).select(PI - in_quadrant, in_quadrant).copysign(y)
}

/// `angle` plus the whole turns that bring it nearest to `reference`.
#[inline(always)]
pub(super) fn nearest_turn<S: Simd>(angle: Wide<S>, reference: Wide<S>) -> Wide<S> {
    let turns = ((reference - angle) * TAU.recip()).round();
    angle + turns * TAU
}

#[cfg(test)]
mod tests {
    use sinew_core::{SimdLevel, dispatch, math};

    use super::*;

    #[test]
    fn atan2_agrees_with_libm_all_the_way_round() {
        for step in -314..=314 {
            let (y, x) = math::sin_cos(step as f32 * 0.01);
            let angle = dispatch!(SimdLevel::baseline(), simd => {
                atan2(Wide::splat(simd, 3.0 * y), Wide::splat(simd, 3.0 * x)).lane(0)
            });
            assert!((angle - math::atan2(y, x)).abs() < 5e-7, "{angle} at {step}");
        }
    }
}
