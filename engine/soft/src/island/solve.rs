//! The passes over a sub-step's contacts, pins and supports.

use glam::{Mat3A, Vec3A};

use super::contact::PUSH_OUT_RATE;
use super::{Contact, Island, Nodes, Proxy, Support};

/// A pin's error is undone at this many times itself a second, and at no more than this in m/s.
const PIN_RATE: f32 = 1000.0;
const PIN_SPEED: f32 = 20.0;
/// Contacts are solved again, up to so many times, while one has had to move its point by this share of the thickness.
const MOST_PASSES: usize = 16;
const SETTLED: f32 = 0.05;
/// A load is slow to get through a light body or node to what supports that, so then they go on until this speed in m/s.
const MOST_SUPPORTED_PASSES: usize = 64;
const SETTLED_SPEED: f32 = 2e-3;
/// So many rows of supports are solved for each contact with a loose body.
const SUPPORTS_PER_CONTACT: usize = 3;

/// A node that is fixed to a point in a proxy's frame.
pub(super) struct HeldNode {
    pub(super) node: u32,
    pub(super) proxy: usize,
    pub(super) anchor: Vec3A,
}

impl HeldNode {
    #[inline]
    fn solve(&self, nodes: &mut Nodes, proxy: &mut Proxy, rate: f32) {
        let lever = proxy.rotation * self.anchor;
        let closing = ((proxy.position() + lever - nodes.position(self.node)) * rate).clamp_length_max(PIN_SPEED);
        let (lack, own) =
            (proxy.velocity_at(lever) + closing - nodes.velocity(self.node), nodes.inverse_mass(self.node));
        if !proxy.is_loose {
            return nodes.add_velocity(self.node, lack);
        }
        // Scaled to about one, so that no mass overflows the determinant.
        let mobilities = proxy.mobilities(lever) + Mat3A::IDENTITY * own;
        let scale = (mobilities.x_axis.x + mobilities.y_axis.y + mobilities.z_axis.z).recip();
        let impulse = (mobilities * scale).inverse() * lack * scale;
        if impulse.is_finite() {
            nodes.add_velocity(self.node, impulse * own);
            proxy.strike(lever, -impulse);
        }
    }
}

/// The contacts that a pass solves.
#[derive(Clone, Copy, PartialEq)]
enum Scope {
    All,
    /// Of the pairs, only those that bear a load.
    Squeezed,
    WithoutLoose,
}

impl Island {
    fn solve_holders(&mut self, seconds: f32) {
        let rate = PIN_RATE.min(0.5 / seconds);
        self.pins.iter().for_each(|pin| pin.solve(&mut self.nodes, &mut self.proxies[pin.proxy], rate));
        if !self.supports.is_empty() && self.proxies.iter().any(Proxy::is_pushed) {
            Support::solve_all(&mut self.supports, &mut self.proxies, seconds);
        }
    }

    /// What cannot be pushed comes last, so that nothing is pressed into it.
    pub(super) fn solve_contacts(&mut self, seconds: f32) {
        self.proxies.iter_mut().for_each(|proxy| proxy.accelerate(seconds));
        let has_new_masses = self.scale_masses();
        let (rates, [loose, fixed]) = ([seconds.recip(), PUSH_OUT_RATE.min(0.5 / seconds)], &mut self.rigid.contacts);
        for contact in loose.iter_mut().chain(&mut self.pairs.contacts).chain(fixed) {
            if has_new_masses {
                contact.weigh(&self.nodes);
            }
            contact.warm_start(&mut self.nodes, &mut self.proxies, rates);
        }
        self.supports.iter().for_each(|support| support.warm_start(&mut self.proxies));
        self.rigid.seconds = seconds;
        self.solve_holders(seconds);
        let loosest = SETTLED * self.radius / seconds;
        let (passes, settled) = if self.supports.is_empty() && self.squeeze.scaled.is_empty() {
            (MOST_PASSES, loosest)
        } else {
            (MOST_SUPPORTED_PASSES, loosest.min(SETTLED_SPEED))
        };
        let is_squeezed = !self.pairs.contacts.is_empty() || !self.squeeze.scaled.is_empty();
        if is_squeezed {
            self.meet_floors(seconds);
        }
        let mut scope = Scope::All;
        for _ in 0..passes {
            let (loose, rest) = self.solve_pass(scope, seconds);
            if loose.max(rest) < loosest && loose < settled {
                return;
            }
            scope = if rest < loosest && !self.squeeze.scaled.is_empty() { Scope::Squeezed } else { Scope::All };
        }
        // A heavy body would crush layers into one another. They stay apart, and it sinks in until its force has built up.
        for _ in (0..MOST_SUPPORTED_PASSES).take_while(|_| is_squeezed) {
            if self.solve_pass(Scope::WithoutLoose, seconds).1 < loosest {
                return;
            }
        }
    }

    /// Gives the greatest change of speed at a contact with a loose body, and at any other, in m/s.
    fn solve_pass(&mut self, scope: Scope, seconds: f32) -> (f32, f32) {
        let (nodes, proxies, [contacts, fixed]) = (&mut self.nodes, &mut self.proxies[..], &mut self.rigid.contacts);
        let mut solve = |list: &mut [Contact], proxies: &mut [Proxy]| {
            list.iter_mut().map(|contact| contact.solve(nodes, proxies)).fold(0.0, f32::max)
        };
        // The first few nodes push a light body out of the others' way, unless its supports answer in between.
        let mut loose = 0.0_f32;
        for contacts in contacts
            .chunks_mut(1 + self.supports.len() / SUPPORTS_PER_CONTACT)
            .take_while(|_| scope != Scope::WithoutLoose)
        {
            let change = solve(contacts, proxies);
            if change > 0.0 {
                Support::solve_all(&mut self.supports, proxies, seconds);
            }
            loose = loose.max(change);
        }
        let pairs = match scope {
            Scope::Squeezed => {
                let each =
                    self.squeeze.pairs.iter().map(|&index| solve(&mut self.pairs.contacts[index..=index], proxies));
                each.fold(0.0, f32::max)
            }
            _ => solve(&mut self.pairs.contacts, proxies),
        };
        let fixed = solve(fixed, proxies);
        if pairs > 0.0 || loose > 0.0 && !self.squeeze.scaled.is_empty() {
            self.meet_floors(seconds);
        }
        if loose.max(pairs).max(fixed) > 0.0 {
            self.solve_holders(seconds);
        }
        (loose, pairs.max(fixed))
    }

    /// The proxies that hold a node.
    pub(super) fn holders(&self, node: u32) -> impl Iterator<Item = usize> {
        let first =
            if self.nodes.is_pinned(node) { self.pins.partition_point(|it| it.node < node) } else { self.pins.len() };
        self.pins[first..].iter().take_while(move |pin| pin.node == node).map(|pin| pin.proxy)
    }
}
