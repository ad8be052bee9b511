//! Events as futures.

use std::mem;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{self, Poll, Waker};

use super::Event;
use crate::Result;
use crate::panics::lock;

#[derive(Default)]
pub(super) struct Awaited {
    wakers: Vec<Waker>,
    outcome: Option<Result<()>>,
}

/// Completes when the command does, or fails. Polling never blocks.
impl Future for Event {
    type Output = Result<()>;

    fn poll(self: Pin<&mut Self>, context: &mut task::Context<'_>) -> Poll<Result<()>> {
        let waker = context.waker().clone();
        let mut awaited = lock(&self.0.awaited);
        if let Some(outcome) = &awaited.outcome {
            return Poll::Ready(outcome.clone());
        }
        let is_watched = !awaited.wakers.is_empty();
        if !awaited.wakers.iter().any(|known| known.will_wake(&waker)) {
            awaited.wakers.push(waker);
        }
        drop(awaited);
        if is_watched {
            return Poll::Pending;
        }

        let weak = Arc::downgrade(&self.0);
        let end = move |outcome| weak.upgrade().map_or((), |it| Event(it).wake(outcome));
        // Where calls take turns, even a question can block.
        let at_once = (!self.context().quirks().takes_turns).then(|| self.outcome()).flatten();
        match at_once.or_else(|| self.watch(end).err().map(Err)) {
            Some(outcome) => {
                self.clone().wake(outcome.clone());
                Poll::Ready(outcome)
            }
            None => Poll::Pending,
        }
    }
}

impl Event {
    fn wake(self, outcome: Result<()>) {
        let mut awaited = lock(&self.0.awaited);
        awaited.outcome = Some(outcome);
        let wakers = mem::take(&mut awaited.wakers);
        drop(awaited);
        // The task may end the process, which must not find this thread releasing a context.
        drop(self);
        wakers.into_iter().for_each(Waker::wake);
    }
}
