//! Answers an event's keys, also for a command that the driver does not have.

use cl_raw::info::{Family, ReadError, ask, families};
use cl_raw::values::ExecutionStatus;
use cl_raw::{
    CL_EVENT_COMMAND_EXECUTION_STATUS, CL_EVENT_COMMAND_QUEUE, CL_EVENT_COMMAND_TYPE,
    CL_EVENT_CONTEXT, CL_EVENT_REFERENCE_COUNT, Status,
};

use super::{Event, GivenCommand};
use crate::discovery::keys::object::{Owner, Source, object, reply};
use crate::foundation::error::Result;
use crate::ordering::EventHandle;

impl Source for Event {
    fn family() -> &'static Family {
        &families::EVENT
    }

    #[inline]
    fn ask(&self, key: u32, buffer: &mut [u8], size: &mut usize) -> Result<(), ReadError> {
        if key == CL_EVENT_COMMAND_EXECUTION_STATUS {
            // A program that polls the status would otherwise wait for ever on some drivers.
            _ = self.handle().flush();
        }
        let raw = match (self.handle(), &self.state.command) {
            (EventHandle::Deferred(_), Some(GivenCommand { queue, kind, .. })) => {
                let mut reply = |bytes: &[u8]| reply(bytes, buffer, size);
                match (key, self.handle().in_driver()) {
                    (CL_EVENT_COMMAND_QUEUE, _) => return reply(&address(queue.raw())),
                    (_, Ok(Some(submitted))) => submitted.raw(),
                    (CL_EVENT_CONTEXT, _) => return reply(&address(self.context().as_raw())),
                    (CL_EVENT_COMMAND_TYPE, _) => return reply(&kind.raw().to_ne_bytes()),
                    (CL_EVENT_REFERENCE_COUNT, _) => return reply(&1u32.to_ne_bytes()),
                    (CL_EVENT_COMMAND_EXECUTION_STATUS, state) => {
                        let failure = state
                            .err()
                            .map(|error| error.status().unwrap_or(Status::INVALID_EVENT));
                        let status = failure.map_or(ExecutionStatus::QUEUED.raw(), Status::raw);
                        return reply(&status.to_ne_bytes());
                    }
                    _ => return Err(ReadError::Status(Status::INVALID_VALUE)),
                }
            }
            _ => self.as_raw(),
        };
        // SAFETY: the event is live, and `ask` gives a buffer of the size that it says.
        ask(buffer, size, |n, to, got| unsafe { self.core().clGetEventInfo(raw, key, n, to, got) })
    }

    fn owner(&self) -> Owner<'_> {
        Owner::Context(self.context())
    }
}

fn address<T>(handle: *mut T) -> [u8; size_of::<usize>()] {
    handle.expose_provenance().to_ne_bytes()
}

object!(Event);
