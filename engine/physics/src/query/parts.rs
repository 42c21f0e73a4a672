//! The bare geometry in a region, for callers that find contacts of their own.

use glam::DVec3;
use sinew_core::{Aabb, Isometry, Position};

use crate::geometry::rounded_out;
use crate::shape::Geometry;
use crate::store::TreeKind;
use crate::{Collider, ColliderId, Form, Material, Physics};

/// One convex part or one triangle of a collider.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct NearPart<'a> {
    /// Whose it is.
    pub id: ColliderId,
    /// That collider.
    pub collider: &'a Collider,
    /// From the region's origin, along the world's axes.
    pub pose: Isometry,
    /// A triangle comes as a mesh of one.
    pub form: Form<'a>,
    /// The collider's, or the triangle's own.
    pub material: Material,
}

impl Physics {
    /// Visits the solid parts and triangles that may be in a box about `origin` during this step, in an order that is the
    /// same on every machine. `wants` is asked before a collider's are.
    pub fn for_each_part_near(
        &self,
        (Position(origin), region): (Position, &Aabb),
        mut wants: impl FnMut(ColliderId, &Collider) -> bool,
        mut visit: impl FnMut(NearPart<'_>),
    ) {
        let (state, mut slots, mut triangles) = (&self.state, Vec::new(), Vec::new());
        let in_world = rounded_out(origin + region.min.as_dvec3(), origin + region.max.as_dvec3());
        for kind in TreeKind::SOLID {
            state.pieces.tree(kind).overlapping(self.level, &in_world, &mut slots);
        }
        slots.sort_unstable();
        for slot in slots {
            let piece = state.pieces.get(slot);
            let id = state.bodies.collider_id(piece.body, piece.collider);
            let collider = &state.bodies.info(piece.body).colliders[piece.collider as usize];
            if !wants(id, collider) {
                continue;
            }
            let (frame, material) = (state.piece_pose(slot), piece.material);
            let Geometry::Surface(surface) = &piece.geometry else {
                let (pose, form) = (frame.relative_to(origin), piece.geometry.form());
                visit(NearPart { id, collider, pose, form, material });
                continue;
            };
            let (middle, turn) = (origin + region.centre().as_dvec3(), frame.rotation.as_dquat().normalize());
            let speed = self.velocity_at(id.body, Position(middle)).map_or(0.0, |velocity| velocity.length());
            let half = Aabb::around([0.0; 3], region.half_extents() + speed * state.step_seconds)
                .transformed(&Isometry::new([0.0; 3], frame.rotation.conjugate()))
                .max
                .as_dvec3();
            let middle: DVec3 = turn.conjugate() * (middle - frame.position);
            triangles.clear();
            surface.triangles_in(self.level, &rounded_out(middle - half, middle + half), &mut triangles);
            triangles.sort_unstable();
            for &triangle in &triangles {
                let corners = surface.triangle(triangle);
                let corners = corners.map(|corner| (frame.position - origin + turn * corner.as_dvec3()).as_vec3());
                let own = collider.triangle_materials.as_deref().unwrap_or_default();
                let material = own.get(usize::from(surface.material(triangle))).copied().unwrap_or(material);
                let form = Form::Mesh { vertices: &corners, triangles: &[[0, 1, 2]] };
                visit(NearPart { id, collider, pose: Isometry::IDENTITY, form, material });
            }
        }
    }
}
