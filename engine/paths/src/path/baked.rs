//! Look-up tables of positions and frames at even distances.
//!
//! An arc of length h whose chord is c never strays more than √(h² - c²) / 2 from the point that goes along the chord
//! in step with it. That bounds the error of linear interpolation with no sampling.

use std::sync::Arc;

use glam::{DVec3, Quat, Vec3};
use sinew_core::lanes::prefetch;
use sinew_core::math;

use super::arc::ArcTable;
use crate::curve::Span;
use crate::{Curve, turn};

const MAX_CELLS: usize = 4096;
/// Cutting a cell's corner may lose this share of the speed.
const MAX_SLOWING: f64 = 1e-3;
/// Tangents are taken this share of a span inside it, since a curve may stop at a node.
const INSET: f64 = 1e-6;

/// One span's table.
#[derive(Debug)]
pub(super) struct Table {
    pub arc: ArcTable,
    pub positions: Arc<[Vec3]>,
    /// They turn as little as they can, from one with no roll.
    frames: Vec<Quat>,
    /// In metres.
    pub error_bound: f32,
}

impl Table {
    fn new(span: &Span, tolerance: f64) -> Self {
        let (arc, mut cells) = (ArcTable::new(span), 1);
        loop {
            let spacing = arc.length() / cells as f64;
            let times: Vec<f64> = (0..cells).map(|cell| arc.time_at(cell as f64 * spacing)).chain([span.end]).collect();
            let points: Vec<DVec3> = times.iter().map(|&time| arc.position(time)).collect();
            let chord = points.array_windows().map(|[a, b]| a.distance(*b)).fold(spacing, f64::min);
            let error = (spacing * spacing - chord * chord).sqrt() / 2.0;
            // Both errors fall with the square of the spacing.
            let excess = (error / tolerance).max((spacing - chord) / (MAX_SLOWING * spacing));
            if excess <= 1.0 || cells == MAX_CELLS {
                let size = points.iter().map(|point| point.length()).fold(0.0, f64::max);
                let error_bound = error as f32 + 2.0 * f32::EPSILON * size as f32;
                let positions = points.iter().map(|point| point.as_vec3()).collect();
                return Self { frames: frames(&arc, &times), arc, positions, error_bound };
            }
            cells = ((cells as f64 * excess.sqrt() * 1.1).ceil() as usize).clamp(cells + 1, MAX_CELLS);
        }
    }
}

fn frames(arc: &ArcTable, times: &[f64]) -> Vec<Quat> {
    let Span { start, end, .. } = arc.span;
    let inside = |time: f64| time.clamp(start + INSET * (end - start), end - INSET * (end - start));
    let tangent = |time: f64| arc.velocity(inside(time)).try_normalize().map(|tangent| tangent.as_vec3());
    let mut frame = tangent(start).map(turn::upright).unwrap_or_default();
    let follow = |&time: &f64| {
        frame = tangent(time).map_or(frame, |forward| turn::steer(frame, forward));
        frame
    };
    times.iter().map(follow).collect()
}

/// A table at its place in a path.
#[derive(Debug)]
pub(super) struct Leg {
    pub table: Arc<Table>,
    /// The table's, with one pointer fewer to follow.
    positions: Arc<[Vec3]>,
    /// The distance to its start, in metres.
    pub start: f64,
    pub cells_per_metre: f64,
    /// What carries on the frames of the leg before, in radians.
    roll: f32,
}

#[derive(Debug)]
pub(super) struct Baked {
    pub legs: Vec<Leg>,
    pub length: f64,
    /// In rad/m: what brings a closed path's frames back to where they began.
    twist: f32,
}

/// A place in the tables, by its indices.
#[derive(Clone, Copy)]
pub(crate) struct Spot {
    leg: usize,
    cell: usize,
    share: f32,
    twist: f32,
}

/// A place in the tables, ready to be read.
pub(crate) struct Cursor<'a> {
    leg: &'a Leg,
    cell: usize,
    share: f32,
    twist: f32,
}

impl Baked {
    /// Reuses the tables of `old` for the spans that an edit has kept.
    pub fn new(curve: &Curve<Vec3>, tolerance: f32, old: Option<&Self>) -> Self {
        let (mut legs, mut length, mut last_frame) = (Vec::<Leg>::new(), 0.0, None);
        let roll_onto = |table: &Table, frame: Quat| {
            turn::roll_between(table.frames[0], turn::steer(frame, table.frames[0] * Vec3::Z))
        };
        for (index, span) in curve.spans.iter().enumerate() {
            let mut nearby = old.iter().flat_map(|old| old.legs.iter().skip(index.saturating_sub(1)).take(2));
            let kept = nearby.find(|leg| leg.table.arc.span.is(span)).map(|leg| Arc::clone(&leg.table));
            let table = kept.unwrap_or_else(|| Arc::new(Table::new(span, tolerance.into())));
            let (own_length, cells) = (table.arc.length(), table.positions.len() - 1);
            // A pause has no length, and no distance falls in it.
            if own_length > 0.0 {
                let roll = last_frame.map_or(0.0, |frame| roll_onto(&table, frame));
                last_frame = Some(table.frames[cells] * math::rotation_about(Vec3::Z, roll));
                let positions = Arc::clone(&table.positions);
                legs.push(Leg { table, positions, start: length, cells_per_metre: cells as f64 / own_length, roll });
                length += own_length;
            }
        }
        let mismatch = last_frame.filter(|_| curve.is_closed()).map_or(0.0, |frame| roll_onto(&legs[0].table, frame));
        Self { legs, length, twist: -mismatch / length as f32 }
    }

    #[inline]
    fn leg_index(&self, distance: f64) -> usize {
        self.legs[1..].partition_point(|leg| leg.start <= distance)
    }

    pub fn leg_at(&self, distance: f64) -> &Leg {
        &self.legs[self.leg_index(distance)]
    }

    /// Finds a distance from zero to the length, and starts to fetch its positions.
    #[inline]
    pub fn spot(&self, distance: f64) -> Spot {
        let index = self.leg_index(distance);
        let leg = &self.legs[index];
        let cells = (distance - leg.start) * leg.cells_per_metre;
        let cell = (cells as u32 as usize).min(leg.positions.len() - 2);
        prefetch(&leg.positions[cell].x);
        prefetch(&leg.positions[cell + 1].z);
        Spot { leg: index, cell, share: (cells - cell as f64) as f32, twist: self.twist * distance as f32 }
    }

    #[inline]
    pub fn cursor(&self, Spot { leg, cell, share, twist }: Spot) -> Cursor<'_> {
        Cursor { leg: &self.legs[leg], cell, share, twist }
    }
}

impl Cursor<'_> {
    /// The position, and how it changes for each metre.
    #[inline]
    pub fn motion(&self) -> (Vec3, Vec3) {
        let (from, to) = (self.leg.positions[self.cell], self.leg.positions[self.cell + 1]);
        (from + (to - from) * self.share, (to - from) * self.leg.cells_per_metre as f32)
    }

    #[inline]
    fn unrolled(&self) -> Quat {
        self.leg.table.frames[self.cell].lerp(self.leg.table.frames[self.cell + 1], self.share)
    }

    /// Unlike a cell's chord, it turns smoothly.
    #[inline]
    pub fn tangent(&self) -> Vec3 {
        self.unrolled() * Vec3::Z
    }

    pub fn frame(&self) -> Quat {
        self.unrolled() * math::rotation_about(Vec3::Z, self.leg.roll + self.twist)
    }
}
