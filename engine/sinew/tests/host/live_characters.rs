//! Changes to a `Character` that has joined.

use sinew::anim::humanoid::{self, RUN_SPEED, WALK_SPEED};
use sinew::anim::{Layer, Mesh, Part, Skeleton, State, Transition};
use sinew::glam::Vec3;
use sinew::{Character, Error, Graph, Mode, Model, Snapshot, Transform, Walker};

use crate::game::{Game, STEP, assert_near};

pub fn playing(clip: &str) -> Character {
    Character::new(&humanoid::model()).clip(clip).unwrap()
}

/// Idles until the trigger `go`, and then walks or runs by `speed`.
pub fn controlled() -> Graph {
    let model = humanoid::model();
    let [idle, walk, run] = ["idle", "walk", "run"].map(|name| model.clip_named(name).unwrap());
    let gaits = sinew::anim::Motion::blend_1d("speed", [(WALK_SPEED, &walk), (RUN_SPEED, &run)]);
    let layer = Layer::new("body").state(State::new("idle", &idle)).state(State::new("move", gaits));
    let layer = layer.transition(Transition::new("idle", "move").when("go"));
    Graph::builder(model.skeleton()).float("speed", WALK_SPEED).trigger("go").layer(layer).build().unwrap()
}

/// One triangle on a joint called `bone`.
pub fn plate(bone: &str) -> Model {
    let skeleton = Skeleton::new(&[bone], &[None], &[Transform::IDENTITY]).unwrap();
    let mesh = Mesh::builder(&[[0.0, 0.0, 0.0], [0.1, 0.0, 0.0], [0.0, 0.1, 0.0]], &[0, 1, 2]).build().unwrap();
    Model::new(&skeleton, vec![Part::attached(mesh, 0)], Vec::new()).unwrap()
}

fn speed_over_a_second(game: &mut Game, entity: sinew::hecs::Entity) -> f32 {
    game.run(30);
    let start = game.transform(entity).position;
    game.run(60);
    game.transform(entity).position.distance(start)
}

#[test]
fn parameters_are_written_and_read_and_a_trigger_is_spent() {
    let mut game = Game::new();
    let hero = game.world.spawn((Character::new(&humanoid::model()).graph(&controlled()).root_motion(true),));
    game.run(1);
    assert_eq!(game.read::<Character>(hero).parameter_value("speed"), Some(WALK_SPEED));
    game.write(hero, |it: &mut Character| it.set_parameter("go", 1.0));
    game.sim.set_parameter(hero, "speed", RUN_SPEED).unwrap();
    assert_near(speed_over_a_second(&mut game, hero), RUN_SPEED, 0.01);
    let shown = game.read::<Character>(hero);
    assert_eq!(["go", "speed"].map(|name| shown.parameter_value(name)), [Some(0.0), Some(RUN_SPEED)]);

    game.write(hero, |it: &mut Character| it.set_parameter("sped", 1.0));
    assert!(game.refusal().to_string().contains("sped"));
    assert_eq!(game.read::<Character>(hero), shown);
}

#[test]
fn root_motion_and_the_graph_can_be_changed_under_way() {
    let mut game = Game::with_floor();
    let hero = game.world.spawn((playing("walk").ragdoll(Mode::Animated), Walker::new()));
    assert_eq!(speed_over_a_second(&mut game, hero), 0.0);
    let parts = Vec::from_iter(game.sim.ragdoll(hero).unwrap().bodies());
    game.write(hero, |it: &mut Character| (it.root_motion, it.foot_ik) = (true, true));
    assert_near(speed_over_a_second(&mut game, hero), WALK_SPEED, 0.01);
    game.world.insert_one(hero, playing("run").root_motion(true).ragdoll(Mode::Animated).fade(0.2)).unwrap();
    assert_near(speed_over_a_second(&mut game, hero), RUN_SPEED, 0.01);
    game.write(hero, |it: &mut Character| it.root_motion = false);
    assert_eq!(speed_over_a_second(&mut game, hero), 0.0);
    assert!(game.sim.ragdoll(hero).unwrap().bodies().eq(parts));
}

#[test]
fn a_ragdoll_comes_and_goes_and_grows_with_the_component() {
    let mut game = Game::with_floor();
    let hero = game.world.spawn((playing("idle"), Walker::new()));
    game.run(5);
    game.world.insert_one(hero, playing("idle").ragdoll(Mode::Powered)).unwrap();
    game.run(30);
    let mass = |game: &Game| game.sim.ragdoll(hero).unwrap().mass(game.sim.anatomy(hero).unwrap());
    let (light, bodies) = (mass(&game), game.sim.physics().counts().bodies);
    game.write(hero, |transform: &mut Transform| transform.scale = Vec3::splat(2.0));
    game.run(30);
    assert_eq!((mass(&game), game.sim.physics().counts().bodies), (8.0 * light, bodies));
    assert!(game.transform(hero).position.length() < 0.01 && !game.sim.ragdoll(hero).unwrap().is_down());

    game.write(hero, |transform: &mut Transform| transform.scale.x = 1.0);
    assert!(game.refusal().to_string().contains("uniform"));
    assert_eq!(game.transform(hero).scale, Vec3::splat(2.0));
    game.world.insert_one(hero, playing("idle")).unwrap();
    game.run(1);
    assert_eq!(game.sim.physics().counts().bodies, 2);
}

#[test]
fn another_skeleton_needs_a_graph_of_its_own() {
    let mut game = Game::new();
    let hero = game.world.spawn((playing("walk").skin(true),));
    game.run(5);
    game.write(hero, |it: &mut Character| it.model = plate("root"));
    assert_eq!(game.refusal(), Error::OtherSkeleton("graph"));
    game.write(hero, |it: &mut Character| (it.model, it.graph) = (plate("root"), None));
    let frame = game.sim.advance(&mut game.world, STEP).unwrap();
    assert_eq!(frame.character(hero).unwrap().vertices().positions(0).len(), 3);
}

#[test]
fn armour_goes_on_and_off_and_changes_nothing_but_the_look() {
    let (model, helmet) = (humanoid::model(), plate("head"));
    let (head, parts) = (model.skeleton().joint("head").unwrap(), model.parts().len());
    let [mut game, mut bare] = [(); 2].map(|()| Game::with_floor());
    let [hero, twin] =
        [&mut game, &mut bare].map(|it| it.world.spawn((playing("run").skin(true).ragdoll(Mode::Powered),)));
    [&mut game, &mut bare].into_iter().for_each(|it| it.run(10));
    game.write(hero, |it: &mut Character| it.worn.push(helmet.clone()));
    [&mut game, &mut bare].into_iter().for_each(|it| it.run(10));
    assert_eq!(game.sim.joint_pose(hero, head), bare.sim.joint_pose(twin, head));

    let saved = Snapshot::from_bytes(&game.save().to_bytes()).unwrap();
    let is_on_its_head = |game: &mut Game| {
        let drawn = game.sim.present(&mut game.world, 0.5, STEP).unwrap().characters().next().unwrap().1;
        let place = drawn.joint_pose(head).unwrap().position;
        drawn.model().parts().len() > parts && drawn.vertices().positions(parts)[0].abs_diff_eq(place, 1e-5)
    };
    assert!(is_on_its_head(&mut game));
    game.write(hero, |it: &mut Character| it.worn.clear());
    game.sync();
    assert!(!is_on_its_head(&mut game));
    assert!(game.sim.restore(&mut game.world, &saved).unwrap_err().to_string().contains("model"));
    game.sim.provide(&helmet, &[]);
    game.sim.restore(&mut game.world, &saved).unwrap();
    assert!(is_on_its_head(&mut game) && game.read::<Character>(hero).worn == [helmet]);

    game.write(hero, |it: &mut Character| it.worn.push(plate("tail")));
    assert!(game.refusal().to_string().contains("tail"));
}
