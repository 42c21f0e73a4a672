//! Seeded damage to each kind of file and message that we parse. It may be refused, but nothing may panic.

use std::panic::{AssertUnwindSafe, catch_unwind};

use sinew::anim::{Animator, Clip, Graph, GraphLoader, Layer, ModelPose, State, humanoid};
use sinew::assets::Importer;
use sinew::glam::Quat;
use sinew::live::{Command, Landmarks, Message, Orientation, Packet, Space, Stamp, Verdict, Vmc, landmarks_of};
use sinew::rig::{Bone, BoneMap, MapFile, Rig, Side};
use sinew::{Anatomy, Isometry, Random, Snapshot, StateHasher, Workers};
use sinew_sim::{Playing, Scene};

use crate::formats::stored;
use crate::support::play;

/// `.ci/slow fuzz` asks for more.
const ROUNDS: u64 = 300;
const AWKWARD_NUMBERS: [&str; 12] =
    ["0", "-1", "1e-30", "1e30", "-1e38", "1e999", "nan", "inf", "65536", "4294967296", "\"\"", "[]"];
const AWKWARD_BYTES: [u8; 8] = [0, 1, 0x7F, 0x80, 0x90, 0xC0, 0xFE, 0xFF];
/// A signature, a version and a checksum.
const HEADER_BYTES: usize = 20;

fn rounds() -> u64 {
    std::env::var("SINEW_FUZZ_ROUNDS").map_or(ROUNDS, |rounds| rounds.parse().unwrap())
}

fn damage_text(bytes: &mut Vec<u8>, random: &mut Random) {
    let at = random.below(bytes.len());
    let until =
        |stop: fn(&u8) -> bool, from: usize| bytes[from..].iter().position(stop).map_or(bytes.len(), |n| from + n);
    match random.below(6) {
        0 => bytes.truncate(at + 1),
        1 => drop(bytes.drain(at..until(|&byte| byte == b'\n', at))),
        2 => bytes[at] = bytes[random.below(bytes.len())],
        _ => {
            let start = until(u8::is_ascii_digit, at);
            let end = until(|byte| !byte.is_ascii_digit() && *byte != b'.', start);
            bytes.splice(start..end, AWKWARD_NUMBERS[random.below(AWKWARD_NUMBERS.len())].bytes());
        }
    }
}

/// The checksum is made good again, so that the damage reaches the parser.
fn damage_sealed(bytes: &mut [u8], random: &mut Random) {
    let (header, body) = bytes.split_at_mut(HEADER_BYTES);
    for _ in 0..=random.below(3) {
        let at = random.below(body.len());
        body[at] = match random.below(2) {
            0 => body[at] ^ (1 << random.below(8)),
            _ => AWKWARD_BYTES[random.below(AWKWARD_BYTES.len())],
        };
    }
    *header.last_chunk_mut().unwrap() = StateHasher::new().add_slice(body).finish().to_le_bytes();
}

/// `open` says whether it took the file.
fn fuzz(name: &str, open: impl Fn(&[u8]) -> Option<()>) {
    let whole = std::fs::read(stored(name)).unwrap();
    assert!(open(&whole).is_some(), "{name} must open undamaged");
    let panics_with = |&seed: &u64| {
        let (mut bytes, mut random) = (whole.clone(), Random::new(seed));
        match name.ends_with(".bin") {
            true => damage_sealed(&mut bytes, &mut random),
            false => damage_text(&mut bytes, &mut random),
        }
        catch_unwind(AssertUnwindSafe(|| open(&bytes))).is_err()
    };
    let failed: Vec<u64> = (0..rounds()).filter(panics_with).collect();
    assert!(failed.is_empty(), "{name} panics with the seeds {failed:?}");
}

fn text(bytes: &[u8]) -> Option<&str> {
    std::str::from_utf8(bytes).ok()
}

fn animate(graph: &Graph) {
    let mut animator = Animator::new(graph);
    (0..3).for_each(|_| animator.update(0.4));
}

#[test]
fn motion_files() {
    fuzz("arm.bvh", |bytes| Importer::new().model_from_bytes("arm.bvh", bytes).ok()?.clip(0).ok().map(drop));
}

#[test]
fn packed_clips() {
    fuzz("clip-1.bin", |bytes| {
        let clip = Clip::from_bytes(bytes).ok()?;
        let layer = Layer::new("body").state(State::new("only", &clip));
        Graph::builder(clip.skeleton()).layer(layer).build().ok().map(|graph| animate(&graph))
    });
}

#[test]
fn graphs_bone_maps_and_anatomies() {
    let model = humanoid::model();
    let packed = ["idle", "walk", "run"].map(|name| model.clip_named(name).unwrap());
    let loader = packed.iter().fold(GraphLoader::new(model.skeleton(), model.clips()), GraphLoader::packed);
    fuzz("graph.toml", |bytes| loader.parse("graph", text(bytes)?).ok().map(|graph| animate(&graph)));
    fuzz("bones.toml", |bytes| {
        BoneMap::detect_with(&model, &MapFile::from_toml("map", text(bytes)?).ok()?).ok().map(drop)
    });
    fuzz("anatomy.toml", |bytes| Anatomy::from_toml("anatomy", text(bytes)?, model.skeleton()).ok().map(drop));
}

#[test]
fn scenes() {
    fuzz("scene.toml", |bytes| {
        let scene = Scene::parse(stored("scene.toml"), text(bytes)?).ok()?;
        let mut playing = Playing::new(&scene, Workers::serial()).ok()?;
        (0..3).try_for_each(|_| playing.step(3)).ok()
    });
}

#[test]
fn snapshots() {
    let scene = Scene::load(stored("scene.toml")).unwrap();
    fuzz("snapshot-1.bin", |bytes| {
        let (snapshot, mut playing) = (Snapshot::from_bytes(bytes).ok()?, play(&scene, 0));
        playing.sim.restore(&mut playing.world, &snapshot).ok()?;
        (0..2).try_for_each(|_| playing.sim.advance(&mut playing.world, 1.0 / 60.0).map(drop)).ok()
    });
}

/// One message of each kind, as a tracker would send them in that step.
fn messages(pose: &ModelPose, rig: &Rig, step: u64) -> Vec<Message> {
    let (stamp, arm) = (Stamp::new("camera", step as i32, step as f64 / 60.0), Bone::UpperArm(Side::Left));
    let points = landmarks_of(rig, pose).unwrap();
    vec![
        Message::Landmarks(Landmarks::new(stamp.clone(), Space::Body, points).unwrap()),
        Message::Orientation(Orientation::new(stamp, Bone::Hips, Quat::IDENTITY, 1.0).unwrap()),
        Message::Vmc(Vmc::Bone(arm, Isometry::IDENTITY)),
        Message::Vmc(Vmc::Root(Isometry::IDENTITY)),
        Message::Parameter("blend".to_owned(), 0.5),
        Message::Command(Command::new("text", "run")),
    ]
}

/// OSC is made of big-endian words, so whole ones are replaced too.
fn damage_datagram(bytes: &mut Vec<u8>, random: &mut Random) {
    const AWKWARD_FLOATS: [f32; 8] = [0.0, -1.0, 1e-30, 1e9, 1e30, f32::MIN, f32::INFINITY, f32::NAN];
    let at = random.below(bytes.len());
    match random.below(6) {
        0 => bytes.truncate(at),
        1 => bytes[at] = AWKWARD_BYTES[random.below(AWKWARD_BYTES.len())],
        _ => bytes.as_chunks_mut().0[at / 4] = AWKWARD_FLOATS[random.below(AWKWARD_FLOATS.len())].to_be_bytes(),
    }
}

#[test]
fn network_messages() {
    let text = "[[characters]]\nblend = [{ clip = 'walk', at = 0 }, { clip = 'run', at = 1 }]\nroot_motion = true";
    let (scene, model) = (Scene::parse("live.toml", text).unwrap(), humanoid::model());
    let (mut playing, mut random, rig) = (play(&scene, 0), Random::new(1), Rig::detect(&model).unwrap());
    let (mut live, hero) = (playing.go_live().unwrap(), playing.characters().next().flatten().unwrap());
    let mut verdicts = Vec::new();
    for step in 0..10 * rounds() {
        for message in messages(model.skeleton().rest_model_pose(), &rig, step) {
            let mut datagram = Packet::new(vec![message]).encode();
            damage_datagram(&mut datagram, &mut random);
            verdicts.push(live.receive_bytes(&mut playing.sim, &playing.world, &datagram));
        }
        live.prepare(&mut playing.sim, &playing.world).unwrap();
        playing.step(u64::MAX).unwrap();
        assert!(playing.sim.joint_poses(hero).unwrap().all(|pose| pose.is_finite()), "in step {step}");
    }
    assert!(verdicts.contains(&Verdict::Accepted) && verdicts.contains(&Verdict::Malformed));
}
