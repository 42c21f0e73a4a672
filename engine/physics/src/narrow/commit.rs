//! Decides which of a task's new manifolds live, writes them, and notes what the lists must follow.
#![expect(unsafe_code, reason = "tasks write the manifolds of their own pairs")]

use sinew_core::{SharedSlice, zone};

use super::cluster::SAME_DIRECTION;
use super::finish::{Finished, finish};
use super::foresee::{SAME_PLANE, Verdict, judge};
use super::job::{Due, for_lanes};
use super::patch::whole_face;
use super::review::slides;
use super::task::Task;
use super::{Scene, recycle, review};
use crate::divided::OneThread;
use crate::lists::{NONE, set_bits};
use crate::settings::CONTACT_MARGIN;
use crate::shape::Geometry;
use crate::store::{ActivePair, Colours, MAX_MANIFOLDS, MAX_POINTS, Manifold, PairClass, pose_of};

/// A piece deeper in static geometry than this share of its inner radius is swept however slow it is.
const SUNKEN_SHARE: f32 = 0.25;
/// A contact within this cosine of its triangle's normal lies on the face.
const ON_FACE: f32 = 0.9999;
/// At a meeting, a contact with an edge counts within this cosine of the normal that the cast found.
const AS_CAST: f32 = 0.95;
/// Odd, so that multiplying by it shuffles the pairs without joining any.
const SHUFFLE: u32 = 0x9e37_79b9;

/// All manifolds, for one thread unless they are [divided](crate::divided::Divided).
pub(super) struct SharedManifolds<'a>(SharedSlice<'a, Manifold>, OneThread);

impl<'a> SharedManifolds<'a> {
    pub(super) fn new(manifolds: &'a mut [Manifold]) -> Self {
        Self(SharedSlice::new(manifolds), OneThread::default())
    }

    #[inline(always)]
    pub(super) fn get(&self, index: u32) -> &Manifold {
        // SAFETY: only this thread may write it, in `replace`, whose caller rules out such a reference.
        unsafe { self.0.get(index as usize) }
    }

    /// Gives the old manifold's number of points.
    ///
    /// # Safety
    /// No reference to it from [`get`](Self::get) may be alive.
    #[inline(always)]
    unsafe fn replace(&self, index: u32, manifold: &Manifold) -> usize {
        // SAFETY: only this thread may use it, and the caller rules out references.
        std::mem::replace(unsafe { self.0.get_mut(index as usize) }, *manifold).point_count()
    }
}

/// For one pair they are applied in this order.
#[derive(Debug, Clone, Copy)]
pub(super) enum ChangeKind {
    /// The pair's boxes no longer overlap.
    Part,
    Remove,
    Recount,
    Add,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Change {
    pub(super) pair: u32,
    pub(super) kind: ChangeKind,
    /// Tells a pair's changes of one kind apart.
    rank: u8,
    /// For [`ChangeKind::Add`], its place among the added manifolds.
    pub(super) manifold: u32,
    /// When an added manifold's pieces meet, in steps from now, or zero if it was made where they are.
    pub(super) time: f32,
}

impl Change {
    /// Shuffled, because colours given in the order of a regular stack leave it restless.
    pub(super) fn order(&self) -> u64 {
        u64::from(self.pair.wrapping_mul(SHUFFLE)) << 16 | (self.kind as u64) << 8 | u64::from(self.rank)
    }

    pub(super) fn offset(self, added_before: u32) -> Self {
        if matches!(self.kind, ChangeKind::Add) {
            Self { manifold: self.manifold + added_before, ..self }
        } else {
            self
        }
    }
}

/// What a worker leaves for the leading thread.
#[derive(Default)]
pub(super) struct Outbox {
    pub(super) changes: Vec<Change>,
    pub(super) added: Vec<Manifold>,
    pub(super) suspects: Vec<u32>,
    /// Bodies whose [spare](super::spares) manifolds must be chosen again.
    pub(super) patched: Vec<u32>,
    /// How many were looked at.
    pub(super) triangles: usize,
}

impl Outbox {
    pub(super) fn part(&mut self, pair: u32) {
        self.changes.push(Change { pair, kind: ChangeKind::Part, rank: 0, manifold: NONE, time: 0.0 });
    }
}

impl Task {
    pub(super) fn commit(&mut self, scene: &Scene<'_>) {
        zone!("make_manifolds");
        let (touching, mut finished) = (std::mem::take(&mut self.queues.touching), Finished::default());
        for_lanes!(scene.level, touching, |lanes, used| {
            finish(lanes, scene, &self.jobs, &mut finished);
            for lane in set_bits(used) {
                if finished.expected_gaps.0[lane] < CONTACT_MARGIN {
                    self.admit(scene, lanes.index(lane), &mut finished.manifolds[lane], finished.expected_gaps.0[lane]);
                }
            }
        });
        self.queues.touching = touching;
    }

    /// Keeps a manifold that is near enough, unless it is a ghost or its colliders object.
    fn admit(&mut self, scene: &Scene<'_>, index: usize, manifold: &mut Manifold, expected_gap: f32) {
        let (state, job) = (scene.state, &self.jobs[index]);
        let due = &mut self.due[job.due as usize];
        let [a, b] = job.pieces.map(|piece| state.pieces.get(piece));
        due.restless |= a.hooked || b.hooked;
        let on_face = self.facets.get(index).is_some_and(|facet| facet.normal().dot(job.normal()) > ON_FACE);
        // A spare manifold bears no load, but is no ghost while it stays in the plane of those that stand in for it.
        let stays_spare = || {
            let is_spare = job.heir_of != NONE && state.pairs.colours.is_spare(job.heir_of);
            is_spare && scene.manifolds.get(job.heir_of).normal().dot(job.normal()) > SAME_DIRECTION
        };
        if let Some(ahead) = scene.ahead {
            let meeting = &ahead.meetings[job.due as usize];
            let is_met = on_face || meeting.axis.front().truncate().dot(job.normal()) > AS_CAST;
            let is_held = meeting.held.iter().any(|normal| normal.dot(job.normal()) > SAME_PLANE);
            if !is_met || is_held || usize::from(due.manifold_count) == MAX_MANIFOLDS {
                return;
            }
        } else if (manifold.total_impulse() == 0.0 && !stays_spare()) || job.deepest() > job.graze() {
            let siblings = &self.jobs[due.jobs.start as usize..due.jobs.end as usize];
            match judge(state, job, siblings, due.leaps, on_face, expected_gap) {
                Verdict::Real => {}
                Verdict::Ghost => return,
                Verdict::Later(meeting) => {
                    due.is_cast = true;
                    return self.ahead.meetings.push(meeting);
                }
            }
        }
        if a.special || b.special || state.walkers.have_families_on_treads() {
            let triangle_material = match &a.geometry {
                Geometry::Surface(surface) => surface.material(job.triangle),
                Geometry::Convex(_) => 0,
            };
            let point =
                state.bodies.centre_pose(b.body).position.as_vec3() + manifold.points().next().unwrap_or_default().0;
            let contact = (job.normal(), point, job.deepest());
            let Some((material, velocity)) = review(state, scene.hooks, job.pieces, triangle_material, contact) else {
                return;
            };
            let slides = material.sticks() && slides(state, [a.body, b.body], manifold, velocity);
            // It must notice the step in which it stops.
            due.restless |= slides;
            let friction = if slides { material.friction } else { material.friction.max(material.static_friction) };
            manifold.set_material(&material.friction(friction));
            manifold.set_surface_velocity(velocity);
        } else {
            manifold.set_material(&a.material.against(&b.material));
        }
        if manifold.point_count() == MAX_POINTS && manifold.twist_radius() > 0.0 {
            for (side, piece) in [a, b].into_iter().enumerate() {
                let Some(convex) = piece.geometry.convex().filter(|it| it.has_many_sided_face()) else { continue };
                let (mut pose, centre) = (scene.piece_pose(job, side), pose_of(scene.centre_row(job, 1)));
                pose.position -= centre.position;
                let outwards = if side == 0 { job.normal() } else { -job.normal() };
                if let Some((centre, radius)) = whole_face(convex, &pose, outwards, manifold) {
                    manifold.set_patch(centre, radius);
                }
            }
        }
        if job.deepest() < -SUNKEN_SHARE * b.inner_radius && !state.bodies.is_dynamic(a.body) {
            self.outbox.suspects.push(b.body);
            due.restless = true;
        }

        let change = Change {
            pair: due.pair,
            kind: ChangeKind::Recount,
            rank: due.manifold_count,
            manifold: job.heir_of,
            time: scene.time_of(job),
        };
        if job.heir_of == NONE {
            self.outbox.changes.push(Change {
                kind: ChangeKind::Add,
                manifold: self.outbox.added.len() as u32,
                ..change
            });
            self.outbox.added.push(*manifold);
        } else {
            // SAFETY: a task keeps no reference to an old manifold, and `finish` has given up those that it took.
            let old_count = unsafe { scene.manifolds.replace(job.heir_of, manifold) };
            if Colours::differ(old_count, manifold.point_count()) {
                self.outbox.changes.push(change);
            }
        }
        due.kept[usize::from(due.manifold_count)] = job.heir_of;
        due.manifold_count += 1;
        self.jobs[index].is_kept = true;
    }
}

/// Removes a pair's old manifolds that found no heir, and gives it new slack.
#[inline]
pub(super) fn settle(scene: &Scene<'_>, due: &Due, active: &mut ActivePair, outbox: &mut Outbox) {
    let pair = &scene.state.pairs.list[due.pair as usize];
    for (rank, &manifold) in (0..).zip(pair.manifolds()) {
        if !due.kept.contains(&manifold) {
            outbox.changes.push(Change { pair: due.pair, kind: ChangeKind::Remove, rank, manifold, time: 0.0 });
        }
    }
    outbox.patched.extend(pair.patched_body(due.manifold_count));
    let is_triangles = pair.class == PairClass::Triangles;
    // A meeting may have come to nothing or hide a later one with other triangles, and no plane holds for a whirl.
    let is_uncovered = scene.ahead.is_some() && (is_triangles || due.manifold_count == 0);
    if is_uncovered || (due.whirls && due.manifold_count > 0) {
        outbox.suspects.push(pair.bodies[1]);
    }
    active.is_apart = due.manifold_count == 0 && !is_triangles;
    active.slack = if due.restless {
        -1.0
    } else if due.manifold_count > 0 {
        recycle::first_slack(scene, pair)
    } else {
        due.least_gap - recycle::UNWATCHED_GAP
    };
}
