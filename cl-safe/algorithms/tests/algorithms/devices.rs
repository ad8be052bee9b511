//! Devices with little local memory, small work-groups, or a compiler that fails.

use std::fmt::Debug;
use std::path::PathBuf;
use std::{env, fs};

use cl_algorithms::{Algorithms, Path, each, indices};
use cl_safe::{Buffer, ErrorKind, Pod, Result};
use cl_tests::{Driver, mock};
use fastrand::Rng;

use crate::disguise::{Gpu, NVIDIA, take_builds};
use crate::support::{QUEUE, Sample, all_paths, assert_no_fallback, compose, composed};

const OTHER: Gpu = Gpu {
    platform: Some("Another platform"),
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
    ("sort_by", sort_by),
    ("segments", segments),
    ("top_k", top_k),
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
    ("sort_unstaged_values", sort_pairs::<u32, [u32; 8]>),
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
    let ones = || each(&keys).map(|key| key.lt(2).cast::<u64>());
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

fn sort_by(on: &Algorithms, len: usize) -> Result<()> {
    let (mut host, mut x) = data(on, len, |random| random.u32(..));
    on.sort_by(&mut x, |a, b| (a >> 24).lt(b >> 24))?;
    host.sort_by_key(|x| x >> 24);
    expect(on, &x, host.iter().copied())?;
    let merged = on.merge_by(&x, &x, |a, b| (a >> 24).lt(b >> 24))?;
    expect(on, &merged, host.chunk_by(|a, b| a >> 24 == b >> 24).flat_map(|run| run.repeat(2)))
}

fn segments(on: &Algorithms, len: usize) -> Result<()> {
    let (mut host, mut x) = data(on, len / 50 * 50, |random| random.u32(..1000));
    let offsets = on.sequence(0u32, 50, len / 50 + 1)?;
    let sums = on.reduce_segments(&offsets, &x, 0, |a, b| a + b)?;
    expect(on, &sums, host.chunks(50).map(|row| row.iter().sum()))?;
    on.sort_segments(&offsets, &mut x)?;
    host.chunks_mut(50).for_each(<[u32]>::sort_unstable);
    expect(on, &x, host)
}

fn top_k(on: &Algorithms, len: usize) -> Result<()> {
    let (mut host, x) = data(on, len, |random| random.u32(..));
    host.sort_by(|a, b| b.cmp(a));
    expect(on, &on.top_k::<u32, _>(&x, 5)?.0, host.into_iter().take(5))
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

/// With groups of 64, this many elements need several groups, and in a sort each has several tiles.
const LEN: usize = 2100;

#[test]
#[ignore = "scripts/test runs it, on Oclgrind with 16 KiB of local memory and work-groups of 64"]
fn every_algorithm_is_right_on_a_small_device() -> Result<()> {
    for path in [Path::Plain, Path::Serial] {
        let on = Algorithms::with_path(&QUEUE, path)?;
        for (name, check) in ALGORITHMS {
            println!("{name} on the {path} path");
            check(&on, LEN)?;
        }
        assert_no_fallback(&on);
    }
    Ok(())
}

#[test]
fn a_sort_takes_smaller_groups_where_local_memory_is_short() -> Result<()> {
    Gpu { local_bytes: 16 << 10, ..OTHER }.run(|queue| {
        let on = Algorithms::new(queue)?;
        sort_pairs::<u16, u64>(&on, LEN)?;
        assert_no_fallback(&on);
        Ok(())
    })
}

#[test]
fn large_elements_get_smaller_groups_and_at_last_the_serial_path() -> Result<()> {
    // Rusticl has no serial path.
    let sizes: &[u64] = if Driver::under_test() == Driver::Rusticl { &[16] } else { &[16, 2] };
    sizes.iter().try_for_each(|&kib| {
        Gpu { local_bytes: kib << 10, ..OTHER }.run(|queue| {
            let on = Algorithms::new(queue)?;
            let wide = || indices(LEN).map(|i| (i, i, i, i, i, i, i, i + 1));
            let kept = on.filter(wide(), |item| item.0.ge(100))?;
            expect(&on, &kept.7, 101..=LEN as u64)?;
            let latest =
                on.exclusive_scan(wide(), Default::default(), |a, b| b.7.eq(0).select_tuple(a, b))?;
            expect(&on, &latest.7, 0..LEN as u64)?;
            assert_eq!(on.fallback_cause().is_some(), kib == 2);
            Ok(())
        })
    })
}

#[test]
fn a_kernel_with_a_low_limit_of_its_own_gets_smaller_groups() -> Result<()> {
    // Its kernels' limits are not real, so the algorithms ignore them.
    if Driver::under_test() == Driver::Rusticl {
        return Ok(());
    }
    Gpu { largest_group_of_kernels: 100, ..OTHER }.run(|queue| {
        let on = Algorithms::new(queue)?;
        sort::<u8>(&on, LEN)?;
        assert!(take_builds().pop().unwrap().source.contains("#define GROUP 64\n"));
        sort::<u8>(&on, 2)?;
        assert_eq!(take_builds().len(), 0);
        let cause = on.fallback_cause().unwrap().to_string();
        assert!(cause.contains("work-groups of 256, but is limited to 100"), "{cause}");
        Ok(())
    })
}

#[test]
fn a_program_with_sub_groups_that_does_not_build_is_built_without_them() -> Result<()> {
    let refuses = |source: &str| source.contains("#define SUB_GROUPS");
    Gpu { extensions: INTEL.extensions, refuses, ..OTHER }.run(|queue| {
        let on = Algorithms::new(queue)?;
        assert_eq!(on.path(), Path::SubGroups);
        sum::<u32>(&on, LEN)?;
        assert_eq!(take_builds().len(), 2);
        assert!(matches!(on.fallback_cause().unwrap().kind(), ErrorKind::Build { .. }));
        Ok(())
    })
}

#[test]
fn sub_groups_with_and_without_shuffles_give_the_same_results() -> Result<()> {
    // No other driver here makes sub-groups of 16 or 64.
    if Driver::under_test() != Driver::Intel {
        return Ok(());
    }
    [INTEL, AMD].into_iter().try_for_each(|gpu| {
        gpu.run(|queue| {
            let on = Algorithms::new(queue)?;
            assert_eq!(on.path(), Path::SubGroups);
            reduce(&on, 20_011)?;
            sort_pairs::<u16, u32>(&on, 20_011)?;
            assert_no_fallback(&on);
            Ok(())
        })
    })
}

#[test]
fn work_groups_that_wait_for_each_other_share_their_mailboxes_between_algorithms() -> Result<()> {
    // No other driver here makes sub-groups of 32.
    if Driver::under_test() != Driver::Intel {
        return Ok(());
    }
    Gpu { platform: Some(NVIDIA), local_bytes: 48 << 10, ..INTEL }.run(|queue| {
        let on = Algorithms::new(queue)?;
        assert_eq!(on.path(), Path::Ptx);
        // The first length has more tiles than a warp looks back over at once.
        for len in [300_007, 9000, 50_021] {
            let checks: [Check; 7] = [
                sort::<u16>,
                reduce,
                scan::<u64>,
                sort_pairs::<u8, u32>,
                filter::<f32>,
                histogram,
                sort_by,
            ];
            checks.into_iter().try_for_each(|check| check(&on, len))?;
        }
        assert_no_fallback(&on);
        Ok(())
    })
}

#[test]
fn elements_that_no_tile_has_room_for_are_refused_with_the_figures() {
    mock::run(|queue, _| {
        let error = Algorithms::new(queue)?.sort(&mut queue.upload(&[2u64, 1])?).unwrap_err();
        let figures = "2048 bytes of local memory, of which it has 768";
        assert!(error.is_unsupported() && error.to_string().contains(figures), "{error}");
        Ok(())
    });
}

#[test]
fn only_the_programs_that_were_used_last_are_kept() {
    mock::run(|queue, driver| {
        let on = Algorithms::new(queue)?;
        let builds_for = |steps: usize| {
            let before = driver.count("clBuildProgram");
            // The mock finds no kernels in a program, so only the launch fails.
            on.map(indices(1), |i| (0..steps).fold(i, |x, _| x * x)).unwrap_err();
            driver.count("clBuildProgram") - before
        };
        assert_eq!((0..128).map(builds_for).sum::<usize>(), 128);
        assert_eq!([0, 128, 0, 2, 1].map(builds_for), [0, 1, 0, 0, 1]);
        assert_eq!(on.built_programs(), 130);
        Ok(())
    });
}

#[test]
fn a_histogram_takes_only_the_local_memory_that_its_bins_need() -> Result<()> {
    OTHER.run(|queue| {
        histogram_even(&Algorithms::new(queue)?, LEN)?;
        let build = take_builds().remove(0);
        let kernels =
            queue.context().build_with(&build.source, build.options.as_str())?.kernels()?;
        let bytes = kernels[0].work_group_info(queue.device())?.local_mem_size()?;
        assert!(bytes < 5000, "{bytes} bytes");
        Ok(())
    })
}

#[test]
fn values_of_4_kib_follow_their_keys() -> Result<()> {
    let len = if Driver::under_test() == Driver::Oclgrind { 20 } else { 3000 };
    all_paths().iter().try_for_each(|on| sort_pairs::<u8, [u64; 512]>(on, len))
}

#[test]
fn even_bins_are_those_of_exact_arithmetic() -> Result<()> {
    let on = &all_paths()[0];
    // Each range is of whole numbers of this unit, so integers give the exact bins.
    for (unit, start, end, bins) in [
        (1.0, 1 << 23, (1 << 23) + 300, 1000),
        (1.0, -(1 << 24), 1 << 24, 3),
        (0.125, -70, 230, 30),
        (0.5, -150, 150, 1_500_000),
    ] {
        let (near, float) = (-150..150, |units: i64| units as f32 * unit);
        let places = [start, start + (end - start) / 3, end];
        let units = places.into_iter().flat_map(|place| near.clone().map(move |by| place + by));
        let host = Vec::from_iter(units.map(float).chain([-0.0]));
        let mut counts = vec![0; bins as usize];
        for units in host.iter().map(|x| (x / unit) as i64).filter(|x| (start..end).contains(x)) {
            counts[((units - start) * bins / (end - start)) as usize] += 1;
        }
        let found =
            on.histogram_even(&QUEUE.upload(&host)?, float(start)..float(end), counts.len())?;
        expect(on, &found, counts)?;
    }
    Ok(())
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
            assert_eq!(on.path(), Path::SubGroups);
            for (name, check) in ALGORITHMS.iter().chain(OTHER_SIZES) {
                println!("{name} for {vendor}");
                check(&on, 50_021)?;
                assert_no_fallback(&on);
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
