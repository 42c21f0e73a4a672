// Vectors, quaternions `[x, y, z, w]` and column-major matrices, all as plain arrays.

/** @typedef {number[]} Vector */

/** @type {(a: Vector, b: Vector) => Vector} */
export const add = (a, b) => a.map((value, at) => value + b[at]);
/** @type {(a: Vector, b: Vector) => Vector} */
export const subtract = (a, b) => a.map((value, at) => value - b[at]);
/** @type {(a: Vector, factor: number) => Vector} */
export const scale = (a, factor) => a.map((value) => value * factor);
/** @type {(a: Vector, b: Vector) => number} */
export const dot = (a, b) => a.reduce((sum, value, at) => sum + value * b[at], 0);
/** @type {(a: Vector, b: Vector) => Vector} */
export const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
/** @type {(a: Vector) => number} */
export const length = (a) => Math.sqrt(dot(a, a));
/** @type {(a: Vector) => Vector} */
export const normalise = (a) => scale(a, 1 / (length(a) || 1));
/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** @type {(turn: Vector, vector: Vector) => Vector} */
export function rotate(turn, vector) {
  const twice = scale(cross(turn, vector), 2);
  return add(add(vector, scale(twice, turn[3])), cross(turn, twice));
}

/** The turn `b` and then the turn `a`. @type {(a: Vector, b: Vector) => Vector} */
export const compose = ([x, y, z, w], b) => [
  w * b[0] + x * b[3] + y * b[2] - z * b[1],
  w * b[1] + y * b[3] + z * b[0] - x * b[2],
  w * b[2] + z * b[3] + x * b[1] - y * b[0],
  w * b[3] - x * b[0] - y * b[1] - z * b[2],
];

const FOUR = [0, 1, 2, 3];

/** @type {(matrix: Vector, vector: Vector) => Vector} */
export const transform = (matrix, vector) =>
  FOUR.map((row) => FOUR.reduce((sum, column) => sum + matrix[4 * column + row] * vector[column], 0));

/** @type {(a: Vector, b: Vector) => Vector} */
export const multiply = (a, b) => FOUR.flatMap((column) => transform(a, b.slice(4 * column)));

/** The right, up and back of an eye that is level. @type {(back: Vector) => Vector[]} */
export function basis(back) {
  const level = cross([0, 1, 0], back);
  const right = length(level) > 0 ? normalise(level) : [1, 0, 0];
  return [right, cross(back, right), back];
}

/** @type {(eye: Vector, axes: Vector[]) => Vector} */
export const viewFrom = (eye, axes) => [
  ...[0, 1, 2].flatMap((column) => [...axes.map((axis) => axis[column]), 0]),
  ...axes.map((axis) => -dot(axis, eye)),
  1,
];

/** With no far plane. @type {(fieldOfView: number, aspect: number, near: number) => Vector} */
export function perspective(fieldOfView, aspect, near) {
  const focal = 1 / Math.tan(fieldOfView / 2);
  return [focal / aspect, 0, 0, 0, 0, focal, 0, 0, 0, 0, -1, -1, 0, 0, -2 * near, 0];
}

/** A box about the eye. @type {(radius: number, halfDepth: number) => Vector} */
export const orthographic = (radius, halfDepth) => [
  1 / radius,
  0,
  0,
  0,
  0,
  1 / radius,
  0,
  0,
  0,
  0,
  -1 / halfDepth,
  0,
  0,
  0,
  0,
  1,
];
