//! Writes a kernel's `launch` and `with`, whose arguments follow from the types of its parameters.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{
    GenericArgument, GenericParam, ItemFn, Pat, PatType, PathArguments, Result, ReturnType, Type,
};

use crate::errors::unsupported;

/// How one parameter is declared and given.
struct Parameter {
    /// The method of `Parameter` that declares it.
    kind: &'static str,
    /// The type of its argument, and the method of `Launch` that takes that.
    argument: Option<(TokenStream, &'static str)>,
}

/// Returns the last name in a type's path, and its arguments that are not lifetimes.
fn named(ty: &Type) -> (String, Vec<&GenericArgument>) {
    let last = match ty {
        Type::Group(group) => return named(&group.elem),
        Type::Path(path) => path.path.segments.last(),
        _ => None,
    };
    let arguments = last.into_iter().flat_map(|last| match &last.arguments {
        PathArguments::AngleBracketed(list) => Vec::from_iter(&list.args),
        _ => Vec::new(),
    });
    (
        last.map(|last| last.ident.to_string()).unwrap_or_default(),
        arguments.filter(|argument| !matches!(argument, GenericArgument::Lifetime(_))).collect(),
    )
}

fn classify(lang: &TokenStream, ty: &Type, is_first: bool) -> Result<Parameter> {
    let input =
        |element: &dyn quote::ToTokens| (quote!(impl #lang::Input<'launch, #element>), "add_input");
    let output = |element: &dyn quote::ToTokens| {
        (quote!(impl #lang::Output<'launch, #element>), "add_output")
    };
    let image =
        quote!(#lang::cl_safe::Image<impl #lang::Extents, impl ::core::marker::Sized + 'static>);
    let (target, is_mutable) = match ty {
        Type::Group(group) => return classify(lang, &group.elem, is_first),
        Type::Reference(reference) => (&*reference.elem, Some(reference.mutability.is_some())),
        _ => (ty, None),
    };
    let (name, arguments) = named(target);
    let (kind, argument) = match (is_mutable, target, &*name, &arguments[..]) {
        (None, _, "Item", _) if is_first => return Ok(Parameter { kind: "item", argument: None }),
        (None, _, "Group", [_, _]) if is_first => {
            return Ok(Parameter { kind: "group", argument: None });
        }
        (None, _, "Item", [] | [_]) | (None, _, "Group", [_, _]) => {
            return unsupported(ty, "this here", "make it the first parameter");
        }
        (None, _, "Tile", [element, ..]) => ("tile", output(element)),
        (None, _, "Sampler", []) => ("sampler", (quote!(#ty), "add_sampler")),
        (None, ..) => ("value", (quote!(#ty), "add_value")),
        (Some(false), Type::Slice(slice), ..) if named(&slice.elem).0.starts_with("Atomic") => {
            let atomic = &slice.elem;
            ("atomics", output(&quote!(<#atomic as #lang::Atomic>::Number)))
        }
        (Some(false), Type::Slice(slice), ..) => ("slice", input(&slice.elem)),
        (Some(true), Type::Slice(slice), ..) => ("row", output(&slice.elem)),
        (Some(false), _, "Grid", [element, axes]) => (
            "grid",
            (
                quote!(#lang::Shaped<impl ::core::convert::Into<#lang::View<'launch, #element>>, #axes>),
                "add_input",
            ),
        ),
        (Some(false), _, "Append", [element]) => {
            ("list", (quote!(&'launch mut #lang::List<#element>), "add_list"))
        }
        (Some(false), _, "Image", [_, ..]) => ("image", (quote!(&'launch #image), "add_image")),
        (Some(true), _, "Pixel", [_]) => ("pixel", (quote!(&'launch mut #image), "add_pixel")),
        (Some(true), _, "Grid" | "Image" | "Append" | "Tile", [_, ..]) => {
            return unsupported(
                ty,
                "this type with `&mut`",
                "a work item writes only its own `&mut T`, `&mut [T]` or `&mut Pixel`, and a group its `Tile`",
            );
        }
        (Some(_), ..) if name.starts_with("Atomic") => {
            return unsupported(ty, "one atomic", "take a slice of them, with `&`");
        }
        (Some(false), ..) => ("element", input(target)),
        (Some(true), ..) => ("element_mut", output(target)),
    };
    Ok(Parameter { kind, argument: Some(argument) })
}

pub(crate) fn methods(
    lang: &TokenStream,
    function: &ItemFn,
    parameters: &[&PatType],
) -> Result<TokenStream> {
    let ItemFn { vis, sig, .. } = function;
    if let ReturnType::Type(_, ty) = &sig.output {
        return unsupported(ty, "a result", "write it to a `&mut` parameter");
    } else if let Some(lifetime) = sig.generics.lifetimes().next() {
        return unsupported(lifetime, "named lifetimes", "leave them out");
    }
    let [queue, size, launch] =
        ["queue", "size", "launch"].map(|name| Ident::new(name, Span::mixed_site()));
    let (mut declarations, mut names, mut types, mut additions) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let (mut is_sized, mut start) = (false, quote!(let _ = #lang::Parameter("").item::<1>();));
    for (index, parameter) in parameters.iter().enumerate() {
        let name = if let Pat::Ident(pattern) = &*parameter.pat {
            pattern.ident.clone()
        } else {
            format_ident!("argument_{index}")
        };
        let (Parameter { kind, argument }, label) =
            (classify(lang, &parameter.ty, index == 0)?, name.unraw().to_string());
        is_sized |= matches!(kind, "element" | "element_mut" | "row" | "tile" | "pixel");
        let kind = Ident::new(kind, parameter.ty.span());
        declarations.push(quote_spanned!(parameter.ty.span()=> #lang::Parameter(#label).#kind()));
        let Some((ty, method)) = argument else {
            start = quote!();
            continue;
        };
        additions.push(match (method, Ident::new(method, parameter.ty.span())) {
            ("add_list", _) => quote!(#name.add_to(&mut #launch);),
            ("add_value", method) => quote!(#launch.#method(&#name);),
            (_, method) => quote!(#launch.#method(#name);),
        });
        names.push(name);
        types.push(ty);
    }
    let shape = if is_sized {
        quote!(::core::option::Option::None)
    } else {
        quote!(::core::option::Option::Some(#lang::Size::into_shape(#size)))
    };
    if !is_sized {
        names.insert(0, size);
        types.insert(0, quote!(impl #lang::Size));
    }
    let (generics, bounds, label) =
        (&sig.generics.params, &sig.generics.where_clause, sig.ident.unraw().to_string());
    let arguments = generics.iter().filter_map(|generic| match generic {
        GenericParam::Type(ty) => Some(&ty.ident),
        GenericParam::Const(constant) => Some(&constant.ident),
        GenericParam::Lifetime(_) => None,
    });
    let arguments = quote!(::<#(#arguments),*>);
    // A `Launch` is large, and returning it from `with` would take a tenth of a launch's time.
    let make = quote! {
        let mut #launch = #lang::Launch::new(#label, Self::__record #arguments, #shape);
        #(#additions)*
    };
    Ok(quote! {
        fn __record<#generics>() #bounds {
            #start
            let _ = Self::__twin #arguments(#(#declarations),*);
        }

        /// Queues the kernel with these arguments, and does not wait for it.
        ///
        /// # Errors
        ///
        /// Fails as `cl_kernel::Launch::launch` does.
        #[inline]
        #vis fn launch<'launch, #generics>(#queue: &#lang::Queue, #(#names: #types),*) -> #lang::Result<()> #bounds {
            #make
            #launch.launch(#queue)
        }

        /// Returns the kernel with these arguments, to launch it with options or to print it.
        #[inline]
        #vis fn with<'launch, #generics>(#(#names: #types),*) -> #lang::Launch<'launch> #bounds {
            #make
            #launch
        }
    })
}
