//! What single calls cost.

use std::hint::black_box;

use crate::binding::{Binding, Direct, Field, Ours, axpy, rows};
use crate::contest::{C, OURS, Sample, contest, time};

pub(crate) const GENERATED: &str = "generated bindings";
const QUERIES: usize = 20_000;
const COMMANDS: usize = 200;

pub(crate) fn queries(field: &mut Field) -> Vec<bool> {
    /// Repeats a question, and checks the sum of the answers.
    #[inline(always)]
    fn asking(expected: usize, ask: impl Fn() -> usize) -> Sample {
        let mut sum = 0;
        let sample = time(QUERIES, || sum = (0..QUERIES).map(|_| black_box(ask())).sum());
        assert_eq!(sum, expected * QUERIES);
        sample
    }
    fn units(binding: &mut impl Binding, expected: u32) -> impl FnMut() -> Sample {
        move || asking(expected as usize, || binding.compute_units() as usize)
    }
    fn name(binding: &mut impl Binding, expected: usize) -> impl FnMut() -> Sample {
        move || asking(expected, || binding.name_len())
    }
    fn extension(binding: &mut impl Binding, expected: bool) -> impl FnMut() -> Sample {
        let names = || black_box(("cl_khr_fp64", c"cl_khr_fp64"));
        move || asking(expected.into(), || binding.has_extension(names().0, names().1).into())
    }
    let (count, len) = (field.c.compute_units(), field.c.name_len());
    let has = field.c.has_extension("", c"cl_khr_fp64");
    vec![
        contest("Scalar query", 101, rows!(field, units(count)))
            .target(OURS, "is within 3 ns of C", |times| times.of(C) + 3e-9)
            .allocations(0)
            .is_met(),
        contest("String query", 101, rows!(field, name(len)))
            .target(OURS, "takes at most 0.5 x the faster peer", |times| times.faster_peer() * 0.5)
            .allocations(1)
            .is_met(),
        contest("Extension check", 101, rows!(field, extension(has)))
            .target(OURS, "is no slower than C", |times| times.of(C))
            .allocations(0)
            .is_met(),
    ]
}

pub(crate) fn commands(field: &mut Field) -> Vec<bool> {
    fn write(binding: &mut impl Binding) -> impl FnMut() -> Sample {
        let (mut buffer, mut data) = (binding.buffer(1024), [0.0; 1024]);
        move || {
            data[0] += 1.0;
            let sample =
                time(COMMANDS, || (0..COMMANDS).for_each(|_| binding.write(&mut buffer, &data)));
            assert_eq!(binding.first_of(&buffer), data[0]);
            sample
        }
    }
    // On a CPU's driver, each launch needs an event to tell of its failure.
    let (most, allocations) = if field.is_gpu { (1.03, 0) } else { (1.10, 2) };
    let (near_c, generated) = (&format!("takes at most {most} x C"), generated_launches(field));
    let mut launching = rows!(field, launches(COMMANDS, 0));
    launching.push((GENERATED, Box::new(generated)));
    vec![
        contest("Set 4 arguments and launch", 501, launching)
            .target(OURS, near_c, |times| times.of(C) * most)
            .target(GENERATED, near_c, |times| times.of(C) * most)
            .allocations(allocations)
            .is_met(),
        contest("4 KiB blocking write", 301, rows!(field, write()))
            .target(OURS, near_c, |times| times.of(C) * most)
            .is_met(),
    ]
}

/// `count` launches of one work item, and the wait for them.
pub(crate) fn launches(
    binding: &mut impl Binding,
    count: usize,
    rounds: u32,
) -> impl FnMut() -> Sample {
    let (x, mut y, mut a) = (binding.ones(1), binding.buffer(1), 0.0);
    move || {
        a += 1.0;
        let sample = time(count, || {
            // SAFETY: both buffers have one element.
            (0..count).for_each(|_| unsafe { binding.launch(1, a, &x, &mut y, rounds) });
            binding.finish();
        });
        assert_eq!(binding.first_of(&y), a);
        sample
    }
}

/// Like [`launches`], through the output of `cl-gen kernels`.
fn generated_launches(field: &Field) -> impl FnMut() -> Sample + use<> {
    let ours = Ours::new(&field.device);
    let (kernels, mut a) = (axpy::Kernels::build(ours.queue.context()).unwrap(), 0.0);
    let (x, mut y) = (ours.ones(1), ours.buffer(1));
    move || {
        a += 1.0;
        let sample = time(COMMANDS, || {
            for _ in 0..COMMANDS {
                let arguments = axpy::Axpy { a, x: &x, y: &mut y, rounds: 0 };
                // SAFETY: both buffers have one element.
                unsafe { kernels.axpy(&ours.queue, 1, arguments).unwrap() };
            }
            ours.finish();
        });
        assert_eq!(ours.first_of(&y), a);
        sample
    }
}

/// The kernel's last argument that makes it run for about `seconds`.
pub(crate) fn rounds_lasting(c: &mut Direct, seconds: f64) -> u32 {
    const TRIAL: u32 = 1 << 20;
    let mut trial = launches(c, 1, TRIAL);
    let fastest = (0..5).map(|_| trial().seconds).fold(f64::MAX, f64::min);
    (f64::from(TRIAL) * seconds / fastest) as u32
}

pub(crate) fn awaiting(field: &mut Field) -> Vec<bool> {
    fn awaited(ours: &mut Ours, rounds: u32) -> impl FnMut() -> Sample {
        let (x, mut y, mut a) = (ours.ones(1), ours.buffer(1), 0.0);
        move || {
            a += 1.0;
            // SAFETY: both buffers have one element.
            let mut start =
                || unsafe { ours.kernel.start(&ours.queue, 1, (a, &x, &mut y, rounds)) };
            let sample = time(1, || pollster::block_on(start().unwrap()).unwrap());
            assert_eq!(ours.first_of(&y), a);
            sample
        }
    }
    let rounds = rounds_lasting(&mut field.c, 0.5e-3);
    let mut rows = rows!(field, launches(1, rounds) for c "C", c_again "C again");
    rows.extend(rows!(field, awaited(rounds) for ours "cl-safe"));
    let outcome =
        contest("A kernel of 0.5 ms: a blocking wait in C, awaited in cl-safe", 201, rows);
    let text = "is within 200 us of a blocking wait";
    vec![outcome.target_if(field.is_gpu, OURS, text, |times| times.of(C) + 200e-6).is_met()]
}
