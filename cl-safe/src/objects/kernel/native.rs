//! Host code that runs as a command.

use std::ffi::c_void;
use std::{ptr, slice};

use bytemuck::Pod;
use cl_raw::values::{CommandType, DeviceExecCapabilities, MemFlags};

use crate::foundation::error::Result;
use crate::foundation::handle::SendPtr;
use crate::foundation::panics::contain_panic;
use crate::foundation::registry::{Registry, Ticket};
use crate::objects::event::Event;
use crate::objects::memory::Buffer;
use crate::objects::queue::Queue;
use crate::ordering::{Command, Label, enqueue};

static CLOSURES: Registry<Box<dyn FnOnce(*mut c_void) + Send>> = Registry::new();

/// The arguments of a native kernel. The driver copies them, and replaces the buffer's handle with
/// its address.
#[derive(Clone, Copy)]
#[repr(C)]
struct Arguments {
    memory: *mut c_void,
    ticket: *mut c_void,
}

impl Queue {
    /// Queues `closure` as a command of a CPU device. The closure gets the elements of `buffer`.
    ///
    /// If the closure panics, the panic is caught and the command still completes.
    ///
    /// # Errors
    ///
    /// Returns [`Unsupported`](crate::ErrorKind::Unsupported) if the device cannot run native
    /// kernels. It can also fail as [any command can](Queue#how-commands-fail).
    ///
    /// # Safety
    ///
    /// The closure runs on the driver's thread, so it must not use OpenCL, or drop an object that does.
    #[doc(alias = "clEnqueueNativeKernel")]
    pub unsafe fn start_native<T: Pod>(
        &self,
        buffer: &mut Buffer<T>,
        closure: impl FnOnce(&mut [T]) + Send + 'static,
    ) -> Result<Event> {
        let has =
            self.device().execution_capabilities()?.contains(DeviceExecCapabilities::NATIVE_KERNEL);
        self.device().require(has, "native kernels", "CL_EXEC_NATIVE_KERNEL")?;
        // PoCL crashes on a sub-buffer here, and PoCL 7 on a buffer that has had one.
        if buffer.tracker.kept_parts().any() || buffer.associated_memobject()?.is_some() {
            // SAFETY: the flags take no pointer, and the closure runs only after the copy below has
            // initialised the buffer.
            let mut plain = unsafe {
                Buffer::with_properties(
                    self.context(),
                    buffer.len(),
                    MemFlags::READ_WRITE,
                    &[],
                    ptr::null_mut(),
                )?
            };
            let copied = self.copy(&*buffer, &mut plain)?;
            // SAFETY: the caller vouches that the closure neither uses OpenCL nor drops an object
            // that does.
            let ran = unsafe { self.after(&[&copied])?.start_native(&mut plain, closure)? };
            return self.after(&[&ran])?.copy(&plain, buffer);
        }
        let (len, memory) = (buffer.len(), SendPtr(buffer.raw()));
        let ticket = CLOSURES.insert(Box::new(move |start| {
            if start.cast::<T>().is_aligned() && !start.is_null() {
                // SAFETY: these are the buffer's elements, which no other command uses meanwhile.
                closure(unsafe { slice::from_raw_parts_mut(start.cast(), len) });
            } else {
                log::error!("a native kernel did not run: its memory is not aligned");
            }
        }));
        // SAFETY: `handle_address` points to the handle, which is the block's first field, and the
        // block is copied in the call.
        let enqueue = move |command: Command| unsafe {
            let (memory, size) = (memory.get(), size_of::<Arguments>());
            let mut block = Arguments { memory: memory.cast(), ticket: ticket.user_data() };
            let block = (&raw mut block).cast::<c_void>();
            let mut handle_address = block.cast_const();
            enqueue!(
                command,
                clEnqueueNativeKernel(Some(run), block, size, 1, &memory, &mut handle_address)
            )
        };
        let label = Label::Command("native kernel", CommandType::NATIVE_KERNEL);
        let started = self.start(label, &[buffer.tracker().write()], enqueue);
        // The closure of a failed command never runs, so it has to be removed from the registry.
        let discard = move || drop(CLOSURES.take(ticket));
        let event = started.inspect_err(|_| discard())?;
        let handle = event.handle().clone();
        event.after_end(move |_| {
            if matches!(handle.outcome(), Ok(Some(Err(_)))) {
                discard();
            }
        })?;
        Ok(event)
    }
}

/// # Safety
///
/// `block` is the driver's copy of an [`Arguments`].
#[inline]
unsafe extern "system" fn run(block: *mut c_void) {
    // SAFETY: the caller vouches that `block` holds an `Arguments`, and the read needs no
    // alignment.
    let Arguments { memory, ticket } = unsafe { ptr::read_unaligned(block.cast()) };
    if let Some(closure) = CLOSURES.take(Ticket::of(ticket)) {
        contain_panic(|| closure(memory));
    }
}
