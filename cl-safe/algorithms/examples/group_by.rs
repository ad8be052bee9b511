//! Groups sales by shop and month, and prints the three groups with the highest takings.
#![forbid(unsafe_code)]
use cl_algorithms::{Algorithms, closure, uniform};
use cl_safe::{KernelType, Queue};

#[derive(Clone, Copy, Debug, KernelType)]
#[repr(C)]
struct Group {
    shop: u16,
    month: u16,
}

fn main() -> cl_safe::Result<()> {
    let queue = Queue::best()?;
    let (on, random) = (Algorithms::new(&queue)?, uniform::<u16>(20_000, 1));
    let mut groups =
        on.map(random, closure!(|x| Group { shop: x % 50, month: 1 + x / 50 % 12 }))?;
    let mut prices = on.uniform::<f32>(groups.len(), 2)?;
    on.sort_by_cached_key((&mut groups, &mut prices), |(group, _)| group)?;
    let (groups, takings) = on.reduce_by_key(&groups, &prices, 0.0, |a, b| a + b)?;
    let (best, at) = on.top_k::<u32, _>(&takings, 3)?;
    println!("{:?} took {:?}", queue.download(&on.gather(&groups, &at)?)?, queue.download(&best)?);
    Ok(())
}
