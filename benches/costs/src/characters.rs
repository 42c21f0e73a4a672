//! Ragdolls, hit boxes and crowds.

use sinew::anim::humanoid;
use sinew::glam::Vec3;
use sinew::{Character, Collider, Error, Mode, Shape, StableId, Transform};

use crate::rigid::place;
use crate::{Times, least, new_game, seconds};

const ROUNDS: usize = 30;

fn walker() -> Result<Character, Error> {
    Character::new(&humanoid::model()).clip("walk")
}

pub fn respawn() -> Times {
    let (figure, mut games) = (walker()?.ragdoll(Mode::Limp), [new_game(), new_game()]);
    games[0].0.spawn((Transform::at(9.0, 0.0, 0.0), figure.clone()));
    least(ROUNDS, |case| {
        let (world, sim) = &mut games[case];
        let entity = world.spawn((figure.clone(),));
        let time = seconds(|| sim.sync(world));
        world.despawn(entity).expect("it has just been spawned");
        sim.step(world).and(time)
    })
}

/// The first query after a step, which makes the tree, is among them.
pub fn hit_boxes() -> Times {
    const RAYS: usize = 1000;
    let figure = walker()?.hit_boxes(8);
    let mut games = [100, 2500].map(|count| {
        let (mut world, sim) = new_game();
        world.extend((0..count).map(|index| (Transform::from_position(place(index, 2.0)), figure.clone())));
        (world, sim)
    });
    least(ROUNDS, |case| {
        let (world, sim) = &mut games[case];
        sim.step(world)?;
        let shoot = |ray| sim.cast_ray_at_bones(place(ray % 100, 2.0) + 5.0 * Vec3::Y, Vec3::NEG_Y, 9.0, 3).map(drop);
        Ok(seconds(|| (0..RAYS).try_for_each(shoot))? / RAYS as f64)
    })
}

pub fn mixed_crowd() -> Times {
    const COUNT: usize = 512;
    let figures = [walker()?, walker()?.ragdoll(Mode::Animated)];
    let mut games = [COUNT / 2, 1].map(|run| {
        let (mut world, sim) = new_game();
        let member =
            |id| (StableId(id as u64), Transform::from_position(place(id, 3.0)), figures[id / run % 2].clone());
        world.extend((0..COUNT).map(member));
        (world, sim)
    });
    least(ROUNDS, |case| {
        let (world, sim) = &mut games[case];
        seconds(|| sim.step(world))
    })
}

/// Each is timed over a whole second, which holds every phase of the stride and of the decisions.
pub fn balance() -> Times {
    const STEPS: usize = 60;
    let (figure, floor) = (walker()?.root_motion(true), Collider::new(Shape::cuboid([400.0, 0.5, 400.0])?));
    let mut games = [Mode::Powered, Mode::Balanced].map(|mode| {
        let (mut world, sim) = new_game();
        world.spawn((Transform::at(0.0, -0.5, 0.0), floor.clone()));
        let place = |index: usize| Transform::at((index % 10) as f32 * 8.0, 0.0, (index / 10) as f32 * 8.0);
        world.extend((0..100).map(|index| (place(index), figure.clone().progress(index as f32 / 100.0).ragdoll(mode))));
        (world, sim)
    });
    least(ROUNDS / 3, |case| {
        let (world, sim) = &mut games[case];
        Ok(seconds(|| (0..STEPS).try_for_each(|_| sim.step(world)))? / STEPS as f64)
    })
}
