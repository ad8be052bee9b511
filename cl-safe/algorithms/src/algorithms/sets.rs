//! Operations on sorted sets.

use cl_safe::{Buffer, Result, View};

use crate::Data;
use crate::engine::Algorithms;
use crate::engine::source::{index, table};
use crate::expression::order::is_same;

/// # Sets
///
/// Both inputs have to be sorted in [the algorithms' order](crate#one-order), and so is the result. A
/// value can occur several times: say `m` times in `a`, and `n` times in `b`.
impl Algorithms {
    /// Returns each value `m.max(n)` times.
    ///
    /// ```
    /// # let queue = cl_safe::Queue::best()?;
    /// # let on = cl_algorithms::Algorithms::new(&queue)?;
    /// let (a, b) = (queue.upload(&[1, 2, 2, 5])?, queue.upload(&[2, 3])?);
    /// assert_eq!(queue.download(&on.union(&a, &b)?)?, [1, 2, 2, 3, 5]);
    /// assert_eq!(queue.download(&on.difference(&a, &b)?)?, [1, 2, 5]);
    /// # Ok::<(), cl_safe::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    #[doc(alias = "set_union")]
    pub fn union<'a, 'b, T: Data>(
        &self,
        a: impl Into<View<'a, T>>,
        b: impl Into<View<'b, T>>,
    ) -> Result<Buffer<T>> {
        let a = a.into();
        self.merge(a, &self.difference(b, a)?)
    }

    /// Returns each value `m.min(n)` times.
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    #[doc(alias = "set_intersection")]
    pub fn intersection<'a, 'b, T: Data>(
        &self,
        a: impl Into<View<'a, T>>,
        b: impl Into<View<'b, T>>,
    ) -> Result<Buffer<T>> {
        self.filter_by_partner(a.into(), b.into(), true)
    }

    /// Returns each value `m.saturating_sub(n)` times.
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    #[doc(alias = "set_difference")]
    pub fn difference<'a, 'b, T: Data>(
        &self,
        a: impl Into<View<'a, T>>,
        b: impl Into<View<'b, T>>,
    ) -> Result<Buffer<T>> {
        self.filter_by_partner(a.into(), b.into(), false)
    }

    /// Returns each value `m.abs_diff(n)` times.
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    #[doc(alias = "set_symmetric_difference")]
    pub fn symmetric_difference<'a, 'b, T: Data>(
        &self,
        a: impl Into<View<'a, T>>,
        b: impl Into<View<'b, T>>,
    ) -> Result<Buffer<T>> {
        let (a, b) = (a.into(), b.into());
        self.merge(&self.difference(a, b)?, &self.difference(b, a)?)
    }

    /// The second of some equal values in `a` has the second of them in `b` as its partner, and so on.
    fn filter_by_partner<T: Data>(
        &self,
        a: View<'_, T>,
        b: View<'_, T>,
        has_one: bool,
    ) -> Result<Buffer<T>> {
        self.filter_map((a, index(), table(a), table(b)), |(value, i, a, b)| {
            let partner = b.lower_bound(value) + (i - a.lower_bound(value));
            ((partner.lt(b.len()) & is_same(b.at_or_zeros(partner), value)).eq(has_one), value)
        })
    }
}
