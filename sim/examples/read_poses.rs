//! Steps a scene on one thread and reads every pose after each step: the Rust side of `benches/from_python.py`.
//! It prints the mean CPU time of a step, in milliseconds.

use std::hint::black_box;

use sinew::Workers;
use sinew_sim::{Playing, Scene};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let scene = Scene::load(std::env::args().nth(1).as_deref().unwrap_or("thousand"))?;
    let mut playing = Playing::new(&scene, Workers::serial())?;
    let (mut states, mut poses) = (Vec::new(), Vec::new());
    let start = cpu_time::ThreadTime::now();
    for _ in 0..scene.steps() {
        playing.step(scene.steps())?;
        states.clear();
        poses.clear();
        for body in playing.bodies().flatten() {
            states.push(playing.sim.state(body)?);
        }
        for character in playing.characters().flatten() {
            poses.extend(playing.sim.joint_poses(character)?);
        }
        black_box((&states, &poses));
    }
    println!("{}", start.elapsed().as_secs_f64() * 1e3 / scene.steps() as f64);
    Ok(())
}
