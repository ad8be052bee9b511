//! The paths, lengths and seeded data that the tests go through.

use std::cmp::Ordering;
use std::fmt::Debug;
use std::sync::LazyLock;

use cl_algorithms::{Algorithms, Number, Path, Summand};
use cl_safe::{Buffer, Pod, Queue, Result, bytemuck};
use cl_tests::Driver;
use fastrand::Rng;

pub(crate) static QUEUE: LazyLock<Queue> =
    LazyLock::new(|| Queue::new(&cl_tests::device()).unwrap());

/// The tests share these, so that each program is built once. The device's own path is first.
pub(crate) static PATHS: LazyLock<Vec<Algorithms>> = LazyLock::new(|| {
    let own = Algorithms::new(&QUEUE).unwrap();
    let others = Vec::from_iter(Path::ALL.iter().filter(|&&path| path != own.path()));
    let others = others.into_iter().filter_map(|&path| match Algorithms::with_path(&QUEUE, path) {
        Err(error) if error.is_unsupported() => None,
        other => Some(other.unwrap()),
    });
    [own].into_iter().chain(others).collect()
});

/// A sample has one path: that of sub-groups on PoCL 7, and otherwise the device's own.
pub(crate) fn all_paths() -> &'static [Algorithms] {
    let first = usize::from(Driver::under_test() == Driver::Pocl7);
    if cl_tests::is_sample() { &PATHS[first..=first] } else { &PATHS }
}

pub(crate) fn own_path() -> &'static Algorithms {
    &all_paths()[0]
}

/// Returns a length at which every path has several work-groups, with several tiles each.
pub(crate) fn long() -> usize {
    match Driver::under_test() {
        Driver::Oclgrind => 33_003,
        Driver::Nvidia => 5_000_011,
        _ => 300_007,
    }
}

/// Runs `check` with lengths at and around the ends of warps and tiles, and seeded ones.
pub(crate) fn for_lengths(
    paths: &[Algorithms],
    check: impl Fn(&Algorithms, usize, &mut Rng) -> Result<()>,
) {
    for on in paths {
        let mut random = Rng::with_seed(7);
        let mut lengths = vec![0, 33, random.usize(2049..2500)];
        if Driver::under_test() != Driver::Oclgrind {
            lengths.extend([1, 2, 31, 255, 2047, 4096, 4097, 8191, 8192, 8193, 65_536, long()]);
            lengths.extend([20_000, 100_000, long()].map(|most| random.usize(..most)));
        }
        for len in lengths {
            // The test harness shows this only for a test that fails.
            println!("{len} elements on the {} path", on.path());
            check(on, len, &mut random).unwrap();
        }
        assert_no_fallback(on);
    }
}

/// A fallback gives the right results too, so it would hide a path whose kernels do not build.
#[track_caller]
pub(crate) fn assert_no_fallback(on: &Algorithms) {
    // PoCL 7 reports one sub-group for the whole group, whatever size a kernel has asked for.
    let is_known = |cause: &String| {
        Driver::under_test() == Driver::Pocl7 && cause.ends_with("has ones of 256")
    };
    assert_eq!(
        on.fallback_cause().map(|cause| cause.to_string()).filter(|cause| !is_known(cause)),
        None
    );
}

/// Calls a generic function for each type that the device has. One type of each size goes through
/// all the paths, since the kernels that differ between paths do not see more of a type than that.
/// A sample has two types, which depend on the driver.
macro_rules! for_types {
    ($check:ident) => {{
        let (all, own) = ($crate::support::all_paths(), &$crate::support::all_paths()[..1]);
        let mut checks: Vec<(fn(&[Algorithms]), _)> = vec![
            ($check::<u8>, all),
            ($check::<i16>, all),
            ($check::<f32>, all),
            ($check::<u64>, all),
            ($check::<i8>, own),
            ($check::<u16>, own),
            ($check::<i32>, own),
            ($check::<u32>, own),
            ($check::<i64>, own),
        ];
        checks.extend($crate::support::has_double().then_some(($check::<f64> as _, own)));
        if cl_tests::is_sample() {
            fastrand::Rng::with_seed(cl_tests::Driver::under_test() as u64).shuffle(&mut checks);
            checks.truncate(2);
        }
        checks.into_iter().for_each(|(check, paths)| check(paths));
    }};
}
pub(crate) use for_types;

pub(crate) fn has_double() -> bool {
    QUEUE.device().has_extension("cl_khr_fp64")
}

/// A number with what the models need of it.
pub(crate) trait Sample: Number + Summand<Self::Sum> {
    type Sum: Sample;
    /// Returns any value, and often one at an edge of the type. Floats are never subnormal.
    fn any(random: &mut Rng) -> Self;
    /// Returns a value of which sums are exact in any order.
    fn summand(random: &mut Rng) -> Self;
    fn plus(self, other: Self) -> Self;
    fn order(&self, other: &Self) -> Ordering;
}

macro_rules! integers {
    ($($ty:ident: $sum:ty),*) => {$(
        impl Sample for $ty {
            type Sum = $sum;
            fn any(random: &mut Rng) -> Self {
                let edges = [0, 1, !0, Self::MIN, Self::MAX, Self::BITS as Self];
                if random.u8(..8) == 0 { edges[random.usize(..6)] } else { random.$ty(..) }
            }
            fn summand(random: &mut Rng) -> Self {
                Self::any(random)
            }
            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }
            fn order(&self, other: &Self) -> Ordering {
                self.cmp(other)
            }
        }
    )*};
}
integers!(u8: u64, u16: u64, u32: u32, u64: u64, i8: i64, i16: i64, i32: i32, i64: i64);

macro_rules! floats {
    ($($ty:ident)*) => {$(
        impl Sample for $ty {
            type Sum = Self;
            fn any(random: &mut Rng) -> Self {
                let edges = [0.0, 1.0, Self::NAN, Self::INFINITY, Self::MAX, Self::MIN_POSITIVE];
                let ordinary = (random.$ty() + 0.5) * (2.0 as Self).powi(random.i32(-20..70));
                let size = if random.u8(..8) == 0 { edges[random.usize(..6)] } else { ordinary };
                if random.bool() { size } else { -size }
            }
            fn summand(random: &mut Rng) -> Self {
                random.i8(-9..=9).into()
            }
            fn plus(self, other: Self) -> Self {
                self + other
            }
            fn order(&self, other: &Self) -> Ordering {
                self.total_cmp(other)
            }
        }
    )*};
}
floats!(f32 f64);

/// Returns `len` values of `make`, on the host and on the device.
pub(crate) fn data<T: Pod>(len: usize, make: impl FnMut() -> T) -> Result<(Vec<T>, Buffer<T>)> {
    let host: Vec<_> = std::iter::repeat_with(make).take(len).collect();
    QUEUE.upload(&host).map(|device| (host, device))
}

/// Returns keys in runs of very different lengths. A key can come back in a later run.
pub(crate) fn segments(len: usize, random: &mut Rng) -> Result<(Vec<u16>, Buffer<u16>)> {
    let (mut key, mut left) = (0, 0);
    data(len, || {
        if left == 0 {
            let longest = [1, 1, 3, 3, 40, 40, 700, len][random.usize(..8)];
            (key, left) = (random.u16(..5), random.usize(1..=longest.min(len / 4 + 1)));
        }
        left -= 1;
        key
    })
}

/// Returns the elements that `device` holds.
pub(crate) fn downloaded<T: Pod>(device: &Buffer<T>) -> Vec<T> {
    QUEUE.download(device).unwrap()
}

macro_rules! assert_fails {
    ($call:expr, $($kind:tt)*) => {{
        let error = $call.map(drop).unwrap_err();
        assert!(matches!(error.kind(), cl_safe::ErrorKind::$($kind)*), "{error}");
        error.to_string()
    }};
}
pub(crate) use assert_fails;

/// Compares the bits, and shows only the first difference.
#[track_caller]
pub(crate) fn assert_holds<T: Pod + Debug>(found: &Buffer<T>, expected: &[T]) {
    let found = QUEUE.download(found).unwrap();
    assert_eq!(found.len(), expected.len(), "the lengths of {}", std::any::type_name::<T>());
    if bytemuck::cast_slice::<_, u8>(&found) != bytemuck::cast_slice::<_, u8>(expected) {
        let differs =
            |&at: &usize| bytemuck::bytes_of(&found[at]) != bytemuck::bytes_of(&expected[at]);
        let (at, name) = ((0..found.len()).find(differs).unwrap(), std::any::type_name::<T>());
        panic!("the {name} at {at} is {:?}, not {:?}", found[at], expected[at]);
    }
}

/// Composes two functions of the form `a * x + b`, which is associative but not commutative.
macro_rules! compose {
    () => {
        |first, second| (first.0 * second.0, first.1 * second.0 + second.1)
    };
}
pub(crate) use compose;

pub(crate) fn composed(first: (u32, u32), second: (u32, u32)) -> (u32, u32) {
    (first.0.wrapping_mul(second.0), first.1.wrapping_mul(second.0).wrapping_add(second.1))
}
