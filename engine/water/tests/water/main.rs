//! Water against closed forms, as its users see it.

mod buoyancy;
mod gerstner;
mod ocean;
mod shallow;
mod state;

use sinew_core::Random;
use sinew_core::glam::Vec2;
use sinew_water::{Sea, Spectrum};

const GRAVITY: f64 = 9.81;

/// A sea steep enough to meet the limit against folding.
fn rough_sea() -> Sea {
    Sea::new().waves(Spectrum::jonswap(14.0, 20_000.0).seed(4).waves(24, 1.0).unwrap())
}

fn places(count: usize, reach: f32) -> Vec<Vec2> {
    let mut random = Random::new(1);
    (0..count).map(|_| Vec2::new(random.between(-reach, reach), random.between(-reach, reach))).collect()
}

#[track_caller]
fn assert_near(got: impl Into<f64>, wanted: impl Into<f64>, within: f64) {
    let (got, wanted) = (got.into(), wanted.into());
    assert!((got - wanted).abs() <= within, "got {got}, wanted {wanted} within {within}");
}
