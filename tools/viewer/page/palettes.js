// Puts the engine's palettes together again from the parts into which `src/sources/bones.rs` splits them.

/** @import { Table } from "#chunk" */
/** @typedef {{ name: string, parent: number | null, pivot: number[], reach: number, extent: number }} Bone */

/** Three rows of a stretch, and then the real and dual parts of the motion that follows it. */
export const BONE_TEXELS = 5;
const BONE_FLOATS = 4 * BONE_TEXELS;
const [REAL, DUAL] = [12, 16];

export class Palettes {
  /** @param {Table} table */
  constructor(table) {
    this.floats = new Float32Array(table.rows * BONE_FLOATS);
    /** Where each bone's joint is in the world. */
    this.joints = new Float64Array(3 * table.rows);
    this.readers = table.rows > 0 ? ["position", "rotation", "stretch"].map((name) => table.reader(name)) : [];
  }

  /**
   * For linear skinning, the rows get the whole matrix. This runs for every bone of a crowd, so it makes no arrays.
   * @param {number} row
   * @param {Bone} bone
   * @param {boolean} isDual
   */
  set(row, { extent, pivot }, isDual) {
    const {
      floats,
      joints,
      readers: [position, rotation, stretch],
    } = this;
    const start = row * BONE_FLOATS;
    const size = Math.hypot(rotation(row, 0), rotation(row, 1), rotation(row, 2), rotation(row, 3));
    const x = rotation(row, 0) / size,
      y = rotation(row, 1) / size,
      z = rotation(row, 2) / size,
      w = rotation(row, 3) / size;
    const px = position(row, 0),
      py = position(row, 1),
      pz = position(row, 2);
    for (let column = 0; column < 4; column++) {
      const [isAxis, weight] = [column < 3, pivot[column] ?? 1];
      const factor = isAxis ? 1 / extent : 1;
      const a = stretch(row, 3 * column) * factor,
        b = stretch(row, 3 * column + 1) * factor,
        c = stretch(row, 3 * column + 2) * factor;
      const u = 2 * (y * c - z * b),
        v = 2 * (z * a - x * c),
        t = 2 * (x * b - y * a);
      const first = a + w * u + y * t - z * v + (isAxis ? 0 : px);
      const second = b + w * v + z * u - x * t + (isAxis ? 0 : py);
      const third = c + w * t + x * v - y * u + (isAxis ? 0 : pz);
      floats[start + column] = isDual ? a : first;
      floats[start + 4 + column] = isDual ? b : second;
      floats[start + 8 + column] = isDual ? c : third;
      joints[3 * row] += first * weight;
      joints[3 * row + 1] += second * weight;
      joints[3 * row + 2] += third * weight;
    }
    if (!isDual) return;
    const dual = [
      px * w + py * z - pz * y,
      py * w + pz * x - px * z,
      pz * w + px * y - py * x,
      -(px * x + py * y + pz * z),
    ];
    floats.set([x, y, z, w], start + REAL);
    floats.set(
      dual.map((part) => part / 2),
      start + DUAL,
    );
  }

  /** @param {number} row */
  scale(row) {
    return Math.hypot(...this.floats.subarray(row * BONE_FLOATS, row * BONE_FLOATS + 3));
  }

  /** @param {number} row */
  joint(row) {
    return [this.joints[3 * row], this.joints[3 * row + 1], this.joints[3 * row + 2]];
  }
}
