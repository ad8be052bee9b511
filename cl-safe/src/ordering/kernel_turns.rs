//! Keeps launches of one kernel at different sizes from running at once.
//!
//! PoCL before 7 loads a kernel once more for each larger range, and for ranges with an offset. When
//! a launch ends, it lowers the count of whichever copy was used last, and aborts if that count is
//! zero (`pocl_release_dlhandle_cache` in `lib/CL/devices/common.c`). The copies belong to the
//! process, so the launches of separate contexts clash too.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, Weak};

use super::queue::QueueHandle;
use crate::foundation::call::retry;
use crate::foundation::panics::lock;

/// The launches of all the kernels that have one name.
#[derive(Default)]
pub(crate) struct KernelTurns(Mutex<Turn>);

/// What decides the copy that a launch runs.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct KernelVariant {
    pub(crate) has_offset: bool,
    pub(crate) widest_axis: usize,
}

#[derive(Default)]
pub(super) struct Turn {
    variant: KernelVariant,
    /// The queues that have been given that variant.
    queues: Vec<Weak<QueueHandle>>,
}

impl KernelTurns {
    pub(crate) fn of(kernel: &str) -> Arc<Self> {
        static ALL: Mutex<BTreeMap<String, Arc<KernelTurns>>> = Mutex::new(BTreeMap::new());
        let mut all = lock(&ALL);
        if all.len().is_power_of_two() && !all.contains_key(kernel) {
            all.retain(|_, turns| Arc::strong_count(turns) > 1 || turns.may_be_running());
        }
        all.entry(kernel.to_owned()).or_default().clone()
    }

    fn may_be_running(&self) -> bool {
        lock(&self.0).queues.iter().filter_map(Weak::upgrade).any(|queue| !queue.is_idle())
    }

    /// Waits for the launches of other variants that could overlap the next command of `queue`. The
    /// caller gives that command while it has the result.
    pub(super) fn take(
        &self,
        variant: KernelVariant,
        queue: &Arc<QueueHandle>,
    ) -> MutexGuard<'_, Turn> {
        let mut turn = lock(&self.0);
        let is_own = |other: &Weak<QueueHandle>| other.as_ptr() == Arc::as_ptr(queue);
        if turn.variant != variant {
            turn.variant = variant;
            let may_overlap = |other: &Weak<QueueHandle>| !is_own(other) || !queue.is_in_order();
            let others =
                turn.queues.drain(..).filter(may_overlap).filter_map(|other| other.upgrade());
            others.filter(|other| !other.is_idle()).for_each(|other| _ = retry(|| other.finish()));
        }
        if !turn.queues.iter().any(is_own) {
            turn.queues.retain(|other| other.strong_count() > 0);
            turn.queues.push(Arc::downgrade(queue));
        }
        turn
    }
}
