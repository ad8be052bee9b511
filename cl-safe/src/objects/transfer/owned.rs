//! Transfers that own their host memory while they run, and give it back.

use std::fmt;
use std::pin::Pin;
use std::task::{self, Poll, ready};

use bytemuck::Pod;

use super::host::{Direction, HostTransfer};
use crate::foundation::error::{Error, ErrorWith, Result};
use crate::objects::event::Event;
use crate::objects::memory::{Pinned, View, ViewMut};
use crate::objects::queue::Queue;

/// Host memory whose elements stay where they are when it is moved: a `Vec` or a [`Pinned`].
pub trait HostMemory<T>: Sealed<T> + Send + Unpin + 'static {}

pub trait Sealed<T> {
    fn elements(&mut self) -> *mut [T];
}

impl<T: Pod + Send + Unpin> HostMemory<T> for Vec<T> {}

impl<T> Sealed<T> for Vec<T> {
    fn elements(&mut self) -> *mut [T] {
        std::ptr::slice_from_raw_parts_mut(self.as_mut_ptr(), self.len())
    }
}

impl<T: Pod + Send + Unpin> HostMemory<T> for Pinned<T> {}

impl<T> Sealed<T> for Pinned<T> {
    fn elements(&mut self) -> *mut [T] {
        self.raw_elements()
    }
}

/// A running transfer, which owns its host memory so that nothing else can touch that memory.
///
/// [`Queue::start_read`] and [`Queue::start_write`] create one. [`wait`](Self::wait) for it, or
/// `.await` it, to get the memory back. If you drop it instead, its queue frees the memory once the
/// transfer has ended.
#[must_use = "its memory, and any error, come from waiting for it"]
pub struct Transfer<M: Send + 'static> {
    /// `None` once the memory has been given back.
    memory: Option<M>,
    event: Result<Event>,
    queue: Queue,
    bytes: usize,
}

impl Queue {
    /// Like [`read`](Self::read), but returns at once.
    ///
    /// ```
    /// let queue = cl_safe::Queue::best()?;
    /// let mut buffer = queue.zeros(3)?;
    /// let writing = queue.start_write(&mut buffer, vec![1, 2, 3]);
    /// let reading = queue.start_read(&buffer, vec![0; 3]);
    /// assert_eq!(reading.wait()?, writing.wait()?);
    /// # Ok::<(), cl_safe::Error>(())
    /// ```
    pub fn start_read<'a, T: Pod, M: HostMemory<T>>(
        &self,
        from: impl Into<View<'a, T>>,
        mut into: M,
    ) -> Transfer<M> {
        self.start_owned(
            HostTransfer::dense(from.into().untyped, Direction::Read, into.elements()),
            into,
        )
    }

    /// Like [`write`](Self::write), but returns at once.
    pub fn start_write<'a, T: Pod, M: HostMemory<T>>(
        &self,
        to: impl Into<ViewMut<'a, T>>,
        mut data: M,
    ) -> Transfer<M> {
        self.start_owned(
            HostTransfer::dense(to.into().untyped, Direction::Write, data.elements()),
            data,
        )
    }

    fn start_owned<M: Send>(&self, host: Result<HostTransfer<'_>>, memory: M) -> Transfer<M> {
        let bytes = host.as_ref().map_or(0, |host| host.endpoints.region.bytes());
        // SAFETY: the `Transfer` owns the memory until the event has ended, or gives it to the
        // queue to keep until then.
        let event = host.and_then(|host| unsafe { host.start(self) });
        self.scheduler().free_dropped_transfers();
        Transfer { memory: Some(memory), event, queue: self.clone(), bytes }
    }
}

impl<M: Send> Transfer<M> {
    /// Returns the transfer's event, for other commands to wait for.
    ///
    /// # Errors
    ///
    /// Returns the reason if the transfer could not be started.
    pub fn event(&self) -> Result<&Event> {
        self.event.as_ref().map_err(Error::clone)
    }

    /// Waits until the transfer has ended, and returns its memory.
    ///
    /// # Errors
    ///
    /// Fails as [`Queue::read`] and [`Queue::write`] do. The error then holds the memory.
    pub fn wait(mut self) -> Result<M, ErrorWith<M>> {
        self.end(Ok(()))
    }

    /// Like [`wait`](Self::wait), but leaves the failures upstream unreported.
    pub(crate) fn wait_quietly(mut self) -> Result<M> {
        self.event()?.handle().wait()?;
        self.memory
            .take()
            .ok_or_else(|| Error::invalid_input("the transfer has been awaited before"))
    }

    fn end(&mut self, polled: Result<()>) -> Result<M, ErrorWith<M>> {
        // Only a wait proves that the driver is done with the memory, whatever a poll has said.
        let waited = self.event().and_then(Event::wait).and(polled);
        match (waited, self.memory.take()) {
            (Ok(()), Some(memory)) => Ok(memory),
            (waited, memory) => {
                let error = waited.err().unwrap_or_else(|| {
                    Error::invalid_input("the transfer has been awaited before")
                });
                Err(ErrorWith::new(error, memory))
            }
        }
    }
}

impl<M: Send + Unpin> Future for Transfer<M> {
    type Output = Result<M, ErrorWith<M>>;

    fn poll(mut self: Pin<&mut Self>, context: &mut task::Context<'_>) -> Poll<Self::Output> {
        let polled = match &mut self.event {
            Ok(event) => ready!(Pin::new(event).poll(context)),
            Err(_) => Ok(()),
        };
        Poll::Ready(match (&polled, self.memory.take()) {
            // A successful poll has already seen the transfer end.
            (Ok(()), Some(memory)) if self.event.is_ok() => Ok(memory),
            (_, memory) => {
                self.memory = memory;
                self.end(polled)
            }
        })
    }
}

impl<M: Send> Drop for Transfer<M> {
    fn drop(&mut self) {
        if let (Some(memory), Ok(event)) = (self.memory.take(), &self.event) {
            self.queue.scheduler().keep_until(event.handle(), Box::new(memory), self.bytes);
        }
    }
}

impl<M: Send> fmt::Debug for Transfer<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Transfer").field(&self.event).finish()
    }
}
