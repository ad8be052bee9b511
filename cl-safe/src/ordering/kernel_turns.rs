//! Keeps launches of one kernel at different sizes from running at once.
//!
//! PoCL before 7 loads a kernel once more for each larger range, and for ranges with an offset. When
//! a launch ends, it lowers the count of whichever copy was used last, and aborts if that count is
//! zero (`pocl_release_dlhandle_cache` in `lib/CL/devices/common.c`). The copies belong to the
//! process, so the launches of separate contexts clash too.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, Weak};

use super::queue::QueueHandle;
use crate::foundation::call::retry;
use crate::foundation::panics::lock;

/// The launches of all the kernels that have one name.
#[derive(Default)]
pub(crate) struct KernelTurns(Mutex<Turn>);

/// The properties of a launch that decide which copy of the kernel PoCL runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct KernelVariant {
    pub(crate) has_offset: bool,
    pub(crate) widest_axis: usize,
}

/// Each queue that has launched the kernel, with the variant if all its launches had the same one.
pub(super) type Turn = Vec<(Weak<QueueHandle>, Option<KernelVariant>)>;

impl KernelTurns {
    pub(crate) fn of(kernel: &str) -> Arc<Self> {
        static ALL: LazyLock<Mutex<HashMap<String, Arc<KernelTurns>>>> =
            LazyLock::new(Mutex::default);
        let mut all = lock(&ALL);
        if all.len().is_power_of_two() && !all.contains_key(kernel) {
            all.retain(|_, turns| Arc::strong_count(turns) > 1 || turns.may_be_running());
        }
        all.entry(kernel.to_owned()).or_default().clone()
    }

    fn may_be_running(&self) -> bool {
        lock(&self.0).iter().filter_map(|(queue, _)| queue.upgrade()).any(|queue| !queue.is_idle())
    }

    /// Waits for the launches of other variants that could overlap the next command of `queue`. The
    /// caller queues that command while it holds the returned guard.
    pub(super) fn take(
        &self,
        variant: KernelVariant,
        queue: &Arc<QueueHandle>,
    ) -> MutexGuard<'_, Turn> {
        let (mut turn, mut own_variant) = (lock(&self.0), Some(variant));
        turn.retain(|(other, given)| {
            let Some(other) = other.upgrade() else { return false };
            let (is_own, clashes) = (other.id == queue.id, *given != Some(variant));
            if clashes && !other.is_idle() {
                match is_own && queue.is_in_order() {
                    true => own_variant = None,
                    false => _ = retry(|| other.finish()),
                }
            }
            !is_own && !clashes
        });
        turn.push((Arc::downgrade(queue), own_variant));
        turn
    }
}
