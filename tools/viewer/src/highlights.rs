//! A run's worst events, and the frames around them, which wait on disk until the end shows that they are the worst.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Seek, Write};
use std::ops::Range;

use serde::Serialize;

use crate::page::Record;

/// How many are kept for each measure.
const EVENTS_PER_MEASURE: usize = 3;
/// The steps kept before and after each. Events that are nearer than twice this are one event.
const MARGIN: u64 = 30;

#[derive(Serialize)]
pub(crate) struct Event {
    measure: &'static str,
    step: u64,
    value: f64,
}

#[derive(Default)]
pub(crate) struct Highlights {
    events: Vec<Event>,
    /// The last two chunks that were not written, since the next event may need them.
    recent: Vec<Record>,
    /// Finished elements, by their first step and the step after their last.
    spooled: BTreeMap<(u64, u64), File>,
}

impl Highlights {
    /// Says whether the step is among the worst so far.
    pub fn consider(&mut self, measure: &'static str, step: u64, value: f64) -> bool {
        let value = if value.is_nan() { f64::INFINITY } else { value };
        let rivals: Vec<usize> = (0..self.events.len()).filter(|&at| self.events[at].measure == measure).collect();
        let same = rivals.iter().copied().find(|&at| step - self.events[at].step < 2 * MARGIN);
        let mildest = rivals.iter().copied().min_by(|&a, &b| self.events[a].value.total_cmp(&self.events[b].value));
        let event = Event { measure, step, value };
        match same.or(mildest.filter(|_| rivals.len() == EVENTS_PER_MEASURE)) {
            Some(rival) if value > self.events[rival].value => self.events[rival] = event,
            None if value > 0.0 => self.events.push(event),
            _ => return false,
        }
        true
    }

    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// Takes a chunk that is to be in the page only if an event or the end of the run is near it.
    pub fn offer(&mut self, chunk: Record) -> io::Result<()> {
        let events = &self.events;
        let is_wanted = |steps: &Range<u64>| {
            events.iter().any(|at| steps.start <= at.step + MARGIN && at.step < steps.end + MARGIN)
        };
        self.spooled.retain(|&(start, end), _| is_wanted(&(start..end)));
        self.recent.push(chunk);
        if self.recent.len() > 2 {
            let oldest = self.recent.remove(0);
            if is_wanted(&oldest.steps) {
                let mut file = tempfile::tempfile()?;
                oldest.write(&mut file)?;
                self.spooled.insert((oldest.steps.start, oldest.steps.end), file);
            }
        }
        Ok(())
    }

    /// Writes the chunks around the events, and the last ones.
    pub fn write(&mut self, out: &mut dyn Write) -> io::Result<()> {
        for file in self.spooled.values_mut() {
            file.rewind()?;
            io::copy(file, out)?;
        }
        self.recent.iter().try_for_each(|chunk| chunk.write(out).map(drop))
    }
}
