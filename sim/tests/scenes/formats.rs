//! The files in `stored/` are as a release wrote or read them. They never change, and every later release opens them.

use std::path::PathBuf;

use sinew::anim::{Clip, humanoid};
use sinew::rig::{Bone, BoneMap, Lint, MapFile};
use sinew::{Snapshot, Workers};
use sinew_sim::Scene;

use crate::support::{assert_near, execute, play};

pub fn stored(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests", "stored", name].iter().collect()
}

#[test]
fn a_scene_opens_with_its_graph_and_anatomy() {
    let scene = Scene::load(stored("scene.toml")).unwrap();
    let playing = play(&scene, 1);
    assert_eq!(playing.sim.ragdoll(playing.entity("hero").unwrap()).unwrap().bodies().len(), 16);
}

#[test]
fn a_snapshot_opens_whole_and_goes_on() {
    let scene = Scene::load(stored("scene.toml")).unwrap();
    let snapshot = Snapshot::from_bytes(&std::fs::read(stored("snapshot-1.bin")).unwrap()).unwrap();
    let mut playing = play(&scene, 0);
    let restored = playing.sim.restore(&mut playing.world, &snapshot).unwrap();
    assert!(restored.came_back.is_empty() && restored.went.is_empty());
    // It has walked for two thirds of a second, at 1 m/s.
    assert_near(playing.sim.pose(playing.entity("walker").unwrap()).unwrap().position.z, 2.0 / 3.0, 0.01);

    let resumed = execute(&scene, Workers::serial(), |run| {
        (run.steps, run.resume) = (Some(40), Some(stored("snapshot-1.bin")));
    });
    assert_eq!(resumed.last_step, 80);
}

#[test]
fn a_packed_clip_opens() {
    let clip = Clip::from_bytes(&std::fs::read(stored("clip-1.bin")).unwrap()).unwrap();
    // The clip of `arm.bvh`, with its root motion.
    assert_near(clip.duration(), 1.0, 1e-6);
    assert_near(clip.root_motion(0.0, 1.0, false).position.z, 2.0, 1e-4);
}

#[test]
fn a_bone_map_and_lint_rules_open() {
    let model = humanoid::model();
    let map = BoneMap::detect_with(&model, &MapFile::load(stored("bones.toml")).unwrap()).unwrap();
    let [hand, toes] = ["left_hand", "left_toes"].map(|name| map.joint(name.parse::<Bone>().unwrap()));
    assert_eq!((hand, toes), (model.skeleton().joint("left_hand").ok(), None));
    assert_eq!(Lint::load(stored("rules.toml")).unwrap().max_bones, 10);
}
