//! Nothing passes through anything solid.

use parry3d::bounding_volume::BoundingVolume;
use sinew::glam::Vec3;
use sinew::{Isometry, math};

use super::Evidence;
use crate::Scene;
use crate::body::{BodySpec, Kind};
use crate::geometry::{Piece, PieceTree};
use crate::laws::Verdict;
use crate::laws::history::label;

/// Seconds for which the middle of a part may be inside another body.
const MAX_BURIAL: f64 = 0.25;
/// A path that is straight in the world is curved to an obstacle that turns. It is judged only while its end is
/// swept by less than this share of the obstacle's radius.
const MAX_SWEEP: f32 = 0.25;
/// A path of under this share of the obstacle's radius has had no time to go round it.
const SHORT_PATH: f32 = 0.5;
/// A body flew freely if its velocity changed by less than this share of its speed, apart from gravity.
const FREE_FLIGHT: f32 = 1e-3;

/// A body that others must not cross, in its own frame.
struct Obstacle {
    body: usize,
    tree: PieceTree,
    radius: f32,
    /// Whether it is loose among larger things, which may steer a body round it within one step.
    is_small: bool,
}

impl Obstacle {
    fn new(body: usize, pieces: Vec<Piece>) -> Option<Self> {
        let radius = pieces.iter().map(Piece::bounds).reduce(|a, b| a.merged(&b))?.half_extents().length();
        Some(Self { body, tree: PieceTree::new(pieces), radius, is_small: false })
    }
}

fn obstacles(scene: &Scene) -> Vec<Obstacle> {
    let pieces = |(body, spec)| Obstacle::new(body, Piece::of_body(body, spec, Isometry::IDENTITY));
    scene.bodies.iter().enumerate().filter_map(pieces).collect()
}

/// Follows each person's trunk, as each body sees it that is neither dynamic nor one-way.
pub(super) fn confinement(evidence: &Evidence) -> Verdict {
    let scene = evidence.scene;
    let is_wall = |spec: &BodySpec| {
        spec.options.kind != Kind::Dynamic && spec.parts().all(|(.., surface)| surface.one_way.is_none())
    };
    let mut crossings = Vec::new();
    for wall in obstacles(scene).iter().filter(|obstacle| is_wall(&scene.bodies[obstacle.body])) {
        for person in scene.bodies.len()..evidence.frames[0].len() {
            let first = first_crossing(evidence, (person, Vec3::ZERO), |_| true, wall);
            crossings.extend(first.map(|(step, verb)| (step, verb, person, wall.body)));
        }
    }
    verdict(evidence, &crossings)
}

/// Follows the middle of each convex part of each dynamic body, as each other body sees it.
pub(super) fn judge(evidence: &Evidence) -> Verdict {
    let scene = evidence.scene;
    let mut bodies = obstacles(scene);
    let is_dynamic = |obstacle: &Obstacle| scene.bodies[obstacle.body].options.kind == Kind::Dynamic;
    let largest = bodies.iter().map(|body| body.radius).fold(0.0, f32::max);
    bodies.iter_mut().for_each(|body| body.is_small = is_dynamic(body) && body.radius < largest);
    let mut crossings = Vec::new();
    for mover in bodies.iter().filter(|body| is_dynamic(body)) {
        // A large body can swing round a small one, so a dynamic pair is judged by the path of the smaller.
        let blocks = |other: &&Obstacle| {
            other.body != mover.body
                && !scene.are_joined(mover.body, other.body)
                && (other.radius >= mover.radius || !is_dynamic(other))
        };
        for obstacle in bodies.iter().filter(blocks) {
            let crossing = |piece: &Piece| {
                first_crossing(
                    evidence,
                    (piece.body, piece.core()?),
                    |other| piece.filter.meets(other.filter),
                    obstacle,
                )
            };
            let first = mover.tree.pieces.iter().filter_map(crossing).min();
            crossings.extend(first.map(|(step, verb)| (step, verb, mover.body, obstacle.body)));
        }
    }
    verdict(evidence, &crossings)
}

/// Each crossing has its step, its verb, what crossed and what was crossed.
fn verdict(evidence: &Evidence, crossings: &[(usize, &str, usize, usize)]) -> Verdict {
    let scene = evidence.scene;
    let Some(&(step, verb, mover, obstacle)) = crossings.iter().min() else {
        return Verdict::new("crossings", 0.0, 0.0, evidence.frames.len() - 1);
    };
    let measure = format!("{} {verb} {}; crossings", label(scene, mover), label(scene, obstacle));
    Verdict::new(measure, crossings.len() as f64, 0.0, step)
}

/// Of the point `core` in the frame of the body `mover`.
fn first_crossing(
    evidence: &Evidence,
    (mover, core): (usize, Vec3),
    meets: impl Fn(&Piece) -> bool + Copy,
    obstacle: &Obstacle,
) -> Option<(usize, &'static str)> {
    let Evidence { scene, frames, .. } = evidence;
    let mut last_outside: Option<(usize, Vec3)> = None;
    for (step, frame) in frames.iter().enumerate() {
        let pose = frame[obstacle.body].pose;
        let now = pose.inverse_transform_point(frame[mover].pose.transform_point(core));
        if obstacle.tree.contains(now, meets) {
            if last_outside.is_some_and(|(then, _)| (step - then) as u64 > scene.steps_in(MAX_BURIAL)) {
                return Some((step, "is buried in"));
            }
        } else if let Some((then, before)) = last_outside.replace((step, now)) {
            let turn = math::rotation_to_vector(pose.rotation * frames[then][obstacle.body].pose.rotation.inverse());
            // Whole turns in one step leave no trace in the pose.
            let spin = frame[obstacle.body].angular_velocity.length() / scene.hz as f32;
            let is_straight = turn.length().max(spin) * now.length() < MAX_SWEEP * obstacle.radius;
            let is_direct = || !obstacle.is_small || went_directly(evidence, mover, obstacle, then, step);
            if is_straight && obstacle.tree.is_crossed(before, now, meets) && is_direct() {
                return Some((step, "passed through"));
            }
        }
    }
    None
}

/// Whether two bodies were too slow between two steps to go round each other, or else touched nothing.
fn went_directly(evidence: &Evidence, mover: usize, obstacle: &Obstacle, from: usize, to: usize) -> bool {
    let Evidence { scene, frames, .. } = evidence;
    let seconds = (to - from) as f32 / scene.hz as f32;
    let closing = |step: usize| frames[step][mover].velocity.distance(frames[step][obstacle.body].velocity);
    let flew = |body: usize| {
        let (before, after) = (frames[from][body].velocity, frames[to][body].velocity);
        after.distance(before + scene.settings.gravity * seconds) <= FREE_FLIGHT * before.length()
    };
    closing(from).max(closing(to)) * seconds < SHORT_PATH * obstacle.radius || flew(mover) && flew(obstacle.body)
}
