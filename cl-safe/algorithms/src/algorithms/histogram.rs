//! Counts how many elements fall in each bin.

use std::ops::Range;

use cl_safe::{Buffer, Error, Result, ViewMut};

use super::edges::edges;
use crate::engine::Algorithms;
use crate::engine::launch::Wait;
use crate::engine::programs::Template;
use crate::engine::recipe::Recipe;
use crate::engine::source::{Source, each, table};
use crate::expression::{Expr, Scalar, Table, Word};
use crate::{Float, Integer};

/// With up to this many bins, a quotient of `f32` is off by less than one bin.
const GUESSED_BINS: usize = 1 << 20;

/// # Histograms
impl Algorithms {
    /// Returns how often each of the integers from 0 to `bins - 1` occurs. Other elements are left
    /// out.
    ///
    /// ```
    /// # let queue = cl_safe::Queue::best()?;
    /// # let on = cl_algorithms::Algorithms::new(&queue)?;
    /// let ages = queue.upload(&[4u8, 25, 21, 17, 99])?;
    /// let decades = on.histogram(cl_algorithms::each(&ages).map(|age| age / 10), 3)?;
    /// assert_eq!(queue.download(&decades)?, [1, 1, 2]);
    /// # Ok::<(), cl_safe::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    #[doc(alias = "bincount")]
    pub fn histogram<T: Integer>(
        &self,
        source: impl Source<Item = Expr<T>>,
        bins: usize,
    ) -> Result<Buffer<u64>> {
        let (queue, target) = (self.queue(), &self.shared.target);
        let mut recipe = Recipe::new();
        // A negative number becomes one that is above any bin.
        let bin = if T::SCALAR.is_signed() {
            Scalar::U64
        } else {
            Scalar::unsigned(size_of::<T>().max(4))
        };
        recipe.members = vec![bin];
        recipe
            .evaluate("Value", |recipe| Ok(vec![Word::from(source.record(recipe)?).cast(bin)]))?;
        recipe.define_number("BINS", bins as u64);
        let counters = target.tuning.counters.min(target.local_bytes / 4);
        let copies = (counters / bins.saturating_add(1)).checked_ilog2();
        if let Some(copies) = copies {
            let copies = target.tuning.copies.min(1 << copies);
            // Rounding up lets similar numbers of bins share a program.
            let needed = (bins.max(16).next_power_of_two() + 1) * copies;
            recipe.define(format_args!("COUNTERS {}", counters.min(needed)));
            recipe.define(format_args!("COPIES {copies}"));
        }
        let mut totals = queue.recycled(bins)?;
        let pointer = recipe.add_buffer(ViewMut::from(&mut totals).into(), true)?[0].pointer();
        recipe.define(format_args!("TOTALS {pointer}"));
        // SAFETY: the kernels write only to totals below `bins`, and add to them atomically. The
        // counters have room for the copies of one more bin than that.
        self.launch_with(Template::Histogram, recipe, Wait::OnlyForFaults, |launcher| unsafe {
            if copies.is_none() || !launcher.layout.looks_back {
                launcher.launch("clear_totals", bins.div_ceil(launcher.layout.group), 0)?;
            }
            launcher.launch_tiles(Template::Histogram)
        })?;
        Ok(totals)
    }

    /// Divides `range` into `bins` of equal width, and returns how many elements fall in each.
    /// Bin `i` starts at `start + i * width`, in exact arithmetic. Elements outside the range are
    /// left out, as are its end and NaN.
    ///
    /// # Errors
    ///
    /// Returns [`InvalidInput`](cl_safe::ErrorKind::InvalidInput) unless that width is finite,
    /// above zero and not subnormal. It can also fail as [any call can](Self#how-calls-fail).
    pub fn histogram_even<T: Float>(
        &self,
        source: impl Source<Item = Expr<T>>,
        range: Range<T>,
        bins: usize,
    ) -> Result<Buffer<u64>> {
        let Range { start, end } = range;
        let (step, last) =
            ((end - start) / T::from_f64(bins.max(1) as f64), bins.saturating_sub(1) as u64);
        let smallest =
            if size_of::<T>() == 4 { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE };
        if !(smallest..f64::INFINITY).contains(&step.into()) {
            let reason = format!("the range {start:?}..{end:?} cannot be divided into {bins} bins");
            return Err(Error::invalid_input(reason));
        }
        if bins as u64 >= self.queue().device().max_mem_alloc_size()? / 8 {
            return Err(Error::invalid_input(format!("{bins} bins do not fit in a buffer")));
        }
        let edges = self.queue().upload(&edges(start, end, bins.max(1)))?;
        let bin = |(x, edges): (Expr<T>, Table<T>)| {
            let bin = if bins <= GUESSED_BINS {
                // A quotient can round to the wrong side of an edge, so the edges themselves decide.
                let guess = ((x - start) / step).cast::<u64>().min(last);
                let [low, high] = [guess, guess + 1].map(|bin| edges.at_or(bin, end));
                guess - x.lt(low).cast::<u64>() + x.ge(high).cast::<u64>()
            } else {
                // The search tells -0.0 from the edge 0.0.
                let zero = T::from_f64(0.0);
                edges.upper_bound(x.eq(zero).select(zero, x)) - 1
            };
            (x.ge(start) & x.lt(end)).select(bin, Expr::literal(u64::MAX))
        };
        self.histogram(each((source, table(&edges))).map(bin), bins)
    }
}
