// A line around the selection's silhouette, which shows through what hides it.

import { Geometry, Program } from "#gl";

/** @import { GL } from "#gl" */

/** CSS pixels. */
const WIDTH = 3;

const VERTEX = "void main() { gl_Position = vec4(vec2(gl_VertexID & 1, gl_VertexID >> 1) * 4.0 - 1.0, 0.0, 1.0); }";
const FRAGMENT = `
uniform sampler2D mask;
uniform float width;
out vec4 pixel;
const vec4 INK = vec4(1.0, 0.5, 0.0, 1.0);
float covered(vec2 offset) { return textureLod(mask, (gl_FragCoord.xy + offset) / vec2(textureSize(mask, 0)), 0.0).a; }
void main() {
  float around = 0.0;
  for (int tap = 0; tap < 9; tap++) around += covered(width * vec2(tap % 3 - 1, tap / 3 - 1));
  if (around == 0.0 || covered(vec2(0.0)) > 0.0) discard;
  pixel = INK;
}`;

export class Outline {
  #size = "";

  /** @param {GL} gl */
  constructor(gl) {
    this.gl = gl;
    this.program = new Program(gl, VERTEX, FRAGMENT);
    this.screen = new Geometry(gl, [], [0, 1, 2]);
    this.mask = gl.createTexture();
    this.target = gl.createFramebuffer();
  }

  /** @param {() => void} drawSilhouette It must give opaque pixels. */
  draw(drawSilhouette) {
    const { gl, mask } = this;
    const { width, height } = gl.canvas;
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.target);
    if (this.#size !== `${width} ${height}`) {
      this.#size = `${width} ${height}`;
      gl.bindTexture(gl.TEXTURE_2D, mask);
      gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA8, width, height, 0, gl.RGBA, gl.UNSIGNED_BYTE, null);
      gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.NEAREST);
      for (const axis of [gl.TEXTURE_WRAP_S, gl.TEXTURE_WRAP_T])
        gl.texParameteri(gl.TEXTURE_2D, axis, gl.CLAMP_TO_EDGE);
      gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, mask, 0);
    }
    gl.clear(gl.COLOR_BUFFER_BIT);
    drawSilhouette();

    gl.bindFramebuffer(gl.FRAMEBUFFER, null);
    gl.disable(gl.DEPTH_TEST);
    this.program.use({ mask, width: Math.round(WIDTH * devicePixelRatio) });
    this.screen.draw();
    gl.enable(gl.DEPTH_TEST);
  }
}
