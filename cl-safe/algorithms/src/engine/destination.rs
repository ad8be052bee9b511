//! Where an algorithm's results go.

use cl_safe::{Buffer, Storage, SubBuffer, ViewMut};

use crate::expression::Expr;
use crate::expression::column::{Column, Data};
use crate::expression::values::{Values, for_tuples};

/// Memory of yours that an algorithm writes to: `&mut buffer`, `&mut sub_buffer`, a slice such as
/// `buffer.slice_mut(2..)?`, or a tuple of those with one for each expression.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not memory that an algorithm can write to",
    note = "use `&mut buffer`, `buffer.slice_mut(…)?`, or a tuple of those"
)]
pub trait Destination: Sealed {
    /// The expressions that it takes for each element.
    type Item: Values;

    #[doc(hidden)]
    fn into_columns<'a>(self) -> Vec<Column<'a>>
    where
        Self: 'a;
}

pub trait Sealed {}

macro_rules! buffers {
    ($([$($generics:tt)*] $ty:ty;)*) => {$(
        impl<T: Data, $($generics)*> Sealed for $ty {}
        impl<T: Data, $($generics)*> Destination for $ty {
            type Item = Expr<T>;

            fn into_columns<'a>(self) -> Vec<Column<'a>>
            where
                Self: 'a,
            {
                vec![Into::<ViewMut<'a, T>>::into(self).into()]
            }
        }
    )*};
}

buffers! {
    [S: Storage] &mut Buffer<T, S>;
    [] &mut SubBuffer<'_, T>;
    [] ViewMut<'_, T>;
    [] &mut ViewMut<'_, T>;
}

macro_rules! tuple {
    ($($member:ident $index:tt),*) => {
        impl<$($member: Destination),*> Sealed for ($($member,)*) {}
        impl<$($member: Destination),*> Destination for ($($member,)*)
        where
            ($($member::Item,)*): Values,
        {
            type Item = ($($member::Item,)*);

            fn into_columns<'a>(self) -> Vec<Column<'a>>
            where
                Self: 'a,
            {
                [$(self.$index.into_columns()),*].concat()
            }
        }
    };
}

for_tuples!(tuple);
