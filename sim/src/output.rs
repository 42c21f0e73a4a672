//! Files that appear whole or not at all.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

use crate::Error;

/// Writes a file that appears whole or not at all.
pub fn write_file(path: impl AsRef<Path>, bytes: &[u8]) -> Result<(), Error> {
    AtomicFile::create(path.as_ref())?.commit_with(bytes)
}

/// Puts files in their places once all are on the disk, so that one that finds no room costs none of the old ones.
pub(crate) fn commit_all(mut files: Vec<AtomicFile>) -> Result<(), Error> {
    for file in &mut files {
        file.sync().map_err(Error::writing(&file.path))?;
    }
    files.into_iter().try_for_each(AtomicFile::commit)
}

/// Writes beside the destination, and takes its place only when it is committed. On Linux the draft has no name
/// until then, so even a process that is killed leaves nothing behind.
pub struct AtomicFile {
    path: PathBuf,
    writer: BufWriter<Sink>,
}

enum Sink {
    Draft(AtomicWriteFile),
    /// A pipe or device, which must be written in place.
    Direct(File),
}

impl Sink {
    fn open(path: &Path) -> io::Result<Self> {
        check_name(path)?;
        if path.exists() && !path.is_file() {
            return File::options().write(true).open(path).map(Self::Direct);
        }
        // A link keeps pointing at the file that it names.
        AtomicWriteFile::open(path.canonicalize().or_else(|_| std::path::absolute(path))?).map(Self::Draft)
    }
}

/// Refuses a name by which the user cannot have meant a file.
fn check_name(path: &Path) -> io::Result<()> {
    if path.as_os_str() == "-" {
        return Err(io::Error::other("`-` does not stand for standard output; name a file"));
    }
    // `file_name` looks past a closing `/` or `/.`.
    let text = path.as_os_str().as_encoded_bytes();
    if !path.file_name().is_some_and(|name| text.ends_with(name.as_encoded_bytes())) {
        return Err(io::Error::other("that names a folder, not a file"));
    }
    Ok(())
}

/// Marks an error as the output's own.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
struct OutputFault(io::Error);

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = match self {
            Self::Draft(draft) => draft.write(bytes),
            Self::Direct(file) => file.write(bytes),
        };
        written.map_err(|error| io::Error::new(error.kind(), OutputFault(error)))
    }

    /// Neither has a buffer.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl AtomicFile {
    /// Fails now, rather than after a long run, if the place cannot be written.
    pub fn create(path: &Path) -> Result<Self, Error> {
        Ok(Self { path: path.to_owned(), writer: BufWriter::new(Sink::open(path).map_err(Error::writing(path))?) })
    }

    /// Writes these bytes, and puts the file in its place.
    pub fn commit_with(mut self, bytes: &[u8]) -> Result<(), Error> {
        self.append(bytes)?;
        self.commit()
    }

    pub(crate) fn append(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.writer.write_all(bytes).map_err(Error::writing(&self.path))
    }

    /// Some file systems report a lack of room only now.
    fn sync(&mut self) -> io::Result<()> {
        self.writer.flush()?;
        match self.writer.get_ref() {
            Sink::Draft(draft) => draft.sync_all(),
            Sink::Direct(_) => Ok(()),
        }
    }

    /// Whether an error came from writing to one of these, for a writer that has other files too.
    pub fn is_source_of(error: &io::Error) -> bool {
        error.get_ref().is_some_and(|inner| inner.is::<OutputFault>())
    }

    /// Puts the file in its place.
    pub fn commit(self) -> Result<(), Error> {
        let failed = Error::writing(&self.path);
        match self.writer.into_inner().map_err(|error| failed(error.into_error()))? {
            Sink::Draft(draft) => draft.commit().map_err(failed),
            Sink::Direct(_) => Ok(()),
        }
    }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}
