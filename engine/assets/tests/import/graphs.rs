//! A graph file on a real character.

use sinew_anim::{Animator, GraphLoader, Model, Pose};
use sinew_core::math;

use crate::shared::model;

const STEP: f32 = 1.0 / 60.0;

/// The largest angle between the animator's joints and those of a file's clip, at the layer's progress.
fn angle_from(model: &Model, animator: &Animator, (layer, clip): (&str, &str), joints: &[&str]) -> f32 {
    let (source, mut pose) = (&model.clips()[model.find_clip(clip).unwrap()], Pose::default());
    source.sample(source.start() + animator.progress(layer).unwrap().fract() as f32 * source.duration(), &mut pose);
    let angle = |name: &&str| {
        let joint = model.skeleton().joint(name).unwrap();
        math::rotation_to_vector(pose.rotation(joint).conjugate() * animator.pose().rotation(joint)).length()
    };
    joints.iter().map(angle).fold(0.0, f32::max)
}

#[test]
#[ignore = "needs ../shared"]
fn a_graph_file_drives_idle_walk_run_and_jump_with_an_upper_body_layer() {
    const LEGS: [&str; 3] = ["DEF-hips", "DEF-thigh.L", "DEF-shin.R"];
    const ARMS: [&str; 3] = ["DEF-spine.003", "DEF-upper_arm.R", "DEF-forearm.L"];
    let model = model("gltf/AnimationLibrary_Godot_Standard.gltf");
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../anim/examples/locomotion.toml");
    let mut hero = Animator::new(&GraphLoader::new(model.skeleton(), model.clips()).load(path).unwrap());

    let (mut states, mut events) = (Vec::new(), Vec::new());
    let mut play = |hero: &mut Animator, seconds: f32| {
        for _ in 0..(seconds / STEP) as usize {
            hero.update(STEP);
            states.push(hero.current_state("body").unwrap().to_owned());
            events.extend(hero.events().iter().map(|event| event.name.to_string()));
        }
    };
    let plays = |hero: &Animator, clip: &str, joints: &[&str]| angle_from(&model, hero, ("body", clip), joints) < 5e-3;
    play(&mut hero, 1.0);
    assert!(plays(&hero, "Idle_Loop", &[LEGS, ARMS].concat()));
    hero.set_float("speed", 1.0).unwrap();
    play(&mut hero, 2.0);
    assert!(plays(&hero, "Walk_Loop", &[LEGS, ARMS].concat()) && !plays(&hero, "Idle_Loop", &LEGS));
    hero.set_float("speed", 4.0).unwrap();
    hero.set_bool("aiming", true).unwrap();
    play(&mut hero, 2.0);
    assert!(plays(&hero, "Jog_Fwd_Loop", &LEGS) && !plays(&hero, "Jog_Fwd_Loop", &ARMS));
    assert!(angle_from(&model, &hero, ("arms", "Pistol_Aim_Neutral"), &ARMS) < 5e-3);

    hero.set_trigger("jump").unwrap();
    hero.set_bool("grounded", false).unwrap();
    hero.set_bool("aiming", false).unwrap();
    play(&mut hero, 0.4);
    assert!(plays(&hero, "Jump_Start", &[LEGS, ARMS].concat()));
    play(&mut hero, 0.6);
    assert!(plays(&hero, "Jump_Loop", &[LEGS, ARMS].concat()));
    hero.set_bool("grounded", true).unwrap();
    hero.set_float("speed", 0.0).unwrap();
    play(&mut hero, 2.0);
    assert!(plays(&hero, "Idle_Loop", &[LEGS, ARMS].concat()));

    states.dedup();
    assert_eq!(states, ["ground/idle", "ground/move", "air/push", "air/fall", "land", "ground/idle"]);
    assert_eq!(events, ["left", "right", "left", "right", "left", "right", "left", "right", "thud"]);
}
