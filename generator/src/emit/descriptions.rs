//! A [`Form`] as tokens: as a description for run time, and as the Rust type to read it into.

use proc_macro2::TokenStream;
use quote::quote;

use super::Emitter;
use super::tokens::{ident, index, primitive};
use crate::model::{Class, Form, GroupKind, Primitive, naming};

/// What [`Emitter::description`] needs in scope.
pub(super) fn imports() -> TokenStream {
    quote! {
        use std::ffi::*;
        use crate::generated::{layouts, names};
        use crate::info::Type;
    }
}

impl Emitter<'_> {
    /// A `cl_raw::info::Type`.
    pub(super) fn description(&self, form: &Form) -> TokenStream {
        match form {
            Form::Bool => quote!(Type::Bool),
            Form::Number(number) => {
                let (rust, size) =
                    (primitive(number), number.size.map(|size| index(size as usize)));
                let size = size.map_or(quote!(size_of::<#rust>()), |size| quote!(#size));
                match number.class {
                    Class::Signed => quote!(Type::Signed(#size)),
                    Class::Float => quote!(Type::Float(#size)),
                    Class::Unsigned | Class::Void => quote!(Type::Unsigned(#size)),
                }
            }
            Form::Version => quote!(Type::Version),
            Form::Group(name, kind) => {
                let name = ident(name);
                match kind {
                    GroupKind::Flags => quote!(Type::Flags(&names::#name)),
                    GroupKind::Enum | GroupKind::Properties => quote!(Type::Enum(&names::#name)),
                }
            }
            Form::Handle(_) | Form::Address => quote!(Type::Address),
            Form::Uuid => quote!(Type::Uuid),
            Form::Chars(len) => {
                let len = index(*len);
                quote!(Type::Chars(#len))
            }
            Form::Array(element, len) => {
                let (element, len) = (self.description(element), index(*len));
                quote!(Type::Array(&#element, #len))
            }
            Form::Record(name) => {
                let name = ident(name);
                quote!(Type::Record(&layouts::#name))
            }
            Form::Text => quote!(Type::Text),
            Form::Document => quote!(Type::Document),
            Form::List(element) => {
                let element = self.description(element);
                quote!(Type::List(&#element))
            }
            Form::TextPointers => quote!(Type::TextPointers),
            Form::Buffers => quote!(Type::Buffers),
        }
    }

    /// The Rust type of a value. Expects `values` in scope; handles stay pointers.
    pub(super) fn rust_type(&self, form: &Form) -> TokenStream {
        match form {
            Form::Bool => quote!(bool),
            Form::Number(number) => rust_number(number),
            Form::Version => quote!(values::Version),
            Form::Group(name, GroupKind::Properties) => {
                rust_number(self.forms.groups[name.as_str()].base)
            }
            Form::Group(name, _) | Form::Record(name) => {
                let name = ident(&naming::type_name(name));
                quote!(values::#name)
            }
            Form::Handle(_) | Form::Address => quote!(*mut std::ffi::c_void),
            Form::Uuid => quote!(values::Uuid),
            Form::Chars(_) | Form::Text | Form::Document => quote!(String),
            Form::Array(element, len) => {
                let (element, len) = (self.rust_type(element), index(*len));
                quote!([#element; #len])
            }
            Form::List(element) => {
                let element = self.rust_type(element);
                quote!(Vec<#element>)
            }
            Form::TextPointers => quote!(Vec<String>),
            Form::Buffers => quote!(Vec<Vec<u8>>),
        }
    }
}

fn rust_number(number: &Primitive) -> TokenStream {
    let name = primitive(number);
    if number.rust.starts_with("c_") { quote!(std::ffi::#name) } else { name }
}
