//! Files that appear whole or not at all.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::Error;

/// Writes a file that appears whole or not at all.
pub fn write_file(path: impl AsRef<Path>, bytes: &[u8]) -> Result<(), Error> {
    let mut file = AtomicFile::create(path.as_ref())?;
    file.write_all(bytes).map_err(Error::writing(path.as_ref()))?;
    file.commit()
}

/// Writes beside the destination, and takes its place only at [`commit`](Self::commit).
pub(crate) struct AtomicFile {
    path: PathBuf,
    writer: BufWriter<File>,
    /// `None` for a pipe or device, which must be written in place.
    draft: Option<(TempPath, PathBuf)>,
}

impl AtomicFile {
    /// Fails now, rather than after a long run, if the place cannot be written.
    pub fn create(path: &Path) -> Result<Self, Error> {
        let (file, draft) = Self::open(path).map_err(Error::writing(path))?;
        Ok(Self { path: path.to_owned(), writer: BufWriter::new(file), draft })
    }

    fn open(path: &Path) -> io::Result<(File, Option<(TempPath, PathBuf)>)> {
        if path.exists() && !path.is_file() {
            return Ok((File::options().write(true).open(path)?, None));
        }
        // A link keeps pointing at the file that it names.
        let destination = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let folder = destination.parent().unwrap_or(&destination);
        // `create_new` gives the usual permissions, where a temporary file would be private.
        let draft = tempfile::Builder::new().prefix(".sinew-").make_in(folder, |draft| File::create_new(draft))?;
        let (file, draft) = draft.into_parts();
        Ok((file, Some((draft, destination))))
    }

    pub fn commit(self) -> Result<(), Error> {
        let failed = Error::writing(&self.path);
        let file = self.writer.into_inner().map_err(|error| failed(error.into_error()))?;
        let Some((draft, destination)) = self.draft else { return Ok(()) };
        file.sync_all().map_err(&failed)?;
        draft.persist(destination).map_err(|error| failed(error.error))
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
