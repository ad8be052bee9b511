//! Writes the twin of a function or a closure, and keeps the names that are in scope meanwhile.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::{
    ExprClosure, FnArg, ItemFn, Pat, PathArguments, Result, ReturnType, Type, TypeParamBound,
};

use crate::errors::unsupported;

/// What `break`, `continue` or `return` can leave.
pub(crate) struct Label {
    pub(crate) kind: LabelKind,
    pub(crate) name: Option<String>,
    /// The twin's variable for it.
    pub(crate) variable: Ident,
    pub(crate) is_left: bool,
}

#[derive(PartialEq, Eq)]
pub(crate) enum LabelKind {
    Function,
    Loop,
    Block,
}

#[derive(Default)]
pub(crate) struct Twin {
    /// Each local name, and whether it is a closure, which the twin has as a plain closure too.
    pub(crate) locals: Vec<(String, bool)>,
    pub(crate) labels: Vec<Label>,
    temporaries: usize,
    /// Whether an unknown name is a variable from outside, and not a function.
    pub(crate) captures: bool,
    pub(crate) function: Option<Ident>,
}

/// Finds a `#[cfg]`, which the twin would leave out while it kept the code below that.
struct Conditions(Result<()>);

impl Visit<'_> for Conditions {
    fn visit_attribute(&mut self, attribute: &syn::Attribute) {
        if attribute.path().is_ident("cfg") && self.0.is_ok() {
            self.0 = unsupported(attribute, "`#[cfg]` inside it", "use `if cfg!(…)`");
        }
    }

    // The twin has each item as it is.
    fn visit_item(&mut self, _: &syn::Item) {}
}

fn refuse_conditions(visit: impl FnOnce(&mut Conditions)) -> Result<()> {
    let mut conditions = Conditions(Ok(()));
    visit(&mut conditions);
    conditions.0
}

impl Twin {
    pub(crate) fn temporary(&mut self) -> Ident {
        self.temporaries += 1;
        format_ident!("t{}", self.temporaries, span = Span::mixed_site())
    }

    /// Runs `inner`, and then forgets the names that it has added.
    pub(crate) fn scoped<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = self.locals.len();
        let result = inner(self);
        self.locals.truncate(outer);
        result
    }

    /// Runs `inner` inside a new label. Also returns that label's variable, and whether it is ever left.
    pub(crate) fn labelled<T>(
        &mut self,
        kind: LabelKind,
        name: Option<&syn::Label>,
        inner: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(T, Ident, bool)> {
        let (name, variable) = (name.map(|label| label.name.to_string()), self.temporary());
        self.labels.push(Label { kind, name, variable: variable.clone(), is_left: false });
        let result = self.scoped(inner);
        let is_left = self.labels.pop().is_some_and(|label| label.is_left);
        Ok((result?, variable, is_left))
    }

    /// Writes the body of a function or a closure, whose parameters are in the variables `given`.
    fn body(
        &mut self,
        parameters: &[&Pat],
        given: &[Ident],
        body: impl FnOnce(&mut Self) -> Result<TokenStream>,
    ) -> Result<TokenStream> {
        let (body, label, is_left) = self.labelled(LabelKind::Function, None, |twin| {
            let bindings =
                parameters.iter().zip(given).map(|(pattern, given)| twin.declare(pattern, given));
            let (bindings, body) = (bindings.collect::<Result<Vec<_>>>()?, body(twin)?);
            Ok(quote!({ #(#bindings)* #body }))
        })?;
        Ok(if is_left {
            quote!({ let #label = __lang::Label::begin_block(); #label.end_with(#body) })
        } else {
            body
        })
    }

    /// Returns the variables of a closure's parameters, and its body.
    fn closure_body(&mut self, closure: &ExprClosure) -> Result<(Vec<Ident>, TokenStream)> {
        let given = Vec::from_iter(closure.inputs.iter().map(|_| self.temporary()));
        let body =
            self.body(&Vec::from_iter(&closure.inputs), &given, |twin| twin.value(&closure.body))?;
        let result =
            if let ReturnType::Type(_, ty) = &closure.output { quote!(#ty) } else { quote!(_) };
        Ok((given, quote!({ let result: __lang::Expr<#result> = #body; result })))
    }

    pub(crate) fn closure(&mut self, closure: &ExprClosure) -> Result<TokenStream> {
        // A twin's variable is the memory itself, so `move` would not copy it.
        if let Some(keyword) = &closure.capture {
            return unsupported(keyword, "`move`", "leave it out");
        }
        let (given, body) = self.closure_body(closure)?;
        Ok(quote_spanned!(closure.span()=> |#(#given: __lang::Expr<_>),*| #body))
    }
}

pub(crate) fn outer_closure(lang: &TokenStream, closure: &ExprClosure) -> Result<TokenStream> {
    refuse_conditions(|search| search.visit_expr_closure(closure))?;
    let ((given, body), capture) =
        (Twin { captures: true, ..Twin::default() }.closure_body(closure)?, &closure.capture);
    let call = Ident::new("call", Span::mixed_site());
    Ok(quote! {
        #capture |#(#given),*| {
            use #lang;
            #(let #given = __lang::enter(#given);)*
            #[allow(unused, clippy::all, clippy::pedantic)]
            let #call = __lang::Call::enter().map_or_else(|failed| failed, |#call| #call.leave(#body));
            __lang::unpack(#call)
        }
    })
}

/// Returns the twin's type for `impl Fn(…)`, or `None` for any other type.
fn closure_type(lang: &TokenStream, ty: &Type) -> Option<TokenStream> {
    let Type::ImplTrait(bounds) = ty else { return None };
    let Some(TypeParamBound::Trait(bound)) = bounds.bounds.first() else { return None };
    let syn::PathSegment { ident, arguments: PathArguments::Parenthesized(signature) } =
        bound.path.segments.last()?
    else {
        return None;
    };
    let (inputs, result) = (signature.inputs.iter(), result_type(&signature.output));
    Some(quote!(impl #ident(#(#lang::Expr<#inputs>),*) -> #lang::Expr<#result>))
}

fn result_type(output: &ReturnType) -> TokenStream {
    if let ReturnType::Type(_, ty) = output { ty.to_token_stream() } else { quote!(()) }
}

pub(crate) fn expand(
    lang: &TokenStream,
    function: &ItemFn,
    is_kernel: bool,
) -> Result<TokenStream> {
    let ItemFn { vis, sig, block, .. } = function;
    let (name, generics, bounds, result) =
        (&sig.ident, &sig.generics, &sig.generics.where_clause, result_type(&sig.output));
    let mut twin = Twin { function: Some(name.clone()), ..Twin::default() };
    let (mut declared, mut patterns, mut given, mut all) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for input in &sig.inputs {
        let FnArg::Typed(parameter) = input else {
            return unsupported(input, "methods", "write a function");
        };
        match (closure_type(lang, &parameter.ty), &*parameter.pat, &parameter.ty) {
            (Some(ty), Pat::Ident(pattern), _) => {
                twin.locals.push((pattern.ident.to_string(), true));
                declared.push(quote!(#pattern: #ty));
            }
            (_, pattern, ty) => {
                let variable = twin.temporary();
                declared.push(quote!(#variable: #lang::Expr<#ty>));
                patterns.push(pattern);
                given.push(variable);
            }
        }
        all.push(parameter);
    }
    // After an error the twin is still there, so that its callers add no errors of their own.
    let body = refuse_conditions(|search| search.visit_block(block))
        .and_then(|()| twin.body(&patterns, &given, |twin| twin.block(block)));
    let body = body.unwrap_or_else(|error| {
        let error = error.into_compile_error();
        quote!({ #error loop {} })
    });
    let (launch, documentation) = match is_kernel {
        true => (
            crate::launch::methods(lang, function, &all)?,
            quote!(#[doc = concat!("Launches the kernel `", stringify!(#name), "`.")]),
        ),
        false => (quote!(), quote!(#[doc(hidden)])),
    };
    let (call, conditions) = (
        Ident::new("call", Span::mixed_site()),
        function.attrs.iter().filter(|attribute| attribute.path().is_ident("cfg")),
    );
    let conditions = quote!(#(#conditions)*);
    Ok(quote! {
        #conditions
        #documentation
        #[allow(non_camel_case_types, dead_code, missing_debug_implementations, missing_copy_implementations)]
        #vis enum #name {}

        #conditions
        #[allow(unused, non_snake_case, unreachable_pub, overflowing_literals, clippy::all, clippy::pedantic)]
        impl #name {
            #[doc(hidden)]
            #vis fn __twin #generics(#(#declared),*) -> #lang::Expr<#result> #bounds {
                use #lang;
                match __lang::Call::enter() {
                    ::core::result::Result::Ok(#call) => #call.leave::<#result>(#body),
                    ::core::result::Result::Err(#call) => #call,
                }
            }

            #launch
        }
    })
}
