//! A body's colliders as a model of one joint.

use sinew::anim::{Error, Mesh, Part, Skeleton};
use sinew::assets::{Asset, Material};
use sinew::glam::Vec3;
use sinew::physics::Form;
use sinew::{Collider, Isometry, Model, Transform};

/// Linear red, green, blue and alpha.
const STATIC_COLOUR: [f32; 4] = [0.4, 0.42, 0.4, 1.0];
const MOVING_COLOUR: [f32; 4] = [0.85, 0.35, 0.1, 1.0];

pub(super) fn asset(colliders: &[Collider], is_static: bool) -> Result<Asset, Error> {
    let mut parts = Vec::new();
    for collider in colliders.iter().filter(|collider| !collider.sensor) {
        for (pose, form) in collider.shape.forms() {
            parts.push(Part::attached(mesh(collider.offset * pose, form)?, 0));
        }
    }
    let model = Model::new(&Skeleton::new(&["body"], &[None], &[Transform::IDENTITY])?, parts, Vec::new())?;
    let (name, colour) = if is_static { ("static", STATIC_COLOUR) } else { ("moving", MOVING_COLOUR) };
    Ok(Asset::from(model).with_materials(vec![Material::new(name, colour)]))
}

fn mesh(pose: Isometry, form: Form<'_>) -> Result<Mesh, Error> {
    let (mut positions, triangles) = form.triangulate();
    positions.iter_mut().for_each(|position| *position = pose.transform_point(*position));
    let mut indices = triangles.into_flattened();
    // Faces that share no vertices are shaded flat.
    if !matches!(form, Form::Sphere { .. } | Form::Capsule { .. } | Form::Heightfield { .. }) {
        positions = indices.iter().map(|&vertex| positions[vertex as usize]).collect();
        indices = (0..positions.len() as u32).collect();
    }
    let mut normals = vec![Vec3::ZERO; positions.len()];
    for corners in indices.as_chunks::<3>().0 {
        let [a, b, c] = corners.map(|vertex| positions[vertex as usize]);
        corners.iter().for_each(|&vertex| normals[vertex as usize] += (b - a).cross(c - a));
    }
    normals.iter_mut().for_each(|normal| *normal = normal.normalize_or(Vec3::Y));
    Mesh::builder(&positions, &indices).normals(&normals).material(0).build()
}
