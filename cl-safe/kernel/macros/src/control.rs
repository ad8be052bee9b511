//! Writes the twins of blocks, branches, loops and jumps.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::{BinOp, Block, Error, Expr, ExprMatch, Lifetime, Local, Pat, Result, Stmt, Type};

use crate::errors::unsupported;
use crate::function::{LabelKind, Twin};

/// A longer `match` is written as a list of jumps, which does not nest.
const MOST_NESTED_ARMS: usize = 16;

type Side<'a> = &'a mut dyn FnMut(&mut Twin) -> Result<TokenStream>;

/// One of the conditions that `&&` joins, or an arm's pattern.
#[derive(Clone, Copy)]
enum Condition<'a> {
    Plain(&'a Expr),
    Let(&'a Pat, &'a Expr),
    Arm(&'a Pat, &'a Ident),
}

fn conditions(condition: &Expr) -> Vec<Condition<'_>> {
    let all = match condition {
        Expr::Let(test) => return vec![Condition::Let(&test.pat, &test.expr)],
        Expr::Binary(both) if matches!(both.op, BinOp::And(_)) => {
            [conditions(&both.left), conditions(&both.right)].concat()
        }
        _ => Vec::new(),
    };
    if all.iter().any(|part| matches!(part, Condition::Let(..))) {
        all
    } else {
        vec![Condition::Plain(condition)]
    }
}

pub(crate) fn is_panic(call: &syn::Macro) -> bool {
    call.path.segments.last().is_some_and(|last| {
        ["panic", "unreachable", "todo", "unimplemented"].iter().any(|name| last.ident == name)
    })
}

/// Whether Rust gives an expression the type `!`. The twin then has a value that is never used.
fn diverges(expression: &Expr) -> bool {
    match expression {
        Expr::Return(_) | Expr::Break(_) | Expr::Continue(_) => true,
        Expr::Macro(call) => is_panic(&call.mac),
        Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Group(syn::ExprGroup { expr, .. }) => {
            diverges(expr)
        }
        Expr::Block(block) => {
            block_diverges(&block.block) && !is_left(block.label.as_ref(), &block.block, false)
        }
        Expr::If(branch) => {
            block_diverges(&branch.then_branch)
                && branch.else_branch.as_ref().is_some_and(|(_, other)| diverges(other))
        }
        Expr::Match(choice) => choice.arms.iter().all(|arm| diverges(&arm.body)),
        Expr::Loop(repeat) => !is_left(repeat.label.as_ref(), &repeat.body, true),
        _ => false,
    }
}

fn block_diverges(block: &Block) -> bool {
    block.stmts.iter().any(|statement| match statement {
        Stmt::Expr(expression, _) => diverges(expression),
        Stmt::Macro(call) => is_panic(&call.mac),
        _ => false,
    })
}

/// Whether a `break` in `body` leaves the loop or the block that it is the body of.
fn is_left(label: Option<&syn::Label>, body: &Block, is_loop: bool) -> bool {
    struct Search<'a>(Option<&'a Lifetime>, bool, bool);
    impl Visit<'_> for Search<'_> {
        fn visit_expr(&mut self, expression: &Expr) {
            let is_innermost = self.1;
            match expression {
                Expr::Break(jump) => {
                    self.2 |= jump.label.as_ref().map_or(is_innermost, |name| {
                        Some(&name.ident) == self.0.map(|own| &own.ident)
                    })
                }
                Expr::Loop(_) | Expr::While(_) | Expr::ForLoop(_) => self.1 = false,
                _ => {}
            }
            syn::visit::visit_expr(self, expression);
            self.1 = is_innermost;
        }
    }
    let mut search = Search(label.map(|label| &label.name), is_loop, false);
    if is_loop || label.is_some() {
        search.visit_block(body);
    }
    search.2
}

pub(crate) fn unit() -> TokenStream {
    quote!(__lang::tuple(()))
}

impl Twin {
    pub(crate) fn block(&mut self, block: &Block) -> Result<TokenStream> {
        self.scoped(|twin| {
            let (mut statements, mut result) = (Vec::new(), None);
            for (index, statement) in block.stmts.iter().enumerate() {
                let is_last = index + 1 == block.stmts.len();
                match statement {
                    Stmt::Local(local) => statements.push(twin.local(local)?),
                    Stmt::Item(item) => statements.push(quote!(#item)),
                    Stmt::Expr(expression, None) if is_last => {
                        result = Some(twin.value(expression)?)
                    }
                    Stmt::Macro(call) if is_last && call.semi_token.is_none() => {
                        result = Some(twin.macro_call(&call.mac)?)
                    }
                    Stmt::Macro(call) => statements.push(
                        twin.macro_call(&call.mac)
                            .map(|value| discard(&value, is_panic(&call.mac)))?,
                    ),
                    Stmt::Expr(expression, _) => statements.push(
                        twin.value(expression)
                            .map(|value| discard(&value, diverges(expression)))?,
                    ),
                }
            }
            let result = result.unwrap_or_else(|| {
                if block_diverges(block) { quote!(__lang::never()) } else { unit() }
            });
            Ok(quote_spanned!(block.span()=> { #(#statements)* #result }))
        })
    }

    fn local(&mut self, local: &Local) -> Result<TokenStream> {
        let (pattern, ty) = if let Pat::Type(typed) = &local.pat {
            (&*typed.pat, Some(&*typed.ty))
        } else {
            (&local.pat, None)
        };
        let (variable, annotation) = (self.temporary(), ty.map(|ty| quote!(: __lang::Expr<#ty>)));
        let (init, name) = match (&local.init, pattern) {
            (Some(init), Pat::Ident(name)) if matches!(*init.expr, Expr::Closure(_)) => {
                (self.native(&init.expr)?, name)
            }
            (Some(init), _) => {
                let mut value = self.value(&init.expr)?;
                if matches!(ty, Some(Type::Reference(_))) {
                    value = quote_spanned!(init.expr.span()=> __lang::pass(#value));
                }
                let otherwise = init.diverge.as_ref().map(|(_, other)| {
                    let (test, other) = (self.test(pattern, &variable)?, self.value(other)?);
                    Result::Ok(quote!(let _ = __lang::Branch::<()>::begin(!#test).end(#other);))
                });
                let otherwise = otherwise.transpose()?;
                let bindings = match otherwise {
                    Some(_) => self.bind(pattern, &variable)?,
                    None => self.declare(pattern, &variable)?,
                };
                return Ok(quote!(let #variable #annotation = #value; #otherwise #bindings));
            }
            (None, Pat::Ident(name)) => (None, name),
            (None, _) => {
                return unsupported(
                    pattern,
                    "a pattern without a value",
                    "declare each variable by itself",
                );
            }
        };
        let (name, label) = (&name.ident, name.ident.unraw().to_string());
        self.locals.push((name.to_string(), init.is_some()));
        Ok(match init {
            Some(closure) => quote!(let mut #name = #closure;),
            None => quote_spanned!(name.span()=> let #name #annotation = __lang::variable(#label);),
        })
    }

    /// Writes `then` where `condition` holds, and else `otherwise`.
    fn branch(
        &mut self,
        condition: Condition<'_>,
        span: Span,
        then: Side<'_>,
        otherwise: Side<'_>,
    ) -> Result<TokenStream> {
        let variable = self.temporary();
        let (start, pattern) = match condition {
            Condition::Plain(test) => (self.value(test)?, None),
            Condition::Let(pattern, value) => (self.value(value)?, Some(pattern)),
            Condition::Arm(pattern, value) => (quote!(#value), Some(pattern)),
        };
        let test =
            pattern.map_or(Ok(quote!(#variable)), |pattern| self.test(pattern, &variable))?;
        let (bindings, then) = self.scoped(|twin| {
            Ok((pattern.map(|pattern| twin.bind(pattern, &variable)).transpose()?, then(twin)?))
        })?;
        let otherwise = otherwise(self)?;
        Ok(
            quote_spanned!(span=> { let #variable = #start; __lang::Branch::begin(#test).then({ #bindings #then }).end(#otherwise) }),
        )
    }

    /// Writes a statement that leaves `label` with `value` if all the conditions hold.
    fn leave_if(
        &mut self,
        all: &[Condition<'_>],
        span: Span,
        label: &Ident,
        value: Side<'_>,
    ) -> Result<TokenStream> {
        let unit = unit();
        match all.split_first() {
            Some((first, rest)) => self.branch(
                *first,
                span,
                &mut |twin| twin.leave_if(rest, span, label, value),
                &mut |_| Ok(unit.clone()),
            ),
            None => value(self).map(|value| quote_spanned!(span=> { #label.leave(#value); #unit })),
        }
    }

    fn conditional(
        &mut self,
        condition: &Expr,
        then: Side<'_>,
        otherwise: Side<'_>,
    ) -> Result<TokenStream> {
        let (all, span) = (conditions(condition), condition.span());
        if let [only] = all[..] {
            return self.branch(only, span, then, otherwise);
        }
        let label = self.temporary();
        let (first, otherwise) = (self.leave_if(&all, span, &label, then)?, otherwise(self)?);
        Ok(
            quote_spanned!(span=> { let #label = __lang::Label::begin_block(); let _ = #first; #label.end_with(#otherwise) }),
        )
    }

    /// Writes the arms of a `match` on the variable `value`. Rust has checked that the last one matches.
    fn arms(&mut self, arms: &[syn::Arm], value: &Ident) -> Result<TokenStream> {
        let split = |arm: &'_ syn::Arm| match &arm.pat {
            Pat::Guard(guarded) => ((*guarded.pat).clone(), Some((*guarded.guard).clone())),
            pattern => (pattern.clone(), None),
        };
        let Some((first, rest)) = arms.split_first() else { return Ok(quote!(__lang::never())) };
        let ((pattern, guard), span) = (split(first), first.pat.span());
        if guard.is_none() && rest.is_empty() {
            return self
                .scoped(|twin| Ok((twin.bind(&pattern, value)?, twin.value(&first.body)?)))
                .map(|(bindings, body)| quote!({ #bindings #body }));
        } else if guard.is_none() && rest.len() < MOST_NESTED_ARMS {
            return self.branch(
                Condition::Arm(&pattern, value),
                span,
                &mut |twin| twin.value(&first.body),
                &mut |twin| twin.arms(rest, value),
            );
        }
        let (label, mut jumps) = (self.temporary(), Vec::new());
        let (earlier, last) = arms.split_at(
            arms.len() - usize::from(arms.last().is_some_and(|last| split(last).1.is_none())),
        );
        for arm in earlier {
            let (pattern, guard) = split(arm);
            let all = Vec::from_iter(
                [Condition::Arm(&pattern, value)]
                    .into_iter()
                    .chain(guard.iter().flat_map(conditions)),
            );
            jumps.push(
                self.leave_if(&all, arm.pat.span(), &label, &mut |twin| twin.value(&arm.body))?,
            );
        }
        let last = self.arms(last, value)?;
        Ok(
            quote_spanned!(span=> { let #label = __lang::Label::begin_block(); #(let _ = #jumps;)* #label.end_with(#last) }),
        )
    }

    pub(crate) fn choice(&mut self, choice: &ExprMatch) -> Result<TokenStream> {
        let (variable, value) = (self.temporary(), self.value(&choice.expr)?);
        let arms = self.arms(&choice.arms, &variable)?;
        Ok(quote!({ let #variable = #value; #arms }))
    }

    /// Returns the variable of what a jump leaves: a function, or the loop or the block of that name.
    fn target(&mut self, kind: &LabelKind, name: Option<&Lifetime>, span: Span) -> Result<Ident> {
        let name = name.map(Lifetime::to_string);
        let found = self.labels.iter_mut().rfind(|label| {
            label.kind == LabelKind::Function
                || name.as_ref().map_or(label.kind == *kind, |_| label.name == name)
        });
        let label = found
            .filter(|label| (label.kind == LabelKind::Function) == (*kind == LabelKind::Function));
        let label = label.ok_or_else(|| Error::new(span, "there is nothing to leave here"))?;
        label.is_left = true;
        Ok(label.variable.clone())
    }

    pub(crate) fn leave(
        &mut self,
        kind: &LabelKind,
        name: Option<&Lifetime>,
        value: &TokenStream,
        span: Span,
    ) -> Result<TokenStream> {
        let label = self.target(kind, name, span)?;
        Ok(quote_spanned!(span=> { #label.leave(#value); __lang::never() }))
    }

    /// Returns the twin of an expression that directs the flow, or `None` for any other.
    pub(crate) fn control(&mut self, expression: &Expr) -> Result<Option<TokenStream>> {
        let (span, unit) = (expression.span(), unit());
        let optional = |twin: &mut Self, value: &Option<Box<Expr>>| {
            value.as_ref().map_or(Ok(unit.clone()), |value| twin.value(value))
        };
        Ok(Some(match expression {
            Expr::Block(block) if block.label.is_none() => self.block(&block.block)?,
            Expr::Block(block) => {
                let (body, label, _) =
                    self.labelled(LabelKind::Block, block.label.as_ref(), |twin| {
                        twin.block(&block.block)
                    })?;
                quote_spanned!(span=> { let #label = __lang::Label::begin_block(); #label.end_with(#body) })
            }
            Expr::If(branch) => {
                let otherwise = branch.else_branch.as_ref().map(|(_, other)| other.clone());
                self.conditional(
                    &branch.cond,
                    &mut |twin| twin.block(&branch.then_branch),
                    &mut |twin| optional(twin, &otherwise),
                )?
            }
            Expr::Match(choice) => self.choice(choice)?,
            Expr::Loop(repeat) => {
                let (body, label, _) =
                    self.labelled(LabelKind::Loop, repeat.label.as_ref(), |twin| {
                        twin.block(&repeat.body)
                    })?;
                quote_spanned!(span=> { let #label = __lang::Label::begin_loop(); let _: __lang::Expr<()> = #body; #label.end() })
            }
            Expr::While(repeat) => {
                let (body, label, _) =
                    self.labelled(LabelKind::Loop, repeat.label.as_ref(), |twin| {
                        twin.conditional(
                            &repeat.cond,
                            &mut |twin| twin.block(&repeat.body),
                            &mut |twin| twin.leave(&LabelKind::Loop, None, &unit, span),
                        )
                    })?;
                quote_spanned!(span=> { let #label = __lang::Label::<()>::begin_loop(); let _: __lang::Expr<()> = #body; #label.end() })
            }
            Expr::ForLoop(repeat) => {
                let (items, item) = (self.value(&repeat.expr)?, self.temporary());
                let ((bindings, body), label, _) =
                    self.labelled(LabelKind::Loop, repeat.label.as_ref(), |twin| {
                        Ok((twin.declare(&repeat.pat, &item)?, twin.block(&repeat.body)?))
                    })?;
                let begin = quote_spanned!(repeat.expr.span()=> __lang::Label::begin_for(#items));
                quote_spanned!(span=> { let (#label, #item) = #begin; #bindings let _: __lang::Expr<()> = #body; #label.end() })
            }
            Expr::Break(jump) => optional(self, &jump.expr).and_then(|value| {
                self.leave(&LabelKind::Loop, jump.label.as_ref(), &value, span)
            })?,
            Expr::Return(jump) => optional(self, &jump.expr)
                .and_then(|value| self.leave(&LabelKind::Function, None, &value, span))?,
            Expr::Continue(jump) => {
                let label = self.target(&LabelKind::Loop, jump.label.as_ref(), span)?;
                quote_spanned!(span=> { #label.next_round(); __lang::never() })
            }
            Expr::Try(attempt) => {
                let (option, value) = (self.temporary(), self.value(&attempt.expr)?);
                let exit = self.leave(&LabelKind::Function, None, &quote!(__lang::none()), span)?;
                quote_spanned!(span=> { let #option = #value; let _ = __lang::Branch::<()>::begin(#option.is_none()).end(#exit); #option.unwrap() })
            }
            _ => return Ok(None),
        }))
    }
}

fn discard(value: &TokenStream, diverges: bool) -> TokenStream {
    if diverges { quote!(let _: __lang::Expr<()> = #value;) } else { quote!(let _ = #value;) }
}
