//! First-order lags.

/// The share of a gap that a lag with this time constant closes in `seconds`.
pub(crate) fn closing(seconds: f32, time_constant: f32) -> f32 {
    seconds / (time_constant + 0.5 * seconds).max(seconds)
}
