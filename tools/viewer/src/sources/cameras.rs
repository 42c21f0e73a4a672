//! What the world's first camera sees.

use sinew::Camera;
use sinew::hecs::Entity;

use super::{Capture, QUANTUM, Source};
use crate::chunk::{Column, Rows};

const COLUMNS: [Column; 3] =
    [Column::smooth("eye", 3, QUANTUM), Column::smooth("target", 3, QUANTUM), Column::smooth("field_of_view", 1, 1e-5)];

pub(super) struct Cameras;

impl Source for Cameras {
    fn capture(&mut self, capture: &mut Capture<'_>) {
        let (mut rows, mut cameras) = (Rows::default(), capture.world.query::<(Entity, &Camera)>());
        if let Some((_, camera)) = cameras.iter().min_by_key(|&(entity, _)| entity) {
            let view = camera.view();
            rows.numbers(view.position).numbers(view.look_at).number(view.field_of_view);
        }
        capture.chunk.table("camera", &COLUMNS, &rows);
    }
}
