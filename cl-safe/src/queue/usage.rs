//! Remembers the commands that use an allocation, so that others, and the host, can wait for them.
//!
//! A launch's borrow ends before its kernel does, so `&mut` alone protects nothing. It does make
//! the calls here follow each other: only reads of one allocation are ever prepared together.

use std::collections::HashSet;
use std::mem;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use super::Line;
use crate::panics::lock;
use crate::{Context, ErrorKind, Event, Memory, Result};

/// Uses that have ended are looked for when there are this many more than twice those left.
const PRUNING_MARGIN: usize = 16;

pub(crate) struct Usage {
    /// A second reference to each sub-buffer whose last one must not be the driver's.
    pub(crate) kept_parts: Mutex<Vec<Memory>>,
    pub(crate) context: Context,
    /// No other allocation's, ever.
    #[allow(dead_code, reason = "only command buffers need it, which not every build has")]
    pub(crate) id: u64,
    /// The token of a line that can read with no more ado; plus one, if it can write too.
    current: AtomicUsize,
    state: Mutex<State>,
}

#[derive(Clone, Default)]
struct State {
    writers: Vec<End>,
    readers: Vec<End>,
    ends_after_pruning: usize,
    /// Every line since the host last waited. A command can fail before those ahead of it end.
    lines: Vec<Arc<Line>>,
    /// Those of its sub-buffers.
    parts: Vec<Arc<Usage>>,
    is_mapped: bool,
}

/// The point at which a use is over.
#[derive(Clone)]
enum End {
    Event(Event),
    /// Where an in-order line has got to when somebody asks. It costs a launch nothing.
    Tail(Arc<Line>),
}

/// One command's use of one allocation.
#[derive(Clone, Copy)]
pub(crate) struct Use<'a> {
    pub(crate) usage: &'a Usage,
    pub(crate) writes: bool,
}

impl Usage {
    pub(crate) fn new(context: &Context) -> Arc<Self> {
        Self::with_state(context, State::default())
    }

    fn with_state(context: &Context, state: State) -> Arc<Self> {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Arc::new(Self {
            kept_parts: Mutex::default(),
            context: context.clone(),
            id: NEXT.fetch_add(1, Ordering::Relaxed),
            current: AtomicUsize::new(0),
            state: Mutex::new(state),
        })
    }

    #[inline]
    pub(crate) fn read(&self) -> Use<'_> {
        Use { usage: self, writes: false }
    }

    /// Only for whoever has the allocation to itself.
    #[inline]
    pub(crate) fn write(&self) -> Use<'_> {
        Use { usage: self, writes: true }
    }

    /// A usage for each of `count` sub-buffers. The whole cannot be used while one of them lives.
    pub(crate) fn divide(&self, count: usize) -> Result<Vec<Arc<Self>>> {
        // The whole takes over the writers of its parts, and no write of its own may replace them.
        if self.when_free()?.is_crowded() {
            self.prune();
        }
        let mut state = self.when_free()?;
        let parts: Vec<_> =
            (0..count).map(|_| Self::with_state(&self.context, state.clone())).collect();
        state.parts.clone_from(&parts);
        self.current.store(0, Ordering::Release);
        Ok(parts)
    }

    /// Waits until no command uses the allocation, which the caller has to itself.
    pub(crate) fn settle(&self) -> Result<()> {
        let lines = self.when_free()?.lines.clone();
        lines.iter().filter(|line| !line.is_drained()).try_for_each(|line| line.finish())?;
        self.current.store(0, Ordering::Release);
        let _dropped_unlocked = mem::take(&mut *lock(&self.state));
        Ok(())
    }

    /// An event for the end of each queue that has used it since the host last waited.
    pub(crate) fn markers(&self) -> Result<Vec<Event>> {
        let lines = self.when_free()?.lines.clone();
        lines.iter().filter(|line| !line.is_drained()).map(Line::marker).collect()
    }

    /// Like [`settle`](Self::settle), for a `Drop`, where the alternative to a second try is a leak.
    pub(crate) fn settle_for_drop(&self) -> Result<()> {
        self.set_mapped(false);
        self.settle().or_else(|_| self.settle())
    }

    /// While it is mapped every use fails, which shows only if the guard was forgotten.
    pub(crate) fn set_mapped(&self, is_mapped: bool) {
        self.current.store(0, Ordering::Release);
        lock(&self.state).is_mapped = is_mapped;
    }

    /// The state, with the uses of sub-buffers that are gone taken over.
    fn when_free(&self) -> Result<MutexGuard<'_, State>> {
        let in_use = |by| Err(ErrorKind::InUse { by }.into());
        let mut state = lock(&self.state);
        if state.is_mapped {
            return in_use("a map that was forgotten, or failed to unmap");
        } else if state.parts.is_empty() {
            return Ok(state);
        }
        while let Some(part) = state.parts.pop() {
            let part = match Arc::try_unwrap(part) {
                Ok(part) => part,
                Err(alive) => {
                    state.parts.push(alive);
                    return in_use("a sub-buffer that was forgotten, or moved out of its borrow");
                }
            };
            let mut part = lock(&part.state);
            state.writers.append(&mut part.writers);
            state.readers.append(&mut part.readers);
            part.lines.iter().for_each(|line| state.add_line(line));
            state.is_mapped |= part.is_mapped;
        }
        // Each part began with the whole's.
        let State { writers, readers, .. } = &mut *state;
        for ends in [writers, readers] {
            let mut seen = HashSet::new();
            ends.retain(|end| seen.insert(end.identity()));
        }
        drop(state);
        self.when_free()
    }

    fn prune(&self) {
        let State { writers, readers, .. } = lock(&self.state).clone();
        let is_over = |end: &&End| match end {
            End::Event(event) => event.is_settled().unwrap_or(false),
            End::Tail(line) => line.is_drained(),
        };
        let over: HashSet<_> =
            writers.iter().chain(&readers).filter(is_over).map(End::identity).collect();
        let mut state = lock(&self.state);
        state.readers.retain(|end| !over.contains(&end.identity()));
        state.writers.retain(|end| !over.contains(&end.identity()));
        state.ends_after_pruning = state.readers.len() + state.writers.len();
    }
}

impl<'a> Use<'a> {
    pub(crate) fn context(self) -> &'a Context {
        &self.usage.context
    }

    /// Whether a command of `line` has nothing to wait for, and is already remembered.
    #[inline]
    pub(crate) fn is_current(self, line: &Line) -> bool {
        self.usage.current.load(Ordering::Acquire) | usize::from(!self.writes) == line.token | 1
    }

    /// Adds what a command of `line` has to wait for.
    pub(crate) fn add_dependencies(self, line: &Line, events: &mut Vec<Event>) -> Result<()> {
        let state = self.usage.when_free()?;
        let conflicts =
            state.writers.iter().chain(if self.writes { &state.readers[..] } else { &[] });
        let (ahead, elsewhere): (Vec<_>, Vec<_>) =
            conflicts.cloned().partition(|end| end.is_ahead_on(line));
        drop(state);
        let pending = elsewhere.iter().filter_map(|end| end.pending().transpose());
        let pending = pending.collect::<Result<Vec<_>>>()?;
        events.extend(pending.iter().cloned());

        if !self.writes && !elsewhere.is_empty() {
            // Later readers wait for the same point, not for what the writer's line does next.
            let mut state = lock(&self.usage.state);
            self.usage.current.store(0, Ordering::Release);
            for end in &elsewhere {
                if let End::Tail(line) = end {
                    state.add_reading_tail(line);
                }
            }
            let writers = ahead.into_iter().chain(pending.into_iter().map(End::Event)).collect();
            let replaced = mem::replace(&mut state.writers, writers);
            drop((state, replaced));
        }
        Ok(())
    }

    /// Notes a command that has been queued after its dependencies.
    pub(crate) fn remember(self, line: &Arc<Line>, event: Option<&Event>) {
        let mut state = lock(&self.usage.state);
        state.add_line(line);
        let end = event.cloned().map_or_else(|| End::Tail(line.clone()), End::Event);
        let current = &self.usage.current;
        if self.writes {
            current.store(if event.is_some() { 0 } else { line.token | 1 }, Ordering::Release);
            let replaced =
                (mem::take(&mut state.readers), mem::replace(&mut state.writers, vec![end]));
            return drop((state, replaced));
        } else if event.is_some() {
            state.readers.push(end);
        } else {
            state.add_reading_tail(line);
            if !self.is_current(line) {
                current.store(line.token, Ordering::Release);
            }
        }
        if state.is_crowded() {
            drop(state);
            self.usage.prune();
        }
    }
}

impl State {
    fn is_crowded(&self) -> bool {
        self.readers.len() + self.writers.len() > 2 * self.ends_after_pruning + PRUNING_MARGIN
    }

    fn add_line(&mut self, line: &Arc<Line>) {
        if !self.lines.iter().any(|known| known.token == line.token) {
            self.lines.retain(|known| !known.is_drained());
            self.lines.push(line.clone());
        }
    }

    fn add_reading_tail(&mut self, line: &Arc<Line>) {
        let tail = End::Tail(line.clone());
        if !self.readers.iter().any(|end| end.identity() == tail.identity()) {
            self.readers.push(tail);
        }
    }
}

impl End {
    fn identity(&self) -> (bool, usize) {
        match self {
            Self::Event(event) => (true, event.as_raw().addr()),
            Self::Tail(line) => (false, line.token),
        }
    }

    /// Whether the next command of `line` comes after it anyway.
    fn is_ahead_on(&self, line: &Line) -> bool {
        let own = match self {
            Self::Event(event) => event.line(),
            Self::Tail(line) => Some(line),
        };
        line.is_in_order() && own.is_some_and(|own| own.token == line.token)
    }

    /// An event to wait for, unless the use is over. A failure has been reported elsewhere.
    fn pending(&self) -> Result<Option<Event>> {
        match self {
            Self::Event(event) => Ok((!event.is_settled()?).then(|| event.clone())),
            Self::Tail(line) if line.is_drained() || line.is_idle() => Ok(None),
            Self::Tail(line) => line.marker().map(Some),
        }
    }
}
