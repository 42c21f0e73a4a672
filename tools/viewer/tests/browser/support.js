// Runs the built program, and opens its pages in Chromium.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

export const ROOT = fileURLToPath(new URL("../../../..", import.meta.url));
export const DATA = join(ROOT, "../shared/data");
const BUILT = resolve(ROOT, process.env.CARGO_TARGET_DIR ?? "target", "release");
/** A crowd takes seconds a picture without a GPU. */
const PATIENCE_MILLISECONDS = 300_000;

const folder = mkdtempSync(join(tmpdir(), "sinew-viewer-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

export const scratch = (name) => join(folder, name);
export const execute = (program, ...words) =>
  execFileSync(join(BUILT, program), words.map(String), { encoding: "utf8", maxBuffer: Infinity });
export const sinew = (...words) => execute("sinew", ...words);

export function writeJson(name, scene) {
  writeFileSync(scratch(`${name}.json`), JSON.stringify(scene));
  return scratch(`${name}.json`);
}

export function record(scene, ...flags) {
  sinew("run", scene, "--record", scratch("page.html"), ...flags);
  return scratch("page.html");
}

/** The Chromium that `CHROMIUM` names, or else the one on the path. */
export function launch() {
  const candidates = process.env.PATH.split(delimiter).map((place) => join(place, "chromium"));
  const executablePath = process.env.CHROMIUM ?? candidates.find(existsSync);
  return chromium.launch({ executablePath, args: ["--enable-unsafe-swiftshader", "--disable-quic"] });
}

/** Gives `use` a page opened from disk, and fails if it logs an error or asks for anything but itself. */
export async function withPage(browser, file, address, use, viewport = { width: 800, height: 600 }) {
  const page = await browser.newPage({ viewport, offline: true });
  const [url, faults] = [pathToFileURL(file).href, []];
  page.setDefaultTimeout(PATIENCE_MILLISECONDS);
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("console", (message) => {
    if (message.type() === "error" || /INVALID_|CONTEXT_LOST/.test(message.text())) faults.push(message.text());
  });
  page.on("request", (request) => {
    if (!request.url().startsWith("data:") && !request.url().startsWith(url)) faults.push(request.url());
  });
  try {
    await page.goto(`${url}#${address}`);
    await page.evaluate(async () => void (window.viewer = await window.sinew));
    await use(page);
    assert.deepEqual(faults, []);
  } finally {
    await page.close();
  }
}

/** Waits for the picture, and gives the step that it shows. */
export const settle = (page) => page.evaluate(() => window.viewer.redraw().then(() => window.viewer.moment.frame.step));

/** A hash of the scene's pixels, and the number of their colours. */
export async function pixels(page) {
  await settle(page);
  return page.evaluate(() => {
    const { gl, canvas } = window.viewer.renderer;
    const colours = new Uint32Array(canvas.width * canvas.height);
    gl.bindFramebuffer(gl.FRAMEBUFFER, null);
    gl.readPixels(0, 0, canvas.width, canvas.height, gl.RGBA, gl.UNSIGNED_BYTE, new Uint8Array(colours.buffer));
    return {
      hash: colours.reduce((hash, colour) => (Math.imul(hash, 31) + colour) | 0),
      colours: new Set(colours).size,
    };
  });
}

/** Clicks where a named thing is drawn. */
export async function clickOn(page, name) {
  await settle(page);
  const [x, y] = await page.evaluate((name) => {
    const { view, moment } = window.viewer;
    return view.project(moment.things.find((thing) => thing.name === name).position);
  }, name);
  await page.mouse.click(x, y);
  await settle(page);
}

/** The inspector's lines, by their keys. */
export const inspected = (page) =>
  page.$$eval("#state dt", (keys) =>
    Object.fromEntries(keys.map((key) => [key.textContent, key.nextSibling.textContent])),
  );

/** The positions that a layer's vertex shader gives, draw by draw. */
export const readBack = (page, name) =>
  page.evaluate((name) => {
    const { renderer, layers, view } = window.viewer;
    return renderer
      .readBack(
        layers.find((layer) => layer.name === name),
        view,
      )
      .map((positions) => [...positions]);
  }, name);

/** The greatest distance between two lists of points, each flattened. */
export function greatestDistance(first, second) {
  assert.ok(first.length > 0);
  assert.equal(first.length, second.length);
  let greatest = 0;
  for (let at = 0; at < first.length; at += 3) {
    greatest = Math.max(greatest, Math.hypot(...[0, 1, 2].map((axis) => first[at + axis] - second[at + axis])));
  }
  return greatest;
}

export const GROUND = { kind: "static", position: [0, -0.5, 0], shape: { type: "box", half_extents: [20, 0.5, 20] } };
