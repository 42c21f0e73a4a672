//! `sinew run --realtime --listen`, over loopback.

use std::io::{BufRead, BufReader};
use std::net::UdpSocket;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::Value;
use sinew::glam::{Quat, Vec3};
use sinew::live::{Message, Packet, Vmc};
use sinew::rig::{Bone, Side};
use sinew::{Isometry, math};

const SCENE: &str =
    "characters = [{ name = 'extra' }, { name = 'hero', trace_bones = ['left_hand'] }]\nlive.character = 'hero'";

fn sinew(folder: &Path, flags: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_sinew"));
    command.current_dir(folder).args(["run", "scene.toml", "--json"]).args(flags.split_whitespace());
    command
}

fn report(folder: &Path, flags: &str) -> Value {
    serde_json::from_slice(&sinew(folder, flags).output().unwrap().stdout).unwrap()
}

#[test]
fn packets_pose_the_character_come_back_as_vmc_and_replay_to_the_same_hash() {
    let (folder, socket) = (tempfile::tempdir().unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let folder = folder.path();
    std::fs::write(folder.join("scene.toml"), SCENE).unwrap();
    let flags = format!(
        "--steps 120 --realtime --listen 0 --log-input input --trace trace.csv --send-vmc {}",
        socket.local_addr().unwrap()
    );
    let mut run = sinew(folder, &flags).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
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
    let trace = std::fs::read_to_string(folder.join("trace.csv")).unwrap();
    let height: f32 = trace.lines().last().unwrap().split(',').nth(3).unwrap().parse().unwrap();
    assert!((height - 1.98).abs() < 0.005, "{height}");

    assert_eq!(report(folder, "--replay-input input --threads 1")["hash"], live["hash"]);
    assert_ne!(report(folder, "--replay-input input --steps 60 --save half")["hash"], live["hash"]);
    assert_eq!(report(folder, "--replay-input input --resume half")["hash"], live["hash"]);
}

#[test]
fn live_input_needs_a_character_and_a_log_must_be_one() {
    let folder = tempfile::tempdir().unwrap();
    for (scene, flags, cause) in
        [("", "--realtime --listen 0", "needs a character"), (SCENE, "--replay-input scene.toml", "not an input log")]
    {
        std::fs::write(folder.path().join("scene.toml"), scene).unwrap();
        let output = sinew(folder.path(), flags).output().unwrap();
        assert_eq!(output.status.code(), Some(2));
        assert!(String::from_utf8_lossy(&output.stderr).contains(cause));
    }
}
