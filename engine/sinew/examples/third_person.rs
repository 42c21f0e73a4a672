//! A third-person game without its window: a hero runs through a stack of crates, is shot, falls and gets up.

use sinew::anim::{Layer, Motion, State, Transition, humanoid};
use sinew::glam::Vec3;
use sinew::hecs::{Entity, World};
use sinew::{Body, Character, Collider, Graph, Mode, Model, Shape, Simulation, Transform, Walker};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const FRAMES_PER_SECOND: u32 = 144;
/// The speeds of the built-in clips, in m/s.
const WALK: f32 = 1.4;
const RUN: f32 = 3.6;
/// In rad/s.
const TURN_RATE: f32 = 8.0;
/// From the hero's head to the camera, in metres.
const BOOM: Vec3 = Vec3::new(0.0, 1.0, -4.0);
/// How far the hero can pick things up from, in metres.
const REACH: f32 = 1.5;
/// In N·s.
const BLAST: Vec3 = Vec3::new(450.0, 0.0, 0.0);

fn locomotion(model: &Model) -> Result<Graph> {
    let clip = |name| model.clip_named(name);
    let gaits = Motion::blend_1d("speed", [(WALK, &clip("walk")?), (RUN, &clip("run")?)]);
    let layer = Layer::new("body")
        .state(State::new("idle", &clip("idle")?))
        .state(State::new("move", gaits))
        .transition(Transition::new("idle", "move").when("speed > 0.1"))
        .transition(Transition::new("move", "idle").when("speed <= 0.1"));
    Ok(Graph::builder(model.skeleton()).float("speed", 0.0).layer(layer).build()?)
}

/// Gives the top crate. `sinew::assets::load_level` reads such a floor from a file.
fn build_level(world: &mut World) -> Result<Entity> {
    let corners = [[-20.0, 0.0, -20.0], [-20.0, 0.0, 20.0], [20.0, 0.0, 20.0], [20.0, 0.0, -20.0]].map(Vec3::from);
    world.spawn((Collider::new(Shape::mesh(&corners, &[[0, 1, 2], [0, 2, 3]])?),));
    let light_box = Collider::new(Shape::cuboid([0.25; 3])?).density(40.0);
    let [.., top] =
        [0.25, 0.75, 1.25].map(|y| world.spawn((Transform::at(0.1, y, 4.0), Body::dynamic(), light_box.clone())));
    Ok(top)
}

/// Fires from the hero's side, and strikes whichever bone is in the way.
fn shoot(sim: &mut Simulation, hero: Entity) -> Result<()> {
    let muzzle = sim.pose(hero)?.position + Vec3::new(-5.0, 1.2, 0.0);
    if let Some(hit) = sim.cast_ray_at_bones(muzzle, BLAST, 10.0, 0)?.first() {
        sim.strike(hit.entity, Some(hit.joint), BLAST, Some(hit.point))?;
    }
    Ok(())
}

fn main() -> Result<()> {
    let (mut world, mut sim) = (World::new(), Simulation::new());
    let top_crate = build_level(&mut world)?;
    let model = humanoid::model();
    let character = Character::new(&model).graph(&locomotion(&model)?).root_motion(true).foot_ik(true);
    let hero = world.spawn((character.ragdoll(Mode::Animated).hit_boxes(0), Walker::new()));
    sim.sync(&mut world)?;

    let mut fell = false;
    for frame_number in 0..12 * FRAMES_PER_SECOND {
        // A game reads these from its controls.
        let is_running = frame_number < 3 * FRAMES_PER_SECOND;
        sim.set_parameter(hero, "speed", if is_running { RUN } else { 0.0 })?;
        sim.face(hero, if is_running { Vec3::Z } else { Vec3::ZERO }, TURN_RATE)?;
        if frame_number == 4 * FRAMES_PER_SECOND {
            shoot(&mut sim, hero)?;
        }

        let frame = sim.advance(&mut world, 1.0 / f64::from(FRAMES_PER_SECOND))?;
        let _for_the_gpu = frame.skinning_matrices(hero)?;
        let head = frame.pose(hero)?.position + Vec3::Y * 1.6;
        let in_the_way = sim.cast_ray(head, BOOM, BOOM.length(), &sim.filter_without(hero)?)?;
        let _camera = in_the_way.map_or(head + BOOM, |hit| hit.point);
        fell |= sim.ragdoll(hero)?.is_down();
    }

    let within_reach = sim.overlapping(&Shape::sphere(REACH)?, sim.pose(hero)?, &sim.filter_without(hero)?)?;
    assert!(!within_reach.is_empty() && !within_reach.contains(&hero), "the ground at least should be within reach");
    assert!(sim.pose(top_crate)?.position.y < 1.0, "the stack should have toppled");
    assert!(fell && !sim.ragdoll(hero)?.is_down(), "the hero should have fallen and got up");
    println!("the hero is back on their feet at {:.1}", sim.pose(hero)?.position);
    Ok(())
}
