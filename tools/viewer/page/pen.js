// Lines, points and labels, drawn over the scene and fainter where it hides them.

import { blank } from "#dom";
import { Geometry, Program } from "#gl";
import { add } from "#maths";

/** @import { View } from "#camera" */
/** @import { GL } from "#gl" */
/** @import { Vector } from "#maths" */

/** CSS pixels. */
const LINE_WIDTH = 1.5;
const POINT_WIDTH = 4.5;
const LABEL_OFFSET = 6;
/** A label is left out if another is nearer than this, across and down. */
const LABEL_ROOM = [44, 13];
const MOST_LABELS = 300;
const HIDDEN_OPACITY = 0.2;

// A stroke is a rectangle on the screen. One of no length is a point.
const VERTEX = `
layout(location = 0) in vec3 from;
layout(location = 1) in vec3 to;
// An ink, a width, and whether it shows through what hides it.
layout(location = 2) in vec3 style;
uniform mat4 toClip;
uniform vec2 viewport;
uniform vec3 eye;
uniform bool isHiddenPart;
out vec3 colour;
// Drawn a little nearer than it is, so that what lies on a surface shows.
vec4 clipped(vec3 point) { return toClip * vec4(mix(point, eye, 0.004), 1.0); }
void main() {
  vec4 a = clipped(from), b = clipped(to);
  float pastA = a.z + a.w, pastB = b.z + b.w;
  if (pastA < 0.0 && pastB > 0.0) a = mix(a, b, pastA / (pastA - pastB));
  else if (pastB < 0.0 && pastA > 0.0) b = mix(b, a, pastB / (pastB - pastA));
  vec2 along = (b.xy / b.w - a.xy / a.w) * viewport;
  along = dot(along, along) > 0.0 ? normalize(along) : vec2(1.0, 0.0);
  vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0 - 1.0;
  gl_Position = corner.x < 0.0 ? a : b;
  gl_Position.xy += (along * corner.x + vec2(-along.y, along.x) * corner.y) * style.y / viewport * gl_Position.w;
  if (isHiddenPart && style.z == 0.0) gl_Position = vec4(0.0);
  colour = vec3((uvec3(style.x) >> uvec3(16, 8, 0)) & 255u) / 255.0;
}`;
const FRAGMENT = `
uniform float opacity;
in vec3 colour;
out vec4 pixel;
void main() { pixel = vec4(colour, opacity); }`;

/** What is to be drawn. An ink is a colour, as in `0xff8000`. */
export class Sketch {
  /** @type {number[]} */
  strokes = [];
  /** @type {{ position: Vector, text: string, ink: number }[]} */
  labels = [];
  /** Whether the next strokes are also drawn, faintly, where the scene hides them. */
  showsThrough = true;

  /** @type {(from: Vector, to: Vector, ink: number, width?: number) => void} */
  line = (from, to, ink, width = LINE_WIDTH) =>
    void this.strokes.push(...from, ...to, ink, width, Number(this.showsThrough));

  /** @type {(position: Vector, ink: number, width?: number) => void} */
  point = (position, ink, width = POINT_WIDTH) => this.line(position, position, ink, width);

  /**
   * @param {Vector} low
   * @param {Vector} size
   * @param {number} ink
   */
  box(low, size, ink) {
    const axisBits = [1, 2, 4];
    /** @param {number} bits */
    const corner = (bits) =>
      add(
        low,
        axisBits.map((bit, axis) => (bits & bit ? size[axis] : 0)),
      );
    for (let from = 0; from < 8; from++) {
      for (const bit of axisBits) if (!(from & bit)) this.line(corner(from), corner(from | bit), ink, 1);
    }
  }
}

export class Pen {
  /**
   * @param {GL} gl
   * @param {HTMLCanvasElement} labelCanvas
   */
  constructor(gl, labelCanvas) {
    this.gl = gl;
    this.labelCanvas = labelCanvas;
    this.program = new Program(gl, VERTEX, FRAGMENT);
    this.geometry = new Geometry(gl, [], [0, 1, 2, 2, 1, 3], [3, 3, 3]);
  }

  /**
   * @param {Pick<Sketch, "strokes" | "labels">} sketch
   * @param {View} view
   */
  draw({ strokes, labels }, view) {
    const { gl } = this;
    this.geometry.setInstances(strokes);
    for (const [test, opacity] of [
      [gl.GREATER, HIDDEN_OPACITY],
      [gl.LEQUAL, 1],
    ]) {
      gl.depthFunc(test);
      this.program.use({ ...view.uniforms, opacity, isHiddenPart: Number(test === gl.GREATER) });
      this.geometry.draw();
    }
    const context = blank(this.labelCanvas);
    Object.assign(context, {
      font: `${11 * devicePixelRatio}px system-ui`,
      strokeStyle: "#000c",
      lineWidth: 3,
      lineJoin: "round",
    });
    /** @type {number[][]} */
    const taken = [];
    for (const { position, text, ink } of labels.slice(0, MOST_LABELS)) {
      const place = view.project(position)?.map((pixels) => (pixels + LABEL_OFFSET) * devicePixelRatio);
      const isNear = (/** @type {number[]} */ other) =>
        place?.every((pixels, axis) => Math.abs(pixels - other[axis]) < LABEL_ROOM[axis] * devicePixelRatio);
      if (!place || taken.some(isNear)) continue;
      taken.push(place);
      context.fillStyle = `#${ink.toString(16).padStart(6, "0")}`;
      context.strokeText(text, place[0], place[1]);
      context.fillText(text, place[0], place[1]);
    }
  }
}
