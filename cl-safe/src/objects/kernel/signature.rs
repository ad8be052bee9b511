//! The types that say what a kernel takes.

use super::argument::{Arg, Argument};
use super::argument_type::ArgumentType;

/// The types of a kernel's arguments: a tuple of up to 24 [`Argument`]s in the kernel's order, or
/// [`Dynamic`].
///
/// Write the signature of a kernel with one argument as `(T,)`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a kernel's signature",
    note = "write a tuple, such as `(f32, &Buffer<f32>)`; one argument alone is `(&mut Buffer<f32>,)`"
)]
pub trait Signature: Sealed {
    /// The type that a launch takes. It is the same tuple, with the lifetime of that launch.
    type Values<'a>;

    #[doc(hidden)]
    const PARAMETERS: Option<&'static [&'static ArgumentType]>;

    /// Whether each launch has to check its arguments against the kernel's.
    #[doc(hidden)]
    const IS_DYNAMIC: bool = false;

    #[doc(hidden)]
    fn bind<'a>(values: &'a Self::Values<'_>) -> impl AsRef<[Arg<'a>]>;
}

pub trait Sealed {}

/// The signature of a kernel whose parameters are known only at run time.
///
/// A launch takes a slice of [`Arg`]s, and checks their types against the kernel's parameters.
///
/// ```
/// use cl_safe::{Dynamic, Queue};
///
/// let queue = Queue::best()?;
/// let program = queue.context().build("kernel void set(global int *to, int n) { *to = n; }")?;
/// let mut to = queue.zeros::<i32>(1)?;
/// // SAFETY: one work item writes the one element.
/// unsafe { program.kernel::<Dynamic>("set")?.launch(&queue, 1, &[(&mut to).into(), (&7).into()])? };
/// assert_eq!(queue.download(&to)?, [7]);
/// # Ok::<(), cl_safe::Error>(())
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub struct Dynamic;

/// Like [`Dynamic`], for generated code whose arguments have been checked once for all launches.
#[derive(Debug)]
pub(super) struct Verified;

macro_rules! lists {
    ($($list:ident: $is_dynamic:literal),*) => {$(
        impl Sealed for $list {}

        #[diagnostic::do_not_recommend]
        impl Signature for $list {
            type Values<'a> = &'a [Arg<'a>];
            const PARAMETERS: Option<&'static [&'static ArgumentType]> = None;
            const IS_DYNAMIC: bool = $is_dynamic;

            #[inline]
            fn bind<'a>(values: &'a Self::Values<'_>) -> impl AsRef<[Arg<'a>]> {
                let values: &'a [Arg<'a>] = values;
                values
            }

            }
    )*};
}

lists!(Dynamic: true, Verified: false);

/// Implements [`Signature`] for the members in brackets, then again with each further one.
macro_rules! signatures {
    ([$($member:ident $index:tt)*] $next:ident $next_index:tt $($rest:tt)*) => {
        signatures!([$($member $index)*]);
        signatures!([$($member $index)* $next $next_index] $($rest)*);
    };
    ([$($member:ident $index:tt)*]) => {
        impl<$($member: Argument),*> Sealed for ($($member,)*) {}

        impl<$($member: Argument),*> Signature for ($($member,)*) {
            type Values<'a> = ($($member::Value<'a>,)*);
            const PARAMETERS: Option<&'static [&'static ArgumentType]> = Some(&[$($member::PARAMETER),*]);

            #[inline(always)]
            fn bind<'a>(_values: &'a Self::Values<'_>) -> impl AsRef<[Arg<'a>]> {
                [$(Arg::of::<$member>(&_values.$index)),*]
            }

            }
    };
}

signatures!([]
    A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11 M 12 N 13 O 14 P 15 Q 16 R 17 S 18 T 19
    U 20 V 21 W 22 X 23
);
