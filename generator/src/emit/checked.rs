//! Emits a wrapper for each function of an extension or a library, which takes slices and gives `Result`.

use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::source::{Module, safety};
use super::tables::{FILE_IS_SOUND, Functions, RESOLVE_IS_SOUND, library_docs};
use super::tokens::{cfg_beta, ident, index};
use super::{Emitter, docs};
use crate::model::{Form, Function, Item, Length, Parameter, Role, Ty, naming};

/// What one C parameter becomes.
#[derive(Default)]
struct Passed {
    /// The wrapper's parameter, unless it works this one out.
    ty: Option<TokenStream>,
    /// Runs before the call.
    preparation: TokenStream,
    argument: TokenStream,
}

impl Emitter<'_> {
    pub(super) fn checked(&self) -> Module {
        let tables = self.functions_by_table().into_iter().filter_map(|(extension, functions)| {
            Some((naming::table_module(extension?), self.checked_table(extension?, &functions)))
        });
        if self.cl_raw.is_some() {
            return self.checked_in_crate(tables);
        }
        let imports = quote! {
            use std::ffi::*;
            use cl_raw::ext::{self, Extension, ExtensionTable};
            use cl_raw::info::{Answer, families};
            use cl_raw::vendor::names;
            use cl_raw::*;
            use crate::foundation::arguments;
            use crate::discovery::keys::object::view;
            use crate::foundation::call;
            use crate::foundation::error::Result;
        };
        let views = self.api.families.iter().filter_map(|(function, family)| {
            let item = &self.api.functions[function];
            let (name, table) =
                (ident(&self.api.view_of(function)?), ident(&family.module.to_uppercase()));
            let heading =
                docs::described(&format!("The answers of `{}`.", item.c_name(function)), item);
            let cfg_beta = cfg_beta(item.beta);
            let view = quote! {
                #heading pub struct #name<'a>(pub(super) arguments::Question<'a>);
                #cfg_beta view!(#name, #table);
            };
            Some(("views".to_owned(), view))
        });
        Module::new("Checked wrappers.").with_parts(&imports, tables.chain(views))
    }

    fn checked_table(&self, extension: &str, functions: &Functions) -> TokenStream {
        let cfg_beta = cfg_beta(functions.iter().all(|(_, item)| item.beta));
        let doc = docs::doc(&format!("{}, checked.", self.table_title(extension)));
        let retired = self.retired_extension(extension);
        let name = ident(&naming::type_name(extension));
        let methods = functions.iter().map(|(name, item)| self.wrapper(name, item));
        let loading = match &self.api.extensions[extension].library {
            Some(library) => {
                let (load, open) = library_docs(&library.files);
                let safety = safety(FILE_IS_SOUND);
                quote! {
                    impl #name {
                        #load
                        pub fn load() -> Result<Self> { Ok(Self(ext::#name::load()?)) }

                        #open
                        pub unsafe fn open(path: impl AsRef<std::path::Path>) -> Result<Self> {
                            #safety
                            Ok(Self(unsafe { ext::#name::open(path) }?))
                        }
                    }
                }
            }
            None => {
                let safety = safety(RESOLVE_IS_SOUND);
                quote! {
                    impl ExtensionTable for #name {
                        #[inline]
                        fn extension() -> &'static Extension { ext::#name::extension() }

                        unsafe fn from_fn(resolve: impl FnMut(&CStr) -> *const c_void) -> Self {
                            #safety
                            let table = unsafe { ext::#name::from_fn(resolve) };
                            Self(table)
                        }
                    }
                }
            }
        };
        let alias = docs::alias(extension, &name.to_string());
        quote! {
            #doc
            #cfg_beta
            #retired
            #alias
            #[derive(Clone, Debug)]
            pub struct #name(ext::#name);

            #cfg_beta #loading

            #cfg_beta impl #name { #(#methods)* }
        }
    }

    fn wrapper(&self, name: &str, item: &Item<Function>) -> TokenStream {
        let Function { signature, roles, .. } = &item.definition;
        let names: Vec<_> =
            signature.parameters.iter().map(|parameter| ident(&parameter.name)).collect();
        let label = item.c_name(name);
        let mut passed: Vec<_> = (signature.parameters.iter().zip(roles))
            .map(|(parameter, role)| self.pass(parameter, *role))
            .collect();
        let mut take_over = |at: usize, argument: TokenStream| {
            passed[at] = Passed { argument, ..Passed::default() };
        };

        // Counts come from their slices.
        let mut counts = TokenStream::new();
        for (at, count) in names.iter().enumerate() {
            let slices: Vec<_> = (0..names.len())
                .filter(|&slice| {
                    self.counted_by(&signature.parameters[slice], roles[slice]) == Some(at)
                })
                .map(|slice| &names[slice])
                .collect();
            if !slices.is_empty() {
                let labels = slices.iter().map(|slice| slice.to_string());
                counts.extend(
                    quote!(let #count = arguments::count(&[#((#labels, #slices.len())),*])?;),
                );
                take_over(at, quote!(#count));
            }
        }

        let (view, mut generics) = (self.api.view_of(name), TokenStream::new());
        let (mut result, mut ending) = self.plain_ending(item);
        // A list or an answer takes the place of a status, and of nothing else.
        let gives_status = matches!(ending, Ending::Status);
        for (at, role) in roles.iter().enumerate() {
            match *role {
                Role::ErrorOut
                    if signature.parameters[at].ty.target().is_some_and(Ty::is_status) =>
                {
                    take_over(at, quote!(&mut __status))
                }
                Role::ErrorOut => take_over(at, quote!((&raw mut __status).cast())),
                _ if !gives_status => {}
                Role::OutArray { room: Length::Parameter(room), used: Some(used) }
                    if self.element(&signature.parameters[at]).is_some()
                        && matches!(ending, Ending::Status) =>
                {
                    let element = self.element(&signature.parameters[at]);
                    take_over(room, quote!(__room));
                    take_over(at, quote!(__array));
                    take_over(used, quote!(__used));
                    (result, ending) = (quote!(Vec<#element>), Ending::List);
                }
                Role::Answer(key) => {
                    take_over(at - 1, quote!(__room));
                    take_over(at, quote!(__value));
                    take_over(at + 1, quote!(__size));
                    (result, generics, ending) = match view.as_deref().map(ident) {
                        Some(view) => {
                            take_over(key, quote!(__key as _));
                            (
                                quote!(super::#view<'a>),
                                quote!(),
                                Ending::View { view, in_crate: self.cl_raw.is_some() },
                            )
                        }
                        None => (quote!(T), quote!(T: Answer), Ending::Answer(names[key].clone())),
                    };
                }
                _ => {}
            }
        }

        let parameters = names
            .iter()
            .zip(&passed)
            .filter_map(|(name, passed)| passed.ty.as_ref().map(|ty| quote!(#name: #ty)));
        let (preparations, arguments) = (
            passed.iter().map(|passed| &passed.preparation),
            passed.iter().map(|passed| &passed.argument),
        );
        let method = ident(name);
        // The library's functions take a status as a `cl_int`.
        let is_other_status =
            item.definition.returns_status() && !signature.result.iter().all(Ty::is_status);
        let as_cl_int = is_other_status.then(|| quote!(.map(|__code| __code as i32)));
        let call = quote!(self.0.#method(#(#arguments),*) #as_cl_int);
        let body = ending.around(label, &call, self.status_names(item));
        let text = format!(
            "{}\n\n# Safety\n\nHandles, pointers and values are as the specification requires.",
            docs::origin(name, item)
        );
        let (heading, alias) = (docs::described(&text, item), docs::alias(label, name));
        quote! {
            #heading #alias
            #[inline]
            pub unsafe fn #method<'a, #generics>(&'a self, #(#parameters),*) -> Result<#result> {
                #counts #(#preparations)* #body
            }
        }
    }

    fn plain_ending(&self, item: &Item<Function>) -> (TokenStream, Ending) {
        let Function { signature, roles, .. } = &item.definition;
        let ty = signature.result.as_ref();
        let result = ty.map_or(quote!(()), |ty| self.ty(ty));
        let base = ty.and_then(|ty| self.api.aliases(ty).last());
        let is_pointer = matches!(base, Some(Ty::Pointer { constant: false, .. }));
        let plain = if is_pointer { Ending::Pointer } else { Ending::Value };
        match ty {
            _ if roles.contains(&Role::ErrorOut) && item.definition.returns_status() => {
                (quote!(()), Ending::ErrorOut(Box::new(Ending::Status)))
            }
            _ if roles.contains(&Role::ErrorOut) => (result, Ending::ErrorOut(Box::new(plain))),
            _ if item.definition.returns_status() => (quote!(()), Ending::Status),
            _ => (result, plain),
        }
    }

    /// The type of what `parameter` points to, if Rust can hold one; bytes for `void`.
    fn element(&self, parameter: &Parameter) -> Option<TokenStream> {
        match &parameter.ty {
            Ty::Pointer { to, .. } if to.name() == Some("void") => Some(quote!(u8)),
            Ty::Pointer { to, .. } => self.forms.of(to).map(|_| self.ty(to)),
            _ => None,
        }
    }

    /// The position of the count that the length of this parameter's slice gives.
    fn counted_by(&self, parameter: &Parameter, role: Role) -> Option<usize> {
        match role {
            Role::Array(Length::Parameter(count))
            | Role::OutArray { room: Length::Parameter(count), used: None } => {
                self.element(parameter).map(|_| count)
            }
            _ => None,
        }
    }

    fn pass(&self, parameter: &Parameter, role: Role) -> Passed {
        let (name, label) = (ident(&parameter.name), &parameter.name);
        let mut preparation = TokenStream::new();
        let (ty, argument) = match (role, self.element(parameter)) {
            (Role::Text, _) => {
                preparation = quote!(let #name = call::c_string(#label, #name)?;);
                (quote!(&str), quote!(#name.as_ptr() as _))
            }
            (Role::Properties, Some(element)) => {
                preparation = quote!(let #name = arguments::terminated(#name););
                (quote!(&[#element]), quote!(arguments::slice(&#name) as _))
            }
            (Role::In, Some(element)) => {
                (quote!(Option<&'a #element>), quote!(arguments::input(#name) as _))
            }
            // Outputs become pointers first, because a list or a query makes its call many times.
            (Role::Out, Some(element)) => {
                preparation = quote!(let #name = arguments::output(#name););
                (quote!(Option<&'a mut #element>), quote!(#name as _))
            }
            (Role::Array(Length::Fixed(len)), Some(element)) => {
                let len = index(len);
                (quote!(Option<&'a [#element; #len]>), quote!(arguments::input(#name) as _))
            }
            (Role::Array(Length::Parameter(_)), Some(element)) => {
                (quote!(&'a [#element]), quote!(arguments::slice(#name) as _))
            }
            (Role::OutArray { room: Length::Parameter(_), used: None }, Some(element)) => {
                preparation = quote!(let #name = arguments::slice_mut(#name););
                (quote!(&'a mut [#element]), quote!(#name as _))
            }
            _ if self.forms.of(&parameter.ty) == Some(Form::Bool) => {
                (quote!(bool), quote!(#name.into()))
            }
            _ => (self.ty(&parameter.ty), quote!(#name)),
        };
        Passed { ty: Some(ty), preparation, argument }
    }
}

/// How a call gives its result.
enum Ending {
    Value,
    Status,
    /// Null is a failure.
    Pointer,
    /// Checks the status that the call writes, and then ends in this way.
    ErrorOut(Box<Ending>),
    /// Asks for the count, then for the elements.
    List,
    /// Reads the key in the parameter of this name.
    Answer(Ident),
    /// Keeps the question, in a view with an accessor for each key.
    View {
        view: Ident,
        in_crate: bool,
    },
}

impl Ending {
    /// `statuses` is the table of a vendor's names for the statuses.
    fn around(
        &self,
        label: &str,
        call: &TokenStream,
        statuses: Option<TokenStream>,
    ) -> TokenStream {
        let safety =
            safety("each slice is as long as its count, and the other arguments are valid.");
        let named = |outcome| match &statuses {
            Some(names) => quote!(cl_safe::vendor::named(&#names, #outcome)),
            None => outcome,
        };
        let check = |status| named(quote!(call::check(#label, #status)));
        let asking = quote!(|__room, __value, __size| unsafe { #call });
        let ending = match self {
            Self::Value => quote!(Ok(unsafe { #call }?)),
            Self::Status => check(quote!(unsafe { #call })),
            Self::Pointer => quote!(call::non_null(#label, unsafe { #call }?)),
            Self::ErrorOut(then) => {
                let value = match **then {
                    Self::Pointer => quote!(call::non_null(#label, __value)),
                    Self::Status => check(quote!(Ok(__value))),
                    _ => quote!(Ok(__value)),
                };
                let written = check(quote!(Ok(__status)));
                return quote! {
                    let mut __status = CL_SUCCESS;
                    #safety
                    let __value = unsafe { #call }?;
                    #written?;
                    #value
                };
            }
            Self::List => {
                named(quote!(unsafe { call::list(#label, |__room, __array, __used| #call) }))
            }
            Self::Answer(key) => quote!(arguments::answer(#label, #key as _, #asking)),
            Self::View { view, in_crate: true } => {
                quote!(Ok(unsafe { super::#view::new(move |__key, __room, __value, __size| #call) }))
            }
            Self::View { view, in_crate: false } => {
                quote!(Ok(super::#view(Box::new(move |__key, __room, __value, __size| unsafe { #call }))))
            }
        };
        quote!(#safety #ending)
    }
}
