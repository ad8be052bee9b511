//! Devices with little local memory, small work-groups, or a compiler that fails.

use std::fmt::Debug;
use std::path::PathBuf;
use std::{env, fs};

use cl_algorithms::{Algorithms, Path, each, indices};
use cl_safe::{Buffer, ErrorKind, Pod, Result};
use cl_tests::Driver;
use fastrand::Rng;

use crate::disguise::{Gpu, take_builds};
use crate::support::{Sample, compose, composed};

const OTHER: Gpu = Gpu {
    vendor_id: 0,
    version: "OpenCL 1.2 ",
    extensions: "",
    local_bytes: 32 << 10,
    largest_group: 256,
    largest_group_of_kernels: 256,
    sub_group_sizes: &[],
    fixed_sub_group_size: None,
    refuses: |_| false,
};

const INTEL: Gpu = Gpu {
    vendor_id: 0x8086,
    version: "OpenCL 3.0 NEO",
    extensions: "cl_khr_subgroups cl_khr_subgroup_ballot cl_khr_subgroup_shuffle \
        cl_intel_required_subgroup_size",
    local_bytes: 64 << 10,
    sub_group_sizes: &[8, 16, 32],
    ..OTHER
};

const AMD: Gpu = Gpu {
    vendor_id: 0x1002,
    version: "OpenCL 2.0 ",
    extensions: "cl_khr_subgroups",
    local_bytes: 64 << 10,
    fixed_sub_group_size: Some(64),
    ..OTHER
};

/// Compares an algorithm's result for that many elements with `std`'s.
type Check = fn(&Algorithms, usize) -> Result<()>;

/// Each algorithm that has a program of its own. Those in `OTHER_SIZES` differ only in their types.
const ALGORITHMS: &[(&str, Check)] = &[
    ("map", map::<f32>),
    ("sum", sum::<f32>),
    ("argmin", argmin),
    ("reduce", reduce),
    ("scan", scan::<f32>),
    ("by_key", by_key),
    ("filter", filter::<f32>),
    ("partition", partition),
    ("unique", unique),
    ("histogram", histogram),
    ("histogram_even", histogram_even),
    ("indexing", indexing),
    ("random", random),
    ("sort", sort::<f32>),
    ("sort_pairs_u64", sort_pairs::<u64, u64>),
    ("sort_large_values", sort_pairs::<u8, [u32; 32]>),
];

const OTHER_SIZES: &[(&str, Check)] = &[
    ("map_u8", map::<u8>),
    ("sum_u64", sum::<u64>),
    ("scan_u8", scan::<u8>),
    ("scan_u64", scan::<u64>),
    ("filter_u8", filter::<u8>),
    ("filter_u64", filter::<u64>),
    ("sort_u8", sort::<u8>),
    ("sort_u64", sort::<u64>),
    ("sort_pairs", sort_pairs::<u32, u32>),
    ("sort_unstaged_values", sort_pairs::<u32, [u32; 5]>),
];

fn data<T: Pod>(on: &Algorithms, len: usize, make: fn(&mut Rng) -> T) -> (Vec<T>, Buffer<T>) {
    let mut random = Rng::with_seed(len as u64);
    let host = Vec::from_iter((0..len).map(|_| make(&mut random)));
    let device = on.queue().upload(&host).unwrap();
    (host, device)
}

#[track_caller]
fn expect<T: Pod + Debug>(
    on: &Algorithms,
    found: &Buffer<T>,
    expected: impl IntoIterator<Item = T>,
) -> Result<()> {
    let (found, expected) = (on.queue().download(found)?, Vec::from_iter(expected));
    assert_eq!(found.len(), expected.len());
    for (at, pair) in found.iter().zip(&expected).enumerate() {
        let [found, expected] = [pair.0, pair.1].map(cl_safe::bytemuck::bytes_of);
        assert!(found == expected, "at {at}, the found and the expected value are {pair:?}");
    }
    Ok(())
}

fn map<T: Sample>(on: &Algorithms, len: usize) -> Result<()> {
    let (host, x) = data(on, len, T::summand);
    expect(on, &on.map((&x, &x), |(a, b)| a + b)?, host.iter().map(|x| x.plus(*x)))
}

fn sum<T: Sample>(on: &Algorithms, len: usize) -> Result<()> {
    let (host, x) = data(on, len, T::summand);
    let mut total = on.queue().zeros(1)?;
    on.sum_into(&x, &mut total)?;
    expect(on, &total, host.into_iter().map(T::cast).reduce(Sample::plus))
}

fn argmin(on: &Algorithms, len: usize) -> Result<()> {
    let (host, x) = data(on, len, |random| random.i32(..));
    assert_eq!(on.argmin(&x)?, (0..len).min_by_key(|&at| host[at]));
    Ok(())
}

fn reduce(on: &Algorithms, len: usize) -> Result<()> {
    let (host, x) = data(on, len, |random| random.u32(..) | 1);
    let mut totals = (on.queue().zeros(1)?, on.queue().zeros(1)?);
    on.reduce_into((&x, &x), (&mut totals.0, &mut totals.1), (1, 0), compose!())?;
    expect(on, &totals.1, host.iter().map(|&x| (x, x)).reduce(composed).map(|total| total.1))
}

fn scan<T: Sample>(on: &Algorithms, len: usize) -> Result<()> {
    let (host, x) = data(on, len, T::summand);
    let add = |total: &mut T, x: T| {
        *total = total.plus(x);
        Some(*total)
    };
    let sums = on.inclusive_scan(&x, T::default(), |a, b| a + b)?;
    expect(on, &sums, host.into_iter().scan(T::default(), add))
}

fn by_key(on: &Algorithms, len: usize) -> Result<()> {
    let (host, keys) = data(on, len, |random| random.u32(..20) / 18);
    let segments = || host.chunk_by(PartialEq::eq);
    let ones = || each(&keys).map(|key| key.cast::<u64>() * 0 + 1);
    let places = on.segmented_inclusive_scan(&keys, ones(), 0, |a, b| a + b)?;
    expect(on, &places, segments().flat_map(|segment| 1..=segment.len() as u64))?;
    let (firsts, lens) = on.reduce_by_key(&keys, ones(), 0, |a, b| a + b)?;
    expect(on, &firsts, segments().map(|segment| segment[0]))?;
    expect(on, &lens, segments().map(|segment| segment.len() as u64))
}

fn filter<T: Sample>(on: &Algorithms, len: usize) -> Result<()> {
    let (host, x) = data(on, len, T::summand);
    let least = host[0];
    expect(on, &on.filter(&x, |x| x.ge(least))?, host.into_iter().filter(|&x| x >= least))
}

fn partition(on: &Algorithms, len: usize) -> Result<()> {
    let (host, x) = data(on, len, |random| random.i32(..));
    let (negative, others) = on.partition(&x, |x| x.lt(0))?;
    expect(on, &negative, host.iter().copied().filter(|&x| x < 0))?;
    expect(on, &others, host.iter().copied().filter(|&x| x >= 0))
}

fn unique(on: &Algorithms, len: usize) -> Result<()> {
    let (mut host, x) = data(on, len, |random| random.u32(..3));
    host.dedup();
    expect(on, &on.unique(&x)?, host)
}

fn histogram(on: &Algorithms, len: usize) -> Result<()> {
    let (host, x) = data(on, len, |random| random.u8(..));
    // The counters of the second do not fit in local memory.
    [256, 70_000].into_iter().try_for_each(|bins| {
        let mut counts = vec![0; bins];
        host.iter().for_each(|&x| counts[usize::from(x)] += 1);
        expect(on, &on.histogram(&x, bins)?, counts)
    })
}

fn histogram_even(on: &Algorithms, len: usize) -> Result<()> {
    let (host, x) = data(on, len, |random| f32::from(random.u8(..40)));
    let count = |bin| host.iter().filter(|&&x| x as u32 / 4 == bin).count() as u64;
    expect(on, &on.histogram_even(&x, 0.0..40.0, 10)?, (0..10).map(count))
}

fn indexing(on: &Algorithms, len: usize) -> Result<()> {
    let (host, places) = data(on, len, |random| random.u32(..100));
    let mut board = on.sequence(0u32, 3, 100)?;
    expect(on, &on.gather(&board, &places)?, host.iter().map(|place| place * 3))?;
    let below = host.iter().map(|&needle| u64::from(needle.div_ceil(3)));
    expect(on, &on.lower_bound(&board, &places)?, below)?;
    on.scatter(&places, &places, &mut board)?;
    expect(on, &board, (0..100).map(|at| if host.contains(&at) { at } else { at * 3 }))
}

fn random(on: &Algorithms, len: usize) -> Result<()> {
    let numbers = on.queue().download(&on.normal::<f32>(len, 1)?)?;
    let variance = numbers.iter().map(|x| x * x).sum::<f32>() / len as f32;
    assert!((variance - 1.0).abs() < 0.2, "{variance}");
    Ok(())
}

fn sort<T: Sample>(on: &Algorithms, len: usize) -> Result<()> {
    let (mut host, mut x) = data(on, len, T::any);
    on.sort_descending(&mut x)?;
    host.sort_by(|a, b| b.order(a));
    expect(on, &x, host)
}

fn sort_pairs<K: Sample, V: Pod + Debug>(on: &Algorithms, len: usize) -> Result<()> {
    let (host_keys, mut keys) = data(on, len, K::any);
    let (host_values, mut values) = data(on, len, |random| {
        let mut value = V::zeroed();
        random.fill(cl_safe::bytemuck::bytes_of_mut(&mut value));
        value
    });
    on.sort_by_key(&mut keys, &mut values)?;
    let mut order = Vec::from_iter(0..len);
    order.sort_by(|&a, &b| host_keys[a].order(&host_keys[b]));
    expect(on, &keys, order.iter().map(|&at| host_keys[at]))?;
    expect(on, &values, order.iter().map(|&at| host_values[at]))
}

/// Runs each algorithm with the tiles of Intel's and AMD's GPUs, and writes its programs to the
/// folder that `CL_TEST_PROGRAMS` names.
#[test]
#[ignore = "scripts/check-spills runs it, on Intel's CPU runtime"]
fn programs_for_other_vendors_are_right_and_are_written_out() -> Result<()> {
    let folder = env::var_os("CL_TEST_PROGRAMS").map(PathBuf::from);
    for (vendor, gpu) in [("intel", INTEL), ("amd", AMD)] {
        gpu.run(|queue| {
            let on = Algorithms::new(queue)?;
            for (name, check) in ALGORITHMS.iter().chain(OTHER_SIZES) {
                println!("{name} for {vendor}");
                check(&on, 50_021)?;
                let Some(folder) = &folder else { continue };
                for (at, build) in take_builds().into_iter().enumerate() {
                    let file = folder.join(format!("{vendor}-{name}-{at}"));
                    fs::write(file.with_extension("cl"), build.source).unwrap();
                    fs::write(file.with_extension("options"), build.options).unwrap();
                }
            }
            Ok(())
        })?;
    }
    Ok(())
}
