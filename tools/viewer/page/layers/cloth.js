// Cloth and soft bodies, as one mesh that is made anew for each step.

import { linear } from "#colours";
import { Geometry } from "#gl";
import { smoothNormals } from "#shapes";
import { Surface } from "#surface";

/** @import { LayerMaker, Moment } from "#moment" */

/** Worn cloth, ropes, cloth, solids and balloons. */
const COLOURS = [0xb3202c, 0xc9a36a, 0x2f7fc1, 0x4fb36b, 0xe0569b].map((colour) => linear(colour));

const PLACE = `
layout(location = 0) in vec3 corner;
layout(location = 1) in vec3 cornerNormal;
layout(location = 2) in vec3 cornerColour;
void place() {
  position = corner;
  normal = dot(cornerNormal, cornerNormal) > 0.0 ? normalize(cornerNormal) : vec3(0.0);
  colour = vec4(cornerColour, 1.0);
  detail = vec4(0.0);
  id = 0.0;
}`;

/** @type {LayerMaker} */
export default function (gl, recording) {
  if (!recording.has("cloths")) return [];
  const [surface, geometry] = [
    new Surface(gl, PLACE),
    new Geometry(
      gl,
      [
        [[], 3],
        [[], 3],
        [[], 3],
      ],
      [],
    ),
  ];

  /** @param {Moment} moment */
  function update({ frame }) {
    const [cloths, vertices] = [frame.table("cloths"), frame.table("cloth_vertices")];
    /** @type {number[]} */
    const indices = [];
    /** @type {number[]} */
    const colours = [];
    for (let row = 0, first = 0; row < cloths.rows; first += cloths.number("vertices", row++)) {
      for (const index of recording.assets.get(cloths.number("weave", row)).indices) indices.push(first + index);
      for (let left = cloths.number("vertices", row); left > 0; left--)
        colours.push(...COLOURS[cloths.number("kind", row)]);
    }
    const positions = vertices.map((row) => vertices.vector("position", row)).flat();
    geometry.reshape([positions, smoothNormals(positions, indices), colours], indices);
  }
  return [{ name: "cloth", on: true, update, draw: (pass) => pass.kind !== "glass" && surface.draw(pass, geometry) }];
}
