//! The operations that reductions and scans combine values with. See `operation.cl`.

use std::any::TypeId;

use cl_safe::{Error, Result};

use crate::engine::recipe::Recipe;
use crate::engine::source::{Each, Source};
use crate::expression::column::{Column, counting};
use crate::expression::order::bounds;
use crate::expression::values::Values;
use crate::expression::{Binary, Expr, Scalar, Word};
use crate::{Data, Element, Summand};

type Combine<'f> = Box<dyn Fn(&[Word], &[Word]) -> Vec<Word> + 'f>;

/// An associative operation on values of any number of members.
pub(super) struct Operation<'f> {
    members: Vec<Scalar>,
    /// A sum needs no function, which saves a short call the time to record one.
    combine: Option<Combine<'f>>,
    /// The bits of the value that goes before the elements.
    start: Option<Vec<u64>>,
    /// The bits of the identity of an operation whose operands can be swapped. Both make it faster.
    identity: Option<Vec<u64>>,
    /// The type that counts segments.
    starts: Option<Scalar>,
}

/// Where the total of all the elements goes.
pub(super) enum Total<'a> {
    Nowhere,
    Host,
    /// Into buffers of one element.
    Device(Vec<Column<'a>>),
}

impl<'f> Operation<'f> {
    pub(super) fn new<V: Values>(combine: impl Fn(V, V) -> V + 'f) -> Result<Self> {
        let combine: Combine<'f> =
            Box::new(move |a, b| combine(V::from_words(a), V::from_words(b)).words());
        Ok(Self {
            members: V::scalars()?,
            combine: Some(combine),
            start: None,
            identity: None,
            starts: None,
        })
    }

    pub(super) fn starting<V: Values>(
        start: V::Host,
        combine: impl Fn(V, V) -> V + 'f,
    ) -> Result<Self> {
        Self::new(combine)?.after::<V>(start)
    }

    pub(super) fn sum<T: Data>() -> Result<Self> {
        Expr::<T>::scalars().map(Self::sum_of)
    }

    /// Returns the sum of counts up to `len`.
    pub(super) fn count(len: usize) -> Self {
        Self::sum_of(vec![counting(len)])
    }

    fn sum_of(members: Vec<Scalar>) -> Self {
        let identity = members.iter().map(|&scalar| identity_of(Binary::Add, scalar)).collect();
        Self { members, combine: None, start: None, identity, starts: None }
    }

    pub(super) fn after<V: Values>(self, start: V::Host) -> Result<Self> {
        Ok(Self { start: Some(V::bits(start)?), ..self })
    }

    pub(super) fn commuting(self, identity: Vec<u64>) -> Self {
        Self { identity: Some(identity), ..self }
    }

    /// Returns the operation that starts afresh in each segment.
    pub(super) fn segmented(self, count: Scalar) -> Self {
        Self { starts: Some(count), ..self }
    }

    pub(super) fn add_to<'a>(self, recipe: &mut Recipe<'a>, total: Total<'a>) -> Result<()> {
        let Self { members, combine, start, mut identity, starts } = self;
        match combine {
            None => recipe.define("ADDS"),
            Some(combine) => {
                let mut known = None;
                recipe.binary("operate", "Value", &members, |a, b| {
                    let combined = combine(a, b);
                    let each = combined.iter().zip(a.iter().zip(b)).map(|(word, (&a, &b))| {
                        word.operator([a, b]).and_then(|operator| identity_of(operator, a.scalar))
                    });
                    known = each.collect();
                    combined
                })?;
                // An identity is not among the data, so it could fail a check or keep a loop going.
                let last = recipe.functions.recorded.last();
                let takes_any =
                    last.is_some_and(|last| last.function.checks() + last.function.loops() == 0);
                identity = identity.or(known.filter(|_| takes_any));
            }
        }
        recipe.members.clone_from(&members);
        if let Some(count) = starts {
            add_member(recipe, "STARTS", count);
        } else if identity.is_some() {
            recipe.define("COMMUTES");
        }
        if identity.is_none() {
            add_member(recipe, "IS_EMPTY", Scalar::U32);
            recipe.define("SET_IDENTITY value.IS_EMPTY = 1;");
        }
        for (name, bits) in [("SET_IDENTITY", identity), ("SET_START", start)] {
            // Some literals crash llvmpipe's compiler, and a start value changes from call to call.
            let assignments = members.iter().zip(bits.iter().flatten()).enumerate().map(
                |(at, (&scalar, &bits))| {
                    let is_literal = bits == 0 && name == "SET_IDENTITY";
                    format!(
                        " value.m{at} = {};",
                        if is_literal { "0".into() } else { recipe.number(scalar, bits) }
                    )
                },
            );
            let assignments = String::from_iter(assignments);
            if bits.is_some() {
                recipe.define(format_args!("{name}{assignments}"));
            }
        }
        match total {
            Total::Nowhere => {}
            Total::Host => recipe.define("SENDS_TOTAL"),
            Total::Device(columns) => {
                recipe.other_outputs = Some(("EACH_TOTAL", recipe.add_buffers(&columns, 1, true)?));
            }
        }
        Ok(())
    }
}

fn add_member(recipe: &mut Recipe<'_>, name: &str, scalar: Scalar) {
    let at = recipe.members.len();
    recipe.define(format_args!("{name} m{at}"));
    recipe.members.push(scalar);
}

/// Returns the bits of the number that an associative and commutative operator leaves others alone with.
fn identity_of(operator: Binary, scalar: Scalar) -> Option<u64> {
    let float = |number: f32| match scalar {
        Scalar::F32 => Some(number.to_word()),
        Scalar::F64 => Some(f64::from(number).to_word()),
        _ => None,
    };
    let [first, last] = bounds(scalar);
    match operator {
        Binary::Add => float(-0.0).or(Some(0)),
        Binary::Mul => float(1.0).or(Some(1)),
        Binary::BitOr | Binary::BitXor => Some(0),
        Binary::BitAnd => Some(first | last),
        // For floats these are NaNs, which `min` and `max` pass over.
        Binary::Min => Some(last),
        Binary::Max => Some(first),
        _ => None,
    }
}

/// Returns the elements of `source` in the type of their sum.
pub(super) fn widened<'a, S: Data, T: Data + Summand<S>>(
    source: impl Source<Item = Expr<T>> + 'a,
) -> Each<'a, Expr<S>> {
    let column = source.column().filter(|_| TypeId::of::<S>() == TypeId::of::<T>());
    Each::new(move |recipe, _| {
        let (words, scalars) = (source.record(recipe)?.words(), Expr::<S>::scalars()?);
        if words.len() != scalars.len() {
            return Err(Error::invalid_input(format!(
                "a sum of `{}` cannot be a `{}`",
                T::NAME,
                S::NAME
            )));
        }
        Ok(Word::join(&Vec::from_iter(
            words.into_iter().zip(scalars).map(|(word, to)| word.cast(to)),
        )))
    })
    .of_column(column)
}
