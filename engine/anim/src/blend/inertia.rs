//! Inertialisation: after a cut, the gap between the old motion and the new is added back and dies away.
//!
//! The gap follows a cubic that starts with the gap's own velocity and ends at rest, so pose and velocity are continuous
//! at both ends, and only the new motion is sampled.

use glam::{Quat, Vec3, Vec4};
use serde::{Deserialize, Serialize};
use sinew_core::lanes::{BLOCK, Part, Simd, WideQuat};
use sinew_core::{SimState, SimdLevel, Transform, dispatch};

use crate::Pose;

/// How far ahead the new motion is sampled for its velocity when a step has no length, in seconds.
const DEFAULT_PROBE: f32 = 1.0 / 60.0;
/// A joint that moved more than this many times as fast as in the step before has jumped, as when a blend's parameter
/// does. Carried on as a velocity, the jump would fling it.
const MAX_SPEED_GAIN: f32 = 2.0;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
struct Clock {
    elapsed: f32,
    duration: f32,
    /// The seconds between each recorded pose and the one before it, or zero if there was none.
    intervals: [f32; 2],
    /// Whether a cut has happened and its gap is still to be measured.
    is_cut: bool,
    /// Whether the root's velocity has been measured since the cut.
    has_root_gap: bool,
    /// Arcs of root motion a second.
    root_velocity: Vec4,
    root_gap: Vec4,
}

/// One character's recent poses, and the gap that is dying away.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize, SimState)]
pub(crate) struct Inertia {
    clock: Clock,
    last: Pose,
    before_last: Pose,
    earliest: Pose,
    /// Differences in a pose's columns. A rotation is xyz / (1 + w), with no use for w.
    gap: Pose,
    /// The gap's change a second.
    gap_velocity: Pose,
}

impl Inertia {
    /// Takes the last two poses from elsewhere, for a character that has not been recording them.
    pub fn seed(&mut self, last: &Pose, before_last: &Pose, interval: f32) {
        self.last.clone_from(last);
        self.before_last.clone_from(before_last);
        self.clock.intervals = [interval, 0.0];
    }

    /// Starts to hide a cut over `seconds`. Of several cuts in a step, the longest counts.
    pub fn cut(&mut self, seconds: f32) {
        if seconds > 0.0 && self.last.joint_count() > 0 {
            // A held pose leaves earlier steps' cuts unmeasured, and those must not count.
            let is_second = self.clock.is_cut && !self.clock.has_root_gap;
            let duration = if is_second { self.clock.duration.max(seconds) } else { seconds };
            self.clock = Clock { elapsed: 0.0, duration, is_cut: true, has_root_gap: false, ..self.clock };
        }
    }

    /// Forgets all motion so far.
    pub fn reset(&mut self) {
        self.clock = Clock::default();
        self.last.clear();
    }

    #[inline]
    fn is_active(&self) -> bool {
        self.clock.elapsed < self.clock.duration
    }

    /// Moves the clock on, and gives the step's arc of root motion with its velocity kept continuous.
    #[inline]
    pub fn advance(&mut self, seconds: f32, mut arc: Vec4) -> Vec4 {
        if seconds == 0.0 {
            return arc;
        }
        if self.is_active() {
            let clock = &mut self.clock;
            if !std::mem::replace(&mut clock.has_root_gap, true) {
                clock.root_gap = clock.root_velocity - arc / seconds;
            }
            arc += clock.root_gap * (decay((clock.elapsed + 0.5 * seconds) / clock.duration).0 * seconds);
            clock.elapsed += seconds;
        }
        self.clock.root_velocity = arc / seconds;
        arc
    }

    /// If a cut needs the new motion's velocity, how many seconds ahead to sample it a second time.
    #[inline]
    pub fn probe(&self, seconds: f32) -> Option<f32> {
        self.clock.is_cut.then_some(if seconds > 0.0 { seconds } else { DEFAULT_PROBE })
    }

    /// Measures the gap at the last step, from the new motion at this one and at the probe.
    pub fn measure(&mut self, now: &Pose, ahead: &Pose, seconds: f32) {
        let Some(probe) = self.probe(seconds) else { return };
        self.clock.is_cut = false;
        let [interval, earlier_interval] = self.clock.intervals;
        // From the last pose less the new one, then the same with each pose before, and then with the new one later.
        let solve = |[gap, before, earliest, later]: [Vec3; 4]| {
            let mut old_velocity = if interval > 0.0 { (gap - before) / interval } else { Vec3::ZERO };
            if earlier_interval > 0.0 {
                old_velocity =
                    old_velocity.clamp_length_max(MAX_SPEED_GAIN * before.distance(earliest) / earlier_interval);
            }
            let new_velocity = (gap - later) / probe;
            (gap + new_velocity * seconds, old_velocity - new_velocity)
        };
        let recorded = |pose, interval: f32| if interval > 0.0 { pose } else { &self.last };
        let (before_last, earliest) =
            (recorded(&self.before_last, interval), recorded(&self.earliest, earlier_interval));
        let pairs = [(&self.last, now), (before_last, now), (earliest, now), (&self.last, ahead)];
        self.gap.take_shape_of(now);
        self.gap_velocity.take_shape_of(now);
        for joint in 0..now.joint_count() {
            let ends = pairs.map(|(old, new)| (old.get(joint), new.get(joint)));
            let turns = ends.map(|(old, new)| old.rotation * new.rotation.conjugate());
            let short_way = turns[0] * turns[0].w.signum();
            let rotation = solve(turns.map(|turn| project(turn * turn.dot(short_way).signum())));
            let position = solve(ends.map(|(old, new)| old.position - new.position));
            let scale = solve(ends.map(|(old, new)| old.scale - new.scale));
            self.gap.set(joint, columns(rotation.0, position.0, scale.0));
            self.gap_velocity.set(joint, columns(rotation.1, position.1, scale.1));
        }
        for curve in 0..now.curves().len() {
            let (gap, velocity) = solve(pairs.map(|(old, new)| Vec3::splat(old.curves()[curve] - new.curves()[curve])));
            (self.gap.curves_mut()[curve], self.gap_velocity.curves_mut()[curve]) = (gap.x, velocity.x);
        }
    }

    /// Adds what is left of the gap.
    #[inline]
    pub fn apply(&self, level: SimdLevel, pose: &mut Pose) {
        if self.is_active() {
            self.add_gap(level, pose);
        }
    }

    fn add_gap(&self, level: SimdLevel, pose: &mut Pose) {
        let (of_gap, of_velocity) = decay(self.clock.elapsed / self.clock.duration);
        let shares = (of_gap, of_velocity * self.clock.duration);
        dispatch!(level, simd => add_gap_lanes(simd, self, shares, pose));
        for (index, curve) in pose.curves_mut().iter_mut().enumerate() {
            *curve += self.gap.curves()[index] * shares.0 + self.gap_velocity.curves()[index] * shares.1;
        }
    }

    /// Notes the pose that a step of `seconds` ended with.
    pub fn record(&mut self, pose: &Pose, seconds: f32) {
        if seconds > 0.0 {
            self.clock.intervals =
                if self.last.joint_count() > 0 { [seconds, self.clock.intervals[0]] } else { [0.0; 2] };
            std::mem::swap(&mut self.before_last, &mut self.earliest);
            std::mem::swap(&mut self.last, &mut self.before_last);
        }
        self.last.clone_from(pose);
    }

    /// Whether it can be used with poses like `rest`.
    pub fn fits(&self, rest: &Pose) -> bool {
        let clock = &self.clock;
        let has_gap = self.gap.has_shape_of(rest) && self.gap_velocity.has_shape_of(rest);
        (self.last.has_shape_of(rest) || self.last.joint_count() == 0 && !clock.is_cut)
            && (self.before_last.has_shape_of(rest) || clock.intervals[0] == 0.0)
            && (self.earliest.has_shape_of(rest) || clock.intervals[1] == 0.0)
            && (has_gap || clock.is_cut || !self.is_active())
    }
}

/// The shares of the first gap, and of its velocity times the duration, that are left after a share `t` of the time.
fn decay(t: f32) -> (f32, f32) {
    let rest = (1.0 - t).max(0.0);
    (rest * rest * (1.0 + 2.0 * t), rest * rest * t)
}

fn project(turn: Quat) -> Vec3 {
    turn.xyz() / (1.0 + turn.w)
}

fn columns(rotation: Vec3, position: Vec3, scale: Vec3) -> Transform {
    Transform { position, rotation: Quat::from_vec4(rotation.extend(0.0)), scale }
}

#[inline(always)]
fn add_gap_lanes<S: Simd>(simd: S, inertia: &Inertia, (of_gap, of_velocity): (f32, f32), pose: &mut Pose) {
    let joint_count = pose.joint_count();
    let gaps = inertia.gap.blocks().iter().zip(inertia.gap_velocity.blocks());
    for (index, (block, (gap, velocity))) in pose.blocks_mut().iter_mut().zip(gaps).enumerate() {
        for part in Part::covering(simd, joint_count - index * BLOCK) {
            let point = part.load_quat(&gap.rotation).v * of_gap + part.load_quat(&velocity.rotation).v * of_velocity;
            let turn = WideQuat { v: point + point, w: 1.0 - point.length_squared() };
            let rotation = (turn * part.load_quat(&block.rotation)).normalize();
            part.store_quat(&mut block.rotation, rotation);
            let vectors = [
                (&mut block.position, &gap.position, &velocity.position),
                (&mut block.scale, &gap.scale, &velocity.scale),
            ];
            for (columns, gap, velocity) in vectors {
                let value =
                    part.load_vec3(columns) + part.load_vec3(gap) * of_gap + part.load_vec3(velocity) * of_velocity;
                part.store_vec3(columns, value);
            }
        }
    }
    pose.restore_padding();
}
