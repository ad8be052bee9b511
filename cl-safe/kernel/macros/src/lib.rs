//! The attributes of `cl-kernel`.
//!
//! Each keeps its function as it is, and writes a *twin* that records what the function does. The twin
//! is safe code that calls `cl_kernel::__lang`, so nothing here has to be trusted.

mod calls;
mod control;
mod errors;
mod expressions;
mod function;
mod launch;
mod patterns;

use proc_macro::TokenStream;
use quote::quote;
use syn::parse::{ParseStream, Parser};
use syn::{ExprClosure, ItemFn, Path, Token};

/// Makes a function a kernel, which `name::launch(&queue, …)` runs on a device.
///
/// The function stays as it is, so the host can call it too. `name::with(…)` returns a `Launch`, which
/// has more options. The manual of `cl-kernel` lists the parameters and the language.
///
/// If you know `cl-kernel` by another path, write `#[kernel(crate = path)]`.
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, function: TokenStream) -> TokenStream {
    attribute(options, function, true)
}

/// Lets kernels call a function, also from other crates. The host can still call it.
///
/// It takes and returns whatever a kernel can have, and closures as `impl Fn(…)`. It cannot be
/// recursive. A kernel that calls a function without this attribute does not compile: rustc then says
/// that the function is not a crate or a module.
///
/// If you know `cl-kernel` by another path, write `#[device(crate = path)]`.
#[proc_macro_attribute]
pub fn device(options: TokenStream, function: TokenStream) -> TokenStream {
    attribute(options, function, false)
}

/// Takes the path of `__lang` and a closure in plain Rust, and gives a closure of expressions.
#[doc(hidden)]
#[proc_macro]
pub fn closure(input: TokenStream) -> TokenStream {
    let parse = |input: ParseStream<'_>| {
        let (lang, _, closure): (Path, Token![,], ExprClosure) =
            (input.parse()?, input.parse()?, input.parse()?);
        input.parse::<Option<Token![,]>>()?;
        function::outer_closure(&quote!(#lang), &closure)
    };
    parse.parse(input).unwrap_or_else(syn::Error::into_compile_error).into()
}

fn attribute(options: TokenStream, input: TokenStream, is_kernel: bool) -> TokenStream {
    let library = |options: ParseStream<'_>| match options.parse::<Option<Token![crate]>>()? {
        Some(_) => options
            .parse::<Token![=]>()
            .and_then(|_| options.parse::<Path>())
            .map(|path| quote!(#path)),
        None => Ok(quote!(::cl_kernel)),
    };
    let expanded = library.parse(options).and_then(|library| {
        let function: ItemFn = syn::parse(input.clone())?;
        function::expand(&quote!(#library::__lang), &function, is_kernel)
    });
    let (input, added) = (
        proc_macro2::TokenStream::from(input),
        expanded.unwrap_or_else(syn::Error::into_compile_error),
    );
    quote!(#[allow(dead_code)] #input #added).into()
}
