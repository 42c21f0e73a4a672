//! The order in which bodies are eliminated: always one with the fewest neighbours, so that trees fill in nothing.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::lists::NONE;

/// Where the blocks of a factor stand.
#[derive(Default)]
pub(super) struct Sparsity {
    /// Each node's place in the order.
    pub(super) places: Vec<u32>,
    /// For each place and one more, where its later neighbours begin in `later`.
    pub(super) starts: Vec<u32>,
    /// Places, rising.
    pub(super) later: Vec<u32>,
}

impl Sparsity {
    #[inline(always)]
    pub(super) fn range(&self, place: usize) -> std::ops::Range<usize> {
        self.starts[place] as usize..self.starts[place + 1] as usize
    }

    /// The index of the block between two places that are neighbours.
    pub(super) fn block(&self, earlier: u32, later: u32) -> usize {
        let range = self.range(earlier as usize);
        range.start + self.later[range].partition_point(|&place| place < later)
    }
}

/// Holds nothing but buffers.
#[derive(Default)]
pub(crate) struct Ordering {
    /// Lists may still name nodes that are gone.
    neighbours: Vec<Vec<u32>>,
    degrees: Vec<u32>,
    queue: BinaryHeap<Reverse<(u32, u32)>>,
    /// By node: the node whose list it was last seen in.
    seen_by: Vec<u32>,
}

impl Ordering {
    /// Gives up once factoring would take more than `most_work` products of blocks.
    pub(super) fn find(
        &mut self,
        count: usize,
        edges: impl Iterator<Item = [u32; 2]>,
        most_work: usize,
        sparsity: &mut Sparsity,
    ) -> bool {
        self.begin(count, edges);
        let Sparsity { places, starts, later } = sparsity;
        places.clear();
        places.resize(count, NONE);
        starts.clear();
        later.clear();
        let mut work = 0;
        while let Some(Reverse((degree, node))) = self.queue.pop() {
            if places[node as usize] != NONE || degree != self.degrees[node as usize] {
                continue;
            }
            work += (degree * (degree + 3) / 2) as usize;
            if work > most_work {
                return false;
            }
            places[node as usize] = starts.len() as u32;
            let first = later.len();
            starts.push(first as u32);
            later.extend(self.neighbours[node as usize].iter().filter(|&&other| places[other as usize] == NONE));
            self.join_all(&later[first..], places);
        }
        starts.push(later.len() as u32);
        later.iter_mut().for_each(|node| *node = places[*node as usize]);
        starts.windows(2).for_each(|ends| later[ends[0] as usize..ends[1] as usize].sort_unstable());
        true
    }

    fn begin(&mut self, count: usize, edges: impl Iterator<Item = [u32; 2]>) {
        self.neighbours.resize_with(self.neighbours.len().max(count), Vec::new);
        self.neighbours[..count].iter_mut().for_each(Vec::clear);
        for [a, b] in edges {
            self.neighbours[a as usize].push(b);
            self.neighbours[b as usize].push(a);
        }
        self.degrees.clear();
        self.queue.clear();
        for (node, list) in (0..).zip(&mut self.neighbours[..count]) {
            list.sort_unstable();
            list.dedup();
            self.degrees.push(list.len() as u32);
            self.queue.push(Reverse((list.len() as u32, node)));
        }
        self.seen_by.clear();
        self.seen_by.resize(count, NONE);
    }

    /// Makes the neighbours of a node that has just gone neighbours of one another.
    fn join_all(&mut self, nodes: &[u32], places: &[u32]) {
        for &node in nodes {
            let (list, degree) = (&mut self.neighbours[node as usize], &mut self.degrees[node as usize]);
            *degree -= 1;
            // A hub's leaves must not each cost a walk over its list.
            if nodes.len() > 1 {
                list.retain(|&other| places[other as usize] == NONE);
                list.iter().for_each(|&other| self.seen_by[other as usize] = node);
                list.extend(nodes.iter().filter(|&&other| other != node && self.seen_by[other as usize] != node));
                *degree = list.len() as u32;
            }
            self.queue.push(Reverse((*degree, node)));
        }
    }
}
