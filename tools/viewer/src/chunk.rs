//! The one codec of a recording: tables of numbers, frame after frame. `page/chunk.js` reads it.
//!
//! Each number is rounded to its column's quantum, and what is stored is its difference from a prediction out of the
//! same cell in earlier frames. A chunk starts afresh, so it can be read, or dropped, by itself.

use std::collections::HashMap;

use serde::Serialize;
use serde_json::json;

use crate::page::Record;

/// Stands for a number that is not finite. It keeps all sums exact in the page's doubles.
const NOT_FINITE: i64 = 1 << 49;
/// In the stream, this is followed by a count of cells that are as predicted. Any other number is one cell's.
const RUN: u64 = 0;
/// Fewer zeros than this deflate better one by one.
const SHORTEST_RUN: u64 = 12;
const LARGEST: f64 = (NOT_FINITE - 1) as f64;

/// One or more numbers of each row of a table.
#[derive(Debug, Clone, Copy, Serialize)]
pub(crate) struct Column {
    name: &'static str,
    width: usize,
    quantum: f64,
    /// Whether it is expected to go on changing as it did, rather than to stay as it is.
    smooth: bool,
}

impl Column {
    /// Numbers that move steadily, such as a position, kept to the nearest multiple of `quantum`.
    pub const fn smooth(name: &'static str, width: usize, quantum: f64) -> Self {
        Self { name, width, quantum, smooth: true }
    }

    /// Numbers that jump or seldom change.
    pub const fn stepped(name: &'static str, width: usize, quantum: f64) -> Self {
        Self { name, width, quantum, smooth: false }
    }

    /// A whole number, such as one from [`Chunk::text`].
    pub const fn whole(name: &'static str) -> Self {
        Self::stepped(name, 1, 1.0)
    }
}

/// The cells of a table, row after row.
#[derive(Default)]
pub(crate) struct Rows(Vec<f64>);

impl Rows {
    pub fn number(&mut self, value: impl Into<f64>) -> &mut Self {
        self.0.push(value.into());
        self
    }

    pub fn numbers<const N: usize>(&mut self, values: impl Into<[f32; N]>) -> &mut Self {
        self.0.extend(values.into().map(f64::from));
        self
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

#[derive(Serialize)]
struct Table {
    name: String,
    columns: Vec<Column>,
    /// Each cell's last value and last change, in quanta, column after column.
    #[serde(skip)]
    history: Vec<(i64, i64)>,
    #[serde(skip)]
    has_had_rows: bool,
}

pub(crate) struct Chunk {
    first_step: u64,
    frames: u64,
    tables: Vec<Table>,
    texts: Vec<String>,
    text_numbers: HashMap<String, u32>,
    bytes: Vec<u8>,
}

impl Chunk {
    pub fn new(first_step: u64) -> Self {
        let (tables, texts, text_numbers, bytes) = Default::default();
        Self { first_step, frames: 0, tables, texts, text_numbers, bytes }
    }

    /// The frames that have ended.
    pub fn frames(&self) -> u64 {
        self.frames
    }

    /// The number that stands for a text in this chunk's tables.
    pub fn text(&mut self, text: &str) -> u32 {
        self.text_numbers.get(text).copied().unwrap_or_else(|| {
            let number = self.texts.len() as u32;
            self.texts.push(text.to_owned());
            self.text_numbers.insert(text.to_owned(), number);
            number
        })
    }

    /// Adds a table to the frame. A name must always come with the same columns.
    pub fn table(&mut self, name: &str, columns: &[Column], Rows(cells): &Rows) {
        let index = self.tables.iter().position(|table| table.name == name).unwrap_or_else(|| {
            self.tables.push(Table {
                name: name.to_owned(),
                columns: columns.to_vec(),
                history: Vec::new(),
                has_had_rows: false,
            });
            self.tables.len() - 1
        });
        let width: usize = columns.iter().map(|column| column.width).sum();
        assert!(cells.len().is_multiple_of(width), "table `{name}` has {} cells for rows of {width}", cells.len());
        self.tables[index].has_had_rows |= !cells.is_empty();
        let (rows, history) = (cells.len() / width, &mut self.tables[index].history);
        put(&mut self.bytes, index as u64 + 1);
        put(&mut self.bytes, rows as u64);

        let is_fresh = history.len() != cells.len();
        if is_fresh {
            *history = vec![(0, 0); cells.len()];
        }
        let lanes = columns.iter().flat_map(|column| std::iter::repeat_n(column, column.width));
        let mut zeros = 0;
        for (lane, (column, history)) in lanes.zip(history.chunks_mut(rows.max(1))).enumerate() {
            for (cell, (last, change)) in cells[lane..].iter().step_by(width).zip(history) {
                let value = quantise(*cell, column.quantum);
                match value - (*last + *change) {
                    0 => zeros += 1,
                    residual => {
                        put_zeros(&mut self.bytes, std::mem::take(&mut zeros));
                        put(&mut self.bytes, zigzag(residual) + 1);
                    }
                }
                *change = if column.smooth && !is_fresh { value - *last } else { 0 };
                *last = value;
            }
        }
        put_zeros(&mut self.bytes, zeros);
    }

    pub fn filled_tables(&self) -> impl Iterator<Item = &str> {
        self.tables.iter().filter(|table| table.has_had_rows).map(|table| table.name.as_str())
    }

    pub fn end_frame(&mut self) {
        put(&mut self.bytes, 0);
        self.frames += 1;
    }

    /// Gives the frames so far as a record, and goes on as the next chunk.
    pub fn take(&mut self, kind: &'static str) -> Record {
        let steps = self.first_step..self.first_step + self.frames;
        let Self { tables, texts, bytes, .. } = std::mem::replace(self, Self::new(steps.end));
        Record { kind, steps, header: json!({ "tables": tables, "texts": texts }), bytes }
    }
}

fn quantise(value: f64, quantum: f64) -> i64 {
    if value.is_finite() { (value / quantum).round().clamp(-LARGEST, LARGEST) as i64 } else { NOT_FINITE }
}

/// 0, -1, 1, -2 and so on become 0, 1, 2, 3.
fn zigzag(value: i64) -> u64 {
    ((value << 1) ^ (value >> 63)) as u64
}

fn put_zeros(bytes: &mut Vec<u8>, count: u64) {
    if count < SHORTEST_RUN {
        (0..count).for_each(|_| put(bytes, zigzag(0) + 1));
    } else {
        put(bytes, RUN);
        put(bytes, count);
    }
}

/// Seven bits a byte, lowest first. The high bit says that more follow.
fn put(bytes: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
}
