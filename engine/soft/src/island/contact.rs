//! Contacts and pins as impulses.

use glam::{Mat2, Mat3A, Vec2, Vec3A};

use super::clock::Round;
use super::{Island, Nodes, Proxy, Support};

/// An overlap is undone at this many times its depth a second, and at no more than this in m/s.
pub(super) const PUSH_OUT_RATE: f32 = 500.0;
pub(super) const PUSH_OUT_SPEED: f32 = 1.0;
/// A stiff body leaves with up to twice that speed. So the speed is also no more than this deceleration in m/s² takes away
/// within the overlap: a quarter of gravity. Thin skins must part faster than that, or they would cross.
pub(super) const PUSH_OUT_BRAKING: f32 = 2.4;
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
/// A force within this cosine of a normal can be that of its contact.
const INHERITED_COSINE: f32 = 0.5;
/// Surfaces this close count as touching, in metres.
pub(super) const TOUCH_DISTANCE: f32 = 0.005;
/// A contact that moves less than this share of its weights, as next to a pin, would fling them.
const LEAST_FREE_WEIGHT: f32 = 0.1;
/// A plane that was found ahead holds if the start is behind it by less than this share of the thickness.
const TRUSTED_DEPTH: f32 = 0.9;
/// What passes by may brush this share of it, and the two planes must not be more nearly opposed.
const PASSING: f32 = 0.1;
/// A plane that is struck by less than this share of it is only rested on.
const GRAZE: f32 = 1e-3;
/// A node with less weight hardly takes part in a contact.
const LEAST_WEIGHT: f32 = 0.02;
/// Of the distance between two skins' nodes.
const LEAST_ARM: f32 = 0.5;

/// A weighted sum of up to four nodes.
#[derive(Debug, Clone, Copy)]
pub(super) struct Blend {
    nodes: [u32; 4],
    weights: [f32; 4],
    count: usize,
}

impl Blend {
    #[inline]
    pub(super) fn new<const N: usize>(nodes: [u32; N], weights: [f32; N]) -> Self {
        let mut blend = Self { nodes: [0; 4], weights: [0.0; 4], count: N };
        blend.nodes[..N].copy_from_slice(&nodes);
        blend.weights[..N].copy_from_slice(&weights);
        blend
    }

    #[inline(always)]
    pub(super) fn parts(&self) -> impl Iterator<Item = (u32, f32)> {
        self.nodes.into_iter().zip(self.weights).take(self.count)
    }

    #[inline(always)]
    pub(super) fn of(&self, value: impl Fn(u32) -> Vec3A) -> Vec3A {
        self.parts().fold(Vec3A::ZERO, |sum, (node, weight)| sum + value(node) * weight)
    }

    /// The nodes that have any weight to speak of, in order, unless all four have.
    pub(super) fn corner_key(&self) -> Option<[u32; 4]> {
        let mut nodes =
            std::array::from_fn(|it| if self.weights[it].abs() > LEAST_WEIGHT { self.nodes[it] } else { u32::MAX });
        nodes.sort_unstable();
        (nodes[3] == u32::MAX).then_some(nodes)
    }

    /// In 1/kg. It is zero if too little of it is free.
    #[inline]
    fn mobility(&self, nodes: &Nodes) -> f32 {
        let (mut mobility, mut free) = (0.0, 0.0);
        for (node, weight) in self.parts().filter(|&(node, _)| nodes.inverse_mass(node) > 0.0) {
            (mobility, free) = (mobility + weight * weight * nodes.inverse_mass(node), free + weight.abs());
        }
        if free > LEAST_FREE_WEIGHT { mobility } else { 0.0 }
    }

    /// The impulses between two skins act on nodes that lie apart, and would turn the pair as a whole. So each node also gets
    /// one along the normal: the dot product of its vector here with their moment, the least that cancels that couple.
    fn rolling(&self, nodes: &Nodes, normal: Vec3A) -> [Vec3A; 4] {
        let (points, (first, second)) = (self.nodes.map(|node| nodes.position(node)), normal.any_orthonormal_pair());
        let (middle, apart) = (points.iter().sum::<Vec3A>() / 4.0, self.of(|node| nodes.position(node)).length());
        let arms = points.map(|point| Vec2::new(first.dot(point - middle), second.dot(point - middle)));
        // Ropes that lie side by side have no arm across, and would get no end of impulse.
        let least = Mat2::IDENTITY * (LEAST_ARM * apart * LEAST_ARM * apart);
        let spread = arms.iter().fold(least, |sum, &arm| sum + Mat2::from_cols(arm * arm.x, arm * arm.y));
        let inverse = Some(spread.inverse()).filter(Mat2::is_finite).unwrap_or(Mat2::ZERO);
        arms.map(|arm| first * (inverse * arm).x + second * (inverse * arm).y)
    }
}

/// How two features lie to each other.
#[derive(Debug, Clone, Copy)]
pub(super) struct Gap {
    /// The soft body's point, less the other's if that is soft too.
    pub(super) blend: Blend,
    /// Towards the soft body.
    pub(super) normal: Vec3A,
    /// Between their surfaces, in metres.
    pub(super) width: f32,
    /// From a rigid body's centre of mass.
    pub(super) lever: Vec3A,
}

impl Gap {
    /// The plane to hold through a round, from `measure`, which looks so many seconds ahead. Where the present plane would
    /// be struck, the one at the round's end is taken if it can be, so that what slides past an edge does not hit that.
    #[inline]
    pub(super) fn through(
        self,
        (round, thickness): (Round, f32),
        opening: impl Fn(&Self) -> f32,
        measure: impl FnOnce(f32) -> Option<Self>,
    ) -> Self {
        let is_struck = self.width.max(0.0) + opening(&self) * round.seconds < -GRAZE * thickness;
        let ahead = is_struck.then(|| measure(round.seconds)).flatten();
        let ahead = ahead.map(|ahead| Self { width: ahead.width - opening(&ahead) * round.seconds, ..ahead });
        let holds =
            |it: &Self| it.normal.dot(self.normal) > 0.0 && it.width > self.width.min(0.0) - TRUSTED_DEPTH * thickness;
        // Where it has gone by, the mix of the two planes that lies along its way clears the other too.
        let passing = |ahead: Self| {
            let (own, later) = (opening(&ahead), -opening(&self));
            let (normal, size) = (self.normal * own + ahead.normal * later).normalize_and_length();
            let width = ((self.width + thickness) * own + (ahead.width + thickness) * later) / size - thickness;
            let clears =
                own > 0.0 && size > PASSING * (own + later) && width > self.width.min(0.0) - PASSING * thickness;
            clears.then_some(Self { normal, width, ..self })
        };
        ahead.filter(holds).or_else(|| ahead.and_then(passing).filter(holds)).unwrap_or(self)
    }
}

/// What a member touches.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Other {
    Obstacle(usize),
    Member(usize),
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Touch {
    pub(crate) member: usize,
    pub(crate) other: Other,
    /// From the island's origin.
    pub(crate) point: Vec3A,
    /// Towards the member.
    pub(crate) normal: Vec3A,
    /// In N·s, and in m/s.
    pub(crate) impulse: f32,
    pub(crate) speed: f32,
}

pub(super) struct Contact {
    pub(super) gap: Gap,
    /// The gap's, but for two skins that have slid: then it is of the points that face each other now.
    blend: Blend,
    /// To the soft body's point from the other's, or from a loose body's centre of mass, in this sub-step. Impulses act
    /// there, so that they keep the angular momentum.
    arm: Vec3A,
    /// Its width if nothing had moved in this step.
    base: f32,
    /// Unless what it touches is soft or still.
    pub(super) proxy: Option<usize>,
    /// In 1/kg.
    mobility: f32,
    friction: f32,
    /// See [`PUSH_OUT_BRAKING`].
    pub(super) braking: f32,
    /// See [`Blend::rolling`], if both are soft and it has been pressed.
    rolling: Option<[Vec3A; 4]>,
    /// Of the other's surface against its body.
    running: Vec3A,
    member: usize,
    other: Other,
    /// The speed at which it must open in this sub-step, in m/s.
    least: f32,
    /// Its impulses in the latest sub-step, and along its normal in all of them, in N·s.
    push: f32,
    grip: Vec3A,
    impulse: f32,
    speed: f32,
}

/// A node that is fixed to a point in a proxy's frame.
pub(super) struct HeldNode {
    pub(super) node: u32,
    pub(super) proxy: usize,
    pub(super) anchor: Vec3A,
}

impl Contact {
    /// `None` if nothing can give way.
    #[inline]
    pub(super) fn new(
        (nodes, gap): (&Nodes, Gap),
        (member, other): (usize, Other),
        proxy: Option<(usize, &Proxy)>,
        (friction, running): (f32, Vec3A),
    ) -> Option<Self> {
        let mobility = gap.blend.mobility(nodes);
        let proxy = proxy.filter(|(_, proxy)| !proxy.is_still);
        let (shift, velocity) =
            proxy.map_or_else(Default::default, |(_, it)| (it.shift_at(gap.lever), it.velocity_at(gap.lever)));
        let gives_way = mobility > 0.0 || proxy.is_some_and(|(_, it)| it.is_loose);
        gives_way.then(|| Self {
            base: gap.width - gap.normal.dot(gap.blend.of(|node| nodes.shift(node)) - shift),
            proxy: proxy.map(|(index, _)| index),
            mobility,
            speed: gap.normal.dot(velocity - gap.blend.of(|node| nodes.settled_velocity(node))),
            blend: gap.blend,
            arm: gap.lever,
            rolling: None,
            braking: PUSH_OUT_BRAKING,
            least: 0.0,
            push: 0.0,
            grip: Vec3A::ZERO,
            impulse: 0.0,
            gap,
            friction,
            running,
            member,
            other,
        })
    }

    /// Its node and its impulse in the latest sub-step, if it has one node and is pressed.
    pub(super) fn press(&self) -> Option<(u32, Vec3A)> {
        (self.gap.blend.count == 1 && self.push > 0.0)
            .then(|| (self.gap.blend.nodes[0], self.gap.normal * self.push + self.grip))
    }

    /// Takes over the impulse of its node's last contact, if that had about its normal.
    pub(super) fn inherit(&mut self, presses: &mut [(u32, Vec3A)], seconds: f32) {
        let (Gap { blend, normal, .. }, first) =
            (self.gap, presses.partition_point(|press| press.0 < self.gap.blend.nodes[0]));
        let mut own = presses[first..].iter_mut().take_while(|press| blend.count == 1 && press.0 == blend.nodes[0]);
        if let Some((_, force)) = own.find(|(_, force)| force.dot(normal) > INHERITED_COSINE * force.length()) {
            let impulse = std::mem::take(force) * seconds;
            self.push = impulse.dot(normal);
            self.grip = (impulse - normal * self.push).clamp_length_max(self.friction * self.push);
        }
    }

    /// Its width now.
    #[inline]
    pub(super) fn width(&self, nodes: &Nodes, proxies: &[Proxy]) -> f32 {
        let others = self.proxy.map_or(Vec3A::ZERO, |proxy| proxies[proxy].shift_at(self.gap.lever));
        self.base + self.gap.normal.dot(self.gap.blend.of(|node| nodes.shift(node)) - others)
    }

    #[inline(always)]
    fn apply(&mut self, nodes: &mut Nodes, proxies: &mut [Proxy], push: f32, grip: Vec3A) {
        let impulse = self.gap.normal * push + grip;
        let moment = grip * self.arm.dot(self.gap.normal);
        for (index, (node, weight)) in self.blend.parts().enumerate().filter(|_| self.mobility > 0.0) {
            let roll = self.rolling.as_ref().map_or(Vec3A::ZERO, |it| self.gap.normal * it[index].dot(moment));
            nodes.add_velocity(node, (impulse * weight + roll) * nodes.inverse_mass(node));
        }
        if let Some(proxy) = self.proxy {
            proxies[proxy].strike(self.arm, -impulse);
        }
        self.impulse += push;
    }

    /// Moves the weights of two skins to where they face each other now.
    #[inline]
    fn follow_slide(&mut self, nodes: &Nodes) {
        let rolling = self.rolling.get_or_insert_with(|| self.gap.blend.rolling(nodes, self.gap.normal));
        self.arm = self.gap.blend.of(|node| nodes.position(node));
        self.blend.weights = std::array::from_fn(|index| self.gap.blend.weights[index] - rolling[index].dot(self.arm));
        self.mobility = self.blend.mobility(nodes);
    }

    /// Leaves its couple to the ground. Layers under a great load would creep if their light neighbours had to bear that.
    pub(super) fn stop_rolling(&mut self) {
        (self.rolling, self.blend) = (Some([Vec3A::ZERO; 4]), self.gap.blend);
    }

    /// Takes its nodes' masses anew. Its last impulse must not fling those that have become lighter.
    fn weigh(&mut self, nodes: &Nodes) {
        let before = std::mem::replace(&mut self.mobility, self.blend.mobility(nodes));
        if self.mobility > before {
            (self.push, self.grip) = (self.push * before / self.mobility, self.grip * before / self.mobility);
        }
    }

    /// Finds the least speed at which it may open in this sub-step, and applies the last one's impulses again.
    #[inline]
    fn warm_start(&mut self, nodes: &mut Nodes, proxies: &mut [Proxy], [rate, push_out_rate]: [f32; 2]) {
        match self.proxy.map(|proxy| &proxies[proxy]) {
            Some(proxy) if proxy.is_loose => {
                self.arm = self.gap.blend.of(|node| nodes.position(node)) - proxy.position()
            }
            None if self.rolling.is_some() && self.push > 0.0 => self.follow_slide(nodes),
            _ => {}
        }
        let width = self.width(nodes, proxies);
        self.least = match width > 0.0 {
            true => -width * rate,
            false => (-width * push_out_rate).min((-2.0 * self.braking * width).sqrt()).min(PUSH_OUT_SPEED),
        };
        if self.push > 0.0 {
            self.apply(nodes, proxies, self.push, self.grip);
        }
    }

    /// Gives the change of speed that it made along its normal, in m/s.
    #[inline]
    fn solve(&mut self, nodes: &mut Nodes, proxies: &mut [Proxy]) -> f32 {
        let (normal, proxy) = (self.gap.normal, self.proxy.map(|proxy| &proxies[proxy]));
        let others = proxy.map_or(Vec3A::ZERO, |it| it.velocity_at(self.arm));
        let mut relative = self.blend.of(|node| nodes.velocity(node)) - others;
        if self.push == 0.0 && self.least <= normal.dot(relative) {
            return 0.0;
        }
        if self.push == 0.0 && matches!(self.other, Other::Member(_)) {
            self.follow_slide(nodes);
            relative = self.blend.of(|node| nodes.velocity(node));
        }
        let lack = self.least - normal.dot(relative);
        let mobility = |direction: Vec3A| self.mobility + proxy.map_or(0.0, |it| it.mobility(self.arm, direction));
        let (mut sliding, yielding, mut rolls) =
            ((relative - self.running).reject_from_normalized(normal), mobility(normal), 0.0);
        for (&arm, node) in self.rolling.iter().flatten().zip(self.blend.nodes) {
            let arm = arm * self.arm.dot(normal);
            sliding += arm * normal.dot(nodes.velocity(node));
            rolls += arm.length_squared() * nodes.inverse_mass(node);
        }
        let slipping =
            if proxy.is_some_and(|it| it.is_loose) { mobility(sliding.normalize_or(normal)) } else { self.mobility };
        if yielding.min(slipping) <= 0.0 {
            return 0.0;
        }
        let push = (self.push + lack / yielding).max(0.0);
        let grip = (self.grip - sliding / (slipping + rolls)).clamp_length_max(self.friction * push);
        let change = (push - std::mem::replace(&mut self.push, push), grip - std::mem::replace(&mut self.grip, grip));
        self.apply(nodes, proxies, change.0, change.1);
        change.0.abs() * yielding
    }

    pub(super) fn touch(&self, nodes: &Nodes, proxies: &[Proxy]) -> Option<Touch> {
        let Self { member, other, impulse, speed, gap: Gap { blend, normal, .. }, .. } = *self;
        (impulse > 0.0 || self.width(nodes, proxies) < TOUCH_DISTANCE).then(|| {
            let point = blend.parts().map(|(node, weight)| nodes.position(node) * weight.max(0.0)).sum();
            Touch { member, other, point, normal, impulse, speed }
        })
    }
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
