//! Memory that a kernel gets in place of a slice, since OpenCL passes only whole memory objects.

use std::ops::Range;
use std::sync::Arc;

use cl_raw::cl_mem;

use super::Arg;
use super::declared::Demands;
use crate::foundation::error::Result;
use crate::foundation::handle::{Owned, SendPtr};
use crate::objects::event::Event;
use crate::objects::memory::{
    Buffer, BufferHandle, GUARD_ZONE, Region, UntypedView, View, ViewMut, cover, create_sub_buffer,
    guard_pattern, sub_buffer_alignment, whole_of,
};
use crate::objects::queue::Queue;
use crate::ordering::{AccessTracker, EventHandle, Mode};

/// The arguments of one launch, and the substitutes for some of them.
pub(super) struct Substitutes<'a> {
    queue: &'a Queue,
    kernel: &'a Arc<str>,
    arguments: Vec<(Arg<'a>, Option<Substitute>)>,
    copies: Vec<SliceCopy<'a>>,
    /// The commands that fill the copies, if a user event holds them back.
    held: Vec<Event>,
}

enum Substitute {
    SubBuffer(KeptSubBuffer),
    /// An index into the copies.
    Copy(usize),
}

/// A sub-buffer, which outlives its drop until the commands that are held then have been submitted.
struct KeptSubBuffer(Arc<Owned<cl_mem>>, Arc<AccessTracker>);

/// A copy of a slice. Arguments that are the same slice share one.
struct SliceCopy<'a> {
    original: UntypedView<'a>,
    /// How the launch uses the slice.
    mode: Mode,
    /// The copy as a sub-buffer, if there are guard zones around it.
    guarded: Option<(KeptSubBuffer, Range<usize>)>,
    scratch: Buffer<u8>,
}

impl<'a> Substitutes<'a> {
    /// Makes sub-buffers and copies for the slices that need them. With `guards`, every buffer
    /// that is a memory object is copied to a place between two guard zones.
    pub(super) fn new(
        queue: &'a Queue,
        kernel: &'a Arc<str>,
        arguments: impl Iterator<Item = (Arg<'a>, Demands)>,
        guards: bool,
    ) -> Result<Self> {
        let mut all =
            Self { queue, kernel, arguments: Vec::new(), copies: Vec::new(), held: Vec::new() };
        let alignment = sub_buffer_alignment(queue.context())?;
        // PoCL 7 visits every live sub-buffer for each command on the parent buffer.
        let parts_slow_commands = queue.context().quirks().fills_gaps_with_sub_buffers;
        for (argument, demands) in arguments {
            let mut mode = argument.access().map_or(Mode::Read, |access| access.mode);
            if demands.may_write && !guards {
                mode = mode.max(Mode::SharedWrite);
            }
            let substitute = match argument.view().map(|view| (view, view.region)) {
                Some((
                    view,
                    Region::Range { handle: BufferHandle::Object(memory), start, size },
                )) => {
                    if guards {
                        Some(Substitute::Copy(all.copy_of(
                            view,
                            GUARD_ZONE.max(alignment),
                            mode,
                        )?))
                    } else if !argument.needs_substitute(demands, queue.device())? {
                        None
                    } else if !start.is_multiple_of(alignment)
                        || parts_slow_commands && view.tracker.kept_parts().is_crowded()
                    {
                        Some(Substitute::Copy(all.copy_of(view, 0, mode)?))
                    } else {
                        let bytes = start..start + size.max(1);
                        // SAFETY: the view borrows `memory`, the buffer of its tracker, and its
                        // range is inside that buffer.
                        let part = unsafe { KeptSubBuffer::of(view.tracker, memory, bytes)? };
                        Some(Substitute::SubBuffer(part))
                    }
                }
                _ => None,
            };
            all.arguments.push((argument, substitute));
        }
        Ok(all)
    }

    /// Returns `queue` with the held copies as its wait list, so that the launch is cancelled if
    /// the driver refuses one of them.
    pub(super) fn after_copies(&self, queue: &Queue) -> Result<Queue> {
        queue.after(&Vec::from_iter(&self.held))
    }

    /// The arguments to give the driver.
    pub(super) fn arguments(&self) -> Vec<Arg<'_>> {
        let each = self.arguments.iter().map(|(argument, substitute)| {
            match (substitute, argument.access()) {
                (Some(Substitute::SubBuffer(part)), Some(access)) => {
                    argument.replaced(part.0.raw(), access)
                }
                (Some(Substitute::Copy(index)), _) => {
                    let SliceCopy { guarded, scratch, .. } = &self.copies[*index];
                    let memory = guarded.as_ref().map_or(scratch.raw(), |(part, _)| part.0.raw());
                    argument.replaced(memory, scratch.tracker.write())
                }
                _ => *argument,
            }
        });
        each.collect()
    }

    /// The bytes that the kernel gets for argument `index`, if that is a buffer, and the size of
    /// the guard zone on each side of them.
    pub(super) fn guarded_view(&self, index: usize) -> Option<(UntypedView<'_>, usize)> {
        let (argument, substitute) = &self.arguments[index];
        match (argument.view().map(|view| (view, view.region))?, substitute) {
            (_, Some(Substitute::Copy(index))) => {
                let copy = &self.copies[*index];
                Some((copy.view(), copy.range().start))
            }
            ((view, Region::Range { handle: BufferHandle::Pointer(pointer), start, size }), _) => {
                let (whole, guard) = pointer.with_guard_zone();
                let (handle, start) = (BufferHandle::Pointer(whole), start + guard);
                Some((view.at(Region::Range { handle, start, size }), guard))
            }
            _ => None,
        }
    }

    /// Whether anything has to be [copied back](Self::copy_back).
    pub(super) fn has_written_copies(&self) -> bool {
        self.copies.iter().any(|copy| copy.mode != Mode::Read)
    }

    /// Copies back the slices that `launch` may write, and returns the event of the last command.
    pub(super) fn copy_back(&self, launch: Event) -> Result<Event> {
        self.copies.iter().filter(|copy| copy.mode != Mode::Read).try_fold(launch, |last, copy| {
            self.queue.after(&[&last])?.copy_views::<u8>(
                copy.view(),
                copy.original,
                copy.mode,
                Some(self.kernel),
            )
        })
    }

    /// The index of a copy of `original`, with `guard` bytes on each side.
    fn copy_of(&mut self, original: UntypedView<'a>, guard: usize, mode: Mode) -> Result<usize> {
        if let Some(index) =
            self.copies.iter().position(|copy| copy.original.is_same_range(original))
        {
            self.copies[index].mode = mode.max(self.copies[index].mode);
            return Ok(index);
        }
        let size = original.region.bytes();
        let padded = if guard > 0 { size.next_multiple_of(128) + 2 * guard } else { size };
        // SAFETY: the copy below writes the bytes that the kernel gets, and the launch is cancelled
        // if that copy is. The guard zones are only compared with their own earlier content.
        let scratch = unsafe { self.queue.scratch(padded)? };
        let mut copy = SliceCopy { original, mode, guarded: None, scratch };
        if guard > 0 {
            self.queue.fill(
                ViewMut::new(View::from(&copy.scratch).untyped),
                guard_pattern(self.copies.len() as u64),
            )?;
            let (tracker, memory) = (&copy.scratch.tracker, SendPtr(copy.scratch.raw()));
            // SAFETY: `copy` keeps the scratch buffer alive, and that has a guard zone on each side
            // of these bytes.
            let part = unsafe { KeptSubBuffer::of(tracker, memory, guard..guard + size.max(1))? };
            copy.guarded = Some((part, guard..guard + size));
        }
        let filled =
            self.queue.copy_views::<u8>(original, copy.view(), Mode::Write, Some(self.kernel))?;
        if matches!(filled.handle(), EventHandle::Deferred(_)) {
            self.held.push(filled);
        }
        self.copies.push(copy);
        Ok(self.copies.len() - 1)
    }
}

impl SliceCopy<'_> {
    fn range(&self) -> Range<usize> {
        self.guarded.as_ref().map_or(0..self.scratch.len(), |(_, range)| range.clone())
    }

    fn view(&self) -> UntypedView<'_> {
        let (handle, range) = (self.scratch.handle(), self.range());
        let region = Region::Range { handle, start: range.start, size: range.len() };
        UntypedView { tracker: &self.scratch.tracker, region }
    }
}

impl KeptSubBuffer {
    /// Creates or reuses a sub-buffer.
    ///
    /// # Safety
    ///
    /// `memory` is the live buffer of `tracker`, and `bytes` are inside it.
    unsafe fn of(
        tracker: &Arc<AccessTracker>,
        memory: SendPtr<cl_mem>,
        bytes: Range<usize>,
    ) -> Result<Self> {
        let core = tracker.context.core();
        // SAFETY: the caller vouches that the buffer is live, and is the tracker's.
        unsafe { cover(tracker, memory)? };
        // SAFETY: the caller vouches that the buffer is live and that `bytes` are inside it, so they
        // are inside its parent too.
        let part = tracker.kept_parts().reuse_or(bytes.clone(), || unsafe {
            let (whole, offset) = whole_of(core, memory)?;
            create_sub_buffer(core, whole.0, offset + bytes.start..offset + bytes.end)
        })?;
        Ok(Self(part, tracker.clone()))
    }
}

impl Drop for KeptSubBuffer {
    fn drop(&mut self) {
        let sub_buffer = self.0.clone();
        self.1.after_submission(|| drop(sub_buffer));
    }
}
