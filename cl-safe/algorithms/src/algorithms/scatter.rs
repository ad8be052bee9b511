//! Writes at given indices.

use cl_kernel::__embed::check_index;
use cl_safe::{Buffer, Result, ViewMut};

use super::operation::{Operation, widened};
use super::radix::Order;
use super::scan::segmented;
use crate::engine::Algorithms;
use crate::engine::launch::{Wait, check_access};
use crate::engine::programs::Template;
use crate::engine::recipe::Recipe;
use crate::engine::source::{Source, each, index, table};
use crate::expression::column::{Field, unsigned};
use crate::expression::values::{Columns, Values, pairwise};
use crate::expression::{Binary, Expr, Word};
use crate::{Data, Integer, Summand};

type Combine<'f, T> = &'f dyn Fn(Expr<T>, Expr<T>) -> Expr<T>;

/// # Scatters
///
/// A bad index is an error, as for [`Table::at`](crate::Table::at).
impl Algorithms {
    /// Writes each of the `values` to `destination` at its index. Of values with the same index,
    /// the last one stays, as in a loop.
    ///
    /// To find that one, this sorts a copy of the indices and the values first.
    /// [`scatter_distinct`](Self::scatter_distinct) saves that time and memory.
    ///
    /// ```
    /// # let queue = cl_safe::Queue::best()?;
    /// # let on = cl_algorithms::Algorithms::new(&queue)?;
    /// let (values, indices) = (queue.upload(&[7, 8, 9])?, queue.upload(&[3u32, 0, 3])?);
    /// let mut board = queue.zeros(4)?;
    /// on.scatter(&values, &indices, &mut board)?;
    /// assert_eq!(queue.download(&board)?, [8, 0, 0, 9]);
    /// on.scatter_add(&values, &indices, &mut board)?;
    /// assert_eq!(queue.download(&board)?, [16, 0, 0, 25]);
    /// # Ok::<(), cl_safe::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail). Outside a [`chain`](Self::chain), a bad index
    /// leaves `destination` unchanged.
    #[doc(alias = "put")]
    pub fn scatter<'a, T: Data, I: Integer>(
        &self,
        values: impl Source<Item = Expr<T>>,
        indices: impl Source<Item = Expr<I>>,
        destination: impl Into<ViewMut<'a, T>>,
    ) -> Result<()> {
        let destination = destination.into();
        self.scatter_sorted(values, checked(indices, destination.len()), destination, None)
    }

    /// Like [`scatter`](Self::scatter), but adds the values to what is there. A sum of floats has the
    /// same bits on every run.
    ///
    /// # Errors
    ///
    /// Fails as [`scatter`](Self::scatter) does.
    #[doc(alias = "index_add")]
    pub fn scatter_add<'a, S: Data, I: Integer>(
        &self,
        values: impl Source<Item = Expr<impl Data + Summand<S>>>,
        indices: impl Source<Item = Expr<I>>,
        destination: impl Into<ViewMut<'a, S>>,
    ) -> Result<()> {
        self.scatter_reduce(widened::<S, _>(values), indices, destination, plus)
    }

    /// Like [`scatter_add`](Self::scatter_add), with an `operation` as for [`reduce`](Self::reduce).
    /// Each element of `destination` is the start value for the values with its index.
    ///
    /// # Errors
    ///
    /// Fails as [`scatter`](Self::scatter) does.
    pub fn scatter_reduce<'a, T: Data, I: Integer>(
        &self,
        values: impl Source<Item = Expr<T>>,
        indices: impl Source<Item = Expr<I>>,
        destination: impl Into<ViewMut<'a, T>>,
        operation: impl Fn(Expr<T>, Expr<T>) -> Expr<T>,
    ) -> Result<()> {
        let destination = destination.into();
        self.scatter_sorted(
            values,
            checked(indices, destination.len()),
            destination,
            Some(&operation),
        )
    }

    /// Like [`histogram`](Self::histogram), but returns the sum of the `weights` in each bin.
    ///
    /// # Errors
    ///
    /// Fails as [any call can](Self#how-calls-fail).
    pub fn histogram_weighted<S: Data, I: Integer>(
        &self,
        source: impl Source<Item = Expr<I>>,
        weights: impl Source<Item = Expr<impl Data + Summand<S>>>,
        bins: usize,
    ) -> Result<Buffer<S>> {
        let mut totals = self.queue().zeros(bins)?;
        let places = each(source).map(Expr::cast::<u64>);
        self.scatter_sorted(widened::<S, _>(weights), places, (&mut totals).into(), Some(&plus))?;
        Ok(totals)
    }

    /// Like [`scatter`](Self::scatter), for indices that are all different. This sorts nothing: it
    /// takes one pass, and one bit for each element of `destination`.
    ///
    /// # Errors
    ///
    /// Returns [`InvalidInput`](cl_safe::ErrorKind::InvalidInput) if an index occurs twice. After that or
    /// a bad index, some of the values have been written. It can also fail as [any call
    /// can](Self#how-calls-fail).
    #[doc(alias = "permute")]
    pub fn scatter_distinct<'a, T: Data, I: Integer>(
        &self,
        values: impl Source<Item = Expr<T>>,
        indices: impl Source<Item = Expr<I>>,
        destination: impl Into<ViewMut<'a, T>>,
    ) -> Result<()> {
        let destination = destination.into();
        let len = destination.len();
        let mut taken = Buffer::<u32>::allocate(self.queue(), len.div_ceil(32))?;
        self.queue().fill(&mut taken, 0)?;
        let mut recipe = Recipe::new();
        recipe.can_fail = true;
        recipe.evaluate("Outputs", |recipe| {
            let (place, value) = (checked(indices, len), values).record(recipe)?;
            let taken = recipe.add_buffer(taken.columns_mut()[0], true)?[0].pointer();
            let condition = format!("TAKE_BIT({taken}, place)");
            let fields = recipe.add_buffer(destination.into(), true)?;
            // SAFETY: there is a bit for each element, and only the work item that takes it writes there.
            unsafe { store_if(&condition, &fields, [place, (len as u64).into()], &value.words()) };
            Ok(Vec::new())
        })?;
        // SAFETY: the one effect is that store.
        unsafe { self.run(Template::Map, recipe, Wait::OnlyForFaults).map(drop) }
    }

    /// Leaves out the values whose places are outside `destination`.
    fn scatter_sorted<T: Data>(
        &self,
        values: impl Source<Item = Expr<T>>,
        places: impl Source<Item = Expr<u64>>,
        destination: ViewMut<'_, T>,
        operation: Option<Combine<'_, T>>,
    ) -> Result<()> {
        match destination.len() as u64 {
            ..0x1_0000 => self.scatter_by::<u16, _>(values, places, destination, operation),
            0x1_0000..0x1_0000_0000 => {
                self.scatter_by::<u32, _>(values, places, destination, operation)
            }
            _ => self.scatter_by::<u64, _>(values, places, destination, operation),
        }
    }

    /// `K` can hold the length of `destination`, which stands for every place outside it.
    fn scatter_by<K: Integer, T: Data>(
        &self,
        values: impl Source<Item = Expr<T>>,
        places: impl Source<Item = Expr<u64>>,
        destination: ViewMut<'_, T>,
        operation: Option<Combine<'_, T>>,
    ) -> Result<()> {
        let len = destination.len() as u64;
        check_access(cl_safe::View::from(&destination).into(), operation.is_some(), true)?;
        let (mut places, mut values) =
            self.map((places, values), |(place, value)| (place.min(len).cast::<K>(), value))?;
        self.sort_pairs((&mut places).into(), (&mut values).into(), Order::Ascending)?;
        if let Some(operation) = operation {
            let recipe = segmented((&places).into(), &values, Operation::new(operation)?)?;
            values = self.run_to_new_buffers::<Expr<T>>(Template::Scan, recipe)?;
        }

        let mut recipe = Recipe::new();
        recipe.evaluate("Outputs", |recipe| {
            let (place, mut value, i, places) =
                (&places, &values, index(), table(&places)).record(recipe)?;
            let is_last = (i + Expr::literal(1)).eq(places.len())
                | places.at_or_zeros(i + Expr::literal(1)).ne(place);
            let writes = is_last & i.lt(places.len()) & place.cast::<u64>().lt(len);
            let place = writes.select(place.cast::<u64>(), len);
            let fields = recipe.add_buffer(destination.into(), true)?;
            if let Some(operation) = operation {
                // SAFETY: the buffer is a parameter. The places are sorted, so only one element is the
                // last of each.
                let old = Vec::from_iter(
                    fields.iter().map(|field| unsafe { field.read(place, len.into()) }),
                );
                value = only_if(writes, || operation(Word::join(&old), value));
            }
            // SAFETY: only the last element of each place writes there.
            unsafe { store_if("true", &fields, [place, len.into()], &value.words()) };
            Ok(Vec::new())
        })?;
        // SAFETY: the one effect is that store.
        unsafe { self.run(Template::Map, recipe, Wait::OnlyForFaults).map(drop) }
    }
}

fn plus<T: Data>(a: Expr<T>, b: Expr<T>) -> Expr<T> {
    pairwise(a, b, |a, b| a.binary(Binary::Add, b))
}

/// Returns the `indices`, each of which is a failure unless it is below `len`.
fn checked<'a, I: Integer>(
    indices: impl Source<Item = Expr<I>> + 'a,
    len: usize,
) -> impl Source<Item = Expr<u64>> + 'a {
    each(indices).map(move |index| check_index(index.cast::<u64>(), index, (len as u64).into()))
}

/// Returns what `compute` gives, which runs only where `condition` holds. Elsewhere it gives zeros.
fn only_if<T: Data>(condition: Expr<bool>, compute: impl FnOnce() -> Expr<T>) -> Expr<T> {
    condition.then(compute).unwrap_or(cl_kernel::__lang::constant(T::zeroed()))
}

/// Stores `words` in the `fields` of the element at `place`, if that is below `len` and `condition`
/// holds. That is OpenCL C, which can name the variable `place`.
///
/// # Safety
///
/// `evaluate` is being recorded, and the fields' buffer has `len` elements. The condition is defined
/// for each of their places, and holds for it in at most one work item.
unsafe fn store_if(
    condition: &str,
    fields: &[Field],
    [place, len]: [Expr<u64>; 2],
    words: &[Word],
) {
    let mut operands = vec![Word::from(unsigned(place)), len.into()];
    let mut code = format!("{{ ulong place = $; if (i < n && place < $ && {condition}) {{");
    for (field, &word) in fields.iter().zip(words) {
        for field in field.with_padding() {
            code += &format!(" {} = $;", field.at("place"));
            operands.push(word);
        }
    }
    Word::check(&operands, Expr::literal(true));
    // SAFETY: the store is inside the buffer, and the caller rules out a race.
    unsafe { Word::statement(&(code + " } }"), &operands) };
}
