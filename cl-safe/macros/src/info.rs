//! `derive(Info)`: turns a table of keys into key types and accessors.

use std::collections::HashSet;

use heck::ToUpperCamelCase;
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{DeriveInput, Error, Expr, Field, Ident, Path, Result, Type};

use crate::fields;

/// `#[info(object = …, trait = …)]`.
struct Table {
    object: Type,
    /// Another crate cannot add methods to the object, so its accessors go in a trait.
    extension_trait: Option<Ident>,
}

/// One field, with its `#[info(key = …)]`.
struct Key<'a> {
    accessor: &'a Ident,
    field: &'a Field,
    name: Ident,
    number: Expr,
    reader: Reader,
    library: &'a TokenStream,
}

enum Reader {
    Plain,
    With(Path),
    /// With the place of the table's own `unsafe`, so that lints see it as written there.
    UnsafeWith(Span, Path),
}

pub(crate) fn expand(input: &DeriveInput, library: &TokenStream) -> Result<TokenStream> {
    let Table { object, extension_trait } = Table::parse(input)?;
    fields::refuse_generics(input, "Info")?;
    let mut names = HashSet::new();
    let keys = fields::map(input, "Info", |accessor, field| {
        let key = Key::parse(accessor, field, library)?;
        match names.insert(key.name.clone()) {
            true => Ok(key),
            false => Err(Error::new(
                accessor.span(),
                format!("another field's key is `{}` too", key.name),
            )),
        }
    })?;

    let (table, visibility) = (&input.ident, &input.vis);
    let key_types = keys.iter().map(|key| key.key_type(&object));
    let attributes = keys.iter().map(Key::attributes);
    let signatures: Vec<_> = keys.iter().map(Key::signature).collect();
    let bodies = keys.iter().map(|key| key.body(&object));
    let accessors = match extension_trait {
        None => quote!(impl #object { #(#attributes #[inline] pub #signatures #bodies)* }),
        Some(name) => {
            let docs = fields::named(&input.attrs, "doc");
            quote! {
                #(#docs)*
                #visibility trait #name { #(#attributes #signatures;)* }
                impl #name for #object { #(#signatures #bodies)* }
            }
        }
    };
    // The table is only a description; this keeps it from being reported as dead code.
    let members: Vec<_> = keys.iter().map(|key| key.accessor).collect();
    Ok(quote! {
        #(#key_types)*
        #accessors
        #[allow(dead_code)]
        const _: fn(#table) -> #table = |table| #table { #(#members: table.#members),* };
    })
}

impl Table {
    fn parse(input: &DeriveInput) -> Result<Self> {
        let (mut object, mut extension_trait) = (None, None);
        for attribute in fields::named(&input.attrs, "info") {
            attribute.parse_nested_meta(|option| {
                if option.path.is_ident("object") {
                    object = Some(option.value()?.parse()?);
                } else if option.path.is_ident("trait") {
                    extension_trait = Some(option.value()?.parse()?);
                } else {
                    return Err(option.error("expected `object` or `trait`"));
                }
                Ok(())
            })?;
        }
        let missing = "say whose keys these are, as in `#[info(object = Device, trait = MyKeys)]`";
        Ok(Self { object: object.ok_or(Error::new(input.ident.span(), missing))?, extension_trait })
    }
}

impl<'a> Key<'a> {
    fn parse(accessor: &'a Ident, field: &'a Field, library: &'a TokenStream) -> Result<Self> {
        let (mut number, mut name, mut reader) = (None, None, Reader::Plain);
        for attribute in fields::named(&field.attrs, "info") {
            attribute.parse_nested_meta(|option| {
                match option.path.get_ident().map(Ident::to_string).as_deref() {
                    Some("key") => number = Some(option.value()?.parse()?),
                    Some("name") => name = Some(option.value()?.parse()?),
                    Some("with") => reader = Reader::With(option.value()?.parse()?),
                    Some("unsafe") => option.parse_nested_meta(|inner| {
                        if !inner.path.is_ident("with") {
                            return Err(inner.error("expected `with`"));
                        }
                        reader = Reader::UnsafeWith(option.path.span(), inner.value()?.parse()?);
                        Ok(())
                    })?,
                    _ => return Err(option.error("expected `key`, `name` or `with`")),
                }
                Ok(())
            })?;
        }
        let mistake = |message| Error::new(accessor.span(), message);
        let number =
            number.ok_or(mistake("give the key's number, as in `#[info(key = 0x4000)]`"))?;
        let mut name: Ident = match name {
            Some(name) => name,
            None => syn::parse_str(&accessor.unraw().to_string().to_upper_camel_case())
                .map_err(|_| mistake("this gives no name for the key's type; add `name = …`"))?,
        };
        name.set_span(accessor.span());
        Ok(Self { accessor, field, name, number, reader, library })
    }

    fn attributes(&self) -> TokenStream {
        let kept = ["doc", "deprecated"]
            .into_iter()
            .flat_map(|name| fields::named(&self.field.attrs, name));
        quote!(#(#kept)*)
    }

    fn key_type(&self, object: &Type) -> TokenStream {
        let Self { name, number, library, field: Field { ty, vis, .. }, .. } = self;
        let attributes = self.attributes();
        let object_and_key = quote!(object, <Self as #library::info::Key<#object>>::NUMBER);
        let read = match &self.reader {
            Reader::Plain => {
                quote_spanned!(ty.span()=> #library::info::read::<#ty>(#object_and_key))
            }
            Reader::With(path) => quote_spanned!(path.span()=> #path(#object_and_key)),
            // SAFETY: the key has the type that the function reads, as `unsafe(with = …)` asserts.
            Reader::UnsafeWith(span, path) => {
                quote_spanned!(*span=> unsafe { #path(#object_and_key) })
            }
        };
        quote! {
            #attributes
            #[derive(Clone, Copy, Debug)]
            #vis struct #name;

            #[automatically_derived]
            #[allow(deprecated)]
            impl #library::info::Key<#object> for #name {
                type Value = #ty;
                const NUMBER: u32 = #number;

                #[inline]
                fn read(object: &#object) -> #library::Result<#ty> {
                    #read
                }
            }
        }
    }

    fn signature(&self) -> TokenStream {
        let Self { accessor, library, field: Field { ty, .. }, .. } = self;
        quote!(fn #accessor(&self) -> #library::Result<#ty>)
    }

    fn body(&self, object: &Type) -> TokenStream {
        let Self { name, library, .. } = self;
        quote!({
            #[allow(deprecated)]
            <#name as #library::info::Key<#object>>::read(self)
        })
    }
}
