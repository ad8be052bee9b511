//! Pipes.

use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr::null;

use cl_raw::cl_mem;
use cl_raw::values::MemObjectType;

use super::{allocation_size, with_room};
use crate::discovery::context::Context;
use crate::discovery::device::Device;
use crate::discovery::keys::object::{Owner, object};
use crate::foundation::call::create;
use crate::foundation::error::{Error, Result};
use crate::foundation::handle::{Owned, Ownership};
use crate::objects::memory::Memory;
use crate::objects::types::KernelType;

/// A first-in, first-out channel of packets, which one kernel writes and another reads.
///
/// The host cannot read or write a pipe. It creates one with [`Context::pipe`], and passes `&mut
/// pipe` to the kernels. Pipes are an optional feature of OpenCL 2.0. A pipe dereferences to
/// [`UntypedPipe`], which has the methods for its keys.
#[derive(Debug)]
pub struct Pipe<T> {
    pipe: UntypedPipe,
    packet: PhantomData<T>,
}

/// The part of a [`Pipe`] that does not depend on its packets' type. It dereferences to [`Memory`].
#[derive(Debug)]
pub struct UntypedPipe(Memory);

impl Context {
    /// Creates an empty pipe that can hold `packets` packets.
    ///
    /// # Errors
    ///
    /// Returns [`Unsupported`](crate::ErrorKind::Unsupported) if a device has no pipes. Returns
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) if `packets` is zero, or if a packet or the
    /// whole pipe is too large.
    #[doc(alias = "clCreatePipe")]
    pub fn pipe<T: KernelType>(&self, packets: u32) -> Result<Pipe<T>> {
        for device in self.devices() {
            let largest = device.optional(Device::pipe_max_packet_size)? as usize;
            device.require(largest > 0, "pipes", "OpenCL 2.0 with pipe support")?;
            if size_of::<T>() > largest {
                return Err(Error::invalid_input(format!(
                    "a packet on {device} has at most {largest} bytes, not {}",
                    size_of::<T>()
                )));
            }
        }
        if packets == 0 {
            return Err(Error::invalid_input(
                "OpenCL has no empty memory, so a pipe needs room for a packet",
            ));
        }
        allocation_size::<T>(self, packets as usize)?;
        let (core, size) = (self.core(), size_of::<T>() as u32);
        // SAFETY: the context is live, and the result is a new reference.
        let handle = unsafe {
            Owned::new(
                core,
                with_room(self, || {
                    create!(core, clCreatePipe(self.as_raw(), 0, size, packets, null()))
                })?,
            )
        };
        Ok(Pipe { pipe: UntypedPipe(Memory::new(handle, self)), packet: PhantomData })
    }
}

impl<T: KernelType> Pipe<T> {
    /// Wraps a pipe that other code has created.
    ///
    /// # Errors
    ///
    /// Returns [`InvalidInput`](crate::ErrorKind::InvalidInput) if `raw` is null, or is not a pipe
    /// whose packets are the size of `T`.
    ///
    /// # Safety
    ///
    /// As for [`Buffer::from_raw`](crate::Buffer::from_raw).
    pub unsafe fn from_raw(context: &Context, raw: cl_mem, ownership: Ownership) -> Result<Self> {
        // SAFETY: the caller vouches that `raw` is a live memory object of `context`, and gives up
        // a reference if it is `Owned`.
        let pipe =
            UntypedPipe(Memory::new(unsafe { ownership.take(context.core(), raw)? }, context));
        if pipe.memory_type()? != MemObjectType::PIPE
            || pipe.packet_size()? as usize != size_of::<T>()
        {
            return Err(Error::invalid_input(format!("the object is not a pipe of `{}`", T::NAME)));
        }
        Ok(Self { pipe, packet: PhantomData })
    }
}

impl<T> Deref for Pipe<T> {
    type Target = UntypedPipe;

    fn deref(&self) -> &UntypedPipe {
        &self.pipe
    }
}

impl Deref for UntypedPipe {
    type Target = Memory;

    fn deref(&self) -> &Memory {
        &self.0
    }
}

object!(
    UntypedPipe,
    PIPE,
    |pipe| pipe.context().core(),
    clGetPipeInfo(pipe.as_raw()),
    Owner::Nothing
);
