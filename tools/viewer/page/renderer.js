// The passes of a picture: shadows, solids, sky and glass. Two more say what is at a pixel and where vertices went.

import { fit } from "#dom";
import { FLOAT_BYTES, Geometry, Program } from "#gl";
import { basis, dot, multiply, normalise, orthographic, viewFrom } from "#maths";
import { Outline } from "#outline";
import { SKY } from "#surface";

/** @import { View } from "#camera" */
/** @import { GL, Uniforms } from "#gl" */
/** @import { Layer } from "#moment" */
/** @import { Pass } from "#surface" */

const SUN = normalise([-0.55, 0.7, 0.45]);
const SHADOW_SIZE = 2048;
/** In distances from the eye to its target. */
const SHADOW_REACH = 1.3;
const FOG_REACH = 9;
/** In radii of the shadowed region. */
const SHADOW_DEPTH = 4;

const SKY_VERTEX = `
uniform vec3 right, up, back;
uniform vec2 spread;
out vec3 direction;
void main() {
  vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 4.0 - 1.0;
  direction = right * corner.x * spread.x + up * corner.y * spread.y - back;
  gl_Position = vec4(corner, 1.0, 1.0);
}`;
const SKY_FRAGMENT = `${SKY}
in vec3 direction;
out vec4 pixel;
void main() { pixel = vec4(onScreen(sky(normalize(direction))), 1.0); }`;

export class Renderer {
  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    const gl = canvas.getContext("webgl2", { alpha: false, preserveDrawingBuffer: true });
    if (!gl) throw new Error("this browser has no WebGL2");
    this.gl = gl;
    this.canvas = canvas;
    this.sky = new Program(gl, SKY_VERTEX, SKY_FRAGMENT);
    this.screen = new Geometry(gl, [], [0, 1, 2]);
    this.shadows = shadowTexture(gl);
    this.shadowTarget = gl.createFramebuffer();
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.shadowTarget);
    gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.DEPTH_ATTACHMENT, gl.TEXTURE_2D, this.shadows, 0);
    this.pickTarget = onePixelTarget(gl);
    this.outline = new Outline(gl);
    gl.depthFunc(gl.LEQUAL);
    gl.blendFunc(gl.SRC_ALPHA, gl.ONE_MINUS_SRC_ALPHA);
  }

  /**
   * @param {Layer[]} layers
   * @param {View} view
   * @param {number} selected The id to highlight.
   * @param {number[]} outlined
   */
  draw(layers, view, selected, outlined) {
    const { gl, canvas, shadows } = this;
    const light = sunView(view);
    this.#begin(this.shadowTarget, SHADOW_SIZE, SHADOW_SIZE);
    run(layers, "shadow", { ...view.uniforms, toClip: light.toShadow });

    fit(canvas);
    this.#begin(null, canvas.width, canvas.height);
    const uniforms = {
      ...view.uniforms,
      ...light,
      sun: SUN,
      shadows,
      selected,
      fogDistance: FOG_REACH * view.distance,
    };
    run(layers, "solid", uniforms);
    this.sky.use(uniforms);
    this.screen.draw();
    gl.enable(gl.BLEND);
    gl.depthMask(false);
    run(layers, "glass", uniforms);
    for (const only of outlined) this.outline.draw(() => run(layers, "pick", { ...view.uniforms, only }));
  }

  /**
   * The id of what is drawn at a point, or 0.
   * @param {Layer[]} layers
   * @param {View} view
   * @param {number[]} point From -1 to 1 across the view and up it.
   */
  pick(layers, view, [x, y]) {
    const {
      gl,
      canvas: { width, height },
    } = this;
    const magnify = [width, 0, 0, 0, 0, height, 0, 0, 0, 0, 1, 0, -x * width, -y * height, 0, 1];
    this.#begin(this.pickTarget, 1, 1);
    run(layers, "pick", { ...view.uniforms, toClip: multiply(magnify, view.toClip) });
    const pixel = new Uint8Array(4);
    gl.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, pixel);
    return pixel[0] | (pixel[1] << 8) | (pixel[2] << 16);
  }

  /**
   * The world positions that a layer's vertex shader gives: a list for each draw, instance after instance.
   * @param {Layer} layer
   * @param {View} view
   */
  readBack(layer, view) {
    const { gl } = this;
    /** @type {Float32Array[]} */
    const lists = [];
    /** @param {Geometry} geometry */
    const draw = (geometry) => {
      const [positions, buffer] = [new Float32Array(3 * geometry.vertices * geometry.instances), gl.createBuffer()];
      gl.bindBufferBase(gl.TRANSFORM_FEEDBACK_BUFFER, 0, buffer);
      gl.bufferData(gl.TRANSFORM_FEEDBACK_BUFFER, positions.length * FLOAT_BYTES, gl.STATIC_COPY);
      gl.beginTransformFeedback(gl.POINTS);
      geometry.draw(true);
      gl.endTransformFeedback();
      gl.getBufferSubData(gl.TRANSFORM_FEEDBACK_BUFFER, 0, positions);
      gl.deleteBuffer(buffer);
      lists.push(positions);
    };
    gl.enable(gl.RASTERIZER_DISCARD);
    layer.draw?.({ kind: "capture", uniforms: view.uniforms, draw });
    gl.disable(gl.RASTERIZER_DISCARD);
    return lists;
  }

  /**
   * @param {WebGLFramebuffer | null} target
   * @param {number} width
   * @param {number} height
   */
  #begin(target, width, height) {
    const { gl } = this;
    gl.bindFramebuffer(gl.FRAMEBUFFER, target);
    gl.viewport(0, 0, width, height);
    gl.enable(gl.DEPTH_TEST);
    gl.disable(gl.BLEND);
    gl.depthMask(true);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
  }
}

/** @type {(layers: Layer[], kind: Pass["kind"], uniforms: Uniforms) => void} */
function run(layers, kind, uniforms) {
  for (const layer of layers) layer.draw?.({ kind, uniforms, draw: (geometry) => geometry.draw() });
}

/**
 * The sun's view of what is near the target. It moves by whole texels, so that shadows' edges do not crawl.
 * @param {View} view
 */
function sunView({ target, distance }) {
  const [radius, axes] = [SHADOW_REACH * distance, basis(SUN)];
  const shadowTexel = (2 * radius) / SHADOW_SIZE;
  const shift = axes.map((axis) => -Math.round(dot(axis, target) / shadowTexel) * shadowTexel);
  const view = [...viewFrom(target, axes).slice(0, 12), ...shift, 1];
  return { toShadow: multiply(orthographic(radius, SHADOW_DEPTH * radius), view), shadowTexel };
}

/** @param {GL} gl */
function shadowTexture(gl) {
  const texture = gl.createTexture();
  gl.bindTexture(gl.TEXTURE_2D, texture);
  gl.texStorage2D(gl.TEXTURE_2D, 1, gl.DEPTH_COMPONENT24, SHADOW_SIZE, SHADOW_SIZE);
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_COMPARE_MODE, gl.COMPARE_REF_TO_TEXTURE);
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR);
  return texture;
}

/** @param {GL} gl */
function onePixelTarget(gl) {
  const target = gl.createFramebuffer();
  gl.bindFramebuffer(gl.FRAMEBUFFER, target);
  for (const [format, attachment] of [
    [gl.RGBA8, gl.COLOR_ATTACHMENT0],
    [gl.DEPTH_COMPONENT24, gl.DEPTH_ATTACHMENT],
  ]) {
    const buffer = gl.createRenderbuffer();
    gl.bindRenderbuffer(gl.RENDERBUFFER, buffer);
    gl.renderbufferStorage(gl.RENDERBUFFER, format, 1, 1);
    gl.framebufferRenderbuffer(gl.FRAMEBUFFER, attachment, gl.RENDERBUFFER, buffer);
  }
  return target;
}
