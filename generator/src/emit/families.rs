//! Emits the key tables that are read at run time.

use std::cmp::Reverse;

use proc_macro2::TokenStream;
use quote::quote;

use super::source::Module;
use super::tokens::{cfg_beta, ident, needs, number};
use super::{Emitter, docs};
use crate::model::{Family, Key, Need};

const UNTYPED: &str = "the config does not give its type yet";

impl Emitter<'_> {
    pub(super) fn families(&self) -> Module {
        let tables = self.own.families.iter().map(|(function, family)| {
            let item = &self.api.functions[function];
            let heading =
                docs::described(&format!("The keys of {}", docs::origin(function, item)), item);
            let (name, function) = (ident(&family.module.to_uppercase()), item.c_name(function));
            let keys =
                self.in_order(family).into_iter().filter_map(|(name, key)| self.key(name, key));
            let table = quote! {
                #heading
                pub static #name: Family = Family::new(#function, &[#(#keys),*]);
            };
            (family.module.clone(), table)
        });
        let all = self.own.families.iter().map(|(function, family)| {
            let (cfg_beta, name) =
                (cfg_beta(self.api.functions[function].beta), ident(&family.module.to_uppercase()));
            quote!(#cfg_beta &#name)
        });
        let (raw, imports) = (self.raw(), self.description_imports());
        Module::new("A table of keys for each `clGet*Info` function.")
            .with(quote! {
                #[doc = " Every table."]
                pub static ALL: &[&#raw::info::Family] = &[#(#all),*];
            })
            .with_parts(
                &quote!(#imports use #raw::info::{Family, Key}; use #raw::{Need, Needs, Version};),
                tables,
            )
    }

    /// By value; of the names for one value, the newest core name first and extensions' last.
    pub(super) fn in_order<'a>(&self, family: &'a Family) -> Vec<(&'a String, &'a Key)> {
        let mut keys: Vec<_> = family.keys.iter().collect();
        keys.sort_by_key(|(name, _)| {
            let since = match self.api.constants[*name].needs.first() {
                Some(Need::Version(version)) => Some(*version),
                _ => None,
            };
            (self.api.integer(name), self.api.constants[*name].retired, Reverse(since))
        });
        keys
    }

    /// A key is passed as 32 bits, whatever the sign of its constant.
    pub(super) fn key_number(&self, name: &str) -> Option<TokenStream> {
        Some(number((self.api.integer(name)? as u32).into()))
    }

    fn key(&self, name: &str, key: &Key) -> Option<TokenStream> {
        let constant = &self.api.constants[name];
        let label = constant.c_name(name);
        let (c_type, ty) = match key {
            Key::Typed(key) => {
                (c_notation(&key.result), self.description(&self.forms.of_key(key)?))
            }
            Key::Skipped(reason) => ("unknown", quote!(Type::Unknown(#reason))),
            Key::Untyped => ("unknown", quote!(Type::Unknown(#UNTYPED))),
        };
        let (cfg_beta, value, needs) =
            (cfg_beta(constant.beta), self.key_number(name)?, needs(&constant.needs));
        Some(quote!(#cfg_beta Key::new(#label, #value, #c_type, #ty, #needs)))
    }
}

/// The config has a few words of its own for C types that mean more than they say.
fn c_notation(result: &str) -> &str {
    match result {
        "document" => "char[]",
        "uuid" => "cl_uchar[16]",
        "cl_execution_status" => "cl_int",
        other => other,
    }
}
