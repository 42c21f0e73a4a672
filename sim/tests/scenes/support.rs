use std::path::PathBuf;

use sinew::{BodyState, Workers};
use sinew_sim::{Playing, Report, Run, Scene};

pub const FLOOR: &str = "
[[bodies]]
name = 'floor'
kind = 'static'
position = [0, -0.5, 0]
shape = { type = 'box', half_extents = [50, 0.5, 50] }
";

#[track_caller]
pub fn scene(text: &str) -> Scene {
    Scene::parse("test.toml", text).unwrap_or_else(|error| panic!("{error}"))
}

/// A body called `name` of 1 m across, with further keys.
pub fn body(name: &str, shape: &str, keys: &str) -> String {
    let shape = match shape {
        "ball" => "{ type = 'sphere', radius = 0.5 }",
        "cube" => "{ type = 'box', half_extents = [0.5, 0.5, 0.5] }",
        other => other,
    };
    format!("[[bodies]]\nname = '{name}'\nshape = {shape}\n{}\n", keys.replace("; ", "\n"))
}

pub fn play(scene: &Scene, steps: u64) -> Playing<'_> {
    let mut playing = Playing::new(scene, Workers::serial()).unwrap_or_else(|error| panic!("{error}"));
    (0..steps).for_each(|_| playing.step(steps).unwrap());
    playing
}

pub fn state_after(text: &str, steps: u64, name: &str) -> BodyState {
    let scene = scene(text);
    let playing = play(&scene, steps);
    playing.sim.state(playing.entity(name).unwrap()).unwrap()
}

pub fn execute(scene: &Scene, workers: Workers, configure: impl FnOnce(&mut Run)) -> Report {
    let mut run = Run::default();
    configure(&mut run);
    run.execute(scene, workers, |_, _| {}).unwrap_or_else(|error| panic!("{error}"))
}

/// The rows of the CSV file that `choose` asks a run for, each cut at its commas.
pub fn rows(scene: &Scene, choose: impl FnOnce(&mut Run) -> &mut Option<PathBuf>) -> Vec<Vec<String>> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("rows.csv");
    execute(scene, Workers::serial(), |run| *choose(run) = Some(path.clone()));
    let text = std::fs::read_to_string(path).unwrap();
    text.lines().skip(1).map(|line| line.split(',').map(str::to_owned).collect()).collect()
}

#[track_caller]
pub fn assert_near(got: impl Into<f64>, wanted: f64, within: f64) {
    let got = got.into();
    assert!((got - wanted).abs() <= within, "got {got}, wanted {wanted} within {within}");
}
