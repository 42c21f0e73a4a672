//! The `HIERARCHY` section: joints, their offsets and their channels.

use glam::Vec3;
use sinew_anim::Skeleton;

use super::words::Words;
use crate::error::Outcome;

const MAX_CHANNELS: usize = 6;

pub(super) struct Joint {
    pub name: String,
    pub parent: Option<usize>,
    pub offset: Vec3,
    pub channels: Vec<Channel>,
    /// The offset of its End Site, or zero.
    pub tip: Vec3,
}

#[derive(Clone, Copy)]
pub(super) struct Channel {
    pub is_rotation: bool,
    pub axis: usize,
    /// Which number of a frame it takes.
    pub column: usize,
}

/// Reads the joints in file order, up to and including the word `MOTION` if there is one.
pub(super) fn read(words: &mut Words) -> Outcome<Vec<Joint>> {
    words.expect("HIERARCHY")?;
    let (mut joints, mut columns) = (Vec::<Joint>::new(), 0);
    let mut open = None;
    loop {
        let word = words.next();
        match (word.map(str::to_ascii_uppercase).as_deref(), open) {
            (Some("ROOT"), None) | (Some("JOINT"), Some(_)) => {
                if joints.len() == Skeleton::MAX_JOINTS {
                    return Err(words.fault(format_args!("there are more than the limit of {} joints", joints.len())));
                }
                let name = read_name(words)?;
                joints.push(Joint { name, parent: open, offset: Vec3::ZERO, channels: Vec::new(), tip: Vec3::ZERO });
                open = Some(joints.len() - 1);
            }
            (Some("OFFSET"), Some(joint)) => joints[joint].offset = read_vector(words)?,
            (Some("CHANNELS"), Some(joint)) if joints[joint].channels.is_empty() => {
                joints[joint].channels = read_channels(words, columns)?;
                columns += joints[joint].channels.len();
            }
            (Some("END"), Some(joint)) => {
                read_name(words)?;
                words.expect("OFFSET")?;
                joints[joint].tip = read_vector(words)?;
                words.expect("}")?;
            }
            (Some("}"), Some(joint)) => open = joints[joint].parent,
            (Some("MOTION") | None, None) if !joints.is_empty() => return Ok(joints),
            (_, Some(_)) => return Err(words.unexpected("`OFFSET`, `CHANNELS`, `JOINT`, `End Site` or `}`", word)),
            (_, None) if joints.is_empty() => return Err(words.unexpected("`ROOT`", word)),
            (_, None) => return Err(words.unexpected("`MOTION`", word)),
        }
    }
}

/// Reads a name, which may hold spaces, and the brace after it.
fn read_name(words: &mut Words) -> Outcome<String> {
    let mut name = Vec::new();
    while words.peek() != Some("{") {
        let Some(word) = words.next_on_line() else { break };
        name.push(word);
    }
    words.expect("{")?;
    Ok(name.join(" "))
}

fn read_vector(words: &mut Words) -> Outcome<Vec3> {
    Ok(Vec3::new(words.number()? as f32, words.number()? as f32, words.number()? as f32))
}

fn read_channels(words: &mut Words, first_column: usize) -> Outcome<Vec<Channel>> {
    let word = words.next();
    let count = word.and_then(|word| word.parse::<usize>().ok()).filter(|&count| count <= MAX_CHANNELS);
    let count = count.ok_or_else(|| words.unexpected("a channel count from 0 to 6", word))?;
    let read_channel = |column| {
        let word = words.next();
        let (axis, is_rotation) = match word.unwrap_or_default().to_ascii_lowercase().as_bytes() {
            [axis @ b'x'..=b'z', kind @ ..] if kind == b"position" || kind == b"rotation" => {
                (usize::from(axis - b'x'), kind == b"rotation")
            }
            _ => return Err(words.unexpected("a channel such as `Xposition` or `Zrotation`", word)),
        };
        Ok(Channel { is_rotation, axis, column })
    };
    (first_column..first_column + count).map(read_channel).collect()
}
