//! Fills a volume with a lattice of cells, whose outer nodes are then drawn onto its surface.

use std::collections::BTreeMap;

use glam::{IVec3, Vec3, Vec3A};
use sinew_core::SimdLevel;
use sinew_core::math;
use sinew_physics::BoxTree;

use super::sheet;
use super::volume::Volume;
use crate::elements::cell;
use crate::geometry::{Bounds, doubled_area};
use crate::mesh::{Skin, Topology};
use crate::{Error, MAX_NODES};

/// By default a volume gets about so many cells.
const CELLS: f32 = 200.0;
/// Its box may have so many times the places that a body may have nodes.
const SPARSEST: f64 = 16.0;
/// Each side's corners, counter-clockwise seen from outside: −x, +x, −y and so on.
const SIDES: [[usize; 4]; 6] = [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
/// A cell keeps at least this share of its volume, and a triangle of its area, or its nodes are drawn less far.
const LEAST_VOLUME: f32 = 0.35;
const LEAST_AREA: f32 = 0.15;
const RETREAT: f32 = 0.7;
const MOST_RETREATS: usize = 32;
const SMOOTHING_ROUNDS: usize = 3;
const NEWTON_ROUNDS: usize = 8;

fn corner_of(at: IVec3, corner: usize) -> IVec3 {
    at + IVec3::from([0, 1, 2].map(|axis| (corner >> axis & 1) as i32))
}

/// With x running fastest.
fn key(at: IVec3) -> [i32; 3] {
    [at.z, at.y, at.x]
}

/// Gives the cells, and the volume that they stand for in m³.
pub(super) fn fill(volume: &Volume<'_>, cell: Option<f32>) -> Result<(Topology, f32), Error> {
    let extent = 2.0 * volume.bounds.half();
    let cell = cell.unwrap_or_else(|| math::cbrt(volume.size.unwrap_or(extent.element_product()) / CELLS));
    let counts = (extent / cell).round().max(Vec3A::ONE);
    let places = (counts + 1.0).as_dvec3().element_product();
    let share = volume.size.map_or(0.0, |size| f64::from(size / extent.element_product()));
    Error::unless_few(places * share.clamp(SPARSEST.recip(), 1.0), "cell")?;
    let (size, counts) = (extent / counts, counts.as_ivec3());
    let place = |at: Vec3A| volume.bounds.min + at * size;

    let rows = (0..counts.z).flat_map(|z| (0..counts.y).map(move |y| (y, z)));
    let all = rows.flat_map(|(y, z)| (0..counts.x).map(move |x| IVec3::new(x, y, z)));
    let inside = Vec::from_iter(all.filter(|at| volume.contains(place(at.as_vec3a() + 0.5))).take(MAX_NODES));
    Error::unless(!inside.is_empty(), "cell", "is too large: no cell has its middle inside the shape")?;
    let corners = inside.iter().flat_map(|&at| (0..8).map(move |corner| (key(corner_of(at, corner)), 0)));
    let mut numbers = BTreeMap::from_iter(corners);
    Error::unless_few(numbers.len() as f64, "cell")?;
    (0..).zip(numbers.values_mut()).for_each(|(number, slot)| *slot = number);
    let nodes = Vec::from_iter(numbers.keys().map(|&[z, y, x]| place(IVec3::new(x, y, z).as_vec3a())));
    let cells = Vec::from_iter(inside.iter().map(|&at| std::array::from_fn(|it| numbers[&key(corner_of(at, it))])));

    let mut quads = Vec::new();
    for (&at, cell) in inside.iter().zip(&cells) {
        let beyond = |side: usize| key(at + IVec3::AXES[side / 2] * if side.is_multiple_of(2) { -1 } else { 1 });
        let outer = (0..6).filter(|&side| inside.binary_search_by_key(&beyond(side), |&it| key(it)).is_err());
        quads.extend(outer.map(|side| SIDES[side].map(|corner| cell[corner])));
    }
    let mut topology = Topology { nodes, cells, ..Topology::default() };
    fit(&mut topology, &quads, volume, size);
    topology.triangles = quads.iter().flat_map(|&quad| sheet::halves(&topology.nodes, quad)).collect();
    if let Some((vertices, triangles)) = volume.source {
        topology.skin =
            Skin::Embedded { points: embed(&topology, vertices, size.length()), triangles: triangles.to_vec() };
    }
    let filled = topology.volume(&topology.nodes);
    Ok((topology, volume.size.unwrap_or(filled)))
}

/// Draws the outer nodes onto the surface as far as the cells stay in good shape, and lets the inner ones follow.
fn fit(topology: &mut Topology, quads: &[[u32; 4]], volume: &Volume<'_>, size: Vec3A) {
    let (lattice, count) = (topology.nodes.clone(), topology.nodes.len());
    let (mut moves, mut is_outer) = (vec![Vec3A::ZERO; count], vec![false; count]);
    quads.as_flattened().iter().for_each(|&node| is_outer[node as usize] = true);
    for node in (0..count).filter(|&node| is_outer[node]) {
        moves[node] = volume.nearest(lattice[node], size.length()).map_or(Vec3A::ZERO, |it| it - lattice[node]);
    }
    for _ in 0..SMOOTHING_ROUNDS {
        let mut means = vec![Vec3A::ZERO; count];
        for cell in &topology.cells {
            let mean = cell.iter().map(|&node| moves[node as usize]).sum::<Vec3A>() / 8.0;
            cell.iter().for_each(|&node| means[node as usize] += mean / 8.0);
        }
        (0..count).filter(|&node| !is_outer[node]).for_each(|node| moves[node] = means[node]);
    }
    let least_area = LEAST_AREA * size.element_product() / size.max_element();
    for _ in 0..MOST_RETREATS {
        topology.nodes = lattice.iter().zip(&moves).map(|(node, by)| node + by).collect();
        let is_crushed = |cell: &&[u32; 8]| {
            cell::edges(topology.at_rest(**cell)).determinant() < LEAST_VOLUME * size.element_product()
        };
        let is_folded = |quad: &&[u32; 4]| {
            let [a, b] = sheet::halves(&topology.nodes, **quad).map(|it| doubled_area(topology.at_rest(it)));
            a.length().min(b.length()) < least_area || a.dot(b) < 0.0
        };
        let (crushed, folded) = (topology.cells.iter().filter(is_crushed), quads.iter().filter(is_folded));
        let mut retreating = Vec::from_iter(crushed.flatten().chain(folded.flatten()).copied());
        if retreating.is_empty() {
            return;
        }
        retreating.sort_unstable();
        retreating.dedup();
        retreating.into_iter().for_each(|node| moves[node as usize] *= RETREAT);
    }
    topology.nodes = lattice;
}

/// How much each of a cell's corners has to do with a place in it, from 0 to 1 along each axis.
fn trilinear(place: Vec3) -> [f32; 8] {
    std::array::from_fn(|corner| {
        Vec3::select(corner_of(IVec3::ZERO, corner).cmpeq(IVec3::ONE), place, 1.0 - place).element_product()
    })
}

/// Each vertex as a sum of the corners of the cell whose middle is nearest.
fn embed(topology: &Topology, vertices: &[Vec3], reach: f32) -> Vec<(u32, [f32; 8])> {
    let middles =
        Vec::from_iter(topology.cells.iter().map(|&it| topology.at_rest(it).into_iter().sum::<Vec3A>() / 8.0));
    let (tree, mut found) = (BoxTree::new((0..).zip(middles.iter().map(|&it| Bounds::of([it]).into()))), Vec::new());
    let place = |&vertex: &Vec3| {
        let (vertex, mut reach) = (Vec3A::from(vertex), reach);
        found.clear();
        while found.is_empty() {
            tree.overlapping(SimdLevel::baseline(), &Bounds::of([vertex]).grown(reach).into(), &mut found);
            reach *= 2.0;
        }
        let distance = |cell: u32| middles[cell as usize].distance_squared(vertex);
        let cell =
            found.iter().copied().min_by(|&a, &b| distance(a).total_cmp(&distance(b)).then(a.cmp(&b))).unwrap_or(0);
        let corners = topology.at_rest(topology.cells[cell as usize]);
        let miss =
            |place: Vec3| vertex - corners.iter().zip(trilinear(place)).map(|(it, weight)| it * weight).sum::<Vec3A>();
        let (inverse, mut place) = (cell::edges(corners).inverse(), Vec3::splat(0.5));
        for _ in 0..NEWTON_ROUNDS {
            let next = (place + Vec3::from(inverse * miss(place))).clamp(Vec3::ZERO, Vec3::ONE);
            if miss(next).length_squared() < miss(place).length_squared() {
                place = next;
            }
        }
        // What is left of the way goes along the cell's mean edges.
        let (beyond, weights) = (Vec3::from(inverse * miss(place)), trilinear(place));
        let signs = |corner: usize| (2 * corner_of(IVec3::ZERO, corner) - 1).as_vec3();
        (cell, std::array::from_fn(|corner| weights[corner] + 0.25 * beyond.dot(signs(corner))))
    };
    vertices.iter().map(place).collect()
}
