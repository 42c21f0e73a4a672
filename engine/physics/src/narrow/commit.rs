//! Decides which of a task's new manifolds live, writes them, and notes what the lists must follow.
#![expect(unsafe_code, reason = "tasks write the manifolds of their own pairs")]

use sinew_core::{SharedSlice, zone};

use super::finish::{Finished, finish};
use super::ghost::is_ghost;
use super::job::{Due, Job, for_lanes};
use super::task::Task;
use super::{Scene, recycle, review};
use crate::settings::CONTACT_MARGIN;
use crate::shape::Geometry;
use crate::store::{ActivePair, Colours, Manifold, NONE, PairClass, set_bits};

/// A piece deeper in static geometry than this share of its inner radius is swept however slow it is.
const SUNKEN_SHARE: f32 = 0.25;
/// A contact within this cosine of its triangle's normal lies on the face.
const ON_FACE: f32 = 0.9999;
/// Odd, so that multiplying by it shuffles the pairs without joining any.
const SHUFFLE: u32 = 0x9e37_79b9;

/// All manifolds. A task may use only those of its own pairs.
pub(super) struct SharedManifolds<'a>(SharedSlice<'a, Manifold>);

impl<'a> SharedManifolds<'a> {
    pub(super) fn new(manifolds: &'a mut [Manifold]) -> Self {
        Self(SharedSlice::new(manifolds))
    }

    #[inline(always)]
    pub(super) fn get(&self, index: u32) -> &Manifold {
        // SAFETY: only this task writes it, in `replace`, and holds no such reference then.
        unsafe { self.0.get(index as usize) }
    }

    /// Gives the old manifold's number of points.
    #[inline(always)]
    fn replace(&self, index: u32, manifold: &Manifold) -> usize {
        // SAFETY: a manifold belongs to one pair, and a pair to one task.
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
    pub(super) sunken: Vec<u32>,
}

impl Outbox {
    pub(super) fn part(&mut self, pair: u32) {
        self.changes.push(Change { pair, kind: ChangeKind::Part, rank: 0, manifold: NONE });
    }
}

impl Task {
    pub(super) fn commit(&mut self, scene: &Scene<'_>, pairs: &mut [ActivePair]) {
        zone!("make_manifolds");
        let (touching, mut finished) = (std::mem::take(&mut self.queues.touching), Finished::default());
        for_lanes!(scene.level, touching, |lanes, used| {
            finish(lanes, scene, &self.jobs, &mut finished);
            for lane in set_bits(used) {
                if finished.expected_gaps.0[lane] < CONTACT_MARGIN {
                    self.admit(scene, lanes.index(lane), &mut finished.manifolds[lane]);
                }
            }
        });
        self.queues.touching = touching;
        for due in &self.due {
            settle(
                scene,
                due,
                &self.jobs[due.jobs.start as usize..due.jobs.end as usize],
                &mut pairs[due.active as usize],
                &mut self.outbox,
            );
        }
    }

    /// Keeps a manifold that is near enough, unless it is a ghost or its colliders object.
    fn admit(&mut self, scene: &Scene<'_>, index: usize, manifold: &mut Manifold) {
        let (state, job) = (scene.state, &self.jobs[index]);
        let due = &mut self.due[job.due as usize];
        let [a, b] = job.pieces.map(|piece| state.pieces.get(piece));
        due.restless |= a.hooked || b.hooked;
        if manifold.total_impulse() == 0.0 {
            let on_face = self.facets.get(index).is_some_and(|facet| facet.normal().dot(job.normal()) > ON_FACE);
            if is_ghost(state, job, &self.jobs[due.jobs.start as usize..due.jobs.end as usize], on_face) {
                return;
            }
        }
        if a.special || b.special {
            let triangle_material = match &a.geometry {
                Geometry::Surface(surface) => surface.material(job.triangle),
                Geometry::Convex(_) => 0,
            };
            let point = state.bodies.centre_pose(b.body).position + manifold.points().next().unwrap_or_default().0;
            let contact = (job.normal(), point, job.deepest());
            let Some((material, velocity)) = review(state, scene.hooks, job.pieces, triangle_material, contact) else {
                return;
            };
            manifold.set_material(&material);
            manifold.set_surface_velocity(velocity);
        } else {
            manifold.set_material(&a.material.against(&b.material));
        }
        if job.deepest() < -SUNKEN_SHARE * b.inner_radius && !state.bodies.is_dynamic(a.body) {
            self.outbox.sunken.push(b.body);
            due.restless = true;
        }

        let change =
            Change { pair: due.pair, kind: ChangeKind::Recount, rank: due.manifold_count, manifold: job.heir_of };
        if job.heir_of == NONE {
            self.outbox.changes.push(Change {
                kind: ChangeKind::Add,
                manifold: self.outbox.added.len() as u32,
                ..change
            });
            self.outbox.added.push(*manifold);
        } else if Colours::differ(scene.manifolds.replace(job.heir_of, manifold), manifold.point_count()) {
            self.outbox.changes.push(change);
        }
        due.kept[usize::from(due.manifold_count)] = job.heir_of;
        due.manifold_count += 1;
    }
}

/// Removes a pair's old manifolds that found no heir, and gives it new slack.
#[inline]
fn settle(scene: &Scene<'_>, due: &Due, jobs: &[Job], active: &mut ActivePair, outbox: &mut Outbox) {
    let pair = &scene.state.pairs.list[due.pair as usize];
    for (rank, &manifold) in (0..).zip(pair.manifolds()) {
        if !due.kept.contains(&manifold) {
            outbox.changes.push(Change { pair: due.pair, kind: ChangeKind::Remove, rank, manifold });
        }
    }
    if pair.class != PairClass::Triangles {
        active.axis = jobs[0].normal();
    }
    active.is_apart = due.manifold_count == 0 && pair.class != PairClass::Triangles;
    active.slack = if due.restless {
        -1.0
    } else if due.manifold_count > 0 {
        recycle::allowance(scene.state, pair)
    } else {
        jobs.iter().map(Job::gap).fold(due.least_gap, f32::min) - recycle::UNWATCHED_GAP
    };
}
