//! Emits C's types: aliases, handles, vectors, structs and the types of functions.

use proc_macro2::TokenStream;
use quote::quote;

use super::source::Module;
use super::tokens::{cfg_beta, function_part, ident, index, part};
use super::{Emitter, docs};
use crate::model::{Field, Function, Item, Shape, Ty};

impl Emitter<'_> {
    pub(super) fn types(&self) -> Module {
        let types = self.own.types.iter().filter_map(|(name, item)| {
            let part = match item.definition {
                Shape::Vector(..) => "vectors".to_owned(),
                _ => part(item),
            };
            Some((part, self.definition(name, item)?))
        });
        let functions = self.own.functions.iter().map(|(name, item)| {
            (format!("fn_{}", function_part(name, item)), self.function_types(name, item))
        });
        // The module of a part would hide a vendor's type of the same name.
        let parts = types.chain(functions).map(|(mut part, items)| {
            while self.own.types.contains_key(&part) {
                part.push('_');
            }
            (part, items)
        });
        Module::new("Types.").with_parts(&self.type_imports(), parts)
    }

    fn definition(&self, c_name: &str, item: &Item<Shape>) -> Option<TokenStream> {
        let (heading, name) = (docs::heading(c_name, item), ident(c_name));
        Some(match &item.definition {
            Shape::Implied(_) => return None,
            Shape::Alias(target) => {
                let target = self.ty(target);
                quote!(#heading pub type #name = #target;)
            }
            Shape::Aligned(target, align) => {
                let (target, align) = (self.ty(target), index(*align));
                quote! {
                    #heading
                    #[derive(Clone, Copy)]
                    #[repr(C, align(#align))]
                    pub struct #name {
                        #[doc = " The value. Rust pads it to the alignment, which C does not."]
                        pub value: #target,
                    }
                }
            }
            Shape::Opaque => {
                let heading =
                    docs::described(&format!("`{c_name}`, known only by its address."), item);
                quote! {
                    #heading
                    #[repr(C)]
                    pub struct #name {
                        _opaque: [u8; 0],
                        _foreign: std::marker::PhantomData<(*mut u8, std::marker::PhantomPinned)>,
                    }
                }
            }
            Shape::Vector(element, len) => {
                let size = self.api.primitive(element).and_then(|number| number.size).unwrap_or(1)
                    as usize;
                let (align, element, len) = (index(size * len), self.ty(element), index(*len));
                quote! {
                    #heading
                    #[derive(Clone, Copy, Debug, Default, PartialEq)]
                    #[repr(C, align(#align))]
                    pub struct #name {
                        #[doc = " The components."]
                        pub s: [#element; #len],
                    }
                }
            }
            Shape::Struct(fields) => {
                let debug = self.forms.of(&Ty::named(c_name)).map(|_| quote!(, Debug));
                let (members, overlays) =
                    (self.fields(fields), self.overlays(c_name, item, fields));
                let extensible = item.extensible.then(|| quote!(#[non_exhaustive]));
                quote!(#heading #extensible #[derive(Clone, Copy #debug)] #[repr(C)] pub struct #name { #members } #overlays)
            }
            Shape::Union(fields) => {
                let members = self.fields(fields);
                quote!(#heading #[derive(Clone, Copy)] #[repr(C)] pub union #name { #members })
            }
        })
    }

    fn fields(&self, fields: &[Field]) -> TokenStream {
        let fields = fields.iter().map(|field| {
            let doc = docs::doc(&format!("`{}`", field.ty.in_c(&field.name)));
            let (name, ty) = (ident(&field.name), self.ty(&field.ty));
            let note = field
                .overlays
                .first()
                .filter(|_| field.retired)
                .map(|new| format!("the headers now call it `{}`", new.name));
            let retired = note.map(|note| quote!(#[deprecated = #note]));
            quote!(#doc #retired pub #name: #ty,)
        });
        fields.collect()
    }

    fn overlays(&self, name: &str, item: &Item<Shape>, fields: &[Field]) -> Option<TokenStream> {
        let overlays = fields
            .iter()
            .flat_map(|field| field.overlays.iter().map(move |overlay| (field, overlay)));
        let methods: Vec<_> = overlays
            .map(|(field, overlay)| {
                let doc = docs::doc(&format!("`{}`, which shares its place with `{}`.", overlay.name, field.name));
                let (name, ty, field) = (ident(&overlay.name), self.ty(&overlay.ty), ident(&field.name));
                quote!(#doc pub const fn #name(&mut self) -> *mut #ty { (&raw mut self.#field).cast() })
            })
            .collect();
        let (cfg_beta, name) = (cfg_beta(item.beta), ident(name));
        (!methods.is_empty()).then(|| quote!(#cfg_beta impl #name { #(#methods)* }))
    }

    /// A vendor may have given the name of either alias to a struct.
    fn function_types(&self, name: &str, item: &Item<Function>) -> TokenStream {
        let function = self.function_type(&item.definition.signature);
        let plain = self.type_of_function(name, item);
        let aliases = [
            (format!("{name}_t"), format!("The type of `{name}`."), function),
            (
                format!("{name}_fn"),
                format!("A pointer to `{name}`, or null."),
                quote!(Option<#plain>),
            ),
        ];
        let free = aliases.into_iter().filter(|(alias, ..)| !self.api.is_own_type(alias));
        let aliases = free.map(|(alias, about, ty)| {
            let (alias, doc) = (ident(&alias), docs::described(&about, item));
            quote!(#doc pub type #alias = #ty;)
        });
        aliases.collect()
    }

    /// The type of a function, by its alias if it has one.
    pub(super) fn type_of_function(&self, name: &str, item: &Item<Function>) -> TokenStream {
        match format!("{name}_t") {
            alias if self.api.is_own_type(&alias) => self.function_type(&item.definition.signature),
            alias => self.type_path(&alias),
        }
    }
}
