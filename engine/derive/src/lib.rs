//! The derive macros that `sinew` re-exports. Their code names the traits through the crate `sinew`.

use proc_macro::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Error, Member, parse_macro_input};

/// Each field of a struct, and whether it is marked `#[attribute(word)]`.
fn fields(input: &DeriveInput, attribute: &str, word: &str) -> syn::Result<Vec<(Member, bool)>> {
    let Data::Struct(data) = &input.data else {
        return Err(Error::new_spanned(&input.ident, "only a struct can derive this; implement the trait instead"));
    };
    let is_marked = |field: &syn::Field| {
        let mut marks = field.attrs.iter().filter(|mark| mark.path().is_ident(attribute));
        marks.try_fold(false, |_, mark| match mark.parse_args::<syn::Ident>()? {
            given if given == word => Ok(true),
            given => Err(Error::new_spanned(given, format!("expected `{word}`"))),
        })
    };
    data.fields.members().zip(&data.fields).map(|(member, field)| Ok((member, is_marked(field)?))).collect()
}

fn state(input: &DeriveInput) -> syn::Result<proc_macro2::TokenStream> {
    let fields = fields(input, "state", "shift")?;
    let all: Vec<_> = fields.iter().map(|(member, _)| member).collect();
    let shifted = fields.iter().filter(|(_, is_shifted)| *is_shifted).map(|(member, _)| member);
    let (name, (parameters, arguments, bounds)) = (&input.ident, input.generics.split_for_impl());
    Ok(quote! {
        #[automatically_derived]
        impl #parameters ::core::clone::Clone for #name #arguments #bounds {
            fn clone(&self) -> Self {
                Self { #(#all: ::core::clone::Clone::clone(&self.#all)),* }
            }

            #[inline]
            fn clone_from(&mut self, source: &Self) {
                #(::core::clone::Clone::clone_from(&mut self.#all, &source.#all);)*
            }
        }

        #[automatically_derived]
        impl #parameters ::sinew::SimState for #name #arguments #bounds {
            fn shift_origin(&mut self, origin: ::sinew::glam::Vec3) {
                #(::sinew::SimState::shift_origin(&mut self.#shifted, origin);)*
            }
        }
    })
}

fn patch(input: &DeriveInput) -> syn::Result<proc_macro2::TokenStream> {
    let edits = fields(input, "patch", "nested")?.into_iter().map(|(field, is_nested)| match is_nested {
        true => quote! { ::sinew::Patch::patch(&mut self.#field, &before.#field, &after.#field); },
        false => quote! {
            if before.#field != after.#field {
                ::core::clone::Clone::clone_from(&mut self.#field, &after.#field);
            }
        },
    });
    let (name, (parameters, arguments, bounds)) = (&input.ident, input.generics.split_for_impl());
    Ok(quote! {
        #[automatically_derived]
        impl #parameters ::sinew::Patch for #name #arguments #bounds {
            fn patch(&mut self, before: &Self, after: &Self) {
                #(#edits)*
            }
        }
    })
}

/// Implements `SimState`, which shifts the fields marked `#[state(shift)]`, and a `Clone` that reuses memory.
#[proc_macro_derive(SimState, attributes(state))]
pub fn derive_state(input: TokenStream) -> TokenStream {
    state(&parse_macro_input!(input)).unwrap_or_else(Error::into_compile_error).into()
}

/// Implements `Patch` field by field. A field marked `#[patch(nested)]` is patched in turn, and not replaced.
#[proc_macro_derive(Patch, attributes(patch))]
pub fn derive_patch(input: TokenStream) -> TokenStream {
    patch(&parse_macro_input!(input)).unwrap_or_else(Error::into_compile_error).into()
}
