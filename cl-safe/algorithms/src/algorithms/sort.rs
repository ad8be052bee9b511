//! Stable sorts.

use cl_safe::{Buffer, Error, Pod, Result, ViewMut};

use super::radix::{Order, Payload};
use crate::engine::Algorithms;
use crate::engine::source::{Source, index};
use crate::expression::Expr;
use crate::expression::types::{Integer, Number};

/// # Sorts
///
/// Every sort is stable: equal keys keep their order, also when descending. Floats are ordered as by
/// `total_cmp`, so -0.0 comes before 0.0, and NaNs come first or last according to their sign.
///
/// These are radix sorts, whose time grows with the size of the keys. They need scratch memory for
/// one more copy of the keys and the values. For any other order, [`map`](Self::map) the elements to
/// keys that have it. To sort by several keys, sort by the least important one first.
impl Algorithms {
    /// Sorts `keys` from the least to the greatest.
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    pub fn sort<'a, K: Number>(&self, keys: impl Into<ViewMut<'a, K>>) -> Result<()> {
        self.radix_sort(keys.into().into_bytes()?, K::KIND, None, Order::Ascending)
    }

    /// Sorts `keys` from the greatest to the least.
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    pub fn sort_descending<'a, K: Number>(&self, keys: impl Into<ViewMut<'a, K>>) -> Result<()> {
        self.radix_sort(keys.into().into_bytes()?, K::KIND, None, Order::Descending)
    }

    /// Sorts `keys` from the least to the greatest, and moves each of the `values` with its key. The
    /// values can be of any plain type.
    ///
    /// ```
    /// # let queue = cl_safe::Queue::best()?;
    /// # let on = cl_algorithms::Algorithms::new(&queue)?;
    /// let mut depths = queue.upload(&[2.5f32, -1.0, 2.5])?;
    /// let mut colours = queue.upload(&[*b"red", *b"tan", *b"ash"])?;
    /// on.sort_by_key(&mut depths, &mut colours)?;
    /// assert_eq!(queue.download(&colours)?, [*b"tan", *b"red", *b"ash"]);
    /// # Ok::<(), cl_safe::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    #[doc(alias = "sort_pairs")]
    pub fn sort_by_key<'a, 'b, K: Number, V: Pod>(
        &self,
        keys: impl Into<ViewMut<'a, K>>,
        values: impl Into<ViewMut<'b, V>>,
    ) -> Result<()> {
        self.sort_pairs(keys.into(), values.into(), Order::Ascending)
    }

    /// Like [`sort_by_key`](Self::sort_by_key), from the greatest key to the least.
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    pub fn sort_by_key_descending<'a, 'b, K: Number, V: Pod>(
        &self,
        keys: impl Into<ViewMut<'a, K>>,
        values: impl Into<ViewMut<'b, V>>,
    ) -> Result<()> {
        self.sort_pairs(keys.into(), values.into(), Order::Descending)
    }

    /// Returns the indices of the `keys` in the order that sorts them, as integers of the type `I`.
    ///
    /// ```
    /// # let queue = cl_safe::Queue::best()?;
    /// # let on = cl_algorithms::Algorithms::new(&queue)?;
    /// let prices = queue.upload(&[30, 10, 20, 10])?;
    /// let order = on.argsort::<u32>(&prices)?;
    /// assert_eq!(queue.download(&order)?, [1, 3, 2, 0]);
    /// assert_eq!(queue.download(&on.gather(&prices, &order)?)?, [10, 10, 20, 30]);
    /// # Ok::<(), cl_safe::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Returns [`InvalidInput`](cl_safe::ErrorKind::InvalidInput) if `I` cannot hold the last index.
    /// It can also fail as [any call can](Self#how-calls-fail).
    pub fn argsort<I: Integer>(
        &self,
        keys: impl Source<Item = Expr<impl Number>>,
    ) -> Result<Buffer<I>> {
        self.sorted_indices(keys, Order::Ascending)
    }

    /// Like [`argsort`](Self::argsort), from the greatest key to the least.
    ///
    /// # Errors
    ///
    /// Fails as [`argsort`](Self::argsort) does.
    pub fn argsort_descending<I: Integer>(
        &self,
        keys: impl Source<Item = Expr<impl Number>>,
    ) -> Result<Buffer<I>> {
        self.sorted_indices(keys, Order::Descending)
    }

    pub(super) fn sort_pairs<K: Number, V: Pod>(
        &self,
        keys: ViewMut<'_, K>,
        values: ViewMut<'_, V>,
        order: Order,
    ) -> Result<()> {
        if keys.len() != values.len() {
            return Err(Error::length_mismatch(keys.len(), values.len()));
        }
        let payload = Payload { size: size_of::<V>(), word: align_of::<V>().min(8) };
        self.radix_sort(keys.into_bytes()?, K::KIND, Some((values.into_bytes()?, payload)), order)
    }

    fn sorted_indices<I: Integer, K: Number>(
        &self,
        keys: impl Source<Item = Expr<K>>,
        order: Order,
    ) -> Result<Buffer<I>> {
        let (mut keys, mut indices) = self.map((keys, index()), |(key, i)| (key, i.cast::<I>()))?;
        let [_, greatest] = I::KIND.bounds();
        if keys.len().saturating_sub(1) as u64 > greatest {
            let (len, name) = (keys.len(), std::any::type_name::<I>());
            return Err(Error::invalid_input(format!(
                "the indices of {len} keys do not fit in `{name}`"
            )));
        }
        self.sort_pairs((&mut keys).into(), (&mut indices).into(), order)?;
        Ok(indices)
    }
}
