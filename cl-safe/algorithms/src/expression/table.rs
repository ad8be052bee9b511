//! Reads a buffer at any index from inside an expression.

use std::fmt;
use std::marker::PhantomData;

use super::trace::{Node, with_recording};
use super::types::{Integer, Kind, Number};
use super::{Expr, Operand};

/// A buffer that an expression can read at any index. The source [`table`](crate::table) gives one
/// to a closure.
#[derive(Clone, Copy)]
pub struct Table<T> {
    /// The kernel's parameter is called `b{parameter}`.
    parameter: usize,
    /// Every access uses this, which ties the table to the recording that has its parameter.
    len: Expr<u64>,
    element: PhantomData<T>,
}

impl<T: Number> Table<T> {
    pub(crate) fn new(parameter: usize, len: usize) -> Self {
        let len = Expr::new(Node::captured(Kind::U64, len as u64).named());
        Self { parameter, len, element: PhantomData }
    }

    /// Returns the number of elements.
    pub fn len(self) -> Expr<u64> {
        self.len
    }

    /// Returns the element at `index`.
    ///
    /// If that is outside the table and the result is used, the algorithm returns
    /// [`BadIndex`](cl_safe::ErrorKind::BadIndex) with the index. Of several bad indices, it gives
    /// any one. The algorithm's outputs then hold unspecified values.
    ///
    /// To find that out, the algorithm waits for its kernel, except in a
    /// [`chain`](crate::Algorithms::chain).
    pub fn at<I: Integer>(self, index: impl Operand<I>) -> Expr<T> {
        let index = index.into().node.named();
        self.read(index.check_index(self.len.node), index)
    }

    /// Like [`at`](Self::at), but an index outside the table gives `default` and is no error.
    pub fn at_or<I: Integer>(self, index: impl Operand<I>, default: impl Operand<T>) -> Expr<T> {
        let index = index.into().cast::<u64>();
        let is_inside = index.lt(self.len);
        is_inside.select(self.read(is_inside.node, index.node), default)
    }

    /// Returns the number of elements that are less than `value`, if the table is sorted. That is
    /// the index of the first one that is equal to it, if there is one.
    ///
    /// Floats compare as with `total_cmp`. If the table is not sorted, the result is some number
    /// up to its length.
    pub fn lower_bound(self, value: impl Operand<T>) -> Expr<u64> {
        self.search("<", value.into())
    }

    /// Like [`lower_bound`](Self::lower_bound), but also counts the elements equal to `value`.
    pub fn upper_bound(self, value: impl Operand<T>) -> Expr<u64> {
        self.search("<=", value.into())
    }

    fn read(self, is_inside: Node, index: Node) -> Expr<T> {
        let pattern = format!("$0 ? b{}[(ulong)$1] : 0", self.parameter);
        Expr::new(Node::apply(T::KIND, &pattern, &[is_inside, index]))
    }

    fn search(self, comparison: &str, value: Expr<T>) -> Expr<u64> {
        with_recording(|recording| recording.captures.searches += 1);
        let order = match (T::KIND.is_float(), size_of::<T>()) {
            (true, 4) => "total_order_float",
            (true, _) => "total_order_double",
            (false, _) => "",
        };
        let goes_before = format!("{order}(b{}[probe]) {comparison} {order}($1)", self.parameter);
        let pattern = format!("0; PARTITION_POINT($V, $0, {goes_before})");
        Expr::new(Node::apply_costly(Kind::U64, &pattern, &[self.len.node, value.node]))
    }
}

impl<T> fmt::Debug for Table<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Table<{}>", std::any::type_name::<T>())
    }
}
