//! The messages under `/sinew`. Another version of one would get another address.

use glam::Vec3;
use rosc::{OscMessage, OscType};

use super::Message;
use super::arguments::Arguments;
use crate::{Command, Error, Landmark, Landmarks, Orientation, Space, Stamp};

pub(super) const ADDRESSES: [&str; 4] = [LANDMARKS, ORIENTATION, PARAMETER, COMMAND];
const LANDMARKS: &str = "/sinew/landmarks";
const ORIENTATION: &str = "/sinew/orientation";
const PARAMETER: &str = "/sinew/parameter";
const COMMAND: &str = "/sinew/command";

pub(super) fn read(address: &str, arguments: &mut Arguments<'_>) -> Result<Option<Message>, Error> {
    Ok(Some(match address {
        LANDMARKS => Message::Landmarks(read_landmarks(arguments)?),
        ORIENTATION => {
            let (stamp, bone) = (read_stamp(arguments)?, arguments.name()?.parse()?);
            Message::Orientation(Orientation::new(stamp, bone, arguments.rotation()?, arguments.finite_or(1.0)?)?)
        }
        PARAMETER => Message::Parameter(arguments.name()?.to_owned(), arguments.finite_or(1.0)?),
        COMMAND => {
            let command = Command {
                channel: arguments.name()?.to_owned(),
                action: arguments.name()?.to_owned(),
                confidence: arguments.finite_or(1.0)?,
                age: arguments.finite_or(0.0)?,
                pace: arguments.finite_or(1.0)?,
                direction: arguments.finite_or(0.0)?,
            };
            command.check()?;
            Message::Command(command)
        }
        _ => return Ok(None),
    }))
}

fn read_stamp(arguments: &mut Arguments<'_>) -> Result<Stamp, Error> {
    let (source, sequence) = (arguments.name()?, arguments.number()? as i64 as i32);
    Ok(Stamp::new(source, sequence, arguments.number()?).delayed(arguments.finite()?))
}

fn read_landmarks(arguments: &mut Arguments<'_>) -> Result<Landmarks, Error> {
    let (stamp, space) = (read_stamp(arguments)?, arguments.text()?.parse()?);
    let mut points = Vec::new();
    while !arguments.is_empty() {
        let mut next = || arguments.number().map(|value| value as f32);
        points.push(Landmark { position: Vec3::new(next()?, next()?, next()?), confidence: next()? });
    }
    Landmarks::new(stamp, space, points)
}

impl std::str::FromStr for Space {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        match name {
            "world" => Ok(Self::World),
            "body" => Ok(Self::Body),
            _ => Err(Error::Invalid(format!("a space is `world` or `body`, not `{name}`"))),
        }
    }
}

pub(super) fn message(address: &str, leading: Vec<OscType>, numbers: impl IntoIterator<Item = f32>) -> OscMessage {
    OscMessage {
        addr: address.to_owned(),
        args: leading.into_iter().chain(numbers.into_iter().map(OscType::Float)).collect(),
    }
}

pub(super) fn write(what: &Message) -> OscMessage {
    let stamped = |stamp: &Stamp, word: String| {
        vec![stamp.source.clone().into(), stamp.sequence.into(), stamp.time.into(), stamp.delay.into(), word.into()]
    };
    match what {
        Message::Landmarks(Landmarks { stamp, space, points }) => {
            let space = if *space == Space::World { "world" } else { "body" };
            let numbers = points.iter().flat_map(|point| point.position.extend(point.confidence).to_array());
            message(LANDMARKS, stamped(stamp, space.to_owned()), numbers)
        }
        Message::Orientation(Orientation { stamp, bone, turn, confidence }) => {
            message(ORIENTATION, stamped(stamp, bone.to_string()), turn.to_array().into_iter().chain([*confidence]))
        }
        Message::Parameter(name, value) => message(PARAMETER, vec![name.clone().into()], [*value]),
        Message::Command(Command { channel, action, confidence, age, pace, direction }) => message(
            COMMAND,
            vec![channel.clone().into(), action.clone().into()],
            [*confidence, *age, *pace, *direction],
        ),
        Message::Vmc(inner) => inner.write(),
    }
}
