//! What can be walked on as triangles, for whatever is built from them.

use std::sync::atomic::{AtomicU64, Ordering};

use glam::{DVec3, Vec3};
use sinew_core::{Aabb, DIsometry, Isometry, StateHasher};

use crate::geometry::{Triangle, rounded_out};
use crate::shape::Geometry;
use crate::store::{Piece, State, TreeKind};
use crate::{BodyId, BodyKind, Form, Physics, Walker};

/// A ball's triangles lie no deeper under its surface than this, in metres, unless that takes more halvings.
const SAG: f64 = 0.01;
const MOST_HALVINGS: u32 = 20;

impl State {
    #[inline]
    fn is_scenery(&self, body: u32) -> bool {
        match self.bodies.links[body as usize].kind {
            BodyKind::Kinematic => {
                let is_still =
                    || !self.bodies.is_awake(body) || self.bodies.velocities(body) == (Vec3::ZERO, Vec3::ZERO);
                self.walkers.find(body).is_none() && is_still()
            }
            kind => kind == BodyKind::Static,
        }
    }

    /// To be called when a body's pieces come, go or move, before it wakes, and once it sleeps.
    #[inline]
    pub(crate) fn note_scenery_edit(&mut self, body: u32) {
        static STAMPS: AtomicU64 = AtomicU64::new(1);
        if self.is_scenery(body) {
            self.scenery_stamp = STAMPS.fetch_add(1, Ordering::Relaxed);
        }
    }
}

/// Visits the parts of a ball that may meet `region`, by halving a triangle of directions.
fn visit_ball(
    ball @ (centre, radius): (DVec3, f64),
    ([a, b, c], halvings): ([DVec3; 3], u32),
    region: &Aabb,
    visit: &mut dyn FnMut(Triangle),
) {
    let sag = radius * (1.0 - (b - a).cross(c - a).normalize().dot(a));
    let corners = [a, b, c].map(|way| (centre + way * radius).as_vec3());
    if !Aabb::of_points(corners).grown(sag as f32).overlaps(region) {
        return;
    }
    if sag < SAG || halvings == MOST_HALVINGS {
        return visit(corners);
    }
    let [ab, bc, ca] = [a + b, b + c, c + a].map(DVec3::normalize);
    for part in [[a, ab, ca], [ab, b, bc], [ca, bc, c], [ab, bc, ca]] {
        visit_ball(ball, (part, halvings + 1), region, visit);
    }
}

impl Physics {
    /// A number that differs whenever the scenery does. It is for caches, and no result may depend on it. It
    /// takes a look at each body that is awake.
    pub fn scenery_stamp(&self) -> u64 {
        let (state, mut hasher) = (&self.state, StateHasher::new());
        for &body in state.bodies.awake.iter().filter(|&&body| state.is_scenery(body)) {
            hasher.add(&body).add_state(&state.bodies.centre_pose(body));
        }
        hasher.add(&state.scenery_stamp).finish()
    }

    /// Whether a body is part of the scenery for a walker: static, or kinematic, still and wide enough to stand on.
    pub fn is_scenery_for(&self, walker: &Walker, id: BodyId) -> bool {
        let is_static = || self.state.kind_of(id.slot) == BodyKind::Static;
        self.contains(id) && self.state.is_scenery(id.slot) && (is_static() || self.is_wider_than(walker.radius, id))
    }

    /// Whether a body's colliders reach `radius` to each side of their middle along two of its axes.
    pub fn is_wider_than(&self, radius: f32, id: BodyId) -> bool {
        let (mut all, colliders) = (Aabb::EMPTY, self.colliders(id).into_iter().flatten());
        colliders.map(|it| it.shape.bounds().transformed(&it.offset)).any(|own| {
            all = all.union(&own);
            all.half_extents().cmpge(Vec3::splat(radius)).bitmask().count_ones() >= 2
        })
    }

    /// Visits the triangles that a walker would meet and that may lie in an upright box around the origin of `frame`.
    /// They are those of its [scenery](Self::is_scenery_for), or else of a `deck`, in whose frame the box then is.
    ///
    /// They come in the box's frame and in no fixed order, counter-clockwise seen from where they stop things. So those
    /// of a mesh with two sides come twice.
    pub fn for_each_scenery_triangle(
        &self,
        (frame, half_extents): (DIsometry, Vec3),
        (walker, deck): (&Walker, Option<BodyId>),
        mut visit: impl FnMut([Vec3; 3]),
    ) {
        let (state, region) = (&self.state, Aabb::around(Vec3::ZERO, half_extents));
        let mut visit = |corners: Triangle| {
            if Aabb::of_points(corners).overlaps(&region) {
                visit(corners);
            }
        };
        // The floor of the box is swept to its top, since a box around a tall one that leans would be far larger.
        let floor_in = |pose: DIsometry| {
            let floor = Aabb::around(Vec3::ZERO, half_extents.with_y(0.0));
            let floor = floor.transformed(&Isometry::new(Vec3::ZERO, pose.rotation));
            let (middle, up) = (pose.transform_point(Vec3::NEG_Y * half_extents.y), pose.rotation * Vec3::Y);
            (rounded_out(middle + floor.min.as_dvec3(), middle + floor.max.as_dvec3()), up)
        };
        let height = 2.0 * half_extents.y;
        let mut visit_piece = |piece: &Piece, own_frame: DIsometry| {
            let pose = frame.inverse_mul(&own_frame);
            let placed = |corners: Triangle| corners.map(|corner| pose.transform_point(corner));
            match &piece.geometry {
                _ if piece.layers & walker.mask == 0 || piece.mask & walker.layers == 0 => {}
                Geometry::Surface(surface) => {
                    let (floor, up) = floor_in(own_frame.inverse_mul(&frame).into());
                    surface.sweep(self.level, &floor, up.as_dvec3(), height, &mut |index| {
                        let [a, b, c] = placed(surface.triangle(index));
                        visit([a, b, c]);
                        (!piece.one_sided).then(|| visit([a, c, b]));
                        height
                    });
                }
                solid => match solid.form() {
                    Form::Sphere { radius } => {
                        for octant in 0..8 {
                            let signs = DVec3::from([1, 2, 4].map(|bit| if octant & bit == 0 { 1.0 } else { -1.0 }));
                            let [x, y, z] = DVec3::AXES.map(|axis| axis * signs);
                            let face = if signs.element_product() > 0.0 { [x, y, z] } else { [x, z, y] };
                            visit_ball((pose.position.into(), radius.into()), (face, 0), &region, &mut visit);
                        }
                    }
                    form => {
                        let (vertices, triangles) = form.triangulate();
                        triangles.iter().for_each(|it| visit(placed(it.map(|corner| vertices[corner as usize]))));
                    }
                },
            }
        };
        if let Some(deck) = deck {
            let pieces = self.contains(deck).then(|| state.pieces_of(deck.slot)).into_iter().flatten();
            for piece in pieces.map(|slot| state.pieces.get(slot)).filter(|piece| piece.tree != TreeKind::Sensor) {
                let collider = &state.bodies.info(deck.slot).colliders[piece.collider as usize];
                visit_piece(piece, (collider.offset * collider.shape.parts()[piece.part as usize].pose).into());
            }
            return;
        }
        let (floor, up) = floor_in(frame);
        for kind in TreeKind::SOLID {
            state.pieces.tree(kind).cast(self.level, &floor, up, height, &mut |slot| {
                let piece = state.pieces.get(slot);
                if self.is_scenery_for(walker, state.bodies.id(piece.body)) {
                    visit_piece(piece, state.piece_pose(slot));
                }
                height
            });
        }
    }
}
