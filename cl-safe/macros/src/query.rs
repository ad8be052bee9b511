//! `derive(Query)`: fills a struct by calling the accessor that each field is named after.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{DeriveInput, Error, Field, Ident, Path, Result, Type};

use crate::fields;

pub(crate) fn expand(input: &DeriveInput, library: &TokenStream) -> Result<TokenStream> {
    let name = &input.ident;
    let objects = fields::named(&input.attrs, "query").map(|attribute| attribute.parse_args());
    let objects: Vec<Type> = objects.collect::<Result<_>>()?;
    if objects.is_empty() {
        return Err(Error::new(name.span(), "say which object to ask, as in `#[query(Device)]`"));
    }
    fields::refuse_generics(input, "Query")?;
    let fields = fields::map(input, "Query", |name, field| initialiser(name, field, library))?;
    let implementations = objects.iter().map(|object| {
        quote! {
            #[automatically_derived]
            impl #library::Query<#object> for #name {
                fn query(__object: &#object) -> #library::Result<Self> {
                    ::core::result::Result::Ok(Self { #(#fields),* })
                }
            }
        }
    });
    Ok(implementations.collect())
}

/// The spans put a wrong name's error on the field's name, and a wrong type's on its type.
fn initialiser(name: &Ident, field: &Field, library: &TokenStream) -> Result<TokenStream> {
    let mut key: Option<Path> = None;
    for attribute in fields::named(&field.attrs, "query") {
        attribute.parse_nested_meta(|option| match option.path.is_ident("key") {
            true => option.value()?.parse().map(|path| key = Some(path)),
            false => Err(option.error("expected `key = info::device::Name` or the like")),
        })?;
    }
    let object = Ident::new("__object", proc_macro2::Span::call_site().located_at(name.span()));
    let answer = match key {
        Some(key) => quote_spanned!(key.span()=> #object.get(#key)),
        None => quote_spanned!(name.span()=> #object.#name()),
    };
    let ty = &field.ty;
    Ok(quote_spanned!(ty.span()=> #name: <#ty as #library::info::Field<_>>::from_answer(#answer)?))
}
