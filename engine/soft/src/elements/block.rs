//! Packs elements into lanes, and moves their nodes' positions in and their forces out.

use glam::Vec4;
use sinew_core::lanes::{BLOCK, Column, Part, Simd, Wide, WideVec3, load_points, store_points};

/// A list of numbers for each of x, y and z.
pub(crate) type Axes = [Vec<f32>; 3];

/// Of an element that nothing tears.
pub(crate) const NO_PART: u32 = u32::MAX;
/// A block of runs costs about as much as so many elements that are fetched one by one.
const LEAST_RUN: usize = 8;
/// Lists need all nodes copied in and out, which costs about this share of a grid's blocks.
const COPYING: f32 = 0.25;

/// A value for each of `N` corners of a block's elements.
pub(crate) type Corners<const N: usize> = [[Column; 3]; N];

/// Where nodes are. Runs read them by axis, and lists point by point. Both reach a block past their last node.
#[derive(Clone, Copy)]
pub(crate) struct Positions<'a> {
    pub(crate) axes: [&'a [f32]; 3],
    pub(crate) points: &'a [Vec4],
}

/// The sums of the forces on nodes in N, in the same two forms.
pub(crate) struct Forces<'a> {
    pub(crate) axes: [&'a mut [f32]; 3],
    pub(crate) points: &'a mut [Vec4],
}

/// One element with `N` nodes and `D` constants.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Element<const N: usize, const D: usize> {
    pub(crate) nodes: [u32; N],
    pub(crate) constants: [f32; D],
    /// The segments, triangles or cells without which it is gone.
    pub(crate) parts: [u32; 2],
}

/// The nodes of a block's elements.
#[derive(Debug)]
enum Nodes<const N: usize> {
    /// Each corner's nodes follow one another from this one on, as they do in a grid.
    Runs([u32; N]),
    Lists(Box<[[u32; BLOCK]; N]>),
}

#[derive(Debug)]
pub(crate) struct Block<const N: usize, const D: usize> {
    pub(crate) constants: [Column; D],
    nodes: Nodes<N>,
    /// A bit for each lane that has an element.
    pub(crate) lanes: u16,
    pub(crate) parts: Box<[[u32; 2]; BLOCK]>,
}

impl<const N: usize, const D: usize> Element<N, D> {
    fn offsets(&self) -> [u32; N] {
        self.nodes.map(|node| node.wrapping_sub(self.nodes[0]))
    }
}

impl<const N: usize, const D: usize> Block<N, D> {
    fn new<'a>(nodes: Nodes<N>, elements: impl Iterator<Item = (usize, &'a Element<N, D>)>) -> Self {
        let parts = Box::new([[NO_PART; 2]; BLOCK]);
        let mut block = Self { constants: [Column::default(); D], nodes, lanes: 0, parts };
        for (lane, element) in elements {
            block.constants.iter_mut().zip(element.constants).for_each(|(column, value)| column.0[lane] = value);
            (block.lanes, block.parts[lane]) = (block.lanes | 1 << lane, element.parts);
        }
        block
    }

    pub(crate) fn pack(mut elements: Vec<Element<N, D>>) -> Vec<Self> {
        elements.sort_by_key(|element| (element.offsets(), element.nodes[0]));
        let [runs, mixed] = [1, LEAST_RUN].map(|least| Self::pack_runs(&elements, least));
        if runs.len() as f32 <= (1.0 + COPYING) * mixed.len() as f32 { runs } else { mixed }
    }

    pub(crate) fn has_lists(&self) -> bool {
        matches!(self.nodes, Nodes::Lists(_))
    }

    /// Elements of one pattern whose first nodes lie close together share a block of runs, if they are at least `least`.
    fn pack_runs(elements: &[Element<N, D>], least: usize) -> Vec<Self> {
        let (mut blocks, mut rest, mut left) = (Vec::new(), Vec::new(), elements);
        while let Some(first) = left.first() {
            let lane = |element: &Element<N, D>| element.nodes[0].wrapping_sub(first.nodes[0]) as usize;
            let follows =
                |[a, b]: &[Element<N, D>; 2]| a.offsets() == b.offsets() && lane(a) < lane(b) && lane(b) < BLOCK;
            let count = 1 + left.array_windows().take_while(|pair| follows(pair)).count();
            if count >= least {
                blocks.push(Self::new(Nodes::Runs(first.nodes), left[..count].iter().map(|it| (lane(it), it))));
                left = &left[count..];
            } else {
                rest.push(*first);
                left = &left[1..];
            }
        }
        blocks.extend(rest.chunks(BLOCK).map(|chunk| {
            let list = |corner: usize| std::array::from_fn(|lane| chunk.get(lane).unwrap_or(&chunk[0]).nodes[corner]);
            Self::new(Nodes::Lists(Box::new(std::array::from_fn(list))), chunk.iter().enumerate())
        }));
        blocks
    }

    /// The positions of its corners.
    #[inline(always)]
    pub(crate) fn gather<S: Simd>(&self, simd: S, Positions { axes, points }: Positions<'_>) -> Corners<N> {
        let mut corners = [[Column::default(); 3]; N];
        match &self.nodes {
            Nodes::Runs(firsts) => {
                for (columns, &first) in corners.iter_mut().zip(firsts) {
                    for (column, list) in columns.iter_mut().zip(axes) {
                        column.0.copy_from_slice(&list[first as usize..first as usize + BLOCK]);
                    }
                }
            }
            Nodes::Lists(lists) => {
                for (columns, nodes) in corners.iter_mut().zip(&**lists) {
                    for part in Part::all(simd) {
                        part.store_vec3(columns, load_points(simd, |lane| points[nodes[part.first() + lane] as usize]));
                    }
                }
            }
        }
        corners
    }

    /// Adds to `forces` what `kernel` makes of its corners' positions. Every level adds in the same order.
    #[inline(always)]
    pub(crate) fn apply<S: Simd>(
        &self,
        simd: S,
        (mut corners, forces): (Corners<N>, &mut Forces<'_>),
        mut kernel: impl FnMut(Part<S>, &mut [WideVec3<S>; N]),
    ) {
        for part in Part::all(simd) {
            let mut own = [WideVec3::zero(simd); N];
            for (corner, columns) in own.iter_mut().zip(&corners) {
                *corner = part.load_vec3(columns);
            }
            kernel(part, &mut own);
            for (corner, columns) in own.iter().zip(&mut corners) {
                part.store_vec3(columns, *corner);
            }
        }
        match &self.nodes {
            Nodes::Runs(firsts) => {
                for (columns, &first) in corners.iter().zip(firsts) {
                    for (column, list) in columns.iter().zip(&mut forces.axes) {
                        let run = &mut list[first as usize..first as usize + BLOCK];
                        for part in Part::all(simd) {
                            let run = &mut run[part.first()..];
                            (Wide::load(simd, run) + part.load(column)).store(run);
                        }
                    }
                }
            }
            Nodes::Lists(lists) => {
                let mut points = [[Vec4::ZERO; BLOCK]; N];
                for (columns, points) in corners.iter().zip(&mut points) {
                    for part in Part::all(simd) {
                        store_points(part.load_vec3(columns), &mut points[part.first()..]);
                    }
                }
                for (points, nodes) in points.iter().zip(&**lists) {
                    for (&point, &node) in points.iter().zip(nodes) {
                        forces.points[node as usize] += point;
                    }
                }
            }
        }
    }
}

/// Copies nodes from their axes into `points`, in whole blocks.
#[inline(always)]
pub(crate) fn copy_points<S: Simd>(simd: S, [x, y, z]: [&[f32]; 3], points: &mut [Vec4]) {
    let lanes = Wide::<S>::LANES;
    let axes = x.chunks_exact(lanes).zip(y.chunks_exact(lanes)).zip(z.chunks_exact(lanes));
    for (((x, y), z), points) in axes.zip(points.chunks_exact_mut(lanes)) {
        store_points(WideVec3::new(Wide::load(simd, x), Wide::load(simd, y), Wide::load(simd, z)), points);
    }
}

impl Forces<'_> {
    /// Moves what its points have into its axes.
    #[inline(always)]
    pub(crate) fn merge<S: Simd>(self, simd: S) {
        let (lanes, [x, y, z]) = (Wide::<S>::LANES, self.axes);
        let axes = x.chunks_exact_mut(lanes).zip(y.chunks_exact_mut(lanes)).zip(z.chunks_exact_mut(lanes));
        for (((x, y), z), points) in axes.zip(self.points.chunks_exact_mut(lanes)) {
            let more = load_points(simd, |lane| points[lane]);
            points.fill(Vec4::ZERO);
            for (list, more) in [(x, more.x), (y, more.y), (z, more.z)] {
                (Wide::load(simd, list) + more).store(list);
            }
        }
    }
}
