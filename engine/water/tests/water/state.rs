use sinew_core::glam::Vec2;
use sinew_core::{SimdLevel, StateHasher, Workers};
use sinew_water::{Grid, HeightMap, Ocean, Sea, Spectrum, Water, Wave};

use crate::{assert_near, places, rough_sea};

fn everything() -> Water {
    let sea = rough_sea().ocean(Ocean::new(Spectrum::phillips(6.0))).grid(Grid::wakes([0.0; 2], [40.0; 2], 0.4, 1.0));
    let mut water = sea.build().unwrap();
    water.pour([1.0, 2.0], 2.0, 1.0).unwrap();
    water
}

fn outcome(mut water: Water, mut workers: Workers) -> u64 {
    (0..20).for_each(|_| water.step(&mut workers, 0.02).unwrap());
    let (places, mut heights, mut hasher) = (places(1501, 30.0), Vec::new(), StateHasher::new());
    water.heights(&mut workers, &places, &mut heights);
    assert!(places.iter().zip(&heights).all(|(&place, &height)| water.height(place) == height));
    hasher.add_slice(&heights).add_state(&water);
    hasher.finish()
}

#[test]
fn threads_lanes_and_storage_change_no_bit() {
    let mut water = everything();
    water.step(&mut Workers::serial(), 0.3).unwrap();
    let expected = outcome(water.clone(), Workers::serial());
    for level in SimdLevel::available() {
        assert_eq!(outcome(water.clone(), Workers::with_threads(3).unwrap().simd(level)), expected, "{level}");
    }
    let stored = postcard::to_allocvec(&water).unwrap();
    assert_eq!(outcome(postcard::from_bytes(&stored).unwrap(), Workers::serial()), expected);
}

#[test]
fn a_shift_of_origin_leaves_the_surface_where_it_is() {
    let (water, mut shifted) = (everything(), everything());
    shifted.shift_origin([8.0, 2.0, -16.0]).unwrap();
    for place in places(200, 20.0) {
        assert_near(shifted.height(place - Vec2::new(8.0, -16.0)) + 2.0, water.height(place), 1e-4);
    }
}

#[test]
fn bad_descriptions_are_refused_by_name() {
    let wave = Wave::new(1.0, 10.0);
    for (sea, words) in [
        (Sea::new().level(f32::NAN), "level"),
        (Sea::new().wave(Wave::new(1.0, 0.0)), "wavelength"),
        (Sea::new().wave(wave.steepness(1.5)), "steepness"),
        (Sea::new().wave(wave.direction([0.0, 0.0])), "direction"),
        (Sea::new().waves([wave; 65]), "at most 64"),
        (Sea::new().ocean(Ocean::new(Spectrum::phillips(5.0)).resolution(100)), "power of two"),
        (Sea::new().shore(HeightMap::new(&[1.0; 5], 0, [1.0; 2])), "full rows"),
        (Sea::new().grid(Grid::wakes([0.0; 2], [1e5; 2], 0.1, 1.0)), "2048 cells"),
    ] {
        let error = sea.build().unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}
