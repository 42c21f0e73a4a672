//! Reads the TOML files that users write.

use std::path::Path;

use serde::de::DeserializeOwned;

use crate::Error;

pub(crate) fn parse<T: DeserializeOwned>(name: &str, text: &str) -> Result<T, Error> {
    toml::from_str(text).map_err(|error| {
        let before = error.span().map_or(0, |span| span.start);
        let line = 1 + text.bytes().take(before).filter(|&byte| byte == b'\n').count();
        Error::File { file: format!("{name}:{line}"), cause: error.message().to_owned() }
    })
}

/// The file's name and text.
pub(crate) fn read(path: &Path) -> Result<(String, String), Error> {
    let file = path.display().to_string();
    match sinew_core::input::read_text(path) {
        Ok(text) => Ok((file, text)),
        Err(error) => Err(Error::File { file, cause: format!("cannot read it: {error}") }),
    }
}
