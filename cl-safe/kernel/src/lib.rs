#![doc = include_str!("../README.md")]

// The attributes name this crate as its users do.
extern crate self as cl_kernel;

mod host;
#[allow(missing_docs, reason = "only the code that the attributes write names most of it")]
mod lang;
mod trusted;

pub use cl_kernel_macros::{device, kernel};
pub use host::append::{Append, List};
pub use host::atomic::{Atomic, AtomicF32, AtomicF64};
pub use host::grid::{Grid, Input, Output, Shaped, Size, grid};
pub use host::group::{Group, Local, Member, Private};
pub use host::image::{Channel, Image, Pixel, Sampler};
pub use host::item::Item;
pub use host::number::{Element, Float, Integer, Number, Summand};
pub use host::parts::{Deal, Dealt, Parts, Tile};
pub use lang::value::Value;
pub use trusted::launch::Launch;
#[cfg(feature = "cache")]
pub use trusted::launch::use_cache;

/// What the code that the attributes write calls. Nothing here is stable, and nothing is trusted.
#[doc(hidden)]
pub mod __lang {
    pub use cl_kernel_macros::closure;
    pub use cl_safe::{self, KernelType, Queue, Result, View, ViewMut};

    pub use crate::lang::api::*;
    pub use crate::trusted::launch::Extents;
}

/// What `cl-algorithms` records its closures with. Nothing here is stable.
#[doc(hidden)]
pub mod __embed {
    pub use crate::host::number::{Int, Primitive};
    pub use crate::lang::embed::*;
    pub use crate::lang::expr::{Expr, Operand};
    pub use crate::trusted::compiler::Compiler;
    pub use crate::trusted::ir::{Binary, Compare, Scalar};
    pub use crate::trusted::print::PrintedFunction;
}
