//! A sweep's file, which is also its record of what is done.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use super::row::{OK, VERSION};
use super::{Row, Sweep, Trial};
use crate::Error;

/// The file that a sweep writes, one line a run, as CSV or JSON Lines. It takes each run exactly once.
pub struct Ledger {
    path: PathBuf,
    file: File,
    /// The grid's paths if the file is CSV.
    columns: Option<Vec<String>>,
    trials: Vec<Trial>,
    /// By id: `None` until the run is written, and then whether it was healthy.
    outcomes: BTreeMap<String, Option<bool>>,
}

impl Ledger {
    /// Opens a `.csv` or `.jsonl` file, and keeps the runs that it has. A line that was cut short is dropped.
    pub fn open(path: impl AsRef<Path>, sweep: &Sweep) -> Result<Self, Error> {
        let path = path.as_ref();
        let columns = match path.extension().map(|extension| extension.to_ascii_lowercase()) {
            Some(extension) if extension == "csv" => Some(sweep.grid.iter().map(|(path, _)| path.clone()).collect()),
            Some(extension) if extension == "jsonl" || extension == "ndjson" => None,
            _ => return Err(Error::Usage(format!("{}: a sweep's file must end in .csv or .jsonl", path.display()))),
        };
        let trials = sweep.trials()?;
        let file = File::options().read(true).write(true).create(true).truncate(false).open(path);
        let file = file.map_err(Error::writing(path))?;
        if matches!(file.try_lock(), Err(std::fs::TryLockError::WouldBlock)) {
            return Err(Error::Usage(format!("{}: another sweep is writing this file", path.display())));
        }
        let outcomes = trials.iter().map(|trial| (trial.id.clone(), None)).collect();
        let mut ledger = Self { path: path.to_owned(), file, columns, trials, outcomes };
        ledger.resume()?;
        Ok(ledger)
    }

    fn resume(&mut self) -> Result<(), Error> {
        let mut bytes = Vec::new();
        self.file.read_to_end(&mut bytes).map_err(Error::reading(&self.path))?;
        let whole = bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |newline| newline + 1);
        let header = self.columns.as_deref().map(|paths| csv_line(&Row::header(paths)));
        let opening = header.clone().unwrap_or_else(|| format!("{{\"version\":{VERSION},\"id\":\"run-").into_bytes());
        if !bytes.starts_with(&opening) && !opening.starts_with(&bytes) {
            return Err(self.foreign(1));
        }
        let lines = bytes[..whole].split_inclusive(|&byte| byte == b'\n').enumerate();
        for (index, line) in lines.skip(usize::from(header.is_some())) {
            let (id, status) = self.identify(line).ok_or_else(|| self.foreign(index + 1))?;
            match self.outcomes.get_mut(&id) {
                Some(outcome) => *outcome = Some(status == OK),
                None => return Err(self.foreign(index + 1)),
            }
        }
        let rewind = |file: &mut File| file.set_len(whole as u64).and_then(|()| file.seek(io::SeekFrom::End(0)));
        rewind(&mut self.file).map_err(Error::writing(&self.path))?;
        header.filter(|_| whole == 0).map_or(Ok(()), |header| self.append(&header))
    }

    fn identify(&self, line: &[u8]) -> Option<(String, String)> {
        let Some(paths) = &self.columns else {
            return serde_json::from_slice(line).ok().map(|row: Row| (row.id, row.status));
        };
        let record = csv::ReaderBuilder::new().has_headers(false).from_reader(line).into_records().next()?.ok()?;
        let header = Row::header(paths);
        let cell = |name| Some(record.get(header.iter().position(|column| column == name)?)?.to_owned());
        cell("id").zip(cell("status"))
    }

    fn foreign(&self, line: usize) -> Error {
        let cause = "this is not from the same scene, files, steps, seeds and grid; remove the file or name another";
        Error::Usage(format!("{}:{line}: {cause}", self.path.display()))
    }

    fn append(&mut self, line: &[u8]) -> Result<(), Error> {
        self.file.write_all(line).and_then(|()| self.file.sync_data()).map_err(Error::writing(&self.path))
    }

    /// Writes a run's row, unless the file has it.
    pub fn add(&mut self, row: &Row) -> Result<(), Error> {
        match self.outcomes.get(&row.id) {
            None => return Err(Error::Usage(format!("`{}` is not one of this sweep's runs", row.id))),
            Some(Some(_)) => return Ok(()),
            Some(None) => {}
        }
        let line = match &self.columns {
            Some(paths) => csv_line(&row.cells(paths)),
            None => (serde_json::to_string(row).expect("a row is plain data") + "\n").into_bytes(),
        };
        self.append(&line)?;
        self.outcomes.insert(row.id.clone(), Some(row.status == OK));
        Ok(())
    }

    /// How many runs the file has.
    pub fn done(&self) -> usize {
        self.outcomes.values().flatten().count()
    }

    /// The runs that it lacks.
    pub fn pending(&self) -> Vec<Trial> {
        self.with_outcome(None)
    }

    /// The runs that were unhealthy or could not be made.
    pub fn failed(&self) -> Vec<Trial> {
        self.with_outcome(Some(false))
    }

    fn with_outcome(&self, outcome: Option<bool>) -> Vec<Trial> {
        self.trials.iter().filter(|trial| self.outcomes[&trial.id] == outcome).cloned().collect()
    }
}

fn csv_line(cells: &[String]) -> Vec<u8> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(cells).expect("memory takes any record");
    writer.into_inner().expect("memory takes any record")
}
