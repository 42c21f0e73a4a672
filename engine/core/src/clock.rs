use crate::Error;

const DEFAULT_HZ: f64 = 60.0;
const DEFAULT_MAX_CATCH_UP: u32 = 5;
/// A share of a step. Frame times rounded to `f32` must not leave a step a hair short of being due.
const DUE_TOLERANCE: f64 = 1e-6;

/// Turns uneven frame times into a whole number of fixed steps and a remainder to interpolate by.
///
/// ```
/// let mut clock = sinew_core::FixedClock::new(50.0)?;
/// assert_eq!(clock.advance(0.05)?, 2);
/// assert!((clock.blend() - 0.5).abs() < 1e-6);
/// # Ok::<(), sinew_core::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct FixedClock {
    hz: f64,
    max_catch_up: u32,
    /// Time that no step has covered yet, in steps.
    owed: f64,
}

impl Default for FixedClock {
    fn default() -> Self {
        Self { hz: DEFAULT_HZ, max_catch_up: DEFAULT_MAX_CATCH_UP, owed: 0.0 }
    }
}

impl FixedClock {
    /// A clock of `hz` steps a second that takes at most five steps a frame.
    pub fn new(hz: f64) -> Result<Self, Error> {
        if !(hz > 0.0 && ((1.0 / hz) as f32).is_normal()) {
            return Err(Error::StepRate(hz));
        }
        Ok(Self { hz, ..Self::default() })
    }

    /// Sets the most steps that one frame may take (at least one). Time beyond that is dropped, so that a slow frame
    /// does not make the next one slower.
    #[must_use]
    pub fn max_catch_up(mut self, steps: u32) -> Self {
        self.max_catch_up = steps.max(1);
        self
    }

    /// Steps a second.
    pub fn hz(&self) -> f64 {
        self.hz
    }

    /// The length of one step, in seconds.
    pub fn step_seconds(&self) -> f32 {
        (1.0 / self.hz) as f32
    }

    /// Adds a frame's time and gives the number of steps that are now due.
    pub fn advance(&mut self, frame_seconds: f64) -> Result<u32, Error> {
        let owed = self.owed + frame_seconds * self.hz;
        if !(frame_seconds >= 0.0 && owed.is_finite()) {
            return Err(Error::FrameTime(frame_seconds));
        }
        let due = (owed + DUE_TOLERANCE).floor();
        self.owed = owed - due;
        Ok(due.min(f64::from(self.max_catch_up)) as u32)
    }

    /// How far the drawing time lies between the last two steps, from 0 to 1.
    pub fn blend(&self) -> f32 {
        self.owed.clamp(0.0, 1.0) as f32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_second_of_frames_takes_a_second_of_steps() {
        for frames in [24, 30, 60, 144, 1000] {
            let mut clock = FixedClock::default();
            let frame_seconds = f64::from(1.0 / frames as f32);
            let steps: u32 = (0..frames).map(|_| clock.advance(frame_seconds).unwrap()).sum();
            assert!((59..=60).contains(&steps), "{frames} frames took {steps} steps");
            assert!((steps as f32 + clock.blend() - 60.0).abs() < 1e-3);
        }
    }

    #[test]
    fn a_stall_is_capped_and_forgotten() {
        let mut clock = FixedClock::default().max_catch_up(3);
        assert_eq!(clock.advance(10.0), Ok(3));
        assert_eq!(clock.advance(0.0), Ok(0));
    }

    #[test]
    fn bad_times_are_refused_and_change_nothing() {
        let mut clock = FixedClock::default();
        for bad in [-1.0, f64::NAN, f64::INFINITY] {
            assert!(clock.advance(bad).is_err());
            assert!(FixedClock::new(bad).is_err());
        }
        assert!(FixedClock::new(0.0).is_err());
        assert_eq!(clock, FixedClock::default());
    }
}
