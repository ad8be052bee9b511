//! Brings the failures that kernels record on the device back to the host.
//!
//! Each launch of a reporting kernel gets a slot in its queue's open page. The first wait that needs
//! a slot closes the page and reads all of it, so many launches cost one read. Pages are not tracked
//! as allocations are, because that would order every such launch after every other.

use std::panic::RefUnwindSafe;
use std::ptr::NonNull;
use std::sync::{Arc, OnceLock};

use cl_raw::{CL_FALSE, CL_MEM_COPY_HOST_PTR, CL_MEM_READ_WRITE, cl_mem};

use super::command::{Command, enqueue};
use super::driver_event::DriverEvent;
use super::outcome::Effort;
use super::queue::QueueHandle;
use super::sync::{AtomicBool, Mutex, Ordering, lock};
use crate::foundation::call::create;
use crate::foundation::error::{Error, Result};
use crate::foundation::handle::{Owned, SendPtr};
use crate::foundation::panics::contain_panic;

/// What a [reporting kernel](crate::Program::reporting_kernel) writes when it fails. It starts as
/// zeros, and stands for a failure if its first word is not zero.
pub type FailureRecord = [u32; 16];

/// Makes the error that a record stands for.
pub(crate) type Explanation = Arc<dyn Fn(&FailureRecord) -> Error + Send + Sync + RefUnwindSafe>;

const SLOTS_PER_PAGE: usize = 512;
const MOST_BLANK_PAGES: usize = 8;

/// One queue's pages.
pub(crate) struct RecordPages {
    queue: Arc<QueueHandle>,
    /// The page that takes new launches, and the number of slots that it has given out.
    open: Mutex<Option<(Arc<Page>, usize)>>,
    /// False only while every page with a launch has its download, which saves a wait the lock.
    has_open: AtomicBool,
    blank: Arc<Mutex<Vec<Owned<cl_mem>>>>,
}

struct Page {
    /// `None` only while the page is being dropped.
    memory: Option<Owned<cl_mem>>,
    /// Set when the page is closed.
    download: OnceLock<Result<Download>>,
    blank: Arc<Mutex<Vec<Owned<cl_mem>>>>,
}

/// A read of a page's used slots. The driver writes to `records` until `event` has ended.
struct Download {
    event: Arc<DriverEvent>,
    records: SendPtr<*mut FailureRecord>,
    len: usize,
}

/// The record of one launch.
pub(crate) struct RecordSlot {
    pages: Arc<RecordPages>,
    /// Set when the launch reaches the driver.
    place: OnceLock<(Arc<Page>, usize)>,
    /// The full pages that this launch's attempts have closed, which cannot be dropped during one.
    closed: Mutex<Vec<Arc<Page>>>,
    explain: Explanation,
}

impl RecordPages {
    pub(super) fn new(queue: &Arc<QueueHandle>) -> Arc<Self> {
        let (open, blank) = Default::default();
        Arc::new(Self { queue: queue.clone(), open, has_open: AtomicBool::new(false), blank })
    }

    pub(crate) fn slot(self: &Arc<Self>, explain: &Explanation) -> Arc<RecordSlot> {
        Arc::new(RecordSlot {
            pages: self.clone(),
            place: OnceLock::new(),
            closed: Mutex::default(),
            explain: explain.clone(),
        })
    }

    /// Queues the read of the open page. Before a wait, that saves a second round trip to the device.
    #[inline]
    pub(crate) fn start_download(&self) {
        if self.has_open.load(Ordering::Acquire) {
            let route = self.queue.route();
            let closed = self.close(route.command, &mut lock(&self.open));
            drop((route, closed));
        }
    }

    /// Returns the closed page. Dropping a page waits on its queue, so the caller unlocks that first.
    #[must_use]
    fn close(&self, command: Command, open: &mut Option<(Arc<Page>, usize)>) -> Option<Arc<Page>> {
        let closed = open.take_if(|(_, used)| *used > 0).map(|(page, used)| {
            _ = page.download.set(self.download(command, &page, used));
            page
        });
        self.has_open.store(false, Ordering::Release);
        closed
    }

    fn download(&self, command: Command, page: &Page, len: usize) -> Result<Download> {
        let mut command = command.without_events();
        let launches = (!self.queue.is_in_order()).then(|| command.with_event(Command::marker));
        let launches = launches.transpose()?;
        let raw = launches.as_ref().map(Owned::raw);
        command = raw.as_ref().map_or(command, |launches| command.after(launches));
        let records = NonNull::from(Box::leak(vec![[0; 16]; len].into_boxed_slice()));
        let (memory, size) = (page.raw(), len * size_of::<FailureRecord>());
        // SAFETY: the range is inside the page and the slice, which lives until the read has ended.
        let read = command.with_event(|command| unsafe {
            enqueue!(
                command,
                clEnqueueReadBuffer(memory, CL_FALSE, 0, size, records.as_ptr().cast())
            )
        });
        // SAFETY: the slice was leaked above, and after an error the driver does not have it.
        let event = read.inspect_err(|_| drop(unsafe { Box::from_raw(records.as_ptr()) }))?;
        self.queue.note_command();
        let event = DriverEvent::new(event, Some(self.queue.clone()));
        Ok(Download { event, records: SendPtr(records.as_ptr().cast()), len })
    }

    fn new_page(&self) -> Result<Arc<Page>> {
        let create = || {
            let (core, context) = (self.queue.core(), self.queue.context.as_raw());
            let mut zeros: Vec<FailureRecord> = vec![[0; 16]; SLOTS_PER_PAGE];
            let (flags, size) = (CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, size_of_val(&*zeros));
            let zeros = zeros.as_mut_ptr().cast();
            // SAFETY: the driver copies the zeros in the call, and gives a new reference.
            unsafe {
                create!(core, clCreateBuffer(context, flags, size, zeros))
                    .map(|memory| Owned::new(core, memory))
            }
        };
        let reused = lock(&self.blank).pop();
        let memory = Some(reused.map_or_else(create, Ok)?);
        Ok(Arc::new(Page { memory, download: OnceLock::new(), blank: self.blank.clone() }))
    }
}

impl RecordSlot {
    /// Calls `launch` with the record's buffer and the index of its first word there. The page stays
    /// open meanwhile, so its read comes after the launch. `command` is that of the launch.
    pub(crate) fn with_place(
        &self,
        command: Command,
        launch: impl FnOnce(cl_mem, u32) -> Result<()>,
    ) -> Result<()> {
        let (pages, mut open) = (&self.pages, lock(&self.pages.open));
        if open.as_ref().is_some_and(|(_, used)| *used == SLOTS_PER_PAGE) {
            lock(&self.closed).extend(pages.close(command, &mut open));
        }
        let (page, used) = match &mut *open {
            Some(open) => open,
            closed => closed.insert((pages.new_page()?, 0)),
        };
        pages.has_open.store(true, Ordering::Release);
        launch(page.raw(), (*used * size_of::<FailureRecord>() / 4) as u32)?;
        _ = self.place.set((page.clone(), *used));
        *used += 1;
        Ok(())
    }

    /// Returns what the launch has recorded, or `None` if that is not here yet.
    pub(super) fn read(&self, effort: Effort) -> Option<Result<()>> {
        // A launch over no work items has no place.
        let Some((page, index)) = self.place.get() else { return Some(Ok(())) };
        if page.download.get().is_none() && effort != Effort::Look {
            self.pages.start_download();
        }
        let records = page.download.get()?.as_ref().map_err(Error::clone);
        match records.and_then(|download| download.records(effort == Effort::Wait)).transpose()? {
            Ok(records) if records[*index][0] == 0 => Some(Ok(())),
            Ok(records) => {
                let mut error = None;
                contain_panic(|| error = Some((self.explain)(&records[*index])));
                Some(Err(error.unwrap_or_else(|| Error::other("a kernel has recorded a failure"))))
            }
            Err(error) => Some(Err(self.pages.queue.blame_launches(error))),
        }
    }
}

impl Page {
    fn raw(&self) -> cl_mem {
        self.memory.as_ref().map_or(std::ptr::null_mut(), Owned::raw)
    }
}

impl Download {
    fn records(&self, waits: bool) -> Result<Option<&[FailureRecord]>> {
        let has_ended = match waits {
            true => self.event.wait().map(|()| true),
            false => self.event.flush().and_then(|()| self.event.has_ended()),
        };
        // SAFETY: the read has ended, so nothing writes to the records any more.
        Ok(has_ended?.then(|| unsafe { std::slice::from_raw_parts(self.records.0, self.len) }))
    }
}

impl Drop for Page {
    fn drop(&mut self) {
        let Some(Ok(download)) = self.download.take() else { return };
        let records = download.records(true).ok().flatten();
        let is_blank = records.is_some_and(|all| all.as_flattened().iter().all(|word| *word == 0));
        let records = std::ptr::slice_from_raw_parts_mut(download.records.0, download.len);
        // SAFETY: this is the slice that was leaked, and a wait makes the driver let go of it.
        drop(unsafe { Box::from_raw(records) });
        let mut blank = lock(&self.blank);
        if is_blank && blank.len() < MOST_BLANK_PAGES {
            blank.extend(self.memory.take());
        }
    }
}
