//! Batched height queries beside the loop that a game would write.

use std::f32::consts::TAU;
use std::hint::black_box;

use sinew_core::glam::{Mat2, Vec2};
use sinew_core::{Random, SimdLevel, Workers};
use sinew_water::{Error, Sea, Spectrum, WaveUniform};

const POINTS: usize = 20_000;
const LEAST_SPEED_UP: f64 = 4.0;
/// The search ends this close to the place, in metres, as the library's does.
const TOLERANCE: f32 = 1e-4;

/// Newton's method, one point at a time, with the standard library's trigonometry.
#[allow(clippy::disallowed_methods)]
fn plain_height(waves: &[WaveUniform], place: Vec2) -> f32 {
    let (mut rest, mut height) = (place, 0.0);
    for _ in 0..32 {
        let (mut miss, mut jacobian) = (rest - place, Mat2::IDENTITY);
        height = 0.0;
        for wave in waves {
            let wave_vector = wave.turns_per_metre * TAU;
            let (sine, cosine) = (wave_vector.dot(rest) + wave.turns * TAU).sin_cos();
            miss -= wave.sway * sine;
            jacobian -= Mat2::from_cols(wave.sway * wave_vector.x, wave.sway * wave_vector.y) * cosine;
            height += wave.amplitude * cosine;
        }
        if miss.length_squared() <= TOLERANCE * TOLERANCE {
            break;
        }
        rest -= jacobian.inverse() * miss;
    }
    height
}

pub fn meets_target() -> Result<bool, Error> {
    let water = Sea::new().waves(Spectrum::jonswap(10.0, 50_000.0).waves(16, 1.0)?).build()?;
    let (uniforms, mut random) = (water.uniforms([0.0; 2], 0.0), Random::new(1));
    let waves = &uniforms.waves[..uniforms.count as usize];
    let mut coordinate = || random.between(-100.0, 100.0);
    let places: Vec<Vec2> = (0..POINTS).map(|_| Vec2::new(coordinate(), coordinate())).collect();
    let (mut plain, mut batched, mut met) = (vec![0.0; POINTS], Vec::new(), true);
    println!("heights under 16 waves, ns a point\n{:10} {:>8} {:>8} {:>9}", "level", "plain", "batched", "speed-up");
    for level in SimdLevel::available() {
        let mut workers = Workers::serial().simd(level);
        let times = crate::race(
            || plain.iter_mut().zip(black_box(&places)).for_each(|(out, &place)| *out = plain_height(waves, place)),
            || water.heights(&mut workers, black_box(&places), &mut batched),
        );
        assert!(plain.iter().zip(&batched).all(|(a, b)| (a - b).abs() < 1e-3), "the two disagree");
        let [plain, batched] = times.map(|seconds| seconds * 1e9 / POINTS as f64);
        println!("{:10} {plain:8.0} {batched:8.0} {:8.1}x", level.name(), plain / batched);
        met &= level != SimdLevel::widest() || plain / batched >= LEAST_SPEED_UP;
    }
    Ok(met)
}
