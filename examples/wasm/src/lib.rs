//! Sinew as a WebAssembly module with no imports. `run.mjs` calls it.

use sinew::{
    Body, Character, Collider, Error, FixedClock, Shape, Simulation, Transform, Workers, anim::humanoid, hecs,
};

fn drop_ball(radius: f32, steps: u32) -> Result<f32, Error> {
    let (mut world, mut sim) = (hecs::World::new(), Simulation::with(FixedClock::new(60.0)?, Workers::serial()));
    world.spawn((Transform::at(0.0, -0.5, 0.0), Collider::new(Shape::cuboid([50.0, 0.5, 50.0])?)));
    world.spawn((Character::new(&humanoid::model()).clip("walk")?.foot_ik(true),));
    let ball = world.spawn((Transform::at(2.0, 2.0, 0.0), Body::dynamic(), Collider::new(Shape::sphere(radius)?)));
    for _ in 0..steps {
        sim.advance(&mut world, 1.0 / 60.0)?;
    }
    Ok(sim.pose(ball)?.position.y)
}

/// The height of a ball that is dropped on a floor, or NaN if its radius is refused.
// SAFETY: no other symbol in the module has this name.
#[unsafe(no_mangle)]
pub extern "C" fn ball_height(radius: f32, steps: u32) -> f32 {
    drop_ball(radius, steps).unwrap_or(f32::NAN)
}
