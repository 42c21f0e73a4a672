//! Cuts a description into elements.

mod inflate;
mod lattice;
pub(crate) mod rope;
mod sheet;
mod volume;

use std::f32::consts::PI;

use volume::Volume;

use crate::description::Geometry;
use crate::mesh::{Material, Mesh, Pattern, Topology};
use crate::{Error, SoftBody, SoftKind};

/// In metres.
const RADIUS: f32 = 0.01;
const THICKNESS: f32 = 0.01;
/// In kg/m³, and in kg/m².
const DENSITY: f32 = 1000.0;
const CLOTH_DENSITY: f32 = 0.3;
const SKIN_DENSITY: f32 = 1.0;
/// A rope of the usual radius has this EA in N, and this EI in N·m².
const ROPE_STIFFNESS: f32 = 5e5;
const ROPE_BENDING: f32 = 0.01;
/// In N/m, and in N·m.
const CLOTH_STIFFNESS: f32 = 5000.0;
const CLOTH_BENDING: f32 = 1e-4;
/// In Pa.
const YOUNGS_MODULUS: f32 = 1e5;
const PRESSURE: f32 = 2000.0;
const POISSON_RATIO: f32 = 0.3;
const SWELLING: f32 = 0.02;
const SEGMENTS: u32 = 20;
/// A solid keeps this share of a cell away from what it touches, so that it is plainly on one side of a triangle.
const SOLID_MARGIN: f32 = 0.02;

fn topology_of(body: &SoftBody) -> Result<(Topology, f32), Error> {
    let topology = match (&*body.geometry, body.kind()) {
        (Geometry::Polyline(points), _) => rope::along(points, body.segments.unwrap_or(SEGMENTS))?,
        (&Geometry::Grid { corner, edges, cells }, _) => sheet::grid(corner, edges, cells)?,
        (Geometry::Mesh { vertices, triangles }, SoftKind::Cloth) => sheet::welded(vertices, triangles)?,
        (Geometry::Mesh { vertices, triangles }, SoftKind::Balloon) if body.cell.is_none() => {
            let mut skin = sheet::welded(vertices, triangles)?;
            sheet::close(&mut skin)?;
            skin
        }
        (Geometry::Solids(solids), SoftKind::Balloon) if solids.len() == 1 => sheet::wrapped(&solids[0], body.cell)?,
        (geometry, kind) => {
            let volume = Volume::of(geometry)?;
            let (filled, size) = lattice::fill(&volume, body.cell)?;
            return Ok((if kind == SoftKind::Balloon { sheet::surface_of(&filled)? } else { filled }, size));
        }
    };
    Ok((topology, 0.0))
}

pub(crate) fn build(body: &SoftBody) -> Result<Mesh, Error> {
    let ((mut topology, volume), kind) = (topology_of(body)?, body.kind());
    topology.start.as_mut().unwrap_or(&mut topology.nodes).iter_mut().for_each(|node| *node = body.rotation * *node);
    let mut material = Material {
        kind,
        mass: 0.0,
        stiffness: CLOTH_STIFFNESS,
        bending: body.bending.unwrap_or(CLOTH_BENDING),
        poisson_ratio: body.poisson_ratio.unwrap_or(POISSON_RATIO),
        radius: 0.5 * body.thickness.unwrap_or(THICKNESS),
        damping: body.damping,
        yield_strain: body.yield_strain,
        tear_strain: body.tear_strain,
        pressure: 0.0,
        volume,
    };
    match kind {
        SoftKind::Rope => {
            let radius = body.radius.unwrap_or(RADIUS);
            let section = radius * radius / (RADIUS * RADIUS);
            material.mass = DENSITY * PI * radius * radius * rope::length(&topology);
            (material.radius, material.stiffness) = (radius, ROPE_STIFFNESS * section);
            material.bending = body.bending.unwrap_or(ROPE_BENDING * section * section);
        }
        SoftKind::Cloth => material.mass = CLOTH_DENSITY * topology.area(),
        SoftKind::Solid => {
            material.mass = body.density.unwrap_or(DENSITY) * volume;
            material.stiffness = body.youngs_modulus.unwrap_or(YOUNGS_MODULUS);
            material.radius = SOLID_MARGIN * sinew_core::math::cbrt(volume / topology.cells.len() as f32);
        }
        SoftKind::Balloon => {
            (material.pressure, material.volume) =
                (body.pressure.unwrap_or(PRESSURE), topology.volume(&topology.nodes));
            let radius = 3.0 * material.volume / topology.area();
            material.stiffness = material.pressure.max(PRESSURE) * radius / (2.0 * SWELLING);
            (material.mass, material.bending) = (SKIN_DENSITY * topology.area(), body.bending.unwrap_or(0.0));
        }
    }
    (material.mass, material.stiffness) =
        (body.mass.unwrap_or(material.mass), body.stiffness.unwrap_or(material.stiffness));
    let mut mesh = Mesh::assembled(Pattern { topology, material });
    // A skin that is given no stiffness gets one from its pressure.
    mesh.check_rate(match kind {
        SoftKind::Solid => "youngs_modulus",
        SoftKind::Balloon if body.stiffness.is_none() => "pressure",
        _ => "stiffness",
    })?;
    if material.pressure > 0.0 {
        inflate::inflate(&mut mesh)?;
    }
    Ok(mesh)
}
