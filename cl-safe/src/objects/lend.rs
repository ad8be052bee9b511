//! Lets other code give a queue commands of its own, in order with this crate's.

use cl_raw::values::CommandType;

use crate::foundation::error::Result;
use crate::objects::kernel::Arg;
use crate::objects::queue::{Queue, Work};
use crate::ordering::{Access, Command, Label, Request};

const OPENING: Label<'static> = Label::Command("lend", CommandType::BARRIER);
const CLOSING: Label<'static> = Label::Command("lent", CommandType::BARRIER);

impl Queue {
    /// Lets `code` queue commands that use `memory` through raw handles, as a C library does.
    ///
    /// Those commands run after the commands that have used the memory so far, and later commands
    /// run after them. They cannot be cancelled: behind a [`UserEvent`](crate::UserEvent), they run
    /// once that event has ended, even if it has failed. The call that ends the event then waits
    /// for the commands before them.
    ///
    /// ```
    /// let queue = cl_safe::Queue::best()?;
    /// let mut buffer = queue.zeros::<u32>(4)?;
    /// let handle = buffer.as_raw();
    /// let core = queue.context().platform().core();
    /// let (seven, null) = ([7u32], std::ptr::null_mut());
    /// // SAFETY: the range is the buffer, and the pattern is copied in the call.
    /// let status = queue.lend(&[(&mut buffer).into()], || unsafe {
    ///     core.clEnqueueFillBuffer(queue.as_raw(), handle, seven.as_ptr().cast(), 4, 0, 16, 0, null, null)
    /// })??;
    /// assert_eq!((status, queue.download(&buffer)?), (0, vec![7; 4]));
    /// # Ok::<(), cl_safe::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Fails as [any command can](Queue#how-commands-fail), either before `code` runs or when its
    /// commands are recorded afterwards.
    pub fn lend<R>(&self, memory: &[Arg<'_>], code: impl FnOnce() -> R) -> Result<R> {
        let accesses: Vec<_> = memory.iter().filter_map(Arg::access).collect();
        let request = Request { wants_event: true, ..self.request(OPENING, &accesses) };
        if self.scheduler().must_hold(&request)? {
            // This barrier takes the wait list, and may be cancelled. The block below cannot be.
            self.submit(
                &Request { accesses: &[], ..request },
                Work::Held(Box::new(Command::barrier)),
            )?;
            self.scheduler().block_until_released(&accesses, || self.new_bypass())?;
        } else {
            self.submit(&request, Work::Now(&mut Command::barrier))?;
        }
        let mut loan = Loan { queue: self, accesses: Some(accesses) };
        let result = code();
        loan.close().map(|()| result)
    }

    /// Records all the commands that the driver's queue has been given as the last use of
    /// `accesses`.
    #[cold]
    pub(crate) fn adopt_commands(&self, accesses: &[Access<'_>]) -> Result<()> {
        let queue = self.without_wait_list();
        if !self.scheduler().may_be_blocked() {
            // Only a barrier with no wait list follows every command of an out-of-order queue.
            // Those include the opening barrier, which has already waited for this queue's wait
            // list.
            return queue.start(CLOSING, accesses, Command::barrier_after_all).map(drop);
        }
        let (barrier, marked) = self.scheduler().barrier_behind_blocks();
        queue.start(CLOSING, accesses, barrier).and(marked)
    }
}

/// The time during which other code may use memory. Dropping the loan, as a panic does, closes it.
struct Loan<'a> {
    queue: &'a Queue,
    accesses: Option<Vec<Access<'a>>>,
}

impl Loan<'_> {
    fn close(&mut self) -> Result<()> {
        self.accesses.take().map_or(Ok(()), |accesses| self.queue.adopt_commands(&accesses))
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        _ = self.close();
    }
}
