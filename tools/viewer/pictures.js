// Makes the manual's pictures in `docs/pictures`: `node tools/viewer/pictures.js [NAME...]`, after a release build.

import { join } from "node:path";
import { launch, record, ROOT, withPage } from "./tests/browser/support.js";

const SIZE = { width: 1280, height: 720 };
const QUALITY = 85;

/** Each picture's scene, the steps to record, and the part of the page's address after `#`. */
const PICTURES = {
  thousand: ["thousand", 66, "bare&step=66&camera=5,1.8,7,0.6,0.2,15"],
  debugger: [
    "ragdolls",
    300,
    "step=120&layers=bodies,characters,cloth,character_colliders,ik_targets&select=walker&camera=1.2,1.1,2.6,0.25,0.15,6",
  ],
  ragdolls: ["ragdolls", 50, "bare&step=50&camera=0,1.7,-4.5,0.5,0.2,8"],
  ocean: ["ocean", 240, "bare&step=240&camera=3,0,0,0.9,0.22,19"],
  crowd: ["crowd", 120, "bare&step=120&camera=0,2,8,0.5,0.25,14"],
  formation: ["formation", 440, "bare&step=440&camera=1,3,-5,-0.6,0.33,36"],
};

const wanted = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PICTURES);
const browser = await launch();
for (const name of wanted) {
  const [scene, steps, address] = PICTURES[name];
  const path = join(ROOT, "docs/pictures", `${name}.jpg`);
  await withPage(
    browser,
    record(scene, "--steps", steps),
    address,
    (page) => page.screenshot({ path, quality: QUALITY }),
    SIZE,
  );
  console.log(path);
}
await browser.close();
