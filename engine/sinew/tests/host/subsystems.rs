//! A subsystem from outside the crate.

use serde::{Deserialize, Serialize};
use sinew::debug::{Geometry, Ink, Layer};
use sinew::glam::Vec3;
use sinew::hecs::{Entity, World};
use sinew::{Body, Change, Context, Edit, Error, EventKind, Member, Registration, SimState, Snapshot, StableId, Stage};
use sinew::{Subsystem, Transform, When};

use crate::game::{Game, assert_near, ball};

/// Water needs nothing that a game's subsystem lacks.
#[expect(dead_code, reason = "it only has to compile here")]
#[path = "../../src/subsystems/water/mod.rs"]
mod water;

/// Pulls its body towards a point, in N/m.
#[derive(Debug, PartialEq, SimState, Serialize, Deserialize)]
struct Leash {
    #[state(shift)]
    post: Vec3,
    stiffness: f32,
}

#[derive(Default, SimState, Serialize, Deserialize)]
struct Leashes {
    /// Each entity that has one.
    held: Vec<StableId>,
    #[state(shift)]
    last_pull: Option<Vec3>,
}

impl Leashes {
    fn pull(&mut self, cx: &mut Context<'_>, world: &mut World) -> Result<(), Error> {
        assert_eq!((cx.sync(world), cx.step(world)), (Err(Error::Reentrant), Err(Error::Reentrant)));
        for (entity, leash) in sinew::ordered::<(Entity, &Leash)>(world) {
            let place = cx.pose(entity)?.position;
            cx.apply_force(entity, (leash.post - place) * leash.stiffness)?;
            cx.raise(entity, "pull", leash.stiffness)?;
            self.last_pull = Some(place);
        }
        Ok(())
    }
}

impl Subsystem for Leashes {
    const NAME: &str = "leashes";

    fn register(registration: &mut Registration<Self>) {
        registration.component::<Leash>("leash").pass(When::Before(Stage::Control), Self::pull);
        registration.layer(Layer::new("leashes", |sim, _, canvas| {
            sim.subsystem::<Self>().unwrap().last_pull.into_iter().for_each(|place| canvas.point(place, Ink::RED));
        }));
    }

    fn apply(&mut self, cx: &mut Context<'_>, world: &World, edit: &Edit) -> Result<(), Error> {
        match edit.change::<Leash>(world) {
            Some(Change::Added(new) | Change::Changed { after: new, .. }) if new.stiffness < 0.0 => {
                return Err(Error::Subsystem("a leash cannot push".to_owned()));
            }
            Some(Change::Added(_)) => self.held.push(edit.member().id),
            Some(Change::Removed(_)) => self.remove(cx, edit.member()),
            _ => {}
        }
        Ok(())
    }

    fn remove(&mut self, _: &mut Context<'_>, member: Member) {
        self.held.retain(|&id| id != member.id);
    }
}

fn empty() -> Game {
    let mut game = Game::new();
    game.sim.add_subsystem(Leashes::default()).unwrap();
    game
}

/// A mass of 1 kg that swings about the origin with a period of a second.
fn swinging() -> (Game, Entity) {
    let (mut game, stiffness) = (empty(), std::f32::consts::TAU * std::f32::consts::TAU);
    let body = Body::dynamic().mass(1.0).gravity_scale(0.0);
    let dog = game.world.spawn((Transform::at(1.0, 0.0, 0.0), body, ball(), Leash { post: Vec3::ZERO, stiffness }));
    game.sync();
    (game, dog)
}

fn held(game: &Game) -> usize {
    game.sim.subsystem::<Leashes>().unwrap().held.len()
}

#[test]
fn its_pass_runs_and_its_components_are_checked() {
    let (mut game, dog) = swinging();
    game.run(15);
    assert_near(game.transform(dog).position.x, 0.0, 0.06);
    assert!(
        matches!(&game.sim.events()[0].kind, EventKind::Custom { entity, name, .. } if *entity == dog && &**name == "pull")
    );

    let before = game.read::<Leash>(dog);
    game.write(dog, |leash: &mut Leash| leash.stiffness = -1.0);
    assert_eq!(game.refusal().to_string(), "a leash cannot push");
    let stray = game.world.spawn((Body::dynamic(), ball(), Leash { post: Vec3::ZERO, stiffness: -1.0 }));
    game.refusal();
    assert_eq!((game.read::<Leash>(dog), held(&game), game.sim.physics().counts().bodies), (before, 1, 1));
    assert!(game.sim.id(stray).is_err());
    game.world.despawn(dog).unwrap();
    game.sync();
    assert_eq!(held(&game), 0);
}

#[test]
fn its_state_is_saved_hashed_shifted_and_drawn() {
    let (mut game, dog) = swinging();
    game.run(5);
    let (saved, hash) = (game.save(), game.hash());
    game.sim.with_subsystem(|leashes: &mut Leashes, _| Ok(leashes.last_pull.take())).unwrap();
    assert_ne!(game.hash(), hash);
    game.world.remove_one::<Leash>(dog).unwrap();
    game.run(1);

    let sent = Snapshot::from_bytes(&saved.to_bytes()).unwrap();
    let future = |game: &mut Game, snapshot| {
        game.sim.restore(&mut game.world, snapshot).unwrap();
        assert_eq!(game.hash(), hash);
        game.sim.shift_origin(&mut game.world, [0.0, 100.0, 0.0]).unwrap();
        let mut geometry = Geometry::default();
        game.sim.layers().last().unwrap().draw(&game.sim, &game.world, &mut geometry);
        assert_eq!(geometry.points[0].position.y, -100.0);
        game.run(20);
        assert_eq!((held(game), game.transform(game.sim.entity(StableId(0)).unwrap()).position.y), (1, -100.0));
        game.hash()
    };
    assert_eq!(future(&mut game, &saved), future(&mut empty(), &sent));
    let mut lacking = Game::new();
    assert!(
        lacking.sim.restore(&mut lacking.world, &sent).unwrap_err().to_string().contains("`leash` is not registered")
    );
}

#[test]
fn it_can_be_added_late_but_only_once() {
    let mut game = Game::new();
    game.world.spawn((Body::dynamic(), ball(), Leash { post: Vec3::X, stiffness: 1.0 }));
    game.run(1);
    game.sim.add_subsystem(Leashes::default()).unwrap();
    game.sync();
    assert_eq!(held(&game), 1);
    assert_eq!(game.sim.add_subsystem(Leashes::default()), Err(Error::NameTaken("leashes".to_owned())));
    assert!(game.sim.register::<u32>("leash").is_err());
}

#[test]
fn the_built_in_layers_are_all_registered() {
    let names = |layers: &[Layer]| std::collections::BTreeSet::from_iter(layers.iter().map(Layer::name));
    assert_eq!(names(Game::new().sim.layers()), names(Layer::ALL));
}
