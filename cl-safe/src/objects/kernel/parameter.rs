//! Describes the type of a kernel's argument, without its value.

/// What an [`Argument`](crate::Argument) asks of the kernel's parameter.
#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    pub(super) passing: Passing,
    /// The name in OpenCL C of the type, or of the elements. Empty if it is not known.
    pub(super) element: &'static str,
    /// The size of a buffer's element, and zero for other arguments.
    pub(super) element_size: usize,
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

/// Returns the scalar type that a built-in scalar or vector type is made of.
pub(super) fn scalar_of(name: &str) -> Option<&'static str> {
    const SCALARS: [&str; 11] = [
        "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "float",
        "double",
    ];
    SCALARS
        .into_iter()
        .find(|scalar| matches!(name.strip_prefix(scalar), Some("" | "2" | "3" | "4" | "8" | "16")))
}
