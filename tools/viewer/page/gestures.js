// The mouse, touch and keyboard.

import { changeSpeed } from "#transport";

/** @import { Viewer } from "#viewer" */

/** A press that moves fewer CSS pixels than this is a click. */
const CLICK_SLOP = 4;
/** Radians for a drag of the view's height. */
const ORBIT_RATE = 4;
const ZOOM_PER_PIXEL = 0.0012;
const PIXELS_PER_LINE = 30;
/** What a key does, as a drag in heights of the view and as a factor. */
const KEY_DRAG = 0.03;
const KEY_ZOOM = 1.15;
const LEFT_BUTTON = 1;
/** The keys that each kind of control uses itself. A list takes letters too, to jump to an entry. */
const OWN_KEYS = {
  "[type=search], select": /^/,
  "[type=range]": /^(Arrow|Home|End)/,
  "button, summary, [type=checkbox]": /^ $/,
};

/** @type {(viewer: Viewer, across: number, down: number, isPan: boolean) => void} */
function drag(viewer, across, down, isPan) {
  if (isPan) {
    viewer.isFollowing = false;
    viewer.takeCamera().pan(across, down);
  } else {
    viewer.takeCamera().orbit(across * ORBIT_RATE, down * ORBIT_RATE);
  }
}

/** @param {Viewer} viewer */
export function listenToPointer(viewer) {
  const { canvas } = viewer.renderer;
  /** @type {Map<number, PointerEvent>} */
  const pressed = new Map();
  let travel = 0;
  canvas.oncontextmenu = (event) => event.preventDefault();
  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    pressed.set(event.pointerId, event);
    travel = 0;
  };
  canvas.onlostpointercapture = (event) => pressed.delete(event.pointerId);
  canvas.onpointermove = (event) => {
    const last = pressed.get(event.pointerId);
    if (!last) {
      const [before, hovered] = [viewer.hovered, viewer.jointAt([event.offsetX, event.offsetY])?.name];
      viewer.hovered = hovered;
      if (hovered !== before) void viewer.redraw();
      return;
    }
    pressed.set(event.pointerId, event);
    const [across, down] = [event.clientX - last.clientX, event.clientY - last.clientY];
    travel += Math.hypot(across, down);
    const other = [...pressed.values()].find(({ pointerId }) => pointerId !== event.pointerId);
    if (other) {
      const [before, after] = [last, event].map(
        (end) => Math.hypot(end.clientX - other.clientX, end.clientY - other.clientY) || 1,
      );
      viewer.takeCamera().zoom(before / after);
    }
    const height = canvas.clientHeight * pressed.size;
    drag(viewer, across / height, down / height, Boolean(other) || event.shiftKey || event.buttons !== LEFT_BUTTON);
    void viewer.redraw();
  };
  canvas.onclick = ({ offsetX, offsetY }) => {
    if (travel < CLICK_SLOP) void viewer.selectAt([offsetX, offsetY]);
  };
  canvas.onwheel = (event) => {
    event.preventDefault();
    viewer
      .takeCamera()
      .zoom(
        Math.exp(event.deltaY * (event.deltaMode === event.DOM_DELTA_PIXEL ? 1 : PIXELS_PER_LINE) * ZOOM_PER_PIXEL),
      );
    void viewer.redraw();
  };
}

/** @type {(viewer: Viewer, isShifted: boolean) => Record<string, () => unknown>} */
function keyActions(viewer, isShifted) {
  const stride = isShifted ? viewer.recording.summary.hz : 1;
  /** @type {(layer: import("#moment").Layer, index: number) => [number, () => unknown]} */
  const toggle = (layer, index) => [
    index + 1,
    () => {
      layer.on = !layer.on;
      return viewer.refresh();
    },
  ];
  return {
    ...Object.fromEntries(viewer.layers.map(toggle)),
    " ": () => viewer.play(!viewer.isPlaying),
    arrowleft: () => viewer.goTo(viewer.step - stride),
    arrowright: () => viewer.goTo(viewer.step + stride),
    home: () => viewer.goTo(viewer.range.first),
    end: () => viewer.goTo(viewer.range.last),
    "[": () => changeSpeed(viewer, -1),
    "]": () => changeSpeed(viewer, 1),
    a: () => drag(viewer, KEY_DRAG, 0, isShifted),
    d: () => drag(viewer, -KEY_DRAG, 0, isShifted),
    w: () => drag(viewer, 0, KEY_DRAG, isShifted),
    s: () => drag(viewer, 0, -KEY_DRAG, isShifted),
    "+": () => viewer.takeCamera().zoom(1 / KEY_ZOOM),
    "=": () => viewer.takeCamera().zoom(1 / KEY_ZOOM),
    "-": () => viewer.takeCamera().zoom(KEY_ZOOM),
    f: () => (viewer.isFollowing = !viewer.isFollowing),
    r: () => viewer.resetView(),
    h: () => document.body.classList.toggle("bare"),
    escape: () => viewer.select(undefined),
  };
}

/** @param {Viewer} viewer */
export function listenToKeys(viewer) {
  let isByMouse = false;
  document.onpointerdown = () => void (isByMouse = true);
  document.onkeydown = (event) => {
    isByMouse = false;
    const action = keyActions(viewer, event.shiftKey)[event.key?.toLowerCase()];
    const isTaken = Object.entries(OWN_KEYS).some(
      ([control, keys]) => event.target instanceof Element && event.target.matches(control) && keys.test(event.key),
    );
    if (!action || isTaken || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
    void viewer.redraw();
  };
  // A control that the mouse has used gives the keys back.
  document.onclick = ({ detail }) => {
    const focused = document.activeElement;
    if (detail > 0 && focused instanceof HTMLElement && !focused.matches("#find, select")) focused.blur();
  };
  document.onchange = ({ target }) => {
    if (isByMouse && target instanceof HTMLSelectElement) target.blur();
  };
}
