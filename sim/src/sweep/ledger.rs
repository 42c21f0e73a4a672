//! A sweep's file, which is also its record of what is done.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use super::row::{OK, VERSION};
use super::{Row, Sweep, Trial};
use crate::Error;

/// Spreadsheets put this at the start of the files that they save.
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
const OTHER_SWEEP: &str = "this is not from the same scene, files, steps, seeds and grid";
const NOT_A_ROW: &str = "this is not a row of a sweep";

/// The file that a sweep writes, one line a run, as CSV or JSON Lines. It takes each run exactly once.
pub struct Ledger {
    path: PathBuf,
    file: File,
    /// The grid's paths if the file is CSV.
    columns: Option<Vec<String>>,
    /// New lines end as the file's first does.
    line_ending: &'static str,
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
        let mut ledger = Self { path: path.to_owned(), file, columns, line_ending: "\n", trials, outcomes };
        ledger.resume()?;
        Ok(ledger)
    }

    fn resume(&mut self) -> Result<(), Error> {
        let mut bytes = Vec::new();
        self.file.read_to_end(&mut bytes).map_err(Error::reading(&self.path))?;
        let whole = bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |newline| newline + 1);
        let text = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&bytes);
        let mut lines = text.split_inclusive(|&byte| byte == b'\n').peekable();
        let first = lines.peek().copied().unwrap_or_default();
        self.check_opening(first)?;
        if first.ends_with(b"\r\n") {
            self.line_ending = "\r\n";
        }
        let header = self.columns.as_deref().map(|paths| csv_line(&Row::header(paths)));
        for (index, line) in lines.enumerate().skip(usize::from(header.is_some())) {
            if !line.ends_with(b"\n") || line.trim_ascii().is_empty() {
                continue;
            }
            let (id, status) = self.identify(line).ok_or_else(|| self.refusal(index + 1, NOT_A_ROW))?;
            match self.outcomes.get_mut(&id) {
                Some(outcome) => *outcome = Some(status == OK),
                None => return Err(self.refusal(index + 1, OTHER_SWEEP)),
            }
        }
        let rewind = |file: &mut File| file.set_len(whole as u64).and_then(|()| file.seek(io::SeekFrom::End(0)));
        rewind(&mut self.file).map_err(Error::writing(&self.path))?;
        header.filter(|_| whole == 0).map_or(Ok(()), |header| self.append(&header))
    }

    /// Refuses a first line, whole or cut short, that this sweep would not have written.
    fn check_opening(&self, line: &[u8]) -> Result<(), Error> {
        let is_start_of = |whole: &[u8]| !line.ends_with(b"\n") && whole.starts_with(line.trim_ascii_end());
        let Some(paths) = &self.columns else {
            let opening = format!("{{\"version\":{VERSION},\"id\":\"run-").into_bytes();
            let fits = line.starts_with(&opening) || is_start_of(&opening);
            return if fits { Ok(()) } else { Err(self.refusal(1, NOT_A_ROW)) };
        };
        let header = Row::header(paths);
        let is_header = line.ends_with(b"\n") && csv_cells(line).is_some_and(|cells| cells == header);
        if is_header || is_start_of(&csv_line(&header)) {
            return Ok(());
        }
        Err(self.refusal(1, &format!("this sweep's header, in UTF-8, would be `{}`", header.join(","))))
    }

    fn identify(&self, line: &[u8]) -> Option<(String, String)> {
        let Some(paths) = &self.columns else {
            return serde_json::from_slice(line).ok().map(|row: Row| (row.id, row.status));
        };
        let record = csv_cells(line)?;
        let header = Row::header(paths);
        let cell = |name| Some(record.get(header.iter().position(|column| column == name)?)?.to_owned());
        cell("id").zip(cell("status"))
    }

    fn refusal(&self, line: usize, cause: &str) -> Error {
        Error::Usage(format!("{}:{line}: {cause}; remove the file or name another", self.path.display()))
    }

    fn append(&mut self, line: &[u8]) -> Result<(), Error> {
        let ended = [line, self.line_ending.as_bytes()].concat();
        self.file.write_all(&ended).and_then(|()| self.file.sync_data()).map_err(Error::writing(&self.path))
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
            None => serde_json::to_vec(row).expect("a row is plain data"),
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

fn csv_cells(line: &[u8]) -> Option<csv::StringRecord> {
    csv::ReaderBuilder::new().has_headers(false).from_reader(line).into_records().next()?.ok()
}

/// It has no line ending.
fn csv_line(cells: &[String]) -> Vec<u8> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(cells).expect("memory takes any record");
    let mut line = writer.into_inner().expect("memory takes any record");
    line.pop();
    line
}
