//! The methods of [`Simulation`] that call into soft bodies.

use hecs::Entity;
use sinew_core::Position;
use sinew_core::glam::{Mat3, Vec3};
use sinew_physics::{BodyId, Collider, Filter};
use sinew_soft::{SoftBodies, SoftHit, SoftState};

use super::Softs;
use crate::{Error, Frame, Hit, Simulation, StableId, Velocity};

/// A blast gives a soft body no more than this, in m/s. One that is sized for crates would shred a flag.
const BLAST_SPEED: f32 = 10.0;

impl Simulation {
    /// A [`SoftBody`](crate::SoftBody)'s nodes, volume and tears after the latest step.
    pub fn soft_body(&self, entity: Entity) -> Result<&SoftState, Error> {
        let state = self.subsystem::<Softs>()?.bodies.get(self.member(entity, "soft body")?.id.0);
        state.map_err(|_| Error::Missing { entity, part: "soft body" })
    }

    /// Every soft body, in order of id.
    pub fn soft_bodies(&self) -> impl Iterator<Item = (Entity, &SoftState)> {
        let all = self.subsystem::<Softs>().into_iter().flat_map(|own| own.bodies.iter());
        all.filter_map(|state| Some((self.entity(StableId(state.id()))?, state)))
    }

    pub(crate) fn edit_soft_body(
        &mut self,
        entity: Entity,
        edit: impl FnOnce(&mut SoftBodies, u64) -> Result<(), sinew_soft::Error>,
    ) -> Result<(), Error> {
        let id = self.soft_body(entity)?.id();
        self.with_subsystem(|own: &mut Softs, cx| {
            edit(&mut own.bodies, id).map_err(Error::from).and(cx.refresh(entity))
        })
    }

    pub(crate) fn set_soft_state(&mut self, entity: Entity, state: &SoftState) -> Result<(), Error> {
        let id = self.soft_body(entity)?.id();
        self.with_subsystem(|own: &mut Softs, cx| Ok(own.bodies.set_state(cx.physics_mut(), id, state)?))
    }

    /// Gives a body other colliders. If it is ground that rises, it lifts the soft bodies on it too.
    pub(crate) fn replace_colliders(&mut self, body: BodyId, colliders: &[Collider]) -> Result<(), Error> {
        self.with_subsystem(|own: &mut Softs, cx| Ok(own.bodies.set_colliders(cx.physics_mut(), body, colliders)?))
    }

    /// Pays a rope out at its first node, which must be pinned, at so many m/s from now on. A negative speed reels it in.
    #[doc(alias = "winch")]
    pub fn reel(&mut self, entity: Entity, speed: f32) -> Result<(), Error> {
        self.edit_soft_body(entity, |bodies, id| bodies.reel(id, speed))
    }

    /// Gives each of a soft body's nodes the velocity in m/s that `edit` makes of its number, its position from the centre
    /// of mass and the velocity that it has.
    pub fn set_node_velocities(
        &mut self,
        entity: Entity,
        edit: impl FnMut(usize, Vec3, Vec3) -> Vec3,
    ) -> Result<(), Error> {
        self.edit_soft_body(entity, |bodies, id| bodies.set_velocities(id, edit))
    }

    /// Adds a rigid motion to a soft body's.
    pub(crate) fn add_to_soft_body(
        &mut self,
        entity: Entity,
        Velocity { linear, angular }: Velocity,
    ) -> Result<(), Error> {
        self.set_node_velocities(entity, |_, position, velocity| velocity + linear + angular.cross(position))
    }

    /// Gives a soft body an impulse in N·s, at a point or spread over its mass.
    pub(crate) fn strike_soft_body(
        &mut self,
        entity: Entity,
        impulse: Vec3,
        point: Option<Position>,
    ) -> Result<(), Error> {
        match point {
            Some(point) => self.edit_soft_body(entity, |bodies, id| bodies.apply_impulse_at(id, impulse, point)),
            None => self.add_to_soft_body(
                entity,
                Velocity { linear: impulse / self.soft_body(entity)?.mass(), angular: Vec3::ZERO },
            ),
        }
    }

    /// Gives it an angular impulse in N·m·s. A straight rope cannot take one about itself.
    pub(crate) fn spin_soft_body(&mut self, entity: Entity, impulse: Vec3) -> Result<(), Error> {
        if impulse == Vec3::ZERO {
            return Ok(());
        }
        let nodes = || self.soft_body(entity).into_iter().flat_map(SoftState::nodes);
        let [x, y, z] = Vec3::AXES.map(|axis| nodes().map(|(arm, _, mass)| arm.cross(axis.cross(arm)) * mass).sum());
        self.add_to_soft_body(
            entity,
            Velocity { linear: Vec3::ZERO, angular: Mat3::from_cols(x, y, z).inverse() * impulse },
        )
    }

    /// Strikes each at its nearest node, by less the further that is.
    pub(crate) fn blast_soft_bodies(
        &mut self,
        centre: Position,
        radius: f32,
        impulse: f32,
        filter: &Filter<'_>,
    ) -> Result<(), Error> {
        let blasts = self
            .soft_bodies()
            .filter(|(_, state)| filter.dynamic && state.layers() & filter.mask != 0)
            .filter_map(|(entity, state)| {
                let middle = (state.centre_of_mass().0 - centre.0).as_vec3();
                let nearest =
                    state.nodes().map(|(arm, ..)| middle + arm).min_by(|a, b| a.length().total_cmp(&b.length()))?;
                let (size, point) =
                    (impulse * (1.0 - nearest.length() / radius), Position(centre.0 + nearest.as_dvec3()));
                let most = state.mass() * BLAST_SPEED;
                (nearest.length() < radius)
                    .then(|| (entity, nearest.normalize_or(Vec3::Y) * size.clamp(-most, most), point))
            });
        Vec::from_iter(blasts)
            .into_iter()
            .try_for_each(|(entity, impulse, point)| self.strike_soft_body(entity, impulse, Some(point)))
    }

    /// The first hit of a ray on each soft body, with the node that is nearest to it, in no useful order.
    ///
    /// They count as dynamic bodies. A filter's predicate is not asked about them.
    pub fn cast_ray_at_soft_bodies(
        &self,
        origin: impl Into<Position>,
        direction: impl Into<Vec3>,
        max_distance: f32,
        filter: &Filter<'_>,
    ) -> impl Iterator<Item = (Entity, SoftHit)> {
        let (origin, direction, mask) = (origin.into(), direction.into(), if filter.dynamic { filter.mask } else { 0 });
        let all = self
            .subsystem::<Softs>()
            .into_iter()
            .flat_map(move |own| own.bodies.cast_ray(origin, direction, max_distance, mask));
        all.filter_map(|hit| Some((self.entity(StableId(hit.id))?, hit)))
    }
}

impl From<(Entity, SoftHit)> for Hit {
    fn from((entity, SoftHit { distance, point, normal, element, .. }): (Entity, SoftHit)) -> Self {
        let (precise_point, point, triangle) = (point, point.0.as_vec3(), Some(element as u32));
        Self { entity, collider: 0, joint: None, distance, point, precise_point, normal, triangle, material: 0 }
    }
}

impl<'a> Frame<'a> {
    /// A soft body's vertices at the drawing time. [Its state](Simulation::soft_body) has their triangles.
    pub fn soft_vertices(self, entity: Entity) -> Result<impl ExactSizeIterator<Item = Vec3> + 'a, Error> {
        Ok(self.simulation().soft_body(entity)?.vertices(self.origin(), self.blend()))
    }
}
