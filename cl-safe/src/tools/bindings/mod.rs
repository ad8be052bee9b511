//! The support for modules that `cl-gen kernels` generates from your OpenCL C files.
//!
//! `cl-gen kernels nbody.cl --out nbody.rs` writes the file's structs and constants in Rust, and a
//! method for each kernel, which takes its arguments by name:
//!
//! ```
//! # mod nbody { include!(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/nbody/nbody.rs")); }
//! // kernel void advance(float dt, global const Body *from, global Body *to)
//! use nbody::{Advance, Body, Kernels};
//!
//! let queue = cl_safe::Queue::best()?;
//! let kernels = Kernels::build(queue.context())?;
//! let from = queue.upload(&[Body { mass: 1.0, ..Default::default() }; 64])?;
//! let mut to = queue.zeros(64)?;
//! // SAFETY: each work item writes its own body, and the bodies fill a whole work-group.
//! unsafe { kernels.advance(&queue, 64, Advance { dt: 0.01, from: &from, to: &mut to })? };
//! assert_eq!(queue.download(&to)?[0].mass, 1.0);
//! # Ok::<(), cl_safe::Error>(())
//! ```
//!
//! The repository's `docs/bindings.md` is the manual for that command.
//!
//! A program meets [`Input`], [`Output`], [`Null`], the image types and [`Entry`] in the structs of
//! its module. Only generated code has a use for the rest.

// Their functions are `#[inline]`, so that only a crate with generated bindings compiles them.
mod builder;
mod join;
mod layout_macro;
mod source;
mod text;

use std::fmt::Debug;

pub use crate::objects::kernel::{AnyImage, Entry, Input, Interface, Null, Output, Parameter};
pub use crate::objects::program::Number;
pub use builder::{Builder, Cache, Entries};
pub use source::{File, NamedType, Source};

// Generated code names everything through this module, since the user's own names are in its scope.
#[cfg(feature = "half")]
#[doc(hidden)]
pub use half::f16;
#[doc(hidden)]
pub use {
    crate::discovery::context::Context,
    crate::foundation::error::Result,
    crate::objects::event::Event,
    crate::objects::image::Sampler,
    crate::objects::kernel::{Arg, Local, WorkSize},
    crate::objects::memory::Pipe,
    crate::objects::program::BuildOptions,
    crate::objects::queue::Queue,
    crate::objects::types::*,
    crate::objects::types::{Classified, PlainData},
    bytemuck,
    layout_macro::device_layout,
    std::ffi::c_void as Void,
};

use crate::objects::image::{InBuffer, Layers};

/// An `image1d_t` of any format.
pub type AnyImage1d = dyn AnyImage<usize>;
/// An `image2d_t` of any format.
pub type AnyImage2d = dyn AnyImage<[usize; 2]>;
/// An `image3d_t` of any format.
pub type AnyImage3d = dyn AnyImage<[usize; 3]>;
/// An `image1d_array_t` of any format.
pub type AnyImage1dArray = dyn AnyImage<Layers<usize>>;
/// An `image2d_array_t` of any format.
pub type AnyImage2dArray = dyn AnyImage<Layers<[usize; 2]>>;
/// An `image1d_buffer_t` of any format.
pub type AnyImage1dBuffer = dyn AnyImage<InBuffer>;

/// What every generated struct can do, for code that is generic over variants.
pub trait Struct: KernelType + Debug + Default + PartialEq + Send + Sync {}

impl<T: KernelType + Debug + Default + PartialEq + Send + Sync> Struct for T {}
