//! A cape that is cut to fit.

use sinew_core::glam::Vec3;

use super::Cloth;
use crate::{Anatomy, Capsule, Error, Segment};

const CELLS: [u32; 2] = [6, 10];
/// The hem's width against the collar's, and the cape's length as a share of the collar's height.
const FLARE: f32 = 1.6;
const LENGTH: f32 = 0.62;
/// Shares of the collar's height: the room that is left behind the back, and the cloth's thickness.
const ROOM: f32 = 0.025;
const THICKNESS: f32 = 0.012;

impl Cloth {
    /// A cape from the shoulders of a humanoid who stands on the origin and faces +Z.
    pub fn cape(anatomy: &Anatomy) -> Result<Self, Error> {
        let rest = anatomy.skeleton().rest_model_pose();
        let find = |segment| anatomy.parts().iter().find(|part| part.segment == segment);
        let arm = find(Segment::UpperArm).ok_or_else(|| Error::invalid("cape", "only a humanoid can wear one"))?;
        let chest = &anatomy.parts()[arm.parent.unwrap_or(0)];
        let (shoulder, centre) = (rest.position(arm.bone), chest.capsule_in(rest).centre());
        let half_width = (shoulder.x - centre.x).abs();

        let capsules: Vec<Capsule> = anatomy.parts().iter().map(|part| part.capsule_in(rest)).collect();
        let behind = |height: f32| {
            let is_level = |it: &&Capsule| (it.nearest_on_axis(centre.with_y(height)).y - height).abs() < it.radius;
            capsules.iter().filter(is_level).map(|it| it.from.z.min(it.to.z) - it.radius).fold(centre.z, f32::min)
        };
        let height = |down: f32| shoulder.y * (1.0 - LENGTH * down);
        let back = (0..=CELLS[1]).map(|row| behind(height(row as f32 / CELLS[1] as f32))).fold(centre.z, f32::min);
        let place = |across: f32, down: f32| {
            let x = centre.x + half_width * (2.0 * across - 1.0) * (1.0 + (FLARE - 1.0) * down);
            Vec3::new(x, height(down), back - ROOM * shoulder.y)
        };
        Ok(Self::grid(CELLS, Some(chest.bone), place)?.thickness(THICKNESS * shoulder.y))
    }
}
