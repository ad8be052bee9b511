//! Orders the commands that use one allocation, and tells the host when they have all ended.
//!
//! A launch's borrow ends before its kernel does, so `&mut` alone does not order commands. It does
//! keep the calls here from overlapping: only reads and shared writes are ever prepared together.

use std::mem;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use smallvec::SmallVec;

use super::claims::{Claim, Claimable, Claims};
use super::driver_event::DriverEvent;
use super::fast_access::{FastAccess, Mode};
use super::held::{self, Action, HoldList};
use super::history::{End, History};
use super::kept_parts::KeptParts;
use super::outcome::ContentOutcome;
use super::queue::QueueHandle;
use super::sync::{Mutex, MutexGuard, lock};
use crate::discovery::context::Context;
use crate::foundation::call::retry;
use crate::foundation::error::{ErrorKind, Result};

/// Knows the commands that use an allocation, or another object that a command can have in use.
pub struct AccessTracker {
    fast: FastAccess,
    pub(crate) content: ContentOutcome,
    claims: Claims,
    history: Mutex<History>,
    /// False until the allocation is first mapped or divided, so that commands need not lock the
    /// history to check.
    has_had_obstacle: AtomicBool,
    pub(crate) context: Context,
    /// Identifies the allocation for the life of the process.
    pub(crate) id: u64,
    kept_parts: Mutex<KeptParts>,
    /// Whether the allocation may have bytes that nothing has written yet.
    pub(crate) is_uninitialised: AtomicBool,
}

/// One command's use of one allocation.
#[derive(Clone, Copy)]
pub(crate) struct Access<'a> {
    pub(crate) tracker: &'a Arc<AccessTracker>,
    pub(crate) mode: Mode,
}

/// The events that a command has to wait for.
pub(super) type Dependencies = SmallVec<[Arc<DriverEvent>; 2]>;

/// The commands that an allocation had at some moment.
#[derive(Default)]
pub(crate) struct LastUses(Option<(Arc<AccessTracker>, Dependencies)>);

impl LastUses {
    /// Whether the commands have all completed. This flushes them, so that they will.
    pub(crate) fn have_completed(&self) -> bool {
        let Some((_, events)) = &self.0 else { return true };
        events.iter().all(|event| event.flush().is_ok() && event.has_ended().unwrap_or(false))
    }

    /// Waits for the commands. A failed command is no error here, because its failure concerns only
    /// the previous buffer.
    pub(crate) fn wait(&self) -> Result<()> {
        let Some((tracker, events)) = &self.0 else { return Ok(()) };
        events.iter().try_for_each(|event| match event.wait() {
            Err(error) if error.is_failed_command() => tracker.wait_until_unused(),
            waited => waited,
        })
    }
}

impl AccessTracker {
    pub(crate) fn new(context: &Context) -> Arc<Self> {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Arc::new(Self {
            fast: FastAccess::none(),
            content: ContentOutcome::clear(),
            claims: Claims::none(),
            history: Mutex::default(),
            has_had_obstacle: AtomicBool::new(false),
            context: context.clone(),
            id: NEXT.fetch_add(1, Ordering::Relaxed),
            kept_parts: Mutex::default(),
            is_uninitialised: AtomicBool::new(false),
        })
    }

    #[inline]
    pub(crate) fn read(self: &Arc<Self>) -> Access<'_> {
        Access { tracker: self, mode: Mode::Read }
    }

    /// Only a caller that has the allocation to itself may write.
    #[inline]
    pub(crate) fn write(self: &Arc<Self>) -> Access<'_> {
        Access { tracker: self, mode: Mode::Write }
    }

    /// An error if the allocation is still mapped, or divided into sub-buffers.
    #[inline]
    pub(crate) fn check_available(&self) -> Result<()> {
        if !self.has_had_obstacle.load(Ordering::Acquire) {
            return Ok(());
        }
        lock(&self.history).obstacle().map_or(Ok(()), |by| Err(ErrorKind::InUse { by }.into()))
    }

    /// Makes every command on the allocation an error while it is mapped.
    pub(crate) fn set_mapped(&self, is_mapped: bool) {
        self.with_obstacle().is_mapped = is_mapped;
    }

    /// Notes that a command buffer knows the allocation by its [`id`](Self::id), which must then
    /// never come to mean another buffer.
    #[cfg_attr(not(feature = "beta"), allow(dead_code))]
    pub(crate) fn note_recording(&self) {
        lock(&self.history).is_recorded = true;
    }

    pub(crate) fn is_recorded(&self) -> bool {
        lock(&self.history).is_recorded
    }

    pub(crate) fn kept_parts(&self) -> MutexGuard<'_, KeptParts> {
        lock(&self.kept_parts)
    }

    /// Waits until no command uses the allocation, which the caller has to itself.
    pub(crate) fn wait_until_unused(self: &Arc<Self>) -> Result<()> {
        held::wait_for_release(self)?;
        self.finish_all_queues().map(|()| self.forget_commands())
    }

    /// Clears the history, for a caller that has the allocation to itself and knows it to be unused.
    pub(crate) fn forget_commands(&self) {
        let mut history = self.without_fast_access();
        history.writers.clear();
        history.readers.clear();
        history.queues.clear();
        history.has_had_shared_write = false;
    }

    /// The commands so far, none of which is held, for a caller that has the allocation to itself.
    /// Unlike [`wait_until_unused`](Self::wait_until_unused), a wait for these does not include
    /// what their queues are given later.
    pub(crate) fn last_uses(self: &Arc<Self>) -> Result<LastUses> {
        let mut events = Dependencies::new();
        self.check_available()?;
        if self.claims.any() {
            return Err(ErrorKind::InUse { by: "a command that waits for a user event" }.into());
        }
        self.write().add_dependencies(None, &mut events)?;
        Ok(LastUses(Some((self.clone(), events))))
    }

    /// Whether the next command of `queue` is sure to run after every command that has used the
    /// allocation, even if some of those fail.
    pub(crate) fn is_only_in_use_on(&self, queue: &QueueHandle) -> bool {
        let is_safe = |user: &Arc<QueueHandle>| {
            user.is_idle() || user.id == queue.id && queue.is_strictly_ordered()
        };
        !self.claims.any() && lock(&self.history).queues.iter().all(is_safe)
    }

    /// Counts `bytes` of dropped memory against the queues that may still be using the allocation.
    /// This waits if the backlog of one of those queues is too large.
    pub(crate) fn add_to_backlog(&self, bytes: impl FnOnce() -> usize) {
        let busy = self.busy_queues(|_, _| true);
        let bytes = if busy.is_empty() { 0 } else { bytes() };
        busy.iter().for_each(|queue| _ = queue.add_to_backlog(bytes));
    }

    /// Calls `action` once every command that uses the allocation has reached the driver, or has been
    /// cancelled. That is the time to release an object which the driver keeps alive for its commands.
    pub(crate) fn after_submission(self: &Arc<Self>, action: impl FnOnce() + Send + 'static) {
        held::after_release(self, action);
    }

    /// Calls `release` once no command uses the allocation. That suits an object which the driver
    /// frees at once. If the driver refuses to wait, `object` leaks.
    pub(crate) fn release_when_unused(
        self: &Arc<Self>,
        object: &'static str,
        release: impl FnOnce() -> Result<()> + Send + 'static,
    ) {
        let tracker = self.clone();
        self.after_submission(move || {
            if let Err(error) = retry(|| tracker.finish_all_queues()).and_then(|()| release()) {
                log::warn!("{object} has leaked: {error}");
            }
        });
    }

    /// A tracker for each of `count` sub-buffers, whose commands are not ordered among themselves.
    /// The whole is unavailable until each has been [joined](Self::join) again.
    #[inline]
    pub(crate) fn divide(self: &Arc<Self>, count: usize) -> Result<Vec<Arc<Self>>> {
        self.check_available()?;
        self.with_obstacle().live_parts = count;
        let parts: Vec<_> = (0..count).map(|_| Self::new(&self.context)).collect();
        let is_settled = !self.claims.any();
        parts.iter().for_each(|part| part.follow(self));
        // Each part returns its copy of the history when it is joined, or a write that follows all
        // of it. Keeping the original too would make the history grow in a loop over sub-buffers.
        if is_settled && count > 0 {
            let mut history = lock(&self.history);
            history.writers.clear();
            history.readers.clear();
        }
        Ok(parts)
    }

    /// Takes over the commands of a sub-buffer that has been dropped.
    pub(crate) fn join(self: &Arc<Self>, part: &Arc<Self>) {
        self.follow(part);
        let kept = mem::take(&mut *part.kept_parts());
        self.kept_parts().take_over(kept);
        let is_mapped = lock(&part.history).is_mapped;
        let mut history = lock(&self.history);
        history.is_mapped |= is_mapped;
        history.live_parts -= 1;
    }

    /// Orders later commands as if those of `earlier` had used this allocation.
    fn follow(self: &Arc<Self>, earlier: &Arc<Self>) {
        self.content.add(earlier.content.get());
        let (to, from) = (self.clone(), earlier.clone());
        let copy = move || {
            to.copy_history(&from);
            Ok(None)
        };
        if !earlier.claims.any() {
            return drop(copy());
        }
        // Held commands enter the history only when they are released, so it is copied twice: after
        // the held writes, and after the held reads. A read of `self` waits for the first copy, and
        // a write for both.
        let mut list = HoldList::lock();
        for (there, here) in [(Claim::SHARED, Claim::FENCE), (Claim::LAST, Claim::SHARED)] {
            let claims = vec![(earlier.clone() as _, there), (self.clone() as _, here)];
            list.hold(claims, &[], Action::brief(copy.clone()));
        }
    }

    fn copy_history(&self, from: &Self) {
        let from = lock(&from.history);
        let (writers, readers, queues) =
            (from.writers.clone(), from.readers.clone(), from.queues.clone());
        drop(from);
        let history = &mut *self.without_fast_access();
        for (ends, others) in [(&mut history.writers, writers), (&mut history.readers, readers)] {
            ends.merge(&others);
            ends.prune();
        }
        queues.iter().for_each(|queue| history.add_queue(queue));
    }

    /// Waits for every queue that may be using the allocation.
    pub(super) fn finish_all_queues(&self) -> Result<()> {
        self.busy_queues(|_, _| true).iter().try_for_each(|queue| queue.finish())
    }

    fn busy_queues(
        &self,
        is_wanted: impl Fn(&History, &QueueHandle) -> bool,
    ) -> Vec<Arc<QueueHandle>> {
        let history = lock(&self.history);
        let mut busy = Vec::new();
        for queue in &history.queues {
            if !queue.is_idle() && is_wanted(&history, queue) {
                busy.push(queue.clone());
            }
        }
        busy
    }

    fn with_obstacle(&self) -> MutexGuard<'_, History> {
        self.has_had_obstacle.store(true, Ordering::Release);
        self.without_fast_access()
    }

    fn without_fast_access(&self) -> MutexGuard<'_, History> {
        let history = lock(&self.history);
        self.fast.revoke();
        history
    }
}

/// Without a cover, PoCL 7 makes sub-buffers of its own, which must not outlive the buffer. Waiting
/// for the commands is the best available sign that it has released them.
impl Drop for AccessTracker {
    fn drop(&mut self) {
        let has_gaps = |kept: MutexGuard<'_, KeptParts>| kept.any() && kept.cover.is_none();
        if self.context.quirks().fills_gaps_with_sub_buffers && has_gaps(self.kept_parts()) {
            _ = retry(|| self.finish_all_queues());
        }
    }
}

impl Claimable for AccessTracker {
    fn claims(&self) -> &Claims {
        &self.claims
    }
}

impl Access<'_> {
    /// Whether a command of `queue` has nothing to wait for, and is already recorded.
    #[inline]
    pub(super) fn is_fast(self, queue: &QueueHandle) -> bool {
        // The order matters: a held command changes the fast access before it gives up its claim.
        !self.tracker.claims.any() && self.tracker.fast.allows(queue.id, self.mode)
    }

    pub(super) fn claim(self) -> Claim {
        if self.mode == Mode::Read { Claim::SHARED } else { Claim::EXCLUSIVE }
    }

    /// Finishes each queue that a blocking command of `own` would follow only by queue order, if a
    /// failure could break that order. The command would have waited as long anyway.
    pub(super) fn finish_unreliable_queues(self, own: &QueueHandle) -> Result<()> {
        if own.is_strictly_ordered() && self.is_fast(own) {
            return Ok(());
        }
        let unreliable = self.tracker.busy_queues(|history, queue| {
            let is_tail = |end: &End| matches!(end, End::Tail(other) if other.id == queue.id);
            let is_followed = queue.id == own.id || history.writers.iter().any(is_tail);
            queue.is_in_order() && !queue.is_strictly_ordered() && is_followed
        });
        unreliable.iter().try_for_each(|queue| queue.finish())
    }

    /// Adds to `wait_list` what the next command of `queue`, or the host, has to wait for. Returns
    /// whether the allocation has last been used elsewhere.
    pub(super) fn add_dependencies(
        self,
        queue: Option<&QueueHandle>,
        wait_list: &mut Dependencies,
    ) -> Result<bool> {
        let history = lock(&self.tracker.history);
        let readers = (self.mode != Mode::Read).then(|| history.readers.iter());
        let conflicts = history.writers.iter().chain(readers.into_iter().flatten());
        // A driver whose waits report failures fails all of a context's commands together, so the
        // status of its events need not be read.
        let is_worth_asking = queue.is_none_or(|own| !own.command().quirks.waits_report_failures);
        let (mut elsewhere, mut is_used_elsewhere) = (SmallVec::<[End; 2]>::new(), false);
        for end in conflicts.filter(|end| !queue.is_some_and(|own| end.is_ahead_on(own))) {
            is_used_elsewhere = true;
            match end {
                End::Event(event)
                    if wait_list.last().is_some_and(|last| Arc::ptr_eq(last, event)) => {}
                End::Event(event) if !is_worth_asking && !event.is_queue_idle() => {
                    wait_list.push(event.clone())
                }
                _ => elsewhere.push(end.clone()),
            }
        }
        if is_used_elsewhere {
            self.tracker.fast.revoke();
        }
        drop(history);

        let (first, mut has_changed) = (wait_list.len(), false);
        for end in &elsewhere {
            let is_pending = match end {
                End::Tail(other) => !other.is_idle(),
                End::Event(event) if event.is_queue_idle() => false,
                End::Event(event) => match event.has_ended_on_device() {
                    Ok(has_ended) => !has_ended,
                    // A command can fail before the commands that it follows have ended.
                    Err(error) if error.is_failed_command() => {
                        self.tracker.finish_all_queues().map(|()| false)?
                    }
                    Err(refusal) => return Err(refusal),
                },
            };
            has_changed |= !is_pending || matches!(end, End::Tail(_));
            match end {
                End::Tail(other) if is_pending => wait_list.push(DriverEvent::marker(other)?),
                End::Event(event) if is_pending => wait_list.push(event.clone()),
                _ => {}
            }
        }
        if self.mode == Mode::Read && has_changed {
            self.narrow_writers(&elsewhere, &wait_list[first..]);
        }
        Ok(is_used_elsewhere)
    }

    /// Replaces the writers that a read has `seen` with the events that are still `pending`, so
    /// that later reads wait for the same point and not for what the writers' queues do next.
    fn narrow_writers(self, seen: &[End], pending: &[Arc<DriverEvent>]) {
        let History { writers, readers, has_had_shared_write, .. } =
            &mut *self.tracker.without_fast_access();
        if *has_had_shared_write && seen.iter().any(|end| matches!(end, End::Tail(_))) {
            return;
        }
        let mut addresses = SmallVec::<[_; 2]>::with_capacity(seen.len());
        for end in seen {
            addresses.push(end.address());
        }
        addresses.sort_unstable();
        let mut is_changed = false;
        writers.remove(|end| {
            let is_seen = addresses.binary_search(&end.address()).is_ok();
            // The tail also stands for reads that have taken the fast path, or are taking it now.
            if is_seen && let End::Tail(_) = end {
                readers.add(end.clone());
            }
            is_changed |= is_seen;
            is_seen
        });
        // If nothing has changed, another thread's read has already replaced the writers.
        if is_changed {
            pending.iter().for_each(|event| _ = writers.add(End::Event(event.clone())));
        }
    }

    /// Records a command that the driver has taken after `dependencies`, which are sorted by
    /// [`DriverEvent::sort_key`]. A command without an event is recorded as its queue's tail.
    pub(super) fn record(
        self,
        queue: &Arc<QueueHandle>,
        event: Option<&Arc<DriverEvent>>,
        dependencies: &[Arc<DriverEvent>],
    ) {
        let (fast, history) = (&self.tracker.fast, &mut *lock(&self.tracker.history));
        history.add_queue(queue);
        let end = event.cloned().map_or_else(|| End::Tail(queue.clone()), End::Event);
        let ends = match self.mode {
            Mode::Read => &mut history.readers,
            // Another thread may have recorded a command since this one read the history, so only
            // the commands in `dependencies` can be removed.
            Mode::SharedWrite => {
                let is_followed = |end: &End| {
                    let End::Event(earlier) = end else { return false };
                    let key = earlier.sort_key();
                    dependencies.binary_search_by_key(&key, |event| event.sort_key()).is_ok()
                };
                fast.revoke();
                history.has_had_shared_write = true;
                history.readers.remove(is_followed);
                history.writers.remove(is_followed);
                &mut history.writers
            }
            Mode::Write => {
                fast.revoke();
                history.readers.clear();
                history.writers.clear();
                &mut history.writers
            }
        };
        ends.prune();
        if ends.add(end) && history.obstacle().is_none() && !fast.allows(queue.id, self.mode) {
            fast.grant(queue.id, self.mode, history.has_had_shared_write);
        }
    }
}
