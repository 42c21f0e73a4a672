//! Goals, holes, voxels, edits and fracture in scene files.

use crate::support::{assert_near, body, rows, scene, state_after};

const FLOOR: &str = "{ type = 'box', half_extents = [9, 0.5, 9] }";

fn words(text: &str) -> Vec<String> {
    rows(&scene(text), |run| &mut run.events).into_iter().map(|row| row[1].clone()).collect()
}

#[test]
fn a_walker_takes_goals_and_speeds() {
    let actions =
        "actions = [{ step = 121, target = 'it', speed = 3 }, { step = 121, target = 'it', goal = [2, 0, 8] },
        { step = 181, target = 'it', velocity = [1, 0, 0] }, { step = 241, target = 'it', goal = [0, 9, 0] }]";
    let floor = body("floor", FLOOR, "kind = 'static'; position = [0, -0.5, 0]");
    let text = format!("{actions}\nwalkers = [{{ name = 'it', goal = [2, 0, 0], speed = 2 }}]\n{floor}");
    let expanded = scene(&text).to_expanded_json(300);
    assert!(expanded.contains(r#""goal":[2.0,0.0,0.0]"#));
    for (step, x, z) in [(30, 1.0, 0.0), (120, 2.0, 0.0), (180, 2.0, 3.0), (300, 3.0, 3.0)] {
        let position = state_after(&text, step, "it").pose.position;
        assert_near(position.x, x, 0.07);
        assert_near(position.z, z, 0.07);
    }
    assert_eq!(words(&text), ["arrive", "set_off", "unreachable"]);
}

#[test]
fn ground_has_holes_and_takes_edits() {
    let field = "{ type = 'heightfield', size = [8, 4], heights = [[0, 0, 0], [0, 0, 0]], materials = [[-1, 0]] }";
    let text = [
        "actions = [{ step = 9, target = 'field', heights = { first = [1, 0], rows = [[2, 2], [2, 2]] } },
            { step = 9, target = 'block', voxels = { fill = [[0, 1, 0]] } }]\n",
        &body("field", field, "kind = 'static'"),
        &body(
            "block",
            "{ type = 'voxels', size = [2, 1, 2], cells = [[0, 0, 0]] }",
            "kind = 'static'; position = [9, -1, 0]",
        ),
        &body("over_hole", "cube", "position = [-2, 0.5, 0]"),
        &body("on_field", "cube", "position = [2, 0.5, 0]"),
        &body("on_block", "cube", "position = [10, 0.5, 1]"),
    ]
    .concat();
    for (name, height) in [("over_hole", 0.5 - 0.5 * 9.81), ("on_field", 2.5), ("on_block", 1.5)] {
        assert_near(state_after(&text, 60, name).pose.position.y, height, 0.03);
    }
}

#[test]
fn a_body_that_falls_breaks_unless_it_is_strong() {
    for (strength, breaks) in [(500, true), (1_000_000, false)] {
        let keys = format!("position = [0, 4, 0]; fracture = {{ pieces = 12, strength = {strength} }}");
        let text = body("floor", FLOOR, "kind = 'static'") + &body("it", "cube", &keys);
        assert_eq!(words(&text).contains(&"fracture".to_owned()), breaks);
    }
}
