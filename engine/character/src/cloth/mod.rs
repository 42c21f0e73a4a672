//! Cloth, by XPBD in small steps.

mod cape;
mod solver;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize, Serializer};
use sinew_core::StateHasher;
use sinew_core::glam::Vec3;
pub use solver::ClothState;

use crate::Error;

const MAX_VERTICES: usize = 20_000;

/// A sheet of triangles, some of whose vertices are pinned. A clone shares the data.
///
/// Its vertices are in its wearer's space: a character's model space at rest, or a body's frame.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[must_use]
pub struct Cloth {
    sheet: Arc<Sheet>,
    stretch: f32,
    bend: f32,
    wind: Vec3,
    thickness: f32,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "Pattern")]
struct Sheet {
    pattern: Pattern,
    content_hash: u64,
    /// 0 for a pinned vertex, and 1 for any other.
    mobility: Vec<f32>,
    /// From the pins outwards.
    edges: Vec<Link>,
    /// Across each pair of triangles.
    hinges: Vec<Link>,
    /// From each free vertex's nearest pin, with the length of the way through the cloth.
    tethers: Vec<Link>,
}

impl PartialEq for Sheet {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || self.pattern == other.pattern
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Pattern {
    vertices: Vec<Vec3>,
    triangles: Vec<[u32; 3]>,
    pins: Vec<(u32, Option<usize>)>,
}

#[derive(Debug, Clone, Copy)]
struct Link {
    ends: [u32; 2],
    length: f32,
}

impl Cloth {
    /// `pins` are vertices, each with the joint that it follows, or `None` to follow the wearer's own frame.
    pub fn new(
        vertices: &[impl Into<Vec3> + Copy],
        triangles: &[[u32; 3]],
        pins: &[(u32, Option<usize>)],
    ) -> Result<Self, Error> {
        let vertices = vertices.iter().map(|&vertex| vertex.into()).collect();
        let sheet = Sheet::try_from(Pattern { vertices, triangles: triangles.to_vec(), pins: pins.to_vec() })?;
        Ok(Self { sheet: Arc::new(sheet), stretch: 0.0, bend: 0.02, wind: Vec3::ZERO, thickness: 0.015 })
    }

    /// A sheet of `cells` across and down, which hangs from its first row: the line between two points.
    pub fn sheet(
        [left, right]: [Vec3; 2],
        drop: impl Into<Vec3>,
        cells: [u32; 2],
        joint: Option<usize>,
    ) -> Result<Self, Error> {
        let drop = drop.into();
        Self::grid(cells, joint, |across, down| left.lerp(right, across) + drop * down)
    }

    fn grid([across, down]: [u32; 2], joint: Option<usize>, place: impl Fn(f32, f32) -> Vec3) -> Result<Self, Error> {
        if across == 0 || down == 0 || (u64::from(across) + 1) * (u64::from(down) + 1) > MAX_VERTICES as u64 {
            return Err(Error::invalid(
                "cloth",
                format!("it needs at least one cell, and at most {MAX_VERTICES} vertices"),
            ));
        }
        let cells = |columns, rows| (0..rows).flat_map(move |row| (0..columns).map(move |column| (column, row)));
        let vertex = |(column, row): (u32, u32)| place(column as f32 / across as f32, row as f32 / down as f32);
        let halves = |(column, row): (u32, u32)| {
            let [a, b, c, d] = [0, 1, across + 1, across + 2].map(|offset| row * (across + 1) + column + offset);
            // Diagonals that all ran one way would pull the sheet aside.
            if (column + row) % 2 == 0 { [[a, c, d], [a, d, b]] } else { [[a, c, b], [b, c, d]] }
        };
        let vertices: Vec<Vec3> = cells(across + 1, down + 1).map(vertex).collect();
        let pins: Vec<_> = (0..=across).map(|vertex| (vertex, joint)).collect();
        Self::new(&vertices, &cells(across, down).flat_map(halves).collect::<Vec<_>>(), &pins)
    }

    /// Sets how easily it stretches and bends: compliances in s², where 0 is rigid. The defaults are 0 and 0.02.
    pub fn compliance(self, stretch: f32, bend: f32) -> Self {
        Self { stretch, bend, ..self }
    }

    /// Sets the air's velocity in world space, in m/s.
    pub fn wind(self, wind: impl Into<Vec3>) -> Self {
        Self { wind: wind.into(), ..self }
    }

    /// Sets how far it keeps from what it lies on, in its wearer's units. The default is 0.015.
    pub fn thickness(self, thickness: f32) -> Self {
        Self { thickness, ..self }
    }

    /// Its vertices at rest.
    pub fn vertices(&self) -> &[Vec3] {
        &self.sheet.pattern.vertices
    }

    /// Its triangles.
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.sheet.pattern.triangles
    }

    /// Refuses bad numbers, and pins on joints that a wearer with this many lacks.
    #[doc(hidden)]
    pub fn check(&self, joint_count: usize) -> Result<(), Error> {
        let are_good =
            [self.stretch, self.bend, self.thickness, self.wind.length()].iter().all(|it| (0.0..1e4).contains(it));
        match self.sheet.pattern.pins.iter().filter_map(|pin| pin.1).find(|&joint| joint >= joint_count) {
            Some(joint) => {
                Err(Error::invalid("cloth", format!("it is pinned to joint {joint}, which its wearer lacks")))
            }
            None if are_good => Ok(()),
            None => Err(Error::invalid("cloth", "its compliances, thickness and wind must be from 0 to 10,000")),
        }
    }
}

impl Serialize for Sheet {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        StateHasher::serialize_asset(serializer, || self.content_hash, |serializer| self.pattern.serialize(serializer))
    }
}

impl TryFrom<Pattern> for Sheet {
    type Error = Error;

    fn try_from(pattern: Pattern) -> Result<Self, Error> {
        let Pattern { vertices, triangles, pins } = &pattern;
        let indices = triangles.as_flattened().iter().chain(pins.iter().map(|pin| &pin.0));
        if pins.is_empty() || vertices.len() > MAX_VERTICES || !vertices.iter().all(|vertex| vertex.is_finite()) {
            return Err(Error::invalid(
                "cloth",
                format!("it needs a pin, and at most {MAX_VERTICES} vertices, all finite"),
            ));
        }
        if let Some(index) = indices.copied().find(|&index| index as usize >= vertices.len()) {
            return Err(Error::invalid(
                "cloth",
                format!("vertex {index} is out of range: there are {}", vertices.len()),
            ));
        }
        let link =
            |ends: [u32; 2]| Link { ends, length: vertices[ends[0] as usize].distance(vertices[ends[1] as usize]) };
        let (mut apexes, mut hinges) = (BTreeMap::new(), Vec::new());
        for &[a, b, c] in triangles {
            for [from, to, apex] in [[a, b, c], [b, c, a], [c, a, b]] {
                hinges.extend(apexes.insert([from.min(to), from.max(to)], apex).map(|other| link([other, apex])));
            }
        }
        let mut edges: Vec<Link> = apexes.into_keys().map(link).collect();

        let mut tethers: Vec<Link> =
            (0..vertices.len() as u32).map(|it| Link { ends: [it; 2], length: f32::INFINITY }).collect();
        pins.iter().for_each(|pin| tethers[pin.0 as usize].length = 0.0);
        let mobility = tethers.iter().map(|tether| f32::from(tether.length > 0.0)).collect();
        let mut has_shortened = true;
        while std::mem::take(&mut has_shortened) {
            for &Link { ends: [a, b], length } in edges.iter().chain(edges.iter().rev()) {
                for (from, to) in [(a as usize, b), (b as usize, a)] {
                    if tethers[from].length + length < tethers[to as usize].length {
                        tethers[to as usize] =
                            Link { ends: [tethers[from].ends[0], to], length: tethers[from].length + length };
                        has_shortened = true;
                    }
                }
            }
        }
        edges.iter_mut().for_each(|edge| {
            edge.ends.sort_by(|&a, &b| tethers[a as usize].length.total_cmp(&tethers[b as usize].length))
        });
        let depth = |edge: &Link| edge.ends.iter().map(|&end| tethers[end as usize].length).sum::<f32>();
        edges.sort_by(|a, b| depth(a).total_cmp(&depth(b)));
        tethers.retain(|tether| tether.length.is_normal());
        Ok(Self {
            content_hash: StateHasher::new().add_state(&pattern).finish(),
            pattern,
            mobility,
            edges,
            hinges,
            tethers,
        })
    }
}
