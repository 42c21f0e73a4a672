//! How a point of a soft body lies to what it may touch.

use glam::{Mat2, Vec2, Vec3A};

use super::Nodes;
use super::clock::Round;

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
    pub(super) nodes: [u32; 4],
    pub(super) weights: [f32; 4],
    pub(super) count: usize,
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
    pub(super) fn mobility(&self, nodes: &Nodes) -> f32 {
        let (mut mobility, mut free) = (0.0, 0.0);
        for (node, weight) in self.parts().filter(|&(node, _)| nodes.inverse_mass(node) > 0.0) {
            (mobility, free) = (mobility + weight * weight * nodes.inverse_mass(node), free + weight.abs());
        }
        if free > LEAST_FREE_WEIGHT { mobility } else { 0.0 }
    }

    /// The impulses between two skins act on nodes that lie apart, and would turn the pair as a whole. So each node also gets
    /// one along the normal: the dot product of its vector here with their moment, the least that cancels that couple.
    pub(super) fn rolling(&self, nodes: &Nodes, normal: Vec3A) -> [Vec3A; 4] {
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
