pub(crate) const MAX_THREADS: usize = 256;

/// Why a clock, a thread pool or a SIMD level was refused.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The step rate is zero, negative or not finite.
    #[error("the step rate must be a positive, finite number of hertz, not {0}")]
    StepRate(f64),
    /// The frame time is negative or not finite.
    #[error("the frame time must be zero or more seconds and finite, not {0}")]
    FrameTime(f64),
    /// The thread count is zero or too large.
    #[error("the thread count must be from 1 to {max}, not {0}", max = MAX_THREADS)]
    ThreadCount(usize),
    /// The operating system would not start the threads.
    #[error("cannot start worker threads: {0}")]
    ThreadStart(String),
    /// The SIMD level is unknown, or this processor lacks it.
    #[error("the SIMD level `{wanted}` is not available here; choose from auto, {available}")]
    SimdLevel {
        /// The name that was asked for.
        wanted: String,
        /// The levels that this processor has.
        available: String,
    },
}
