//! A record of the packets that each step took, from which a run can be repeated.
//!
//! After [`HEADER`] come records of a step (`u64`), a length (`u32`) and a datagram, little-endian. An empty datagram
//! marks a step that was reached.

use std::io::{self, Write};

use crate::Error;
use crate::error::require;

const HEADER: &[u8] = b"sinew input 1\n";

/// Writes an input log.
pub struct LogWriter<W>(W);

impl<W: Write> LogWriter<W> {
    /// Starts a log.
    pub fn new(mut writer: W) -> io::Result<Self> {
        writer.write_all(HEADER).map(|()| Self(writer))
    }

    /// Records a datagram that came before a step. Steps must not go down.
    pub fn add(&mut self, step: u64, datagram: &[u8]) -> io::Result<()> {
        let length = u32::try_from(datagram.len()).map_err(io::Error::other)?;
        [&step.to_le_bytes()[..], &length.to_le_bytes(), datagram].iter().try_for_each(|part| self.0.write_all(part))
    }

    /// Records the run's last step, and gives the writer back.
    pub fn finish(mut self, last_step: u64) -> io::Result<W> {
        self.add(last_step, &[]).map(|()| self.0)
    }
}

/// An input log that has been read.
///
/// ```
/// let mut writer = sinew_live::LogWriter::new(Vec::new())?;
/// writer.add(3, b"/hi\0")?;
/// let log = sinew_live::InputLog::from_bytes(&writer.finish(10)?)?;
/// assert_eq!((log.before(3).count(), log.before(4).count(), log.last_step()), (1, 0, 10));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
pub struct InputLog(Vec<(u64, Vec<u8>)>);

impl InputLog {
    /// Reads a whole log.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let rest = bytes.strip_prefix(HEADER);
        let mut rest = rest.ok_or_else(|| Error::Invalid("this is not an input log of version 1".to_owned()))?;
        let mut records = Vec::new();
        while !rest.is_empty() {
            let cut = || Error::Invalid(format!("the input log is cut short at byte {}", bytes.len() - rest.len()));
            let (step, after) = rest.split_first_chunk().ok_or_else(cut)?;
            let (length, after) = after.split_first_chunk().ok_or_else(cut)?;
            let (datagram, after) = after.split_at_checked(u32::from_le_bytes(*length) as usize).ok_or_else(cut)?;
            records.push((u64::from_le_bytes(*step), datagram.to_vec()));
            rest = after;
        }
        require(records.is_sorted_by_key(|record| record.0), "the input log's steps are out of order")?;
        Ok(Self(records))
    }

    /// The datagrams that came before a step.
    pub fn before(&self, step: u64) -> impl Iterator<Item = &[u8]> {
        let records = self.0[self.0.partition_point(|record| record.0 < step)..].iter();
        records.take_while(move |record| record.0 == step).map(|record| &record.1[..]).filter(|bytes| !bytes.is_empty())
    }

    /// The last step of the run that was logged.
    pub fn last_step(&self) -> u64 {
        self.0.last().map_or(0, |record| record.0)
    }
}
