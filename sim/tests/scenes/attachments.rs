//! The keys `attachments` and `worn`.

use sinew::anim::humanoid;
use sinew::assets::Asset;
use sinew::glam::Vec3;
use sinew::{Scenery, Workers};
use sinew_sim::Scene;

use crate::support::{FLOOR, assert_near, body, execute, play, scene, state_after};

const HERO: &str = "[[characters]]\nname = 'hero'\nclip = 'walk'\nroot_motion = true\nwalker = true\n";

fn attachment(target: &str, parent: &str, keys: &str) -> String {
    format!("[[attachments]]\ntarget = '{target}'\nparent = '{parent}'\n{}\n", keys.replace("; ", "\n"))
}

#[test]
fn a_sword_stays_in_the_hand_through_rollbacks() {
    let sword = body("sword", "{ type = 'capsule', radius = 0.02, half_height = 1.5 }", "");
    let scene = scene(&[FLOOR, &sword, HERO, &attachment("sword", "hero", "bone = 'right_hand'")].concat());
    let playing = play(&scene, 60);
    let [sword, hero] = ["sword", "hero"].map(|name| playing.entity(name).unwrap());
    let hand = playing.sim.joint_pose(hero, humanoid::model().skeleton().joint("right_hand").unwrap()).unwrap();
    assert!(hand.position.z > 0.5 && playing.sim.pose(sword).unwrap().position.distance(hand.position) < 1e-5);
    let report =
        execute(&scene, Workers::serial(), |run| (run.steps, run.rollback, run.check) = (Some(30), Some(3), true));
    assert_eq!(report.failures, [""; 0]);
}

#[test]
fn a_runner_holds_a_sword_and_carries_a_crate_at_any_rate() {
    for hz in [30, 60, 240] {
        let text = [
            &format!("hz = {hz}\n"),
            FLOOR,
            &body("sword", "{ type = 'capsule', radius = 0.02, half_height = 0.5 }", ""),
            &body("crate", "{ type = 'box', half_extents = [0.2, 0.2, 0.2] }", "mass = 5; position = [0, 1.2, 0.6]"),
            &HERO.replace("'walk'", "'run'\nragdoll = true"),
            &attachment("sword", "hero", "bone = 'right_hand'"),
            &attachment("crate", "hero", "position = [0, 1.2, 0.6]; max_force = 500"),
        ];
        let scene = scene(&text.concat());
        let playing = play(&scene, 2 * hz);
        let [sword, load, hero] = ["sword", "crate", "hero"].map(|name| playing.entity(name).unwrap());
        let place = |entity| playing.sim.pose(entity).unwrap().position;
        let hand = playing.sim.joint_pose(hero, humanoid::model().skeleton().joint("right_hand").unwrap()).unwrap();
        assert_near(place(hero).z, 2.0 * f64::from(humanoid::RUN_SPEED), 0.01);
        assert_near(place(sword).distance(hand.position), 0.0, 1e-4);
        assert_near((place(load) - place(hero)).distance(Vec3::new(0.0, 1.2, 0.6)), 0.0, 0.02);
    }
}

#[test]
fn a_body_is_passed_on_and_then_flies_as_it_was_moving() {
    let cart = |name, keys| body(name, "cube", &format!("kind = 'kinematic'; {keys}"));
    let text = [
        "gravity = [0, 0, 0]\n",
        &cart("east", "velocity = [1, 0, 0]"),
        &cart("south", "position = [9, 0, 0]; velocity = [0, 0, 2]"),
        &body("ball", "ball", "position = [0, 9, 0]"),
        &attachment("ball", "east", "position = [0, 2, 0]; from = 11; until = 21"),
        &attachment("ball", "south", "position = [0, 2, 0]; from = 21; until = 31"),
    ];
    for (steps, place) in [(10, [0.0, 9.0, 0.0]), (15, [0.25, 2.0, 0.0]), (30, [9.0, 2.0, 1.0]), (60, [9.0, 2.0, 2.0])]
    {
        assert_near(state_after(&text.concat(), steps, "ball").pose.position.distance(Vec3::from(place)), 0.0, 1e-3);
    }
}

#[test]
fn a_carried_body_is_lifted_only_by_enough_force() {
    let height = |newtons: f32| {
        let parts = [
            body("hook", "ball", "kind = 'static'; position = [0, 4, 0]"),
            body("load", "cube", "mass = 10; position = [0, 0.5, 0]"),
        ];
        let carried = attachment("load", "hook", &format!("position = [0, -2, 0]; max_force = {newtons}"));
        state_after(&[FLOOR, &parts.concat(), &carried].concat(), 240, "load").pose.position.y
    };
    assert_near(height(90.0), 0.5, 0.01);
    assert_near(height(400.0), 2.0, 0.02);
}

#[test]
fn bad_attachments_are_refused_as_the_scene_is_read() {
    let start = [FLOOR, &body("a", "ball", ""), &body("b", "ball", ""), HERO].concat();
    for (entries, cause) in [
        (attachment("a", "b", "bone = 'hips'"), "`b` is a body, so it has no bones"),
        (attachment("a", "hero", "bone = 'rihgt_hand'"), "did you mean `right_hand`?"),
        (attachment("floor", "a", "max_force = 1"), "needs `floor` to be dynamic"),
        (attachment("a", "b", "max_gap = 1"), "needs `max_force`"),
        (attachment("a", "b", "from = 5; until = 5"), "later than `from`"),
        (attachment("a", "b", "until = 5") + &attachment("a", "hero", "from = 4"), "attached already"),
        (attachment("a", "b", "") + &attachment("b", "a", "from = 9"), &sinew::Error::AttachmentCycle.to_string()),
    ] {
        let message = Scene::parse("s.toml", &(start.clone() + &entries)).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_character_wears_the_parts_of_another_file() {
    let (folder, model) = (tempfile::tempdir().unwrap(), humanoid::model());
    let armour = folder.path().join("armour.glb");
    std::fs::write(&armour, Asset::from(model.clone()).to_glb().unwrap()).unwrap();
    let scene = Scene::parse(folder.path().join("s.toml"), &format!("{HERO}worn = ['armour.glb']")).unwrap();
    let mut playing = play(&scene, 1);
    playing.sim.present(&mut playing.world, 1.0, 0.0).unwrap();
    assert_eq!(playing.sim.frame().characters().next().unwrap().1.model().parts().len(), 2 * model.parts().len());
    assert!(scene.check_output(&armour).is_err());
}

#[test]
fn only_static_bodies_that_nothing_can_name_are_scenery() {
    let rock = "[[bodies]]\nkind = 'static'\nshape = { type = 'sphere', radius = 1 }\n";
    let scene = scene(&[FLOOR, rock, &rock.replace("static", "dynamic")].concat());
    let playing = play(&scene, 1);
    let marked = playing.bodies().map(|body| playing.world.satisfies::<&Scenery>(body.unwrap()));
    assert_eq!(Vec::from_iter(marked), [false, true, false]);
}
