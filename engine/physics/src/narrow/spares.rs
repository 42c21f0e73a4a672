//! Keeps from the solver the manifolds that others imply.
//!
//! A compound that lies on something has a manifold for each pair of pieces, but those at the outline hold it alone. The rest
//! are *spare*: they are kept up to date, bear no load, and are solved again once they lie deeper or further out.
//! Only manifolds between the same two colliders stand in for each other, so each collider's load stays its own.

use std::iter::successors;

use glam::{Vec2, Vec3, Vec4};
use sinew_core::{PerWorker, Team, zone};

use super::cluster::SAME_DIRECTION;
use super::job::scale_of;
use super::reduce::LEVEL;
use crate::lists::{NONE, best_by};
use crate::store::{Constraint, MAX_POINTS, Manifold, State, tangents};

const BODIES_PER_TASK: usize = 16;
const EMPTY: u32 = NONE - 1;
/// A smaller patch is solved whole, since its outline would be most of it.
const FEWEST: usize = 24;
/// The outline's corners lie furthest along these directions, which are askew so that square patches make no ties.
const DIRECTIONS: [[f32; 2]; 8] = {
    let (cosine, sine) = (0.923_879_5, 0.382_683_43);
    [
        [cosine, sine],
        [sine, cosine],
        [-sine, cosine],
        [-cosine, sine],
        [-cosine, -sine],
        [-sine, -cosine],
        [sine, -cosine],
        [cosine, -sine],
    ]
};
/// A point may lie this many times as far from the middle as the outline, since eight corners cut a round patch short.
const OVERHANG: f32 = 1.15;
/// Each corner is moved out by this many metres, so that a line of contact has an outline too.
const WIDTH: f32 = 0.001;
/// A spare manifold takes a corner over only if it lies this many metres further out.
const ADVANTAGE: f32 = 0.002;
/// The same for lying nearer the middle of a side.
const SIDE_ADVANTAGE: f32 = 0.02;

/// A manifold between the two bodies under way.
#[derive(Clone, Copy)]
struct Member {
    colliders: [u32; 2],
    manifold: u32,
    normal: Vec3,
    scale: f32,
}

/// A member's points in the plane of its patch. Absent ones repeat the first.
#[derive(Clone, Copy)]
struct Footprint {
    u: Vec4,
    v: Vec4,
    gaps: Vec4,
    middle: Vec2,
    twist_radius: f32,
    load: f32,
    was_spare: bool,
    is_spare: bool,
}

#[derive(Clone, Copy)]
enum Role {
    /// It hands its impulses to this manifold.
    Spare(u32),
    /// If it stands in for others, its friction acts about this point, from the second body's centre of mass.
    Solved(Option<Vec3>),
}

#[derive(Default)]
struct Picker {
    /// A body's manifolds, each after its first body.
    touching: Vec<(u32, u32)>,
    members: Vec<Member>,
    footprints: Vec<Footprint>,
    /// What must change, by manifold.
    roles: Vec<(u32, Role)>,
}

#[derive(Default)]
pub(super) struct Spares {
    /// The second bodies of the pairs of compound shapes whose manifolds have changed.
    pub(super) bodies: Vec<u32>,
    /// By body: the latest of its entries, or [`EMPTY`] if it has none yet; and [`NONE`] unless it is among those.
    heads: Vec<u32>,
    /// The manifolds of which those are the second bodies, each with the same body's previous entry.
    entries: Vec<(Constraint, u32)>,
    pickers: PerWorker<Picker>,
    roles: Vec<(u32, Role)>,
}

impl Spares {
    pub(super) fn choose(&mut self, team: &Team<'_>, state: &mut State) {
        if self.bodies.is_empty() {
            return;
        }
        self.list_manifolds(state);
        self.pickers.prepare(team);
        let (Self { bodies, heads, entries, pickers, .. }, shared) = (&*self, &*state);
        team.for_each_range(bodies.len(), BODIES_PER_TASK, |range, worker| {
            zone!("choose_spares");
            let picker = &mut *pickers.get(worker);
            for &body in &bodies[range] {
                let own = successors(entries.get(heads[body as usize] as usize), |it| entries.get(it.1 as usize));
                picker.pick(shared, own.map(|&(constraint, _)| constraint));
            }
        });
        self.bodies.drain(..).for_each(|body| self.heads[body as usize] = NONE);
        self.pickers.iter_mut().for_each(|picker| self.roles.append(&mut picker.roles));
        // Spares first, so that they free their colours.
        self.roles.sort_unstable_by_key(|&(manifold, role)| (matches!(role, Role::Solved(_)), manifold));
        let (pairs, links) = (&mut state.pairs, &mut state.bodies.links);
        for (index, role) in self.roles.drain(..) {
            match role {
                Role::Spare(heir) => {
                    let impulses = pairs.manifolds[index as usize].unload();
                    pairs.manifolds[heir as usize].bear(impulses);
                    pairs.colours.set_aside(links, index);
                }
                Role::Solved(centre) => {
                    let manifold = &mut pairs.manifolds[index as usize];
                    centre.into_iter().for_each(|centre| manifold.set_patch(centre, manifold.twist_radius()));
                    pairs.colours.recall(links, index, manifold.point_count());
                }
            }
        }
    }

    /// A body of many pieces has far more pairs than manifolds, so these are taken from the colours' lists.
    fn list_manifolds(&mut self, state: &State) {
        self.heads.resize(state.bodies.links.len(), NONE);
        self.bodies.retain(|&body| std::mem::replace(&mut self.heads[body as usize], EMPTY) == NONE);
        self.entries.clear();
        let colours = &state.pairs.colours;
        colours.constraints().chain(colours.spares()).for_each(|&constraint| {
            let head = &mut self.heads[constraint.bodies[1] as usize];
            if *head != NONE {
                let previous = std::mem::replace(head, self.entries.len() as u32);
                self.entries.push((constraint, previous));
            }
        });
    }
}

impl Picker {
    /// The constraints are all that have one second body.
    fn pick(&mut self, state: &State, constraints: impl Iterator<Item = Constraint>) {
        let mut touching = std::mem::take(&mut self.touching);
        touching.clear();
        touching.extend(constraints.map(|it| (it.bodies[0], it.manifold)));
        touching.sort_unstable_by_key(|&(body, manifold)| u64::from(body) << u32::BITS | u64::from(manifold));
        for between in touching.chunk_by(|a, b| a.0 == b.0) {
            let manifolds = between.iter().map(|&(_, manifold)| manifold);
            if between.len() < FEWEST {
                self.recall(state, manifolds);
            } else {
                self.pick_between_bodies(state, manifolds);
            }
        }
        self.touching = touching;
    }

    fn recall(&mut self, state: &State, manifolds: impl Iterator<Item = u32>) {
        let spares = manifolds.filter(|&manifold| state.pairs.colours.is_spare(manifold));
        self.roles.extend(spares.map(|manifold| (manifold, Role::Solved(None))));
    }

    fn pick_between_bodies(&mut self, state: &State, manifolds: impl Iterator<Item = u32>) {
        let mut members = std::mem::take(&mut self.members);
        members.clear();
        members.extend(manifolds.filter_map(|manifold| {
            let pair = Some(state.pairs.owner_of(manifold)).filter(|pair| pair.may_be_spare)?;
            let [a, b] = pair.pieces.map(|piece| state.pieces.get(piece));
            let normal = state.pairs.manifolds[manifold as usize].normal();
            Some(Member { colliders: [a.collider, b.collider], manifold, normal, scale: scale_of(b.reach) })
        }));
        members.sort_unstable_by_key(|member| (member.colliders, member.manifold));
        for mut rest in members.chunk_by_mut(|a, b| a.colliders == b.colliders) {
            while let Some(&Member { normal, .. }) = rest.first() {
                let mut count = 1;
                for index in 1..rest.len() {
                    if rest[index].normal.dot(normal) > SAME_DIRECTION {
                        rest.swap(count, index);
                        count += 1;
                    }
                }
                let patch;
                (patch, rest) = rest.split_at_mut(count);
                if count < FEWEST {
                    self.recall(state, patch.iter().map(|member| member.manifold));
                } else {
                    self.pick_in_plane(state, patch);
                }
            }
        }
        self.members = members;
    }

    fn pick_in_plane(&mut self, state: &State, patch: &[Member]) {
        let (pairs, axes, scale) = (&state.pairs, tangents(patch[0].normal), patch[0].scale);
        let prints = &mut self.footprints;
        prints.clear();
        prints.extend(patch.iter().map(|&Member { manifold, .. }| {
            Footprint::new(&pairs.manifolds[manifold as usize], axes, pairs.colours.is_spare(manifold))
        }));
        let outline = Outline::of(prints, scale);
        for (index, print) in prints.iter_mut().enumerate() {
            // One that is solved must be further from bearing, so that none changes its role in every step.
            let tolerance = LEVEL * scale * if print.was_spare { 1.0 } else { 0.5 };
            print.is_spare = !outline.owners.contains(&index) && outline.implies(print, tolerance);
        }
        // The middle of each side is solved too, which calms the sway of a stack.
        for (&from, &to) in outline.owners.iter().zip(outline.owners.iter().cycle().skip(1)) {
            let middle = prints[from].middle.midpoint(prints[to].middle);
            let cost = |print: &Footprint| print.middle.distance(middle) + f32::from(print.was_spare) * SIDE_ADVANTAGE;
            let nearest = best_by(0..prints.len(), |index| -cost(&prints[index]));
            prints[nearest].is_spare = false;
        }

        let deepest = prints.iter().map(Footprint::gap).fold(f32::MAX, f32::min);
        let bears = |print: &Footprint| print.load > 0.0 || print.gap() < deepest + LEVEL * scale;
        let pull = friction_pull(prints, bears);
        for (print, member) in prints.iter().zip(patch) {
            let role = if print.is_spare && !print.was_spare {
                let heir = best_by(outline.owners, |owner| -prints[owner].middle.distance_squared(print.middle));
                Role::Spare(patch[heir].manifold)
            } else if let Some((centre, share)) = pull.filter(|_| !print.is_spare && bears(print)) {
                let offset = (centre - print.middle) * share;
                let middle = pairs.manifolds[member.manifold as usize].middle();
                Role::Solved(Some(middle + axes.0 * offset.x + axes.1 * offset.y))
            } else if print.was_spare && !print.is_spare {
                Role::Solved(None)
            } else {
                continue;
            };
            self.roles.push((member.manifold, role));
        }
    }
}

/// Friction at the outline alone would resist twisting more than that of the whole patch. Gives the centre of pressure,
/// and the share of the way to it by which friction must move to make up for that.
fn friction_pull(prints: &[Footprint], bears: impl Fn(&Footprint) -> bool) -> Option<(Vec2, f32)> {
    let all = || prints.iter().filter(|print| bears(print));
    let solved = || all().filter(|print| !print.is_spare);
    let (count, solved_count) = (all().count() as f32, solved().count() as f32);
    let middle = all().map(|print| print.middle).sum::<Vec2>() / count;
    let distance = |print: &Footprint| print.middle.distance(middle);
    // The mean distance over the whole patch, less what each manifold resists about its own middle.
    let whole = all().map(|print| Vec2::new(distance(print), print.twist_radius).length()).sum::<f32>() / count;
    let wanted = whole * solved_count - solved().map(|print| print.twist_radius).sum::<f32>();
    let outer = solved().map(distance).sum::<f32>();
    let load = all().map(|print| print.load).sum::<f32>();
    let centre = if load > 0.0 { all().map(|it| it.middle * (it.load / load)).sum() } else { middle };
    (solved_count < count && outer > 0.0).then(|| (centre, (1.0 - wanted / outer).clamp(0.0, 1.0)))
}

impl Footprint {
    fn new(manifold: &Manifold, (first, second): (Vec3, Vec3), was_spare: bool) -> Self {
        let (own, centre) = (tangents(manifold.normal()), manifold.tail.front().truncate());
        let along = |axis: Vec3| {
            manifold.plane.front() * own.0.dot(axis) + manifold.plane.back() * own.1.dot(axis) + centre.dot(axis)
        };
        let filled = |values: Vec4| manifold.where_present(values, Vec4::splat(values.x));
        let (u, v, gaps) = (filled(along(first)), filled(along(second)), filled(manifold.load.front()));
        let sum = |values: Vec4| manifold.where_present(values, Vec4::ZERO).element_sum();
        let middle = Vec2::new(sum(u), sum(v)) / manifold.point_count() as f32;
        let (twist_radius, load) = (manifold.twist_radius(), sum(manifold.load.back()));
        Self { u, v, gaps, middle, twist_radius, load, was_spare, is_spare: false }
    }

    fn gap(&self) -> f32 {
        self.gaps.min_element()
    }
}

/// Points are `u`, `v` and the gap.
struct Outline {
    owners: [usize; DIRECTIONS.len()],
    middle: Vec3,
    /// From the middle, anticlockwise.
    corners: [Vec3; DIRECTIONS.len()],
    least_gap: f32,
}

impl Outline {
    fn of(prints: &[Footprint], scale: f32) -> Self {
        let reach = |print: &Footprint, [x, y]: [f32; 2]| print.u * x + print.v * y;
        let owners = DIRECTIONS.map(|direction| {
            best_by(0..prints.len(), |index| {
                reach(&prints[index], direction).max_element() - f32::from(prints[index].was_spare) * ADVANTAGE * scale
            })
        });
        let corners: [Vec3; DIRECTIONS.len()] = std::array::from_fn(|corner| {
            let (print, direction) = (&prints[owners[corner]], DIRECTIONS[corner]);
            let point = reach(print, direction).max_position();
            (Vec2::new(print.u[point], print.v[point]) + Vec2::from(direction) * (WIDTH * scale))
                .extend(print.gaps[point])
        });
        let middle = corners.iter().sum::<Vec3>() / corners.len() as f32;
        let least_gap = corners.iter().map(|corner| corner.z).fold(f32::MAX, f32::min);
        Self { owners, middle, corners: corners.map(|corner| corner - middle), least_gap }
    }

    /// Whether each point lies over a triangle of the middle and two corners, and no deeper than that does.
    fn implies(&self, print: &Footprint, tolerance: f32) -> bool {
        let (u, v, gaps) = (print.u - self.middle.x, print.v - self.middle.y, print.gaps + (tolerance - self.middle.z));
        let mut held = 0;
        for (from, to) in self.corners.iter().zip(self.corners.iter().cycle().skip(1)) {
            // The corners' weights, times this.
            let area = from.x * to.y - from.y * to.x;
            let (first, second) = (u * to.y - v * to.x, v * from.x - u * from.y);
            let is_over = first.min(second).cmpge(Vec4::ZERO) & (first + second).cmplt(Vec4::splat(OVERHANG * area));
            held |= (is_over & (gaps * area).cmpge(first * from.z + second * to.z)).bitmask();
        }
        held.count_ones() as usize == MAX_POINTS && print.gap() + tolerance >= self.least_gap
    }
}
