//! Emits clang's layouts as assertions, which the compiler checks for whatever it targets.

use proc_macro2::TokenStream;
use quote::quote;

use super::Emitter;
use super::source::Module;
use super::tokens::{cfg_beta, ident, index};
use crate::model::{Field, Item, Shape, Ty};

impl Emitter<'_> {
    pub(super) fn assertions(&self) -> Module {
        let types = self.own.types.iter().filter_map(|(name, item)| self.assertion(name, item));
        let imports = self.type_imports();
        let (about, exemption) = match self.cl_raw {
            Some(_) => (" The figures are those of the target's own C compiler.", None),
            None => (
                " Targets that align `u64` to less than its size, such as i686 Linux, have no figures.",
                Some(quote!(|| align_of::<u64>() < 8)),
            ),
        };
        Module::new("Stops the build where a type is not laid out as it is in C.").with(quote! {
            use std::mem::offset_of;
            #imports

            #[doc = #about]
            const fn expect(found: usize, on_64_bits: usize, on_32_bits: usize) {
                let expected = if usize::BITS == 64 { on_64_bits } else { on_32_bits };
                let holds = found == expected #exemption;
                assert!(holds, "the layout differs from C's");
            }

            #(#types)*
        })
    }

    fn assertion(&self, name: &str, item: &Item<Shape>) -> Option<TokenStream> {
        let [on_64, on_32] = self.api.layouts.get(item.c_name(name))?;
        if item.retired || self.cl_raw.is_none() && self.holds_long(&Ty::named(name)) {
            return None;
        }
        let (ty, cfg_beta) = (self.type_path(name), cfg_beta(item.beta));
        let offsets =
            item.definition.fields().into_iter().flatten().filter_map(|Field { name, .. }| {
                let figures = [*on_64.offsets.get(name)?, *on_32.offsets.get(name)?];
                let field = ident(name);
                Some((quote!(offset_of!(#ty, #field)), figures))
            });
        let whole = [
            (quote!(size_of::<#ty>()), [on_64.size, on_32.size]),
            (quote!(align_of::<#ty>()), [on_64.align, on_32.align]),
        ];
        let assertions = whole.into_iter().chain(offsets).map(|(found, figures)| {
            let [on_64, on_32] = figures.map(index);
            quote!(expect(#found, #on_64, #on_32);)
        });
        Some(quote!(#cfg_beta const _: () = { #(#assertions)* };))
    }

    /// C's `long` is narrower on 64-bit Windows than where the figures for Khronos' types come from.
    fn holds_long(&self, ty: &Ty) -> bool {
        match self.api.aliases(ty).last() {
            Some(Ty::Array(element, _)) => self.holds_long(element),
            Some(Ty::Named(name)) => match self.api.types.get(name) {
                Some(item) => item
                    .definition
                    .fields()
                    .into_iter()
                    .flatten()
                    .any(|field| self.holds_long(&field.ty)),
                None => matches!(name.as_str(), "long" | "unsigned long"),
            },
            _ => false,
        }
    }
}
