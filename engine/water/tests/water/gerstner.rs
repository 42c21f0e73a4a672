use std::f64::consts::TAU;

use sinew_core::Workers;
use sinew_core::glam::{Vec2, Vec3, Vec3Swizzles};
use sinew_water::{HeightMap, Ocean, Patch, Sea, Spectrum, Water, Wave};

use crate::{GRAVITY, assert_near, places, rough_sea};

fn beach() -> HeightMap {
    HeightMap::new(&[30.0, 8.0, 3.0, 1.0, -2.0].repeat(2), 5, [400.0, 400.0])
}

fn every_kind_of_sea() -> [Water; 3] {
    let fft = Sea::new().ocean(Ocean::new(Spectrum::jonswap(12.0, 50_000.0)));
    [rough_sea(), fft, rough_sea().shore(beach())].map(|sea| sea.build().unwrap())
}

#[test]
fn normals_match_finite_differences() {
    for water in every_kind_of_sea() {
        for place in places(300, 40.0).into_iter().filter(|place| place.x.abs() > 0.1) {
            let along =
                |axis: Vec2| water.vertex(place + axis * 0.01).position - water.vertex(place - axis * 0.01).position;
            let (wanted, vertex) = (along(Vec2::Y).cross(along(Vec2::X)).normalize(), water.vertex(place));
            assert!(vertex.normal.distance(wanted) < 2e-3, "{} and {wanted}", vertex.normal);
            assert!(water.sample(vertex.position).normal.distance(wanted) < 3e-3);
        }
    }
}

#[test]
fn velocity_is_the_rate_at_which_the_surface_moves() {
    for mut water in every_kind_of_sea() {
        for place in places(20, 40.0) {
            let [before, after, now] = [-0.005, 0.005, 0.0].map(|time| {
                water.set_time(time).unwrap();
                water.vertex(place).position
            });
            assert!(water.sample(now).velocity.distance((after - before) / 0.01) < 0.005);
        }
    }
}

#[test]
fn heights_lie_on_the_drawn_surface() {
    for water in every_kind_of_sea() {
        let mut vertices = Vec::new();
        water.mesh(&mut Workers::serial(), &Patch::new([0.0; 2], [390.0; 2], [120; 2]).unwrap(), &mut vertices);
        for vertex in vertices {
            assert_near(water.height(vertex.position.xz()), vertex.position.y, 1e-3);
        }
    }
}

#[test]
fn a_crest_travels_along_its_direction_at_the_speed_of_theory() {
    let direction = Vec2::new(-0.6, 0.8);
    for (wavelength, depth) in [(2.0, None), (60.0, None), (60.0, Some(3.0))] {
        let mut sea = Sea::new().wave(Wave::new(wavelength / 20.0, wavelength).steepness(0.7).direction(direction));
        sea.depth = depth;
        let mut water = sea.build().unwrap();
        let wavenumber = TAU / f64::from(wavelength);
        let speed =
            (GRAVITY / wavenumber * depth.map_or(1.0, |depth| libm::tanh(wavenumber * f64::from(depth)))).sqrt();
        let seconds = 0.8 * f64::from(wavelength) / speed;
        water.set_time(seconds).unwrap();
        let distances = (0..4000).map(|index| wavelength * index as f32 / 4000.0);
        let crest = distances.max_by(|a, b| water.height(direction * *a).total_cmp(&water.height(direction * *b)));
        assert_near(f64::from(crest.unwrap()) / seconds / speed, 1.0, 0.005);
    }
}

#[test]
fn crests_are_sharp_and_foam_while_troughs_are_broad() {
    let water = Sea::new().wave(Wave::new(1.0, 10.0).steepness(1.0)).build().unwrap();
    let above = (0..1000).filter(|&index| water.height([index as f32 / 100.0, 0.0]) > 0.0).count();
    // A trochoid crosses its axis one radius short of a quarter wavelength from the crest.
    assert_near(above as f64 / 100.0, 2.0 * (2.5 - 1.0), 0.03);
    assert_near(water.sample([0.0; 3]).foam, TAU / 10.0, 1e-3);
    assert_eq!(water.sample([5.0, 0.0, 0.0]).foam, 0.0);
    assert!(water.sample([0.0, 1.0, 0.0]).velocity.x > 0.0);
}

#[test]
fn the_surface_never_folds() {
    let waves = (1..=8).map(|index| Wave::new(1.0, 3.0 + index as f32).steepness(1.0));
    let water = Sea::new().waves(waves).build().unwrap();
    let line: Vec<f32> = (-2000..2000).map(|index| water.vertex([index as f32 / 50.0, 0.0]).position.x).collect();
    assert!(line.is_sorted_by(|a, b| a < b));
}

#[test]
fn phase_holds_after_a_day_and_ten_kilometres_out() {
    let mut water = Sea::new().wave(Wave::new(1.0, 1.75).direction([3.0, 4.0]).phase(0.5)).build().unwrap();
    let mut workers = Workers::serial();
    (0..86_400 * 60).for_each(|_| water.step(&mut workers, 1.0 / 60.0).unwrap());
    let wavenumber = TAU / 1.75;
    for place in places(100, 50.0).into_iter().map(|place| place + Vec2::new(10_000.0, -9_000.0)) {
        let along = 0.6 * f64::from(place.x) + 0.8 * f64::from(place.y);
        let wanted = libm::cos(wavenumber * along - (GRAVITY as f32 as f64 * wavenumber).sqrt() * 86_400.0 + 0.5);
        assert_near(water.height(place), wanted, 1e-3);
    }
}

#[test]
fn short_waves_fade_with_distance() {
    let water = Sea::new().wave(Wave::new(0.1, 2.0)).wave(Wave::new(1.0, 1000.0)).build().unwrap();
    let patch = Patch::new([500.0, 0.0], [1000.0, 1.0], [1, 1]).unwrap().seen_from(Vec3::Y, 0.01);
    let mut vertices = Vec::new();
    water.mesh(&mut Workers::serial(), &patch, &mut vertices);
    assert_near(vertices[0].position.y, 1.1, 1e-4);
    assert_near(vertices[1].position.y, 1.0, 1e-4);
}

#[test]
fn waves_shoal_by_greens_law_and_die_on_land() {
    let amplitude_over = |depth: f32| {
        let shore = HeightMap::new(&[depth; 4], 2, [10.0, 10.0]);
        Sea::new().wave(Wave::new(0.1, 200.0)).shore(shore).build().unwrap().height([0.0, 0.0])
    };
    assert_near(amplitude_over(500.0), 0.1, 1e-4);
    assert_near(amplitude_over(2.0) / amplitude_over(3.0), libm::pow(1.5, 0.25), 0.02);
    assert_near(amplitude_over(0.1), 0.039, 1e-4);
    assert_eq!(amplitude_over(-1.0), 0.0);
}
