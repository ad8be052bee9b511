//! Streams data through a device in chunks, so that uploads, kernels and downloads overlap.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Mutex;

use bytemuck::Pod;
use cl_raw::values::DeviceType;

use crate::foundation::error::{Error, ErrorKind, Result};
use crate::foundation::panics::lock;
use crate::foundation::workers::{Jobs, copiers, side_by_side};
use crate::objects::event::Event;
use crate::objects::memory::{Buffer, Pinned};
use crate::objects::queue::Queue;
use crate::objects::transfer::{Scope, scope};

/// One lane to upload, one to compute and one to download.
const FEWEST_LANES: usize = 3;
/// With this many chunks queued, the device has work while the host waits for the oldest.
const MOST_IN_FLIGHT: usize = 4 * FEWEST_LANES;
const CHUNK_BYTES: usize = 2 << 20;

/// Streams data of any size through a device, turning each element of `I` into one of `O`.
///
/// A plain program uploads, computes and downloads one after the other, so the bus is idle in one
/// direction or both, and all the data has to fit on the device. A pipeline cuts the data into
/// *chunks* and has several under way: one goes up while another is computed and a third comes
/// down. You give [`run`](Self::run) a closure that queues the kernels for one [`Chunk`], and the
/// pipeline makes the transfers.
///
/// # Example
///
/// ```
/// use cl_safe::{Buffer, Pipeline, Queue};
///
/// let queue = Queue::best()?;
/// let source = "kernel void root(global const uint *x, global float *y) {
///     y[get_global_id(0)] = sqrt((float) x[get_global_id(0)]);
/// }";
/// let mut root = queue.context().build(source)?.kernel::<(&Buffer<u32>, &mut Buffer<f32>)>("root")?;
/// let mut roots = vec![0.0; 3000];
/// Pipeline::with_chunk_len(&queue, 1000)?.run(&[16; 3000], &mut roots, |chunk| {
///     // SAFETY: each work item touches its own element, of which both buffers have enough.
///     unsafe { root.launch(chunk.queue, chunk.range.len(), (chunk.input, chunk.output)) }
/// })?;
/// assert_eq!(roots, [4.0; 3000]);
/// # Ok::<(), cl_safe::Error>(())
/// ```
///
/// # When it helps
///
/// It suits work in which each chunk of the output depends only on the same chunk of the input.
/// Tables that every chunk reads can stay in buffers of your own.
///
/// | The data | What limits the speed |
/// |---|---|
/// | is in [`Pinned`] memory, on a GPU | the bus, which carries both directions at once |
/// | is in ordinary slices, on a GPU | the threads that copy it to and from pinned memory |
/// | is on a CPU device | the same cores copy and compute, so only memory is saved |
///
/// Each chunk costs several calls of the driver. On a fast bus, larger
/// [chunks](Self::with_chunk_len) can be quicker than the default.
///
/// # Memory and threads
///
/// A pipeline has 3 to 8 *lanes*, or one on a CPU. A lane is a queue, and room on the device for a
/// chunk of each type. Data that is not [`Pinned`] takes that room again in pinned memory, and a
/// thread for each lane during a run. The room is kept between runs, so keep the pipeline too.
#[derive(Debug)]
pub struct Pipeline<I, O> {
    lanes: Vec<Lane<I, O>>,
    chunk_len: usize,
}

/// One step of a [`Pipeline`], for its closure to queue kernels for.
#[derive(Debug)]
#[non_exhaustive]
pub struct Chunk<'a, I, O> {
    /// The queue to use.
    pub queue: &'a Queue,
    /// Where the chunk is in the data. Both buffers have this length, which is less only for the
    /// last chunk.
    pub range: Range<usize>,
    /// The chunk's input.
    pub input: &'a Buffer<I>,
    /// Takes the chunk's output.
    pub output: &'a mut Buffer<O>,
}

#[derive(Debug)]
struct DeviceSide<I, O> {
    queue: Queue,
    input: Buffer<I>,
    output: Buffer<O>,
    chunk_len: usize,
}

#[derive(Debug)]
struct Lane<I, O> {
    device: DeviceSide<I, O>,
    staged_input: Option<Pinned<I>>,
    staged_output: Option<Pinned<O>>,
}

/// Whether each side goes through pinned memory.
#[derive(Clone, Copy)]
struct Staged {
    input: bool,
    output: bool,
}

impl<I: Pod + Sync + Send, O: Pod + Send> Pipeline<I, O> {
    /// A pipeline on the device of `queue`, with chunks of 2 MiB.
    ///
    /// Its own queues have the wait list and the recorder of that one, but not its commands.
    ///
    /// # Errors
    ///
    /// The device may have no room for the chunks, or refuse more queues. A type of no size is
    /// invalid input.
    pub fn new(queue: &Queue) -> Result<Self> {
        let widest = size_of::<I>().max(size_of::<O>()).max(1);
        Self::with_chunk_len(queue, CHUNK_BYTES.div_ceil(widest))
    }

    /// A pipeline with chunks of `chunk_len` elements, as when those have to be whole rows.
    ///
    /// # Errors
    ///
    /// As for [`new`](Self::new). A `chunk_len` of zero is invalid input too.
    pub fn with_chunk_len(queue: &Queue, chunk_len: usize) -> Result<Self> {
        if chunk_len == 0 {
            return Err(Error::invalid_input("a pipeline's chunks cannot be empty"));
        }
        let count = match queue.device() {
            // The same cores copy and compute, so nothing would overlap.
            device if device.device_type()?.contains(DeviceType::CPU) => 1,
            device if device.shares_host_memory()? => FEWEST_LANES,
            _ => copiers().max(FEWEST_LANES),
        };
        let lanes = (0..count).map(|_| {
            let (input, output) = (queue.zeros(chunk_len)?, queue.zeros(chunk_len)?);
            let device = DeviceSide { queue: queue.sibling()?, input, output, chunk_len };
            Ok(Lane { device, staged_input: None, staged_output: None })
        });
        Ok(Self { lanes: lanes.collect::<Result<_>>()?, chunk_len })
    }

    /// Fills `output` from `input`, which is as long, with the commands that `compute` queues.
    ///
    /// `compute` gets each chunk once, one at a time, in no fixed order and on any thread.
    ///
    /// # Errors
    ///
    /// Slices of different lengths are an [`ErrorKind::LengthMismatch`]. An error from `compute` is
    /// passed on, and no more chunks start. A command that fails on the device ends the run too, a
    /// few chunks later. Either leaves `output` incomplete, and the pipeline usable.
    pub fn run(
        &mut self,
        input: &[I],
        output: &mut [O],
        mut compute: impl FnMut(Chunk<'_, I, O>) -> Result<()> + Send,
    ) -> Result<()> {
        if input.len() != output.len() {
            return Err(ErrorKind::LengthMismatch { from: input.len(), to: output.len() }.into());
        }
        let (queue, len) = (&self.lanes[0].device.queue, self.chunk_len);
        let is_remote = !queue.device().shares_host_memory()?;
        let staged = Staged {
            input: is_remote && !queue.context().has_pinned(input.as_ptr()),
            output: is_remote && !queue.context().has_pinned(output.as_ptr()),
        };
        // A run that has returned an error may have left commands that fail.
        _ = self.finish();
        let chunks = input.chunks(len).zip(output.chunks_mut(len)).zip((0..).step_by(len));
        if staged.input || staged.output {
            let lanes = self.lanes.iter_mut().take(input.len().div_ceil(len));
            let (chunks, compute) = (Jobs::new(chunks), Mutex::new(compute));
            side_by_side(lanes, |lane| {
                chunks.share().try_for_each(|((input, output), start)| {
                    lane.process_staged(staged, input, output, start, |chunk| lock(&compute)(chunk))
                })
            })?;
        } else {
            // With nothing to copy, one thread keeps the device busy.
            let turns = (0..self.lanes.len().min(FEWEST_LANES)).cycle();
            let mut in_flight = VecDeque::new();
            scope(|scope| {
                chunks.zip(turns).try_for_each(|(((input, output), start), turn)| {
                    if in_flight.len() == MOST_IN_FLIGHT {
                        in_flight.pop_front().map_or(Ok(()), |oldest: Event| oldest.wait())?;
                    }
                    let lane = &mut self.lanes[turn].device;
                    in_flight.push_back(lane.enqueue_chunk(
                        scope,
                        input,
                        output,
                        start,
                        &mut compute,
                    )?);
                    Ok(())
                })
            })?;
        }
        self.finish()
    }

    /// Waits for every lane, and gives the first failure.
    fn finish(&self) -> Result<()> {
        self.lanes.iter().map(|lane| lane.device.queue.finish()).fold(Ok(()), Result::and)
    }
}

impl<I: Pod, O: Pod> DeviceSide<I, O> {
    /// Queues a chunk's upload, commands and download, and gives the event of the last.
    fn enqueue_chunk<'host>(
        &mut self,
        scope: &Scope<'host>,
        input: &'host [I],
        output: &'host mut [O],
        start: usize,
        compute: impl FnOnce(Chunk<'_, I, O>) -> Result<()>,
    ) -> Result<Event> {
        let (queue, len) = (&self.queue, input.len());
        // An earlier chunk may have been shorter, or its closure may have replaced the output.
        if self.input.len() < len {
            self.input = queue.zeros(self.chunk_len)?;
        }
        if self.output.len() < len {
            self.output = queue.zeros(self.chunk_len)?;
        }
        self.input.truncate(len);
        self.output.truncate(len);
        scope.write(queue, &mut self.input, input)?;
        let (range, input, chunk_output) = (start..start + len, &self.input, &mut self.output);
        compute(Chunk { queue, range, input, output: chunk_output })?;
        let download = scope.read(queue, self.output.slice(..len)?, output)?;
        queue.flush().map(|()| download)
    }
}

impl<I: Pod, O: Pod> Lane<I, O> {
    fn process_staged(
        &mut self,
        staged: Staged,
        input: &[I],
        output: &mut [O],
        start: usize,
        compute: impl FnOnce(Chunk<'_, I, O>) -> Result<()>,
    ) -> Result<()> {
        let (queue, len, room) = (&self.device.queue, input.len(), self.device.chunk_len);
        let (mut input, mut pinned_output) = (input, None);
        if staged.input {
            let pinned = &mut pinned(&mut self.staged_input, queue, room)?[..len];
            pinned.copy_from_slice(input);
            input = pinned;
        }
        if staged.output {
            pinned_output = Some(&mut pinned(&mut self.staged_output, queue, room)?[..len]);
        }
        let target = pinned_output.as_deref_mut().unwrap_or(output);
        scope(|scope| self.device.enqueue_chunk(scope, input, target, start, compute))?;
        if let Some(pinned_output) = pinned_output {
            output.copy_from_slice(pinned_output);
        }
        Ok(())
    }
}

fn pinned<'a, T: Pod>(
    kept: &'a mut Option<Pinned<T>>,
    queue: &Queue,
    len: usize,
) -> Result<&'a mut Pinned<T>> {
    match kept {
        Some(pinned) => Ok(pinned),
        None => Ok(kept.insert(queue.pinned(len)?)),
    }
}
