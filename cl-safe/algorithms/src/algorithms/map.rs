//! Computes a value for each element.

use std::ops::Range;

use cl_safe::{Buffer, Error, Result};

use crate::engine::Algorithms;
use crate::engine::destination::Destination;
use crate::engine::launch::Wait;
use crate::engine::programs::Template;
use crate::engine::recipe::Recipe;
use crate::engine::source::{Source, each, index, indices};
use crate::expression::values::Values;
use crate::expression::{Expr, Scalar};
use crate::{Integer, Number};

/// # Maps
impl Algorithms {
    /// Returns a buffer of what `function` makes of each element, or a tuple of buffers if it
    /// returns a tuple.
    ///
    /// ```
    /// # let queue = cl_safe::Queue::best()?;
    /// # let on = cl_algorithms::Algorithms::new(&queue)?;
    /// let (a, b) = (queue.upload(&[7, 8])?, queue.upload(&[2, 3])?);
    /// let (quotients, remainders) = on.map((&a, &b), |(a, b)| (a / b, a % b))?;
    /// assert_eq!(queue.download(&quotients)?, [3, 2]);
    /// assert_eq!(queue.download(&remainders)?, [1, 2]);
    /// # Ok::<(), cl_safe::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    #[doc(alias("transform", "elementwise"))]
    pub fn map<S: Source, V: Values>(
        &self,
        source: S,
        function: impl Fn(S::Item) -> V,
    ) -> Result<V::Buffers> {
        self.collect(each(source).map(function))
    }

    /// Like [`map`](Self::map), but writes to `destination`, which is as long as the source.
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    pub fn map_into<S: Source, D: Destination>(
        &self,
        source: S,
        destination: D,
        function: impl Fn(S::Item) -> D::Item,
    ) -> Result<()> {
        let recipe = Recipe::of("Outputs", each(source).map(function))?;
        self.run_into(Template::Map, recipe, &destination.into_columns())
    }

    /// Returns the elements of `source` in new buffers.
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    pub fn collect<V: Values>(&self, source: impl Source<Item = V>) -> Result<V::Buffers> {
        self.run_to_new_buffers::<V>(Template::Map, Recipe::of("Outputs", source)?)
    }

    /// Replaces each element of `data` with what `function` makes of it.
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    pub fn update<D: Destination>(
        &self,
        data: D,
        function: impl Fn(D::Item) -> D::Item,
    ) -> Result<()> {
        self.update_with(data, index(), |old, _| function(old))
    }

    /// Like [`update`](Self::update), but `function` also gets the element of `source`.
    ///
    /// ```
    /// # let queue = cl_safe::Queue::best()?;
    /// # let on = cl_algorithms::Algorithms::new(&queue)?;
    /// let (x, mut y) = (queue.upload(&[1.0f32, 2.0])?, queue.upload(&[10.0f32, 20.0])?);
    /// on.update_with(&mut y, &x, |y, x| y + 3.0 * x)?;
    /// assert_eq!(queue.download(&y)?, [13.0, 26.0]);
    /// # Ok::<(), cl_safe::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    pub fn update_with<D: Destination, S: Source>(
        &self,
        data: D,
        source: S,
        function: impl Fn(D::Item, S::Item) -> D::Item,
    ) -> Result<()> {
        let mut recipe = Recipe::new();
        recipe.evaluate("Outputs", |recipe| {
            let item = source.record(recipe)?;
            recipe.set_outputs(&data.into_columns())?;
            let old = recipe.read_each(&recipe.outputs.clone())?;
            Ok(function(Values::from_words(&old), item).words())
        })?;
        // SAFETY: `set_outputs` has checked the lengths.
        unsafe { self.run(Template::Map, recipe, Wait::OnlyForFaults).map(drop) }
    }

    /// Returns a buffer of the integers in `range`.
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    #[doc(alias("iota", "arange"))]
    pub fn range<T: Integer>(&self, range: Range<T>) -> Result<Buffer<T>> {
        let len = (range.end.into() - range.start.into()).max(0);
        let len = len.try_into().map_err(|_| Error::invalid_input("the range is too long"))?;
        self.sequence(range.start, T::ONE, len)
    }

    /// Returns a buffer of `len` numbers, of which the one at the index `i` is `start + i * step`.
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    #[doc(alias = "linspace")]
    pub fn sequence<T: Number>(&self, start: T, step: T, len: usize) -> Result<Buffer<T>> {
        // An `f32` holds only 24 bits of the index, so the others take a step of their own.
        let low = Expr::literal((1 << 24) - 1);
        match T::SCALAR == Scalar::F32 && len > 1 << 24 {
            true => self.map(indices(len), |i| {
                (i & !low).cast::<T>() * step + start + (i & low).cast::<T>() * step
            }),
            false => self.map(indices(len), |i| i.cast::<T>() * step + start),
        }
    }
}
