//! A canvas that keeps what is drawn on it.

use sinew_core::glam::Vec3;

use super::{Canvas, Ink};

/// Debug geometry as plain lists.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Geometry {
    /// Its lines, with boxes, arrows and arcs taken apart.
    pub lines: Vec<Line>,
    /// Its points.
    pub points: Vec<Point>,
    /// Its labels.
    pub labels: Vec<Label>,
}

/// A straight line.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Line {
    /// Where it starts.
    pub from: Vec3,
    /// Where it ends.
    pub to: Vec3,
    /// Its colour and level.
    pub ink: Ink,
}

/// A dot.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Point {
    /// Where it is.
    pub position: Vec3,
    /// Its colour and level.
    pub ink: Ink,
}

/// A short text at a place.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Label {
    /// What it is about.
    pub position: Vec3,
    /// What it says.
    pub text: String,
    /// Its colour and level.
    pub ink: Ink,
}

impl Geometry {
    /// Empties the lists, and keeps their memory for the next frame.
    pub fn clear(&mut self) {
        self.lines.clear();
        self.points.clear();
        self.labels.clear();
    }
}

impl Canvas for Geometry {
    fn line(&mut self, from: Vec3, to: Vec3, ink: Ink) {
        self.lines.push(Line { from, to, ink });
    }

    fn point(&mut self, position: Vec3, ink: Ink) {
        self.points.push(Point { position, ink });
    }

    fn label(&mut self, position: Vec3, text: &str, ink: Ink) {
        self.labels.push(Label { position, text: text.to_owned(), ink });
    }
}
