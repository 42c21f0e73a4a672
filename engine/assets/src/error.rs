use std::fmt::Display;

/// Why a file could not be imported or exported.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file is missing, unreadable or too large.
    #[error("{file}: cannot read it: {cause}")]
    Read {
        /// The file's path.
        file: String,
        /// What the operating system said.
        cause: std::io::Error,
    },
    /// The file is of no format that can be imported.
    #[error("{file}: not a model that can be imported: expected glTF 2.0 (.gltf, .glb), FBX, BVH or OBJ")]
    UnknownFormat {
        /// The file's path or name.
        file: String,
    },
    /// The file breaks its format's rules, exceeds a limit or needs something that is not supported.
    #[error("{file}: {place}: {cause}")]
    Invalid {
        /// The file's path or name.
        file: String,
        /// A line, or a path into the document such as `meshes[0].primitives[1]`.
        place: String,
        /// What is wrong there.
        cause: String,
    },
    /// The model cannot be written as glTF.
    #[error("cannot export the model: {0}")]
    Export(String),
}

impl Error {
    pub(crate) fn export(cause: impl Display) -> Self {
        Self::Export(cause.to_string())
    }
}

/// Something wrong in a file whose name is added later.
#[derive(Debug, thiserror::Error)]
#[error("{place}: {cause}")]
pub(crate) struct Fault {
    place: String,
    cause: String,
}

pub(crate) type Outcome<T> = Result<T, Fault>;

impl Fault {
    pub(crate) fn new(place: impl Display, cause: impl Display) -> Self {
        Self { place: place.to_string(), cause: cause.to_string() }
    }

    /// Adds the place that referred to the faulty one.
    pub(crate) fn via(self, outer: impl Display) -> Self {
        Self { place: format!("{outer} -> {}", self.place), ..self }
    }

    pub(crate) fn in_file(self, file: &str) -> Error {
        Error::Invalid { file: file.to_owned(), place: self.place, cause: self.cause }
    }
}

/// Returns a [`Fault`] at a place, with a formatted cause, unless a condition holds.
macro_rules! ensure {
    ($condition:expr, $place:expr, $($cause:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error::Fault::new($place, format_args!($($cause)+)));
        }
    };
}
pub(crate) use ensure;
