//! Times CPU skinning with normals, palettes included, on one thread.
//!
//! `cargo run --release -- [--characters N] [MODEL...]`; with no model it takes the built-in humanoid.

mod crowd;

use std::error::Error;
use std::process::ExitCode;
use std::time::Duration;

use crowd::{Crowd, cpu_time, with_normals};
use sinew_anim::skin::Method;
use sinew_anim::{Model, humanoid};
use sinew_core::SimdLevel;

const DEFAULT_CHARACTERS: usize = 300;
const ROUNDS: usize = 40;

fn main() -> ExitCode {
    run().map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::from(2)
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run() -> Result<(), Box<dyn Error>> {
    let (mut characters, mut models) = (DEFAULT_CHARACTERS, Vec::new());
    let mut arguments = std::env::args().skip(1);
    while let Some(argument) = arguments.next() {
        if argument == "--characters" {
            let count = arguments.next().and_then(|count| count.parse().ok()).filter(|&count| count > 0);
            characters = count.ok_or("--characters needs a positive number")?;
        } else {
            let name = argument.rsplit(['/', '\\']).next().unwrap_or_default().to_owned();
            models.push((name, sinew_assets::load_model(&argument)?));
        }
    }
    if models.is_empty() {
        models.push(("humanoid".to_owned(), humanoid::model()));
    }
    println!("{characters} characters; ns a vertex, the least of {ROUNDS} rounds of thread CPU time\n");
    println!("| model | vertices | level | linear | dual quaternions |\n|---|---|---|---|---|");
    models.iter().for_each(|(name, model)| measure(name, model, characters));
    Ok(())
}

fn measure(name: &str, model: &Model, characters: usize) {
    for level in SimdLevel::available() {
        let [linear, dual] = [Method::Linear, Method::DualQuaternion].map(|method| {
            let mut crowd = Crowd::new(model, characters, method, &with_normals());
            let least = (0..ROUNDS).map(|_| cpu_time(|| crowd.skin(level))).min().unwrap_or(Duration::ZERO);
            crowd.nanoseconds_a_vertex(least)
        });
        println!("| {name} | {} | {level} | {linear:.2} | {dual:.2} |", model.vertex_count());
    }
}
