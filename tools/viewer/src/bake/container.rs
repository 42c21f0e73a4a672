//! The animation's samplers, and the binary file around the document.

use std::io::{self, BufWriter, Write};

use serde_json::{Value, json};

use super::document::Document;
use super::spool::Spool;

const FLOAT: u32 = 5126;
const NUMBER_BYTES: usize = size_of::<f32>();
const GLB_VERSION: u32 = 2;
const FILE_HEADER_BYTES: usize = 12;
const CHUNK_HEADER_BYTES: usize = 8;

/// A length, as the format stores it.
pub(super) fn length(bytes: usize) -> io::Result<[u8; 4]> {
    let too_long = |_| io::Error::other("it exceeds glTF's limit of 4 GiB; record fewer steps");
    u32::try_from(bytes).map(u32::to_le_bytes).map_err(too_long)
}

pub(super) fn write(mut document: Document, spool: &Spool, hz: f64, out: &mut dyn Write) -> io::Result<()> {
    for channel in &spool.channels {
        document.list("nodes")[channel.node][channel.path] = json!(spool.first(channel));
    }
    let is_animated = spool.varying().next().is_some();
    let times = (0..if is_animated { spool.frames } else { 0 }).map(|frame| (frame as f64 / hz) as f32);
    let buffer_bytes = match times.clone().next_back() {
        Some(end) => describe_animation(&mut document, spool, end),
        None => document.buffer.len(),
    };
    if buffer_bytes > 0 {
        document.push("buffers", json!({ "byteLength": buffer_bytes }));
    }
    let mut text = document.text().into_bytes();
    text.resize(text.len().next_multiple_of(NUMBER_BYTES), b' ');
    let chunks = [text.len(), buffer_bytes].into_iter().filter(|&bytes| bytes > 0);
    let total = FILE_HEADER_BYTES + chunks.map(|bytes| CHUNK_HEADER_BYTES + bytes).sum::<usize>();

    let mut out = BufWriter::new(out);
    out.write_all([*b"glTF", GLB_VERSION.to_le_bytes(), length(total)?, length(text.len())?, *b"JSON"].as_flattened())?;
    out.write_all(&text)?;
    if buffer_bytes > 0 {
        out.write_all([length(buffer_bytes)?, *b"BIN\0"].as_flattened())?;
        out.write_all(&document.buffer)?;
        times.into_iter().try_for_each(|time| out.write_all(&time.to_le_bytes()))?;
        spool.varying().try_for_each(|channel| spool.copy(channel, &mut out))?;
    }
    out.flush()
}

/// Places the times and then each channel's keys after the meshes, and gives the length of the whole buffer.
fn describe_animation(document: &mut Document, spool: &Spool, end_seconds: f32) -> usize {
    let mut end = document.buffer.len();
    let mut add_accessor = |bytes: usize, width: usize, mut accessor: Value| {
        let view = document.push("bufferViews", json!({ "buffer": 0, "byteOffset": end, "byteLength": bytes }));
        end += bytes;
        accessor["bufferView"] = json!(view);
        accessor["componentType"] = json!(FLOAT);
        accessor["count"] = json!(bytes / NUMBER_BYTES / width);
        accessor["type"] = if width == 1 { json!("SCALAR") } else { json!(format!("VEC{width}")) };
        document.push("accessors", accessor)
    };
    let input = add_accessor(spool.frames * NUMBER_BYTES, 1, json!({ "min": [0], "max": [end_seconds] }));
    let (mut samplers, mut channels) = (Vec::new(), Vec::new());
    for channel in spool.varying() {
        let width = if channel.path == "weights" { 1 } else { channel.numbers.len() };
        channels.push(json!({ "sampler": samplers.len(), "target": { "node": channel.node, "path": channel.path } }));
        samplers.push(json!({ "input": input, "output": add_accessor(spool.bytes_of(channel), width, json!({})) }));
    }
    document.push("animations", json!({ "name": "recording", "samplers": samplers, "channels": channels }));
    end
}
