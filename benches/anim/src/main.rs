//! Times a crowd that moves its clocks, samples two clips, blends them and builds model matrices.
//!
//! Forward play, random seeks and two threads take turns in one run, so that their ratios share the machine's noise.

mod figure;

use std::error::Error;
use std::process::ExitCode;
use std::time::Instant;

use sinew_anim::{Animator, Clip, Crowd, Graph};
use sinew_core::{Random, SimdLevel, Stage, StageTimes, Workers};

const USAGE: &str = "usage: sinew-bench-anim [MODEL CLIP CLIP] [--characters N] [--rounds N] [--simd LEVEL] [--json]";
const STEP_SECONDS: f32 = 1.0 / 60.0;
const STEPS_PER_ROUND: usize = 40;
const STAGES: [Stage; 3] = [Stage::Control, Stage::Sample, Stage::Blend];

struct Case {
    name: &'static str,
    seeks: bool,
    workers: Workers,
    /// Each step's milliseconds, and its stages' times.
    steps: Vec<(f64, StageTimes)>,
}

impl Case {
    fn run_round(&mut self, crowd: &mut Crowd, animators: &mut [Animator], random: &mut Random) {
        let Self { seeks, workers, steps, .. } = self;
        workers.run(|team| {
            for _ in 0..STEPS_PER_ROUND {
                let (mut times, start) = (StageTimes::default(), Instant::now());
                if *seeks {
                    animators.iter_mut().for_each(|animator| animator.seek(random.between(0.0, 1.0)));
                }
                crowd.control(team, &mut times, animators, STEP_SECONDS);
                crowd.pose(team, &mut times, animators);
                steps.push((1e3 * start.elapsed().as_secs_f64(), times));
            }
        });
    }
}

fn clips(arguments: pico_args::Arguments) -> Result<[Clip; 2], Box<dyn Error>> {
    match &arguments.finish()[..] {
        [] => Ok(figure::clips()?),
        [path, first, second] => {
            let model = sinew_assets::load_model(path)?;
            let clip = |name: &std::ffi::OsStr| model.clip(model.find_clip(&name.to_string_lossy())?);
            Ok([clip(first)?, clip(second)?])
        }
        _ => Err(USAGE.into()),
    }
}

fn run() -> Result<(), Box<dyn Error>> {
    let mut arguments = pico_args::Arguments::from_env();
    let characters: usize = arguments.opt_value_from_str("--characters")?.unwrap_or(1000).max(1);
    let rounds: usize = arguments.opt_value_from_str("--rounds")?.unwrap_or(20).max(1);
    let level: SimdLevel = arguments.opt_value_from_str("--simd")?.unwrap_or_default();
    let is_json = arguments.contains("--json");
    let [first, second] = clips(arguments)?;

    let graph = Graph::blend_1d("mix", &[(0.0, &first), (1.0, &second)])?;
    let (mut animators, mut random) = (Vec::new(), Random::new(2));
    for _ in 0..characters {
        let mut animator = Animator::new(&graph);
        animator.set_float("mix", random.between(0.1, 0.9))?;
        animator.seek(random.between(0.0, 1.0));
        animators.push(animator);
    }
    let mut cases = Vec::new();
    for (name, seeks, threads) in [("forward", false, 1), ("seeks", true, 1), ("two_threads", false, 2)] {
        cases.push(Case { name, seeks, workers: Workers::with_threads(threads)?.simd(level), steps: Vec::new() });
    }
    let mut crowd = Crowd::default();
    for _ in 0..rounds {
        cases.iter_mut().for_each(|case| case.run_round(&mut crowd, &mut animators, &mut random));
    }
    report(&mut cases, characters, graph.skeleton().joint_count(), level, is_json);
    Ok(())
}

fn report(cases: &mut [Case], characters: usize, joints: usize, level: SimdLevel, is_json: bool) {
    let mut json = serde_json::json!({ "characters": characters, "joints": joints, "simd": level.name() });
    let mut table =
        format!("{characters} characters of {joints} joints, {level}; ms a step, stages of the median step\n");
    table += "case          least  median  ns a joint  control  sample  blend\n";
    for Case { name, steps, .. } in cases {
        steps.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (least, (median, times)) = (steps[0].0, steps[steps.len() / 2]);
        let per_joint = 1e6 * median / (characters * joints) as f64;
        let [control, sample, blend] = STAGES.map(|stage| 1e3 * times.get(stage).as_secs_f64());
        table +=
            &format!("{name:12} {least:6.3} {median:7.3} {per_joint:11.1} {control:8.3} {sample:7.3} {blend:6.3}\n");
        json[*name] = serde_json::json!({ "least_ms": least, "median_ms": median, "ns_per_joint": per_joint });
    }
    println!("{}", if is_json { json.to_string() } else { table.trim_end().to_owned() });
}

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}
