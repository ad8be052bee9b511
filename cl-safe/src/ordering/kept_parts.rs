//! The sub-buffers that stay alive with an allocation.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use cl_raw::{CL_MEM_REFERENCE_COUNT, cl_mem};

use crate::foundation::arguments::answer;
use crate::foundation::error::Result;
use crate::foundation::handle::Owned;

/// PoCL visits every live sub-buffer for each command on the parent, so few are kept for reuse.
const MOST_REUSABLE: usize = 16;
const MOST_IN_USE: usize = 64;

type SharedSubBuffer = Arc<Owned<cl_mem>>;

/// Sub-buffers that launches may ask for again, and those that commands may still be using.
///
/// PoCL aborts if a command drops the last reference to a sub-buffer while the whole is in use.
#[derive(Default)]
pub(crate) struct KeptParts {
    /// Each sub-buffer with its range of bytes in the allocation, oldest first.
    reusable: VecDeque<(Range<usize>, SharedSubBuffer)>,
    retired: Vec<SharedSubBuffer>,
    /// A sub-buffer of all of the allocation, which leaves a driver no gap to fill.
    pub(crate) cover: Option<Owned<cl_mem>>,
    retired_after_sweep: usize,
}

impl KeptParts {
    /// Whether any sub-buffer has ever been kept.
    pub(crate) fn any(&self) -> bool {
        !self.reusable.is_empty() || !self.retired.is_empty()
    }

    /// Whether so many sub-buffers are in use that another would slow down PoCL's later commands.
    pub(crate) fn is_crowded(&mut self) -> bool {
        if self.retired.len() >= MOST_IN_USE {
            self.retired.retain(is_in_use);
            self.retired_after_sweep = self.retired.len();
        }
        self.retired.len() >= MOST_IN_USE
    }

    /// The sub-buffer for `range`, which `create` makes if none is kept.
    pub(crate) fn reuse_or(
        &mut self,
        range: Range<usize>,
        create: impl FnOnce() -> Result<Owned<cl_mem>>,
    ) -> Result<SharedSubBuffer> {
        if let Some((_, part)) = self.reusable.iter().find(|(kept, _)| *kept == range) {
            return Ok(part.clone());
        }
        let part = Arc::new(create()?);
        self.reusable.push_back((range, part.clone()));
        if self.reusable.len() > MOST_REUSABLE
            && let Some((_, oldest)) = self.reusable.pop_front()
        {
            self.retire(oldest);
        }
        Ok(part)
    }

    /// Keeps `part` until a later call finds that nothing else refers to it.
    pub(crate) fn retire(&mut self, part: SharedSubBuffer) {
        if self.retired.len() >= 2 * self.retired_after_sweep {
            self.retired.retain(is_in_use);
            self.retired_after_sweep = self.retired.len();
        }
        self.retired.push(part);
    }

    pub(super) fn take_over(&mut self, other: Self) {
        for (_, part) in other.reusable {
            self.retire(part);
        }
        for part in other.retired {
            self.retire(part);
        }
    }
}

fn is_in_use(part: &SharedSubBuffer) -> bool {
    let key = CL_MEM_REFERENCE_COUNT;
    // SAFETY: the object is live, and `answer` gives a buffer of the size that it says.
    let ask = |n, to, got| unsafe { part.core().clGetMemObjectInfo(part.raw(), key, n, to, got) };
    Arc::strong_count(part) > 1
        || answer("clGetMemObjectInfo", key, ask).is_ok_and(|count: u32| count > 1)
}
