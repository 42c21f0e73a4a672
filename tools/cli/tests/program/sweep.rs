//! `sinew sweep`.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::folder::Folder;

const GRID: &str = "sweep pile --seeds 3 --steps 20 --set scatter.body.count=4,6 --set gravity=[0,-9,0],[0,-1,0]";

#[test]
fn every_run_differs_and_its_command_repeats_it() {
    let folder = Folder::new();
    folder.sinew(&format!("{GRID} --out runs.jsonl"), 0);
    let rows: Vec<Value> = folder.read("runs.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let hashes: BTreeSet<_> = rows.iter().map(|row| row["hash"].as_str().unwrap()).collect();
    assert_eq!((rows.len(), hashes.len()), (12, 12));
    for row in &rows {
        let arguments = row["replay"].as_str().unwrap().strip_prefix("sinew ").unwrap();
        let report = folder.command(arguments).arg("--json").output().unwrap().stdout;
        assert_eq!(serde_json::from_slice::<Value>(&report).unwrap()["hash"], row["hash"]);
    }
}

#[test]
fn a_file_cut_anywhere_is_completed_without_repeats() {
    let folder = Folder::new();
    for (name, header) in [("runs.csv", 1), ("runs.jsonl", 0)] {
        let arguments = format!("{GRID} --out {name}");
        folder.sinew(&arguments, 0);
        let whole = folder.read(name);
        for cut in [5, whole.len() / 2, whole.len() - 1, whole.len()] {
            folder.write(name, &whole[..cut]);
            folder.sinew(&arguments, 0);
            let resumed = folder.read(name);
            assert!(resumed.starts_with(&whole[..whole[..cut].rfind('\n').unwrap_or(0)]), "finished runs were redone");
            let ids: BTreeSet<_> = resumed.split("run-").skip(1).map(|rest| &rest[..16]).collect();
            assert_eq!((ids.len(), resumed.lines().count()), (12, 12 + header));
        }
    }
}

#[test]
fn another_sweeps_file_is_left_alone() {
    let folder = Folder::new();
    folder.sinew(GRID, 0);
    folder.write("notes.csv", "mine");
    for name in ["sweep.csv", "notes.csv"] {
        let before = folder.read(name);
        folder.sinew(&format!("{} --out {name}", GRID.replace("20", "21")), 2);
        assert_eq!(folder.read(name), before);
    }
}

#[test]
fn a_bad_value_fails_its_own_run_and_a_bad_path_fails_the_sweep() {
    let folder = Folder::new();
    let (_, errors) = folder.sinew("sweep pile --steps 1 --set scatter.0.count=2,=1+1", 1);
    assert!(errors.contains("sinew run pile --seed 0 --set"));
    assert!(folder.read("sweep.csv").contains(",'=1+1,error,"));

    let (_, errors) = folder.sinew("sweep pile --out other.csv --set scatter.bdy.count=2", 2);
    assert!(errors.contains("did you mean `body`?"));
}

#[test]
fn a_file_that_a_spreadsheet_saved_is_extended() {
    let folder = Folder::new();
    for (name, header) in [("runs.csv", 1), ("runs.jsonl", 0)] {
        let sweep = format!("sweep pile --steps 1 --set scatter.body.count=2 --out {name}");
        folder.sinew(&sweep, 0);
        let saved = format!("\u{feff}{}", folder.read(name).replace('\n', "\r\n"));
        folder.write(name, &saved);
        assert_eq!(folder.json(&format!("{sweep} --seeds 2"), 0)["resumed"], 1);
        let extended = folder.read(name);
        assert!(extended.starts_with(&saved) && extended.matches("\r\n").count() == 2 + header, "{extended}");
    }
    folder.write("runs.csv", folder.read("runs.csv").replace(',', ";"));
    let error = folder.sinew("sweep pile --steps 1 --set scatter.body.count=2 --out runs.csv", 2).1;
    assert!(error.contains("runs.csv:1: this sweep's header"), "{error}");
}
