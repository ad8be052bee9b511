//! Tests values against patterns, and takes their bindings out.

use cl_safe::Result;

use super::expr::Expr;
use super::node::Node;
use super::recording::{Handle, Recording, record};
use crate::trusted::ir::{Binary, Compare, Id, Scalar};

pub enum Pattern<'a> {
    Any,
    /// A name, whether it is `mut`, and what follows its `@`.
    Bind(&'static str, bool, &'a Self),
    /// The least and the greatest integer, or none for the type's own.
    Range(Option<i128>, Option<i128>),
    /// The members of a tuple or a struct, or the elements of an array, each by its name or number.
    Parts(&'a [(&'static str, Self)]),
    Deref(&'a Self),
    /// `Some` and `Ok` have the flag set, and `None` and `Err` have it clear.
    Flagged(bool, &'a Self),
    Or(&'a [Self]),
}

impl Recording {
    fn test(&mut self, pattern: &Pattern<'_>, node: &Node) -> Result<Id> {
        let (mut tests, mut op) = (Vec::new(), Binary::BitAnd);
        match *pattern {
            Pattern::Any => {}
            Pattern::Bind(_, _, inner) | Pattern::Deref(inner) => return self.test(inner, node),
            Pattern::Range(least, greatest) => {
                let (value, is_one) = (self.number_of(node)?, least == greatest);
                let bounds = if is_one {
                    [(Compare::Eq, least), (Compare::Eq, None)]
                } else {
                    [(Compare::Ge, least), (Compare::Le, greatest)]
                };
                for (compare, bound) in
                    bounds.into_iter().filter_map(|(compare, bound)| Some((compare, bound?)))
                {
                    let bound =
                        self.scalar(value).and_then(|scalar| self.integer(scalar, bound))?;
                    tests.push(self.compare(compare, value, bound)?);
                }
            }
            Pattern::Parts(parts) => {
                for (name, inner) in parts {
                    let part = self.part_of(node, node.field(name)?)?;
                    tests.push(self.test(inner, &part)?);
                }
            }
            Pattern::Flagged(wanted, inner) => {
                let (flag, value) = (
                    self.part_of(node, 0).and_then(|flag| self.number_of(&flag))?,
                    self.part_of(node, 1)?,
                );
                tests.extend([
                    if wanted { flag } else { self.not(flag)? },
                    self.test(inner, &value)?,
                ]);
            }
            Pattern::Or(cases) => {
                op = Binary::BitOr;
                tests = cases.iter().map(|case| self.test(case, node)).collect::<Result<_>>()?;
            }
        }
        let none = self.constant(Scalar::Bool, (op == Binary::BitAnd).into())?;
        tests.into_iter().try_fold(none, |all, test| self.binary(op, all, test))
    }

    /// Below a reference that the pattern does not name, a binding is a reference too.
    fn add_bindings(
        &mut self,
        pattern: &Pattern<'_>,
        node: &Node,
        is_borrowed: bool,
        found: &mut Vec<Node>,
    ) -> Result<()> {
        let is_below_reference = is_borrowed || matches!(node, Node::Ref(_));
        match *pattern {
            Pattern::Bind(name, is_mutable, inner) => {
                let value =
                    if is_borrowed { Node::Ref(node.clone().into()) } else { self.read(node)? };
                found.push(self.bind(name, is_mutable, &value)?);
                self.add_bindings(inner, node, is_borrowed, found)
            }
            Pattern::Deref(inner) => self.add_bindings(
                inner,
                if let Node::Ref(target) = node { target } else { node },
                false,
                found,
            ),
            Pattern::Flagged(_, inner) => self
                .part_of(node, 1)
                .and_then(|value| self.add_bindings(inner, &value, is_below_reference, found)),
            Pattern::Parts(parts) => parts.iter().try_for_each(|(name, inner)| {
                let part = self.part_of(node, node.field(name)?)?;
                self.add_bindings(inner, &part, is_below_reference, found)
            }),
            Pattern::Any | Pattern::Range(..) | Pattern::Or(_) => Ok(()),
        }
    }
}

#[track_caller]
pub fn matches<T>(value: Expr<T>, pattern: &Pattern<'_>) -> Expr<bool> {
    test(value.handle, pattern)
}

#[track_caller]
fn test(value: Handle, pattern: &Pattern<'_>) -> Expr<bool> {
    record([value], |recording, [value]| recording.test(pattern, &value).map(Node::Scalar))
}

/// Returns the bindings as nested pairs. The closure only makes rustc find their types.
#[track_caller]
pub fn bindings<T, B>(value: Expr<T>, pattern: &Pattern<'_>, _: fn(T) -> B) -> Expr<B> {
    nested_bindings(value.handle, pattern).retyped()
}

#[track_caller]
fn nested_bindings(value: Handle, pattern: &Pattern<'_>) -> Expr<()> {
    record([value], |recording, [value]| {
        let mut found = Vec::new();
        recording.add_bindings(pattern, &value, false, &mut found)?;
        Ok(found.into_iter().rfold(Node::unit(), |rest, binding| Node::tuple([binding, rest])))
    })
}

pub fn pair<A, B>(pair: Expr<(A, B)>) -> (Expr<A>, Expr<B>) {
    (pair.member(0), pair.member(1))
}

/// Returns a constant that a pattern names.
pub fn whole_number<T: crate::host::number::Int>(constant: T) -> i128 {
    T::SCALAR.extend(constant.to_word())
}
