//! Semaphores, and memory of other APIs. OpenGL's buffer `n` has the `u32` `n` four times.

use super::*;

struct Semaphore {
    is_signalled: bool,
}

entries! { |call, key|
    create clCreateSemaphoreWithPropertiesKHR(context: Id, list: *const u64) {
        let devices = &call.get::<Context>(context)?.devices;
        let mut first = [0; size_of::<cl_name_version>()];
        devices[0].answer(CL_DEVICE_EXTENSIONS_WITH_VERSION)?.give(Some(&mut first), None);
        let is_first_revision = first.starts_with(&Version::new(0, 9, 0).raw().to_ne_bytes());
        let names_a_device = devices.len() == 1 || *list.add(2) == if is_first_revision { 0x2051 } else { 0x2053 };
        call.check(names_a_device, "no device, where the context has several")?;
        let id = call.create(Semaphore { is_signalled: false }, []);
        Ok(call.unheld(id))
    }
    enqueue clEnqueueSignalSemaphoresKHR, clEnqueueWaitSemaphoresKHR(
        count: u32, id: &Id, payloads: usize
    ) {
        let (id, name) = (*id, call.name);
        call.get::<Semaphore>(id)?;
        let signals = name.contains("Signal");
        Ok(Work::new(move |ledger| {
            match std::mem::replace(&mut ledger.data::<Semaphore>(id).is_signalled, signals) {
                true if signals => Err(ledger.violate(name, "a second signal")),
                false if !signals => Err(ledger.violate(name, "a wait without end")),
                _ => Ok(()),
            }
        }))
    }
    create clCreateFromGLBuffer(context: Id, flags: u64, name: u32) {
        (name != 0).then_some(()).ok_or(Status::INVALID_GL_OBJECT)?;
        let memory = Memory::new(16, flags | CL_MEM_COPY_HOST_PTR);
        call.allocate(context, memory, [name; 4].as_mut_ptr().cast(), [])
    }
    enqueue clEnqueueAcquireGLObjects, clEnqueueReleaseGLObjects,
        clEnqueueAcquireExternalMemObjectsKHR, clEnqueueReleaseExternalMemObjectsKHR(
        count: u32, objects: *const Id
    ) {
        call.check((count == 0) == objects.is_null(), "a count that its list does not agree with")?;
        call.touch(array(objects, count))
    }
}
