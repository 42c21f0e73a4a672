//! Memory that the tasks of one pass write side by side.
#![expect(unsafe_code, reason = "tasks write disjoint parts of one slice")]

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::Team;

/// A slice whose items the tasks of a pass divide among themselves by a rule that the compiler cannot check.
#[doc(hidden)]
pub struct SharedSlice<'a, T> {
    start: *mut T,
    len: usize,
    borrow: PhantomData<&'a mut [T]>,
}

// SAFETY: `get_mut` and `slice_mut` move exclusive access between threads, which needs `Send`; `get` asks for `Sync`.
unsafe impl<T: Send> Sync for SharedSlice<'_, T> {}
// SAFETY: it stands for a `&mut [T]`.
unsafe impl<T: Send> Send for SharedSlice<'_, T> {}

#[expect(clippy::mut_from_ref, reason = "the caller vouches for exclusive access")]
impl<'a, T> SharedSlice<'a, T> {
    /// Takes over the slice for as long as this lives.
    #[inline]
    pub fn new(items: &'a mut [T]) -> Self {
        Self { start: items.as_mut_ptr(), len: items.len(), borrow: PhantomData }
    }

    /// One item to read. Panics if `index` is out of range.
    ///
    /// # Safety
    /// Nobody may write the item while the reference lives.
    #[inline(always)]
    pub unsafe fn get(&self, index: usize) -> &T
    where
        T: Sync,
    {
        assert!(index < self.len);
        // SAFETY: in range, and the caller rules out writers.
        unsafe { &*self.start.add(index) }
    }

    /// One item to write. Panics if `index` is out of range.
    ///
    /// # Safety
    /// Nobody else may use the item while the reference lives.
    #[inline(always)]
    pub unsafe fn get_mut(&self, index: usize) -> &mut T {
        assert!(index < self.len);
        // SAFETY: in range, and the caller rules out other users.
        unsafe { &mut *self.start.add(index) }
    }

    /// The number of items.
    #[inline(always)]
    pub fn count(&self) -> usize {
        self.len
    }

    /// The first item, for a kernel that checks many indices at once.
    #[inline(always)]
    pub fn as_ptr(&self) -> *mut T {
        self.start
    }

    /// A run of items to write. Panics if `range` is out of range.
    ///
    /// # Safety
    /// Nobody else may use these items while the reference lives.
    #[inline(always)]
    pub unsafe fn slice_mut(&self, range: Range<usize>) -> &mut [T] {
        assert!(range.start <= range.end && range.end <= self.len);
        // SAFETY: in range, and the caller rules out other users.
        unsafe { std::slice::from_raw_parts_mut(self.start.add(range.start), range.len()) }
    }
}

/// On cache lines of its own, so that workers do not slow one another.
#[derive(Default)]
#[repr(align(128))]
struct Slot<T>(Mutex<T>);

/// Scratch memory for each worker, kept from step to step so that nothing is allocated once it has grown.
pub struct PerWorker<T>(Vec<Slot<T>>);

impl<T> Default for PerWorker<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Default> PerWorker<T> {
    /// Makes sure that each of the team's workers has a value. Call it before the pass.
    pub fn prepare(&mut self, team: &Team<'_>) {
        if self.0.len() < team.threads() {
            self.0.resize_with(team.threads(), Slot::default);
        }
    }

    /// The value of the worker that runs this task.
    #[inline]
    pub fn get(&self, worker: usize) -> MutexGuard<'_, T> {
        self.0[worker].0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Every worker's value, between passes. What landed in which is left to chance, so sort what is merged.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.0.iter_mut().map(|slot| slot.0.get_mut().unwrap_or_else(PoisonError::into_inner))
    }
}
