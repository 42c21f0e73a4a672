//! A cape and a skirt that are cut to fit.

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
/// A skirt's cells round and down, and its length and flare as shares of the hips' height.
const SKIRT_CELLS: [u32; 2] = [18, 6];
const SKIRT_LENGTH: f32 = 0.5;
const SKIRT_FLARE: f32 = 0.14;

/// How far capsules with some `room` reach from a point in a level direction, if that is less than `limit`.
fn girth(capsules: &[Capsule], room: f32, (from, way): (Vec3, Vec3), limit: f32) -> f32 {
    let roomy = capsules.iter().map(|capsule| Capsule { radius: capsule.radius + room, ..*capsule });
    roomy
        .filter_map(|capsule| capsule.cast_ray(from + way * limit, -way))
        .map(|entry| limit - entry)
        .fold(0.0, f32::max)
}

impl Cloth {
    /// A skirt from the hips to the knees of a humanoid who stands on the origin and faces +Z. Its vertices go round,
    /// row by row from the waist.
    pub fn skirt(anatomy: &Anatomy) -> Result<Self, Error> {
        let (rest, [around, down]) = (anatomy.skeleton().rest_model_pose(), SKIRT_CELLS);
        let thigh = anatomy.parts().iter().find(|part| part.segment == Segment::Thigh);
        let hips = &anatomy.parts()
            [thigh.ok_or_else(|| Error::invalid("skirt", "only a humanoid can wear one"))?.parent.unwrap_or(0)];
        let below = anatomy
            .parts()
            .iter()
            .filter(|it| matches!(it.segment, Segment::Pelvis | Segment::Abdomen | Segment::Thigh | Segment::Shin));
        let (body, pelvis) = (Vec::from_iter(below.map(|part| part.capsule_in(rest))), hips.capsule_in(rest));
        let (waist, height) = (pelvis.centre() + Vec3::Y * 0.5 * pelvis.radius, pelvis.centre().y);
        let spine = |row: u32| waist - Vec3::Y * (SKIRT_LENGTH * height * row as f32 / down as f32);
        let vertex = |index: u32| {
            let (row, (sine, cosine)) =
                (index / around, math::sin_cos(std::f32::consts::TAU * (index % around) as f32 / around as f32));
            let way = Vec3::new(sine, 0.0, cosine);
            let widest = (0..=row)
                .map(|row| girth(&body, ROOM * height, (spine(row), way), height))
                .fold(pelvis.radius, f32::max);
            spine(row) + way * (widest + SKIRT_FLARE * height * row as f32 / down as f32)
        };
        let halves = |a: u32| {
            let b = a - a % around + (a + 1) % around;
            [[a, a + around, b], [b, a + around, b + around]]
        };
        let (vertices, pins) = (
            Vec::from_iter((0..around * (down + 1)).map(vertex)),
            Vec::from_iter((0..around).map(|it| (it, Some(hips.bone)))),
        );
        Ok(Self::new(&vertices, &Vec::from_iter((0..around * down).flat_map(halves)), &pins)?
            .thickness(THICKNESS * height))
    }

    /// A cape from the shoulders of a humanoid who stands on the origin and faces +Z.
    pub fn cape(anatomy: &Anatomy) -> Result<Self, Error> {
        let rest = anatomy.skeleton().rest_model_pose();
        let arm = anatomy.parts().iter().find(|part| part.segment == Segment::UpperArm);
        let arm = arm.ok_or_else(|| Error::invalid("cape", "only a humanoid can wear one"))?;
        let chest = &anatomy.parts()[arm.parent.unwrap_or(0)];
        let (collar, trunk) = (rest.position(arm.bone).y, chest.capsule_in(rest));
        let spine = |down: f32| trunk.centre().with_y(collar * (1.0 - LENGTH * down));

        let body: Vec<Capsule> = anatomy.parts().iter().map(|part| part.capsule_in(rest)).collect();
        let girth = |down: f32, way: Vec3| girth(&body, ROOM * collar, (spine(down), way), collar).max(trunk.radius);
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
