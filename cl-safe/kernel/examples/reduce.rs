//! Sums the numbers from 1 up with work-groups: `reduce [COUNT]`.

#![forbid(unsafe_code)]

use anyhow::{Result, ensure};
use cl_kernel::{Group, kernel};
use cl_safe::Queue;

const ITEMS: usize = 64;
/// How many values one group sums.
const BLOCK: usize = 16 * ITEMS;

#[kernel]
fn sum_blocks(group: Group<1, ITEMS>, values: &[u64], sum: &mut u64) {
    let start = group.index() * BLOCK;
    let end = values.len().min(start + BLOCK);
    let mut parts = group.private(0);
    group.each(&mut parts, |item, part| {
        // Neighbouring items read neighbouring values, which suits a GPU's memory.
        for at in (start + item.index()..end).step_by(ITEMS) {
            *part += values[at];
        }
    });
    *sum = group.reduce(&parts, |a, b| a + b);
}

fn main() -> Result<()> {
    let count: u64 = std::env::args().nth(1).map_or(Ok(10_000), |text| text.parse())?;
    let queue = Queue::best()?;
    let mut values = queue.upload(&Vec::from_iter(0..=count))?;
    while values.len() > 1 {
        // There is one group for each element of `sums`.
        let mut sums = queue.zeros(values.len().div_ceil(BLOCK))?;
        sum_blocks::launch(&queue, &values, &mut sums)?;
        values = sums;
    }
    let total = queue.download(&values)?[0];
    ensure!(total == count * (count + 1) / 2, "the sum {total} is wrong");
    println!("1 to {count} add up to {total} on {}", queue.device());
    Ok(())
}
