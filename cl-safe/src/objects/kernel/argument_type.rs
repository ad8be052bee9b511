//! Describes the type of a kernel's argument, without its value.

use crate::objects::types::Layout;

/// What an [`Argument`](crate::Argument) asks of the kernel's parameter.
#[derive(Clone, Copy, Debug)]
pub struct ArgumentType {
    pub(super) passing: Passing,
    /// The name in OpenCL C of the type, or of the elements. Empty if it is not known.
    pub(super) element: &'static str,
    /// The size in Rust of a value or of an element.
    pub(super) element_size: usize,
    /// The layout of a value or of an element, if it is known.
    pub(super) layout: Option<fn() -> Layout>,
    pub(super) in_rust: fn() -> &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Passing {
    Value,
    Buffer {
        writes: bool,
    },
    Local,
    Image {
        writes: bool,
    },
    Pipe,
    /// A sampler or a queue.
    Object,
}

impl ArgumentType {
    /// Returns whether both describe one type. Two types may share a name, but not also their
    /// `layout` function.
    pub(super) fn is_same(&self, other: &Self) -> bool {
        let key = |ty: &Self| {
            (ty.passing, ty.element, ty.element_size, ty.layout.map(|layout| layout as usize))
        };
        std::ptr::eq(self, other)
            || key(self) == key(other) && (self.in_rust)() == (other.in_rust)()
    }
}

impl Passing {
    #[inline(always)]
    pub(super) const fn writes(self) -> bool {
        matches!(self, Self::Buffer { writes: true } | Self::Image { writes: true })
    }
}
