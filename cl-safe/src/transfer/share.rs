//! Hands memory to another device, or to other code.

use crate::memory::{Kind, Site, Store};
use crate::queue::{Command, Use, enqueue};
use crate::values::MemMigrationFlags;
use crate::{Arg, Event, Queue, Result, UsmKind, ViewMut};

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
    /// Starts to move memory to where it will be used next, ahead of that use.
    ///
    /// A memory object moves whole, even when a part is given. Of USM, only the shared kind
    /// moves ahead, and only to the host.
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
        let site = memory.into().site;
        let flags = match to {
            Destination::Device => MemMigrationFlags::empty().raw(),
            Destination::Host => MemMigrationFlags::OBJECT_HOST.raw(),
        };
        // SAFETY: the memory is live and of the queue's context, and keeps its content.
        self.start("migrate", &[site.usage().write()], |command| unsafe {
            let object = match site {
                Site::Range { size: 0, .. } => return command.nothing(),
                Site::Range { store: Store::Pointer(it), start, size } => {
                    let mut at = it.at(start).cast_const();
                    return match &it.kind {
                        Kind::Svm(_) => {
                            enqueue!(command, clEnqueueSVMMigrateMem(1, &mut at, &size, flags))
                        }
                        Kind::Usm(UsmKind::Shared, table) if to == Destination::Host => {
                            enqueue!(command, table, clEnqueueMigrateMemINTEL(at, size, flags))
                        }
                        // Other kinds never move, and the device has no flag: empty ones are refused.
                        Kind::Usm(..) => command.nothing(),
                    };
                }
                Site::Range { store: Store::Object(memory), .. } | Site::Rect(memory, _) => memory,
                Site::Image { image, .. } => image,
            };
            enqueue!(command, clEnqueueMigrateMemObjects(1, &object.as_raw(), flags))
        })
    }

    /// Lets `code` give this queue commands of its own, such as a library's, that use `memory`.
    ///
    /// They come after the commands that have used it so far, and later ones come after them.
    ///
    /// ```
    /// let queue = cl_safe::Queue::best()?;
    /// let mut buffer = queue.zeros::<u32>(4)?;
    /// let handle = buffer.as_raw();
    /// let core = queue.context().platform().core();
    /// let (seven, null) = ([7u32], std::ptr::null_mut());
    /// // SAFETY: the range is the buffer, and the pattern is copied in the call.
    /// let status = queue.lend(&[(&mut buffer).into()], || unsafe {
    ///     core.clEnqueueFillBuffer(queue.as_raw(), handle, seven.as_ptr().cast(), 4, 0, 16, 0, null, null)
    /// })??;
    /// assert_eq!((status, queue.download(&buffer)?), (0, vec![7; 4]));
    /// # Ok::<(), cl_safe::Error>(())
    /// ```
    pub fn lend<R>(&self, memory: &[Arg<'_>], code: impl FnOnce() -> R) -> Result<R> {
        let uses: Vec<Use<'_>> = memory.iter().filter_map(Arg::usage).collect();
        // This also notes the queue as one to wait for, in case `code` panics.
        self.start("lend", &uses, Command::barrier)?;
        let result = code();
        self.without_wait_list().start("lent", &uses, Command::barrier)?;
        Ok(result)
    }
}
