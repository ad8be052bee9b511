//! What waiting for a kernel costs the host, and how soon it ends.

use std::cell::Cell;
use std::time::Duration;

use cl_safe::{Queue, QueueOptions};

use crate::binding::{Binding, Field, Ours, rows};
use crate::calls::{launches, rounds_lasting};
use crate::contest::{Row, Sample, contest, time};

#[derive(Clone, Copy)]
enum Wait {
    Finish,
    Download,
    Event,
}

const WAITS: [(Wait, &str); 3] =
    [(Wait::Finish, "finish"), (Wait::Download, "download"), (Wait::Event, "wait")];

/// `count` launches of one work item, each waited for.
fn waiting(
    ours: &Ours,
    queue: Queue,
    wait: Wait,
    count: usize,
    rounds: u32,
) -> impl FnMut() -> Sample + use<> {
    let mut kernel = ours.kernel.try_clone().unwrap();
    let (x, mut y, mut a) = (ours.ones(1), ours.buffer(1), 0.0);
    move || {
        let mut once = || {
            a += 1.0;
            let arguments = (a, &x, &mut y, rounds);
            // SAFETY: both buffers have one element.
            unsafe {
                match wait {
                    Wait::Event => kernel.start(&queue, 1, arguments)?.wait(),
                    Wait::Finish => {
                        kernel.launch(&queue, 1, arguments).and_then(|()| queue.finish())
                    }
                    Wait::Download => {
                        kernel.launch(&queue, 1, arguments)?;
                        queue.download(&y).map(|content| assert_eq!(content, [a]))
                    }
                }
            }
        };
        let sample = time(count, || (0..count).for_each(|_| once().unwrap()));
        assert_eq!(queue.download(&y).unwrap(), [a]);
        sample
    }
}

/// The processor time that all the threads of the process have used.
fn processor_time() -> Duration {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call writes one `timespec`.
    assert_eq!(unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut now) }, 0);
    Duration::new(now.tv_sec as u64, now.tv_nsec as u32)
}

/// A row's processor time and elapsed time, summed over its rounds since some systems count the
/// first in ticks of 10 ms.
#[derive(Default)]
struct Load(Cell<(f64, f64)>);

impl Load {
    fn of<'a>(&'a self, (name, mut round): Row<'a>) -> Row<'a> {
        let counted = move || {
            let (before, sample, (busy, elapsed)) = (processor_time(), round(), self.0.get());
            let used = (processor_time() - before).as_secs_f64();
            self.0.set((busy + used, elapsed + sample.seconds));
            sample
        };
        (name, Box::new(counted))
    }

    fn percent_of_a_core(&self) -> f64 {
        100.0 * self.0.get().0 / self.0.get().1
    }
}

fn long(field: &mut Field) -> bool {
    let (rounds, loads) = (rounds_lasting(&mut field.c, 50e-3), <[Load; 5]>::default());
    let mut rows = rows!(field, launches(1, rounds) for c "C", c_again "C again");
    for (wait, name) in WAITS {
        let queue = field.ours.queue.clone();
        rows.push((name, Box::new(waiting(&field.ours, queue, wait, 1, rounds))));
    }
    let rows = rows.into_iter().zip(&loads).map(|(row, load)| load.of(row)).collect();
    let mut outcome = contest("A kernel of 50 ms: clFinish in C, and cl-safe's waits", 21, rows);
    println!("  C uses {:.1}% of a core", loads[0].percent_of_a_core());
    for ((_, name), load) in WAITS.iter().zip(&loads[2..]) {
        let percent = load.percent_of_a_core();
        outcome = outcome
            .target(name, "ends at most 1% later than C", |times| times.of("C") * 1.01)
            .require(percent < 10.0, &format!("{name} uses under 10% of a core ({percent:.1}%)"));
    }
    outcome.is_met()
}

fn short(ours: &Ours, wait: Wait, name: &str) -> bool {
    let row = |name, options| -> Row<'_> {
        let queue = ours.queue.context().queue_with(ours.queue.device(), options).unwrap();
        (name, Box::new(waiting(ours, queue, wait, 50, 0)))
    };
    let (spinning, usual) = ("spin_while_waiting", "by default");
    let rows = vec![
        row(spinning, QueueOptions::new().spin_while_waiting()),
        row("the same again", QueueOptions::new().spin_while_waiting()),
        row(usual, QueueOptions::new()),
    ];
    contest(&format!("An empty kernel, and {name}"), 101, rows)
        .target(usual, "takes at most 1.03 x the driver's own wait", |times| {
            times.of(spinning) * 1.03
        })
        .is_met()
}

pub(crate) fn all(field: &mut Field) -> Vec<bool> {
    if !field.is_gpu {
        println!("\nWaits: not run, since the kernel itself keeps the host's cores busy");
        return Vec::new();
    }
    let mut met = vec![long(field)];
    met.extend(WAITS.map(|(wait, name)| short(&field.ours, wait, name)));
    met
}
