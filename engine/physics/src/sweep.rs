//! Stops fast bodies where they first hit static geometry, and bullets where they first hit anything.
//!
//! Contacts that look ahead stop most impacts. A sweep catches what they miss: higher speeds, and ricochets within
//! the step. The body loses the rest of its motion in this step and keeps its velocity, for the next step's contact.

use glam::DVec3;
use sinew_core::{Aabb, Isometry, PerWorker, SimdLevel, Team, zone};

use crate::ContactHooks;
use crate::geometry::{Motion, Placed, cast, separation, time_of_impact};
use crate::narrow::review;
use crate::shape::Geometry;
use crate::store::{NONE, State, TreeKind, pose_of, pose_row};
use crate::tree::Tree;

const BODIES_PER_TASK: usize = 32;
/// A swept shape may sink this far, in metres, so that sliding over seams is no impact.
const SKIN: f64 = 0.005;
/// The radius of the ball at a piece's centre that never enters anything, as a share of its inner radius.
const HEART_SHARE: f32 = 0.25;
/// Contacts follow a turn of up to this many radians a step well enough.
const MAX_TRUSTED_TURN: f32 = 0.35;
/// Shares of the motion at which a separating plane is tried before the full search.
const PROBES: [f64; 3] = [1.0, 2.0 / 3.0, 1.0 / 3.0];

#[derive(Default)]
struct Sweeper {
    pieces: Vec<u32>,
    triangles: Vec<u32>,
    stops: Vec<(u32, Isometry)>,
}

#[derive(Default)]
pub(crate) struct Sweeps {
    bodies: Vec<u32>,
    /// The swept boxes of the fast bodies' pieces, which may have left their boxes in the other trees.
    fast_pieces: Tree,
    sweepers: PerWorker<Sweeper>,
}

impl Sweeps {
    /// Pieces must still have the poses with which the step began.
    pub(crate) fn run(
        &mut self,
        team: &Team<'_>,
        state: &mut State,
        hooks: Option<&dyn ContactHooks>,
        suspects: impl Iterator<Item = u32>,
    ) {
        self.bodies.clear();
        self.bodies
            .extend(suspects.filter(|&slot| state.bodies.is_awake(slot) && !state.bodies.info(slot).body.unswept));
        self.bodies.sort_unstable();
        self.bodies.dedup();
        if self.bodies.iter().any(|&slot| state.bodies.links[slot as usize].bullet) {
            self.fast_pieces.clear();
            for &slot in &self.bodies {
                for piece in solid_pieces(state, slot) {
                    self.fast_pieces.insert(piece, &swept_bounds(state, piece));
                }
            }
            self.pass(team, state, hooks, true);
        }
        self.pass(team, state, hooks, false);
    }

    fn pass(&mut self, team: &Team<'_>, state: &mut State, hooks: Option<&dyn ContactHooks>, against_moving: bool) {
        self.sweepers.prepare(team);
        let pass = Pass { state, hooks, level: team.level(), fast_pieces: against_moving.then_some(&self.fast_pieces) };
        let (bodies, sweepers) = (&self.bodies, &self.sweepers);
        team.for_each_range(bodies.len(), BODIES_PER_TASK, |range, worker| {
            zone!("sweep");
            let sweeper = &mut *sweepers.get(worker);
            for &slot in &bodies[range] {
                if pass.state.bodies.is_dynamic(slot)
                    && (pass.state.bodies.links[slot as usize].bullet || !against_moving)
                {
                    pass.sweep_body(slot, sweeper);
                }
            }
        });
        for (slot, pose) in self.sweepers.iter_mut().flat_map(|sweeper| sweeper.stops.drain(..)) {
            state.bodies.pose[slot as usize] = pose_row(&pose, 0.0);
            // The solver moved its manifolds to where it would have got, so they must be made anew.
            state.bodies.travel[slot as usize].0[3] = f32::INFINITY;
        }
    }
}

fn solid_pieces(state: &State, slot: u32) -> impl Iterator<Item = u32> {
    let pieces = state.pieces.chain(state.bodies.links[slot as usize].first_piece);
    pieces.filter(|&piece| state.pieces.get(piece).tree != TreeKind::Sensor)
}

/// The poses of a body's centre of mass before and after the step.
fn path(state: &State, slot: u32) -> (Isometry, Isometry) {
    let end = state.bodies.centre_pose(slot);
    (if state.bodies.is_awake(slot) { pose_of(&state.bodies.previous[slot as usize]) } else { end }, end)
}

fn swept_bounds(state: &State, piece: u32) -> Aabb {
    let body = state.pieces.get(piece).body;
    let (start, end) = path(state, body);
    Aabb::of_points([start.position, end.position]).grown(state.bodies.reach(body))
}

struct Pass<'a> {
    state: &'a State,
    hooks: Option<&'a dyn ContactHooks>,
    level: SimdLevel,
    /// Set in the pass against moving bodies.
    fast_pieces: Option<&'a Tree>,
}

/// One piece on its way.
struct Mover<'a> {
    piece: u32,
    /// `None` if contacts already took care of the whole shape.
    shape: Option<Placed<'a>>,
    heart: Placed<'a>,
    heart_shift: DVec3,
    motion: Motion,
}

impl Pass<'_> {
    fn sweep_body(&self, slot: u32, sweeper: &mut Sweeper) {
        let state = self.state;
        let (start, end) = path(state, slot);
        // The earliest time, and the lowest slot among the bodies that are hit then.
        let mut first = (1.0, NONE);
        for piece in solid_pieces(state, slot) {
            let bounds = swept_bounds(state, piece);
            sweeper.pieces.clear();
            let trees = match self.fast_pieces {
                Some(fast) => &[state.pieces.tree(TreeKind::Resting), state.pieces.tree(TreeKind::Awake), fast][..],
                None => &[state.pieces.tree(TreeKind::Static)],
            };
            trees.iter().for_each(|tree| tree.overlapping(self.level, &bounds, &mut sweeper.pieces));
            sweeper.pieces.retain(|&other| state.pieces.get(piece).meets(state.pieces.get(other)));
            sweeper
                .pieces
                .retain(|&other| !state.joints.keeps_apart(&state.bodies, slot, state.pieces.get(other).body));
            if sweeper.pieces.is_empty() {
                continue;
            }
            let mover = self.mover(piece, &start, &end);
            for &other in &sweeper.pieces {
                let hit =
                    (self.sweep_piece(&mover, other, &bounds, &mut sweeper.triangles), state.pieces.get(other).body);
                if hit.0 < 1.0 && hit < first {
                    first = hit;
                }
            }
        }
        let (time, target) = first;
        if target == NONE {
            return;
        }
        let motion = Motion::between(&start, &end);
        let rotation = (motion.turn_at(time).as_quat() * start.rotation).normalize();
        let mut stop = Isometry::new(start.position + (motion.shift * time).as_vec3(), rotation);
        if !state.bodies.links[target as usize].bullet && state.bodies.is_awake(target) {
            // The target moves on, and takes the bullet with it so as not to pass through it.
            let (target_start, target_end) = path(state, target);
            stop = target_end * target_start.interpolate(&target_end, time as f32).inverse_mul(&stop);
        }
        sweeper.stops.push((slot, stop));
    }

    fn mover(&self, piece: u32, start: &Isometry, end: &Isometry) -> Mover<'_> {
        let (bodies, pieces) = (&self.state.bodies, &self.state.pieces);
        let (slot, convex) = (pieces.get(piece).body, pieces.get(piece).convex());
        let (motion, pose) = (Motion::between(start, end), pieces.world_pose(piece));

        let (shift, expected) = (end.position - start.position, bodies.travel[slot as usize].back().truncate());
        let along = (shift.dot(expected) / expected.length_squared().max(f32::MIN_POSITIVE)).clamp(0.0, 1.0);
        let unforeseen =
            shift.distance(expected * along) > self.state.settings.sweep_threshold * bodies.inner_radius(slot);
        let whirls = convex.core_reach() > 0.0 && bodies.delta[slot as usize].back().length() > MAX_TRUSTED_TURN;
        let whole = unforeseen || whirls || self.fast_pieces.is_some();

        let radius = HEART_SHARE * convex.inner_radius();
        let holds_centre = pose.position.distance(start.position) < convex.core_reach() * 0.5;
        let centre =
            if holds_centre && solid_pieces(self.state, slot).count() == 1 { start.position } else { pose.position };
        let heart = Placed::ball(centre.as_dvec3(), radius.into());
        let heart_shift = motion.carry(&heart, 1.0).position - heart.position;
        Mover { piece, shape: whole.then(|| Placed::convex(convex, &pose).shrunk(SKIN)), heart, heart_shift, motion }
    }

    /// The share of its motion that the mover can make before it hits the piece `other`.
    fn sweep_piece(&self, mover: &Mover<'_>, other: u32, bounds: &Aabb, triangles: &mut Vec<u32>) -> f64 {
        let (piece, pose) = (self.state.pieces.get(other), self.state.pieces.world_pose(other));
        let (start, end) = path(self.state, piece.body);
        let motion = Motion::between(&start, &end);
        let surface = match &piece.geometry {
            Geometry::Convex(convex) => {
                return self.sweep_solid(mover, other, &Placed::convex(convex, &pose), &motion, None);
            }
            Geometry::Surface(surface) => surface,
        };
        let travel = self.state.bodies.travel[piece.body as usize].front();
        let region = bounds.grown(travel.truncate().length() + travel.w).transformed(&pose.inverse());
        triangles.clear();
        surface.triangles_in(self.level, &region, triangles);
        let heart = pose.inverse_transform_point(mover.heart.position.as_vec3());
        let times = triangles.iter().filter_map(|&index| {
            let triangle @ [a, b, c] = surface.triangle(index);
            let normal = (b - a).cross(c - a);
            (normal.dot(heart - a) > 0.0).then(|| {
                let face = (pose.rotation * normal).as_dvec3().normalize();
                self.sweep_solid(mover, other, &Placed::triangle(&triangle, &pose), &motion, Some(face))
            })
        });
        times.fold(1.0, f64::min)
    }

    fn sweep_solid(
        &self,
        mover: &Mover<'_>,
        other: u32,
        solid: &Placed<'_>,
        motion: &Motion,
        face: Option<DVec3>,
    ) -> f64 {
        let guess = face.unwrap_or(mover.heart.position - solid.centre());
        let shift = mover.heart_shift - (motion.carry(&mover.heart, 1.0).position - mover.heart.position);
        let may_reach = face.is_none_or(|face| solid.gap_along(&mover.heart, face) + shift.dot(face) < 0.0);
        let heart_hit = may_reach.then(|| cast(solid, &mover.heart, shift, guess, 0.25 * mover.heart.radius)).flatten();
        let mut hit = heart_hit.and_then(|impact| Some((impact.time, impact.contact?)));

        if let Some(shape) = &mover.shape {
            let stays_beyond = |axis: DVec3| {
                let gap_at = |&time: &f64| motion.carry(solid, time).gap_along(&mover.motion.carry(shape, time), axis);
                PROBES.iter().map(gap_at).all(|gap| gap > 0.0)
            };
            let is_clear = face.is_some_and(|face| solid.gap_along(shape, face) > 0.0 && stays_beyond(face));
            let at_start = if is_clear { None } else { separation(solid, shape, guess, f64::INFINITY) };
            if let Some(at_start) = at_start.filter(|at_start| !stays_beyond(at_start.normal)) {
                let limit = hit.map_or(1.0, |(time, _)| time);
                let time = time_of_impact((solid, motion), (shape, &mover.motion), 0.5 * SKIN, limit);
                hit = time.map(|time| (time, at_start)).or(hit);
            }
        }
        let counts = |normal: DVec3, point: DVec3| {
            review(self.state, self.hooks, [other, mover.piece], 0, (normal.as_vec3(), point.as_vec3(), 0.0)).is_some()
        };
        hit.filter(|(_, contact)| counts(contact.normal, contact.point)).map_or(1.0, |(time, _)| time)
    }
}
