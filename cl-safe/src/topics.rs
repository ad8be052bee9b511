//! The public modules, which arrange the items of the layers by topic.
//!
//! Their names are plural so that, after `use cl_safe::*`, they do not hide a crate such as `image`.

pub mod devices {
    //! Finds platforms and devices, and groups devices into contexts.
    //!
    //! OpenCL arranges hardware in three levels. A [`Platform`] is one vendor's driver. It has
    //! [`Device`]s, such as a GPU or a CPU. A [`Context`] groups devices of one platform, and owns
    //! the buffers, programs and queues that are created for them.
    //!
    //! A program that wants the fastest device needs none of these:
    //! [`Queue::best`](crate::Queue::best) chooses a device and creates its context. To choose for
    //! yourself, describe the device to a [`Selector`]:
    //!
    //! ```
    //! use cl_safe::{Device, Queue};
    //!
    //! let device = Device::select().min_memory(64 << 20).best()?;
    //! let queue = Queue::new(&device)?;
    //! assert_eq!(queue.context().devices(), [device]);
    //! # Ok::<(), cl_safe::Error>(())
    //! ```
    //!
    //! The guide has more on [choosing a device](crate::guide::devices) and on
    //! [asking what it can do](crate::guide::queries).

    #[doc(no_inline)]
    pub use cl_raw::values::{DeviceAffinityDomain, DeviceType, Uuid};
    #[doc(no_inline)]
    pub use cl_raw::{Capabilities, Version};

    pub use crate::discovery::context::{Context, ContextBuilder};
    pub use crate::discovery::device::{Device, Identity, PciAddress};
    pub use crate::discovery::platform::Platform;
    pub use crate::discovery::select::Selector;
    pub use crate::discovery::snapshot::{DeviceInfo, PlatformInfo};
    pub use crate::foundation::handle::Ownership;
}

pub mod memory {
    //! Buffers, their parts, and the kinds of memory that can hold them.
    //!
    //! A kernel cannot see a Rust slice, because a GPU has memory of its own. Data for a kernel
    //! lives in a [`Buffer`], whose page is the place to start.
    //!
    //! | To | Use |
    //! |---|---|
    //! | name a range of a buffer | a [`View`] or a [`ViewMut`] |
    //! | name a rectangle of a buffer that holds a grid | a [`Rect`] |
    //! | write to several parts of a buffer at the same time | [`SubBuffer`]s |
    //! | choose where a buffer lives | a [`Placement`]: [`BufferOptions`], [`SvmKind`] or [`UsmKind`] |
    //! | keep host data where a GPU reads it fastest | [`Pinned`] memory |
    //! | pass packets from one kernel to another | a [`Pipe`] |
    //!
    //! The [`transfers`](crate::transfers) module moves data in and out, and the guide has a page
    //! on [memory](crate::guide::memory).

    #[doc(no_inline)]
    pub use bytemuck::Pod;

    pub use crate::objects::allocation::{BufferOptions, Placement};
    pub use crate::objects::memory::{
        Buffer, Memory, MemoryId, Pinned, Pipe, Rect, Storage, SubBuffer, Svm, SvmKind,
        UntypedPipe, Usm, UsmKind, View, ViewMut,
    };
}

pub mod transfers {
    //! Moves data between the host and a device.
    //!
    //! The *host* is the CPU that runs your Rust program. A device may read or write the host's
    //! memory after the call that started the transfer has returned, so each kind of transfer has a
    //! way to keep that memory valid:
    //!
    //! | Kind | Start with | The host's memory |
    //! |---|---|---|
    //! | blocking | [`Queue::read`], [`Queue::write`] | is borrowed until the call returns |
    //! | owning | [`Queue::start_read`], [`Queue::start_write`] | belongs to a [`Transfer`], which gives it back |
    //! | scoped | [`scope`] | is borrowed until the [`Scope`] has waited |
    //! | mapped | [`Queue::map`] | is the driver's, and a [`Mapped`] guard lends it to you |
    //!
    //! Use the blocking calls unless the host has other work to do in the meantime. The guide has a
    //! page on [transfers](crate::guide::transfers).

    #[cfg(doc)]
    use crate::objects::queue::Queue;
    pub use crate::objects::transfer::{
        Destination, HostMemory, Mapped, MappedRows, ReadOnly, Scope, Transfer, scope,
    };
}

pub mod images {
    //! Images, their pixel formats, and the samplers that kernels read them with.
    //!
    //! An [`Image`] is a grid of pixels that a kernel reads through a GPU's texture hardware. That
    //! hardware converts pixels to numbers as the image's [`Format`] says, and interpolates and
    //! handles the edges as a [`Sampler`] says. If a kernel needs none of that, a
    //! [`Buffer`](crate::Buffer) is simpler.
    //!
    //! Aliases such as [`Image2d`] name the six kinds of image. The guide has a page on
    //! [images](crate::guide::images).

    pub use crate::objects::image::{
        Channel, Color, Format, Image, Image1d, Image1dArray, Image1dBuffer, Image2d, Image2dArray,
        Image3d, InBuffer, Layers, NormalizedChannel, Pixel, Sampler, SamplerOptions, Shape,
        UntypedImage,
    };
}

pub mod programs {
    //! Compiles OpenCL C, or loads code that is already compiled.
    //!
    //! Each driver has its own compiler, so kernels are shipped as source text and built when your
    //! program runs. [`Context::build`](crate::Context::build) turns source into a [`Program`], and
    //! [`BuildOptions`] define macros and set the compiler's options. A program can also be linked
    //! from [`Unlinked`] parts, or be loaded from [`Spirv`].
    //!
    //! The guide has a page on [programs](crate::guide::programs).

    pub use crate::objects::program::{
        BuildInfo, BuildOptions, MacroValue, Program, Spirv, Unlinked,
    };
    #[cfg(feature = "cache")]
    pub use crate::tools::cache::ProgramCache;
}

pub mod kernels {
    //! Launches kernels, with arguments whose types are checked.
    //!
    //! A [`Kernel`] is one function of a [`Program`](crate::Program). A launch runs that function
    //! once for each *work item* of a [`WorkSize`], with the same arguments for all of them.
    //!
    //! You write the kernel's [`Signature`] once, as a tuple of [`Argument`]s. It is compared with
    //! the OpenCL C source when the kernel is created, and the Rust compiler then checks each launch
    //! against it. A kernel that is known only at run time has the signature [`Dynamic`].
    //!
    //! The [`types`](crate::types) module has OpenCL's vectors, and the guide has a page on
    //! [kernels](crate::guide::kernels).

    pub use crate::objects::kernel::{
        Arg, Argument, ArgumentInfo, Dynamic, Kernel, Local, SharedKernel, Signature, SubGroupInfo,
        UntypedKernel, WorkGroupInfo, WorkSize,
    };
    pub use crate::ordering::FailureRecord;
}

pub mod queues {
    //! Command queues, through which all work reaches a device.
    //!
    //! A *command* is one piece of work for a device, such as a kernel launch, a copy or a fill. A
    //! [`Queue`] accepts commands, and the device runs them while your program goes on.
    //! [`QueueOptions`] turn on profiling, out-of-order execution and other features.
    //!
    //! The guide has a page on [queues and events](crate::guide::queues).

    pub use crate::objects::queue::{Queue, QueueOptions};
}

pub mod events {
    //! Waits for, awaits and times single commands.
    //!
    //! An [`Event`] stands for one command that has been queued. Commands that use the same memory
    //! are ordered without events, so you need one only to learn when a command ends, whether it
    //! failed, or how long it took. A [`UserEvent`] works the other way: it makes commands wait
    //! for the host.
    //!
    //! The guide has a page on [queues and events](crate::guide::queues).

    #[doc(no_inline)]
    pub use cl_raw::values::ExecutionStatus;

    pub use crate::objects::event::{Event, ProfilingInfo, UserEvent};
}

pub mod errors {
    //! The error type, and the kinds of failure that it reports.
    //!
    //! Functions that can fail return an [`Error`], which prints as a sentence and has an
    //! [`ErrorKind`] to match on. A function that takes ownership of memory returns an
    //! [`ErrorWith`] instead, so that a failure does not lose that memory.
    //!
    //! The `# Errors` section of a function lists the failures that are particular to it. In
    //! addition, any function that calls the driver can fail with [`Call`](ErrorKind::Call) or
    //! [`Query`](ErrorKind::Query) if the driver refuses, and with
    //! [`BadAnswer`](ErrorKind::BadAnswer) if the driver returns something impossible.
    //!
    //! The guide has pages on [errors](crate::guide::errors) and on
    //! [debugging](crate::guide::debugging).

    #[doc(no_inline)]
    pub use cl_raw::values::Status;

    pub use crate::foundation::error::{Error, ErrorKind, ErrorWith, Result};
}

pub mod throughput {
    //! Tools that keep devices busy, and that show where the time goes.
    //!
    //! No program needs these to be correct. Each helps in one situation:
    //!
    //! | If | Use |
    //! |---|---|
    //! | you do not know what is slow | a [`Recorder`], which times every command |
    //! | data goes to the device, through a kernel and back, or is too large for the device | a [`Pipeline`], which overlaps those steps |
    //! | there are several devices | a [`Split`], which divides work by their speed |
    //! | a loop creates buffers of varying sizes, or buffers that need no zeroing | a [`Pool`] |
    //!
    //! [`Pinned`](crate::Pinned) memory speeds up transfers. With the `cache` feature,
    //! `ProgramCache` in [`programs`](crate::programs) saves the time that building takes, and a
    //! `Tuner` finds the fastest form of a kernel.

    pub use crate::tools::pipeline::{Chunk, Pipeline};
    pub use crate::tools::pool::Pool;
    pub use crate::tools::record::{Recorder, Span, Timeline};
    pub use crate::tools::split::{Part, Split};
    #[cfg(feature = "cache")]
    pub use crate::tools::tuner::{Trial, Tuned, Tuner, Tuning, Verdict};
}
