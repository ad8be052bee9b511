//! What closures compute with, beyond the expressions of `cl-kernel`.

pub(crate) mod column;
mod function;
pub(crate) mod order;
mod table;
pub(crate) mod values;

pub(crate) use cl_kernel::__embed::{Binary, Expr, Scalar, Word};
pub use function::Function;
pub use table::Table;

/// Lets a closure be plain Rust: all that a `#[kernel]` of `cl-kernel` can have, such as `if`, `<`,
/// loops, fields and calls of `#[device]` functions.
///
/// The closure gets numbers and structs in place of [`Expr`]s, and a slice in place of a [`Table`]. It
/// can capture numbers, vectors, structs and arrays, which become arguments of the kernel.
///
/// ```
/// use cl_algorithms::{Algorithms, closure, table};
///
/// let queue = cl_safe::Queue::best()?;
/// let (x, others) = (queue.upload(&[1.0f32, 5.0])?, queue.upload(&[0.5f32, 1.25, 4.5])?);
/// let reach = 0.75f32;
/// let neighbours = Algorithms::new(&queue)?.map((&x, table(&others)), closure!(|(x, others)| {
///     let mut count = 0u32;
///     for other in others {
///         if (x - other).abs() < reach {
///             count += 1;
///         }
///     }
///     count
/// }))?;
/// assert_eq!(queue.download(&neighbours)?, [2, 1]);
/// # Ok::<(), cl_safe::Error>(())
/// ```
///
/// A closure cannot change what it captures:
///
/// ```compile_fail,E0594
/// # let queue = cl_safe::Queue::best()?;
/// # let on = cl_algorithms::Algorithms::new(&queue)?;
/// let mut calls = 0;
/// on.map(&queue.upload(&[1, 2])?, |x| { calls += 1; x + calls })?;
/// # Ok::<(), cl_safe::Error>(())
/// ```
#[macro_export]
macro_rules! closure {
    ($($closure:tt)*) => {
        $crate::__lang::closure!($crate::__lang, $($closure)*)
    };
}
