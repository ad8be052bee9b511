//! Writes patterns as data, which the twin tests values against.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Lit, Member, Pat, RangeLimits, Result};

use crate::errors::unsupported;
use crate::function::Twin;

/// A macro cannot resolve names, so it goes by Rust's conventions: a constant starts with a capital.
pub(crate) fn is_capitalised(name: &Ident) -> bool {
    name.unraw().to_string().starts_with(char::is_uppercase)
}

pub(crate) fn member_name(member: &Member) -> String {
    match member {
        Member::Named(name) => name.unraw().to_string(),
        Member::Unnamed(index) => index.index.to_string(),
    }
}

/// Returns a pattern's data, and adds the names that it binds to `bound`. Only a pattern that
/// `can_fail` can name a constant.
fn describe(pattern: &Pat, can_fail: bool, bound: &mut Vec<Ident>) -> Result<TokenStream> {
    let exactly =
        |value: &dyn ToTokens| quote!(Range(Some((#value) as i128), Some((#value) as i128)));
    let mut parts = |parts: &mut dyn Iterator<Item = (String, &Pat)>| {
        let described = parts
            .map(|(name, part)| describe(part, can_fail, bound).map(|part| quote!((#name, #part))));
        described.collect::<Result<Vec<_>>>().map(|all| quote!(Parts(&[#(#all),*])))
    };
    let variant = match pattern {
        Pat::Paren(inner) => return describe(&inner.pat, can_fail, bound),
        Pat::Type(typed) => return describe(&typed.pat, can_fail, bound),
        Pat::Wild(_) => quote!(Any),
        Pat::Ident(name) if name.by_ref.is_some() => {
            return unsupported(name, "`ref`", "borrow the value with `&` instead");
        }
        Pat::Ident(name) if name.ident == "None" => quote!(Flagged(false, &__lang::Pattern::Any)),
        Pat::Ident(name) if can_fail && is_capitalised(&name.ident) => {
            exactly(&quote!(__lang::whole_number(#name)))
        }
        Pat::Ident(name) => {
            bound.push(name.ident.clone());
            let (label, is_mutable) = (name.ident.unraw().to_string(), name.mutability.is_some());
            let inner =
                name.subpat.as_ref().map_or(Ok(quote!(__lang::Pattern::Any)), |(_, inner)| {
                    describe(inner, can_fail, bound)
                })?;
            quote!(Bind(#label, #is_mutable, &#inner))
        }
        Pat::Lit(literal) => exactly(&number(&syn::Expr::Lit(literal.clone()))?),
        Pat::Path(path) => exactly(&number(&syn::Expr::Path(path.clone()))?),
        Pat::Range(range) => {
            let before = i128::from(matches!(range.limits, RangeLimits::HalfOpen(_)));
            let [start, end] =
                [(&range.start, 0), (&range.end, before)].map(|(bound, less)| match bound {
                    Some(bound) => {
                        number(bound).map(|bound| quote!(Some((#bound) as i128 - #less)))
                    }
                    None => Ok(quote!(None)),
                });
            let (start, end) = (start?, end?);
            if range.start.is_none() && range.end.is_none() {
                quote!(Any)
            } else {
                quote!(Range(#start, #end))
            }
        }
        Pat::Reference(reference) => {
            describe(&reference.pat, can_fail, bound).map(|inner| quote!(Deref(&#inner)))?
        }
        Pat::Tuple(syn::PatTuple { elems, .. }) | Pat::Slice(syn::PatSlice { elems, .. }) => {
            parts(&mut elems.iter().enumerate().map(|(index, part)| (index.to_string(), part)))?
        }
        Pat::Struct(record) => {
            parts(&mut record.fields.iter().map(|field| (member_name(&field.member), &*field.pat)))?
        }
        Pat::TupleStruct(variant)
            if variant.elems.len() == 1
                && ["Some", "Ok", "Err"].iter().any(|name| variant.path.is_ident(name)) =>
        {
            let (flag, inner) =
                (!variant.path.is_ident("Err"), describe(&variant.elems[0], can_fail, bound)?);
            quote!(Flagged(#flag, &#inner))
        }
        Pat::Or(or) => {
            let mut inner = Vec::new();
            let cases = or
                .cases
                .iter()
                .map(|case| describe(case, can_fail, &mut inner))
                .collect::<Result<Vec<_>>>()?;
            inner.first().map_or(Ok(()), |name| {
                unsupported(name, "a binding in an alternative", "give each alternative an arm")
            })?;
            quote!(Or(&[#(#cases),*]))
        }
        Pat::Rest(_) => return unsupported(pattern, "`..` here", "write `_` for each part"),
        _ => {
            return unsupported(
                pattern,
                "this pattern",
                "match integers, `bool`s, tuples, arrays, structs or `Option`s",
            );
        }
    };
    Ok(quote!(__lang::Pattern::#variant))
}

/// Returns an integer in a pattern, in a form that converts to `i128` without changing.
fn number(value: &syn::Expr) -> Result<TokenStream> {
    match value {
        syn::Expr::Lit(literal)
            if matches!(literal.lit, Lit::Int(_) | Lit::Bool(_) | Lit::Byte(_)) =>
        {
            Ok(quote!(#literal))
        }
        syn::Expr::Unary(negated) => number(&negated.expr).map(|number| quote!(-(#number as i128))),
        syn::Expr::Path(path) => Ok(quote_spanned!(path.span()=> __lang::whole_number(#path))),
        _ => unsupported(value, "this pattern", "match integers, and compare floats in a guard"),
    }
}

impl Twin {
    /// Returns whether the value in the variable `value` matches.
    pub(crate) fn test(&mut self, pattern: &Pat, value: &Ident) -> Result<TokenStream> {
        let data = describe(pattern, true, &mut Vec::new())?;
        Ok(quote_spanned!(pattern.span()=> __lang::matches(#value, &#data)))
    }

    /// Returns the statements that bind a pattern's names to the parts of the variable `value`.
    pub(crate) fn bind(&mut self, pattern: &Pat, value: &Ident) -> Result<TokenStream> {
        self.bindings(pattern, true, value)
    }

    /// Like [`bind`](Self::bind), for a pattern that always matches, in which `N` is a variable too.
    pub(crate) fn declare(&mut self, pattern: &Pat, value: &Ident) -> Result<TokenStream> {
        self.bindings(pattern, false, value)
    }

    fn bindings(&mut self, pattern: &Pat, can_fail: bool, value: &Ident) -> Result<TokenStream> {
        let mut bound = Vec::new();
        let (data, span, rest) =
            (describe(pattern, can_fail, &mut bound)?, pattern.span(), self.temporary());
        let statements = match pattern {
            Pat::Type(syn::PatType { pat, ty, .. }) => {
                let inner = self.bindings(pat, can_fail, value)?;
                return Ok(quote_spanned!(span=> let #value: __lang::Expr<#ty> = #value; #inner));
            }
            Pat::Ident(syn::PatIdent { ident, mutability, subpat: None, .. })
                if !bound.is_empty() =>
            {
                let (label, is_mutable) = (ident.unraw().to_string(), mutability.is_some());
                quote_spanned!(span=> let #ident = #value.__let(#label, #is_mutable);)
            }
            Pat::Wild(_) => quote!(),
            _ => {
                let nested = bound.iter().rfold(quote!(()), |rest, name| quote!((#name, #rest)));
                quote_spanned! {span=>
                    let #rest = __lang::bindings(#value, &#data, |#rest| match #rest { #pattern => #nested, _ => loop {} });
                    #(let (#bound, #rest) = __lang::pair(#rest);)*
                }
            }
        };
        self.locals.extend(bound.iter().map(|name| (name.to_string(), false)));
        Ok(statements)
    }
}
