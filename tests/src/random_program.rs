//! Random programs in which user events complete, fail and are dropped, checked against a plain model.
//!
//! Each user event's fate is drawn when it is made, so the model knows at once which commands will
//! be cancelled, whenever and on whichever thread the event then ends. It also knows which results
//! depend on those commands: a wait for any other result must never report a failure.

use std::sync::mpsc::{self, Sender};
use std::thread;

use cl_safe::*;
use fastrand::Rng;

const SOURCE: &str = "kernel void add(global uint *to, uint n) { to[get_global_id(0)] += n; }";
const LEN: usize = 64;
const THREADS: u64 = 3;
const STEPS: u32 = 120;

/// Runs the programs of `seeds` on threads that share in-order and out-of-order queues, with
/// memory objects and, where the device has it, SVM.
pub fn run(context: &Context, seeds: impl IntoIterator<Item = u64>) -> Result<()> {
    let (program, device) = (context.build(SOURCE)?, &context.devices()[0]);
    for seed in seeds {
        let mut queues = vec![context.queue(device)?, context.queue(device)?];
        queues
            .extend(unless_absent(context.queue_with(device, QueueOptions::new().out_of_order()))?);
        let pool = Pool::new(&queues[0], 1 << 16)?;
        let has_svm = unless_absent(queues[0].zeros_in::<u8, _>(SvmKind::Coarse, 1))?.is_some();
        let (closer, gates) = mpsc::channel::<Gate>();
        thread::scope(|threads| {
            threads.spawn(|| gates.into_iter().for_each(|gate| gate.end().unwrap()));
            let start = |number| {
                let (shared, pool) = ((&program, &queues[..], closer.clone()), &pool);
                let seed = seed * THREADS + number;
                threads.spawn(move || match seed % 4 {
                    0 => Player::new(shared, pool, seed)?.play(),
                    1 if has_svm => Player::new(shared, SvmKind::Coarse, seed)?.play(),
                    _ => Player::new(shared, BufferOptions::new(), seed)?.play(),
                })
            };
            let players: Vec<_> = (0..THREADS).map(start).collect();
            drop(closer);
            players.into_iter().try_for_each(|player| player.join().unwrap())
        })?;
    }
    Ok(())
}

fn unless_absent<T>(made: Result<T>) -> Result<Option<T>> {
    made.map(Some).or_else(|error| if error.is_unsupported() { Ok(None) } else { Err(error) })
}

/// A user event, and how it will end.
struct Gate(UserEvent, Fate);

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Complete,
    Fail,
    Drop,
}

impl Gate {
    fn end(self) -> Result<()> {
        match self.1 {
            Fate::Complete => self.0.complete(),
            Fate::Fail => self.0.fail(Status::OUT_OF_RESOURCES),
            Fate::Drop => Ok(()),
        }
    }
}

/// What commands can do with only some kinds of storage. Each gives whether it has done anything.
trait Special: Storage + Sized {
    fn fill_in_parts(_: [&Queue; 2], _: &mut Buffer<u32, Self>, _: u32) -> Result<bool> {
        Ok(false)
    }

    fn fill_on_loan(_: &Queue, _: &mut Buffer<u32, Self>, _: u32) -> Result<bool> {
        Ok(false)
    }

    fn discard(_: &Queue, _buffer: Buffer<u32, Self>) -> Result<()> {
        Ok(())
    }
}

impl Special for Memory {
    fn fill_in_parts(queues: [&Queue; 2], buffer: &mut Buffer<u32>, n: u32) -> Result<bool> {
        let middle = buffer.sub_buffer_step()?;
        let ranges =
            [0..middle.min(LEN), middle..LEN].into_iter().filter(|range| !range.is_empty());
        let mut parts = buffer.split(ranges)?.into_iter().zip(queues);
        parts.try_for_each(|(mut part, queue)| queue.fill(&mut part, n).map(drop)).map(|()| true)
    }

    fn fill_on_loan(queue: &Queue, buffer: &mut Buffer<u32>, n: u32) -> Result<bool> {
        let (core, raw, null) =
            (queue.context().platform().core(), buffer.as_raw(), std::ptr::null_mut());
        // SAFETY: the range is the buffer, which is lent, and the pattern is copied in the call.
        let status = queue.lend(&[buffer.into()], || unsafe {
            core.clEnqueueFillBuffer(
                queue.as_raw(),
                raw,
                (&raw const n).cast(),
                4,
                0,
                4 * LEN,
                0,
                null,
                null,
            )
        })??;
        assert_eq!(status, 0);
        Ok(true)
    }
}

impl Special for Svm {
    fn discard(queue: &Queue, buffer: Buffer<u32, Self>) -> Result<()> {
        queue.free(buffer).map(drop)
    }
}

/// One thread's program.
struct Player<P: Placement> {
    seed: u64,
    random: Rng,
    place: P,
    queues: Vec<Queue>,
    add: Kernel<(ViewMut<'static, u32>, u32)>,
    buffers: Vec<(Buffer<u32, P::Storage>, Model)>,
    gates: Vec<Gate>,
    closer: Sender<Gate>,
    events: Vec<(Event, Ending)>,
    /// Each read, how it ends, and what it gives unless it is cancelled.
    reads: Vec<(Transfer<Vec<u32>>, Ending, u32)>,
}

/// What the model knows of a buffer.
#[derive(Clone, Copy)]
struct Model {
    /// That of all its elements.
    value: u32,
    /// Whether it depends on a command that is cancelled.
    is_suspect: bool,
}

/// What a wait for a command gives.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Ending {
    Success,
    /// The command runs, but may have to report a failure upstream.
    Suspect,
    Cancelled,
}

impl Model {
    fn of(value: u32) -> Self {
        Self { value, is_suspect: false }
    }

    fn ending(self) -> Ending {
        if self.is_suspect { Ending::Suspect } else { Ending::Success }
    }

    /// Reads `buffer`, after hearing of the failures that the model allows.
    fn assert_holds<S: Storage>(
        &mut self,
        queue: &Queue,
        buffer: &Buffer<u32, S>,
        place: &str,
    ) -> Result<()> {
        let content = match queue.download(buffer) {
            Err(error) if self.is_suspect && is_failure(&error) => queue.download(buffer)?,
            content => content?,
        };
        assert_eq!(content, [self.value; LEN], "{place}");
        self.is_suspect = false;
        Ok(())
    }
}

fn is_failure(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::CommandFailed { .. })
}

impl<P: Placement<Storage: Special> + Copy> Player<P> {
    fn new(shared: (&Program, &[Queue], Sender<Gate>), place: P, seed: u64) -> Result<Self> {
        let (program, queues, closer) = shared;
        let buffers = (0..3).map(|_| Ok((queues[0].zeros_in(place, LEN)?, Model::of(0))));
        Ok(Self {
            seed,
            random: Rng::with_seed(seed),
            place,
            queues: queues.to_vec(),
            add: program.kernel("add")?,
            buffers: buffers.collect::<Result<_>>()?,
            gates: Vec::new(),
            closer,
            events: Vec::new(),
            reads: Vec::new(),
        })
    }

    fn play(mut self) -> Result<()> {
        (1..=STEPS).try_for_each(|n| self.step(n))?;
        self.hand_gates_over();
        let seed = self.seed;
        let allows =
            |ending, is_ok| ending == Ending::Suspect || is_ok == (ending == Ending::Success);
        for (event, ending) in &self.events {
            assert!(allows(*ending, event.wait().is_ok()), "seed {seed}: {:?}", event.wait());
        }
        for (read, ending, value) in self.reads {
            let read = read.wait();
            assert!(allows(ending, read.is_ok()), "seed {seed}: {read:?}");
            assert!(read.iter().all(|content| *content == [value; LEN]), "seed {seed}");
        }
        let mut buffers = self.buffers.iter_mut();
        buffers.try_for_each(|(buffer, model)| {
            model.assert_holds(&self.queues[0], buffer, &format!("seed {seed}"))
        })
    }

    /// Has another thread end the open user events, as it must before this one blocks.
    fn hand_gates_over(&mut self) {
        self.gates.drain(..).for_each(|gate| self.closer.send(gate).unwrap());
    }

    fn step(&mut self, n: u32) -> Result<()> {
        self.random.shuffle(&mut self.buffers);
        self.random.shuffle(&mut self.queues);
        let queue = self.queues[0].clone();
        match self.random.u8(..20) {
            0 | 1 => {
                let fate = [Fate::Complete, Fate::Complete, Fate::Fail, Fate::Drop]
                    [self.random.usize(..4)];
                let gate = Gate(queue.context().user_event()?, fate);
                self.events.push((
                    gate.0.clone(),
                    if fate == Fate::Complete { Ending::Success } else { Ending::Cancelled },
                ));
                self.gates.push(gate);
            }
            2 if !self.gates.is_empty() => {
                let gate = self.gates.swap_remove(self.random.usize(..self.gates.len()));
                if self.random.bool() { gate.end()? } else { self.closer.send(gate).unwrap() }
            }
            3 => self.look_from_the_host(&queue, n)?,
            4 => {
                let fresh = (queue.upload_in(self.place, &[n; LEN])?, Model::of(n));
                let (old, _) = std::mem::replace(&mut self.buffers[0], fresh);
                if self.random.bool() {
                    Special::discard(&queue, old)?;
                }
            }
            5 => self.queues[0] = queue.context().queue(queue.device())?,
            6 => {
                let ((buffer, model), queues) = (&mut self.buffers[0], [&queue, &self.queues[1]]);
                let is_filled = match self.random.bool() {
                    true => Special::fill_in_parts(queues, buffer, n)?,
                    false => Special::fill_on_loan(&queue, buffer, n)?,
                };
                model.value = if is_filled { n } else { model.value };
            }
            _ => self.give_command(&queue, n)?,
        }
        Ok(())
    }

    fn look_from_the_host(&mut self, queue: &Queue, n: u32) -> Result<()> {
        self.hand_gates_over();
        let ((buffer, model), place) =
            (&mut self.buffers[0], format!("seed {}, step {n}", self.seed));
        match self.random.u8(..3) {
            0 => model.assert_holds(queue, buffer, &place)?,
            // The queue has the other threads' commands too.
            1 => assert!(queue.finish().err().is_none_or(|error| is_failure(&error)), "{place}"),
            _ => {
                if std::mem::take(&mut model.is_suspect) {
                    assert!(queue.map(&mut *buffer).err().is_none_or(|error| is_failure(&error)));
                }
                let mut mapped = queue.map(buffer)?;
                assert_eq!(*mapped, [model.value; LEN], "{place}");
                mapped.fill(n);
                model.value = n;
            }
        }
        Ok(())
    }

    /// Gives a command that does not block, behind up to two recent events.
    fn give_command(&mut self, queue: &Queue, n: u32) -> Result<()> {
        let recent = &self.events[self.events.len().saturating_sub(6)..];
        let count = self.random.usize(..4).saturating_sub(1);
        let after = self.random.choose_multiple(recent.iter(), count);
        let after_ending = after.iter().map(|(_, ending)| *ending).max().unwrap_or(Ending::Success);
        let queue = queue.after(&Vec::from_iter(after.iter().map(|(event, _)| event)))?;
        let [(buffer, model), (other, others_model), _] = &mut self.buffers[..] else {
            unreachable!("there are three")
        };
        let (kind, mut ending) = (self.random.u8(..9), after_ending.max(model.ending()));
        let (given, value) = match kind {
            0 => (queue.fill(buffer, n).map(Some), n),
            1 => (queue.copy(&*other, buffer).map(Some), others_model.value),
            2 => (queue.start_write(buffer, vec![n; LEN]).event().cloned().map(Some), n),
            3 => (
                [Queue::marker, Queue::barrier][self.random.usize(..2)](&queue).map(Some),
                model.value,
            ),
            4 => {
                self.reads.push((queue.start_read(&*buffer, vec![0; LEN]), ending, model.value));
                return Ok(());
            }
            // SAFETY: there is a work item for each element.
            5 => unsafe {
                (self.add.start(&queue, LEN, (buffer.into(), n)).map(Some), model.value + n)
            },
            6 => {
                let middle = [0, 1, 32, LEN][self.random.usize(..4)];
                let launched = [0..middle, middle..LEN].into_iter().try_for_each(|range| {
                    let part = buffer.slice_mut(range)?;
                    // SAFETY: the slice has an element for each work item.
                    unsafe { self.add.launch(&queue, part.len(), (part, n)) }
                });
                (launched.map(|()| None), model.value + n)
            }
            // SAFETY: the buffer has an element for each of the `LEN` work items.
            _ => unsafe {
                (self.add.launch(&queue, LEN, (buffer.into(), n)).map(|()| None), model.value + n)
            },
        };
        match kind {
            1 => ending = ending.max(others_model.ending()),
            // A marker follows the other threads' commands too.
            3 => ending = ending.max(Ending::Suspect),
            _ => {}
        }
        let runs = ending != Ending::Cancelled;
        *model = Model {
            value: if runs { value } else { model.value },
            is_suspect: ending != Ending::Success,
        };
        match given {
            Ok(event) => self.events.extend(event.map(|event| (event, ending))),
            // An event of its wait list has failed already.
            Err(error) if !runs && is_failure(&error) => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }
}
