//! Binary semaphores, from `cl_khr_semaphore`.

use std::collections::VecDeque;
use std::ptr::null;
use std::sync::Arc;

use cl_raw::ext::KhrSemaphore;
use cl_raw::values::CommandType;
use cl_raw::{Version, cl_semaphore_khr};

use crate::discovery::context::Context;
use crate::discovery::device::Device;
use crate::discovery::keys::object::{Owner, object};
use crate::foundation::call::{call, create};
use crate::foundation::error::{Error, Result};
use crate::foundation::handle::{Ownership, SendPtr, identity};
use crate::objects::event::Event;
use crate::objects::queue::Queue;
use crate::ordering::{AccessTracker, Command, Label, enqueue};

/// Lets one queue signal and another wait, any number of times.
///
/// Unlike an event, a semaphore can be reused, and can be shared with another API such as Vulkan.
/// Signals and waits have to alternate, starting with a signal. Dropping a semaphore waits for its
/// commands.
#[doc(alias = "cl_semaphore_khr")]
pub struct Semaphore {
    raw: SendPtr<cl_semaphore_khr>,
    table: KhrSemaphore,
    tracker: Arc<AccessTracker>,
    /// This is `None` if other code may also signal the semaphore or wait for it.
    is_signalled: Option<bool>,
    /// The last signal or wait that the driver has, and the held ones after it; `true` marks a
    /// signal. Each step waits for the one before, so cancelling one cancels the later ones too.
    steps: VecDeque<(Event, bool)>,
}

impl Context {
    /// Creates a semaphore for the queues of `device`. It starts out not signalled.
    ///
    /// # Errors
    ///
    /// Returns [`OtherContext`](crate::ErrorKind::OtherContext) if `device` is not in this context,
    /// or [`MissingExtension`](crate::ErrorKind::MissingExtension) if it lacks `cl_khr_semaphore`.
    #[doc(alias = "clCreateSemaphoreWithPropertiesKHR")]
    #[inline]
    pub fn semaphore(&self, device: &Device) -> Result<Semaphore> {
        self.check_device(device)?;
        let table: KhrSemaphore = device.extension()?;
        let mut list =
            vec![cl_raw::CL_SEMAPHORE_TYPE_KHR, cl_raw::CL_SEMAPHORE_TYPE_BINARY_KHR.into()];
        if self.devices().len() > 1 {
            // `CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR` had another name and number in the first revision.
            let revision = device.capabilities().revision("cl_khr_semaphore");
            let devices = if revision == Some(Version::new(0, 9, 0)) { 0x2051 } else { 0x2053 };
            list.extend([devices, device.as_raw().expose_provenance() as u64, 0]);
        }
        list.push(0);
        // SAFETY: the device is the context's, and the list ends with zero.
        let raw = unsafe {
            create!(table, clCreateSemaphoreWithPropertiesKHR(self.as_raw(), list.as_ptr()))
        };
        let raw = SendPtr(raw.map_err(|error| error.about(device))?);
        Ok(Semaphore {
            raw,
            table,
            tracker: AccessTracker::new(self),
            is_signalled: Some(false),
            steps: VecDeque::new(),
        })
    }
}

impl Semaphore {
    /// Wraps a binary semaphore that other code has created, such as one imported from Vulkan.
    ///
    /// # Errors
    ///
    /// Returns [`MissingExtension`](crate::ErrorKind::MissingExtension) if no device of the context
    /// has `cl_khr_semaphore`.
    ///
    /// # Safety
    ///
    /// `raw` is a live binary semaphore of `context`; if it is `Owned`, the caller gives up a
    /// reference. Its signals and waits, here and elsewhere, take turns: that is not checked.
    #[inline]
    pub unsafe fn from_raw(
        context: &Context,
        raw: cl_semaphore_khr,
        ownership: Ownership,
    ) -> Result<Self> {
        let table: KhrSemaphore = context.extension()?;
        if ownership == Ownership::Borrowed {
            // SAFETY: the caller vouches that `raw` is a live semaphore of `context`.
            unsafe { call!(table, clRetainSemaphoreKHR(raw))? };
        }
        Ok(Self {
            raw: SendPtr(raw),
            table,
            tracker: AccessTracker::new(context),
            is_signalled: None,
            steps: VecDeque::new(),
        })
    }

    /// Makes `queue` signal the semaphore once its commands so far have ended.
    ///
    /// # Errors
    ///
    /// Returns [`InvalidInput`](crate::ErrorKind::InvalidInput) if the previous signal has not been
    /// waited for. It can also fail as [any command can](Queue#how-commands-fail).
    #[doc(alias = "clEnqueueSignalSemaphoresKHR")]
    #[inline]
    pub fn signal(&mut self, queue: &Queue) -> Result<Event> {
        self.step(queue, true)
    }

    /// Makes the later commands of `queue` wait for the semaphore's signal. The call itself does
    /// not block.
    ///
    /// # Errors
    ///
    /// Returns [`InvalidInput`](crate::ErrorKind::InvalidInput) if no signal has been queued since
    /// the previous wait. It can also fail as [any command can](Queue#how-commands-fail).
    #[doc(alias = "clEnqueueWaitSemaphoresKHR")]
    #[inline]
    pub fn wait(&mut self, queue: &Queue) -> Result<Event> {
        self.step(queue, false)
    }

    #[inline]
    fn step(&mut self, queue: &Queue, signals: bool) -> Result<Event> {
        let (table, raw) = (self.table.clone(), self.raw);
        self.forget_old_and_cancelled_steps();
        match self.is_signalled {
            Some(true) if signals => {
                return Err(Error::invalid_input(
                    "the semaphore has a signal that nothing has waited for",
                ));
            }
            Some(false) if !signals => {
                return Err(Error::invalid_input("the semaphore has no signal to wait for"));
            }
            _ => {}
        }
        let fence = |wanted: bool| {
            (wanted && !queue.handle().is_in_order()).then(|| queue.barrier()).transpose()
        };
        fence(signals)?;
        self.context().check_same(queue.context(), || "the semaphore".to_owned())?;
        let in_turn = queue.after(self.steps.back().map(|(event, _)| event).as_slice())?;
        let kind = match signals {
            true => CommandType::SEMAPHORE_SIGNAL_KHR,
            false => CommandType::SEMAPHORE_WAIT_KHR,
        };
        // SAFETY: signals and waits alternate, as checked above or promised to `from_raw`, and this
        // command waits for the previous step.
        let step = move |command: Command| unsafe {
            match signals {
                true => {
                    enqueue!(command, table, clEnqueueSignalSemaphoresKHR(1, &raw.get(), null()))
                }
                false => {
                    enqueue!(command, table, clEnqueueWaitSemaphoresKHR(1, &raw.get(), null()))
                }
            }
        };
        let event =
            in_turn.start(Label::Command("semaphore", kind), &[self.tracker.write()], step)?;
        self.is_signalled = self.is_signalled.map(|_| signals);
        self.steps.push_back((event.clone(), signals));
        fence(!signals).map(|_| event)
    }

    /// Forgets the steps that are no longer needed, and undoes the cancelled ones in
    /// `is_signalled`.
    #[inline]
    fn forget_old_and_cancelled_steps(&mut self) {
        while let Some((event, signals)) = self.steps.back()
            && event.handle().in_driver().is_err()
        {
            self.is_signalled = self.is_signalled.map(|_| !signals);
            self.steps.pop_back();
        }
        while self
            .steps
            .get(1)
            .is_some_and(|(event, _)| matches!(event.handle().in_driver(), Ok(Some(_))))
        {
            self.steps.pop_front();
        }
    }

    /// Returns the context that this object belongs to.
    pub fn context(&self) -> &Context {
        &self.tracker.context
    }

    /// Returns the raw handle, which is valid while `self` is.
    pub fn as_raw(&self) -> cl_semaphore_khr {
        self.raw.0
    }
}

impl Drop for Semaphore {
    #[inline]
    fn drop(&mut self) {
        let (raw, table) = (self.raw, self.table.clone());
        // SAFETY: this is the semaphore's own reference.
        let release = move || unsafe { call!(table, clReleaseSemaphoreKHR(raw.get())) };
        self.tracker.release_when_unused("a semaphore", release);
    }
}

object!(
    Semaphore,
    SEMAPHORE_KHR,
    |semaphore| semaphore.table,
    clGetSemaphoreInfoKHR(semaphore.as_raw()),
    Owner::Context(semaphore.context())
);
identity!(Semaphore);
