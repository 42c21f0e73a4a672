// Water, placed and shaded by the engine's own GLSL, with the lattice of `src/sources/water.rs` added.

import { dataTexture, FLOAT_BYTES, Geometry } from "#gl";
import { dot } from "#maths";
import { Surface } from "#surface";

/** @import { Table } from "#chunk" */
/** @import { GL } from "#gl" */
/** @import { LayerMaker, Moment } from "#moment" */
/** @import { Pass } from "#surface" */
/** @typedef {{ level: number, cells: number, isBasin: number, area: number[], waves: number[][], firstPoint: number }} Water */

/** Along each side of the mesh. */
const CELLS = 256;
/** The uniform block: four numbers, and then eight for each wave. */
const [HEADER_FLOATS, WAVE_FLOATS, MOST_WAVES] = [4, 8, 64];
const [COUNT, TURNS] = [3, 2];

const LATTICE = `
uniform sampler2D remainders;
uniform int cells, firstPoint, isBasin;
uniform vec4 area;
vec3 latticePoint(ivec2 at) { return texel(remainders, firstPoint + at.y * (cells + 1) + at.x).xyz; }
// In the open sea it fades out over the lattice's outer tenth.
vec3 remainder(vec2 place) {
  vec2 across = (place + sinew_water.centre - area.xy) / area.zw;
  float share = isBasin == 1 ? 1.0 : 1.0 - smoothstep(0.45, 0.5, max(abs(across.x), abs(across.y)));
  if (cells == 0 || share == 0.0) return vec3(0.0);
  vec2 steps = clamp(across + 0.5, 0.0, 1.0) * float(cells);
  ivec2 low = min(ivec2(steps), cells - 1);
  vec2 part = steps - vec2(low);
  vec3 near = mix(latticePoint(low), latticePoint(low + ivec2(1, 0)), part.x);
  return share * mix(near, mix(latticePoint(low + ivec2(0, 1)), latticePoint(low + 1), part.x), part.y);
}`;

// The open sea's mesh is fine about the camera's target, and coarse out to the haze.
const PLACE = `
layout(location = 0) in vec2 corner;
uniform float range;
const float NEAR = 1.2, FAR = 25.0;
void place() {
  vec2 far = corner * corner * corner * corner * corner * corner;
  vec2 place = range * corner * (NEAR + FAR * far);
  float spacing = range * (NEAR + 7.0 * FAR * max(far.x, far.y)) * 2.0 / ${CELLS}.0;
  if (isBasin == 1) {
    place = area.xy - sinew_water.centre + 0.5 * corner * area.zw;
    spacing = 0.0;
  }
  position = sinew_water_point(place, spacing, vec2(1.0)).position + remainder(place);
  position.xz += sinew_water.centre;
  normal = vec3(0.0);
  colour = vec4(0.004, 0.075, 0.12, 0.9);
  detail = vec4(place, 0.0, 0.0);
  id = 0.0;
}`;

const PAINT = `
vec4 paint(inout vec3 facing, vec3 toEye) {
  vec2 place = detail.xy;
  SinewWaterPoint point = sinew_water_point(place, length(fwidth(place)), vec2(1.0));
  vec2 cell = area.zw / float(max(cells, 1)), x = vec2(0.5 * cell.x, 0.0), z = vec2(0.0, 0.5 * cell.y);
  vec2 slopes = vec2(remainder(place + x).y - remainder(place - x).y, remainder(place + z).y - remainder(place - z).y) / cell;
  facing = normalize(point.normal / point.normal.y - vec3(slopes.x, 0.0, slopes.y));
  float foam = smoothstep(0.3, 0.8, point.foam) * 0.6;
  float mirror = 0.03 + 0.97 * pow(1.0 - abs(dot(facing, toEye)), 5.0);
  vec3 bounce = reflect(-toEye, facing);
  reflection = mirror * sky(abs(bounce)) + SUNLIGHT * pow(max(dot(bounce, sun), 0.0), 400.0);
  // Light that has crossed a crest comes out green.
  vec3 body = colour.rgb + vec3(0.0, 0.05, 0.035) * clamp(position.y - sinew_water.level, -0.5, 1.0);
  return vec4(mix(body * (1.0 - mirror), vec3(0.7), foam), mix(colour.a, 1.0, smoothstep(0.0, 0.15, mirror + foam)));
}`;

/** @param {GL} gl */
function square(gl) {
  const [corners, indices] = [[], []].map(() => /** @type {number[]} */ ([]));
  for (let row = 0; row <= CELLS; row++) {
    for (let column = 0; column <= CELLS; column++) {
      corners.push((2 * column) / CELLS - 1, (2 * row) / CELLS - 1);
      const [near, far] = [row * (CELLS + 1) + column, (row + 1) * (CELLS + 1) + column];
      if (row < CELLS && column < CELLS) indices.push(near, far, near + 1, far + 1, near + 1, far);
    }
  }
  return new Geometry(gl, [[corners, 2]], indices);
}

/** @type {(table: Table, waves: Table) => Water[]} */
function readWaters(table, waves) {
  const [unread, waters] = [waves.map((row) => waves.vector("uniform", row)), /** @type {Water[]} */ ([])];
  for (let row = 0, firstPoint = 0; row < table.rows; row++) {
    const [level, cells, isBasin, count] = ["level", "cells", "basin", "waves"].map((name) => table.number(name, row));
    const area = [...table.vector("centre", row), ...table.vector("size", row)];
    waters.push({ level, cells, isBasin, area, firstPoint, waves: unread.splice(0, count) });
    if (cells > 0) firstPoint += (cells + 1) ** 2;
  }
  return waters;
}

/**
 * The uniform block for another centre. The phases are carried there in doubles.
 * @type {(water: Water, centre: number[]) => Float32Array}
 */
function blockAt({ level, waves }, centre) {
  const block = new Float32Array(HEADER_FLOATS + WAVE_FLOATS * MOST_WAVES);
  block.set([...centre, level]);
  new DataView(block.buffer).setUint32(COUNT * FLOAT_BYTES, waves.length, true);
  waves.forEach((wave, index) =>
    block.set(wave.with(TURNS, (wave[TURNS] + dot(centre, wave)) % 1), HEADER_FLOATS + WAVE_FLOATS * index),
  );
  return block;
}

/** @type {LayerMaker} */
export default function (gl, recording) {
  if (!recording.has("waters")) return [];
  const shared = [...recording.assets.values()].find((asset) => asset.waterShader).waterShader + LATTICE;
  const [surface, geometry] = [new Surface(gl, shared + PLACE, shared + PAINT), square(gl)];
  const [remainders, buffer] = [dataTexture(gl, []), gl.createBuffer()];
  gl.bindBufferBase(gl.UNIFORM_BUFFER, 0, buffer);
  /** @type {Water[]} */
  let waters = [];

  /** @param {Moment} moment */
  function update({ frame }) {
    waters = readWaters(frame.table("waters"), frame.table("waves"));
    const lattice = frame.table("water_remainders");
    dataTexture(gl, lattice.map((row) => [...lattice.vector("offset", row), 0]).flat(), remainders);
  }

  /** @param {Pass} pass */
  function draw(pass) {
    if (pass.kind !== "glass" && pass.kind !== "capture") return;
    const [x, , z] = /** @type {number[]} */ (pass.uniforms.target);
    for (const water of waters) {
      const { cells, isBasin, area, firstPoint } = water;
      const uniforms = { remainders, cells, isBasin, area, firstPoint };
      gl.bufferData(gl.UNIFORM_BUFFER, blockAt(water, [x, z].map(Math.fround)), gl.DYNAMIC_DRAW);
      if (pass.kind === "glass") surface.drawDepth(pass, geometry, uniforms);
      surface.draw(pass, geometry, uniforms);
    }
  }
  return [{ name: "water", on: true, update, draw }];
}
