// Starts the viewer. `window.sinew` is a promise of it, for tests and the console.

import { followAddress, keepAddress } from "#address";
import { mountCharts } from "#charts";
import { byId } from "#dom";
import { mountFind } from "#find";
import { listenToKeys, listenToPointer } from "#gestures";
import { mountInspector } from "#inspector";
import { Recording } from "#recording";
import { Renderer } from "#renderer";
import { mountSidebar } from "#sidebar";
import { mountMarks, mountNotices, mountTransport } from "#transport";
import { Viewer } from "#viewer";

/** @type {(gl: WebGL2RenderingContext, recording: Recording) => Promise<import("#moment").Layer[]>} */
async function makeLayers(gl, recording) {
  const { imports } = JSON.parse(document.querySelector("script[type=importmap]")?.textContent ?? "");
  const layers = [];
  for (const name of Object.keys(imports).filter((name) => name.startsWith("#layers/"))) {
    layers.push(...(await (await import(name)).default(gl, recording)));
  }
  // What is shown comes first, and then what can be added.
  return layers.sort((a, b) => b.on - a.on);
}

async function start() {
  const recording = await Recording.load();
  const renderer = new Renderer(byId("scene", HTMLCanvasElement));
  const viewer = new Viewer(recording, renderer, await makeLayers(renderer.gl, recording));
  for (const mount of [
    mountTransport,
    mountMarks,
    mountNotices,
    mountSidebar,
    mountFind,
    mountInspector,
    listenToPointer,
    listenToKeys,
    keepAddress,
  ]) {
    mount(viewer);
  }
  if (!recording.isOfClips) await mountCharts(viewer);
  new ResizeObserver(() => viewer.moment && viewer.redraw()).observe(renderer.canvas);
  await followAddress(viewer);
  return viewer;
}

window.onunhandledrejection = ({ reason }) => {
  byId("notices", HTMLElement).textContent = `This recording cannot be shown: ${reason?.message ?? reason}.`;
};
Object.assign(window, { sinew: start() });
