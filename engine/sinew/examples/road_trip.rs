//! A driver tows a trailer under a barrier that gears lift, follows a road, and is thrown out at its end.

use sinew::anim::humanoid;
use sinew::glam::Vec3;
use sinew::hecs::World;
use sinew::{Attachment, Body, Character, Collider, Connection, Drive, Error, EventKind, Follower, Joint, Mechanism};
use sinew::{Mode, Motor, Path, Seat, Shape, Simulation, Timing, Transform, Vehicle, VehicleKind};

fn block(half_extents: [f32; 3]) -> Result<Collider, Error> {
    Ok(Collider::new(Shape::cuboid(half_extents)?))
}

/// A small motor raises its arm through a gear of 1 to 20.
fn barrier(world: &mut World, z: f32) -> Result<(), Error> {
    let arm = world.spawn((Transform::at(0.0, 1.0, z), Body::dynamic().mass(30.0), block([2.5, 0.05, 0.05])?));
    let pinion = world.spawn((Transform::at(-3.5, 1.0, z), Body::dynamic().mass(5.0), block([0.2; 3])?));
    let motor = Motor::speed(20.0).max_force(60.0);
    let drive = world.spawn((Connection::to_world(pinion, Joint::hinge([-3.5, 1.0, z], Vec3::Z).motor(motor)),));
    let pivot = world.spawn((Connection::to_world(arm, Joint::hinge([-2.5, 1.0, z], Vec3::Z).limits(0.0, 1.5)),));
    world.spawn((Mechanism::coupling(drive, pivot, 0.05),));
    Ok(())
}

fn main() -> Result<(), Error> {
    let (mut world, mut sim) = (World::new(), Simulation::new());
    world.spawn((Transform::at(0.0, -0.5, 0.0), block([300.0, 0.5, 300.0])?));
    world.spawn((Transform::at(20.0, 0.4, 190.0), block([30.0, 0.4, 0.5])?));
    barrier(&mut world, 15.0)?;

    let road = Path::through(&[0.0, 0.0, 10.0, 20.0, 20.0, 20.0].iter().zip(0..).map(waypoint).collect::<Vec<_>>())?;
    let (body, follower) = (Body::dynamic().mass(1300.0), Follower::new(&road, Timing::speed(12.0))?);
    let car = world.spawn((Transform::at(0.0, 0.55, 0.0), body, block([0.9, 0.2, 2.0])?, Vehicle::car(), follower));
    let (body, vehicle) = (Body::dynamic().mass(400.0), Vehicle::new(VehicleKind::Trailer));
    let trailer = world.spawn((Transform::at(0.0, 0.45, -4.5), body, block([0.8, 0.2, 1.3])?, vehicle));
    world.spawn((Connection::new(car, trailer, Joint::ball([0.0, 0.45, -2.3])),));
    let person = Character::new(&humanoid::model()).clip("idle")?.ragdoll(Mode::Animated);
    let driver = world.spawn((person, Attachment::to(car), Seat::driver()));

    let mut was_thrown = false;
    for step in 0..1200 {
        sim.step(&mut world)?;
        // The player takes over on the last straight.
        if sim.pose(car)?.position.z > 120.0 && world.remove_one::<Follower>(car).is_ok() {
            sim.drive(car, Drive::default().throttle(1.0))?;
        }
        if sim.events().iter().any(|event| matches!(event.kind, EventKind::ThrownOut { .. })) {
            sim.drive(car, Drive::default().brake(1.0))?;
            was_thrown = true;
        }
        if step % 120 == 0 {
            let state = sim.vehicle(car)?;
            println!("{:5.1} m/s in gear {}, at {:4.0} rad/s", state.speed(), state.gear(), state.engine_speed());
        }
    }
    let flight = sim.pose(driver)?.position.distance(sim.pose(car)?.position);
    println!("the driver ends {flight:.0} m from the car");
    assert!(was_thrown && flight > 5.0);
    Ok(())
}

/// They lie 30 m apart along Z.
fn waypoint((&x, index): (&f32, u8)) -> Vec3 {
    Vec3::new(x, 0.55, 30.0 * f32::from(index))
}
