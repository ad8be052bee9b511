//! Events, user events, callbacks and futures.

use std::pin::pin;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};
use std::time::Duration;

use cl_safe::values::CommandType;
use cl_safe::{
    Buffer, ErrorKind, Event, ExecutionStatus, Queue, QueueOptions, Result, Status, UserEvent,
};

use crate::{PATIENCE, assert_refused, has_timer, lone_queue, queue, queue_with, saxpy};

pub(crate) fn next<T>(messages: &Receiver<T>) -> T {
    messages.recv_timeout(PATIENCE).expect("the closure is called")
}

/// The least of executors, which calls `meanwhile` when the future is first pending.
fn block_on<T>(future: impl Future<Output = T>, meanwhile: impl FnOnce()) -> T {
    struct Unpark(Thread);
    impl Wake for Unpark {
        fn wake(self: Arc<Self>) {
            self.0.unpark();
        }
    }
    let waker = Waker::from(Arc::new(Unpark(thread::current())));
    let (mut future, mut meanwhile) = (pin!(future), Some(meanwhile));
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(output) => return output,
            Poll::Pending => meanwhile.take().map_or_else(thread::park, |call| call()),
        }
    }
}

/// A fill with sevens, of a buffer of zeros, that waits for a user event.
struct Gated {
    gate: UserEvent,
    fill: Event,
    buffer: Buffer<u32>,
    queue: Queue,
}

fn gated() -> Result<Gated> {
    let queue = lone_queue();
    let (mut buffer, gate) = (queue.zeros(4)?, queue.context().user_event()?);
    let fill = queue.after(&[&gate])?.fill(&mut buffer, 7)?;
    Ok(Gated { gate, fill, buffer, queue })
}

#[track_caller]
fn assert_failed(outcome: Result<()>) {
    let error = outcome.unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::CommandFailed { .. }), "{error}");
}

#[test]
fn a_user_event_holds_a_command_back_until_another_thread_completes_it() -> Result<()> {
    let Gated { gate, fill, buffer, queue } = gated()?;
    assert_eq!((gate.has_ended()?, fill.has_ended()?), (false, false));
    assert_eq!((gate.command_type()?, gate.command_queue()?), (CommandType::USER, None));
    let opener = thread::spawn(|| gate.complete());
    assert_eq!(queue.download(&buffer)?, [7; 4]);
    assert!(fill.has_ended()?);
    opener.join().unwrap()
}

#[test]
fn a_user_event_that_fails_or_is_dropped_fails_its_commands() -> Result<()> {
    for end in [drop, |gate: UserEvent| gate.fail(Status::OUT_OF_RESOURCES).unwrap()] {
        let Gated { gate, fill, buffer, queue } = gated()?;
        let ended = Event::clone(&gate);
        end(gate);
        assert_failed(ended.wait());
        assert_failed(fill.wait());
        assert_failed(fill.has_ended().map(drop));
        assert_failed(queue.after(&[&ended])?.marker().map(drop));
        assert_eq!(queue.context().queue(queue.device())?.download(&buffer)?, [0; 4]);
    }
    assert_refused(lone_queue().context().user_event()?.fail(Status::SUCCESS), "not the status");
    Ok(())
}

/// `call` blocks on a queue whose gate another thread fails, most likely while it does.
fn assert_fails_behind_a_gate(call: fn(&Queue, &mut Buffer<u32>) -> Result<()>) -> Result<()> {
    let queue = lone_queue();
    let (mut buffer, gate) = (queue.upload(&[1; 4])?, queue.context().user_event()?);
    let held = queue.after(&[&gate])?;
    let closer = thread::spawn(|| {
        thread::sleep(Duration::from_millis(20));
        drop(gate);
    });
    let error = call(&held, &mut buffer).unwrap_err();
    assert!(error.status().is_some(), "{error}");
    closer.join().unwrap();
    assert_eq!(queue.context().queue(queue.device())?.download(&buffer)?, [1; 4]);
    Ok(())
}

#[test]
fn a_blocking_read_fails_with_what_it_waits_for() -> Result<()> {
    assert_fails_behind_a_gate(|queue, buffer| queue.download(&*buffer).map(drop))
}

#[test]
fn a_blocking_write_fails_with_what_it_waits_for() -> Result<()> {
    assert_fails_behind_a_gate(|queue, buffer| queue.write(buffer, &[2; 4]))
}

#[test]
fn a_map_fails_with_what_it_waits_for() -> Result<()> {
    assert_fails_behind_a_gate(|queue, buffer| queue.map(buffer).map(drop))
}

#[test]
fn a_scope_fails_with_what_it_waits_for() -> Result<()> {
    assert_fails_behind_a_gate(|queue, buffer| {
        cl_safe::scope(|scope| scope.write(queue, buffer, &[2; 4]).map(drop))
    })
}

#[test]
fn commands_whose_events_nobody_keeps_can_fail() -> Result<()> {
    let Gated { gate, fill, mut buffer, queue } = gated()?;
    let source = "kernel void set(global uint *to) { *to = 1; }";
    let mut set = queue.context().build(source)?.kernel::<(&mut Buffer<u32>,)>("set")?;
    drop(fill);
    for _ in 0..20 {
        // SAFETY: one work item writes the first element.
        unsafe { set.launch(&queue, 1, (&mut buffer,))? };
    }
    let last = queue.after(&[&gate])?.marker()?;
    drop(gate);
    assert_failed(last.wait());
    Ok(())
}

#[test]
fn a_queue_that_is_dropped_before_its_gate_opens_still_runs_its_commands() -> Result<()> {
    let Gated { gate, fill, buffer, queue } = gated()?;
    let other = queue.context().queue(queue.device())?;
    drop((queue, fill));
    gate.complete()?;
    assert_eq!(other.download(&buffer)?, [7; 4]);
    Ok(())
}

#[test]
fn an_event_is_a_future_that_is_pending_until_its_command_ends() -> Result<()> {
    let Gated { gate, fill, buffer, queue } = gated()?;
    block_on(fill.clone(), || gate.complete().unwrap())?;
    block_on(fill, || panic!("it has ended"))?;
    assert_eq!(queue.download(&buffer)?, [7; 4]);
    Ok(())
}

#[test]
fn a_future_completes_when_its_command_fails() -> Result<()> {
    let Gated { gate, fill, .. } = gated()?;
    assert_failed(block_on(fill, || drop(gate)));
    Ok(())
}

#[test]
fn transfers_are_futures_that_give_their_memory_back() -> Result<()> {
    let queue = queue();
    let mut buffer = queue.zeros(3)?;
    let both = async {
        let written = queue.start_write(&mut buffer, vec![1, 2, 3]).await?;
        Result::<_>::Ok([written, queue.start_read(&buffer, vec![0; 3]).await?])
    };
    assert_eq!(block_on(both, || ())?, [[1, 2, 3]; 2]);
    Ok(())
}

#[test]
fn a_transfer_that_fails_gives_its_memory_back_too() -> Result<()> {
    let queue = lone_queue();
    let (buffer, gate) = (queue.zeros(2)?, queue.context().user_event()?);
    let reading = queue.after(&[&gate])?.start_read(&buffer, vec![5u8; 2]);
    let failure = block_on(reading, || drop(gate)).unwrap_err();
    assert_failed(Err(failure.error().clone()));
    assert_eq!(failure.into_memory(), Some(vec![5; 2]));
    Ok(())
}

#[test]
fn closures_hear_once_of_an_end_and_of_a_failure() -> Result<()> {
    for succeeds in [true, false] {
        let (Gated { gate, fill, .. }, (sender, outcomes)) = (gated()?, channel());
        let tell = |sender: Sender<_>| move |outcome: Result<()>| _ = sender.send(outcome.is_ok());
        fill.on_status(ExecutionStatus::COMPLETE, tell(sender.clone()))?;
        fill.on_end(tell(sender))?;
        assert!(outcomes.try_recv().is_err());
        if succeeds {
            gate.complete()?
        } else {
            drop(gate)
        }
        assert_eq!([next(&outcomes), next(&outcomes)], [succeeds; 2]);
        assert!(outcomes.recv().is_err());
    }
    Ok(())
}

#[test]
fn a_closure_may_block_on_opencl_and_a_panic_in_one_stops_no_other() -> Result<()> {
    let (queue, (sender, contents)) = (queue(), channel());
    let mut buffer = queue.zeros(2)?;
    let fill = queue.fill(&mut buffer, 3)?;
    assert_refused(fill.on_status(ExecutionStatus::QUEUED, drop), "no closure can wait");
    let (tell, started) = channel();
    fill.on_status(ExecutionStatus::RUNNING, move |outcome| _ = tell.send(outcome))?;
    next(&started)?;
    fill.on_end(|_| std::panic::resume_unwind(Box::new(())))?;
    fill.on_end(move |ended| {
        let content = ended.and_then(|()| queue.download(&buffer));
        drop((buffer, queue));
        _ = sender.send(content);
    })?;
    assert_eq!(next(&contents)?, [3; 2]);
    Ok(())
}

#[test]
fn a_buffer_says_when_it_is_destroyed() -> Result<()> {
    let (sender, messages) = channel();
    let buffer = queue().upload(&[1])?;
    buffer.on_destroyed(move || _ = sender.send(()))?;
    assert!(messages.try_recv().is_err());
    drop(buffer);
    next(&messages);
    Ok(())
}

#[test]
fn times_are_durations_on_a_profiling_queue() -> Result<()> {
    let queue = queue_with(QueueOptions::new().profiling())?;
    let (x, mut y) = (queue.zeros(1024)?, queue.zeros(1024)?);
    // SAFETY: the buffers hold 1024.
    let event = unsafe { saxpy().start(&queue, 1024, (1.0, &x, &mut y))? };
    if !has_timer() {
        assert!(event.duration().unwrap_err().is_unsupported());
        return Ok(());
    }
    let (duration, delay, times) = (event.duration()?, event.delay()?, event.profiling());
    assert_eq!(duration, Duration::from_nanos(times.end()? - times.start()?));
    assert_eq!(delay, Duration::from_nanos(times.start()? - times.queued()?));
    Ok(())
}

#[test]
fn an_event_of_another_context_is_no_part_of_a_wait_list() -> Result<()> {
    assert_refused(queue().after(&[&lone_queue().marker()?]), "an event to wait for belongs to");
    Ok(())
}

#[test]
fn finishing_waits_for_commands_that_have_been_flushed() -> Result<()> {
    let queue = queue();
    let mut buffer = queue.zeros::<u8>(1 << 20)?;
    for n in 0..20 {
        let fill = queue.fill(&mut buffer, n)?;
        queue.flush().and_then(|()| queue.finish())?;
        assert!(fill.has_ended()?);
    }
    Ok(())
}
