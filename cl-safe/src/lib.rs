//! Safe OpenCL: find devices and run kernels, with no SDK to install.
//!
//! ```
#![doc = include_str!("../examples/saxpy.rs")]
//! ```
//!
//! Start from [`Queue::best`], or pick a [`Device`] with [`Device::select`]. Every object has an
//! accessor for each of its [`info`] keys. Messages go to the `log` crate, and `CL_TRACE=1`
//! [`trace`]s each call.

// The derives name this crate as its users do.
extern crate self as cl_safe;

// Each layer uses only those before it: foundation, discovery, ordering, objects, tools.
mod discovery;
mod foundation;
#[rustfmt::skip]
mod generated;
pub mod info;
mod objects;
mod ordering;
mod tools;

pub use bytemuck;
#[doc(no_inline)]
pub use bytemuck::Pod;
pub use cl_raw as raw;
#[doc(no_inline)]
pub use cl_raw::values::{DeviceAffinityDomain, DeviceType, ExecutionStatus, Status, Uuid};
#[doc(no_inline)]
pub use cl_raw::{Capabilities, Version, trace, values};
pub use discovery::context::{Context, ContextBuilder};
pub use discovery::device::{Device, Identity, PciAddress};
pub use discovery::keys::query::Query;
pub use discovery::platform::Platform;
pub use discovery::select::Selector;
pub use discovery::snapshot::{DeviceInfo, PlatformInfo};
pub use foundation::error::{Error, ErrorKind, ErrorWith, Result};
pub use foundation::handle::Ownership;
#[cfg(feature = "half")]
pub use half;
#[cfg(feature = "ndarray")]
pub use ndarray;
pub use objects::event::{Event, ProfilingInfo, UserEvent};
pub use objects::image::{
    Channel, Color, Format, Image, Image1d, Image1dArray, Image1dBuffer, Image2d, Image2dArray,
    Image3d, InBuffer, Layers, NormalizedChannel, Pixel, Sampler, SamplerOptions, Shape,
    UntypedImage,
};
pub use objects::kernel::{
    Arg, Argument, ArgumentInfo, Dynamic, Kernel, Local, SharedKernel, Signature, SubGroupInfo,
    UntypedKernel, WorkGroupInfo, WorkSize,
};
pub use objects::memory::{
    Buffer, BufferOptions, Memory, MemoryId, Pinned, Pipe, Placement, Rect, Storage, SubBuffer,
    Svm, SvmKind, UntypedPipe, Usm, UsmKind, View, ViewMut,
};
pub use objects::program::{BuildInfo, BuildOptions, MacroValue, Program, Spirv, Unlinked};
pub use objects::queue::{Queue, QueueOptions};
pub use objects::transfer::{
    Destination, HostMemory, Mapped, MappedRows, ReadOnly, Scope, Transfer, scope,
};
pub use objects::types::{self, KernelType};
#[cfg(feature = "cache")]
pub use tools::cache::ProgramCache;
pub use tools::ext;
pub use tools::pipeline::{Chunk, Pipeline};
pub use tools::pool::Pool;
pub use tools::record::{Recorder, Span, Timeline};
pub use tools::split::{Part, Split};

/// Lets a struct be an argument, or the element of a buffer, if OpenCL C would lay it out the same.
///
/// It also implements [`Pod`], so the struct has to be `Copy`. A field is a number of a fixed size,
/// a vector of [`types`], another such struct, or an array of those. Gaps do not compile, because
/// their bytes would be undefined: fill each with a field. The kernel's struct needs none.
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
/// A field's type is any [`Answer`](info::Answer), and its key is as visible as it is.
/// Beside `key`, a field takes `name = …` for its key's type, and `with = …` for a
/// `fn(&Object, u32) -> Result<T>` that reads it, or `unsafe(with = …)` if that function is `unsafe`.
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
