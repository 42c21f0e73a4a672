// Sinew's Gerstner surface. `Water::uniforms` fills the block.

#ifndef SINEW_WATER_LAYOUT
#define SINEW_WATER_LAYOUT layout(std140)
#endif

struct SinewWave {
    vec2 turns_per_metre;
    float turns;
    float wavelength;
    vec2 sway;
    float amplitude;
    float frequency;
};

SINEW_WATER_LAYOUT uniform SinewWater {
    vec2 centre;
    float level;
    uint count;
    SinewWave waves[64];
} sinew_water;

struct SinewWaterPoint {
    // X and Z are measured from the block's centre.
    vec3 position;
    vec3 normal;
    vec3 velocity;
    float foam;
};

// The sine and cosine of an angle in turns. A GPU's own may be wrong by 1 part in 2,000.
vec2 sinew_sin_cos(float turns) {
    float wrapped = turns - floor(turns + 0.5);
    float size = abs(wrapped);
    vec2 t = vec2(sign(wrapped) * min(size, 0.5 - size), 0.25 - size);
    vec2 s = t * t;
    return t * (6.2831853 + s * (-41.341702 + s * (81.605249 + s * (-76.705860 + s * (42.058694 - s * 15.094643)))));
}

// The water that rests at `place`, which is [x, z] from the block's centre. Waves fade out if points `spacing` metres
// apart cannot resolve them. `gain` is the shore's factors on height and sway, or vec2(1.0) in the open sea.
SinewWaterPoint sinew_water_point(vec2 place, float spacing, vec2 gain) {
    vec3 offset = vec3(0.0);
    vec3 velocity = vec3(0.0);
    vec3 along_x = vec3(1.0, 0.0, 0.0);
    vec3 along_z = vec3(0.0, 0.0, 1.0);
    for (uint index = 0u; index < sinew_water.count; index++) {
        SinewWave wave = sinew_water.waves[index];
        float share = clamp(0.5 * wave.wavelength / max(spacing, 1e-6) - 1.0, 0.0, 1.0);
        vec2 swing = sinew_sin_cos(dot(wave.turns_per_metre, place) + wave.turns) * share;
        vec3 reach = vec3(wave.sway.x, wave.amplitude, wave.sway.y) * gain.yxy;
        offset += reach * vec3(-swing.x, swing.y, -swing.x);
        vec3 by_phase = -reach * swing.yxy;
        along_x += by_phase * (6.2831853 * wave.turns_per_metre.x);
        along_z += by_phase * (6.2831853 * wave.turns_per_metre.y);
        velocity -= by_phase * wave.frequency;
    }
    vec3 up = cross(along_z, along_x);
    vec3 position = vec3(place.x, sinew_water.level, place.y) + offset;
    return SinewWaterPoint(position, normalize(up), velocity, clamp(1.0 - up.y, 0.0, 1.0));
}
