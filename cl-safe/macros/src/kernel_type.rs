//! `derive(KernelType)`: checks that a struct is laid out as OpenCL C would lay it out.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{DeriveInput, Error, Result};

use crate::fields;

pub(crate) fn expand(input: &DeriveInput, library: &TokenStream) -> Result<TokenStream> {
    let name = &input.ident;
    check_representation(input)?;
    let fields = fields::map(input, "KernelType", |name, field| Ok((name, &field.ty)))?;
    if fields.is_empty() {
        return Err(Error::new(name.span(), "OpenCL C has no empty structs"));
    }
    let checks = fields.iter().map(|(field, ty)| {
        let gap = format!(
            "OpenCL C puts a gap before `{}`; fill it with a field here in Rust, or put wider fields first",
            field.unraw()
        );
        quote_spanned! {ty.span()=>
            let wanted = <#ty as #library::types::Field>::ALIGN;
            ::core::assert!(end % wanted == 0 && end == ::core::mem::offset_of!(#name, #field), #gap);
            end += ::core::mem::size_of::<#ty>();
            if wanted > align {
                align = wanted;
            }
        }
    });
    let label = name.unraw().to_string();
    let tail =
        format!("OpenCL C puts a gap at the end of `{label}`; fill it with a field here in Rust");
    // SAFETY: the checks show that the fields are plain data, with no padding around them.
    Ok(quote! {
        const _: () = {
            const __ALIGN: usize = {
                let (mut end, mut align) = (0, 1);
                #(#checks)*
                ::core::assert!(end % align == 0 && end == ::core::mem::size_of::<#name>(), #tail);
                align
            };

            #[automatically_derived]
            unsafe impl #library::bytemuck::Zeroable for #name {}
            #[automatically_derived]
            unsafe impl #library::bytemuck::Pod for #name {}
            #[automatically_derived]
            impl #library::KernelType for #name {
                const NAME: &'static str = #label;
                const ALIGN: usize = __ALIGN;
            }
            let _ = __ALIGN;
        };
    })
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
