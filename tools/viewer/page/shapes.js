// The meshes of colliders. The primitives reach from -1 to 1, and empty normals mean flat shading.

import { cross, subtract } from "#maths";

/** @typedef {{ positions: ArrayLike<number>, normals: ArrayLike<number>, indices: ArrayLike<number> }} Mesh */

const SIDES = 20;
/** From a ball's equator to its pole. */
const BANDS = 5;
/** Keeps a ball's two equators on their own sides, which a capsule pulls apart. */
const OFF_EQUATOR = 1e-6;

/**
 * Turns strips about the Y axis. Each point is a radius, a height, and the same two parts of its normal.
 * @param {number[][][]} strips
 * @returns {Mesh}
 */
function lathe(strips) {
  /** @type {Record<keyof Mesh, number[]>} */
  const mesh = { positions: [], normals: [], indices: [] };
  for (const strip of strips) {
    strip.forEach(([radius, height, outward, upward], ring) => {
      const first = mesh.positions.length / 3;
      for (let side = 0; side < SIDES; side++) {
        const angle = (2 * Math.PI * side) / SIDES;
        mesh.positions.push(radius * Math.sin(angle), height, radius * Math.cos(angle));
        mesh.normals.push(outward * Math.sin(angle), upward, outward * Math.cos(angle));
        const [here, next] = [first + side, first + ((side + 1) % SIDES)];
        if (ring > 0) mesh.indices.push(here - SIDES, next - SIDES, next, here - SIDES, next, here);
      }
    });
  }
  return mesh;
}

/** @type {(side: number) => number[][]} */
const hemisphere = (side) =>
  Array.from({ length: BANDS + 1 }, (_, band) => {
    const latitude = side * Math.max((band * Math.PI) / 2 / BANDS, OFF_EQUATOR);
    return [Math.cos(latitude), Math.sin(latitude), Math.cos(latitude), Math.sin(latitude)];
  });

const BASE = [
  [0, -1, 0, -1],
  [1, -1, 0, -1],
];
const BOX_FACES = [
  [0, 4, 6, 2],
  [1, 3, 7, 5],
  [0, 1, 5, 4],
  [2, 6, 7, 3],
  [0, 2, 3, 1],
  [4, 5, 7, 6],
];

/** @type {Record<string, Mesh>} */
export const PRIMITIVES = {
  ball: lathe([[...hemisphere(-1).reverse(), ...hemisphere(1)]]),
  cylinder: lathe([
    BASE,
    [
      [1, -1, 1, 0],
      [1, 1, 1, 0],
    ],
    [
      [1, 1, 0, 1],
      [0, 1, 0, 1],
    ],
  ]),
  cone: lathe([
    BASE,
    [
      [1, -1, 2, 1],
      [0.1, 0.8, 2, 1],
      [0, 1, 2, 1],
    ],
  ]),
  box: {
    positions: Array.from({ length: 8 }, (_, bits) => [1, 2, 4].map((bit) => (bits & bit ? 1 : -1))).flat(),
    normals: [],
    indices: BOX_FACES.flatMap(([a, b, c, d]) => [a, b, c, a, c, d]),
  },
};

/**
 * For each vertex, the sum of its triangles' normals, weighted by area.
 * @param {ArrayLike<number>} positions
 * @param {ArrayLike<number>} indices
 */
export function smoothNormals(positions, indices) {
  const normals = new Float32Array(positions.length);
  for (let at = 0; at < indices.length; at += 3) {
    const starts = [0, 1, 2].map((corner) => 3 * indices[at + corner]);
    const [a, b, c] = starts.map((start) => [positions[start], positions[start + 1], positions[start + 2]]);
    const normal = cross(subtract(b, a), subtract(c, a));
    for (const start of starts) normal.forEach((part, axis) => (normals[start + axis] += part));
  }
  return normals;
}
