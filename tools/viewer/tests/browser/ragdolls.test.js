// Ragdolls, cloth and level of detail.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import {
  clickOn,
  execute,
  greatestDistance,
  GROUND,
  inspected,
  launch,
  pixels,
  readBack,
  record,
  withPage,
  writeJson,
} from "./support.js";

const STEP = 100;
const SCENE = writeJson("ragdolls", {
  steps: STEP,
  bodies: [GROUND],
  detail: { focus: [[0, 0, 0]] },
  characters: [
    { name: "fallen", clip: "run", ragdoll: "limp", skin: true },
    { name: "caped", position: [3, 0, 0], clip: "run", cape: true, skin: true },
    { name: "distant", position: [0, 0, -200], clip: "walk", skin: true },
  ],
});

const browser = await launch();
after(() => browser.close());

function assertWithinMillimetre(drawn, expected) {
  const error = greatestDistance(drawn, expected);
  assert.ok(error < 1e-3, `${expected.length / 3} vertices are up to ${error} m out`);
}

test("a limp ragdoll, a cape and a distant character are drawn where the CPU has them", () => {
  const { parts, cloths } = JSON.parse(execute("examples/cpu_positions", SCENE, STEP));
  return withPage(browser, record(SCENE), `step=${STEP}`, async (page) => {
    assertWithinMillimetre((await readBack(page, "characters")).flat(), parts.flat(2));
    assertWithinMillimetre((await readBack(page, "cloth")).flat(), cloths.flat());
  });
});

test("capsules, hit boxes and levels of detail can be seen and inspected", () =>
  withPage(browser, record(SCENE), `step=${STEP}&camera=1,0.5,0,0,0.4,7&select=distant`, async (page) => {
    assert.equal((await inspected(page)).detail, "far");
    const seen = new Set([(await pixels(page)).hash]);
    for (const layer of ["level_of_detail", "hit_boxes", "character_colliders"]) {
      await page.check(`[name=${layer}]`);
      seen.add((await pixels(page)).hash);
    }
    assert.equal(seen.size, 4);
    await page.uncheck("[name=characters]");
    await clickOn(page, "fallen/head");
    assert.equal(await page.textContent("#selected"), "fallen/head");
    assert.equal((await inspected(page)).mode, "limp");
  }));
