//! One range over several devices.

use cl_safe::{Buffer, Device, Split};

use crate::binding::{Axpy, Field, SOURCE};
use crate::contest::{OURS, Row, Sample, contest, time};

/// PoCL compiles a kernel again for each size of work-group.
const GROUP: usize = 256;
const LEARNING_ROUNDS: usize = 10;

/// A GPU with every other device; a CPU in two parts, of a third and two thirds.
fn unequal(field: &Field) -> Vec<Device> {
    let units = field.device.max_compute_units().unwrap();
    let small = units.div_ceil(3);
    match field.is_gpu {
        true => Device::select().all().unwrap(),
        false => field.device.partition_by_counts(&[small, units - small]).unwrap_or_default(),
    }
}

fn rounds_on(devices: &[Device], len: usize, work: u32) -> Box<dyn FnMut() -> Sample> {
    let split = Split::new(devices, |queue| {
        let kernel: Axpy = queue.context().build(SOURCE)?.kernel("axpy")?;
        let buffers: [Buffer<f32>; 2] = [queue.upload(&vec![1.0; len])?, queue.zeros(len)?];
        Ok((kernel, buffers))
    });
    let (mut split, mut output, mut a) = (split.unwrap().step(GROUP), vec![0.0; len], 0.0);
    let mut round = move || {
        a += 1.0;
        let run = || {
            split
                .run(&mut output, |(kernel, [x, y]), part| {
                    let range = cl_safe::WorkSize::new([part.range.len()]).local([GROUP]);
                    // SAFETY: both buffers are as long as the whole range.
                    unsafe { kernel.launch(part.queue, range, (a, x, y, work))? };
                    part.queue.read(y.slice(..part.range.len())?, part.output)
                })
                .unwrap();
        };
        let sample = time(1, run);
        assert!(output.iter().all(|value| *value == a));
        sample
    };
    // The contest's own first round is the last of these.
    (1..if devices.len() > 1 { LEARNING_ROUNDS } else { 0 }).for_each(|_| _ = round());
    Box::new(round)
}

pub(crate) fn split(field: &mut Field) -> Vec<bool> {
    let devices = unequal(field);
    if devices.len() < 2 {
        println!("\nOne range over unequal devices: not run, since there is only one");
        return Vec::new();
    }
    let (len, work) = if field.is_gpu { (1 << 20, 20_000) } else { (1 << 16, 2_000) };
    let names: Vec<_> = (devices.iter().enumerate())
        .map(|(index, device)| {
            format!("{index} alone, {} units", device.max_compute_units().unwrap())
        })
        .collect();
    let alone = |index: usize| rounds_on(&devices[index..=index], len, work);
    let mut rows: Vec<Row<'_>> =
        names.iter().zip(0..).map(|(name, index)| (&**name, alone(index))).collect();
    let last = devices.len() - 1;
    rows.swap(0, last);
    rows.insert(1, ("the same again", alone(last)));
    rows.push((OURS, rounds_on(&devices, len, work)));
    let outcome = contest("One range over unequal devices, after 10 rounds", 7, rows);
    let together = |times: &crate::contest::Outcome| {
        names.iter().map(|name| times.of(name).recip()).sum::<f64>()
    };
    vec![
        outcome
            .target(OURS, "is at least 0.85 x the sum of the rates", |times| {
                (0.85 * together(times)).recip()
            })
            .is_met(),
    ]
}
