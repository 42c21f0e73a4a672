//! Paths in a step: followers drive their entities, and cameras and trails move on.

use hecs::{Entity, Without, World};
use sinew_core::{Isometry, Transform, zone};
use sinew_paths::{Camera, Follower, Trail};
use sinew_physics::{BodyId, BodyKind};

use crate::sync::{Link, Posed};
use crate::{Error, Simulation, StableId};

/// A kinematic body that is further than this from its follower, in metres or radians, is put there rather than swept
/// there.
const ASTRAY: f32 = 0.01;
/// A walker that has fallen behind goes this many times its follower's speed, and this many m/s more.
const HASTE: f32 = 1.5;
const CATCH_UP_SPEED: f32 = 1.0;

/// Followers that drive nothing but a transform.
type Bare<'a> = Without<(&'a mut Follower, &'a mut Transform, &'a Link), Posed<'a>>;

/// Where a follower was before a step and is after it, and its speed.
struct Stride {
    from: Isometry,
    to: Isometry,
    speed: f32,
}

fn is_astray(pose: &Isometry, from: &Isometry) -> bool {
    let half_turn = (pose.rotation * from.rotation.conjugate()).xyz().length();
    pose.position.distance(from.position).max(2.0 * half_turn) > ASTRAY
}

fn write(follower: &Follower, transform: &mut Transform) {
    Isometry { position: transform.position, rotation: transform.rotation } = follower.pose_or(transform.rotation);
}

/// Gives the followers that lack one a transform to write.
fn add_transforms(world: &mut World) {
    let lacking = world.query_mut::<Without<Entity, &Transform>>().with::<(&Follower, &Link)>();
    for entity in lacking.into_iter().collect::<Vec<_>>() {
        world.insert_one(entity, Transform::IDENTITY).expect("a query found the entity");
    }
}

/// Brings transforms up to date after their followers have been replaced or shifted.
pub(crate) fn write_transforms(world: &mut World) {
    add_transforms(world);
    world.query_mut::<Bare<'_>>().into_iter().for_each(|(follower, transform, _)| write(follower, transform));
}

/// The same for one entity.
pub(crate) fn write_transform(world: &mut World, entity: Entity) {
    if let Ok((follower, transform, _)) = world.query_one_mut::<Bare<'_>>(entity) {
        write(follower, transform);
    }
}

impl Simulation {
    pub(crate) fn follow_paths(&mut self, world: &mut World) -> Result<(), Error> {
        zone!("paths");
        let seconds = self.clock.hz().recip();
        world.query_mut::<&mut Camera>().with::<&Link>().into_iter().for_each(|camera| camera.step(seconds));
        world.query_mut::<&mut Trail>().with::<&Link>().into_iter().for_each(|trail| trail.step(seconds));
        add_transforms(world);
        let bare = world.query_mut::<Bare<'_>>().into_iter().map(|(follower, transform, _)| (follower, transform));
        Follower::step_all(bare, seconds, write);

        // Bodies wake in the order in which they are moved.
        let mut driven: Vec<(StableId, Entity)> = std::mem::take(&mut self.driven);
        let posed = world.query_mut::<(Entity, &Link)>().with::<(&Follower, Posed<'_>)>();
        driven.extend(posed.into_iter().map(|(entity, link)| (link.id, entity)));
        driven.sort_unstable();
        let outcome = driven.drain(..).try_for_each(|(_, entity)| {
            let follower = world.query_one_mut::<&mut Follower>(entity).expect("a query found the entity");
            self.drive(entity, follower, seconds)
        });
        self.driven = driven;
        outcome
    }

    fn drive(&mut self, entity: Entity, follower: &mut Follower, seconds: f64) -> Result<(), Error> {
        // Its body may have been refused.
        let (Ok(id), Ok(pose)) = (self.id(entity), self.pose(entity)) else { return Ok(()) };
        let body = self.body_id(entity).ok();
        let description = body.map(|body| self.physics.body(body)).transpose()?;
        if description.is_some_and(|body| body.kind == BodyKind::Dynamic || !body.enabled) {
            return Ok(());
        }
        let (had_arrived, from) = (follower.has_arrived(), follower.pose_or(pose.rotation));
        let jumped = follower.step(seconds);
        let stride = Stride { from, to: follower.pose_or(pose.rotation), speed: follower.velocity().length() };
        match body {
            Some(walker) if self.physics.is_walker(walker) => {
                self.cast.figure_mut(id).into_iter().for_each(|figure| figure.placement.rotation = stride.to.rotation);
                self.steer_walker(walker, pose, &stride, seconds as f32)
            }
            // What has stopped may sleep, with all that rests on it.
            _ if had_arrived && !is_astray(&pose, &stride.to) => Ok(()),
            _ if jumped || description.is_some_and(|body| body.kind == BodyKind::Static) => {
                self.teleport(entity, stride.to)
            }
            Some(kinematic) => {
                if is_astray(&pose, &stride.from) {
                    self.teleport(entity, stride.from)?;
                }
                Ok(self.physics.move_to(kinematic, stride.to)?)
            }
            None => {
                if let Some(figure) = self.cast.figure_mut(id) {
                    Isometry { position: figure.placement.position, rotation: figure.placement.rotation } = stride.to;
                }
                Ok(())
            }
        }
    }

    fn steer_walker(&mut self, walker: BodyId, pose: Isometry, stride: &Stride, seconds: f32) -> Result<(), Error> {
        let wanted = (stride.to.position - pose.position).with_y(0.0) / seconds;
        Ok(self.physics.walk(walker, wanted.clamp_length_max(HASTE * stride.speed + CATCH_UP_SPEED))?)
    }
}
