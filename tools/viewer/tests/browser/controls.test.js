// Using the page of a small scene.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { after, test } from "node:test";
import { clickOn, GROUND, inspected, launch, pixels, record, scratch, settle, withPage, writeJson } from "./support.js";

const MARKUP = "</script><b>x";
const KICK_STEP = 150;
const BALL = { name: MARKUP, position: [0, 2, 0], mass: 2, shape: { type: "sphere", radius: 0.5 } };
const SMALL = writeJson("small", {
  steps: 200,
  bodies: [
    GROUND,
    { ...BALL, velocity: [0, 0, 0.5] },
    { name: "door", position: [2.5, 1.5, 0], shape: { type: "box", half_extents: [0.5, 0.1, 0.3] } },
  ],
  joints: [{ type: "hinge", b: "door", anchor: [2, 1.5, 0], axis: [0, 0, 1], limits: [-1, 1] }],
  characters: [
    {
      name: "hero",
      position: [-2, 0, 0],
      blend: [
        { clip: "walk", at: 0 },
        { clip: "run", at: 1 },
      ],
      parameters: { blend: 0.25 },
      foot_ik: true,
    },
  ],
});

const browser = await launch();
after(() => browser.close());

test("a name that looks like markup stays text", async () => {
  const file = record(SMALL);
  assert.ok(!readFileSync(file, "utf8").includes(MARKUP));
  await withPage(browser, file, "step=100", async (page) => {
    await clickOn(page, MARKUP);
    await page.focus("#find");
    assert.equal(await page.textContent("#selected"), MARKUP);
    assert.equal(await page.locator("b").count(), 0);
    assert.equal((await inspected(page)).mass, "2");
  });
});

test("a character shows its graph's weights", () =>
  withPage(browser, record(SMALL), "step=100", async (page) => {
    await clickOn(page, "hero");
    const lines = await inspected(page);
    assert.deepEqual([lines.blend, lines["clip walk"], lines["clip run"]], ["0.25", "0.75", "0.25"]);
  }));

test("each debug layer draws something of its own", () =>
  withPage(browser, record(SMALL), "step=40", async (page) => {
    const seen = new Set([(await pixels(page)).hash]);
    for (const layer of ["tree", "contacts", "joints", "sleep_and_islands", "velocities", "skeletons", "ik_targets"]) {
      await page.check(`[name=${layer}]`);
      const { hash } = await pixels(page);
      assert.ok(!seen.has(hash), layer);
      seen.add(hash);
    }
    await page.fill("[aria-label='tree depth']", "0");
    assert.ok(!seen.has((await pixels(page)).hash));
  }));

test("debug layers are kept at the chosen steps alone", () =>
  withPage(browser, record(SMALL, "--debug-steps", "70..80"), "step=69&layers=contacts", async (page) => {
    const strokes = () => page.evaluate(() => window.viewer.moment.sketch.strokes.length);
    assert.equal(await strokes(), 0);
    await page.click("#notices button");
    assert.equal(await settle(page), 70);
    assert.ok((await strokes()) > 0);
  }));

test("the keyboard and mouse drive the timeline and the camera", () =>
  withPage(browser, record(SMALL), "step=10", async (page) => {
    for (const [key, step] of [
      ["ArrowRight", 11],
      ["Shift+ArrowRight", 71],
      ["ArrowLeft", 70],
      ["End", 200],
      ["Home", 0],
    ]) {
      await page.keyboard.press(key);
      assert.equal(await settle(page), step);
    }
    await page.keyboard.press("[");
    await page.keyboard.press("Space");
    await page.waitForFunction(() => window.viewer.step > 2);
    await page.click("#play");
    assert.equal(await settle(page), await settle(page));
    assert.equal(await page.inputValue("#speed"), "0.5");

    const camera = () => page.evaluate(() => ({ ...window.viewer.camera }));
    const before = await camera();
    for (const button of ["left", "right"]) {
      await page.mouse.move(400, 100);
      await page.mouse.down({ button });
      await page.mouse.move(450, 120);
      await page.mouse.up({ button });
    }
    await page.mouse.wheel(0, 200);
    await page.waitForFunction((distance) => window.viewer.camera.distance > distance, before.distance);
    for (const [key, value] of Object.entries(await camera())) assert.notDeepEqual(value, before[key], key);

    await page.fill("#find", MARKUP);
    await page.keyboard.press("Enter");
    await page.keyboard.press("End");
    await settle(page);
    assert.ok(Math.abs((await camera()).target[1] - BALL.shape.radius) < 0.01);
  }));

test("a click near a spike goes to its step, whose energy is as the closed form says", () => {
  const actions = [10, 0].map((speed, later) => ({ step: KICK_STEP + later, target: MARKUP, velocity: [speed, 0, 0] }));
  const scene = writeJson("spike", { steps: 3000, gravity: [0, 0, 0], bodies: [BALL], actions });
  return withPage(browser, record(scene), "step=0", async (page) => {
    const chart = page.locator(".plot[aria-label=Energy] canvas");
    await chart.click({ position: { x: ((await chart.boundingBox()).width * KICK_STEP) / 3000 + 2, y: 5 } });
    assert.equal(await settle(page), KICK_STEP);
    assert.equal(await page.textContent(".caption:has-text('Energy') output"), "100 J");
  });
});

test("a long run keeps all its charts, and poses around its worst event", () => {
  const [steps, worst] = [12_000, 9000];
  const spin = (index) => [Math.sin(index), 3 * Math.cos(index), 2];
  const tumblers = Array.from({ length: 200 }, (_, index) => ({
    position: [5 + 2 * index, 0, 0],
    angular_velocity: spin(index),
    mass: 1,
    shape: { type: "box", half_extents: [0.1, 0.3, 0.5] },
  }));
  const actions = [{ step: worst, target: MARKUP, velocity: [-100, 0, 0] }];
  const scene = writeJson("long", { steps, gravity: [0, 0, 0], bodies: [BALL, ...tumblers], actions });
  return withPage(browser, record(scene), "step=0", async (page) => {
    const { kept, charted } = await page.evaluate(async () => {
      const { recording } = window.viewer;
      const kept = recording.spans.reduce((sum, { first, last }) => sum + last - first + 1, 0);
      return { kept, charted: (await recording.measures()).energy.filter((energy) => energy > 0).length };
    });
    assert.equal(charted, steps + 1);
    assert.ok(kept < steps * 0.6, `${kept} steps were kept`);
    await page.click("#worst summary");
    await page.locator("#worst button", { hasText: "Gain" }).first().click();
    assert.equal(await settle(page), worst);
    for (const step of [worst - 30, worst + 30, steps]) {
      await page.fill("#scrubber", String(step));
      assert.equal(await settle(page), step);
    }
  });
});

test("a page that is cut short says so", async () => {
  const whole = readFileSync(record(SMALL), "utf8");
  writeFileSync(scratch("cut.html"), whole.slice(0, whole.lastIndexOf("<script")));
  await assert.rejects(
    withPage(browser, scratch("cut.html"), "", () => {}),
    /cut short/,
  );
});
