//! A ball and a walking character in a headless Bevy app. `plugin.rs` is the part to copy.

mod plugin;

use std::time::Duration;

use bevy_app::{App, Startup, TaskPoolPlugin};
use bevy_ecs::prelude::*;
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use bevy_transform::TransformPlugin;
use bevy_transform::components::{GlobalTransform, Transform};
use plugin::{Bone, Simulated, Sinew, SinewPlugin};
use sinew::{Body, Character, Collider, Shape, Walker, anim::humanoid};

const FRAMES_PER_SECOND: u32 = 144;
const RADIUS: f32 = 0.25;

#[derive(Component)]
struct Ball;

#[derive(Component)]
struct Head;

fn spawn_level(mut commands: Commands, mut sinew: ResMut<Sinew>) -> Result {
    sinew.world.spawn((sinew::Transform::at(0.0, -0.5, 0.0), Collider::new(Shape::cuboid([50.0, 0.5, 50.0])?)));
    let ball = (sinew::Transform::at(2.0, 3.0, 0.0), Body::dynamic(), Collider::new(Shape::sphere(RADIUS)?));
    commands.spawn((Ball, Simulated(sinew.world.spawn(ball)), Transform::default()));
    Ok(())
}

/// One entity a joint, as Bevy's skinned meshes want.
fn spawn_hero(mut commands: Commands, mut sinew: ResMut<Sinew>) -> Result {
    let model = humanoid::model();
    let character = sinew.world.spawn((Character::new(&model).clip("walk")?.root_motion(true), Walker::new()));
    let root = commands.spawn((Simulated(character), Transform::default())).id();
    let mut bones = Vec::new();
    for joint in 0..model.skeleton().joint_count() {
        let parent = model.skeleton().parent(joint).map_or(root, |parent| bones[parent]);
        bones.push(commands.spawn((Bone { character, joint }, Transform::default(), ChildOf(parent))).id());
    }
    commands.entity(bones[model.skeleton().joint("head")?]).insert(Head);
    Ok(())
}

fn main() -> Result {
    let mut app = App::new();
    app.add_plugins((TaskPoolPlugin::default(), TimePlugin, TransformPlugin, SinewPlugin))
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / FRAMES_PER_SECOND))
        .add_systems(Startup, (spawn_level, spawn_hero));
    (0..2 * FRAMES_PER_SECOND).for_each(|_| app.update());

    let world = app.world_mut();
    let ball = world.query_filtered::<&GlobalTransform, With<Ball>>().single(world)?.translation();
    let head = world.query_filtered::<&GlobalTransform, With<Head>>().single(world)?.translation();
    assert!((ball.y - RADIUS).abs() < 0.005, "the ball should rest on the floor, but is at {ball}");
    // Two seconds at 1.4 m/s.
    assert!((head.z - 2.8).abs() < 0.2 && head.y > 1.4, "the head is at {head}");
    println!("Bevy has the ball at {ball:.2} and the head at {head:.2}");
    Ok(())
}
