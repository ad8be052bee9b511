//! Where an algorithm's elements come from.

use std::fmt;

use cl_safe::{Buffer, Error, Result, Storage, SubBuffer, View, ViewMut};

use super::recipe::Recipe;
use crate::expression::column::{Column, Data, number};
use crate::expression::values::{Values, for_tuples};
use crate::expression::{Expr, Scalar, Table, Word};

/// A sequence of elements for an algorithm to work on, like an iterator on the device.
///
/// | Source | What a closure gets for each element |
/// |---|---|
/// | `&buffer`, `&sub_buffer`, or a slice such as `buffer.slice(2..)?` | its [`Expr`] |
/// | a tuple of sources | a tuple of their items |
/// | [`each(source).map(closure)`](each) | the closure's result |
/// | [`indices(len)`](indices), or [`index()`] beside other sources | the index |
/// | [`table(&buffer)`](table), beside other sources | a [`Table`] of the whole buffer |
/// | [`uniform`](crate::uniform), [`normal`](crate::normal) | a random number |
///
/// A source computes nothing by itself. It becomes part of the kernel of the algorithm that takes
/// it, so it needs no memory. The members of a tuple must have the same length, or the algorithm
/// returns [`LengthMismatch`](cl_safe::ErrorKind::LengthMismatch).
///
/// A slice that does not start at a multiple of [`Buffer::sub_buffer_step`] is
/// [copied](View#as-a-kernels-argument) for each launch, which is slower.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a source of elements",
    note = "use `&buffer`, `buffer.slice(…)?`, a tuple of sources, or `each(source).map(…)`",
    note = "data on the host needs `queue.upload` first, and a `&mut Buffer` needs `&*`"
)]
pub trait Source: Sealed {
    /// What a closure gets for each element.
    type Item;

    /// Adds the source's buffers to `recipe`, and records how to compute an item.
    #[doc(hidden)]
    fn record<'a>(self, recipe: &mut Recipe<'a>) -> Result<Self::Item>
    where
        Self: 'a;

    /// Returns the buffer whose elements are its items, if there is one. Recording how to read them
    /// would double the host's work for a sum.
    #[doc(hidden)]
    fn column<'a>(&self) -> Option<Column<'a>>
    where
        Self: 'a,
    {
        None
    }
}

pub trait Sealed {}

impl<'a> Recipe<'a> {
    /// Returns a recipe whose `evaluate` gives the items of `source` as a `result`.
    pub(crate) fn of(result: &'static str, source: impl Source<Item: Values> + 'a) -> Result<Self> {
        let mut recipe = Self::new();
        match source.column() {
            Some(column) => recipe.read_rows(result, &[column])?,
            None => recipe.evaluate(result, |recipe| Ok(source.record(recipe)?.words()))?,
        }
        Ok(recipe)
    }
}

macro_rules! buffers {
    ($([$($generics:tt)*] $ty:ty;)*) => {$(
        impl<T: Data, $($generics)*> Sealed for $ty {}
        impl<T: Data, $($generics)*> Source for $ty {
            type Item = Expr<T>;

            fn record<'a>(self, recipe: &mut Recipe<'a>) -> Result<Expr<T>>
            where
                Self: 'a,
            {
                rows(vec![Into::<View<'a, T>>::into(self).into()]).record(recipe)
            }

            fn column<'a>(&self) -> Option<Column<'a>>
            where
                Self: 'a,
            {
                Some(Into::<View<'a, T>>::into(*self).into())
            }
        }
    )*};
}

buffers! {
    [S: Storage] &Buffer<T, S>;
    [] &SubBuffer<'_, T>;
    [] View<'_, T>;
    [] &ViewMut<'_, T>;
}

macro_rules! tuple {
    ($($member:ident $index:tt),*) => {
        impl<$($member: Source),*> Sealed for ($($member,)*) {}
        impl<$($member: Source),*> Source for ($($member,)*) {
            type Item = ($($member::Item,)*);

            fn record<'a>(self, recipe: &mut Recipe<'a>) -> Result<Self::Item>
            where
                Self: 'a,
            {
                Ok(($(self.$index.record(recipe)?,)*))
            }
        }
    };
}

for_tuples!(tuple);

/// A [`Source`] that can be [mapped](Self::map). [`each`] and the other functions that make sources
/// return one.
#[must_use = "a source computes nothing until an algorithm takes it"]
pub struct Each<'a, I> {
    record: Box<Record<'a, I>>,
    column: Option<Column<'a>>,
}

type Record<'a, I> = dyn for<'b> FnOnce(&mut Recipe<'b>, &'b &'a ()) -> Result<I> + 'a;

impl<'a, I: 'a> Each<'a, I> {
    pub(crate) fn new(
        record: impl for<'b> FnOnce(&mut Recipe<'b>, &'b &'a ()) -> Result<I> + 'a,
    ) -> Self {
        Self { record: Box::new(record), column: None }
    }

    /// Says that the items are the elements of `column`, if that is given.
    pub(crate) fn of_column(self, column: Option<Column<'a>>) -> Self {
        Self { column, ..self }
    }

    /// Returns a source of what `function` makes of each item. That can be an expression of any
    /// type, or a tuple or an array of them.
    pub fn map<U: 'a>(self, function: impl Fn(I) -> U + 'a) -> Each<'a, U> {
        Each::new(|recipe, outlives| (self.record)(recipe, outlives).map(function))
    }
}

impl<I> Sealed for Each<'_, I> {}
impl<I> Source for Each<'_, I> {
    type Item = I;

    fn record<'a>(self, recipe: &mut Recipe<'a>) -> Result<I>
    where
        Self: 'a,
    {
        (self.record)(recipe, &&())
    }

    fn column<'a>(&self) -> Option<Column<'a>>
    where
        Self: 'a,
    {
        self.column
    }
}

impl<I> fmt::Debug for Each<'_, I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Each").finish_non_exhaustive()
    }
}

/// Wraps a source so that it can be [mapped](Each::map), with no buffer in between.
///
/// ```
/// use cl_algorithms::{Algorithms, each};
///
/// let queue = cl_safe::Queue::best()?;
/// let (x, y) = (queue.upload(&[1.0, 5.0])?, queue.upload(&[4.0, 1.0])?);
/// let squares = each((&x, &y)).map(|(x, y)| (x - y) * (x - y));
/// let distance: f32 = Algorithms::new(&queue)?.sum(squares)?; // one kernel
/// assert_eq!(distance.sqrt(), 5.0);
/// # Ok::<(), cl_safe::Error>(())
/// ```
#[doc(alias("zip", "transform_iterator"))]
pub fn each<'a, S: Source + 'a>(source: S) -> Each<'a, S::Item> {
    Each::new(|recipe, _| source.record(recipe))
}

/// Returns a source of each element's index. It has no length of its own, so it goes in a tuple with
/// another source.
#[doc(alias = "enumerate")]
pub fn index<'a>() -> Each<'a, Expr<u64>> {
    Each::new(|_, _| Ok(current_index()))
}

/// Returns a source of the numbers from 0 to `len - 1`.
pub fn indices<'a>(len: usize) -> Each<'a, Expr<u64>> {
    Each::new(move |recipe, _| recipe.expect_len(len).map(|()| current_index()))
}

/// Returns a source that gives every element the whole of `buffer`, as a [`Table`]. It has no
/// length of its own, so it goes in a tuple with another source.
///
/// ```
/// use cl_algorithms::{Algorithms, index, table};
///
/// let queue = cl_safe::Queue::best()?;
/// let x = queue.upload(&[1, 4, 9])?;
/// let steps = Algorithms::new(&queue)?.map((&x, index(), table(&x)), |(x, i, all)| {
///     i.gt(0).select(x - all.at(i - 1), 0)
/// })?;
/// assert_eq!(queue.download(&steps)?, [0, 3, 5]);
/// # Ok::<(), cl_safe::Error>(())
/// ```
pub fn table<'a, T: Data>(buffer: impl Into<View<'a, T>>) -> Each<'a, Table<T>> {
    let view = buffer.into();
    Each::new(move |recipe, _| {
        recipe.add_buffer(view.into(), false)?;
        // SAFETY: the view has just become the last parameter, and it is borrowed for reading.
        Ok(unsafe { Table::new(recipe.buffers.len() - 1, view.len()) })
    })
}

/// Returns a source that gives every element the one element of `buffer`, such as a result that has
/// [stayed on the device](crate::Algorithms::sum_into). It has no length of its own, so it goes in
/// a tuple with another source.
///
/// The algorithm returns [`LengthMismatch`](cl_safe::ErrorKind::LengthMismatch) unless `buffer` has
/// exactly one element.
pub fn broadcast<'a, T: Data>(buffer: impl Into<View<'a, T>>) -> Each<'a, Expr<T>> {
    let view = buffer.into();
    Each::new(move |recipe, _| match view.len() {
        1 => Ok(table(view).record(recipe)?.at_or_zeros(Expr::literal(0))),
        len => Err(Error::length_mismatch(len, 1)),
    })
}

/// Returns a source of the elements of `columns`, which hold the members of a `V`.
pub(crate) fn rows<'a, V: Values>(columns: Vec<Column<'a>>) -> Each<'a, V> {
    Each::new(move |recipe, _| {
        let fields = recipe.add_columns(&columns, false)?;
        Ok(V::from_words(&recipe.read_each(&fields)?))
    })
}

/// Returns a source of the element of `columns` at each of the `indices`, or of zeros past their end.
pub(crate) fn rows_at<'a, V: Values>(
    columns: Vec<Column<'a>>,
    indices: impl Source<Item = Expr<u64>> + 'a,
) -> Each<'a, V> {
    Each::new(move |recipe, _| {
        let (index, mut words) = (indices.record(recipe)?, Vec::new());
        for column in columns {
            let fields = recipe.add_buffer(column, false)?.into_iter();
            // SAFETY: the column has just become a parameter, which the kernel only reads.
            words.extend(
                fields.map(|field| unsafe { field.read(index, (column.len as u64).into()) }),
            );
        }
        Ok(V::from_words(&words))
    })
}

/// Sources are recorded only into `evaluate`.
fn current_index() -> Expr<u64> {
    // SAFETY: `i` is a parameter of `evaluate`.
    number(unsafe { Word::foreign("i", Scalar::U64, &[]) })
}
