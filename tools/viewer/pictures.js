// Makes the manual's pictures in `docs/pictures`: `node tools/viewer/pictures.js [NAME...]`, after a release build.

import { join } from "node:path";
import { launch, record, ROOT, withPage } from "./tests/browser/support.js";

const SIZE = { width: 1280, height: 720 };
const QUALITY = 85;

/** Each picture's scene, the steps to record, and the part of the page's address after `#`. */
const PICTURES = {
  thousand: ["thousand", 600, "bare&step=66&layers=bodies,characters,glass_walls&camera=5,1.8,7,0.6,0.22,15"],
  debugger: ["pyramid", 300, "step=60"],
  crowd: ["crowd", 120, "bare&step=120&camera=0,2,20,0.5,0.2,16"],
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
