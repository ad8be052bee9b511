//! Works on segments that offsets mark, such as the rows of a sparse matrix.

use cl_safe::{Buffer, Error, Result, View};

use super::merge::Comparison;
use super::operation::{Operation, Total};
use crate::Integer;
use crate::engine::Algorithms;
use crate::engine::destination::Destination;
use crate::engine::launch::Wait;
use crate::engine::programs::Template;
use crate::engine::recipe::Recipe;
use crate::engine::source::{Source, each, index, indices, rows_at, table};
use crate::expression::column::Column;
use crate::expression::order::words_precede;
use crate::expression::values::{Columns, Values};
use crate::expression::{Expr, Scalar};

/// A segment of `LONG` elements or more is reduced in blocks of `BLOCK`. See `segments.cl`.
const BLOCK: usize = 4096;
const LONG: usize = 4 * BLOCK;

/// The start of each segment, and the end of the last.
#[derive(Clone, Copy)]
pub(super) enum Offsets<'a> {
    /// A user's, which may be bad.
    Listed(Column<'a>),
    /// All the `segments` but the last have `step` elements.
    Even { step: usize, segments: usize },
}

impl<'a> Offsets<'a> {
    pub(super) fn new<I: Integer>(offsets: View<'a, I>) -> Result<Self> {
        match offsets.len() {
            0 => Err(Error::invalid_input(
                "there are no offsets; the last one is the end of the last segment",
            )),
            _ => Ok(Self::Listed(offsets.into())),
        }
    }

    fn segments(self) -> usize {
        match self {
            Self::Listed(column) => column.len - 1,
            Self::Even { segments, .. } => segments,
        }
    }

    pub(super) fn add_to(self, recipe: &mut Recipe<'a>) -> Result<()> {
        let start = match self {
            Self::Listed(column) => recipe.add_buffer(column, false)?[0].at("(segment)"),
            Self::Even { step, .. } => {
                format!("min(n, (segment) * {})", recipe.number(Scalar::U64, step as u64))
            }
        };
        recipe.define(format_args!("SEGMENT_START(segment) ((ulong){start})"));
        recipe.define_number("SEGMENTS", self.segments() as u64);
        Ok(())
    }
}

/// # Segments by offsets
///
/// The segment `s` has the elements from `offsets[s]` up to `offsets[s + 1]`, so there is one offset
/// more than there are segments. For rows of one length, use [`sequence`](Self::sequence).
impl Algorithms {
    /// Returns what [`reduce`](Self::reduce) gives for each segment, which is `start` for an empty one.
    ///
    /// ```
    /// # let queue = cl_safe::Queue::best()?;
    /// # let on = cl_algorithms::Algorithms::new(&queue)?;
    /// let (rows, values) = (queue.upload(&[0u32, 2, 2, 5])?, queue.upload(&[1, 2, 3, 4, 5])?);
    /// let sums = on.reduce_segments(&rows, &values, 0, |a, b| a + b)?;
    /// assert_eq!(queue.download(&sums)?, [3, 0, 12]);
    /// # Ok::<(), cl_safe::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Returns [`InvalidInput`](cl_safe::ErrorKind::InvalidInput) if the offsets descend or are past the
    /// elements. It can also fail as [any call can](Self#how-calls-fail).
    pub fn reduce_segments<'o, I: Integer, V: Values>(
        &self,
        offsets: impl Into<View<'o, I>>,
        source: impl Source<Item = V>,
        start: V::Host,
        operation: impl Fn(V, V) -> V,
    ) -> Result<V::Buffers> {
        let offsets = Offsets::new(offsets.into())?;
        self.reduce_within(offsets, source, Operation::starting(start, operation)?)
    }

    pub(super) fn reduce_within<V: Values>(
        &self,
        offsets: Offsets<'_>,
        source: impl Source<Item = V>,
        operation: Operation<'_>,
    ) -> Result<V::Buffers> {
        let segments = offsets.segments();
        let mut totals = V::Buffers::allocate(self.queue(), segments)?;
        let mut recipe = Recipe::of("Value", source)?;
        operation.add_to(&mut recipe, Total::Nowhere)?;
        offsets.add_to(&mut recipe)?;
        recipe.outputs = recipe.add_buffers(&totals.columns_mut(), segments, true)?;
        recipe.define(format_args!("BLOCK {BLOCK}\n#define LONG {LONG}"));
        recipe.can_fail = matches!(offsets, Offsets::Listed(_));
        let value = self.shared.target.size_of_struct(&recipe.members);
        self.launch_with(Template::Segments, recipe, Wait::OnlyForFaults, |launcher| {
            let (len, group) = (launcher.len, launcher.layout.group);
            let warp = launcher.layout.lanes.min(group);
            let longest = if let Offsets::Even { step, .. } = offsets { step } else { len };
            let blocks = if longest < LONG || segments == 0 { 0 } else { len / BLOCK };
            let team = (len / segments.max(1) / 8).next_power_of_two().min(warp);
            launcher.reserve(blocks * value)?;
            // SAFETY: the kernels check the offsets against `len`. There is room for a total of each
            // block and of each segment, and one work item writes each.
            unsafe {
                launcher.launch("reduce_blocks", (blocks * warp).div_ceil(group), warp)?;
                launcher.launch("reduce_segments", (segments * team).div_ceil(group), team)
            }
        })?;
        Ok(totals)
    }

    /// Sorts each segment of `data` in [the algorithms' order](crate#one-order). The first offset is 0,
    /// and the last is the number of elements.
    ///
    /// ```
    /// # let queue = cl_safe::Queue::best()?;
    /// # let on = cl_algorithms::Algorithms::new(&queue)?;
    /// let mut rows = queue.upload(&[3, 1, 2, 9, 7, 8])?;
    /// on.sort_segments(&on.sequence(0u32, 3, 3)?, &mut rows)?;
    /// assert_eq!(queue.download(&rows)?, [1, 2, 3, 7, 8, 9]);
    /// # Ok::<(), cl_safe::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Returns [`InvalidInput`](cl_safe::ErrorKind::InvalidInput) if the offsets descend, or have other
    /// ends. It can also fail as [any call can](Self#how-calls-fail).
    pub fn sort_segments<'o, I: Integer>(
        &self,
        offsets: impl Into<View<'o, I>>,
        data: impl Destination,
    ) -> Result<()> {
        let comparison = Comparison { is_less: &words_precede, is_total: true };
        self.sort_within(offsets.into(), &data.into_columns(), comparison)
    }

    /// Like [`sort_segments`](Self::sort_segments), in the order of [`sort_by`](Self::sort_by).
    ///
    /// # Errors
    ///
    /// Fails as both of those do.
    pub fn sort_segments_by<'o, I: Integer, D: Destination>(
        &self,
        offsets: impl Into<View<'o, I>>,
        data: D,
        is_less: impl Fn(D::Item, D::Item) -> Expr<bool>,
    ) -> Result<()> {
        let is_less = &|a: &[_], b: &[_]| is_less(Values::from_words(a), Values::from_words(b));
        self.sort_within(
            offsets.into(),
            &data.into_columns(),
            Comparison { is_less, is_total: false },
        )
    }

    /// Returns each element of `source` as many times as its count says.
    ///
    /// ```
    /// # let queue = cl_safe::Queue::best()?;
    /// # let on = cl_algorithms::Algorithms::new(&queue)?;
    /// let (values, counts) = (queue.upload(&[7, 8, 9])?, queue.upload(&[2u32, 0, 1])?);
    /// assert_eq!(queue.download(&on.expand(&values, &counts)?)?, [7, 7, 9]);
    /// # Ok::<(), cl_safe::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Returns [`InvalidInput`](cl_safe::ErrorKind::InvalidInput) if a count is negative, or their sum
    /// is no length. It can also fail as [any call can](Self#how-calls-fail).
    #[doc(alias("repeat", "run_length_decode"))]
    pub fn expand<I: Integer, V: Values>(
        &self,
        source: impl Source<Item = V>,
        counts: impl Source<Item = Expr<I>>,
    ) -> Result<V::Buffers> {
        // A negative count becomes a huge one, which the sum keeps.
        let counts = self.map(counts, Expr::cast::<u64>)?;
        let values = self.map((source, &counts), |(value, _)| value)?;
        let ends: Buffer<u64> = self.inclusive_scan_with(&counts, |a, b| a.saturating_add(b))?;
        let last = self.queue().download(ends.slice(ends.len().saturating_sub(1)..)?)?;
        let len = isize::try_from(last.first().copied().unwrap_or(0)).map_err(|_| {
            Error::invalid_input(
                "a count is negative, or the counts add up to more than memory holds",
            )
        })?;
        let owners =
            each((indices(len as usize), table(&ends))).map(|(i, ends)| ends.upper_bound(i));
        self.collect(rows_at::<V>(values.columns(), owners))
    }

    fn sort_within<I: Integer>(
        &self,
        offsets: View<'_, I>,
        columns: &[Column<'_>],
        comparison: Comparison<'_>,
    ) -> Result<()> {
        let (len, checked) = (columns[0].len as u64, Offsets::new(offsets)?);
        // Each offset gives the length of the segment before it, and its own index if it is bad.
        let findings = each((offsets, index(), table(offsets))).map(|(end, i, all)| {
            let [begin, end] = [all.at_or_zeros(i - Expr::literal(1)), end].map(Expr::cast::<u64>);
            let is_bad = begin.gt(end) | i.eq(0) & end.ne(0) | (i + 1).eq(all.len()) & end.ne(len);
            (end - begin, is_bad.select(i, u64::MAX))
        });
        match self.reduce(findings, (0, u64::MAX), |a, b| (a.0.max(b.0), a.1.min(b.1)))? {
            (longest, u64::MAX) => {
                self.merge_sort(columns, Some((checked, longest as usize)), comparison)
            }
            (_, bad) => Err(Error::invalid_input(format!(
                "the offsets have to ascend from 0 to the {len} elements, and the one at {bad} does not"
            ))),
        }
    }
}
