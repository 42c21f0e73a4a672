// Paths, trails and camera shots.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { greatestDistance, launch, record, settle, withPage, writeJson } from "./support.js";

/** The numbers of a stroke: two ends, and three for its style. */
const STROKE = 9;
const SCENE = writeJson("paths", {
  steps: 100,
  // Enough bodies that the heavy layers are not kept at every step.
  bodies: Array.from({ length: 70 }, () => ({ kind: "static", shape: { type: "sphere", radius: 0.01 } })),
  paths: [
    {
      name: "line",
      points: [
        [0, 1, 0],
        [12, 1, 0],
      ],
    },
    {
      name: "rail",
      points: [
        [0, 3, 10],
        [8, 3, 10],
      ],
    },
  ],
  trails: [{ path: "line", speed: 4, count: 5, lag: 1 }],
  shots: [{ path: "rail", seconds: 2, look_at: [4, 1, 0] }],
});

const browser = await launch();
after(() => browser.close());

const strokes = (page) => page.evaluate(() => window.viewer.moment.sketch.strokes);

test("a trail's particles and its path are drawn at any step", () =>
  withPage(browser, record(SCENE), "step=90&layers=trails", async (page) => {
    const particles = (await strokes(page)).filter((_, at) => at % STROKE < 3);
    assert.ok(
      greatestDistance(
        particles,
        [6, 5, 4, 3, 2].flatMap((x) => [x, 1, 0]),
      ) < 2e-3,
    );
    await page.uncheck("[name=trails]");
    await page.check("[name=paths]");
    await settle(page);
    const path = await strokes(page);
    assert.ok(greatestDistance([...path.slice(0, 3), ...path.slice(3 - STROKE, -3)], [0, 1, 0, 12, 1, 0]) < 2e-3);
  }));

test("a shot moves the camera until the user takes it", () =>
  withPage(browser, record(SCENE), "step=90", async (page) => {
    assert.ok(greatestDistance(await page.evaluate(() => window.viewer.view.uniforms.eye), [6, 3, 10]) < 1e-3);
    await page.keyboard.press("a");
    await settle(page);
    assert.equal(await page.isChecked("[name=camera_shots]"), false);
  }));
