//! Running totals, over all the elements or within segments.

use cl_safe::{Buffer, Result, View};

use super::operation::{Operation, Total, widened};
use crate::engine::Algorithms;
use crate::engine::destination::Destination;
use crate::engine::functions::Role;
use crate::engine::launch::Wait;
use crate::engine::programs::Template;
use crate::engine::recipe::{Recipe, assign};
use crate::engine::source::{Each, Source, each, index, table};
use crate::expression::column::{counting, one_if};
use crate::expression::order::is_same;
use crate::expression::values::{Columns, Values};
use crate::expression::{Expr, Word};
use crate::{Data, Summand};

/// Whether an element's total includes that element.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scan {
    Inclusive,
    Exclusive,
}

/// Returns a source of each key, and of whether it differs from the one before it.
pub(super) fn segment_starts<'a, K: Data>(keys: View<'a, K>) -> Each<'a, (Expr<K>, Expr<bool>)> {
    each((keys, index(), table(keys))).map(|(key, i, keys)| {
        let previous = keys.at_or_zeros(i - Expr::literal(1));
        (key, i.eq(Expr::literal(0)) | !is_same(key, previous))
    })
}

/// # Scans
///
/// An inclusive scan gives each element the total up to and including it, and an exclusive scan the
/// total of the elements before it. A start value and an operation follow the rules of
/// [`reduce`](Self::reduce), and sums those of [`sum`](Self::sum).
///
/// A scan of floats has the same bits on every run. It rounds differently from a loop, so a running
/// sum can fall by a rounding although no element is negative.
impl Algorithms {
    /// Returns the running sums, each of which includes its own element.
    ///
    /// ```
    /// # let queue = cl_safe::Queue::best()?;
    /// # let on = cl_algorithms::Algorithms::new(&queue)?;
    /// let counts = queue.upload(&[3, 1, 4])?;
    /// assert_eq!(queue.download(&on.inclusive_sum(&counts)?)?, [3, 4, 8]);
    /// assert_eq!(queue.download(&on.exclusive_sum(&counts)?)?, [0, 3, 4]);
    /// # Ok::<(), cl_safe::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    #[doc(alias("cumsum", "prefix_sum"))]
    pub fn inclusive_sum<S: Data>(
        &self,
        source: impl Source<Item = Expr<impl Data + Summand<S>>>,
    ) -> Result<Buffer<S>> {
        self.scan(widened::<S, _>(source), Operation::sum::<S>()?, Scan::Inclusive)
    }

    /// Returns the sum of the elements before each one, starting with 0.
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    pub fn exclusive_sum<S: Data>(
        &self,
        source: impl Source<Item = Expr<impl Data + Summand<S>>>,
    ) -> Result<Buffer<S>> {
        let operation = Operation::sum::<S>()?.after::<Expr<S>>(S::zeroed())?;
        self.scan(widened::<S, _>(source), operation, Scan::Exclusive)
    }

    /// Like [`inclusive_sum`](Self::inclusive_sum), with a start value and an operation of your own.
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    pub fn inclusive_scan<V: Values>(
        &self,
        source: impl Source<Item = V>,
        start: V::Host,
        operation: impl Fn(V, V) -> V,
    ) -> Result<V::Buffers> {
        self.scan(source, Operation::starting(start, operation)?, Scan::Inclusive)
    }

    /// Like [`inclusive_scan`](Self::inclusive_scan) with no start value, so the first total is the
    /// first element.
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    pub fn inclusive_scan_with<V: Values>(
        &self,
        source: impl Source<Item = V>,
        operation: impl Fn(V, V) -> V,
    ) -> Result<V::Buffers> {
        self.scan(source, Operation::new(operation)?, Scan::Inclusive)
    }

    /// Like [`exclusive_sum`](Self::exclusive_sum), with a start value and an operation of your own.
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    pub fn exclusive_scan<V: Values>(
        &self,
        source: impl Source<Item = V>,
        start: V::Host,
        operation: impl Fn(V, V) -> V,
    ) -> Result<V::Buffers> {
        self.scan(source, Operation::starting(start, operation)?, Scan::Exclusive)
    }

    /// Like [`inclusive_scan`](Self::inclusive_scan), but writes to `destination`, which is as long
    /// as the source.
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    pub fn inclusive_scan_into<V: Values>(
        &self,
        source: impl Source<Item = V>,
        destination: impl Destination<Item = V>,
        start: V::Host,
        operation: impl Fn(V, V) -> V,
    ) -> Result<()> {
        self.scan_into(source, destination, Operation::starting(start, operation)?, Scan::Inclusive)
    }

    /// Like [`exclusive_scan`](Self::exclusive_scan), but writes to `destination`, which is as long
    /// as the source.
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    pub fn exclusive_scan_into<V: Values>(
        &self,
        source: impl Source<Item = V>,
        destination: impl Destination<Item = V>,
        start: V::Host,
        operation: impl Fn(V, V) -> V,
    ) -> Result<()> {
        self.scan_into(source, destination, Operation::starting(start, operation)?, Scan::Exclusive)
    }

    /// Like [`inclusive_scan`](Self::inclusive_scan), but begins with `start` in each segment. A
    /// segment is a run of neighbours whose `keys` are equal in [the algorithms' order](crate#one-order).
    ///
    /// If you have flags that mark the segments' starts, their [`inclusive_sum`](Self::inclusive_sum)
    /// makes such keys.
    ///
    /// ```
    /// # let queue = cl_safe::Queue::best()?;
    /// # let on = cl_algorithms::Algorithms::new(&queue)?;
    /// let (rows, values) = (queue.upload(&[5u8, 5, 9, 9, 9])?, queue.upload(&[1, 2, 3, 4, 5])?);
    /// let sums = on.segmented_inclusive_scan(&rows, &values, 0, |a, b| a + b)?;
    /// assert_eq!(queue.download(&sums)?, [1, 3, 3, 7, 12]);
    /// # Ok::<(), cl_safe::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    #[doc(alias = "inclusive_scan_by_key")]
    pub fn segmented_inclusive_scan<'k, K: Data, V: Values>(
        &self,
        keys: impl Into<View<'k, K>>,
        source: impl Source<Item = V>,
        start: V::Host,
        operation: impl Fn(V, V) -> V,
    ) -> Result<V::Buffers> {
        let recipe = segmented(keys.into(), source, Operation::starting(start, operation)?)?;
        self.run_to_new_buffers::<V>(Template::Scan, recipe)
    }

    /// Like [`segmented_inclusive_scan`](Self::segmented_inclusive_scan), but each total leaves out
    /// its own element, so each segment begins with `start`.
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    #[doc(alias = "exclusive_scan_by_key")]
    pub fn segmented_exclusive_scan<'k, K: Data, V: Values>(
        &self,
        keys: impl Into<View<'k, K>>,
        source: impl Source<Item = V>,
        start: V::Host,
        operation: impl Fn(V, V) -> V,
    ) -> Result<V::Buffers> {
        let mut recipe = segmented(keys.into(), source, Operation::starting(start, operation)?)?;
        recipe.define("EXCLUSIVE");
        self.run_to_new_buffers::<V>(Template::Scan, recipe)
    }

    /// Reduces each run of neighbours whose `keys` are equal, from `start`. Returns a key and a total for
    /// each run. To reduce all the elements with equal keys, [sort](Self::sort_by_key) them first.
    ///
    /// ```
    /// # let queue = cl_safe::Queue::best()?;
    /// # let on = cl_algorithms::Algorithms::new(&queue)?;
    /// let (shops, sales) = (queue.upload(&[5u8, 5, 9])?, queue.upload(&[1.5f32, 2.0, 4.0])?);
    /// let (shops, totals) = on.reduce_by_key(&shops, &sales, 0.0, |a, b| a + b)?;
    /// assert_eq!(queue.download(&shops)?, [5, 9]);
    /// assert_eq!(queue.download(&totals)?, [3.5, 4.0]);
    /// # Ok::<(), cl_safe::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    #[doc(alias("group_by", "segmented_reduce", "run_length_encode"))]
    pub fn reduce_by_key<'k, K: Data, V: Values>(
        &self,
        keys: impl Into<View<'k, K>>,
        source: impl Source<Item = V>,
        start: V::Host,
        operation: impl Fn(V, V) -> V,
    ) -> Result<(Buffer<K>, V::Buffers)> {
        let (keys, queue) = (keys.into(), self.queue());
        let mut recipe = segmented(keys, source, Operation::starting(start, operation)?)?;
        let mut first_keys = Buffer::<K>::allocate(queue, keys.len())?;
        let mut totals = V::Buffers::allocate(queue, keys.len())?;
        recipe.set_outputs(&totals.columns_mut())?;
        let (from, to) = (
            recipe.add_buffer(keys.into(), false)?,
            recipe.add_columns(&first_keys.columns_mut(), true)?,
        );
        let copies = from.iter().zip(to).flat_map(|(from, to)| {
            to.with_padding()
                .map(move |to| format!("{} = {};", to.at("(ulong)to"), from.at("from")))
        });
        recipe.define(format_args!("KEEP_KEY(to, from) {}", String::from_iter(copies)));
        // SAFETY: the keys and the totals have room for a segment for each element.
        let segments = unsafe { self.run(Template::Scan, recipe, Wait::ForResults)? }[0] as usize;
        Ok((first_keys.shortened(queue, segments)?, totals.shortened(queue, segments)?))
    }

    fn scan<V: Values>(
        &self,
        source: impl Source<Item = V>,
        operation: Operation<'_>,
        scan: Scan,
    ) -> Result<V::Buffers> {
        self.run_to_new_buffers::<V>(Template::Scan, plain(source, operation, scan)?)
    }

    fn scan_into<V: Values>(
        &self,
        source: impl Source<Item = V>,
        destination: impl Destination<Item = V>,
        operation: Operation<'_>,
        scan: Scan,
    ) -> Result<()> {
        self.run_into(Template::Scan, plain(source, operation, scan)?, &destination.into_columns())
    }
}

fn plain<'a, V: Values>(
    source: impl Source<Item = V> + 'a,
    operation: Operation<'_>,
    scan: Scan,
) -> Result<Recipe<'a>> {
    let mut recipe = Recipe::of("Item", source)?;
    operation.add_to(&mut recipe, Total::Nowhere)?;
    if scan == Scan::Exclusive {
        recipe.define("EXCLUSIVE");
    }
    Ok(recipe)
}

/// Returns the recipe of an inclusive scan within segments.
pub(super) fn segmented<'a, K: Data, V: Values>(
    keys: View<'a, K>,
    source: impl Source<Item = V> + 'a,
    operation: Operation<'_>,
) -> Result<Recipe<'a>> {
    let (mut recipe, count) = (Recipe::new(), counting(keys.len()));
    recipe.record(Role::Evaluate, "Item", |recipe| {
        let (_, is_start) = segment_starts(keys).record(recipe)?;
        // SAFETY: a segmented `Value` has this member. It is set first, so no failure can change it.
        unsafe { Word::statement("result.STARTS = $", &[one_if(is_start, count)]) };
        assign("result", &source.record(recipe)?.words(), Expr::literal(true))
    })?;
    operation.segmented(count).add_to(&mut recipe, Total::Nowhere)?;
    Ok(recipe)
}
