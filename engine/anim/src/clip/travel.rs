//! Puts root motion back into the pose, for files and tools that know of no root track.

use glam::Vec4;
use sinew_core::Isometry;

use super::bake::{Knot, PIECES_PER_SPLINE, bake, knots};
use crate::{Error, SourceClip, Target, Track};

impl SourceClip {
    /// The clip with its root motion, if it has any, carried by the skeleton's roots instead of a track of its own.
    pub fn with_root_motion_in_pose(&self) -> Result<Self, Error> {
        let Some(root) = self.root() else { return Ok(self.clone()) };
        let skeleton = self.skeleton();
        let is_root = |joint: &usize| skeleton.parent(*joint).is_none();

        let times: Vec<Knot> = root.times().map(|time| Knot::at(self.start() + time)).collect();
        let clock = bake(Target::Curve(0), &times, times.iter().map(|knot| Vec4::splat(knot.time)))?;
        let moves_root = |track: &&Track| track.target().joint().as_ref().is_some_and(is_root);
        let timing = self.tracks().iter().filter(moves_root).chain([&clock]);
        let knots = knots(timing, (self.start(), self.end()), PIECES_PER_SPLINE);

        let mut tracks = self.tracks().to_vec();
        let mut pose = skeleton.rest_pose().clone();
        for joint in (0..skeleton.joint_count()).filter(is_root) {
            let mut place = |&knot: &Knot| {
                self.sample_knot(knot, &mut pose);
                root.at(knot.time - self.start()).to_isometry() * Isometry::from(pose.get(joint))
            };
            let places: Vec<Isometry> = knots.iter().map(&mut place).collect();
            tracks.push(bake(Target::Translation(joint), &knots, places.iter().map(|at| at.position.extend(0.0)))?);
            tracks.push(bake(Target::Rotation(joint), &knots, places.iter().map(|at| at.rotation.into()))?);
        }
        Ok(self.with_tracks(tracks).without_root())
    }
}
