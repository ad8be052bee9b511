//! Emits a newtype, and a table of names, for each enum and bit-field.

use proc_macro2::TokenStream;
use quote::quote;

use super::source::Module;
use super::tokens::{cfg_beta, ident, number, part, primitive};
use super::{Emitter, docs};
use crate::model::{Class, GroupKind, STATUS, Ty, naming};

impl Emitter<'_> {
    pub(super) fn values(&self) -> Module {
        let newtypes = self.forms.newtypes().filter(|(name, ..)| self.owns_group(name));
        let items = newtypes.map(|(name, kind, members)| {
            (part(&self.api.types[name]), self.newtype(name, kind, &members))
        });
        let (raw, types) = (self.raw(), self.type_imports());
        // A vendor's constant in lower case would turn a variable of that name into a pattern.
        let constants =
            if self.cl_raw.is_some() { quote!(constants) } else { quote!(constants::*) };
        let imports = quote! {
            #types
            use crate::generated::{#constants, names};
            use #raw::vendor::{open_enum, open_flags};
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
            let module = self.cl_raw.map(|_| quote!(constants::));
            quote!(#heading #alias pub const #member: Self = Self(#module #constant);)
        });
        let cfg_beta = cfg_beta(item.beta);
        quote! {
            #heading
            #alias
            #[derive(Clone, Copy, PartialEq, Eq, Hash #derives)]
            #[repr(transparent)]
            pub struct #name(#raw);

            #cfg_beta impl #name { #(#members)* }

            #cfg_beta #behaviour!(#name, #raw, names::#table);
        }
    }

    /// The status codes that are emitted.
    pub(super) fn own_statuses(&self) -> Vec<&str> {
        let all = self.forms.groups.get(STATUS).into_iter().flat_map(|group| &group.members);
        all.copied().filter(|name| self.own.constants.contains_key(*name)).collect()
    }

    pub(super) fn names(&self) -> Module {
        let own_statuses = self.own_statuses();
        let tables = self.forms.groups.iter().filter_map(|(name, group)| {
            let members = match self.owns_group(name) {
                true => &group.members,
                false if *name == STATUS && !own_statuses.is_empty() => &own_statuses,
                false => return None,
            };
            let (name, base, signed) =
                (ident(name), primitive(group.base), group.base.class == Class::Signed);
            let entries = members.iter().filter_map(|&constant| {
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
            Some(quote!(pub static #name: Names = Names::new(size_of::<#base>(), #signed, &[#(#entries),*]);))
        });
        let raw = self.raw();
        Module::new("The C names of the values of each enum, bit-field and property list.").with(
            quote!(#![allow(missing_docs)] use std::ffi::*; use #raw::info::Names; #(#tables)*),
        )
    }
}
