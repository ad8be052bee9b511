//! The derives of `cl-safe`, which re-exports and documents them.
#![expect(missing_docs, reason = "documented at the re-export, where the examples can run")]

mod fields;
mod info;
mod kernel_type;
mod query;

use proc_macro::TokenStream;
use proc_macro_crate::{FoundCrate, crate_name};
use proc_macro2::{Ident, Span, TokenStream as Tokens};
use quote::quote;
use syn::{DeriveInput, Error, Result};

#[proc_macro_derive(Info, attributes(info))]
pub fn derive_info(input: TokenStream) -> TokenStream {
    derive(input, info::expand)
}

#[proc_macro_derive(Query, attributes(query))]
pub fn derive_query(input: TokenStream) -> TokenStream {
    derive(input, query::expand)
}

#[proc_macro_derive(KernelType)]
pub fn derive_kernel_type(input: TokenStream) -> TokenStream {
    derive(input, kernel_type::expand)
}

fn derive(input: TokenStream, expand: fn(&DeriveInput, &Tokens) -> Result<Tokens>) -> TokenStream {
    // A manifest may rename the dependency. The crate itself answers to its own name.
    let library = match crate_name("cl-safe") {
        Ok(FoundCrate::Name(name)) => name,
        Ok(FoundCrate::Itself) | Err(_) => "cl_safe".to_owned(),
    };
    let library = Ident::new(&library, Span::call_site());
    let expanded = syn::parse(input).and_then(|input| expand(&input, &quote!(::#library)));
    expanded.unwrap_or_else(Error::into_compile_error).into()
}
