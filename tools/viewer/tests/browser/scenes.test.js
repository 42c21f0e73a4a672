// Every built-in scene's page, from disk.

import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join, parse } from "node:path";
import { after, test } from "node:test";
import { inspected, launch, pixels, record, ROOT, scratch, settle, sinew, withPage } from "./support.js";

const STEPS = 300;
/** The debug layers of a large scene are at every 60th step. */
const LOOKED_AT = 240;
const MILLIMETRE = 1e-3;

const browser = await launch();
after(() => browser.close());

/** The trace's rows for one step, by name. */
function traced(step) {
  const rows = readFileSync(scratch("trace.csv"), "utf8")
    .split("\n")
    .filter((line) => line.startsWith(`${step},`));
  return new Map(rows.map((row) => row.split(",")).map(([, name, ...numbers]) => [name, numbers.map(Number)]));
}

/** Clicks on the first body that can be seen, or on a character if no body moves. */
async function pickSomething(page) {
  // A shot may look away from every body.
  for (const box of await page.locator("[name=camera_shots]").all()) await box.uncheck();
  await settle(page);
  const [x, y] = await page.evaluate(() => {
    const { viewer } = window;
    const [{ clientWidth, clientHeight }, { view }] = [viewer.renderer.canvas, viewer];
    const moving = viewer.moment.things.filter((thing) => !thing.isScenery);
    const bodies = moving.filter((thing) => thing.describe().Body);
    const nearness = ({ position }) => Math.hypot(...position.map((part, axis) => part - view.uniforms.eye[axis]));
    for (const thing of (bodies.length > 0 ? bodies : moving).sort((a, b) => nearness(a) - nearness(b))) {
      const place = view.project(thing.position)?.map(Math.round);
      if (!place || document.elementFromPoint(...place)?.id !== "scene") continue;
      if (viewer.thingAt([(2 * place[0]) / clientWidth - 1, 1 - (2 * place[1]) / clientHeight])?.name === thing.name)
        return place;
    }
  });
  await page.mouse.click(x, y);
  await settle(page);
  return page.textContent("#selected");
}

function assertAsTraced(lines, row) {
  const shown = ["position", "rotation", "velocity", "spin"].flatMap((key) => lines[key].split(",").map(Number));
  shown.forEach((number, at) => assert.ok(Math.abs(number - row[at]) < MILLIMETRE, `${shown} against ${row}`));
  assert.equal(lines.asleep, row.at(-1) ? "yes" : "no");
}

for (const { name: scene } of readdirSync(join(ROOT, "sim/scenes")).map((file) => parse(file))) {
  test(`${scene} loads, scrubs, toggles its layers and can be picked`, async () => {
    const file = record(scene, "--steps", STEPS, "--trace", scratch("trace.csv"));
    await withPage(browser, file, "step=0", async (page) => {
      const start = await pixels(page);
      assert.ok(start.colours > 100, `${start.colours} colours`);
      await page.fill("#scrubber", String(LOOKED_AT));
      const plain = await pixels(page);
      assert.match(await page.textContent("#clock"), new RegExp(`^${LOOKED_AT} `));

      // The boxes are switched together, since each picture of a crowd takes seconds.
      const toggleAll = (boxes) => boxes.forEach((box) => box.click());
      const names = await page.$$eval("#layers :not(:checked)[type=checkbox]", (boxes) =>
        boxes.map((box) => `[name=${box.name}]`),
      );
      await page.$$eval(names.join(), toggleAll);
      assert.notEqual((await pixels(page)).hash, plain.hash);
      assert.equal(await page.textContent("#notices"), "");
      await page.$$eval(names.join(), toggleAll);
      assert.equal((await pixels(page)).hash, plain.hash);

      const [name, rows] = [await pickSomething(page), traced(LOOKED_AT)];
      const lines = await inspected(page);
      if (lines.kind && rows.has(name)) assertAsTraced(lines, rows.get(name));
      else assert.ok(lines["posed at step"] ?? lines.kind, name);
      assert.ok(rows.size === 0 || rows.has(name), name);
    });
  });
}

test("ten seconds of thousand take under 15 MB, keep every body within 1 mm, and leave the hash alone", async (t) => {
  const run = (...flags) => JSON.parse(sinew("run", "thousand", "--steps", 600, "--json", ...flags)).hash;
  assert.equal(run("--record", scratch("page.html"), "--trace", scratch("trace.csv")), run());
  const { size } = statSync(scratch("page.html"));
  t.diagnostic(`${size} bytes`);
  assert.ok(size < 15e6);
  await withPage(browser, scratch("page.html"), "step=0&layers=bodies", async (page) => {
    for (const step of [599, 59, 37, 600]) {
      const rows = traced(step);
      const bodies = await page.evaluate(async (step) => {
        await window.viewer.goTo(step);
        return window.viewer.moment.things
          .filter((thing) => !thing.isScenery)
          .map(({ name, position, rotation }) => [name, [...position, ...rotation]]);
      }, step);
      assert.equal(bodies.length, 1000);
      for (const [name, pose] of bodies) {
        const errors = pose.map((number, at) => number - rows.get(name)[at]);
        // No body reaches further than 0.7 m, and a quaternion's error is half the angle's.
        const atRim = Math.hypot(...errors.slice(0, 3)) + 2 * 0.7 * Math.hypot(...errors.slice(3));
        assert.ok(atRim < MILLIMETRE, `${name} is ${atRim} m out at step ${step}`);
      }
    }
  });
});
