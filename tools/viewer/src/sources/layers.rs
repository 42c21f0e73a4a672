//! The engine's debug layers, each as four tables.

use sinew::Aabb;
use sinew::debug::{Canvas, Ink, Layer};
use sinew::glam::Vec3;

use super::Capture;
use crate::chunk::{Chunk, Column, Rows};

/// Metres.
const QUANTUM: f64 = 1e-3;
const INK: Column = Column::whole("ink");
const POSITION: Column = Column::stepped("position", 3, QUANTUM);
/// From one end to the other, which is shorter to store than the other end.
const SPAN: Column = Column::stepped("span", 3, QUANTUM);

struct Tables<'a> {
    chunk: &'a mut Chunk,
    lines: Rows,
    boxes: Rows,
    points: Rows,
    labels: Rows,
}

impl Capture<'_> {
    pub fn layer(&mut self, layer: &Layer) {
        let (lines, boxes, points, labels) = Default::default();
        let mut tables = Tables { chunk: self.chunk, lines, boxes, points, labels };
        layer.draw(self.sim, self.world, &mut tables);
        let Tables { chunk, lines, boxes, points, labels } = tables;
        let name = |kind: &str| format!("{}/{kind}", layer.name());
        // The lines are there even if there are none, which tells the page that the layer was recorded.
        chunk.table(&name("lines"), &[INK, POSITION, SPAN], &lines);
        let others: [(_, &[Column], _); 3] = [
            ("boxes", &[INK, POSITION, SPAN], boxes),
            ("points", &[INK, POSITION], points),
            ("labels", &[INK, POSITION, Column::whole("text")], labels),
        ];
        for (kind, columns, rows) in others.iter().filter(|(.., rows)| !rows.is_empty()) {
            chunk.table(&name(kind), columns, rows);
        }
    }
}

fn packed(ink: Ink) -> u32 {
    let [red, green, blue] = ink.colour;
    u32::from_be_bytes([ink.level, red, green, blue])
}

impl Canvas for Tables<'_> {
    fn line(&mut self, from: Vec3, to: Vec3, ink: Ink) {
        self.lines.number(packed(ink)).numbers(from).numbers(to - from);
    }

    fn point(&mut self, position: Vec3, ink: Ink) {
        self.points.number(packed(ink)).numbers(position);
    }

    fn label(&mut self, position: Vec3, text: &str, ink: Ink) {
        self.labels.number(packed(ink)).numbers(position).number(self.chunk.text(text));
    }

    fn aabb(&mut self, bounds: Aabb, ink: Ink) {
        self.boxes.number(packed(ink)).numbers(bounds.min).numbers(bounds.max - bounds.min);
    }
}
