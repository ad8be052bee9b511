//! Merges, and runs the passes of a merge sort. See `merge.cl`.

use cl_safe::{Buffer, Result, View};

use super::segments::Offsets;
use crate::Data;
use crate::engine::Algorithms;
use crate::engine::launch::{Launcher, Wait, check_access};
use crate::engine::programs::Template;
use crate::engine::recipe::Recipe;
use crate::expression::column::{Column, Field, one_if};
use crate::expression::order::precedes;
use crate::expression::values::{Columns, Values};
use crate::expression::{Expr, Scalar, Word};

/// The most elements that a work item of the serial path merges in one run.
const SERIAL_RUN: usize = 4096;

type IsLess<'f> = &'f dyn Fn(&[Word], &[Word]) -> Expr<bool>;

/// Says whether one element goes before another.
#[derive(Clone, Copy)]
pub(super) struct Comparison<'f> {
    pub(super) is_less: IsLess<'f>,
    /// Whether it is this crate's own, which is an order of all values and has no checks.
    pub(super) is_total: bool,
}

/// # Merges
///
/// Both inputs have to be sorted. If they are not, the result is an error or in no particular order.
impl Algorithms {
    /// Returns the elements of `a` and `b`, which are sorted in [the algorithms' order](crate#one-order),
    /// as one sorted buffer.
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    pub fn merge<'a, 'b, T: Data>(
        &self,
        a: impl Into<View<'a, T>>,
        b: impl Into<View<'b, T>>,
    ) -> Result<Buffer<T>> {
        self.merge_by(a, b, precedes)
    }

    /// Like [`merge`](Self::merge), for elements that are sorted by `is_less`. Of equal elements, those
    /// of `a` come first.
    ///
    /// ```
    /// # let queue = cl_safe::Queue::best()?;
    /// # let on = cl_algorithms::Algorithms::new(&queue)?;
    /// let (a, b) = (queue.upload(&[9, 4, 1])?, queue.upload(&[5, 2])?);
    /// assert_eq!(queue.download(&on.merge_by(&a, &b, |a, b| a.gt(b))?)?, [9, 5, 4, 2, 1]);
    /// # Ok::<(), cl_safe::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    pub fn merge_by<'a, 'b, T: Data>(
        &self,
        a: impl Into<View<'a, T>>,
        b: impl Into<View<'b, T>>,
        is_less: impl Fn(Expr<T>, Expr<T>) -> Expr<bool>,
    ) -> Result<Buffer<T>> {
        let (a, b) = (a.into(), b.into());
        let len = a.len() + b.len();
        let mut merged = Buffer::allocate(self.queue(), len)?;
        let mut recipe =
            merging(&Expr::<T>::scalars()?, &|a, b| is_less(Word::join(a), Word::join(b)))?;
        let pairs = recipe
            .add_buffer(a.into(), false)?
            .into_iter()
            .zip(recipe.add_buffer(b.into(), false)?);
        recipe.evaluate("Value", |_| {
            let read = |(a, b): (Field, Field)| {
                let code = format!("i < HALF ? {} : {}", a.at("i"), b.at("(i - HALF)"));
                // SAFETY: `HALF` is the length of `a`, and the template reads only below both lengths' sum.
                unsafe { Word::foreign(&code, a.scalar, &[]) }
            };
            Ok(pairs.map(read).collect())
        })?;
        recipe.set_outputs(&merged.columns_mut())?;
        // SAFETY: the outputs have room for both ranges, which form one pair.
        self.launch_with(Template::Merge, recipe, Wait::OnlyForFaults, |launcher| unsafe {
            merge_pairs(launcher, a.len(), None)
        })?;
        Ok(merged)
    }

    /// Sorts the rows of `columns`, or those of each segment. They stay as they are if that fails.
    pub(super) fn merge_sort(
        &self,
        columns: &[Column<'_>],
        segments: Option<(Offsets<'_>, usize)>,
        comparison: Comparison<'_>,
    ) -> Result<()> {
        let allocate = || -> Result<Vec<Buffer<u64>>> {
            columns
                .iter()
                .map(|column| self.queue().recycled((column.len * column.size).div_ceil(8)))
                .collect()
        };
        let mut spares = [allocate()?, allocate()?];
        let [mut sorted, mut other] = spares.each_mut().map(|buffers| {
            let pairs = buffers.iter_mut().zip(columns);
            Vec::from_iter(
                pairs.map(|(buffer, &column)| Column { argument: buffer.into(), ..column }),
            )
        });
        let mut scalars = Vec::new();
        for column in columns {
            scalars.extend((column.fields)(0)?.iter().map(|field| field.scalar));
        }
        let mut recipe = merging(&scalars, comparison.is_less)?;
        recipe.can_fail = !comparison.is_total;
        recipe.read_rows("Value", columns)?;
        recipe.set_outputs(&sorted)?;
        segments.iter().try_for_each(|(offsets, _)| offsets.add_to(&mut recipe))?;

        columns.iter().try_for_each(|column| check_access(column.argument, true, true))?;

        self.launch_with(Template::Merge, recipe, Wait::OnlyForFaults, |launcher| {
            let (len, tile) = (launcher.len, launcher.layout.tile());
            let longest =
                segments.map(|(_, longest)| longest).filter(|longest| *longest <= tile / 2);
            let run = tile - longest.map_or(0, |longest| longest.max(1));
            // SAFETY: every buffer has `len` elements. The offsets have been checked, so a tile has
            // room for a run and the rest of its last segment.
            unsafe { launcher.launch("sort_tiles", len.div_ceil(run), run)? };
            let mut half = if longest.is_some() { len } else { tile };
            while half < len {
                redirect(launcher, &sorted, &other);
                // SAFETY: both spares have `len` elements, and `half` is a tile times a power of two.
                unsafe { merge_pairs(launcher, half, Some(2 * half))? };
                std::mem::swap(&mut sorted, &mut other);
                half *= 2;
            }
            redirect(launcher, &sorted, columns);
            // SAFETY: the groups cover the `len` elements that every buffer has.
            unsafe { launcher.launch("copy_back", len.div_ceil(tile), tile) }
        })
        .map(drop)
    }
}

/// Returns a recipe that has the comparison, and whose first two numbers are `HALF` and `SPAN`.
fn merging<'a>(scalars: &[Scalar], is_less: IsLess<'_>) -> Result<Recipe<'a>> {
    let mut recipe = Recipe::new();
    recipe.define_number("HALF", 0);
    recipe.define_number("SPAN", 0);
    (recipe.members, recipe.can_fail) = (scalars.to_vec(), true);
    recipe
        .binary("is_less", "Verdict", scalars, |a, b| vec![one_if(is_less(a, b), Scalar::U32)])?;
    Ok(recipe)
}

/// Replaces the inputs and the outputs, which are the recipe's first buffers.
fn redirect<'a>(launcher: &mut Launcher<'_, 'a>, inputs: &[Column<'a>], outputs: &[Column<'a>]) {
    for (parameter, column) in launcher.recipe.buffers.iter_mut().zip(inputs.iter().chain(outputs))
    {
        parameter.argument = column.argument;
    }
}

/// Merges each pair of `span` elements, of which the first range has `half`. With no span, all the
/// elements form one pair.
///
/// # Safety
///
/// The inputs and the outputs have all the elements. A span is a tile times a power of two.
unsafe fn merge_pairs(
    launcher: &mut Launcher<'_, '_>,
    half: usize,
    span: Option<usize>,
) -> Result<()> {
    let (group, tile) = (launcher.layout.group, launcher.layout.tile());
    let longest_run = if group == 1 { tile << (SERIAL_RUN / tile).ilog2() } else { tile };
    let run = span.map_or(longest_run, |span| span.min(longest_run));
    let runs = launcher.len.div_ceil(run);
    launcher.recipe.numbers[..2].copy_from_slice(&[
        half as u64,
        span.map_or(runs.next_power_of_two(), |span| span / run) as u64,
    ]);
    launcher.reserve(8 * runs)?;
    // SAFETY: no run crosses the end of a pair, and there is room for a cut for each.
    unsafe {
        launcher.launch("find_cuts", (runs * launcher.layout.searchers).div_ceil(group), run)?;
        launcher.launch("merge_runs", runs, run)
    }
}
