// The GPU's water against the CPU's.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { execute, launch, readBack, record, withPage, writeJson } from "./support.js";

const STEP = 130;
/** Nearer the camera's target than this, in metres, the mesh is fine enough that no wave fades. */
const WHOLE_WITHIN = 3;
const WAVES = [
  { amplitude: 0.5, wavelength: 20, steepness: 0.8, direction: [1, 0.3], phase: 1 },
  { amplitude: 0.15, wavelength: 6, steepness: 1, direction: [-0.4, 1] },
  { amplitude: 0.03, wavelength: 1.5, steepness: 0.5, direction: [0.7, -1] },
];

const browser = await launch();
after(() => browser.close());

/** The greatest distance from a vertex that the GPU drew near `[x, z]` to the CPU's surface under it. */
async function greatestError(description, [x, z]) {
  const scene = writeJson("sea", description);
  let error = NaN;
  await withPage(browser, record(scene, "--steps", STEP), `step=${STEP}&camera=${x},0,${z},0,0.5,8`, async (page) => {
    const [numbers] = await readBack(page, "water");
    const all = Array.from({ length: numbers.length / 3 }, (_, at) => numbers.slice(3 * at, 3 * at + 3));
    const points = all.filter((point) => Math.hypot(point[0] - x, point[2] - z) < WHOLE_WITHIN);
    assert.ok(points.length > 1000);
    const places = writeJson(
      "places",
      points.map((point) => [point[0], point[2]]),
    );
    const { heights } = JSON.parse(execute("examples/cpu_positions", scene, STEP, places));
    assert.ok(Math.max(...heights) - Math.min(...heights) > 0.05, "the water is flat");
    error = Math.max(...points.map((point, at) => Math.abs(point[1] - heights[at])));
  });
  return error;
}

for (const place of [
  [0, 0],
  [2000, -1500],
]) {
  test(`Gerstner waves at ${place} are within 1 mm of the CPU's`, async (t) => {
    const error = await greatestError({ water: { level: 1.5, waves: WAVES } }, place);
    t.diagnostic(`at most ${(1000 * error).toFixed(3)} mm apart`);
    assert.ok(error < 1e-3);
  });
}

test("the lattice gives an FFT ocean to within 5 mm", async (t) => {
  const water = { waves: WAVES, ocean: { speed: 8, fetch: 20000 }, wakes: { size: [32, 32], cell: 0.5 } };
  const error = await greatestError({ water }, [0, 0]);
  t.diagnostic(`at most ${(1000 * error).toFixed(3)} mm apart`);
  assert.ok(error < 5e-3);
});

test("a splash in calm water, whose cells lie on the lattice, is within 1 mm", async (t) => {
  const bodies = [{ position: [1, 3, 0], density: 500, shape: { type: "sphere", radius: 1 } }];
  const error = await greatestError({ water: { wakes: { size: [32, 32], cell: 0.5 } }, bodies }, [0, 0]);
  t.diagnostic(`at most ${(1000 * error).toFixed(3)} mm apart`);
  assert.ok(error < 1e-3);
});
