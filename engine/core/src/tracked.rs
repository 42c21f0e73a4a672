//! A list that is copied in proportion to what has changed in it.

use std::ops::{Deref, DerefMut, Index, IndexMut, Range};
use std::slice::SliceIndex;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Items that share a stamp.
const CHUNK: usize = 32;

/// A stamp that no list has used, and that is greater than all that have been.
fn fresh_stamp() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Relaxed)
}

/// A `Vec` whose `clone_from` skips the chunks that the two lists are known to share.
///
/// A write stamps its chunk, and a copy gives both lists new stamps to write with. So equal stamps mean equal items,
/// whichever lists have been copied into which. Indexing stamps one chunk, and borrowing the whole slice stamps all.
#[doc(hidden)]
#[derive(Debug)]
pub struct Tracked<T> {
    items: Vec<T>,
    stamps: Vec<u64>,
    /// Any stamp below this counts as this.
    floor: u64,
    /// What a write stamps with. Copying from the list replaces it.
    now: AtomicU64,
}

impl<T> Tracked<T> {
    fn stamp(&self, chunk: usize) -> u64 {
        self.stamps[chunk].max(self.floor)
    }

    /// Counts an item as changed, if it exists.
    #[inline(always)]
    pub fn touch(&mut self, index: usize) {
        if let Some(stamp) = self.stamps.get_mut(index / CHUNK) {
            *stamp = *self.now.get_mut();
        }
    }

    /// The items, with no stamp. What is written must be [touched](Self::touch) before any copy can miss it.
    #[inline(always)]
    pub fn untracked(&mut self) -> &mut [T] {
        &mut self.items
    }

    /// One item to write, if it exists.
    #[inline(always)]
    pub fn get_mut(&mut self, index: usize) -> Option<&mut T> {
        self.touch(index);
        self.items.get_mut(index)
    }

    /// Appends an item.
    #[inline]
    pub fn push(&mut self, item: T) {
        self.items.push(item);
        self.stamps.resize(self.items.len().div_ceil(CHUNK), 0);
        self.touch(self.items.len() - 1);
    }

    /// Removes every item.
    pub fn clear(&mut self) {
        self.items.clear();
        self.stamps.clear();
    }

    /// Appends copies of `item` until there are at least `length`.
    #[inline]
    pub fn grow(&mut self, length: usize, item: T)
    where
        T: Clone,
    {
        (self.items.len()..length).for_each(|_| self.push(item.clone()));
    }

    /// Runs of indices outside which the two lists are equal. They may pass the end of either.
    pub fn differences(&self, other: &Self) -> impl Iterator<Item = Range<usize>> {
        let (shared, all) = (self.stamps.len().min(other.stamps.len()), self.stamps.len().max(other.stamps.len()));
        let chunks = (0..shared).filter(|&chunk| self.stamp(chunk) != other.stamp(chunk)).chain(shared..all);
        chunks.map(|chunk| chunk * CHUNK..(chunk + 1) * CHUNK)
    }
}

impl<T: Clone> Clone for Tracked<T> {
    fn clone(&self) -> Self {
        let mut copy = Self::default();
        copy.clone_from(self);
        copy
    }

    fn clone_from(&mut self, source: &Self) {
        self.items.truncate(source.len());
        let (kept, floor) = (self.items.len(), std::mem::take(&mut self.floor));
        self.stamps.resize(source.stamps.len(), 0);
        for (chunk, (own, &other)) in self.stamps.iter_mut().zip(&source.stamps).enumerate() {
            let other = other.max(source.floor);
            if std::mem::replace(own, other).max(floor) != other {
                let range = kept.min(chunk * CHUNK)..kept.min((chunk + 1) * CHUNK);
                self.items[range.clone()].clone_from_slice(&source.items[range]);
            }
        }
        self.items.extend_from_slice(&source.items[kept..]);
        source.now.fetch_max(fresh_stamp(), Relaxed);
        *self.now.get_mut() = fresh_stamp();
    }
}

impl<T> From<Vec<T>> for Tracked<T> {
    fn from(items: Vec<T>) -> Self {
        let now = fresh_stamp();
        Self { stamps: vec![now; items.len().div_ceil(CHUNK)], items, floor: 0, now: now.into() }
    }
}

impl<T> Default for Tracked<T> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<T> Deref for Tracked<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.items
    }
}

impl<T> DerefMut for Tracked<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        self.floor = *self.now.get_mut();
        &mut self.items
    }
}

impl<T, I: SliceIndex<[T]>> Index<I> for Tracked<T> {
    type Output = I::Output;

    #[inline(always)]
    fn index(&self, index: I) -> &I::Output {
        &self.items[index]
    }
}

impl<T> IndexMut<usize> for Tracked<T> {
    #[inline(always)]
    fn index_mut(&mut self, index: usize) -> &mut T {
        self.touch(index);
        &mut self.items[index]
    }
}

impl<'a, T> IntoIterator for &'a Tracked<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.items.iter()
    }
}

impl<T: Serialize> Serialize for Tracked<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.items.serialize(serializer)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Tracked<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::deserialize(deserializer).map(Self::from)
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;
    use crate::Random;

    #[test]
    fn any_history_of_edits_and_copies_agrees_with_plain_lists() {
        const LISTS: usize = 4;
        let mut random = Random::new(1);
        let mut lists: [(Tracked<u32>, Vec<u32>); LISTS] = Default::default();
        for value in 0..50_000 {
            let (own, other) = (random.below(LISTS), random.below(LISTS));
            let (list, plain) = &mut lists[own];
            let index = random.below(plain.len() + 1);
            match random.below(200) {
                0 => (list.clear(), plain.clear()).0,
                1..5 => (list.reverse(), plain.reverse()).0,
                5..20 => (list.grow(index + CHUNK, value), plain.resize(plain.len().max(index + CHUNK), value)).0,
                20..100 if index < plain.len() => (list[index], plain[index]) = (value, value),
                20..120 => (list.push(value), plain.push(value)).0,
                _ => {
                    let Ok([to, from]) = lists.get_disjoint_mut([own, other]) else { continue };
                    let runs: Vec<_> = to.0.differences(&from.0).collect();
                    let mut unequal = (0..to.1.len().max(from.1.len())).filter(|&at| to.1.get(at) != from.1.get(at));
                    assert!(unequal.all(|at| runs.iter().any(|run| run.contains(&at))));
                    to.0.clone_from(&from.0);
                    to.1.clone_from(&from.1);
                }
            }
            assert_eq!(*lists[own].0, *lists[own].1);
        }
    }

    #[test]
    fn a_copy_takes_only_the_chunks_that_changed() {
        struct Counted<'a>(&'a Cell<usize>);
        impl Clone for Counted<'_> {
            fn clone(&self) -> Self {
                self.0.set(self.0.get() + 1);
                Self(self.0)
            }
        }
        let copies = Cell::new(0);
        let mut live = Tracked::from(vec![Counted(&copies); 100 * CHUNK]);
        let mut ring = [live.clone(), live.clone()];
        copies.set(0);
        live[0] = Counted(&copies);
        ring[0].clone_from(&live);
        assert_eq!(copies.take(), CHUNK);
        live[7 * CHUNK] = Counted(&copies);
        ring[1].clone_from(&live);
        assert_eq!(copies.take(), 2 * CHUNK);
        live.clone_from(&ring[0]);
        assert_eq!(copies.take(), CHUNK);
    }
}
