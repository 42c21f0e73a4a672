use std::fmt;
use std::path::{Path, PathBuf};

/// Why a scene could not be read or run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A scene or trace says something wrong.
    #[error("{place}: {cause}")]
    Input {
        /// Where it says so.
        place: Place,
        /// What is wrong.
        cause: String,
    },
    /// A file cannot be read or written.
    #[error("{}: cannot {verb}: {source}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// `read` or `write`.
        verb: &'static str,
        /// What the operating system said.
        source: std::io::Error,
    },
    /// The name is neither a file nor a built-in scene.
    #[error("there is no file or built-in scene `{name}`; {hint}")]
    UnknownScene {
        /// The name that was asked for.
        name: String,
        /// The nearest built-in scene, or all of them.
        hint: String,
    },
    /// A snapshot file cannot be used.
    #[error("{}: {cause}", path.display())]
    Snapshot {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// What was asked for cannot be done.
    #[error("{0}")]
    Usage(String),
    /// The engine refused something that no one place in the scene accounts for.
    #[error(transparent)]
    Engine(#[from] sinew::Error),
}

impl Error {
    pub(crate) fn reading(path: &Path) -> impl Fn(std::io::Error) -> Self {
        move |source| Self::File { path: path.to_owned(), verb: "read", source }
    }

    pub(crate) fn in_snapshot(path: &Path, cause: impl ToString) -> Self {
        Self::Snapshot { path: path.to_owned(), cause: cause.to_string() }
    }

    pub(crate) fn writing(path: &Path) -> impl Fn(std::io::Error) -> Self {
        move |source| Self::File { path: path.to_owned(), verb: "write", source }
    }
}

/// A place in a text file.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// The file's path, or a built-in scene's name.
    pub file: String,
    /// The line, from 1.
    pub line: usize,
    /// The character in the line, from 1.
    pub column: usize,
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// What is wrong at some place in a scene. It becomes an [`Error::Input`] once the text is at hand.
///
/// `Placed::fault` makes one at a value. `?` makes one of any error, at the key that is being read.
#[derive(Debug)]
pub struct Fault {
    /// Bytes from the start of the text.
    pub(crate) offset: Option<usize>,
    pub(crate) cause: String,
}

impl<E: std::error::Error> From<E> for Fault {
    fn from(error: E) -> Self {
        Self { offset: None, cause: error.to_string() }
    }
}

impl Fault {
    pub(crate) fn new(offset: usize, cause: impl fmt::Display) -> Self {
        Self { offset: Some(offset), cause: cause.to_string() }
    }

    /// Gives it a place, unless it has one.
    pub(crate) fn or_at(self, offset: usize) -> Self {
        Self { offset: self.offset.or(Some(offset)), ..self }
    }

    pub(crate) fn locate(self, file: &str, text: &str) -> Error {
        let before = &text[..text.floor_char_boundary(self.offset.unwrap_or(0))];
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        let line = before.matches('\n').count() + 1;
        let column = before[line_start..].chars().count() + 1;
        Error::Input { place: Place { file: file.to_owned(), line, column }, cause: self.cause }
    }
}

/// The end of a message about an unknown word, which names the nearest known one.
pub(crate) fn suggestion<'a>(unknown: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let unknown = unknown.to_lowercase();
    // Edits alone would prefer any short word to the one that the unknown word abbreviates.
    let likeness =
        |word: &str| strsim::normalized_damerau_levenshtein(&unknown, word) + strsim::jaro_winkler(&unknown, word);
    match known.into_iter().map(|word| (likeness(word), word)).max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((_, nearest)) => format!("did you mean `{nearest}`?"),
        None => "there are none".to_owned(),
    }
}
