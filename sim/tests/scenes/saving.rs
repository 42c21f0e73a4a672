use std::path::{Path, PathBuf};

use sinew::Workers;
use sinew_sim::{Difference, Run, Scene};

use crate::support::{body, execute, play, scene};

const EVERYTHING: &str = include_str!("../everything.toml");

fn save(scene: &Scene, steps: u64, resume: Option<&Path>, path: PathBuf) -> PathBuf {
    execute(scene, Workers::serial(), |run| {
        (run.steps, run.resume, run.save) = (Some(steps), resume.map(Path::to_owned), Some(path.clone()));
    });
    path
}

#[test]
fn resuming_and_rolling_back_change_no_bit() {
    let (scene, folder) = (scene(EVERYTHING), tempfile::tempdir().unwrap());
    let straight = execute(&scene, Workers::serial(), |run| run.steps = Some(100));
    let halfway = save(&scene, 40, None, folder.path().join("halfway"));
    let resumed = execute(&scene, Workers::serial(), |run| (run.steps, run.resume) = (Some(60), Some(halfway)));
    let rolled = execute(&scene, Workers::serial(), |run| (run.steps, run.rollback) = (Some(100), Some(7)));
    assert_eq!([&resumed.hash, &rolled.hash], [&straight.hash; 2]);
    assert!(rolled.failures.is_empty() && resumed.last_step == 100);
}

#[test]
fn a_snapshot_fits_only_its_own_scene_and_only_whole() {
    let folder = tempfile::tempdir().unwrap();
    let path = save(&scene(EVERYTHING), 5, None, folder.path().join("saved"));
    let resume = |text: &str| {
        let mut run = Run::default();
        (run.steps, run.resume) = (Some(1), Some(path.clone()));
        run.execute(&scene(text), Workers::serial(), |_, _| {}).map(drop).map_err(|error| error.to_string())
    };
    assert_eq!(resume(&format!("# A comment.\nsteps = 9\n{}", EVERYTHING.replace("steps = 100", ""))), Ok(()));
    assert!(resume(&EVERYTHING.replace("500", "501")).unwrap_err().contains("another scene"));
    let bytes = std::fs::read(&path).unwrap();
    std::fs::write(&path, &bytes[..bytes.len() - 1]).unwrap();
    assert!(resume(EVERYTHING).unwrap_err().contains("damaged"));
}

#[test]
fn a_difference_names_the_first_entity_and_field() {
    let folder = tempfile::tempdir().unwrap();
    let saved = |file: &str, keys: &str| {
        let text = body("first", "ball", "position = [9, 0, 0]") + &body("second", "ball", keys);
        save(&scene(&text), 0, None, folder.path().join(file))
    };
    let base = saved("base", "");
    assert_eq!(Difference::between(&base, &saved("same", "")).unwrap(), None);
    for (keys, field) in [
        ("velocity = [0, 1e-6, 0]", "body.velocity[1]"),
        ("friction = 0.7", "description.colliders[0].material.friction"),
    ] {
        let difference = Difference::between(&base, &saved("other", keys)).unwrap().unwrap();
        assert_eq!((difference.name.as_deref(), difference.field.as_str()), (Some("second"), field));
    }
}

#[test]
fn a_scripts_snapshot_resumes_a_run_and_fits_no_other_scene() {
    let (ball, cube) = (scene(&body("it", "ball", "")), scene(&body("it", "cube", "")));
    let snapshot = play(&ball, 3).snapshot().unwrap();
    assert!(play(&cube, 0).restore(&snapshot).unwrap_err().to_string().contains("another scene"));
    play(&ball, 0).restore(&snapshot).unwrap();

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("saved");
    std::fs::write(&path, snapshot.to_bytes()).unwrap();
    let resumed = execute(&ball, Workers::serial(), |run| (run.steps, run.resume) = (Some(2), Some(path)));
    assert_eq!(resumed.hash, execute(&ball, Workers::serial(), |run| run.steps = Some(5)).hash);
}
