//! Camera shots, played one after another.

use std::f32::consts::{FRAC_PI_3, PI};
use std::sync::Arc;

use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};
use sinew_core::SimState;

use crate::error::check;
use crate::{Curve, Error, Path, Spacing, Timing, turn};

#[derive(Debug, Clone, Serialize, Deserialize)]
enum Look {
    Ahead,
    At(Vec3),
    Along(Path),
}

/// One move of a camera. It lasts one pass of its timing.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Shot {
    path: Path,
    timing: Timing,
    look: Look,
    field_of_view: Curve<f32>,
}

/// What a camera sees.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct View {
    /// Which of the shots it is.
    pub shot: usize,
    /// Where the camera is.
    pub position: Vec3,
    /// A point in the middle of the picture.
    pub look_at: Vec3,
    /// It looks along -Z, as glTF's cameras do, with a level horizon.
    pub rotation: Quat,
    /// From the bottom of the picture to the top, in radians.
    pub field_of_view: f32,
}

fn zoom(angles: &[f32]) -> Result<Curve<f32>, Error> {
    for &angle in angles {
        check::that(0.0 < angle && angle < PI, "a field of view", "above 0 and below half a turn", angle)?;
    }
    Curve::through(&angles.repeat(if angles.len() == 1 { 2 } else { 1 })).spacing(Spacing::Uniform).build()
}

impl Shot {
    /// A move along a path that looks where it goes, with a field of view of 60°.
    pub fn new(path: &Path, timing: Timing) -> Result<Self, Error> {
        timing.validate()?;
        Ok(Self { path: path.clone(), timing, look: Look::Ahead, field_of_view: zoom(&[FRAC_PI_3])? })
    }

    /// Keeps a point in the middle of the picture.
    pub fn look_at(self, point: impl Into<Vec3>) -> Result<Self, Error> {
        let point = point.into();
        check::point("the point to look at", point)?;
        Ok(Self { look: Look::At(point), ..self })
    }

    /// Looks at a point that covers another path as the camera covers its own.
    #[must_use]
    pub fn look_along(self, path: &Path) -> Self {
        Self { look: Look::Along(path.clone()), ..self }
    }

    /// Sets the vertical field of view in radians: one angle, or several that are spread evenly along the way.
    pub fn field_of_view(self, angles: &[f32]) -> Result<Self, Error> {
        Ok(Self { field_of_view: zoom(angles)?, ..self })
    }

    /// In seconds.
    pub fn duration(&self) -> f64 {
        self.timing.duration(&self.path)
    }

    /// The curves themselves, not their tables, since a picture shows the least kink.
    fn view(&self, shot: usize, seconds: f64, offset: Vec3) -> View {
        let way = self.timing.moment(seconds / self.duration()).way;
        let point_on = |path: &Path| path.curve().value(self.timing.time_at(path, way));
        let position = point_on(&self.path);
        let ahead = || self.path.exact(self.path.distance_at(self.timing.time_at(&self.path, way))).1;
        let look_at = match &self.look {
            Look::Ahead => position + ahead(),
            Look::At(point) => *point,
            Look::Along(path) => point_on(path),
        };
        let forward = (look_at - position).try_normalize().unwrap_or_else(ahead);
        let angles = self.field_of_view.points().iter();
        let (least, most) = angles.fold((PI, 0.0_f32), |(least, most), &angle| (least.min(angle), most.max(angle)));
        let field_of_view = self.field_of_view.value(way * self.field_of_view.range()[1]).max(least).min(most);
        View {
            shot,
            position: position + offset,
            look_at: look_at + offset,
            rotation: turn::upright(-forward),
            field_of_view,
        }
    }
}

/// Plays shots in turn, with cuts between them. The last goes on as its timing says.
///
/// ```
/// use sinew_paths::{Camera, Ease, Path, Shot, Timing};
///
/// let crane = Path::through(&[[10.0, 1.0, 0.0], [7.0, 4.0, 7.0], [0.0, 8.0, 10.0]])?;
/// let shot = Shot::new(&crane, Timing::seconds(4.0).ease(Ease::InOut))?.look_at([0.0; 3])?;
/// let mut camera = Camera::new([shot.field_of_view(&[1.0, 0.5])?])?;
/// camera.step(2.0);
/// assert_eq!(camera.view().field_of_view, 0.75);
/// # Ok::<(), sinew_paths::Error>(())
/// ```
#[derive(Debug, Serialize, Deserialize, SimState)]
pub struct Camera {
    earlier: Arc<[Shot]>,
    last: Arc<Shot>,
    time: f64,
    #[state(shift)]
    offset: Vec3,
}

impl Camera {
    /// At the start of the first of one or more shots.
    pub fn new(shots: impl IntoIterator<Item = Shot>) -> Result<Self, Error> {
        let mut shots: Vec<Shot> = shots.into_iter().collect();
        let last = shots.pop().ok_or(Error::NoShots)?;
        Ok(Self { earlier: shots.into(), last: last.into(), time: 0.0, offset: Vec3::ZERO })
    }

    /// Moves on. It ignores a time that is not finite.
    pub fn step(&mut self, seconds: f64) {
        self.time += if seconds.is_finite() { seconds } else { 0.0 };
    }

    /// Seconds since the first shot began.
    pub fn time(&self) -> f64 {
        self.time
    }

    /// What it sees now.
    pub fn view(&self) -> View {
        self.view_at(self.time)
    }

    /// What it sees at any time, such as one between two steps.
    pub fn view_at(&self, mut time: f64) -> View {
        for (index, shot) in self.earlier.iter().enumerate() {
            if time < shot.duration() {
                return shot.view(index, time, self.offset);
            }
            time -= shot.duration();
        }
        self.last.view(self.earlier.len(), time, self.offset)
    }

    /// Has the point `origin` become zero, while the shots stay where they are.
    pub fn shift_origin(&mut self, origin: Vec3) -> Result<(), Error> {
        check::point("the origin", origin).map(|()| SimState::shift_origin(self, origin))
    }
}
