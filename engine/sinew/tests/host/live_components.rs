//! A component shows the simulation's state, and a write to it takes effect at the next sync.

use sinew::glam::Vec3;
use sinew::hecs::{Component, Entity};
use sinew::{Body, BodyKind, Collider, Colliders, Connection, Error, ExternalForce, Filter, Joint, Motor, Refused};
use sinew::{Scenery, Shape, StableId, Transform, Velocity, Walker, WalkerState};

use crate::game::{Game, STEP, assert_near, ball, cube};

impl Game {
    pub fn write<T: Component>(&mut self, entity: Entity, write: impl FnOnce(&mut T)) {
        write(self.world.query_one_mut::<&mut T>(entity).unwrap());
    }

    pub fn read<T: Component + Clone>(&self, entity: Entity) -> T {
        T::clone(&self.world.get::<&T>(entity).unwrap())
    }

    #[track_caller]
    pub fn refusal(&mut self) -> Error {
        match self.sim.sync(&mut self.world) {
            Err(Error::Refused { cause, .. }) => *cause,
            other => panic!("{other:?}"),
        }
    }

    fn top_at(&self, x: f32) -> f32 {
        self.sim.cast_ray([x, 50.0, 0.0], Vec3::NEG_Y, 99.0, &Filter::new()).unwrap().unwrap().point.y
    }
}

#[test]
fn a_write_to_a_transform_moves_a_sleeper_a_static_body_and_a_walker() {
    let mut game = Game::with_floor();
    let sleeper = game.drop_at([0.0, 0.5, 0.0], cube());
    let [wall, walker] = [
        game.world.spawn((Transform::at(0.0, 0.5, 5.0), cube())),
        game.world.spawn((Transform::at(0.0, 0.0, -5.0), Walker::new())),
    ];
    game.run(120);
    assert!(game.sim.state(sleeper).unwrap().asleep);
    for entity in [sleeper, wall, walker] {
        game.write(entity, |transform: &mut Transform| transform.position.x = 10.0);
        game.sync();
        assert_eq!(game.sim.pose(entity).unwrap().position.x, 10.0);
        game.run(30);
        assert_near(game.transform(entity).position.x, 10.0, 1e-4);
    }
}

#[test]
fn a_velocity_is_written_by_each_step_and_taken_from_the_game() {
    let mut game = Game::new();
    let thrown = game.world.spawn((Body::dynamic().velocity([3.0, 0.0, 0.0]), ball(), Velocity::default()));
    let spun = game.world.spawn((
        Transform::at(0.0, 0.0, 9.0),
        Body::dynamic(),
        ball(),
        Velocity { angular: Vec3::Y, ..Default::default() },
    ));
    game.run(60);
    assert!(game.read::<Velocity>(thrown).linear.abs_diff_eq(Vec3::new(3.0, -9.81, 0.0), 1e-3));
    assert_eq!(game.read::<Body>(thrown).velocity, game.read::<Velocity>(thrown).linear);
    assert!(game.read::<Velocity>(spun).angular.abs_diff_eq(Vec3::Y, 1e-5));

    game.world.query_mut::<&mut Velocity>().into_iter().for_each(|velocity| velocity.linear.y = 9.81);
    game.run(60);
    assert!(game.read::<Velocity>(thrown).linear.abs_diff_eq(Vec3::X * 3.0, 1e-3));
}

#[test]
fn a_method_and_a_write_to_another_field_both_hold() {
    let mut game = Game::new();
    let entity = game.drop_at([0.0; 3], ball());
    game.sync();
    game.sim.set_velocity(entity, Vec3::X).unwrap();
    game.sim.teleport(entity, [0.0, 7.0, 0.0]).unwrap();
    game.write(entity, |body: &mut Body| body.gravity_scale = 0.0);
    game.write(entity, |transform: &mut Transform| transform.scale = Vec3::splat(2.0));
    game.run(60);
    assert!(game.transform(entity).position.abs_diff_eq(Vec3::new(1.0, 7.0, 0.0), 1e-4));
    assert_near(game.sim.mass(entity).unwrap(), 4000.0 * std::f32::consts::FRAC_PI_3, 0.1);
}

#[test]
fn methods_show_in_the_components_after_a_sync() {
    let mut game = Game::new();
    let block = game.world.spawn((Transform::IDENTITY.scaled([2.0; 3]), cube()));
    game.sync();
    game.sim.set_body(block, Body::kinematic().user_data(7)).unwrap();
    game.sim.set_colliders(block, [ball(), ball().offset([4.0, 0.0, 0.0])]).unwrap();
    game.sync();
    assert_eq!(game.read::<Body>(block).user_data, 7);
    assert_near(game.read::<Collider>(block).shape.bounds().max.y, 0.25, 1e-6);
    assert_eq!(game.read::<Colliders>(block).0.len(), 1);

    game.write(block, |collider: &mut Collider| collider.material.friction = 0.1);
    game.sync();
    let colliders = game.sim.colliders(block).unwrap();
    assert_eq!(colliders, [ball().friction(0.1), ball().offset([4.0, 0.0, 0.0])]);
}

#[test]
fn a_scale_and_a_shape_can_be_changed() {
    let mut game = Game::new();
    let block = game.world.spawn((cube(),));
    for scale in [3.0, 0.5, 1.0] {
        game.sync();
        game.write(block, |transform: &mut Transform| transform.scale.y = scale);
        game.sync();
        assert_eq!((game.top_at(0.0), game.read::<Collider>(block)), (0.5 * scale, cube()));
    }
    game.world.insert_one(block, Collider::new(Shape::sphere(2.0).unwrap())).unwrap();
    game.sync();
    assert_eq!(game.top_at(0.0), 2.0);
}

#[test]
fn a_body_and_its_collider_can_change_together_in_either_direction() {
    let mesh = Collider::new(Shape::mesh(&[Vec3::ZERO, Vec3::Z, Vec3::X], &[[0, 1, 2]]).unwrap());
    let mut game = Game::new();
    let entity = game.drop_at([0.0; 3], ball());
    for (body, collider) in [(Body::fixed(), mesh), (Body::dynamic(), cube())] {
        game.sync();
        game.world.insert(entity, (body, collider.clone())).unwrap();
        game.sync();
        assert_eq!((game.sim.body(entity), game.sim.colliders(entity)), (Ok(body), Ok(&[collider][..])));
    }
}

#[test]
fn only_the_bad_value_is_refused_and_undone() {
    type Spoil = fn(&mut Game, Entity);
    let spoilers: [Spoil; 8] = [
        |game, it| game.write(it, |transform: &mut Transform| transform.position.x = f32::NAN),
        |game, it| game.write(it, |transform: &mut Transform| transform.scale.x = 0.0),
        |game, it| game.write(it, |body: &mut Body| body.mass = Some(-1.0)),
        |game, it| game.write(it, |velocity: &mut Velocity| velocity.angular.x = f32::INFINITY),
        |game, it| game.write(it, |force: &mut ExternalForce| force.force.x = f32::NAN),
        |game, it| game.write(it, |id: &mut StableId| id.0 += 1),
        |game, it| game.write(it, |connection: &mut Connection| connection.b = Entity::DANGLING),
        |game, it| game.world.insert_one(it, Walker::new()).unwrap(),
    ];
    let play = |spoil: Spoil, is_refused| {
        let mut game = Game::new();
        let entity = game.world.spawn((Body::dynamic(), ball(), Velocity::default(), ExternalForce::default()));
        game.world.insert_one(entity, Connection::to_world(entity, Joint::ball(Vec3::X))).unwrap();
        game.run(3);
        spoil(&mut game, entity);
        game.write(entity, |collider: &mut Collider| collider.density = 5.0);
        assert_eq!(game.sim.sync(&mut game.world).is_err(), is_refused);
        assert_eq!(game.world.satisfies::<&Refused>(entity), is_refused);
        game.run(3);
        let shown = (game.transform(entity), game.read::<Body>(entity), game.read::<ExternalForce>(entity));
        (game.hash(), shown, game.read::<StableId>(entity), game.world.satisfies::<&Walker>(entity))
    };
    let clean = play(|_, _| {}, false);
    spoilers.into_iter().for_each(|spoil| assert_eq!(play(spoil, true), clean));
}

#[test]
fn a_velocity_that_nothing_can_take_is_refused() {
    let mut game = Game::new();
    let [wall, ghost] =
        [game.world.spawn((cube(), Velocity::default())), game.world.spawn((StableId(9), Velocity::default()))];
    game.sync();
    for entity in [wall, ghost] {
        game.write(entity, |velocity: &mut Velocity| velocity.linear.x = 1.0);
        game.refusal();
        assert_eq!(game.read::<Velocity>(entity), Velocity::default());
    }
}

#[test]
fn an_external_force_lasts_until_it_is_changed() {
    let mut game = Game::new();
    let force = ExternalForce { force: Vec3::X * 6.0, torque: Vec3::Y };
    let drone = game.world.spawn((Body::dynamic().mass(2.0).inertia([4.0; 3]).gravity_scale(0.0), ball(), force));
    game.run(60);
    game.world.remove_one::<ExternalForce>(drone).unwrap();
    game.run(10);
    let Velocity { linear, angular } = game.sim.velocity(drone).unwrap();
    assert!(linear.abs_diff_eq(Vec3::X * 3.0, 1e-4) && angular.abs_diff_eq(Vec3::Y * 0.25, 1e-4));
}

#[test]
fn a_walker_is_steered_and_read_through_its_components() {
    let mut game = Game::with_floor();
    let hero = game.world.spawn((Transform::at(5.0, 0.0, 0.0), Walker::new(), WalkerState::default()));
    game.run(2);
    game.write(hero, |walker: &mut Walker| (walker.velocity, walker.crouching) = (Vec3::X * 2.0, true));
    game.run(30);
    let state = game.read::<WalkerState>(hero);
    assert!(state.crouched() && state.ground().is_some());
    assert_near(state.feet().x, 6.0, 0.01);

    game.write(hero, |state: &mut WalkerState| state.jump(4.905));
    game.run(30);
    assert_near(game.transform(hero).position.y, 4.905 * 0.25, 0.06);
    assert!(game.read::<WalkerState>(hero).ground().is_none());
}

#[test]
fn a_joint_is_driven_and_broken_and_mended_through_its_component() {
    let mut game = Game::new();
    let wheel = game.drop_at([0.0; 3], ball());
    let axle = game.world.spawn((Connection::to_world(wheel, Joint::hinge([0.0; 3], Vec3::X)),));
    game.sync();
    game.write(axle, |it: &mut Connection| it.joint = it.joint.motor(Motor::speed(2.0)));
    game.run(30);
    assert_near(game.sim.velocity(wheel).unwrap().angular.x, 2.0, 1e-3);

    game.write(axle, |it: &mut Connection| it.joint = it.joint.break_force(1.0));
    game.run(2);
    // A system that tunes every joint must not mend the broken ones.
    game.write(axle, |it: &mut Connection| it.joint = it.joint.break_force(1e9));
    game.run(1);
    assert!(game.read::<Connection>(axle).broken && game.sim.joint(axle).is_err());

    game.write(axle, |it: &mut Connection| it.broken = false);
    game.run(60);
    assert_near(game.transform(wheel).position.y, 0.0, 0.002);

    game.world.despawn(wheel).unwrap();
    game.sync();
    assert!(game.read::<Connection>(axle).broken);
}

#[test]
fn scenery_takes_methods_and_new_components_and_a_write_once_it_is_unmarked() {
    let mut game = Game::new();
    let rock = game.world.spawn((cube(), Scenery));
    game.sync();
    game.sim.teleport(rock, [0.0, 1.0, 0.0]).unwrap();
    game.sync();
    assert_eq!(game.transform(rock).position.y, 1.0);

    game.write(rock, |transform: &mut Transform| transform.position.y = 2.0);
    let is_noticed =
        matches!(game.sim.sync(&mut game.world), Err(Error::Refused { cause, .. }) if *cause == Error::SceneryWritten);
    assert_eq!((is_noticed, game.top_at(0.0)), (cfg!(debug_assertions), 1.5));

    game.world.remove_one::<Scenery>(rock).unwrap();
    game.write(rock, |transform: &mut Transform| transform.position.y = 3.0);
    game.sync();
    game.world.insert(rock, (Scenery, Body::dynamic())).unwrap();
    game.run(1);
    assert_eq!(game.read::<Body>(rock).kind, BodyKind::Dynamic);
    assert_near(game.transform(rock).position.y, 3.0, 9.81 * STEP * STEP);
}

#[test]
fn writes_are_found_among_many_entities_on_two_threads() {
    let mut game = Game::new();
    game.sim = sinew::Simulation::with(Default::default(), sinew::Workers::with_threads(2).unwrap());
    let all = Vec::from_iter((0..40_000).map(|id| game.world.spawn((StableId(id), Velocity::default()))));
    game.sync();
    let written = [0, 2047, 2048, 39_999].map(|index| all[index]);
    written.into_iter().for_each(|entity| game.write(entity, |velocity: &mut Velocity| velocity.linear.x = 1.0));
    game.refusal();
    assert!(sinew::ordered::<(Entity, &Refused)>(&mut game.world).map(|(entity, _)| entity).eq(written));
}
