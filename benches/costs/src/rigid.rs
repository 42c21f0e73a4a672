//! Snapshots, joints and terrain.

use sinew::glam::Vec3;
use sinew::physics::{BodyId, JointId, Physics};
use sinew::{Body, Collider, Error, Filter, Joint, Motor, Random, Scenery, Shape, Snapshot, Transform, Workers};

use crate::{Times, least, new_game, seconds};

const STEP: f32 = 1.0 / 60.0;
const ROUNDS: usize = 40;

/// On a grid of 100 columns.
pub fn place(index: usize, spacing: f32) -> Vec3 {
    Vec3::new((index % 100) as f32, 0.0, (index / 100) as f32) * spacing
}

pub fn rollback() -> Times {
    let cube = Collider::new(Shape::cuboid([0.5; 3])?);
    let mut games = [1000, 100_000].map(|tiles| {
        let (mut world, sim) = new_game();
        world.extend((0..tiles).map(|tile| (Transform::from_position(place(tile, 1.0)), cube.clone(), Scenery)));
        let on_top = |index| Transform::from_position(place(index, 0.98) + Vec3::new(0.0, 1.0, (index % 5 * 2) as f32));
        world.extend((0..100).map(|index| (on_top(index), Body::dynamic().can_sleep(false), cube.clone(), 0u32)));
        (world, sim, Snapshot::default())
    });
    games.iter_mut().try_for_each(|(_, sim, _)| sim.register::<u32>("health"))?;
    least(ROUNDS, |case| {
        let (world, sim, saved) = &mut games[case];
        sim.step(world)?;
        let saving = seconds(|| sim.save(world, saved))?;
        sim.step(world)?;
        Ok(saving + seconds(|| sim.restore(world, saved))?)
    })
}

fn pendulum(index: usize) -> Joint {
    Joint::hinge(place(index, 3.0) + Vec3::Y, Vec3::X).motor(Motor::speed(0.0).max_force(1.0))
}

/// A step of 10,000 pendulums after `edit`, which is given one that it has not had before.
fn among_pendulums(edit: impl Fn(&mut Physics, usize, BodyId, JointId) -> Result<(), Error>) -> Times {
    const STRIDE: usize = 241;
    let (mut physics, mut workers, ball) = (Physics::new(), Workers::serial(), Shape::sphere(0.3)?);
    let mut chosen = Vec::new();
    for index in 0..10_000 {
        let may_sleep = index % STRIDE == 0;
        let bob = physics.add_body(place(index, 3.0), Body::dynamic().can_sleep(may_sleep), [ball.clone()])?;
        let joint = physics.add_joint(None, bob, pendulum(index))?;
        chosen.extend(may_sleep.then_some((index, bob, joint)));
    }
    (0..60).try_for_each(|_| physics.step(&mut workers, STEP).map(drop))?;
    least(ROUNDS, |case| {
        if let Some((index, bob, joint)) = chosen.pop_if(|_| case == 1) {
            edit(&mut physics, index, bob, joint)?;
        }
        seconds(|| physics.step(&mut workers, STEP))
    })
}

pub fn joint_edit() -> Times {
    among_pendulums(|physics, index, bob, joint| {
        physics.remove_joint(joint)?;
        Ok(physics.add_joint(None, bob, pendulum(index)).map(drop)?)
    })
}

pub fn motor_edit() -> Times {
    among_pendulums(|physics, _, _, joint| Ok(physics.set_motor(joint, Motor::speed(1.0).max_force(5.0))?))
}

pub fn waking() -> Times {
    among_pendulums(|physics, _, bob, _| Ok(physics.set_velocity(bob, Vec3::Z)?))
}

pub fn removal() -> Times {
    least(5, |case| {
        let (mut physics, count, slab) = (Physics::new(), [1000, 10_000][case], Shape::cuboid([0.5, 1.0, 0.05])?);
        let level = physics.add_body([0.0, -2.0, 0.0], Body::fixed(), [Shape::cuboid([400.0, 0.9, 400.0])?])?;
        let mut doors = Vec::new();
        for index in 0..count {
            doors.push(physics.add_body(place(index, 3.0), Body::dynamic(), [slab.clone()])?);
            physics.add_joint(level, doors[index], Joint::hinge(place(index, 3.0), Vec3::Y))?;
        }
        physics.step(&mut Workers::serial(), STEP)?;
        Ok(seconds(|| doors.iter().try_for_each(|&door| physics.remove_body(door)))? / count as f64)
    })
}

pub fn heightfield_ray() -> Times {
    const RAYS: usize = 200;
    let mut worlds = Vec::new();
    for cells in [128, 2048] {
        let (mut physics, mut random) = (Physics::new(), Random::new(1));
        let mut heights = Vec::from_iter((0..(cells + 1) * (cells + 1)).map(|_| random.between(0.0, 1.0)));
        // A peak, so that the rays pass through the field's box.
        heights[cells] = 50.0;
        physics.add_body(Vec3::ZERO, Body::fixed(), [Shape::heightfield(&heights, cells + 1, [1000.0; 2])?])?;
        worlds.push(physics);
    }
    least(ROUNDS, |case| {
        let mut random = Random::new(2);
        let cast = |_| {
            let way = random.direction().with_y(0.0).normalize();
            worlds[case].cast_ray(2.0 * Vec3::Y - 450.0 * way, way, 900.0, &Filter::new()).map(drop)
        };
        Ok(seconds(|| (0..RAYS).try_for_each(cast))? / RAYS as f64)
    })
}
