use sinew::anim::humanoid::{RUN_SPEED, WALK_SPEED};
use sinew_sim::Scene;

use crate::support::{FLOOR, assert_near, play, rows, scene};

const PZ: usize = 4;
const VZ: usize = 11;

fn number(row: &[String], column: usize) -> f64 {
    row[column].parse().unwrap()
}

#[test]
fn the_trace_follows_the_hips_and_chosen_bones() {
    let text = "steps = 600\n[[characters]]\nname = 'hero'\nclip = 'walk'\nroot_motion = true\ntrace_bones = ['head']";
    let rows = rows(&scene(text), |run| &mut run.trace);
    let [hips, head] = ["hero", "hero/head"].map(|name| rows.iter().filter(|row| row[1] == name).collect::<Vec<_>>());
    assert_eq!((hips.len(), head.len()), (601, 601));
    assert_near(number(hips[600], PZ), 10.0 * f64::from(WALK_SPEED), 0.05);
    assert_near(hips.iter().map(|row| number(row, VZ)).sum::<f64>() / 600.0, WALK_SPEED.into(), 0.01);
    assert!(number(hips[0], 3) > 0.8 && number(head[0], 3) > number(hips[0], 3) + 0.4);
}

#[test]
fn actions_set_a_blends_parameter_and_speed() {
    let text = "
        characters = [{ name = 'hero', blend = [{ clip = 'walk', at = 0 }, { clip = 'run', at = 1 }], root_motion = true }]
        actions = [{ step = 61, target = 'hero', parameters = { blend = 1 } }, { step = 121, target = 'hero', speed = 0 }]";
    let scene = scene(text);
    let playing = play(&scene, 180);
    assert_near(
        playing.sim.pose(playing.entity("hero").unwrap()).unwrap().position.z,
        (WALK_SPEED + RUN_SPEED).into(),
        0.02,
    );
}

#[test]
fn a_graph_file_is_driven_over_time() {
    let graph = "
version = 1
[parameters]
go = false
[[layers]]
name = 'base'
states = [{ name = 'rest', clip = 'idle' }, { name = 'moving', clip = 'run' }]
transitions = [{ from = 'rest', to = 'moving', when = ['go'], fade = 0 }]
";
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("moves.toml"), graph).unwrap();
    let text = format!(
        "characters = [{{ name = 'hero', graph = 'moves.toml', root_motion = true, walker = true }}]
        actions = [{{ step = 61, target = 'hero', parameters = {{ go = true }} }}]{FLOOR}"
    );
    let scene = Scene::parse(folder.path().join("scene.toml"), &text).unwrap_or_else(|error| panic!("{error}"));
    let playing = play(&scene, 120);
    let hero = playing.entity("hero").unwrap();
    assert_eq!(playing.sim.animator(hero).unwrap().current_state("base"), Ok("moving"));
    assert_near(playing.sim.pose(hero).unwrap().position.z, RUN_SPEED.into(), 0.1);

    std::fs::write(folder.path().join("moves.toml"), graph.replace("'run'", "'rnu'")).unwrap();
    let error = Scene::parse(folder.path().join("scene.toml"), &text).unwrap_err().to_string();
    assert!(error.contains("scene.toml:1:") && error.contains("moves.toml:7"), "{error}");
}

#[test]
fn a_bvh_character_travels_on_through_its_loops() {
    let bvh =
        "HIERARCHY\nROOT Hips { OFFSET 0 0 0 CHANNELS 3 Xposition Yposition Zposition End Site { OFFSET 0 -90 0 } }
        MOTION\nFrames: 3\nFrame Time: 0.5\n0 90 0\n0 90 50\n0 90 100\n";
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("slide.bvh"), bvh).unwrap();
    for (root_motion, end) in [(true, 3.5), (false, 0.5)] {
        let keys =
            format!("name = 'c'\nfile = 'slide.bvh'\nmetres_per_unit = 0.01\nclip = 0\nroot_motion = {root_motion}");
        let scene = Scene::parse(folder.path().join("scene.toml"), &format!("steps = 210\n[[characters]]\n{keys}"));
        let rows = rows(&scene.unwrap(), |run| &mut run.trace);
        assert_near(number(&rows[210], PZ), end, 0.002);
    }
}

#[test]
fn a_crowd_stands_on_the_floor_that_its_region_lies_on() {
    let crowd = |y: f32| format!("[[crowds]]\ncount = 3\nregion = {{ min = [-4, {y}, -4], max = [4, {y}, 4] }}{FLOOR}");
    let cellar = FLOOR.replace("floor", "cellar").replace("-0.5", "-9");
    for text in [crowd(0.0), crowd(0.0) + &cellar] {
        let scene = scene(&text);
        let playing = play(&scene, 0);
        for character in playing.characters() {
            assert_near(playing.sim.pose(character.unwrap()).unwrap().position.y, 0.0, 1e-5);
        }
    }
    for text in [crowd(-5.0), crowd(-5.0).replace("[[crowds]]", "[[scatter]]\nover_ground = true")] {
        let error = Scene::parse("test.toml", &text).unwrap_err().to_string();
        assert!(error.contains("no ground below the region"), "{error}");
    }
}

#[test]
fn a_scripts_misspelt_action_is_called_an_action() {
    let scene = scene("characters = [{ name = 'hero' }]");
    let error = play(&scene, 0).act("target = 'hero'\nimpuls = [0, 1, 0]").unwrap_err();
    assert_eq!(error.to_string(), "unknown key `impuls` in `action`; did you mean `impulse`?");
}
