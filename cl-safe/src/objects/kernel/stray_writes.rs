//! Finds what a checked launch has written where it must not, by comparing that memory before and after.

use super::Arg;
use super::stand_in::StandIns;
use crate::foundation::error::Result;
use crate::objects::memory::{Place, Site, View};
use crate::objects::queue::Queue;

/// The content of every zone that a launch must leave as it is.
pub(super) struct Snapshot<'a> {
    queue: &'a Queue,
    zones: Vec<Zone<'a>>,
}

/// A guard zone, or a buffer that was given with `&`.
struct Zone<'a> {
    argument: usize,
    site: Site<'a>,
    /// The offset in bytes from the argument's first element to the start of the zone.
    offset: isize,
    content: Vec<u8>,
}

/// A change to a zone.
pub(super) struct StrayWrite {
    pub(super) argument: usize,
    /// The offset of the change in bytes, from the argument's first element.
    pub(super) offset: isize,
}

impl<'a> Snapshot<'a> {
    pub(super) fn take(
        queue: &'a Queue,
        arguments: &[Arg<'_>],
        stand_ins: &'a StandIns<'_>,
    ) -> Result<Self> {
        let writes = arguments.iter().filter_map(Arg::access).filter(|access| access.writes);
        let written: Vec<_> = writes.map(|access| access.tracker.id).collect();
        let mut zones = Vec::new();
        for (argument, given) in arguments.iter().enumerate() {
            let Some((site, guard)) = stand_ins.guarded_site(argument) else { continue };
            let Place::Range { store, start, size } = site.place else { continue };
            let is_written = given.access().is_some_and(|it| written.contains(&it.tracker.id));
            let read_only = if is_written { 0 } else { size };
            for (at, size) in [(start + size, guard), (start - guard, guard), (start, read_only)] {
                let site = site.at(Place::Range { store, start: at, size });
                let (offset, content) =
                    (at.wrapping_sub(start) as isize, queue.download(View::new(site))?);
                zones.push(Zone { argument, site, offset, content });
            }
        }
        Ok(Self { queue, zones })
    }

    /// Finds the first zone that has changed, and returns the change in it that is nearest to its
    /// buffer.
    pub(super) fn first_change(&self) -> Result<Option<StrayWrite>> {
        for zone in &self.zones {
            let now: Vec<u8> = self.queue.download(View::new(zone.site))?;
            if now == zone.content {
                continue;
            }
            let mut changed = (0..now.len()).filter(|at| now[*at] != zone.content[*at]);
            let nearest = if zone.offset < 0 { changed.next_back() } else { changed.next() };
            let offset = |at| zone.offset + at as isize;
            return Ok(nearest.map(|at| StrayWrite { argument: zone.argument, offset: offset(at) }));
        }
        Ok(None)
    }
}
