//! Reads and writes at given indices, and finds indices.

use cl_safe::{Buffer, Result, View, ViewMut};

use super::radix::Order;
use crate::engine::Algorithms;
use crate::engine::launch::Wait;
use crate::engine::programs::Template;
use crate::engine::recipe::Recipe;
use crate::engine::source::{Source, index, table};
use crate::expression::Expr;
use crate::expression::trace::Node;
use crate::expression::types::{Integer, Number};

/// # Indices
impl Algorithms {
    /// Returns the element of `values` at each of the `indices`.
    ///
    /// To gather from several buffers at once, [`map`](Self::map) the indices beside a [`table`] of
    /// each.
    ///
    /// # Errors
    ///
    /// A bad index is an error, as for [`Table::at`](crate::Table::at). It can also fail as [any
    /// call can](Self#how-calls-fail).
    #[doc(alias = "take")]
    pub fn gather<'a, T: Number, I: Integer>(
        &self,
        values: impl Into<View<'a, T>>,
        indices: impl Source<Item = Expr<I>>,
    ) -> Result<Buffer<T>> {
        self.map((indices, table(values)), |(index, values)| values.at(index))
    }

    /// Writes each of the `values` to `destination` at its index. Of values with the same index,
    /// the last one stays, as in a loop.
    ///
    /// Two work items must not write to one place, so this sorts a copy of the indices and the
    /// values first. It needs the time and the memory for that.
    ///
    /// ```
    /// # let queue = cl_safe::Queue::best()?;
    /// # let on = cl_algorithms::Algorithms::new(&queue)?;
    /// let (values, indices) = (queue.upload(&[7, 8, 9])?, queue.upload(&[3u32, 0, 3])?);
    /// let mut board = queue.zeros(4)?;
    /// on.scatter(&values, &indices, &mut board)?;
    /// assert_eq!(queue.download(&board)?, [8, 0, 0, 9]);
    /// # Ok::<(), cl_safe::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// A bad index is an error, as for [`Table::at`](crate::Table::at). Outside a
    /// [`chain`](Self::chain), `destination` is then unchanged. It can also fail as [any call
    /// can](Self#how-calls-fail).
    #[doc(alias = "put")]
    pub fn scatter<'a, T: Number, I: Integer>(
        &self,
        values: impl Source<Item = Expr<T>>,
        indices: impl Source<Item = Expr<I>>,
        destination: impl Into<ViewMut<'a, T>>,
    ) -> Result<()> {
        let destination = destination.into();
        match destination.len() as u64 {
            ..0x1_0000 => self.scatter_by::<u16, _, _>(values, indices, destination),
            0x1_0000..0x1_0000_0000 => self.scatter_by::<u32, _, _>(values, indices, destination),
            _ => self.scatter_by::<u64, _, _>(values, indices, destination),
        }
    }

    /// Returns, for each of the `needles`, the number of elements of `sorted` that are less than it.
    /// See [`Table::lower_bound`](crate::Table::lower_bound).
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    #[doc(alias("binary_search", "searchsorted", "partition_point"))]
    pub fn lower_bound<'a, T: Number>(
        &self,
        sorted: impl Into<View<'a, T>>,
        needles: impl Source<Item = Expr<T>>,
    ) -> Result<Buffer<u64>> {
        self.map((needles, table(sorted)), |(needle, sorted)| sorted.lower_bound(needle))
    }

    /// Like [`lower_bound`](Self::lower_bound), but also counts the elements equal to each needle.
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    pub fn upper_bound<'a, T: Number>(
        &self,
        sorted: impl Into<View<'a, T>>,
        needles: impl Source<Item = Expr<T>>,
    ) -> Result<Buffer<u64>> {
        self.map((needles, table(sorted)), |(needle, sorted)| sorted.upper_bound(needle))
    }

    /// `K` can hold the length of `destination`, which stands for a bad index.
    fn scatter_by<K: Integer, T: Number, I: Integer>(
        &self,
        values: impl Source<Item = Expr<T>>,
        indices: impl Source<Item = Expr<I>>,
        destination: ViewMut<'_, T>,
    ) -> Result<()> {
        let len = destination.len() as u64;
        let (mut places, mut values) = self.map((indices, values), |(index, value)| {
            let is_inside = Expr::<bool>::new(index.node.check_index(Expr::from(len).node));
            (is_inside.select(index.cast::<K>(), K::from_word(len)), value)
        })?;
        self.sort_pairs((&mut places).into(), (&mut values).into(), Order::Ascending)?;

        let mut recipe = Recipe::new();
        recipe.evaluate("Outputs", |recipe| {
            let (place, value, i, places) =
                (&places, &values, index(), table(&places)).record(recipe)?;
            let end = Expr::from(K::from_word(len));
            let is_last = place.lt(end) & places.at_or(i + Expr::literal(1), end).ne(place);
            let buffer = recipe.add_buffer(T::KIND, destination.into(), true);
            Node::effect(
                &format!("if ($0) b{buffer}[$1] = $2"),
                &[is_last.node, place.node, value.node],
            );
            Ok(Vec::new())
        })?;
        // SAFETY: only places inside the destination are written. They are sorted, so only one
        // element is the last of each.
        unsafe { self.run(Template::Map, recipe, Wait::OnlyForFaults).map(drop) }
    }
}
