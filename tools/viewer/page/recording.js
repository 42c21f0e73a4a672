// The records that follow the page's code, as `src/page.rs` writes them.

import { Chunk } from "#chunk";

const VERSION = "1";
const LENGTH_BYTES = 4;
const CACHED_CHUNKS = 3;
/** @type {Record<string, new (buffer: ArrayBuffer) => ArrayBufferView>} */
const ARRAYS = { f32: Float32Array, u32: Uint32Array, u8: Uint8Array };

/**
 * @typedef {object} Summary
 * @property {string} title
 * @property {number} hz
 * @property {string[]} stages
 * @property {string[]} layers The debug layers that were recorded.
 * @property {string[]} lasting Those that stand until they are next recorded.
 * @property {string[]} tables Those that ever had a row.
 * @property {[number, number] | null} debugSteps
 * @property {{ name: string, first: number }[]} sections
 * @property {{ measure: string, step: number, value: number }[]} events
 * @property {{ step: number, texts: string[], more: number }[]} marks
 */
/** @typedef {{ first: number, last: number, source: Element }} Stored */

/** @type {(kind: string) => Stored[]} */
function stored(kind) {
  const records = [...document.querySelectorAll(`script[data-kind="${kind}"]`)].map((source) => {
    const [first, end] = (source.getAttribute("data-steps") ?? "").split(" ").map(Number);
    return { first, last: end - 1, source };
  });
  return records.sort((a, b) => a.first - b.first);
}

/** @param {Stored} record */
async function unpack({ source }) {
  const text = atob(source.textContent ?? "");
  const deflated = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) deflated[at] = text.charCodeAt(at);
  const stream = new Blob([deflated]).stream().pipeThrough(new DecompressionStream("deflate-raw"));
  const payload = new Uint8Array(await new Response(stream).arrayBuffer());
  const end = LENGTH_BYTES + new DataView(payload.buffer).getUint32(0, true);
  const bytes = payload.subarray(end);
  /** @type {(key: string, value: any) => unknown} */
  const revive = (_, value) =>
    value?.buffer in ARRAYS ? new ARRAYS[value.buffer](bytes.slice(value.start, value.end).buffer) : value;
  return { header: JSON.parse(new TextDecoder().decode(payload.subarray(LENGTH_BYTES, end)), revive), bytes };
}

/** @param {Stored} record */
async function readChunk(record) {
  const { header, bytes } = await unpack(record);
  return new Chunk(header, bytes, record.first);
}

export class Recording {
  /** The stretches of steps that have poses. */
  spans = stored("frames");
  /** @type {Map<Stored, Promise<Chunk>>} */
  #cache = new Map();

  /**
   * @param {Summary} summary
   * @param {Map<number, any>} assets Each is described in `src/sources`.
   * @param {Stored} steps
   */
  constructor(summary, assets, { first, last }) {
    this.summary = summary;
    this.assets = assets;
    this.isOfClips = summary.sections.length > 0;
    this.first = first;
    this.last = last;
  }

  static async load() {
    const [summary] = stored("summary");
    if (document.documentElement.dataset.version !== VERSION) throw new Error("the recording is of another version");
    if (!summary) throw new Error("the file is cut short");
    if (summary.last < summary.first) throw new Error("nothing was recorded");
    const assets = await Promise.all(stored("assets").map(unpack));
    return new Recording((await unpack(summary)).header, new Map(assets.flatMap(({ header }) => header)), summary);
  }

  /** @param {string} table */
  has(table) {
    return this.summary.tables.includes(table);
  }

  /**
   * The first step from this one on that has poses. The last step always has.
   * @param {number} step
   */
  nextKept(step) {
    return Math.max(step, this.spans.find((span) => span.last >= step)?.first ?? step);
  }

  /**
   * The tables of a step, or of the next that has poses. They are good until the next call.
   * @param {number} wanted
   */
  async frame(wanted) {
    const step = this.nextKept(wanted);
    const span = this.spans.find(({ last }) => last >= step) ?? this.spans[0];
    const reading = this.#cache.get(span) ?? readChunk(span);
    this.#cache.delete(span);
    this.#cache = new Map([...this.#cache].slice(1 - CACHED_CHUNKS)).set(span, reading);
    const chunk = await reading;
    chunk.seek(step);
    return chunk;
  }

  /** Each measure at every step, counted from the first. */
  async measures() {
    /** @type {Record<string, Float64Array>} */
    const measures = {};
    for (const record of stored("charts")) {
      const chunk = await readChunk(record);
      for (let step = record.first; step <= record.last; step++) {
        chunk.seek(step);
        const table = chunk.table("charts");
        for (const name of table.columns.keys()) {
          measures[name] ??= new Float64Array(this.last - this.first + 1);
          measures[name][step - this.first] = table.number(name, 0);
        }
      }
    }
    return measures;
  }
}
