use sinew::glam::Vec3;
use sinew::{Anatomy, Character, Cloth, SpringBone, Walker};

use crate::game::{Game, assert_near};
use crate::{Actor, on_every_actor};

impl Game {
    fn cloth(&mut self) -> Vec<Vec3> {
        self.sim.present(&mut self.world, 1.0, 0.0).unwrap().cloths().next().unwrap().vertices().collect()
    }
}

fn wears_a_cape(actor: &Actor) {
    let (mut game, cape) = (Game::with_floor(), Cloth::cape(&Anatomy::fit(&actor.model).unwrap()).unwrap());
    let hero = game.world.spawn((actor.running().turn_rate(0.8).cloth(&cape), Walker::new()));
    game.run(30);
    let (mut stretch, mut gap) = (0.0_f32, f32::MAX);
    for step in 0..300 {
        if step == 150 {
            game.sim.teleport(hero, [20.0, 0.0, -20.0]).unwrap();
        }
        game.run(1);
        let vertices = game.cloth();
        for ends in cape.triangles().iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]) {
            let length = |points: &[Vec3]| points[ends[0] as usize].distance(points[ends[1] as usize]);
            stretch = stretch.max(length(&vertices) / length(cape.vertices()) - 1.0);
        }
        // The first row is pinned.
        for capsule in game.sim.capsules(hero).unwrap() {
            gap = vertices[7..].iter().map(|&vertex| capsule.distance_to(vertex)).fold(gap, f32::min);
        }
    }
    println!("{}: worst edge {:.2}% longer, nearest vertex {:.1} mm outside", actor.name, 100.0 * stretch, 1e3 * gap);
    assert!(stretch < 0.03 && gap > 0.0);
}
on_every_actor!(a_cape_keeps_its_length_and_stays_outside, wears_a_cape);

#[test]
fn a_sheet_hangs_to_the_floor_and_flies_in_wind() {
    let mut game = Game::with_floor();
    let beam = game.block([0.0, 1.0, 0.0], [0.5, 0.01, 0.01]);
    game.sync();
    let sheet =
        Cloth::sheet([Vec3::new(-0.5, 0.0, 0.05), Vec3::new(0.5, 0.0, 0.05)], Vec3::Z * 1.5, [6, 12], None).unwrap();
    game.sim.add_cloth(beam, &sheet).unwrap();
    game.run(240);
    assert_near(game.cloth().iter().map(|vertex| vertex.y).fold(f32::MAX, f32::min), 0.015, 0.002);
    game.sim.set_wind([0.0, 0.0, 15.0]).unwrap();
    game.run(240);
    let reach = (0..60).map(|_| (game.run(1), game.cloth().last().unwrap().z).1).sum::<f32>() / 60.0;
    assert!(reach > 1.2, "{reach}");
    game.world.despawn(beam).unwrap();
    game.run(1);
    assert_eq!(game.sim.frame().cloths().count(), 0);
}

#[test]
fn a_sprung_bone_sags_by_gravity_over_stiffness_and_ignores_a_teleport() {
    let (mut game, model) = (Game::new(), Actor::mannequin().model);
    let [head, forearm, hand] = ["head", "left_forearm", "left_hand"].map(|name| model.skeleton().joint(name).unwrap());
    let soft = SpringBone::jiggle(head, 0.1).spring(3.0, 1.0).gravity_scale(1.0);
    let hero = game.world.spawn((Character::new(&model).spring(soft).spring(SpringBone::chain(forearm)),));
    game.run(300);
    let (before, rate) = (game.joints(hero), 3.0 * std::f32::consts::TAU);
    assert_near(before[head].position.y, 1.6 - 9.81 / (rate * rate), 1e-4);
    assert_near(before[hand].position.distance(before[forearm].position), 0.25, 1e-5);
    assert!(before[hand].position.y < 1.43);
    game.sim.teleport(hero, [0.0, 0.0, 30.0]).unwrap();
    game.run(1);
    assert!(game.joints(hero)[hand].position.distance(before[hand].position + Vec3::Z * 30.0) < 1e-3);
}

#[test]
fn cloth_that_is_taken_off_is_drawn_no_more() {
    let (mut game, actor) = (Game::new(), Actor::mannequin());
    let cape = Cloth::cape(&Anatomy::fit(&actor.model).unwrap()).unwrap();
    let [first, second] = [(); 2].map(|()| game.world.spawn((actor.idle().cloth(&cape),)));
    game.run(1);
    game.sim.remove_cloth(first).unwrap();
    assert_eq!(game.sim.frame().cloths().map(|cloth| cloth.wearer()).collect::<Vec<_>>(), [second]);
}

fn wears_a_skirt(actor: &Actor) {
    let (mut game, skirt) = (Game::with_floor(), Cloth::skirt(&Anatomy::fit(&actor.model).unwrap()).unwrap());
    let hero = game.world.spawn((actor.walking().cloth(&skirt), Walker::new()));
    game.run(30);
    for _ in 0..120 {
        game.run(1);
        // The waist is pinned.
        let vertices = game.cloth().split_off(18);
        for capsule in game.sim.capsules(hero).unwrap() {
            let gap = vertices.iter().map(|&vertex| capsule.distance_to(vertex)).fold(f32::MAX, f32::min);
            assert!(gap > -0.01 * actor.height(), "{}: {gap}", actor.name);
        }
    }
}
on_every_actor!(a_skirt_stays_outside_the_legs, wears_a_skirt);

#[test]
fn hair_hangs_at_its_length() {
    let mut game = Game::new();
    let post = game.block([0.0, 2.0, 0.0], [0.01; 3]);
    game.sync();
    let strand = Vec::from_iter((1..12).map(|index| Vec3::X * 0.1 * index as f32));
    game.sim.add_cloth(post, &Cloth::hair(&[strand], None).unwrap().compliance(0.0, 100.0)).unwrap();
    game.run(900);
    assert!(game.cloth()[10].distance(Vec3::new(0.2, 1.1, 0.0)) < 0.03, "{}", game.cloth()[10]);
}

#[test]
fn a_painted_cape_keeps_within_its_distance_in_a_gale() {
    let actor = Actor::mannequin();
    let cape = Cloth::cape(&Anatomy::fit(&actor.model).unwrap()).unwrap().wind([15.0, 0.0, 0.0]);
    let [skinned, held, free] = [0.0, 0.1, f32::INFINITY].map(|distance| {
        let painted = cape.clone().painted(&actor.model, &vec![distance; cape.vertices().len()]).unwrap();
        let mut game = Game::with_floor();
        game.world.spawn((actor.idle().cloth(&painted),));
        game.run(120);
        game.cloth()
    });
    let farthest = |cloth: &[Vec3]| cloth.iter().zip(&skinned).map(|(a, b)| a.distance(*b)).fold(0.0, f32::max);
    assert_near(farthest(&held), 0.1, 0.002);
    assert!(farthest(&free) > 0.5);
}

#[test]
fn cloth_that_is_presentation_is_left_alone_by_a_rollback_but_comes_back_from_bytes() {
    let actor = Actor::mannequin();
    let cape = Cloth::cape(&Anatomy::fit(&actor.model).unwrap()).unwrap().presentation(true);
    let mut game = Game::with_floor();
    game.world.spawn((actor.running().cloth(&cape), Walker::new()));
    game.run(40);
    let (past, then) = (game.save(), game.cloth());
    let bytes = past.to_bytes();
    game.run(8);
    let (hash, now) = (game.hash(), game.cloth());
    game.sim.restore(&mut game.world, &past).unwrap();
    game.run(8);
    assert_eq!((game.hash(), game.cloth()), (hash, now));

    let mut other = Game::new();
    other.world.spawn((actor.running(),));
    other.sync();
    other.sim.restore(&mut other.world, &sinew::Snapshot::from_bytes(&bytes).unwrap()).unwrap();
    assert!(other.cloth().iter().zip(&then).all(|(a, b)| a.distance(*b) < 1e-4));
}
