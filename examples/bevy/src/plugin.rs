//! Steps Sinew from Bevy's fixed tick, and writes Bevy's transforms in every frame.

use bevy_app::{App, FixedUpdate, Plugin, PostUpdate};
use bevy_ecs::prelude::*;
use bevy_time::{Fixed, Time};
use bevy_transform::TransformSystems;
use bevy_transform::components::Transform;
use sinew::{Simulation, hecs};

/// The simulation, and the hecs world that holds what it simulates.
#[derive(Resource, Default)]
pub struct Sinew {
    pub world: hecs::World,
    pub sim: Simulation,
}

/// On a Bevy entity: the body or character that it shows.
#[derive(Component)]
pub struct Simulated(pub hecs::Entity);

/// On a Bevy entity: the joint of a character that it shows, relative to its parent.
#[derive(Component)]
pub struct Bone {
    pub character: hecs::Entity,
    pub joint: usize,
}

pub struct SinewPlugin;

impl Plugin for SinewPlugin {
    fn build(&self, app: &mut App) {
        let sinew = Sinew::default();
        app.insert_resource(Time::<Fixed>::from_hz(sinew.sim.clock().hz()))
            .insert_resource(sinew)
            .add_systems(FixedUpdate, step)
            .add_systems(PostUpdate, write_transforms.before(TransformSystems::Propagate))
            .add_observer(despawn_with_its_entity);
    }
}

fn step(sinew: ResMut<Sinew>) -> Result {
    let Sinew { world, sim } = sinew.into_inner();
    Ok(sim.step(world)?)
}

fn despawn_with_its_entity(
    removed: On<Remove, Simulated>,
    shown: Query<&Simulated>,
    mut sinew: ResMut<Sinew>,
) -> Result {
    Ok(sinew.world.despawn(shown.get(removed.entity)?.0)?)
}

/// Bevy has another version of glam, so values cross as arrays.
fn to_bevy(transform: sinew::Transform) -> Transform {
    Transform {
        translation: transform.position.to_array().into(),
        rotation: bevy_math::Quat::from_array(transform.rotation.to_array()),
        scale: transform.scale.to_array().into(),
    }
}

fn write_transforms(
    sinew: ResMut<Sinew>,
    time: Res<Time>,
    fixed: Res<Time<Fixed>>,
    mut roots: Query<(&Simulated, &mut Transform), Without<Bone>>,
    mut bones: Query<(&Bone, &mut Transform)>,
) -> Result {
    let Sinew { world, sim } = sinew.into_inner();
    sim.sync(world)?;
    let frame = sim.present(world, fixed.overstep_fraction(), time.delta_secs())?;
    for (simulated, mut transform) in &mut roots {
        let drawn = to_bevy(frame.pose(simulated.0)?.into()).with_scale(transform.scale);
        transform.set_if_neq(drawn);
    }
    for (bone, mut transform) in &mut bones {
        *transform = to_bevy(frame.character(bone.character)?.local_pose().get(bone.joint));
    }
    Ok(())
}
