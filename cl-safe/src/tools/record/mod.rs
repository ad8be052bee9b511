//! Records when commands run.

#[cfg(feature = "chrome-trace")]
mod chrome;
mod timeline;

use std::collections::{HashMap, VecDeque};
use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::discovery::device::Device;
use crate::foundation::error::Result;
use crate::foundation::panics::lock;
use crate::objects::event::Event;
use crate::objects::queue::{Observer, QueueOptions};

pub use timeline::{Span, Timeline};

/// Each time that this many commands have been added, the recorder collects those that have ended.
const COMMANDS_PER_COLLECTION: usize = 256;

/// A profiler that collects the times of all the commands on some queues.
///
/// Pass the recorder to [`QueueOptions::record`] for each queue that you want to measure, run your
/// program, and then [`take`](Self::take) the [`Timeline`]. The times come from the device, so they
/// show how long each kernel and transfer ran rather than how long the host waited.
///
/// ```
/// use cl_safe::{Queue, QueueOptions, Recorder};
///
/// let recorder = Recorder::new();
/// let queue = Queue::best_with(QueueOptions::new().record(&recorder))?;
/// queue.download(&queue.zeros::<f32>(1 << 20)?)?;
///
/// let timeline = recorder.take()?;
/// println!("{timeline}"); // a table by kernel and kind of transfer
/// assert_eq!(timeline.spans().iter().map(|span| &*span.name).collect::<Vec<_>>(), ["fill", "read"]);
/// # Ok::<(), cl_safe::Error>(())
/// ```
#[derive(Clone)]
pub struct Recorder(Arc<Inner>);

struct Inner {
    began: Instant,
    state: Mutex<State>,
    /// A thread holds this lock while it has taken a command from `pending` but has not yet added
    /// its span.
    collecting: Mutex<()>,
}

#[derive(Default)]
struct State {
    queues: Vec<Device>,
    pending: VecDeque<PendingSpan>,
    spans: Vec<Span>,
    /// Each device's own time at the recorder's start, in nanoseconds.
    clocks: HashMap<Device, i128>,
}

struct PendingSpan {
    name: Box<str>,
    queue: usize,
    given: Instant,
    event: Event,
}

impl QueueOptions {
    /// Records every command of the queue in `recorder`. This also turns
    /// [`profiling`](Self::profiling) on.
    ///
    /// An [`upload`](crate::Queue::upload) may not appear in the recording, because the driver can
    /// copy the data while it creates the buffer, without a command.
    #[inline]
    pub fn record(self, recorder: &Recorder) -> Self {
        self.observed_by(Arc::new(recorder.clone()))
    }
}

impl Recorder {
    /// Creates a recorder, whose times count from now.
    #[expect(clippy::new_without_default, reason = "it reads the clock")]
    #[inline]
    pub fn new() -> Self {
        let (state, collecting) = Default::default();
        Self(Arc::new(Inner { began: Instant::now(), state, collecting }))
    }

    /// Waits for the commands that have been recorded so far, and returns those that completed. The
    /// recorder then forgets them.
    ///
    /// # Errors
    ///
    /// Returns [`Query`](crate::ErrorKind::Query) if the driver fails to report a command's times.
    /// A command that failed, or that the driver does not time, is left out and is not an error.
    #[inline]
    pub fn take(&self) -> Result<Timeline> {
        let _collecting = lock(&self.0.collecting);
        self.collect_spans(true)?;
        let mut state = lock(&self.0.state);
        let (spans, devices) = (std::mem::take(&mut state.spans), state.queues.clone());
        drop(state);
        Ok(Timeline::new(spans, devices.iter().map(Device::to_string).collect()))
    }

    /// Turns pending events into spans, so that the driver's events can be released.
    #[inline]
    fn collect_spans(&self, waits: bool) -> Result<()> {
        let oldest = || lock(&self.0.state).pending.pop_front();
        let count = lock(&self.0.state).pending.len();
        for command in std::iter::from_fn(oldest).take(count) {
            if !waits && !matches!(command.event.handle().outcome(), Ok(Some(_))) {
                lock(&self.0.state).pending.push_front(command);
                break;
            }
            let times = command.event.profiling();
            let read = |()| Ok([times.queued()?, times.start()?, times.end()?]);
            match command.event.handle().wait().and_then(read) {
                Ok(times) => lock(&self.0.state).add(&command, self.0.began, times),
                // The command was cancelled, or the driver refused it when it was released.
                Err(_) if command.event.handle().in_driver().is_err() => {}
                // Not every driver times a marker.
                Err(error) if error.is_failed_command() || error.is_unsupported() => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}

impl State {
    #[inline]
    fn add(&mut self, command: &PendingSpan, began: Instant, times: [u64; 3]) {
        let [queued, start, end] = times.map(i128::from);
        let Some(device) = self.queues.get(command.queue).filter(|_| end != 0) else { return };
        let queued_on_host = command.event.released_at().unwrap_or(command.given) - began;
        let first = queued - queued_on_host.as_nanos() as i128;
        let zero = *self.clocks.entry(device.clone()).or_insert(first);
        let time = |nanoseconds: i128| Duration::from_nanos(nanoseconds.try_into().unwrap_or(0));
        self.spans.push(Span {
            name: command.name.as_ref().into(),
            queue: command.queue,
            start: time(start - zero),
            duration: time(end - start),
        });
    }
}

impl Observer for Recorder {
    #[inline]
    fn add_queue(&self, device: &Device) -> usize {
        let queues = &mut lock(&self.0.state).queues;
        queues.push(device.clone());
        queues.len() - 1
    }

    #[inline]
    fn note_command(&self, queue: usize, name: &str, given: Instant, event: &Event) {
        let Inner { state, collecting, .. } = &*self.0;
        let command = PendingSpan { name: name.into(), queue, given, event: event.clone() };
        let mut state = lock(state);
        state.pending.push_back(command);
        let is_due = state.pending.len().is_multiple_of(COMMANDS_PER_COLLECTION);
        drop(state);
        if is_due
            && let Ok(_collecting) = collecting.try_lock()
            && let Err(error) = self.collect_spans(false)
        {
            log::warn!("a command was left out of a recording: {error}");
        }
    }
}

impl fmt::Debug for Recorder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recorder").finish_non_exhaustive()
    }
}
