//! One worker's buffers, and the order of the passes over a run of pairs.

use glam::Vec3;
use sinew_core::lanes::{Row, prefetch};
use sinew_core::{dispatch, zone};

use super::commit::Outbox;
use super::job::{Due, Job};
use super::scan::Findings;
use super::triangles::Facet;
use super::{Scene, boxes, clip, cluster, gjk, recycle, sphere, triangles};
use crate::geometry::{Penetration, Placed};
use crate::settings::CONTACT_MARGIN;
use crate::shape::Geometry;
use crate::store::{ActivePair, MAX_MANIFOLDS, NONE, Pair, PairClass, State};

/// Searches for an axis in lanes. Each starts from the last one's result.
const SEARCH_ROUNDS: usize = 3;
/// Kernels vouch for a gap only up to this far beyond the margin, in metres.
pub(super) const HORIZON: f32 = 0.1;

/// Jobs that wait for a pass, by their index.
#[derive(Default)]
pub(super) struct Queues {
    spheres: Vec<u32>,
    boxes: Vec<u32>,
    polytopes: Vec<u32>,
    curved: Vec<u32>,
    triangles: Vec<u32>,
    searching: Vec<u32>,
    /// Whether `searching` holds jobs that were searched before.
    pub(super) is_repeat: bool,
    pub(super) again: Vec<u32>,
    pub(super) deep: Vec<u32>,
    /// They have their axis and are near enough to be clipped.
    pub(super) near: Vec<u32>,
    /// They have their points.
    pub(super) touching: Vec<u32>,
}

#[derive(Default)]
pub(super) struct Task {
    findings: Findings,
    pub(super) due: Vec<Due>,
    pub(super) jobs: Vec<Job>,
    /// The triangle of each job, as long as only such jobs have been made. They come first.
    pub(super) facets: Vec<Facet>,
    pub(super) found_triangles: Vec<u32>,
    pub(super) queues: Queues,
    penetration: Penetration,
    pub(super) outbox: Outbox,
}

impl Task {
    pub(super) fn run(&mut self, scene: &Scene<'_>, pairs: &mut [ActivePair]) {
        {
            zone!("scan_pairs");
            dispatch!(scene.level, simd => self.findings.scan(simd, scene.state, pairs));
        }
        for &place in &self.findings.parted {
            self.outbox.part(pairs[place as usize].pair);
        }
        self.make_jobs(scene, pairs);
        self.queues.touching.clear();
        self.collide_triangles(scene);
        self.collide_solids(scene);
        self.commit(scene, pairs);
    }

    fn make_jobs(&mut self, scene: &Scene<'_>, pairs: &mut [ActivePair]) {
        zone!("make_jobs");
        let state = scene.state;
        self.due.clear();
        self.jobs.clear();
        self.facets.clear();
        fetch_ahead(scene, pairs, &self.findings.spent);
        for &active in &self.findings.spent {
            let pair = pairs[active as usize].pair;
            if !recycle::renew(scene, &state.pairs.list[pair as usize], &mut pairs[active as usize]) {
                let (least_gap, restless) = (HORIZON, false);
                self.due.push(Due {
                    active,
                    pair,
                    jobs: 0..0,
                    least_gap,
                    kept: [NONE; MAX_MANIFOLDS],
                    manifold_count: 0,
                    restless,
                });
            }
        }
        for index in 0..self.due.len() {
            let pair = &state.pairs.list[self.due[index].pair as usize];
            if pair.class == PairClass::Triangles {
                self.make_triangle_jobs(scene, index, Job::new(pair, index as u32, Vec3::ZERO, outlook(state, pair)));
            }
        }
        self.queues.triangles.clear();
        self.queues.triangles.extend(0..self.jobs.len() as u32);

        let Queues { spheres, boxes, polytopes, curved, .. } = &mut self.queues;
        let mut queues = [spheres, boxes, polytopes, curved];
        queues.iter_mut().for_each(|queue| queue.clear());
        for (index, due) in (0..).zip(&mut self.due) {
            let (pair, job) = (&state.pairs.list[due.pair as usize], self.jobs.len() as u32);
            if let Some(queue) = queues.get_mut(pair.class as usize) {
                queue.push(job);
                due.jobs = job..job + 1;
                self.jobs.push(Job::new(pair, index, pairs[due.active as usize].axis, outlook(state, pair)));
            }
        }
    }

    fn collide_solids(&mut self, scene: &Scene<'_>) {
        zone!("collide_solids");
        let Self { jobs, queues, .. } = self;
        sphere::collide(scene, jobs, &queues.spheres, &mut queues.touching, &mut queues.polytopes);

        queues.near.clear();
        boxes::find_axes(scene, jobs, &queues.boxes, &mut queues.near);
        // Boxes that approach corner first have no face to clip.
        clip::clip_solids(scene, jobs, &queues.near, &mut queues.touching, &mut queues.polytopes);

        queues.near.clear();
        queues.searching.clear();
        queues.searching.extend(queues.polytopes.iter().chain(&queues.curved));
        self.search(scene, gjk::search_solids);
        let Self { jobs, queues, .. } = self;
        clip::clip_solids(scene, jobs, &queues.near, &mut queues.touching, &mut queues.again);
    }

    fn collide_triangles(&mut self, scene: &Scene<'_>) {
        zone!("collide_triangles");
        let Self { jobs, facets, queues, .. } = self;
        queues.near.clear();
        queues.searching.clear();
        triangles::sort_out(scene, jobs, facets, &queues.triangles, &mut queues.near, &mut queues.searching);
        let over_faces = queues.near.len();
        self.search(scene, gjk::search_triangles);

        let Self { jobs, facets, queues, due, .. } = self;
        for &index in &queues.near[over_faces..] {
            triangles::smooth_inner_edges(scene.state, &mut jobs[index as usize], &facets[index as usize]);
        }
        clip::clip_triangles(scene, jobs, facets, &queues.near);
        for due in due.iter().filter(|due| !due.jobs.is_empty() && (due.jobs.start as usize) < facets.len()) {
            cluster::merge(scene, jobs, facets, due, &mut queues.touching);
        }
    }

    /// Finds the axes of the jobs in `searching`, and appends the near ones to `near`.
    fn search(&mut self, scene: &Scene<'_>, round: fn(&Scene<'_>, &mut [Job], &[Facet], &[u32], &mut Queues)) {
        let mut searching = std::mem::take(&mut self.queues.searching);
        self.queues.deep.clear();
        for count in 0..SEARCH_ROUNDS {
            self.queues.is_repeat = count > 0;
            self.queues.again.clear();
            round(scene, &mut self.jobs, &self.facets, &searching, &mut self.queues);
            std::mem::swap(&mut searching, &mut self.queues.again);
        }
        for &index in self.queues.deep.iter().chain(&searching) {
            let job = &mut self.jobs[index as usize];
            let (a, b) = (placed(scene.state, job.pieces[0], job.triangle), placed(scene.state, job.pieces[1], NONE));
            let found = self.penetration.signed_separation(&a, &b, job.normal().as_dvec3());
            let witness = (found.point - b.position).as_vec3();
            job.axis = Row::new(found.normal.as_vec3().extend(found.gap as f32), witness.extend(1.0));
            if job.is_near() {
                self.queues.near.push(index);
            }
        }
        self.queues.searching = searching;
    }
}

/// Pairs and manifolds lie scattered. Asking for all of them at once overlaps the waits.
fn fetch_ahead(scene: &Scene<'_>, pairs: &[ActivePair], places: &[u32]) {
    let records = || places.iter().map(|&place| &scene.state.pairs.list[pairs[place as usize].pair as usize]);
    records().for_each(prefetch);
    for &manifold in records().flat_map(Pair::manifolds) {
        scene.manifolds.get(manifold).prefetch();
    }
}

/// A convex piece, or one triangle of a surface.
pub(super) fn placed(state: &State, piece: u32, triangle: u32) -> Placed<'_> {
    let pose = state.pieces.world_pose(piece);
    match &state.pieces.get(piece).geometry {
        Geometry::Convex(convex) => Placed::convex(convex, &pose),
        Geometry::Surface(surface) => Placed::triangle(&surface.triangle(triangle), &pose),
    }
}

#[inline]
fn outlook(state: &State, pair: &Pair) -> Row {
    let [a, b] = pair.bodies.map(|body| state.bodies.travel[body as usize].back());
    let reach = state.pieces.get(pair.pieces[1]).reach;
    Row::new((b - a).truncate().extend(CONTACT_MARGIN + a.w + b.w), [reach, 0.0, 0.0, 0.0])
}
