//! Running scenes: output, files and exit status.

use crate::folder::Folder;

const BALL: &str = "steps = 60\n[[bodies]]\nname = 'a \"ball\", falling'\nshape = { type = 'sphere', radius = 0.5 }\n";

fn with_ball() -> Folder {
    let folder = Folder::new();
    folder.write("ball.toml", BALL);
    folder
}

#[test]
fn a_run_reports_and_traces() {
    let folder = with_ball();
    let report = folder.json("run ball.toml --threads 3 --simd baseline --trace t.csv --timings ms.csv", 0);
    assert_eq!([&report["steps"], &report["bodies"], &report["threads"]], [60, 1, 3]);
    assert!(["mean", "p99", "max"].iter().all(|key| report["step_ms"][key].as_f64().unwrap() > 0.0));
    assert_eq!(report["hash"].as_str().unwrap().len(), 16);

    let summary = folder.sinew("run ball.toml", 0).0;
    for stage in "control walkers broad_phase narrow_phase solve sample blend ik secondary skin".split(' ') {
        assert!(report["stages_ms"][stage].is_number() && summary.contains(stage), "{stage}");
    }
    let trace = folder.read("t.csv");
    assert!(
        trace.starts_with("step,name,px,py,pz,qx,qy,qz,qw,vx,vy,vz,wx,wy,wz,asleep\n0,\"a \"\"ball\"\", falling\",0")
    );
    assert_eq!((trace.lines().count(), folder.read("ms.csv").lines().count()), (62, 61));
}

#[test]
fn bad_input_exits_2_with_its_cause_and_spoils_no_file() {
    let folder = with_ball();
    folder.write("wrong.toml", BALL.replace("radius", "radios"));
    folder.write(
        "late.toml",
        format!("actions = [{{ step = 5, target = 'a \"ball\", falling', move_to = [0, 0, 0] }}]\n{BALL}"),
    );
    folder.write("old.csv", "kept");
    for (arguments, cause) in [
        ("run wrong.toml", "wrong.toml:4:28: unknown key `radios` in `shape`; did you mean `radius`?"),
        ("run late.toml --trace old.csv", "late.toml:1:12: only an enabled kinematic body"),
        ("run absent.toml", "absent.toml: cannot read"),
        ("run thousnad", "thousand"),
        ("run ball.toml --threads 0", "thread count"),
        ("run ball.toml --simd mmx", "mmx"),
        ("run ball.toml --trace absent/t.csv", "absent/t.csv: cannot write"),
        ("run ball.toml --trace ball.toml", "ball.toml: cannot write"),
        ("run ball.toml --resume old.csv", "old.csv: this is not a Sinew snapshot"),
        ("pose ball.toml", "ball.toml"),
        ("health ball.toml old.csv", "old.csv:1:1: there is no column `step`"),
    ] {
        let (stdout, stderr) = folder.sinew(arguments, 2);
        assert!(stdout.is_empty() && stderr.contains(cause), "{arguments}: {stderr}");
    }
    assert_eq!([folder.read("old.csv"), folder.read("ball.toml")], ["kept", BALL]);
    assert_eq!(std::fs::read_dir(&folder.0).unwrap().count(), 4);
}

#[test]
fn a_failed_check_exits_1_and_a_trace_gives_the_same_health() {
    let folder = with_ball();
    let report = folder.json("run ball.toml --steps 200 --check --trace t.csv", 1);
    assert_eq!(report["health"]["escaped"], 1);
    assert_eq!(folder.json("health ball.toml t.csv --steps 200", 1), report["health"]);

    folder.write("more.toml", format!("{BALL}[[bodies]]\nshape = {{ type = 'sphere', radius = 1 }}"));
    assert!(folder.sinew("health more.toml t.csv --steps 200", 2).1.contains("more.toml:5:1: t.csv has no row"));
}

#[test]
fn a_printed_scene_runs_as_the_built_in_one_does() {
    let folder = with_ball();
    let list = folder.sinew("scenes", 0).0;
    assert!(["thousand", "soak", "pyramid", "crowd"].iter().all(|name| list.contains(name)));
    folder.write("copy.toml", folder.sinew("scenes thousand", 0).0);
    assert_eq!(folder.json("run copy.toml --steps 5", 0)["hash"], folder.json("run thousand --steps 5", 0)["hash"]);
}

#[test]
fn snapshots_resume_and_diff() {
    let folder = with_ball();
    folder.sinew("run ball.toml --steps 20 --save early", 0);
    folder.sinew("run ball.toml --steps 40 --resume early --save resumed", 0);
    folder.sinew("run ball.toml --rollback 3 --save straight", 0);
    assert_eq!(folder.json("diff resumed straight", 0)["equal"], true);
    let difference = folder.sinew("diff early straight", 1).0;
    assert!(difference.contains("falling (#0): body.pose.position[1] is"), "{difference}");
}

#[test]
fn a_pose_is_in_the_files_own_units() {
    let folder = with_ball();
    let bvh = "HIERARCHY\nROOT a { OFFSET 0 0 0 CHANNELS 1 Zrotation JOINT b { OFFSET 100 0 0 CHANNELS 0 End Site { OFFSET 1 0 0 } } }
        MOTION\nFrames: 2\nFrame Time: 1\n0\n60\n";
    folder.write("arm.bvh", bvh);
    for flags in ["--time 0.5", "--time 0.5 --runtime"] {
        let height = folder.json(&format!("pose arm.bvh --clip 0 {flags}"), 0)["nodes"]["1"][1].as_f64().unwrap();
        assert!((height - 50.0).abs() < 0.02, "{height}");
    }
    assert!(folder.sinew("pose arm.bvh --clip 3", 2).1.contains("arm.bvh"));
}

#[test]
fn recording_leaves_the_hash_alone() {
    let folder = with_ball();
    let hash = |flags: &str| folder.json(&format!("run thousand --steps 5{flags}"), 0)["hash"].clone();
    assert_eq!([hash(" --record a.html"), hash(" --record a.glb")], [hash(""), hash("")]);
    assert!(folder.read("a.html").contains(r#"data-kind="summary" data-steps="0 6""#));
}

#[test]
fn a_recording_that_cannot_be_made_leaves_no_file() {
    let folder = with_ball();
    for (arguments, cause) in [
        ("run ball.toml --record a.mp4", "must end in .html or .glb"),
        ("run ball.toml --record a.html --debug-steps 61..70", "which is 0..60"),
        ("run ball.toml --record a.html --debug-steps 9..3", "120..180"),
        ("run ball.toml --record a.glb --debug-steps 3", "only a page"),
        ("run ball.toml --record a.html --trace a.html", "something else"),
        ("run ball.toml --debug-steps 3", "need --record"),
        ("view ball.toml --no-open --out ball.toml", "must end in .html"),
        ("view missing.glb --no-open --out a.html", "missing.glb"),
    ] {
        let error = folder.sinew(arguments, 2).1;
        assert!(error.contains(cause), "{arguments}: {error}");
    }
    assert_eq!(std::fs::read_dir(folder.0.path()).unwrap().count(), 1);
}

#[test]
#[cfg(target_os = "linux")]
fn a_killed_run_leaves_no_draft_and_spoils_no_file() {
    let folder = with_ball();
    folder.write("old.csv", "kept");
    let mut run = folder.command("run ball.toml --steps 1000000000 --trace old.csv").spawn().unwrap();
    let has_draft = |id: u32| {
        let mut open_files = std::fs::read_dir(format!("/proc/{id}/fd")).unwrap().flatten();
        open_files.any(|file| file.path().read_link().is_ok_and(|path| path.to_string_lossy().ends_with("(deleted)")))
    };
    let seen = (0..3000).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        has_draft(run.id())
    });
    run.kill().and_then(|()| run.wait()).unwrap();
    assert!(seen && folder.read("old.csv") == "kept");
    assert_eq!(std::fs::read_dir(&folder.0).unwrap().count(), 2);
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error() {
    assert!(with_ball().sinew("run ball.toml --trace /dev/full", 2).1.contains("/dev/full: cannot write"));
}

#[test]
fn input_past_a_limit_is_refused() {
    let folder = Folder::new();
    std::fs::File::create(folder.0.path().join("huge")).unwrap().set_len(3 << 30).unwrap();
    let states: Vec<String> = (0..5000).map(|state| format!("{{ name = 's{state}' }}")).collect();
    folder.write("graph.toml", format!("[[layers]]\nname = 'body'\nstates = [{}]", states.join(",")));
    folder.write("scene.toml", "characters = [{ graph = 'graph.toml' }]");
    for (arguments, cause) in [
        ("run huge", "limit of 512 MiB"),
        ("run pile --resume huge", "limit of 2048 MiB"),
        ("run crowd --replay-input huge", "limit of 2048 MiB"),
        ("run scene.toml", "5000 states, and the limit is 4096"),
    ] {
        let (_, errors) = folder.sinew(arguments, 2);
        assert!(errors.contains(cause), "{errors}");
    }
}

#[test]
fn a_scene_runs_alike_in_any_encoding_and_line_ending() {
    let (folder, text) =
        (Folder::new(), "steps = 5\n[[bodies]]\nname = 'é'\nshape = { type = 'sphere', radius = 1 }\n");
    let wide = |unit: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(unit).collect();
    let hash = |bytes: Vec<u8>| {
        folder.write("my scène.TOML", bytes);
        folder.json("run 'my scène.TOML'", 0)["hash"].clone()
    };
    let endings = ["\r\n", "\r"].map(|ending| text.replace('\n', ending).into_bytes());
    for bytes in endings.into_iter().chain([wide(u16::to_le_bytes), wide(u16::to_be_bytes)]) {
        assert_eq!(hash(bytes), hash(text.into()));
    }
}
