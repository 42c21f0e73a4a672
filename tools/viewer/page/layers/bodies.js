// Rigid bodies, and the debug layers that their poses are enough for.

import { linear, named, numbered } from "#colours";
import { add, length, normalise, rotate, scale } from "#maths";
import { PATTERNS, Solids } from "#solids";

/** @import { Table } from "#chunk" */
/** @import { Layer, LayerMaker, Moment } from "#moment" */
/** @import { Pass } from "#surface" */
/** @import { Part } from "#solids" */
/** @typedef {ReturnType<typeof readBody>} Body */

const [ASLEEP, DISABLED] = [1, 2];
const OF_CHARACTERS = "character_colliders";
const SCENERY = linear(0x9da3ab);
const FIXTURE = linear(0xc9b28e);
const TERRAIN = linear(0x7f9468);
const TYRE = linear(0x3a3d44);
const SLEEPING = linear(0x70757f);
/** @type {Record<string, number[]>} */
const MODES = {
  animated: linear(0x3d8fff),
  powered: linear(0x3fd060),
  limp: linear(0xff5a3c),
  balanced: linear(0xf0c030),
};
/** Scenery that reaches this many metres both ways is ground. */
const GROUND_HALF_WIDTH = 8;
const SENSOR = linear(0x30d8ff);
const GLASS_OPACITY = 0.07;
const OVERLAY_OPACITY = 0.5;
/** A static box is a wall if it is over twice this many metres high, and so many times higher than it is thick. */
const WALL_HALF_HEIGHT = 1.25;
const WALL_SLENDERNESS = 3;
/** An arrow is the travel of this many seconds, and a spin of 1 rad/s is a line of this many metres. */
const ARROW_SECONDS = 0.1;
const SPIN_SCALE = 0.05;
const [VELOCITY_INK, SPIN_INK] = [0xffe132, 0xff50dc];

/**
 * @param {Table} table
 * @param {number} row
 */
function readBody(table, row) {
  const [name, kind, flags] = [table.text("name", row), table.text("kind", row), table.number("flags", row)];
  const [position, rotation] = [table.vector("position", row), normalise(table.vector("rotation", row))];
  return {
    row,
    name,
    kind,
    flags,
    position,
    rotation,
    mode: table.text("mode", row),
    look: table.number("look", row),
    island: table.number("island", row),
  };
}

/** @type {(table: Table, body: Body) => Record<string, string | number | number[]>} */
const describe = (table, { row, kind, mode, flags, position, rotation, island }) => ({
  kind,
  ...(mode && { mode }),
  position,
  rotation,
  velocity: table.vector("velocity", row),
  spin: table.vector("spin", row),
  asleep: flags & ASLEEP ? "yes" : "no",
  ...(kind === "dynamic" && { mass: table.number("mass", row), island: String(island) }),
});

/** @type {(part: Part) => boolean} */
const isWall = ({ shape, scale: [x, y, z] }) =>
  shape === "box" && y > WALL_HALF_HEIGHT && y > WALL_SLENDERNESS * Math.min(x, z) && Math.max(x, z) > WALL_HALF_HEIGHT;

/** @type {(moment: Moment, body: Body, part: Part, isTerrain: boolean) => { colour: number[], opacity: number, pattern: number }} */
function styleOf(moment, body, part, isTerrain) {
  if (part.sensor) return { colour: SENSOR, opacity: 3 * GLASS_OPACITY, pattern: PATTERNS.plain };
  if (body.kind === "static") {
    const opacity = moment.shows("glass_walls") && isWall(part) ? GLASS_OPACITY : 1;
    const isGround = Math.min(part.scale[0], part.scale[2]) >= GROUND_HALF_WIDTH;
    const colour = isGround || opacity < 1 ? SCENERY : FIXTURE;
    return { colour: isTerrain ? TERRAIN : colour, opacity, pattern: PATTERNS.grid };
  }
  if (body.kind === "wheel") return { colour: TYRE, opacity: 1, pattern: PATTERNS.quarters };
  const ofIsland = body.flags & ASLEEP || body.kind !== "dynamic" ? SLEEPING : numbered(body.island);
  return {
    colour: moment.shows("sleep_and_islands") ? ofIsland : (MODES[body.mode] ?? named(body.name)),
    opacity: 1,
    pattern: part.shape === "box" || typeof part.shape === "number" ? PATTERNS.plain : PATTERNS.quarters,
  };
}

/** @type {(table: Table, sketch: Moment["sketch"]) => void} */
function drawVelocities(table, sketch) {
  for (const { row, position, rotation } of table.map((row) => readBody(table, row))) {
    const centre = add(position, rotate(rotation, table.vector("centre", row)));
    const [travel, spin] = [scale(table.vector("velocity", row), ARROW_SECONDS), table.vector("spin", row)];
    if (length(spin) > 0) sketch.line(centre, add(centre, scale(spin, SPIN_SCALE)), SPIN_INK);
    if (length(travel) === 0) continue;
    sketch.line(centre, add(centre, travel), VELOCITY_INK);
    sketch.point(add(centre, travel), VELOCITY_INK, 4);
  }
}

/** @type {(name: string, solids: Solids, assets: Map<number, any>) => Layer} */
function layerOfTable(name, solids, assets) {
  const isOverlay = name === OF_CHARACTERS;
  /** @param {Moment} moment */
  function update(moment) {
    const table = moment.frame.table(name);
    solids.clear();
    for (const body of table.map((row) => readBody(table, row)).filter(({ flags }) => !(flags & DISABLED))) {
      /** @type {Part[]} */
      const parts = assets.get(body.look);
      const radius = parts.reduce((most, part) => Math.max(most, solids.reach(part)), 0);
      const isScenery = body.kind === "static";
      const id = moment.add({ ...body, radius, isScenery, describe: () => ({ Body: describe(table, body) }) });
      for (const part of parts) {
        const style = styleOf(moment, body, part, assets.get(Number(part.shape))?.smooth);
        if (isOverlay && moment.shows("characters")) style.opacity = OVERLAY_OPACITY;
        solids.add(part, body, { ...style, id });
      }
    }
  }
  /** @param {Pass} pass */
  function draw(pass) {
    const { gl } = solids;
    // A character's colliders lie within it, so they are drawn through it.
    if (isOverlay && pass.kind === "glass") gl.disable(gl.DEPTH_TEST);
    solids.draw(pass);
    gl.enable(gl.DEPTH_TEST);
  }
  return { name, on: !isOverlay, update, draw };
}

/** @type {LayerMaker} */
export default function (gl, recording) {
  const tables = ["bodies", "wheels", OF_CHARACTERS].filter((name) => recording.has(name));
  const layers = tables.map((name) => layerOfTable(name, new Solids(gl, recording), recording.assets));
  if (recording.isOfClips || tables.length === 0) return layers;
  const hasWalls = [...recording.assets.values()].some((asset) => Array.isArray(asset) && asset.some(isWall));
  /** @param {Moment} moment */
  const update = ({ frame, sketch }) => tables.forEach((name) => drawVelocities(frame.table(name), sketch));
  return [
    ...layers,
    ...(hasWalls ? [{ name: "glass_walls", on: true }] : []),
    { name: "sleep_and_islands", on: false },
    { name: "velocities", on: false, update },
  ];
}
