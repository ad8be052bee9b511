//! Events as futures.

use std::mem;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{self, Poll, Waker};

use super::{Event, State};
use crate::foundation::error::Result;
use crate::foundation::map::Map;
use crate::foundation::panics::{contain_panic, lock};

/// The tasks that await an event.
#[derive(Default)]
pub(super) struct Awaited {
    /// The waker of each clone that has been polled, and not dropped.
    wakers: Map<u64, Waker>,
    keys_given: u64,
    outcome: Option<Result<()>>,
}

/// The future is ready when the command has completed or failed. Polling never blocks.
impl Future for Event {
    type Output = Result<()>;

    #[inline]
    fn poll(mut self: Pin<&mut Self>, context: &mut task::Context<'_>) -> Poll<Result<()>> {
        // Wakers are cloned and dropped outside the lock, because both run the executor's code.
        let (waker, Self { state, waker_key }) = (context.waker().clone(), &mut *self);
        let mut awaited = lock(&state.awaited);
        if let Some(end) = awaited.outcome.clone() {
            drop(awaited);
            return Poll::Ready(self.conclude(end));
        }
        let is_watched = awaited.keys_given > 0;
        let key = *waker_key.get_or_insert_with(|| {
            awaited.keys_given += 1;
            awaited.keys_given
        });
        let replaced = awaited.wakers.insert(key, waker);
        drop((awaited, replaced));
        if is_watched {
            return Poll::Pending;
        }

        let weak = Arc::downgrade(&self.state);
        let end = move |outcome| weak.upgrade().map_or((), |state| wake_all(state, outcome));
        // On a driver whose calls are serialised, even a query can block.
        let at_once = (!self.context().quirks().takes_turns).then(|| self.poll_end()).flatten();
        match at_once.or_else(|| self.watch(end).err().map(Err)) {
            Some(outcome) => {
                wake_all(self.state.clone(), outcome.clone());
                Poll::Ready(self.conclude(outcome))
            }
            None => Poll::Pending,
        }
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        let _dropped_unlocked =
            self.waker_key.and_then(|key| lock(&self.state.awaited).wakers.remove(key));
    }
}

#[inline]
fn wake_all(state: Arc<State>, outcome: Result<()>) {
    let mut awaited = lock(&state.awaited);
    awaited.outcome = Some(outcome);
    let wakers = mem::take(&mut awaited.wakers);
    drop(awaited);
    // A woken task may end the process, which must not happen while this thread is releasing a
    // context.
    drop(state);
    for (_, waker) in wakers.into_entries() {
        contain_panic(|| waker.wake());
    }
}
