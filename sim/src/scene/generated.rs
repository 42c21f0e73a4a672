//! The `stacks` and `scatter` lists and the `soak` table.

use std::sync::Arc;

use sinew::glam::Vec3;
use sinew::{Aabb, Isometry};

use super::body::{BodySpec, TRAIT_KEYS, Traits};
use super::collider::SURFACE_KEYS;
use super::field::{Field, Read, Table};
use super::shape::ShapeSpec;
use crate::error::Fault;
use crate::generate::{FORMS, MAX_COUNT, Pattern, Scatter, Soak, Stack};
use crate::geometry::Scenery;

const PATTERNS: &[(&str, Pattern)] =
    &[("pyramid", Pattern::Pyramid), ("square_pyramid", Pattern::SquarePyramid), ("tower", Pattern::Tower)];

pub(super) fn region(field: Field<'_>) -> Read<Aabb> {
    let table = field.table(&[&["min", "max"]])?;
    let region = Aabb::new(table.required("min")?.vector()?, table.required("max")?.vector()?);
    if !region.min.cmple(region.max).all() {
        return Err(Fault::new(table.offset(), "`min` must not exceed `max` on any axis"));
    }
    Ok(region)
}

/// The name of a generator's member.
pub(super) fn numbered(prefix: Option<&str>, index: usize) -> Option<String> {
    prefix.map(|prefix| format!("{prefix}{index}"))
}

fn bodies(table: Table<'_>, members: impl Iterator<Item = (Arc<ShapeSpec>, Isometry)>) -> Read<Vec<BodySpec>> {
    let (prefix, traits) = (table.optional("name", Field::text)?, Traits::read(table)?);
    let body = |(index, (shape, Isometry { position, rotation }))| BodySpec {
        offset: table.offset(),
        name: numbered(prefix.as_deref(), index),
        shape,
        position,
        rotation,
        traits: traits.clone(),
        colliders: Vec::new(),
    };
    Ok(members.enumerate().map(body).collect())
}

pub(super) fn stack(field: Field<'_>) -> Read<Vec<BodySpec>> {
    let table = field.table(&[&["name", "type", "levels", "half_extents", "position"], TRAIT_KEYS, SURFACE_KEYS])?;
    let stack = Stack {
        pattern: table.or("type", Pattern::Pyramid, |pattern| pattern.choice(PATTERNS))?,
        levels: table.required("levels")?.whole_between(1, MAX_COUNT)?,
        half_extents: table.or("half_extents", Vec3::splat(0.5), Field::extents)?,
        position: table.or("position", Vec3::ZERO, Field::vector)?,
    };
    if stack.centres().nth(MAX_COUNT as usize).is_some() {
        return Err(table.required("levels")?.must_be(&format!("few enough for at most {MAX_COUNT} boxes")));
    }
    let shape = Arc::new(ShapeSpec::Box { half_extents: stack.half_extents });
    bodies(table, stack.centres().map(|centre| (Arc::clone(&shape), centre.into())))
}

/// Scatters bodies clear of those that are there already.
pub(super) fn scatter(field: Field<'_>, present: &[BodySpec]) -> Read<Vec<BodySpec>> {
    let table = field.table(&[
        &["name", "count", "region", "size", "shapes", "over_ground", "seed"],
        TRAIT_KEYS,
        SURFACE_KEYS,
    ])?;
    let every_form = FORMS.iter().map(|&(_, form)| form).collect();
    let scatter = Scatter {
        count: table.required("count")?.whole_between(0, MAX_COUNT)?,
        region: region(table.required("region")?)?,
        size: table.or("size", [0.4, 0.8], |size| size.range(Field::positive))?,
        forms: table.or("shapes", every_form, |shapes| shapes.list_of_at_least(1, |form| form.choice(FORMS)))?,
        over_ground: table.or("over_ground", false, Field::flag)?,
        seed: table.or("seed", 0, Field::whole)?,
    };
    let scenery = Scenery::of_bodies(present, |_| true);
    let members = scatter.bodies(&scenery).map_err(|cause| Fault::new(table.offset(), cause))?;
    bodies(table, members.into_iter().map(|(shape, pose)| (Arc::new(shape), pose)))
}

pub(super) fn soak(field: Field<'_>) -> Read<Soak> {
    let table = field.table(&[&["throws_per_second", "speed", "from", "start_seconds", "calm_seconds", "seed"]])?;
    Ok(Soak {
        throws_per_second: table.or("throws_per_second", 30.0, Field::non_negative)?,
        speed: table.or("speed", [6.0, 10.0], |speed| speed.range(Field::non_negative))?,
        from: region(table.required("from")?)?,
        start_seconds: table.or("start_seconds", 0.0, Field::non_negative)?,
        calm_seconds: table.or("calm_seconds", 20.0, Field::non_negative)?,
        seed: table.or("seed", 0, Field::whole)?,
    })
}
