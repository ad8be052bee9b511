//! Stable sorts.

use cl_safe::{Buffer, Error, Pod, Result, ViewMut};

use super::merge::Comparison;
use super::radix::{Order, Payload};
use crate::engine::Algorithms;
use crate::engine::destination::Destination;
use crate::engine::programs::Template;
use crate::engine::recipe::Recipe;
use crate::engine::source::{Source, indices, rows, rows_at};
use crate::expression::column::Column;
use crate::expression::order::{bounds, words_precede};
use crate::expression::values::{Columns, Values};
use crate::expression::{Expr, Scalar, Word};
use crate::{Data, Integer, Number};

/// # Sorts
///
/// Every sort is stable: equal keys keep their order, also when descending. Unless you give a
/// comparison, keys have [the algorithms' order](crate#one-order).
///
/// Keys that are single numbers get a radix sort, whose time grows with their size. That needs scratch
/// memory for one more copy of the keys and the values, and for two indices beside each value of more
/// than 32 bytes. Other keys and comparisons get a merge sort, which needs room for two more copies.
impl Algorithms {
    /// Sorts `keys` from the least to the greatest.
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    pub fn sort<'a, K: Data>(&self, keys: impl Into<ViewMut<'a, K>>) -> Result<()> {
        self.sort_keys(keys.into(), Order::Ascending)
    }

    /// Sorts `keys` from the greatest to the least.
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    pub fn sort_descending<'a, K: Data>(&self, keys: impl Into<ViewMut<'a, K>>) -> Result<()> {
        self.sort_keys(keys.into(), Order::Descending)
    }

    /// Sorts `data`, which can be a tuple of buffers, so that no element `is_less` than one before it.
    ///
    /// ```
    /// # let queue = cl_safe::Queue::best()?;
    /// # let on = cl_algorithms::Algorithms::new(&queue)?;
    /// use cl_algorithms::closure;
    ///
    /// let (mut above, mut below) = (queue.upload(&[3u32, 1, 2])?, queue.upload(&[4u32, 2, 3])?);
    /// on.sort_by((&mut above, &mut below), closure!(|a, b| a.0 * b.1 < b.0 * a.1))?;
    /// assert_eq!(queue.download(&above)?, [1, 2, 3]); // 1/2, 2/3 and 3/4
    /// # Ok::<(), cl_safe::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `is_less` is no order of the elements, as `<` is none for NaN, they end up in no particular
    /// order, or this returns [`InvalidInput`](cl_safe::ErrorKind::InvalidInput). It can also fail as
    /// [any call can](Self#how-calls-fail). After an error `data` is unchanged.
    #[doc(alias = "stable_sort")]
    pub fn sort_by<D: Destination>(
        &self,
        data: D,
        is_less: impl Fn(D::Item, D::Item) -> Expr<bool>,
    ) -> Result<()> {
        let is_less = &|a: &[_], b: &[_]| is_less(Values::from_words(a), Values::from_words(b));
        self.merge_sort(&data.into_columns(), None, Comparison { is_less, is_total: false })
    }

    /// Sorts `data`, which can be a tuple of buffers, by a `key` that is computed once for each element.
    /// A key can be a tuple too.
    ///
    /// ```
    /// # let queue = cl_safe::Queue::best()?;
    /// # let on = cl_algorithms::Algorithms::new(&queue)?;
    /// let mut x = queue.upload(&[2, -3, -2, 1])?;
    /// on.sort_by_cached_key(&mut x, |x| (x.abs(), x))?;
    /// assert_eq!(queue.download(&x)?, [1, -2, 2, -3]);
    /// # Ok::<(), cl_safe::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    pub fn sort_by_cached_key<D: Destination, K: Values>(
        &self,
        data: D,
        key: impl Fn(D::Item) -> K,
    ) -> Result<()> {
        let columns = data.into_columns();
        let order = self.argsort::<u64>(rows(columns.clone()).map(key))?;
        let sorted = self.collect(rows_at::<D::Item>(columns.clone(), &order))?;
        let mut recipe = Recipe::new();
        recipe.read_rows("Outputs", &sorted.columns())?;
        self.run_into(Template::Map, recipe, &columns)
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
    pub fn argsort<I: Integer>(&self, keys: impl Source<Item = impl Values>) -> Result<Buffer<I>> {
        self.sorted_indices(keys, Order::Ascending)
    }

    /// Like [`argsort`](Self::argsort), from the greatest key to the least.
    ///
    /// # Errors
    ///
    /// Fails as [`argsort`](Self::argsort) does.
    pub fn argsort_descending<I: Integer>(
        &self,
        keys: impl Source<Item = impl Values>,
    ) -> Result<Buffer<I>> {
        self.sorted_indices(keys, Order::Descending)
    }

    fn sort_keys<K: Data>(&self, keys: ViewMut<'_, K>, order: Order) -> Result<()> {
        match Expr::<K>::scalars()?[..] {
            [key] if key.size() == size_of::<K>() => {
                self.radix_sort(keys.into_bytes()?, key, None, order)
            }
            ref scalars => self.sort_by_first(&[keys.into()], scalars, order),
        }
    }

    /// Sorts the rows of `columns` by their first numbers, which have the types `scalars`.
    fn sort_by_first(
        &self,
        columns: &[Column<'_>],
        scalars: &[Scalar],
        order: Order,
    ) -> Result<()> {
        let is_less = &|a: &[Word], b: &[Word]| {
            let [a, b] = if order == Order::Ascending { [a, b] } else { [b, a] };
            words_precede(&a[..scalars.len()], &b[..scalars.len()])
        };
        self.merge_sort(columns, None, Comparison { is_less, is_total: true })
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
        self.radix_sort(keys.into_bytes()?, K::SCALAR, Some((values.into_bytes()?, payload)), order)
    }

    fn sorted_indices<I: Integer, K: Values>(
        &self,
        keys: impl Source<Item = K>,
        order: Order,
    ) -> Result<Buffer<I>> {
        let mut keys = self.collect(keys)?;
        let len = keys.columns()[0].len;
        check_indices::<I>(len)?;
        let mut indices = self.map(indices(len), Expr::cast::<I>)?;
        self.sort_with_indices::<K, I>(&mut keys, &mut indices, order)?;
        Ok(indices)
    }

    pub(super) fn sort_with_indices<K: Values, I: Integer>(
        &self,
        keys: &mut K::Buffers,
        indices: &mut Buffer<I>,
        order: Order,
    ) -> Result<()> {
        let (scalars, size) = (K::scalars()?, keys.columns()[0].size);
        match scalars[..] {
            [key] if key.size() == size => {
                let payload = Payload { size: size_of::<I>(), word: size_of::<I>() };
                self.radix_sort(
                    keys.first_bytes()?,
                    key,
                    Some((indices.first_bytes()?, payload)),
                    order,
                )
            }
            _ => self.sort_by_first(
                &[keys.columns_mut(), indices.columns_mut()].concat(),
                &scalars,
                order,
            ),
        }
    }
}

pub(super) fn check_indices<I: Integer>(len: usize) -> Result<()> {
    if len.saturating_sub(1) as u64 > bounds(I::SCALAR)[1] {
        let name = std::any::type_name::<I>();
        return Err(Error::invalid_input(format!(
            "the indices of {len} keys do not fit in `{name}`"
        )));
    }
    Ok(())
}
