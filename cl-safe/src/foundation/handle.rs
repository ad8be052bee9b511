//! One counted reference to a driver's object.

use std::fmt;

use cl_raw::{
    Core, cl_command_queue, cl_context, cl_device_id, cl_event, cl_kernel, cl_mem, cl_program,
    cl_sampler,
};

use crate::foundation::call::call;
use crate::foundation::error::{Error, Result};

/// Says what a `from_raw` function does with the caller's reference to an OpenCL object.
///
/// OpenCL objects are reference-counted, and every wrapper in this crate releases one reference
/// when it is dropped. The guide has a page on [working with other code](crate::guide::interop).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ownership {
    /// The caller keeps its reference, and the wrapper adds one of its own.
    Borrowed,
    /// The wrapper takes over the caller's reference. The reference is released even if wrapping
    /// fails.
    Owned,
}

impl Ownership {
    /// # Safety
    ///
    /// `raw` is null or a live object of `core`'s platform; if it is `Owned`, the caller gives up
    /// a reference.
    pub(crate) unsafe fn take<T>(self, core: &'static Core, raw: *mut T) -> Result<Owned<*mut T>>
    where
        *mut T: Counted,
    {
        if raw.is_null() {
            return Err(Error::invalid_input("the handle is null"));
        }
        // SAFETY: `raw` is not null, so the caller vouches that it is a live object of `core`'s
        // platform. `Owned` gets either the caller's reference or the one that is retained here.
        unsafe {
            if self == Self::Borrowed {
                raw.retain(core)?;
            }
            Ok(Owned::new(core, raw))
        }
    }
}

pub(crate) trait Counted: Copy + fmt::Debug {
    /// # Safety
    ///
    /// `self` is a live object of `core`'s platform.
    unsafe fn retain(self, core: &Core) -> Result<()>;

    /// # Safety
    ///
    /// `self` is a reference that the caller owns, to an object of `core`'s platform.
    unsafe fn release(self, core: &Core) -> Result<()>;
}

macro_rules! counted {
    ($($handle:ty: $retain:ident, $release:ident;)*) => {$(
        impl Counted for $handle {
            unsafe fn retain(self, core: &Core) -> Result<()> {
                // SAFETY: the caller vouches that `self` is a live object of `core`'s platform.
                unsafe { call!(core, $retain(self)) }
            }

            unsafe fn release(self, core: &Core) -> Result<()> {
                // SAFETY: the caller owns this reference to an object of `core`'s platform.
                unsafe { call!(core, $release(self)) }
            }
        }
    )*};
}

counted! {
    cl_device_id: clRetainDevice, clReleaseDevice;
    cl_context: clRetainContext, clReleaseContext;
    cl_command_queue: clRetainCommandQueue, clReleaseCommandQueue;
    cl_mem: clRetainMemObject, clReleaseMemObject;
    cl_program: clRetainProgram, clReleaseProgram;
    cl_kernel: clRetainKernel, clReleaseKernel;
    cl_sampler: clRetainSampler, clReleaseSampler;
    cl_event: clRetainEvent, clReleaseEvent;
}

/// A handle that may cross threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct SendPtr<H>(pub(crate) H);

impl<H> SendPtr<H> {
    /// Returns the handle. A closure that calls this captures the whole wrapper, whereas `.0` would
    /// capture only the pointer, which is not `Send`.
    pub(crate) fn get(self) -> H {
        self.0
    }
}

// SAFETY: OpenCL's calls are thread-safe, except those that set a kernel's arguments, which this
// crate makes only through `&mut` or under a lock. Calls into a driver that is known not to be
// thread-safe are serialised.
unsafe impl<T> Send for SendPtr<*mut T> {}
// SAFETY: a shared `SendPtr` gives only a copy of the pointer, which any thread may pass to OpenCL.
unsafe impl<T> Sync for SendPtr<*mut T> {}

/// A reference that keeps an OpenCL object alive, and is released when dropped.
pub(crate) struct Owned<H: Counted> {
    handle: SendPtr<H>,
    core: &'static Core,
}

impl<H: Counted> Owned<H> {
    /// # Safety
    ///
    /// `raw` is a reference that the caller owns and gives up, to an object of `core`'s platform.
    pub(crate) unsafe fn new(core: &'static Core, raw: H) -> Self {
        Self { handle: SendPtr(raw), core }
    }

    #[inline]
    pub(crate) fn raw(&self) -> H {
        self.handle.0
    }

    #[inline]
    pub(crate) fn core(&self) -> &'static Core {
        self.core
    }
}

impl<H: Counted> Drop for Owned<H> {
    fn drop(&mut self) {
        // SAFETY: the caller of `new` gave up this reference, and only this drop releases it.
        if let Err(error) = unsafe { self.raw().release(self.core) } {
            log::warn!("{:?} may have leaked: {error}", self.raw());
        }
    }
}

/// Implements `Eq`, `Hash` and `Debug` through the raw handle. If `Display` is given as the second
/// argument, `Debug` prints the object's name too.
macro_rules! identity {
    ($object:ident $(, $named:ident)?) => {
        impl PartialEq for $object {
            #[inline]
            fn eq(&self, other: &Self) -> bool {
                self.as_raw() == other.as_raw()
            }
        }

        impl Eq for $object {}

        impl std::hash::Hash for $object {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                self.as_raw().hash(state);
            }
        }

        impl std::fmt::Debug for $object {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_tuple(stringify!($object))
                    $(.field(&(self as &dyn std::fmt::$named).to_string()))?
                    .field(&self.as_raw())
                    .finish()
            }
        }
    };
}

pub(crate) use identity;
