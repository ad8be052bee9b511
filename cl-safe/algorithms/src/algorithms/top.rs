//! Finds the greatest or the least elements without sorting them all.

use cl_safe::{Buffer, Result, View};

use super::radix::Order;
use super::reduce::Extreme;
use super::segments::Offsets;
use super::sort::check_indices;
use crate::engine::Algorithms;
use crate::engine::source::{index, indices, table};
use crate::expression::order::is_same;
use crate::expression::values::{Columns, Values};
use crate::expression::{Expr, Word};
use crate::{Data, Integer};

/// # The greatest and the least elements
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
        self.best_k(values.into(), k, Order::Descending)
    }

    /// Like [`top_k`](Self::top_k), for the `k` least of the `values`, from the least up.
    ///
    /// # Errors
    ///
    /// Fails as [`argsort`](Self::argsort) does.
    #[doc(alias("nsmallest", "k_smallest"))]
    pub fn bottom_k<'a, I: Integer, T: Data>(
        &self,
        values: impl Into<View<'a, T>>,
        k: usize,
    ) -> Result<(Buffer<T>, Buffer<I>)> {
        self.best_k(values.into(), k, Order::Ascending)
    }

    /// Returns the `k` values that a sort in this `direction` would put first.
    fn best_k<I: Integer, T: Data>(
        &self,
        values: View<'_, T>,
        k: usize,
        direction: Order,
    ) -> Result<(Buffer<T>, Buffer<I>)> {
        let (queue, len, k) = (self.queue(), values.len(), k.min(values.len()));
        let extreme = if direction == Order::Ascending { Extreme::First } else { Extreme::Last };
        check_indices::<I>(len)?;
        if k == 0 {
            return Columns::allocate(queue, 0);
        }
        // The `k` best values are in the `k` blocks whose own best values are the best.
        let block = (len / k).isqrt().next_power_of_two().min(len / k) as u64;
        let blocks = len.div_ceil(block as usize);
        let worst = Expr::<T>::scalars()?.into_iter().zip(extreme.worst::<Expr<T>>()?);
        let worst = Vec::from_iter(worst.map(|(scalar, bits)| Word::captured(scalar, bits)));
        let offsets = Offsets::Even { step: block as usize, segments: blocks };
        let tops = self.reduce_within(offsets, values, extreme.operation::<Expr<T>>()?)?;
        let (mut ranked, mut order) =
            self.map((&tops, index()), |(top, at)| (top, at.cast::<I>()))?;
        self.sort_with_indices::<Expr<T>, I>(&mut ranked, &mut order, direction)?;

        // The chosen blocks keep their order, which decides between equal values.
        let (mut chosen, mut count) =
            (Buffer::allocate(queue, blocks)?, Buffer::allocate(queue, 1)?);
        let source = (&tops, index(), table(&ranked), table(&order));
        self.filter_map_into(source, &mut chosen, &mut count, |(top, at, ranked, order)| {
            let last = Expr::from(k as u64 - 1);
            let (bar, bar_at) = (ranked.at_or_zeros(last), order.at_or_zeros(last).cast::<u64>());
            (extreme.beats(top, bar) | is_same(bar, top) & at.le(bar_at), at)
        })?;
        let (mut best, mut positions) = self.map(
            (indices(k * block as usize), table(&chosen), table(values)),
            |(i, chosen, values)| {
                let at = chosen.at_or_zeros(i / block) * block + i % block;
                (values.at_or(at, Word::join::<T>(&worst)), at.cast::<I>())
            },
        )?;
        self.sort_with_indices::<Expr<T>, I>(&mut best, &mut positions, direction)?;
        (best, positions).shortened(queue, k)
    }
}
