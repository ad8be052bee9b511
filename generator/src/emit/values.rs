//! Emits a newtype, and a table of names, for each enum and bit-field.

use std::collections::HashSet;

use proc_macro2::TokenStream;
use quote::quote;

use super::source::Module;
use super::tokens::{gate, ident, number, part, primitive};
use super::{Emitter, docs};
use crate::model::{Class, Group, GroupKind, Ty, naming};

impl Emitter<'_> {
    pub(super) fn values(&self) -> Module {
        let groups =
            self.forms.groups.iter().filter(|(_, group)| group.kind != GroupKind::Properties);
        let items =
            groups.map(|(name, group)| (part(&self.api.types[*name]), self.newtype(name, group)));
        let imports = quote! {
            use std::ffi::*;
            use crate::generated::{constants::*, names, types::*};
            use crate::names::{open_enum, open_flags};
        };
        Module::new("Enums and bit-fields.").with_parts(&imports, items)
    }

    fn newtype(&self, c_name: &str, group: &Group) -> TokenStream {
        let item = &self.api.types[c_name];
        let rust_name = naming::type_name(c_name);
        let (kind, behaviour, derives) = match group.kind {
            GroupKind::Flags => ("A bit-field", quote!(open_flags), quote!(, Default)),
            _ => ("An open enum", quote!(open_enum), quote!()),
        };
        let text = match item.needs.is_empty() {
            true => format!("{kind} that C passes as a plain number."),
            false => format!("{kind}: {}", docs::origin(c_name, item)),
        };
        let (heading, alias) = (docs::described(&text, item), docs::alias(c_name, &rust_name));
        let (name, raw, table) = (ident(&rust_name), self.ty(&Ty::named(c_name)), ident(c_name));

        let mut taken = HashSet::new();
        let members = group.members.iter().map(|&constant| {
            let short = naming::member_name(constant, c_name);
            let member = if taken.insert(short.clone()) { &short } else { constant };
            let heading = docs::heading(constant, &self.api.constants[constant]);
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
            let entries = group.members.iter().filter_map(|member| {
                Some(match self.api.integer(member)? {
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
