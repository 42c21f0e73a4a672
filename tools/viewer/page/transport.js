// The playback buttons, the scrubber with its marks, the clip picker, and notices about the step.

import { byId, element } from "#dom";
import { clamp } from "#maths";

/** @import { Viewer } from "#viewer" */

export const SPEEDS = [0.05, 0.1, 0.25, 0.5, 1, 2, 4, 8];

/** @type {(viewer: Viewer, notches: number) => void} */
export function changeSpeed(viewer, notches) {
  viewer.speed = SPEEDS[clamp(SPEEDS.indexOf(viewer.speed) + notches, 0, SPEEDS.length - 1)];
}

/**
 * Narrows the timeline to the section that holds a step, if the recording has sections.
 * @type {(viewer: Viewer, step: number) => void}
 */
export function enterSection(viewer, step) {
  const {
    summary: { sections },
    first,
    last,
  } = viewer.recording;
  const index = sections.findLastIndex((section) => section.first <= step);
  viewer.range = { first: sections[index]?.first ?? first, last: (sections[index + 1]?.first ?? last + 1) - 1 };
  byId("sections", HTMLSelectElement).selectedIndex = index;
}

/** @param {Viewer} viewer */
export function mountTransport(viewer) {
  const { sections, hz } = viewer.recording.summary;
  const [play, scrubber] = [byId("play", HTMLButtonElement), byId("scrubber", HTMLInputElement)];
  const [speed, picker] = [byId("speed", HTMLSelectElement), byId("sections", HTMLSelectElement)];
  play.onclick = () => viewer.play(!viewer.isPlaying);
  byId("back", HTMLButtonElement).onclick = () => viewer.goTo(viewer.step - 1);
  byId("forward", HTMLButtonElement).onclick = () => viewer.goTo(viewer.step + 1);
  scrubber.oninput = () => viewer.goTo(scrubber.valueAsNumber);
  speed.append(...SPEEDS.map((value) => new Option(`${value}×`, String(value))));
  speed.onchange = () => {
    viewer.speed = Number(speed.value);
    return viewer.redraw();
  };
  picker.hidden = sections.length === 0;
  for (const { name, first } of sections) picker.append(new Option(name, String(first)));
  picker.onchange = () => {
    enterSection(viewer, Number(picker.value));
    void viewer.goTo(viewer.range.first);
    return viewer.play(true);
  };

  viewer.listeners.push(() => {
    const { step, range } = viewer;
    Object.assign(scrubber, { min: range.first, max: range.last, value: step });
    const label = viewer.isPlaying ? "Pause" : "Play";
    // Replacing what is under a pressed pointer would lose the click.
    if (play.textContent !== label) play.textContent = label;
    if (speed.value !== String(viewer.speed)) speed.value = String(viewer.speed);
    const count = sections.length > 0 ? step - range.first : step;
    byId("clock", HTMLOutputElement).value = `${count} · ${(count / hz).toFixed(2)} s`;
  });
}

/** @param {Viewer} viewer */
export function mountMarks(viewer) {
  const [{ summary, first, last }, strip] = [viewer.recording, byId("marks", HTMLElement)];
  strip.hidden = summary.marks.length === 0;
  for (const { step, texts, more } of summary.marks) {
    const title = [`Step ${step}`, ...texts, ...(more > 0 ? [`and ${more} more`] : [])].join("\n");
    const mark = element("button", { title, onclick: () => viewer.goTo(step) });
    mark.style.left = `${(100 * (step - first)) / (last - first || 1)}%`;
    strip.append(mark);
  }
}

/** @param {Viewer} viewer */
export function mountNotices(viewer) {
  const [box, text, button] = [byId("notices", HTMLElement), element("span"), element("button")];
  viewer.listeners.push(({ frame, notices }) => {
    const gap = {
      text: `Step ${viewer.step} has charts but no poses, so this is step ${frame.step}.`,
      step: frame.step,
    };
    const notice = frame.step > viewer.step && !viewer.isPlaying ? gap : notices[0];
    if (!notice) return box.replaceChildren();
    // Replacing what is under a pressed pointer would lose the click, so only the words change.
    if (!box.contains(button)) box.replaceChildren(text, button);
    const label = `Go to ${notice.step}`;
    if (text.textContent !== notice.text) text.textContent = notice.text;
    if (button.textContent !== label) button.textContent = label;
    button.onclick = () => viewer.goTo(notice.step);
  });

  // All that was on the GPU is gone. The address holds the view, so loading again brings it back.
  const { canvas } = viewer.renderer;
  canvas.addEventListener("webglcontextrestored", () => location.reload());
  canvas.addEventListener("webglcontextlost", (event) => {
    event.preventDefault();
    canvas.hidden = true;
    const reload = element("button", { onclick: () => location.reload() }, "Reload");
    box.replaceChildren("The browser has taken the graphics away from this page.", reload);
  });
}
