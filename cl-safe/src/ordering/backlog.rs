//! Makes a host that runs ahead of its device wait, before the memory that it has dropped piles up.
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

/// After this many bytes, the host waits for the commands from before the previous such batch. The
/// device so keeps a batch of work, and at most two batches of memory are dropped but not free.
const BYTES_PER_BATCH: usize = 32 << 20;
/// A driver's own data for a memory object counts too.
const FEWEST_BYTES: usize = 4 << 10;

/// The memory that has been dropped while a queue's commands may still use it.
#[derive(Default)]
pub(super) struct Backlog {
    /// Counted since the marker.
    bytes: usize,
    marker: Option<Owned<cl_event>>,
}

impl QueueHandle {
    /// Counts `bytes` of dropped memory, and returns whether it has waited for earlier commands.
    pub(super) fn add_to_backlog(self: &Arc<Self>, bytes: usize) -> bool {
        let mut backlog = lock(&self.backlog);
        backlog.bytes = backlog.bytes.saturating_add(bytes.max(FEWEST_BYTES));
        if backlog.bytes < BYTES_PER_BATCH {
            return false;
        }
        let marker = self.route().command.with_event(Command::marker).ok();
        let previous = std::mem::replace(&mut *backlog, Backlog { bytes: 0, marker }).marker;
        drop(backlog);
        // A failure is for the commands' own outcomes to report.
        previous.map(|marker| DriverEvent::new(marker, Some(self.clone())).wait()).is_some()
    }
}
