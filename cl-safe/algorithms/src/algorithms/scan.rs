//! Running totals, over all the elements or within segments.

use cl_safe::{Buffer, Result, View};

use super::operation::{Operation, Total};
use crate::engine::Algorithms;
use crate::engine::destination::Destination;
use crate::engine::launch::Wait;
use crate::engine::programs::Template;
use crate::engine::recipe::Recipe;
use crate::engine::source::{Each, Source, current_index, each, index, table};
use crate::expression::Expr;
use crate::expression::trace::Node;
use crate::expression::types::{Kind, Number};
use crate::expression::values::{Columns, Values};

const INCLUSIVE: &str = "inclusive";
const EXCLUSIVE: &str = "exclusive";
const EMIT: &str = "emit(ulong i, Value exclusive, Value inclusive";

/// Returns a source of each key, and of whether it differs from the one before it.
pub(super) fn segment_starts<'a, K: Number>(keys: View<'a, K>) -> Each<'a, (Expr<K>, Expr<bool>)> {
    each((keys, index(), table(keys))).map(|(key, i, keys)| {
        let previous = keys.at_or(i - Expr::literal(1), key);
        (key, i.eq(Expr::literal(0)) | key.ne(previous))
    })
}

/// # Scans
///
/// An inclusive scan gives each element the total up to and including it, and an exclusive scan the
/// total of the elements before it. An operation of your own follows the rules of
/// [`reduce`](Self::reduce). A scan of floats has the same bits on every run.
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
    pub fn inclusive_sum<T: Number>(
        &self,
        source: impl Source<Item = Expr<T>>,
    ) -> Result<Buffer<T>> {
        self.scan(source, Operation::sum::<T>(), INCLUSIVE)
    }

    /// Returns the sum of the elements before each one, starting with 0.
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    pub fn exclusive_sum<T: Number>(
        &self,
        source: impl Source<Item = Expr<T>>,
    ) -> Result<Buffer<T>> {
        self.scan(source, Operation::sum::<T>(), EXCLUSIVE)
    }

    /// Like [`inclusive_sum`](Self::inclusive_sum), with an operation of your own.
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    pub fn inclusive_scan<V: Values>(
        &self,
        source: impl Source<Item = V>,
        identity: V::Host,
        operation: impl FnOnce(V, V) -> V,
    ) -> Result<V::Buffers> {
        self.scan(source, Operation::new(V::captured(identity), operation), INCLUSIVE)
    }

    /// Like [`exclusive_sum`](Self::exclusive_sum), with an operation of your own.
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    pub fn exclusive_scan<V: Values>(
        &self,
        source: impl Source<Item = V>,
        identity: V::Host,
        operation: impl FnOnce(V, V) -> V,
    ) -> Result<V::Buffers> {
        self.scan(source, Operation::new(V::captured(identity), operation), EXCLUSIVE)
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
        identity: V::Host,
        operation: impl FnOnce(V, V) -> V,
    ) -> Result<()> {
        self.scan_into(
            source,
            destination,
            Operation::new(V::captured(identity), operation),
            INCLUSIVE,
        )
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
        identity: V::Host,
        operation: impl FnOnce(V, V) -> V,
    ) -> Result<()> {
        self.scan_into(
            source,
            destination,
            Operation::new(V::captured(identity), operation),
            EXCLUSIVE,
        )
    }

    /// Like [`inclusive_scan`](Self::inclusive_scan), but starts afresh in each segment. A segment is
    /// a run of neighbours whose `keys` are equal by `==`.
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
    pub fn segmented_inclusive_scan<'k, K: Number, V: Values>(
        &self,
        keys: impl Into<View<'k, K>>,
        source: impl Source<Item = V>,
        identity: V::Host,
        operation: impl FnOnce(V, V) -> V,
    ) -> Result<V::Buffers> {
        let operation = Operation::new(V::captured(identity), operation);
        let mut recipe = segmented(keys.into(), source, operation, Total::Nowhere)?;
        recipe.function("Outputs", EMIT, |recipe| Ok(recipe.members_of(INCLUSIVE).split_off(1)))?;
        self.run_to_new_buffers::<V>(Template::Scan, recipe)
    }

    /// Like [`segmented_inclusive_scan`](Self::segmented_inclusive_scan), but each total leaves out
    /// its own element, so each segment starts with `identity`.
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    #[doc(alias = "exclusive_scan_by_key")]
    pub fn segmented_exclusive_scan<'k, K: Number, V: Values>(
        &self,
        keys: impl Into<View<'k, K>>,
        source: impl Source<Item = V>,
        identity: V::Host,
        operation: impl FnOnce(V, V) -> V,
    ) -> Result<V::Buffers> {
        let identity = V::captured(identity);
        let mut recipe =
            segmented(keys.into(), source, Operation::new(identity, operation), Total::Nowhere)?;
        recipe.function("Outputs", EMIT, |recipe| {
            let (before, through) = (recipe.members_of(EXCLUSIVE), recipe.members_of(INCLUSIVE));
            let is_start = Node::apply(Kind::BOOL, "$0 != $1", &[before[0], through[0]]);
            let pairs = identity.nodes().into_iter().zip(&before[1..]);
            Ok(pairs.map(|(identity, &total)| is_start.select(identity, total)).collect())
        })?;
        self.run_to_new_buffers::<V>(Template::Scan, recipe)
    }

    /// Reduces each run of neighbours whose `keys` are equal by `==`. Returns a key and a total for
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
    pub fn reduce_by_key<'k, K: Number, V: Values>(
        &self,
        keys: impl Into<View<'k, K>>,
        source: impl Source<Item = V>,
        identity: V::Host,
        operation: impl FnOnce(V, V) -> V,
    ) -> Result<(Buffer<K>, V::Buffers)> {
        let (keys, queue) = (keys.into(), self.queue());
        let operation = Operation::new(V::captured(identity), operation);
        let mut recipe = segmented(keys, source, operation, Total::Host(1))?;
        let mut first_keys = Buffer::<K>::allocate(queue, keys.len())?;
        let mut totals = V::Buffers::allocate(queue, keys.len())?;
        let key_buffer = recipe.add_buffer(K::KIND, (&mut first_keys).into(), true);
        let total_buffers = recipe.add_written(V::KINDS, totals.arguments());
        recipe.function("Outputs", EMIT, |recipe| {
            let (before, through) = (recipe.members_of(EXCLUSIVE), recipe.members_of(INCLUSIVE));
            let (keys, i) = (table(keys).record(recipe)?, current_index());
            // Where a segment starts, the exclusive total is that of the whole segment before it.
            let key = keys.at_or(i, Expr::literal(K::from_word(0))).node;
            Node::effect(
                &format!("if ($0 != $1) b{key_buffer}[$0] = $2"),
                &[before[0], through[0], key],
            );
            for (at, buffer) in (1..).zip(total_buffers) {
                let ended = format!("if ($0 != $1 && $0 > 0) b{buffer}[$0 - 1] = $2");
                Node::effect(&ended, &[before[0], through[0], before[at]]);
                Node::effect(
                    &format!("if (i == n - 1) b{buffer}[$0 - 1] = $1"),
                    &[through[0], through[at]],
                );
            }
            Ok(Vec::new())
        })?;
        // SAFETY: the first element starts a segment, and the count of starts goes up by at most
        // one for each element. So each segment has its own index, which is below the length.
        let [segments, ..] = unsafe { self.run(Template::Scan, recipe, Wait::ForResults)? };
        let segments = segments as usize;
        Ok((first_keys.shortened(queue, segments)?, totals.shortened(queue, segments)?))
    }

    fn scan<V: Values>(
        &self,
        source: impl Source<Item = V>,
        operation: Operation<'_>,
        total: &str,
    ) -> Result<V::Buffers> {
        self.run_to_new_buffers::<V>(Template::Scan, plain(source, operation, total)?)
    }

    fn scan_into<V: Values>(
        &self,
        source: impl Source<Item = V>,
        destination: impl Destination<Item = V>,
        operation: Operation<'_>,
        total: &str,
    ) -> Result<()> {
        let mut recipe = plain(source, operation, total)?;
        recipe.set_outputs(destination)?;
        // SAFETY: `set_outputs` has checked the lengths.
        unsafe { self.run(Template::Scan, recipe, Wait::OnlyForFaults).map(drop) }
    }
}

/// Returns the recipe of a scan that emits the inclusive or the exclusive `total`.
fn plain<'a, V: Values>(
    source: impl Source<Item = V> + 'a,
    operation: Operation<'_>,
    total: &str,
) -> Result<Recipe<'a>> {
    let mut recipe = Recipe::of("Item", source)?;
    operation.add_to(&mut recipe, Total::Nowhere)?;
    recipe.function("Outputs", EMIT, |recipe| Ok(recipe.members_of(total)))?;
    Ok(recipe)
}

/// Returns the recipe of a segmented scan, which lacks only `emit`.
fn segmented<'a, K: Number, V: Values>(
    keys: View<'a, K>,
    source: impl Source<Item = V> + 'a,
    operation: Operation<'_>,
    total: Total,
) -> Result<Recipe<'a>> {
    let (mut recipe, count) = (Recipe::new(), Kind::counting(keys.len()));
    recipe.evaluate("Item", |recipe| {
        let (_, is_start) = segment_starts(keys).record(recipe)?;
        Ok([vec![is_start.node.cast(count)], source.record(recipe)?.nodes()].concat())
    })?;
    operation.segmented(count).add_to(&mut recipe, total)?;
    Ok(recipe)
}
