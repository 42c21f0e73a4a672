//! Characters of one model, each in a pose of its own and with buffers of its own.

use std::time::Duration;

use cpu_time::ThreadTime;
use sinew_anim::skin::{Attributes, Method, Palette, Vertices};
use sinew_anim::{Model, ModelPose, Pose};
use sinew_core::glam::Affine3A;
use sinew_core::{Random, SimdLevel};

pub struct Character {
    pub local: Pose,
    pub pose: ModelPose,
    pub palette: Palette,
    pub vertices: Vertices,
}

pub struct Crowd {
    pub model: Model,
    pub characters: Vec<Character>,
}

impl Crowd {
    pub fn new(model: &Model, count: usize, method: Method, vertices: &Vertices) -> Self {
        let mut random = Random::new(1);
        let character = |_| {
            let mut local = model.skeleton().rest_pose().clone();
            if let Some(clip) = model.clips().get(random.below(model.clips().len())) {
                clip.sample(random.between(clip.start(), clip.end()), &mut local);
            }
            let pose = ModelPose::new(model.skeleton(), &local);
            Character { local, pose, palette: Palette::new(method), vertices: vertices.clone() }
        };
        Self { model: model.clone(), characters: (0..count).map(character).collect() }
    }

    /// Builds every character's palette, and skins it.
    pub fn skin(&mut self, level: SimdLevel) {
        for character in &mut self.characters {
            character.palette.update(&self.model, Affine3A::IDENTITY, &character.pose);
            character.vertices.skin(level, &self.model, &character.palette, character.local.curves());
        }
    }

    pub fn nanoseconds_a_vertex(&self, time: Duration) -> f64 {
        time.as_secs_f64() * 1e9 / (self.characters.len() * self.model.vertex_count()) as f64
    }
}

/// Buffers for positions and normals.
pub fn with_normals() -> Vertices {
    Vertices::new(Attributes::Normals)
}

/// The processor time that this thread spends on `work`.
pub fn cpu_time(work: impl FnOnce()) -> Duration {
    let start = ThreadTime::now();
    work();
    start.elapsed()
}
