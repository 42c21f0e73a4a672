//! `sinew train`, and its policies in scenes.

use sinew::Policy;
use sinew_train::Training;

use crate::folder::Folder;

const SCENE: &str = r#"
bodies = [{ kind = "static", position = [0, -0.5, 0], shape = { type = "box", half_extents = [9, 0.5, 9] } }]
characters = [{ name = "hero", file = "leggy.glb", clip = "idle", ragdoll = "balanced", policy = "leggy.safetensors" }]
"#;

#[test]
fn a_policy_is_trained_resumed_and_used_by_its_own_body_alone() {
    let (folder, train) = (Folder::new(), "train leggy.glb --out leggy.safetensors --trials 0 --minutes");
    folder.sinew("body --legs 1.1 --out leggy.glb", 0);
    assert!(folder.sinew(&format!("{train} 1 --resume"), 2).1.contains("leggy.safetensors.checkpoint"));
    let repertoire = sinew_cli::repertoire(Some(&folder.0.path().join("leggy.glb")), &[], &Default::default()).unwrap();
    let mut stopped = Training::new(&repertoire.into(), Some(Policy::built_in()), 0).unwrap();
    stopped.round(1.0).unwrap();
    folder.write("leggy.safetensors.checkpoint", stopped.checkpoint());
    assert!(folder.sinew(&format!("{train} 1"), 2).1.contains("--resume"));
    let samples = |flags: &str| {
        let printed = folder.json(&format!("{train} {flags}"), 0);
        printed["curve"].as_array().unwrap().last().unwrap()["samples"].as_u64().unwrap()
    };
    assert_eq!(samples("0.00001 --resume"), stopped.latest().samples);
    assert!(samples("0.00001") > 0);
    let measure = "--measure --trials 1 --from leggy.safetensors";
    assert_eq!(folder.json(&format!("train leggy.glb {measure}"), 0)["report"]["trials"], 1);
    assert!(folder.sinew(&format!("train {measure}"), 2).1.contains("the body `leggy.glb`"));

    folder.write("scene.toml", SCENE);
    folder.sinew("run scene.toml --steps 300 --rollback 4 --trace trace.csv --record performed.glb", 0);
    let height: f32 = folder.read("trace.csv").lines().last().unwrap().split(',').nth(3).unwrap().parse().unwrap();
    assert!(height > 0.9, "{height}");

    folder.write("other.toml", SCENE.replace(r#"file = "leggy.glb", "#, ""));
    assert!(folder.sinew("run other.toml", 2).1.contains("the body `leggy.glb`"));
    folder.write("leggy.safetensors", &folder.bytes("leggy.safetensors")[..9000]);
    assert!(folder.sinew("run scene.toml", 2).1.contains("damaged"));
}

#[test]
fn what_cannot_be_trained_is_refused_at_once() {
    let folder = Folder::new();
    folder.sinew("body --out body.glb", 0);
    for (flags, cause) in [
        ("body.glb --out body.glb", "body.glb"),
        ("--out nowhere/policy.safetensors", "nowhere"),
        ("--out policy.safetensors --minutes nan", "--minutes"),
        ("--out policy.safetensors --minutes 0", "--minutes"),
        ("--out policy.safetensors --motions lost.bvh", "lost.bvh"),
        ("--out policy.safetensors --from body.glb", "no safetensors file"),
    ] {
        assert!(folder.sinew(&format!("train {flags}"), 2).1.contains(cause), "{flags}");
    }
}
