// The title, the layers' switches and the list of worst moments.

import { byId, element } from "#dom";

/** @import { Viewer } from "#viewer" */

/** Each measure's title and unit, and the factor that gives that unit. @type {Record<string, [string, string, number]>} */
const EVENTS = {
  time: ["Time", "ms", 1],
  penetration: ["Penetration", "mm", 1000],
  jitter: ["Jitter", "mm/s", 1000],
  energy: ["Energy gain", "J", 1],
};

/** @type {(name: string) => string} */
const titleOf = (name) => name.replaceAll("_", " ").replace(/^ik\b|^./, (start) => start.toUpperCase());

/** @param {Viewer} viewer */
export function mountSidebar(viewer) {
  const { title, events, sections } = viewer.recording.summary;
  document.title = `${title} · Sinew`;
  byId("title", HTMLElement).textContent = title;

  for (const layer of viewer.layers) {
    const box = element("input", { type: "checkbox", name: layer.name });
    const extra = element("div", { oninput: () => viewer.refresh() }, layer.control ?? "");
    box.onchange = () => {
      layer.on = box.checked;
      return viewer.refresh();
    };
    byId("layers", HTMLElement).append(element("label", {}, box, titleOf(layer.name)), extra);
    viewer.listeners.push(() => ([box.checked, extra.hidden] = [layer.on, !layer.on]));
  }

  const worst = byId("worst", HTMLElement);
  worst.hidden = sections.length > 0;
  for (const { measure, step, value } of events.toSorted(
    (a, b) => a.measure.localeCompare(b.measure) || b.value - a.value,
  )) {
    const [name, unit, factor] = EVENTS[measure];
    worst.append(
      element(
        "button",
        { onclick: () => viewer.goToWorst(measure, step) },
        `${name} ${(value * factor).toFixed(1)} ${unit} at ${step}`,
      ),
    );
  }
}
