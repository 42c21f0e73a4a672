//! Files that appear whole or not at all.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

use crate::Error;

/// Writes a file that appears whole or not at all.
pub fn write_file(path: impl AsRef<Path>, bytes: &[u8]) -> Result<(), Error> {
    let mut file = AtomicFile::create(path.as_ref())?;
    file.write_all(bytes).map_err(Error::writing(path.as_ref()))?;
    file.commit()
}

/// Writes beside the destination, and takes its place only at [`commit`](Self::commit). On Linux the draft has no name
/// until then, so even a process that is killed leaves nothing behind.
pub(crate) struct AtomicFile {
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
        if path.exists() && !path.is_file() {
            return File::options().write(true).open(path).map(Self::Direct);
        }
        // A link keeps pointing at the file that it names.
        AtomicWriteFile::open(path.canonicalize().or_else(|_| std::path::absolute(path))?).map(Self::Draft)
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Draft(draft) => draft.write(bytes),
            Self::Direct(file) => file.write(bytes),
        }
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

/// A CSV file with a header.
pub(crate) struct Table {
    path: PathBuf,
    writer: csv::Writer<AtomicFile>,
}

impl Table {
    pub fn create(path: &Path, header: &[&str]) -> Result<Self, Error> {
        let writer = csv::WriterBuilder::new().has_headers(false).from_writer(AtomicFile::create(path)?);
        let mut table = Self { path: path.to_owned(), writer };
        table.row(header)?;
        Ok(table)
    }

    pub fn row(&mut self, row: impl serde::Serialize) -> Result<(), Error> {
        self.writer.serialize(row).map_err(|error| Error::writing(&self.path)(error.into()))
    }

    pub fn commit(self) -> Result<(), Error> {
        self.writer.into_inner().map_err(|error| Error::writing(&self.path)(error.into_error()))?.commit()
    }
}
