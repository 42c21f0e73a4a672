//! Weights as the steady temperature of the surface when one bone is warm and the others are cold.
//!
//! For each bone it solves `(L + A H) w = A H p`: `L` is the cotangent Laplacian, `A` each point's area, `H` its heat
//! transfer, which falls with the square of its distance to the nearest bone in sight, and `p` says which bone that is.

use std::collections::VecDeque;

use nalgebra::DMatrix;
use nalgebra_sparse::factorization::CscCholesky;
use nalgebra_sparse::{CooMatrix, CscMatrix};
use parry3d::query::{Ray, RayCast};
use parry3d::shape::TriMesh;

use super::{Bones, Surface, Weights};
use crate::Error;

/// What a point that sees no bone keeps of its heat transfer, so that a piece with none in sight still has a solution.
const HIDDEN: f32 = 1e-3;
/// A ray stops this share of its length short of the point, to miss the point's own triangles.
const RAY_GAP: f32 = 0.01;
/// Slivers would make the system singular.
const MAX_COTANGENT: f32 = 100.0;
/// A point is taken to be at least this share of the mesh's size from its bone.
const NEAREST: f32 = 1e-3;

pub(super) fn weights(surface: &Surface, bones: &Bones) -> Result<Weights, Error> {
    let refuse = |error: &dyn std::fmt::Display| Error::Argument(format!("heat cannot flow over this mesh: {error}"));
    let mesh = TriMesh::new(surface.points.clone(), surface.triangles.clone()).map_err(|error| refuse(&error))?;
    let (count, row) = (surface.points.len(), narrow_order(surface));
    let mut system = CooMatrix::new(count, count);
    let least_area = (NEAREST * surface.size()) * (NEAREST * surface.size());
    let mut areas = vec![least_area; count];
    for triangle in &surface.triangles {
        for corner in 0..3 {
            let [apex, first, second] = [0, 1, 2].map(|step| triangle[(corner + step) % 3] as usize);
            let [a, b] = [first, second].map(|point| surface.points[point] - surface.points[apex]);
            let twice_area = a.cross(b).length().max(f32::MIN_POSITIVE);
            let conductance = f64::from(0.5 * (a.dot(b) / twice_area).clamp(0.0, MAX_COTANGENT));
            areas[apex] += twice_area / 6.0;
            for (from, to) in [(first, second), (second, first)] {
                system.push(row[from], row[from], conductance);
                system.push(row[from], row[to], -conductance);
            }
        }
    }

    let mut sources = DMatrix::zeros(count, bones.joints.len());
    for (index, &point) in surface.points.iter().enumerate() {
        let sees = |_, bone| !mesh.intersects_local_ray(&Ray::new(bone, point - bone), 1.0 - RAY_GAP);
        let seen = bones.nearest(point, sees);
        let bone = seen.or_else(|| bones.nearest(point, |_, _| true)).unwrap_or(0);
        let transfer = areas[index] / bones.closest(bone, point).distance_squared(point).max(least_area);
        let transfer = f64::from(if seen.is_some() { transfer } else { HIDDEN * transfer });
        system.push(row[index], row[index], transfer);
        sources[(row[index], bone)] = transfer;
    }
    let solved = CscCholesky::factor(&CscMatrix::from(&system)).map_err(|error| refuse(&error))?.solve(&sources);
    Ok(row.iter().map(|&row| solved.row(row).iter().map(|&weight| weight as f32).collect()).collect())
}

/// Each point's row, numbered backwards from a flood over the mesh, which keeps the factor's band narrow.
fn narrow_order(surface: &Surface) -> Vec<usize> {
    let count = surface.points.len();
    let mut neighbours = vec![Vec::new(); count];
    for triangle in &surface.triangles {
        triangle.iter().for_each(|&corner| neighbours[corner as usize].extend(triangle.map(|it| it as usize)));
    }
    let (mut rows, mut left) = (vec![usize::MAX; count], count);
    for start in 0..count {
        let mut queue = VecDeque::from([start]);
        while let Some(point) = queue.pop_front() {
            if rows[point] == usize::MAX {
                left -= 1;
                rows[point] = left;
                queue.extend(&neighbours[point]);
            }
        }
    }
    rows
}
