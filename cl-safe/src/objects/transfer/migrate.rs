//! Moves memory to the device or the host that will use it next.

use cl_raw::values::{CommandType, MemMigrationFlags};

use crate::foundation::error::Result;
use crate::objects::event::Event;
use crate::objects::memory::{BufferHandle, PointerKind, Region, UntypedView, UsmKind, ViewMut};
use crate::objects::queue::Queue;
use crate::ordering::{Command, Label, enqueue};

/// Where memory [migrates](Queue::migrate) to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Destination {
    /// The queue's device.
    Device,
    /// The host.
    Host,
}

impl Queue {
    /// Queues a command that moves memory to where it will be used next, so that the use does not
    /// have to wait for the move.
    ///
    /// A memory object moves as a whole, even if you give only a part of it. For USM, the command
    /// has an effect only when it moves shared USM to the host.
    ///
    /// # Errors
    ///
    /// Returns [`MissingFunction`](crate::ErrorKind::MissingFunction) before OpenCL 1.2, or before
    /// OpenCL 2.1 for SVM. It can also fail as [any command can](Queue#how-commands-fail).
    #[doc(alias(
        "clEnqueueMigrateMemObjects",
        "clEnqueueSVMMigrateMem",
        "clEnqueueMigrateMemINTEL"
    ))]
    pub fn migrate<'a, T: 'a>(
        &self,
        memory: impl Into<ViewMut<'a, T>>,
        to: Destination,
    ) -> Result<Event> {
        let UntypedView { tracker, region } = memory.into().untyped;
        let flags = match to {
            Destination::Device => MemMigrationFlags::empty().raw(),
            Destination::Host => MemMigrationFlags::OBJECT_HOST.raw(),
        };
        let kind = match region {
            Region::Range { handle: BufferHandle::Pointer(pointer), .. } if pointer.is_svm() => {
                CommandType::SVM_MIGRATE_MEM
            }
            Region::Range { handle: BufferHandle::Pointer(_), .. } => CommandType::MIGRATEMEM_INTEL,
            _ => CommandType::MIGRATE_MEM_OBJECTS,
        };
        // SAFETY: the memory is live and of the queue's context, and keeps its content.
        self.start(
            Label::Command("migrate", kind),
            &[tracker.write()],
            move |command: Command| unsafe {
                let object = match region {
                    Region::Range { size: 0, .. } => return command.nothing(),
                    Region::Range { handle: BufferHandle::Pointer(pointer), start, size } => {
                        let mut at = pointer.at(start).cast_const();
                        return match pointer.kind {
                            PointerKind::Svm(_) => {
                                enqueue!(command, clEnqueueSVMMigrateMem(1, &mut at, &size, flags))
                            }
                            PointerKind::Usm(UsmKind::Shared, table) if to == Destination::Host => {
                                enqueue!(command, table, clEnqueueMigrateMemINTEL(at, size, flags))
                            }
                            // Other kinds never move. There is no flag for moving to the device, and
                            // drivers refuse empty flags.
                            PointerKind::Usm(..) => command.nothing(),
                        };
                    }
                    Region::Range { handle: BufferHandle::Object(memory), .. }
                    | Region::Rect(memory, _) => memory,
                    Region::Image { image, .. } => image.handle,
                };
                enqueue!(command, clEnqueueMigrateMemObjects(1, &object.0, flags))
            },
        )
    }
}
