//! Followers on baked Lagrange paths beside followers on straight lines through the same nodes.

use std::hint::black_box;

use sinew_core::Random;
use sinew_core::glam::Vec3;
use sinew_paths::{Curve, Error, Follower, Kind, Path, Repeat, Timing};

const FOLLOWERS: usize = 10_000;
const NODES: usize = 16;
const STEPS: usize = 20;
const MOST_EXTRA: f64 = 0.15;
/// The target is for followers that share up to this many paths.
const SHARED: usize = 100;

fn followers(kind: Kind, path_count: usize) -> Result<Vec<Follower>, Error> {
    let mut random = Random::new(1);
    let mut path = || {
        let node = |index| Vec3::X * (10 * index) as f32 + random.point(Vec3::splat(-4.0), Vec3::splat(4.0));
        Path::new(Curve::through(&(0..NODES).map(node).collect::<Vec<_>>()).kind(kind).build()?)
    };
    let paths = (0..path_count).map(|_| path()).collect::<Result<Vec<_>, _>>()?;
    let follower = |index: usize| {
        let timing = Timing::speed(random.between(2.0, 8.0)).repeat(Repeat::Loop);
        Follower::new(&paths[index % path_count], timing)?.at(random.between(0.0, 1.0).into())
    };
    (0..FOLLOWERS).map(follower).collect()
}

fn run(followers: &mut [Follower]) {
    for _ in 0..STEPS {
        let all = black_box(&mut *followers).iter_mut().map(|follower| (follower, ()));
        Follower::step_all(all, 1.0 / 60.0, |_, ()| {});
    }
}

pub fn meets_target() -> Result<bool, Error> {
    let mut met = true;
    println!("\n10,000 followers, ms a step\n{:>6} {:>8} {:>9} {:>7}", "paths", "linear", "Lagrange", "extra");
    for paths in [1, 10, SHARED, 1000] {
        let (mut straight, mut curved) = (followers(Kind::Linear, paths)?, followers(Kind::Lagrange5, paths)?);
        let times = crate::race(|| run(&mut straight), || run(&mut curved));
        let [linear, lagrange] = times.map(|seconds| seconds * 1e3 / STEPS as f64);
        println!("{paths:6} {linear:8.3} {lagrange:9.3} {:+6.0}%", (lagrange / linear - 1.0) * 100.0);
        met &= paths > SHARED || lagrange <= linear * (1.0 + MOST_EXTRA);
    }
    Ok(met)
}
