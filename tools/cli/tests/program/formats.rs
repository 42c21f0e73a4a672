//! The files in `stored/` are as a release wrote them. They never change, and every later release takes them.

use serde_json::Value;

use crate::folder::Folder;

fn with_stored_files() -> Folder {
    let folder = Folder::new();
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/stored")).unwrap() {
        let entry = entry.unwrap();
        folder.write(entry.file_name().to_str().unwrap(), std::fs::read(entry.path()).unwrap());
    }
    folder
}

#[test]
fn an_input_log_replays() {
    let folder = with_stored_files();
    let report = folder.json("run scene.toml --replay-input input-1.bin --trace trace.csv", 0);
    assert_eq!(report["packets"]["accepted"], 1);
    // Its one packet is the command to run, which is at 3.6 m/s.
    let trace = folder.read("trace.csv");
    let column = trace.lines().next().unwrap().split(',').position(|name| name == "vz").unwrap();
    let speed: f32 = trace.lines().last().unwrap().split(',').nth(column).unwrap().parse().unwrap();
    assert!((speed - 3.6).abs() < 0.1, "{speed}");
}

#[test]
fn a_sweep_is_extended_and_keeps_its_rows() {
    let folder = with_stored_files();
    for name in ["runs-1.csv", "runs-1.jsonl"] {
        let before = folder.read(name);
        folder.sinew(&format!("sweep scene.toml --seeds 3 --out {name}"), 0);
        assert_eq!(folder.read(name).strip_prefix(&before).unwrap().lines().count(), 1);
    }
}

fn assert_has_the_keys_of(old: &Value, new: &Value, name: &str) {
    assert_eq!(std::mem::discriminant(old), std::mem::discriminant(new), "{name}");
    for (key, value) in old.as_object().into_iter().flatten() {
        assert_has_the_keys_of(value, &new[key], key);
    }
}

#[test]
fn a_report_keeps_its_keys() {
    let folder = with_stored_files();
    let mut old: Value = serde_json::from_str(&folder.read("report-1.json")).unwrap();
    if !cfg!(target_os = "linux") {
        old.as_object_mut().unwrap().remove("peak_memory_mb");
    }
    assert_has_the_keys_of(&old, &folder.json("run scene.toml --check", 0), "the report");
}
