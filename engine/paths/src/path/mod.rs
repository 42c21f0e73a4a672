//! A curve in space that is measured in metres along itself.

mod arc;
mod baked;
mod nearest;

use std::fmt;
use std::sync::{Arc, OnceLock};

pub(crate) use baked::Spot;
use baked::{Baked, Cursor};
use glam::{DVec3, Vec3};
pub use nearest::Nearest;
use serde::{Deserialize, Serialize, Serializer};
use sinew_core::{Isometry, StateHasher};

use crate::error::check;
use crate::{Curve, Error};

/// In metres.
const USUAL_TOLERANCE: f32 = 1e-3;
/// A polynomial that magnifies more, as one of over 20 even nodes does, is too wild for its length to be measured.
const MAX_MAGNIFICATION: f64 = 1e5;

struct Shared {
    curve: Curve<Vec3>,
    tolerance: f32,
    hash: u64,
    /// A path that is only followed by its nodes' times never needs them.
    baked: OnceLock<Baked>,
}

/// A [`Curve`] in space, with tables of its length. Cloning is cheap, and an edit leaves the clones as they were.
///
/// Distances beyond the ends are clamped, or wrap if the path is closed.
#[derive(Clone, Deserialize)]
#[serde(try_from = "Stored")]
#[doc(alias = "spline")]
pub struct Path(Arc<Shared>);

impl Path {
    /// An open path through some points, as [`Curve::through`] describes by default.
    pub fn through<P: Copy + Into<Vec3>>(points: &[P]) -> Result<Self, Error> {
        let points: Vec<Vec3> = points.iter().map(|&point| point.into()).collect();
        Self::new(Curve::through(&points).build()?)
    }

    /// Bakes a curve to within a millimetre.
    pub fn new(curve: Curve<Vec3>) -> Result<Self, Error> {
        Self::with_tolerance(curve, USUAL_TOLERANCE)
    }

    /// Bakes a curve to within `tolerance` metres, as far as 4,096 cells to a span and 32-bit numbers allow.
    pub fn with_tolerance(curve: Curve<Vec3>, tolerance: f32) -> Result<Self, Error> {
        Self::unbaked(curve, tolerance).inspect(|path| _ = path.baked())
    }

    pub(crate) fn baked_on_demand(curve: Curve<Vec3>) -> Result<Self, Error> {
        Self::unbaked(curve, USUAL_TOLERANCE)
    }

    fn unbaked(curve: Curve<Vec3>, tolerance: f32) -> Result<Self, Error> {
        check::positive("a path's tolerance", tolerance)?;
        if curve.points().iter().all(|point| *point == curve.points()[0]) {
            return Err(Error::ZeroLength);
        }
        if curve.spans[0].polynomial.magnification() > MAX_MAGNIFICATION {
            return Err(Error::Ringing);
        }
        let mut hasher = StateHasher::new();
        curve.hash_into(hasher.add(&tolerance));
        Ok(Self(Arc::new(Shared { curve, tolerance, hash: hasher.finish(), baked: OnceLock::new() })))
    }

    #[inline]
    fn baked(&self) -> &Baked {
        self.0.baked.get_or_init(|| Baked::new(&self.0.curve, self.0.tolerance, None))
    }

    /// The path after an edit of its curve, such as [`Curve::move_node`]. Only the spans that changed are baked again.
    pub fn edited(&self, edit: impl FnOnce(&mut Curve<Vec3>) -> Result<(), Error>) -> Result<Self, Error> {
        let mut curve = self.curve().clone();
        edit(&mut curve)?;
        let path = Self::unbaked(curve, self.0.tolerance)?;
        path.0.baked.get_or_init(|| Baked::new(path.curve(), self.0.tolerance, self.0.baked.get()));
        Ok(path)
    }

    /// Its nodes, and its position by their times.
    pub fn curve(&self) -> &Curve<Vec3> {
        &self.0.curve
    }

    /// A name that equal paths share, in every process.
    pub fn content_hash(&self) -> u64 {
        self.0.hash
    }

    /// In metres.
    pub fn length(&self) -> f32 {
        self.exact_length() as f32
    }

    #[inline]
    pub(crate) fn exact_length(&self) -> f64 {
        self.baked().length
    }

    /// The point at a distance, on the curve itself.
    pub fn position(&self, distance: f32) -> Vec3 {
        self.exact(distance.into()).0.as_vec3()
    }

    /// The direction of travel at a distance, at unit length.
    pub fn tangent(&self, distance: f32) -> Vec3 {
        self.exact(distance.into()).1
    }

    /// The point at a distance from the look-up table, which is far quicker than [`position`](Self::position).
    #[inline]
    pub fn baked_position(&self, distance: f32) -> Vec3 {
        self.cursor(distance.into()).motion().0
    }

    /// The most that a baked position differs from the true one, in metres.
    pub fn error_bound(&self) -> f32 {
        self.baked().legs.iter().map(|leg| leg.table.error_bound).fold(0.0, f32::max)
    }

    /// The baked position, and a rotation with +Z along the path. It starts with no roll and then turns as little as it
    /// can, so it never flips, and on a closed path it ends as it began.
    pub fn frame(&self, distance: f32) -> Isometry {
        let cursor = self.cursor(distance.into());
        Isometry::new(cursor.motion().0, cursor.frame())
    }

    /// The corners of a line that is within the error bound of the path, for drawing.
    pub fn polyline(&self) -> Vec<Vec3> {
        let legs = &self.baked().legs;
        let rest = legs.iter().flat_map(|leg| &leg.table.positions[1..]);
        legs[0].table.positions[..1].iter().chain(rest).copied().collect()
    }

    /// The curve's time at a distance.
    pub fn time_at(&self, distance: f64) -> f64 {
        let distance = self.within(distance);
        let leg = self.baked().leg_at(distance);
        leg.table.arc.time_at(distance - leg.start)
    }

    /// The distance at one of the curve's times.
    pub fn distance_at(&self, time: f64) -> f64 {
        let (legs, (_, time)) = (&self.baked().legs, self.curve().locate(time));
        let leg = &legs[legs[1..].partition_point(|leg| leg.table.arc.span.start <= time)];
        let arc = &leg.table.arc;
        leg.start + arc.distance_at(time.clamp(arc.span.start, arc.span.end))
    }

    #[inline]
    fn within(&self, distance: f64) -> f64 {
        let length = self.exact_length();
        let wraps = self.curve().is_closed() && !(0.0..=length).contains(&distance);
        if wraps { distance.rem_euclid(length) } else { distance.clamp(0.0, length) }
    }

    #[inline]
    pub(crate) fn cursor(&self, distance: f64) -> Cursor<'_> {
        self.cursor_at(self.spot(distance))
    }

    #[inline]
    pub(crate) fn spot(&self, distance: f64) -> Spot {
        self.baked().spot(self.within(distance))
    }

    #[inline]
    pub(crate) fn cursor_at(&self, spot: Spot) -> Cursor<'_> {
        self.baked().cursor(spot)
    }

    /// The position and the unit tangent.
    pub(crate) fn exact(&self, distance: f64) -> (DVec3, Vec3) {
        /// Below this share of its mean speed, a span has stopped and its velocity is mostly rounding.
        const STOPPED: f64 = 1e-6;
        let distance = self.within(distance);
        let leg = self.baked().leg_at(distance);
        let arc = &leg.table.arc;
        let time = arc.time_at(distance - leg.start);
        let velocity = arc.velocity(time);
        let is_moving = velocity.length() * (arc.span.end - arc.span.start) > STOPPED * arc.length();
        (arc.position(time), if is_moving { velocity.normalize().as_vec3() } else { self.cursor(distance).tangent() })
    }
}

impl PartialEq for Path {
    fn eq(&self, other: &Self) -> bool {
        self.content_hash() == other.content_hash()
    }
}

impl fmt::Debug for Path {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Path({:016x})", self.content_hash())
    }
}

/// The curve carries the version.
#[derive(Serialize, Deserialize)]
struct Stored {
    curve: Curve<Vec3>,
    tolerance: f32,
}

impl Serialize for Path {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let stored = || Stored { curve: self.curve().clone(), tolerance: self.0.tolerance };
        StateHasher::serialize_asset(serializer, || self.content_hash(), |serializer| stored().serialize(serializer))
    }
}

impl TryFrom<Stored> for Path {
    type Error = Error;

    fn try_from(stored: Stored) -> Result<Self, Error> {
        Self::unbaked(stored.curve, stored.tolerance)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_bakes_only_the_spans_near_it() {
        let points: Vec<Vec3> = (0..200).map(|index| Vec3::new(index as f32, (index % 3) as f32, 0.0)).collect();
        let path = Path::through(&points).unwrap();
        let moved = path.edited(|curve| curve.move_node(100, Vec3::new(100.0, 5.0, 1.0))).unwrap();
        let longer = path.edited(|curve| curve.insert_node(50.1, Vec3::new(29.0, 0.0, 1.0))).unwrap();
        for edited in [moved, longer] {
            let is_new = |new: &&baked::Leg| !path.baked().legs.iter().any(|old| Arc::ptr_eq(&old.table, &new.table));
            assert_eq!(edited.baked().legs.iter().filter(is_new).count(), 11);
        }
    }
}
