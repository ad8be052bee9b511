//! Emits the tables that `derive(Info)` turns into typed accessors.

use anyhow::{Context, Result};
use proc_macro2::TokenStream;
use quote::quote;

use super::source::{Module, safety};
use super::tokens::ident;
use super::{Emitter, docs};
use crate::model::{Family, Form, Key, TypedKey, naming};

impl Emitter<'_> {
    pub(super) fn accessors(&self) -> Result<Module> {
        let mut root = Module::new("The keys of each object.");
        for (function, family) in &self.own.families {
            if let Some(object) = &self.api.object_of(function) {
                let object: syn::Type = syn::parse_str(object).with_context(|| {
                    format!("the object of {function}, {object:?}, is not a Rust type")
                })?;
                root = root.with_child(&family.module, self.key_table(function, family, &object)?);
            }
        }
        Ok(root)
    }

    fn key_table(&self, function: &str, family: &Family, object: &syn::Type) -> Result<Module> {
        let mut about =
            format!("The keys of {}", docs::origin(function, &self.api.functions[function]));
        // A search for the function, or for a key without an accessor, finds `KEYS`.
        let mut aliases = vec![self.api.functions[function].c_name(function)];
        let mut fields = TokenStream::new();
        for (name, key) in self.in_order(family) {
            match key {
                Key::Typed(key) => fields.extend(self.field(name, key, family.object.is_some())),
                Key::Skipped(reason) => {
                    about += &format!("\n\n`{name}` has no accessor: {}.", docs::plain(reason));
                    aliases.push(name);
                }
                Key::Untyped => {}
            }
        }
        let cfg_beta = self.api.functions[function].beta.then(|| quote!(#![cfg(feature = "beta")]));
        let table = ident(&family.module.to_uppercase());
        let module = Module::new(about).with(quote!(#cfg_beta));
        if self.cl_raw.is_some() {
            return Ok(module.with(self.keys_in_crate(function, family, object, &fields)?));
        }
        Ok(module.with(quote! {
            use cl_raw::values;
            use cl_safe_macros::Info;
            use crate::objects::key_readers;

            #[doc = " Every key, with its number and type, for `get_value` and `get_raw`."]
            #(#[doc(alias = #aliases)])*
            pub static KEYS: &cl_raw::info::Family = &cl_raw::info::families::#table;

            #[derive(Info)]
            #[info(object = crate::#object)]
            struct Keys { #fields }
        }))
    }

    /// A generated view has no owner for a handle to join, so there it stays a pointer.
    fn field(&self, name: &str, key: &TypedKey, has_owner: bool) -> Option<TokenStream> {
        let form = self.forms.of_key(key)?;
        let object = |handle: &String| {
            let object = ident(&self.api.handles[handle]);
            quote!(crate::#object)
        };
        let (ty, reader) = match &form {
            _ if self.cl_raw.is_some() => self.reading_in_crate(&form),
            Form::Handle(handle) if has_owner && key.nullable => {
                let object = object(handle);
                (quote!(Option<#object>), quote!(, unsafe(with = key_readers::nullable_handle)))
            }
            Form::Handle(handle) if has_owner => {
                (object(handle), quote!(, unsafe(with = key_readers::handle)))
            }
            Form::List(element) => match &**element {
                Form::Handle(handle) if has_owner => {
                    let object = object(handle);
                    (quote!(Vec<#object>), quote!(, unsafe(with = key_readers::handles)))
                }
                _ => (self.rust_type(&form), quote!()),
            },
            Form::TextPointers => {
                (self.rust_type(&form), quote!(, unsafe(with = key_readers::text_pointers)))
            }
            Form::Document => (self.rust_type(&form), quote!(, with = key_readers::document)),
            _ => (self.rust_type(&form), quote!()),
        };
        let accessor = ident(&key.accessor);
        let from = self.cl_raw.map(|_| quote!(crate::));
        let reader =
            if key.by_hand { quote!(, with = #from key_readers::#accessor) } else { reader };
        let key_type = naming::type_name(&key.short_name);
        let renamed = (key_type != naming::type_name(&key.accessor)).then(|| {
            let key_type = ident(&key_type);
            quote!(, name = #key_type)
        });
        let (heading, alias) =
            (docs::heading(name, &self.api.constants[name]), docs::alias(name, &key.accessor));
        let value = self.key_number(name)?;
        let is_unsafe = reader.to_string().contains("unsafe");
        let safety = is_unsafe.then(|| safety("the specification gives the key this type."));
        Some(
            quote!(#heading #alias #safety #[info(key = #value #renamed #reader)] pub #accessor: #ty,),
        )
    }
}
