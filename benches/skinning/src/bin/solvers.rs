//! Times two-bone IK, and the motion-matching search beside brute force, on one thread.
//!
//! `cargo run --release --bin solvers -- MOTION.bvh...`; the files must share a skeleton with the joints `Hips`,
//! `LeftFoot` and `RightFoot`.

use std::error::Error;
use std::hint::black_box;

use cpu_time::ThreadTime;
use sinew_anim::humanoid;
use sinew_anim::ik::{self, FootPlanter, Ground, Subject};
use sinew_anim::matching::{Database, Take, pairs_by_name};
use sinew_core::glam::{Vec3, Vec3Swizzles};
use sinew_core::{Random, SimdLevel};

const ROUNDS: usize = 20;
const CHARACTERS: usize = 1000;
const QUERIES: usize = 200;
/// How far a query's path strays from a recorded one, in metres.
const PATH_NOISE: f32 = 0.3;

fn main() -> Result<(), Box<dyn Error>> {
    time_foot_planting()?;
    let paths: Vec<String> = std::env::args().skip(1).collect();
    if paths.is_empty() { Ok(()) } else { time_search(&paths) }
}

/// The least thread CPU time of `work`, in microseconds for each of its `items`.
fn microseconds_each(items: usize, mut work: impl FnMut()) -> f64 {
    let round = |_| {
        let start = ThreadTime::now();
        work();
        start.elapsed().as_secs_f64() * 1e6 / items as f64
    };
    (0..ROUNDS).map(round).fold(f64::INFINITY, f64::min)
}

fn time_foot_planting() -> Result<(), Box<dyn Error>> {
    let model = humanoid::model();
    let (skeleton, planter) = (model.skeleton(), FootPlanter::find(&model)?);
    let character = (skeleton.clone(), Vec::new(), skeleton.rest_pose().clone(), skeleton.rest_model_pose().clone());
    let mut crowd = vec![character; CHARACTERS];
    for level in SimdLevel::available() {
        let time = microseconds_each(CHARACTERS, || {
            for (skeleton, goals, local, pose) in &mut crowd {
                goals.clear();
                local.clone_from(skeleton.rest_pose());
                pose.clone_from(skeleton.rest_model_pose());
                planter.plant(pose, |ankle| Some(Ground { height: ankle.x, normal: Vec3::new(-0.2, 1.0, 0.0) }), goals);
            }
            ik::solve_goals(level, &mut crowd, |(skeleton, goals, local, model)| Subject {
                skeleton,
                goals,
                local,
                model,
            });
        });
        println!("planting a humanoid's feet, {level}: {time:.2} µs");
    }
    Ok(())
}

fn time_search(paths: &[String]) -> Result<(), Box<dyn Error>> {
    let models = paths.iter().map(sinew_assets::load_model).collect::<Result<Vec<_>, _>>()?;
    let skeleton = models[0].skeleton();
    let feet = [skeleton.joint("LeftFoot")?, skeleton.joint("RightFoot")?];
    let takes = models.iter().flat_map(|model| model.clips()).map(Take::new);
    let database = Database::builder(skeleton, skeleton.joint("Hips")?, feet).takes(takes);
    let database = database.mirrored(&pairs_by_name(skeleton)).build()?;

    let mut random = Random::new(1);
    let query = |_| {
        let mut query = database.features()[random.below(database.features().len())];
        let stray = random.direction().xz() * PATH_NOISE;
        query.future_positions = query.future_positions.map(|position| position + stray);
        query
    };
    let queries: Vec<_> = (0..QUERIES).map(query).collect();
    let brute_force = microseconds_each(QUERIES, || {
        for query in &queries {
            black_box(database.candidates().map(|frame| database.cost(query, frame)).fold(f32::INFINITY, f32::min));
        }
    });
    println!("{} frames, a plain loop over them: {brute_force:.1} µs", database.candidates().count());
    for level in SimdLevel::available() {
        let time = microseconds_each(QUERIES, || {
            queries.iter().for_each(|query| _ = black_box(database.search(level, query, f32::INFINITY)));
        });
        println!("search, {level}: {time:.2} µs");
    }
    Ok(())
}
