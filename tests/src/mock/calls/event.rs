//! Events, and the commands that only order others.

use super::*;

entries! { |call, key|
    create clCreateUserEvent(context: Id) {
        call.get::<Context>(context)?;
        let answers = answers![CL_EVENT_COMMAND_QUEUE => Id::NULL, CL_EVENT_CONTEXT => context];
        Ok(call.create(Event { status: CL_SUBMITTED, ..Event::default() }, answers))
    }
    status clSetUserEventStatus(event: Id, status: i32) {
        let state = call.get::<Event>(event)?;
        let is_open = state.queue == Id::NULL && state.status == CL_SUBMITTED;
        call.check(is_open && status <= CL_COMPLETE, "no open user event, or no final status")?;
        let is_awaited = call.pending.values().any(|command| command.after.contains(&event));
        _ = call.check(status == CL_COMPLETE || !is_awaited, "a failure with commands behind it");
        call.end(event, status);
        Ok(())
    }
    status clWaitForEvents(count: u32, events: *const Id) by (*events) {
        let events = array(events, count);
        events.iter().try_for_each(|event| call.get::<Event>(*event).map(drop))?;
        call.wait_for_all(events)
    }
    info clGetEventInfo(event: Id) {
        let state = call.get::<Event>(event)?;
        if key != CL_EVENT_COMMAND_EXECUTION_STATUS {
            call.answer(event, key)
        } else {
            // A command that has been flushed gets on while it is watched, but not at once.
            if state.status == CL_SUBMITTED && std::mem::replace(&mut state.was_polled, true) {
                call.advance(event);
            }
            Ok(call.status(event).into())
        }
    }
    info clGetEventProfilingInfo(event: Id) {
        let &mut Event { status, queue, .. } = call.get(event)?;
        let is_timed = queue != Id::NULL
            && call.data::<Queue>(queue).properties & CL_QUEUE_PROFILING_ENABLE != 0;
        // Each stage takes a microsecond.
        let time = (is_timed && status == CL_COMPLETE).then(|| (u64::from(key) * 1000).into());
        time.ok_or(Status::PROFILING_INFO_NOT_AVAILABLE)
    }
    status clSetEventCallback(
        event: Id, status: i32, callback: unsafe extern "system" fn(Id, i32, usize), data: usize
    ) {
        let callback = Box::new(move || callback(event, status, data));
        match call.get::<Event>(event)? {
            Event { status: CL_COMPLETE, .. } => call.due.push(callback),
            state => state.on_complete.push(callback),
        }
        Ok(())
    }
    enqueue clEnqueueMarkerWithWaitList() { Ok(Work::nothing(Role::Marker)) }
    enqueue clEnqueueBarrierWithWaitList() { Ok(Work::nothing(Role::Barrier)) }
    status clEnqueueMarker(queue: Id, event: &mut Id) {
        call.submit(queue, Work::nothing(Role::Marker), &[], Some(event))
    }
    status clEnqueueBarrier(queue: Id) {
        call.submit(queue, Work::nothing(Role::Barrier), &[], None)
    }
    status clEnqueueWaitForEvents(queue: Id, count: u32, events: *const Id) {
        call.check(count > 0, "an empty list")?;
        call.submit(queue, Work::nothing(Role::Barrier), array(events, count), None)
    }
}
