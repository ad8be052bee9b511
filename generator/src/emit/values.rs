//! Emits a newtype, and a table of names, for each enum and bit-field.

use proc_macro2::TokenStream;
use quote::quote;

use super::source::Module;
use super::tokens::{gate, ident, number, part, primitive};
use super::{Emitter, docs};
use crate::model::{Class, GroupKind, Ty, naming};

impl Emitter<'_> {
    pub(super) fn values(&self) -> Module {
        let newtypes = self.forms.newtypes();
        let items = newtypes.map(|(name, kind, members)| {
            (part(&self.api.types[name]), self.newtype(name, kind, &members))
        });
        let imports = quote! {
            use std::ffi::*;
            use crate::generated::{constants::*, names, types::*};
            use crate::names::{open_enum, open_flags};
        };
        Module::new("Enums and bit-fields.").with_parts(&imports, items)
    }

    fn newtype(&self, c_name: &str, kind: GroupKind, members: &[(&str, String)]) -> TokenStream {
        let item = &self.api.types[c_name];
        let rust_name = naming::type_name(c_name);
        let (kind, behaviour, derives) = match kind {
            GroupKind::Flags => ("A bit-field", quote!(open_flags), quote!(, Default)),
            _ => ("An open enum", quote!(open_enum), quote!()),
        };
        let text = match item.needs.is_empty() {
            true => format!("{kind} that C passes as a plain number."),
            false => format!("{kind}: {}", docs::origin(c_name, item)),
        };
        let (heading, alias) = (docs::described(&text, item), docs::alias(c_name, &rust_name));
        let (name, raw, table) = (ident(&rust_name), self.ty(&Ty::named(c_name)), ident(c_name));

        let members = members.iter().map(|(constant, member)| {
            let heading = docs::heading(constant, &self.api.constants[*constant]);
            let (alias, member, constant) =
                (docs::alias(constant, member), ident(member), ident(constant));
            quote!(#heading #alias pub const #member: Self = Self(#constant);)
        });
        let gate = gate(item.beta);
        quote! {
            #heading
            #alias
            #[derive(Clone, Copy, PartialEq, Eq, Hash #derives)]
            #[repr(transparent)]
            pub struct #name(#raw);

            #gate impl #name { #(#members)* }

            #gate #behaviour!(#name, #raw, names::#table);
        }
    }

    pub(super) fn names(&self) -> Module {
        let tables = self.forms.groups.iter().map(|(name, group)| {
            let (name, base, signed) =
                (ident(name), primitive(group.base), group.base.class == Class::Signed);
            let entries = group.members.iter().filter_map(|&constant| {
                let member = self.api.constants[constant].c_name(constant);
                Some(match self.api.integer(constant)? {
                    value @ 0.. => {
                        let value = number(value);
                        quote!((#member, #value))
                    }
                    negative => {
                        let value = number(negative);
                        quote!((#member, i64::cast_unsigned(#value)))
                    }
                })
            });
            quote! {
                pub(crate) static #name: Names =
                    Names { size: size_of::<#base>(), signed: #signed, entries: &[#(#entries),*] };
            }
        });
        Module::new("The C names of the values of each enum, bit-field and property list.")
            .with(quote!(use std::ffi::*; use crate::names::Names; #(#tables)*))
    }
}
