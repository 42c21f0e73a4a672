//! How a row's impulse depends on its speed: a few straight pieces, of which one is in force at a time.

/// Speeds this close to a bound, per second, count as within it. Otherwise rounding would flip modes for ever.
const SPEED_TOLERANCE: f64 = 1e-5;
/// An impulse within this share of a motor's cap counts as at it.
pub(super) const CAP_TOLERANCE: f64 = 1e-4;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Mode {
    Locked,
    AtLow,
    AtHigh,
    /// Its motor is within its cap.
    Driving,
    /// Its impulse is known: a motor's cap, or zero.
    Pushing(f64),
}

impl Mode {
    /// Whether its impulse is one of the unknowns.
    pub(super) fn holds(self) -> bool {
        !matches!(self, Self::Pushing(_))
    }
}

/// A row's terms for one pass. Those of a missing motor are zero.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Law {
    /// The speeds that the limits allow, which are equal on a locked row.
    pub(super) lowest: f64,
    pub(super) highest: f64,
    /// The motor asks that speed + softness × impulse = goal.
    pub(super) goal: f64,
    pub(super) softness: f64,
    pub(super) cap: f64,
}

impl Law {
    /// The mode that an impulse from the step before suggests.
    pub(super) fn guess(&self, impulse: f64) -> Mode {
        let beyond_cap = impulse.abs() > self.cap * (1.0 + CAP_TOLERANCE);
        if beyond_cap && impulse > 0.0 && self.lowest >= 0.0 {
            Mode::AtLow
        } else if beyond_cap && impulse < 0.0 && self.highest <= 0.0 {
            Mode::AtHigh
        } else {
            self.motor_mode(impulse * (1.0 + CAP_TOLERANCE))
        }
    }

    /// The mode that suits the outcome of a solve in `mode`. With `may_grip` false, rows only let go.
    pub(super) fn next(&self, mode: Mode, speed: f64, impulse: f64, may_grip: bool) -> Mode {
        let wanted = self.wanted(speed);
        match mode {
            Mode::AtLow if impulse < wanted.clamp(-self.cap, self.cap) => self.motor_mode(wanted),
            Mode::AtHigh if impulse > wanted.clamp(-self.cap, self.cap) => self.motor_mode(wanted),
            Mode::Locked | Mode::AtLow | Mode::AtHigh => mode,
            Mode::Driving if impulse.abs() > self.cap => self.motor_mode(impulse),
            _ if !may_grip => mode,
            _ if speed < self.lowest - SPEED_TOLERANCE => Mode::AtLow,
            _ if speed > self.highest + SPEED_TOLERANCE => Mode::AtHigh,
            Mode::Pushing(push) if self.cap > 0.0 && wanted * push.signum() < self.cap => Mode::Driving,
            _ => mode,
        }
    }

    /// What the motor would give at a speed, but for its cap.
    fn wanted(&self, speed: f64) -> f64 {
        if self.softness > 0.0 { (self.goal - speed) / self.softness } else { 0.0 }
    }

    fn motor_mode(&self, wanted: f64) -> Mode {
        if wanted.abs() < self.cap { Mode::Driving } else { Mode::Pushing(self.cap.copysign(wanted)) }
    }
}
