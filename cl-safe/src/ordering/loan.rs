//! Orders commands that the library has not given, such as another library's, among its own.

use std::sync::Arc;

use cl_raw::cl_command_queue;

use super::claims::{Claim, Claimable};
use super::command::Command;
use super::held::{Action, HoldList};
use super::scheduler::Scheduler;
use super::tracker::Access;
use crate::foundation::call::retry;
use crate::foundation::error::Result;
use crate::foundation::handle::Owned;

impl Scheduler {
    /// Blocks the driver's queue until the held commands on it and on the memory of `accesses` have
    /// ended. The thread that releases the last of those commands waits for them.
    pub(crate) fn block_until_released(
        &self,
        accesses: &[Access<'_>],
        new_bypass: impl FnOnce() -> Result<Owned<cl_command_queue>>,
    ) -> Result<()> {
        let queue = self.queue().clone();
        let trackers: Vec<_> = accesses.iter().map(|access| access.tracker.clone()).collect();
        let on_memory = accesses.iter().map(|access| (access.tracker.clone() as _, access.claim()));
        let claims = on_memory.chain([(queue.clone() as Arc<dyn Claimable>, Claim::EXCLUSIVE)]);
        // The claim is made before the block, so a thread that queues behind the block also sees
        // the claim.
        let mut list = HoldList::lock();
        let reservation = list.reserve(claims.collect());
        match queue.block(new_bypass) {
            Ok(block) => {
                let lift = move || {
                    let unused = trackers
                        .iter()
                        .try_for_each(|tracker| retry(|| tracker.finish_all_queues()));
                    queue.lift(&block).and(unused).map(|()| None)
                };
                list.fill(reservation, &[], Action::waiting(lift));
                Ok(())
            }
            Err(error) => {
                list.fill(reservation, &[], Action::brief(|| Ok(None)));
                Err(error)
            }
        }
    }

    /// Whether the driver's queue may have a block in it, or may have had one during this thread's
    /// last call on that queue.
    #[inline(always)]
    pub(crate) fn may_be_blocked(&self) -> bool {
        self.queue().claims.any()
    }

    /// Returns a barrier that follows all the commands on the driver's queue, even those behind a
    /// block, and the result of queuing the marker that the barrier may need.
    pub(crate) fn barrier_behind_blocks(&self) -> (impl super::Enqueue + use<>, Result<()>) {
        let own = self.queue().clone();
        let marker = retry(|| own.marker_behind_blocks());
        let marked = marker.as_ref().map(drop).map_err(Clone::clone);
        let barrier = move |command: Command| {
            if command.queue != own.raw()
                && let Ok(marker) = &marker
            {
                command.barrier_after_event(marker)?;
            }
            command.barrier_after_all()
        };
        (barrier, marked)
    }
}
