use cl_safe::{Buffer, Queue, Result};

fn outlives_its_buffer(queue: &Queue, mut buffer: Buffer<u32>) -> Result<u32> {
    let mapped = queue.map(&mut buffer)?;
    drop(buffer);
    Ok(mapped[0])
}

fn used_while_mapped(queue: &Queue, mut buffer: Buffer<u32>) -> Result<Vec<u32>> {
    let _mapped = queue.map(&mut buffer)?;
    queue.download(&buffer)
}

fn written_though_mapped_to_read(queue: &Queue, mut buffer: Buffer<u32>) -> Result<()> {
    queue.map_to_read(&mut buffer)?[0] = 1;
    Ok(())
}

fn used_while_it_has_a_part(queue: &Queue, mut buffer: Buffer<u32>) -> Result<Vec<u32>> {
    let _part = buffer.sub_buffer(..1)?;
    queue.download(&buffer)
}

fn main() {}
