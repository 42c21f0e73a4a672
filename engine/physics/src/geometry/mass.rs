//! Mass, centre and inertia, in `f64` and without trigonometry so that every platform agrees.

use std::f64::consts::PI;

use glam::{DMat3, DQuat, DVec3};
use sinew_core::Isometry;

use super::{Convex, ConvexKind, Hull};

const JACOBI_SWEEPS: usize = 8;
/// Products of inertia below this share of the moments are rounding.
const NEGLIGIBLE_PRODUCT: f64 = 1e-7;

#[derive(Debug, Clone, Copy)]
pub(crate) struct MassProperties {
    pub(crate) mass: f64,
    pub(crate) centre: DVec3,
    /// About `centre`.
    pub(crate) inertia: DMat3,
}

fn outer(a: DVec3, b: DVec3) -> DMat3 {
    DMat3::from_cols(a * b.x, a * b.y, a * b.z)
}

/// The inertia of a unit mass at `offset`.
pub(crate) fn point_inertia(offset: DVec3) -> DMat3 {
    DMat3::IDENTITY * offset.length_squared() - outer(offset, offset)
}

impl MassProperties {
    /// At a density of 1 kg/m³.
    pub(crate) fn of(convex: &Convex) -> Self {
        let half = convex.half.as_dvec3();
        let (radius, height) = (f64::from(convex.disc + convex.radius), 2.0 * half.y);
        let (radius_squared, height_squared) = (radius * radius, height * height);
        let barrel = PI * radius_squared * height;
        let barrel_across = barrel * (radius_squared / 4.0 + height_squared / 12.0);
        let around_y = |mass: f64, along: f64, across: f64, centre_y: f64| Self {
            mass,
            centre: DVec3::Y * centre_y,
            inertia: DMat3::from_diagonal(DVec3::new(across, along, across)),
        };
        match (&convex.hull, convex.kind) {
            (Some(hull), _) => Self::of_hull(hull),
            (_, ConvexKind::Cuboid) => {
                let mass = 8.0 * half.element_product();
                let moments = (DVec3::splat(half.length_squared()) - half * half) * (mass / 3.0);
                Self { mass, centre: DVec3::ZERO, inertia: DMat3::from_diagonal(moments) }
            }
            (_, ConvexKind::Cylinder) => around_y(barrel, barrel * radius_squared / 2.0, barrel_across, 0.0),
            (_, ConvexKind::Cone) => {
                let mass = barrel / 3.0;
                let across = mass * (3.0 * radius_squared / 20.0 + 3.0 * height_squared / 80.0);
                around_y(mass, mass * 3.0 * radius_squared / 10.0, across, -height / 4.0)
            }
            _ => {
                let caps = 4.0 / 3.0 * PI * radius_squared * radius;
                let ball = caps * 2.0 * radius_squared / 5.0;
                let caps_across = ball + caps * (height_squared / 4.0 + 3.0 * height * radius / 8.0);
                around_y(barrel + caps, barrel * radius_squared / 2.0 + ball, barrel_across + caps_across, 0.0)
            }
        }
    }

    /// Sums the tetrahedra between one vertex and each triangle.
    pub(crate) fn of_hull(hull: &Hull) -> Self {
        let apex = hull.vertices.first().map_or(DVec3::ZERO, |vertex| vertex.as_dvec3());
        Self::sum(hull.triangles().map(|[a, b, c]| {
            let mass = (a - apex).dot((b - apex).cross(c - apex)) / 6.0;
            let centre = (apex + a + b + c) / 4.0;
            let spread: DMat3 = [apex, a, b, c].into_iter().map(|corner| point_inertia(corner - centre)).sum();
            Self { mass, centre, inertia: spread * (mass / 20.0) }
        }))
    }

    pub(crate) fn sum(parts: impl Iterator<Item = Self>) -> Self {
        let nothing = Self { mass: 0.0, centre: DVec3::ZERO, inertia: DMat3::ZERO };
        parts.filter(|part| part.mass > 0.0).fold(nothing, |a, b| {
            let (mass, apart) = (a.mass + b.mass, b.centre - a.centre);
            let inertia = a.inertia + b.inertia + point_inertia(apart) * (a.mass * b.mass / mass);
            Self { mass, centre: a.centre + apart * (b.mass / mass), inertia }
        })
    }

    pub(crate) fn moved(&self, pose: &Isometry) -> Self {
        let axes = DMat3::from_quat(pose.rotation.as_dquat().normalize());
        Self {
            mass: self.mass,
            centre: pose.position.as_dvec3() + axes * self.centre,
            inertia: axes * self.inertia * axes.transpose(),
        }
    }

    pub(crate) fn times(&self, factor: f64) -> Self {
        Self { mass: self.mass * factor, centre: self.centre, inertia: self.inertia * factor }
    }

    /// The principal moments and the rotation to their axes, by Jacobi's method.
    pub(crate) fn principal(&self) -> (DVec3, DQuat) {
        let (mut inertia, mut axes) = (self.inertia, DMat3::IDENTITY);
        for (p, q) in [(0, 1), (0, 2), (1, 2)].into_iter().cycle().take(3 * JACOBI_SWEEPS) {
            let (first, second, product) = (inertia.col(p)[p], inertia.col(q)[q], inertia.col(q)[p]);
            if product.abs() <= NEGLIGIBLE_PRODUCT * first.min(second) {
                continue;
            }
            let cotangent = (second - first) / (2.0 * product);
            let tangent = cotangent.signum() / (cotangent.abs() + (cotangent * cotangent + 1.0).sqrt());
            let cosine = (tangent * tangent + 1.0).sqrt().recip();
            let mut turn = DMat3::IDENTITY;
            (turn.col_mut(p)[p], turn.col_mut(q)[q]) = (cosine, cosine);
            (turn.col_mut(q)[p], turn.col_mut(p)[q]) = (tangent * cosine, -tangent * cosine);
            inertia = turn.transpose() * inertia * turn;
            axes *= turn;
        }
        (DVec3::new(inertia.x_axis.x, inertia.y_axis.y, inertia.z_axis.z), DQuat::from_mat3(&axes).normalize())
    }
}

#[cfg(test)]
mod tests {
    use glam::{Mat3, Vec3};
    use parry3d::mass_properties::MassProperties as Oracle;
    use sinew_core::Random;

    use crate::Shape;

    fn assert_agrees(shape: &Shape, oracle: Oracle) {
        let ours = shape.unit_mass();
        let (moments, axes) = ours.principal();
        let axes = Mat3::from_quat(axes.as_quat());
        let inertia = axes * Mat3::from_diagonal(moments.as_vec3()) * axes.transpose();
        assert!((ours.mass as f32 / oracle.mass() - 1.0).abs() < 1e-4);
        assert!(ours.centre.as_vec3().abs_diff_eq(oracle.local_com, 1e-4));
        assert!(inertia.abs_diff_eq(oracle.reconstruct_inertia_matrix(), 2e-3 * moments.max_element() as f32));
    }

    #[test]
    fn primitives_agree_with_parry() {
        let half = Vec3::new(0.2, 0.5, 0.9);
        assert_agrees(&Shape::sphere(0.4).unwrap(), Oracle::from_ball(1.0, 0.4));
        assert_agrees(&Shape::cuboid(half).unwrap(), Oracle::from_cuboid(1.0, half));
        assert_agrees(
            &Shape::capsule(0.3, 0.7).unwrap(),
            Oracle::from_capsule(1.0, Vec3::Y * -0.7, Vec3::Y * 0.7, 0.3),
        );
        assert_agrees(&Shape::cylinder(0.3, 0.7).unwrap(), Oracle::from_cylinder(1.0, 0.7, 0.3));
        assert_agrees(&Shape::cone(0.3, 0.7).unwrap(), Oracle::from_cone(1.0, 0.7, 0.3));
    }

    #[test]
    fn hulls_agree_with_parry() {
        let mut random = Random::new(3);
        for count in 5..40 {
            let points: Vec<Vec3> = (0..count).map(|_| random.point(Vec3::ZERO, Vec3::new(1.0, 2.0, 3.0))).collect();
            let (vertices, triangles) = parry3d::transformation::convex_hull(&points);
            assert_agrees(&Shape::hull(&points).unwrap(), Oracle::from_convex_polyhedron(1.0, &vertices, &triangles));
        }
    }
}
