// The part of the page's address after `#`, which says what is shown whenever it is paused.

import { enterSection } from "#transport";

/** @import { Viewer } from "#viewer" */

/** Browsers limit how often an address may change. */
const SETTLE_MILLISECONDS = 400;
const CAMERA_NUMBERS = 6;

/** @param {Viewer} viewer */
export async function followAddress(viewer) {
  const fields = new URLSearchParams(location.hash.slice(1));
  const { summary, first, isOfClips } = viewer.recording;
  const step = Number(fields.get("step") ?? first) || first;
  const layers = fields.get("layers")?.split(",");
  if (layers) for (const layer of viewer.layers) layer.on = layers.includes(layer.name);
  viewer.selected = fields.get("select") ?? (isOfClips ? summary.title : undefined);
  viewer.isFollowing = fields.has("follow") || (isOfClips && !fields.has("camera"));
  document.body.classList.toggle("bare", fields.has("bare"));
  enterSection(viewer, step);
  void viewer.goTo(step);

  const numbers = fields.get("camera")?.split(",").map(Number) ?? [];
  if (numbers.length === CAMERA_NUMBERS && numbers.every(Number.isFinite)) {
    const [x, y, z, yaw, pitch, distance] = numbers;
    Object.assign(layers ? viewer.camera : viewer.takeCamera(), { target: [x, y, z], yaw, pitch, distance });
    await viewer.refresh();
  } else {
    await viewer.frameAll();
  }
  if (!fields.has("step") && !matchMedia("(prefers-reduced-motion)").matches) void viewer.play(true);
}

/** @param {Viewer} viewer */
export function keepAddress(viewer) {
  function write() {
    const {
      camera: { target, yaw, pitch, distance },
      selected,
    } = viewer;
    const fields = new URLSearchParams({
      step: String(viewer.step),
      layers: viewer.layers.flatMap((layer) => (layer.on ? [layer.name] : [])).join(),
      camera: [...target, yaw, pitch, distance].map((number) => number.toFixed(3)).join(),
      ...(selected !== undefined && { select: selected }),
      ...(viewer.isFollowing && { follow: "" }),
    });
    history.replaceState(null, "", `#${String(fields).replaceAll("%2C", ",")}`);
  }
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let timer;
  viewer.listeners.push(() => {
    clearTimeout(timer);
    if (!viewer.isPlaying) timer = setTimeout(write, SETTLE_MILLISECONDS);
  });
  window.onhashchange = () => followAddress(viewer);
}
