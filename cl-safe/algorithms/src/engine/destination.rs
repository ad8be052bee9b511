//! Where an algorithm's results go.

use cl_safe::{Arg, Buffer, Storage, SubBuffer, ViewMut};

use crate::expression::Expr;
use crate::expression::types::Number;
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

    /// Returns each buffer with its length.
    #[doc(hidden)]
    fn into_arguments<'a>(self) -> Vec<(Arg<'a>, usize)>
    where
        Self: 'a;
}

pub trait Sealed {}

macro_rules! buffers {
    ($([$($generics:tt)*] $ty:ty;)*) => {$(
        impl<T: Number, $($generics)*> Sealed for $ty {}
        impl<T: Number, $($generics)*> Destination for $ty {
            type Item = Expr<T>;

            fn into_arguments<'a>(self) -> Vec<(Arg<'a>, usize)>
            where
                Self: 'a,
            {
                let view: ViewMut<'a, T> = self.into();
                let len = view.len();
                vec![(view.into(), len)]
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

            fn into_arguments<'a>(self) -> Vec<(Arg<'a>, usize)>
            where
                Self: 'a,
            {
                [$(self.$index.into_arguments()),*].concat()
            }
        }
    };
}

for_tuples!(tuple);
