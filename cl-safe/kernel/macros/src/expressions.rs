//! Writes the twins of places, operators and literals.

use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{BinOp, Expr, ExprBinary, Lit, RangeLimits, Result, UnOp};

use crate::control::unit;
use crate::errors::unsupported;
use crate::function::Twin;
use crate::patterns::{is_capitalised, member_name};

/// Takes off parentheses, also those that a macro has added.
pub(crate) fn bare(expression: &Expr) -> &Expr {
    match expression {
        Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Group(syn::ExprGroup { expr, .. }) => {
            bare(expr)
        }
        _ => expression,
    }
}

/// Whether the host can evaluate an expression, which also gives its literal the type that Rust does.
fn is_literal(expression: &Expr) -> bool {
    match bare(expression) {
        Expr::Lit(literal) => {
            matches!(literal.lit, Lit::Int(_) | Lit::Float(_) | Lit::Bool(_) | Lit::Byte(_))
        }
        Expr::Unary(unary) => !matches!(unary.op, UnOp::Deref(_)) && is_literal(&unary.expr),
        Expr::Cast(cast) => {
            is_literal(&cast.expr)
                || matches!(bare(&cast.expr), Expr::Lit(literal) if matches!(literal.lit, Lit::Char(_)))
        }
        _ => false,
    }
}

impl Twin {
    /// Returns whether `name` is a local closure, or `None` if it is not local.
    pub(crate) fn lookup(&self, name: &Ident) -> Option<bool> {
        self.locals.iter().rfind(|local| *name == local.0).map(|local| local.1)
    }

    /// Whether an expression names memory, which its twin does not read by itself.
    pub(crate) fn is_place(&self, expression: &Expr) -> bool {
        match bare(expression) {
            Expr::Path(path) => {
                path.path.get_ident().is_some_and(|name| self.lookup(name).is_some())
            }
            Expr::Unary(unary) => matches!(unary.op, UnOp::Deref(_)),
            Expr::Field(_) | Expr::Index(_) => true,
            _ => false,
        }
    }

    pub(crate) fn value(&mut self, expression: &Expr) -> Result<TokenStream> {
        let place = self.place(expression)?;
        Ok(if self.is_place(expression) {
            quote_spanned!(expression.span()=> #place.__read())
        } else {
            place
        })
    }

    /// Like [`value`](Self::value), without any references, as Rust's operators take them.
    fn operand(&mut self, expression: &Expr) -> Result<TokenStream> {
        let place = self.place(expression)?;
        let is_plain =
            is_literal(expression) || matches!(bare(expression), Expr::Binary(_) | Expr::Cast(_));
        Ok(if is_plain { place } else { quote_spanned!(expression.span()=> #place.__operand()) })
    }

    pub(crate) fn values<'a>(
        &mut self,
        all: impl IntoIterator<Item = &'a Expr>,
    ) -> Result<Vec<TokenStream>> {
        all.into_iter().map(|expression| self.value(expression)).collect()
    }

    /// Returns the twin of any expression. That of a [place](Self::is_place) has not been read.
    pub(crate) fn place(&mut self, expression: &Expr) -> Result<TokenStream> {
        let (expression, span) = (bare(expression), expression.span());
        if let Some(control) = self.control(expression)? {
            return Ok(quote_spanned!(span=> (#control)));
        }
        Ok(match expression {
            _ if is_literal(expression) => quote_spanned!(span=> __lang::constant(#expression)),
            Expr::Const(_) => quote_spanned!(span=> __lang::constant(#expression)),
            Expr::Path(path) => match (
                path.path.get_ident().and_then(|name| self.lookup(name)),
                path.path.segments.last(),
            ) {
                (Some(false), _) => quote!(#path),
                (None, Some(last)) if last.ident == "None" => {
                    let arguments = &last.arguments;
                    quote_spanned!(span=> __lang::none #arguments())
                }
                (None, Some(last)) if is_capitalised(&last.ident) => {
                    quote_spanned!(span=> __lang::constant(#path))
                }
                (None, _) if self.captures => quote_spanned!(span=> __lang::capture(&#path)),
                _ => {
                    return unsupported(
                        path,
                        "a function or a closure as a value",
                        "call it, or pass it as an argument",
                    );
                }
            },
            Expr::Field(field) => {
                let (base, member, name) =
                    (self.place(&field.base)?, &field.member, member_name(&field.member));
                quote_spanned!(member.span()=> #base.__field(#name, |whole| &whole.#member))
            }
            Expr::Index(index) => {
                let (base, at) = (self.place(&index.expr)?, self.value(&index.index)?);
                quote_spanned!(span=> #base.__at(#at))
            }
            Expr::Reference(reference) => {
                match (self.place(&reference.expr)?, reference.mutability) {
                    (place, Some(_)) => quote_spanned!(span=> #place.__ref_mut()),
                    (place, None) => quote_spanned!(span=> #place.__ref()),
                }
            }
            Expr::Unary(unary) => match unary.op {
                UnOp::Deref(_) => {
                    self.place(&unary.expr).map(|place| quote_spanned!(span=> #place.__deref()))?
                }
                UnOp::Not(_) => self
                    .operand(&unary.expr)
                    .map(|value| quote_spanned!(span=> __lang::not(#value)))?,
                _ => self
                    .operand(&unary.expr)
                    .map(|value| quote_spanned!(span=> __lang::negate(#value)))?,
            },
            Expr::Binary(binary) => self.binary(binary)?,
            Expr::Cast(syn::ExprCast { expr, ty, .. }) => {
                self.operand(expr).map(|value| quote_spanned!(span=> #value.__as::<#ty>()))?
            }
            Expr::Assign(assignment) => self
                .value(&assignment.right)
                .and_then(|value| self.assignment(&assignment.left, &value))?,
            Expr::Tuple(tuple) => self
                .values(&tuple.elems)
                .map(|members| quote_spanned!(span=> __lang::tuple((#(#members,)*))))?,
            Expr::Array(array) => self
                .values(&array.elems)
                .map(|elements| quote_spanned!(span=> __lang::array([#(#elements),*])))?,
            Expr::Repeat(syn::ExprRepeat { expr, len, .. }) => self
                .value(expr)
                .map(|element| quote_spanned!(span=> __lang::repeat(#element, [(); #len])))?,
            Expr::Struct(record) => {
                let path = &record.path;
                let (blank, mut fields) = (
                    quote_spanned!(span=> __lang::blank(|whole| { let #path { .. } = whole; })),
                    Vec::new(),
                );
                let mut values = Vec::new();
                for syn::FieldValue { member, expr, .. } in &record.fields {
                    let (name, mut value) = (member_name(member), self.value(expr)?);
                    if record.rest.is_some() {
                        // Rust evaluates the fields before the base, which they may change.
                        let variable = self.temporary();
                        values.push(quote!(let #variable = #value;));
                        value = quote!(#variable);
                    }
                    fields.push(quote_spanned!(member.span()=> .__with(#name, |whole| &whole.#member, #value)));
                }
                let base = record.rest.as_ref().map_or(Ok(blank), |base| self.value(base))?;
                quote!(({ #(#values)* #base #(#fields)* }))
            }
            Expr::Range(range) => {
                let [start, end] = [&range.start, &range.end]
                    .map(|bound| bound.as_ref().map(|bound| self.value(bound)).transpose());
                let (limits, is_inclusive) =
                    (range.limits, matches!(range.limits, RangeLimits::Closed(_)));
                let (first, last) = (
                    range.start.as_ref().map(|_| quote!(bounds[0])),
                    range.end.as_ref().map(|_| quote!(bounds[1])),
                );
                let hint = (first.is_none() && last.is_none()).then(|| quote!(::<usize, _>));
                let [start, end] = [start?, end?]
                    .map(|bound| bound.map_or(quote!(None), |bound| quote!(Some(#bound))));
                let shape = quote!(|bounds| #first #limits #last);
                quote_spanned!(span=> __lang::range #hint(#start, #end, #is_inclusive, #shape))
            }
            Expr::Call(call) => self.call(call)?,
            Expr::MethodCall(call) => self.method_call(call)?,
            Expr::Macro(call) => self.macro_call(&call.mac)?,
            Expr::Lit(_) => {
                return unsupported(expression, "text", "use numbers, or bytes such as `b'a'`");
            }
            Expr::Closure(_) => {
                return unsupported(
                    expression,
                    "a closure here",
                    "give it a name with `let`, or pass it as an argument",
                );
            }
            Expr::Unsafe(_) => {
                return unsupported(
                    expression,
                    "`unsafe`",
                    "write safe code; a check that cannot fail costs nothing",
                );
            }
            _ => {
                return unsupported(
                    expression,
                    "this expression",
                    "the manual of `cl-kernel` lists what it can have",
                );
            }
        })
    }

    fn assignment(&mut self, target: &Expr, value: &TokenStream) -> Result<TokenStream> {
        let (variable, span, unit) = (self.temporary(), target.span(), unit());
        match bare(target) {
            Expr::Infer(_) => Ok(quote!(({ let _ = #value; #unit }))),
            Expr::Tuple(tuple) => {
                let parts = tuple.elems.iter().enumerate().map(|(index, part)| {
                    let (name, index) = (index.to_string(), syn::Index::from(index));
                    self.assignment(part, &quote!(#variable.__field(#name, |whole| &whole.#index)))
                });
                let parts = parts.collect::<Result<Vec<_>>>()?;
                Ok(quote!(({ let #variable = #value; #(let _ = #parts;)* #unit })))
            }
            Expr::Array(_) | Expr::Struct(_) => unsupported(
                target,
                "this on the left of `=`",
                "assign a tuple, or each part by itself",
            ),
            _ => {
                self.check_target(target)?;
                self.place(target)
                    .map(|place| quote_spanned!(span=> __lang::assign(#value, #place)))
            }
        }
    }

    /// Refuses to change a variable that a closure has captured, since the device has only a copy.
    pub(crate) fn check_target(&self, target: &Expr) -> Result<()> {
        match bare(target) {
            Expr::Field(syn::ExprField { base: inner, .. })
            | Expr::Index(syn::ExprIndex { expr: inner, .. })
            | Expr::Unary(syn::ExprUnary { expr: inner, .. }) => self.check_target(inner),
            path @ Expr::Path(_) if !self.is_place(path) => unsupported(
                path,
                "an assignment to a variable from outside",
                "return the value instead",
            ),
            _ => Ok(()),
        }
    }

    fn binary(&mut self, ExprBinary { left, op, right, .. }: &ExprBinary) -> Result<TokenStream> {
        let (span, sign) = (op.span(), quote!(#op).to_string());
        if matches!(op, BinOp::And(_) | BinOp::Or(_)) {
            let (is_and, left, right) = (sign == "&&", self.value(left)?, self.value(right)?);
            return Ok(quote_spanned!(span=> __lang::and(#is_and, #left, &mut || #right)));
        }
        let find = |names: &[(&str, &str)], sign: &str| {
            names.iter().find(|known| known.0 == sign).map(|known| Ident::new(known.1, span))
        };
        if let Some(name) = find(
            &[("==", "Eq"), ("!=", "Ne"), ("<", "Lt"), ("<=", "Le"), (">", "Gt"), (">=", "Ge")],
            &sign,
        ) {
            let (left, right) = (self.value(left)?, self.value(right)?);
            return Ok(
                quote_spanned!(span=> __lang::compare(__lang::Compare::#name, #left, #right)),
            );
        }
        let names = [
            ("+", "Add"),
            ("-", "Sub"),
            ("*", "Mul"),
            ("/", "Div"),
            ("%", "Rem"),
            ("&", "BitAnd"),
            ("|", "BitOr"),
            ("^", "BitXor"),
            ("<<", "Shl"),
            (">>", "Shr"),
        ];
        let (name, is_shift) =
            (find(&names, sign.trim_end_matches('=')), sign.starts_with(['<', '>']));
        let (function, first, second) = match sign.ends_with('=') {
            true => (
                if is_shift { "shift_assign" } else { "assign_with" },
                self.operand(right)?,
                self.check_target(left).and_then(|()| self.place(left))?,
            ),
            false => (
                if is_shift { "shift" } else { "binary" },
                self.operand(left)?,
                self.operand(right)?,
            ),
        };
        let function = Ident::new(function, span);
        Ok(quote_spanned!(span=> __lang::#function(__lang::Binary::#name, #first, #second)))
    }
}
