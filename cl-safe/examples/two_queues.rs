//! Two tokio tasks, each with a queue of its own, that await their uploads and downloads.

use cl_safe::{Buffer, Program, Queue};

const SOURCE: &str = "kernel void scale(global uint *x, uint by) { x[get_global_id(0)] *= by; }";

async fn scaled(
    queue: Queue,
    program: Program,
    data: Vec<u32>,
    by: u32,
) -> anyhow::Result<Vec<u32>> {
    let mut scale = program.kernel::<(&mut Buffer<u32>, u32)>("scale")?;
    let mut buffer = queue.zeros(data.len())?;
    let data = queue.start_write(&mut buffer, data).await?;
    // SAFETY: each work item touches its own element.
    unsafe { scale.start(&queue, data.len(), (&mut buffer, by))? }.await?;
    Ok(queue.start_read(&buffer, data).await?)
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let first = Queue::best()?;
    let second = first.context().queue(first.device())?;
    let program = first.context().build(SOURCE)?;

    let doubled = tokio::spawn(scaled(first, program.clone(), vec![1; 4096], 2));
    let tripled = tokio::spawn(scaled(second, program, vec![5; 4096], 3));
    assert_eq!((doubled.await??, tripled.await??), (vec![2; 4096], vec![15; 4096]));
    println!("both queues are right");
    Ok(())
}
