//! One platform's objects, and who keeps each alive.

use std::any::Any;
use std::collections::BTreeMap;

use cl_safe::{Status, Version};

use super::schedule::Command;
use super::{Answer, Faults, Traffic};

pub(super) type Outcome<T = ()> = Result<T, Status>;
pub(super) type Callback = Box<dyn FnOnce()>;

/// The high bits of a handle say which ledger it is in.
const SERIAL_BITS: u32 = usize::BITS / 4 * 3;

/// A handle: a number that is never used again, so that a stale one is noticed and does no harm.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub(super) struct Id(pub(super) usize);

#[derive(Default)]
pub(super) struct Ledger {
    last: Id,
    pub(super) entries: BTreeMap<Id, Entry>,
    /// By their events, and so in the order that they were queued.
    pub(super) pending: BTreeMap<Id, Command>,
    pub(super) due: Vec<Callback>,
    pub(super) violations: Vec<String>,
    pub(super) counts: BTreeMap<&'static str, usize>,
    pub(super) traffic: Traffic,
    pub(super) faults: Faults,
    /// The call that `calls_before_failure` has run out at.
    pub(super) failed: Option<&'static str>,
    pub(super) version: Option<Version>,
}

// SAFETY: the ledger's `Rc`s are cloned and dropped only under its lock, and its pointers are to
// memory that OpenCL lets a driver use on any thread.
unsafe impl Send for Ledger {}

pub(super) struct Entry {
    /// The function that made it.
    pub(super) origin: &'static str,
    pub(super) context: Id,
    /// The program's.
    pub(super) references: usize,
    /// The objects and commands that keep it alive. `None` if they cannot, as with SVM.
    pub(super) holders: Option<usize>,
    pub(super) holds: Vec<Id>,
    pub(super) answers: Vec<(u32, Answer)>,
    pub(super) on_destroy: Vec<Callback>,
    pub(super) data: Box<dyn Any>,
}

impl Id {
    pub(super) const NULL: Self = Self(0);

    pub(super) fn ledger(self) -> Option<usize> {
        (self.0 >> SERIAL_BITS).checked_sub(1)
    }
}

impl From<Id> for Answer {
    fn from(id: Id) -> Self {
        id.0.into()
    }
}

impl Ledger {
    pub(super) fn new(index: usize) -> Self {
        Self { last: Id((index + 1) << SERIAL_BITS), ..Self::default() }
    }

    pub(super) fn insert(&mut self, entry: Entry) -> Id {
        self.last.0 += 1;
        self.hold(&entry.holds);
        self.entries.insert(self.last, entry);
        self.last
    }

    pub(super) fn entry(&mut self, id: Id) -> &mut Entry {
        self.entries.get_mut(&id).expect("it has been checked, or is held")
    }

    /// An object that is known to be a live `T`.
    pub(super) fn data<T: Any>(&mut self, id: Id) -> &mut T {
        self.entry(id).data.downcast_mut().expect("its kind has been checked")
    }

    pub(super) fn all<T: Any>(&self) -> impl Iterator<Item = (Id, &T)> {
        self.entries.iter().filter_map(|(id, entry)| Some((*id, entry.data.downcast_ref()?)))
    }

    pub(super) fn hold(&mut self, ids: &[Id]) {
        for id in ids {
            self.entries
                .entry(*id)
                .and_modify(|entry| entry.holders = entry.holders.map(|n| n + 1));
        }
    }

    pub(super) fn let_go(&mut self, ids: &[Id]) {
        for id in ids {
            self.entries
                .entry(*id)
                .and_modify(|entry| entry.holders = entry.holders.map(|n| n - 1));
            self.collect(*id);
        }
    }

    pub(super) fn release(&mut self, id: Id) {
        self.entry(id).references -= 1;
        self.collect(id);
    }

    fn collect(&mut self, id: Id) {
        if self
            .entries
            .get(&id)
            .is_some_and(|entry| entry.references + entry.holders.unwrap_or(0) == 0)
            && let Some(entry) = self.entries.remove(&id)
        {
            self.due.extend(entry.on_destroy.into_iter().rev());
            self.let_go(&entry.holds);
        }
    }

    /// Notes something that a real driver may crash on, and gives a status to refuse it with.
    pub(super) fn violate(&mut self, function: &str, what: &str) -> Status {
        self.violations.push(format!("{function}: {what}"));
        Status::INVALID_OPERATION
    }
}
