//! A run of nodes with the elements that begin at them: what one thread works on.

use std::ops::Range;

use glam::{Mat3, Vec4};
use sinew_core::lanes::{BLOCK, Column, Mask, Simd};

use super::Mesh;
use super::assemble::Assembly;
use crate::elements::cell::{self, Cells};
use crate::elements::membrane::{self, Membrane, Triangles};
use crate::elements::{Axes, Block, Corners, Element, Forces, Positions, copy_points, spring};

const BLOCKS_PER_PATCH: usize = 64;

/// Its elements number their nodes from its first.
#[derive(Debug)]
pub(crate) struct Patch {
    /// Of nodes.
    pub(crate) blocks: Range<usize>,
    /// The end of the blocks that its elements push.
    pub(crate) reach: usize,
    links: Vec<Block<2, 3>>,
    bends: Vec<Block<3, 4>>,
    hinges: Vec<Block<4, 5>>,
    triangles: Vec<Triangles>,
    cells: Vec<Cells>,
    /// Whether any of those blocks has lists of nodes.
    has_lists: bool,
}

/// What changes about a patch within a step.
#[derive(Default)]
pub(crate) struct PatchState {
    /// In N, from its first node on.
    pub(crate) forces: Axes,
    /// Positions, and forces that are zero between sub-steps, for blocks with lists. They are empty if there are none.
    points: [Vec<Vec4>; 2],
    /// Of a balloon's triangles.
    corners: Vec<Corners<3>>,
    /// The lanes that have not torn, for each block of links, triangles, bends and hinges.
    intact: Vec<u16>,
    dents: Vec<[Column; 9]>,
    /// How many times as stiff as at rest its stiffest cell is.
    pub(crate) stiffening: f32,
}

/// What acts on all of a body's elements.
#[derive(Clone, Copy)]
pub(crate) struct Load<P> {
    /// Gives the pressure in Pa at a volume in m³, if it holds gas.
    pub(crate) pressure: Option<P>,
    /// Of its rest lengths.
    pub(crate) scale: f32,
}

fn deal<const N: usize, const D: usize>(
    elements: Vec<Element<N, D>>,
    length: usize,
    patches: &mut [Patch],
    list: fn(&mut Patch) -> &mut Vec<Block<N, D>>,
) {
    let mut hands = vec![Vec::new(); patches.len()];
    for element in elements {
        let [low, high] = element.nodes.iter().fold([u32::MAX, 0], |[low, high], &it| [low.min(it), high.max(it)]);
        let patch = low as usize / (length * BLOCK);
        patches[patch].reach = patches[patch].reach.max(high as usize / BLOCK + 1);
        let nodes = element.nodes.map(|node| node - (patch * length * BLOCK) as u32);
        hands[patch].push(Element { nodes, ..element });
    }
    for (patch, hand) in patches.iter_mut().zip(hands) {
        *list(patch) = Block::pack(hand);
        patch.has_lists |= list(patch).iter().any(Block::has_lists);
    }
}

fn lanes_of(bits: u16) -> impl Iterator<Item = usize> {
    (0..BLOCK).filter(move |lane| bits >> lane & 1 != 0)
}

/// Runs a kernel that may tear elements on each of the blocks.
macro_rules! tearing_pass {
    ($simd:ident, $blocks:expr, $intact:ident, ($positions:ident, $gathered:expr, $forces:ident), $kernel:path, $load:expr) => {
        for (index, (block, lanes)) in $blocks.iter().zip(&mut $intact).enumerate() {
            let corners = match $gathered.get(index) {
                Some(&corners) => corners,
                None => block.gather($simd, $positions),
            };
            let before = u32::from(std::mem::take(lanes));
            block.apply(
                $simd,
                (corners, &mut $forces),
                #[inline(always)]
                |part, corners| {
                    let intact = Mask::from_bits($simd, before >> part.first());
                    *lanes |= ($kernel(part, (block, intact), $load, corners).bits() << part.first()) as u16;
                },
            );
        }
    };
}

impl Patch {
    pub(super) fn cut(assembly: Assembly, node_count: usize, is_whole: bool) -> Vec<Self> {
        let blocks = node_count.div_ceil(BLOCK);
        let length = blocks.div_ceil(if is_whole { 1 } else { blocks.div_ceil(BLOCKS_PER_PATCH) });
        let mut patches = Vec::from_iter((0..blocks).step_by(length).map(|first| Self {
            blocks: first..blocks.min(first + length),
            reach: blocks.min(first + length),
            links: Vec::new(),
            bends: Vec::new(),
            hinges: Vec::new(),
            triangles: Vec::new(),
            cells: Vec::new(),
            has_lists: false,
        }));
        deal(assembly.links, length, &mut patches, |patch| &mut patch.links);
        deal(assembly.bends, length, &mut patches, |patch| &mut patch.bends);
        deal(assembly.hinges, length, &mut patches, |patch| &mut patch.hinges);
        deal(assembly.triangles, length, &mut patches, |patch| &mut patch.triangles);
        deal(assembly.cells, length, &mut patches, |patch| &mut patch.cells);
        patches
    }

    /// The lanes and parts of each block that can tear, in the order of [`PatchState::intact`].
    fn tearable(&self) -> impl Iterator<Item = (u16, &[[u32; 2]; BLOCK])> {
        fn of<const N: usize, const D: usize>(block: &Block<N, D>) -> (u16, &[[u32; 2]; BLOCK]) {
            (block.lanes, &block.parts)
        }
        let (first, second) = (self.links.iter().map(of), self.triangles.iter().map(of));
        first.chain(second).chain(self.bends.iter().map(of)).chain(self.hinges.iter().map(of))
    }

    /// `torn` is empty if nothing is, and `dents` if there can be none.
    pub(crate) fn load(&self, state: &mut PatchState, torn: &[bool], dents: &[Mat3]) {
        let length = (self.reach + 1 - self.blocks.start) * BLOCK;
        state.forces.iter_mut().for_each(|list| list.resize(length, 0.0));
        state
            .points
            .iter_mut()
            .for_each(|list| list.resize(if self.has_lists { length - BLOCK } else { 0 }, Vec4::ZERO));
        state.stiffening = 1.0;
        state.intact.clear();
        state.intact.extend(self.tearable().map(|(lanes, parts)| {
            let is_gone = |&lane: &usize| parts[lane].iter().any(|&part| torn.get(part as usize) == Some(&true));
            if torn.is_empty() {
                lanes
            } else {
                lanes_of(lanes).filter(is_gone).fold(lanes, |left, it| left & !(1 << it))
            }
        }));
        state.dents.clear();
        state.dents.extend(self.cells.iter().filter(|_| !dents.is_empty()).map(|block| {
            let of_lanes =
                block.parts.map(|[cell, _]| dents.get(cell as usize).unwrap_or(&Mat3::IDENTITY).to_cols_array());
            std::array::from_fn(|entry| Column(of_lanes.map(|dent| dent[entry])))
        }));
    }

    /// Gives the dents back, and visits each segment or triangle that is torn.
    pub(crate) fn store(&self, state: &PatchState, dents: &mut [Mat3], mut tear: impl FnMut(usize)) {
        for ((lanes, parts), intact) in self.tearable().zip(&state.intact).take(self.links.len() + self.triangles.len())
        {
            if lanes != *intact {
                lanes_of(lanes & !intact).for_each(|lane| tear(parts[lane][0] as usize));
            }
        }
        for (block, columns) in self.cells.iter().zip(&state.dents) {
            for lane in lanes_of(block.lanes) {
                dents[block.parts[lane][0] as usize] = Mat3::from_cols_array(&columns.map(|column| column.0[lane]));
            }
        }
    }

    /// Finds its elements' forces, with its nodes and those after them at `positions`.
    #[inline(always)]
    pub(crate) fn find_forces<S: Simd>(
        &self,
        simd: S,
        (mesh, load): (&Mesh, Load<impl FnOnce(f32) -> f32>),
        [x, y, z]: [&[f32]; 3],
        state: &mut PatchState,
    ) {
        let PatchState { forces, points: [points, sums], corners, intact, dents, stiffening } = state;
        // Lists of one length share their checks of bounds.
        let length = (self.reach + 1 - self.blocks.start) * BLOCK;
        let (axes, [along_x, along_y, along_z]) = ([&x[..length], &y[..length], &z[..length]], forces);
        copy_points(simd, axes, points);
        let positions = Positions { axes, points };
        let axes = [&mut along_x[..length], &mut along_y[..length], &mut along_z[..length]];
        let mut forces = Forces { axes, points: &mut sums[..points.len()] };
        forces.axes.iter_mut().for_each(|list| list.fill(0.0));

        corners.resize(if load.pressure.is_some() { self.triangles.len() } else { 0 }, Default::default());
        let pressure = match load.pressure {
            Some(pressure) => pressure(membrane::volume(simd, &self.triangles, positions, corners)),
            None => 0.0,
        };
        let (mut intact, longest) = (intact.iter_mut(), 1.0 + mesh.material.tear_strain.unwrap_or(f32::INFINITY));
        let stretching = spring::Limits { scale: load.scale, longest, most_push: mesh.most_push };
        let bending = spring::Limits { longest: f32::INFINITY, most_push: f32::INFINITY, ..stretching };
        let membrane = Membrane { pressure, longest, wrinkling: mesh.wrinkling };
        tearing_pass!(simd, self.links, intact, (positions, [], forces), spring::forces, stretching);
        tearing_pass!(simd, self.triangles, intact, (positions, corners, forces), membrane::forces, membrane);
        tearing_pass!(simd, self.bends, intact, (positions, [], forces), spring::forces, bending);
        tearing_pass!(simd, self.hinges, intact, (positions, [], forces), spring::forces, bending);
        let mut most = Column::default();
        for (index, block) in self.cells.iter().enumerate() {
            block.apply(
                simd,
                (block.gather(simd, positions), &mut forces),
                #[inline(always)]
                |part, corners| {
                    let own = cell::forces(part, (block, dents.get_mut(index)), mesh.elasticity, corners);
                    let so_far = part.load(&most);
                    part.store(&mut most, own.max(so_far));
                },
            );
        }
        if !self.cells.is_empty() {
            *stiffening = most.0.into_iter().fold(*stiffening, f32::max);
        }
        forces.merge(simd);
    }
}
