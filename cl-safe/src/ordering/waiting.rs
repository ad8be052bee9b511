//! The two ways to wait for a command: inside the driver, or by asking for its status again and again.

use std::sync::{Mutex, MutexGuard, TryLockError};
use std::thread;
use std::time::{Duration, Instant};

use cl_raw::values::ExecutionStatus;
use cl_raw::{CL_EVENT_COMMAND_EXECUTION_STATUS, Status, cl_event, cl_int};

use crate::foundation::arguments::answer;
use crate::foundation::error::{Error, Result};
use crate::foundation::handle::Owned;
use crate::foundation::quirks::Quirks;

/// A thread that polls yields for this long, and then sleeps for a share of the time so far.
const YIELDING: Duration = Duration::from_micros(200);
const PAUSES_PER_AGE: u32 = 16;
const LONGEST_PAUSE: Duration = Duration::from_millis(1);

/// Lets its holder make a call that waits for commands.
pub(crate) struct WaitPermit {
    _only_one: Option<MutexGuard<'static, ()>>,
}

impl WaitPermit {
    /// `None` while another thread waits in a driver that has room for only one.
    #[inline]
    pub(super) fn take(quirks: &Quirks) -> Option<Self> {
        static WAITER: Mutex<()> = Mutex::new(());
        match quirks.concurrent_waits_deadlock.then(|| WAITER.try_lock()) {
            None => Some(Self { _only_one: None }),
            Some(Ok(guard)) => Some(Self { _only_one: Some(guard) }),
            Some(Err(TryLockError::Poisoned(it))) => {
                Some(Self { _only_one: Some(it.into_inner()) })
            }
            Some(Err(TryLockError::WouldBlock)) => None,
        }
    }

    /// Polls `is_running` until it is false or a permit is free, and gives the permit if there is one.
    pub(super) fn take_or_outlast(
        quirks: &Quirks,
        mut is_running: impl FnMut() -> bool,
    ) -> Option<Self> {
        let mut began = None;
        loop {
            let permit = Self::take(quirks);
            if permit.is_some() || !is_running() {
                return permit;
            }
            match began.get_or_insert_with(Instant::now).elapsed() {
                age if age < YIELDING => thread::yield_now(),
                age => thread::sleep((age / PAUSES_PER_AGE).min(LONGEST_PAUSE)),
            }
        }
    }
}

/// Asks for the event's status, which synchronises no memory and may hide a failure.
pub(super) fn is_said_complete(event: &Owned<cl_event>) -> Result<bool> {
    let (core, key) = (event.core(), CL_EVENT_COMMAND_EXECUTION_STATUS);
    // SAFETY: the event is live, and `answer` gives a buffer of the size that it says.
    let ask = |n, to, got| unsafe { core.clGetEventInfo(event.raw(), key, n, to, got) };
    execution_outcome(answer("clGetEventInfo", key, ask)?)
}

/// Whether an execution status says that its command is complete; an error if it has failed.
pub(crate) fn execution_outcome(status: cl_int) -> Result<bool> {
    match status {
        ..0 => Err(Error::failed_command(Status::from_raw(status))),
        _ => Ok(status == ExecutionStatus::COMPLETE.raw()),
    }
}
