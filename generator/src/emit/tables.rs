//! Emits the core table and a table for each extension, with a method for each function.

use std::collections::BTreeMap;

use proc_macro2::TokenStream;
use quote::quote;

use super::source::{Module, safety};
use super::tokens::{cfg_beta, function_part, ident, index};
use super::{Emitter, docs};
use crate::model::{Function, Item, Library, Ty, naming};

/// Why a table may be filled from `resolve`.
pub(super) const RESOLVE_IS_SOUND: &str =
    "`resolve` returns null or the named function, which is never unloaded.";
/// Why a library may be loaded from a file.
pub(super) const FILE_IS_SOUND: &str =
    "the file is safe to load, has the header's functions, and is never unloaded.";

pub(super) type Functions<'a> = Vec<(&'a String, &'a Item<Function>)>;

impl Emitter<'_> {
    /// The functions of each extension, and under `None` the core's.
    pub(super) fn functions_by_table(&self) -> BTreeMap<Option<&str>, Functions<'_>> {
        let mut by_extension = BTreeMap::<_, Functions>::new();
        for function in &self.own.functions {
            function
                .1
                .tables()
                .into_iter()
                .for_each(|table| by_extension.entry(table).or_default().push(function));
        }
        by_extension
    }

    pub(super) fn retired_extension(&self, extension: &str) -> Option<TokenStream> {
        let retired = self.api.extensions[extension].retired;
        retired.then(|| quote!(#[deprecated = "the headers no longer have this extension"]))
    }

    fn table_imports(&self) -> TokenStream {
        let (raw, types) = (self.raw(), self.type_imports());
        let call = self.cl_raw.is_none().then(|| {
            quote!(
                use crate::table::call;
            )
        });
        quote! {
            #types
            #call
            use crate::generated::signatures;
            use #raw::MissingFunction;
            use #raw::vendor::{Function, Table, Word};
        }
    }

    pub(super) fn extension_tables(&self) -> Module {
        let tables = self.functions_by_table().into_iter().filter_map(|(extension, functions)| {
            Some((naming::table_module(extension?), self.extension_table(extension?, &functions)))
        });
        let (raw, imports) = (self.raw(), self.table_imports());
        let imports = quote! {
            #imports
            use #raw::ext::{Extension, ExtensionTable};
            use crate::generated::extensions;
        };
        Module::new("The functions of an extension.").with_parts(&imports, tables)
    }

    /// The start of the doc comment of a table.
    pub(super) fn table_title(&self, extension: &str) -> String {
        match self.api.extensions[extension].unadvertised {
            true => {
                format!("The functions in `{extension}` whose extension the header does not name")
            }
            false => format!("The functions of `{extension}`"),
        }
    }

    pub(super) fn core_table(&self) -> Module {
        let (functions, imports) =
            (&self.functions_by_table().remove(&None).unwrap_or_default(), &self.table_imports());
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
            (function_list(functions), index(functions.len()), safety(RESOLVE_IS_SOUND));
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
                    #[doc = " `resolve` returns null, or the function of that name, which is never unloaded."]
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
        let cfg_beta = cfg_beta(functions.iter().all(|(_, item)| item.beta));
        let library = self.api.extensions[extension].library.as_ref();
        let maker = if library.is_some() { "Self::load" } else { "ExtensionTable::load" };
        let doc = docs::doc(&format!("{}. [`{maker}`] makes one.", self.table_title(extension)));
        let retired = self.retired_extension(extension);
        let (name, descriptor) = (ident(&naming::type_name(extension)), ident(extension));
        let methods =
            functions.iter().enumerate().map(|(slot, (name, item))| self.method(slot, name, item));
        let (list, len, safety) =
            (function_list(functions), index(functions.len()), safety(RESOLVE_IS_SOUND));
        let loading = match library {
            Some(library) => self.library_loading(extension, library),
            None => quote! {
                impl ExtensionTable for #name {
                    #[inline]
                    fn extension() -> &'static Extension { &extensions::#descriptor }

                    unsafe fn from_fn(resolve: impl FnMut(&CStr) -> *const c_void) -> Self {
                        #safety
                        let table = unsafe { Table::resolve(&FUNCTIONS, resolve) };
                        Self { table }
                    }
                }
            },
        };
        let alias = docs::alias(extension, &name.to_string());
        quote! {
            #cfg_beta #list

            #doc
            #cfg_beta
            #retired
            #alias
            #[derive(Clone, Debug)]
            pub struct #name { table: Table<#len> }

            #cfg_beta #loading

            #cfg_beta impl #name { #(#methods)* }
        }
    }

    fn library_loading(&self, label: &str, Library { files }: &Library) -> TokenStream {
        let (raw, name) = (self.raw(), ident(&naming::type_name(label)));
        let (load, open) = library_docs(files);
        let trusted =
            safety("what is installed under these names is trusted as a linker trusts it.");
        let is_sound = safety(FILE_IS_SOUND);
        quote! {
            impl #name {
                #load
                pub fn load() -> Result<Self, #raw::LoadError> {
                    #trusted
                    unsafe { Self::from_files(&[#(#files),*]) }
                }

                #open
                pub unsafe fn open(path: impl AsRef<std::path::Path>) -> Result<Self, #raw::LoadError> {
                    #is_sound
                    unsafe { Self::from_files(&[path]) }
                }

                #[doc = " # Safety"]
                #[doc = ""]
                #[doc = " Each file is safe to load, and its functions are those that the header declares."]
                unsafe fn from_files(files: &[impl AsRef<std::path::Path>]) -> Result<Self, #raw::LoadError> {
                    #is_sound
                    unsafe {
                        #raw::vendor::load_library(#label, files, |find| Self {
                            table: Table::resolve(&FUNCTIONS, find),
                        })
                    }
                }
            }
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
        let arguments: Vec<_> =
            signature.parameters.iter().map(|parameter| ident(&parameter.name)).collect();
        let words = signature.parameters.iter().zip(&arguments).map(|(parameter, name)| match self
            .api
            .aliases(&parameter.ty)
            .last()
        {
            Some(Ty::Callback(_)) => quote!(#name.map_or(0, |function| function as usize as u64)),
            _ if self.is_word(&parameter.ty) => quote!(#name.word()),
            _ => quote!(0),
        });
        let result = signature.result.as_ref().map_or(quote!(()), |result| self.ty(result));
        let (slot, parameters) = (index(slot), self.parameters(signature));
        let (method, ty) = (ident(name), self.type_of_function(name, item));
        let safety =
            safety("the slot holds a function of this type, and the arguments are valid for it.");
        let (call, words) = (quote!(__f(#(#arguments),*)), quote!(|| [#(#words),*]));
        let is_cast = |ty: &Ty| {
            self.api.is_integer(ty) || self.api.is_scalar(ty) && self.api.primitive(ty).is_none()
        };
        // The macro is private to cl-raw.
        let fits_macro = self.cl_raw.is_none()
            && signature.parameters.iter().all(|parameter| is_cast(&parameter.ty));
        let body = match signature.result.iter().all(|result| self.api.is_scalar(result)) {
            true if fits_macro => {
                quote!(#safety unsafe { call!(self.table, #slot, #ty #(, #arguments)*) })
            }
            true => quote!(#safety unsafe { self.table.call(#slot, |__f: #ty| #call, #words) }),
            // A trace holds only a word, so a larger result goes around it.
            false => quote! {
                let mut __result = None;
                #safety
                unsafe { self.table.call(#slot, |__f: #ty| __result = Some(#call), #words) }?;
                Ok(__result.expect("the function has been called"))
            },
        };
        quote! {
            #heading
            #[inline]
            pub unsafe fn #method(&self, #parameters) -> Result<#result, MissingFunction> {
                #body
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

/// The doc comments of a library's `load` and `open`.
pub(super) fn library_docs(files: &[String]) -> (TokenStream, TokenStream) {
    let files = docs::plain(&files.join(", "));
    let load = format!(
        "Loads the first of these files that the system finds: {files}. It is never unloaded."
    );
    let open = "Loads the library from `path`.\n\n# Safety\n\n\
                Loading runs the file's code, and its functions must be those that the header declares.";
    (docs::doc(&load), docs::doc(open))
}
