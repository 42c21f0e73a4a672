use sinew_core::{Random, Workers};
use sinew_water::{DRY, Grid, HeightMap, Sea, Water};

use crate::{GRAVITY, assert_near, places};

fn run(water: &mut Water, steps: usize) {
    (0..steps).for_each(|_| water.step(&mut Workers::serial(), 1.0 / 60.0).unwrap());
}

fn islands() -> Grid {
    let mut random = Random::new(2);
    let heights: Vec<f32> = (0..81).map(|_| random.between(-2.0, 1.0)).collect();
    Grid::basin(HeightMap::new(&heights, 9, [16.0, 16.0]), 0.25)
}

#[test]
fn a_lake_among_islands_stays_still() {
    let mut water = Sea::new().level(0.3).grid(islands()).build().unwrap();
    run(&mut water, 600);
    let samples = places(2000, 8.0).into_iter().map(|place| water.sample([place.x, 0.0, place.y]));
    let wet: Vec<_> = samples.filter(|sample| sample.height != DRY).collect();
    assert!((1000..1990).contains(&wet.len()), "{}", wet.len());
    assert!(wet.iter().all(|sample| sample.height == 0.3 && sample.velocity.length() == 0.0));
}

#[test]
fn a_flood_over_islands_keeps_its_volume() {
    let mut water = Sea::new().grid(islands().fill([-8.0, -8.0], [-3.0, 0.0], 3.0)).build().unwrap();
    let before = water.grid_volume();
    water.pour([4.0, 4.0], 1.0, 5.0).unwrap();
    run(&mut water, 1200);
    assert_near(water.grid_volume() / (before + 5.0), 1.0, 1e-5);
    assert!(places(500, 8.0).into_iter().all(|place| water.height(place) < 1.2), "it has levelled out");
}

/// The mean error in depth along a channel, two seconds after a dam that held 1 m of water has gone.
fn dam_break_error(downstream: f32, depth_at_speed: impl Fn(f64) -> f64) -> f64 {
    let channel = Grid::basin(HeightMap::new(&[0.0; 4], 2, [40.0, 0.2]), 0.05).damping(0.0);
    let mut water = Sea::new().level(downstream).grid(channel.fill([-20.0, -1.0], [0.0, 1.0], 1.0)).build().unwrap();
    run(&mut water, 120);
    let error = |x: f32| (f64::from(water.height([x, 0.0]).max(0.0)) - depth_at_speed(f64::from(x) / 2.0)).abs();
    (-80..140).map(|index| error(index as f32 / 10.0)).sum::<f64>() / 220.0
}

fn rarefaction(speed: f64) -> f64 {
    let celerity = ((2.0 * GRAVITY.sqrt() - speed) / 3.0).clamp(0.0, GRAVITY.sqrt());
    celerity * celerity / GRAVITY
}

#[test]
fn a_dam_break_onto_dry_ground_matches_ritter() {
    assert_near(dam_break_error(0.0, rarefaction), 0.0, 0.005);
}

#[test]
fn a_dam_break_onto_water_matches_stoker() {
    // The root of Stoker's equation for depths of 1 m and 0.1 m.
    let plateau = 0.39617;
    let bore_speed = (GRAVITY * plateau * (plateau + 0.1) / (2.0 * 0.1)).sqrt();
    let depth = |speed: f64| if speed < bore_speed { rarefaction(speed).max(plateau) } else { 0.1 };
    assert_near(dam_break_error(0.1, depth), 0.0, 0.005);
}

#[test]
fn ripples_leave_an_open_grid() {
    let mut water = Sea::new().grid(Grid::wakes([0.0; 2], [20.0; 2], 0.25, 1.0).damping(0.0)).build().unwrap();
    water.pour([0.0, 0.0], 1.5, 0.5).unwrap();
    run(&mut water, 60);
    assert!(water.height([3.4, 0.0]) > 0.01, "the ring has spread at √(g h)");
    run(&mut water, 600);
    assert!(places(200, 15.0).into_iter().all(|place| water.height(place).abs() < 1e-3));
}
