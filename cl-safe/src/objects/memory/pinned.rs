//! Host memory that a device reaches at the full speed of its bus.

use std::ffi::c_void;
use std::ops::{Deref, DerefMut};
use std::ptr::{self, null_mut};
use std::sync::{Arc, Mutex};
use std::{fmt, slice};

use bytemuck::Pod;
use cl_raw::values::{CommandType, MapFlags, MemFlags};

use crate::discovery::context::Context;
use crate::foundation::call::create;
use crate::foundation::error::{ErrorKind, Result};
use crate::foundation::handle::SendPtr;
use crate::foundation::map::Map;
use crate::foundation::panics::lock;
use crate::objects::memory::{Buffer, with_room};
use crate::ordering::{Command, Label, QueueHandle, Request, Scheduler, enqueue};

/// The end address of each pinned allocation, keyed by its context and its start address.
static PINNED: Mutex<Map<(usize, usize), usize>> = Mutex::new(Map::new());

/// A slice in *pinned* host memory, which a GPU can read and write directly.
///
/// The operating system may move or swap out ordinary memory, so a driver first copies it to a
/// pinned area of its own. Data that is already pinned skips that copy, and moves at the full speed
/// of the bus. A `Pinned<T>` dereferences to `[T]`, and works in every transfer of its context.
/// [`Queue::pinned`](crate::Queue::pinned) creates one, and has a sample.
///
/// Pinned memory is slow to allocate and cannot be swapped out, so keep a few slices and reuse
/// them.
pub struct Pinned<T> {
    start: SendPtr<*mut c_void>,
    /// The slice has its own queue, so that mapping and unmapping wait for no other command.
    scheduler: Scheduler,
    /// This buffer stays mapped for its whole life, and is never given to a command.
    buffer: Buffer<T>,
}

impl<T: Pod> Pinned<T> {
    /// Allocates and maps `len` zeroed elements, through a `queue` that nothing else uses.
    pub(crate) fn new(queue: Arc<QueueHandle>, len: usize) -> Result<Self> {
        let own = Scheduler::new(queue.clone());
        let (context, flags) = (&queue.context, MemFlags::READ_WRITE | MemFlags::ALLOC_HOST_PTR);
        // SAFETY: these flags take no pointer, and the bytes are zeroed below.
        let buffer = unsafe { Buffer::<T>::with_properties(context, len, flags, &[], null_mut())? };
        let (raw, size) = (buffer.as_raw(), len.max(1) * size_of::<T>());
        let (flags, mut start) = ((MapFlags::READ | MapFlags::WRITE).raw(), null_mut());
        // SAFETY: the range is the whole buffer, which is of the queue's context.
        let mut map = |command: Command| unsafe {
            let Command { core, queue, wait_count, wait_list, event, .. } = command;
            let permit = command.permit_to_block();
            let blocking = permit.is_some().into();
            start = create!(
                core,
                clEnqueueMapBuffer(
                    queue, raw, blocking, flags, 0, size, wait_count, wait_list, event
                )
            )
            .map_err(|error| error.about(format_args!("{size} pinned bytes")))?;
            Ok(())
        };
        let (label, accesses) =
            (Label::Command("map", CommandType::MAP_BUFFER), [buffer.tracker().write()]);
        let mapped =
            with_room(context, || own.submit_and_wait(&Request::new(label, &accesses), &mut map));
        let pinned = Pinned { start: SendPtr(start), scheduler: own, buffer };
        mapped?;
        if !start.cast::<T>().is_aligned() {
            let what = "memory that is not aligned for the elements";
            return Err(ErrorKind::BadAnswer { function: "clEnqueueMapBuffer", what }.into());
        }
        // SAFETY: these bytes have just been mapped for writing.
        unsafe { start.write_bytes(0, size) };
        lock(&PINNED).insert(pinned.key(), start.addr() + size);
        Ok(pinned)
    }
}

impl Context {
    /// Whether `start` is in a [`Pinned`] of this context.
    pub(crate) fn has_pinned<T>(&self, start: *const T) -> bool {
        let (context, start) = (self.as_raw().addr(), start.addr());
        let pinned = lock(&PINNED);
        let before = pinned.range((context, 0)..=(context, start)).next_back();
        before.is_some_and(|&(_, end)| start < end)
    }
}

impl<T> Pinned<T> {
    /// Returns a pointer to the elements, without creating a reference to them.
    pub(crate) fn raw_elements(&self) -> *mut [T] {
        ptr::slice_from_raw_parts_mut(self.start.0.cast(), self.buffer.len())
    }

    fn key(&self) -> (usize, usize) {
        (self.buffer.context().as_raw().addr(), self.start.0.addr())
    }
}

impl<T> Deref for Pinned<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        // SAFETY: the elements are mapped, aligned and initialised for as long as `self` lives.
        unsafe { slice::from_raw_parts(self.start.0.cast(), self.buffer.len()) }
    }
}

impl<T> DerefMut for Pinned<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: the elements are mapped, aligned and initialised while `self` lives, and
        // `&mut self` is the only way to reach them.
        unsafe { &mut *self.raw_elements() }
    }
}

/// Implements the traits of a slice that `Deref` does not provide.
macro_rules! like_a_slice {
    ($ty:ty) => {
        impl<'s, T> IntoIterator for &'s $ty {
            type Item = &'s T;
            type IntoIter = std::slice::Iter<'s, T>;

            fn into_iter(self) -> Self::IntoIter {
                self.iter()
            }
        }

        impl<'s, T> IntoIterator for &'s mut $ty {
            type Item = &'s mut T;
            type IntoIter = std::slice::IterMut<'s, T>;

            fn into_iter(self) -> Self::IntoIter {
                self.iter_mut()
            }
        }

        impl<T> AsRef<[T]> for $ty {
            fn as_ref(&self) -> &[T] {
                self
            }
        }

        impl<T> AsMut<[T]> for $ty {
            fn as_mut(&mut self) -> &mut [T] {
                self
            }
        }
    };
}

pub(crate) use like_a_slice;

like_a_slice!(Pinned<T>);

impl<T> fmt::Debug for Pinned<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pinned").field("len", &self.len()).finish_non_exhaustive()
    }
}

impl<T> Drop for Pinned<T> {
    fn drop(&mut self) {
        lock(&PINNED).remove(self.key());
        if self.start.0.is_null() {
            return;
        }
        let (command, raw) = (self.scheduler.queue().command(), self.buffer.as_raw());
        // SAFETY: this is the pointer that the map gave, and no slice of it is left.
        let unmapped = unsafe { enqueue!(command, clEnqueueUnmapMemObject(raw, self.start.0)) };
        if let Err(error) = unmapped {
            log::warn!("pinned memory has stayed mapped: {error}");
        }
    }
}
