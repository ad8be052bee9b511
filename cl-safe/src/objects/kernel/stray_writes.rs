//! Finds what a checked launch has written where it must not, by comparing that memory before and after.

use super::Arg;
use super::launcher::Launcher;
use super::substitute::Substitutes;
use crate::foundation::error::{Error, ErrorKind, Result};
use crate::objects::event::Event;
use crate::objects::memory::{Region, UntypedView, View};
use crate::objects::queue::Queue;
use crate::objects::transfer::Transfer;
use crate::ordering::Mode;

/// The content of every zone that a launch must leave as it is.
pub(super) struct Snapshot<'a> {
    queue: &'a Queue,
    zones: Vec<Zone<'a>>,
}

/// A guard zone, or a buffer that was given with `&`.
struct Zone<'a> {
    argument: usize,
    view: UntypedView<'a>,
    /// The offset in bytes from the argument's first element to the start of the zone.
    offset: isize,
    content: Transfer<Vec<u8>>,
}

/// A change to a zone.
pub(super) struct StrayWrite {
    argument: usize,
    /// The offset of the change in bytes, from the argument's first element.
    offset: isize,
}

impl<'a> Snapshot<'a> {
    /// Starts to read the zones.
    pub(super) fn take(
        queue: &'a Queue,
        arguments: &[Arg<'_>],
        substitutes: &'a Substitutes<'_>,
    ) -> Self {
        let mut written = Vec::new();
        for argument in arguments {
            if let Some(access) = argument.access()
                && access.mode == Mode::Write
            {
                written.push(access.tracker.id);
            }
        }
        let mut zones = Vec::new();
        for (argument, given) in arguments.iter().enumerate() {
            let Some((view, guard)) = substitutes.guarded_view(argument) else { continue };
            let Region::Range { handle, start, size } = view.region else { continue };
            let is_written =
                given.access().is_some_and(|access| written.contains(&access.tracker.id));
            let read_only = if is_written { 0 } else { size };
            for (at, size) in [(start + size, guard), (start - guard, guard), (start, read_only)] {
                let view = view.at(Region::Range { handle, start: at, size });
                let (offset, content) = (at.wrapping_sub(start) as isize, read(queue, view));
                zones.push(Zone { argument, view, offset, content });
            }
        }
        Self { queue, zones }
    }

    /// Waits for `launch`, finds the first zone that has changed, and returns the changed byte that
    /// is nearest to the zone's buffer.
    ///
    /// Returns `None` if a user event holds back any of the commands, because this thread may be
    /// the one that has to end that event.
    pub(super) fn first_change(self, launch: &Event) -> Result<Option<StrayWrite>> {
        let mut compared = Vec::new();
        for zone in self.zones {
            compared.push((read(self.queue, zone.view), zone));
        }
        let is_held =
            |read: &Transfer<_>| read.event().is_ok_and(|event| event.handle().is_undecided());
        if compared.iter().any(|(after, zone)| is_held(&zone.content) || is_held(after))
            || launch.handle().is_undecided()
        {
            return Ok(None);
        }
        // A failed launch is left for the program's own waits to report, as without the check.
        if matches!(
            launch.handle().as_outcome(launch.handle().wait().map(|()| true))?,
            Some(Err(_))
        ) {
            return Ok(None);
        }
        for (after, Zone { argument, offset, content, .. }) in compared {
            let (before, after) = (content.wait_quietly()?, after.wait_quietly()?);
            if before == after {
                continue;
            }
            let mut changed = (0..after.len()).filter(|at| after[*at] != before[*at]);
            let nearest = if offset < 0 { changed.next_back() } else { changed.next() };
            return Ok(nearest.map(|at| StrayWrite { argument, offset: offset + at as isize }));
        }
        Ok(None)
    }
}

impl StrayWrite {
    pub(super) fn into_error(self, launcher: &Launcher, arguments: &[Arg<'_>]) -> Error {
        let given = arguments[self.argument];
        let each = given.parameter.element_size.max(1);
        Error::from(ErrorKind::StrayWrite {
            kernel: launcher.kernel.name.to_string(),
            index: self.argument as u32,
            argument: launcher.declaration.name_of(self.argument).to_owned(),
            element: self.offset.div_euclid(each as isize),
            len: given.view().map_or(0, |view| view.region.bytes() / each),
        })
    }
}

fn read(queue: &Queue, view: UntypedView<'_>) -> Transfer<Vec<u8>> {
    queue.start_read(View::<u8>::new(view), vec![0; view.region.bytes()])
}
