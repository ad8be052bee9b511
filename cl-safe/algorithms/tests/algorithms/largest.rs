//! Buffers as large as the device allows. Their results are checked on the device.

use cl_algorithms::{Algorithms, Integer, Path, each, index, indices, table};
use cl_safe::{Buffer, Result};

use crate::support::*;

fn assert_sorted<T: Integer>(on: &Algorithms, keys: &Buffer<T>) -> Result<()> {
    let neighbours = (keys, index(), table(keys));
    assert!(on.all(neighbours, |(key, i, keys)| key.le(keys.at_or(i + 1, key)))?);
    Ok(())
}

fn check<T: Integer + Sample>(on: &Algorithms, len: usize) -> Result<()> {
    println!("{len} of {} on the {} path", std::any::type_name::<T>(), on.path());
    let last = len as u64 - 1;
    assert_eq!(on.argmax(indices(len))?, Some(len - 1));
    let sevenths = || indices(len).map(|i| (i % 7).eq(0).cast::<T>());
    assert_eq!(QUEUE.download(&on.histogram(sevenths(), 2)?)?, [last - last / 7, last / 7 + 1]);

    let sums = on.inclusive_scan_with(sevenths(), |a, b| a + b)?;
    assert!(on.all((&sums, index()), |(sum, i)| sum.eq((i / 7 + 1).cast()))?);
    let mut distinct = on.unique(&sums)?;
    drop(sums);
    assert_eq!(distinct.len() as u64, last / 7 + 1);
    distinct = on.filter_map(indices(len), |i| (i.ne(0), i.cast::<T>()))?;
    assert_eq!(distinct.len(), len - 1);
    assert!(on.all((&distinct, index()), |(kept, i)| kept.eq((i + 1).cast()))?);
    drop(distinct);

    let mut keys = on.uniform::<T>(len, 1)?;
    let squares =
        |keys: &Buffer<T>| on.sum(each(keys).map(|key| key.cast::<u64>() * key.cast::<u64>()));
    let before = squares(&keys)?;
    on.sort(&mut keys)?;
    assert_sorted(on, &keys)?;
    assert_eq!(squares(&keys)?, before);
    drop(keys);
    on.release_scratch();

    let mut keys = on.uniform::<T>(len / 2, 2)?;
    let mut values = on.map(&keys, |key| !key)?;
    on.sort_by_key(&mut keys, &mut values)?;
    assert_sorted(on, &keys)?;
    assert!(on.all((&keys, &values), |(key, value)| value.eq(!key))?);
    on.release_scratch();
    Ok(())
}

#[test]
#[ignore = "it takes most of the device's memory"]
fn buffers_of_the_largest_size_work() -> Result<()> {
    let device = QUEUE.device();
    let bytes = device.max_mem_alloc_size()?.min(device.global_mem_size()? / 4) as usize;
    // A GPU would need hours on the serial path, and a CPU on the others.
    let is_cpu = own_path().path() == Path::Serial;
    for on in all_paths().iter().filter(|on| (on.path() == Path::Serial) == is_cpu) {
        check::<u8>(on, bytes)?;
        check::<u32>(on, bytes / 4 - 1)?;
    }
    Ok(())
}
