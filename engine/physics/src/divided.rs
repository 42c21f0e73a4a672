//! The one way in which a view that writes through `&self` reaches other threads.
#![expect(unsafe_code, reason = "the tasks of a pass divide a view by a rule that the compiler cannot check")]

use std::cell::Cell;
use std::marker::PhantomData;

/// A field of this type keeps a view from being `Sync`. On one thread it is then as safe as a [`Cell`].
pub(crate) type OneThread = PhantomData<Cell<()>>;

/// Such a view, for the tasks of one pass.
pub(crate) struct Divided<'a, T>(&'a T);

// SAFETY: whoever made it vouches that the threads keep apart.
unsafe impl<T: Send> Sync for Divided<'_, T> {}

impl<'a, T> Divided<'a, T> {
    /// # Safety
    /// No task may read or write through the view what a task that can run at the same time writes.
    #[inline(always)]
    pub(crate) unsafe fn new(view: &'a T) -> Self {
        Self(view)
    }

    #[inline(always)]
    pub(crate) fn view(&self) -> &'a T {
        self.0
    }
}
