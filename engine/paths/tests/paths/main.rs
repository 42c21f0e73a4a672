//! Curves and paths against closed forms, as their users see them.

mod curves;
mod distances;
mod formations;
mod motion;

use sinew_core::Random;
use sinew_core::glam::Vec3;
use sinew_paths::Kind;

const SMOOTH_KINDS: [Kind; 3] = [Kind::Lagrange5, Kind::Lagrange4, Kind::CatmullRom];

/// Unevenly spaced points that wind once round a ring.
fn winding(count: usize) -> Vec<Vec3> {
    let mut random = Random::new(5);
    let point = |index: usize| {
        let (sine, cosine) = libm::sincosf(std::f32::consts::TAU * index as f32 / count as f32);
        Vec3::new(cosine, 0.0, sine) * count as f32 + random.point(Vec3::splat(-2.0), Vec3::splat(2.0))
    };
    (0..count).map(point).collect()
}

#[track_caller]
fn assert_near(got: impl Into<f64>, wanted: impl Into<f64>, within: f64) {
    let (got, wanted) = (got.into(), wanted.into());
    assert!((got - wanted).abs() <= within, "got {got}, wanted {wanted} within {within}");
}
