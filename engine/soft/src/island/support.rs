//! What else holds the rigid bodies that soft ones push: their contacts and joints, as rows on the proxies.
//!
//! Without them a light plank on the ground, or a hook on a heavy load, would give way as if it were free. They only resist
//! what the soft bodies change, and only steer the proxies. The rigid solver gets the soft bodies' impulses alone, and so
//! finds and reports the true forces.

use glam::Vec3A;

use super::Proxy;
use super::proxy::{Pair, dot};

/// The friction that is assumed of a contact.
const FRICTION: f32 = 0.5;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Bound {
    /// It pushes and pulls.
    None,
    /// It only pushes, but can take back the force in N with which the rigid solver does.
    Pushes(f32),
    /// By the force of the latest row that only pushes.
    Friction,
}

pub(crate) struct Support {
    /// The second is absent if it cannot be pushed.
    ends: [Option<(usize, Pair)>; 2],
    bound: Bound,
    /// In kg, or in kg·m².
    mass: f32,
    /// The speed that it keeps to, or above.
    speed: f32,
    /// In the latest sub-step.
    impulse: f32,
}

impl Support {
    /// Each end is a proxy with the lever to the row's point. With no levers it is about the axis.
    pub(crate) fn new(proxies: &[Proxy], ends: [Option<(usize, Option<Vec3A>)>; 2], axis: Vec3A, bound: Bound) -> Self {
        let row = |side: usize, axis: Vec3A| {
            ends[side]
                .map(|(proxy, lever)| (proxy, lever.map_or([Vec3A::ZERO, axis], |lever| [axis, lever.cross(axis)])))
        };
        let support = Self { ends: [row(0, axis), row(1, -axis)], bound, mass: 0.0, speed: 0.0, impulse: 0.0 };
        let speed = support.sum(|at, row| dot(row, proxies[at].velocity));
        Self { speed: if matches!(bound, Bound::Pushes(_)) { speed.min(0.0) } else { speed }, ..support }
    }

    pub(super) fn is_anchored(&self) -> bool {
        self.ends.iter().any(Option::is_none)
    }

    fn sum(&self, value: impl Fn(usize, Pair) -> f32) -> f32 {
        self.ends.iter().flatten().map(|&(proxy, row)| value(proxy, row)).sum()
    }

    /// Takes the speed that the rigid solver has left it with. `last_seconds` is the length of the island's latest sub-step.
    pub(crate) fn follow(&mut self, proxies: &[Proxy], last_seconds: f32) {
        let (mobility, speed) =
            (self.sum(|at, row| dot(row, proxies[at].response(row))), self.sum(|at, row| dot(row, proxies[at].solved)));
        // The rigid solver has taken over what it bore.
        if let Bound::Pushes(force) = &mut self.bound {
            *force = (*force + self.impulse / last_seconds).max(0.0);
        }
        self.impulse = 0.0;
        self.mass = if mobility > 0.0 { mobility.recip() } else { 0.0 };
        // Contacts have yet to be solved, so they keep the speed with which the step began.
        if self.bound == Bound::None {
            self.speed = speed;
        }
    }

    #[inline]
    fn apply(&self, proxies: &mut [Proxy], impulse: f32) {
        self.ends
            .iter()
            .flatten()
            .filter(|_| impulse != 0.0)
            .for_each(|&(proxy, row)| proxies[proxy].steer(row, impulse));
    }

    pub(super) fn warm_start(&self, proxies: &mut [Proxy]) {
        self.apply(proxies, self.impulse);
    }

    #[inline]
    pub(super) fn solve_all(supports: &mut [Self], proxies: &mut [Proxy], seconds: f32) {
        let mut pressed = 0.0;
        supports.iter_mut().for_each(|support| support.solve(proxies, seconds, &mut pressed));
    }

    /// `pressed` is the whole impulse of the latest row that only pushes.
    #[inline]
    fn solve(&mut self, proxies: &mut [Proxy], seconds: f32, pressed: &mut f32) {
        let mut impulse = self.impulse + (self.speed - self.sum(|at, row| dot(row, proxies[at].velocity))) * self.mass;
        match self.bound {
            Bound::None => {}
            Bound::Pushes(force) => {
                impulse = impulse.max(-force * seconds);
                *pressed = impulse + force * seconds;
            }
            Bound::Friction => impulse = impulse.max(-FRICTION * *pressed).min(FRICTION * *pressed),
        }
        let change = impulse - std::mem::replace(&mut self.impulse, impulse);
        self.apply(proxies, change);
    }
}
