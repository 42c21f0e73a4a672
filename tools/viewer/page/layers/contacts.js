// The deepest contact of the step, which a click on the chart of penetration turns on.

/** @import { Chunk } from "#chunk" */
/** @import { LayerMaker, Moment } from "#moment" */

export const DEEPEST = "deepest_contact";
const INK = 0xff3030;
/** CSS pixels. */
const POINT_WIDTH = 9;

/**
 * The two bodies, of which the second is dynamic, their depth in millimetres, and where they touch.
 * @param {Chunk} frame
 * @param {string} name Of a table of contacts.
 */
export function contactsIn(frame, name) {
  const table = frame.table(name);
  return table.map((row) => ({
    names: [table.text("first", row), table.text("second", row)],
    depth: 1000 * table.number("depth", row),
    position: table.vector("position", row),
  }));
}

/** @param {Moment} moment */
function update({ frame, sketch, outlined }) {
  for (const { names, depth, position } of contactsIn(frame, DEEPEST)) {
    sketch.point(position, INK, POINT_WIDTH);
    sketch.labels.unshift({ position, ink: INK, text: `${names[1]} is ${depth.toFixed(1)} mm in ${names[0]}` });
    outlined.push(...names);
  }
}

/** @type {LayerMaker} */
export default function (_, recording) {
  return recording.has(DEEPEST) ? [{ name: DEEPEST, on: false, update }] : [];
}
