// Reads the tables that `src/chunk.rs` writes. Only one frame is held: going back starts from the chunk's beginning.

const NOT_FINITE = 2 ** 49;
const RUN = 0;

/** @typedef {{ name: string, width: number, quantum: number, smooth: boolean }} Column */
/** @typedef {{ tables: { name: string, columns: Column[] }[], texts: string[] }} Header */

/** Rows of numbers, as the latest frame that had this table left them. */
export class Table {
  rows = 0;
  /** The step of that frame. */
  step = -1;
  /** In quanta, column after column. */
  values = new Float64Array();
  changes = new Float64Array();

  /**
   * @param {Column[]} columns
   * @param {string[]} texts
   */
  constructor(columns, texts) {
    this.texts = texts;
    this.lanes = columns.flatMap((column) => Array.from({ length: column.width }, () => column));
    this.columns = new Map(columns.map((column) => [column.name, { ...column, lane: this.lanes.indexOf(column) }]));
  }

  /**
   * A fast reader of one column, which is good until the frame changes.
   * @param {string} name
   * @returns {(row: number, part?: number) => number}
   */
  reader(name) {
    const [{ lane, quantum }, { values, rows }] = [this.#column(name), this];
    return (row, part = 0) => {
      const value = values[(lane + part) * rows + row];
      return value === NOT_FINITE ? NaN : value * quantum;
    };
  }

  /** @type {(name: string, row: number) => number} */
  number = (name, row) => this.reader(name)(row);

  /** @type {(name: string, row: number) => string} */
  text = (name, row) => this.texts[this.number(name, row)];

  /**
   * @param {string} name
   * @param {number} row
   */
  vector(name, row) {
    const [read, { width }, parts] = [this.reader(name), this.#column(name), /** @type {number[]} */ ([])];
    for (let part = 0; part < width; part++) parts.push(read(row, part));
    return parts;
  }

  /**
   * @template T
   * @param {(row: number) => T} visit
   */
  map(visit) {
    return Array.from({ length: this.rows }, (_, row) => visit(row));
  }

  /** @param {string} name */
  #column(name) {
    const column = this.columns.get(name);
    if (column) return column;
    throw new Error(`a table has no column ${name}`);
  }
}

const EMPTY = new Table([], []);

export class Chunk {
  #at = 0;
  #bytes;
  #header;
  /** @type {Table[]} */
  #tables = [];

  /**
   * @param {Header} header
   * @param {Uint8Array} bytes
   * @param {number} first The step of its first frame.
   */
  constructor(header, bytes, first) {
    this.#header = header;
    this.#bytes = bytes;
    this.first = first;
    this.step = Infinity;
  }

  /**
   * A table that was never written has no rows.
   * @param {string} name
   */
  table(name) {
    return this.#tables[this.#header.tables.findIndex((table) => table.name === name)] ?? EMPTY;
  }

  /** @param {number} step */
  seek(step) {
    if (step < this.step) {
      this.#tables = this.#header.tables.map(({ columns }) => new Table(columns, this.#header.texts));
      [this.#at, this.step] = [0, this.first - 1];
    }
    while (this.step < step) {
      this.step++;
      for (let number = this.#next(); number > 0; number = this.#next()) this.#read(this.#tables[number - 1]);
    }
  }

  /** @param {Table} table */
  #read(table) {
    const rows = this.#next();
    const isFresh = rows !== table.rows;
    if (isFresh) {
      table.values = new Float64Array(rows * table.lanes.length);
      table.changes = new Float64Array(table.values.length);
    }
    [table.rows, table.step] = [rows, this.step];
    const { values, changes, lanes } = table;
    let zeros = 0;
    for (let lane = 0; lane < lanes.length; lane++) {
      const isSmooth = lanes[lane].smooth && !isFresh;
      if (!isSmooth && zeros >= rows) {
        zeros -= rows;
        continue;
      }
      for (let cell = lane * rows; cell < (lane + 1) * rows; cell++) {
        let residual = 0;
        if (zeros > 0) {
          zeros--;
        } else {
          const code = this.#next();
          if (code === RUN) zeros = this.#next() - 1;
          else residual = code % 2 === 1 ? (code - 1) / 2 : -code / 2;
        }
        values[cell] += isSmooth ? (changes[cell] += residual) : residual;
      }
    }
  }

  /** Seven bits a byte, lowest first. Shifts would stop at 32 bits. */
  #next() {
    let byte = this.#bytes[this.#at++];
    let value = byte & 0x7f;
    for (let weight = 0x80; byte >= 0x80; weight *= 0x80) {
      byte = this.#bytes[this.#at++];
      value += (byte & 0x7f) * weight;
    }
    return value;
  }
}
