//! Steps that take each row as either holding or at a bound. They are exact if that guess is right, as it nearly
//! always is from the solve before.

use super::System;
use super::row::{BOUND_TOLERANCE, Mode, Row, TINY, for_each_group, length, sum};

/// Modes that have not settled after this many steps seldom do.
const MOST_STEPS: usize = 4;
/// A row may pass a bound by the impulse that gives its lighter body this speed, in m/s or rad/s.
const SLACK: f64 = 1e-4;
/// A row that is at a bound stays there until it is this much on the wrong side of its target, in m/s or rad/s.
const SPEED_TOLERANCE: f64 = 1e-5;
/// An impulse that has this share of its bound is taken to be at it.
const NEARLY: f64 = 0.999;

/// What a check of the rows found. Later ones weigh more.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Settled,
    /// Friction's bounds have moved, but the factor still holds.
    Moved,
    Changed,
}

/// Takes the mode from the impulses of an earlier step.
fn guess(group: &mut [Row]) {
    let Row { low, high, impulse, .. } = group[0];
    group[0].mode = match group.len() {
        1 if impulse <= low * NEARLY => Mode::Low,
        1 if impulse >= high * NEARLY => Mode::High,
        2.. if length(group, |row| row.impulse) >= high * NEARLY => Mode::High,
        _ => Mode::Holding,
    };
}

/// Sets how the impulses follow the trials in the present mode.
#[inline(always)]
fn linearise(group: &mut [Row]) {
    group[0].rim = 0.0;
    if group[0].mode == Mode::Holding {
        group.iter_mut().for_each(|row| row.share = 1.0);
    } else if group.len() == 1 || group[0].high == 0.0 {
        group.iter_mut().for_each(|row| row.share = 0.0);
    } else {
        // On its bound, a group's impulse can only turn.
        let trial = length(group, |row| row.trial).max(TINY);
        let share = (group[0].high / trial).min(1.0);
        group.iter_mut().for_each(|row| (row.direction, row.share) = (row.trial / trial, share));
        group[0].rim = sum(group, |row| row.stiffness * share * row.direction * row.direction).max(TINY).recip();
    }
}

/// Sets the impulses that the trials give in the present mode.
#[inline(always)]
fn assume(group: &mut [Row]) {
    match (group[0].mode, &mut *group) {
        (Mode::Holding, _) => group.iter_mut().for_each(|row| row.assumed = row.trial),
        (Mode::Low, [row]) => row.assumed = row.low,
        (Mode::High, [row]) => row.assumed = row.high,
        _ => {
            let share = group[0].high / length(group, |row| row.trial).max(TINY);
            group.iter_mut().for_each(|row| row.assumed = row.trial * share);
        }
    }
}

/// Chooses the mode that the trials call for. An impulse may pass its bound by `slack`.
///
/// A row that leaves one bound holds before it goes to the other, which ends most cycles.
#[inline(always)]
fn check(group: &mut [Row], slack: f64) -> Verdict {
    let Row { low, high, mode, trial, stiffness, impulse, .. } = group[0];
    let (within, allowed) = (SPEED_TOLERANCE * stiffness, high.abs() * BOUND_TOLERANCE + slack);
    let (next, mut verdict);
    if group.len() == 1 {
        next = match mode {
            Mode::Low if trial <= low + within || low == high => Mode::Low,
            Mode::High if trial >= high - within || low == high => Mode::High,
            Mode::Holding if trial < low - slack => Mode::Low,
            Mode::Holding if trial > high + slack => Mode::High,
            _ => Mode::Holding,
        };
        let has_moved = mode != Mode::Holding && (impulse - if mode == Mode::Low { low } else { high }).abs() > allowed;
        verdict = if has_moved { Verdict::Moved } else { Verdict::Settled };
    } else {
        let (size, given) = (length(group, |row| row.trial), length(group, |row| row.impulse));
        let has_turned_back = sum(group, |row| row.trial * row.impulse) < high * given - within * given;
        next = match mode {
            Mode::Holding if size <= high + slack => Mode::Holding,
            Mode::High if high > 0.0 && (size < high - within || has_turned_back) => Mode::Holding,
            _ => Mode::High,
        };
        verdict = Verdict::Settled;
        if mode == Mode::High {
            if size > high + within && length(group, |row| row.impulse - row.trial * (given / size)) > allowed {
                verdict = Verdict::Changed;
            } else if (given - high).abs() > allowed {
                verdict = Verdict::Moved;
            }
        }
    }
    group[0].mode = next;
    if next == mode { verdict } else { Verdict::Changed }
}

impl System {
    /// Takes the modes from the rows' impulses.
    pub(crate) fn guess_modes(&mut self) {
        self.is_factored = false;
        for edge in &self.edges {
            let rows = &mut self.rows[edge.rows.clone()];
            let load = edge.load(rows);
            for_each_group!(rows, |group| {
                group[0].bound_by(load);
                guess(group);
            });
        }
    }

    /// Says whether the modes have settled.
    #[inline(always)]
    pub(super) fn solve_by_modes<const MAPPED: bool>(&mut self) -> bool {
        self.begin::<MAPPED>();
        for _ in 0..MOST_STEPS {
            if !self.is_factored {
                for_each_group!(&mut self.rows[..], |group| linearise(group));
                self.factor::<MAPPED>();
            }
            for_each_group!(&mut self.rows[..], |group| assume(group));
            self.take_step::<MAPPED>();
            let mut verdict = Verdict::Settled;
            for edge in &self.edges {
                let rows = &mut self.rows[edge.rows.clone()];
                let load = edge.load(rows);
                for_each_group!(rows, |group| {
                    group[0].bound_by(load);
                    verdict = verdict.max(check(group, SLACK * edge.mass(&group[0])));
                });
            }
            self.is_factored = verdict != Verdict::Changed;
            if verdict == Verdict::Settled {
                return self.nodes.iter().all(|node| node.velocity.iter().all(|value| value.is_finite()));
            }
        }
        false
    }
}
