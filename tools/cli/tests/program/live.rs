//! `sinew run --realtime --listen`, over loopback.

use std::io::{BufRead, BufReader};
use std::net::UdpSocket;
use std::process::Stdio;
use std::time::Duration;

use serde_json::Value;
use sinew::glam::{Quat, Vec3};
use sinew::live::{Message, Packet, Vmc};
use sinew::rig::{Bone, Side};
use sinew::{Isometry, math};

use crate::folder::Folder;

const SCENE: &str =
    "characters = [{ name = 'extra' }, { name = 'hero', trace_bones = ['left_hand'] }]\nlive.character = 'hero'";

#[test]
fn packets_pose_the_character_come_back_as_vmc_and_replay_to_the_same_hash() {
    let (folder, socket) = (Folder::new(), UdpSocket::bind("127.0.0.1:0").unwrap());
    folder.write("scene.toml", SCENE);
    let flags = format!(
        "run scene.toml --json --steps 120 --realtime --listen 0 --log-input input --trace trace.csv --send-vmc {}",
        socket.local_addr().unwrap()
    );
    let mut run = folder.command(&flags).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(run.stderr.take().unwrap()).lines();
    let address = lines.next().unwrap().unwrap().replace("listening on ", "");
    assert!(address.starts_with("127.0.0.1:"));

    let (arm, raised) = (Bone::UpperArm(Side::Left), math::rotation_about(Vec3::Z, std::f32::consts::FRAC_PI_2));
    let packet = Packet::new(vec![Message::Vmc(Vmc::Bone(arm, Isometry::new(Vec3::ZERO, raised)))]).encode();
    socket.send_to(b"not OSC", &address).unwrap();
    socket.set_read_timeout(Some(Duration::from_millis(100))).unwrap();
    let (mut buffer, mut echoed) = ([0; 1500], Quat::IDENTITY);
    while run.try_wait().unwrap().is_none() {
        let Ok(length) = socket.recv(&mut buffer) else { continue };
        for message in Packet::decode(&buffer[..length]).unwrap().messages {
            if let Message::Vmc(Vmc::Bone(bone, place)) = message
                && bone == arm
            {
                echoed = place.rotation;
                socket.send_to(&packet, &address).unwrap();
            }
        }
    }
    let live: Value = serde_json::from_slice(&run.wait_with_output().unwrap().stdout).unwrap();
    assert!(echoed.dot(raised).abs() > 0.9999, "{echoed}");
    assert_eq!((&live["packets"]["malformed"], &live["packets"]["late"]), (&1.into(), &0.into()));

    // The shoulder is 1.44 m up, and the arm is 0.54 m long.
    let trace = folder.read("trace.csv");
    let height: f32 = trace.lines().last().unwrap().split(',').nth(3).unwrap().parse().unwrap();
    assert!((height - 1.98).abs() < 0.005, "{height}");

    let replay = |flags: &str| folder.json(&format!("run scene.toml --replay-input input {flags}"), 0);
    assert_eq!(replay("--threads 1")["hash"], live["hash"]);
    assert_ne!(replay("--steps 60 --save half")["hash"], live["hash"]);
    assert_eq!(replay("--resume half")["hash"], live["hash"]);
}

#[test]
fn live_input_needs_a_character_and_a_log_must_be_one() {
    let folder = Folder::new();
    for (scene, flags, cause) in
        [("", "--realtime --listen 0", "needs a character"), (SCENE, "--replay-input scene.toml", "not an input log")]
    {
        folder.write("scene.toml", scene);
        assert!(folder.sinew(&format!("run scene.toml {flags}"), 2).1.contains(cause));
    }
}
