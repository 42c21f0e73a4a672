//! Chooses among commands that come by several channels.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::error::require;
use crate::landmarks::{check_confidence, check_name};

/// A command is worth nothing at this age, in seconds. Speech recognition takes about half of it.
const LIFETIME: f32 = 3.0;
/// For this long after it wins, a command gives way only to its own channel or to a better one, in seconds.
const TENURE: f32 = 1.0;
const MIN_CONFIDENCE: f32 = 0.25;
const MAX_CHANNELS: usize = 16;
const MAX_PACE: f32 = 10.0;

/// A request that a character do something.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Command {
    /// How it came, such as `speech`.
    pub channel: String,
    /// One of the character's states, triggers or clips, or `stop`.
    pub action: String,
    /// From 0 to 1.
    pub confidence: f32,
    /// The seconds since the user gave it.
    pub age: f32,
    /// How fast to do it, where 1 is as animated.
    pub pace: f32,
    /// Which way to go, in radians to the left of straight ahead.
    pub direction: f32,
}

impl Command {
    /// A certain, new command, straight ahead at the usual pace.
    pub fn new(channel: impl Into<String>, action: impl Into<String>) -> Self {
        Self { channel: channel.into(), action: action.into(), confidence: 1.0, age: 0.0, pace: 1.0, direction: 0.0 }
    }

    /// Refuses values that are out of range.
    pub fn check(&self) -> Result<(), Error> {
        check_name(&self.channel)?;
        check_name(&self.action)?;
        check_confidence(self.confidence)?;
        require(self.age >= 0.0, "a command's age must be zero or more")?;
        require((0.0..=MAX_PACE).contains(&self.pace), "a command's pace must be from 0 to 10")?;
        require(self.direction.abs() <= std::f32::consts::TAU, "a command's direction must be within a full turn")
    }
}

/// Holds each channel's latest command, and lets one through at a time: the highest priority, and among equals the
/// most confidence, which falls with age.
///
/// ```
/// use sinew_live::{Arbiter, Command, Settings};
///
/// let mut arbiter = Arbiter::new(Settings::default().priorities);
/// arbiter.offer(Command::new("gesture", "wave"));
/// arbiter.offer(Command::new("speech", "run"));
/// assert_eq!(arbiter.advance(1.0 / 60.0).unwrap().action, "run");
/// assert_eq!(arbiter.advance(1.0 / 60.0), None);
/// ```
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Arbiter {
    priorities: BTreeMap<String, i32>,
    offers: BTreeMap<String, Command>,
    /// The last winner, and the seconds since it won.
    ruling: Option<(Command, f32)>,
}

impl Arbiter {
    /// An arbiter with each channel's priority. One that is not listed has 0.
    pub fn new(priorities: BTreeMap<String, i32>) -> Self {
        Self { priorities, offers: BTreeMap::new(), ruling: None }
    }

    /// Enters a command for the next choice. It is false for one that is invalid, too old or too doubtful.
    pub fn offer(&mut self, command: Command) -> bool {
        let has_room = self.offers.len() < MAX_CHANNELS || self.priorities.contains_key(&command.channel);
        let is_fit = command.check().is_ok() && command.confidence >= MIN_CONFIDENCE && command.age < LIFETIME;
        if has_room && is_fit {
            self.offers.insert(command.channel.clone(), command);
        }
        has_room && is_fit
    }

    fn rank(&self, command: &Command) -> (i32, f32) {
        (
            self.priorities.get(&command.channel).copied().unwrap_or(0),
            command.confidence * (1.0 - command.age / LIFETIME),
        )
    }

    /// The command to obey now, if any. Those that lose are dropped, so that none is obeyed late.
    pub fn advance(&mut self, seconds: f32) -> Option<Command> {
        let offers = std::mem::take(&mut self.offers).into_values();
        let may_rule = |offer: &Command| {
            let ruling = self.ruling.as_ref().map(|(command, _)| command);
            ruling.is_none_or(|ruling| ruling.channel == offer.channel || self.rank(offer) > self.rank(ruling))
        };
        let best =
            offers.filter(may_rule).reduce(|best, next| if self.rank(&next) > self.rank(&best) { next } else { best });
        if let Some(best) = &best {
            self.ruling = Some((best.clone(), 0.0));
        }
        if let Some((command, reign)) = &mut self.ruling {
            (command.age, *reign) = (command.age + seconds, *reign + seconds);
        }
        self.ruling.take_if(|(_, reign)| *reign >= TENURE);
        best
    }
}
