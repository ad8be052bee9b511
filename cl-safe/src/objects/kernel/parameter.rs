//! Describes the type of a kernel's argument, without its value.

use crate::objects::types::Layout;

/// What an [`Argument`](crate::Argument) asks of the kernel's parameter.
#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    pub(super) passing: Passing,
    /// The name in OpenCL C of the type, or of the elements. Empty if it is not known.
    pub(super) element: &'static str,
    /// The size of a buffer's element, and zero for other arguments.
    pub(super) element_size: usize,
    /// That of a value or of an element, if it is known.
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

impl Passing {
    #[inline(always)]
    pub(super) const fn writes(self) -> bool {
        matches!(self, Self::Buffer { writes: true } | Self::Image { writes: true })
    }
}
