//! Combines all the elements into one value.

use cl_safe::Result;

use super::operation::{Operation, Total, widened};
use crate::engine::Algorithms;
use crate::engine::destination::Destination;
use crate::engine::launch::Wait;
use crate::engine::programs::Template;
use crate::engine::recipe::Recipe;
use crate::engine::source::{Source, each, index};
use crate::expression::order::{bounds, precedes};
use crate::expression::values::{Values, pairwise};
use crate::expression::{Binary, Expr, Word};
use crate::{Data, Summand};

#[derive(Clone, Copy)]
pub(super) enum Extreme {
    First,
    Last,
}

impl Extreme {
    /// Returns the bits of the value that every other one beats or equals.
    pub(super) fn worst<V: Values>(self) -> Result<Vec<u64>> {
        Ok(V::scalars()?.into_iter().map(|scalar| bounds(scalar)[1 - self as usize]).collect())
    }

    /// Returns the operation that keeps the better of two values.
    pub(super) fn operation<V: Values>(self) -> Result<Operation<'static>> {
        Ok(Operation::new(move |a: V, b| choose(self.beats(a, b), a, b))?
            .commuting(self.worst::<V>()?))
    }

    pub(super) fn beats<V: Values>(self, a: V, b: V) -> Expr<bool> {
        if let Self::First = self { precedes(a, b) } else { precedes(b, a) }
    }
}

fn choose<V: Values>(condition: Expr<bool>, if_true: V, if_false: V) -> V {
    pairwise(if_true, if_false, |a, b| Word::select(condition, a, b))
}

/// # Reductions
///
/// Each of these returns its result, and so waits for the device. Those whose names end in `_into`
/// leave it there instead.
impl Algorithms {
    /// Returns the sum of the elements, which is 0 if there are none.
    ///
    /// Integers of 8 and 16 bits have a sum of 64 bits, and the others wrap around; see [`Summand`].
    /// Floats are added in an order that depends only on the device, the path and the source, so the
    /// sum has the same bits on every run. It is usually closer to the exact sum than that of a loop.
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    pub fn sum<S: Data>(
        &self,
        source: impl Source<Item = Expr<impl Data + Summand<S>>>,
    ) -> Result<S> {
        Ok(self.reduce_to_host(widened::<S, _>(source), Operation::sum::<S>()?)?.0)
    }

    /// Like [`sum`](Self::sum), but writes the result to `total`, which has one element, and does
    /// not wait. [`broadcast`](crate::broadcast) gives it to later calls.
    ///
    /// ```
    /// # let queue = cl_safe::Queue::best()?;
    /// # let on = cl_algorithms::Algorithms::new(&queue)?;
    /// use cl_algorithms::broadcast;
    ///
    /// let (mut weights, mut total) = (queue.upload(&[1.0f32, 3.0])?, queue.zeros(1)?);
    /// on.sum_into(&weights, &mut total)?;
    /// on.update_with(&mut weights, broadcast(&total), |weight, total| weight / total)?;
    /// assert_eq!(queue.download(&weights)?, [0.25, 0.75]); // the only wait
    /// # Ok::<(), cl_safe::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    pub fn sum_into<S: Data>(
        &self,
        source: impl Source<Item = Expr<impl Data + Summand<S>>>,
        total: impl Destination<Item = Expr<S>>,
    ) -> Result<()> {
        self.reduce_on_device(widened(source), Operation::sum::<S>()?, total)
    }

    /// Returns the sum of the products of the elements of `a` and `b`, which are widened as for
    /// [`sum`](Self::sum) first. Vectors have a product and a sum for each lane.
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    #[doc(alias = "inner_product")]
    pub fn dot<S: Data>(
        &self,
        a: impl Source<Item = Expr<impl Data + Summand<S>>>,
        b: impl Source<Item = Expr<impl Data + Summand<S>>>,
    ) -> Result<S> {
        let products = each((widened::<S, _>(a), widened::<S, _>(b)))
            .map(|(a, b)| pairwise(a, b, |a, b| a.binary(Binary::Mul, b)));
        Ok(self.reduce_to_host(products, Operation::sum::<S>()?)?.0)
    }

    /// Returns the first element in [the algorithms' order](crate#one-order), or `None` if there is
    /// none. To pass over NaNs, [reduce](Self::reduce_with) with `|a, b| a.min(b)`.
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    pub fn min<V: Values>(&self, source: impl Source<Item = V>) -> Result<Option<V::Host>> {
        self.extreme(Extreme::First, source)
    }

    /// Like [`min`](Self::min), for the last element.
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    pub fn max<V: Values>(&self, source: impl Source<Item = V>) -> Result<Option<V::Host>> {
        self.extreme(Extreme::Last, source)
    }

    /// Returns the index of the first element that equals [`min`](Self::min), or `None` if there
    /// are no elements.
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    #[doc(alias("position_min", "min_element"))]
    pub fn argmin<T: Data>(&self, source: impl Source<Item = Expr<T>>) -> Result<Option<usize>> {
        self.position_of(Extreme::First, source)
    }

    /// Like [`argmin`](Self::argmin), for the first that equals [`max`](Self::max).
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    #[doc(alias("position_max", "max_element"))]
    pub fn argmax<T: Data>(&self, source: impl Source<Item = Expr<T>>) -> Result<Option<usize>> {
        self.position_of(Extreme::Last, source)
    }

    /// Returns the number of elements for which `condition` holds.
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    #[doc(alias = "count_if")]
    pub fn count<S: Source>(
        &self,
        source: S,
        condition: impl Fn(S::Item) -> Expr<bool>,
    ) -> Result<usize> {
        Ok(self.sum::<u64>(each(source).map(|item| condition(item).cast::<u64>()))? as usize)
    }

    /// Returns whether `condition` holds for any element. It is evaluated for all of them.
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    pub fn any<S: Source>(
        &self,
        source: S,
        condition: impl Fn(S::Item) -> Expr<bool>,
    ) -> Result<bool> {
        self.count(source, condition).map(|count| count > 0)
    }

    /// Returns whether `condition` holds for every element, which it does if there are none.
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    pub fn all<S: Source>(
        &self,
        source: S,
        condition: impl Fn(S::Item) -> Expr<bool>,
    ) -> Result<bool> {
        self.count(source, |item| !condition(item)).map(|count| count == 0)
    }

    /// Combines `start` and the elements with `operation`, as [`Iterator::fold`] does.
    ///
    /// The operation has to be associative, since the device chooses where the brackets go. If it is
    /// not, the result is unspecified but nothing else goes wrong. It need not be commutative. It sees
    /// only `start`, elements, and its own results.
    ///
    /// ```
    /// # let queue = cl_safe::Queue::best()?;
    /// # let on = cl_algorithms::Algorithms::new(&queue)?;
    /// let x = queue.upload(&[3, -1, 4])?;
    /// let bounds = on.reduce((&x, &x), (i32::MAX, i32::MIN), |a, b| (a.0.min(b.0), a.1.max(b.1)))?;
    /// assert_eq!(bounds, (-1, 4));
    /// # Ok::<(), cl_safe::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    #[doc(alias = "fold")]
    pub fn reduce<V: Values>(
        &self,
        source: impl Source<Item = V>,
        start: V::Host,
        operation: impl Fn(V, V) -> V,
    ) -> Result<V::Host> {
        Ok(self.reduce_to_host(source, Operation::starting(start, operation)?)?.0)
    }

    /// Like [`reduce`](Self::reduce) with no start value, so it returns `None` if there are no elements.
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    pub fn reduce_with<V: Values>(
        &self,
        source: impl Source<Item = V>,
        operation: impl Fn(V, V) -> V,
    ) -> Result<Option<V::Host>> {
        let (total, len) = self.reduce_to_host(source, Operation::new(operation)?)?;
        Ok((len > 0).then_some(total))
    }

    /// Like [`reduce`](Self::reduce), but writes the result to `total`, which has one element, and
    /// does not wait.
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    pub fn reduce_into<V: Values>(
        &self,
        source: impl Source<Item = V>,
        total: impl Destination<Item = V>,
        start: V::Host,
        operation: impl Fn(V, V) -> V,
    ) -> Result<()> {
        self.reduce_on_device(source, Operation::starting(start, operation)?, total)
    }

    fn extreme<V: Values>(
        &self,
        extreme: Extreme,
        source: impl Source<Item = V>,
    ) -> Result<Option<V::Host>> {
        let (best, len) = self.reduce_to_host(source, extreme.operation::<V>()?)?;
        Ok((len > 0).then_some(best))
    }

    fn position_of<T: Data>(
        &self,
        extreme: Extreme,
        source: impl Source<Item = Expr<T>>,
    ) -> Result<Option<usize>> {
        let operation = Operation::new(|a: (Expr<T>, Expr<u64>), b| {
            choose(extreme.beats(a.0, b.0) | !extreme.beats(b.0, a.0) & a.1.lt(b.1), a, b)
        })?;
        let identity = [extreme.worst::<Expr<T>>()?, vec![u64::MAX]].concat();
        let ((_, position), len) =
            self.reduce_to_host((source, index()), operation.commuting(identity))?;
        Ok((len > 0).then_some(position as usize))
    }

    /// Returns the total and the number of elements.
    fn reduce_to_host<V: Values>(
        &self,
        source: impl Source<Item = V>,
        operation: Operation<'_>,
    ) -> Result<(V::Host, usize)> {
        let mut recipe = Recipe::of("Item", source)?;
        operation.add_to(&mut recipe, Total::Host)?;
        let len = recipe.len()?;
        // SAFETY: only the report is written.
        let bits = unsafe { self.run(Template::Reduce, recipe, Wait::ForResults)? };
        Ok((V::take_bits(&mut bits.into_iter())?, len))
    }

    fn reduce_on_device<V: Values>(
        &self,
        source: impl Source<Item = V>,
        operation: Operation<'_>,
        total: impl Destination<Item = V>,
    ) -> Result<()> {
        let mut recipe = Recipe::of("Item", source)?;
        operation.add_to(&mut recipe, Total::Device(total.into_columns()))?;
        // SAFETY: one work item writes the one element of each total.
        unsafe { self.run(Template::Reduce, recipe, Wait::OnlyForFaults).map(drop) }
    }
}
