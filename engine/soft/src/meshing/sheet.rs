//! The triangles of cloth and of balloons' skins.

use std::collections::{BTreeMap, VecDeque};

use glam::{IVec3, Vec3, Vec3A};
use sinew_core::{Isometry, math};

use crate::Error;
use crate::description::check_points;
use crate::geometry::{Convex, doubled_area, sides};
use crate::mesh::{Skin, Topology};

/// A triangle whose height is less than this share of its longest side has no usable area.
const THINNEST: f32 = 1e-4;
/// A balloon has so many cells along its longest side by default.
const CELLS_ACROSS: f32 = 8.0;
/// Edges within this cosine count as square to each other.
const SQUARE: f32 = 0.3;
const HALVINGS: usize = 24;

fn check_triangles(topology: &Topology, key: &'static str) -> Result<(), Error> {
    let is_degenerate = |&nodes: &[u32; 3]| {
        let corners = topology.at_rest(nodes);
        let longest = sides(corners).map(|[from, to]| from.distance_squared(to)).into_iter().fold(0.0, f32::max);
        doubled_area(corners).length() <= THINNEST * longest
    };
    match topology.triangles.iter().position(is_degenerate) {
        Some(index) => Err(Error::bad(key, format!("has a degenerate element: triangle {index} has no area"))),
        None => Ok(()),
    }
}

pub(super) fn grid(corner: Vec3, edges: [Vec3; 2], [across, down]: [u32; 2]) -> Result<Topology, Error> {
    check_points("corner", &[corner]).and(check_points("edges", &edges))?;
    Error::unless(across > 0 && down > 0, "cells", "must be at least one each way")?;
    Error::unless_few((f64::from(across) + 1.0) * (f64::from(down) + 1.0), "cells")?;
    let places = |columns, rows| (0..rows).flat_map(move |row| (0..columns).map(move |column| (column, row)));
    let node = |(column, row): (u32, u32)| {
        Vec3A::from(corner + edges[0] * (column as f32 / across as f32) + edges[1] * (row as f32 / down as f32))
    };
    let halves = |(column, row): (u32, u32)| {
        let [a, b, c, d] = [0, 1, across + 1, across + 2].map(|offset| row * (across + 1) + column + offset);
        // Diagonals that all ran one way would twist a sheet that bends. A skewed one takes the shorter.
        let bias = if row % 2 == 0 { SQUARE } else { -SQUARE };
        if edges[0].dot(edges[1]) < bias * edges[0].length() * edges[1].length() {
            [[a, c, d], [a, d, b]]
        } else {
            [[a, c, b], [b, c, d]]
        }
    };
    let (nodes, triangles) = (places(across + 1, down + 1).map(node), places(across, down).flat_map(halves));
    let topology = Topology { nodes: nodes.collect(), triangles: triangles.collect(), ..Topology::default() };
    check_triangles(&topology, "edges").map(|()| topology)
}

/// One node for each place that a triangle uses, in breadth-first order so that neighbours lie close in memory.
pub(super) fn sewn(vertices: &[Vec3], triangles: &[[u32; 3]]) -> Result<Topology, Error> {
    check_points("shape", vertices)?;
    Error::unless(!triangles.is_empty(), "shape", "has no triangles")?;
    if let Some(index) = triangles.as_flattened().iter().find(|&&index| index as usize >= vertices.len()) {
        return Err(Error::bad("shape", format!("names vertex {index}, but has only {}", vertices.len())));
    }
    let mut places = BTreeMap::new();
    // Adding zero makes −0 the same as 0.
    let key = |vertex: &Vec3| (*vertex + 0.0).to_array().map(f32::to_bits);
    let first = Vec::from_iter((0..).zip(vertices).map(|(index, it)| *places.entry(key(it)).or_insert(index)));
    let mut neighbours = vec![Vec::<usize>::new(); vertices.len()];
    for [from, to] in triangles.iter().flat_map(|it| sides(it.map(|corner| first[corner as usize]))) {
        neighbours[from].push(to);
        neighbours[to].push(from);
    }
    let (mut numbers, mut nodes, mut queue) = (vec![None; vertices.len()], Vec::new(), VecDeque::new());
    for seed in (0..vertices.len()).filter(|&seed| !neighbours[seed].is_empty()) {
        queue.push_back(seed);
        while let Some(vertex) = queue.pop_front() {
            if numbers[vertex].is_none() {
                numbers[vertex] = Some(nodes.len() as u32);
                nodes.push(Vec3A::from(vertices[vertex]));
                queue.extend(&neighbours[vertex]);
            }
        }
    }
    let numbers = Vec::from_iter(first.iter().map(|&vertex| numbers[vertex].unwrap_or(0)));
    let own = triangles.iter().map(|triangle| triangle.map(|corner| numbers[corner as usize])).collect();
    let skin = Skin::Welded { nodes: numbers, triangles: triangles.to_vec() };
    Ok(Topology { nodes, triangles: own, skin, ..Topology::default() })
}

/// The same, if each triangle can be an element.
pub(super) fn welded(vertices: &[Vec3], triangles: &[[u32; 3]]) -> Result<Topology, Error> {
    let topology = sewn(vertices, triangles)?;
    Error::unless_few(topology.nodes.len() as f64, "shape")?;
    check_triangles(&topology, "shape").map(|()| topology)
}

/// Refuses triangles that hold no volume, and turns them all over if they face inwards.
pub(super) fn close(topology: &mut Topology) -> Result<(), Error> {
    let mut balances = BTreeMap::<[u32; 2], i32>::new();
    for [from, to] in topology.triangles.iter().flat_map(|&triangle| sides(triangle)) {
        *balances.entry([from.min(to), from.max(to)]).or_default() += from.cmp(&to) as i32;
    }
    if let Some((&ends, balance)) = balances.iter().find(|(_, balance)| **balance != 0) {
        let [from, to] = topology.at_rest(ends);
        let fault =
            if balance % 2 == 0 { "has triangles that face opposite ways" } else { "is not closed: it is open" };
        return Err(Error::bad("shape", format!("{fault} at the edge from {from} to {to}")));
    }
    let (volume, area) = (topology.volume(&topology.nodes), topology.area());
    if volume < 0.0 {
        topology.triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
    }
    Error::unless(volume.abs() > THINNEST * THINNEST * area * area.sqrt(), "shape", "holds no volume")
}

/// Splits a quadrilateral along its shorter diagonal.
pub(super) fn halves(nodes: &[Vec3A], [a, b, c, d]: [u32; 4]) -> [[u32; 3]; 2] {
    let smaller = |pair: [[u32; 3]; 2]| {
        let [first, second] = pair.map(|it| doubled_area(it.map(|node| nodes[node as usize])).length());
        first.min(second)
    };
    let length = |from: u32, to: u32| nodes[from as usize].distance(nodes[to as usize]);
    let (one, other) = ([[a, b, c], [a, c, d]], [[a, b, d], [b, c, d]]);
    // A sliver is worse than a longer diagonal. The margin keeps rounding from choosing in a square.
    if smaller(other) * length(a, c) > 1.01 * smaller(one) * length(b, d) { other } else { one }
}

/// A grid on the six sides of a convex solid's box, drawn in onto the solid.
pub(super) fn wrapped((pose, solid): &(Isometry, Convex), cell: Option<f32>) -> Result<Topology, Error> {
    let (centre, half) = (solid.bounds().centre(), solid.bounds().half());
    let is_round = solid.rounding() > 0.0;
    // A quarter of a circle is shorter than the side of its square.
    let sides = 2.0 * half * if is_round { std::f32::consts::FRAC_PI_4 } else { 1.0 };
    let counts = (sides / cell.unwrap_or(sides.max_element() / CELLS_ACROSS)).round().max(Vec3A::splat(2.0));
    Error::unless_few(2.0 * f64::from(counts.dot(Vec3A::new(counts.y, counts.z, counts.x))) + 2.0, "cell")?;
    let place = |at: IVec3| {
        let mut unit = 2.0 * at.as_vec3a() / counts - 1.0;
        if half.min_element() == solid.rounding() && half.max_element() == solid.rounding() {
            unit = unit.map(|share| math::tan(share * std::f32::consts::FRAC_PI_4));
        }
        // From the nearest point of a long solid's axis, so that its sides get even rows.
        let (outer, spine) = (centre + unit * half, (half - half.min_element()) * f32::from(is_round));
        let mut bracket = [(unit * half).min(spine).max(-spine), outer];
        for _ in (0..HALVINGS).filter(|_| solid.distance(outer).distance > 0.0) {
            let middle = bracket[0].midpoint(bracket[1]);
            bracket[usize::from(solid.distance(middle).distance > 0.0)] = middle;
        }
        Vec3A::from(pose.transform_point(bracket[1]))
    };
    let (counts, mut numbers, mut topology) = (counts.as_ivec3(), BTreeMap::new(), Topology::default());
    for (axis, is_high) in (0..3).flat_map(|axis| [(axis, false), (axis, true)]) {
        let [first, second] = if is_high { [1, 2] } else { [2, 1] }.map(|turn| (axis + turn) % 3);
        let (across, down) = (IVec3::AXES[first], IVec3::AXES[second]);
        let origin = IVec3::AXES[axis] * counts * i32::from(is_high);
        for at in
            (0..counts[second]).flat_map(|row| (0..counts[first]).map(move |it| origin + across * it + down * row))
        {
            let quad = [at, at + across, at + across + down, at + down].map(|at| {
                *numbers.entry(at.to_array()).or_insert_with(|| {
                    topology.nodes.push(place(at));
                    topology.nodes.len() as u32 - 1
                })
            });
            topology.triangles.extend(halves(&topology.nodes, quad));
        }
    }
    check_triangles(&topology, "shape").map(|()| topology)
}

/// A solid's surface alone.
pub(super) fn surface_of(solid: &Topology) -> Result<Topology, Error> {
    let vertices = Vec::from_iter(solid.nodes.iter().copied().map(Vec3::from));
    Ok(Topology { skin: Skin::Nodes, ..welded(&vertices, &solid.triangles)? })
}
