//! Takes its program from the cache on disk, and its buffers from a pool. A second run starts faster.

use std::time::Instant;

use cl_safe::{Buffer, Pool, ProgramCache, Queue};

const SOURCE: &str = "kernel void negate(global int *x) { x[get_global_id(0)] *= -1; }";

fn main() -> cl_safe::Result<()> {
    let (queue, cache, began) = (Queue::best()?, ProgramCache::for_user()?, Instant::now());
    let mut negate =
        cache.build(queue.context(), SOURCE, "")?.kernel::<(&mut Buffer<i32>,)>("negate")?;
    println!("{} in {:.1?}", if cache.hits() > 0 { "loaded" } else { "built" }, began.elapsed());

    let pool = Pool::new(&queue, 64 << 20)?;
    for frame in 0..100 {
        let mut buffer = queue.upload_in(&pool, &[frame; 1024])?;
        // SAFETY: each work item touches its own element.
        unsafe { negate.launch(&queue, 1024, (&mut buffer,))? };
        assert_eq!(queue.download(&buffer)?, [-frame; 1024]);
    }
    assert_eq!(pool.spare_bytes(), 4096, "one buffer has served every frame");
    Ok(())
}
