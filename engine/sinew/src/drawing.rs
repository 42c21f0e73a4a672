//! Where entities are drawn: between their last two poses, less what remains of a correction's jump.
//!
//! None of this feeds back into the simulation.

use hecs::{Entity, World};
use sinew_core::glam::{Quat, Vec3};
use sinew_core::{Isometry, Transform, math};

use crate::registry::{Registry, Slot};

/// A correction that is smaller than this, in metres and about as many half-radians, is over.
const UNSEEN: f32 = 1e-4;

#[derive(Debug, Clone, Copy, Default)]
struct Track {
    previous: Isometry,
    current: Isometry,
    /// The last step in which it moved from `previous` to `current`.
    moved_in: Option<u64>,
    /// Whether it is in `Drawing::unsettled`.
    listed: bool,
}

#[derive(Debug, Clone, Copy, Default)]
struct Correction {
    /// The pose before a rollback, until the replay has caught up.
    predicted: Option<Isometry>,
    /// What is added to the position, and the turn that follows the rotation.
    offset: Option<(Vec3, Quat)>,
}

#[derive(Default)]
pub(crate) struct Drawing {
    tracks: Vec<Track>,
    corrections: Vec<Correction>,
    /// The entities that are drawn somewhere other than in the last frame.
    unsettled: Vec<Slot>,
    /// Those whose `Transform` is behind.
    unwritten: Vec<Slot>,
    /// The seconds in which half of a jump is drawn away; zero for no smoothing.
    pub half_life: f32,
    /// Of the latest frame.
    pub moved: Vec<Entity>,
    pub blend: f32,
}

impl Drawing {
    #[inline]
    fn touch(&mut self, slot: Slot) {
        if !std::mem::replace(&mut self.tracks[slot].listed, true) {
            self.unsettled.push(slot);
        }
        self.unwritten.push(slot);
    }

    /// Makes room for a new entity, and forgets the one that had its slot.
    pub fn reserve(&mut self, slot: Slot) {
        self.tracks.resize(self.tracks.len().max(slot + 1), Track::default());
        self.corrections.resize(self.tracks.len(), Correction::default());
        self.tracks[slot].moved_in = None;
        self.corrections[slot] = Correction::default();
    }

    /// Puts an entity somewhere with no motion to draw.
    pub fn place(&mut self, slot: Slot, pose: Isometry) {
        self.tracks[slot] = Track { previous: pose, current: pose, moved_in: None, ..self.tracks[slot] };
        self.corrections[slot] = Correction::default();
        self.touch(slot);
    }

    /// Takes an entity's pose at the end of `step`.
    #[inline]
    pub fn advance(&mut self, slot: Slot, pose: Isometry, step: u64) {
        let track = &mut self.tracks[slot];
        (track.previous, track.current, track.moved_in) = (track.current, pose, Some(step));
        self.touch(slot);
    }

    /// Moves an entity in the simulation while it goes on being drawn where it was, if smoothing is on.
    pub fn correct(&mut self, slot: Slot, pose: Isometry) {
        if self.half_life == 0.0 {
            return self.place(slot, pose);
        }
        let before = self.tracks[slot].current;
        let track = &mut self.tracks[slot];
        track.previous.position += pose.position - before.position;
        track.previous.rotation = (pose.rotation * before.rotation.conjugate() * track.previous.rotation).normalize();
        track.current = pose;
        // During a replay, the jump is measured at its end.
        if self.corrections[slot].predicted.is_none() {
            self.hide_jump(slot, before);
        }
        self.touch(slot);
    }

    fn hide_jump(&mut self, slot: Slot, from: Isometry) {
        let to = self.tracks[slot].current;
        if from != to {
            let (shift, turn) = self.corrections[slot].offset.get_or_insert_default();
            *shift += from.position - to.position;
            *turn = (*turn * from.rotation * to.rotation.conjugate()).normalize();
            self.touch(slot);
        }
    }

    /// Takes an entity to a restored pose, and remembers where it was for [`catch_up`](Self::catch_up).
    pub fn rewind(&mut self, slot: Slot, pose: Isometry) {
        let track = &mut self.tracks[slot];
        if self.half_life > 0.0 {
            self.corrections[slot].predicted.get_or_insert(track.current);
        }
        let was_elsewhere = track.current != pose;
        (track.previous, track.current, track.moved_in) = (pose, pose, None);
        if was_elsewhere {
            self.touch(slot);
        }
    }

    /// Ends a replay: what it changed is smoothed from here on.
    pub fn catch_up(&mut self) {
        for slot in 0..self.corrections.len() {
            if let Some(predicted) = self.corrections[slot].predicted.take() {
                self.hide_jump(slot, predicted);
            }
        }
    }

    pub fn shift_origin(&mut self, origin: Vec3) {
        for slot in 0..self.tracks.len() {
            self.tracks[slot].previous.position -= origin;
            self.corrections[slot].predicted.iter_mut().for_each(|pose| pose.position -= origin);
        }
    }

    /// Sets the current pose and leaves the motion that is being drawn alone.
    pub fn restate(&mut self, slot: Slot, pose: Isometry) {
        self.tracks[slot].current = pose;
        self.touch(slot);
    }

    /// Brings the `Transform` of each entity that has moved up to date. Its scale stays the game's.
    pub fn write_transforms(&mut self, world: &mut World, registry: &Registry) {
        for slot in self.unwritten.drain(..) {
            if let Ok(transform) = world.query_one_mut::<&mut Transform>(registry.entity(slot)) {
                Isometry { position: transform.position, rotation: transform.rotation } = self.tracks[slot].current;
            }
        }
    }

    /// Begins a frame `seconds` after the last, at `blend` of the way through `step`.
    pub fn begin_frame(&mut self, registry: &Registry, step: u64, blend: f32, seconds: f32) {
        let remaining = if self.half_life > 0.0 { math::pow(0.5, seconds / self.half_life) } else { 0.0 };
        self.blend = blend;
        self.moved.clear();
        self.unsettled.retain(|&slot| {
            let (track, offset) = (&mut self.tracks[slot], &mut self.corrections[slot].offset);
            if let Some((shift, turn)) = *offset {
                let (shift, turn) = (shift * remaining, math::slerp(Quat::IDENTITY, turn, remaining));
                *offset = (shift.length() + turn.xyz().length() > UNSEEN).then_some((shift, turn));
            }
            let is_drawn = registry.record(slot).has_pose();
            self.moved.extend(is_drawn.then_some(registry.entity(slot)));
            track.listed = is_drawn && (track.moved_in == Some(step) || offset.is_some());
            track.listed
        });
    }

    pub fn drawn(&self, slot: Slot, step: u64) -> Isometry {
        let Track { previous, current, moved_in, .. } = self.tracks[slot];
        let pose = if moved_in == Some(step) { previous.interpolate(&current, self.blend) } else { current };
        match self.corrections[slot].offset {
            Some((shift, turn)) => Isometry::new(pose.position + shift, turn * pose.rotation),
            None => pose,
        }
    }
}
