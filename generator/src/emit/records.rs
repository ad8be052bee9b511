//! Emits the layout of each plain struct, and a Rust form of those that queries return.

use proc_macro2::TokenStream;
use quote::quote;

use super::source::Module;
use super::tokens::{cfg_beta, ident, index};
use super::{Emitter, docs};
use crate::model::{Form, Item, Shape, naming};

impl Emitter<'_> {
    pub(super) fn layouts(&self) -> Module {
        let layouts = self.own.types.iter().filter_map(|(name, item)| {
            let fields = self.forms.fields(name)?;
            let (cfg_beta, name) = (cfg_beta(item.beta), ident(name));
            let fields = fields.iter().map(|(field, form)| {
                let (label, member, ty) = (&field.name, ident(&field.name), self.description(form));
                quote!(Field::new(#label, offset_of!(types::#name, #member), #ty))
            });
            Some(quote! {
                #cfg_beta
                pub static #name: Record = Record::new(size_of::<types::#name>(), &[#(#fields),*]);
            })
        });
        let raw = self.raw();
        Module::new("The fields of each plain struct, for decoding at run time.")
            .with(quote!(#![allow(missing_docs)]))
            .with(self.description_imports())
            .with(quote!(
                use crate::generated::types;
                use #raw::info::Record;
                use #raw::vendor::Field;
                use std::mem::offset_of;
            ))
            .with(layouts.collect())
    }

    pub(super) fn records(&self) -> Module {
        let returned = self.forms.returned_records();
        let records = returned
            .iter()
            .filter(|name| self.owns_record(name))
            .filter_map(|name| self.record(name, &self.api.types[name]));
        let (raw, types, values) = (self.raw(), self.type_imports(), self.values_import());
        Module::new("Rust forms of the structs that queries return.")
            .with(quote! {
                use std::mem::offset_of;
                #types
                use #raw::info::Fixed;
                use #raw::vendor::{field, trimmed};
                #values
            })
            .with(records.collect())
    }

    /// What [`rust_type`](Self::rust_type) needs in scope, beside `cl-raw`'s own code.
    pub(super) fn values_import(&self) -> TokenStream {
        if self.cl_raw.is_some() {
            quote!(
                use crate::generated::exports::values;
            )
        } else {
            quote!(
                use crate::values;
            )
        }
    }

    /// serde has no form for a pointer, or for an array of more than 32.
    fn is_serializable(&self, form: &Form) -> bool {
        match form {
            Form::Handle(_) | Form::Address => false,
            Form::Array(element, len) => *len <= 32 && self.is_serializable(element),
            Form::Record(name) => {
                self.forms.fields(name).iter().flatten().all(|(_, form)| self.is_serializable(form))
            }
            _ => true,
        }
    }

    fn record(&self, c_name: &str, item: &Item<Shape>) -> Option<TokenStream> {
        let fields = self.forms.fields(c_name)?;
        let rust_name = naming::type_name(c_name);
        let (heading, alias) = (docs::heading(c_name, item), docs::alias(c_name, &rust_name));
        let (name, raw, cfg_beta) =
            (ident(&rust_name), self.type_path(c_name), cfg_beta(item.beta));
        let members = fields.iter().map(|(field, form)| {
            let doc = docs::doc(&format!("`{}`", field.ty.in_c(&field.name)));
            let (name, ty) = (ident(&field.name), self.rust_type(form));
            quote!(#doc pub #name: #ty)
        });
        let decoded = fields.iter().map(|(field, form)| {
            let name = ident(&field.name);
            let offset = quote!(offset_of!(#raw, #name));
            match *form {
                Form::Chars(len) => {
                    let len = index(len);
                    quote!(#name: trimmed(field::<[u8; #len]>(bytes, #offset).to_vec()))
                }
                _ => quote!(#name: field(bytes, #offset)),
            }
        });
        let serde = fields.iter().all(|(_, form)| self.is_serializable(form)).then(
            || quote!(#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]),
        );
        Some(quote! {
            #heading
            #alias
            #[derive(Clone, Debug, PartialEq)]
            #serde
            #[non_exhaustive]
            pub struct #name { #(#members),* }

            #cfg_beta
            impl Fixed for #name {
                const SIZE: usize = size_of::<#raw>();

                #[inline]
                fn decode(bytes: &[u8]) -> Self {
                    Self { #(#decoded),* }
                }
            }
        })
    }
}
