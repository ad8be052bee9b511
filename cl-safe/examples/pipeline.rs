//! Streams 64 MiB through a kernel in chunks, from ordinary slices and then from pinned memory.

use std::time::Instant;

use cl_safe::{Buffer, Pipeline, Queue};

const SOURCE: &str = "
    kernel void mix_bits(global const uint *x, global uint *y) {
        y[get_global_id(0)] = x[get_global_id(0)] * 2654435761u;
    }";

const LEN: usize = 16 << 20;

fn main() -> cl_safe::Result<()> {
    let queue = Queue::best()?;
    let program = queue.context().build(SOURCE)?;
    let mut mix = program.kernel::<(&Buffer<u32>, &mut Buffer<u32>)>("mix_bits")?;
    let mut pipeline = Pipeline::new(&queue)?;

    let mut stream = |kind: &str, input: &mut [u32], output: &mut [u32]| {
        input.iter_mut().zip(0..).for_each(|(value, index)| *value = index);
        let began = Instant::now();
        pipeline.run(input, output, |chunk| {
            // SAFETY: each work item touches its own element, of which both buffers have enough.
            unsafe { mix.launch(chunk.queue, chunk.range.len(), (chunk.input, chunk.output)) }
        })?;
        println!("{kind} memory took {:.1?}", began.elapsed());
        assert!(input.iter().zip(output).all(|(x, y)| x.wrapping_mul(2_654_435_761) == *y));
        Ok(())
    };
    stream("ordinary", &mut vec![0; LEN], &mut vec![0; LEN])?;
    stream("pinned", &mut queue.pinned(LEN)?, &mut queue.pinned(LEN)?)
}
