//! Paths in a step: followers drive their entities, and cameras and trails move on.

pub(super) mod layers;

use std::collections::HashMap;

use hecs::{Entity, Without, World};
use serde::{Deserialize, Serialize};
use sinew_core::{DIsometry, Isometry, Position, SimState, Stage, Transform, zone};
use sinew_paths::{Camera, Follower, Trail};
use sinew_physics::{BodyId, BodyKind};

use super::characters::Characters;
use super::navigation::Navigation;
use crate::debug::Layer;
use crate::host::{Link, Posed};
use crate::{Context, Edit, Error, Registration, Scratch, StableId, Subsystem, When};

/// A kinematic body that is further than this from its follower, in metres or radians, is put there rather than swept
/// there.
const ASTRAY: f32 = 0.01;
/// A walker that has fallen behind goes this many times its follower's speed, and this many m/s more.
const HASTE: f32 = 1.5;
const CATCH_UP_SPEED: f32 = 1.0;

/// Followers that drive nothing but a transform.
type Bare<'a> = Without<(&'a mut Follower, &'a mut Transform, &'a Link), &'a Posed>;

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

/// Brings a transform up to date after its follower has been replaced.
pub(super) fn write_transform(world: &mut World, entity: Entity) {
    if let Ok((follower, transform, _)) = world.query_one_mut::<Bare<'_>>(entity) {
        write(follower, transform);
    }
}

/// A file gives each follower a path of its own. This has equal ones share their tables again.
fn share_paths(followers: &mut [(StableId, Follower)]) {
    let mut paths = HashMap::new();
    for (_, follower) in followers {
        let first = paths.entry(follower.path().content_hash()).or_insert_with(|| follower.path().clone());
        follower.set_path(first);
    }
}

/// Followers, cameras and trails hold their own state.
#[derive(Default, SimState, Serialize, Deserialize)]
pub(super) struct Paths {
    /// The bodies, walkers and characters that follow paths.
    #[serde(skip)]
    driven: Scratch<Vec<(StableId, Entity)>>,
}

impl Subsystem for Paths {
    const NAME: &str = "sinew/paths";

    fn register(registration: &mut Registration<Self>) {
        registration.loaded_component(Self::FOLLOWER, share_paths);
        registration.unwatched_component::<Camera>(Self::CAMERA).unwatched_component::<Trail>(Self::TRAIL);
        registration.pass(When::Before(Stage::Control), Self::follow);
        registration.layer(Layer::PATHS).layer(Layer::FOLLOWERS).layer(Layer::TRAILS);
    }

    /// An entity that is not told where to start starts on its path.
    fn check(&mut self, _: &mut Context<'_>, world: &World, edit: &mut Edit) -> Result<(), Error> {
        if edit.has::<Follower>()
            && !edit.has::<Transform>()
            && let Ok(follower) = world.get::<&Follower>(edit.member.entity)
        {
            edit.transform = follower.pose_or(Default::default()).into();
            let position = world.get::<&Position>(edit.member.entity).map_or(edit.transform.position.into(), |it| *it);
            edit.pose = DIsometry::new(position.0, edit.transform.rotation);
        }
        Ok(())
    }
}

impl Paths {
    pub const FOLLOWER: &str = "sinew/follower";
    pub const CAMERA: &str = "sinew/camera";
    pub const TRAIL: &str = "sinew/trail";

    fn follow(&mut self, cx: &mut Context<'_>, world: &mut World) -> Result<(), Error> {
        zone!("paths");
        let seconds = cx.clock().hz().recip();
        world.query_mut::<&mut Camera>().with::<&Link>().into_iter().for_each(|camera| camera.step(seconds));
        world.query_mut::<&mut Trail>().with::<&Link>().into_iter().for_each(|trail| trail.step(seconds));
        add_transforms(world);
        let bare = world.query_mut::<Bare<'_>>().into_iter().map(|(follower, transform, _)| (follower, transform));
        Follower::step_all(bare, seconds, write);

        // Bodies wake in the order in which they are moved.
        let driven = &mut *self.driven;
        let posed = world.query_mut::<(Entity, &Link)>().with::<(&Follower, &Posed)>();
        driven.extend(posed.into_iter().map(|(entity, link)| (link.id, entity)));
        driven.sort_unstable();
        driven.drain(..).try_for_each(|(_, entity)| {
            let follower = world.query_one_mut::<&mut Follower>(entity).expect("a query found the entity");
            Self::drive(cx, entity, follower, seconds)
        })
    }

    fn drive(cx: &mut Context<'_>, entity: Entity, follower: &mut Follower, seconds: f64) -> Result<(), Error> {
        let (Ok(id), Ok(pose)) = (cx.id(entity), cx.pose(entity)) else { return Ok(()) };
        let body = cx.body_id(entity).ok();
        let description = body.map(|body| cx.physics().body(body)).transpose()?;
        if description.is_some_and(|body| body.kind == BodyKind::Dynamic) && cx.vehicle(entity).is_ok() {
            return super::vehicles::follow(cx, entity, follower, seconds);
        }
        if description.is_some_and(|body| body.kind == BodyKind::Dynamic || !body.enabled) {
            return Ok(());
        }
        let facing = cx.facing_of_model(entity).unwrap_or_default();
        let place = |follower: &Follower| {
            let Isometry { position, rotation } = follower.pose_or(pose.rotation * facing);
            Isometry { position, rotation: rotation * facing.conjugate() }
        };
        let (had_arrived, from) = (follower.has_arrived(), place(follower));
        let jumped = follower.step(seconds);
        let stride = Stride { from, to: place(follower), speed: follower.velocity().length() };
        match body {
            Some(walker) if cx.physics().is_walker(walker) => {
                cx.subsystem_mut::<Characters>().edit_pose(id, |pose| pose.rotation = stride.to.rotation);
                Self::steer_walker(cx, walker, pose, &stride, seconds as f32)
            }
            // What has stopped may sleep, with all that rests on it.
            _ if had_arrived && !is_astray(&pose, &stride.to) => Ok(()),
            _ if jumped || description.is_some_and(|body| body.kind == BodyKind::Static) => {
                cx.teleport(entity, stride.to)
            }
            Some(kinematic) => {
                if is_astray(&pose, &stride.from) {
                    cx.teleport(entity, stride.from)?;
                }
                Ok(cx.physics_mut().move_to(kinematic, stride.to)?)
            }
            None => {
                cx.subsystem_mut::<Characters>().edit_pose(id, |pose| *pose = stride.to.into());
                Ok(())
            }
        }
    }

    fn steer_walker(
        cx: &mut Context<'_>,
        walker: BodyId,
        pose: Isometry,
        stride: &Stride,
        seconds: f32,
    ) -> Result<(), Error> {
        let speed = HASTE * stride.speed + CATCH_UP_SPEED;
        if cx.with_subsystem(|crowd: &mut Navigation, cx| crowd.lead(cx, walker, stride.to.position.into(), speed))? {
            return Ok(());
        }
        let wanted = (stride.to.position - pose.position).with_y(0.0) / seconds;
        Ok(cx.physics_mut().walk(walker, wanted.clamp_length_max(speed))?)
    }
}
