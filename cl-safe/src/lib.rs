//! Safe OpenCL: find devices and run kernels, with no SDK to install.
//!
//! OpenCL runs small functions, called *kernels*, on a GPU or on every core of a CPU. This program
//! builds a kernel, copies two arrays to the device, runs the kernel once for each element, and
//! copies the result back:
//!
//! ```
#![doc = include_str!("../examples/saxpy.rs")]
//! ```
//!
//! The launch is the only `unsafe` step, because nothing can prove that OpenCL C stays inside its
//! buffers. With the crate `cl-kernel`, you write kernels in Rust and need no `unsafe`. The OpenCL
//! library is loaded at run time, so the program also starts on a machine that has no driver, where
//! [`Queue::best`] says what to install.
//!
//! # From the CPU to OpenCL
//!
//! | On the CPU | In OpenCL | In this crate |
//! |---|---|---|
//! | the processor | a device | [`Device`] |
//! | a process, whose threads share memory | a context, whose devices share objects | [`Context`] |
//! | a worker thread with a list of jobs | a command queue | [`Queue`] |
//! | `Vec<T>` | a buffer, in the device's memory | [`Buffer<T>`] |
//! | a compiled library | a program, built at run time from OpenCL C | [`Program`] |
//! | the body of a parallel loop | a kernel | [`Kernel`] |
//! | one iteration of that loop | a work item, whose index is `get_global_id` | |
//! | the bounds of that loop | the global work size | a number, or a [`WorkSize`] |
//! | threads that share a cache | a work-group, which shares local memory | [`Local<T>`] |
//! | a `JoinHandle` | an event | [`Event`] |
//!
//! # Where to go next
//!
//! - The [guide] explains each topic with samples, and has a page on [debugging](guide::debugging).
//! - The modules below hold the API by topic. Each of their items can also be imported from the
//!   crate's root, as the samples do: `cl_safe::WorkSize` is `cl_safe::kernels::WorkSize`.
//! - If you know OpenCL's C API, search these pages for a name such as `clEnqueueCopyImage` or
//!   `CL_DEVICE_NAME`.

// The derives name this crate as its users do.
extern crate self as cl_safe;

// Each layer uses only those before it: foundation, discovery, ordering, objects, tools.
mod discovery;
mod foundation;
#[rustfmt::skip]
#[allow(clippy::missing_errors_doc, reason = "`info` and `ext` say how their functions fail")]
mod generated;
mod objects;
mod ordering;
mod tools;

pub mod guide;
pub mod info;
mod topics;

pub use objects::types;
pub use tools::{bindings, ext, vendor};
pub use topics::{
    devices, errors, events, images, kernels, memory, programs, queues, throughput, transfers,
};

// The root's page lists what a first program needs.
#[doc(no_inline)]
pub use {
    devices::{Context, Device},
    errors::{Error, Result},
    kernels::Kernel,
    memory::Buffer,
    programs::Program,
    queues::Queue,
};

// Every other item of a topic is at the root too, but is documented only under its topic. They are
// named one by one because rustdoc does not hide what a glob brings in.
#[doc(hidden)]
pub use {
    devices::{
        Capabilities, ContextBuilder, DeviceAffinityDomain, DeviceInfo, DeviceType, Identity,
        Ownership, PciAddress, Platform, PlatformInfo, Selector, Uuid, Version,
    },
    errors::{ErrorKind, ErrorWith, Status},
    events::{Event, ExecutionStatus, ProfilingInfo, UserEvent},
    images::{
        Channel, Color, Format, Image, Image1d, Image1dArray, Image1dBuffer, Image2d, Image2dArray,
        Image3d, InBuffer, Layers, NormalizedChannel, Pixel, Sampler, SamplerOptions, Shape,
        UntypedImage,
    },
    kernels::{
        Arg, Argument, ArgumentInfo, Dynamic, FailureRecord, Local, SharedKernel, Signature,
        SubGroupInfo, UntypedKernel, WorkGroupInfo, WorkSize,
    },
    memory::{
        BufferOptions, Memory, MemoryId, Pinned, Pipe, Placement, Pod, Rect, Storage, SubBuffer,
        Svm, SvmKind, UntypedPipe, Usm, UsmKind, View, ViewMut,
    },
    programs::{BuildInfo, BuildOptions, MacroValue, Spirv, Unlinked},
    queues::QueueOptions,
    throughput::{Chunk, Part, Pipeline, Pool, Recorder, Span, Split, Timeline},
    transfers::{Destination, HostMemory, Mapped, MappedRows, ReadOnly, Scope, Transfer, scope},
};
#[cfg(feature = "cache")]
#[doc(hidden)]
pub use {
    programs::ProgramCache,
    throughput::{Trial, Tuned, Tuner, Tuning, Verdict},
};

pub use bytemuck;
pub use cl_raw as raw;
#[doc(no_inline)]
pub use cl_raw::{trace, values};
pub use discovery::keys::query::Query;
#[cfg(feature = "half")]
pub use half;
#[cfg(feature = "ndarray")]
pub use ndarray;
#[doc(no_inline)]
pub use types::KernelType;

/// Lets a struct be a kernel's argument, or the element of a buffer, if OpenCL C would lay it out
/// in the same way.
///
/// The derive also implements `Pod`, so the struct has to be `Copy`. Each field is a number of a
/// fixed size, a vector from [`types`], another such struct, or an array of those. A struct with
/// padding does not compile, because the padding's bytes would be undefined. Fill each gap with an
/// unused field, which the struct in OpenCL C does not need.
///
/// ```
/// use cl_safe::KernelType;
/// use cl_safe::types::Float3;
///
/// // typedef struct { float3 position; float mass; } Body;
/// #[derive(Clone, Copy, KernelType)]
/// #[repr(C)]
/// struct Body {
///     position: Float3,
///     mass: f32,
///     unused: [u32; 3],
/// }
///
/// assert_eq!((Body::NAME, size_of::<Body>()), ("Body", 32));
/// ```
///
/// The [trait's page](trait@types::KernelType#generic-structs) covers generic structs.
///
/// All the derives work if you rename this crate in `Cargo.toml`. If you reach it through another
/// crate's re-export, give its path with `#[cl_safe(crate = path::to::cl_safe)]`.
pub use cl_safe_macros::KernelType;

/// Turns a table of keys into a type and an accessor for each.
///
/// This crate's accessors are made with it, and it can add a vendor's keys from outside:
///
/// ```
/// use cl_safe::{Device, Info};
///
/// #[derive(Info)]
/// #[info(object = Device, trait = NvidiaKeys)]
/// struct Keys {
///     /// The bus that the card is on.
///     #[info(key = 0x4008)]
///     pci_bus_id_nv: u32,
/// }
///
/// let device = Device::best()?;
/// assert_eq!(device.pci_bus_id_nv().ok(), device.get(PciBusIdNv).ok());
/// # Ok::<(), cl_safe::Error>(())
/// ```
///
/// A field's type is any [`Answer`](info::Answer), and the key's type has the field's visibility.
/// Besides `key`, a field can have `name = …`, which names the key's type, and `with = …`, which
/// gives a `fn(&Object, u32) -> Result<T>` to read the key with. Write `unsafe(with = …)` if that
/// function is `unsafe`.
pub use cl_safe_macros::Info;

/// Fills a struct from an object's keys in one call.
///
/// Each field is named after an accessor, or gives its key. An `Option` is `None` where the
/// driver lacks the key. A wrong name or type does not compile.
///
/// ```
/// use cl_safe::{Device, Query, Uuid, info};
///
/// #[derive(Query)]
/// #[query(Device)]
/// struct Summary {
///     name: String,
///     uuid_khr: Option<Uuid>,
///     #[query(key = info::device::GlobalMemSize)]
///     memory: u64,
/// }
///
/// let summary: Summary = Device::best()?.query()?;
/// assert!(summary.memory > 0);
/// # Ok::<(), cl_safe::Error>(())
/// ```
pub use cl_safe_macros::Query;
