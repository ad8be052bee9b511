//! The model's names, numbers and types as Rust tokens.

use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::quote;

use super::Emitter;
use crate::model::{Item, Need, Primitive, Shape, Signature, Ty, Version, naming};

pub(super) fn ident(name: &str) -> Ident {
    Ident::new(&naming::identifier(name), Span::call_site())
}

pub(super) fn index(value: usize) -> Literal {
    Literal::usize_unsuffixed(value)
}

/// Small and negative numbers in decimal, the others in hex, as the headers have them.
pub(super) fn number(value: i128) -> TokenStream {
    let text = if value < 256 { value.to_string() } else { format!("{value:#06X}") };
    text.parse().expect("a number is a token")
}

pub(super) fn version(Version { major, minor, patch }: Version) -> TokenStream {
    let [major, minor, patch] = [major, minor, patch].map(Literal::u32_unsuffixed);
    quote!(Version::new(#major, #minor, #patch))
}

pub(super) fn needs(needs: &[Need]) -> TokenStream {
    let needs = needs.iter().map(|need| match need {
        Need::Version(at) => {
            let at = version(*at);
            quote!(Need::Version(#at))
        }
        Need::Extension(name) => quote!(Need::Extension(#name)),
    });
    quote!(Needs::new(&[#(#needs),*]))
}

pub(super) fn cfg_beta(beta: bool) -> TokenStream {
    if beta { quote!(#[cfg(feature = "beta")]) } else { TokenStream::new() }
}

pub(super) fn primitive(primitive: &Primitive) -> TokenStream {
    let name = ident(primitive.rust);
    quote!(#name)
}

/// The file that an item goes to: `core`, or its extension's vendor.
pub(super) fn part<T>(item: &Item<T>) -> String {
    match item.extension() {
        Some(extension) => {
            format!("ext_{}", extension.split('_').nth(1).unwrap_or(extension)).to_lowercase()
        }
        None if item.vendor => "vendor".to_owned(),
        None => "opencl".to_owned(),
    }
}

/// Like [`part`], but functions are long, so core and Khronos' are spread further, by verb.
pub(super) fn function_part<T>(name: &str, item: &Item<T>) -> String {
    let part = part(item);
    let verb = ["Create", "Enqueue", "Command", "Get"]
        .into_iter()
        .find(|verb| name.strip_prefix("cl").is_some_and(|rest| rest.starts_with(verb)));
    match verb {
        Some(verb) if part == "opencl" || part == "ext_khr" => {
            format!("{part}_{}", verb.to_lowercase())
        }
        _ => part,
    }
}

impl Emitter<'_> {
    /// The path of `cl-raw`, from the code that goes with it.
    pub(super) fn raw(&self) -> TokenStream {
        if self.cl_raw.is_some() { quote!(cl_raw) } else { quote!(crate) }
    }

    /// What [`ty`](Self::ty) needs in scope.
    pub(super) fn type_imports(&self) -> TokenStream {
        match self.cl_raw {
            Some(_) => quote!(
                use std::ffi::*;
                use crate::generated::types;
            ),
            None => quote!(
                use std::ffi::*;
                use crate::generated::types::*;
            ),
        }
    }

    /// A vendor's crate names each type by its path, because a vendor may call one `Result` or `Table`.
    pub(super) fn type_path(&self, name: &str) -> TokenStream {
        let rust_name = ident(name);
        match self.cl_raw {
            None => quote!(#rust_name),
            Some(_) if self.api.is_vendors(name) => quote!(types::#rust_name),
            Some(_) => quote!(cl_raw::#rust_name),
        }
    }

    pub(super) fn ty(&self, ty: &Ty) -> TokenStream {
        match ty {
            Ty::Named(name) => match (Primitive::named(name), self.api.types.get(name)) {
                (Some(known), _) => primitive(known),
                (_, Some(Item { definition: Shape::Implied(target), .. })) => self.ty(target),
                _ => self.type_path(name),
            },
            Ty::Pointer { to, constant } => {
                let to = self.ty(to);
                if *constant { quote!(*const #to) } else { quote!(*mut #to) }
            }
            Ty::Array(of, len) => {
                let (of, len) = (self.ty(of), index(*len));
                quote!([#of; #len])
            }
            Ty::Callback(signature) => {
                let function = self.function_type(signature);
                quote!(Option<#function>)
            }
        }
    }

    /// `system` is `stdcall` on 32-bit Windows and `C` elsewhere, as `CL_API_CALL` is.
    pub(super) fn function_type(&self, signature: &Signature) -> TokenStream {
        let parameters = self.parameters(signature);
        let result = signature.result.iter().map(|result| self.ty(result));
        let convention = if signature.cdecl { "C" } else { "system" };
        quote!(unsafe extern #convention fn(#parameters) #(-> #result)*)
    }

    pub(super) fn parameters(&self, signature: &Signature) -> TokenStream {
        let names = signature.parameters.iter().map(|parameter| ident(&parameter.name));
        let types = signature.parameters.iter().map(|parameter| self.ty(&parameter.ty));
        quote!(#(#names: #types),*)
    }
}
