//! Rust's operators for expressions.

use std::ops::{
    Add, AddAssign, BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, BitXorAssign, Div, DivAssign,
    Mul, MulAssign, Neg, Not, Rem, RemAssign, Shl, ShlAssign, Shr, ShrAssign, Sub, SubAssign,
};

use super::trace::Node;
use super::types::{Class, Integer, Kind, Number};
use super::{Expr, Operand};

/// Implements an operator and its assigning form, given the function that records it.
macro_rules! operator {
    ([$($generics:tt)*] $ty:ty, $trait:ident $method:ident $assign_trait:ident $assign:ident, $record:expr) => {
        impl<$($generics)* R: Operand<$ty>> $trait<R> for Expr<$ty> {
            type Output = Self;

            fn $method(self, other: R) -> Self {
                let record: fn(Node, Node) -> Node = $record;
                Self::new(record(self.node, other.into().node))
            }
        }

        impl<$($generics)* R: Operand<$ty>> $assign_trait<R> for Expr<$ty> {
            fn $assign(&mut self, other: R) {
                *self = self.$method(other);
            }
        }
    };
}

/// Implements operators whose left side is a plain number.
macro_rules! reversed {
    ([$($ty:ty)*] $operators:tt) => { $(reversed!($ty, $operators);)* };
    ($ty:ty, [$($trait:ident $method:ident)*]) => {$(
        impl $trait<Expr<$ty>> for $ty {
            type Output = Expr<$ty>;

            fn $method(self, other: Expr<$ty>) -> Expr<$ty> {
                Expr::from(self).$method(other)
            }
        }
    )*};
}

fn apply(pattern: &str, a: Node, b: Node) -> Node {
    Node::apply(a.kind, pattern, &[a, b])
}

fn add(a: Node, b: Node) -> Node {
    apply("($T)(($W)$0 + ($W)$1)", a, b)
}

// The divisor itself is made harmless, because a compiler may divide before it tests.
fn divide(a: Node, b: Node) -> Node {
    let pattern = match a.kind.class {
        Class::Float => "$0 / $1",
        Class::Signed => {
            "$1 == 0 ? 0 : $1 == -1 ? ($T)(0 - ($W)$0) : $0 / ($1 == 0 || $1 == -1 ? 1 : $1)"
        }
        _ => "$1 == 0 ? 0 : $0 / ($1 == 0 ? 1 : $1)",
    };
    Node::apply_costly(a.kind, pattern, &[a, b.named()])
}

fn remainder(a: Node, b: Node) -> Node {
    let pattern = match a.kind.class {
        Class::Float => "fmod($0, $1)",
        Class::Signed => "$1 == 0 ? $0 : $0 % ($1 == 0 || $1 == -1 ? 1 : $1)",
        _ => "$1 == 0 ? $0 : $0 % ($1 == 0 ? 1 : $1)",
    };
    Node::apply_costly(a.kind, pattern, &[a, b.named()])
}

impl Node {
    /// Puts a value in a variable, so that a pattern can repeat it without capturing it again.
    pub(crate) fn named(self) -> Self {
        Self::apply(self.kind, "$0", &[self])
    }
}

operator!([T: Number,] T, Add add AddAssign add_assign, add);
operator!([T: Number,] T, Sub sub SubAssign sub_assign, |a, b| apply("($T)(($W)$0 - ($W)$1)", a, b));
operator!([T: Number,] T, Mul mul MulAssign mul_assign, |a, b| apply("($T)(($W)$0 * ($W)$1)", a, b));
operator!([T: Number,] T, Div div DivAssign div_assign, divide);
operator!([T: Number,] T, Rem rem RemAssign rem_assign, remainder);

operator!([T: Integer,] T, BitAnd bitand BitAndAssign bitand_assign, |a, b| apply("$0 & $1", a, b));
operator!([T: Integer,] T, BitOr bitor BitOrAssign bitor_assign, |a, b| apply("$0 | $1", a, b));
operator!([T: Integer,] T, BitXor bitxor BitXorAssign bitxor_assign, |a, b| apply("$0 ^ $1", a, b));
operator!([T: Integer,] T, Shl shl ShlAssign shl_assign, |a, b| {
    apply("($T)(($W)$0 << ((uint)$1 & 8u * (uint)sizeof($T) - 1))", a, b)
});
operator!([T: Integer,] T, Shr shr ShrAssign shr_assign, |a, b| {
    apply("$0 >> ((uint)$1 & 8u * (uint)sizeof($T) - 1)", a, b)
});

operator!([] bool, BitAnd bitand BitAndAssign bitand_assign, |a, b| {
    a.select(b, Node::literal(Kind::BOOL, 0))
});
operator!([] bool, BitOr bitor BitOrAssign bitor_assign, |a, b| {
    a.select(Node::literal(Kind::BOOL, 1), b)
});
operator!([] bool, BitXor bitxor BitXorAssign bitxor_assign, |a, b| apply("$0 ^ $1", a, b));

reversed!([u8 u16 u32 u64 i8 i16 i32 i64 f32 f64] [Add add Sub sub Mul mul Div div Rem rem]);
reversed!([u8 u16 u32 u64 i8 i16 i32 i64 bool] [BitAnd bitand BitOr bitor BitXor bitxor]);
reversed!([u8 u16 u32 u64 i8 i16 i32 i64] [Shl shl Shr shr]);

impl<T: Number> Neg for Expr<T> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary("($T)-($W)$0")
    }
}

impl<T: Integer> Not for Expr<T> {
    type Output = Self;

    fn not(self) -> Self {
        self.unary("~$0")
    }
}

impl Not for Expr<bool> {
    type Output = Self;

    fn not(self) -> Self {
        self.unary("!$0")
    }
}
