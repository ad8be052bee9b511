//! Prepares launches that this crate holds until a user event ends.
//!
//! An OpenCL kernel object stores its arguments, and its owner may launch it again meanwhile. So a
//! held launch copies its arguments, and sets them on a second kernel object when it is released.

use std::sync::{Arc, Mutex};

use super::argument::{Arg, OwnedValue, Value};
use super::launcher::Launcher;
use super::limits::Limits;
use super::work_size::NdRange;
use super::{Bindings, UntypedKernel};
use crate::foundation::error::Result;
use crate::foundation::panics::lock;
use crate::objects::queue::Queue;
use crate::ordering::{Command, Enqueue, RecordSlot};

/// The second kernel object, which all the held launches of a kernel share.
#[derive(Default)]
pub(super) struct DeferredKernel(Arc<Mutex<Option<(UntypedKernel, Limits)>>>);

impl Launcher {
    /// Makes every check of a launch that is possible now, and returns a closure that will queue it
    /// later.
    ///
    /// # Safety
    ///
    /// As for [`launch`](Self::launch). The launch has been checked, and no other thread uses `self`.
    pub(super) unsafe fn prepare_held(
        &self,
        queue: &Queue,
        &range: &NdRange,
        arguments: &[Arg<'_>],
        record: Option<Arc<RecordSlot>>,
    ) -> Result<Box<dyn Enqueue>> {
        if range.is_empty() {
            return Ok(Box::new(Command::nothing));
        }
        self.limits.check_work_group(&self.kernel, queue.device(), &range)?;
        self.limits.check_even_groups(&self.kernel, queue.device(), &range)?;
        // SAFETY: the arguments have been checked, and the caller keeps other threads away.
        unsafe { self.set_arguments(arguments)? };

        let deferred = self.deferred.0.clone();
        if lock(&deferred).is_none() {
            let kernel = self.kernel.program.create_kernel(&self.kernel.name)?;
            let limits = Limits::of(&kernel)?;
            *lock(&deferred) = Some((kernel, limits));
        }
        let values: Vec<OwnedValue> =
            arguments.iter().map(|argument| argument.value().into()).collect();
        let (reached_svm, device) = (self.reached_svm.clone(), queue.device().clone());
        // SAFETY: the command's claims keep its memory alive, and the lock keeps other threads
        // away. The caller vouches for what the kernel does.
        Ok(Box::new(move |command| unsafe {
            let bindings =
                Bindings { reached_svm: reached_svm.as_deref(), record: record.as_deref() };
            lock(&deferred).iter().try_for_each(|(kernel, limits)| {
                let queued =
                    kernel.enqueue(command, &range, values.iter().map(Value::from), bindings);
                queued.map_err(|error| limits.explain(kernel, &device, &range, error))
            })
        }))
    }
}
