//! The water at a point, for the subsystems that float things of their own.

use hecs::{Entity, World};
use sinew_core::Position;
use sinew_core::glam::{Vec3, Vec3Swizzles};
use sinew_water::{DRY, Sample, Water};

use crate::{Simulation, StableId};

/// A world's waters, in order of id.
pub(super) struct AllWaters<'a>(Vec<(StableId, &'a Water)>);

impl<'a> AllWaters<'a> {
    pub fn of(sim: &Simulation, world: &'a mut World) -> Self {
        let found = world.query_mut::<(Entity, &Water)>().into_iter();
        let mut waters = Vec::from_iter(found.filter_map(|(entity, water)| Some((sim.id(entity).ok()?, water))));
        waters.sort_unstable_by_key(|&(id, _)| id);
        Self(waters)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Each that the point is in or above. A sample's height is from the point.
    pub fn at(&self, point: Position) -> impl Iterator<Item = (Sample, &'a Water)> {
        self.0.iter().filter_map(move |(_, water)| {
            let (sample, place) = (water.sample_from(point, Vec3::ZERO), point.0.as_vec3());
            (sample.height > DRY && place.y >= water.bed(place.xz())).then_some((sample, *water))
        })
    }
}
