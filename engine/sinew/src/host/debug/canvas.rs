//! What debug layers draw on.

use std::f32::consts::TAU;

use sinew_core::glam::Vec3;
use sinew_core::{Aabb, math};

/// The straight pieces of a whole circle.
const CIRCLE_SEGMENTS: f32 = 16.0;
/// An arrow's head, as a share of its length.
const HEAD_SHARE: f32 = 0.2;

/// How something is drawn.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Ink {
    /// Red, green and blue, in sRGB.
    pub colour: [u8; 3],
    /// A rank within its layer to filter by, such as a box's depth in its tree.
    pub level: u8,
}

#[expect(missing_docs, reason = "the constants are named for their colours")]
impl Ink {
    pub const RED: Self = Self::rgb(255, 64, 64);
    pub const ORANGE: Self = Self::rgb(255, 150, 40);
    pub const YELLOW: Self = Self::rgb(255, 225, 50);
    pub const GREEN: Self = Self::rgb(50, 230, 110);
    pub const CYAN: Self = Self::rgb(40, 220, 255);
    pub const BLUE: Self = Self::rgb(70, 120, 255);
    pub const MAGENTA: Self = Self::rgb(255, 80, 220);
    pub const GREY: Self = Self::rgb(130, 135, 145);
    pub const WHITE: Self = Self::rgb(255, 255, 255);
}

impl Ink {
    /// A colour in sRGB, at level 0.
    pub const fn rgb(red: u8, green: u8, blue: u8) -> Self {
        Self { colour: [red, green, blue], level: 0 }
    }

    /// One of a few colours that are easy to tell apart.
    pub fn numbered(number: usize) -> Self {
        const INKS: [Ink; 7] = [Ink::RED, Ink::YELLOW, Ink::CYAN, Ink::GREEN, Ink::MAGENTA, Ink::ORANGE, Ink::BLUE];
        INKS[number % INKS.len()]
    }

    /// The same colour at another level.
    #[must_use]
    pub const fn level(self, level: u8) -> Self {
        Self { level, ..self }
    }
}

/// A renderer's side of debug drawing, in world space. The figures are made of lines unless they are overridden.
pub trait Canvas {
    /// Draws a straight line.
    fn line(&mut self, from: Vec3, to: Vec3, ink: Ink);

    /// Draws a dot a few pixels wide.
    fn point(&mut self, position: Vec3, ink: Ink);

    /// Writes a short text.
    fn label(&mut self, position: Vec3, text: &str, ink: Ink);

    /// Draws the twelve edges of a box.
    fn aabb(&mut self, bounds: Aabb, ink: Ink) {
        const AXIS_BITS: [u8; 3] = [1, 2, 4];
        let corner = |bits: u8| Vec3::select(AXIS_BITS.map(|bit| bits & bit != 0).into(), bounds.max, bounds.min);
        for from in 0..8 {
            for bit in AXIS_BITS.into_iter().filter(|bit| from & bit == 0) {
                self.line(corner(from), corner(from | bit), ink);
            }
        }
    }

    /// Draws a line with a head at `to`.
    fn arrow(&mut self, from: Vec3, to: Vec3, ink: Ink) {
        let Some(direction) = (to - from).try_normalize() else { return };
        let head = HEAD_SHARE * from.distance(to);
        let (back, aside) = (to - direction * head, direction.any_orthonormal_vector() * (0.5 * head));
        [from, back + aside, back - aside].into_iter().for_each(|start| self.line(start, to, ink));
    }

    /// Draws `centre + axes[0] cos θ + axes[1] sin θ` for θ between two angles, in radians, and for one turn at most.
    fn arc(&mut self, centre: Vec3, axes: [Vec3; 2], [from, to]: [f32; 2], ink: Ink) {
        let sweep = (to - from).clamp(-TAU, TAU);
        let segments = (sweep.abs() / TAU * CIRCLE_SEGMENTS).ceil();
        let at = |segment: u32| {
            let (sine, cosine) = math::sin_cos(from + sweep * segment as f32 / segments);
            centre + axes[0] * cosine + axes[1] * sine
        };
        (0..segments as u32).for_each(|segment| self.line(at(segment), at(segment + 1), ink));
    }
}
