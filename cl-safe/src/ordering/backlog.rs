//! Makes a host that runs ahead of its device wait, so that dropped memory cannot pile up.
//!
//! A driver keeps a released buffer until the commands that use it have run. A loop that makes and
//! drops a buffer in each step would otherwise hold one for every step that the host is ahead.

use std::sync::Arc;

use cl_raw::cl_event;

use super::command::Command;
use super::driver_event::DriverEvent;
use super::queue::QueueHandle;
use super::sync::lock;
use crate::foundation::handle::Owned;

/// Each time that this many bytes have been dropped, the host waits for the commands from before
/// the previous batch. So the device always has a batch of work, and at most two batches of memory
/// are dropped but not yet free.
const BYTES_PER_BATCH: usize = 32 << 20;
/// Each memory object counts as at least this many bytes, for the driver's own data about it.
const FEWEST_BYTES: usize = 4 << 10;

/// The memory that has been dropped while a queue's commands may still use it.
#[derive(Default)]
pub(super) struct Backlog {
    /// The bytes that have been dropped since `marker` was queued.
    bytes: usize,
    marker: Option<Owned<cl_event>>,
}

impl QueueHandle {
    /// Counts `bytes` of dropped memory, and returns whether the call has waited for earlier
    /// commands.
    pub(super) fn add_to_backlog(self: &Arc<Self>, bytes: usize) -> bool {
        let mut backlog = lock(&self.backlog);
        backlog.bytes = backlog.bytes.saturating_add(bytes.max(FEWEST_BYTES));
        if backlog.bytes < BYTES_PER_BATCH {
            return false;
        }
        let marker = self.route().command.with_event(Command::marker).ok();
        let previous = std::mem::replace(&mut *backlog, Backlog { bytes: 0, marker }).marker;
        drop(backlog);
        // The wait's error is ignored, because the commands' own outcomes report any failure.
        previous.map(|marker| DriverEvent::new(marker, Some(self.clone())).wait()).is_some()
    }
}
