//! Emits the input of the ABI test: C expressions, each beside what Rust has for it.

use proc_macro2::TokenStream;
use quote::quote;

use super::Emitter;
use super::source::Module;
use super::tokens::ident;
use crate::model::{Shape, Ty};

impl Emitter<'_> {
    pub(super) fn abi(&self) -> Module {
        let constants = self.api.constants.keys().map(|name| ident(name));
        let constants = quote!(crate::constants![facts; #(#constants)*];);
        let types =
            self.api.types.iter().map(|(name, item)| self.layout_facts(name, &item.definition));
        let functions = self.api.functions.iter().map(|(name, item)| {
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

    fn layout_facts(&self, name: &str, shape: &Shape) -> TokenStream {
        let ty = ident(name);
        let members: Vec<(&str, &str)> = match shape {
            Shape::Opaque | Shape::Implied(_) => return TokenStream::new(),
            Shape::Alias(target) => {
                let sign =
                    self.api.is_integer(target).then(|| quote!(facts.sign(#name, #ty::MIN != 0);));
                let is_opaque = |target: &Ty| {
                    let item = target.name().and_then(|name| self.api.types.get(name));
                    target.name() == Some("void")
                        || item.is_some_and(|it| it.definition == Shape::Opaque)
                };
                let layout = (!self.api.aliases(target).any(is_opaque))
                    .then(|| quote!(facts.layout::<#ty>(#name);));
                return quote!(#layout #sign);
            }
            Shape::Vector(..) => vec![("s", "s")],
            Shape::Struct(fields) | Shape::Union(fields) => (fields.iter())
                .flat_map(|field| {
                    let names = field.overlays.iter().map(|overlay| overlay.name.as_str());
                    [field.name.as_str()].into_iter().chain(names).map(|c| (c, field.name.as_str()))
                })
                .collect(),
        };
        let offsets = members.into_iter().map(|(c, rust)| {
            // bindgen puts `_` after a name that Rust reserves.
            let (c, field) = (c.trim_end_matches('_'), ident(rust));
            quote!(facts.offset(#name, #c, offset_of!(#ty, #field));)
        });
        quote!(facts.layout::<#ty>(#name); #(#offsets)*)
    }
}
