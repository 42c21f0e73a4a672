//! Copying state without allocating.

/// Implements `Clone` with a `clone_from` that reuses each field's memory, which the derived one does not.
#[doc(hidden)]
#[macro_export]
macro_rules! clone_by_field {
    ($type:ty { $($field:ident),* $(,)? }) => {
        impl Clone for $type {
            fn clone(&self) -> Self {
                Self { $($field: Clone::clone(&self.$field)),* }
            }

            #[inline]
            fn clone_from(&mut self, source: &Self) {
                $(self.$field.clone_from(&source.$field);)*
            }
        }
    };
}
