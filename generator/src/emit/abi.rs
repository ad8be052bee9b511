//! Emits the input of the ABI test: C expressions, each beside what Rust has for it.

use std::collections::BTreeMap;

use proc_macro2::TokenStream;
use quote::quote;

use super::Emitter;
use super::source::Module;
use super::tokens::ident;
use crate::model::{Item, Shape, Ty};

impl Emitter<'_> {
    pub(super) fn abi(&self) -> Module {
        let (renamed, plain): (Vec<_>, Vec<_>) =
            current(&self.api.constants).partition(|(name, c_name, _)| name != c_name);
        let plain = plain.into_iter().map(|(name, ..)| ident(name));
        let renamed = renamed.into_iter().map(|(name, c_name, _)| {
            let name = ident(name);
            quote!(facts.constant(#c_name, #name);)
        });
        let constants = quote!(crate::constants![facts; #(#plain)*]; #(#renamed)*);
        let types = current(&self.api.types)
            .map(|(name, c_name, shape)| self.layout_facts(name, c_name, shape));
        let in_headers = self.api.as_in_headers();
        let functions = in_headers.functions.iter().map(|(name, item)| {
            let pointer = item.definition.signature.in_c("(*)");
            quote!(facts.function(#name, #pointer);)
        });
        let module = |about: &str, facts: TokenStream| {
            Module::new(about).with(quote! {
                use std::mem::offset_of;
                use cl_raw::*;

                pub(crate) fn add(facts: &mut crate::facts::Facts) { #facts }
            })
        };
        Module::new("What the bindings hold, for a C compiler to confirm.")
            .with(quote!(#![allow(deprecated, unreachable_pub, unused_imports)]))
            .with_child("constants", module("The value of each constant.", constants))
            .with_child("functions", module("The signature of each function.", functions.collect()))
            .with_child("types", module("The layout of each type.", types.collect()))
    }

    fn layout_facts(&self, rust_name: &str, name: &str, shape: &Shape) -> TokenStream {
        let ty = ident(rust_name);
        let members: Vec<(&str, &str)> = match shape {
            Shape::Opaque | Shape::Implied(_) | Shape::Aligned(..) => return TokenStream::new(),
            Shape::Alias(target) => {
                let sign =
                    self.api.is_integer(target).then(|| quote!(facts.sign(#name, #ty::MIN != 0);));
                let is_opaque = |target: &Ty| {
                    let item = target.name().and_then(|name| self.api.types.get(name));
                    target.name() == Some("void")
                        || item.is_some_and(|item| item.definition == Shape::Opaque)
                };
                let layout = (!self.api.aliases(target).any(is_opaque))
                    .then(|| quote!(facts.layout::<#ty>(#name);));
                return quote!(#layout #sign);
            }
            Shape::Vector(..) => vec![("s", "s")],
            Shape::Struct(fields) | Shape::Union(fields) => (fields.iter())
                .flat_map(|field| {
                    let names = field.overlays.iter().map(|overlay| overlay.name.as_str());
                    (!field.retired)
                        .then_some(field.name.as_str())
                        .into_iter()
                        .chain(names)
                        .map(|c| (c, field.name.as_str()))
                })
                .collect(),
        };
        let offsets = members.into_iter().map(|(c, rust)| {
            let field = ident(rust);
            quote!(facts.offset(#name, #c, offset_of!(#ty, #field));)
        });
        quote!(facts.layout::<#ty>(#name); #(#offsets)*)
    }
}

/// The name here, the name in C and the definition of each item that the headers still have.
fn current<T>(items: &BTreeMap<String, Item<T>>) -> impl Iterator<Item = (&str, &str, &T)> {
    let current = items.iter().filter(|(_, item)| !item.retired);
    current.map(|(name, item)| (name.as_str(), item.c_name(name), &item.definition))
}
