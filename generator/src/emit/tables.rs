//! Emits the core table and a table for each extension, with a method for each function.

use std::collections::BTreeMap;

use proc_macro2::TokenStream;
use quote::quote;

use super::source::{Module, safety};
use super::tokens::{function_part, gate, ident, index};
use super::{Emitter, docs};
use crate::model::{Function, Item, Ty, naming};

pub(super) type Functions<'a> = Vec<(&'a String, &'a Item<Function>)>;

impl Emitter<'_> {
    /// The functions of each extension, and under `None` the core's.
    pub(super) fn functions_by_home(&self) -> BTreeMap<Option<&str>, Functions<'_>> {
        let mut by_extension = BTreeMap::<_, Functions>::new();
        for function in &self.api.functions {
            function
                .1
                .homes()
                .into_iter()
                .for_each(|home| by_extension.entry(home).or_default().push(function));
        }
        by_extension
    }

    pub(super) fn retired_extension(&self, extension: &str) -> Option<TokenStream> {
        let retired = self.api.extensions[extension].retired;
        retired.then(|| quote!(#[deprecated = "the headers no longer have this extension"]))
    }

    pub(super) fn tables(&self) -> (Module, Module) {
        let mut by_extension = self.functions_by_home();
        let imports = quote! {
            use std::ffi::*;
            use crate::generated::{signatures, types::*};
            use crate::signature::{Function, Word};
            use crate::table::{MissingFunction, Table};
        };
        let core = self.core_table(&by_extension.remove(&None).unwrap_or_default(), &imports);
        let tables = by_extension.iter().filter_map(|(extension, functions)| {
            Some((
                extension.as_ref()?.to_lowercase(),
                self.extension_table(extension.as_ref()?, functions),
            ))
        });
        let imports = quote!(#imports use crate::ext::{Extension, ExtensionTable}; use crate::generated::extensions;);
        (core, Module::new("The functions of an extension.").with_parts(&imports, tables))
    }

    fn core_table(&self, functions: &Functions, imports: &TokenStream) -> Module {
        let mut parts = BTreeMap::<_, TokenStream>::new();
        for (slot, (name, item)) in functions.iter().enumerate() {
            parts
                .entry(function_part(name, item))
                .or_default()
                .extend(self.method(slot, name, item));
        }
        let parts =
            parts.into_iter().map(|(part, methods)| (part, quote!(impl super::Core { #methods })));
        let doc = docs::doc(
            "Every core function of OpenCL. One that the library lacks gives an error when it is called.",
        );
        let (list, len, safety) =
            (function_list(functions), index(functions.len()), same_promise());
        Module::new("The core functions.")
            .with(quote! {
                #imports
                #list

                #doc
                #[derive(Clone, Debug)]
                pub struct Core { pub(crate) table: Table<#len> }

                impl Core {
                    #[doc = " # Safety"]
                    #[doc = ""]
                    #[doc = " As for `Table::resolve`."]
                    pub(crate) unsafe fn from_fn(resolve: impl FnMut(&CStr) -> *const c_void) -> Self {
                        #safety
                        let table = unsafe { Table::resolve(&FUNCTIONS, resolve) };
                        Self { table }
                    }
                }
            })
            .with_parts(imports, parts)
    }

    fn extension_table(&self, extension: &str, functions: &Functions) -> TokenStream {
        let gate = gate(functions.iter().all(|(_, item)| item.beta));
        let doc = docs::doc(&format!(
            "The functions of `{extension}`. [`ExtensionTable::load`] makes one."
        ));
        let retired = self.retired_extension(extension);
        let (name, descriptor) = (ident(&naming::type_name(extension)), ident(extension));
        let methods =
            functions.iter().enumerate().map(|(slot, (name, item))| self.method(slot, name, item));
        let (list, len, safety) =
            (function_list(functions), index(functions.len()), same_promise());
        quote! {
            #gate #list

            #doc
            #gate
            #retired
            #[doc(alias = #extension)]
            #[derive(Clone, Debug)]
            pub struct #name { table: Table<#len> }

            #gate
            impl ExtensionTable for #name {
                fn extension() -> &'static Extension { &extensions::#descriptor }

                unsafe fn from_fn(resolve: impl FnMut(&CStr) -> *const c_void) -> Self {
                    #safety
                    let table = unsafe { Table::resolve(&FUNCTIONS, resolve) };
                    Self { table }
                }
            }

            #gate impl #name { #(#methods)* }
        }
    }

    fn method(&self, slot: usize, name: &str, item: &Item<Function>) -> TokenStream {
        let Function { signature, deprecated_after, .. } = &item.definition;
        let deprecation = deprecated_after.map_or(String::new(), |last| {
            format!(" Khronos deprecates it after {}.{}.", last.major, last.minor)
        });
        let text = format!(
            "{}{deprecation}\n\n# Safety\n\nThe arguments are valid, and what they point to is initialised, as the specification requires.",
            docs::origin(name, item)
        );
        let heading = docs::described(&text, item);
        let arguments: Vec<_> = signature.parameters.iter().map(|it| ident(&it.name)).collect();
        let words =
            signature.parameters.iter().zip(&arguments).map(|(parameter, name)| {
                match self.api.aliases(&parameter.ty).last() {
                    Some(Ty::Callback(_)) => quote!(#name.map_or(0, |it| it as usize as u64)),
                    _ if self.is_word(&parameter.ty) => quote!(#name.word()),
                    _ => quote!(0),
                }
            });
        let result = signature.result.as_ref().map_or(quote!(()), |result| self.ty(result));
        let (slot, parameters) = (index(slot), self.parameters(signature));
        let (method, ty) = (ident(name), ident(&format!("{name}_t")));
        let safety = safety("the slot holds this function; the caller vouches for the rest.");
        quote! {
            #heading
            #[inline]
            pub unsafe fn #method(&self, #parameters) -> Result<#result, MissingFunction> {
                #safety
                unsafe { self.table.call(#slot, |__f: #ty| __f(#(#arguments),*), || [#(#words),*]) }
            }
        }
    }
}

fn function_list(functions: &Functions) -> TokenStream {
    // In a stable table, a provisional function keeps its slot while its feature is off.
    let is_mixed = functions.iter().any(|(_, item)| !item.beta);
    let entries = functions.iter().map(|(name, item)| match (ident(name), item.beta && is_mixed) {
        (name, false) => quote!(signatures::#name),
        (name, true) => quote! {
            #[cfg(feature = "beta")] signatures::#name,
            #[cfg(not(feature = "beta"))] Function::ABSENT
        },
    });
    let len = index(functions.len());
    quote!(static FUNCTIONS: [Function; #len] = [#(#entries),*];)
}

fn same_promise() -> TokenStream {
    safety("the caller's promise is the same.")
}
