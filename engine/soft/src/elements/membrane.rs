//! Triangles of a corotated linear membrane with no Poisson effect, and the pressure on them.
//!
//! The energy is `Y · area · Σ (σ − 1)² / 2` over the two principal stretches. One that is below 1 counts for far less,
//! since a real sheet then wrinkles more finely than its triangles can.

use glam::{Vec2, Vec3A};
use sinew_core::lanes::{Column, Mask, Part, Simd, WideVec3};

use super::{Block, Corners, Element, Positions};
use crate::geometry::doubled_area;

/// A stretch is never divided by less than this, nor a share of the area at rest by less than rounding leaves of that.
const LEAST_STRETCH: f32 = 1e-12;
const LEAST_AREA: f32 = 1e-3;

/// Its constants are the inverse of its two edges at rest, which is triangular, and `Y · area`.
pub(crate) type Triangles = Block<3, 4>;

/// What holds for all of a body's triangles.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Membrane {
    /// In Pa.
    pub(crate) pressure: f32,
    /// It tears past this stretch.
    pub(crate) longest: f32,
    /// Its stiffness against being pressed together, as a share of that against being stretched.
    pub(crate) wrinkling: f32,
}

pub(crate) fn element(
    (nodes, index): ([u32; 3], u32),
    rest @ [origin, second, third]: [Vec3A; 3],
    stiffness: f32,
    bounds: &mut [f32],
) -> Element<3, 4> {
    let (base, doubled) = (origin.distance(second), doubled_area(rest).length());
    let (along, height) = ((third - origin).dot(second - origin) / base, doubled / base);
    let (second, third) = (Vec2::new(1.0, -along / height) / base, Vec2::Y / height);
    let (gradients, scale) = ([-second - third, second, third], 0.5 * doubled * stiffness);
    for (node, own) in nodes.into_iter().zip(gradients) {
        bounds[node as usize] += scale * gradients.iter().map(|other| own.dot(*other).abs()).sum::<f32>();
    }
    Element { nodes, constants: [second.x, second.y, third.y, scale], parts: [index; 2] }
}

/// Adds the gradient of `Y · area · |F|² / 2` along one axis, with the nodes displaced by `shape`.
pub(crate) fn add_quadratic_forces(element: &Element<3, 4>, shape: &[f32], forces: &mut [f32]) {
    let ([a, b, c, scale], [origin, second, third]) = (element.constants, element.nodes.map(|node| node as usize));
    let (first_edge, second_edge) = (shape[second] - shape[origin], shape[third] - shape[origin]);
    let (along, across) = (scale * first_edge * a, scale * (first_edge * b + second_edge * c));
    let (on_second, on_third) = (along * a + across * b, across * c);
    forces[origin] -= on_second + on_third;
    forces[second] += on_second;
    forces[third] += on_third;
}

/// Turns positions into forces. Gives the lanes that are still `intact`.
#[inline(always)]
pub(crate) fn forces<S: Simd>(
    part: Part<S>,
    (block, intact): (&Triangles, Mask<S>),
    Membrane { pressure, longest, wrinkling }: Membrane,
    corners: &mut [WideVec3<S>; 3],
) -> Mask<S> {
    let [a, b, c, scale] = &block.constants;
    let (a, b, c, scale) = (part.load(a), part.load(b), part.load(c), intact.select(part.load(scale), 0.0));
    let (first, second) = (corners[1] - corners[0], corners[2] - corners[0]);
    let (along, across) = (first * a, first * b + second * c);
    let (lengthwise, crosswise, skew) = (along.length_squared(), across.length_squared(), along.dot(across));
    // The two stretches, by their product, their sum and their difference.
    let area = (lengthwise * crosswise - skew * skew).max(0.0).sqrt();
    let sum = (lengthwise + crosswise + 2.0 * area).sqrt().max(LEAST_STRETCH);
    let (per_sum, uneven) = (sum.recip(), lengthwise - crosswise);
    let difference = ((uneven * uneven + 4.0 * skew * skew).sqrt() * per_sum).max(LEAST_STRETCH);
    let (major, minor) = (0.5 * (sum + difference) - 1.0, 0.5 * (sum - difference) - 1.0);
    let (major_stress, minor_stress) = (major.max(major * wrinkling), minor.max(minor * wrinkling));
    let mean = (major_stress + minor_stress) * per_sum;
    let shear = ((major_stress - minor_stress) / difference).min(1.0);
    // The stress is a multiple of the gradient and one of its cofactors.
    let (plain, turned) = (0.5 * scale * (mean + shear), 0.5 * scale * (mean - shear) * area.max(LEAST_AREA).recip());
    let stress_along = along * (plain + turned * crosswise) - across * (turned * skew);
    let stress_across = across * (plain + turned * lengthwise) - along * (turned * skew);

    let push = first.cross(second) * intact.select(pressure / 6.0, 0.0);
    let (on_second, on_third) = (stress_along * a + stress_across * b, stress_across * c);
    *corners = [push + on_second + on_third, push - on_second, push - on_third];
    intact & !major.gt(longest - 1.0)
}

/// What closed triangles hold, in m³. Their `corners` are kept for their forces.
#[inline(always)]
pub(crate) fn volume<S: Simd>(
    simd: S,
    blocks: &[Triangles],
    positions: Positions<'_>,
    corners: &mut [Corners<3>],
) -> f32 {
    let mut sums = Column::default();
    for (block, corners) in blocks.iter().zip(corners) {
        *corners = block.gather(simd, positions);
        let [a, b, c] = &*corners;
        for part in Part::all(simd) {
            let (a, b, c) = (part.load_vec3(a), part.load_vec3(b), part.load_vec3(c));
            let present = Mask::from_bits(simd, u32::from(block.lanes) >> part.first());
            let sum = part.load(&sums) + present.select(a.dot((b - a).cross(c - a)), 0.0);
            part.store(&mut sums, sum);
        }
    }
    sums.0.iter().sum::<f32>() / 6.0
}
