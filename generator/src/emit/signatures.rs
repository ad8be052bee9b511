//! Emits what tracing and errors need to know of each function.

use proc_macro2::{Literal, TokenStream};
use quote::quote;

use super::Emitter;
use super::source::Module;
use super::tokens::{cfg_beta, function_part, ident, index, needs};
use crate::model::{Form, Function, Item, Length, Role, STATUS, Ty};

impl Emitter<'_> {
    pub(super) fn signatures(&self) -> Module {
        let items = self.own.functions.iter().map(|(name, item)| {
            let function = &item.definition;
            let parameters = function.signature.parameters.iter().zip(&function.roles).map(
                |(parameter, role)| {
                    let (label, role) = (&parameter.name, self.role(name, &parameter.ty, *role));
                    quote!((#label, #role))
                },
            );
            let result = function.signature.result.as_ref().filter(|ty| self.api.is_scalar(ty));
            let result = result.map_or(quote!(None), |ty| {
                let role = match function.returns_status() {
                    true => quote!(Role::Status),
                    false => self.role(name, ty, Role::Value),
                };
                quote!(Some(#role))
            });
            let symbol =
                Literal::c_string(&std::ffi::CString::new(item.c_name(name)).unwrap_or_default());
            let (cfg_beta, constant, needs) = (cfg_beta(item.beta), ident(name), needs(&item.needs));
            let statuses = self.status_names(item).map(|names| quote!(.with_statuses(&#names)));
            let description = quote! {
                #cfg_beta
                pub const #constant: Function =
                    Function::new(#symbol, #needs, const { &[#(#parameters),*] }, #result) #statuses;
            };
            (function_part(name, item), description)
        });
        let (raw, imports) = (self.raw(), self.description_imports());
        let imports = quote! {
            #imports
            use crate::generated::families;
            use #raw::vendor::{Function, Length, Role};
            use #raw::{Need, Needs, Version};
        };
        Module::new("Each function's name, needs and parameter roles.").with_parts(&imports, items)
    }

    /// The table that names the statuses of a vendor's function, if `cl_raw::Status` does not.
    pub(super) fn status_names(&self, item: &Item<Function>) -> Option<TokenStream> {
        let Function { signature, roles, .. } = &item.definition;
        let written = roles
            .iter()
            .position(|role| *role == Role::ErrorOut)
            .and_then(|at| signature.parameters[at].ty.target());
        let ty =
            signature.result.as_ref().filter(|_| item.definition.returns_status()).or(written)?;
        let group = match self.forms.of(ty) {
            Some(Form::Group(name, _)) if self.api.is_vendors(&name) => ident(&name),
            _ if self.cl_raw.is_some() && !self.own_statuses().is_empty() => ident(STATUS),
            _ => return None,
        };
        Some(quote!(names::#group))
    }

    /// A `cl_raw::vendor::Role`. What cannot be decoded is shown as an address.
    fn role(&self, function: &str, ty: &Ty, role: Role) -> TokenStream {
        let target = match ty {
            Ty::Pointer { to, .. } => self.forms.of(to),
            _ => None,
        };
        let is_bytes = matches!(ty, Ty::Pointer { to, .. } if to.name() == Some("void"));
        let is_list = matches!(target, Some(Form::Group(..)));
        let family =
            self.api.families.get(function).map(|family| ident(&family.module.to_uppercase()));
        match (role, target.map(|form| self.description(&form)), family) {
            (Role::Text, ..) => quote!(Role::Text),
            (Role::ErrorOut, ..) => quote!(Role::ErrorOut),
            (Role::Key, _, Some(family)) => quote!(Role::Key(&families::#family)),
            (Role::Answer(key), _, Some(family)) => {
                let key = index(key);
                quote!(Role::Answer(&families::#family, #key))
            }
            (Role::In, Some(target), _) => quote!(Role::In(#target)),
            (Role::Out, Some(target), _) => quote!(Role::Out(#target)),
            (Role::Properties, Some(target), _) if is_list => quote!(Role::Properties(#target)),
            (Role::Array(count), target, _) if is_bytes || target.is_some() => {
                let count = length(count);
                target.map_or(
                    quote!(Role::Bytes(#count)),
                    |target| quote!(Role::Array(#target, #count)),
                )
            }
            (Role::OutArray { room, used }, Some(target), _) => {
                let (room, used) = (length(room), used.map(index));
                let used = used.map_or(quote!(None), |used| quote!(Some(#used)));
                quote!(Role::OutArray(#target, #room, #used))
            }
            _ => {
                let form = self.forms.of(ty).filter(|_| self.is_word(ty));
                let ty = self.description(&form.unwrap_or(Form::Address));
                quote!(Role::Value(#ty))
            }
        }
    }

    /// Whether a value of `ty` is a number or a pointer, and so fits a trace's 64 bits.
    pub(super) fn is_word(&self, ty: &Ty) -> bool {
        !matches!(
            self.forms.of(ty),
            None | Some(Form::Record(_) | Form::Array(..) | Form::Chars(_))
        )
    }
}

fn length(length: Length) -> TokenStream {
    let (variant, number) = match length {
        Length::Fixed(length) => (quote!(Fixed), index(length)),
        Length::Parameter(position) => (quote!(Parameter), index(position)),
    };
    quote!(Length::#variant(#number))
}
