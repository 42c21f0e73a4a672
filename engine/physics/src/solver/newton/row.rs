//! A row: one speed between two bodies, and the impulse that answers it.
//!
//! Each row is a stiff damper whose impulse is cut off at bounds. Rows in a group share a bound on the length of
//! their impulses, as the two of friction do. A Newton step takes each group's impulses as linear in its speeds.

use super::spatial::{Matrix, Vector, ZERO, add_outer, add_scaled};

/// The most impulse that a row starts from, as the speed in m/s at which its stiffness asks for as much. Rows that conflict
/// would build theirs up without end.
const MOST_PRELOAD: f64 = 0.03;
/// The share of its bound by which a sliding row's impulse may be off.
pub(super) const BOUND_TOLERANCE: f64 = 0.005;
/// Stands for zero where it is divided by, or by its square.
pub(super) const TINY: f64 = 1e-100;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Mode {
    /// Within its bounds, so that it keeps to its target.
    #[default]
    Holding,
    Low,
    /// For a group: anywhere on its bound.
    High,
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Row {
    /// What it measures of the second body's velocity against the first's, and so which way it pushes.
    pub(crate) axis: Vector,
    pub(crate) target: f64,
    /// The impulse for each unit by which the speed falls short of the target.
    pub(crate) stiffness: f64,
    /// The impulse at the target.
    pub(crate) preload: f64,
    pub(crate) low: f64,
    /// For a group, its first row's is the bound.
    pub(crate) high: f64,
    /// If it is not zero, the bounds are this many times the impulse that presses the edge's bodies together.
    pub(crate) friction: f64,
    /// How many of the rows after it are in its group.
    pub(crate) followers: u8,
    /// A group's is that of its first row.
    pub(crate) mode: Mode,
    /// What the solve has given.
    pub(crate) impulse: f64,
    /// The impulse that the present speed asks for, were there no bounds.
    pub(super) trial: f64,
    /// The impulse that the next step starts from.
    pub(super) assumed: f64,
    /// The share of a change in `trial` that the step's impulse follows.
    pub(super) share: f64,
    /// A group follows less along this direction, by its first row's `rim`, in one over impulse for each m/s.
    pub(super) direction: f64,
    pub(super) rim: f64,
}

/// Calls `$body` on each group of the rows.
macro_rules! for_each_group {
    ($rows:expr, |$group:ident| $body:expr) => {
        for_each_group!($rows, |$group, _first| $body)
    };
    ($rows:expr, |$group:ident, $first:ident| $body:expr) => {{
        let (rows, mut $first) = ($rows, 0);
        while $first < rows.len() {
            let end = $first + 1 + usize::from(rows[$first].followers);
            let $group = &mut rows[$first..end];
            $body;
            $first = end;
        }
    }};
}
pub(super) use for_each_group;

#[inline(always)]
pub(super) fn sum(group: &[Row], value: impl Fn(&Row) -> f64) -> f64 {
    group.iter().fold(0.0, |sum, row| sum + value(row))
}

#[inline(always)]
pub(super) fn length(group: &[Row], value: impl Fn(&Row) -> f64) -> f64 {
    sum(group, |row| value(row) * value(row)).sqrt()
}

impl Row {
    pub(crate) fn with_impulse(impulse: f64) -> Self {
        Self { impulse, ..Self::default() }
    }

    /// Makes it rigid. With nearly its last impulse as the preload, a steady load hardly moves it.
    #[inline(always)]
    pub(crate) fn hold(&mut self, stiffness: f64, preload: f64) {
        let most = stiffness * MOST_PRELOAD;
        (self.stiffness, self.preload) = (stiffness, preload.max(-most).min(most));
    }

    /// Lets it fall short of its target by `softness` for each unit of impulse.
    #[inline(always)]
    pub(crate) fn soften(&mut self, softness: f64) {
        let share = (1.0 + softness * self.stiffness).recip();
        (self.stiffness, self.preload) = (self.stiffness * share, self.preload * share);
    }

    /// Makes it give this impulse, whatever its speed.
    pub(crate) fn fix(&mut self, impulse: f64) {
        (self.low, self.high, self.impulse) = (impulse, impulse, impulse);
        (self.friction, self.followers, self.mode) = (0.0, 0, Mode::Low);
    }

    #[inline(always)]
    pub(super) fn bound_by(&mut self, load: f64) {
        if self.friction > 0.0 {
            (self.low, self.high) = (-self.friction * load, self.friction * load);
        }
    }
}

/// Adds how the group's impulse falls as the relative velocity grows.
#[inline(always)]
pub(super) fn add_stiffness(group: &[Row], sum: &mut Matrix) {
    for row in group.iter().filter(|row| row.share > 0.0) {
        add_outer(sum, &row.axis, row.stiffness * row.share);
    }
    if group[0].rim > 0.0 {
        let mut outwards = ZERO;
        group.iter().for_each(|row| add_scaled(&mut outwards, &row.axis, row.stiffness * row.share * row.direction));
        add_outer(sum, &outwards, -group[0].rim);
    }
}

/// Sets the impulses to `assumed` plus what follows from these changes in the trials.
#[inline(always)]
pub(super) fn follow(group: &mut [Row], change: impl Fn(&Row) -> f64) {
    let mut outwards = 0.0;
    for row in group.iter_mut() {
        let change = change(row);
        (row.trial, row.impulse) = (row.trial + change, row.assumed + row.share * change);
        outwards += row.share * row.direction * change;
    }
    if group[0].rim > 0.0 {
        outwards *= group[0].rim;
        group.iter_mut().for_each(|row| row.impulse -= row.stiffness * row.share * row.direction * outwards);
    }
}
