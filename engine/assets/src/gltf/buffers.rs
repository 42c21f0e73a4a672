//! Buffers and buffer views, each loaded when it is first needed, so that those of images never are.

use std::cell::OnceCell;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use percent_encoding::percent_decode_str;

use super::schema::Document;
use super::{Resolver, item};
use crate::error::{Fault, Outcome, ensure};
use crate::limits::Budget;

/// A document with the data that it refers to.
pub(super) struct Source<'a> {
    pub document: &'a Document,
    pub budget: Budget,
    binary_chunk: Option<&'a [u8]>,
    resolver: Resolver<'a>,
    buffers: Vec<OnceCell<Vec<u8>>>,
    #[cfg(feature = "meshopt")]
    decompressed_views: Vec<OnceCell<Vec<u8>>>,
}

fn cached(cell: &OnceCell<Vec<u8>>, load: impl FnOnce() -> Outcome<Vec<u8>>) -> Outcome<&[u8]> {
    if let Some(bytes) = cell.get() {
        return Ok(bytes);
    }
    let bytes = load()?;
    Ok(cell.get_or_init(|| bytes))
}

impl<'a> Source<'a> {
    pub(super) fn new(
        document: &'a Document,
        binary_chunk: Option<&'a [u8]>,
        resolver: Resolver<'a>,
        budget: Budget,
    ) -> Self {
        Self {
            document,
            budget,
            binary_chunk,
            resolver,
            buffers: vec![OnceCell::new(); document.buffers.len()],
            #[cfg(feature = "meshopt")]
            decompressed_views: vec![OnceCell::new(); document.buffer_views.len()],
        }
    }

    /// The bytes of a buffer view, and its stride if it states one.
    pub(super) fn view(&self, index: usize) -> Outcome<(&[u8], Option<usize>)> {
        let view = item(&self.document.buffer_views, "bufferViews", index)?;
        let place = format!("bufferViews[{index}]");
        #[cfg(feature = "meshopt")]
        if let Some(compression) = &view.extensions.meshopt {
            let bytes = cached(&self.decompressed_views[index], || {
                let packed =
                    self.slice(compression.buffer, compression.byte_offset, compression.byte_length, &place)?;
                compression.decode(packed, view.byte_length, &self.budget, &place)
            })?;
            return Ok((bytes, view.byte_stride));
        }
        Ok((self.slice(view.buffer, view.byte_offset, view.byte_length, &place)?, view.byte_stride))
    }

    fn slice(&self, buffer: usize, offset: usize, length: usize, place: &str) -> Outcome<&[u8]> {
        let bytes = self.buffer(buffer).map_err(|fault| fault.via(place))?;
        bytes.get(offset..offset.saturating_add(length)).ok_or_else(|| {
            let size = bytes.len();
            Fault::new(place, format_args!("{length} bytes from byte {offset} do not fit in a buffer of {size}"))
        })
    }

    fn buffer(&self, index: usize) -> Outcome<&[u8]> {
        let buffer = item(&self.document.buffers, "buffers", index)?;
        let place = format!("buffers[{index}]");
        let bytes = match (&buffer.uri, self.binary_chunk) {
            (Some(uri), _) => cached(&self.buffers[index], || self.fetch(uri, &place))?,
            (None, Some(chunk)) if index == 0 => chunk,
            (None, _) => return Err(Fault::new(place, "it has no uri and is not the binary chunk of a .glb file")),
        };
        let claimed = buffer.byte_length;
        ensure!(bytes.len() >= claimed, place, "its data is truncated: {} bytes of {claimed}", bytes.len());
        Ok(&bytes[..claimed])
    }

    pub(super) fn fetch(&self, uri: &str, place: &str) -> Outcome<Vec<u8>> {
        let scheme = uri.split_once(':').filter(|(scheme, _)| is_scheme(scheme));
        match scheme {
            Some((scheme, rest)) if scheme.eq_ignore_ascii_case("data") => decode_data_uri(rest, place),
            Some((scheme, _)) => {
                Err(Fault::new(place, format_args!("`{scheme}:` URIs are not read; use a relative path or a data URI")))
            }
            None => {
                // Some exporters write file names without encoding them, so a `%` may be literal.
                let decoded = percent_decode_str(uri).decode_utf8_lossy();
                let bytes = (self.resolver)(&decoded).or_else(|error| match decoded == uri {
                    true => Err(error),
                    false => (self.resolver)(uri).map_err(|_| error),
                });
                let bytes =
                    bytes.map_err(|error| Fault::new(place, format_args!("cannot read `{decoded}`: {error}")))?;
                self.budget.add_external(bytes.len(), place)?;
                Ok(bytes)
            }
        }
    }
}

/// A single letter is a Windows drive.
fn is_scheme(text: &str) -> bool {
    text.len() > 1 && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte))
}

fn decode_data_uri(rest: &str, place: &str) -> Outcome<Vec<u8>> {
    let (media_type, payload) = rest.split_once(',').ok_or_else(|| Fault::new(place, "its data URI has no comma"))?;
    let mut payload: Vec<u8> = percent_decode_str(payload).collect();
    if !media_type.to_ascii_lowercase().ends_with(";base64") {
        return Ok(payload);
    }
    payload.retain(|byte| *byte != b'=' && !byte.is_ascii_whitespace());
    STANDARD_NO_PAD.decode(payload).map_err(|error| Fault::new(place, format_args!("its base64 is damaged: {error}")))
}
