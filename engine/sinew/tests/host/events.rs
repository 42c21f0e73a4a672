use sinew::{Body, Connection, Event, EventKind, Joint, Transform};

use crate::game::{Game, STEP, assert_near, ball, cube};

fn events_of(game: &mut Game, steps: usize) -> Vec<Event> {
    let step = |_| {
        game.run(1);
        game.sim.events().to_vec()
    };
    (0..steps).flat_map(step).collect()
}

#[test]
fn a_despawn_ends_a_sleeping_contact_and_names_the_entity() {
    let mut game = Game::with_floor();
    let entity = game.world.spawn((Transform::at(0.0, 0.5, 0.0), Body::dynamic().events(true), cube()));
    let events = events_of(&mut game, 120);
    assert!(
        matches!(&events[..], [Event { kind: EventKind::Begin(touch), step: 1, .. }] if touch.entities.contains(&entity))
    );
    assert_eq!(game.sim.contacts(entity).unwrap().count(), 1);

    game.world.despawn(entity).unwrap();
    // It takes over the slots of the one that went.
    game.drop_at([9.0, 9.0, 9.0], ball());
    let events = events_of(&mut game, 5);
    assert!(
        matches!(&events[..], [Event { kind: EventKind::End(touch), step: 121, .. }] if touch.entities.contains(&entity))
    );
}

#[test]
fn a_frame_holds_the_events_of_all_its_steps() {
    let mut game = Game::new();
    let bullet = game.launch();
    let gate = game.world.spawn((Transform::at(2.2, 0.0, 0.0), ball().sensor(true)));
    game.sim.advance(&mut game.world, 5.0 * STEP).unwrap();
    let [Event { kind: EventKind::Enter(entered), .. }, Event { kind: EventKind::Exit(_), .. }] = game.sim.events()
    else {
        panic!("{:?}", game.sim.events())
    };
    assert!(entered.entities.contains(&bullet) && entered.entities.contains(&gate));
}

#[test]
fn replayed_events_say_so() {
    let mut game = Game::with_floor();
    game.world.spawn((Transform::at(0.0, 1.0, 0.0), Body::dynamic().events(true), ball().restitution(0.8)));
    let saved = game.save();
    let first = events_of(&mut game, 30);
    game.sim.restore(&mut game.world, &saved).unwrap();
    let second = events_of(&mut game, 90);

    assert!(!first.is_empty() && second.len() > first.len() && first.iter().all(|event| !event.replay));
    assert!(second.iter().all(|event| event.replay == (event.step <= 30)));
    assert!(first.iter().zip(&second).all(|(a, b)| (a.step, &a.kind) == (b.step, &b.kind)));
}

#[test]
fn a_joint_reports_its_break() {
    let mut game = Game::new();
    let load = game.world.spawn((Transform::at(0.0, -1.0, 0.0), Body::dynamic().mass(10.0), ball()));
    let rope = game.world.spawn((Connection::to_world(load, Joint::ball([0.0; 3]).break_force(50.0)),));
    let events = events_of(&mut game, 10);
    let [Event { kind: EventKind::JointBroke { entity, force, .. }, .. }] = events[..] else { panic!("{events:?}") };
    assert_eq!(entity, rope);
    assert_near(force.length(), 50.0, 0.5);
    assert!(game.sim.joint_state(rope).is_err());
}
