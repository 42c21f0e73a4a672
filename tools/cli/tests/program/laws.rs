//! `sinew laws`.

use crate::folder::Folder;

#[test]
fn a_written_scene_runs_and_is_judged_as_it_was() {
    let folder = Folder::new();
    let table = folder.sinew("laws --law linear_momentum --seed 1 --count 2 --all --out found", 0).0;
    assert!(table.lines().last().unwrap().split_whitespace().eq(["linear_momentum", "2/2", "100.0%", "0"]), "{table}");
    let verdict = table.lines().next().unwrap().split_once("Hz  ").unwrap().1;
    assert!(folder.sinew("laws found/linear_momentum-1.toml", 0).0.contains(verdict));
    folder.sinew("run found/linear_momentum-2.toml", 0);
}

#[test]
fn a_broken_law_fails_and_bad_input_is_an_error() {
    let folder = Folder::new();
    folder.write("fall.toml", "bodies = [{ shape = { type = 'sphere', radius = 1 } }]");
    assert!(folder.sinew("laws fall.toml --law energy,balance", 1).1.ends_with("breaks `balance`\n"));
    for (arguments, cause) in [
        ("fall.toml", "--law"),
        ("fall.toml --law linear_momentum", "no gravity"),
        ("--law enrgy", "did you mean `energy`"),
        ("--count 0", "--count"),
        ("--out fall.toml", "cannot write"),
    ] {
        assert!(folder.sinew(&format!("laws {arguments}"), 2).1.contains(cause), "{arguments}");
    }
}
