//! Bodies that pass through static geometry or leave the scene.

use sinew::glam::Vec3;
use sinew::{Aabb, Isometry};

use super::Motion;
use crate::body::{Filter, Kind};
use crate::geometry::{Piece, PieceTree};
use crate::scene::Scene;

/// Without `bounds`, a body has left once it has fallen this many metres past all that the scene starts with.
const FALL_LIMIT: f32 = 10.0;
/// A probe's path is tested once it is this long, in metres, so that bodies at rest cost nothing.
const MIN_PATH: f32 = 0.002;

/// The middle of a convex part. If that goes through a surface, the body has.
struct Probe {
    local: Vec3,
    filter: Filter,
    last: Option<Vec3>,
}

struct Watched {
    probes: Vec<Probe>,
    bounded: bool,
    escaped: bool,
}

pub(super) struct Watch {
    bounds: Aabb,
    /// `None` for a body that is not dynamic.
    bodies: Vec<Option<Watched>>,
}

impl Watch {
    pub fn new(scene: &Scene) -> Self {
        let mut bodies = Vec::new();
        let mut start = Aabb::EMPTY;
        for (index, body) in scene.bodies.iter().enumerate() {
            let pieces = Piece::of_body(index, body, Isometry::IDENTITY);
            for bounds in pieces.iter().map(Piece::bounds) {
                start = start.union(&Aabb::new(bounds.mins, bounds.maxs).transformed(&body.pose()));
            }
            let probe = |piece: &Piece| Some(Probe { local: piece.core()?, filter: piece.filter, last: None });
            let probes = pieces.iter().filter_map(probe).collect();
            let is_watched = body.options.kind == Kind::Dynamic;
            bodies.push(is_watched.then_some(Watched { probes, bounded: true, escaped: false }));
        }
        if scene.bounds.is_none() {
            // A long chain may swing below everything else.
            for body in scene.joints.iter().flat_map(|joint| joint.bodies()) {
                bodies[body].iter_mut().for_each(|watched| watched.bounded = false);
            }
        }
        let start = start.grown(FALL_LIMIT);
        let downhill = Aabb::new(
            Vec3::select(scene.settings.gravity.cmplt(Vec3::ZERO), start.min, Vec3::NEG_INFINITY),
            Vec3::select(scene.settings.gravity.cmpgt(Vec3::ZERO), start.max, Vec3::INFINITY),
        );
        Self { bounds: scene.bounds.unwrap_or(downhill), bodies }
    }

    /// A teleport passes through nothing.
    pub fn forget(&mut self, body: usize) {
        self.bodies[body].iter_mut().flat_map(|watched| &mut watched.probes).for_each(|probe| probe.last = None);
    }

    pub fn observe(&mut self, scene: &Scene, frame: &[Option<Motion>], fixed: &PieceTree) {
        for (index, (watched, motion)) in self.bodies.iter_mut().zip(frame).enumerate() {
            let (Some(watched), Some(Motion { pose, .. })) = (watched, motion) else { continue };
            watched.escaped |= watched.bounded && !self.bounds.contains(&Aabb::new(pose.position, pose.position));
            for probe in &mut watched.probes {
                let filter = probe.filter;
                let blocks = |other: &Piece| {
                    frame[other.body].is_some() && filter.meets(other.filter) && !scene.are_joined(index, other.body)
                };
                let now = pose.transform_point(probe.local);
                let last = probe.last.get_or_insert(now);
                if last.distance(now) > MIN_PATH {
                    watched.escaped |= fixed.is_crossed(*last, now, blocks);
                    *last = now;
                }
            }
        }
    }

    pub fn count(&self) -> usize {
        self.bodies.iter().flatten().filter(|watched| watched.escaped).count()
    }
}
