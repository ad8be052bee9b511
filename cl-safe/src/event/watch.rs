//! Notices the end of events by asking for their status.
//!
//! Drivers' own callbacks will not do: NVIDIA's come 20 ms late, and PoCL's never after a failure.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use super::{Event, Inner};
use crate::panics::{contain_panic, lock};
use crate::{Result, callback};

/// Between these, the pause is a share of the time that the youngest event has been watched for.
const SHORTEST_PAUSE: Duration = Duration::from_micros(10);
const LONGEST_PAUSE: Duration = Duration::from_millis(1);
const PAUSES_PER_AGE: u32 = 64;

/// A platform's watching thread, which starts at first use and sleeps while it has no event.
#[derive(Default)]
pub(crate) struct Watcher(Mutex<Option<Sender<Watch>>>);

struct Watch {
    event: Weak<Inner>,
    then: Box<dyn FnOnce(Result<()>) + Send>,
}

impl Event {
    /// Calls `then`, which must be brief, when the command ends, unless the event is dropped first.
    pub(crate) fn watch(&self, then: impl FnOnce(Result<()>) + Send + 'static) -> Result<()> {
        let mut thread = lock(&self.context().platform().watcher().0);
        let inbox = match &mut *thread {
            Some(inbox) => inbox,
            None => {
                let (inbox, arrivals) = mpsc::channel();
                callback::spawn("cl-events", move || run(&arrivals))?;
                thread.insert(inbox)
            }
        };
        _ = inbox.send(Watch { event: Arc::downgrade(&self.0), then: Box::new(then) });
        Ok(())
    }

    /// What [`wait`](Self::wait) gives, if it would give it at once.
    pub(super) fn outcome(&self) -> Option<Result<()>> {
        match self.is_said_complete() {
            Ok(false) => None,
            Ok(true) => Some(self.wait()),
            Err(error) => Some(Err(error)),
        }
    }
}

fn run(arrivals: &Receiver<Watch>) {
    let mut watched = Vec::new();
    let (mut youngest, mut pause) = (Instant::now(), Duration::MAX);
    loop {
        let first = match arrivals.recv_timeout(pause) {
            Err(RecvTimeoutError::Disconnected) => return,
            first => first.ok(),
        };
        for watch in first.into_iter().chain(arrivals.try_iter().take(1024)) {
            let line = watch.event.upgrade().and_then(|event| event.line.clone());
            match line.map_or(Ok(()), |line| line.flush()) {
                Ok(()) => watched.push(watch),
                Err(error) => contain_panic(|| (watch.then)(Err(error))),
            }
            youngest = Instant::now();
        }
        let round = Instant::now();
        watched = watched.into_iter().filter_map(Watch::look).collect();
        pause = match watched.is_empty() {
            true => Duration::MAX,
            // However many events there are, half of the time is spent asleep.
            false => (youngest.elapsed() / PAUSES_PER_AGE)
                .clamp(SHORTEST_PAUSE, LONGEST_PAUSE)
                .max(round.elapsed()),
        };
    }
}

impl Watch {
    /// Gives the watch back if it has to go on.
    fn look(self) -> Option<Self> {
        let Some(outcome) = Event(self.event.upgrade()?).outcome() else { return Some(self) };
        contain_panic(|| (self.then)(outcome));
        None
    }
}
