//! A [`Form`] as tokens: as a description for run time, and as the Rust type to read it into.

use proc_macro2::TokenStream;
use quote::quote;

use super::Emitter;
use super::tokens::{ident, index, primitive};
use crate::model::{Class, Form, GroupKind, Primitive, naming};

impl Emitter<'_> {
    /// What [`description`](Self::description) needs in scope.
    pub(super) fn description_imports(&self) -> TokenStream {
        let raw = self.raw();
        quote! {
            use std::ffi::*;
            use crate::generated::{layouts, names};
            use #raw::info::Type;
        }
    }

    /// Whether the newtype and the names of this enum or bit-field are emitted, and not `cl-raw`'s.
    pub(super) fn owns_group(&self, name: &str) -> bool {
        self.cl_raw.is_none_or(|cl_raw| self.api.is_vendors(name) || !cl_raw.groups.contains(name))
    }

    /// The same for the Rust form of a struct.
    pub(super) fn owns_record(&self, name: &str) -> bool {
        self.cl_raw.is_none_or(|cl_raw| self.api.is_vendors(name) || !cl_raw.records.contains(name))
    }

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
                    Class::Unsigned | Class::Bool | Class::Void => quote!(Type::Unsigned(#size)),
                }
            }
            Form::Version => quote!(Type::Version),
            Form::Group(name, kind) => {
                let (from, name) =
                    ((!self.owns_group(name)).then(|| quote!(cl_raw::vendor::)), ident(name));
                match kind {
                    GroupKind::Flags => quote!(Type::Flags(&#from names::#name)),
                    GroupKind::Enum | GroupKind::Properties => {
                        quote!(Type::Enum(&#from names::#name))
                    }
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
                let from = (!self.own.types.contains_key(name)).then(|| quote!(cl_raw::vendor::));
                let name = ident(name);
                quote!(Type::Record(&#from layouts::#name))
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
        let from_cl_raw = self.cl_raw.map(|_| quote!(cl_raw::));
        match form {
            Form::Bool => quote!(bool),
            Form::Number(number) => rust_number(number),
            Form::Version => quote!(#from_cl_raw values::Version),
            Form::Group(name, GroupKind::Properties) => {
                rust_number(self.forms.groups[name.as_str()].base)
            }
            Form::Group(name, _) | Form::Record(name) => {
                let is_own = if matches!(form, Form::Record(_)) {
                    self.owns_record(name)
                } else {
                    self.owns_group(name)
                };
                let (from, name) =
                    (from_cl_raw.filter(|_| !is_own), ident(&naming::type_name(name)));
                quote!(#from values::#name)
            }
            Form::Handle(_) | Form::Address => quote!(*mut std::ffi::c_void),
            Form::Uuid => quote!(#from_cl_raw values::Uuid),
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
    // Rust's `bool` is read from a `cl_bool`, which is wider than C's.
    let name = if number.class == Class::Bool { quote!(u8) } else { primitive(number) };
    if number.rust.starts_with("c_") { quote!(std::ffi::#name) } else { name }
}
