//! A soft body's elements and material, as they are stored.

use glam::Vec3A;
use serde::{Deserialize, Serialize};

use crate::{Error, MAX_NODES, SoftKind};

/// The values of a [`SoftBody`](crate::SoftBody), with every default filled in.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Material {
    pub(crate) kind: SoftKind,
    /// In kg.
    pub(crate) mass: f32,
    /// A solid's is its Young's modulus.
    pub(crate) stiffness: f32,
    pub(crate) bending: f32,
    pub(crate) poisson_ratio: f32,
    /// How far its surface lies from its nodes, in metres.
    pub(crate) radius: f32,
    pub(crate) damping: f32,
    pub(crate) yield_strain: Option<f32>,
    pub(crate) tear_strain: Option<f32>,
    /// A balloon has this pressure in Pa at this volume in m³. A solid's volume is that of the shape that it fills.
    pub(crate) pressure: f32,
    pub(crate) volume: f32,
}

/// What is drawn.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) enum Skin {
    /// The nodes and the triangles themselves.
    #[default]
    Nodes,
    /// The node of each of a mesh's vertices, and its triangles in the order of the pattern's.
    Welded { nodes: Vec<u32>, triangles: Vec<[u32; 3]> },
    /// Each vertex as a cell, and a weight for each of its corners.
    Embedded { points: Vec<(u32, [f32; 8])>, triangles: Vec<[u32; 3]> },
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Topology {
    /// At rest. A rope's lie along X, in order.
    pub(crate) nodes: Vec<Vec3A>,
    /// Where they start, unless that is at rest.
    pub(crate) start: Option<Vec<Vec3A>>,
    /// Of a sheet, or of a solid's surface. Closed ones are counter-clockwise seen from outside.
    pub(crate) triangles: Vec<[u32; 3]>,
    pub(crate) cells: Vec<[u32; 8]>,
    pub(crate) skin: Skin,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Pattern {
    pub(crate) topology: Topology,
    pub(crate) material: Material,
}

impl Topology {
    pub(crate) fn start(&self) -> &[Vec3A] {
        self.start.as_deref().unwrap_or(&self.nodes)
    }

    pub(crate) fn at_rest<const N: usize>(&self, nodes: [u32; N]) -> [Vec3A; N] {
        nodes.map(|node| self.nodes[node as usize])
    }

    /// In m².
    pub(crate) fn area(&self) -> f32 {
        self.triangles.iter().map(|&it| 0.5 * crate::geometry::doubled_area(self.at_rest(it)).length()).sum()
    }

    /// What its triangles hold at `positions`, in m³.
    pub(crate) fn volume(&self, positions: &[Vec3A]) -> f32 {
        let corners =
            self.triangles.iter().map(|it| it.map(|node| (positions[node as usize] - positions[0]).as_dvec3()));
        (corners.map(|[a, b, c]| a.dot(b.cross(c))).sum::<f64>() / 6.0) as f32
    }

    /// Refuses indices that are out of range, as those of a damaged file may be.
    pub(crate) fn check(&self) -> Result<(), Error> {
        let are_below = |indices: &[u32], count: usize| indices.iter().all(|&index| (index as usize) < count);
        let count = self.nodes.len();
        let fits_skin = match &self.skin {
            Skin::Nodes => true,
            Skin::Welded { nodes, triangles } => {
                are_below(nodes, count) && are_below(triangles.as_flattened(), nodes.len())
            }
            Skin::Embedded { points, triangles } => {
                points.iter().all(|&(cell, _)| (cell as usize) < self.cells.len())
                    && are_below(triangles.as_flattened(), points.len())
            }
        };
        let fits = are_below(self.triangles.as_flattened(), count) && are_below(self.cells.as_flattened(), count);
        let is_whole = (2..=MAX_NODES).contains(&count) && self.start().len() == count;
        Error::unless(fits_skin && fits && is_whole, "shape", "names nodes that it lacks")
    }
}
