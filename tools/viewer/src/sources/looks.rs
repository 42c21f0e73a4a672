//! A body's colliders as the page draws them: primitives by their sizes, and all else as triangles.

use serde_json::{Value, json};
use sinew::glam::{Quat, Vec3};
use sinew::physics::{Error, Form};
use sinew::vehicle::WheelState;
use sinew::{Collider, Isometry, Shape, StateHasher};

use crate::assets::Assets;

pub(crate) fn hash(colliders: &[Collider]) -> u64 {
    let mut hasher = StateHasher::new();
    for collider in colliders {
        hasher.add(&[collider.shape.content_hash(), u64::from(collider.sensor)]);
        hasher.add(&collider.offset.position).add(&collider.offset.rotation);
    }
    hasher.finish()
}

/// A cylinder on the wheel's axle.
pub(crate) fn of_wheel(wheel: &WheelState) -> Result<Collider, Error> {
    let on_axle = Isometry::new(Vec3::ZERO, Quat::from_rotation_arc(Vec3::Y, Vec3::X));
    Ok(Collider::new(Shape::cylinder(wheel.radius, 0.5 * wheel.width)?).offset(on_axle))
}

/// The asset that is the list of these colliders' parts.
pub(super) fn number(assets: &mut Assets, colliders: &[Collider]) -> u32 {
    assets.number("look", hash(colliders), |assets| {
        let parts = colliders.iter().flat_map(|collider| collider.shape.forms().map(move |part| (collider, part)));
        parts.map(|(collider, (pose, form))| describe(assets, collider.offset * pose, form, collider.sensor)).collect()
    })
}

/// The radius of a ball about the body's origin that holds the colliders.
pub(super) fn reach(colliders: &[Collider]) -> f32 {
    let of_collider = |collider: &Collider| {
        let bounds = collider.shape.bounds();
        collider.offset.position.length() + bounds.min.abs().max(bounds.max.abs()).length()
    };
    colliders.iter().map(of_collider).fold(0.0, f32::max)
}

fn describe(assets: &mut Assets, pose: Isometry, form: Form<'_>, is_sensor: bool) -> Value {
    let round = |radius, half_height| Vec3::new(radius, half_height, radius);
    // A capsule is a ball whose halves are drawn `gap` apart from its middle.
    let (shape, scale, gap) = match form {
        Form::Sphere { radius } => (json!("ball"), Vec3::splat(radius), 0.0),
        Form::Capsule { radius, half_height } => (json!("ball"), Vec3::splat(radius), half_height),
        Form::Cuboid { half_extents } => (json!("box"), half_extents, 0.0),
        Form::Cylinder { radius, half_height } => (json!("cylinder"), round(radius, half_height), 0.0),
        Form::Cone { radius, half_height } => (json!("cone"), round(radius, half_height), 0.0),
        _ => (json!(triangles(assets, form)), Vec3::ONE, 0.0),
    };
    let Isometry { position, rotation } = pose;
    json!({ "shape": shape, "position": position, "rotation": rotation, "scale": scale, "gap": gap, "sensor": is_sensor })
}

fn triangles(assets: &mut Assets, form: Form<'_>) -> u32 {
    let (vertices, triangles) = form.triangulate();
    let hash = StateHasher::new().add_slice(&vertices).add_slice(&triangles).finish();
    assets.number("triangles", hash, |assets| {
        json!({
            "positions": assets.floats(vertices.iter().flat_map(Vec3::to_array)),
            "indices": assets.indices(triangles.as_flattened()),
            "smooth": matches!(form, Form::Heightfield { .. }),
        })
    })
}
