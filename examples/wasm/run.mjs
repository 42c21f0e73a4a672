// node run.mjs MODULE.wasm

import assert from "node:assert";
import { readFileSync } from "node:fs";
import { argv, stdout } from "node:process";

const RADIUS = 0.25;
const STEPS = 120;

const { instance } = await WebAssembly.instantiate(readFileSync(argv[2]));
const ballHeight = /** @type {(radius: number, steps: number) => number} */ (instance.exports.ball_height);
const height = ballHeight(RADIUS, STEPS);
assert(Math.abs(height - RADIUS) < 0.001, `the ball should rest on the floor, but is at ${height}`);
stdout.write(`the ball rests at ${height.toFixed(3)} m\n`);
