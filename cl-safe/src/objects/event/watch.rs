//! Notices that events have ended by polling their status.
//!
//! The drivers' own callbacks are not good enough: NVIDIA's come 20 ms late, and PoCL's never come
//! after a failure.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use super::{Event, State};
use crate::foundation::callback;
use crate::foundation::error::Result;
use crate::foundation::map::Map;
use crate::foundation::panics::{contain_panic, lock};

/// The pause between polls is a fraction of the time for which the newest event has been watched,
/// within these bounds.
const SHORTEST_PAUSE: Duration = Duration::from_micros(10);
const LONGEST_PAUSE: Duration = Duration::from_millis(1);
const PAUSES_PER_AGE: u32 = 64;

/// The watching thread of each platform, which starts at first use and sleeps while it has no
/// event. Platforms do not share a thread, so a driver that blocks cannot delay another driver's
/// events.
static WATCHERS: Mutex<Map<usize, Sender<Watch>>> = Mutex::new(Map::new());

struct Watch {
    event: Weak<State>,
    /// Returns a result once the event has reached the state that is waited for.
    poll: fn(&Event) -> Option<Result<()>>,
    then: Box<dyn FnOnce(Result<()>) + Send>,
}

impl Event {
    /// Calls `then`, which must be brief, when the command ends, unless the event is dropped first.
    pub(crate) fn watch(&self, then: impl FnOnce(Result<()>) + Send + 'static) -> Result<()> {
        self.watch_until(Self::poll_end, Box::new(then))
    }

    /// Like [`watch`](Self::watch), but as soon as the command is no longer held.
    pub(super) fn watch_release(
        &self,
        then: impl FnOnce(Result<()>) + Send + 'static,
    ) -> Result<()> {
        self.watch_until(|event| (!event.handle().is_undecided()).then_some(Ok(())), Box::new(then))
    }

    #[inline]
    fn watch_until(
        &self,
        poll: fn(&Self) -> Option<Result<()>>,
        then: Box<dyn FnOnce(Result<()>) + Send>,
    ) -> Result<()> {
        let (mut watchers, platform) = (lock(&WATCHERS), self.context().platform().as_raw().addr());
        if watchers.get(platform).is_none() {
            let (inbox, arrivals) = mpsc::channel();
            callback::spawn("cl-events", move || run(&arrivals))?;
            watchers.insert(platform, inbox);
        }
        let watch = Watch { event: Arc::downgrade(&self.state), poll, then };
        _ = watchers.get(platform).map(|inbox| inbox.send(watch));
        Ok(())
    }
}

#[inline]
fn run(arrivals: &Receiver<Watch>) {
    let mut watched = Vec::new();
    let (mut youngest, mut pause) = (Instant::now(), Duration::MAX);
    loop {
        let first = match arrivals.recv_timeout(pause) {
            Err(RecvTimeoutError::Disconnected) => return,
            first => first.ok(),
        };
        // Each round accepts as many new events as are already watched, which keeps the total time
        // of the rounds linear.
        let most = watched.len().max(1024);
        for watch in first.into_iter().chain(arrivals.try_iter().take(most)) {
            watched.push(watch);
            youngest = Instant::now();
        }
        let round = Instant::now();
        watched = watched.into_iter().filter_map(Watch::poll).collect();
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
    /// Polls the event, and returns the watch if it has to continue.
    #[inline]
    fn poll(self) -> Option<Self> {
        let Some(outcome) = (self.poll)(&Event::from_state(self.event.upgrade()?)) else {
            return Some(self);
        };
        contain_panic(|| (self.then)(outcome));
        None
    }
}
