// Measures of every step, under the scrubber. Each column of pixels shows its worst step, so no spike is lost.

import { blank, byId, element } from "#dom";
import { clamp } from "#maths";

/** @import { Viewer } from "#viewer" */
/** @typedef {{ name: string, values: Float64Array, colour: string }} Series */
/** @typedef {{ name: string, unit: string, factor: number, floats?: boolean, series: Series[] }} Chart */

const COLOURS = [
  "#5aa9ff",
  "#b48cff",
  "#4fd6c8",
  "#ffd24d",
  "#ff7a59",
  "#8fd14f",
  "#ff8fc7",
  "#c9a27a",
  "#9aa8ff",
  "#c4ccda",
];
/** A click takes the highest step within this many CSS pixels. */
const CLICK_REACH = 4;
/** A stage that never takes this many milliseconds is left out. */
const LEAST_TIME = 0.005;
const SHOWN = new Intl.NumberFormat("en-GB", { maximumSignificantDigits: 4 });

/** @type {(totals: Float64Array, from: number, to: number, preferred: number) => number} */
function highest(totals, from, to, preferred) {
  let best = preferred;
  for (let at = Math.max(from, 0); at <= Math.min(to, totals.length - 1); at++)
    if (totals[at] > totals[best]) best = at;
  return best;
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Series[]} series
 * @param {Float64Array} totals
 * @param {number[]} scale The values at the bottom and the top.
 */
function paint(canvas, series, totals, [low, high]) {
  const [context, { width, height }] = [blank(canvas), canvas];
  const [perPixel, rise] = [(totals.length - 1) / width, height / (high - low || 1)];
  for (let x = 0; x < width; x++) {
    const from = Math.round(x * perPixel);
    const at = highest(totals, from, Math.round((x + 1) * perPixel), from);
    let level = low;
    series.forEach(({ values, colour }, index) => {
      const top = (index === 0 ? 0 : level) + values[at];
      context.fillStyle = colour;
      context.fillRect(x, height - (top - low) * rise, 1, (top - level) * rise);
      level = top;
    });
  }
}

/**
 * @param {Viewer} viewer
 * @param {Chart} chart
 */
function mountChart(viewer, chart) {
  const { first, last } = viewer.recording;
  const totals = new Float64Array(last - first + 1).map((_, at) =>
    chart.series.reduce((sum, { values }) => sum + values[at], 0),
  );
  const [canvas, readout] = [element("canvas"), element("output")];
  const caption = element("div", { className: "caption" }, chart.name, readout);
  const keys = chart.series.map(({ name, colour }) => {
    const key = element("span", {}, name);
    key.style.color = colour;
    return key;
  });
  if (keys.length > 1) caption.append(element("div", { className: "legend" }, ...keys));
  /** @param {number} total */
  const amount = (total) => `${SHOWN.format(total * chart.factor)} ${chart.unit}`.trim();
  const scale = [Math.min, Math.max].map((pick) =>
    totals.reduce((most, value) => pick(most, value || 0), chart.floats ? totals[0] : 0),
  );
  const range = element(
    "span",
    { className: "scale" },
    `${SHOWN.format(scale[0] * chart.factor)} to ${amount(scale[1])}`,
  );
  const tip = element("span", { className: "tip" });
  const plot = element("div", { className: "plot", role: "img", ariaLabel: chart.name }, canvas, range, tip);
  byId("charts", HTMLElement).append(caption, plot);

  new ResizeObserver(() => paint(canvas, chart.series, totals, scale)).observe(canvas);
  /** @param {MouseEvent} event */
  function pointedAt({ offsetX }) {
    /** @param {number} x */
    const indexAt = (x) => Math.round(clamp(x / canvas.clientWidth, 0, 1) * (last - first));
    return highest(totals, indexAt(offsetX - CLICK_REACH), indexAt(offsetX + CLICK_REACH), indexAt(offsetX));
  }
  canvas.onclick = (event) => void viewer.goToWorst(chart.series[0]?.name, first + pointedAt(event));
  canvas.onpointermove = (event) => {
    const at = pointedAt(event);
    tip.textContent = `${amount(totals[at])} at ${first + at}`;
    plot.style.setProperty("--pointed", `${(100 * event.offsetX) / canvas.clientWidth}%`);
  };
  viewer.listeners.push(() => {
    const at = viewer.step - first;
    plot.style.setProperty("--now", `${(100 * at) / (last - first || 1)}%`);
    readout.value = amount(totals[at]);
    chart.series.forEach(({ name, values }, index) => (keys[index].textContent = `${name} ${values[at].toFixed(2)}`));
  });
}

/** @param {Viewer} viewer */
export async function mountCharts(viewer) {
  const measures = await viewer.recording.measures();
  /** @type {(names: string[], firstColour: number) => Series[]} */
  const seriesOf = (names, firstColour) =>
    names.map((name, index) => ({
      name,
      values: measures[name],
      colour: COLOURS[(firstColour + index) % COLOURS.length],
    }));
  const stages = viewer.recording.summary.stages.filter((stage) => measures[stage].some((time) => time >= LEAST_TIME));
  const charts = [
    { name: "Time per stage", unit: "ms", factor: 1, series: seriesOf(stages, 0) },
    { name: "Contacts", unit: "", factor: 1, series: seriesOf(["contacts"], 2) },
    { name: "Penetration", unit: "mm", factor: 1000, series: seriesOf(["penetration"], 4) },
    { name: "Jitter", unit: "mm/s", factor: 1000, series: seriesOf(["jitter"], 6) },
    { name: "Energy", unit: "J", factor: 1, floats: true, series: seriesOf(["energy"], 3) },
  ];
  for (const chart of charts) mountChart(viewer, chart);
}
