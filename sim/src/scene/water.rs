//! The `water` table.

use sinew::glam::{Quat, Vec2, Vec3Swizzles};
use sinew::water::{Grid, HeightMap, MAX_WAVES, Ocean, Sea, Spectrum, Water, Wave};

use super::field::{Field, Read, Table};
use super::names::Names;
use super::{BodySpec, ShapeSpec};
use crate::error::Fault;

const KEYS: &[&str] =
    &["level", "density", "depth", "current", "drag", "waves", "wind", "ocean", "shore", "basin", "wakes"];
const SPECTRUM_KEYS: &[&str] = &["speed", "fetch", "direction", "focus", "seed", "steepness"];
const GRID_KEYS: &[&str] = &["cell", "damping", "fills"];

/// `gravity` is its strength, in m/s².
pub(super) fn read(field: Field<'_>, gravity: f32, names: &Names, bodies: &[BodySpec]) -> Read<Water> {
    let table = field.table(&[KEYS])?;
    table.exclusive("basin", "wakes")?;
    let mut sea = Sea::new()
        .gravity(gravity)
        .level(table.or("level", 0.0, Field::real)?)
        .density(table.or("density", 1000.0, Field::positive)?)
        .current(table.or("current", Vec2::ZERO, pair)?)
        .drag(table.or("drag", 1.0, Field::non_negative)?)
        .waves(table.each("waves", wave)?)
        .waves(table.or("wind", Vec::new(), |field| wind(field, gravity))?);
    let level = sea.level;
    sea.depth = table.optional("depth", Field::positive)?;
    sea.ocean = table.optional("ocean", |field| ocean(field, gravity))?;
    sea.shore = table.optional("shore", |field| terrain(field, names, bodies, |height| level - height))?;
    sea.grid = table.optional("basin", |field| basin(field, names, bodies))?.or(table.optional("wakes", wakes)?);
    sea.build().map_err(|error| Fault::new(table.offset(), error))
}

fn pair(field: Field<'_>) -> Read<Vec2> {
    field.array(Field::real).map(Vec2::from)
}

fn direction(field: Field<'_>) -> Read<Vec2> {
    match pair(field)? {
        Vec2::ZERO => Err(Fault::new(field.offset(), "`direction` must not be zero")),
        direction => Ok(direction),
    }
}

fn wave(field: Field<'_>) -> Read<Wave> {
    let table = field.table(&[&["amplitude", "wavelength", "steepness", "direction", "phase"]])?;
    Ok(Wave::new(table.or("amplitude", 0.25, Field::non_negative)?, table.or("wavelength", 10.0, Field::positive)?)
        .steepness(table.or("steepness", 0.0, Field::share)?)
        .direction(table.or("direction", Vec2::X, direction)?)
        .phase(table.or("phase", 0.0, Field::real)?))
}

fn spectrum(table: Table<'_>, gravity: f32) -> Read<Spectrum> {
    let speed = table.required("speed")?.positive()?;
    let fetch = table.optional("fetch", Field::positive)?;
    Ok(fetch
        .map_or(Spectrum::phillips(speed), |fetch| Spectrum::jonswap(speed, fetch))
        .gravity(gravity)
        .direction(table.or("direction", Vec2::X, direction)?)
        .focus(table.or("focus", 8.0, Field::non_negative)?)
        .seed(table.or("seed", 0, Field::whole)?.into()))
}

fn wind(field: Field<'_>, gravity: f32) -> Read<Vec<Wave>> {
    let table = field.table(&[SPECTRUM_KEYS, &["count"]])?;
    let count = table.or("count", 16, |count| count.whole_between(1, MAX_WAVES as u32))?;
    let waves = spectrum(table, gravity)?.waves(count as usize, table.or("steepness", 1.0, Field::share)?);
    waves.map_err(|error| Fault::new(table.offset(), error))
}

fn ocean(field: Field<'_>, gravity: f32) -> Read<Ocean> {
    let table = field.table(&[SPECTRUM_KEYS, &["size", "resolution"]])?;
    let ocean = Ocean::new(spectrum(table, gravity)?)
        .resolution(table.or("resolution", 64, Field::whole)? as usize)
        .steepness(table.or("steepness", 1.0, Field::share)?);
    Ok(table.optional("size", Field::positive)?.map_or(ocean, |size| ocean.size(size)))
}

/// A map of what `convert` makes of the world heights of the named body.
fn terrain(field: Field<'_>, names: &Names, bodies: &[BodySpec], convert: impl Fn(f32) -> f32) -> Read<HeightMap> {
    let body = &bodies[names.body(field)?.index];
    let (ShapeSpec::Heightfield { heights, size }, true) = (&*body.shape, body.rotation == Quat::IDENTITY) else {
        return Err(field.must_be("the name of a `heightfield` or `terrain` body with no rotation"));
    };
    let values: Vec<f32> = heights.iter().flatten().map(|height| convert(height + body.position.y)).collect();
    Ok(HeightMap::new(&values, heights[0].len(), *size).centre(body.position.xz()))
}

fn basin(field: Field<'_>, names: &Names, bodies: &[BodySpec]) -> Read<Grid> {
    let table = field.table(&[GRID_KEYS, &["terrain"]])?;
    let floor = terrain(table.required("terrain")?, names, bodies, |height| height)?;
    finish_grid(Grid::basin(floor, table.or("cell", 0.5, Field::positive)?), table)
}

fn wakes(field: Field<'_>) -> Read<Grid> {
    let table = field.table(&[GRID_KEYS, &["centre", "size", "depth"]])?;
    let (centre, size) = (table.or("centre", Vec2::ZERO, pair)?, table.required("size")?.array(Field::positive)?);
    let (cell, depth) = (table.or("cell", 0.5, Field::positive)?, table.or("depth", 1.0, Field::positive)?);
    finish_grid(Grid::wakes(centre, size, cell, depth), table)
}

fn finish_grid(mut grid: Grid, table: Table<'_>) -> Read<Grid> {
    for fill in table.each("fills", |fill| fill.table(&[&["min", "max", "height"]]))? {
        grid = grid.fill(pair(fill.required("min")?)?, pair(fill.required("max")?)?, fill.required("height")?.real()?);
    }
    Ok(match table.optional("damping", Field::non_negative)? {
        Some(damping) => grid.damping(damping),
        None => grid,
    })
}
