//! The HTML file: the viewer's code, and then one inert element for each record.
//!
//! A record is a JSON header and bytes, deflated and in base64. So nothing from a user's files is ever markup.

use std::io::{self, Write};
use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde_json::{Map, Value, json};

/// The format of the records.
const VERSION: u32 = 1;
/// Higher levels take much longer and gain nothing on residuals.
const DEFLATE_LEVEL: u8 = 3;
const TEMPLATE: &str = include_str!("../page/index.html");
const STYLE: &str = include_str!("../page/style.css");
const MODULES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/modules.rs"));

pub(crate) struct Record {
    pub kind: &'static str,
    /// The steps that it covers, which the page can read without unpacking it.
    pub steps: Range<u64>,
    pub header: Value,
    pub bytes: Vec<u8>,
}

impl Record {
    /// Says how many bytes it wrote.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<usize> {
        let header = self.header.to_string();
        let payload = [&(header.len() as u32).to_le_bytes(), header.as_bytes(), &self.bytes].concat();
        let text = BASE64.encode(miniz_oxide::deflate::compress_to_vec(&payload, DEFLATE_LEVEL));
        let (kind, Range { start, end }) = (self.kind, &self.steps);
        writeln!(out, r#"<script type="text/plain" data-kind="{kind}" data-steps="{start} {end}">{text}</script>"#)?;
        Ok(text.len())
    }
}

/// Writes all that comes before the records. An import map holds the modules, so they stay as they are written.
pub(crate) fn write_head(out: &mut dyn Write) -> io::Result<()> {
    let import = |&(name, source): &(&str, &str)| {
        let labelled = format!("{source}//# sourceURL={name}.js");
        (format!("#{name}"), json!(format!("data:text/javascript;base64,{}", BASE64.encode(labelled))))
    };
    let imports: Map<String, Value> = MODULES.iter().map(import).collect();
    let head = TEMPLATE.replace("/* style */", STYLE).replace("{version}", &VERSION.to_string());
    out.write_all(head.replace("{imports}", &json!({ "imports": imports }).to_string()).as_bytes())
}
