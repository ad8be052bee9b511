//! Reads a buffer at any index from inside an expression.

use std::fmt;
use std::marker::PhantomData;

use cl_kernel::__embed::{check_index, foreign_slice};
use cl_kernel::__lang::Pack;
use cl_kernel::{Integer, device};

use super::column::{Data, Field, number};
use super::order::precedes;
use super::values::Values;
use super::{Expr, Scalar, Word};
use crate::Operand;

/// A buffer that an expression can read at any index. The source [`table`](crate::table) gives one
/// to a closure, and in [`closure!`](crate::closure) it is a slice.
#[derive(Clone, Copy)]
pub struct Table<T> {
    /// The kernel's parameter is called `b{buffer}`.
    buffer: usize,
    /// Every access uses this, which ties the table to the recording that has its parameter.
    len: Expr<u64>,
    element: PhantomData<T>,
}

impl<T: Data> Table<T> {
    /// # Safety
    ///
    /// The function that is being recorded has the parameter `buffer`, with `len` elements of `T` that
    /// its kernel does not write.
    pub(crate) unsafe fn new(buffer: usize, len: usize) -> Self {
        let len = number(Word::captured(Scalar::U64, len as u64));
        Self { buffer, len, element: PhantomData }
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
        let index = index.into();
        check_index(self.at_or_zeros(index.cast()), index, self.len)
    }

    /// Like [`at`](Self::at), but an index outside the table gives `default` and is no error.
    pub fn at_or<I: Integer>(self, index: impl Operand<I>, default: impl Operand<T>) -> Expr<T> {
        let index = index.into().cast::<u64>();
        index.lt(self.len).select(self.at_or_zeros(index), default)
    }

    /// Returns the number of elements that come before `value`, if the table is sorted in
    /// [the algorithms' order](crate#one-order). That is the index of the first one that is equal to
    /// it, if there is one. If the table is not sorted, the result is some number up to its length.
    pub fn lower_bound(self, value: impl Operand<T>) -> Expr<u64> {
        self.search(value.into(), precedes)
    }

    /// Like [`lower_bound`](Self::lower_bound), but also counts the elements equal to `value`.
    pub fn upper_bound(self, value: impl Operand<T>) -> Expr<u64> {
        self.search(value.into(), |element, value| !precedes(value, element))
    }

    pub(crate) fn at_or_zeros(self, index: Expr<u64>) -> Expr<T> {
        let fields = Field::all_of::<T>(self.buffer).unwrap_or_default().into_iter();
        // SAFETY: the length is refused in any recording but the one that has the buffer, and that
        // buffer is only read.
        Word::join(&Vec::from_iter(fields.map(|field| unsafe { field.read(index, self.len) })))
    }

    fn search(self, value: Expr<T>, counts: fn(Expr<T>, Expr<T>) -> Expr<bool>) -> Expr<u64> {
        let found = partition_point::__twin(self.len, |at| counts(self.at_or_zeros(at), value));
        // The loop hides that its result depends on `value`, whose checks count only if it is used.
        let mut operands = value.words();
        let code = "(void)$, ".repeat(operands.len()) + "$";
        operands.push(found.into());
        // SAFETY: the code is its last operand.
        number(unsafe { Word::foreign(&code, Scalar::U64, &operands) })
    }
}

/// Returns the first index below `len` for which `counts` is false, or else `len`.
#[device]
fn partition_point(len: u64, counts: impl Fn(u64) -> bool) -> u64 {
    let (mut found, mut left) = (0, len);
    while left > 0 {
        let probe = found + left / 2;
        let is_counted = counts(probe);
        found = if is_counted { probe + 1 } else { found };
        left = (left - is_counted as u64) / 2;
    }
    found
}

#[doc(hidden)]
impl<T: Data> Pack for Table<T> {
    type Value = &'static [T];

    fn pack(self) -> Expr<Self::Value> {
        // SAFETY: the length is refused in any recording but the one that has the buffer. That is only
        // read, and its driver has aligned it.
        unsafe { foreign_slice(&format!("b{}", self.buffer), self.len) }
    }
}

impl<T> fmt::Debug for Table<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Table<{}>", std::any::type_name::<T>())
    }
}
