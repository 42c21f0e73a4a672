// The GPU's vertices against the CPU's, and pages of models.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import {
  DATA,
  execute,
  greatestDistance,
  inspected,
  launch,
  pixels,
  readBack,
  record,
  scratch,
  settle,
  sinew,
  withPage,
  writeJson,
} from "./support.js";

const STEP = 74;
const MODELS = [
  { clip: "run", root_motion: true },
  { file: "CesiumMan.glb", clip: 0 },
  { file: "Fox.glb", clip: "Run", scale: 0.02 },
  { file: "Knight.glb", clip: 3 },
  { file: "RobotExpressive.glb", clip: "Dance" },
  { file: "AnimatedMorphCube.glb", clip: 0 },
];

const browser = await launch();
after(() => browser.close());

for (const skinning of ["linear", "dual_quaternion"]) {
  test(`${skinning} skinning on the GPU is within 1 mm of the CPU's`, async (t) => {
    const characters = MODELS.map((model, index) => ({
      ...model,
      ...(model.file && { file: join(DATA, "gltf", model.file) }),
      position: [30 + 3 * index, 1, -20],
      rotation: [0, index, 0, 2],
      skin: true,
      skinning,
    }));
    const scene = writeJson("skins", { characters });
    const { parts } = JSON.parse(execute("examples/cpu_positions", scene, STEP));
    await withPage(browser, record(scene, "--steps", 100), `step=${STEP}`, async (page) => {
      const error = greatestDistance((await readBack(page, "characters")).flat(), parts.flat(2));
      t.diagnostic(`${parts.flat().length} vertices, at most ${(1000 * error).toFixed(3)} mm apart`);
      assert.ok(error < 1e-3);
    });
  });
}

test("a model's page has a picker for its clips, and its texture", async () => {
  sinew("view", join(DATA, "gltf/Fox.glb"), "--no-open", "--out", scratch("fox.html"));
  await withPage(browser, scratch("fox.html"), "step=0", async (page) => {
    assert.deepEqual(await page.locator("#sections option").allTextContents(), [
      "Survey",
      "Walk",
      "Run",
      "(rest pose)",
    ]);
    await page.selectOption("#sections", { label: "Run" });
    await page.keyboard.press("Home");
    await settle(page);
    assert.equal((await inspected(page))["clip Run"], "1");
    assert.ok(
      await page.evaluate(() =>
        [...window.viewer.recording.assets.values()].some((asset) => asset.file?.length > 1000),
      ),
    );
  });
});

test("a motion file is shown as bones", async () => {
  sinew("view", join(DATA, "bvh/cmu_02_01_walk.bvh"), "--no-open", "--out", scratch("walk.html"));
  await withPage(browser, scratch("walk.html"), "step=60", async (page) => {
    const withBones = await pixels(page);
    await page.uncheck("[name=characters]");
    assert.notEqual((await pixels(page)).hash, withBones.hash);
  });
});
