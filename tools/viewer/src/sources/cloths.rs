//! The tables of cloths and their vertices.

use serde_json::json;
use sinew::StateHasher;

use super::{Capture, QUANTUM, Source};
use crate::chunk::{Column, Rows};

const CLOTHS: [Column; 3] = [Column::whole("name"), Column::whole("weave"), Column::whole("vertices")];
const VERTICES: [Column; 1] = [Column::smooth("position", 3, 2.0 * QUANTUM)];

pub(super) struct Cloths;

impl Source for Cloths {
    fn capture(&mut self, capture: &mut Capture<'_>) {
        let (mut rows, mut vertices) = (Rows::default(), Rows::default());
        for cloth in capture.sim.frame().cloths().filter(|cloth| cloth.vertices().len() > 0) {
            let (name, indices) = (capture.name(cloth.wearer()), cloth.cloth().triangles().as_flattened());
            let hash = StateHasher::new().add_slice(indices).finish();
            let weave = capture.assets.number("weave", hash, |assets| json!({ "indices": assets.indices(indices) }));
            rows.number(capture.chunk.text(&name)).number(weave).number(cloth.vertices().len() as f64);
            for vertex in cloth.vertices() {
                vertices.numbers(vertex);
            }
        }
        capture.chunk.table("cloths", &CLOTHS, &rows);
        capture.chunk.table("cloth_vertices", &VERTICES, &vertices);
    }
}
