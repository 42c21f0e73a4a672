//! Keeps soft bodies on top of ground that has no inside: when that rises, and when they start sunk in it.

use glam::{DVec3, Vec3, Vec3A};
use sinew_core::{Aabb, Position};
use sinew_physics::{BodyId, Collider, ColliderId, Error, Filter, Form, Physics, Standing};

use crate::geometry::{Bounds, sides};
use crate::{Holder, SoftBodies, SoftState};

/// A new one is moved by an edge's length at a time, at most so often.
const MOST_MOVES: usize = 64;
/// It goes behind them only if that way is less than this share of the way to their front.
const BACKWARD_SHARE: f32 = 0.25;

/// Some nodes that rise as one.
enum Raised {
    /// Soft bodies, by their places.
    Whole(Vec<usize>),
    /// A soft body's place, and one of its nodes.
    Node(usize, usize),
}

impl SoftState {
    /// Whether something that cannot rise with it holds it.
    fn is_tied(&self, physics: &Physics) -> bool {
        let is_loose = |holder| matches!(holder, Holder::Body(body) if crate::survey::is_loose(physics, body));
        !self.pins().all(|pin| is_loose(pin.holder))
    }

    fn points(&self) -> impl Iterator<Item = DVec3> {
        self.positions.iter().map(|position| self.centre + position.as_dvec3())
    }

    fn is_near(&self, (origin, region): (DVec3, &Aabb)) -> bool {
        let offset = (self.centre - origin).as_vec3a();
        // Far out, a box in the world is rounded.
        Bounds::from(self.vicinity())
            .moved(offset)
            .grown(offset.abs().max_element() * f32::EPSILON)
            .overlaps(&(*region).into())
    }

    /// With its centre moved `by`, the way to the front of a triangle, or to its back, for the node that is furthest on the
    /// other side of one that its edge passes through.
    fn way_out(&self, physics: &Physics, by: Vec3A, to_front: bool) -> Option<Vec3A> {
        let is_met = |id: ColliderId| {
            let collider = physics.colliders(id.body).ok().and_then(|all| all.get(id.index as usize));
            collider.is_some_and(|it| self.conditions.meets(it.layers, it.mask) && it.one_way.is_none())
        };
        let filter = Filter::new().predicate(&is_met).back_faces(false);
        let owned = self.mesh.surface.facets.iter().flat_map(|it| sides(it.nodes).into_iter().zip(it.owns_side));
        let edges = owned.filter(|&(_, is_own)| is_own).flat_map(|([from, to], _)| [[from, to], [to, from]]);
        let ways = edges.filter_map(|ends| {
            let [from, to] = ends.map(|end| self.positions[end as usize] + by);
            let (origin, (direction, length)) = (self.centre + from.as_dvec3(), (to - from).normalize_and_length());
            let hit = physics
                .cast_ray(Position(origin), direction, length, &filter)
                .ok()?
                .filter(|it| it.triangle.is_some())?;
            let (normal, along) =
                (Vec3A::from(hit.normal), if to_front { length - hit.distance } else { -hit.distance });
            Some(normal * (self.radius().copysign(along) - normal.dot(direction) * along))
        });
        ways.max_by(|a, b| a.length_squared().total_cmp(&b.length_squared()))
    }

    /// How far it must move to be wholly on one side of the triangles, if that is less than `limit` in metres.
    fn way_clear(&self, physics: &Physics, to_front: bool, limit: f32) -> Option<Vec3A> {
        let mut by = Vec3A::ZERO;
        for _ in 0..MOST_MOVES {
            let Some(way) = self.way_out(physics, by, to_front) else { return Some(by) };
            by = Some(by + way).filter(|by| by.length() < limit)?;
        }
        None
    }

    /// Moves a new one out of the triangles that it starts across, unless it is pinned or there is no room.
    pub(crate) fn leave_ground(&mut self, physics: &Physics) {
        let mut has_triangles = false;
        physics.for_each_part_near(
            (self.centre_of_mass(), &self.bounds()),
            |_, _| self.pins.is_empty(),
            |part| has_triangles |= matches!(part.form, Form::Mesh { .. }),
        );
        if has_triangles {
            let size = Bounds::from(self.vicinity()).half().length();
            let front = self.way_clear(physics, true, size);
            let limit = front.map_or(size, |by| BACKWARD_SHARE * by.length());
            let back = (limit > 0.0).then(|| self.way_clear(physics, false, limit)).flatten();
            self.centre += back.or(front).unwrap_or_default().as_dvec3();
        }
    }
}

impl SoftBodies {
    /// What stands in a box of the world. Those that lie on one another rise together, with the bodies about them.
    fn standing_in(&self, physics: &Physics, region: &Aabb, ground: &[Collider]) -> Vec<(Raised, Standing)> {
        let (mut all, mut is_taken) = (Vec::new(), vec![false; self.states.len()]);
        let can_sink = |it: &SoftState| ground.iter().any(|ground| it.conditions.meets(ground.layers, ground.mask));
        for (index, state) in self.states.iter().enumerate() {
            if is_taken[index] || !can_sink(state) || !state.is_near((DVec3::ZERO, region)) {
                continue;
            }
            let up = (-physics.gravity_at(state.centre_of_mass())).normalize_or(Vec3::Y);
            let mut standing = Standing { points: Vec::new(), up, clearance: state.radius(), bodies: Vec::new() };
            if state.is_tied(physics) {
                let mut is_free = vec![true; state.positions.len()];
                state.pins.iter().flat_map(|it| &it.nodes).for_each(|&node| is_free[node as usize] = false);
                let free = state.points().enumerate().filter(|&(node, _)| is_free[node]);
                all.extend(
                    free.map(|(node, it)| {
                        (Raised::Node(index, node), Standing { points: vec![it], ..standing.clone() })
                    }),
                );
                continue;
            }
            let (mut heap, mut next) = (vec![index], 0);
            is_taken[index] = true;
            while let Some(own) = heap.get(next).map(|&it| &self.states[it]) {
                standing.points.extend(own.points().filter(|_| can_sink(own)));
                standing.bodies.extend(own.loose_bodies_about(physics));
                for (index, other) in self.states.iter().enumerate() {
                    if !is_taken[index] && other.is_near((own.centre, &own.vicinity())) && !other.is_tied(physics) {
                        is_taken[index] = true;
                        heap.push(index);
                    }
                }
                next += 1;
            }
            all.push((Raised::Whole(heap), standing));
        }
        all
    }

    /// As [`Physics::set_colliders`], but ground that rises lifts the soft bodies on it too.
    pub fn set_colliders(&mut self, physics: &mut Physics, body: BodyId, colliders: &[Collider]) -> Result<(), Error> {
        let mut raised = Vec::new();
        let rises = physics.set_colliders_under(body, colliders.iter().cloned(), |physics, region| {
            let all = self.standing_in(physics, region, colliders).into_iter();
            Vec::from_iter(all.map(|(nodes, standing)| {
                raised.push((nodes, standing.up));
                standing
            }))
        })?;
        let mut changed = Vec::new();
        for ((nodes, up), rise) in raised.into_iter().zip(rises).filter(|&(_, rise)| rise > 0.0) {
            match nodes {
                Raised::Whole(heap) => {
                    heap.iter().for_each(|&index| self.states[index].centre += up.as_dvec3() * rise);
                    changed.extend(heap);
                }
                Raised::Node(index, node) => {
                    self.states[index].positions[node] += Vec3A::from(up) * rise as f32;
                    changed.push(index);
                }
            }
        }
        changed.dedup();
        for index in changed {
            let state = &mut self.states[index];
            state.summarise();
            state.wake();
        }
        Ok(())
    }
}
