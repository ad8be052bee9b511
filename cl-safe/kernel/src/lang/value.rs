//! The types that a kernel can keep in a variable, and their form in the IR.

use std::sync::Arc;

use cl_safe::types::{Classified, Composite, Layout, PlainData};
use cl_safe::{Error, KernelType, Result};

use super::expr::Expr;
use crate::trusted::ir::{Scalar, Struct, Type};
use crate::trusted::launch::Bytes;
use crate::{Deal, Sampler};

/// A type that a kernel can take by value, keep in a variable, or choose with an `if`.
///
/// Those are the numbers, `bool`, the vectors of [`cl_safe::types`], the structs that derive
/// [`KernelType`](macro@cl_safe::KernelType), and the tuples, arrays and `Option`s of all these.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot hold a value of `{Self}`",
    note = "use a number, a `bool`, a vector, a struct with `#[derive(KernelType)]`, or a tuple, an array or an `Option` of those",
    note = "a slice or a `&mut` cannot be reassigned or chosen at run time; choose an index instead"
)]
pub trait Value: Copy {
    /// What the closure of an algorithm has in its place.
    #[doc(hidden)]
    type Unpacked;

    #[doc(hidden)]
    fn ty() -> Result<Type>;
    #[doc(hidden)]
    fn push_bytes(&self, bytes: &mut Bytes);
    #[doc(hidden)]
    fn unpack(value: Expr<Self>) -> Self::Unpacked;
}

/// The implementations for plain data would overlap the others, but for the `Class`.
pub trait ValueOfClass<Class>: Copy {
    type Unpacked;

    fn ty() -> Result<Type>;
    fn push_bytes(&self, bytes: &mut Bytes);
    fn unpack(value: Expr<Self>) -> Self::Unpacked;
}

#[diagnostic::do_not_recommend]
impl<T: Classified + ValueOfClass<T::Class>> Value for T {
    type Unpacked = <T as ValueOfClass<T::Class>>::Unpacked;

    fn ty() -> Result<Type> {
        <T as ValueOfClass<_>>::ty()
    }

    #[inline]
    fn push_bytes(&self, bytes: &mut Bytes) {
        ValueOfClass::push_bytes(self, bytes);
    }

    fn unpack(value: Expr<Self>) -> Self::Unpacked {
        ValueOfClass::unpack(value)
    }
}

macro_rules! values {
    ($($class:ident [$($generics:tt)*] $ty:ty: $form:expr, |$value:ident, $bytes:ident| $push:expr;)*) => {$(
        impl<$($generics)*> ValueOfClass<$class> for $ty {
            type Unpacked = Expr<Self>;

            fn ty() -> Result<Type> {
                $form
            }

            #[inline]
            fn push_bytes(&self, $bytes: &mut Bytes) {
                let $value = self;
                $push
            }

            fn unpack(value: Expr<Self>) -> Expr<Self> {
                value
            }
        }
    )*};
}

values! {
    PlainData [T: KernelType] T: of_layout(&T::layout(), 0), |value, bytes| bytes.extend_from_slice(cl_safe::bytemuck::bytes_of(value));
    Composite [] bool: Ok(Type::Scalar(Scalar::Bool)), |value, bytes| bytes.push((*value).into());
    Composite [] usize: Ok(Type::Scalar(Scalar::USIZE)), |value, bytes| bytes.extend(value.to_ne_bytes());
    Composite [] isize: Ok(Type::Scalar(Scalar::ISIZE)), |value, bytes| bytes.extend(value.to_ne_bytes());
    Composite [] (): Ok(record("unit", Vec::new())), |_value, _bytes| ();
    Composite [T: Value] &T: T::ty(), |value, bytes| Value::push_bytes(*value, bytes);
    Composite [T: Value, const N: usize] [T; N]: Ok(Type::Array(T::ty()?.into(), N)), |value, bytes| value.iter().for_each(|element| Value::push_bytes(element, bytes));
    Composite [] Sampler: Ok(Type::Scalar(Scalar::U8)), |value, bytes| bytes.push(value.0);
    Composite [const R: usize, const C: usize] Deal<R, C>: <[usize; 4] as Value>::ty(),
        |deal, bytes| Value::push_bytes(&[deal.runs[0], deal.runs[1], deal.across, deal.is_transposed.into()], bytes);
}

impl<T: Value> ValueOfClass<Composite> for Option<T> {
    type Unpacked = (Expr<bool>, T::Unpacked);

    fn ty() -> Result<Type> {
        Ok(record("option", vec![("is_some", Type::Scalar(Scalar::Bool)), ("value", T::ty()?)]))
    }

    fn push_bytes(&self, bytes: &mut Bytes) {
        bytes.push(self.is_some().into());
        match self {
            Some(value) => Value::push_bytes(value, bytes),
            None => bytes.resize(bytes.len() + T::ty().map_or(0, |ty| ty.packed_size()), 0),
        }
    }

    fn unpack(value: Expr<Self>) -> Self::Unpacked {
        (value.member(0), Value::unpack(value.member::<T>(1)))
    }
}

macro_rules! tuples {
    ($(($($member:ident $index:tt),*))*) => {$(
        impl<$($member: Value),*> ValueOfClass<Composite> for ($($member,)*) {
            type Unpacked = ($($member::Unpacked,)*);

            fn ty() -> Result<Type> {
                Ok(record("tuple", vec![$((stringify!($index), <$member as Value>::ty()?)),*]))
            }

            fn push_bytes(&self, bytes: &mut Bytes) {
                $(Value::push_bytes(&self.$index, bytes);)*
            }

            fn unpack(value: Expr<Self>) -> Self::Unpacked {
                ($(Value::unpack(value.member::<$member>($index)),)*)
            }
        }
    )*};
}

/// Calls `implement` with the members of each tuple of 1 to 8.
macro_rules! for_tuples {
    ($implement:ident) => {
        $implement! {
            (A 0) (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4)
            (A 0, B 1, C 2, D 3, E 4, F 5) (A 0, B 1, C 2, D 3, E 4, F 5, G 6) (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7)
        }
    };
}
pub(super) use for_tuples;

for_tuples!(tuples);

fn record(name: &'static str, members: Vec<(&'static str, Type)>) -> Type {
    Type::Struct(Arc::new(Struct { name, members }))
}

/// A layout can be written by hand, so a launch compares the size of the result with Rust's.
fn of_layout(layout: &Layout, depth: usize) -> Result<Type> {
    let (name, size, is_union) = layout.summary();
    let unknown = || {
        Error::invalid_input(format!(
            "a kernel cannot hold `{name}`, which is a union, is packed, or has no known fields"
        ))
    };
    let (mut members, mut end) = (Vec::new(), 0);
    let gap =
        |len: usize| (len > 0).then(|| ("", Type::Array(Type::Scalar(Scalar::U8).into(), len)));
    for (member, offset, lengths, element) in layout.members().take_while(|_| depth < 16) {
        let ty = lengths.iter().rfold(of_layout(&element, depth + 1)?, |element, len| {
            Type::Array(element.into(), *len)
        });
        members.extend(gap(offset
            .checked_sub(end)
            .filter(|_| offset.is_multiple_of(ty.align()))
            .ok_or_else(unknown)?));
        end = offset.saturating_add(ty.size());
        members.push((member, ty));
    }
    let ty = if members.is_empty() {
        let (number, lanes) =
            name.split_at(name.find(|c: char| c.is_ascii_digit()).unwrap_or(name.len()));
        let scalar = Scalar::NUMBERS
            .into_iter()
            .find(|scalar| scalar.name() == number)
            .or((number == "half").then_some(Scalar::F16));
        scalar.map(|scalar| {
            lanes.parse().map_or(Type::Scalar(scalar), |lanes| Type::Vector(scalar, lanes))
        })
    } else {
        members.extend(gap(size.saturating_sub(end)));
        Some(record(name, members))
    };
    ty.filter(|ty| ty.is_valid() && ty.size() == size && !is_union).ok_or_else(unknown)
}
