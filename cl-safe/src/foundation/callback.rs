//! Runs closures that a driver triggers, on a thread of this crate's.
//!
//! OpenCL leaves a blocking call inside a callback undefined, and safe code could make one.

use std::ffi::c_void;
use std::sync::Mutex;
use std::sync::mpsc::{self, Sender};
use std::thread;

use crate::foundation::error::{Error, Result};
use crate::foundation::panics::{contain_panic, lock};
use crate::foundation::registry::{Registry, Ticket};

type Closure = Box<dyn FnOnce(Result<()>) + Send>;
type Job = (Closure, Result<()>);

static CLOSURES: Registry<(Closure, Sender<Job>)> = Registry::new();

/// Stores `closure` until its ticket is passed to [`fire`]. `attach` arranges for that; if it
/// fails, the closure is dropped.
pub(crate) fn register(
    closure: impl FnOnce(Result<()>) + Send + 'static,
    attach: impl FnOnce(Ticket) -> Result<()>,
) -> Result<()> {
    let ticket = CLOSURES.insert((Box::new(closure), runner()?));
    attach(ticket).inspect_err(|_| drop(CLOSURES.take(ticket)))
}

/// Schedules the ticket's closure to run, unless it has already been scheduled.
#[inline]
pub(crate) fn fire(ticket: Ticket, outcome: Result<()>) {
    if let Some((closure, runner)) = CLOSURES.take(ticket) {
        _ = runner.send((closure, outcome));
    }
}

/// Schedules `closure` to run on the callback thread.
pub(crate) fn defer(closure: impl FnOnce() + Send + 'static) -> Result<()> {
    runner().map(|runner| _ = runner.send((Box::new(|_| closure()), Ok(()))))
}

/// The callback that a driver calls when it destroys an object.
pub(crate) extern "system" fn destroyed<H>(_: *mut H, user_data: *mut c_void) {
    fire(Ticket::of(user_data), Ok(()));
}

#[inline]
fn runner() -> Result<Sender<Job>> {
    static RUNNER: Mutex<Option<Sender<Job>>> = Mutex::new(None);
    let mut runner = lock(&RUNNER);
    if let Some(runner) = &*runner {
        return Ok(runner.clone());
    }
    let (sender, jobs) = mpsc::channel::<Job>();
    spawn("cl-callbacks", move || {
        jobs.into_iter().for_each(|(closure, outcome)| contain_panic(|| closure(outcome)));
    })?;
    Ok(runner.insert(sender).clone())
}

pub(crate) fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<()> {
    let started = thread::Builder::new().name(name.to_owned()).spawn(work);
    started.map(drop).map_err(|cause| Error::io("start a thread", cause))
}
