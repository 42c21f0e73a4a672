// Lit, shadowed and pickable triangles. A layer gives only the GLSL that places and paints them.

import { Program } from "#gl";

/** @import { Geometry, GL, Uniforms } from "#gl" */
/**
 * @typedef {object} Pass
 * @property {"shadow" | "solid" | "glass" | "pick" | "capture"} kind
 * @property {Uniforms} uniforms
 * @property {(geometry: Geometry) => void} draw
 */

export const SKY = `
uniform vec3 sun;
const vec3 HORIZON = vec3(0.62, 0.72, 0.84);
const vec3 ZENITH = vec3(0.16, 0.34, 0.72);
const vec3 SUNLIGHT = vec3(1.0, 0.92, 0.78) * 1.35;
vec3 sky(vec3 direction) { return mix(HORIZON, ZENITH, 1.0 - exp(-4.0 * max(direction.y, 0.0))); }
// Rolls highlights off, and encodes for the screen.
vec3 onScreen(vec3 light) { return pow(light / pow(1.0 + pow(light, vec3(4.0)), vec3(0.25)), vec3(1.0 / 2.2)); }
`;

// A normal of zero means flat shading. `detail` is the layer's own.
const VARYINGS = ["vec3 position", "vec3 normal", "vec4 colour", "vec4 detail"];

/** @type {(place: string) => string} */
const vertexShader = (place) => `
uniform mat4 toClip;
${VARYINGS.map((varying) => `out ${varying};`).join("\n")}
flat out float id;
invariant gl_Position;
${place}
void main() {
  place();
  gl_Position = toClip * vec4(position, 1.0);
  gl_PointSize = 1.0;
}`;

const INPUTS = `${VARYINGS.map((varying) => `in ${varying};`).join("\n")}
flat in float id;
out vec4 pixel;`;

/** @type {(paint: string) => string} */
const litShader = (paint) => `${INPUTS}${SKY}
uniform vec3 eye;
uniform mat4 toShadow;
uniform sampler2DShadow shadows;
uniform float shadowTexel, fogDistance, selected;
const vec3 GROUND_LIGHT = vec3(0.2, 0.18, 0.16);
const vec3 SKY_LIGHT = vec3(0.28, 0.35, 0.48);
const vec3 HIGHLIGHT = vec3(1.0, 0.6, 0.1);

float sunlit(vec3 facing) {
  vec3 place = (toShadow * vec4(position + (1.5 * facing + sun) * shadowTexel, 1.0)).xyz;
  vec2 spread = 0.6 / vec2(textureSize(shadows, 0));
  float sum = 0.0;
  for (int tap = 0; tap < 4; tap++) {
    sum += texture(shadows, place * 0.5 + 0.5 + vec3((vec2(tap & 1, tap >> 1) * 2.0 - 1.0) * spread, 0.0));
  }
  return mix(sum / 4.0, 1.0, smoothstep(0.9, 1.0, max(max(abs(place.x), abs(place.y)), abs(place.z))));
}
// Light that a layer's paint adds, whether or not the sun reaches it.
vec3 reflection = vec3(0.0);
${paint}
void main() {
  vec3 toEye = normalize(eye - position);
  vec3 face = normalize(cross(dFdx(position), dFdy(position)));
  vec3 facing = dot(normal, normal) > 0.0 ? normalize(normal) : face;
  if (dot(facing, face) < 0.0) facing = -facing;
  vec4 paintwork = paint(facing, toEye);
  float direct = max(dot(facing, sun), 0.0) * sunlit(facing);
  float glint = 0.12 * pow(max(dot(facing, normalize(sun + toEye)), 0.0), 48.0);
  vec3 light = paintwork.rgb * mix(GROUND_LIGHT, SKY_LIGHT, 0.5 + 0.5 * facing.y) + (paintwork.rgb + glint) * direct * SUNLIGHT;
  light += reflection;
  if (id > 0.0 && id == selected) light = mix(light, HIGHLIGHT, 0.25 + 0.75 * pow(1.0 - abs(dot(facing, toEye)), 2.0));
  float depth = distance(eye, position) / fogDistance;
  pixel = vec4(onScreen(mix(HORIZON, light, exp(-depth * depth))), paintwork.a);
}`;

const PICK_SHADER = `${INPUTS}
// The one id to draw, or 0 for all.
uniform float only;
void main() {
  if (only > 0.0 && id != only) discard;
  pixel = vec4((uvec3(id) >> uvec3(0, 8, 16)) & 255u, 255.0) / 255.0;
}`;

const PLAIN_PAINT = "vec4 paint(vec3 facing, vec3 toEye) { return colour; }";

export class Surface {
  /** @type {Map<string, Program>} */
  #programs = new Map();

  /**
   * @param {GL} gl
   * @param {string} place GLSL whose `void place()` sets `position`, `normal`, `colour`, `detail` and `id`.
   * @param {string} paint GLSL whose `vec4 paint(vec3 facing, vec3 toEye)` gives a pixel's unlit linear colour.
   */
  constructor(gl, place, paint = PLAIN_PAINT) {
    this.gl = gl;
    this.vertex = vertexShader(place);
    this.lit = litShader(paint);
  }

  /**
   * @param {Pass} pass
   * @param {Geometry} geometry
   * @param {Uniforms} uniforms
   */
  draw(pass, geometry, uniforms = {}) {
    if (geometry.instances === 0 || geometry.indices === 0) return;
    const kind = pass.kind === "glass" ? "solid" : pass.kind;
    const fragment = { solid: this.lit, pick: PICK_SHADER, shadow: "void main() {}", capture: PICK_SHADER }[kind];
    const program =
      this.#programs.get(kind) ?? new Program(this.gl, this.vertex, fragment, kind === "capture" ? ["position"] : []);
    this.#programs.set(kind, program);
    program.use({ ...pass.uniforms, ...uniforms });
    pass.draw(geometry);
  }

  /**
   * In the glass pass, marks the depth of a surface, so that only its nearest fold is then drawn.
   * @param {Pass} pass
   * @param {Geometry} geometry
   * @param {Uniforms} uniforms
   */
  drawDepth(pass, geometry, uniforms) {
    const { gl } = this;
    gl.depthMask(true);
    gl.colorMask(false, false, false, false);
    this.draw({ ...pass, kind: "shadow" }, geometry, uniforms);
    gl.colorMask(true, true, true, true);
    gl.depthMask(false);
  }
}
