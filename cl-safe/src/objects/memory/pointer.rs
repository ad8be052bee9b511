//! Memory that is known by its address: SVM and Intel's USM.

use std::ffi::c_void;
use std::fmt;
use std::ptr::{null, null_mut};
use std::sync::Arc;

use bytemuck::Pod;
use cl_raw::ext::IntelUnifiedSharedMemory;
use cl_raw::values::{CommandType, DeviceSvmCapabilities as Has, MemFlags};
use cl_raw::{Core, Status, cl_kernel};

use super::{
    Buffer, GUARD_ZONE, Place, Site, Store, SvmKind, UsmKind, ViewMut, allocation_size,
    guard_pattern, with_room,
};
use crate::discovery::context::Context;
use crate::discovery::device::Device;
use crate::discovery::keys::object::{Owner, object};
use crate::foundation::call::{call, create, insist};
use crate::foundation::error::{Error, Result};
use crate::foundation::handle::{Ownership, Shared};
use crate::objects::event::Event;
use crate::objects::queue::{Queue, Work, wanted_event};
use crate::ordering::{AccessTracker, Command, Label, Request, enqueue};

/// Shared virtual memory (SVM), as the storage of a [`Buffer`].
///
/// SVM has the same address on the host and on the device, so data in it can hold pointers. Create
/// such a buffer by passing an [`SvmKind`] to [`Queue::zeros_in`] or [`Queue::upload_in`]. Dropping
/// it waits for the commands that use it.
#[derive(Debug)]
pub struct Svm(pub(super) Allocation);

/// Intel's unified shared memory (USM), as the storage of a [`Buffer`].
///
/// Like [`Svm`], it is known by its address, but you choose whether it lives on the device or on
/// the host. Create such a buffer by passing a [`UsmKind`] to [`Queue::zeros_in`] or
/// [`Queue::upload_in`]. Dropping it waits for the commands that use it.
#[derive(Debug)]
pub struct Usm {
    pub(super) allocation: Allocation,
    table: &'static IntelUnifiedSharedMemory,
}

pub(super) struct Allocation {
    /// The address becomes null when a queued command takes over freeing the memory.
    pub(super) pointer: Pointer,
    pub(super) tracker: Arc<AccessTracker>,
    ownership: Ownership,
}

/// The start of an allocation. The host may not be allowed to dereference it.
#[derive(Clone, Copy)]
pub struct Pointer {
    address: Shared<*mut c_void>,
    pub(crate) kind: Kind,
    /// Whether the driver's allocation has a guard zone before this address, and one after the elements.
    is_guarded: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Svm(SvmKind),
    Usm(UsmKind, &'static IntelUnifiedSharedMemory),
}

/// A driver that loses one race in four loses this many in a row once in 10^12 times.
const RACING_ATTEMPTS: usize = 20;

impl Svm {
    pub(super) fn allocate<T>(queue: &Queue, kind: SvmKind, len: usize) -> Result<Self> {
        let fine = MemFlags::SVM_FINE_GRAIN_BUFFER;
        let (flags, needed, feature) = match kind {
            SvmKind::Coarse => (MemFlags::empty(), Has::COARSE_GRAIN_BUFFER, "coarse SVM"),
            SvmKind::Fine => (fine, Has::FINE_GRAIN_BUFFER, "fine SVM"),
            SvmKind::FineWithAtomics => {
                (fine | MemFlags::SVM_ATOMICS, Has::FINE_GRAIN_BUFFER | Has::ATOMICS, "SVM atomics")
            }
        };
        let context = queue.context();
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
        let allocation = Allocation::new(context, address, Kind::Svm(kind), Ownership::Owned);
        allocation.guarded(queue, size).map(Self)
    }

    /// Returns the memory's address, which is the same in kernels.
    pub fn as_raw(&self) -> *mut c_void {
        self.0.pointer.at(0)
    }
}

impl Usm {
    pub(super) fn allocate<T>(queue: &Queue, kind: UsmKind, len: usize) -> Result<Self> {
        let table = queue.device().usm_functions()?;
        let size = size_with_guards::<T>(queue.context(), len)?;
        let (context, device) = (queue.context().as_raw(), queue.device().as_raw());
        // SAFETY: the device is the live context's.
        let address = with_room(queue.context(), || unsafe {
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
        let address = address.map_err(|error| error.about(queue.device()))?;
        let usm = Self::new(queue.context(), table, address, kind, Ownership::Owned);
        Ok(Self { allocation: usm.allocation.guarded(queue, size)?, table })
    }

    fn new(
        context: &Context,
        table: &'static IntelUnifiedSharedMemory,
        address: *mut c_void,
        kind: UsmKind,
        ownership: Ownership,
    ) -> Self {
        let allocation = Allocation::new(context, address, Kind::Usm(kind, table), ownership);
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
        Ok(Self::new(Svm(Allocation::new(context, raw, Kind::Svm(kind), ownership)), len))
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

impl Queue {
    /// Frees SVM after the commands that use it, without blocking as dropping it does.
    ///
    /// The free is queued only if this queue is in order, is the only queue that may still be using
    /// the memory, and has had no wait list since it was last finished. In any other case a failure
    /// could let the free overtake a command. The buffer is then dropped as usual, and the returned
    /// event marks the end of its use.
    ///
    /// # Errors
    ///
    /// Fails as [any command can](Queue#how-commands-fail). The buffer is then dropped.
    #[doc(alias = "clEnqueueSVMFree")]
    pub fn free<T>(&self, mut buffer: Buffer<T, Svm>) -> Result<Event> {
        let Allocation { pointer, tracker, ownership } = &mut buffer.storage.0;
        tracker.set_mapped(false);
        let (label, accesses) = (Label::Command("free", CommandType::SVM_FREE), [tracker.write()]);
        let request = Request { wants_event: true, ..self.request(label, &accesses) };
        let can_be_queued = !self.scheduler().must_hold(&request)?
            && *ownership == Ownership::Owned
            && !pointer.is_guarded
            && self.handle().is_in_order()
            && tracker.is_only_in_use_on(self.handle());
        if !can_be_queued {
            return self.start(label, &accesses, Command::marker);
        }
        let mut free = |command: Command| {
            // A command that its wait list cancels would free nothing.
            if command.wait_count > 0 {
                return command.marker();
            }
            // SAFETY: the command comes after every other use, and the buffer is gone after it.
            unsafe {
                enqueue!(command, clEnqueueSVMFree(1, &mut pointer.at(0), None, null_mut()))?
            };
            pointer.address = Shared(null_mut());
            Ok(())
        };
        self.submit(&request, Work::Now(&mut free)).and_then(wanted_event)
    }
}

impl Allocation {
    fn new(context: &Context, address: *mut c_void, kind: Kind, ownership: Ownership) -> Self {
        let pointer = Pointer { address: Shared(address), kind, is_guarded: false };
        Self { pointer, tracker: AccessTracker::new(context), ownership }
    }

    /// Where launches are checked, sets both ends of a new allocation of `size` bytes aside as
    /// guard zones. Such memory may hold pointers into itself, so a check cannot work on a copy.
    fn guarded(mut self, queue: &Queue, size: usize) -> Result<Self> {
        if queue.context().checks_launches() {
            let place = Place::Range { store: Store::Pointer(self.pointer), start: 0, size };
            let all = ViewMut::new(Site { tracker: &self.tracker, place });
            queue.aside()?.unobserved().fill(all, guard_pattern(self.tracker.id))?.wait()?;
            let address = Shared(self.pointer.at(GUARD_ZONE));
            self.pointer = Pointer { address, is_guarded: true, ..self.pointer };
        }
        Ok(self)
    }
}

fn size_with_guards<T>(context: &Context, len: usize) -> Result<usize> {
    let size = allocation_size::<T>(context, len)?;
    Ok(if context.checks_launches() { size.next_multiple_of(2) + 2 * GUARD_ZONE } else { size })
}

impl Pointer {
    /// The start of the driver's allocation, and the size of the guard zone that it starts with.
    pub(crate) fn with_guard_zone(self) -> (Self, usize) {
        let guard = if self.is_guarded { GUARD_ZONE } else { 0 };
        let address = Shared(self.address.0.wrapping_byte_sub(guard));
        (Self { address, is_guarded: false, ..self }, guard)
    }

    #[inline]
    pub(crate) fn at(&self, offset: usize) -> *mut c_void {
        self.address.0.wrapping_byte_add(offset)
    }

    pub(crate) fn is_svm(&self) -> bool {
        matches!(self.kind, Kind::Svm(_))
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
        // SAFETY: the caller's promise is the same.
        unsafe {
            match self.kind {
                Kind::Svm(_) => {
                    enqueue!(command, clEnqueueSVMMemcpy(blocks.into(), to, from, size))
                }
                Kind::Usm(_, table) => {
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
        // SAFETY: the caller's promise is the same.
        unsafe {
            match self.kind {
                Kind::Svm(_) => {
                    call!(core, clSetKernelArgSVMPointer(kernel, index, self.at(offset)))
                }
                Kind::Usm(_, table) => {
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
            // Its owner may free it next, so this has to wait even for commands that are held.
            return insist(|| self.tracker.wait_until_unused())
                .unwrap_or_else(|error| log::warn!("{self:?} may be in use: {error}"));
        }
        // SAFETY: the allocation is owned, and no command uses it any more.
        self.tracker.release_when_unused("shared memory", move || unsafe {
            match pointer.kind {
                Kind::Svm(_) => Ok(context.core().clSVMFree(context.as_raw(), pointer.at(0))?),
                Kind::Usm(_, table) => {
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
    |it| it.table,
    clGetMemAllocInfoINTEL(it.allocation.tracker.context.as_raw(), it.as_raw()),
    Owner::Context(&it.allocation.tracker.context)
);
