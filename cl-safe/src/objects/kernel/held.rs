//! Launches that wait in the library for a user event.
//!
//! An OpenCL kernel holds its arguments, and its owner goes on launching it. So a held launch keeps
//! a copy of them, and sets them on a second kernel object when it is released.

use std::sync::{Arc, Mutex};

use super::argument::{OwnedValue, Value};
use super::limits::Limits;
use super::{Arg, Kernel, Signature, UntypedKernel, WorkSize};
use crate::foundation::error::Result;
use crate::foundation::panics::lock;
use crate::objects::queue::Queue;
use crate::ordering::{Command, Enqueue};

/// The second kernel object, which all the held launches of a [`Kernel`] share.
pub(super) struct Understudy(Mutex<(UntypedKernel, Limits)>);

impl<S: Signature> Kernel<S> {
    /// Makes every check of a launch that is possible now, and returns a closure that will queue it
    /// later.
    ///
    /// # Safety
    ///
    /// As for [`launch`](Self::launch), which has been checked, the memory's context included.
    pub(super) unsafe fn prepare_held<const N: usize>(
        &mut self,
        queue: &Queue,
        range: WorkSize<N>,
        arguments: &[Arg<'_>],
    ) -> Result<Box<dyn Enqueue>> {
        if range.is_empty() {
            return Ok(Box::new(Command::nothing));
        }
        self.limits.check_work_group(self, queue.device(), &range)?;
        self.limits.check_even_groups(self, queue.device(), &range)?;
        // SAFETY: the caller's promise is the same.
        unsafe { self.set_values(arguments.iter().map(Arg::value))? };
        let understudy = match &self.understudy {
            Some(understudy) => understudy.clone(),
            None => {
                let kernel = self.program.create_kernel(&self.name)?;
                let limits = Limits::of(&kernel)?;
                self.understudy.insert(Arc::new(Understudy(Mutex::new((kernel, limits))))).clone()
            }
        };
        let values: Vec<OwnedValue> = arguments.iter().map(|it| it.value().into()).collect();
        let (reached, device) = (self.reached_svm.clone(), queue.device().clone());
        // SAFETY: the command's claims keep its memory alive, and the lock keeps other threads
        // away. The caller vouches for the rest.
        Ok(Box::new(move |command| unsafe {
            let (kernel, limits) = &*lock(&understudy.0);
            let values = values.iter().map(Value::from);
            let queued = kernel.enqueue_with(command, &range, values, reached.as_deref());
            queued.map_err(|error| limits.explain(kernel, &device, &range, error))
        }))
    }
}
