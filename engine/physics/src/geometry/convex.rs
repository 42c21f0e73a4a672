use std::sync::Arc;

use glam::{DVec3, Vec3};
use sinew_core::{Aabb, StateHasher};

use super::Hull;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ConvexKind {
    Sphere,
    Capsule,
    Cuboid,
    Cylinder,
    Cone,
    Hull,
}

/// A convex solid that holds its own origin: a *core*, rounded by `radius`.
///
/// Every core but a cone's or a hull's is the box `half` swept by a disc across Y, so one formula serves them all.
#[derive(Debug, Clone)]
pub(crate) struct Convex {
    pub(crate) kind: ConvexKind,
    pub(crate) half: Vec3,
    /// The radius of a cylinder, or of a cone's base.
    pub(crate) disc: f32,
    /// The radius of a sphere or capsule.
    pub(crate) radius: f32,
    pub(crate) hull: Option<Arc<Hull>>,
}

impl Convex {
    fn primitive(kind: ConvexKind, half: Vec3, disc: f32, radius: f32) -> Self {
        Self { kind, half, disc, radius, hull: None }
    }

    pub(crate) fn sphere(radius: f32) -> Self {
        Self::primitive(ConvexKind::Sphere, Vec3::ZERO, 0.0, radius)
    }

    pub(crate) fn capsule(radius: f32, half_height: f32) -> Self {
        Self::primitive(ConvexKind::Capsule, Vec3::Y * half_height, 0.0, radius)
    }

    pub(crate) fn cuboid(half_extents: Vec3) -> Self {
        Self::primitive(ConvexKind::Cuboid, half_extents, 0.0, 0.0)
    }

    pub(crate) fn cylinder(radius: f32, half_height: f32) -> Self {
        Self::primitive(ConvexKind::Cylinder, Vec3::Y * half_height, radius, 0.0)
    }

    pub(crate) fn cone(radius: f32, half_height: f32) -> Self {
        Self::primitive(ConvexKind::Cone, Vec3::Y * half_height, radius, 0.0)
    }

    pub(crate) fn from_hull(hull: Hull) -> Self {
        Self {
            kind: ConvexKind::Hull,
            half: hull.bounds.half_extents(),
            disc: 0.0,
            radius: 0.0,
            hull: Some(Arc::new(hull)),
        }
    }

    /// The point of the core that lies furthest along `direction`.
    #[inline]
    pub(crate) fn support(&self, direction: DVec3) -> DVec3 {
        if let Some(hull) = &self.hull {
            return hull.support(direction);
        }
        let half = self.half.as_dvec3();
        if self.disc == 0.0 {
            return half.copysign(direction);
        }
        let rim = DVec3::new(direction.x, 0.0, direction.z).normalize_or_zero() * f64::from(self.disc);
        if self.kind == ConvexKind::Cylinder {
            return half.copysign(direction) + rim;
        }
        let base = rim - half;
        if base.dot(direction) > half.dot(direction) { base } else { half }
    }

    pub(crate) fn bounds(&self) -> Aabb {
        match &self.hull {
            Some(hull) => hull.bounds,
            None => Aabb::around(Vec3::ZERO, self.half + Vec3::new(self.disc, 0.0, self.disc) + self.radius),
        }
    }

    /// Whether it may have a face that four corners cannot describe.
    #[inline]
    pub(crate) fn has_many_sided_face(&self) -> bool {
        self.disc > 0.0 || self.hull.as_ref().is_some_and(|hull| hull.indices.len() > hull.face_count() + 1)
    }

    /// How far the core reaches from the origin.
    pub(crate) fn core_reach(&self) -> f32 {
        match &self.hull {
            Some(hull) => hull.reach,
            None => (self.half.length_squared() + self.disc * self.disc).sqrt(),
        }
    }

    /// The radius of the largest ball around the origin that fits inside.
    pub(crate) fn inner_radius(&self) -> f32 {
        let (half_height, disc) = (self.half.y, self.disc);
        match (&self.hull, self.kind) {
            (Some(hull), _) => hull.inner_radius,
            (_, ConvexKind::Cylinder) => disc.min(half_height),
            (_, ConvexKind::Cone) => half_height * disc / (disc * disc + 4.0 * half_height * half_height).sqrt(),
            _ => self.half.min_element() + self.radius,
        }
    }

    pub(crate) fn hash(&self, hasher: &mut StateHasher) {
        hasher.add(&(self.kind as u8)).add(&self.half).add(&[self.disc, self.radius]);
        if let Some(hull) = &self.hull {
            hasher.add_slice(&hull.vertices);
        }
    }
}
