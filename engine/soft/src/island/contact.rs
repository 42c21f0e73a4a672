//! One contact, as impulses.

use glam::Vec3A;

use super::gap::{Blend, Gap};
use super::{Nodes, Proxy};

/// An overlap is undone at this many times its depth a second, and at no more than this in m/s.
pub(super) const PUSH_OUT_RATE: f32 = 500.0;
pub(super) const PUSH_OUT_SPEED: f32 = 1.0;
/// A stiff body leaves with up to twice that speed. So the speed is also no more than this deceleration in m/s² takes away
/// within the overlap: a quarter of gravity. Thin skins must part faster than that, or they would cross.
pub(super) const PUSH_OUT_BRAKING: f32 = 2.4;
/// A force within this cosine of a normal can be that of its contact.
const INHERITED_COSINE: f32 = 0.5;
/// Surfaces this close count as touching, in metres.
pub(super) const TOUCH_DISTANCE: f32 = 0.005;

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
    pub(super) fn weigh(&mut self, nodes: &Nodes) {
        let before = std::mem::replace(&mut self.mobility, self.blend.mobility(nodes));
        if self.mobility > before {
            (self.push, self.grip) = (self.push * before / self.mobility, self.grip * before / self.mobility);
        }
    }

    /// Finds the least speed at which it may open in this sub-step, and applies the last one's impulses again.
    #[inline]
    pub(super) fn warm_start(&mut self, nodes: &mut Nodes, proxies: &mut [Proxy], [rate, push_out_rate]: [f32; 2]) {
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
    pub(super) fn solve(&mut self, nodes: &mut Nodes, proxies: &mut [Proxy]) -> f32 {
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
