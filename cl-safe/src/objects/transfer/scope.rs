//! Transfers that borrow their host memory, in a scope that outlasts them.

use std::marker::PhantomData;
use std::mem;
use std::sync::Mutex;

use bytemuck::Pod;

use super::host::{Direction, HostTransfer};
use crate::foundation::error::Result;
use crate::foundation::panics::lock;
use crate::objects::event::Event;
use crate::objects::memory::{View, ViewMut};
use crate::objects::queue::Queue;
use crate::ordering::cancel;

/// Starts transfers that borrow host memory for `'host`. The [`scope`](crate::scope) function
/// creates one.
#[derive(Debug)]
pub struct Scope<'host> {
    events: Mutex<Vec<Event>>,
    /// Invariant, so that no shorter borrow passes for one that outlasts the scope.
    borrows: PhantomData<fn(&'host ()) -> &'host ()>,
}

/// Runs `work`, which can start transfers that borrow ordinary slices, and then waits for all of
/// those transfers.
///
/// Like `std::thread::scope`, it waits even if `work` returns an error or panics. That is what
/// makes the borrows safe. In that case, it first cancels the transfers that are still held behind a
/// [`UserEvent`](crate::UserEvent).
///
/// ```
/// let queue = cl_safe::Queue::best()?;
/// let mut buffer = queue.zeros(3)?;
/// let (data, mut copy) = ([1, 2, 3], [0; 3]);
/// cl_safe::scope(|scope| {
///     scope.write(&queue, &mut buffer, &data)?;
///     scope.read(&queue, &buffer, &mut copy)
/// })?;
/// assert_eq!(copy, data);
/// # Ok::<(), cl_safe::Error>(())
/// ```
///
/// # Errors
///
/// Returns the error of `work`, or else that of the first transfer which has failed or has read the
/// results of a failed command.
pub fn scope<'host, R>(work: impl FnOnce(&Scope<'host>) -> Result<R>) -> Result<R> {
    let scope = Scope { events: Mutex::default(), borrows: PhantomData };
    let result = work(&scope)?;
    scope.wait().map(|()| result)
}

impl<'host> Scope<'host> {
    /// Like [`Queue::read`], but returns without waiting. `into` stays borrowed until the scope
    /// ends.
    ///
    /// # Errors
    ///
    /// Returns [`LengthMismatch`](crate::ErrorKind::LengthMismatch) if the two sides differ in
    /// length. It can also fail as [any command can](Queue#how-commands-fail).
    pub fn read<'a, T: Pod>(
        &self,
        queue: &Queue,
        from: impl Into<View<'a, T>>,
        into: &'host mut [T],
    ) -> Result<Event> {
        self.start(queue, &HostTransfer::dense(from.into().untyped, Direction::Read, into)?)
    }

    /// Like [`Queue::write`], but returns without waiting. `data` stays borrowed until the scope
    /// ends.
    ///
    /// # Errors
    ///
    /// Returns [`LengthMismatch`](crate::ErrorKind::LengthMismatch) if the two sides differ in
    /// length. It can also fail as [any command can](Queue#how-commands-fail).
    pub fn write<'a, T: Pod>(
        &self,
        queue: &Queue,
        to: impl Into<ViewMut<'a, T>>,
        data: &'host [T],
    ) -> Result<Event> {
        self.start(queue, &HostTransfer::dense(to.into().untyped, Direction::Write, data)?)
    }

    #[inline]
    fn start(&self, queue: &Queue, host: &HostTransfer<'_>) -> Result<Event> {
        // SAFETY: the slice is borrowed for `'host`, which outlasts the `scope` call, and that call
        // waits for every event before it returns or unwinds.
        let event = unsafe { host.start(queue)? };
        let mut events = lock(&self.events);
        // A long scope would otherwise keep every event that it has ever had.
        if events.len() == events.capacity() {
            events.retain(|event| !event.has_succeeded());
            let left = events.len();
            events.reserve(left);
        }
        events.push(event.clone());
        Ok(event)
    }

    /// Waits for all the transfers, and returns the first error.
    #[inline]
    fn wait(&self) -> Result<()> {
        let events = mem::take(&mut *lock(&self.events));
        events.iter().map(Event::wait).fold(Ok(()), Result::and)
    }
}

impl Drop for Scope<'_> {
    #[inline]
    fn drop(&mut self) {
        // Transfers remain only after an error or a panic, which the caller gets instead of their
        // results. Held transfers are cancelled, because their user event may be this thread's to
        // end.
        let events = mem::take(&mut *lock(&self.events));
        if events.iter().any(|event| event.handle().is_undecided()) {
            cancel(events.iter().map(Event::handle));
        }
        events.iter().for_each(|event| _ = event.handle().wait());
    }
}
