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

/// A thread polls without a pause for this long, so that short waits end at once.
const SPINNING: Duration = Duration::from_millis(2);
/// After `SPINNING`, each pause is the time so far divided by this, up to `USUAL_PAUSE`.
const PAUSES_PER_AGE: u32 = 24;
/// Waking costs about 20 µs of the processor, which is 4% of this.
const USUAL_PAUSE: Duration = Duration::from_micros(450);
/// In a very long wait, each pause is at least the time so far divided by this, up to
/// `LONGEST_PAUSE`.
const FEWEST_PAUSES_PER_AGE: u32 = 256;
const LONGEST_PAUSE: Duration = Duration::from_millis(5);

/// How the host waits for a queue's commands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Waiting {
    InDriver,
    /// One thread waits in the driver, and the others poll.
    OneInDriver,
    /// Threads poll and sleep, since the driver would keep a core busy.
    Sleeping,
}

/// Lets its holder make a call that waits for commands.
pub(crate) struct WaitPermit {
    _only_one: Option<MutexGuard<'static, ()>>,
}

impl Waiting {
    /// Chooses the way to wait on a driver. `spins` says that the program accepts a busy core.
    pub(crate) fn new(quirks: &Quirks, spins: bool) -> Self {
        match quirks {
            Quirks { concurrent_waits_deadlock: true, .. } => Self::OneInDriver,
            Quirks { waits_spin: true, .. } if !spins => Self::Sleeping,
            _ => Self::InDriver,
        }
    }

    /// Returns a permit to block in the driver, or `None` if only one thread may and another has
    /// the permit.
    #[inline]
    pub(super) fn permit(self) -> Option<WaitPermit> {
        static WAITER: Mutex<()> = Mutex::new(());
        let _only_one = match (self == Self::OneInDriver).then(|| WAITER.try_lock()) {
            None => None,
            Some(Ok(guard)) => Some(guard),
            Some(Err(TryLockError::Poisoned(poisoned))) => Some(poisoned.into_inner()),
            Some(Err(TryLockError::WouldBlock)) => return None,
        };
        Some(WaitPermit { _only_one })
    }

    /// Like [`permit`](Self::permit), for a wait that may be long, so never on a queue whose waits
    /// sleep.
    pub(super) fn permit_for_long(self) -> Option<WaitPermit> {
        self.permit().filter(|_| self != Self::Sleeping)
    }

    /// Polls `is_running` until it is false, or until this thread may wait in the driver. In the
    /// second case the permit is returned.
    pub(super) fn poll(self, mut is_running: impl FnMut() -> bool) -> Option<WaitPermit> {
        let mut began = None;
        loop {
            let permit = self.permit_for_long();
            if permit.is_some() || !is_running() {
                return permit;
            }
            match began.get_or_insert_with(Instant::now).elapsed() {
                age if age >= SPINNING => thread::sleep(pause(age)),
                // On this driver the host's cores run the commands too.
                _ if self == Self::OneInDriver => thread::yield_now(),
                _ => std::hint::spin_loop(),
            }
        }
    }
}

fn pause(age: Duration) -> Duration {
    (age / PAUSES_PER_AGE).min(USUAL_PAUSE).max(age / FEWEST_PAUSES_PER_AGE).min(LONGEST_PAUSE)
}

/// Returns whether the event's status is `CL_COMPLETE`. That synchronises no memory, and may hide a
/// failure.
pub(super) fn is_status_complete(event: &Owned<cl_event>) -> Result<bool> {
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
