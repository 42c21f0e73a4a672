// The part of the page's address after `#`, which says what is shown.

import { enterSection, SPEEDS } from "#transport";

/** @import { Viewer } from "#viewer" */

/** Browsers limit how often an address may change. */
const WRITING_MILLISECONDS = 400;
const CAMERA_NUMBERS = 6;

/** @param {Viewer} viewer */
export async function followAddress(viewer) {
  const fields = new URLSearchParams(location.hash.slice(1));
  const { summary, first, isOfClips } = viewer.recording;
  const step = Number(fields.get("step") ?? first) || first;
  const layers = fields.get("layers")?.split(",");
  if (layers) for (const layer of viewer.layers) layer.on = layers.includes(layer.name);
  for (const { name, setting } of viewer.layers) {
    const value = Number.parseInt(fields.get(`${name}.depth`) ?? "");
    setting?.set(Number.isNaN(value) ? undefined : value);
  }
  viewer.speed = SPEEDS.find((speed) => speed === Number(fields.get("speed"))) ?? 1;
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
  const plays = fields.has("play") || !fields.has("step");
  if (plays && !matchMedia("(prefers-reduced-motion)").matches) void viewer.play(true);
}

/** @param {Viewer} viewer */
export function keepAddress(viewer) {
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let timer;
  function write() {
    timer = undefined;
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
      ...(viewer.speed !== 1 && { speed: String(viewer.speed) }),
      ...(viewer.isPlaying && { play: "" }),
    });
    for (const { name, setting } of viewer.layers) {
      if (setting?.get() !== undefined) fields.set(`${name}.depth`, String(setting.get()));
    }
    history.replaceState(null, "", `#${String(fields).replaceAll("%2C", ",")}`);
  }
  viewer.listeners.push(() => (timer ??= setTimeout(write, WRITING_MILLISECONDS)));
  window.onhashchange = () => followAddress(viewer);
}
