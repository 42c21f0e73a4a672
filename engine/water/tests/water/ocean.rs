use sinew_core::Workers;
use sinew_water::{Ocean, Sea, Spectrum, Water};

use crate::{GRAVITY, assert_near, places};

fn significant_height(water: &Water) -> f64 {
    let mut heights = Vec::new();
    water.heights(&mut Workers::serial(), &places(40_000, 5000.0), &mut heights);
    4.0 * (heights.iter().map(|&height| f64::from(height * height)).sum::<f64>() / heights.len() as f64).sqrt()
}

/// Spectra with their significant heights, from closed forms for the integral of each.
fn spectra() -> [(Spectrum, f64); 2] {
    let (wind, fetch) = (12.0, 60_000.0);
    let scaled_fetch = GRAVITY * fetch / (wind * wind);
    let (alpha, peak) = (0.076 * libm::pow(scaled_fetch, -0.22), 22.0 * GRAVITY / wind / libm::cbrt(scaled_fetch));
    // With γ = 3.3, JONSWAP has 1.525 times the energy of the Pierson-Moskowitz shape, whose integral is 1/5.
    let jonswap = 1.525 * alpha * GRAVITY * GRAVITY / (5.0 * libm::pow(peak, 4.0));
    let phillips = 0.0081 * libm::pow(wind, 4.0) / (4.0 * GRAVITY * GRAVITY);
    [
        (Spectrum::jonswap(wind as f32, fetch as f32), 4.0 * jonswap.sqrt()),
        (Spectrum::phillips(wind as f32), 4.0 * phillips.sqrt()),
    ]
}

#[test]
fn seas_have_their_spectrums_significant_height() {
    for (spectrum, wanted) in spectra() {
        assert_near(f64::from(spectrum.significant_height()) / wanted, 1.0, 0.005);
        for (seed, resolution) in [(0, 64), (1, 128)] {
            let spectrum = spectrum.seed(seed).direction([1.0, 2.0]);
            let fft = Sea::new().ocean(Ocean::new(spectrum).resolution(resolution));
            for sea in [fft, Sea::new().waves(spectrum.waves(32, 1.0).unwrap())] {
                let mut water = sea.build().unwrap();
                water.set_time(100.0).unwrap();
                assert_near(significant_height(&water) / wanted, 1.0, 0.05);
            }
        }
    }
}

#[test]
fn the_ocean_runs_before_the_wind_and_repeats() {
    let ocean = Ocean::new(Spectrum::phillips(8.0).direction([0.0, -1.0])).size(256.0);
    let water = Sea::new().ocean(ocean).build().unwrap();
    let mut transport = sinew_core::glam::Vec3::ZERO;
    for place in places(2000, 128.0) {
        let sample = water.sample([place.x, 10.0, place.y]);
        // Under a crest, water moves the way that the wave does.
        transport += sample.velocity * sample.height;
        assert_near(water.height([place.x + 256.0, place.y - 512.0]), sample.height, 1e-3);
    }
    assert!(transport.normalize().z < -0.98, "{transport}");
}
