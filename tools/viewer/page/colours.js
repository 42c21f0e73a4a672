// Colours of surfaces, in linear light.

/** @type {(hex: number) => number[]} */
export const linear = (hex) => [16, 8, 0].map((shift) => (((hex >> shift) & 0xff) / 0xff) ** 2.2);

const PALETTE = [0xe8603c, 0xf2b134, 0x2fa9a0, 0x3d7fd6, 0xd9527f, 0x86b944, 0x8a6bd1, 0xeae2d2].map(linear);

/** @type {(number: number) => number[]} */
export const numbered = (number) => PALETTE[number % PALETTE.length];

/**
 * A colour that stays with a name, whatever else comes and goes.
 * @param {string} name
 */
export function named(name) {
  let hash = 0;
  for (let at = 0; at < name.length; at++) hash = (Math.imul(hash, 31) + name.charCodeAt(at)) >>> 0;
  return numbered(hash);
}
