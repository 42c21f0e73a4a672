//! Packs elements into lanes, and moves their nodes' positions in and their forces out.

use sinew_core::lanes::{BLOCK, Column, Part, Simd, Wide, WideVec3};

/// A list of numbers for each of x, y and z.
pub(crate) type Axes = [Vec<f32>; 3];

/// Of an element that nothing tears.
pub(crate) const NO_PART: u32 = u32::MAX;
/// A block of runs costs about as much as so many elements that are fetched one by one.
const LEAST_RUN: usize = 5;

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
enum Corners<const N: usize> {
    /// Each corner's nodes follow one another from this one on, as they do in a grid.
    Runs([u32; N]),
    Lists(Box<[[u32; BLOCK]; N]>),
}

#[derive(Debug)]
pub(crate) struct Block<const N: usize, const D: usize> {
    pub(crate) constants: [Column; D],
    corners: Corners<N>,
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
    fn new<'a>(corners: Corners<N>, elements: impl Iterator<Item = (usize, &'a Element<N, D>)>) -> Self {
        let parts = Box::new([[NO_PART; 2]; BLOCK]);
        let mut block = Self { constants: [Column::default(); D], corners, lanes: 0, parts };
        for (lane, element) in elements {
            block.constants.iter_mut().zip(element.constants).for_each(|(column, value)| column.0[lane] = value);
            (block.lanes, block.parts[lane]) = (block.lanes | 1 << lane, element.parts);
        }
        block
    }

    /// Elements of one pattern whose first nodes lie close together share a block of runs.
    pub(crate) fn pack(mut elements: Vec<Element<N, D>>) -> Vec<Self> {
        elements.sort_by_key(|element| (element.offsets(), element.nodes[0]));
        let (mut blocks, mut rest, mut left) = (Vec::new(), Vec::new(), &elements[..]);
        while let Some(first) = left.first() {
            let lane = |element: &Element<N, D>| element.nodes[0].wrapping_sub(first.nodes[0]) as usize;
            let follows =
                |[a, b]: &[Element<N, D>; 2]| a.offsets() == b.offsets() && lane(a) < lane(b) && lane(b) < BLOCK;
            let count = 1 + left.array_windows().take_while(|pair| follows(pair)).count();
            if count >= LEAST_RUN.min(elements.len()) {
                blocks.push(Self::new(Corners::Runs(first.nodes), left[..count].iter().map(|it| (lane(it), it))));
                left = &left[count..];
            } else {
                rest.push(*first);
                left = &left[1..];
            }
        }
        blocks.extend(rest.chunks(BLOCK).map(|chunk| {
            let list = |corner: usize| std::array::from_fn(|lane| chunk.get(lane).unwrap_or(&chunk[0]).nodes[corner]);
            Self::new(Corners::Lists(Box::new(std::array::from_fn(list))), chunk.iter().enumerate())
        }));
        blocks
    }

    /// The values at its corners. The lists reach a block past their last node.
    #[inline(always)]
    pub(crate) fn gather(&self, lists: [&[f32]; 3]) -> [[Column; 3]; N] {
        let mut columns = [[Column::default(); 3]; N];
        for (corner, columns) in columns.iter_mut().enumerate() {
            for (column, list) in columns.iter_mut().zip(lists) {
                match &self.corners {
                    Corners::Runs(firsts) => column.0.copy_from_slice(&list[firsts[corner] as usize..][..BLOCK]),
                    Corners::Lists(nodes) => {
                        for (value, node) in column.0.iter_mut().zip(nodes[corner]) {
                            *value = list[node as usize];
                        }
                    }
                }
            }
        }
        columns
    }

    /// Adds to `forces` what `kernel` makes of its corners' positions. Every level adds in the same order.
    #[inline(always)]
    pub(crate) fn apply<S: Simd>(
        &self,
        simd: S,
        (positions, forces): ([&[f32]; 3], &mut Axes),
        mut kernel: impl FnMut(Part<S>, &mut [WideVec3<S>; N]),
    ) {
        let mut columns = self.gather(positions);
        for part in Part::all(simd) {
            let mut corners = [WideVec3::zero(simd); N];
            for (corner, columns) in corners.iter_mut().zip(&columns) {
                *corner = part.load_vec3(columns);
            }
            kernel(part, &mut corners);
            for (corner, columns) in corners.iter().zip(&mut columns) {
                part.store_vec3(columns, *corner);
            }
        }
        for (corner, columns) in columns.iter().enumerate() {
            for (column, list) in columns.iter().zip(&mut *forces) {
                match &self.corners {
                    Corners::Runs(firsts) => {
                        let run = &mut list[firsts[corner] as usize..][..BLOCK];
                        for part in Part::all(simd) {
                            let run = &mut run[part.first()..];
                            (Wide::load(simd, run) + part.load(column)).store(run);
                        }
                    }
                    Corners::Lists(nodes) => {
                        for (value, node) in column.0.iter().zip(nodes[corner]) {
                            list[node as usize] += value;
                        }
                    }
                }
            }
        }
    }
}
