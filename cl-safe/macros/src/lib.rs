//! The derives of `cl-safe`, which re-exports and documents them.
#![expect(missing_docs, reason = "documented at the re-export, where the examples can run")]

mod fields;
mod info;
mod kernel_type;
mod library;
mod query;
mod uniform;

use proc_macro::TokenStream;
use proc_macro2::TokenStream as Tokens;
use syn::{DeriveInput, Error, Result};

#[proc_macro_derive(Info, attributes(cl_safe, info))]
pub fn derive_info(input: TokenStream) -> TokenStream {
    derive(input, info::expand)
}

#[proc_macro_derive(Query, attributes(cl_safe, query))]
pub fn derive_query(input: TokenStream) -> TokenStream {
    derive(input, query::expand)
}

#[proc_macro_derive(KernelType, attributes(cl_safe, kernel_type))]
pub fn derive_kernel_type(input: TokenStream) -> TokenStream {
    derive(input, kernel_type::expand)
}

fn derive(input: TokenStream, expand: fn(&DeriveInput, &Tokens) -> Result<Tokens>) -> TokenStream {
    let expanded = syn::parse(input).and_then(|input| expand(&input, &library::path(&input)?));
    expanded.unwrap_or_else(Error::into_compile_error).into()
}
