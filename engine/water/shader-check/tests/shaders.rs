//! The shader snippets, as naga reads them.

use std::mem::offset_of;

use naga::valid::{Capabilities, ValidationFlags, Validator};
use naga::{Module, ShaderStage, TypeInner, front};
use sinew_water::{GLSL, Uniforms, WGSL, WaveUniform};

/// Validates a module, and checks that it lays out the block as Rust does.
fn check(module: &Module) {
    Validator::new(ValidationFlags::all(), Capabilities::empty()).validate(module).unwrap();
    let layout = |name: &str| {
        let (_, found) = module.types.iter().find(|(_, it)| it.name.as_deref() == Some(name)).unwrap();
        let TypeInner::Struct { members, span } = &found.inner else { panic!("{name} is no struct") };
        members.iter().map(|member| member.offset as usize).chain([*span as usize]).collect::<Vec<_>>()
    };
    macro_rules! in_rust {
        ($type:ty: $($field:ident),*) => { [$(offset_of!($type, $field),)* size_of::<$type>()] };
    }
    assert_eq!(layout("SinewWater"), in_rust!(Uniforms: centre, level, count, waves));
    let wave = in_rust!(WaveUniform: turns_per_metre, turns, wavelength, sway, amplitude, frequency);
    assert_eq!(layout("SinewWave"), wave);
}

#[test]
fn the_wgsl_is_valid() {
    let main = "
        @group(0) @binding(0) var<uniform> sinew_water: SinewWater;
        @vertex fn main(@location(0) place: vec2<f32>) -> @builtin(position) vec4<f32> {
            return vec4(sinew_water_point(place, 0.0, vec2(1.0)).position, 1.0);
        }";
    check(&front::wgsl::parse_str(&format!("{WGSL}{main}")).unwrap());
}

#[test]
fn the_glsl_is_valid() {
    let head = "#version 450\n#define SINEW_WATER_LAYOUT layout(std140, binding = 0)\n";
    let main = "
        layout(location = 0) in vec2 place;
        void main() { gl_Position = vec4(sinew_water_point(place, 0.0, vec2(1.0)).position, 1.0); }";
    let source = format!("{head}{GLSL}{main}");
    check(&front::glsl::Frontend::default().parse(&ShaderStage::Vertex.into(), &source).unwrap());
}
