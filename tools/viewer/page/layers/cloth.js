// Cloth, as one mesh that is made anew for each step.

import { linear } from "#colours";
import { Geometry } from "#gl";
import { smoothNormals } from "#shapes";
import { Surface } from "#surface";

/** @import { LayerMaker, Moment } from "#moment" */

const COLOUR = linear(0xb3202c);

const PLACE = `
layout(location = 0) in vec3 corner;
layout(location = 1) in vec3 cornerNormal;
void place() {
  position = corner;
  normal = dot(cornerNormal, cornerNormal) > 0.0 ? normalize(cornerNormal) : vec3(0.0);
  colour = vec4(${COLOUR}, 1.0);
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
      ],
      [],
    ),
  ];

  /** @param {Moment} moment */
  function update({ frame }) {
    const [cloths, vertices] = [frame.table("cloths"), frame.table("cloth_vertices")];
    /** @type {number[]} */
    const indices = [];
    for (let row = 0, first = 0; row < cloths.rows; first += cloths.number("vertices", row++)) {
      for (const index of recording.assets.get(cloths.number("weave", row)).indices) indices.push(first + index);
    }
    const positions = vertices.map((row) => vertices.vector("position", row)).flat();
    geometry.reshape([positions, smoothNormals(positions, indices)], indices);
  }
  return [{ name: "cloth", on: true, update, draw: (pass) => pass.kind !== "glass" && surface.draw(pass, geometry) }];
}
