//! Records a pipeline, prints a summary, and writes a trace for Perfetto: `profile [TRACE.json]`.

use std::fs::File;

use cl_safe::{Buffer, Pipeline, Queue, QueueOptions, Recorder};

const SOURCE: &str = "
    kernel void twice(global const uint *x, global uint *y) {
        y[get_global_id(0)] = 2 * x[get_global_id(0)];
    }";

const CHUNKS: usize = 16;
const CHUNK_LEN: usize = 1 << 18;

fn main() -> anyhow::Result<()> {
    let recorder = Recorder::new();
    let queue = Queue::best_with(QueueOptions::new().record(&recorder))?;
    let mut twice =
        queue.context().build(SOURCE)?.kernel::<(&Buffer<u32>, &mut Buffer<u32>)>("twice")?;
    let (input, mut output) = (vec![21; CHUNKS * CHUNK_LEN], vec![0; CHUNKS * CHUNK_LEN]);
    Pipeline::with_chunk_len(&queue, CHUNK_LEN)?.run(&input, &mut output, |chunk| {
        // SAFETY: each work item touches its own element, of which both buffers have enough.
        unsafe { twice.launch(chunk.queue, chunk.range.len(), (chunk.input, chunk.output)) }
    })?;
    assert!(output.iter().all(|value| *value == 42));

    let timeline = recorder.take()?;
    assert_eq!(timeline.spans().iter().filter(|span| span.name == "twice").count(), CHUNKS);
    println!("{timeline}");
    if let Some(path) = std::env::args_os().nth(1) {
        timeline.write_chrome_trace(File::create(path)?)?;
    }
    Ok(())
}
