//! Work must follow what changed, not what exists. Each row times two cases that should cost about the same.
//!
//! It exits with 1 if a ratio is over its target. Arguments choose the rows whose names contain them.

mod characters;
mod layer;
mod rigid;
mod worlds;

use std::process::ExitCode;

use cpu_time::ThreadTime;
use sinew::hecs::World;
use sinew::{Error, FixedClock, Simulation, Workers};

/// Seconds in the plain case, and in the one that must not cost much more.
type Times = Result<[f64; 2], Error>;

/// Each with the most that its ratio may be.
const ROWS: &[(&str, fn() -> Times, f64)] = &[
    ("a save and a restore of 100 bodies, beside 1,000 of scenery and 100,000", rigid::rollback, 10.0),
    ("a step of 10,000 pendulums, and one after a joint is replaced", rigid::joint_edit, 1.25),
    ("the same, and one after a motor is set", rigid::motor_edit, 1.25),
    ("the same, and one after a pendulum wakes", rigid::waking, 1.25),
    ("removing a door, of 1,000 hinged to one level and of 10,000", rigid::removal, 4.0),
    ("a level ray over low ground, of 128 cells each way and of 2,048", rigid::heightfield_ray, 4.0),
    ("respawning a ragdoll beside its twin, and alone", characters::respawn, 3.0),
    ("a ray at hit boxes, among 100 characters and 2,500", characters::hit_boxes, 4.0),
    ("a step of 512 characters, with every ragdoll together and with every other one", characters::mixed_crowd, 1.1),
    ("a step of 100 characters that walk powered, and balanced", characters::balance, 1.5),
    ("a step of a heap of 1,000, in bare physics and through the ECS layer", layer::overhead, 1.05),
    ("that step through the layer, alone and beside 100,000 of scenery", layer::scenery, 1.1),
    ("a frame of 32 characters, and one in which one puts on armour", layer::armour, 1.25),
    ("worlds: a step of 1,000 bodies, alone and beside a million static ones", worlds::million, 1.2),
    ("worlds: a step of 5,000 walkers that go straight, and that steer", worlds::steering, 3.0),
    ("worlds: building a mesh of 200,000 triangles, and loading its bytes", worlds::mesh_bytes, 0.25),
];

fn new_game() -> (World, Simulation) {
    (World::new(), Simulation::with(FixedClock::default(), Workers::serial()))
}

fn seconds<T, E: Into<Error>>(work: impl FnOnce() -> Result<T, E>) -> Result<f64, Error> {
    let start = ThreadTime::now();
    std::hint::black_box(work().map_err(Into::into)?);
    Ok(start.elapsed().as_secs_f64())
}

/// The shortest CPU time of each of the two cases, which alternate.
fn least(rounds: usize, mut time: impl FnMut(usize) -> Result<f64, Error>) -> Times {
    (0..rounds).try_fold([f64::INFINITY; 2], |[plain, other], _| Ok([plain.min(time(0)?), other.min(time(1)?)]))
}

fn main() -> Result<ExitCode, Error> {
    let (words, mut outcome) = (Vec::from_iter(std::env::args().skip(1)), ExitCode::SUCCESS);
    println!("| measure | µs | ratio | target |\n|---|---|---|---|");
    for (name, measure, target) in ROWS.iter().filter(|row| words.iter().all(|word| row.0.contains(word))) {
        let [plain, other] = measure()?.map(|seconds| 1e6 * seconds);
        println!("| {name} | {plain:.2}, {other:.2} | {:.2}× | {target}× |", other / plain);
        if other > target * plain {
            outcome = ExitCode::FAILURE;
        }
    }
    if words.iter().all(|word| "watching".contains(word)) {
        println!("\n| watching | ns for each | target |\n|---|---|---|");
        for (name, seconds, target) in layer::watched()? {
            println!("| {name} | {:.1} | {target} |", 1e9 * seconds);
            if 1e9 * seconds > target {
                outcome = ExitCode::FAILURE;
            }
        }
    }
    if words.iter().all(|word| "worlds: edits".contains(word)) {
        println!("\n| edit | µs | target |\n|---|---|---|");
        for (name, seconds, target) in worlds::edits()? {
            println!("| {name} | {:.0} | {:.0} |", 1e6 * seconds, 1e6 * target);
            if seconds > target {
                outcome = ExitCode::FAILURE;
            }
        }
    }
    Ok(outcome)
}
