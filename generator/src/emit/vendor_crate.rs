//! Emits what a vendor's crate has in place of the parts that are inside `cl-safe`, and its exports.

use anyhow::{Result, ensure};
use proc_macro2::TokenStream;
use quote::quote;

use super::source::Module;
use super::tokens::{cfg_beta, ident};
use super::{Emitter, docs};
use crate::model::{Family, Form, naming};

impl Emitter<'_> {
    pub(super) fn vendor_crate(&self, refused_targets: &[&str]) -> Result<Module> {
        let refusals = refused_targets.iter().map(|cfg| {
            let cfg: syn::Meta = syn::parse_str(cfg)?;
            let message = "on this target the headers declare something else than this crate has";
            Ok(quote!(#[cfg(#cfg)] compile_error!(#message);))
        });
        Ok(self
            .raw_module("Everything that comes from the vendor's headers.")
            .with(refusals.collect::<Result<_>>()?)
            .with_child("checked", self.checked())
            .with_child("exports", self.exports())
            .with_child("keys", self.accessors()?))
    }

    fn exports(&self) -> Module {
        let families =
            self.own.families.iter().filter(|(function, _)| self.api.object_of(function).is_some());
        let traits = families.map(|(function, family)| {
            let cfg_beta = cfg_beta(self.api.functions[function].beta);
            let (module, name) =
                (ident(&family.module), ident(&naming::keys_trait(&family.module)));
            quote!(#cfg_beta pub use super::keys::#module::#name;)
        });
        Module::new("What the crate offers.").with(quote! {
            pub use super::checked::*;
            pub use super::constants::*;
            pub use super::keys as info;
            pub use super::types::*;
            #(#traits)*

            #[doc = " The tables of functions, with C's own signatures."]
            pub mod raw {
                pub use crate::generated::extension_tables::*;
            }

            #[doc = " Open newtypes for enums and bit-fields, and Rust forms of the structs that keys give."]
            pub mod values {
                pub use crate::generated::records::*;
                pub use crate::generated::values::*;
            }
        })
    }

    /// The module of the checked `tables`, with a view for each `clGet*Info` function in them.
    pub(super) fn checked_in_crate(
        &self,
        tables: impl Iterator<Item = (String, TokenStream)>,
    ) -> Module {
        let types = self.type_imports();
        let imports = quote! {
            #types
            use cl_raw::CL_SUCCESS;
            use cl_raw::ext::{Extension, ExtensionTable};
            use cl_safe::{Result, vendor as arguments, vendor as call};
            use crate::generated::{extension_tables as ext, families, names};
        };
        let own = self.own.families.iter().filter(|(function, _)| self.api.is_vendors(function));
        let views = own.filter_map(|(function, family)| {
            let (item, view) = (&self.api.functions[function], self.api.view_of(function)?);
            let (marker, view) = (ident(&format!("{view}Function")), ident(&view));
            let (table, cfg_beta) = (ident(&family.module.to_uppercase()), cfg_beta(item.beta));
            let (function, accessors) = (item.c_name(function), naming::keys_trait(&family.module));
            let about_view = format!(
                "The answers of `{function}`, which [`{accessors}`](crate::{accessors}) reads."
            );
            let about_view = docs::described(&about_view, item);
            let about_marker = docs::described(&format!("Stands for `{function}`."), item);
            let view = quote! {
                #about_view pub type #view<'a> = cl_safe::vendor::Answers<'a, #marker>;
                #about_marker #[derive(Debug)] pub enum #marker {}
                #cfg_beta impl cl_safe::vendor::InfoFunction for #marker {
                    fn keys() -> &'static cl_raw::info::Family { &families::#table }
                }
            };
            Some(("views".to_owned(), view))
        });
        Module::new("Checked wrappers.").with_parts(&imports, tables.chain(views))
    }

    /// Another crate cannot add methods to an object, so the accessors of `fields` go in a trait.
    pub(super) fn keys_in_crate(
        &self,
        function: &str,
        family: &Family,
        object: &syn::Type,
        fields: &TokenStream,
    ) -> Result<TokenStream> {
        let object = match self.api.view_of(function).filter(|_| self.api.is_vendors(function)) {
            Some(view) => {
                let view = ident(&view);
                quote!(crate::generated::checked::#view<'_>)
            }
            None => {
                ensure!(
                    !self.api.is_vendors(function),
                    "{function} cannot have an `object` in a vendor's crate, where it gets a view"
                );
                quote!(cl_safe::#object)
            }
        };
        let (table, values) = (ident(&family.module.to_uppercase()), self.values_import());
        let name = ident(&naming::keys_trait(&family.module));
        let about = docs::doc(&format!(
            "The vendor's keys of `{function}`. Import the trait to call them as methods."
        ));
        Ok(quote! {
            #values

            #[doc = " Every key, with its number and type."]
            pub static KEYS: &cl_raw::info::Family = &crate::generated::families::#table;

            #about
            #[derive(cl_safe::Info)]
            #[info(object = #object, trait = #name)]
            #[non_exhaustive]
            pub struct Keys { #fields }

            fn read<T: cl_safe::info::Answer>(object: &impl cl_safe::info::Object, key: u32) -> cl_safe::Result<T> {
                cl_safe::vendor::read_key(object, KEYS, key)
            }

            fn read_document(object: &impl cl_safe::info::Object, key: u32) -> cl_safe::Result<String> {
                cl_safe::vendor::read_document(object, KEYS, key)
            }
        })
    }

    /// The type of a key's accessor, and the option that names its reader.
    ///
    /// Another vendor's driver may answer to the same number with anything, so no pointer is followed.
    pub(super) fn reading_in_crate(&self, form: &Form) -> (TokenStream, TokenStream) {
        match form {
            Form::Document => (self.rust_type(form), quote!(, with = read_document)),
            Form::TextPointers | Form::Buffers => {
                (quote!(Vec<*mut std::ffi::c_void>), quote!(, with = read))
            }
            _ => (self.rust_type(form), quote!(, with = read)),
        }
    }
}
