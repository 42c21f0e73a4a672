// The engine's debug layers and the game's own, as they were drawn at the steps that have them.

import { element } from "#dom";
import { add, clamp } from "#maths";

/** @import { Layer, LayerMaker, Moment } from "#moment" */
/** @import { Recording } from "#recording" */

const KINDS = ["lines", "boxes", "points", "labels"];
/** An ink holds its level above its colour. */
const LEVEL = 2 ** 24;
const ALL_LEVELS = -1;
/** These are part of the scene: they are on at first, and what is in front hides them. */
const SCENERY = ["paths", "trails", "mechanisms"];

/**
 * @param {string} name
 * @param {Recording} recording
 * @returns {Layer}
 */
function recordedLayer(name, { summary, spans, first, last }) {
  const slider = element("input", {
    type: "range",
    min: String(ALL_LEVELS),
    max: "0",
    value: String(ALL_LEVELS),
    ariaLabel: `${name} depth`,
  });
  const shown = element("output");
  const control = element("label", { hidden: true }, "depth", slider, shown);

  /** @param {Moment} moment */
  function update({ frame, sketch, notices }) {
    const recordedAt = frame.table(`${name}/lines`).step;
    if (recordedAt !== frame.step && !summary.lasting.includes(name)) {
      const next = spans.find((span) => span.first > frame.step)?.first ?? Infinity;
      const nearest = next - frame.step < frame.step - frame.first ? next : frame.first;
      const step = summary.debugSteps ? clamp(frame.step, ...summary.debugSteps) : nearest;
      notices.push({
        text: "This step has no debug layers; --debug-steps records more.",
        step: clamp(step, first, last),
      });
      return;
    }
    sketch.showsThrough = !SCENERY.includes(name);
    const level = slider.valueAsNumber;
    let deepest = Number(slider.max);
    for (const kind of KINDS) {
      const table = frame.table(`${name}/${kind}`);
      for (let row = 0; table.step === recordedAt && row < table.rows; row++) {
        const [packed, position] = [table.number("ink", row), table.vector("position", row)];
        const [ink, depth] = [packed % LEVEL, Math.floor(packed / LEVEL)];
        deepest = Math.max(deepest, depth);
        if (level !== ALL_LEVELS && depth !== level) continue;
        if (kind === "lines") sketch.line(position, add(position, table.vector("span", row)), ink);
        else if (kind === "boxes") sketch.box(position, table.vector("span", row), ink);
        else if (kind === "points") sketch.point(position, ink);
        else sketch.labels.push({ position, ink, text: table.text("text", row) });
      }
    }
    sketch.showsThrough = true;
    slider.max = String(deepest);
    shown.value = level === ALL_LEVELS ? "all" : String(level);
    control.hidden = deepest === 0;
  }
  const setting = {
    get: () => (slider.valueAsNumber === ALL_LEVELS ? undefined : slider.valueAsNumber),
    set: (level = ALL_LEVELS) => {
      slider.max = String(Math.max(Number(slider.max), level));
      slider.valueAsNumber = level;
    },
  };
  return { name, on: SCENERY.includes(name), control, setting, update };
}

/** @type {LayerMaker} */
export default function (_, recording) {
  const drawn = recording.summary.layers.filter((name) => KINDS.some((kind) => recording.has(`${name}/${kind}`)));
  return drawn.map((name) => recordedLayer(name, recording));
}
