//! Random knock-downs in small rooms with stairs and crates, which may stand on a moving deck.

use sinew::glam::Vec3;
use sinew::hecs::Entity;
use sinew::{Body, Collider, Mode, Random, Shape, Transform, Walker, math};

use crate::Actor;
use crate::game::Game;

/// Seconds to fall, lie and get up.
const PATIENCE: usize = 15;
/// In m/s against the deck: the most for the hips of someone who gets up, and for a limb, which is that of a kick.
const RISING_SPEEDS: [f32; 2] = [4.0, 15.0];

struct Room {
    game: Game,
    floor: Entity,
    velocity: Vec3,
    half_width: f32,
    height: f32,
    crates: Vec<Entity>,
}

impl Room {
    fn new(random: &mut Random) -> Self {
        let (mut game, half_width, height) = (Game::new(), random.between(1.0, 3.0), random.between(2.4, 4.0));
        let velocity = random.direction() * [0.0, 0.0, 3.0, 30.0][random.below(4)];
        let body = if velocity == Vec3::ZERO { Body::fixed() } else { Body::kinematic().velocity(velocity) };
        let mut block = |centre: Vec3, half: Vec3| {
            game.world.spawn((Transform::from_position(centre), body, Collider::new(Shape::cuboid(half).unwrap())))
        };
        let (thin, wide) = (random.between(0.02, 0.15), Vec3::splat(9.0));
        let floor = block(Vec3::NEG_Y * thin, wide.with_y(thin));
        block(Vec3::Y * (height + thin), wide.with_y(thin));
        for side in [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z] {
            block(side * (half_width + thin), wide + side.abs() * (thin - 9.0));
        }
        for step in (0..random.below(2) * 4).map(|step| step as f32) {
            block(Vec3::new(0.0, 0.17 * (step + 0.5), 0.6 + 0.28 * step + 4.0), Vec3::new(9.0, 0.085, 4.0));
        }
        let places = [[-0.75, -0.75], [0.75, -0.75], [-0.75, 0.1], [0.75, 0.1]];
        let crates = places[..random.below(5)].iter().map(|&[x, z]| {
            let (half, mass) = (random.between(0.1, 0.24), math::pow(200.0, random.between(0.0, 1.0)));
            let (body, shape) = (Body::dynamic().mass(mass).velocity(velocity), Shape::cuboid([half; 3]).unwrap());
            game.world.spawn((Transform::at(x, half, z), body, Collider::new(shape)))
        });
        let crates = crates.collect();
        Self { game, floor, velocity, half_width, height, crates }
    }

    /// How far a point is outside the room.
    fn outside(&self, point: Vec3) -> f32 {
        let floor = self.game.sim.colliders(self.floor).unwrap()[0].shape.bounds().max.y;
        let local = point - self.game.sim.pose(self.floor).unwrap().position - Vec3::Y * floor;
        (local.x.abs().max(local.z.abs()) - self.half_width).max(-local.y).max(local.y - self.height)
    }

    fn fastest_crate(&self) -> f32 {
        let speed = |&entity: &Entity| self.game.sim.state(entity).unwrap().velocity.distance(self.velocity);
        self.crates.iter().map(speed).fold(0.0, f32::max)
    }
}

/// Says whether it got up, or else what went wrong.
fn knock_down(actor: &Actor, seed: u64) -> Result<bool, String> {
    let mut random = Random::new(seed);
    let mut room = Room::new(&mut random);
    let (tall, facing) = (random.between(1.5, 1.9), math::rotation_about(Vec3::Y, random.between(-3.2, 3.2)));
    let place = Transform::default().rotated(facing).scaled([tall / actor.height(); 3]);
    let character = [actor.idle(), actor.walking(), actor.running()][random.below(3)].clone();
    let character = character.foot_ik(true).ragdoll([Mode::Animated, Mode::Powered][random.below(2)]);
    let hero = room.game.world.spawn((place, character, Walker::new().height(tall)));
    room.game.run(5 + random.below(60));

    let (way, speed) = (random.direction().with_y(random.between(0.0, 0.4)).normalize(), random.between(5.0, 10.0));
    let sim = &mut room.game.sim;
    let mass = sim.walker(hero).unwrap().mass;
    sim.strike(hero, None, way * speed * mass, None).unwrap();
    if !sim.ragdoll(hero).unwrap().is_down() {
        return Err("it did not fall".into());
    }
    let mut has_risen = false;
    let mut was_pinned = false;
    for step in 0..PATIENCE * 60 {
        let crates_before = room.fastest_crate();
        room.game.run(1);
        let (ragdoll, physics) = (room.game.sim.ragdoll(hero).unwrap(), room.game.sim.physics());
        has_risen |= ragdoll.is_rising();
        was_pinned |= ragdoll.is_pinned();
        if !ragdoll.is_down() && !ragdoll.is_rising() {
            let out = room.outside(room.game.sim.pose(hero).unwrap().position + Vec3::Y * 0.3);
            return if out < -0.28 { Ok(true) } else { Err(format!("it stands {} m from a wall", -out)) };
        }
        // A light crate may leave a limb at twice the limb's speed, and a limb may whip at twice the body's.
        let [hips, limit] = if has_risen { RISING_SPEEDS } else { [4.0 * speed; 2] };
        let is_walking = room.game.sim.walker_state(hero).unwrap().velocity() != Vec3::ZERO;
        for (index, body) in ragdoll.bodies().enumerate() {
            let speed = physics.state(body).unwrap().velocity.distance(room.velocity);
            let (out, is_dynamic) =
                (room.outside(physics.centre_of_mass(body).unwrap()), physics.mass(body).unwrap().is_finite());
            // Once its walker moves, it goes as its gait has it.
            let is_launched = is_dynamic && !is_walking && speed > if index == 0 { hips } else { limit };
            // Limbs start where the clip had them, which may be in a wall.
            if is_launched || out > 0.0 && (index == 0 || step > 30 && is_dynamic) {
                return Err(format!("step {step}, rising {has_risen}: part {index} at {speed} m/s is {out} m outside"));
            }
        }
        let is_lost = |&it: &Entity| room.outside(room.game.sim.pose(it).unwrap().position) > 0.0;
        if room.fastest_crate() > limit.max(crates_before + 0.2) || room.crates.iter().any(is_lost) {
            return Err(format!("step {step}, rising {has_risen}: a crate at {} m/s", room.fastest_crate()));
        }
    }
    if was_pinned { Ok(false) } else { Err(format!("it never got up, rising {has_risen}")) }
}

fn knock_all_down(actor: &Actor, seeds: std::ops::Range<u64>) -> usize {
    let outcomes = Vec::from_iter(seeds.map(|seed| (seed, knock_down(actor, seed))));
    let pinned = Vec::from_iter(outcomes.iter().filter(|(_, outcome)| *outcome == Ok(false)).map(|(seed, _)| seed));
    println!("{}: {} of {} stay down and say so: {pinned:?}", actor.name, pinned.len(), outcomes.len());
    let faults = outcomes.iter().filter_map(|(seed, outcome)| Some((seed, outcome.as_ref().err()?)));
    faults.inspect(|(seed, fault)| println!("  seed {seed}: {fault}")).count()
        + pinned.len().saturating_sub(outcomes.len() / 20)
}

#[test]
fn the_mannequin_launches_nothing_and_crosses_nothing() {
    assert_eq!(knock_all_down(&Actor::mannequin(), 0..40), 0);
}

/// `.ci/slow falls` asks for 250 of each.
#[test]
#[ignore = "needs ../shared"]
fn nor_do_real_characters() {
    let each = std::env::var("SINEW_FALLS").map_or(20, |count| count.parse().unwrap());
    let actors = Actor::real().iter().chain([Actor::robot()]).zip((0..).step_by(each as usize));
    let faults = std::thread::scope(|scope| {
        let runs = Vec::from_iter(
            actors.map(|(actor, first)| scope.spawn(move || knock_all_down(actor, first..first + each))),
        );
        runs.into_iter().map(|run| run.join().unwrap()).sum::<usize>()
    });
    assert_eq!(faults, 0);
}
