//! Expressions, which closures build and kernels evaluate.

mod function;
mod maths;
mod operators;
mod table;
pub(crate) mod trace;
pub(crate) mod types;
pub(crate) mod values;

use std::fmt;
use std::marker::PhantomData;

use trace::Node;
use types::{Class, Element, Kind, Number};
use values::{PRIVATE, Values};

pub use function::Function;
pub use table::Table;

/// A value of the type `T` that the device computes, once for each element.
///
/// A closure that you give to an algorithm runs once, on the host. Its arguments are `Expr`s, and
/// what it does to them is recorded and compiled into the algorithm's kernel. An `Expr` is `Copy`,
/// and works with Rust's operators. The other side of an operator is an `Expr` or a plain `T`.
///
/// ```
/// use cl_algorithms::Algorithms;
///
/// let queue = cl_safe::Queue::best()?;
/// let on = Algorithms::new(&queue)?;
/// let x = queue.upload(&[-2.0f32, 9.0])?;
/// let gain = 10.0;
/// let y = on.map(&x, |x| x.lt(0.0).select(0.0, gain * x.sqrt()).cast::<i32>() + 1)?;
/// assert_eq!(queue.download(&y)?, [1, 31]);
/// # Ok::<(), cl_safe::Error>(())
/// ```
///
/// A plain number such as `gain` becomes an argument of the kernel, so another value of it builds
/// nothing new. Rust's `<` and `if` need their answer at once, so write [`lt`](Self::lt) and
/// [`select`](Self::select) instead. Rust's loops and functions work as usual, and are unrolled.
///
/// # Every operation is defined
///
/// | Operation | Result |
/// |---|---|
/// | `+`, `-`, `*` and [`abs`](Self::abs) of integers | they wrap around |
/// | `x / 0` and `x % 0` of integers | 0 and `x` |
/// | `MIN / -1` and `MIN % -1` | `MIN` and 0 |
/// | `<<` and `>>` | the distance is taken modulo the number of bits, as by `wrapping_shl` |
/// | [`cast`](Self::cast) | as with Rust's `as` |
/// | [`Table::at`] outside the table | the algorithm returns an error that gives the index |
///
/// Floats are never fused or reordered within an expression, so `+`, `-` and `*` round as in Rust.
/// So do `/` and `sqrt` on most devices. Other functions are as exact as OpenCL requires, and some
/// devices treat subnormal `f32`s as zero.
///
/// An `Expr` belongs to the closure that it was given to or computed in. If it is used in another
/// one, or was computed outside any, the algorithm returns [`InvalidInput`](cl_safe::ErrorKind::InvalidInput). It does so too for
/// a closure of more than 20,000 operations.
#[derive(Clone, Copy)]
#[must_use]
pub struct Expr<T> {
    pub(crate) node: Node,
    /// The recording belongs to one thread.
    element: PhantomData<*const T>,
}

/// An [`Expr<T>`], or a plain `T`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be an operand of this expression",
    note = "both sides need the same type; `cast` converts an expression, and `as` a plain number",
    note = "a `usize` needs `as u64`, and tuples need `select_tuple`"
)]
pub trait Operand<T>: Into<Expr<T>> + Sealed {}

pub trait Sealed {}

impl<T: Element> Sealed for T {}
impl<T: Element> Operand<T> for T {}
impl<T: Element> Sealed for Expr<T> {}
impl<T: Element> Operand<T> for Expr<T> {}

impl<T: Element> From<T> for Expr<T> {
    fn from(value: T) -> Self {
        Self::new(Node::captured(T::KIND, value.to_word()))
    }
}

macro_rules! comparisons {
    ($($name:ident $operator:literal)*) => {$(
        #[doc = concat!("Returns whether `self ", $operator, " other`.")]
        pub fn $name(self, other: impl Operand<T>) -> Expr<bool> {
            self.binary(concat!("$0 ", $operator, " $1"), other)
        }
    )*};
}

impl<T: Element> Expr<T> {
    pub(crate) fn new(node: Node) -> Self {
        Self { node, element: PhantomData }
    }

    /// Returns a number that is written into the source, where the compiler can make use of it.
    pub(crate) fn literal(value: T) -> Self {
        Self::new(Node::literal(T::KIND, value.to_word()))
    }

    pub(crate) fn unary<U: Element>(self, pattern: &str) -> Expr<U> {
        Expr::new(Node::apply(U::KIND, pattern, &[self.node]))
    }

    fn binary<U: Element>(self, pattern: &str, other: impl Operand<T>) -> Expr<U> {
        Expr::new(Node::apply(U::KIND, pattern, &[self.node, other.into().node]))
    }

    comparisons!(eq "==" ne "!=" lt "<" le "<=" gt ">" ge ">=");

    /// Converts to another type as Rust's `as` does. A float saturates at an integer's limits, NaN
    /// gives 0, and `true` gives 1.
    pub fn cast<U: Number>(self) -> Expr<U> {
        Expr::new(self.node.cast(U::KIND))
    }
}

impl Expr<bool> {
    /// Returns `if_true` where `self` is true, and `if_false` elsewhere.
    ///
    /// A bad index in the side that is not chosen is no error, so this can guard a [`Table::at`].
    /// In the same way, the left side of `&` or `|` guards the right side.
    pub fn select<T: Element>(
        self,
        if_true: impl Operand<T>,
        if_false: impl Operand<T>,
    ) -> Expr<T> {
        Expr::new(self.node.select(if_true.into().node, if_false.into().node))
    }

    /// Like [`select`](Self::select), for tuples of expressions.
    pub fn select_tuple<V: Values>(self, if_true: V, if_false: V) -> V {
        let pairs = if_true.nodes().into_iter().zip(if_false.nodes());
        V::from_nodes(&Vec::from_iter(pairs.map(|(a, b)| self.node.select(a, b))), PRIVATE)
    }
}

impl Node {
    pub(crate) fn cast(self, to: Kind) -> Self {
        if self.kind.class != Class::Float || to.is_float() {
            return Self::apply(to, "($T)$0", &[self]);
        }
        // C leaves a float outside the integer's range undefined, and drivers' own saturating
        // conversions disagree about NaN.
        let [least, greatest] = to.bounds().map(|bits| Self::literal(to, bits));
        let pattern = "$0 != $0 ? 0 : $0 <= $1 ? $1 : $0 >= $2 ? $2 : ($T)$0";
        Self::apply(to, pattern, &[self, least, greatest])
    }
}

impl<T: Element> fmt::Debug for Expr<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Expr<{}>", std::any::type_name::<T>())
    }
}
