//! Water: the uniforms of the engine's shader, and on a lattice what that shader leaves out.
//!
//! The shader knows only Gerstner waves. The FFT ocean, the shore and the shallow-water grid are recorded as the
//! difference between the CPU's surface and the shader's.

use std::f32::consts::TAU;

use serde_json::json;
use sinew::glam::{Vec2, Vec3};
use sinew::hecs::Entity;
use sinew::water::{GLSL, Patch, Uniforms, Vertex};
use sinew::{Water, Workers, math};

use super::{Capture, QUANTUM, Source};
use crate::chunk::{Column, Rows};

/// Along each side of the lattice.
const CELLS: usize = 128;
/// The lattice of a sea that has no grid lies about the origin, and is this many metres wide.
const OPEN_SIZE: f32 = 96.0;
/// The lattice takes much room, so it is kept at every second step.
const LATTICE_STRIDE: u64 = 2;
/// Fine enough for a phase that is carried 10 km.
const FINE: f64 = 1e-12;

const WATERS: [Column; 6] = [
    Column::stepped("level", 1, QUANTUM),
    Column::whole("waves"),
    Column::whole("cells"),
    Column::whole("basin"),
    Column::stepped("centre", 2, QUANTUM),
    Column::stepped("size", 2, QUANTUM),
];
/// The eight numbers of each wave in the uniform block, for a centre at the origin.
const WAVES: [Column; 1] = [Column::stepped("uniform", 8, FINE)];
const REMAINDERS: [Column; 1] = [Column::smooth("offset", 3, 1e-3)];

pub(super) struct Waters;

impl Source for Waters {
    fn capture(&mut self, capture: &mut Capture<'_>) {
        let mut query = capture.world.query::<(Entity, &Water)>();
        let mut waters: Vec<(Entity, &Water)> = query.iter().collect();
        waters.sort_by_key(|&(entity, _)| entity);
        let (mut rows, mut waves) = (Rows::default(), Rows::default());
        let mut remainders = capture.chunk.frames().is_multiple_of(LATTICE_STRIDE).then(Rows::default);
        for (_, water) in waters {
            capture.assets.number("water shader", 0, |_| json!({ "waterShader": GLSL }));
            let (sea, uniforms) = (water.sea(), water.uniforms(Vec2::ZERO, water.time()));
            let has_lattice = sea.grid.is_some() || sea.ocean.is_some() || sea.shore.is_some();
            let (centre, size) = sea.grid.as_ref().map_or((Vec2::ZERO, Vec2::splat(OPEN_SIZE)), |grid| grid.area());
            rows.number(uniforms.level).number(uniforms.count).number(if has_lattice { CELLS as u32 } else { 0 });
            rows.number(sea.grid.as_ref().is_some_and(|grid| grid.is_basin())).numbers(centre).numbers(size);
            for wave in &uniforms.waves[..uniforms.count as usize] {
                waves.numbers(wave.turns_per_metre).number(wave.turns).number(wave.wavelength);
                waves.numbers(wave.sway).number(wave.amplitude).number(wave.frequency);
            }
            if let Some(remainders) = remainders.as_mut().filter(|_| has_lattice) {
                add_remainders(water, &uniforms, centre, size, remainders);
            }
        }
        capture.chunk.table("waters", &WATERS, &rows);
        capture.chunk.table("waves", &WAVES, &waves);
        if let Some(remainders) = remainders {
            capture.chunk.table("water_remainders", &REMAINDERS, &remainders);
        }
    }
}

fn add_remainders(water: &Water, uniforms: &Uniforms, centre: Vec2, size: Vec2, rows: &mut Rows) {
    let mut vertices: Vec<Vertex> = Vec::new();
    let patch = Patch::new(centre, size, [CELLS; 2]).expect("the area of built water is valid");
    water.mesh(&mut Workers::serial(), &patch, &mut vertices);
    for (index, vertex) in vertices.iter().enumerate() {
        let steps = Vec2::new((index % (CELLS + 1)) as f32, (index / (CELLS + 1)) as f32);
        rows.numbers(vertex.position - shaded(uniforms, centre + (steps / CELLS as f32 - 0.5) * size));
    }
}

/// Where the shader puts the water that rests at `place`.
fn shaded(uniforms: &Uniforms, place: Vec2) -> Vec3 {
    let offsets = uniforms.waves[..uniforms.count as usize].iter().map(|wave| {
        let (sine, cosine) = math::sin_cos(TAU * (wave.turns_per_metre.dot(place) + wave.turns).fract());
        Vec3::new(-wave.sway.x * sine, wave.amplitude * cosine, -wave.sway.y * sine)
    });
    Vec3::new(place.x, uniforms.level, place.y) + offsets.sum::<Vec3>()
}
