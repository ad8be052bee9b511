//! `derive(KernelType)`: checks that a struct is laid out as OpenCL C would lay it out.
//!
//! Code can use a `Pod` without evaluating any constant of it, so a check that depends on a type
//! parameter might never run. Every check for gaps is therefore of a type without parameters.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{DeriveInput, Error, Expr, Ident, Result, Token, Type, TypeArray, TypePath};

use crate::fields;
use crate::uniform::Uniform;

pub(crate) fn expand(input: &DeriveInput, library: &TokenStream) -> Result<TokenStream> {
    let name = &input.ident;
    check_representation(input)?;
    let fields = fields::map(input, "KernelType", |name, field| Ok((name, &field.ty)))?;
    if fields.is_empty() {
        return Err(Error::new(name.span(), "OpenCL C has no empty structs"));
    }
    let derive = Derive { input, fields: &fields, library };
    let listed = listed_instantiations(input)?;
    if !listed.is_empty() {
        Ok(listed.iter().map(|ty| derive.for_one_type(&quote!(#ty), Some(ty.span()))).collect())
    } else if input.generics.params.is_empty() {
        Ok(derive.for_one_type(&quote!(#name), None))
    } else {
        derive.for_every_instantiation()
    }
}

struct Derive<'a> {
    input: &'a DeriveInput,
    fields: &'a [(&'a Ident, &'a Type)],
    library: &'a TokenStream,
}

impl Derive<'_> {
    fn for_one_type(&self, ty: &TokenStream, listed_at: Option<Span>) -> TokenStream {
        let check = self.check(ty, listed_at);
        let implementation = self.implementation(&quote!(), ty, &quote!(), &quote!(__ALIGN));
        quote! {
            const _: () = {
                const __ALIGN: usize = #check;
                #implementation
                let _ = __ALIGN;
            };
        }
    }

    fn for_every_instantiation(&self) -> Result<TokenStream> {
        let Self { input: DeriveInput { ident: name, generics, .. }, fields, library } = self;
        let Some(uniform) = Uniform::of(generics, fields, library) else {
            let message = format!(
                "whether `{name}` has gaps depends on its parameters; list the types that you use, \
                 as in `#[kernel_type({name}<…>, {name}<…>)]`"
            );
            return Err(Error::new_spanned(generics, message));
        };
        let Uniform { unit, bound, field_types, sample } = uniform;
        let (parameters, arguments, own_bounds) = generics.split_for_impl();
        let own_bounds = own_bounds.into_iter().flat_map(|clause| &clause.predicates);
        let (parameters, ty) = (quote!(#parameters), quote!(#name #arguments));
        let bounds =
            quote!(where #(#own_bounds,)* #unit: #bound, #ty: ::core::marker::Copy + 'static);

        let names: Vec<_> = fields.iter().map(|(name, _)| name).collect();
        let sample = sample.map(|types| {
            let check = self.check(&quote!(__Sample), None);
            quote! {
                #[repr(C)]
                struct __Sample { #(#names: #types),* }
                let _: usize = #check;
            }
        });
        let alignments = names.iter().map(|field| {
            quote! {
                let wanted = #library::types::Field::of(|whole: &Self| &whole.#field)
                    .alignment(|field| field.element());
                if wanted > align {
                    align = wanted;
                }
            }
        });
        let align = quote!({ let mut align = 1; #(#alignments)* align });
        let implementation = self.implementation(&parameters, &ty, &bounds, &align);
        Ok(quote! {
            const _: () = {
                #sample
                #implementation
                // A name such as `Vector` can mean anything, so the compiler confirms each type.
                #[allow(dead_code)]
                fn __field_types #parameters(whole: &mut #ty) #bounds {
                    #(let _: *mut #field_types = &raw mut whole.#names;)*
                }
            };
        })
    }

    /// A constant expression that gives the alignment of `ty`, or fails if it has a gap.
    fn check(&self, ty: &TokenStream, listed_at: Option<Span>) -> TokenStream {
        let library = self.library;
        let steps = self.fields.iter().map(|(name, field_type)| {
            let gap = format!(
                "OpenCL C puts a gap before `{}`; fill it with a field here in Rust, or put wider fields first",
                name.unraw()
            );
            let span = Span::call_site().located_at(listed_at.unwrap_or(field_type.span()));
            quote_spanned! {span=>
                let field = #library::types::Field::of(|whole: &#ty| &whole.#name);
                let wanted = field.alignment(|field| field.element());
                ::core::assert!(end % wanted == 0 && end == ::core::mem::offset_of!(#ty, #name), #gap);
                end += field.size();
                if wanted > align {
                    align = wanted;
                }
            }
        });
        let gap = format!(
            "OpenCL C puts a gap at the end of `{}`; fill it with a field here in Rust",
            self.input.ident.unraw()
        );
        let span = Span::call_site().located_at(listed_at.unwrap_or(Span::call_site()));
        let last = quote_spanned! {span=>
            ::core::assert!(end % align == 0 && end == ::core::mem::size_of::<#ty>(), #gap);
        };
        quote!({
            let (mut end, mut align) = (0, 1);
            #(#steps)*
            #last
            align
        })
    }

    fn implementation(
        &self,
        parameters: &TokenStream,
        ty: &TokenStream,
        bounds: &TokenStream,
        align: &TokenStream,
    ) -> TokenStream {
        let (library, label) = (self.library, self.input.ident.unraw().to_string());
        let members = self.fields.iter().map(|(name, ty)| {
            let (label, lengths) = (name.unraw().to_string(), array_lengths(ty));
            // In the same place as the check, so that the compiler reports a wrong field once.
            quote_spanned! {Span::call_site().located_at(ty.span())=>
                #library::types::Field::of(|whole: &Self| &whole.#name).member(
                    |field| field.element(),
                    #label,
                    ::core::mem::offset_of!(Self, #name),
                    &[#(#lengths),*],
                )
            }
        });
        // SAFETY: the callers' checks show that the fields are plain data, with no padding.
        quote! {
            #[automatically_derived]
            unsafe impl #parameters #library::bytemuck::Zeroable for #ty #bounds {}
            #[automatically_derived]
            unsafe impl #parameters #library::bytemuck::Pod for #ty #bounds {}
            #[automatically_derived]
            impl #parameters #library::types::Classified for #ty #bounds {
                type Class = #library::types::PlainData;
            }
            #[automatically_derived]
            impl #parameters #library::KernelType for #ty #bounds {
                // Every kernel argument uses the name, which makes the alignment's checks run.
                const NAME: &'static str = {
                    let _ = <Self as #library::KernelType>::ALIGN;
                    #label
                };
                const ALIGN: usize = #align;

                #[inline]
                fn layout() -> #library::types::Layout {
                    #library::types::Layout::plain::<Self>().of_struct(&[#(#members),*])
                }
            }
        }
    }
}

/// The lengths of the arrays that `ty` shows, from the outside in, for as long as they are literals.
/// Any other might name a parameter that a listed instantiation does not have.
fn array_lengths(mut ty: &Type) -> Vec<&Expr> {
    let mut lengths = Vec::new();
    while let Type::Array(TypeArray { elem, len: length @ Expr::Lit(_), .. }) = ty {
        lengths.push(length);
        ty = elem;
    }
    lengths
}

/// The types in `#[kernel_type(…)]`. Another struct is refused, since its `repr` is not known.
fn listed_instantiations(input: &DeriveInput) -> Result<Vec<TypePath>> {
    let mut listed = Vec::new();
    for attribute in fields::named(&input.attrs, "kernel_type") {
        for ty in attribute.parse_args_with(Punctuated::<TypePath, Token![,]>::parse_terminated)? {
            let (path, name) = (&ty.path, &input.ident);
            let is_bare =
                ty.qself.is_none() && path.leading_colon.is_none() && path.segments.len() == 1;
            if !is_bare || path.segments[0].ident != *name {
                return Err(Error::new_spanned(ty, format!("expected `{name}<…>`")));
            }
            listed.push(ty);
        }
    }
    Ok(listed)
}

fn check_representation(input: &DeriveInput) -> Result<()> {
    let mut is_c = false;
    for attribute in fields::named(&input.attrs, "repr") {
        attribute.parse_nested_meta(|option| {
            is_c = option.path.is_ident("C");
            is_c.then_some(())
                .ok_or_else(|| option.error("a plain struct of OpenCL C has only `repr(C)`"))
        })?;
    }
    let missing = "add `#[repr(C)]`, or Rust may put the fields in another order than OpenCL C";
    is_c.then_some(()).ok_or_else(|| Error::new(input.ident.span(), missing))
}
