//! Cloth and hair that a character or a body wears.

mod fitted;
mod painted;
mod state;

use std::sync::{Arc, Mutex, PoisonError};

use painted::Painted;

use serde::{Deserialize, Serialize, Serializer};
use sinew_core::StateHasher;
use sinew_core::glam::Vec3;
use sinew_soft::Garment;
pub use state::{ClothState, ClothWorld};

use crate::Error;

const MAX_VERTICES: usize = 20_000;

/// A sheet of triangles or strands of hair, some of whose vertices are pinned. It pushes nothing. A clone shares the data.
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
    #[serde(default)]
    is_presentation: bool,
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "Pattern")]
struct Sheet {
    pattern: Pattern,
    content_hash: u64,
    /// Its springs at each pair of compliances that has been asked for.
    garments: Mutex<Vec<([f32; 2], Arc<Garment>)>>,
}

impl PartialEq for Sheet {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || self.pattern == other.pattern
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
struct Pattern {
    vertices: Vec<Vec3>,
    triangles: Vec<[u32; 3]>,
    pins: Vec<(u32, Option<usize>)>,
    #[serde(default)]
    strands: Vec<[u32; 2]>,
    /// One for each vertex, or none.
    #[serde(default)]
    painted: Vec<Painted>,
}

impl Cloth {
    /// `pins` are vertices, each with the joint that it follows, or `None` to follow the wearer's own frame.
    pub fn new(
        vertices: &[impl Into<Vec3> + Copy],
        triangles: &[[u32; 3]],
        pins: &[(u32, Option<usize>)],
    ) -> Result<Self, Error> {
        let vertices = vertices.iter().map(|&vertex| vertex.into()).collect();
        Self::of(Pattern { vertices, triangles: triangles.to_vec(), pins: pins.to_vec(), ..Pattern::default() })
    }

    fn of(pattern: Pattern) -> Result<Self, Error> {
        let sheet = Arc::new(Sheet::try_from(pattern)?);
        Ok(Self { sheet, stretch: 0.0, bend: 0.02, wind: Vec3::ZERO, thickness: 0.015, is_presentation: false })
    }

    /// Strands, each of which is a line of points that is pinned at its first two. They keep their order as its vertices.
    pub fn hair<P: Into<Vec3> + Copy>(strands: &[impl AsRef<[P]>], joint: Option<usize>) -> Result<Self, Error> {
        let mut pattern = Pattern::default();
        for points in strands.iter().map(AsRef::as_ref) {
            if points.len() < 3 {
                return Err(Error::invalid("hair", "each strand needs at least three points"));
            }
            let first = pattern.vertices.len() as u32;
            pattern.vertices.extend(points.iter().map(|&point| point.into()));
            pattern.pins.extend([(first, joint), (first + 1, joint)]);
            pattern.strands.extend((first + 1..pattern.vertices.len() as u32).map(|end| [end - 1, end]));
        }
        Self::of(pattern)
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

    /// Makes it presentation: it is no part of the hash, replayed steps pass it over, and a rollback leaves it as it is.
    /// A snapshot that has been stored as bytes still gives it its shape.
    pub fn presentation(self, on: bool) -> Self {
        Self { is_presentation: on, ..self }
    }

    /// Whether it is [presentation](Self::presentation).
    pub fn is_presentation(&self) -> bool {
        self.is_presentation
    }

    fn garment(&self) -> Arc<Garment> {
        let (Pattern { vertices, triangles, pins, strands, .. }, compliances) =
            (&self.sheet.pattern, [self.stretch, self.bend]);
        let mut known = self.sheet.garments.lock().unwrap_or_else(PoisonError::into_inner);
        let place = known.iter().position(|it| it.0 == compliances).unwrap_or_else(|| {
            let garment = Garment::new(vertices, (triangles, strands), pins.iter().map(|pin| pin.0), compliances);
            known.push((compliances, Arc::new(garment)));
            known.len() - 1
        });
        Arc::clone(&known[place].1)
    }

    /// The segments of its [hair](Self::hair).
    pub fn strands(&self) -> &[[u32; 2]] {
        &self.sheet.pattern.strands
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
        let (pinned, painted) =
            (self.sheet.pattern.pins.iter().filter_map(|pin| pin.1), self.sheet.pattern.painted.iter());
        match pinned.chain(painted.flat_map(Painted::joints)).find(|&joint| joint >= joint_count) {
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
        let Pattern { vertices, triangles, pins, strands, painted } = &pattern;
        let indices =
            triangles.as_flattened().iter().chain(strands.as_flattened()).chain(pins.iter().map(|pin| &pin.0));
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
        if !(painted.is_empty() || painted.len() == vertices.len() && painted.iter().all(Painted::is_good)) {
            return Err(Error::invalid("cloth", "it needs a distance of zero or more for each vertex"));
        }
        Ok(Self { content_hash: StateHasher::new().add_state(&pattern).finish(), pattern, garments: Mutex::default() })
    }
}
