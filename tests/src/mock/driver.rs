//! What a test can ask of one platform's driver, and have it get wrong.

use std::sync::{Condvar, Mutex, MutexGuard};
use std::time::Duration;

use cl_safe::{Device, Status};

use super::ledger::{Id, Ledger};

/// A platform's key that gives the lines of its [`Driver::audit`], for a shared library's user.
pub const AUDIT_KEY: u32 = 0x7FFF_0001;

/// A wait that takes longer has hung. Only a test that fails waits for this long.
pub(super) const PATIENCE: Duration = Duration::from_secs(30);

static DRIVERS: Mutex<Vec<&Driver>> = Mutex::new(Vec::new());

/// One platform's objects, commands and calls.
pub struct Driver {
    ledger: Mutex<Ledger>,
    /// Notified after each call.
    pub(super) changed: Condvar,
}

/// What a driver gets wrong from now on.
#[derive(Clone, Default)]
pub struct Faults {
    /// Lets this many calls pass, and fails the next. A release that fails still releases.
    pub calls_before_failure: Option<usize>,
    /// How many more calls fail right after that one.
    pub further_failures: usize,
    /// Functions that fail every time.
    pub failing_calls: Vec<(&'static str, Status)>,
    /// Devices that take commands, and fail each when it would run.
    pub failing_devices: Vec<Device>,
    /// Keeps every callback back, until faults without this one are played.
    pub late_callbacks: bool,
    /// A blocking call succeeds even if its command has failed, as in AMD's driver and Rusticl.
    pub silent_blocking_calls: bool,
    /// Queues commands, and leaves their events unwritten.
    pub no_events: bool,
    /// The pitches that a map of an image claims.
    pub map_pitches: Option<[usize; 2]>,
    /// Maps to an odd address.
    pub misaligned_maps: bool,
    /// An argument that has been an SVM pointer takes no memory object, as in NVIDIA's driver.
    pub pointer_arguments_stick: bool,
}

/// The bytes of the transfers between memory objects and the host that have been queued.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    /// To or from a mapped `CL_MEM_ALLOC_HOST_PTR` buffer.
    pub pinned: usize,
    /// To or from any other memory.
    pub pageable: usize,
}

impl Faults {
    /// Only this function fails, every time.
    pub fn failing(function: &'static str, status: Status) -> Self {
        Self { failing_calls: vec![(function, status)], ..Self::default() }
    }
}

impl Driver {
    pub(super) fn new() -> &'static Self {
        let mut all = DRIVERS.lock().unwrap();
        let ledger = Mutex::new(Ledger::new(all.len()));
        all.push(Box::leak(Box::new(Self { ledger, changed: Condvar::new() })));
        all[all.len() - 1]
    }

    pub(super) fn owning(id: Id) -> Option<&'static Self> {
        DRIVERS.lock().unwrap().get(id.ledger()?).copied()
    }

    /// Replaces its faults.
    pub fn play(&self, faults: Faults) {
        let mut ledger = self.lock();
        let _dropped_unlocked = std::mem::replace(&mut ledger.faults, faults);
        self.leave(ledger);
    }

    /// Takes the name of the first function that [`Faults::calls_before_failure`] has failed, if any.
    pub fn failed_call(&self) -> Option<&'static str> {
        self.lock().failed.take()
    }

    /// How often `function` has been called.
    pub fn count(&self, function: &str) -> usize {
        self.lock().counts.get(function).copied().unwrap_or(0)
    }

    /// What `action` gives, and the functions that are called meanwhile, by name and each once.
    pub fn calls_in<R>(&self, action: impl FnOnce() -> R) -> (R, Vec<&'static str>) {
        let before = self.lock().counts.clone();
        let result = action();
        let mut after = self.lock().counts.clone();
        after.retain(|name, count| before.get(name) != Some(count));
        (result, after.into_keys().collect())
    }

    /// The references that the program has to an object.
    pub fn references<T>(&self, handle: *mut T) -> usize {
        self.lock().entries.get(&Id(handle.addr())).map_or(0, |entry| entry.references)
    }

    /// The commands that have not ended.
    pub fn pending(&self) -> usize {
        self.lock().pending.len()
    }

    /// The bytes that memory objects take up on `device`.
    pub fn memory_in_use(&self, device: &Device) -> usize {
        self.lock().memory_in_use(device.as_raw().addr())
    }

    /// What has been transferred so far.
    pub fn traffic(&self) -> Traffic {
        self.lock().traffic
    }

    /// Runs every command that can run, and takes the breaches of OpenCL's rules so far.
    pub fn violations(&self) -> Vec<String> {
        let mut ledger = self.lock();
        ledger.run_all();
        let violations = std::mem::take(&mut ledger.violations);
        self.leave(ledger);
        violations
    }

    /// The [violations](Self::violations), and the objects that stay. Other threads get time to
    /// release theirs.
    pub fn audit(&self) -> Vec<String> {
        let mut found = self.violations();
        let is_busy = |ledger: &mut Ledger| !ledger.entries.is_empty() && found.is_empty();
        let (mut ledger, _) =
            self.changed.wait_timeout_while(self.lock(), PATIENCE, is_busy).unwrap();
        found.append(&mut ledger.violations);
        let leaked = ledger.entries.values().filter(|entry| entry.references > 0);
        found.extend(leaked.map(|entry| format!("what {} made has leaked", entry.origin)));
        found
    }

    /// Panics unless the [audit](Self::audit) finds nothing.
    #[track_caller]
    pub fn assert_clean(&self) {
        assert_eq!(self.audit(), [""; 0]);
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap()
    }

    /// Unlocks, then makes the callbacks that are due.
    pub(super) fn leave(&self, mut ledger: MutexGuard<'_, Ledger>) {
        let is_late = ledger.faults.late_callbacks;
        let due = if is_late { Vec::new() } else { std::mem::take(&mut ledger.due) };
        drop(ledger);
        self.changed.notify_all();
        due.into_iter().for_each(|callback| callback());
    }
}
