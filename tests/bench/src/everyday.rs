//! Ordinary programs, which use no pool, no pipeline and no pinned memory, beside opencl3.

use crate::binding::{Field, Plain, PlainOpencl3, PlainOurs};
use crate::contest::{OURS, Outcome, Row, Sample, contest, time};

const PEER: &str = "opencl3";
/// The elements of a buffer whose kernel takes less time than its launch.
const SMALL: usize = 1 << 10;
/// Up to this many elements, making and freeing the buffers is most of a GPU program's time.
const MOSTLY_ALLOCATION: usize = 1 << 20;

/// Uploads to a new buffer, computes into another, downloads to a new `Vec`, and drops both.
fn new_buffers(library: &mut impl Plain, len: usize) -> impl FnMut() -> Sample {
    let mut input = vec![0.0; len];
    let mut once = move || {
        // Other data each time, so that a reused buffer cannot pass with what it held before.
        let value = input[0] + 2.0;
        input.fill(value);
        let mut output = Vec::new();
        let sample = time(1, || {
            let (x, mut y) = (library.upload(&input), library.blank(len));
            library.advance(&x, &mut y);
            output = library.download(&y);
        });
        assert!(output.len() == len && output.iter().all(|element| *element == value + 1.0));
        sample
    };
    move || {
        // A GPU takes longer to change to this row's context than to run a small program.
        if len <= MOSTLY_ALLOCATION {
            once();
        }
        once()
    }
}

/// Has `run` advance two buffers in turn, `steps` times in all, and end in the first.
fn ping_pong<L: Plain>(
    library: &mut L,
    steps: usize,
    run: impl Fn(&mut L, &mut L::Buffer, &mut L::Buffer),
) -> impl FnMut() -> Sample {
    let ([mut x, mut y], mut total) = ([(); 2].map(|()| library.upload(&[0.0; SMALL])), 0);
    move || {
        let sample = time(steps, || run(library, &mut x, &mut y));
        total += steps;
        assert_eq!(library.download(&x), [total as f32; SMALL]);
        sample
    }
}

fn on_one_queue(library: &mut impl Plain, steps: usize) -> impl FnMut() -> Sample {
    ping_pong(library, steps, move |library, x, y| {
        for _ in 0..steps / 2 {
            library.advance(x, y);
            library.advance(y, x);
        }
        library.finish();
    })
}

fn across_queues(library: &mut impl Plain, steps: usize) -> impl FnMut() -> Sample {
    ping_pong(library, steps, move |library, x, y| library.alternate_queues(steps, x, y))
}

fn reading_back(library: &mut impl Plain, steps: usize) -> impl FnMut() -> Sample {
    ping_pong(library, steps, move |library, x, y| {
        for _ in 0..steps / 2 {
            library.advance(x, y);
            let between = library.first_of(y);
            library.advance(y, x);
            assert_eq!(library.first_of(x), between + 1.0);
        }
    })
}

fn temporaries(library: &mut impl Plain, steps: usize, len: usize) -> impl FnMut() -> Sample {
    let mut value = 0.0;
    move || {
        value += 2.0;
        let (x, mut last) = (library.upload(&vec![value; len]), None);
        let sample = time(steps, || {
            for step in 1..=steps {
                let mut temporary = library.blank(len);
                library.advance(&x, &mut temporary);
                last = (step == steps).then_some(temporary);
            }
            library.finish();
        });
        assert!(library.download(&last.unwrap()).iter().all(|element| *element == value + 1.0));
        sample
    }
}

fn size(len: usize) -> String {
    match len / 256 {
        kib @ ..1024 => format!("{kib} KiB"),
        kib => format!("{} MiB", kib / 1024),
    }
}

pub(crate) fn all(field: &mut Field) -> Vec<bool> {
    let [mut peer, mut peer_again] = [(); 2].map(|()| PlainOpencl3::new(&field.device));
    let (mut ours, mut met) = (PlainOurs::new(&field.device), Vec::new());
    macro_rules! rows {
        ($program:ident($($argument:expr),*)) => {
            Vec::<Row<'_>>::from([
                (PEER, Box::new($program(&mut peer, $($argument),*)) as _),
                ("opencl3 again", Box::new($program(&mut peer_again, $($argument),*)) as _),
                (OURS, Box::new($program(&mut ours, $($argument),*)) as _),
            ])
        };
    }
    let mut judge = |outcome: Outcome, on_gpu: f64| {
        let most = if field.is_gpu { on_gpu } else { 1.2 };
        let text = format!("takes at most {most} x {PEER}");
        met.push(outcome.target(OURS, &text, |times| times.of(PEER) * most).is_met());
    };

    for (power, rounds) in [(10, 301), (16, 201), (18, 101), (20, 61), (22, 21), (24, 9), (26, 5)] {
        let len = 1 << power;
        let title = format!("New buffers of {}: up, kernel, down to a new Vec", size(len));
        let on_gpu = if len <= MOSTLY_ALLOCATION { 0.6 } else { 1.05 };
        judge(contest(&title, rounds, rows!(new_buffers(len))), on_gpu);
    }
    judge(contest("A step between two buffers", 31, rows!(on_one_queue(1000))), 1.05);
    judge(contest("A step, on two queues in turn", 31, rows!(across_queues(200))), 1.05);
    judge(contest("A step, and one value read back", 31, rows!(reading_back(200))), 1.05);
    for len in [SMALL, 1 << 20] {
        let title = format!("A step into a new temporary of {}", size(len));
        judge(contest(&title, 15, rows!(temporaries(100, len))), 1.05);
    }
    met
}
