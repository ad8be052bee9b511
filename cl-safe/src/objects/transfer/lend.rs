//! Lets other code give a queue commands of its own, in order with this crate's.

use cl_raw::Status;
use cl_raw::values::CommandType;

use crate::foundation::error::Result;
use crate::objects::event::{Event, UserEvent};
use crate::objects::kernel::Arg;
use crate::objects::queue::Queue;
use crate::ordering::{Access, Command, Detour, Label};

const OPENING: Label<'static> = Label("lend", CommandType::BARRIER);

impl Queue {
    /// Lets `code` give this queue commands of its own, such as a library's, that use `memory`.
    ///
    /// They come after the commands that have used it so far, and later ones come after them.
    /// They cannot be cancelled: behind a [`UserEvent`](crate::UserEvent), they run once it has
    /// ended, even if it has failed.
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
    pub fn lend<R>(&self, memory: &[Arg<'_>], code: impl FnOnce() -> R) -> Result<R> {
        let accesses: Vec<_> = memory.iter().filter_map(Arg::access).collect();
        let queue = match self.must_hold(OPENING, &accesses)? {
            true => self.block_until_released(&accesses)?,
            false => {
                self.start_now(OPENING, &accesses, &mut Command::barrier)?;
                self.without_wait_list()
            }
        };
        let mut loan = Loan { queue, accesses: Some(accesses) };
        let result = code();
        loan.close().map(|()| result)
    }

    /// Blocks the driver's queue until the held commands that `accesses` follow have ended, and
    /// gives this queue with that moment as its wait list.
    ///
    /// The block is a user event of its own, which never fails.
    fn block_until_released(&self, accesses: &[Access<'_>]) -> Result<Self> {
        // This one waits for the wait list, and may be cancelled; the next one is not.
        self.hold(OPENING, &[], Box::new(Command::barrier))?;
        let (ready, detour) = self.scheduler().hold_with_detour(accesses, self.new_handle()?)?;
        let ready = self.observed(OPENING, || Ok(ready))?;
        let block = self.context().user_event()?;
        let (blocked, raw) = (self.without_wait_list().after(&[&block])?, block.as_raw());
        let block = Block { event: block, detour: Some(detour), _ready: ready.clone() };
        self.handle().block_on(raw)?;
        ready.watch(|_| drop(block)).map(|()| blocked)
    }
}

/// Holds a driver's queue back until it is dropped.
struct Block {
    event: UserEvent,
    detour: Option<Detour>,
    /// An event is watched only while something else keeps it.
    _ready: Event,
}

impl Drop for Block {
    fn drop(&mut self) {
        self.detour = None;
        self.event.end_or_warn(Status::SUCCESS);
    }
}

/// The time during which other code may use memory. Dropping it, as a panic does, closes it too.
struct Loan<'a> {
    queue: Queue,
    accesses: Option<Vec<Access<'a>>>,
}

impl Loan<'_> {
    /// Records the other code's commands as the memory's last use.
    fn close(&mut self) -> Result<()> {
        let Some(accesses) = self.accesses.take() else { return Ok(()) };
        // Only a barrier with no wait list follows every command of an out-of-order queue. That
        // includes the opening barrier, and so all that this one would have waited for.
        self.queue.run(Label("lent", CommandType::BARRIER), &accesses, Command::barrier_after_all)
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        _ = self.close();
    }
}
