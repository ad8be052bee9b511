//! Finds the greatest elements without sorting them all.

use cl_safe::{Buffer, Result, View};

use super::radix::Order;
use super::reduce::Extreme;
use super::segments::Offsets;
use super::sort::check_indices;
use crate::engine::Algorithms;
use crate::engine::source::{index, indices, table};
use crate::expression::order::{bounds, is_same, precedes};
use crate::expression::values::{Columns, Values};
use crate::expression::{Expr, Word};
use crate::{Data, Integer};

/// # The greatest elements
impl Algorithms {
    /// Returns the `k` greatest of the `values`, from the greatest down, and their indices as integers
    /// of the type `I`. Of equal values, the earlier ones come first.
    ///
    /// This reads the values once, and sorts about `2 * (values.len() * k).isqrt()` of them.
    ///
    /// ```
    /// # let queue = cl_safe::Queue::best()?;
    /// # let on = cl_algorithms::Algorithms::new(&queue)?;
    /// let (best, at) = on.top_k::<u32, _>(&queue.upload(&[0.5f32, 0.9, 0.1, 0.7])?, 2)?;
    /// assert_eq!((queue.download(&best)?, queue.download(&at)?), (vec![0.9, 0.7], vec![1, 3]));
    /// # Ok::<(), cl_safe::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Fails as [`argsort`](Self::argsort) does.
    #[doc(alias("partial_sort", "nlargest"))]
    pub fn top_k<'a, I: Integer, T: Data>(
        &self,
        values: impl Into<View<'a, T>>,
        k: usize,
    ) -> Result<(Buffer<T>, Buffer<I>)> {
        let (values, queue) = (values.into(), self.queue());
        let (len, k) = (values.len(), k.min(values.len()));
        check_indices::<I>(len)?;
        if k == 0 {
            return Columns::allocate(queue, 0);
        }
        // The `k` greatest values are in the `k` blocks whose own greatest values are the greatest.
        let block = (len / k).isqrt().next_power_of_two().min(len / k) as u64;
        let blocks = len.div_ceil(block as usize);
        let least = Vec::from_iter(
            Expr::<T>::scalars()?
                .into_iter()
                .map(|scalar| Word::captured(scalar, bounds(scalar)[0])),
        );
        let offsets = Offsets::Even { step: block as usize, segments: blocks };
        let tops = self.reduce_within(offsets, values, Extreme::Last.operation::<Expr<T>>()?)?;
        let (mut ranked, mut order) =
            self.map((&tops, index()), |(top, at)| (top, at.cast::<I>()))?;
        self.sort_with_indices::<Expr<T>, I>(&mut ranked, &mut order, Order::Descending)?;

        // The chosen blocks keep their order, which decides between equal values.
        let (mut chosen, mut count) =
            (Buffer::allocate(queue, blocks)?, Buffer::allocate(queue, 1)?);
        let source = (&tops, index(), table(&ranked), table(&order));
        self.filter_map_into(source, &mut chosen, &mut count, |(top, at, ranked, order)| {
            let last = Expr::from(k as u64 - 1);
            let (bar, bar_at) = (ranked.at_or_zeros(last), order.at_or_zeros(last).cast::<u64>());
            (precedes(bar, top) | is_same(bar, top) & at.le(bar_at), at)
        })?;
        let (mut best, mut positions) = self.map(
            (indices(k * block as usize), table(&chosen), table(values)),
            |(i, chosen, values)| {
                let at = chosen.at_or_zeros(i / block) * block + i % block;
                (values.at_or(at, Word::join::<T>(&least)), at.cast::<I>())
            },
        )?;
        self.sort_with_indices::<Expr<T>, I>(&mut best, &mut positions, Order::Descending)?;
        (best, positions).shortened(queue, k)
    }
}
