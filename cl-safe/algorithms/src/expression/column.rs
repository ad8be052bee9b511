//! Buffers without their Rust types, and the numbers that their elements are made of.

use cl_kernel::{Number, Value};
use cl_safe::{Arg, Error, KernelType, Result, View, ViewMut};

use super::{Expr, Scalar, Word};

/// Each number of an element takes a register.
pub(crate) const MOST_NUMBERS: usize = 256;

/// A type that the algorithms take buffers of: a [`Number`], a vector of [`cl_safe::types`], or a
/// struct that derives [`KernelType`](macro@cl_safe::KernelType).
#[diagnostic::on_unimplemented(
    message = "the algorithms take no buffers of `{Self}`",
    note = "use an integer of a fixed size, `f32`, `f64`, a vector, or a struct with `#[derive(KernelType)]`",
    note = "`cast::<u8>()` makes a number of a `bool`"
)]
pub trait Data: KernelType + Value {}

#[diagnostic::do_not_recommend]
impl<T: KernelType + Value> Data for T {}

/// One number of each element of a kernel's buffer.
#[derive(Clone, Copy, Hash)]
pub(crate) struct Field {
    pub(crate) scalar: Scalar,
    /// The kernel's parameter is called `b{buffer}`.
    pub(crate) buffer: usize,
    /// The place in an element and the size of an element, both in numbers of this type.
    pub(crate) offset: usize,
    pub(crate) stride: usize,
    /// Whether the unused lane of a vector of three comes after it.
    pub(crate) is_padded: bool,
}

impl Field {
    /// Returns the fields of a `T` in the parameter `buffer`.
    pub(crate) fn all_of<T: Data>(buffer: usize) -> Result<Vec<Self>> {
        let (numbers, size) = (Word::layout::<T>()?, size_of::<T>());
        let ends = numbers.iter().skip(1).map(|number| number.1).chain([size]);
        let fields = numbers.iter().zip(ends).map(|(&(scalar, start), end)| {
            let unit = scalar.size();
            // `Value` can be implemented by hand, so its layout is not taken on trust.
            let fits = start < end && end <= size && (start | end - start | size) % unit == 0;
            let (offset, stride, is_padded) = (start / unit, size / unit, end > start + unit);
            (fits && scalar != Scalar::Bool).then_some(Self {
                scalar,
                buffer,
                offset,
                stride,
                is_padded,
            })
        });
        fields.collect::<Option<Vec<_>>>().filter(|fields| !fields.is_empty()).ok_or_else(|| {
            Error::invalid_input(format!("the fields of `{}` do not fit in it", T::NAME))
        })
    }

    /// Returns it and any unused lane after it. That lane repeats the field, so that a store leaves
    /// nothing of the memory's last use.
    pub(crate) fn with_padding(self) -> impl Iterator<Item = Self> {
        (self.offset..=self.offset + usize::from(self.is_padded))
            .map(move |offset| Self { offset, ..self })
    }

    /// Returns a pointer to this field of the first element, in OpenCL C.
    pub(crate) fn pointer(self) -> String {
        format!("((global {} *)b{} + {})", self.scalar.name(), self.buffer, self.offset)
    }

    /// Returns this field of the element at `index`, in OpenCL C.
    pub(crate) fn at(self, index: &str) -> String {
        format!("{}[{index} * {}]", self.pointer(), self.stride)
    }

    /// Returns this field of the element at `index`, or zero if that is not below `len`.
    ///
    /// # Safety
    ///
    /// The buffer belongs to the function that is being recorded and has `len` elements. No other
    /// work item writes that element.
    pub(crate) unsafe fn read(self, index: Expr<u64>, len: Expr<u64>) -> Word {
        let index = unsigned(index);
        let operands = [index.lt(len).into(), index.into()];
        // SAFETY: the code reads only inside the buffer, where the caller rules out a race.
        unsafe { Word::foreign(&format!("$ ? {} : 0", self.at("$")), self.scalar, &operands) }
    }

    /// Returns the bytes of this field in those of an element.
    pub(crate) fn bytes(self) -> std::ops::Range<usize> {
        self.offset * self.scalar.size()..(self.offset + 1) * self.scalar.size()
    }
}

/// A buffer or a slice of any [`Data`].
#[derive(Clone, Copy)]
pub struct Column<'a> {
    pub(crate) argument: Arg<'a>,
    pub(crate) len: usize,
    /// The bytes of an element.
    pub(crate) size: usize,
    pub(crate) fields: fn(usize) -> Result<Vec<Field>>,
}

impl<'a, T: Data> From<View<'a, T>> for Column<'a> {
    fn from(view: View<'a, T>) -> Self {
        Self {
            len: view.len(),
            size: size_of::<T>(),
            argument: view.into(),
            fields: Field::all_of::<T>,
        }
    }
}

impl<'a, T: Data> From<ViewMut<'a, T>> for Column<'a> {
    fn from(view: ViewMut<'a, T>) -> Self {
        Self {
            len: view.len(),
            size: size_of::<T>(),
            argument: view.into(),
            fields: Field::all_of::<T>,
        }
    }
}

/// Returns the smaller of `u32` and `u64` that can count `len` elements, with room to spare for the
/// padding of a tile.
pub(crate) fn counting(len: usize) -> Scalar {
    if len <= 1 << 31 { Scalar::U32 } else { Scalar::U64 }
}

/// Returns `index` as what its type says. Hidden items can give an expression any type, so an index
/// that a template trusts goes through this.
pub(crate) fn unsigned(index: Expr<u64>) -> Expr<u64> {
    index.cast()
}

/// Returns 1 where `condition` holds and 0 elsewhere, whatever hidden items have made of it.
pub(crate) fn one_if(condition: Expr<bool>, scalar: Scalar) -> Word {
    Word::select(condition, Word::literal(scalar, 1), Word::literal(scalar, 0))
}

/// Returns the `T` that `word` stands for.
pub(crate) fn number<T: Number>(word: Word) -> Expr<T> {
    Word::join(&[word])
}
