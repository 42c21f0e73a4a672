// The little of WebGL that the layers share: programs, geometry, and textures that hold numbers.

/** @typedef {WebGL2RenderingContext} GL */
/** @typedef {Record<string, number | number[] | WebGLTexture>} Uniforms */

export const FLOAT_BYTES = 4;
const TEXEL_FLOATS = 4;
const DATA_WIDTH = 2048;

const PREAMBLE = `#version 300 es
precision highp float;
precision highp int;
precision highp sampler2D;
precision highp sampler2DShadow;
vec4 texel(sampler2D data, int index) { return texelFetch(data, ivec2(index % ${DATA_WIDTH}, index / ${DATA_WIDTH}), 0); }
vec3 rotate(vec4 turn, vec3 v) { return v + 2.0 * cross(turn.xyz, cross(turn.xyz, v) + turn.w * v); }
`;

export class Program {
  /**
   * @param {GL} gl
   * @param {string} vertex
   * @param {string} fragment
   * @param {string[]} captured The vertex shader's outputs that can be read back.
   */
  constructor(gl, vertex, fragment, captured = []) {
    this.gl = gl;
    this.handle = gl.createProgram();
    const logs = [vertex, fragment].map((source, stage) => {
      const shader = /** @type {WebGLShader} */ (gl.createShader(stage === 0 ? gl.VERTEX_SHADER : gl.FRAGMENT_SHADER));
      gl.shaderSource(shader, PREAMBLE + source);
      gl.compileShader(shader);
      gl.attachShader(this.handle, shader);
      return gl.getShaderInfoLog(shader);
    });
    gl.transformFeedbackVaryings(this.handle, captured, gl.INTERLEAVED_ATTRIBS);
    gl.linkProgram(this.handle);
    if (!gl.getProgramParameter(this.handle, gl.LINK_STATUS)) {
      throw new Error(`a shader failed: ${logs.join("")}${gl.getProgramInfoLog(this.handle)}`);
    }
    this.uniforms = Array.from({ length: gl.getProgramParameter(this.handle, gl.ACTIVE_UNIFORMS) }, (_, index) => {
      const { name, type } = /** @type {WebGLActiveInfo} */ (gl.getActiveUniform(this.handle, index));
      return { name, type, location: gl.getUniformLocation(this.handle, name) };
    }).filter(({ location }) => location);
  }

  /**
   * Makes it current, and sets those of the uniforms that it has.
   * @param {Uniforms} values
   */
  use(values) {
    const { gl } = this;
    gl.useProgram(this.handle);
    let unit = 0;
    for (const { name, type, location } of this.uniforms) {
      const value = /** @type {any} */ (values[name]);
      if (type === gl.SAMPLER_2D || type === gl.SAMPLER_2D_SHADOW) {
        gl.activeTexture(gl.TEXTURE0 + unit);
        gl.bindTexture(gl.TEXTURE_2D, value ?? null);
        gl.uniform1i(location, unit++);
      } else if (type === gl.FLOAT_MAT4) gl.uniformMatrix4fv(location, false, value);
      else if (type === gl.FLOAT_VEC4) gl.uniform4fv(location, value);
      else if (type === gl.FLOAT_VEC3) gl.uniform3fv(location, value);
      else if (type === gl.FLOAT_VEC2) gl.uniform2fv(location, value);
      else if (type === gl.FLOAT) gl.uniform1f(location, value ?? 0);
      else gl.uniform1i(location, value ?? 0);
    }
  }
}

/** Vertices, with a row of numbers for each instance. Attributes take their locations in the order given. */
export class Geometry {
  instances = 1;
  /** @type {WebGLBuffer[]} */
  #buffers = [];

  /**
   * @param {GL} gl
   * @param {[ArrayLike<number>, number][]} attributes Each with its width. An empty one reads as zeros.
   * @param {ArrayLike<number>} indices
   * @param {number[]} instanceWidths
   */
  constructor(gl, attributes, indices, instanceWidths = []) {
    this.gl = gl;
    this.vertices = attributes.length > 0 ? attributes[0][0].length / attributes[0][1] : 0;
    this.indices = indices.length;
    this.array = gl.createVertexArray();
    gl.bindVertexArray(this.array);
    attributes.forEach(([values, width], location) => {
      this.#buffers.push(gl.createBuffer());
      this.#fill(this.#buffers[location], values.length > 0 ? values : new Float32Array(this.vertices * width));
      gl.enableVertexAttribArray(location);
      gl.vertexAttribPointer(location, width, gl.FLOAT, false, 0, 0);
    });
    gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, gl.createBuffer());
    gl.bufferData(gl.ELEMENT_ARRAY_BUFFER, Uint32Array.from(indices), gl.STATIC_DRAW);

    this.stride = instanceWidths.reduce((sum, width) => sum + width, 0);
    this.instanceBuffer = gl.createBuffer();
    gl.bindBuffer(gl.ARRAY_BUFFER, this.instanceBuffer);
    let offset = 0;
    instanceWidths.forEach((width, index) => {
      const location = attributes.length + index;
      gl.enableVertexAttribArray(location);
      gl.vertexAttribPointer(location, width, gl.FLOAT, false, this.stride * FLOAT_BYTES, offset * FLOAT_BYTES);
      gl.vertexAttribDivisor(location, 1);
      offset += width;
    });
  }

  /**
   * Replaces the vertices, whose first attribute is a position, and the triangles.
   * @param {ArrayLike<number>[]} attributes
   * @param {ArrayLike<number>} indices
   */
  reshape(attributes, indices) {
    attributes.forEach((values, location) => this.#fill(this.#buffers[location], values));
    [this.vertices, this.indices] = [attributes[0].length / 3, indices.length];
    this.gl.bindVertexArray(this.array);
    this.gl.bufferData(this.gl.ELEMENT_ARRAY_BUFFER, Uint32Array.from(indices), this.gl.DYNAMIC_DRAW);
  }

  /** @param {ArrayLike<number>} rows */
  setInstances(rows) {
    this.instances = rows.length / this.stride;
    this.#fill(this.instanceBuffer, rows);
  }

  /** @param {boolean} eachVertexOnce For reading positions back. */
  draw(eachVertexOnce = false) {
    const { gl } = this;
    gl.bindVertexArray(this.array);
    if (eachVertexOnce) gl.drawArraysInstanced(gl.POINTS, 0, this.vertices, this.instances);
    else gl.drawElementsInstanced(gl.TRIANGLES, this.indices, gl.UNSIGNED_INT, 0, this.instances);
  }

  /**
   * @param {WebGLBuffer} buffer
   * @param {ArrayLike<number>} values
   */
  #fill(buffer, values) {
    this.gl.bindBuffer(this.gl.ARRAY_BUFFER, buffer);
    this.gl.bufferData(this.gl.ARRAY_BUFFER, new Float32Array(values), this.gl.DYNAMIC_DRAW);
  }
}

/**
 * Fills a texture with numbers, which a shader reads four at a time with `texel`.
 * @param {GL} gl
 * @param {ArrayLike<number>} values
 */
export function dataTexture(gl, values, texture = gl.createTexture()) {
  const height = Math.max(1, Math.ceil(values.length / TEXEL_FLOATS / DATA_WIDTH));
  const padded = new Float32Array(DATA_WIDTH * height * TEXEL_FLOATS);
  padded.set(values);
  gl.bindTexture(gl.TEXTURE_2D, texture);
  gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA32F, DATA_WIDTH, height, 0, gl.RGBA, gl.FLOAT, padded);
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.NEAREST);
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MAG_FILTER, gl.NEAREST);
  return texture;
}

/**
 * A texture of an image file. It is white if there is no file, or if the browser cannot read it.
 * @param {GL} gl
 * @param {Uint8Array<ArrayBuffer>} [file]
 */
export async function imageTexture(gl, file) {
  const white = new ImageData(new Uint8ClampedArray([255, 255, 255, 255]), 1);
  const image = file
    ? await createImageBitmap(new Blob([file]), { premultiplyAlpha: "none" }).catch(() => white)
    : white;
  const texture = gl.createTexture();
  gl.bindTexture(gl.TEXTURE_2D, texture);
  gl.texImage2D(gl.TEXTURE_2D, 0, gl.SRGB8_ALPHA8, gl.RGBA, gl.UNSIGNED_BYTE, image);
  gl.generateMipmap(gl.TEXTURE_2D);
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR_MIPMAP_LINEAR);
  return texture;
}
