//! Memory that is known by its address: SVM and Intel's USM.

use std::ffi::c_void;
use std::fmt;
use std::ptr::null;
use std::sync::Arc;

use bytemuck::Pod;
use cl_raw::ext::IntelUnifiedSharedMemory;
use cl_raw::values::{CommandType, DeviceSvmCapabilities as Has, MemFlags};
use cl_raw::{Core, Status, cl_kernel};

use super::{Buffer, GUARD_ZONE, allocation_size, with_room};
use crate::discovery::context::Context;
use crate::discovery::device::Device;
use crate::discovery::keys::object::{Owner, object};
use crate::foundation::call::{call, create, retry};
use crate::foundation::error::{Error, Result};
use crate::foundation::handle::{Ownership, SendPtr};
use crate::ordering::{AccessTracker, Command, enqueue};

/// A kind of shared virtual memory, in which pointers mean the same to host and device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SvmKind {
    /// The host reaches the memory through a map, and the driver may copy it then.
    Coarse,
    /// Host and device see the same bytes, so a map only waits.
    Fine,
    /// Like `Fine`, and devices see each other's atomic operations.
    FineWithAtomics,
}

/// A kind of Intel's unified shared memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum UsmKind {
    /// The memory is on the queue's device, and cannot be mapped.
    Device,
    /// The memory is the host's, and devices reach it over the bus.
    Host,
    /// The driver moves the memory to wherever it is used.
    Shared,
}

/// Shared virtual memory (SVM), as the storage of a [`Buffer`].
///
/// SVM has the same address on the host and on the device, so data in it can hold pointers. Create
/// such a buffer by passing an [`SvmKind`] to [`Queue::zeros_in`](crate::Queue::zeros_in) or [`Queue::upload_in`](crate::Queue::upload_in). Dropping
/// it waits for the commands that use it.
#[derive(Debug)]
pub struct Svm(pub(crate) Allocation);

/// Intel's unified shared memory (USM), as the storage of a [`Buffer`].
///
/// Like [`Svm`], it is known by its address, but you choose whether it lives on the device or on
/// the host. Create such a buffer by passing a [`UsmKind`] to [`Queue::zeros_in`](crate::Queue::zeros_in) or
/// [`Queue::upload_in`](crate::Queue::upload_in). Dropping it waits for the commands that use it.
#[derive(Debug)]
pub struct Usm {
    pub(crate) allocation: Allocation,
    table: &'static IntelUnifiedSharedMemory,
}

pub(crate) struct Allocation {
    /// The address becomes null when a queued command takes over freeing the memory.
    pub(crate) pointer: Pointer,
    pub(crate) tracker: Arc<AccessTracker>,
    pub(crate) ownership: Ownership,
}

/// The start of an allocation. The host may not be allowed to dereference it.
#[derive(Clone, Copy)]
pub struct Pointer {
    pub(crate) address: SendPtr<*mut c_void>,
    pub(crate) kind: PointerKind,
    /// Whether the driver's allocation has a guard zone before this address, and one after the elements.
    pub(crate) is_guarded: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum PointerKind {
    Svm(SvmKind),
    Usm(UsmKind, &'static IntelUnifiedSharedMemory),
}

/// If one attempt in four fails, this many fail in a row once in 10^12 allocations.
const RACING_ATTEMPTS: usize = 20;

impl Svm {
    pub(crate) fn allocate<T>(context: &Context, kind: SvmKind, len: usize) -> Result<Self> {
        let fine = MemFlags::SVM_FINE_GRAIN_BUFFER;
        let (flags, needed, feature) = match kind {
            SvmKind::Coarse => (MemFlags::empty(), Has::COARSE_GRAIN_BUFFER, "coarse SVM"),
            SvmKind::Fine => (fine, Has::FINE_GRAIN_BUFFER, "fine SVM"),
            SvmKind::FineWithAtomics => {
                (fine | MemFlags::SVM_ATOMICS, Has::FINE_GRAIN_BUFFER | Has::ATOMICS, "SVM atomics")
            }
        };
        for device in context.devices() {
            let has = device.optional(Device::svm_capabilities)?.contains(needed);
            device.require(has, feature, &format!("OpenCL 2.0 and {needed}"))?;
        }
        let (size, flags) = (size_with_guards::<T>(context, len)?, flags | MemFlags::READ_WRITE);
        // SAFETY: the context is live. An alignment of zero is that of the largest OpenCL type.
        let allocate =
            || unsafe { context.core().clSVMAlloc(context.as_raw(), flags.raw(), size, 0) };
        let attempts = if context.quirks().svm_allocations_race { RACING_ATTEMPTS } else { 1 };
        let address = with_room(context, || {
            let mut answers = (0..attempts).map(|_| allocate());
            match answers.find(|answer| !answer.as_ref().is_ok_and(|address| address.is_null())) {
                Some(address) => Ok(address?),
                None => Err(Error::call("clSVMAlloc", Status::MEM_OBJECT_ALLOCATION_FAILURE)),
            }
        })?;
        Ok(Self(Allocation::new(context, address, PointerKind::Svm(kind), Ownership::Owned)))
    }

    /// Returns the memory's address, which is the same in kernels.
    pub fn as_raw(&self) -> *mut c_void {
        self.0.pointer.at(0)
    }
}

impl Usm {
    pub(crate) fn allocate<T>(
        context: &Context,
        device: &Device,
        kind: UsmKind,
        len: usize,
    ) -> Result<Self> {
        let table = device.usm_functions()?;
        let size = size_with_guards::<T>(context, len)?;
        // SAFETY: the context is live, and `device` is one of its devices.
        let address = with_room(context, || unsafe {
            let (context, device) = (context.as_raw(), device.as_raw());
            match kind {
                UsmKind::Device => {
                    create!(table, clDeviceMemAllocINTEL(context, device, null(), size, 0))
                }
                UsmKind::Host => create!(table, clHostMemAllocINTEL(context, null(), size, 0)),
                UsmKind::Shared => {
                    create!(table, clSharedMemAllocINTEL(context, device, null(), size, 0))
                }
            }
        });
        let address = address.map_err(|error| error.about(device))?;
        Ok(Self::new(context, table, address, kind, Ownership::Owned))
    }

    fn new(
        context: &Context,
        table: &'static IntelUnifiedSharedMemory,
        address: *mut c_void,
        kind: UsmKind,
        ownership: Ownership,
    ) -> Self {
        let allocation =
            Allocation::new(context, address, PointerKind::Usm(kind, table), ownership);
        Self { allocation, table }
    }

    /// Returns the memory's address, which is the same in kernels.
    pub fn as_raw(&self) -> *mut c_void {
        self.allocation.pointer.at(0)
    }
}

impl<T: Pod> Buffer<T, Svm> {
    /// Wraps SVM that other code has allocated.
    ///
    /// # Errors
    ///
    /// Returns [`InvalidInput`](crate::ErrorKind::InvalidInput) if `len` elements are more than any
    /// device of the context could hold.
    ///
    /// # Safety
    ///
    /// `raw` is an allocation of `context` and `kind`, with `len` initialised elements, that nothing
    /// else uses. If it is `Borrowed` it outlives the buffer; if `Owned`, the buffer frees it.
    pub unsafe fn from_svm(
        context: &Context,
        raw: *mut c_void,
        len: usize,
        kind: SvmKind,
        ownership: Ownership,
    ) -> Result<Self> {
        allocation_size::<T>(context, len)?;
        Ok(Self::new(Svm(Allocation::new(context, raw, PointerKind::Svm(kind), ownership)), len))
    }
}

impl<T: Pod> Buffer<T, Usm> {
    /// Wraps USM that other code has allocated.
    ///
    /// # Errors
    ///
    /// Returns [`InvalidInput`](crate::ErrorKind::InvalidInput) if `len` elements are more than any
    /// device of the context could hold, or
    /// [`MissingExtension`](crate::ErrorKind::MissingExtension) if the context's first device has
    /// no USM.
    ///
    /// # Safety
    ///
    /// As for [`from_svm`](Buffer::from_svm).
    pub unsafe fn from_usm(
        context: &Context,
        raw: *mut c_void,
        len: usize,
        kind: UsmKind,
        ownership: Ownership,
    ) -> Result<Self> {
        allocation_size::<T>(context, len)?;
        let table = context.devices()[0].usm_functions()?;
        Ok(Self::new(Usm::new(context, table, raw, kind, ownership), len))
    }
}

impl Allocation {
    fn new(
        context: &Context,
        address: *mut c_void,
        kind: PointerKind,
        ownership: Ownership,
    ) -> Self {
        let pointer = Pointer { address: SendPtr(address), kind, is_guarded: false };
        Self { pointer, tracker: AccessTracker::new(context), ownership }
    }
}

pub(crate) fn size_with_guards<T>(context: &Context, len: usize) -> Result<usize> {
    let size = allocation_size::<T>(context, len)?;
    Ok(if context.checks_launches() { size.next_multiple_of(2) + 2 * GUARD_ZONE } else { size })
}

impl Pointer {
    /// Returns the start of the driver's allocation, and the size of the guard zone there.
    pub(crate) fn with_guard_zone(self) -> (Self, usize) {
        let guard = if self.is_guarded { GUARD_ZONE } else { 0 };
        let address = SendPtr(self.address.0.wrapping_byte_sub(guard));
        (Self { address, is_guarded: false, ..self }, guard)
    }

    #[inline]
    pub(crate) fn at(&self, offset: usize) -> *mut c_void {
        self.address.0.wrapping_byte_add(offset)
    }

    pub(crate) fn is_svm(&self) -> bool {
        matches!(self.kind, PointerKind::Svm(_))
    }

    pub(crate) fn copy_type(&self) -> CommandType {
        if self.is_svm() { CommandType::SVM_MEMCPY } else { CommandType::MEMCPY_INTEL }
    }

    /// # Safety
    ///
    /// Each side is `size` bytes of this kind of memory or the host's, valid until the command ends.
    pub(crate) unsafe fn copy(
        &self,
        command: Command,
        blocks: bool,
        to: *mut c_void,
        from: *const c_void,
        size: usize,
    ) -> Result<()> {
        // SAFETY: the caller vouches that `to` and `from` each point to `size` bytes, of this kind
        // of memory or the host's, that stay valid until the command ends.
        unsafe {
            match self.kind {
                PointerKind::Svm(_) => {
                    enqueue!(command, clEnqueueSVMMemcpy(blocks.into(), to, from, size))
                }
                PointerKind::Usm(_, table) => {
                    enqueue!(command, table, clEnqueueMemcpyINTEL(blocks.into(), to, from, size))
                }
            }
        }
    }

    /// # Safety
    ///
    /// The kernel is of `core` and of this memory's context, its argument `index` is a pointer,
    /// and no other thread uses it.
    pub(crate) unsafe fn set_argument(
        &self,
        core: &Core,
        kernel: cl_kernel,
        index: u32,
        offset: usize,
    ) -> Result<()> {
        // SAFETY: the caller vouches that the kernel is of this memory's context, that argument
        // `index` is a pointer, and that no other thread uses the kernel.
        unsafe {
            match self.kind {
                PointerKind::Svm(_) => {
                    call!(core, clSetKernelArgSVMPointer(kernel, index, self.at(offset)))
                }
                PointerKind::Usm(_, table) => {
                    call!(table, clSetKernelArgMemPointerINTEL(kernel, index, self.at(offset)))
                }
            }
        }
    }
}

/// Waits for the commands first, because the driver frees such memory at once, even if it is in
/// use.
impl Drop for Allocation {
    fn drop(&mut self) {
        let (pointer, context) = (self.pointer.with_guard_zone().0, self.tracker.context.clone());
        if pointer.at(0).is_null() {
            return;
        } else if self.ownership == Ownership::Borrowed {
            // The owner may free borrowed memory next, so this waits even for commands that are
            // held.
            return retry(|| self.tracker.wait_until_unused())
                .unwrap_or_else(|error| log::warn!("{self:?} may be in use: {error}"));
        }
        // SAFETY: the allocation is owned, and no command uses it any more.
        self.tracker.release_when_unused("shared memory", move || unsafe {
            match pointer.kind {
                PointerKind::Svm(_) => {
                    Ok(context.core().clSVMFree(context.as_raw(), pointer.at(0))?)
                }
                PointerKind::Usm(_, table) => {
                    call!(table, clMemFreeINTEL(context.as_raw(), pointer.at(0)))
                }
            }
        });
    }
}

impl fmt::Debug for Allocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.pointer.at(0).fmt(f)
    }
}

object!(
    Usm,
    MEM_ALLOC_INTEL,
    |usm| usm.table,
    clGetMemAllocInfoINTEL(usm.allocation.tracker.context.as_raw(), usm.as_raw()),
    Owner::Context(&usm.allocation.tracker.context)
);
