//! What the ECS layer adds to the physics and animation under it.

use sinew::anim::humanoid;
use sinew::glam::Vec3;
use sinew::hecs::{DynamicBundle, World};
use sinew::physics::Physics;
use sinew::{Body, Character, Collider, Connection, Error, Joint, Mode, Scenery, Shape, Simulation, Snapshot};
use sinew::{Transform, Velocity, Walker, Workers};

use crate::rigid::place;
use crate::{Times, least, new_game, seconds};

const STEP: f32 = 1.0 / 60.0;
const ROUNDS: usize = 15;
/// Steps in one timing.
const STEPS: usize = 30;

/// A thousand boxes that have fallen into a heap and are still awake.
fn heap(scenery: usize) -> Result<(World, Simulation, Snapshot), Error> {
    let ((mut world, mut sim), mut saved) = (new_game(), Snapshot::default());
    let cube = Collider::new(Shape::cuboid([0.5; 3])?);
    world.spawn((Transform::at(0.0, -0.5, 0.0), Collider::new(Shape::cuboid([99.0, 0.5, 99.0])?)));
    for index in 0..1000 {
        let [x, y, z] = [index % 10, index / 100, index / 10 % 10].map(|cell| cell as f32);
        let at = Transform::at(1.3 * x + 0.3 * y, 0.6 + 1.2 * y, 1.3 * z + 0.2 * y);
        world.spawn((at, Body::dynamic().can_sleep(false), cube.clone()));
    }
    sim.sync(&mut world)?;
    let aside = |index| Transform::from_position(place(index, 1.5) + Vec3::X * 200.0);
    world.extend((0..scenery).map(|index| (aside(index), cube.clone(), Scenery)));
    (0..120).try_for_each(|_| sim.step(&mut world))?;
    sim.save(&mut world, &mut saved)?;
    Ok((world, sim, saved))
}

fn replay((world, sim, saved): &mut (World, Simulation, Snapshot)) -> Result<f64, Error> {
    sim.restore(world, saved)?;
    Ok(seconds(|| (0..STEPS).try_for_each(|_| sim.step(world)))? / STEPS as f64)
}

pub fn overhead() -> Times {
    let (mut game, mut workers) = (heap(0)?, Workers::serial());
    let (mut bare, mut start) = (game.2.physics(), sinew::physics::Snapshot::default());
    Physics::save(&bare, &mut start);
    least(ROUNDS, |case| match case {
        0 => {
            bare.restore(&start);
            Ok(seconds(|| (0..STEPS).try_for_each(|_| bare.step(&mut workers, STEP).map(drop)))? / STEPS as f64)
        }
        _ => replay(&mut game),
    })
}

pub fn scenery() -> Times {
    let mut games = [heap(0)?, heap(100_000)?];
    least(ROUNDS, |case| replay(&mut games[case]))
}

pub fn armour() -> Times {
    let ((mut world, mut sim), model) = (new_game(), humanoid::model());
    let character = Character::new(&model).clip("walk")?.skin(true).ragdoll(Mode::Powered);
    let all = Vec::from_iter(
        (0..32).map(|index| world.spawn((Transform::from_position(place(index, 2.0)), character.clone()))),
    );
    let suit = model.keeping_parts(|_| true);
    least(ROUNDS, |case| {
        world.get::<&mut Character>(all[0]).expect("it was spawned").worn = vec![suit.clone(); case];
        seconds(|| sim.advance(&mut world, STEP).map(drop))
    })
}

/// The seconds that a sync with nothing to do takes for each of so many entities.
fn watching<B: DynamicBundle>(count: usize, entity: impl Fn(&mut World, Transform) -> B) -> Result<f64, Error> {
    let (mut world, mut sim) = new_game();
    for index in 0..count {
        let components = entity(&mut world, Transform::from_position(place(index, 3.0)));
        world.spawn(components);
    }
    sim.sync(&mut world)?;
    let [time, _] = least(4 * ROUNDS, |_| seconds(|| sim.sync(&mut world)))?;
    Ok(time / f64::from(world.len()))
}

/// Each kind of entity with the seconds that watching one takes, and the most that it may, in nanoseconds.
pub fn watched() -> Result<Vec<(&'static str, f64, f64)>, Error> {
    let cube = Collider::new(Shape::cuboid([0.5; 3])?);
    let [walk, run] = ["walk", "run"].map(|name| humanoid::model().clip_named(name));
    let character =
        Character::new(&humanoid::model()).graph(&sinew::Graph::blend_1d("speed", &[(1.0, &walk?), (3.0, &run?)])?);
    let pendulum = |world: &mut World, at: Transform| {
        let bob = world.spawn((at, Body::dynamic(), cube.clone()));
        (Connection::to_world(bob, Joint::ball(at.position + Vec3::Y)),)
    };
    Ok(vec![
        ("10,000 static colliders", watching(10_000, |_, at| (at, cube.clone()))?, 4.0),
        ("100,000 static colliders", watching(100_000, |_, at| (at, cube.clone()))?, 4.0),
        (
            "10,000 bodies with a `Velocity`",
            watching(10_000, |_, at| (at, Body::dynamic(), cube.clone(), Velocity::default()))?,
            15.0,
        ),
        ("10,000 bodies and 10,000 joints", watching(10_000, pendulum)?, 15.0),
        ("10,000 walkers", watching(10_000, |_, at| (at, Walker::new()))?, 15.0),
        ("2,000 characters with walkers", watching(2000, |_, at| (at, character.clone(), Walker::new()))?, 15.0),
    ])
}
