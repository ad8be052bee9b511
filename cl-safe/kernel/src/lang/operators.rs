//! Rust's operators and casts, for twins and for the closures of algorithms.

use std::ops;

use cl_safe::Result;
use cl_safe::types::{Component, Vector};
use smallvec::SmallVec;

use super::expr::{Expr, Operand};
use super::node::{Node, wrong_kind};
use super::places::store;
use super::recording::{Handle, Recording, compute, record};
use super::value::{Value, for_tuples};
use crate::host::number::{Int, Primitive};
use crate::trusted::ir::{Binary, Compare, Id, Ids, Scalar, Type};
use crate::{Element, Number};

/// A type whose operators are Rust's own or cl-safe's, and so are known to a kernel.
#[diagnostic::on_unimplemented(
    message = "a kernel has no operators for `{Self}`",
    note = "write a `#[device]` function for them"
)]
pub trait Arithmetic {}

/// A type whose comparisons and conversions are Rust's own or cl-safe's.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot compare or convert `{Self}`",
    note = "use its fields, or write a `#[device]` function"
)]
pub trait Comparable {}

impl<T: Component<N>, const N: usize> Arithmetic for Vector<T, N> {}
impl<T: Component<N>, const N: usize> Comparable for Vector<T, N> {}
impl<T: Comparable, const N: usize> Comparable for [T; N] {}
impl<T: Comparable> Comparable for Option<T> {}
impl<T: Comparable> Comparable for &T {}

macro_rules! tuples {
    ($(($($member:ident $index:tt),*))*) => {$(
        impl<$($member: Comparable),*> Comparable for ($($member,)*) {}
    )*};
}

for_tuples!(tuples);

/// The left side of an operator whose right side is `Right`. The first implementation makes rustc
/// give two literals one type, as it does for the built-in operators.
#[diagnostic::on_unimplemented(message = "a kernel cannot combine `{Self}` with `{Right}`")]
pub trait Combine<Right> {
    type Output;
}

impl<T: Arithmetic> Combine<T> for T {
    type Output = T;
}

impl<T: Component<N>, const N: usize> Combine<T> for Vector<T, N> {
    type Output = Self;
}

impl<T: Component<N>, const N: usize> Combine<Vector<T, N>> for T {
    type Output = Vector<T, N>;
}

#[doc(hidden)]
impl<T: Arithmetic> Expr<T> {
    /// Reads an operand. Looking for this method takes any references off.
    #[track_caller]
    pub fn __operand(self) -> Self {
        read_operand(self.handle).retyped()
    }

    #[track_caller]
    pub fn __as<U: Primitive>(self) -> Expr<U> {
        cast(self.handle, U::SCALAR).retyped()
    }
}

#[track_caller]
fn read_operand(handle: Handle) -> Expr<()> {
    record([handle], |recording, [node]| recording.value_of(&node))
}

#[track_caller]
pub(super) fn cast(handle: Handle, to: Scalar) -> Expr<()> {
    compute([handle], |recording, [value]| recording.cast(value, to))
}

/// Takes one lane of each operand, and whether they are of vectors.
type LaneOperation<'a> = dyn Fn(&mut Recording, &[Id], bool) -> Result<Id> + 'a;

impl Recording {
    /// Applies `op` to each lane of a vector, or to a number. A number stands for every lane.
    fn lanewise(&mut self, operands: &[&Node], op: &LaneOperation<'_>) -> Result<Node> {
        let ty = operands
            .iter()
            .find_map(|node| node.target().ty().filter(|ty| ty.parts() > 0))
            .cloned();
        let all: SmallVec<[_; 2]> =
            operands.iter().map(|node| self.flatten(node)).collect::<Result<_>>()?;
        let mut lane = |lane: usize| {
            let mut ids: Ids = all
                .iter()
                .map(|ids| ids.get(lane).or(ids.first()).copied().ok_or_else(wrong_kind))
                .collect::<Result<_>>()?;
            // The crate `half` computes in `f32`, and rounds each result.
            let is_half = self.scalar(ids[0])? == Scalar::F16;
            ids.iter_mut()
                .filter(|_| is_half)
                .try_for_each(|id| self.cast(*id, Scalar::F32).map(|wide| *id = wide))?;
            let result = op(self, &ids, ty.is_some())?;
            if is_half { self.cast(result, Scalar::F16) } else { Ok(result) }.map(Node::Scalar)
        };
        match &ty {
            Some(ty) => {
                Ok(Node::Parts(ty.clone(), (0..ty.parts()).map(lane).collect::<Result<_>>()?, None))
            }
            None => lane(0),
        }
    }

    pub(super) fn arithmetic(&mut self, op: Binary, left: &Node, right: &Node) -> Result<Node> {
        self.lanewise(&[left, right], &|recording, ids, is_vector| {
            let (scalar, [left, mut right]) = (recording.scalar(ids[0])?, [ids[0], ids[1]]);
            if matches!(op, Binary::Shl | Binary::Shr) {
                right = recording.cast(right, scalar)?;
            }
            let result = recording.binary(op, left, right)?;
            match op {
                Binary::Div | Binary::Rem if scalar.is_integer() => {
                    recording.check_division(op, [left, right], result, is_vector)
                }
                _ => Ok(result),
            }
        })
    }

    /// A vector's division wraps, and a number's panics.
    fn check_division(
        &mut self,
        op: Binary,
        [left, right]: [Id; 2],
        result: Id,
        wraps: bool,
    ) -> Result<Id> {
        let scalar = self.scalar(left)?;
        let [by_zero, overflows] = match op {
            Binary::Div => ["attempt to divide by zero", "attempt to divide with overflow"],
            _ => [
                "attempt to calculate the remainder with a divisor of zero",
                "attempt to calculate the remainder with overflow",
            ],
        };
        let divisor = self.known(right).map(|bits| scalar.extend(bits));
        let mut differs = |id, number| {
            self.integer(scalar, number).and_then(|number| self.compare(Compare::Ne, id, number))
        };
        let is_not_zero =
            divisor.is_none_or(|known| known == 0).then(|| differs(right, 0)).transpose()?;
        let may_overflow = scalar.is_signed() && !wraps && divisor.is_none_or(|known| known == -1);
        let sides = may_overflow
            .then(|| {
                Ok::<_, cl_safe::Error>([
                    differs(right, -1)?,
                    differs(left, 1 << (scalar.bits() - 1))?,
                ])
            })
            .transpose()?;
        is_not_zero.map(|holds| self.require_that(holds, by_zero, result)).transpose()?;
        let fits =
            sides.map(|[first, second]| self.binary(Binary::BitOr, first, second)).transpose()?;
        fits.map_or(Ok(result), |fits| self.require_that(fits, overflows, result))
    }

    /// Compares number by number, as Rust compares tuples and arrays.
    pub(super) fn compare_values(&mut self, op: Compare, left: &Node, right: &Node) -> Result<Id> {
        let pairs = self.flatten(left)?.into_iter().zip(self.flatten(right)?);
        let mut rest = None;
        for (left, right) in pairs.rev() {
            let wide =
                if self.scalar(left)? == Scalar::F16 { Scalar::F32 } else { self.scalar(left)? };
            let (left, right) = (self.cast(left, wide)?, self.cast(right, wide)?);
            let own = self.compare(op, left, right)?;
            rest = Some(match (rest, op) {
                (None, _) => own,
                (Some(rest), Compare::Eq) => self.binary(Binary::BitAnd, own, rest)?,
                (Some(rest), _) => self
                    .compare(Compare::Eq, left, right)
                    .and_then(|is_tied| self.select(is_tied, rest, own))?,
            });
        }
        rest.map_or_else(
            || {
                self.constant(
                    Scalar::Bool,
                    matches!(op, Compare::Eq | Compare::Le | Compare::Ge).into(),
                )
            },
            Ok,
        )
    }
}

#[track_caller]
pub(super) fn arithmetic(op: Binary, left: Handle, right: Handle) -> Expr<()> {
    record([left, right], |recording, [left, right]| recording.arithmetic(op, &left, &right))
}

#[track_caller]
pub fn binary<L: Combine<R>, R>(op: Binary, left: Expr<L>, right: Expr<R>) -> Expr<L::Output> {
    arithmetic(op, left.handle, right.handle).retyped()
}

#[track_caller]
pub fn shift<T: Int, U: Int>(op: Binary, value: Expr<T>, distance: Expr<U>) -> Expr<T> {
    arithmetic(op, value.handle, distance.handle).retyped()
}

#[track_caller]
pub fn assign_with<L: Combine<R, Output = L>, R>(
    op: Binary,
    right: Expr<R>,
    target: Expr<L>,
) -> Expr<()> {
    store(arithmetic(op, target.handle, right.handle).handle, target.handle)
}

#[track_caller]
pub fn shift_assign<T: Int, U: Int>(op: Binary, distance: Expr<U>, target: Expr<T>) -> Expr<()> {
    store(shift(op, target, distance).handle, target.handle)
}

#[track_caller]
fn compare_handles(op: Compare, left: Handle, right: Handle) -> Expr<bool> {
    record([left, right], |recording, [left, right]| {
        recording.compare_values(op, &left, &right).map(Node::Scalar)
    })
}

#[track_caller]
pub fn compare<T: Comparable>(op: Compare, left: Expr<T>, right: Expr<T>) -> Expr<bool> {
    compare_handles(op, left.handle, right.handle)
}

#[track_caller]
pub fn negate<T: Arithmetic>(value: Expr<T>) -> Expr<T> {
    record([value.handle], |recording, [value]| {
        recording.lanewise(&[&value], &|recording, ids, _| recording.negate(ids[0]))
    })
}

#[track_caller]
pub fn not<T: Element>(value: Expr<T>) -> Expr<T> {
    compute([value.handle], |recording, [value]| recording.not(value))
}

/// Records `From` between numbers, or between an array and a vector.
#[track_caller]
pub fn convert<T: Comparable, U: Value + Comparable>(value: Expr<T>) -> Expr<U> {
    convert_to(U::ty(), value.handle).retyped()
}

#[track_caller]
pub(super) fn convert_to(ty: Result<Type>, value: Handle) -> Expr<()> {
    record([value], |recording, [value]| {
        let (ty, ids) = (ty?, recording.flatten(&value)?);
        if ids.len() != ty.scalars().len() {
            return Err(wrong_kind());
        }
        let mut ids = ids.into_iter();
        recording.assemble(&ty, &mut |recording, to| {
            let value = ids.next().ok_or_else(wrong_kind)?;
            let is_through_f32 = recording.scalar(value)? != to
                && [to, recording.scalar(value)?].contains(&Scalar::F16);
            let value = if is_through_f32 { recording.cast(value, Scalar::F32)? } else { value };
            recording.cast(value, to)
        })
    })
}

macro_rules! comparisons {
    ($($name:ident $op:ident $sign:literal)*) => {$(
        #[doc = concat!("Returns whether `self ", $sign, " other`.")]
        pub fn $name(self, other: impl Operand<T>) -> Expr<bool> {
            compare_handles(Compare::$op, self.handle, other.into().handle)
        }
    )*};
}

impl<T: Element> Expr<T> {
    comparisons!(eq Eq "==" ne Ne "!=" lt Lt "<" le Le "<=" gt Gt ">" ge Ge ">=");

    /// Converts to another type as Rust's `as` does. A float saturates at an integer's limits, NaN
    /// gives 0, and `true` gives 1.
    pub fn cast<U: Number>(self) -> Expr<U> {
        self.__as()
    }
}

impl Expr<bool> {
    /// Returns `if_true` where `self` is true, and `if_false` elsewhere.
    ///
    /// A bad index or a division by zero in the side that is not chosen is no error, so this can
    /// guard those. In the same way, the left side of `&` or `|` guards the right side.
    pub fn select<T: Value>(self, if_true: impl Operand<T>, if_false: impl Operand<T>) -> Expr<T> {
        select(T::ty(), [self.handle, if_true.into().handle, if_false.into().handle]).retyped()
    }

    /// Like [`select`](Self::select), for tuples of expressions.
    pub fn select_tuple<V: super::expr::Pack<Value: Value<Unpacked = V>>>(
        self,
        if_true: V,
        if_false: V,
    ) -> V {
        Value::unpack(self.select::<V::Value>(if_true.pack(), if_false.pack()))
    }
}

fn select(ty: Result<Type>, handles: [Handle; 3]) -> Expr<()> {
    record(handles, |recording, [condition, if_true, if_false]| {
        let condition = recording.number_of(&condition)?;
        recording.choose(condition, &ty?, &if_true, &if_false)
    })
}

/// Implements operators and their assigning forms. A `bool` has those of the integers but the shifts.
macro_rules! operators {
    ($generics:tt $ty:ty: $($op:ident $method:ident $assign_op:ident $assign:ident),*) => {$(
        operators!(@one $generics $ty: $op $method $assign_op $assign);
    )*};
    (@one [$($generics:tt)*] $ty:ty: $op:ident $method:ident $assign_op:ident $assign:ident) => {
        impl<$($generics)* R: Operand<$ty>> ops::$op<R> for Expr<$ty> {
            type Output = Self;

            #[track_caller]
            fn $method(self, other: R) -> Self {
                arithmetic(Binary::$op, self.handle, other.into().handle).retyped()
            }
        }

        impl<$($generics)* R: Operand<$ty>> ops::$assign_op<R> for Expr<$ty> {
            #[track_caller]
            fn $assign(&mut self, other: R) {
                *self = ops::$op::$method(*self, other);
            }
        }
    };
}

operators!([T: Primitive,] T: Add add AddAssign add_assign, Sub sub SubAssign sub_assign, Mul mul MulAssign mul_assign, Div div DivAssign div_assign, Rem rem RemAssign rem_assign);
operators!([T: Int,] T: BitAnd bitand BitAndAssign bitand_assign, BitOr bitor BitOrAssign bitor_assign, BitXor bitxor BitXorAssign bitxor_assign, Shl shl ShlAssign shl_assign, Shr shr ShrAssign shr_assign);
operators!([] bool: BitAnd bitand BitAndAssign bitand_assign, BitOr bitor BitOrAssign bitor_assign, BitXor bitxor BitXorAssign bitxor_assign);

/// Implements operators whose left side is a plain number.
macro_rules! reversed {
    ([$($ty:ty)*] $operators:tt) => { $(reversed!($ty, $operators);)* };
    ($ty:ty, [$($op:ident $method:ident)*]) => {$(
        impl ops::$op<Expr<$ty>> for $ty {
            type Output = Expr<$ty>;

            #[inline]
            #[track_caller]
            fn $method(self, other: Expr<$ty>) -> Expr<$ty> {
                ops::$op::$method(Expr::from(self), other)
            }
        }
    )*};
}

reversed!([u8 u16 u32 u64 i8 i16 i32 i64 f32 f64] [Add add Sub sub Mul mul Div div Rem rem]);
reversed!([u8 u16 u32 u64 i8 i16 i32 i64 bool] [BitAnd bitand BitOr bitor BitXor bitxor]);
reversed!([u8 u16 u32 u64 i8 i16 i32 i64] [Shl shl Shr shr]);

impl<T: Primitive> ops::Neg for Expr<T> {
    type Output = Self;

    fn neg(self) -> Self {
        negate(self)
    }
}

impl<T: Int> ops::Not for Expr<T> {
    type Output = Self;

    fn not(self) -> Self {
        not(self)
    }
}

impl ops::Not for Expr<bool> {
    type Output = Self;

    fn not(self) -> Self {
        not(self)
    }
}

#[cfg(feature = "half")]
mod half {
    use cl_safe::half::f16;

    use super::{Arithmetic, Comparable, Expr, convert};

    impl Arithmetic for f16 {}
    impl Comparable for f16 {}

    #[doc(hidden)]
    impl Expr<f16> {
        pub fn to_f32(self) -> Expr<f32> {
            convert(self)
        }

        pub fn from_f32(number: Expr<f32>) -> Self {
            convert(number)
        }
    }
}
