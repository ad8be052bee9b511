//! Memory stays flat while objects come and go. It has a process to itself, to count every byte.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering};

use cl_safe::*;
use cl_tests::mock;

const ROUNDS: usize = 100_000;
/// Enough for the queue to have all the spare buffers that it keeps.
const FIRST_ROUNDS: usize = 5000;
/// Enough for each list that is pruned only now and then to be at its shortest once.
const WINDOW: usize = 20_000;
/// Less than a byte for each round.
const MOST_GROWTH: usize = 40 << 10;

static LIVE_BYTES: AtomicUsize = AtomicUsize::new(0);

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call goes unchanged to the system's allocator, and counting does not allocate.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LIVE_BYTES.fetch_add(layout.size(), Ordering::Relaxed);
        // SAFETY: the caller vouches that `layout` has a size above zero.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        LIVE_BYTES.fetch_sub(layout.size(), Ordering::Relaxed);
        // SAFETY: the caller vouches that this allocator, and so `System`, allocated `block` with
        // `layout`.
        unsafe { System.dealloc(block, layout) }
    }
}

/// What outlives the rounds, and so could pile up their traces.
struct Lasting {
    queue: Queue,
    program: Program,
    only_read: Buffer<u32>,
    divided: Buffer<u32>,
    /// It stays open, with a command behind it on this queue.
    held: (UserEvent, Queue),
}

/// Creates, uses and drops one kind of object.
fn round(
    Lasting { queue, program, only_read, divided, held }: &mut Lasting,
    kind: usize,
) -> Result<()> {
    let (context, device) = (queue.context(), queue.device());
    match kind % 16 {
        0 => drop(Queue::new(device)?),
        1 => drop(context.queue(device)?.download(&*only_read)?),
        2 => drop(queue.copy(&*only_read, &mut queue.zeros(4)?)?),
        3 => drop(queue.start_read(&*only_read, vec![0; 4])),
        4 => drop(queue.fill(&mut divided.sub_buffer(4..)?, 1)?),
        5 => drop(queue.map(&mut queue.upload(&[1u8])?)?),
        6 => drop(queue.blank_image::<_, u8>(Format::plain(), [2, 2])?),
        7 => drop((context.sampler(SamplerOptions::new())?, context.pipe::<u8>(1)?)),
        8 => drop(queue.free(queue.zeros_in::<u8, _>(SvmKind::Coarse, 4)?)?),
        9 => drop(queue.zeros_in::<u8, _>(UsmKind::Device, 4)?),
        10 => drop(context.build("")?),
        // SAFETY: the kernel does nothing.
        11 => unsafe { program.kernel::<(&Buffer<u32>,)>("k")?.launch(queue, 1, (only_read,))? },
        12 => drop(held.1.after(&[&*context.user_event()?])?.start_read(&*only_read, vec![0; 4])),
        13 => drop(context.semaphore(device)?.signal(queue)?),
        14 => drop(queue.record_commands(|_| Ok(()))?.replay(&[])?),
        _ => {
            let (sender, heard) = std::sync::mpsc::channel();
            queue.marker()?.on_end(move |outcome| sender.send(outcome).unwrap())?;
            queue.finish()?;
            heard.recv().unwrap()?;
        }
    }
    Ok(())
}

#[test]
fn creating_and_dropping_100_000_times_takes_no_more_memory_than_5000_times() {
    mock::run(|queue, _| {
        let mut lasting = Lasting {
            queue: queue.clone(),
            program: queue.context().build("kernel void k(global uint *from)")?,
            only_read: queue.zeros(4)?,
            divided: queue.zeros(8)?,
            held: (queue.context().user_event()?, queue.context().queue(queue.device())?),
        };
        lasting.held.1.after(&[&lasting.held.0])?.marker()?;
        let mut least_bytes_in = |rounds| {
            (0..rounds).try_fold(usize::MAX, |least, kind| {
                round(&mut lasting, kind).map(|()| least.min(LIVE_BYTES.load(Ordering::Relaxed)))
            })
        };
        least_bytes_in(FIRST_ROUNDS)?;
        let before = least_bytes_in(WINDOW)?;
        least_bytes_in(ROUNDS - 2 * WINDOW)?;
        let after = least_bytes_in(WINDOW)?;
        println!("{before} bytes were live, and then {after}");
        assert!(after < before + MOST_GROWTH);
        a_pipelines_memory_does_not_grow_with_its_data(queue)
    });
}

fn a_pipelines_memory_does_not_grow_with_its_data(queue: &Queue) -> Result<()> {
    let (input, mut output) = (queue.pinned::<u8>(5000)?, queue.pinned::<u8>(5000)?);
    let mut live = Vec::with_capacity(input.len());
    Pipeline::with_chunk_len(queue, 1)?.run(&input, &mut output, |_| {
        live.push(LIVE_BYTES.load(Ordering::Relaxed));
        Ok(())
    })?;
    let most = |chunks: &[usize]| chunks.iter().copied().max().unwrap();
    assert!(most(&live[500..]) < most(&live[..500]) + MOST_GROWTH);
    Ok(())
}
