//! Runs a kernel on a part of the CPU, and leaves a core to the rest of the program.

use cl_safe::{Buffer, Device, DeviceType, Queue};

const SOURCE: &str =
    "kernel void count(global uint *to) { to[get_global_id(0)] = get_global_id(0); }";

fn main() -> cl_safe::Result<()> {
    let cpu = Device::select().device_type(DeviceType::CPU).fastest()?;
    let part = cpu.all_cores_but_one(8)?;
    let (all, taken) = (cpu.max_compute_units()?, part.max_compute_units()?);
    assert_eq!(taken, (all - 1).clamp(1, 8));

    let queue = Queue::new(&part)?;
    let mut count = queue.context().build(SOURCE)?.kernel::<(&mut Buffer<u32>,)>("count")?;
    let mut numbers = queue.zeros(4096)?;
    // SAFETY: each work item writes its own element.
    unsafe { count.launch(&queue, 4096, (&mut numbers,))? };
    assert!(queue.download(&numbers)?.into_iter().eq(0..4096));
    println!("counted on {taken} of the {all} cores of {cpu}");
    Ok(())
}
