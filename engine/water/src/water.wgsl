// Sinew's Gerstner surface. Declare `var<uniform> sinew_water: SinewWater`, which `Water::uniforms` fills.

struct SinewWave {
    turns_per_metre: vec2<f32>,
    turns: f32,
    wavelength: f32,
    sway: vec2<f32>,
    amplitude: f32,
    frequency: f32,
}

struct SinewWater {
    centre: vec2<f32>,
    level: f32,
    count: u32,
    @align(16) waves: array<SinewWave, 64>,
}

struct SinewWaterPoint {
    // X and Z are measured from the block's centre.
    position: vec3<f32>,
    normal: vec3<f32>,
    velocity: vec3<f32>,
    foam: f32,
}

// The sine and cosine of an angle in turns. A GPU's own may be wrong by 1 part in 2,000.
fn sinew_sin_cos(turns: f32) -> vec2<f32> {
    let wrapped = turns - floor(turns + 0.5);
    let size = abs(wrapped);
    let t = vec2(sign(wrapped) * min(size, 0.5 - size), 0.25 - size);
    let s = t * t;
    return t * (6.2831853 + s * (-41.341702 + s * (81.605249 + s * (-76.705860 + s * (42.058694 - s * 15.094643)))));
}

// The water that rests at `place`, which is [x, z] from the block's centre. Waves fade out if points `spacing` metres
// apart cannot resolve them. `gain` is the shore's factors on height and sway, or vec2(1.0) in the open sea.
fn sinew_water_point(place: vec2<f32>, spacing: f32, gain: vec2<f32>) -> SinewWaterPoint {
    var offset = vec3(0.0);
    var velocity = vec3(0.0);
    var along_x = vec3(1.0, 0.0, 0.0);
    var along_z = vec3(0.0, 0.0, 1.0);
    for (var index = 0u; index < sinew_water.count; index++) {
        let wave = sinew_water.waves[index];
        let share = clamp(0.5 * wave.wavelength / max(spacing, 1e-6) - 1.0, 0.0, 1.0);
        let swing = sinew_sin_cos(dot(wave.turns_per_metre, place) + wave.turns) * share;
        let reach = vec3(wave.sway.x, wave.amplitude, wave.sway.y) * gain.yxy;
        offset += reach * vec3(-swing.x, swing.y, -swing.x);
        let by_phase = -reach * swing.yxy;
        along_x += by_phase * (6.2831853 * wave.turns_per_metre.x);
        along_z += by_phase * (6.2831853 * wave.turns_per_metre.y);
        velocity -= by_phase * wave.frequency;
    }
    let up = cross(along_z, along_x);
    let position = vec3(place.x, sinew_water.level, place.y) + offset;
    return SinewWaterPoint(position, normalize(up), velocity, clamp(1.0 - up.y, 0.0, 1.0));
}
