//! The main program of a peer: `PEER SCENE.json [--threads N] [--trace] [--cast SHAPE | --overlap SHAPE]`.
//!
//! It prints timings with the keys of `sinew run --json` or, with `--trace`, a trace for `sinew health`. Given a
//! scene that it cannot run as written, it prints `{"refused": why}`. `--cast` and `--overlap` put a shape, in the
//! scene's JSON, in the place of each ray.

pub mod scene;
pub mod soft;

use std::error::Error;
use std::io::{BufWriter, Write};
use std::time::Instant;

use cpu_time::ThreadTime;
use scene::{Change, Kind, Ray, Rotation, Scene, Shape, Vector};

/// Why an engine cannot run a scene as it is written.
pub type Refusal = Box<dyn Error>;

/// What is asked for each of the scene's rays.
pub enum Query {
    /// Its first hit, with the normal.
    Ray,
    /// The same for a shape that is moved along it.
    Cast(Shape),
    /// Every body that a shape at its origin overlaps.
    Overlap(Shape),
}

pub struct Motion {
    pub position: Vector,
    pub rotation: Rotation,
    pub velocity: Vector,
    pub angular_velocity: Vector,
    pub asleep: bool,
}

/// A physics engine. Bodies and joints are known by their index in the scene.
pub trait Engine: Sized {
    fn new(scene: &Scene, threads: usize) -> Result<Self, Refusal>;
    fn apply(&mut self, change: Change);
    /// Wakes every body and keeps it awake.
    fn forbid_sleep(&mut self);
    fn step(&mut self);
    /// How many of the queries find something.
    fn ask(&self, query: &Query, rays: &[Ray]) -> usize;
    fn motion(&self, body: usize) -> Motion;
    /// Each soft body as it is now.
    fn soft_bodies(&self) -> Vec<soft::Particles> {
        Vec::new()
    }
    /// The same with no strain, before the first step.
    fn soft_bodies_at_rest(&self) -> Vec<soft::Particles> {
        self.soft_bodies()
    }
}

/// How many of the rays hit, with each thread taking an equal share.
pub fn count_in_parallel(rays: &[Ray], threads: usize, hits: impl Fn(&Ray) -> bool + Sync) -> usize {
    let count = |share: &[Ray]| share.iter().filter(|ray| hits(ray)).count();
    let mut shares = rays.chunks(rays.len().div_ceil(threads));
    let own = shares.next().unwrap_or_default();
    std::thread::scope(|scope| {
        let others: Vec<_> = shares.map(|share| scope.spawn(|| count(share))).collect();
        count(own) + others.into_iter().map(|other| other.join().expect("a cast does not panic")).sum::<usize>()
    })
}

/// The process's resident memory in KB, where the system tells.
fn resident_kb() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    status.lines().find_map(|line| line.strip_prefix("VmRSS:"))?.trim().strip_suffix(" kB")?.parse().ok()
}

pub fn main<E: Engine>() -> Result<(), Box<dyn Error>> {
    let mut arguments = pico_args::Arguments::from_env();
    let threads = arguments.opt_value_from_str("--threads")?.unwrap_or(1);
    let tracing = arguments.contains("--trace");
    let mut shape = |flag| arguments.opt_value_from_fn(flag, |json| serde_json::from_str::<Shape>(json));
    let query = shape("--cast")?.map(Query::Cast).or(shape("--overlap")?.map(Query::Overlap)).unwrap_or(Query::Ray);
    let json = std::fs::read(arguments.free_from_str::<String>()?)?;
    let mut out = BufWriter::new(std::io::stdout().lock());

    let built = Scene::read(&json).and_then(|scene| {
        let (changes, memory_before) = (scene.changes()?, resident_kb());
        let engine = E::new(&scene, threads)?;
        if engine.soft_bodies().len() < scene.soft_bodies.len() {
            return Err("its adapter has no soft bodies".into());
        }
        Ok((engine, scene, changes.into_iter().peekable(), memory_before))
    });
    let (mut engine, scene, mut changes, memory_before) = match built {
        Ok(built) => built,
        Err(why) => {
            writeln!(out, "{}", serde_json::json!({ "refused": why.to_string() }))?;
            return Ok(out.flush()?);
        }
    };
    let mut traced: Vec<bool> = scene.bodies.iter().map(|body| body.kind != Kind::Static).collect();
    let calm_steps = scene.soak.as_ref().map_or(0, |soak| (soak.calm_seconds * scene.hz).round() as u64);
    let first_calm_step = scene.steps.saturating_sub(calm_steps) + 1;
    if tracing {
        writeln!(out, "step,name,px,py,pz,qx,qy,qz,qw,vx,vy,vz,wx,wy,wz,asleep")?;
        write_rows(&mut out, 0, &scene, &traced, &engine)?;
    }

    let (mut wall_ms, mut cpu_ms, mut ray_hits) = (Vec::new(), 0.0, 0);
    let (at_first, mut stretch) = (engine.soft_bodies_at_rest(), 0.0);
    for step in 1..=scene.steps {
        let (cpu, wall) = (ThreadTime::now(), Instant::now());
        if step == first_calm_step {
            engine.forbid_sleep();
        }
        while let Some((_, change)) = changes.next_if(|&(due, _)| due == step) {
            engine.apply(change);
            if let Change::RemoveBody(body) = change {
                traced[body] = false;
            }
        }
        engine.step();
        if !scene.rays.is_empty() {
            ray_hits = engine.ask(&query, &scene.rays);
        }
        wall_ms.push(1e3 * wall.elapsed().as_secs_f64());
        cpu_ms += 1e3 * cpu.elapsed().as_secs_f64();
        let stretches = at_first.iter().zip(engine.soft_bodies()).map(|(first, now)| first.stretch(&now.points));
        stretch += stretches.sum::<f64>() / (at_first.len().max(1) as u64 * scene.steps) as f64;
        if tracing {
            write_rows(&mut out, step, &scene, &traced, &engine)?;
        }
    }

    if !tracing {
        wall_ms.sort_by(f64::total_cmp);
        let count = wall_ms.len() as f64;
        let step_ms = serde_json::json!({
            "mean": wall_ms.iter().sum::<f64>() / count,
            "cpu_mean": cpu_ms / count,
            "p99": wall_ms.get(wall_ms.len() * 99 / 100),
            "max": wall_ms.last(),
        });
        let memory_kb = resident_kb().zip(memory_before).map(|(after, before)| after - before);
        writeln!(
            out,
            "{}",
            serde_json::json!({ "step_ms": step_ms, "ray_hits": ray_hits, "memory_kb": memory_kb, "stretch": stretch })
        )?;
    }
    Ok(out.flush()?)
}

fn write_rows(
    out: &mut impl Write,
    step: u64,
    scene: &Scene,
    traced: &[bool],
    engine: &impl Engine,
) -> std::io::Result<()> {
    for (index, body) in scene.bodies.iter().enumerate().filter(|&(index, _)| traced[index]) {
        let motion = engine.motion(index);
        write!(out, "{step},{}", body.name)?;
        for number in [&motion.position[..], &motion.rotation, &motion.velocity, &motion.angular_velocity].concat() {
            write!(out, ",{number}")?;
        }
        writeln!(out, ",{}", u8::from(motion.asleep))?;
    }
    Ok(())
}
