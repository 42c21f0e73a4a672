//! `sinew sweep`, as a user runs it.

use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value;

const GRID: [&str; 10] = [
    "sweep",
    "pile",
    "--seeds",
    "3",
    "--steps",
    "20",
    "--set",
    "scatter.body.count=4,6",
    "--set",
    "gravity=[0,-9,0],[0,-1,0]",
];

fn sinew(folder: &Path, arguments: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_sinew")).current_dir(folder).args(arguments).output().unwrap()
}

fn rows(path: &Path) -> Vec<Value> {
    std::fs::read_to_string(path).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn every_run_differs_and_its_command_repeats_it() {
    let folder = tempfile::tempdir().unwrap();
    assert!(sinew(folder.path(), &[&GRID[..], &["--out", "runs.jsonl"]].concat()).status.success());
    let rows = rows(&folder.path().join("runs.jsonl"));
    let hashes: std::collections::BTreeSet<_> = rows.iter().map(|row| row["hash"].as_str().unwrap()).collect();
    assert_eq!((rows.len(), hashes.len()), (12, 12));
    for row in &rows {
        let words: Vec<_> = row["replay"].as_str().unwrap().split(' ').map(|word| word.trim_matches('\'')).collect();
        let report = sinew(folder.path(), &[&words[1..], &["--json"]].concat()).stdout;
        assert_eq!(serde_json::from_slice::<Value>(&report).unwrap()["hash"], row["hash"]);
    }
}

#[test]
fn a_file_cut_anywhere_is_completed_without_repeats() {
    let folder = tempfile::tempdir().unwrap();
    for (name, header) in [("runs.csv", 1), ("runs.jsonl", 0)] {
        let (path, arguments) = (folder.path().join(name), [&GRID[..], &["--out", name]].concat());
        sinew(folder.path(), &arguments);
        let whole = std::fs::read_to_string(&path).unwrap();
        for cut in [5, whole.len() / 2, whole.len() - 1, whole.len()] {
            std::fs::write(&path, &whole[..cut]).unwrap();
            assert!(sinew(folder.path(), &arguments).status.success());
            let resumed = std::fs::read_to_string(&path).unwrap();
            assert!(resumed.starts_with(&whole[..whole[..cut].rfind('\n').unwrap_or(0)]), "finished runs were redone");
            let ids: std::collections::BTreeSet<_> = resumed.split("run-").skip(1).map(|rest| &rest[..16]).collect();
            assert_eq!((ids.len(), resumed.lines().count()), (12, 12 + header));
        }
    }
}

#[test]
fn another_sweeps_file_is_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    sinew(folder.path(), &GRID);
    std::fs::write(folder.path().join("notes.csv"), "mine").unwrap();
    for name in ["sweep.csv", "notes.csv"] {
        let before = std::fs::read(folder.path().join(name)).unwrap();
        let other = GRID.map(|word| if word == "20" { "21" } else { word });
        assert_eq!(sinew(folder.path(), &[&other[..], &["--out", name]].concat()).status.code(), Some(2));
        assert_eq!(std::fs::read(folder.path().join(name)).unwrap(), before);
    }
}

#[test]
fn a_bad_value_fails_its_own_run_and_a_bad_path_fails_the_sweep() {
    let folder = tempfile::tempdir().unwrap();
    let output = sinew(folder.path(), &["sweep", "pile", "--steps", "1", "--set", "scatter.0.count=2,=1+1"]);
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("sinew run pile --seed 0 --set"));
    assert!(std::fs::read_to_string(folder.path().join("sweep.csv")).unwrap().contains(",'=1+1,error,"));

    let output = sinew(folder.path(), &["sweep", "pile", "--out", "other.csv", "--set", "scatter.bdy.count=2"]);
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("did you mean `body`?"));
}
