//! Builder methods for structs whose fields are public.

/// Writes methods that each set the field of their name, and give `self` back.
#[doc(hidden)]
#[macro_export]
macro_rules! setters {
    ($($(#[$doc:meta])* $name:ident($argument:ident: $type:ty) => $value:expr;)*) => {$(
        $(#[$doc])*
        #[doc = concat!("Sets [`", stringify!($name), "`](#structfield.", stringify!($name), ").")]
        pub fn $name(mut self, $argument: $type) -> Self {
            self.$name = $value;
            self
        }
    )*};
}
