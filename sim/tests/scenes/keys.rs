//! Keys beyond those that the acceptance cases use, each against a closed form.

use sinew::Workers;
use sinew::glam::Vec3;

use crate::support::{FLOOR, assert_near, body, execute, play, rows, scene, state_after};

const G: f64 = 9.81;
const WEIGHTLESS: &str = "gravity = [0, 0, 0]\n";

fn action(step: u32, target: &str, change: &str) -> String {
    format!("[[actions]]\nstep = {step}\ntarget = '{target}'\n{change}\n")
}

fn joint(keys: &str) -> String {
    format!("[[joints]]\nname = 'j'\nb = 'b'\n{}\n", keys.replace("; ", "\n"))
}

#[test]
fn forces_torques_and_impulses_follow_newton() {
    let start = WEIGHTLESS.to_owned() + &body("b", "ball", "mass = 2; inertia = [4, 4, 4]");
    let after = |change: &str| state_after(&(start.clone() + &action(1, "b", change)), 2, "b");
    assert_near(after("force = [120, 0, 0]").velocity.x, 1.0, 1e-5);
    assert_near(after("torque = [0, 240, 0]").angular_velocity.y, 1.0, 1e-5);
    assert_near(after("angular_impulse = [0, 0, 8]").angular_velocity.z, 2.0, 1e-5);
    let struck = after("impulse_at = { impulse = [0, 4, 0], point = [1, 0, 0] }");
    assert_near(struck.velocity.y, 2.0, 1e-5);
    assert_near(struck.angular_velocity.z, 1.0, 1e-5);
}

#[test]
fn locks_kinds_and_disabling_hold_a_body() {
    let locked = body("b", "cube", "velocity = [1, 0, 0]; lock_translation = [false, true, false]");
    assert!(state_after(&locked, 60, "b").pose.position.abs_diff_eq(Vec3::X, 1e-4));
    for (keys, release) in [("enabled = false", "enabled = true"), ("kind = 'static'", "kind = 'dynamic'")] {
        let text = body("b", "cube", keys) + &action(31, "b", release);
        assert_near(state_after(&text, 60, "b").velocity.y, -G / 2.0, 1e-3);
    }
    let text = body("b", "cube", "kind = 'kinematic'") + &action(2, "b", "move_to = [1, 2, 3]");
    assert_eq!(state_after(&text, 9, "b").pose.position, Vec3::new(1.0, 2.0, 3.0));
}

#[test]
fn layers_sensors_and_one_way_surfaces_let_bodies_through() {
    let height = |platform: &str, ball: &str| {
        let text = body("platform", "cube", &format!("kind = 'static'; {platform}")) + &body("b", "ball", ball);
        state_after(&text, 150, "b").pose.position.y
    };
    assert_near(height("layers = 2", "position = [0, 2, 0]"), 1.0, 0.005);
    assert!(height("layers = 2", "position = [0, 2, 0]; mask = 1") < -5.0);
    assert!(height("sensor = true", "position = [0, 2, 0]") < -5.0);
    assert_near(height("one_way = [0, 1, 0]", "position = [0, -2, 0]; velocity = [0, 9, 0]"), 1.0, 0.005);
}

#[test]
fn a_conveyor_carries_and_triangles_have_materials() {
    let belt = format!("{FLOOR}surface_velocity = [2, 0, 0]\n") + &body("b", "cube", "position = [0, 0.5, 0]");
    assert_near(state_after(&belt, 90, "b").velocity.x, 2.0, 0.01);

    let ice = "{ type = 'mesh', vertices = [[-9,0,-9], [-9,0,99], [99,0,-9]], triangles = [[0,1,2]], materials = [1] }";
    let rink = body("rink", ice, "kind = 'static'; triangle_materials = [{}, { friction = 0 }]");
    let slider = body("b", "cube", "position = [0, 0.5, 0]; velocity = [3, 0, 0]");
    assert_near(state_after(&(rink + &slider), 60, "b").velocity.x, 3.0, 0.01);
}

#[test]
fn further_colliders_add_their_mass() {
    let heavy_end = "colliders = [{ shape = { type = 'box', half_extents = [0.5, 0.5, 0.5] }, position = [4, 0, 0], density = 3000 }]";
    let scene = scene(&body("b", "cube", heavy_end));
    let playing = play(&scene, 0);
    assert_near(playing.sim.mass(playing.entity("b").unwrap()).unwrap(), 4000.0, 0.01);
    assert_near(playing.sim.centre_of_mass(playing.entity("b").unwrap()).unwrap().x, 3.0, 1e-5);
}

#[test]
fn settings_reach_the_solver() {
    // Semi-implicit Euler in n sub-steps falls g t² (n + 1) / 2n.
    for (sub_steps, share) in [(1, 1.0), (8, 9.0 / 16.0)] {
        let text = format!("hz = 10\nsettings = {{ sub_steps = {sub_steps} }}\n") + &body("b", "ball", "");
        assert_near(state_after(&text, 1, "b").pose.position.y, -G * 0.01 * share, 1e-5);
    }
    let resting = FLOOR.to_owned() + &body("b", "cube", "position = [0, 0.5, 0]");
    assert!(state_after(&resting, 90, "b").asleep);
    assert!(!state_after(&format!("settings = {{ sleep_seconds = 5 }}\n{resting}"), 90, "b").asleep);
}

#[test]
fn further_joints_hold_their_loads() {
    let hanging = |keys: &str| {
        let text = body("b", "ball", "mass = 10; position = [0, -1, 0]; can_sleep = false") + &joint(keys);
        state_after(&text, 300, "b").pose.position
    };
    assert_near(hanging("type = 'rope'; length = 3").y, -3.0, 0.005);
    assert_near(hanging("type = 'spring'; spring = { stiffness = 981, damping = 200 }").y, -1.1, 0.002);
    assert_near(hanging("type = 'six_axis'; axes = { y = { limits = [-0.5, 0] } }").y, -1.5, 0.005);

    let arm = body("b", "ball", "position = [1, 0, 0]; angular_damping = 5");
    let cone = joint("type = 'swing_twist'; anchor = [0, 0, 0]; axis = [1, 0, 0]; cone = [0.5, 0.5]");
    assert_near(state_after(&(arm + &cone), 200, "b").pose.position.y, -0.479_425_5, 0.01);
}

#[test]
fn an_action_retargets_a_motor() {
    let text = body("b", "cube", "") + &joint("type = 'slider'; axis = [1, 0, 0]; motor = { speed = 1 }");
    assert_near(state_after(&text, 60, "b").pose.position.x, 1.0, 0.02);
    assert_near(
        state_after(&(text + &action(61, "j", "motor = { target = -2 }")), 240, "b").pose.position.x,
        -2.0,
        0.02,
    );
}

#[test]
fn an_explosion_throws_bodies_outwards() {
    let sides = body("left", "ball", "position = [-2, 0, 0]") + &body("right", "ball", "position = [2, 0, 0]");
    let text = format!("{WEIGHTLESS}{sides}{}", body("bomb", "ball", ""))
        + &action(1, "bomb", "explode = { radius = 5, impulse = 900 }");
    let [left, right] = ["left", "right"].map(|name| state_after(&text, 1, name).velocity);
    assert!(right.x > 0.1 && left.abs_diff_eq(-right, 1e-5), "{left} {right}");
}

#[test]
fn events_are_written_by_name() {
    let gate = body("gate", "cube", "kind = 'static'; sensor = true; position = [0, 3, 0]");
    let text =
        format!("steps = 130\n{FLOOR}{gate}") + &body("b", "ball", "position = [0, 5, 0]; events = true; mass = 1");
    let rows = rows(&scene(&(text + &action(120, "b", "remove = true"))), |run| &mut run.events);
    let mut words: Vec<&str> = rows.iter().map(|row| row[1].as_str()).collect();
    words.retain(|&word| word != "hit");
    assert_eq!(words, ["enter", "exit", "begin", "end"]);
    assert!(rows.iter().all(|row| row[2..4].contains(&"b".to_owned())));
    assert_eq!(rows.last().unwrap()[0], "120");
}

#[test]
fn rays_are_counted() {
    let text = format!("steps = 1\nrays = [{{ origin = [0, 5, 0] }}, {{ origin = [0, 5, 0], length = 4 }}]{FLOOR}");
    assert_eq!(execute(&scene(&text), Workers::serial(), |_| {}).ray_hits, Some(1));
}

#[test]
fn stacks_have_their_counts_and_stand() {
    for (pattern, count) in [("tower", 4), ("pyramid", 10), ("square_pyramid", 30)] {
        let text = format!("{FLOOR}[[stacks]]\nname = 'box'\ntype = '{pattern}'\nlevels = 4");
        let top = state_after(&text, 120, &format!("box{}", count - 1));
        assert!(top.pose.position.abs_diff_eq(Vec3::Y * 3.5, 0.01), "{pattern}: {top:?}");
    }
}
