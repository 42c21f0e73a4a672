//! Springs on the length of a weighted sum of nodes.
//!
//! With two nodes that is a segment. With three it is a rope's curvature, and with four that of a sheet across an edge
//! (Bergou and others 2006). The energy is `k (|s| − rest)² / 2`, with `s = Σ weight · position`.

use sinew_core::lanes::{Mask, Part, Simd, WideVec3};

use super::{Block, Element};

/// A length is never divided by less than this, in its own units.
const LEAST_LENGTH: f32 = 1e-12;

/// Its constants are the stiffness, the rest length and the weights of all nodes but the first. The weights sum to zero.
pub(crate) fn element<const N: usize, const D: usize>(
    (nodes, parts): ([u32; N], [u32; 2]),
    weights: [f32; N],
    (stiffness, rest): (f32, f32),
    bounds: &mut [f32],
) -> Element<N, D> {
    let total: f32 = weights.iter().map(|weight| weight.abs()).sum();
    nodes.iter().zip(weights).for_each(|(&node, weight)| bounds[node as usize] += stiffness * weight.abs() * total);
    let constant = |index: usize| [stiffness, rest].get(index).copied().unwrap_or_else(|| weights[index - 1]);
    Element { nodes, constants: std::array::from_fn(constant), parts }
}

/// Adds the gradient of `k |s|² / 2` along one axis, with the nodes displaced by `shape`.
pub(crate) fn add_quadratic_forces<const N: usize, const D: usize>(
    element: &Element<N, D>,
    shape: &[f32],
    forces: &mut [f32],
) {
    let (first, others) = (element.nodes[0] as usize, element.nodes[1..].iter().zip(&element.constants[2..]));
    let sum: f32 = others.clone().map(|(&node, weight)| (shape[node as usize] - shape[first]) * weight).sum();
    for (&node, weight) in others {
        forces[node as usize] += element.constants[0] * sum * weight;
        forces[first] -= element.constants[0] * sum * weight;
    }
}

/// What holds for all springs of a kind in one body.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Limits {
    /// Rest lengths are multiplied by this.
    pub(crate) scale: f32,
    /// It tears at this many times its rest length.
    pub(crate) longest: f32,
    /// It pushes with no more than this, in N.
    pub(crate) most_push: f32,
}

/// Turns positions into forces. Gives the lanes that are still `intact`.
#[inline(always)]
pub(crate) fn forces<S: Simd, const N: usize, const D: usize>(
    part: Part<S>,
    (block, intact): (&Block<N, D>, Mask<S>),
    limits: Limits,
    corners: &mut [WideVec3<S>; N],
) -> Mask<S> {
    let (stiffness, rest) = (part.load(&block.constants[0]), part.load(&block.constants[1]) * limits.scale);
    let mut sum = WideVec3::zero(part.simd);
    for corner in 1..N {
        sum += (corners[corner] - corners[0]) * part.load(&block.constants[corner + 1]);
    }
    let length = sum.length();
    let tension = (stiffness * (length - rest)).max(-limits.most_push);
    let pull = sum * intact.select(tension / length.max(LEAST_LENGTH), 0.0);
    corners[0] = WideVec3::zero(part.simd);
    for corner in 1..N {
        corners[corner] = -pull * part.load(&block.constants[corner + 1]);
        corners[0] -= corners[corner];
    }
    intact & !length.gt(rest * limits.longest)
}
