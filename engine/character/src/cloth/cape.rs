//! A cape that is cut to fit.

use sinew_core::glam::Vec3;
use sinew_core::math;

use super::Cloth;
use crate::{Anatomy, Capsule, Error, Segment};

const CELLS: [u32; 2] = [6, 10];
/// How far it wraps round to each side of the spine, in radians.
const WRAP: f32 = 0.75;
/// Shares of the collar's height: the cape's length, the room that it leaves around the body, how much further out its
/// hem lies, and the cloth's thickness.
const LENGTH: f32 = 0.62;
const ROOM: f32 = 0.025;
const FLARE: f32 = 0.2;
const THICKNESS: f32 = 0.012;

impl Cloth {
    /// A cape from the shoulders of a humanoid who stands on the origin and faces +Z.
    pub fn cape(anatomy: &Anatomy) -> Result<Self, Error> {
        let rest = anatomy.skeleton().rest_model_pose();
        let arm = anatomy.parts().iter().find(|part| part.segment == Segment::UpperArm);
        let arm = arm.ok_or_else(|| Error::invalid("cape", "only a humanoid can wear one"))?;
        let chest = &anatomy.parts()[arm.parent.unwrap_or(0)];
        let (collar, trunk) = (rest.position(arm.bone).y, chest.capsule_in(rest));
        let spine = |down: f32| trunk.centre().with_y(collar * (1.0 - LENGTH * down));

        let roomy = |capsule: Capsule| Capsule { radius: capsule.radius + ROOM * collar, ..capsule };
        let body: Vec<Capsule> = anatomy.parts().iter().map(|part| roomy(part.capsule_in(rest))).collect();
        // How far the body reaches from the spine in a level direction.
        let girth = |down: f32, way: Vec3| {
            let entries = body.iter().filter_map(|capsule| capsule.cast_ray(spine(down) + way * collar, -way));
            entries.map(|entry| collar - entry).fold(trunk.radius, f32::max)
        };
        // Cloth hangs from the widest part above it, and the flare gives it enough to fall in folds.
        let place = |across: f32, down: f32| {
            let (sine, cosine) = math::sin_cos(WRAP * (2.0 * across - 1.0));
            let way = Vec3::new(sine, 0.0, -cosine);
            let above = (0..=CELLS[1]).map(|row| row as f32 / CELLS[1] as f32).filter(|&row| row <= down);
            let widest = above.map(|row| girth(row, way)).fold(0.0, f32::max);
            spine(down) + way * (widest + FLARE * collar * down)
        };
        Ok(Self::grid(CELLS, Some(chest.bone), place)?.thickness(THICKNESS * collar))
    }
}
