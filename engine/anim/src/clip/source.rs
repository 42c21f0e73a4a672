use crate::{Error, Pose, Skeleton, Target, Track};

/// A clip as a file states it: tracks with keys of their own, on the file's timeline, evaluated exactly.
///
/// ```
/// use sinew_anim::{Interpolation, Skeleton, SourceClip, Track};
/// use sinew_core::{Transform, glam::Vec3};
///
/// let skeleton = Skeleton::new(&["root"], &[None], &[Transform::IDENTITY])?;
/// let rise = Track::translation(0, Interpolation::Linear, &[0.0, 2.0], &[Vec3::ZERO, Vec3::Y])?;
/// let clip = SourceClip::new("rise", &skeleton, vec![rise])?;
///
/// let mut pose = skeleton.rest_pose().clone();
/// clip.sample(0.5, &mut pose);
/// assert_eq!(pose.position(0).y, 0.25);
/// # Ok::<(), sinew_anim::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct SourceClip {
    name: String,
    skeleton: Skeleton,
    tracks: Vec<Track>,
    start: f32,
    end: f32,
}

impl SourceClip {
    /// A clip that runs from the earliest key to the latest. Of two tracks with one target, the later counts.
    pub fn new(name: impl Into<String>, skeleton: &Skeleton, mut tracks: Vec<Track>) -> Result<Self, Error> {
        let name = name.into();
        let is_missing = |target: &Target| match *target {
            Target::Translation(joint) | Target::Rotation(joint) | Target::Scale(joint) => {
                joint >= skeleton.joint_count()
            }
            Target::Curve(curve) => curve >= skeleton.curve_names().len(),
        };
        if let Some(target) = tracks.iter().map(Track::target).find(is_missing) {
            return Err(Error::Clip { clip: name, cause: format!("it animates the {target}, which does not exist") });
        }
        tracks.reverse();
        tracks.sort_by_key(Track::target);
        tracks.dedup_by_key(|track| track.target());
        let times = || tracks.iter().flat_map(Track::times).copied();
        let (start, end) = (times().reduce(f32::min).unwrap_or(0.0), times().reduce(f32::max).unwrap_or(0.0));
        Self { name, skeleton: skeleton.clone(), tracks, start, end }.spanning(start, end)
    }

    /// The part of the timeline from `start` to `end` seconds, which may reach past the keys.
    pub fn spanning(self, start: f32, end: f32) -> Result<Self, Error> {
        if !((end - start).is_finite() && start <= end) {
            return Err(Error::Clip { clip: self.name, cause: format!("it cannot run from {start} s to {end} s") });
        }
        Ok(Self { start, end, ..self })
    }

    /// The clip under another name.
    #[must_use]
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// The clip's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The skeleton that it animates.
    pub fn skeleton(&self) -> &Skeleton {
        &self.skeleton
    }

    /// Its tracks, sorted by target.
    pub fn tracks(&self) -> &[Track] {
        &self.tracks
    }

    /// When it starts on the file's timeline, in seconds.
    pub fn start(&self) -> f32 {
        self.start
    }

    /// When it ends on the file's timeline, in seconds.
    pub fn end(&self) -> f32 {
        self.end
    }

    /// Its length in seconds.
    pub fn duration(&self) -> f32 {
        self.end - self.start
    }

    /// Overwrites `pose` with the clip at `time` on the file's timeline, clamped. What has no track is at rest.
    pub fn sample(&self, time: f32, pose: &mut Pose) {
        let time = time.max(self.start).min(self.end);
        pose.clone_from(self.skeleton.rest_pose());
        for track in &self.tracks {
            track.target().write(pose, track.sample(time));
        }
    }
}
