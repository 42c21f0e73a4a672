// What a new user tries first: finding, selecting, sharing an address and reading the charts.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { clickOn, DATA, GROUND, launch, record, scratch, settle, sinew, withPage, writeJson } from "./support.js";

const BALL = { name: "Red Ball", position: [0, 2, 0], mass: 2, shape: { type: "sphere", radius: 0.5 } };
const WALL = { kind: "static", position: [0, 1, 3], shape: { type: "box", half_extents: [3, 1, 0.5] } };
const SMALL = writeJson("small", { steps: 200, bodies: [GROUND, BALL, WALL] });
/** Too many for debug layers at every step. */
const BALLS = Array.from({ length: 70 }, (_, at) => ({ ...BALL, name: `ball ${at}`, position: [2 * at, 2, 0] }));
const LARGE = writeJson("large", { steps: 600, bodies: [GROUND, ...BALLS] });

const browser = await launch();
after(() => browser.close());

const state = (page, key) => page.evaluate((key) => window.viewer[key], key);

/** The first and last columns of pixels that hold the outline, if any. */
async function outlined(page) {
  await settle(page);
  return page.evaluate(() => {
    const { gl, canvas } = window.viewer.renderer;
    const bytes = new Uint8Array(4 * canvas.width * canvas.height);
    gl.readPixels(0, 0, canvas.width, canvas.height, gl.RGBA, gl.UNSIGNED_BYTE, bytes);
    const columns = [];
    for (let at = 0; at < bytes.length; at += 4) {
      const isInk = bytes[at] === 255 && Math.abs(bytes[at + 1] - 128) <= 1 && bytes[at + 2] === 0;
      if (isInk) columns.push((at / 4) % canvas.width);
    }
    return columns.length > 0 ? [Math.min(...columns), Math.max(...columns)] : undefined;
  });
}

test("a selection is outlined, even behind a wall", () =>
  withPage(browser, record(SMALL), "step=200&camera=0,0.5,0,0,0,10", async (page) => {
    assert.equal(await outlined(page), undefined);
    await page.evaluate(() => window.viewer.select("Red Ball"));
    const rim = await page.evaluate(() => [-0.5, 0.5].map((x) => window.viewer.view.project([x, 0.5, 0])[0]));
    const [left, right] = await outlined(page);
    assert.ok(Math.abs(left - (rim[0] - 3)) < 2 && Math.abs(right - (rim[1] + 3)) < 2, `${[left, right]} for ${rim}`);
  }));

test("Find ignores case and spaces, finds a name again, and says when there is none", () =>
  withPage(browser, record(SMALL), "step=100", async (page) => {
    for (const text of [" redBALL ", undefined, "ball"]) {
      await (text ? page.fill("#find", text) : page.focus("#find"));
      await page.keyboard.press("Enter");
      assert.equal(await state(page, "selected"), "Red Ball", text);
      await page.keyboard.press("Escape");
      assert.equal(await state(page, "selected"), undefined);
    }
    await page.fill("#find", "crate");
    await page.keyboard.press("Enter");
    assert.match(await page.textContent("#found"), /^Not found/);
  }));

test("a model stays in view after a click on its floor, and R brings it back", async () => {
  sinew("view", join(DATA, "gltf/Fox.glb"), "--no-open", "--out", scratch("fox.html"));
  await withPage(browser, scratch("fox.html"), "step=0", async (page) => {
    const target = () => settle(page).then(() => page.evaluate(() => window.viewer.camera.target));
    const before = await target();
    await page.mouse.click(400, 480);
    assert.deepEqual(await target(), before);
    for (const key of ["Escape", "Shift+A", "r"]) await page.keyboard.press(key);
    assert.deepEqual([await target(), await state(page, "isFollowing")], [before, true]);
  });
});

test("Go to offers the nearest step with debug layers, and works during play", () =>
  withPage(browser, record(LARGE), "step=110&layers=contacts&speed=0.05", async (page) => {
    assert.equal(await page.textContent("#notices button"), "Go to 120");
    await page.evaluate(() => window.viewer.goTo(130).then(() => window.viewer.play(true)));
    await page.hover("#notices button");
    await page.mouse.down();
    await settle(page);
    await page.mouse.up();
    assert.deepEqual([(await settle(page)) % 60, await state(page, "isPlaying")], [0, false]);
  }));

test("the address keeps the tree's depth, the speed and that it plays", () =>
  withPage(browser, record(SMALL), "step=10&layers=bodies,tree", async (page) => {
    await page.fill("[aria-label='tree depth']", "1");
    await page.selectOption("#speed", "0.25");
    await page.click("#play");
    await page.waitForURL(/play=/);
    await page.reload();
    await page.evaluate(async () => void (window.viewer = await window.sinew));
    assert.deepEqual([await state(page, "speed"), await state(page, "isPlaying")], [0.25, true]);
    assert.equal(await page.inputValue("[aria-label='tree depth']"), "1");
  }));

test("a focused control keeps its keys", () =>
  withPage(browser, record(SMALL), "step=10", async (page) => {
    await page.focus("#forward");
    await page.keyboard.press("Space");
    assert.deepEqual([await settle(page), await state(page, "isPlaying")], [11, false]);
    await page.focus("#speed");
    await page.keyboard.press("End");
    assert.deepEqual([await settle(page), await state(page, "speed")], [11, 8]);
  }));

test("a lost context is named, and the view comes back with it", async () => {
  const page = await browser.newPage();
  await page.goto(`file://${record(SMALL)}#step=77`);
  await page.evaluate(async () => {
    window.context = (await window.sinew).renderer.gl.getExtension("WEBGL_lose_context");
    window.context.loseContext();
  });
  await page.waitForSelector("#notices button:text('Reload')");
  await Promise.all([page.waitForEvent("load"), page.evaluate(() => window.context.restoreContext())]);
  await page.evaluate(async () => void (window.viewer = await window.sinew));
  assert.deepEqual([await settle(page), await page.textContent("#notices")], [77, ""]);
  await page.close();
});

test("a chart has a scale and values on hover, in a narrow window too", () => {
  const actions = [{ step: 100, target: BALL.name, velocity: [10, 0, 0] }];
  const scene = writeJson("kick", { steps: 200, gravity: [0, 0, 0], bodies: [BALL], actions });
  const use = async (page) => {
    const plot = page.locator(".plot[aria-label=Energy]");
    assert.ok(await plot.isVisible());
    assert.equal(await plot.locator(".scale").innerText(), "0 to 100 J");
    await plot.hover({ position: { x: 0.75 * (await plot.boundingBox()).width, y: 5 } });
    assert.match(await plot.locator(".tip:visible").innerText(), /^100 J at 1(49|50|51)$/);
  };
  return withPage(browser, record(scene), "step=0", use, { width: 500, height: 700 });
});

test("the inspector has units, and penetration has one name", () =>
  withPage(browser, record(SMALL), "step=20&camera=0,1,0,3.1,0.3,10", async (page) => {
    await clickOn(page, "Red Ball");
    const units = await page.locator("#state .unit:not(:empty)").allTextContents();
    assert.deepEqual(units, ["m", "xyzw", "m/s", "rad/s", "kg"]);
    assert.match(await page.textContent("#worst"), /Penetration/);
  }));
