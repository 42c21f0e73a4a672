//! A third-person game without its window, as plain hecs systems. A hero with a sword puts on a helmet, runs to a crate,
//! carries it to a wall and throws it, and then is shot, falls and gets up.

use sinew::anim::{Layer, Mesh, Motion, Part, Skeleton, State, Transition, humanoid};
use sinew::glam::Vec3;
use sinew::hecs::{Entity, World};
use sinew::{Attachment, Body, Character, Collider, Graph, Mode, Model, Scenery, Shape, Simulation, Transform};
use sinew::{Velocity, Walker};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const FRAMES_PER_SECOND: u32 = 144;
/// The speeds of the built-in clips, in m/s.
const WALK: f32 = 1.4;
const RUN: f32 = 3.6;
/// In rad/s.
const TURN_RATE: f32 = 8.0;
/// In the hero's frame, in metres.
const CAMERA: Vec3 = Vec3::new(0.0, 2.6, -4.0);
const HANDS: Vec3 = Vec3::new(0.0, 1.1, 0.7);
/// How far the hero can pick things up from, in metres, and with what force, in N.
const REACH: f32 = 1.5;
const STRENGTH: f32 = 600.0;
/// In the hero's frame, in m/s.
const THROW: Vec3 = Vec3::new(6.0, 3.0, 0.0);
/// In N·s.
const BLAST: Vec3 = Vec3::new(450.0, 0.0, 0.0);
/// The near face of the wall, in metres along z.
const WALL: f32 = 8.0;

/// What the player asks for in this frame.
#[derive(Default)]
struct Controls {
    stick: Vec3,
    carries: bool,
    wears_helmet: bool,
}

/// What the hero has to wear.
struct Helmet(Model);

/// It can be picked up.
struct Loot;

/// Stands in for a controller.
fn read_controls(world: &mut World, seconds: f32) {
    for controls in world.query_mut::<&mut Controls>() {
        let stick = if seconds < 3.0 { Vec3::Z } else { Vec3::ZERO };
        *controls = Controls { stick, carries: seconds < 3.5, wears_helmet: (0.5..11.0).contains(&seconds) };
    }
}

fn steer(world: &mut World) {
    for (controls, character) in world.query_mut::<(&Controls, &mut Character)>() {
        character.set_parameter("speed", RUN * controls.stick.length());
        character.face(controls.stick, TURN_RATE);
    }
}

fn dress(world: &mut World) {
    for (controls, Helmet(helmet), character) in world.query_mut::<(&Controls, &Helmet, &mut Character)>() {
        character.worn.clear();
        character.worn.extend(controls.wears_helmet.then(|| helmet.clone()));
    }
}

fn pick_up_and_throw(world: &mut World) {
    let mut commands = sinew::hecs::CommandBuffer::new();
    let mut loot = world.query::<(Entity, &Transform, &mut Velocity, Option<&Attachment>)>().with::<&Loot>();
    for (hero, controls, place) in &mut world.query::<(Entity, &Controls, &Transform)>() {
        for (item, transform, velocity, attachment) in &mut loot {
            match attachment {
                None if controls.carries && transform.position.distance(place.position) < REACH => {
                    commands.insert_one(item, Attachment::to(hero).offset(HANDS).carried(STRENGTH));
                }
                Some(_) if !controls.carries => {
                    commands.remove_one::<Attachment>(item);
                    velocity.linear += place.rotation * THROW;
                }
                _ => {}
            }
        }
    }
    drop(loot);
    commands.run_on(world);
}

/// Fires from the hero's side. Whatever is in the way takes the blow.
fn shoot(sim: &mut Simulation, hero: Entity) -> Result<()> {
    let muzzle = sim.pose(hero)?.position + Vec3::new(-5.0, 1.2, 0.0);
    if let Some(hit) = sim.cast_ray_at_bones(muzzle, BLAST, 10.0, 0)?.first() {
        sim.apply_impulse_at(hit.entity, BLAST, hit.point)?;
    }
    Ok(())
}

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

/// A cone on a joint called `head`. `sinew::assets::load_model` reads such armour from a file.
fn helmet() -> Result<Model> {
    let (vertices, triangles) = Shape::cone(0.15, 0.12)?.triangulate();
    let on_the_crown = Vec::from_iter(vertices.iter().map(|vertex| (vertex + Vec3::Y * 0.28).to_array()));
    let mesh = Mesh::builder(&on_the_crown, triangles.as_flattened()).build()?;
    let skeleton = Skeleton::new(&["head"], &[None], &[Transform::IDENTITY])?;
    Ok(Model::new(&skeleton, vec![Part::attached(mesh, 0)], Vec::new())?)
}

fn main() -> Result<()> {
    let (mut world, mut sim) = (World::new(), Simulation::new());
    world.spawn((Transform::at(0.0, -0.5, 0.0), Collider::new(Shape::cuboid([20.0, 0.5, 20.0])?), Scenery));
    world.spawn((Transform::at(0.0, 1.5, WALL + 0.1), Collider::new(Shape::cuboid([20.0, 1.5, 0.1])?), Scenery));
    let light_box = Collider::new(Shape::cuboid([0.25; 3])?).density(40.0);
    let loot = world.spawn((Transform::at(0.6, 0.25, 4.0), Body::dynamic(), light_box, Velocity::default(), Loot));

    let model = humanoid::model();
    let character = Character::new(&model).graph(&locomotion(&model)?).root_motion(true).foot_ik(true);
    let character = character.ragdoll(Mode::Animated).hit_boxes(0);
    let hero = world.spawn((character, Walker::new(), Controls::default(), Helmet(helmet()?)));
    let hand = model.skeleton().joint("right_hand")?;
    let blade = Collider::new(Shape::capsule(0.02, 0.35)?).offset([0.0, -0.45, 0.0]);
    let sword = world.spawn((Attachment::to(hero).bone(hand), blade));
    let camera = world.spawn((Attachment::to(hero).offset(CAMERA),));

    let (mut fell, mut lifted, mut wore) = (false, false, false);
    for frame_number in 0..12 * FRAMES_PER_SECOND {
        read_controls(&mut world, frame_number as f32 / FRAMES_PER_SECOND as f32);
        steer(&mut world);
        dress(&mut world);
        pick_up_and_throw(&mut world);
        if frame_number == 4 * FRAMES_PER_SECOND {
            shoot(&mut sim, hero)?;
        }

        let frame = sim.advance(&mut world, 1.0 / f64::from(FRAMES_PER_SECOND))?;
        let (drawn, _eye) = (frame.character(hero)?, frame.pose(camera)?);
        let _for_the_gpu = (drawn.model().parts(), drawn.palette().matrices());
        assert!(drawn.joint_pose(hand).is_some_and(|it| it.position == frame.pose(sword).unwrap().position));
        assert!(frame.pose(loot)?.position.z < WALL - 0.24, "the crate should stay out of the wall");
        wore |= drawn.model().parts().len() > model.parts().len();
        lifted |= frame.pose(loot)?.position.y > 1.0;
        fell |= sim.ragdoll(hero)?.is_down();
    }

    assert!(wore && world.get::<&Character>(hero)?.worn.is_empty(), "the helmet should have gone on and off");
    assert!(lifted && sim.pose(loot)?.position.x > 4.0, "the crate should have been carried and thrown");
    assert!(fell && !sim.ragdoll(hero)?.is_down(), "the hero should have fallen and got up");
    println!("the hero is back on their feet at {:.1}", sim.pose(hero)?.position);
    Ok(())
}
