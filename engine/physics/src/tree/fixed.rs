//! Trees that never change: they are worth a slower build, and their lowest nodes can stand for blocks of items.

use sinew_core::Aabb;
use sinew_core::lanes::BLOCK;

use super::{Entry, ITEM, NONE, Tree, half_area};
use crate::lists::best_by;

const BINS: usize = 16;
/// Deeper nodes are split evenly enough to bound the depth.
const CAREFUL_LEVELS: u32 = 6;

/// A run of entries that is to become one child.
#[derive(Clone, Copy)]
struct Group {
    start: usize,
    end: usize,
    area: f32,
}

impl Group {
    fn new(entries: &[Entry], start: usize, end: usize) -> Self {
        let bounds = entries[start..end].iter().fold(Aabb::EMPTY, |all, entry| all.union(&entry.bounds));
        Self { start, end, area: if end - start > BLOCK { half_area(&bounds) } else { -1.0 } }
    }
}

/// What a search is expected to spend in a box of so many items. It visits only some of the blocks that they fill, and
/// a cost for each would keep a level's large triangles mixed with its many small ones.
fn cost(&(bounds, count): &(Aabb, usize)) -> f32 {
    if count == 0 { f32::INFINITY } else { half_area(&bounds) * (count.div_ceil(BLOCK) as f32).sqrt() }
}

/// Moves the entries on one side of the cheapest plane to the front, and says how many they are.
fn split_by_area(entries: &mut [Entry]) -> usize {
    let keys = Aabb::of_points(entries.iter().map(|entry| entry.bounds.centre()));
    let scale = BINS as f32 / (keys.max - keys.min);
    let bin_of =
        |entry: &Entry| ((entry.bounds.centre() - keys.min) * scale).to_array().map(|at| (at as usize).min(BINS - 1));
    let mut bins = [[(Aabb::EMPTY, 0); BINS]; 3];
    for entry in &*entries {
        for (bins, bin) in bins.iter_mut().zip(bin_of(entry)) {
            bins[bin] = (bins[bin].0.union(&entry.bounds), bins[bin].1 + 1);
        }
    }
    let merged = |a: (Aabb, usize), b: (Aabb, usize)| (a.0.union(&b.0), a.1 + b.1);
    let mut best = (f32::INFINITY, 0, 0);
    for (axis, bins) in bins.iter().enumerate() {
        let (mut below, mut from) = (bins[0], *bins);
        for bin in (1..BINS - 1).rev() {
            from[bin] = merged(from[bin], from[bin + 1]);
        }
        for bin in 1..BINS {
            let total = cost(&below) + cost(&from[bin]);
            best = if total < best.0 { (total, axis, bin) } else { best };
            below = merged(below, bins[bin]);
        }
    }
    let (_, axis, plane) = best;
    let mut front = 0;
    for index in 0..entries.len() {
        let belongs_in_front = bin_of(&entries[index])[axis] < plane;
        entries.swap(front, index);
        front += usize::from(belongs_in_front);
    }
    if front == 0 { entries.len() / 2 } else { front }
}

impl Tree {
    /// A tree that is split by the surface area heuristic. Each node holds either only items or only nodes.
    pub(crate) fn fixed(items: impl Iterator<Item = (u32, Aabb)>) -> Self {
        let mut entries: Vec<Entry> = items.map(|(item, bounds)| Entry { bounds, child: item | ITEM }).collect();
        let mut tree = Self { count: entries.len(), ..Self::default() };
        tree.root = tree.build_carefully(&mut entries, CAREFUL_LEVELS).child;
        tree
    }

    fn build_carefully(&mut self, entries: &mut [Entry], levels: u32) -> Entry {
        if levels == 0 || entries.len() <= BLOCK {
            return self.build_node(entries);
        }
        let node = self.add_node();
        let mut groups = vec![Group::new(entries, 0, entries.len())];
        while groups.len() < BLOCK {
            let widest = best_by(0..groups.len(), |group| groups[group].area);
            let Group { start, end, area } = groups[widest];
            if area < 0.0 {
                break;
            }
            let middle = start + split_by_area(&mut entries[start..end]);
            groups[widest] = Group::new(entries, start, middle);
            groups.push(Group::new(entries, middle, end));
        }
        let children =
            groups.iter().map(|group| self.build_carefully(&mut entries[group.start..group.end], levels - 1));
        let children: Vec<Entry> = children.collect();
        self.fill(node, &children)
    }

    /// A [`fixed`](Self::fixed) tree without its lowest nodes. In place of each is the item that `block_of` gives for
    /// its items. What is left lies close together in memory, and serves only for searches.
    pub(crate) fn over_blocks(&self, mut block_of: impl FnMut(&[u32]) -> u32) -> Self {
        let (mut tree, mut sources) = (Self { count: self.count, ..Self::default() }, Vec::new());
        let mut child_for = |source: u32, sources: &mut Vec<u32>| {
            let node = &self.nodes[source as usize];
            if node.holds_nodes() {
                sources.push(source);
                return sources.len() as u32 - 1;
            }
            block_of(&Vec::from_iter(node.used_lanes().map(|lane| node.children[lane] & !ITEM))) | ITEM
        };
        tree.root = child_for(self.root, &mut sources);
        while let Some(&source) = sources.get(tree.nodes.len()) {
            let mut node = self.nodes[source as usize];
            for child in node.children.iter_mut().filter(|child| **child != NONE) {
                *child = child_for(*child, &mut sources);
            }
            tree.nodes.push(node);
        }
        tree
    }
}
