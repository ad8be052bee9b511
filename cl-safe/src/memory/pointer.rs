//! Memory that is known by its address: SVM and Intel's USM.

use std::ffi::c_void;
use std::fmt;
use std::ptr::{null, null_mut};
use std::sync::Arc;

use cl_raw::ext::IntelUnifiedSharedMemory;
use cl_raw::values::{DeviceSvmCapabilities as Has, MemFlags};
use cl_raw::{Status, cl_kernel};

use super::allocation_size;
use crate::call::{call, check, create};
use crate::handle::Shared;
use crate::info::object::{Owner, object};
use crate::queue::{Command, Usage, enqueue};
use crate::{Buffer, Context, Device, Event, Ownership, Pod, Queue, Result, SvmKind, UsmKind};

/// Shared virtual memory that a [`Buffer`] is in. Dropping it waits for its commands.
#[derive(Debug)]
pub struct Svm(pub(super) Allocation);

/// Intel's unified shared memory that a [`Buffer`] is in. Dropping it waits for its commands.
#[derive(Debug)]
pub struct Usm {
    pub(super) allocation: Allocation,
    table: Arc<IntelUnifiedSharedMemory>,
}

pub struct Allocation {
    address: Shared<*mut c_void>,
    pub(crate) kind: Kind,
    pub(crate) usage: Arc<Usage>,
    ownership: Ownership,
}

#[derive(Clone)]
pub(crate) enum Kind {
    Svm(SvmKind),
    Usm(UsmKind, Arc<IntelUnifiedSharedMemory>),
}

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
        let (size, flags) = (allocation_size::<T>(context, len)?, flags | MemFlags::READ_WRITE);
        // SAFETY: the context is live. An alignment of zero is that of the largest OpenCL type.
        let address = unsafe { context.core().clSVMAlloc(context.as_raw(), flags.raw(), size, 0)? };
        if address.is_null() {
            check("clSVMAlloc", Ok(Status::MEM_OBJECT_ALLOCATION_FAILURE.raw()))?;
        }
        Ok(Self(Allocation::new(context, address, Kind::Svm(kind), Ownership::Owned)))
    }

    /// Its address, which is the same in kernels.
    pub fn as_raw(&self) -> *mut c_void {
        self.0.at(0)
    }
}

impl Usm {
    pub(super) fn allocate<T>(queue: &Queue, kind: UsmKind, len: usize) -> Result<Self> {
        let table: IntelUnifiedSharedMemory = queue.device().extension()?;
        let size = allocation_size::<T>(queue.context(), len)?;
        let (context, device) = (queue.context().as_raw(), queue.device().as_raw());
        // SAFETY: the device is the live context's.
        let address = unsafe {
            match kind {
                UsmKind::Device => {
                    create!(table, clDeviceMemAllocINTEL(context, device, null(), size, 0))
                }
                UsmKind::Host => create!(table, clHostMemAllocINTEL(context, null(), size, 0)),
                UsmKind::Shared => {
                    create!(table, clSharedMemAllocINTEL(context, device, null(), size, 0))
                }
            }
        };
        let address = address.map_err(|error| error.about(queue.device()))?;
        Ok(Self::new(queue.context(), table, address, kind, Ownership::Owned))
    }

    fn new(
        context: &Context,
        table: IntelUnifiedSharedMemory,
        address: *mut c_void,
        kind: UsmKind,
        ownership: Ownership,
    ) -> Self {
        let table = Arc::new(table);
        let allocation =
            Allocation::new(context, address, Kind::Usm(kind, table.clone()), ownership);
        Self { allocation, table }
    }

    /// Its address, which is the same in kernels.
    pub fn as_raw(&self) -> *mut c_void {
        self.allocation.at(0)
    }
}

impl<T: Pod> Buffer<T, Svm> {
    /// Wraps SVM that other code has allocated.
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
        Ok(Self::new(
            Usm::new(context, context.devices()[0].extension()?, raw, kind, ownership),
            len,
        ))
    }
}

impl Queue {
    /// Frees SVM after the commands that use it, without the wait that dropping it takes.
    #[doc(alias = "clEnqueueSVMFree")]
    pub fn free<T>(&self, mut buffer: Buffer<T, Svm>) -> Result<Event> {
        let allocation = &mut buffer.storage.0;
        let usage = allocation.usage.clone();
        self.context().check_same(&usage.context, || "the memory".to_owned())?;
        usage.set_mapped(false);
        // The last command says nothing of those before it if it has failed.
        let markers = usage.markers()?;
        self.after(&Vec::from_iter(&markers))?.start("free", &[usage.write()], |command| {
            if allocation.ownership == Ownership::Borrowed {
                return command.marker();
            }
            let mut address = allocation.at(0);
            // SAFETY: the command comes after every other use, and the buffer is gone after it.
            unsafe { enqueue!(command, clEnqueueSVMFree(1, &mut address, None, null_mut()))? };
            allocation.address = Shared(null_mut());
            Ok(())
        })
    }
}

impl Allocation {
    fn new(context: &Context, address: *mut c_void, kind: Kind, ownership: Ownership) -> Self {
        Self { address: Shared(address), kind, usage: Usage::new(context), ownership }
    }

    /// The host may be unable to follow it.
    #[inline]
    pub(crate) fn at(&self, offset: usize) -> *mut c_void {
        self.address.0.wrapping_byte_add(offset)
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
            match &self.kind {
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
    /// Argument `index` is a pointer, and no other thread uses the kernel.
    pub(crate) unsafe fn set_argument(&self, kernel: cl_kernel, index: u32) -> Result<()> {
        let (core, address) = (self.usage.context.core(), self.at(0));
        // SAFETY: the caller's promise is the same.
        unsafe {
            match &self.kind {
                Kind::Svm(_) => call!(core, clSetKernelArgSVMPointer(kernel, index, address)),
                Kind::Usm(_, table) => {
                    call!(table, clSetKernelArgMemPointerINTEL(kernel, index, address))
                }
            }
        }
    }
}

/// Unlike a memory object, it is freed at once, whatever still uses it.
impl Drop for Allocation {
    fn drop(&mut self) {
        if self.address.0.is_null() {
            return;
        }
        let (address, kind, usage) = (self.address, self.kind.clone(), self.usage.clone());
        if self.ownership == Ownership::Borrowed {
            // Its owner may free it next, so this cannot be left to another thread.
            return usage
                .settle_for_drop()
                .unwrap_or_else(|error| log::warn!("{address:?} may be in use: {error}"));
        }
        self.usage.context.clean_up(move || {
            let (address, context) = (address, &usage.context);
            // SAFETY: the allocation is owned, and no command uses it any more.
            let free = |()| unsafe {
                match &kind {
                    Kind::Svm(_) => Ok(context.core().clSVMFree(context.as_raw(), address.0)?),
                    Kind::Usm(_, table) => {
                        call!(table, clMemFreeINTEL(context.as_raw(), address.0))
                    }
                }
            };
            if let Err(error) = usage.settle_for_drop().and_then(free) {
                log::warn!("{address:?} has leaked: {error}");
            }
        });
    }
}

impl fmt::Debug for Allocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.address.0.fmt(f)
    }
}

object!(
    Usm,
    MEM_ALLOC_INTEL,
    |it| it.table,
    clGetMemAllocInfoINTEL(it.allocation.usage.context.as_raw(), it.as_raw()),
    Owner::Context(&it.allocation.usage.context)
);
