//! Keys on disk. They arrive frame by frame, and glTF wants them channel by channel, so they are turned in blocks.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;

const BLOCK_FRAMES: usize = 64;
const NUMBER_BYTES: usize = size_of::<f32>();
/// A channel whose numbers change by less than this gets no keys.
const UNNOTICED: f32 = 1e-6;

/// One property of one node.
pub(super) struct Channel {
    pub node: usize,
    pub path: &'static str,
    /// Its place in a frame.
    pub numbers: Range<usize>,
    pub varies: bool,
}

struct Block {
    start: u64,
    frames: usize,
    /// The numbers in each of its frames. Later channels did not exist yet.
    width: usize,
}

pub(super) struct Spool {
    pub channels: Vec<Channel>,
    pub frames: usize,
    /// Each channel's value in the first frame, and in the frame that is being set.
    first: Vec<f32>,
    current: Vec<f32>,
    waiting: Vec<Vec<f32>>,
    blocks: Vec<Block>,
    file: File,
}

impl Spool {
    pub fn new() -> io::Result<Self> {
        let (channels, first, current, waiting, blocks) = Default::default();
        Ok(Self { channels, frames: 0, first, current, waiting, blocks, file: tempfile::tempfile()? })
    }

    /// Adds a channel, which has `value` until it is set.
    pub fn add(&mut self, node: usize, path: &'static str, value: &[f32]) -> usize {
        let numbers = self.first.len()..self.first.len() + value.len();
        self.first.extend(value);
        self.current.extend(value);
        self.channels.push(Channel { node, path, numbers, varies: false });
        self.channels.len() - 1
    }

    pub fn get(&self, channel: usize) -> &[f32] {
        &self.current[self.channels[channel].numbers.clone()]
    }

    pub fn first(&self, channel: &Channel) -> &[f32] {
        &self.first[channel.numbers.clone()]
    }

    /// The format allows only finite numbers, so a channel holds its last good value.
    pub fn set(&mut self, channel: usize, value: &[f32]) {
        if value.iter().all(|number| number.is_finite()) {
            self.current[self.channels[channel].numbers.clone()].copy_from_slice(value);
        }
    }

    /// Makes the current value the one that the channel had in all earlier frames.
    pub fn backdate(&mut self, channel: usize) {
        let numbers = self.channels[channel].numbers.clone();
        self.first[numbers.clone()].copy_from_slice(&self.current[numbers]);
    }

    /// Makes the channel zero in all earlier frames.
    pub fn start_from_zero(&mut self, channel: usize) {
        self.first[self.channels[channel].numbers.clone()].fill(0.0);
    }

    pub fn end_frame(&mut self) -> io::Result<()> {
        for Channel { numbers, varies, .. } in &mut self.channels {
            *varies |= numbers.clone().any(|at| (self.current[at] - self.first[at]).abs() > UNNOTICED);
        }
        self.waiting.push(self.current.clone());
        self.frames += 1;
        if self.waiting.len() < BLOCK_FRAMES { Ok(()) } else { self.flush() }
    }

    pub fn flush(&mut self) -> io::Result<()> {
        let start = self.file.stream_position()?;
        let mut out = BufWriter::new(&self.file);
        for Channel { numbers, .. } in &self.channels {
            let values = self.waiting.iter().map(|frame| frame.get(numbers.clone()));
            for number in values.flat_map(|value| value.unwrap_or(&self.first[numbers.clone()])) {
                out.write_all(&number.to_le_bytes())?;
            }
        }
        self.blocks.push(Block { start, frames: self.waiting.len(), width: self.first.len() });
        self.waiting.clear();
        out.flush()
    }

    pub fn varying(&self) -> impl Iterator<Item = &Channel> {
        self.channels.iter().filter(|channel| channel.varies)
    }

    pub fn bytes_of(&self, channel: &Channel) -> usize {
        self.frames * channel.numbers.len() * NUMBER_BYTES
    }

    /// Writes all of a channel's keys, after the last [`flush`](Self::flush).
    pub fn copy(&self, channel: &Channel, out: &mut dyn Write) -> io::Result<()> {
        let first: Vec<u8> = self.first(channel).iter().flat_map(|number| number.to_le_bytes()).collect();
        for block in &self.blocks {
            let mut keys = first.repeat(block.frames);
            if channel.numbers.end <= block.width {
                let within = channel.numbers.start * block.frames * NUMBER_BYTES;
                (&self.file).seek(SeekFrom::Start(block.start + within as u64))?;
                (&self.file).read_exact(&mut keys)?;
            }
            out.write_all(&keys)?;
        }
        Ok(())
    }
}
