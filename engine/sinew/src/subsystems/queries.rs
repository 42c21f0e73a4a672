//! Queries whose hits name entities. They take `&self`, so many threads may ask at once.

use std::collections::HashSet;

use hecs::Entity;
use sinew_core::glam::Vec3;
use sinew_core::{DIsometry, Position};
use sinew_physics::{self as physics, Filter, Shape};

use crate::{Error, Simulation};

/// What a query found.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// The entity.
    pub entity: Entity,
    /// The collider's place among its body's.
    pub collider: u32,
    /// For a part of a character's ragdoll, its joint.
    pub joint: Option<usize>,
    /// In metres: how far a cast went, or else the gap, which is negative for an overlap.
    pub distance: f32,
    /// On the collider's surface, in world space.
    pub point: Vec3,
    /// The same in `f64`.
    pub precise_point: Position,
    /// Out of the collider, in world axes.
    pub normal: Vec3,
    /// A triangle's place in the list that its mesh was made from.
    pub triangle: Option<u32>,
    /// The triangle's index into the collider's [`triangle_materials`](crate::Collider::triangle_materials), or 0.
    pub material: u16,
}

impl Simulation {
    fn named(&self, hit: physics::Hit) -> Option<Hit> {
        let physics::Hit { collider, distance, point, normal, triangle, material, .. } = hit;
        let entity = self.entity_of_body(collider.body)?;
        let joint = self.bone_of_body(collider.body).map(|(_, joint)| joint);
        Some(Hit {
            entity,
            joint,
            collider: collider.index,
            distance,
            point,
            precise_point: hit.precise_point(),
            normal,
            triangle,
            material,
        })
    }

    /// The first thing along a ray, be it rigid or soft. `direction` need not be of unit length.
    ///
    /// ```
    /// # use sinew::{Collider, Filter, Shape, Simulation, hecs};
    /// let (mut world, mut sim) = (hecs::World::new(), Simulation::new());
    /// let boulder = world.spawn((Collider::new(Shape::sphere(1.0)?),));
    /// sim.sync(&mut world)?;
    /// let hit = sim.cast_ray([0.0, 5.0, 0.0], [0.0, -1.0, 0.0], 100.0, &Filter::new())?.unwrap();
    /// assert_eq!((hit.entity, hit.distance), (boulder, 4.0));
    /// # Ok::<(), sinew::Error>(())
    /// ```
    pub fn cast_ray(
        &self,
        origin: impl Into<Position>,
        direction: impl Into<Vec3>,
        max_distance: f32,
        filter: &Filter<'_>,
    ) -> Result<Option<Hit>, Error> {
        let (origin, direction) = (origin.into(), direction.into());
        let rigid = self.physics().cast_ray(origin, direction, max_distance, filter)?.and_then(|hit| self.named(hit));
        let soft =
            self.cast_ray_at_soft_bodies(origin, direction, rigid.map_or(max_distance, |it| it.distance), filter);
        Ok(rigid.into_iter().chain(soft.map(Hit::from)).min_by(|a, b| a.distance.total_cmp(&b.distance)))
    }

    /// Every collider and soft body along a ray, nearest first.
    pub fn cast_ray_all(
        &self,
        origin: impl Into<Position>,
        direction: impl Into<Vec3>,
        max_distance: f32,
        filter: &Filter<'_>,
    ) -> Result<Vec<Hit>, Error> {
        let (origin, direction, mut hits) = (origin.into(), direction.into(), Vec::new());
        self.physics().cast_ray_all(origin, direction, max_distance, filter, &mut hits)?;
        let soft = self.cast_ray_at_soft_bodies(origin, direction, max_distance, filter).map(Hit::from);
        let mut hits = Vec::from_iter(hits.into_iter().filter_map(|hit| self.named(hit)).chain(soft));
        hits.sort_by(|a, b| a.distance.total_cmp(&b.distance));
        Ok(hits)
    }

    /// The first thing that a shape meets as it moves from `pose` in a straight line.
    pub fn cast_shape(
        &self,
        shape: &Shape,
        pose: impl Into<DIsometry>,
        direction: impl Into<Vec3>,
        max_distance: f32,
        filter: &Filter<'_>,
    ) -> Result<Option<Hit>, Error> {
        Ok(self.physics().cast_shape(shape, pose, direction, max_distance, filter)?.and_then(|hit| self.named(hit)))
    }

    /// Every collider that a shape at `pose` overlaps.
    pub fn overlap(&self, shape: &Shape, pose: impl Into<DIsometry>, filter: &Filter<'_>) -> Result<Vec<Hit>, Error> {
        let mut hits = Vec::new();
        self.physics().overlap(shape, pose, filter, &mut hits)?;
        Ok(hits.into_iter().filter_map(|hit| self.named(hit)).collect())
    }

    /// The entities that a shape at `pose` overlaps, each once, in a fixed order. It is faster than
    /// [`overlap`](Self::overlap), because it measures no depth.
    pub fn overlapping(
        &self,
        shape: &Shape,
        pose: impl Into<DIsometry>,
        filter: &Filter<'_>,
    ) -> Result<Vec<Entity>, Error> {
        let mut colliders = Vec::new();
        self.physics().overlapping(shape, pose, filter, &mut colliders)?;
        // A ragdoll's bodies share one entity, and need not be neighbours in the list.
        let mut seen = HashSet::new();
        Ok(colliders.iter().filter_map(|it| self.entity_of_body(it.body)).filter(|&it| seen.insert(it)).collect())
    }

    /// The nearest surface to a point.
    pub fn closest_point(
        &self,
        point: impl Into<Position>,
        max_distance: f32,
        filter: &Filter<'_>,
    ) -> Result<Option<Hit>, Error> {
        Ok(self.physics().closest_point(point, max_distance, filter)?.and_then(|hit| self.named(hit)))
    }

    /// A body's present contacts, each with the entity on its other side.
    pub fn contacts(&self, entity: Entity) -> Result<impl Iterator<Item = (Entity, physics::Contact)>, Error> {
        let contacts = self.physics().contacts(self.body_id(entity)?)?;
        Ok(contacts.filter_map(|contact| Some((self.entity_of_body(contact.other.body)?, contact))))
    }

    /// The default filter, but blind to one entity: to its body or walker, its ragdoll, and all that is attached with it.
    pub fn filter_without(&self, entity: Entity) -> Result<Filter<'static>, Error> {
        let root = self.ragdoll(entity).ok().and_then(|ragdoll| ragdoll.bodies().next());
        Ok(Filter::new().exclude(root.map_or_else(|| self.body_id(entity), Ok)?))
    }
}
