//! Soft bodies as particles, with as many as Sinew cuts them into, and how far they stretch.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use crate::scene::{Shape, Vector};

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub enum SoftBody {
    /// It does not collide with itself, as a peer's cannot or by default does not.
    Cloth {
        corner: Vector,
        edges: [Vector; 2],
        cells: [u32; 2],
        mass: f32,
        stiffness: f32,
        bending: f32,
        self_collision: bool,
    },
    /// A cube.
    Solid { shape: Shape, position: Vector, cell: f32, mass: f32, youngs_modulus: f32 },
    /// A ball.
    Balloon { shape: Shape, position: Vector, cell: f32, mass: f32, stiffness: f32, bending: f32, pressure: f32 },
}

/// In world space. Closed triangles are counter-clockwise seen from outside.
#[derive(Default)]
pub struct Particles {
    pub points: Vec<Vector>,
    pub triangles: Vec<[u32; 3]>,
    pub tetrahedra: Vec<[u32; 4]>,
}

/// A cube's five tetrahedra, by corners whose bits are x, y and z. Its neighbours have their mirror images.
const TETRAHEDRA: [[u32; 4]; 5] = [[0, 1, 2, 4], [3, 2, 1, 7], [5, 1, 4, 7], [6, 4, 2, 7], [1, 2, 4, 7]];

fn places(counts: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    (0..counts[2]).flat_map(move |z| (0..counts[1]).flat_map(move |y| (0..counts[0]).map(move |x| [x, y, z])))
}

/// The triangles of a cube of `cells` a side, whose points have these numbers.
fn surface(cells: u32, mut number: impl FnMut([u32; 3]) -> u32) -> Vec<[u32; 3]> {
    let quad = |[across, down, side]: [u32; 3]| {
        let [a, b, c, d] = [[0, 0], [1, 0], [1, 1], [0, 1]].map(|[x, y]| {
            let mut at = [cells * (side % 2), across + x, down + y];
            at.rotate_right(side as usize / 2);
            number(at)
        });
        if side % 2 == 1 { [[a, b, c], [a, c, d]] } else { [[a, c, b], [a, d, c]] }
    };
    places([cells, cells, 6]).flat_map(quad).collect()
}

impl SoftBody {
    pub fn mass(&self) -> f32 {
        let (Self::Cloth { mass, .. } | Self::Solid { mass, .. } | Self::Balloon { mass, .. }) = *self;
        mass
    }

    /// Half a cube's side or a ball's radius, and the cells along a side of that cube or of the ball's.
    pub fn size(&self) -> Option<(f32, u32)> {
        match *self {
            Self::Solid { shape: Shape::Box { half_extents: [half, ..] }, cell, .. } => {
                Some((half, (2.0 * half / cell).round() as u32))
            }
            Self::Balloon { shape: Shape::Sphere { radius }, cell, .. } => {
                Some((radius, (std::f32::consts::FRAC_PI_2 * radius / cell).round() as u32))
            }
            _ => None,
        }
    }

    pub fn particles(&self) -> Particles {
        let ((half, cells), mut own) = (self.size().unwrap_or_default(), Particles::default());
        let unit = |at: [u32; 3]| at.map(|it| 2.0 * it as f32 / cells as f32 - 1.0);
        match *self {
            Self::Cloth { corner, edges, cells: [across, down], .. } => {
                let point = |[x, y, _]: [u32; 3]| {
                    [0, 1, 2].map(|it| {
                        corner[it] + edges[0][it] * x as f32 / across as f32 + edges[1][it] * y as f32 / down as f32
                    })
                };
                own.points = places([across + 1, down + 1, 1]).map(point).collect();
                let firsts = places([across, down, 1]).map(|[x, y, _]| y * (across + 1) + x);
                own.triangles = firsts
                    .flat_map(|a| [[a, a + across + 1, a + 1], [a + 1, a + across + 1, a + across + 2]])
                    .collect();
            }
            Self::Solid { position, .. } => {
                let number = |[x, y, z]: [u32; 3]| (z * (cells + 1) + y) * (cells + 1) + x;
                own.points =
                    places([cells + 1; 3]).map(|at| [0, 1, 2].map(|it| position[it] + half * unit(at)[it])).collect();
                own.triangles = surface(cells, number);
                for at in places([cells; 3]) {
                    let corner = |bits: u32| number([0, 1, 2].map(|it| at[it] + ((bits >> it) + at[it]) % 2));
                    own.tetrahedra.extend(TETRAHEDRA.map(|corners| corners.map(corner)));
                }
            }
            Self::Balloon { position, .. } => {
                let mut numbers = BTreeMap::new();
                own.triangles = surface(cells, |at| {
                    *numbers.entry(at).or_insert_with(|| {
                        let way = unit(at).map(|share| f64::from(share * std::f32::consts::FRAC_PI_4).tan() as f32);
                        own.points.push([0, 1, 2].map(|it| position[it] + half * way[it] / distance(way, [0.0; 3])));
                        own.points.len() as u32 - 1
                    })
                });
            }
        }
        own
    }
}

fn distance(a: Vector, b: Vector) -> f32 {
    (0..3).map(|axis| (a[axis] - b[axis]) * (a[axis] - b[axis])).sum::<f32>().sqrt()
}

impl Particles {
    /// Of its tetrahedra, or else of its triangles, each once.
    pub fn edges(&self) -> Vec<[u32; 2]> {
        let triangles = self.triangles.iter().filter(|_| self.tetrahedra.is_empty()).map(|it| &it[..]);
        let elements = triangles.chain(self.tetrahedra.iter().map(|it| &it[..]));
        let pairs = elements.flat_map(|it| it.iter().flat_map(|&a| it.iter().map(move |&b| [a, b])));
        BTreeSet::from_iter(pairs.filter(|[a, b]| a < b)).into_iter().collect()
    }

    /// The mean share by which its triangles' sides are longer at `now`, where they are longer at all.
    pub fn stretch(&self, now: &[Vector]) -> f64 {
        let sides =
            self.triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]].map(|it| it.map(|end| end as usize)));
        let strains =
            sides.map(|[a, b]| (distance(now[a], now[b]) / distance(self.points[a], self.points[b]) - 1.0).max(0.0));
        strains.map(f64::from).sum::<f64>() / (3 * self.triangles.len()) as f64
    }
}
