//! Balanced characters, with the built-in policy.

use sinew::anim::humanoid::{self, RUN_SPEED, WALK_SPEED};
use sinew::anim::{Clip, Interpolation, Target, Track};
use sinew::glam::{DVec3, Vec3};
use sinew::hecs::Entity;
use sinew::rig::Physique;
use sinew::{
    Action, Anatomy, Body, Character, Collider, DIsometry, FixedClock, Goal, Graph, GravityField, Isometry, Mode,
    Observation,
};
use sinew::{Policy, Position, Progress, Random, Shape, SimdLevel, Simulation, Snapshot, Transform, Walker, Weights};
use sinew::{Workers, math};

use crate::Actor;
use crate::game::{Game, assert_near};

const MASS: f32 = 60.0;

fn balanced(clip: &str) -> Character {
    Character::new(&humanoid::model()).clip(clip).unwrap().ragdoll(Mode::Balanced)
}

impl Game {
    fn with_hero(character: Character) -> (Self, Entity) {
        let mut game = Self::with_floor();
        let hero = game.world.spawn((character,));
        (game, hero)
    }

    /// Gives the mean velocity of a character that stays up for so many seconds.
    #[track_caller]
    fn stay_up(&mut self, hero: Entity, seconds: f32) -> Vec3 {
        let (steps, mut sum) = ((seconds / self.sim.clock().step_seconds()) as usize, Vec3::ZERO);
        for step in 0..steps {
            self.run(1);
            let ragdoll = self.sim.ragdoll(hero).unwrap();
            assert!(ragdoll.is_balanced() && !ragdoll.is_falling(), "it fell in step {step}");
            sum += self.sim.velocity(hero).unwrap().linear;
        }
        sum / steps as f32
    }

    /// The centre of mass, its velocity, and the angular momentum about it.
    fn momenta(&self, hero: Entity) -> [Vec3; 3] {
        let (physics, bodies) = (self.sim.physics(), Vec::from_iter(self.sim.ragdoll(hero).unwrap().bodies()));
        let parts = bodies.iter().map(|&id| (physics.body(id).unwrap(), physics.centre_of_mass(id).unwrap()));
        let centre = parts.clone().map(|(body, at)| at * body.mass.unwrap()).sum::<Vec3>() / MASS;
        let spins = parts.map(|(body, at)| {
            (at - centre).cross(body.velocity) * body.mass.unwrap() + body.inertia.unwrap().0 * body.angular_velocity
        });
        [centre, self.sim.velocity(hero).unwrap().linear, spins.sum()]
    }
}

#[test]
fn it_stands_walks_and_runs_as_its_clip_says_at_any_tick_rate() {
    for (hz, (clip, speed)) in [30.0, 60.0, 144.0]
        .into_iter()
        .flat_map(|hz| [("idle", 0.0), ("walk", WALK_SPEED), ("run", RUN_SPEED)].map(|gait| (hz, gait)))
    {
        let (mut game, hero) = Game::with_hero(balanced(clip));
        game.sim = Simulation::with(FixedClock::new(hz).unwrap(), Workers::serial());
        // A run takes this long to gather its speed from rest.
        game.stay_up(hero, 6.0);
        let velocity = game.stay_up(hero, 4.0);
        assert!(velocity.distance(Vec3::Z * speed) < 0.02 + 0.1 * speed, "{clip} at {hz} Hz: {velocity}");
        let gap = game.transform(hero).position - game.momenta(hero)[0];
        assert!(gap.with_y(0.0).length() < 0.15 && game.transform(hero).position.y.abs() < 0.1, "{gap}");
    }
}

#[test]
fn other_builds_and_sizes_walk_too() {
    let physiques = [Physique::new().height(1.3).legs(0.95), Physique::new().height(2.2).build(0.5).arms(1.1)];
    let models = physiques.map(|physique| (physique.model().unwrap(), 1.0));
    for (model, scale) in models.into_iter().chain([(humanoid::model(), 0.7), (humanoid::model(), 1.4)]) {
        let (clip, mut game) = (model.clip_named("walk").unwrap(), Game::with_floor());
        let character = Character::new(&model).clip("walk").unwrap().ragdoll(Mode::Balanced);
        let hero = game.world.spawn((Transform::default().scaled(Vec3::splat(scale)), character));
        game.stay_up(hero, 3.0);
        let wanted = clip.root_motion(0.0, 1.0, true).position * scale;
        assert!(game.stay_up(hero, 4.0).distance(wanted) < 0.15 * wanted.length());
    }
}

#[test]
#[ignore = "needs ../shared"]
fn a_clip_that_walks_on_the_spot_goes_by_its_feet_and_a_body_that_does_not_fit_is_refused() {
    let [library, knight, _] = Actor::real();
    let (mut game, hero) =
        Game::with_hero(Character::new(&library.model).clip("Walk_Loop").unwrap().ragdoll(Mode::Balanced));
    game.stay_up(hero, 3.0);
    let wanted = library.gaits[1].clips()[0].root_motion(0.0, 1.0, true).position;
    assert!(game.stay_up(hero, 4.0).distance(wanted) < 0.15 * wanted.length());

    let (mut game, hero) = Game::with_hero(knight.idle().ragdoll(Mode::Powered));
    game.sync();
    assert!(game.sim.set_mode(hero, Mode::Balanced).unwrap_err().to_string().contains("`sinew train`"));
}

#[test]
fn on_ice_it_gets_nowhere() {
    let mut game = Game::new();
    game.world
        .spawn((Transform::at(0.0, -0.5, 0.0), Collider::new(Shape::cuboid([9.0, 0.5, 9.0]).unwrap()).friction(0.0)));
    let hero = game.world.spawn((balanced("walk"),));
    game.run(1);
    let start = game.momenta(hero)[0];
    while game.sim.ragdoll(hero).unwrap().is_balanced() && game.sim.steps() < 600 {
        game.run(1);
        assert!((game.momenta(hero)[0] - start).with_y(0.0).length() < 0.01);
    }
}

#[test]
fn in_free_fall_it_keeps_its_momentum() {
    let mut game = Game::new();
    let hero = game.world.spawn((Transform::at(0.0, 20.0, 0.0), balanced("run")));
    game.run(1);
    game.sim.strike(hero, Some(humanoid::model().skeleton().joint("chest").unwrap()), [30.0, 0.0, 0.0], None).unwrap();
    let [_, velocity, spin] = game.momenta(hero);
    game.run(30);
    let [_, later, later_spin] = game.momenta(hero);
    assert!(game.sim.ragdoll(hero).unwrap().is_balanced());
    assert!(later.distance(velocity - Vec3::Y * (0.5 * 9.81)) < 1e-3, "{later}");
    assert!(spin.length() > 4.0 && later_spin.distance(spin) < 0.05 * spin.length(), "{spin} became {later_spin}");
}

#[test]
fn it_steps_to_recover_and_then_stands_still() {
    for way in [Vec3::X, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Z] {
        let (mut game, hero) = Game::with_hero(balanced("idle"));
        game.stay_up(hero, 2.0);
        game.sim.apply_impulse(hero, way * MASS).unwrap();
        assert!(game.sim.velocity(hero).unwrap().linear.distance(way) < 0.05);
        game.stay_up(hero, 0.2);
        assert!(game.sim.ragdoll(hero).unwrap().is_stepping());
        game.stay_up(hero, 5.0);
        assert!(
            !game.sim.ragdoll(hero).unwrap().is_stepping() && game.transform(hero).position.dot(way) > 0.15,
            "{way}"
        );
    }
}

#[test]
fn it_trips_falls_on_its_hands_gets_up_and_balances_again() {
    let (mut game, hero) = Game::with_hero(balanced("run"));
    let wall = game.block([0.0, 0.3, 9.0], [9.0, 0.3, 0.1]);
    let is_falling = |game: &mut Game| {
        game.run(1);
        game.sim.ragdoll(hero).unwrap().is_falling()
    };
    assert!((0..300).any(|_| is_falling(&mut game)));
    let [head, left, right] =
        ["head", "left_hand", "right_hand"].map(|it| humanoid::model().skeleton().joint(it).unwrap());
    let mut first_down = || {
        game.run(1);
        [head, left, right].into_iter().find(|&joint| game.joints(hero)[joint].position.y < 0.2)
    };
    assert!((0..90).find_map(|_| first_down()).is_some_and(|joint| joint != head));

    game.world.despawn(wall).unwrap();
    game.world.get::<&mut Character>(hero).unwrap().graph = Some(Actor::mannequin().gaits[0].clone());
    let mut states = Vec::new();
    for _ in 0..600 {
        game.run(1);
        let ragdoll = game.sim.ragdoll(hero).unwrap();
        states.push((ragdoll.mode(0).unwrap(), ragdoll.is_rising()));
    }
    states.dedup();
    assert!(states.ends_with(&[(Mode::Limp, false), (Mode::Powered, true), (Mode::Balanced, false)]), "{states:?}");
}

#[test]
fn hand_overs_do_not_pop() {
    for (other, has_walker) in
        [(Mode::Animated, false), (Mode::Animated, true), (Mode::Powered, false), (Mode::Powered, true)]
    {
        let (mut game, hero) = Game::with_hero(Actor::mannequin().walking().ragdoll(other));
        has_walker.then(|| game.world.insert_one(hero, Walker::new()).unwrap());
        game.run(70);
        for mode in [Mode::Balanced, other, Mode::Balanced] {
            let mut hips = Vec::new();
            for step in 0..100 {
                (step == 5).then(|| game.sim.set_mode(hero, mode).unwrap());
                game.run(1);
                hips.push(game.joints(hero)[1].position);
            }
            // In m/s, from one step to the next.
            let jolt = hips.windows(3).map(|it| (it[0] + it[2] - 2.0 * it[1]).length() * 60.0).fold(0.0, f32::max);
            assert!(jolt < 0.5, "to {mode:?} beside {other:?}, {has_walker}: {jolt}");
            assert_near((hips[99].z - hips[0].z) * 60.0 / 99.0, WALK_SPEED, 0.15);
        }
    }
}

#[test]
fn it_goes_and_faces_as_it_is_told() {
    let (mut game, hero) = Game::with_hero(balanced("idle"));
    game.world.insert_one(hero, Walker::new()).unwrap();
    game.sync();
    assert_eq!(game.sim.jump(hero, 3.0), Err(sinew::Error::MovesByItsFeet));
    game.sim.face(hero, Vec3::X, 3.0).unwrap();
    game.stay_up(hero, 3.0);
    assert!(math::angle_between(game.joints(hero)[1].rotation * Vec3::Z, Vec3::X) < 0.3);
    for wanted in [Vec3::X, Vec3::X * -0.5, Vec3::Z * 0.3, Vec3::ZERO] {
        game.sim.walk(hero, wanted).unwrap();
        game.stay_up(hero, 2.5);
        let velocity = game.stay_up(hero, 2.5);
        assert!(velocity.distance(wanted) < 0.15, "{velocity} for {wanted}");
    }
}

#[test]
fn it_turns_as_fast_as_it_is_steered() {
    for (clip, rate) in [("idle", 2.0), ("walk", -1.2), ("run", 0.5)] {
        let (mut game, hero) = Game::with_hero(balanced(clip));
        game.stay_up(hero, 3.0);
        game.sim.steer(hero, rate).unwrap();
        game.stay_up(hero, 2.0);
        let mut turned = 0.0;
        for _ in 0..8 {
            let before = game.joints(hero)[1].rotation;
            game.stay_up(hero, 0.51);
            turned += math::rotation_to_vector(game.joints(hero)[1].rotation * before.conjugate()).y;
        }
        assert_near(turned / 4.0, rate, 0.15 * rate.abs());
    }
}

#[test]
fn it_finds_its_way_round_a_wall() {
    let model = humanoid::model();
    let [idle, walk] = ["idle", "walk"].map(|name| model.clip_named(name).unwrap());
    for graph in [Graph::clip(&idle), Graph::blend_1d("speed", &[(0.0, &idle), (WALK_SPEED, &walk)])] {
        let (mut game, hero) = Game::with_hero(Character::new(&model).graph(&graph.unwrap()).ragdoll(Mode::Balanced));
        game.block([0.0, 1.0, 3.0], [1.5, 1.0, 0.1]);
        game.world.insert(hero, (Walker::new().radius(0.45), Goal::at([0.0, 0.0, 6.0]))).unwrap();
        game.stay_up(hero, 15.0);
        assert_eq!(game.sim.progress(hero), Ok(Progress::Arrived));
        assert!(game.stay_up(hero, 2.0).length() < 0.05 && game.transform(hero).position.distance(Vec3::Z * 6.0) < 1.0);
    }
}

#[test]
fn it_finds_its_way_round_a_wall_on_a_moving_deck() {
    let (mut game, velocity) = (Game::new(), Vec3::new(3.0, 0.0, -1.0));
    let parts = [([0.0, -0.5, 0.0], [9.0, 0.5, 9.0]), ([0.0, 1.0, 3.0], [1.5, 1.0, 0.1])];
    let shape = Shape::compound(parts.map(|(at, half)| (Isometry::from(Vec3::from(at)), Shape::cuboid(half).unwrap())));
    let deck = (Transform::default(), Body::kinematic().velocity(velocity), Collider::new(shape.unwrap()));
    let deck = game.world.spawn(deck);
    let hero = game.world.spawn((balanced("idle"), Walker::new().radius(0.45)));
    game.stay_up(hero, 1.0);
    for _ in 0..900 {
        game.world.insert_one(hero, Goal::at(game.transform(deck).position + Vec3::Z * 6.0)).unwrap();
        game.stay_up(hero, 0.02);
    }
    assert_eq!(game.sim.progress(hero), Ok(Progress::Arrived));
    let aboard = game.transform(hero).position - game.transform(deck).position;
    assert!(aboard.distance(Vec3::Z * 6.0) < 1.0, "{aboard}");
}

#[test]
fn a_clip_whose_feet_hover_is_walked_all_the_same() {
    let model = humanoid::model();
    let walk = &model.clips()[model.find_clip("walk").unwrap()];
    let hips = Target::Translation(model.skeleton().joint("hips").unwrap());
    let track = walk.tracks().iter().find(|track| track.target() == hips).unwrap();
    let raised = track.times().iter().flat_map(|&time| (track.sample(time).truncate() + Vec3::Y * 0.07).to_array());
    let raised = Track::new(hips, Interpolation::Linear, track.times(), &Vec::from_iter(raised)).unwrap();
    let graph = Graph::clip(&Clip::new(&walk.with_track(raised).unwrap()).unwrap()).unwrap();
    let (mut game, hero) = Game::with_hero(Character::new(&model).graph(&graph).ragdoll(Mode::Balanced));
    game.stay_up(hero, 3.0);
    assert_near(game.stay_up(hero, 4.0).z, WALK_SPEED, 0.1 * WALK_SPEED);
}

#[test]
fn a_cut_in_its_animation_is_eased_over() {
    for steps in [180, 195, 210, 225] {
        let (mut game, hero) = Game::with_hero(balanced("walk"));
        game.run(steps);
        let targets = |game: &Game| Vec::from_iter(game.sim.ragdoll(hero).unwrap().targets().map(|it| it.position));
        let (before, animator) = (targets(&game), game.sim.animator_mut(hero).unwrap());
        let progress = animator.active_states()[0].progress;
        animator.seek((progress as f32 + 0.5).fract());
        game.run(1);
        assert!(before.iter().zip(targets(&game)).all(|(before, after)| before.distance(after) < 0.1));
        game.stay_up(hero, 4.0);
    }
}

#[test]
fn it_walks_far_out_under_another_up() {
    let (mut game, frame) = (Game::new(), DIsometry::new([7e6, -2e6, 1e5], math::rotation_about(Vec3::Z, 2.0)));
    game.sim.set_gravity_fields(&[GravityField::uniform([0.0, -9.81, 0.0]).at(frame)]).unwrap();
    let place = (Transform::from(frame.rounded()), Position(frame.position));
    game.world.spawn((
        place.0,
        place.1,
        Collider::new(Shape::cuboid([50.0, 0.5, 50.0]).unwrap()).offset(Vec3::Y * -0.5),
    ));
    let hero = game.world.spawn((place.0, place.1, balanced("walk")));
    game.stay_up(hero, 20.0);
    let way = frame.inverse_transform_point(game.sim.precise_pose(hero).unwrap().position).as_dvec3();
    assert!(way.distance(DVec3::Z * 27.5) < 3.0, "{way}");
}

fn crowd(workers: Workers, policy: &Policy) -> Game {
    let mut game = Game::with_floor();
    game.sim = Simulation::with(FixedClock::default(), workers);
    for index in 0..21 {
        let character = balanced(["idle", "walk", "run"][index % 3]).progress(index as f32 / 21.0);
        let character = if index % 4 == 0 { character.policy(policy) } else { character };
        game.world.spawn((Transform::at(index as f32 - 10.0, 0.0, 0.0), character));
    }
    game.drop_at([-6.0, 3.0, 0.0], crate::game::cube());
    game
}

fn random_policy() -> (Weights, Policy) {
    let mut random = Random::new(1);
    let mut values = |count: usize| Vec::from_iter((0..count).map(|_| random.between(-0.2, 0.2)));
    let layers =
        vec![(values(Observation::LENGTH * 13), values(13)), (values(13 * Action::LENGTH), values(Action::LENGTH))];
    let weights = Weights { mean: values(Observation::LENGTH), scale: values(Observation::LENGTH), layers };
    let policy = Policy::new(&weights, "dummy", &[Anatomy::fit(&humanoid::model()).unwrap()]).unwrap();
    (weights, policy)
}

#[test]
fn threads_levels_rollbacks_and_files_change_no_bit() {
    let policy = random_policy().1;
    let mut game = crowd(Workers::serial(), &policy);
    game.run(45);
    let saved = game.save();
    game.run(135);
    let hash = game.hash();
    game.sim.restore(&mut game.world, &saved).unwrap();
    game.run(135);
    assert_eq!(game.hash(), hash);
    for level in SimdLevel::available() {
        let mut other = crowd(Workers::with_threads(3).unwrap().simd(level), &policy);
        other.run(180);
        assert_eq!(other.hash(), hash, "{level}");
    }

    let (read, mut other) = (Snapshot::from_bytes(&saved.to_bytes()).unwrap(), Game::new());
    other.sim.provide(&humanoid::model(), &Actor::mannequin().gaits);
    assert!(other.sim.restore(&mut other.world, &read).unwrap_err().to_string().contains("needs the policy"));
    other.sim.provide_policy(&policy);
    other.sim.restore(&mut other.world, &read).unwrap();
    other.run(135);
    assert_eq!(other.hash(), hash);
}

#[test]
fn a_policy_is_its_formula() {
    let ((weights, policy), (mut game, hero)) = (random_policy(), Game::with_hero(balanced("walk")));
    game.run(20);
    let (seen, mut actions) = (game.sim.observe(hero).unwrap().unwrap(), [Action::default()]);
    policy.decide(SimdLevel::widest(), &[seen], &mut actions);
    let inputs =
        (0..Observation::LENGTH).map(|it| f64::from((seen.values()[it] - weights.mean[it]) * weights.scale[it]));
    let apply = |(matrix, biases): &(Vec<f32>, Vec<f32>), inputs: Vec<f64>| {
        let dot = |row: &[f32]| row.iter().zip(&inputs).map(|(&weight, input)| f64::from(weight) * input).sum::<f64>();
        Vec::from_iter(matrix.chunks(inputs.len()).zip(biases).map(|(row, &bias)| dot(row) + f64::from(bias)))
    };
    let hidden = apply(&weights.layers[0], inputs.collect()).into_iter().map(|it| it.max(0.0)).collect();
    apply(&weights.layers[1], hidden)
        .into_iter()
        .zip(actions[0].0)
        .for_each(|(wanted, got)| assert_near(got, wanted as f32, 1e-5));
}

#[test]
fn a_damaged_or_foreign_policy_is_refused() {
    let (policy, built_in) = (random_policy().1, Policy::built_in().to_bytes().unwrap());
    assert!(built_in.len() < 300_000 && Policy::from_bytes(&built_in).unwrap() == *Policy::built_in());
    let bytes = policy.to_bytes().unwrap();
    for place in (0..bytes.len()).step_by(7) {
        let mut damaged = bytes.clone();
        damaged[place] ^= 4;
        assert!(Policy::from_bytes(&bytes[..place]).is_err());
        assert!(Policy::from_bytes(&damaged).ok().is_none_or(|read| read == policy), "{place}");
    }
    let mut later = bytes.clone();
    later[bytes.windows(10).position(|it| it == br#"version\":"#).unwrap() + 10] = b'2';
    assert!(Policy::from_bytes(&later).unwrap_err().to_string().contains("version 2"));

    let leggy = Physique::new().legs(1.2).model().unwrap();
    let mut game = Game::new();
    game.world.spawn((Character::new(&leggy).ragdoll(Mode::Balanced).policy(&policy),));
    assert!(game.sim.sync(&mut game.world).unwrap_err().to_string().contains("the body `dummy`"));
}
