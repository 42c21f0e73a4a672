//! The tables of worn cloth and soft bodies, and of their vertices.

use serde_json::json;
use sinew::StateHasher;

use super::{Capture, QUANTUM, Source};
use crate::chunk::{Column, Rows};
use crate::soft_mesh::SoftMesh;

/// The kind is 0 for what is worn, and counts a soft body's from 1.
const CLOTHS: [Column; 4] =
    [Column::whole("name"), Column::whole("weave"), Column::whole("vertices"), Column::whole("kind")];
const VERTICES: [Column; 1] = [Column::smooth("position", 3, 2.0 * QUANTUM)];

pub(super) struct Cloths;

impl Source for Cloths {
    fn capture(&mut self, capture: &mut Capture<'_>) {
        let (sim, mut rows, mut vertices) = (capture.sim, Rows::default(), Rows::default());
        let worn = sim.frame().cloths().map(|cloth| (cloth.wearer(), SoftMesh::of_cloth(cloth), 0));
        let soft =
            sim.soft_bodies().map(|(entity, it)| (entity, SoftMesh::of_body(sim.frame(), it), it.kind() as u32 + 1));
        for (entity, mesh, kind) in worn.chain(soft).filter(|(_, mesh, _)| !mesh.vertices.is_empty()) {
            let (name, indices) = (capture.name(entity), mesh.indices());
            let hash = StateHasher::new().add_slice(&indices).finish();
            let weave = capture.assets.number("weave", hash, |assets| json!({ "indices": assets.indices(&indices) }));
            rows.number(capture.chunk.text(&name)).number(weave).number(mesh.vertices.len() as f64).number(kind);
            for vertex in mesh.vertices {
                vertices.numbers(vertex);
            }
        }
        capture.chunk.table("cloths", &CLOTHS, &rows);
        capture.chunk.table("cloth_vertices", &VERTICES, &vertices);
    }
}
