//! Buffers and buffer views, each loaded when it is first needed, so that those of images never are.

use std::borrow::Cow;
use std::cell::OnceCell;

use data_url::DataUrl;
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
    /// By buffer view.
    draco_meshes: Vec<OnceCell<Box<draco_core::Mesh>>>,
}

fn cached<T>(cell: &OnceCell<T>, load: impl FnOnce() -> Outcome<T>) -> Outcome<&T> {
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
            draco_meshes: document.buffer_views.iter().map(|_| OnceCell::new()).collect(),
        }
    }

    pub(super) fn draco_mesh(&self, view: usize) -> Outcome<&draco_core::Mesh> {
        let (packed, _) = self.view(view)?;
        let decode = || super::draco::decode(packed, &self.budget, &format!("bufferViews[{view}]")).map(Box::new);
        Ok(cached(&self.draco_meshes[view], decode)?)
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
            (Some(uri), _) => cached(&self.buffers[index], || self.fetch(uri, &place))?.as_slice(),
            (None, Some(chunk)) if index == 0 => chunk,
            (None, _) => return Err(Fault::new(place, "it has no uri and is not the binary chunk of a .glb file")),
        };
        let claimed = buffer.byte_length;
        ensure!(bytes.len() >= claimed, place, "its data is truncated: {} bytes of {claimed}", bytes.len());
        Ok(&bytes[..claimed])
    }

    pub(super) fn fetch(&self, uri: &str, place: &str) -> Outcome<Vec<u8>> {
        match scheme_of(uri) {
            Some(scheme) if scheme.eq_ignore_ascii_case("data") => {
                let damaged =
                    |cause: &dyn std::fmt::Display| Fault::new(place, format_args!("its data URI is damaged: {cause}"));
                let uri = DataUrl::process(uri).map_err(|error| damaged(&error))?;
                Ok(uri.decode_to_vec().map_err(|error| damaged(&error))?.0)
            }
            Some(scheme) => {
                Err(Fault::new(place, format_args!("`{scheme}:` URIs are not read; use a relative path or a data URI")))
            }
            None => {
                // Some exporters write file names without encoding them, so a `%` may be literal.
                let decoded = unescaped(uri);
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
pub(super) fn scheme_of(uri: &str) -> Option<&str> {
    let (text, _) = uri.split_once(':')?;
    (text.len() > 1 && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte))).then_some(text)
}

pub(super) fn unescaped(uri: &str) -> Cow<'_, str> {
    percent_decode_str(uri).decode_utf8_lossy()
}
