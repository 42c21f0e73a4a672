//! The deepest contact of every step, and at the steps that have debug layers each pair of bodies that touch.

use std::collections::BTreeMap;

use sinew::physics::ContactPoint;

use super::{Capture, QUANTUM, Source};
use crate::chunk::{Column, Rows};

/// In metres.
const DEPTH_QUANTUM: f64 = 1e-5;
const COLUMNS: [Column; 4] = [
    Column::whole("first"),
    Column::whole("second"),
    Column::stepped("depth", 1, DEPTH_QUANTUM),
    Column::stepped("position", 3, QUANTUM),
];

pub(super) struct Contacts;

impl Source for Contacts {
    fn capture(&mut self, capture: &mut Capture<'_>) {
        let physics = capture.sim.physics();
        write(capture, "deepest_contact", physics.contact_points().reduce(deeper));
        if capture.is_detailed {
            let mut pairs = BTreeMap::new();
            for point in physics.contact_points() {
                let deepest = pairs.entry(point.bodies.map(|body| body.index())).or_insert(point);
                *deepest = deeper(*deepest, point);
            }
            write(capture, "touching", pairs.into_values());
        }
    }
}

fn deeper(first: ContactPoint, second: ContactPoint) -> ContactPoint {
    if second.depth > first.depth { second } else { first }
}

fn write(capture: &mut Capture<'_>, table: &str, points: impl IntoIterator<Item = ContactPoint>) {
    let mut rows = Rows::default();
    for point in points {
        for body in point.bodies {
            rows.number(capture.chunk.text(&capture.catalogue.name_of_body(capture.sim, body)));
        }
        rows.number(point.depth).numbers(point.position);
    }
    capture.chunk.table(table, &COLUMNS, &rows);
}
