//! Keeps some of the elements, in their order.

use cl_safe::{Buffer, Result, View};

use super::operation::{Operation, Total};
use super::scan::segment_starts;
use crate::Data;
use crate::engine::Algorithms;
use crate::engine::destination::Destination;
use crate::engine::functions::Role;
use crate::engine::launch::Wait;
use crate::engine::programs::Template;
use crate::engine::recipe::{Recipe, assign};
use crate::engine::source::Source;
use crate::expression::Expr;
use crate::expression::column::{counting, one_if};
use crate::expression::values::{Columns, Values};

/// # Filters
///
/// The elements keep their order. While it runs, a filter needs room for all of them. A result
/// keeps that memory, as a `Vec` keeps its capacity, unless it is less than an eighth as long.
impl Algorithms {
    /// Returns the elements for which `condition` holds.
    ///
    /// ```
    /// # let queue = cl_safe::Queue::best()?;
    /// # let on = cl_algorithms::Algorithms::new(&queue)?;
    /// let x = queue.upload(&[3, -1, 4, -1, 5])?;
    /// assert_eq!(queue.download(&on.filter(&x, |x| x.gt(0))?)?, [3, 4, 5]);
    /// # Ok::<(), cl_safe::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    #[doc(alias("copy_if", "compact", "select"))]
    pub fn filter<V: Values>(
        &self,
        source: impl Source<Item = V>,
        condition: impl Fn(V) -> Expr<bool>,
    ) -> Result<V::Buffers> {
        self.filter_map(source, |item| (condition(item), item))
    }

    /// Like [`filter`](Self::filter), but `function` returns both whether to keep an element and
    /// what to keep of it. In [`closure!`](crate::closure), it can return an `Option`.
    ///
    /// ```
    /// # let queue = cl_safe::Queue::best()?;
    /// # let on = cl_algorithms::Algorithms::new(&queue)?;
    /// let x = queue.upload(&[3, -1, 4, -1, 5])?;
    /// let positions = on.filter_map((&x, cl_algorithms::index()), |(x, i)| (x.lt(0), i))?;
    /// assert_eq!(queue.download(&positions)?, [1, 3]);
    /// # Ok::<(), cl_safe::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    pub fn filter_map<S: Source, V: Values>(
        &self,
        source: S,
        function: impl Fn(S::Item) -> (Expr<bool>, V),
    ) -> Result<V::Buffers> {
        let mut recipe = filtering(source, function, Rest::Dropped)?;
        let mut kept = V::Buffers::allocate(self.queue(), recipe.len()?)?;
        recipe.set_outputs(&kept.columns_mut())?;
        Operation::count(recipe.len()?).add_to(&mut recipe, Total::Host)?;
        // SAFETY: the outputs are as long as the source.
        let count = unsafe { self.run(Template::Filter, recipe, Wait::ForResults)? }[0];
        kept.shortened(self.queue(), count as usize)
    }

    /// Like [`filter`](Self::filter), but does not wait. The elements go to the start of
    /// `destination`, which is as long as the source, and whose other elements stay as they are.
    /// Their number goes to `count`, which has one element.
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    pub fn filter_into<V: Values>(
        &self,
        source: impl Source<Item = V>,
        destination: impl Destination<Item = V>,
        count: impl Destination<Item = Expr<u64>>,
        condition: impl Fn(V) -> Expr<bool>,
    ) -> Result<()> {
        self.filter_map_into(source, destination, count, |item| (condition(item), item))
    }

    /// Like [`filter_into`](Self::filter_into), with the `function` of [`filter_map`](Self::filter_map).
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    pub fn filter_map_into<S: Source, D: Destination>(
        &self,
        source: S,
        destination: D,
        count: impl Destination<Item = Expr<u64>>,
        function: impl Fn(S::Item) -> (Expr<bool>, D::Item),
    ) -> Result<()> {
        let mut recipe = filtering(source, function, Rest::Dropped)?;
        recipe.set_outputs(&destination.into_columns())?;
        Operation::count(recipe.len()?).add_to(&mut recipe, Total::Device(count.into_columns()))?;
        // SAFETY: `set_outputs` has checked the lengths, and one work item writes the count.
        unsafe { self.run(Template::Filter, recipe, Wait::OnlyForFaults).map(drop) }
    }

    /// Returns the elements for which `condition` holds, and the others.
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    pub fn partition<V: Values>(
        &self,
        source: impl Source<Item = V>,
        condition: impl Fn(V) -> Expr<bool>,
    ) -> Result<(V::Buffers, V::Buffers)> {
        let mut recipe = filtering(source, |item| (condition(item), item), Rest::Kept)?;
        let (queue, len) = (self.queue(), recipe.len()?);
        let (mut kept, mut rest) =
            (V::Buffers::allocate(queue, len)?, V::Buffers::allocate(queue, len)?);
        recipe.set_outputs(&kept.columns_mut())?;
        recipe.other_outputs = Some(("EACH_REST", recipe.add_columns(&rest.columns_mut(), true)?));
        recipe.define("PARTITIONS");
        Operation::count(len).add_to(&mut recipe, Total::Host)?;
        // SAFETY: both sets of outputs are as long as the source.
        let count = unsafe { self.run(Template::Filter, recipe, Wait::ForResults)? }[0];
        let count = len.min(count as usize);
        Ok((kept.shortened(queue, count)?, rest.shortened(queue, len - count)?))
    }

    /// Returns the first of each run of neighbours that are equal in [the algorithms' order](crate#one-order).
    /// To get each value only once, [sort](Self::sort) them first.
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    #[doc(alias = "dedup")]
    pub fn unique<'a, T: Data>(&self, values: impl Into<View<'a, T>>) -> Result<Buffer<T>> {
        self.filter_map(segment_starts(values.into()), |(value, is_start)| (is_start, value))
    }
}

/// What becomes of the elements for which the condition does not hold.
#[derive(PartialEq, Eq)]
enum Rest {
    Dropped,
    Kept,
}

/// Returns a recipe that has only `evaluate`.
fn filtering<'a, S: Source + 'a, V: Values>(
    source: S,
    function: impl Fn(S::Item) -> (Expr<bool>, V),
    rest: Rest,
) -> Result<Recipe<'a>> {
    let mut recipe = Recipe::new();
    recipe.define("FILTERS");
    recipe.record(Role::Evaluate, "Item", |recipe| {
        let ((keeps, values), always) = (function(source.record(recipe)?), Expr::literal(true));
        assign("result.count", &[one_if(keeps, counting(recipe.len()?))], always)?;
        assign("result.outputs", &values.words(), if rest == Rest::Kept { always } else { keeps })
    })?;
    Ok(recipe)
}
