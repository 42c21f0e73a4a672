//! Each measure is quiet on a good scene, and trips on one that was built to be bad.

use std::fmt::Write;

use sinew::Workers;
use sinew_sim::{Health, Scene};

use crate::support::{FLOOR, assert_near, body, execute, scene};

fn health_of(text: &str) -> Health {
    execute(&scene(text), Workers::serial(), |run| run.check = true).health.unwrap()
}

#[track_caller]
fn assert_fails(health: &Health, measure: &str) {
    assert!(matches!(&health.failures[..], [failure] if failure.starts_with(measure)), "{health:?}");
}

/// The health of a made-up trace of the ball `b`, whose rows give its position and velocity.
fn health_of_path(scene: &Scene, row: impl Fn(u64) -> [f32; 6]) -> Health {
    let mut trace = "step,name,px,py,pz,qx,qy,qz,qw,vx,vy,vz,wx,wy,wz,asleep\n".to_owned();
    for step in 0..=scene.steps() {
        let [px, py, pz, vx, vy, vz] = row(step);
        writeln!(trace, "{step},b,{px},{py},{pz},0,0,0,1,{vx},{vy},{vz},0,0,0,0").unwrap();
    }
    Health::of_trace(scene, scene.steps(), trace.as_bytes(), "made up").unwrap()
}

#[test]
fn a_resting_stack_is_healthy_and_is_really_measured() {
    let health = health_of(&format!("sleep = false{FLOOR}[[stacks]]\ntype = 'tower'\nlevels = 3"));
    assert!(health.failures.is_empty(), "{health:?}");
    assert_eq!((health.penetration_samples, health.jitter_share), (3 * 30, 1.0));
}

#[test]
fn a_body_that_falls_off_or_out_of_bounds_has_escaped() {
    assert_fails(&health_of(&(FLOOR.to_owned() + &body("b", "ball", "position = [60, 1, 0]"))), "escaped");
    let rolling = body("b", "ball", "position = [0, 0.5, 0]; velocity = [3, 0, 0]");
    assert_fails(&health_of(&format!("bounds = {{ min = [-2, -2, -2], max = [2, 2, 2] }}{FLOOR}{rolling}")), "escaped");
}

#[test]
fn a_body_that_goes_through_a_side_that_should_stop_it_has_escaped() {
    let sheet = "{ type = 'mesh', vertices = [[-9,0,-9], [-9,0,99], [99,0,-9]], triangles = [[0,1,2]] }";
    let field = "{ type = 'heightfield', size = [9, 9], heights = [[0, 0], [0, 0]] }";
    let slab = "{ type = 'box', half_extents = [9, 0.01, 9] }";
    for (wall, one_sided, from_behind) in
        [(sheet, true, 0), (field, true, 0), (sheet, false, 1), (field, false, 1), (slab, false, 1)]
    {
        let wall = body("wall", wall, &format!("kind = 'static'; one_sided = {one_sided}"));
        let scene = scene(&format!("steps = 1\n{wall}{}", body("b", "ball", "")));
        let jump =
            |from: f32| health_of_path(&scene, |step| [1.0, if step == 0 { from } else { -from }, 0.0, 0.0, 0.0, 0.0]);
        assert_eq!([jump(2.0).escaped, jump(-2.0).escaped], [1, from_behind], "{wall}");
    }
}

#[test]
fn a_body_that_is_teleported_through_a_floor_has_not_escaped() {
    let thin = body("sheet", "{ type = 'box', half_extents = [9, 0.05, 9] }", "kind = 'static'");
    let ball = body("b", "cube", "position = [0, 0.55, 0]");
    let teleport = "[[actions]]\nstep = 5\ntarget = 'b'\nposition = [0, -2, 0]";
    assert_eq!(health_of(&format!("steps = 30\n{thin}{ball}{teleport}")).escaped, 0);
}

#[test]
fn a_body_that_is_held_inside_another_penetrates() {
    let held = body("b", "ball", "position = [0, 0.45, 0]; lock_translation = [true, true, true]");
    let health = health_of(&format!("sleep = false{FLOOR}{held}"));
    assert_fails(&health, "penetration_rate");
    assert_near(health.penetration_rate, 1.0, 0.0);
    assert_near(health.penetration_max, 0.05, 1e-5);
}

#[test]
fn a_body_that_rattles_jitters_and_one_that_travels_does_not() {
    let kick = |step: u64| {
        format!("{{ step = {step}, target = 'b', velocity = [{}, 0, 0] }},", [0.1, -0.1][step as usize % 2])
    };
    let ball = body("b", "ball", "gravity_scale = 0; velocity = [0.1, 0, 0]");
    let rattling =
        health_of(&format!("sleep = false\nactions = [{}]\n{ball}", (1..=300).map(kick).collect::<String>()));
    assert_fails(&rattling, "jitter");
    assert_near(rattling.jitter, 0.1, 1e-6);
    assert_eq!(health_of(&ball).jitter_samples, 0);
}

#[test]
fn beside_a_travelling_body_a_rattle_is_jitter_and_a_knock_is_not() {
    let scene = scene(&(body("a", "ball", "position = [2, 0, 0]") + &body("b", "ball", "")));
    let health = |travel: f32, speed: fn(u64) -> f32| {
        let mut trace = "step,name,px,py,pz,qx,qy,qz,qw,vx,vy,vz,wx,wy,wz,asleep\n".to_owned();
        let mut x = 0.0;
        for step in 0..=scene.steps() {
            x += speed(step) / 60.0;
            for (name, x, speed) in [("a", 2.0 + travel * step as f32 / 60.0, travel), ("b", x, speed(step))] {
                writeln!(trace, "{step},{name},{x},0,0,0,0,0,1,{speed},0,0,0,0,0,0").unwrap();
            }
        }
        Health::of_trace(&scene, scene.steps(), trace.as_bytes(), "made up").unwrap()
    };
    let knock = |step| if (150..160).contains(&step) { 0.03 } else { 0.0 };
    let knocked = health(1.0, knock);
    assert!(knocked.jitter == 0.0 && knocked.jitter_samples > 20, "{knocked:?}");
    // With nothing to cause it, the same motion is a fault.
    assert_fails(&health(0.0, knock), "jitter");
    // Two frames of every ten move.
    let rattling = health(1.0, |step| [0.1, -0.1].get(step as usize % 10).copied().unwrap_or(0.0));
    assert_near(rattling.jitter, 0.1 * 0.2_f64.sqrt(), 1e-6);
}

#[test]
fn a_state_that_was_ever_nan_is_counted() {
    let health = health_of_path(&scene(&body("b", "ball", "")), |step| [if step == 7 { f32::NAN } else { 0.0 }; 6]);
    assert_fails(&health, "non_finite");
}

#[test]
fn a_joint_that_comes_apart_is_measured() {
    let scene = scene(&(body("b", "ball", "") + "[[joints]]\ntype = 'ball'\nb = 'b'"));
    assert_near(health_of_path(&scene, |_| [0.0, -0.25, 0.0, 0.0, 0.0, 0.0]).joint_error_mean, 0.25, 1e-6);
}

#[test]
fn a_soak_ends_awake_and_needs_most_bodies_still() {
    let soak =
        "steps = 1500\nsoak = { throws_per_second = 1, speed = [1, 1], from = { min = [0, 2, 0], max = [0, 2, 0] } }\n";
    let report = execute(
        &scene(&format!("{soak}{FLOOR}{}", body("b", "cube", "position = [9, 0.5, 0]"))),
        Workers::serial(),
        |run| run.check = true,
    );
    let health = report.health.unwrap();
    assert!(report.awake == 1 && health.failures.is_empty() && health.moved_max > 5.0, "{health:?}");

    let never_still = body("b", "ball", "position = [0, 0.5, 0]; angular_velocity = [0, 9, 0]; friction = 0");
    assert_fails(&health_of(&format!("{soak}{FLOOR}{never_still}")), "jitter_share");
}
