//! Edits that are made to a copy.

/// A value that can take an edit which was made to a copy of it, and keep what else has changed meanwhile.
///
/// The derive does so field by field.
pub trait Patch: Clone + PartialEq {
    /// Takes from `after` whatever differs there from `before`.
    fn patch(&mut self, before: &Self, after: &Self) {
        if before != after {
            self.clone_from(after);
        }
    }
}
