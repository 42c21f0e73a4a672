//! How fast bodies move that go nowhere.

use std::collections::VecDeque;

use sinew::Isometry;

use super::{Health, Motion, mean};
use crate::body::Kind;
use crate::scene::Scene;

/// Metres.
const STILL_DISTANCE: f32 = 0.01;
/// The sine of half of one degree.
const STILL_HALF_ANGLE_SINE: f32 = 0.008_726_535;
/// The most frames kept for each second, which bounds memory at high step rates.
const MAX_FRAMES_PER_SECOND: u64 = 240;
/// Frames between readings. It is prime, so that a rattle is not always read in one phase.
const READING_PERIOD: u64 = 7;
/// A rattle shows in each of this many parts of the window, and a knock does not.
const WINDOW_PARTS: usize = 4;

pub(super) struct Gauge {
    dynamic: Vec<usize>,
    /// A soak has had time to settle, so nothing in it is put down to a knock.
    allows_knocks: bool,
    /// Steps between frames.
    stride: u64,
    frames_per_second: usize,
    /// No earlier step is needed.
    first_step: u64,
    /// Two seconds of frames, each with every dynamic body.
    window: VecDeque<Vec<Option<Motion>>>,
    has_reading: Vec<bool>,
    readings: u64,
    speed_squared_sum: f64,
}

fn is_near(a: &Isometry, b: &Isometry) -> bool {
    a.position.distance(b.position) <= STILL_DISTANCE
        && (a.rotation.conjugate() * b.rotation).xyz().length() <= STILL_HALF_ANGLE_SINE
}

fn speed_squared(motion: &Motion) -> f64 {
    motion.velocity.length_squared().into()
}

impl Gauge {
    /// A gauge that takes readings from step `from` on.
    pub fn new(scene: &Scene, from: u64) -> Self {
        let dynamic: Vec<usize> =
            (0..scene.bodies.len()).filter(|&body| scene.bodies[body].options.kind == Kind::Dynamic).collect();
        let second = scene.steps_in(1.0).max(1);
        let stride = second.div_ceil(MAX_FRAMES_PER_SECOND);
        let frames_per_second = (second / stride) as usize;
        // Filled now, so that the end of a soak does not look like a leak.
        let frame = || dynamic.iter().map(|_| std::hint::black_box(None)).collect();
        Self {
            allows_knocks: scene.soak.is_none(),
            stride,
            frames_per_second,
            first_step: from.saturating_sub(second),
            window: std::iter::repeat_with(frame).take(2 * frames_per_second + 1).collect(),
            has_reading: vec![false; dynamic.len()],
            readings: 0,
            speed_squared_sum: 0.0,
            dynamic,
        }
    }

    pub fn observe(&mut self, step: u64, frame: &[Option<Motion>]) {
        if step < self.first_step || !step.is_multiple_of(self.stride) {
            return;
        }
        for (kept, &body) in self.window[0].iter_mut().zip(&self.dynamic) {
            *kept = frame[body];
        }
        self.window.rotate_left(1);
        if (step / self.stride).is_multiple_of(READING_PERIOD) {
            self.read();
        }
    }

    fn read(&mut self) {
        let middle = &self.window[self.frames_per_second];
        let stays = |body: usize, at: &Motion| {
            self.window.iter().all(|frame| frame[body].is_some_and(|other| is_near(&at.pose, &other.pose)))
        };
        let present = || middle.iter().enumerate().filter_map(|(body, motion)| Some((body, motion.as_ref()?)));
        // A real knock from a travelling body can move another fast, and yet by under a centimetre.
        let may_be_knocked = self.allows_knocks && present().any(|(body, motion)| !stays(body, motion));
        for (body, motion) in present().filter(|&(body, motion)| !motion.asleep && stays(body, motion)) {
            self.has_reading[body] = true;
            self.readings += 1;
            self.speed_squared_sum +=
                if may_be_knocked { self.lasting_speed_squared(body) } else { speed_squared(motion) };
        }
    }

    /// The mean over the part of the window in which the body is calmest.
    fn lasting_speed_squared(&self, body: usize) -> f64 {
        let length = (self.window.len() / WINDOW_PARTS).max(1);
        let part = |index: usize| {
            let motions =
                self.window.range(index * length..(index + 1) * length).filter_map(|frame| frame[body].as_ref());
            mean(motions.map(speed_squared).sum(), length as u64)
        };
        (0..self.window.len() / length).map(part).fold(f64::INFINITY, f64::min)
    }

    pub fn report(&self, health: &mut Health) {
        let still = self.has_reading.iter().filter(|&&has| has).count();
        health.jitter = mean(self.speed_squared_sum, self.readings).sqrt();
        health.jitter_samples = self.readings;
        health.jitter_share = mean(still as f64, self.dynamic.len() as u64);
    }
}
