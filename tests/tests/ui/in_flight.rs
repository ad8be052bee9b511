use cl_safe::{Buffer, Queue, Result, scope};

fn owned_memory(queue: &Queue, buffer: &Buffer<u32>, mut host: Vec<u32>) {
    let reading = queue.start_read(buffer, host);
    host[0] = 1;
    drop(reading);
}

fn borrowed_memory(queue: &Queue, buffer: &Buffer<u32>, mut host: [u32; 4]) -> Result<u32> {
    scope(|scope| {
        scope.read(queue, buffer, &mut host)?;
        Ok(host[0])
    })
}

fn memory_that_ends_before_the_scope(queue: &Queue, buffer: &mut Buffer<u32>) -> Result<()> {
    scope(|scope| {
        let host = vec![0; 4];
        scope.write(queue, buffer, &host).map(drop)
    })
}

fn main() {}
