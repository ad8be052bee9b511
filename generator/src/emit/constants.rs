//! Emits the constants.

use proc_macro2::TokenStream;
use quote::quote;

use super::source::Module;
use super::tokens::{ident, number, part};
use super::{Emitter, docs};
use crate::model::{Constant, GroupKind, Item, Literal, Ty};

impl Emitter<'_> {
    pub(super) fn constants(&self) -> Module {
        let mut constants: Vec<_> = self.own.constants.iter().collect();
        constants.sort_by_key(|(name, item)| {
            (item.extension(), &item.definition.ty, self.api.integer(name))
        });
        let items =
            constants.into_iter().map(|(name, item)| (part(item), self.constant(name, item)));
        Module::new("Constants.").with_parts(&self.type_imports(), items)
    }

    fn constant(&self, name: &str, item: &Item<Constant>) -> TokenStream {
        let Constant { ty, value } = &item.definition;
        let is_flag =
            self.forms.groups.get(ty.as_str()).is_some_and(|group| group.kind == GroupKind::Flags);
        let (heading, name, ty) = (docs::heading(name, item), ident(name), Ty::named(ty));
        let is_single = self.api.primitive(&ty).is_some_and(|number| number.size == Some(4));
        let ty = self.ty(&ty);
        let value = match *value {
            Literal::Text(ref text) => return quote!(#heading pub const #name: &str = #text;),
            Literal::Bytes(ref bytes) => {
                let bytes = proc_macro2::Literal::byte_string(bytes);
                return quote!(#heading pub const #name: &[u8] = #bytes;);
            }
            Literal::Integer(bit) if is_flag && bit.count_ones() == 1 => {
                let shift = number(bit.trailing_zeros().into());
                quote!(1 << #shift)
            }
            Literal::Integer(value) => number(value),
            Literal::PerWidth(on_64, on_32) => {
                let (on_64, on_32) = (number(on_64), number(on_32));
                return quote! {
                    #heading #[cfg(target_pointer_width = "64")] pub const #name: #ty = #on_64;
                    #heading #[cfg(not(target_pointer_width = "64"))] pub const #name: #ty = #on_32;
                };
            }
            Literal::Float(value) if value.is_nan() => quote!(#ty::NAN),
            Literal::Float(f64::INFINITY) => quote!(#ty::INFINITY),
            Literal::Float(f64::NEG_INFINITY) => quote!(#ty::NEG_INFINITY),
            Literal::Float(value) => {
                let text =
                    if is_single { format!("{:?}", value as f32) } else { format!("{value:?}") };
                text.parse().expect("a finite number is a token")
            }
        };
        quote!(#heading pub const #name: #ty = #value;)
    }
}
