//! The `MOTION` section: one number for each channel in each frame.

use glam::{Quat, Vec3};
use sinew_core::math::rotation_about;

use super::hierarchy::Joint;
use super::words::Words;
use crate::error::{Fault, Outcome};

/// Position channels that leave the bones under this share of their length are offsets, not positions.
const COLLAPSED_SHARE: f32 = 0.25;
/// So are a root's, if they start within the first share of its offset from zero and stay under the second. The hips of
/// one who lies are higher than the first.
const START_SHARE: f32 = 0.05;
const JUMP_SHARE: f32 = 0.7;
/// That offset is a height if it puts the lowest joint within this share of it from zero.
const ANKLE_SHARE: f32 = 0.2;

#[derive(Default)]
pub(super) struct Motion {
    pub frame_count: usize,
    /// In seconds.
    pub frame_time: f64,
    columns: usize,
    values: Vec<f32>,
    /// Whether position channels add to the offsets of the bones, and to that of the root.
    positions_add: [bool; 2],
}

impl Motion {
    /// Reads as many frames as there are, since the stated count is often off.
    pub(super) fn read(words: &mut Words, joints: &[Joint]) -> Outcome<Self> {
        if words.peek().is_none() {
            return Ok(Self::default());
        }
        words.expect("Frames")?;
        let stated_frames = words.number()?;
        words.expect("Frame")?;
        words.expect("Time")?;
        let frame_time = words.number()?;
        let time_fault = words.fault(format_args!("the frame time must be positive, not {frame_time}"));

        let columns: usize = joints.iter().map(|joint| joint.channels.len()).sum();
        let values = read_frames(words, columns)?;
        let frame_count = values.len().checked_div(columns).unwrap_or(0);
        if frame_count == 0 && columns > 0 && stated_frames >= 1.0 {
            return Err(words.fault(format_args!("the file is truncated: it has none of its {stated_frames} frames")));
        }
        if frame_count > 1 && frame_time <= 0.0 {
            return Err(time_fault);
        }
        let mut motion = Self { frame_count, frame_time, columns, values, positions_add: [false; 2] };
        let collapses = motion.collapses(joints);
        motion.positions_add = [collapses, collapses || motion.starts_underground(joints)];
        Ok(motion)
    }

    /// Whether the bones that have position channels, as those place them, shrink to nearly nothing.
    fn collapses(&self, joints: &[Joint]) -> bool {
        let moved =
            |joint: &&Joint| joint.parent.is_some() && joint.channels.iter().any(|channel| !channel.is_rotation);
        let (mut stated, mut animated) = (0.0, 0.0);
        for joint in joints.iter().filter(moved) {
            // The median, so that a joint which carries the whole body's travel counts no more than a bone.
            let mut lengths: Vec<f32> =
                (0..self.frame_count).map(|frame| self.position(joint, frame).length()).collect();
            lengths.sort_unstable_by(f32::total_cmp);
            stated += joint.offset.length();
            animated += lengths.get(lengths.len() / 2).map_or(0.0, |length| length.min(joint.offset.length()));
        }
        animated < stated * COLLAPSED_SHARE
    }

    /// Whether a root whose offset is its height starts at about none, and never gets near that height.
    fn starts_underground(&self, joints: &[Joint]) -> bool {
        let (root, axis) = (&joints[0], joints[0].offset.abs().max_position());
        let mut heights: Vec<f32> = Vec::new();
        for joint in joints {
            heights.push(joint.parent.map_or(0.0, |parent| heights[parent]) + joint.offset[axis] / root.offset[axis]);
        }
        let stands = heights.into_iter().fold(1.0, f32::min).abs() < ANKLE_SHARE;
        let share = |frame: usize| self.position(root, frame)[axis] / root.offset[axis];
        stands
            && self.frame_count > 0
            && share(0).abs() < START_SHARE
            && (0..self.frame_count).all(|frame| share(frame) < JUMP_SHARE)
    }

    pub(super) fn position(&self, joint: &Joint, frame: usize) -> Vec3 {
        let mut position = joint.offset;
        for channel in joint.channels.iter().filter(|channel| !channel.is_rotation) {
            let base =
                if self.positions_add[usize::from(joint.parent.is_none())] { joint.offset[channel.axis] } else { 0.0 };
            position[channel.axis] = base + self.values[frame * self.columns + channel.column];
        }
        position
    }

    /// The channels turn the joint about its own axes, in the order in which they are listed.
    pub(super) fn rotation(&self, joint: &Joint, frame: usize) -> Quat {
        let turns = joint.channels.iter().filter(|channel| channel.is_rotation).map(|channel| {
            rotation_about(Vec3::AXES[channel.axis], self.values[frame * self.columns + channel.column].to_radians())
        });
        turns.fold(Quat::IDENTITY, |rotation, turn| rotation * turn)
    }
}

/// A frame may be wrapped over several lines, and a line may hold several whole frames.
fn read_frames(words: &mut Words, columns: usize) -> Outcome<Vec<f32>> {
    let mut values = Vec::new();
    // The line and index at which the last frame that began a line began, and how many numbers that line held.
    let (mut start_line, mut start, mut line_length) = (0, 0, 0);
    let mut line = 0;
    while let Some(word) = words.next() {
        if words.line() != line && values.len().is_multiple_of(columns) {
            (start_line, start, line_length) = (words.line(), values.len(), 0);
        }
        line = words.line();
        if line == start_line {
            line_length += 1;
        } else if values.len() - start >= columns {
            break;
        }
        values.push(words.parse(Some(word))? as f32);
    }
    if values.len().is_multiple_of(columns)
        && words.peek().is_none()
        && (line == start_line || values.len() - start == columns)
    {
        return Ok(values);
    }
    let truncated = if line == start_line && line_length < columns { "the file is truncated: " } else { "" };
    let cause = format_args!("{truncated}this frame has {line_length} numbers, but there are {columns} channels");
    Err(Fault::new(format_args!("line {start_line}"), cause))
}
