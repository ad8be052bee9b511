//! Combines all the elements into one value.

use cl_safe::Result;

use super::operation::{Operation, Total};
use crate::engine::Algorithms;
use crate::engine::destination::Destination;
use crate::engine::launch::Wait;
use crate::engine::programs::Template;
use crate::engine::recipe::Recipe;
use crate::engine::source::{Source, each, index};
use crate::expression::Expr;
use crate::expression::types::Number;
use crate::expression::values::{PRIVATE, Values};

#[derive(Clone, Copy)]
enum Extreme {
    Least,
    Greatest,
}

impl Extreme {
    /// Returns the number that every other one beats or equals.
    fn worst<T: Number>(self) -> Expr<T> {
        let [least, greatest] = T::KIND.bounds();
        // As a literal, the greatest `char` crashes llvmpipe's compiler.
        Expr::from(T::from_word(match self {
            // All ones are a NaN.
            _ if T::KIND.is_float() => u64::MAX,
            Self::Least => greatest,
            Self::Greatest => least,
        }))
    }

    fn beats<T: Number>(self, a: Expr<T>, b: Expr<T>) -> Expr<bool> {
        let is_better = if let Self::Least = self { a.lt(b) } else { a.gt(b) };
        is_better | a.eq(a) & b.ne(b)
    }
}

/// # Reductions
///
/// Each of these returns its result, and so waits for the device. Those whose names end in `_into`
/// leave it there instead.
impl Algorithms {
    /// Returns the sum of the elements, which is 0 if there are none.
    ///
    /// Integers wrap around, so [`cast`](Expr::cast) them first for a wider sum. Floats are added in
    /// an order that depends only on the device, the path and the source, so the sum has the same
    /// bits on every run. It is usually closer to the exact sum than that of a loop.
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    pub fn sum<T: Number>(&self, source: impl Source<Item = Expr<T>>) -> Result<T> {
        Ok(self.reduce_to_host(source, Operation::sum::<T>())?.0)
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
    pub fn sum_into<T: Number>(
        &self,
        source: impl Source<Item = Expr<T>>,
        total: impl Destination<Item = Expr<T>>,
    ) -> Result<()> {
        self.reduce_on_device(source, Operation::sum::<T>(), total)
    }

    /// Returns the sum of the products of the elements of `a` and `b`.
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    #[doc(alias = "inner_product")]
    pub fn dot<T: Number>(
        &self,
        a: impl Source<Item = Expr<T>>,
        b: impl Source<Item = Expr<T>>,
    ) -> Result<T> {
        self.sum(each((a, b)).map(|(a, b)| a * b))
    }

    /// Returns the least element, or `None` if there is none. NaN is the result only if every
    /// element is NaN.
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    pub fn min<T: Number>(&self, source: impl Source<Item = Expr<T>>) -> Result<Option<T>> {
        let operation = Operation::new(Extreme::Least.worst::<T>(), |a, b| a.min(b));
        let (least, len) = self.reduce_to_host(source, operation.commuting())?;
        Ok((len > 0).then_some(least))
    }

    /// Like [`min`](Self::min), for the greatest element.
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    pub fn max<T: Number>(&self, source: impl Source<Item = Expr<T>>) -> Result<Option<T>> {
        let operation = Operation::new(Extreme::Greatest.worst::<T>(), |a, b| a.max(b));
        let (greatest, len) = self.reduce_to_host(source, operation.commuting())?;
        Ok((len > 0).then_some(greatest))
    }

    /// Returns the index of the first element that equals [`min`](Self::min), or `None` if there
    /// are no elements.
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    #[doc(alias("position_min", "min_element"))]
    pub fn argmin<T: Number>(&self, source: impl Source<Item = Expr<T>>) -> Result<Option<usize>> {
        self.position_of(Extreme::Least, source)
    }

    /// Like [`argmin`](Self::argmin), for the first of the greatest elements.
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    #[doc(alias("position_max", "max_element"))]
    pub fn argmax<T: Number>(&self, source: impl Source<Item = Expr<T>>) -> Result<Option<usize>> {
        self.position_of(Extreme::Greatest, source)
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
        condition: impl FnOnce(S::Item) -> Expr<bool>,
    ) -> Result<usize> {
        self.sum(each(source).map(|item| condition(item).cast::<u64>())).map(|it| it as usize)
    }

    /// Returns whether `condition` holds for any element. It is evaluated for all of them.
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    pub fn any<S: Source>(
        &self,
        source: S,
        condition: impl FnOnce(S::Item) -> Expr<bool>,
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
        condition: impl FnOnce(S::Item) -> Expr<bool>,
    ) -> Result<bool> {
        self.count(source, |item| !condition(item)).map(|count| count == 0)
    }

    /// Combines the elements with `operation`, or returns `identity` if there are none.
    ///
    /// The operation has to be associative, and `identity` must leave any value as it is. The
    /// operation need not be commutative, because elements are combined in their order. If these
    /// rules are broken, the result is unspecified but nothing else goes wrong.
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
    pub fn reduce<V: Values>(
        &self,
        source: impl Source<Item = V>,
        identity: V::Host,
        operation: impl FnOnce(V, V) -> V,
    ) -> Result<V::Host> {
        Ok(self.reduce_to_host(source, Operation::new(V::captured(identity), operation))?.0)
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
        identity: V::Host,
        operation: impl FnOnce(V, V) -> V,
    ) -> Result<()> {
        self.reduce_on_device(source, Operation::new(V::captured(identity), operation), total)
    }

    fn position_of<T: Number>(
        &self,
        extreme: Extreme,
        source: impl Source<Item = Expr<T>>,
    ) -> Result<Option<usize>> {
        let operation = Operation::new((extreme.worst::<T>(), Expr::literal(u64::MAX)), |a, b| {
            let wins = extreme.beats(a.0, b.0) | !extreme.beats(b.0, a.0) & a.1.lt(b.1);
            wins.select_tuple(a, b)
        });
        let ((_, position), len) = self.reduce_to_host((source, index()), operation.commuting())?;
        Ok((len > 0).then_some(position as usize))
    }

    /// Returns the total and the number of elements.
    fn reduce_to_host<V: Values>(
        &self,
        source: impl Source<Item = V>,
        operation: Operation<'_>,
    ) -> Result<(V::Host, usize)> {
        let mut recipe = Recipe::of("Item", source)?;
        operation.add_to(&mut recipe, Total::Host(V::KINDS.len()))?;
        let len = recipe.len()?;
        // SAFETY: only the report is written.
        let words = unsafe { self.run(Template::Reduce, recipe, Wait::ForResults)? };
        Ok((V::from_words(&words, PRIVATE), len))
    }

    fn reduce_on_device<V: Values>(
        &self,
        source: impl Source<Item = V>,
        operation: Operation<'_>,
        total: impl Destination<Item = V>,
    ) -> Result<()> {
        let mut recipe = Recipe::of("Item", source)?;
        let total = Total::Device(recipe.add_total(total)?);
        operation.add_to(&mut recipe, total)?;
        // SAFETY: one work item writes the one element of each total.
        unsafe { self.run(Template::Reduce, recipe, Wait::OnlyForFaults).map(drop) }
    }
}
