//! Reads at given indices, and finds indices.

use cl_safe::{Buffer, Result, View};

use crate::engine::Algorithms;
use crate::engine::source::{Source, table};
use crate::expression::Expr;
use crate::{Data, Integer};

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
    pub fn gather<'a, T: Data, I: Integer>(
        &self,
        values: impl Into<View<'a, T>>,
        indices: impl Source<Item = Expr<I>>,
    ) -> Result<Buffer<T>> {
        self.map((indices, table(values)), |(index, values)| values.at(index))
    }

    /// Returns, for each of the `needles`, the number of elements of `sorted` that come before it.
    /// See [`Table::lower_bound`](crate::Table::lower_bound).
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    #[doc(alias("binary_search", "searchsorted", "partition_point"))]
    pub fn lower_bound<'a, T: Data>(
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
    pub fn upper_bound<'a, T: Data>(
        &self,
        sorted: impl Into<View<'a, T>>,
        needles: impl Source<Item = Expr<T>>,
    ) -> Result<Buffer<u64>> {
        self.map((needles, table(sorted)), |(needle, sorted)| sorted.upper_bound(needle))
    }
}
