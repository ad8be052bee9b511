//! Moving 256 MiB. Buffers and slices are made beforehand, in every row.

use std::cell::RefCell;

use cl_safe::{Chunk, Pipeline};

use crate::binding::{Binding, Direct, Field, Opencl3, Ours, rows};
use crate::contest::{C, C_AGAIN, OURS, Outcome, Sample, contest, time};

const LEN: usize = 64 << 20;
const ROUNDS: usize = 15;
const BOTH_WAYS: &str = "C, both ways, no kernel";

/// Host memory for both directions. The rows of a contest may share it.
struct Ends<'a> {
    input: &'a mut [f32],
    output: &'a mut [f32],
}

impl<'a> Ends<'a> {
    fn new(input: &'a mut [f32], output: &'a mut [f32]) -> RefCell<Self> {
        input.iter_mut().enumerate().for_each(|(index, value)| *value = (index % 100_003) as f32);
        RefCell::new(Self { input, output })
    }

    /// Runs a round that has to leave `factor * input` in the output, with data that is new.
    fn checked(&mut self, factor: f32, round: impl FnOnce(&[f32], &mut [f32]) -> Sample) -> Sample {
        self.input.iter_mut().step_by(4099).for_each(|value| *value += 1.0);
        let sample = round(self.input, self.output);
        assert!(
            self.input.iter().zip(&*self.output).fold(true, |all, (x, y)| all & (factor * x == *y))
        );
        sample
    }
}

fn one_way<'a>(
    binding: &'a mut impl Binding,
    ends: &'a RefCell<Ends<'_>>,
    up: bool,
) -> impl FnMut() -> Sample {
    let mut buffer = binding.buffer(LEN);
    move || {
        ends.borrow_mut().checked(1.0, |input, output| {
            // A blocking write may return while the driver still has a copy to send.
            let upload = time(1, || (binding.write(&mut buffer, input), binding.finish()).1);
            let download = time(1, || binding.read(&buffer, output));
            if up { upload } else { download }
        })
    }
}

fn round_trip<'a>(
    binding: &'a mut impl Binding,
    ends: &'a RefCell<Ends<'_>>,
) -> impl FnMut() -> Sample {
    let (mut x, mut y) = (binding.buffer(LEN), binding.buffer(LEN));
    move || {
        ends.borrow_mut().checked(2.0, |input, output| {
            time(1, || {
                binding.write(&mut x, input);
                // SAFETY: both buffers have `LEN` elements.
                unsafe { binding.launch(LEN, 2.0, &x, &mut y, 0) };
                binding.read(&y, output);
            })
        })
    }
}

fn both_ways<'a>(c: &'a Direct, ends: &'a RefCell<Ends<'_>>) -> impl FnMut() -> Sample {
    let (mut x, mut y) = (c.buffer(LEN), c.buffer(LEN));
    move || {
        ends.borrow_mut().checked(1.0, |input, output| {
            c.write(&mut y, input);
            time(1, || c.both_ways(&mut x, input, &y, output))
        })
    }
}

fn pipelined<'a>(ours: &Ours, ends: &'a RefCell<Ends<'_>>) -> Box<dyn FnMut() -> Sample + 'a> {
    let (mut pipeline, mut kernel) =
        (Pipeline::new(&ours.queue).unwrap(), ours.kernel.try_clone().unwrap());
    Box::new(move || {
        ends.borrow_mut().checked(2.0, |input, output| {
            // SAFETY: both buffers have the chunk's elements.
            let compute = |chunk: Chunk<'_, _, _>| unsafe {
                kernel.launch(chunk.queue, chunk.range.len(), (2.0, chunk.input, chunk.output, 0))
            };
            time(1, || pipeline.run(input, output, compute).unwrap())
        })
    })
}

/// On a CPU every row makes the same call, which is one `memcpy`. Rows differ by where their buffers
/// lie in memory, which more rounds do not even out, so the fastest row is only the luckiest.
fn slowest_other(outcome: &Outcome) -> f64 {
    [C, C_AGAIN, "opencl3", "ocl"].map(|row| outcome.of(row)).into_iter().fold(0.0, f64::max)
}

pub(crate) fn all(field: &mut Field) -> Vec<bool> {
    let (mut met, is_gpu) = (Vec::new(), field.is_gpu);
    let (mut input, mut output) = (vec![0.0; LEN], vec![0.0; LEN]);
    let ordinary = &Ends::new(&mut input, &mut output);
    for (up, title) in
        [(true, "Upload of an ordinary slice"), (false, "Download to an ordinary slice")]
    {
        let outcome =
            contest(&format!("{title}, 256 MiB"), ROUNDS, rows!(field, one_way(ordinary, up)));
        let outcome = match is_gpu {
            true => {
                outcome.target(OURS, "is at least 2 x the peers", |times| times.faster_peer() / 2.0)
            }
            false => outcome.target(OURS, "takes at most 1.05 x the slowest other row", |times| {
                1.05 * slowest_other(times)
            }),
        };
        met.push(outcome.is_met());
    }

    let [mut input, mut output] = [(); 2].map(|()| field.ours.queue.pinned(LEN).unwrap());
    let pinned = &Ends::new(&mut input, &mut output);
    let [c, c_again] =
        &[&field.c, &field.c_again].map(|direct| Ends::new(direct.pinned(LEN), direct.pinned(LEN)));
    for (up, title) in [(true, "Upload of pinned memory"), (false, "Download to pinned memory")] {
        let mut rows = rows!(field, one_way(c, up) for c "C");
        rows.extend(rows!(field, one_way(c_again, up) for c_again "C again"));
        rows.extend(rows!(field, one_way(pinned, up) for ours "cl-safe"));
        let outcome = contest(&format!("{title}, 256 MiB"), ROUNDS, rows);
        met.push(
            outcome
                .target_if(is_gpu, OURS, "is at least 0.95 x C", |times| times.of(C) / 0.95)
                .is_met(),
        );
    }

    let mut peer = Opencl3::new(&field.device);
    let peers_pinned = &Ends::new(peer.pinned(LEN), peer.pinned(LEN));
    let bus = Direct::new(&field.device);
    let bus_pinned = &Ends::new(bus.pinned(LEN), bus.pinned(LEN));
    let (from_slices, from_pinned) = ("cl-safe pipeline", "cl-safe pipeline, pinned");
    let pipelines = [
        (from_slices, pipelined(&field.ours, ordinary)),
        (from_pinned, pipelined(&field.ours, pinned)),
    ];
    let mut rows = rows!(field, round_trip(ordinary));
    rows.push(("opencl3, pinned", Box::new(round_trip(&mut peer, peers_pinned))));
    rows.push((BOTH_WAYS, Box::new(both_ways(&bus, bus_pinned))));
    rows.extend(pipelines);
    let outcome = contest("256 MiB up, kernel, down", ROUNDS, rows)
        .target_if(is_gpu, from_slices, "is at least 2 x the peers", |times| {
            times.faster_peer() / 2.0
        })
        .target(from_slices, "is no slower than plain calls", |times| times.of(OURS))
        .target_if(is_gpu, from_pinned, "takes at most 1.10 x the bus's limit", |times| {
            times.of(BOTH_WAYS) * 1.10
        });
    met.push(outcome.is_met());
    met
}
