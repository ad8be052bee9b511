//! The submitted commands that a later use of one allocation may have to wait for.

use std::sync::Arc;

use super::driver_event::DriverEvent;
use super::queue::QueueHandle;
use crate::foundation::map::Map;

/// A list is pruned when it has this many ends more than twice the number that the last pruning
/// left.
const PRUNING_MARGIN: usize = 16;

/// The point at which a use of an allocation is over.
#[derive(Clone)]
pub(super) enum End {
    /// The end of one command.
    Event(Arc<DriverEvent>),
    /// The end of all the commands that an in-order queue has when a later use looks at the
    /// history. A tail also covers commands given after it was recorded, so those can take the fast
    /// path.
    Tail(Arc<QueueHandle>),
}

impl End {
    fn in_order_queue(&self) -> Option<&Arc<QueueHandle>> {
        match self {
            Self::Event(event) => event.queue.as_ref().filter(|queue| queue.is_in_order()),
            Self::Tail(queue) => Some(queue),
        }
    }

    /// Whether the next command of `queue` follows this end without a wait list.
    pub(super) fn is_ahead_on(&self, queue: &QueueHandle) -> bool {
        self.in_order_queue().is_some_and(|own| own.id == queue.id)
    }

    pub(super) fn address(&self) -> usize {
        match self {
            Self::Event(event) => Arc::as_ptr(event).addr(),
            Self::Tail(queue) => Arc::as_ptr(queue).addr(),
        }
    }

    /// Whether nothing need ever wait for this end again. A queue that is merely idle does not
    /// count, because another thread may be giving it a read on the fast path.
    pub(super) fn is_over(&self) -> bool {
        match self {
            Self::Event(event) => event.has_ended().unwrap_or(false),
            Self::Tail(queue) => queue.is_closed(),
        }
    }
}

/// The ends of some uses: one for each in-order queue, and one for each command of the others.
#[derive(Clone, Default)]
pub(super) struct Ends {
    in_order: Vec<End>,
    /// Keyed by address, so that each end is stored once.
    out_of_order: Map<usize, End>,
    len_after_pruning: usize,
}

impl Ends {
    pub(super) fn iter(&self) -> impl Iterator<Item = &End> {
        self.in_order.iter().chain(self.out_of_order.entries().iter().map(|(_, end)| end))
    }

    /// Adds `end`, and returns whether it is now represented by its queue's tail.
    pub(super) fn add(&mut self, end: End) -> bool {
        let Some(queue) = end.in_order_queue() else {
            self.out_of_order.insert(end.address(), end);
            return false;
        };
        match self.in_order.iter_mut().find(|known| known.is_ahead_on(queue)) {
            Some(known) if known.address() == end.address() => {}
            // Threads may record their reads in another order than the queue has them.
            Some(known) => {
                *known = End::Tail(queue.clone());
                return true;
            }
            None => self.in_order.push(end.clone()),
        }
        matches!(end, End::Tail(_))
    }

    /// Adds the ends of `others` that are not here yet.
    pub(super) fn merge(&mut self, others: &Self) {
        others.iter().for_each(|end| _ = self.add(end.clone()));
    }

    /// Removes the ends that `is_done` accepts.
    pub(super) fn remove(&mut self, mut is_done: impl FnMut(&End) -> bool) {
        self.in_order.retain(|end| !is_done(end));
        self.out_of_order.remove_where(is_done);
    }

    pub(super) fn clear(&mut self) {
        self.in_order.clear();
        self.out_of_order.clear();
        self.len_after_pruning = 0;
    }

    /// Drops the ends that are over, but only so often that the cost per command is constant.
    pub(super) fn prune(&mut self) {
        if self.in_order.len() + self.out_of_order.len()
            > 2 * self.len_after_pruning + PRUNING_MARGIN
        {
            self.remove(End::is_over);
            self.len_after_pruning = self.in_order.len() + self.out_of_order.len();
        }
    }
}

/// What is known of one allocation's submitted commands.
#[derive(Default)]
pub(super) struct History {
    /// The last write; after sub-buffers have been joined, the last write of each.
    pub(super) writers: Ends,
    /// The reads since then.
    pub(super) readers: Ends,
    /// Every queue that has used the allocation since the host last waited for it. After a failure,
    /// only finishing all these queues proves that the allocation is unused.
    pub(super) queues: Vec<Arc<QueueHandle>>,
    /// If so, a tail among the writers can stand for a write that another thread is giving now.
    pub(super) has_had_shared_write: bool,
    pub(super) is_mapped: bool,
    /// Whether a command buffer has recorded a use of the allocation.
    pub(super) is_recorded: bool,
    /// The number of the allocation's sub-buffers that have not been dropped.
    pub(super) live_parts: usize,
}

impl History {
    pub(super) fn add_queue(&mut self, queue: &Arc<QueueHandle>) {
        if !self.queues.iter().any(|known| known.id == queue.id) {
            self.queues.retain(|known| !known.is_closed());
            self.queues.push(queue.clone());
        }
    }

    /// Describes what keeps commands from using the allocation, if anything does. The borrow
    /// checker rules out both causes unless a guard has been forgotten.
    pub(super) fn obstacle(&self) -> Option<&'static str> {
        if self.is_mapped {
            Some("a map that was forgotten, or failed to unmap")
        } else if self.live_parts > 0 {
            Some("a sub-buffer that was forgotten, or moved out of its borrow")
        } else {
            None
        }
    }
}
