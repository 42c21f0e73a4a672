// Draws colliders, with one instanced call for each kind of shape.

import { Geometry } from "#gl";
import { add, compose, length, rotate } from "#maths";
import { PRIMITIVES, smoothNormals } from "#shapes";
import { Surface } from "#surface";

/** @import { GL } from "#gl" */
/** @import { Vector } from "#maths" */
/** @import { Recording } from "#recording" */
/** @import { Pass } from "#surface" */
/**
 * One shape of a body. `shape` names a primitive, or numbers an asset of triangles.
 * @typedef {{ shape: string | number, position: Vector, rotation: Vector, scale: Vector, gap: number, sensor: boolean }} Part
 */

export const PATTERNS = { plain: 0, quarters: 1, grid: 2 };

const PLACE = `
layout(location = 0) in vec3 corner;
layout(location = 1) in vec3 cornerNormal;
layout(location = 2) in vec4 originAndGap;
layout(location = 3) in vec4 turn;
layout(location = 4) in vec3 size;
layout(location = 5) in vec4 tint;
layout(location = 6) in vec2 idAndPattern;
void place() {
  vec3 local = corner * size + vec3(0.0, sign(corner.y) * originAndGap.w, 0.0);
  position = originAndGap.xyz + rotate(turn, local);
  normal = dot(cornerNormal, cornerNormal) > 0.0 ? rotate(turn, normalize(cornerNormal / size)) : vec3(0.0);
  colour = tint;
  detail = vec4(local, idAndPattern.y);
  id = idAndPattern.x;
}`;

// Quarters show that a round thing turns, and a grid of metres gives scenery a scale.
const PAINT = `
vec4 paint(vec3 facing, vec3 toEye) {
  vec3 blur = fwidth(detail.xyz) + 1e-9;
  vec3 side = clamp(detail.xyz / blur, -1.0, 1.0);
  vec3 lines = (1.0 - min(abs(fract(detail.xyz + 0.5) - 0.5) / blur, 1.0)) * step(1e-5, blur) * (1.0 - smoothstep(0.1, 0.4, blur));
  int pattern = int(detail.w + 0.5);
  float shade = pattern == ${PATTERNS.quarters} ? 0.85 + 0.15 * side.x * side.z : pattern == ${PATTERNS.grid} ? 1.0 - 0.25 * max(lines.x, lines.z) : 1.0;
  return vec4(colour.rgb * shade, colour.a);
}`;

export class Solids {
  /** By shape, and by whether it is seen through. @type {Map<string, { geometry: Geometry, rows: number[], isGlass: boolean }>} */
  #batches = new Map();
  /** @type {Map<Part["shape"], number>} */
  #reaches = new Map();
  #isUploaded = false;

  /**
   * @param {GL} gl
   * @param {Recording} recording
   */
  constructor(gl, { assets }) {
    this.gl = gl;
    this.assets = assets;
    this.surface = new Surface(gl, PLACE, PAINT);
  }

  clear() {
    for (const { rows } of this.#batches.values()) rows.length = 0;
    this.#isUploaded = false;
  }

  /**
   * @param {Part} part
   * @param {{ position: Vector, rotation: Vector }} pose Of its body.
   * @param {{ colour: Vector, opacity: number, pattern: number, id: number }} style
   */
  add(part, pose, { colour, opacity, pattern, id }) {
    const isGlass = opacity < 1;
    const key = `${part.shape} ${isGlass}`;
    const batch = this.#batches.get(key) ?? { geometry: this.#geometry(part.shape), rows: [], isGlass };
    this.#batches.set(key, batch);
    const origin = add(pose.position, rotate(pose.rotation, part.position));
    batch.rows.push(
      ...origin,
      part.gap,
      ...compose(pose.rotation, part.rotation),
      ...part.scale,
      ...colour,
      opacity,
      id,
      pattern,
    );
  }

  /**
   * About how far a part reaches from its body's origin.
   * @param {Part} part
   */
  reach({ shape, position, scale, gap }) {
    if (typeof shape === "string") return length(position) + Math.max(...scale) + gap;
    /** @type {Float32Array} */
    const positions = this.assets.get(shape).positions;
    const reach = this.#reaches.get(shape) ?? positions.reduce((most, part) => Math.max(most, Math.abs(part)), 0);
    this.#reaches.set(shape, reach);
    return length(position) + reach;
  }

  /**
   * Back faces are left out, as bodies pass through them, so a room can be seen into from outside.
   * @param {Pass} pass
   */
  draw(pass) {
    const { gl } = this;
    if (pass.kind !== "shadow") gl.enable(gl.CULL_FACE);
    for (const { geometry, rows, isGlass } of this.#batches.values()) {
      if (!this.#isUploaded) geometry.setInstances(rows);
      if (isGlass === (pass.kind === "glass")) this.surface.draw(pass, geometry);
    }
    this.#isUploaded = true;
    gl.disable(gl.CULL_FACE);
  }

  /** @param {Part["shape"]} shape */
  #geometry(shape) {
    const {
      positions,
      indices,
      normals = [],
      smooth = false,
    } = typeof shape === "string" ? PRIMITIVES[shape] : this.assets.get(shape);
    const attributes = /** @type {[ArrayLike<number>, number][]} */ ([
      [positions, 3],
      [smooth ? smoothNormals(positions, indices) : normals, 3],
    ]);
    return new Geometry(this.gl, attributes, indices, [4, 4, 3, 4, 2]);
  }
}
