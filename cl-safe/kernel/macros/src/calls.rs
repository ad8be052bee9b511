//! Writes the twins of calls: of functions, of methods and of macros.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{
    Expr, ExprCall, ExprClosure, ExprMethodCall, ExprPath, Lit, Pat, Result, Token, parse_quote,
    parse_quote_spanned,
};

use crate::control::{is_panic, unit};
use crate::errors::{advice, unsupported};
use crate::expressions::bare;
use crate::function::Twin;
use crate::patterns::is_capitalised;

/// The methods and the associated functions that `Expr` has for twins.
const METHODS: &str = include_str!("methods.txt");
const NUMBERS: &str = "u8 u16 u32 u64 usize i8 i16 i32 i64 isize f16 f32 f64 bool";

/// Returns the name that a method has in the twin.
fn method(name: &Ident) -> Result<Ident> {
    match &*name.to_string() {
        "new" | "rotate_left" => Ok(format_ident!("__{name}", span = name.span())),
        "cloned" => Ok(Ident::new("copied", name.span())),
        text if METHODS.split_whitespace().any(|known| known == text) => Ok(name.clone()),
        text => unsupported(name, &format!("`{text}`"), advice(text)),
    }
}

/// Whether the type of an argument comes from its parameter, so that there is nothing to coerce.
fn is_inferred(argument: &Expr) -> bool {
    match bare(argument) {
        Expr::MethodCall(call) => ["into", "sum", "cast"].iter().any(|name| call.method == name),
        Expr::Call(call) => call.args.is_empty(),
        _ => false,
    }
}

/// Writes a method in terms of others that kernels have.
fn rewritten(call: &ExprMethodCall) -> Option<Expr> {
    let (receiver, span) = (&call.receiver, call.method.span());
    let [to, from] = ["to", "from"].map(|name| Ident::new(name, Span::mixed_site()));
    Some(match (&*call.method.to_string(), bare(call.args.first()?)) {
        ("for_each", Expr::Closure(ExprClosure { capture, inputs, body, .. })) => {
            parse_quote_spanned!(span=> #receiver.fold((), #capture |_, #inputs| #body))
        }
        ("for_each", function) => {
            parse_quote_spanned!(span=> #receiver.fold((), |_, #to| #function(#to)))
        }
        ("copy_from_slice", source) => parse_quote_spanned!(span=> {
            let (#to, #from) = (&mut #receiver[..], &(#source)[..]);
            assert!(#to.len() == #from.len(), "the slices of `copy_from_slice` differ in length");
            for (#to, #from) in #to.iter_mut().zip(#from) {
                *#to = *#from;
            }
        }),
        _ => return None,
    })
}

impl Twin {
    /// Returns the function that stands for `path` in the twin.
    fn function(&mut self, path: &ExprPath) -> Result<TokenStream> {
        let (mut owner, span) = (path.path.clone(), path.span());
        let Some(last) = owner.segments.pop() else {
            return unsupported(path, "this call", "name a function");
        };
        let (name, arguments) = (&last.ident, &last.arguments);
        owner.segments.pop_punct();
        let outer = owner.segments.last().map(|outer| outer.ident.clone());
        let is_in = |module: &str| outer.as_ref().is_some_and(|outer| outer == module);
        let ty = match (&path.qself, &outer) {
            (Some(own), _) => Some(&own.ty).map(|ty| quote!(#ty)),
            (_, Some(outer))
                if outer == "Vector"
                    && owner.segments.last().is_some_and(|last| last.arguments.is_none()) =>
            {
                Some(quote!(#owner<_, _>))
            }
            (_, Some(outer)) => (is_capitalised(outer)
                || NUMBERS.split(' ').any(|number| outer == number))
            .then(|| quote!(#owner)),
            _ => None,
        };
        Ok(match (ty, &*name.to_string()) {
            (_, "Some") => quote_spanned!(span=> __lang::some),
            _ if is_capitalised(name) => {
                return unsupported(
                    path,
                    "this enum or tuple struct",
                    "use a tuple, an `Option` or a struct with named fields",
                );
            }
            (Some(ty), "from") => quote_spanned!(span=> __lang::convert::<_, #ty>),
            (Some(ty), _) => method(name)
                .map(|name| quote_spanned!(span=> __lang::Expr::<#ty>::#name #arguments))?,
            (None, "min" | "max") if is_in("cmp") => quote_spanned!(span=> __lang::Expr::#name),
            (None, "swap") if is_in("mem") => quote_spanned!(span=> __lang::swap),
            (None, "from_fn") if is_in("array") => quote_spanned!(span=> __lang::Expr::from_fn),
            _ if outer.is_none() && self.function.as_ref() == Some(name) => {
                return unsupported(path, "recursion", "write a loop");
            }
            _ => {
                let (leading, outer) = (path.path.leading_colon, owner.segments.iter());
                quote_spanned!(span=> #leading #(#outer::)* #name::__twin #arguments)
            }
        })
    }

    /// Returns an argument that the twin has as it is, and not as an expression.
    pub(crate) fn native(&mut self, argument: &Expr) -> Result<Option<TokenStream>> {
        Ok(match bare(argument) {
            Expr::Closure(closure) => Some(self.closure(closure)?),
            Expr::Lit(literal) if matches!(literal.lit, Lit::Str(_)) => Some(quote!(#literal)),
            Expr::Reference(syn::ExprReference { mutability, expr, .. }) => {
                self.native(expr)?.map(|inner| quote!(&#mutability #inner))
            }
            Expr::Path(path) => match (
                path.path.get_ident().and_then(|name| self.lookup(name)),
                path.path.segments.last().map(|last| &last.ident),
            ) {
                (Some(is_closure), _) => is_closure.then(|| quote!(#path)),
                (_, Some(name)) if name == "Relaxed" => {
                    Some(quote_spanned!(path.span()=> __lang::Relaxed(#path)))
                }
                (_, Some(name))
                    if ["SeqCst", "Acquire", "Release", "AcqRel"]
                        .iter()
                        .any(|order| name == order) =>
                {
                    return unsupported(
                        path,
                        "this ordering",
                        "use `Relaxed`; work items share nothing but atomics",
                    );
                }
                (_, Some(name))
                    if !is_capitalised(name)
                        && (!self.captures || path.path.segments.len() > 1) =>
                {
                    Some(self.function(path)?)
                }
                _ => None,
            },
            _ => None,
        })
    }

    /// Returns the arguments of a call. Where it `coerces`, a reference may change its type as in Rust.
    fn arguments(
        &mut self,
        all: &Punctuated<Expr, Token![,]>,
        coerces: bool,
    ) -> Result<Vec<TokenStream>> {
        let argument = |argument: &Expr| match self.native(argument)? {
            Some(native) => Ok(native),
            None if coerces && !is_inferred(argument) => self
                .value(argument)
                .map(|value| quote_spanned!(argument.span()=> __lang::pass(#value))),
            None => self.value(argument),
        };
        all.iter().map(argument).collect()
    }

    pub(crate) fn call(&mut self, call: &ExprCall) -> Result<TokenStream> {
        let (Expr::Path(path), span) = (bare(&call.func), call.span()) else {
            return unsupported(&call.func, "this call", "name a function");
        };
        let is_named = |names: &[&str]| {
            path.path
                .segments
                .last()
                .is_some_and(|last| names.iter().any(|name| last.ident == name))
        };
        if call.args.is_empty() && is_named(&["default", "size_of", "align_of"]) {
            return Ok(quote_spanned!(span=> __lang::constant(#call)));
        }
        // Only a vector's `new` has a twin, and it takes one array.
        if call.args.len() != 1 && path.path.segments.len() > 1 && is_named(&["new"]) {
            let advice = "write the struct's fields, or a `#[device]` function; a vector's `new` takes an array";
            return unsupported(path, "this `new`", advice);
        }
        let is_local = path.path.get_ident().is_some_and(|name| self.lookup(name).is_some());
        let function = if is_local { quote!(#path) } else { self.function(path)? };
        let arguments =
            self.arguments(&call.args, !is_local && function.to_string().contains("__twin"))?;
        Ok(quote_spanned!(span=> #function(#(#arguments),*)))
    }

    pub(crate) fn method_call(&mut self, call: &ExprMethodCall) -> Result<TokenStream> {
        let (span, generics, text) = (call.method.span(), &call.turbofish, call.method.to_string());
        match &*text {
            "into" => {
                return self
                    .value(&call.receiver)
                    .map(|value| quote_spanned!(span=> __lang::convert(#value)));
            }
            "clone" => return unsupported(&call.method, "`clone`", "every value is `Copy`"),
            "into_iter" => {
                return unsupported(&call.method, "`into_iter`", "leave it out, or use `iter`");
            }
            // Numbers and work items have methods of these names, with other arguments.
            "min" | "max" if call.args.is_empty() => {
                return unsupported(&call.method, &format!("an iterator's `{text}`"), "use `fold`");
            }
            "position" if call.args.len() == 1 => {
                return unsupported(&call.method, "an iterator's `position`", advice("find"));
            }
            "fill" | "swap" | "iter_mut" | "copy_from_slice" if self.captures => {
                self.check_target(&call.receiver)?
            }
            _ => {}
        }
        if let Some(other) = rewritten(call) {
            return self.value(&other);
        }
        let (mut receiver, name) = (self.place(&call.receiver)?, method(&call.method)?);
        if text == "dot" {
            // It takes its vector by value, which `__receiver` cannot tell from `swap` or `fill`.
            receiver = quote_spanned!(span=> #receiver.__operand());
        } else if self.is_place(&call.receiver) && !call.args.is_empty() {
            receiver = quote_spanned!(span=> #receiver.__receiver());
        }
        let arguments =
            self.arguments(&call.args, matches!(&*text, "share" | "broadcast" | "reduce"))?;
        Ok(quote_spanned!(span=> #receiver.#name #generics(#(#arguments),*)))
    }

    pub(crate) fn macro_call(&mut self, call: &syn::Macro) -> Result<TokenStream> {
        let (span, name) = (
            call.span(),
            call.path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default(),
        );
        let operands = match &*name {
            // A launch has the meaning of a release build.
            "debug_assert" | "debug_assert_eq" | "debug_assert_ne" => return Ok(unit()),
            "cfg" => return Ok(quote_spanned!(span=> __lang::constant(#call))),
            "matches" => {
                let (value, pattern, guard) = call.parse_body_with(|input: ParseStream<'_>| {
                    let (value, _, pattern): (Expr, Token![,], _) = (
                        input.parse()?,
                        input.parse()?,
                        Pat::parse_multi_with_leading_vert(input)?,
                    );
                    Ok((value, pattern, input.parse::<TokenStream>()?))
                })?;
                return self
                    .choice(&parse_quote!(match #value { #pattern #guard => true, _ => false }))
                    .map(|choice| quote!((#choice)));
            }
            "assert" => 1,
            "assert_eq" | "assert_ne" => 2,
            _ if is_panic(call) => 0,
            _ => {
                return unsupported(
                    call,
                    &format!("`{name}!`"),
                    "it has `assert!`, `assert_eq!`, `assert_ne!`, `panic!`, `unreachable!` and `matches!`",
                );
            }
        };
        let all =
            Vec::from_iter(call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)?);
        let Some((operands, rest)) = all.split_at_checked(operands) else {
            return unsupported(call, "this call", "give it its operands");
        };
        let test: Option<Expr> = match operands {
            [condition] => Some(condition.clone()),
            [left, right] if name == "assert_eq" => Some(parse_quote!((#left) == (#right))),
            [left, right] => Some(parse_quote!((#left) != (#right))),
            _ => None,
        };
        // A message is not formatted, so its arguments are not evaluated.
        let message = match (rest.first(), &test) {
            (Some(message), _) => quote!(#message),
            (None, Some(test)) => quote!(concat!("assertion failed: ", stringify!(#test))),
            (None, None) => quote!(concat!("it has come to `", #name, "!`")),
        };
        Ok(match test.map(|test| self.value(&test)).transpose()? {
            Some(test) => quote_spanned!(span=> __lang::check(#test, #message)),
            None => quote_spanned!(span=> ({ __lang::fail(#message); __lang::never() })),
        })
    }
}
