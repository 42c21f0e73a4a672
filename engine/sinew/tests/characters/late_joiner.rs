//! The size of the snapshot that a late joiner is sent.

use sinew::{Collider, Mode, Shape, Snapshot, Transform, Walker};

use crate::Actor;
use crate::game::Game;

#[test]
#[ignore = "needs ../shared"]
fn a_provided_level_and_33_characters_fit_in_500_kilobytes() {
    let mesh =
        sinew::assets::load_level(format!("{}/../../../shared/data/levels/zdm2.glb", env!("CARGO_MANIFEST_DIR")));
    let level = mesh.map(|mesh| Shape::mesh(&mesh.vertices, &mesh.triangles)).unwrap().unwrap();
    let [mut server, mut client] = [(); 2].map(|()| Game::new());
    for game in [&mut server, &mut client] {
        game.sim.provide_shapes([&level]);
        Actor::real().iter().for_each(|actor| game.sim.provide(&actor.model, &actor.gaits));
    }
    server.world.spawn((Collider::new(level.clone()),));
    server.sync();
    let (mut random, bounds) = (sinew::Random::new(1), level.bounds());
    for index in 0..33 {
        let floors = std::iter::repeat_with(|| random.point(bounds.min, bounds.max));
        let mut floors =
            floors.filter_map(|from| server.sim.cast_ray(from, [0.0, -1.0, 0.0], 9.0, &Default::default()).unwrap());
        let actor = &Actor::real()[index % 3];
        let character = sinew::Character::new(&actor.model).graph(&actor.gaits[1]).progress(index as f32 / 33.0);
        let character = character.root_motion(true).foot_ik(true).ragdoll(Mode::Powered).hit_boxes(8);
        server.world.spawn((Transform::from_position(floors.next().unwrap().point), character, Walker::new()));
    }
    server.run(60);

    let bytes = server.save().to_bytes();
    println!("{} bytes", bytes.len());
    assert!(bytes.len() < 500_000);
    client.sim.restore(&mut client.world, &Snapshot::from_bytes(&bytes).unwrap()).unwrap();
    [&mut server, &mut client].into_iter().for_each(|game| game.run(30));
    assert_eq!(client.hash(), server.hash());
}
