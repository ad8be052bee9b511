//! Sums numbers with local memory: each work-group leaves one sum, until one is left.

use cl_safe::{Buffer, Local, Queue, WorkSize};

const SOURCE: &str = "
    kernel void sum(global const ulong *values, ulong count, local ulong *part, global ulong *sums) {
        size_t i = get_global_id(0), own = get_local_id(0);
        part[own] = i < count ? values[i] : 0;
        for (size_t reach = get_local_size(0) / 2; reach > 0; reach /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            if (own < reach) part[own] += part[own + reach];
        }
        if (own == 0) sums[get_group_id(0)] = part[0];
    }";

const COUNT: u64 = 10_000;
const GROUP: usize = 64;

fn main() -> cl_safe::Result<()> {
    let queue = Queue::best()?;
    let program = queue.context().build(SOURCE)?;
    let mut sum = program.kernel::<(&Buffer<u64>, u64, Local<u64>, &mut Buffer<u64>)>("sum")?;
    let mut values = queue.upload(&Vec::from_iter(1..=COUNT))?;
    while values.len() > 1 {
        let mut sums = queue.zeros(values.len().div_ceil(GROUP))?;
        let range = WorkSize::new([sums.len() * GROUP]).local([GROUP]);
        let arguments = (&values, values.len() as u64, Local::new(GROUP), &mut sums);
        // SAFETY: reads stop at the count, each item has a local element, and each group a sum.
        unsafe { sum.launch(&queue, range, arguments)? };
        values = sums;
    }
    let total = queue.download(&values)?[0];
    assert_eq!(total, COUNT * (COUNT + 1) / 2);
    println!("1 to {COUNT} add up to {total} on {}", queue.device());
    Ok(())
}
