use glam::Vec3;

use super::mirror::Mirror;
use super::recording::{Body, Recording};
use super::{Database, Weights};
use crate::{Error, Skeleton, SourceClip};

const DEFAULT_RATE: f32 = 60.0;
const MAX_RATE: f32 = 1000.0;
/// At 60 frames a second, a day of motion.
const MAX_FRAMES: f32 = 5.2e6;

/// A clip to match from. It may travel in its pose, carry root motion or play in place.
#[derive(Debug, Clone)]
#[must_use]
pub struct Take {
    pub(super) clip: SourceClip,
    pub(super) looping: bool,
    pub(super) velocity: Vec3,
}

impl Take {
    /// A take that plays once. Its joints are found in the database's skeleton by name.
    pub fn new(clip: &SourceClip) -> Self {
        Self { clip: clip.clone(), looping: false, velocity: Vec3::ZERO }
    }

    /// Says that the clip's end joins its start.
    pub fn looping(self) -> Self {
        Self { looping: true, ..self }
    }

    /// Gives a clip that was made in place the velocity that it stands for, in model space.
    pub fn moving(self, velocity: impl Into<Vec3>) -> Self {
        Self { velocity: velocity.into(), ..self }
    }
}

/// What goes into a [`Database`]. Start one with [`Database::builder`].
#[derive(Debug, Clone)]
#[must_use]
pub struct DatabaseBuilder {
    body: Result<Body, Error>,
    takes: Vec<Take>,
    mirror_pairs: Option<Vec<(usize, usize)>>,
    weights: Weights,
    rate: f32,
}

impl DatabaseBuilder {
    pub(super) fn new(skeleton: &Skeleton, hips: usize, feet: [usize; 2]) -> Self {
        let body = Body::new(skeleton, hips, feet);
        Self { body, takes: Vec::new(), mirror_pairs: None, weights: Weights::default(), rate: DEFAULT_RATE }
    }

    /// Adds takes.
    pub fn takes(mut self, takes: impl IntoIterator<Item = Take>) -> Self {
        self.takes.extend(takes);
        self
    }

    /// Adds the mirror image of every take, with these pairs of joints exchanged. See [`pairs_by_name`](super::pairs_by_name).
    pub fn mirrored(self, pairs: &[(usize, usize)]) -> Self {
        Self { mirror_pairs: Some(pairs.to_vec()), ..self }
    }

    /// Replaces the features' weights.
    pub fn weights(self, weights: Weights) -> Self {
        Self { weights, ..self }
    }

    /// Sets the frames a second at which takes are resampled and searched. The default is 60.
    pub fn rate(self, rate: f32) -> Self {
        Self { rate, ..self }
    }

    /// Resamples, mirrors and packs the takes, and indexes their features.
    pub fn build(self) -> Result<Database, Error> {
        self.check().map_err(Error::Argument)?;
        let body = self.body?;
        let recordings = self.takes.iter().map(|take| Recording::new(&body, take, self.rate));
        let mut recordings: Vec<Recording> = recordings.collect::<Result<_, _>>()?;
        if let Some(pairs) = &self.mirror_pairs {
            if !pairs.iter().any(|&(a, b)| body.feet == [a, b] || body.feet == [b, a]) {
                return Err(Error::Argument("the mirror pairs must include the two feet".to_owned()));
            }
            let mirror = Mirror::new(&body, pairs, recordings.iter().flat_map(|recording| &recording.poses))?;
            let images: Vec<_> = recordings.iter().map(|recording| recording.mirrored(&body, &mirror)).collect();
            recordings.extend(images);
        }
        Database::new(&body, &recordings, &self.weights)
    }

    fn check(&self) -> Result<(), String> {
        let seconds: f32 = self.takes.iter().map(|take| take.clip.duration()).sum();
        if self.takes.is_empty() {
            Err("a database needs at least one take".to_owned())
        } else if !(1.0..=MAX_RATE).contains(&self.rate) {
            Err(format!("the rate must be from 1 to {MAX_RATE} frames a second, not {}", self.rate))
        } else if seconds * self.rate > MAX_FRAMES {
            Err(format!("{seconds} s of takes make more than the limit of {MAX_FRAMES} frames"))
        } else if !self.weights.groups().iter().all(|(_, weight)| weight.is_finite() && *weight >= 0.0) {
            Err(format!("weights must be finite and not negative: {:?}", self.weights))
        } else if let Some(take) = self.takes.iter().find(|take| !take.velocity.is_finite()) {
            Err(format!("the velocity of take `{}` is not finite", take.clip.name()))
        } else {
            Ok(())
        }
    }
}
