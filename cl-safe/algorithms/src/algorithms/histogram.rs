//! Counts how many elements fall in each bin.

use std::ops::Range;

use cl_safe::{Buffer, Error, Result};

use crate::engine::Algorithms;
use crate::engine::launch::Wait;
use crate::engine::programs::Template;
use crate::engine::recipe::Recipe;
use crate::engine::source::{Source, each};
use crate::expression::Expr;
use crate::expression::trace::Node;
use crate::expression::types::{Class, Float, Integer, Kind};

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
        let kind = if T::KIND.class == Class::Signed { Kind::U64 } else { T::KIND.wrapping() };
        recipe.members = vec![kind];
        recipe.evaluate("Value", |recipe| Ok(vec![source.record(recipe)?.node.cast(kind)]))?;
        recipe.function("ulong", "number_of_bins(ulong i", |_| {
            Ok(vec![Node::captured(Kind::U64, bins as u64)])
        })?;

        let counters = target.tuning.counters.min(target.local_bytes / 4);
        if let Some(copies) = (counters / bins.saturating_add(1)).checked_ilog2() {
            recipe.define(format_args!("COUNTERS {counters}"));
            recipe.define(format_args!("COPIES {}", target.tuning.copies.min(1 << copies)));
        }
        let mut totals = queue.recycled(bins)?;
        queue.fill(&mut totals, 0)?;
        let buffer = recipe.add_buffer(Kind::U64, (&mut totals).into(), true);
        recipe.define(format_args!("TOTALS b{buffer}"));
        // SAFETY: the kernel adds atomically, and only to totals below `bins`. The counters have
        // room for the copies of one more bin than that.
        unsafe { self.run(Template::Histogram, recipe, Wait::OnlyForFaults)? };
        Ok(totals)
    }

    /// Divides `range` into `bins` of equal width, and returns how many elements fall in each.
    /// Bin `i` starts at `start + i * width`. Elements outside the range are left out, as are its end and NaN.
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
        let bin = |x: Expr<T>| {
            // A quotient can round to the wrong side of an edge, so the edges themselves decide.
            let edge = |bin: Expr<u64>| bin.cast::<T>() * step + start;
            let guess = ((x - start) / step).cast::<u64>().min(last);
            let bin = guess - x.lt(edge(guess)).cast::<u64>() + x.ge(edge(guess + 1)).cast::<u64>();
            (x.ge(start) & x.lt(end)).select(bin.min(last), Expr::literal(u64::MAX))
        };
        self.histogram(each(source).map(bin), bins)
    }
}
