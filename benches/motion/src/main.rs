//! Times water queries and path followers on one thread, and fails if either misses its target.

mod followers;
mod heights;

use std::process::ExitCode;

use cpu_time::ThreadTime;

const ROUNDS: usize = 31;

/// The median CPU time of each of two jobs, in seconds. They take turns, so that a busy machine slows both alike.
fn race(mut first: impl FnMut(), mut second: impl FnMut()) -> [f64; 2] {
    let time = |job: &mut dyn FnMut()| {
        let start = ThreadTime::now();
        job();
        start.elapsed().as_secs_f64()
    };
    let (firsts, seconds): (Vec<f64>, Vec<f64>) = (0..ROUNDS).map(|_| (time(&mut first), time(&mut second))).unzip();
    [firsts, seconds].map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[ROUNDS / 2]
    })
}

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let met = [heights::meets_target()?, followers::meets_target()?];
    Ok(if met == [true; 2] { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
