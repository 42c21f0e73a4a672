//! The Gerstner surface for GPUs.

use bytemuck::{Pod, Zeroable};
use glam::Vec2;

use crate::{MAX_WAVES, Water};

/// WGSL that defines `sinew_water_point`. The shader that includes it declares the uniform, with its own binding:
/// `@group(0) @binding(0) var<uniform> sinew_water: SinewWater;`
pub const WGSL: &str = include_str!("water.wgsl");

/// GLSL (ES 3.00, or 3.30 and later) that declares the block `SinewWater` and defines `sinew_water_point`. Where a
/// binding is needed, define `SINEW_WATER_LAYOUT` first, as in `layout(std140, binding = 0)`.
pub const GLSL: &str = include_str!("water.glsl");

/// One wave in [`Uniforms`].
#[derive(Debug, Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct WaveUniform {
    /// Its direction over its wavelength.
    pub turns_per_metre: Vec2,
    /// Its phase at the block's centre.
    pub turns: f32,
    /// In metres.
    pub wavelength: f32,
    /// Its direction, times how far the water moves sideways, in metres.
    pub sway: Vec2,
    /// In metres.
    pub amplitude: f32,
    /// In rad/s.
    pub frequency: f32,
}

/// The uniform block that [`WGSL`] and [`GLSL`] read. `bytemuck::bytes_of` gives its bytes.
#[derive(Debug, Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Uniforms {
    /// The `[x, z]` that the shader's places are measured from.
    pub centre: Vec2,
    /// The height of still water.
    pub level: f32,
    /// How many of the waves are in use.
    pub count: u32,
    /// The Gerstner waves.
    pub waves: [WaveUniform; MAX_WAVES],
}

impl Water {
    /// The Gerstner waves at `time`, for a shader that measures places from `centre`. A centre near the camera keeps
    /// the GPU's 32-bit numbers accurate anywhere.
    pub fn uniforms(&self, centre: impl Into<Vec2>, time: f64) -> Uniforms {
        let (centre, terms) = (centre.into(), &self.prepared.terms);
        let mut uniforms = Uniforms { centre, level: self.level(), count: terms.len() as u32, ..Uniforms::zeroed() };
        for (wave, term) in uniforms.waves.iter_mut().zip(terms) {
            *wave = WaveUniform {
                turns_per_metre: term.turns_per_metre,
                turns: term.turns(self.described(centre), time),
                wavelength: term.wavelength,
                sway: term.direction * term.sway,
                amplitude: term.amplitude,
                frequency: term.frequency,
            };
        }
        uniforms
    }

    /// The shaders' `gain` at each point of the [shore](crate::Sea::shore)'s map, for a texture that is filtered
    /// linearly: the factors on the waves' height and sway. It is empty without a shore.
    pub fn shore_gains(&self) -> &[Vec2] {
        self.prepared.shore.as_ref().map_or(&[], |shore| &shore.gains)
    }
}
