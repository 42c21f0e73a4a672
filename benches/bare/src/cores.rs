//! `--cores N SCENE.json`: steps a scene on one thread with the tasks of `N`, and prints the times of each step's stages.

use std::error::Error;
use std::time::Instant;

use sinew_bench_common::Engine;
use sinew_bench_common::scene::Scene;
use sinew_core::{Team, Workers};
use sinew_physics::Physics;

use crate::Bare;

type Stage = fn(&mut Physics, &Team<'_>);

const STAGES: [(&str, Stage); 3] =
    [("broad_phase", Physics::broad_phase), ("narrow_phase", Physics::narrow_phase), ("solve", Physics::solve)];

pub fn main(cores: usize, path: &str) -> Result<(), Box<dyn Error>> {
    let scene = Scene::read(&std::fs::read(path)?)?;
    if !scene.changes()?.is_empty() || !scene.walkers.is_empty() {
        return Err("--cores takes a scene without actions or walkers".into());
    }
    let (Bare { mut physics, step_seconds, .. }, mut workers) = (Bare::new(&scene, 1)?, Workers::timing_tasks(cores)?);
    println!("step,stage,total,passes,work,critical_path,shared");
    for step in 1..=scene.steps {
        workers.run(|team| physics.control(team, step_seconds).map(|()| physics.walkers(team)))?;
        workers.take_pass_times();
        for (name, stage) in STAGES {
            let start = Instant::now();
            workers.run(|team| stage(&mut physics, team));
            let (total, passes) = (start.elapsed(), workers.take_pass_times());
            let [total, work, path, shared] =
                [total, passes.work, passes.critical_path, passes.shared].map(|time| time.as_secs_f64());
            println!("{step},{name},{total},{},{work},{path},{shared}", passes.count);
        }
    }
    Ok(())
}
