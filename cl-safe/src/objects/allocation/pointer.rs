//! Creates and frees SVM and USM through a queue.

use std::ptr::null_mut;

use bytemuck::Pod;
use cl_raw::values::CommandType;

use super::placement::{Placement, Private, Sealed};
use crate::foundation::error::Result;
use crate::foundation::handle::{Ownership, SendPtr};
use crate::objects::event::Event;
use crate::objects::memory::{
    Allocation, Buffer, BufferHandle, GUARD_ZONE, Region, Svm, SvmKind, UntypedView, Usm, UsmKind,
    ViewMut, guard_pattern, size_with_guards,
};
use crate::objects::queue::{Queue, Work, wanted_event};
use crate::ordering::{Command, Label, Request, enqueue};

impl Sealed for SvmKind {}
impl Placement for SvmKind {
    type Storage = Svm;

    fn allocate<T: Pod>(self, queue: &Queue, len: usize, _: Private) -> Result<Buffer<T, Svm>> {
        let mut svm = Svm::allocate::<T>(queue.context(), self, len)?;
        add_guard_zones::<T>(queue, &mut svm.0, len).map(|()| Buffer::new(svm, len))
    }
}

impl Sealed for UsmKind {}
impl Placement for UsmKind {
    type Storage = Usm;

    fn allocate<T: Pod>(self, queue: &Queue, len: usize, _: Private) -> Result<Buffer<T, Usm>> {
        let mut usm = Usm::allocate::<T>(queue.context(), queue.device(), self, len)?;
        add_guard_zones::<T>(queue, &mut usm.allocation, len).map(|()| Buffer::new(usm, len))
    }
}

/// Turns both ends of a new allocation into guard zones, if launches are checked. SVM and USM may
/// hold pointers into themselves, so the check cannot work on a copy.
fn add_guard_zones<T>(queue: &Queue, allocation: &mut Allocation, len: usize) -> Result<()> {
    if queue.context().checks_launches() {
        let Allocation { pointer, tracker, .. } = allocation;
        let size = size_with_guards::<T>(queue.context(), len)?;
        let all = ViewMut::new(UntypedView {
            tracker,
            region: Region::Range { handle: BufferHandle::Pointer(*pointer), start: 0, size },
        });
        queue.side_queue()?.unobserved().fill(all, guard_pattern(tracker.id))?.wait()?;
        (pointer.address, pointer.is_guarded) = (SendPtr(pointer.at(GUARD_ZONE)), true);
    }
    Ok(())
}

impl Queue {
    /// Frees SVM after the commands that use it, without blocking as dropping it does.
    ///
    /// The free is queued only if this queue is in order, is the only queue that may still be using
    /// the memory, and has had no wait list since it was last finished. In any other case a failure
    /// could let the free overtake a command. The buffer is then dropped as usual, and the returned
    /// event marks the end of its use.
    ///
    /// # Errors
    ///
    /// Fails as [any command can](Queue#how-commands-fail). The buffer is then dropped.
    #[doc(alias = "clEnqueueSVMFree")]
    pub fn free<T>(&self, mut buffer: Buffer<T, Svm>) -> Result<Event> {
        let bytes = buffer.len() * size_of::<T>();
        let Allocation { pointer, tracker, ownership } = &mut buffer.storage.0;
        tracker.set_mapped(false);
        let (label, accesses) = (Label::Command("free", CommandType::SVM_FREE), [tracker.write()]);
        let request = Request { wants_event: true, ..self.request(label, &accesses) };
        let can_be_queued = !self.scheduler().must_hold(&request)?
            && *ownership == Ownership::Owned
            && !pointer.is_guarded
            && self.handle().is_in_order()
            && tracker.is_only_in_use_on(self.handle());
        if !can_be_queued {
            return self.start(label, &accesses, Command::marker);
        }
        let mut free = |command: Command| {
            // A command that its wait list cancels would free nothing.
            if command.wait_count > 0 {
                return command.marker();
            }
            // SAFETY: the command comes after every other use, and the buffer is gone after it.
            unsafe {
                enqueue!(command, clEnqueueSVMFree(1, &mut pointer.at(0), None, null_mut()))?
            };
            pointer.address = SendPtr(null_mut());
            Ok(())
        };
        let freed = self.submit(&request, Work::Now(&mut free)).and_then(wanted_event);
        tracker.add_to_backlog(|| bytes);
        freed
    }
}
