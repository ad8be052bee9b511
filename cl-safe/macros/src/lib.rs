//! The derives of `cl-safe`, which re-exports and documents them.

mod fields;
mod info;
mod query;

use proc_macro::TokenStream;
use syn::{DeriveInput, Error, parse_macro_input};

#[expect(missing_docs, reason = "documented at the re-export, where the examples can run")]
#[proc_macro_derive(Info, attributes(info))]
pub fn derive_info(input: TokenStream) -> TokenStream {
    info::expand(&parse_macro_input!(input as DeriveInput))
        .unwrap_or_else(Error::into_compile_error)
        .into()
}

#[expect(missing_docs, reason = "documented at the re-export, where the examples can run")]
#[proc_macro_derive(Query, attributes(query))]
pub fn derive_query(input: TokenStream) -> TokenStream {
    query::expand(&parse_macro_input!(input as DeriveInput))
        .unwrap_or_else(Error::into_compile_error)
        .into()
}
