//! One call into the driver: counted, perhaps failed, and with each of its handles checked.

use std::any::Any;
use std::ops::{Deref, DerefMut};
use std::sync::MutexGuard;

use cl_safe::{Status, Version};

use super::driver::PATIENCE;
use super::ledger::{Entry, Id, Ledger, Outcome};
use super::{Answer, Driver, Object};

/// The core functions that are null slots in a driver older than each version.
const SINCE: [(Version, &[&str]); 4] = [
    (
        Version::new(1, 2, 0),
        &[
            "clCreateImage",
            "clCompileProgram",
            "clLinkProgram",
            "clGetKernelArgInfo",
            "clEnqueueFillBuffer",
            "clEnqueueFillImage",
            "clEnqueueMigrateMemObjects",
            "clEnqueueMarkerWithWaitList",
            "clEnqueueBarrierWithWaitList",
            "clRetainDevice",
            "clUnloadPlatformCompiler",
        ],
    ),
    (
        Version::new(2, 0, 0),
        &[
            "clCreateCommandQueueWithProperties",
            "clCreateSamplerWithProperties",
            "clCreatePipe",
            "clSVMAlloc",
        ],
    ),
    (Version::new(2, 1, 0), &["clCreateProgramWithIL", "clEnqueueSVMMigrateMem"]),
    (Version::new(3, 0, 0), &["clCreateBufferWithProperties", "clSetContextDestructorCallback"]),
];

/// The argument that leads to a call's driver.
pub(super) trait Owner {
    fn owner(self) -> Option<&'static Driver>;
}

impl Owner for Id {
    fn owner(self) -> Option<&'static Driver> {
        Driver::owning(self)
    }
}

impl Owner for &Object {
    fn owner(self) -> Option<&'static Driver> {
        Some(self.driver())
    }
}

pub(super) struct Call {
    driver: &'static Driver,
    /// `None` only while it waits.
    ledger: Option<MutexGuard<'static, Ledger>>,
    pub(super) name: &'static str,
    /// The objects that it has been given so far, which are of one context.
    pub(super) used: Vec<Id>,
    pub(super) context: Option<Id>,
}

pub(super) fn enter<T>(
    owner: impl Owner,
    name: &'static str,
    body: impl FnOnce(&mut Call) -> Outcome<T>,
) -> Outcome<T> {
    let driver = owner.owner().expect("a loader would crash on this handle");
    let mut call = Call { driver, ledger: Some(driver.lock()), name, used: vec![], context: None };
    let releases =
        || name.starts_with("clRelease") || ["clSVMFree", "clMemFreeINTEL"].contains(&name);
    let outcome = match call.begin() {
        Ok(()) => body(&mut call),
        Err(status) if releases() => body(&mut call).and(Err(status)),
        Err(status) => Err(status),
    };
    driver.leave(call.ledger.take().expect("it does not wait"));
    outcome
}

impl Call {
    fn begin(&mut self) -> Outcome {
        let (name, version) = (self.name, self.version);
        *self.counts.entry(name).or_default() += 1;
        let is_newer = |(since, names): &(_, &[_])| version < Some(*since) && names.contains(&name);
        self.check(version.is_none() || !SINCE.iter().any(is_newer), "a null slot")?;
        let left = self.faults.calls_before_failure;
        self.faults.calls_before_failure = left.and_then(|left| left.checked_sub(1));
        if left == Some(0) {
            self.failed.get_or_insert(name);
            if let Some(further) = self.faults.further_failures.checked_sub(1) {
                (self.faults.calls_before_failure, self.faults.further_failures) =
                    (Some(0), further);
            }
            return Err(Status::OUT_OF_RESOURCES);
        }
        self.faults
            .failing_calls
            .iter()
            .find(|(function, _)| *function == name)
            .map_or(Ok(()), |(_, status)| Err(*status))
    }

    /// Notes a violation unless the call keeps to a rule.
    pub(super) fn check(&mut self, is_kept: bool, breach: &str) -> Outcome {
        let name = self.name;
        if is_kept { Ok(()) } else { Err(self.violate(name, breach)) }
    }

    /// Checks that the program has a reference to `id`, and that it is of the call's context.
    pub(super) fn take(&mut self, id: Id) -> Outcome<&mut Entry> {
        let context =
            self.entries.get(&id).filter(|entry| entry.references > 0).map(|entry| entry.context);
        let is_own = id.owner().is_some_and(|owner| std::ptr::eq(owner, self.driver));
        self.check(is_own, "a handle that is not this driver's")?;
        self.check(context.is_some(), "a handle that has been released")?;
        self.context = self.context.or(context);
        self.check(self.context == context, "an object of another context")?;
        self.used.push(id);
        Ok(self.entry(id))
    }

    /// Like [`take`](Self::take), for an object that has to be a `T`.
    pub(super) fn get<T: Any>(&mut self, id: Id) -> Outcome<&mut T> {
        let is_right = self.take(id)?.data.is::<T>();
        self.check(is_right, "a handle of another kind")?;
        Ok(self.data(id))
    }

    /// A new object, which keeps alive those that the call has been given.
    pub(super) fn create(
        &mut self,
        data: impl Any,
        answers: impl IntoIterator<Item = (u32, Answer)>,
    ) -> Id {
        let entry = Entry {
            origin: self.name,
            context: self.context.unwrap_or_default(),
            references: 1,
            holders: Some(0),
            holds: self.used.clone(),
            answers: answers.into_iter().collect(),
            on_destroy: Vec::new(),
            data: Box::new(data),
        };
        self.insert(entry)
    }

    /// Has `id` destroyed with the program's last reference, whatever still uses it.
    pub(super) fn unheld(&mut self, id: Id) -> Id {
        self.entry(id).holders = None;
        id
    }

    pub(super) fn answer(&mut self, id: Id, key: u32) -> Outcome<Answer> {
        let found = self.take(id)?.answers.iter().find(|(known, _)| *known == key);
        found.map(|(_, answer)| answer.clone()).ok_or(Status::INVALID_VALUE)
    }

    /// Runs what `event` needs, and waits for other threads where that is a user event.
    pub(super) fn wait(&mut self, event: Id) {
        let ledger = self.ledger.take().expect("it does not wait");
        let (ledger, waited) = self
            .driver
            .changed
            .wait_timeout_while(ledger, PATIENCE, |ledger| !ledger.advance(event))
            .unwrap();
        self.ledger = Some(ledger);
        if let Err(status) = self.check(!waited.timed_out(), "a wait without end") {
            self.end(event, status.raw());
        }
    }
}

impl Deref for Call {
    type Target = Ledger;

    fn deref(&self) -> &Ledger {
        self.ledger.as_ref().expect("it does not wait")
    }
}

impl DerefMut for Call {
    fn deref_mut(&mut self) -> &mut Ledger {
        self.ledger.as_mut().expect("it does not wait")
    }
}
