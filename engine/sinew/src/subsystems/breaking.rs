//! The `Breakable` component: blows part a body's colliders, and what comes off is spawned.

use hecs::{Entity, EntityBuilder, World};
use serde::{Deserialize, Serialize};
use sinew_core::glam::Vec3;
use sinew_core::{Position, SimState, Stage, Transform};
use sinew_physics::{self as physics, Blow, Body, BodyId, BodyKind, ColliderId, Filter, Fragment};

use super::bodies::{Colliders, show_all};
use crate::{Context, Edit, Error, EventKind, Registration, Scenery, Simulation, StableId, Subsystem, When};

/// Makes a body's colliders pieces, which act as one body until a blow passes the strength of their bonds.
/// [`Collider::fractured`](crate::Collider::fractured) cuts one into many. It turns the body's events on.
#[derive(Debug, Copy, PartialEq, Serialize, Deserialize, SimState)]
#[non_exhaustive]
#[doc(alias("fracture", "destruction"))]
pub struct Breakable {
    /// The impulse that parts two pieces, in N·s for each m² in which they touch.
    pub strength: f32,
}

impl Breakable {
    /// With bonds of that [`strength`](#structfield.strength).
    pub fn new(strength: f32) -> Self {
        Self { strength }
    }
}

/// On an entity that has broken off another: the one that the game spawned, whose frame its colliders are still in.
#[derive(Debug, Copy, PartialEq, Eq, Serialize, Deserialize, SimState)]
pub struct BrokeFrom(pub StableId);

#[derive(Default, SimState, Serialize, Deserialize)]
pub(super) struct Breaking;

impl Subsystem for Breaking {
    const NAME: &str = "sinew/breaking";

    fn register(registration: &mut Registration<Self>) {
        registration.component::<Breakable>("sinew/breakable").unwatched_component::<BrokeFrom>("sinew/broke_from");
        registration.pass(When::After(Stage::Solve), Self::take_hits);
    }

    fn apply(&mut self, cx: &mut Context<'_>, world: &World, edit: &Edit) -> Result<(), Error> {
        let entity = edit.member.entity;
        let Some(Ok(breakable)) = edit.has::<Breakable>().then(|| world.get::<&Breakable>(entity)) else {
            return Ok(());
        };
        Error::unless((0.0..=f32::MAX).contains(&breakable.strength), "a bond's strength", "finite and at least 0")?;
        Error::unless(cx.body_id(entity).is_ok() && !cx.is_walker(entity), "what is breakable", "a rigid body")?;
        let body = cx.body(entity)?;
        if body.events { Ok(()) } else { cx.set_body(entity, body.events(true)) }
    }
}

impl Breaking {
    fn take_hits(&mut self, cx: &mut Context<'_>, world: &mut World) -> Result<(), Error> {
        let mut blows = Vec::new();
        for hit in cx.physics().events().iter().filter(|event| event.kind == physics::EventKind::Hit) {
            for (own, other, sign) in [(hit.a, hit.b, -1.0), (hit.b, hit.a, 1.0)] {
                let member = cx.registry().slot_of_body(own.body).map(|slot| cx.registry().member(slot));
                if let Some(member) = member.filter(|member| world.satisfies::<&Breakable>(member.entity)) {
                    let mut blow =
                        Blow::new(own.index as usize, hit.precise_point(), hit.normal * (sign * hit.impulse));
                    blow.striker = Some(other.body);
                    blows.push((member.id, member.entity, blow));
                }
            }
        }
        blows.sort_by_key(|&(id, ..)| id);
        let mut broken = Vec::<BodyId>::new();
        for own in blows.chunk_by(|a, b| a.0 == b.0) {
            // Where both break, the first has given back what was too much, so the second keeps its own.
            let (mut blows, body) = (Vec::from_iter(own.iter().map(|&(.., blow)| blow)), cx.body_id(own[0].1)?);
            let strikers = blows.iter_mut().filter_map(|blow| blow.striker.as_mut());
            strikers.filter(|striker| broken.contains(striker)).for_each(|striker| *striker = body);
            if cx.part(world, own[0].1, &blows)?.is_some() {
                broken.push(body);
                cx.sync_after_step();
            }
        }
        Ok(())
    }
}

impl Simulation {
    /// Deals a [`Breakable`] body a blow of `impulse`, in N·s, at its piece that is nearest to `point`. Gives the
    /// entities that have broken off, which have joined already.
    pub fn break_at(
        &mut self,
        world: &mut World,
        entity: Entity,
        point: impl Into<Position>,
        impulse: impl Into<Vec3>,
    ) -> Result<Vec<Entity>, Error> {
        self.sync(world)?;
        let (body, point, impulse) = (self.body_id(entity)?, point.into(), impulse.into());
        let is_own = |collider: ColliderId| collider.body == body;
        let nearest = self.physics().closest_point(point, f32::INFINITY, &Filter::new().predicate(&is_own))?;
        let nearest = nearest.filter(|_| world.satisfies::<&Breakable>(entity));
        let piece = nearest.ok_or(Error::Missing { entity, part: "breakable piece" })?.collider.index;
        if self.body(entity)?.kind == BodyKind::Dynamic {
            self.parts().physics.apply_impulse_at(body, impulse, point)?;
            self.note_edit(self.member(entity, "body")?.slot);
        }
        let fragments = self.part(world, entity, &[Blow::new(piece as usize, point, impulse)])?;
        self.sync(world)?;
        Ok(fragments.unwrap_or_default())
    }

    /// `None` if it holds.
    fn part(&mut self, world: &mut World, entity: Entity, blows: &[Blow]) -> Result<Option<Vec<Entity>>, Error> {
        let (member, body, pose) = (self.member(entity, "body")?, self.body_id(entity)?, self.precise_pose(entity)?);
        let Ok(breakable) = world.get::<&Breakable>(entity).map(|it| *it) else { return Ok(None) };
        let Some(fragments) = self.parts().physics.break_body(body, blows, breakable.strength)? else {
            return Ok(None);
        };
        self.note_edit(member.slot);
        show_all(self, member);
        if self.body(entity)?.kind == BodyKind::Dynamic {
            self.set_shown::<Body>(member, true);
            _ = world.remove_one::<Scenery>(entity);
        }
        self.parts().events.add(member.id, EventKind::Broke { entity, fragments: fragments.len() as u32 });

        let source = world.get::<&BrokeFrom>(entity).map_or(BrokeFrom(member.id), |it| *it);
        let spawned = fragments.into_iter().map(|Fragment { body, colliders, .. }| {
            let (mut builder, can_break) = (EntityBuilder::new(), colliders.len() > 1);
            builder.add_bundle((Transform::from(pose.rounded()), Position(pose.position), source));
            builder.add_bundle((body.events(true), Colliders(colliders)));
            if can_break {
                builder.add(breakable);
            }
            world.spawn(builder.build())
        });
        Ok(Some(spawned.collect()))
    }
}
