// The playback buttons, the scrubber, the clip picker, and notices about the step.

import { byId, element } from "#dom";
import { clamp } from "#maths";

/** @import { Viewer } from "#viewer" */

const SPEEDS = [0.05, 0.1, 0.25, 0.5, 1, 2, 4, 8];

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
  speed.onchange = () => (viewer.speed = Number(speed.value));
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
export function mountNotices(viewer) {
  viewer.listeners.push(({ frame, notices }) => {
    const gap = {
      text: `Step ${viewer.step} has charts but no poses, so this is step ${frame.step}.`,
      step: frame.step,
    };
    const notice = frame.step > viewer.step && !viewer.isPlaying ? gap : notices[0];
    const button = notice && element("button", { onclick: () => viewer.goTo(notice.step) }, `Go to ${notice.step}`);
    byId("notices", HTMLElement).replaceChildren(...(notice ? [notice.text, button] : []));
  });
}
