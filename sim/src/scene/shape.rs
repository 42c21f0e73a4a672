//! The `shape` table.

use std::path::Path;
use std::sync::Arc;

use serde::Serialize;
use sinew::glam::{Quat, Vec3};
use sinew::physics::{self, Form};
use sinew::{Isometry, Shape, assets};

use super::field::{Field, Read, Table};
use crate::error::Fault;
use crate::generate::{Terrain, lathe};

const MAX_TERRAIN_CELLS: u32 = 4096;
const MAX_LATHE_SIDES: u32 = 4096;

/// A shape as plain numbers, with files read and generators run.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum ShapeSpec {
    Sphere { radius: f32 },
    Box { half_extents: Vec3 },
    Capsule { radius: f32, half_height: f32 },
    Cylinder { radius: f32, half_height: f32 },
    Cone { radius: f32, half_height: f32 },
    Hull { points: Vec<Vec3> },
    Mesh { vertices: Vec<Vec3>, triangles: Vec<[u32; 3]>, materials: Option<Vec<u16>> },
    Heightfield { heights: Vec<Vec<f32>>, size: [f32; 2] },
    Compound { children: Vec<Child> },
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub(crate) struct Child {
    pub shape: ShapeSpec,
    pub position: Vec3,
    pub rotation: Quat,
}

type Reader = fn(Table<'_>, &Path) -> Read<ShapeSpec>;

const ROUND_KEYS: &[&str] = &["radius", "half_height"];
const TYPES: &[(&str, (Reader, &[&str]))] = &[
    ("sphere", (sphere, &["radius"])),
    ("box", (cuboid, &["half_extents"])),
    ("capsule", (capsule, ROUND_KEYS)),
    ("cylinder", (cylinder, ROUND_KEYS)),
    ("cone", (cone, ROUND_KEYS)),
    ("hull", (hull, &["points"])),
    ("mesh", (mesh, &["vertices", "triangles", "file", "scale", "materials", "decompose"])),
    ("heightfield", (heightfield, &["heights", "size"])),
    ("compound", (compound, &["children"])),
    ("terrain", (terrain, &["size", "cells", "height", "wavelength", "cliff", "seed"])),
    ("lathe", (turned, &["profile", "sides"])),
];

/// Reads a shape. Paths in it are relative to `folder`.
pub(super) fn read(field: Field<'_>, folder: &Path) -> Read<Arc<ShapeSpec>> {
    read_inner(field, folder).map(Arc::new)
}

fn read_inner(field: Field<'_>, folder: &Path) -> Read<ShapeSpec> {
    let (reader, table) = field.typed_table(&[], TYPES)?;
    reader(table, folder)
}

fn sphere(table: Table<'_>, _: &Path) -> Read<ShapeSpec> {
    Ok(ShapeSpec::Sphere { radius: table.required("radius")?.positive()? })
}

fn cuboid(table: Table<'_>, _: &Path) -> Read<ShapeSpec> {
    Ok(ShapeSpec::Box { half_extents: table.required("half_extents")?.extents()? })
}

fn capsule(table: Table<'_>, _: &Path) -> Read<ShapeSpec> {
    let radius = table.required("radius")?.positive()?;
    Ok(ShapeSpec::Capsule { radius, half_height: table.required("half_height")?.non_negative()? })
}

fn cylinder(table: Table<'_>, _: &Path) -> Read<ShapeSpec> {
    let radius = table.required("radius")?.positive()?;
    Ok(ShapeSpec::Cylinder { radius, half_height: table.required("half_height")?.positive()? })
}

fn cone(table: Table<'_>, _: &Path) -> Read<ShapeSpec> {
    let radius = table.required("radius")?.positive()?;
    Ok(ShapeSpec::Cone { radius, half_height: table.required("half_height")?.positive()? })
}

fn hull(table: Table<'_>, _: &Path) -> Read<ShapeSpec> {
    Ok(ShapeSpec::Hull { points: table.required("points")?.list_of_at_least(4, Field::vector)? })
}

fn mesh(table: Table<'_>, folder: &Path) -> Read<ShapeSpec> {
    table.exclusive("file", "vertices")?;
    table.exclusive("file", "triangles")?;
    let (mut vertices, mut triangles) = match table.get("file") {
        Some(file) => {
            let level =
                assets::load_level(folder.join(file.text()?)).map_err(|error| Fault::new(file.offset(), error))?;
            (level.vertices, level.triangles)
        }
        None => {
            let vertices = table.required("vertices")?.list_of_at_least(3, Field::vector)?;
            let corner = |index: Field<'_>| index.whole_between(0, vertices.len() as u32 - 1);
            let triangles = table.required("triangles")?.list_of_at_least(1, |triangle| triangle.array(corner))?;
            (vertices, triangles)
        }
    };
    let scale = table.or("scale", Vec3::ONE, Field::scale)?;
    vertices.iter_mut().for_each(|vertex| *vertex *= scale);
    if scale.signum().element_product() < 0.0 {
        // A mirror turns faces inside out.
        triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
    }
    if table.or("decompose", false, Field::flag)? {
        table.exclusive("decompose", "materials")?;
        return decomposed(&vertices, &triangles).map_err(|error| Fault::new(table.offset(), error));
    }
    let materials = table.optional("materials", |list| {
        let indices = list.list(|index| Ok(index.whole_between(0, u16::MAX.into())? as u16))?;
        if indices.len() != triangles.len() {
            return Err(list.must_be(&format!("a list of {}, one for each triangle", triangles.len())));
        }
        Ok(indices)
    })?;
    Ok(ShapeSpec::Mesh { vertices, triangles, materials })
}

/// A compound of hulls that stands in for a concave mesh, so that it can be dynamic.
fn decomposed(vertices: &[Vec3], triangles: &[[u32; 3]]) -> Result<ShapeSpec, physics::Error> {
    let shape = Shape::decomposed(vertices, triangles)?;
    let child = |(Isometry { position, rotation }, form)| match form {
        Form::Hull { vertices, .. } => {
            Ok(Child { shape: ShapeSpec::Hull { points: vertices.to_vec() }, position, rotation })
        }
        Form::Cuboid { half_extents } => Ok(Child { shape: ShapeSpec::Box { half_extents }, position, rotation }),
        _ => Err(physics::Error::BadShape("the decomposition has a part that is no hull".into())),
    };
    Ok(ShapeSpec::Compound { children: shape.forms().map(child).collect::<Result<_, _>>()? })
}

fn heightfield(table: Table<'_>, _: &Path) -> Read<ShapeSpec> {
    let mut columns = None;
    let heights = table.required("heights")?.list_of_at_least(2, |row| {
        let heights = row.list_of_at_least(2, Field::real)?;
        let columns = *columns.get_or_insert(heights.len());
        if heights.len() != columns {
            return Err(row.must_be(&format!("rows of {columns} numbers, like the first")));
        }
        Ok(heights)
    })?;
    Ok(ShapeSpec::Heightfield { heights, size: table.required("size")?.array(Field::positive)? })
}

fn compound(table: Table<'_>, folder: &Path) -> Read<ShapeSpec> {
    let children = table.required("children")?.list_of_at_least(1, |child| {
        let child = child.table(&[&["shape", "position", "rotation"]])?;
        Ok(Child {
            shape: read_inner(child.required("shape")?, folder)?,
            position: child.or("position", Vec3::ZERO, Field::vector)?,
            rotation: child.or("rotation", Quat::IDENTITY, Field::rotation)?,
        })
    })?;
    Ok(ShapeSpec::Compound { children })
}

fn terrain(table: Table<'_>, _: &Path) -> Read<ShapeSpec> {
    let terrain = Terrain {
        size: table.required("size")?.array(Field::positive)?,
        cells: table.or("cells", [64, 64], |cells| cells.array(|count| count.whole_between(1, MAX_TERRAIN_CELLS)))?,
        height: table.or("height", 1.0, Field::non_negative)?,
        wavelength: table.or("wavelength", 8.0, Field::positive)?,
        cliff: table.or("cliff", 0.0, Field::non_negative)?,
        seed: table.or("seed", 0, Field::whole)?,
    };
    Ok(terrain.shape())
}

fn turned(table: Table<'_>, _: &Path) -> Read<ShapeSpec> {
    let profile = table.required("profile")?.list_of_at_least(2, |point| point.array(Field::real))?;
    Ok(lathe(&profile, table.or("sides", 16, |sides| sides.whole_between(3, MAX_LATHE_SIDES))?))
}
