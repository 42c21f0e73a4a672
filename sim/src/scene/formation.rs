//! The `formations` list.

use sinew::glam::{Quat, Vec2, Vec3Swizzles};
use sinew::paths::{self, Formation};
use sinew::{Aabb, Isometry};

use super::document::Value;
use super::field::{Field, Read};
use super::names::Names;
use super::path::Paths;
use super::travel::Traveller;
use super::{BodySpec, ShapeSpec, Target};
use crate::error::Fault;
use crate::geometry::Piece;

pub(super) fn read(field: Field<'_>, paths: &Paths, names: &Names, bodies: &[BodySpec]) -> Read<Vec<Traveller>> {
    let table = field.table(&[&["units", "path", "speed", "columns", "spacing", "slots", "radius", "obstacles"]])?;
    table.exclusive("slots", "columns")?;
    table.exclusive("slots", "spacing")?;
    let units = several(table.required("units")?, names)?;
    let formation = match table.get("slots") {
        Some(field) => {
            let slots = field.list(|slot| slot.array::<_, 2>(Field::real))?;
            if slots.len() != units.len() {
                return Err(field.must_be(&format!("a list of {}, one for each unit", units.len())));
            }
            Formation::new(slots)
        }
        None => {
            let columns = table.optional("columns", |columns| columns.whole_between(1, u32::MAX))?;
            let columns = columns.map_or(units.len().isqrt(), |columns| columns as usize);
            Formation::grid(units.len(), columns, table.or("spacing", 1.0, Field::positive)?)
        }
    };
    let mut formation = formation.radius(table.or("radius", 0.3, Field::positive)?);
    let obstacles = table.each("obstacles", |name| names.body(name))?;
    for (centre, radius) in obstacles.iter().map(|obstacle| footprint(&bodies[obstacle.index])) {
        formation = formation.obstacle(centre, radius);
    }

    let (offset, (_, route)) = (table.offset(), paths.find(table.required("path")?)?);
    let followers = formation.march(route, table.or("speed", 1.4, Field::positive)?).map_err(|error| match error {
        paths::Error::Blocked { unit, obstacle } => {
            let (unit, obstacle) = (&units[unit].name, &obstacles[obstacle].name);
            Fault::new(
                offset,
                format!("`{unit}` cannot keep clear of `{obstacle}`: move the path, or its ends, further from it"),
            )
        }
        error => Fault::new(offset, error),
    })?;
    Ok(units
        .into_iter()
        .zip(followers)
        .map(|(target, follower)| Traveller { offset, target, follower, path: None })
        .collect())
}

/// A list of names, or the name of a generator, which stands for its numbered members.
fn several(field: Field<'_>, names: &Names) -> Read<Vec<Target>> {
    if let Value::List(_) = field.value() {
        return field.list_of_at_least(1, |name| names.target(name));
    }
    let stem = field.text()?;
    let members: Vec<Target> = (0..).map_while(|number: u32| names.get(format!("{stem}{number}"))).collect();
    if members.is_empty() { Err(field.must_be("a list of names, or the name of a generator")) } else { Ok(members) }
}

/// A disc that covers a body, seen from above.
fn footprint(body: &BodySpec) -> (Vec2, f32) {
    use ShapeSpec::{Capsule, Cone, Cylinder, Sphere};
    if let (&Sphere { radius } | &Capsule { radius, .. } | &Cylinder { radius, .. } | &Cone { radius, .. }, true) =
        (&*body.shape, body.rotation == Quat::IDENTITY && body.colliders.is_empty())
    {
        return (body.position.xz(), radius);
    }
    let boxes = Piece::of_body(0, body, Isometry::IDENTITY).into_iter().map(|piece| piece.bounds());
    let bounds =
        boxes.fold(Aabb::EMPTY, |all, own| all.union(&Aabb::new(own.mins, own.maxs))).transformed(&body.pose());
    (bounds.centre().xz(), bounds.half_extents().xz().length())
}
