use sinew::glam::{Vec3, Vec3Swizzles};
use sinew::hecs::World;
use sinew::paths::Facing;
use sinew::{Body, Collider, Follower, Path, Shape, Simulation, Snapshot, Timing, Transform};
use sinew_sim::Scene;

use crate::support::{FLOOR, assert_near, body, play, scene, state_after};

const BEND: &str = "[[paths]]\nname = 'bend'\npoints = [[0, 0, 0], [4, 0, 1], [7, 0, 5], [8, 0, 10]]\n";

#[test]
fn two_hundred_units_arrive_in_one_step_without_touching_an_obstacle() {
    let scene = Scene::load("formation").unwrap();
    let mut playing = play(&scene, 0);
    let units: Vec<_> = (0..200).map(|index| playing.entity(&format!("unit{index}")).unwrap()).collect();
    let mut last_moved = vec![0; units.len()];
    for step in 1..=scene.steps() {
        let before: Vec<Vec3> = units.iter().map(|&unit| playing.sim.pose(unit).unwrap().position).collect();
        playing.step(scene.steps()).unwrap();
        for (index, &unit) in units.iter().enumerate() {
            let position = playing.sim.pose(unit).unwrap().position;
            last_moved[index] = if position == before[index] { last_moved[index] } else { step };
            let place = position + Vec3::Y;
            let near = playing.sim.physics().closest_point(place, 0.3, &sinew::Filter::new()).unwrap();
            assert!(near.is_none(), "unit {index} at {position} in step {step}");
        }
    }
    assert!(last_moved[0] < scene.steps() && last_moved.iter().all(|&step| step == last_moved[0]));
    let end = |index: usize| playing.sim.pose(units[index]).unwrap().position.xz();
    assert_near(end(0).distance(end(19)), 19.0 * 1.2, 1e-3);
    assert!(playing.sim.pose(playing.entity("crate").unwrap()).unwrap().position.y > 8.0, "it rode the lift");
}

#[test]
fn a_kinematic_follower_carries_and_pushes_and_then_sleeps() {
    let slab = body("slab", "{ type = 'box', half_extents = [1, 0.25, 1] }", "kind = 'kinematic'");
    let (rider, ahead) =
        (body("rider", "cube", "position = [0, 1, 0]"), body("ahead", "cube", "position = [3, 0.5, 0]"));
    let text = format!(
        "paths = [{{ name = 'line', points = [[0, 0.25, 0], [6, 0.25, 0]] }}]
        followers = [{{ target = 'slab', path = 'line', seconds = 6, ease = 'in_out' }}]\n{FLOOR}{slab}{rider}{ahead}"
    );
    let rider = state_after(&text, 480, "rider");
    assert!(rider.pose.position.distance(Vec3::new(6.0, 1.0, 0.0)) < 0.02 && rider.asleep, "{rider:?}");
    assert!(state_after(&text, 480, "ahead").pose.position.x > 7.49);
}

#[test]
fn a_walker_keeps_to_its_path_and_stops_at_the_end() {
    let text = format!(
        "walkers = [{{ name = 'it' }}]\nfollowers = [{{ target = 'it', path = 'bend', speed = 2 }}]\n{BEND}{FLOOR}"
    );
    let scene = scene(&text);
    let (_, path) = scene.paths(0).next().unwrap();
    for (steps, distance) in [(180, 6.0), (600, path.length())] {
        assert_near(
            state_after(&text, steps, "it").pose.position.xz().distance(path.position(distance).xz()),
            0.0,
            0.005,
        );
    }
}

#[test]
fn the_jump_of_an_open_loop_strikes_nothing() {
    let text = format!(
        "gravity = [0, 0, 0]\nfollowers = [{{ target = 'it', path = 'bend', seconds = 1, repeat = 'loop' }}]\n{BEND}{}{}",
        body("it", "ball", "kind = 'kinematic'"),
        body("bystander", "ball", "position = [4, 0, 5]"),
    );
    assert_eq!(state_after(&text, 150, "bystander").pose.position, Vec3::new(4.0, 0.0, 5.0));
}

#[test]
fn followers_survive_a_despawn_a_file_and_a_shift_of_origin() {
    let path = Path::through(&[[0.0, 0.0, 0.0], [4.0, 1.0, 0.0], [4.0, 2.0, 5.0]]).unwrap();
    let follower = Follower::new(&path, Timing::speed(1.0)).unwrap().facing(Facing::Along);
    let (mut world, mut sim, mut saved) = (World::new(), Simulation::new(), Snapshot::default());
    let bare = world.spawn((follower.clone(),));
    let solid = world.spawn((follower, Body::kinematic(), Collider::new(Shape::sphere(0.5).unwrap())));
    let run = |sim: &mut Simulation, world: &mut World| {
        (0..60).for_each(|_| sim.step(world).unwrap());
        sim.hash(world).unwrap()
    };
    let early = run(&mut sim, &mut world);
    sim.save(&mut world, &mut saved).unwrap();
    let (id, late) = (sim.id(bare).unwrap(), run(&mut sim, &mut world));
    assert_ne!(early, late);

    world.despawn(bare).unwrap();
    sim.restore(&mut world, &Snapshot::from_bytes(&saved.to_bytes()).unwrap()).unwrap();
    let bare = sim.entity(id).unwrap();
    let position = |world: &World, entity| world.get::<&Transform>(entity).unwrap().position;
    assert_near(position(&world, bare).distance(path.position(1.0)), 0.0, 1e-3);
    assert_eq!(run(&mut sim, &mut world), late);

    sim.shift_origin(&mut world, [100.0, 0.0, 0.0]).unwrap();
    run(&mut sim, &mut world);
    for entity in [bare, solid] {
        assert_near(position(&world, entity).distance(path.position(3.0) - Vec3::X * 100.0), 0.0, 1e-3);
    }
}

#[test]
fn mistakes_are_placed_and_explained() {
    let ball = body("ball", "ball", "");
    for (text, words) in [
        ("paths = [{ name = 'p', points = [[0, 0, 0]] }]".to_owned(), "test.toml:1:33: at least 2 points"),
        (
            "paths = [{ name = 'p', points = [[0, 0, 0], [1, 0, 0]], times = [1, 1] }]".to_owned(),
            "1:65: times must increase",
        ),
        (format!("followers = [{{ target = 'ball', path = 'bend' }}]\n{BEND}{ball}"), "only kinematic bodies"),
        (format!("trails = [{{ path = 'bent' }}]\n{BEND}"), "did you mean `bend`?"),
        (
            format!(
                "walkers = [{{ name = 'w' }}]\nformations = [{{ units = ['w'], path = 'bend', obstacles = ['ball'] }}]\n{BEND}{ball}"
            ),
            "`w` cannot keep clear of `ball`",
        ),
        ("water.waves = [{ steepness = 2 }]".to_owned(), "1:30: `steepness` must be a number from 0 to 1"),
        (format!("water.shore = 'ball'\n{ball}"), "a `heightfield` or `terrain` body"),
    ] {
        let error = Scene::parse("test.toml", &text).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}
