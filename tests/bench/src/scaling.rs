//! Long chains of commands, whose time for each step must not grow with their length.

use cl_safe::{Buffer, Queue, Result, ViewMut};

use crate::binding::Field;
use crate::contest::{Row, contest, time};

const USUAL: usize = 2_000;
const LONGER: &str = "ten times as long";

pub(crate) fn chains(field: &mut Field) -> Vec<bool> {
    let queue = &Queue::new(&field.device).unwrap();
    let program = queue.context().build("kernel void k(global uint *x) { *x += 1; }").unwrap();
    let step = queue.zeros::<u32>(0).unwrap().sub_buffer_step().unwrap();

    let wait_lists = |buffer: &mut Buffer<u32>, steps: usize| -> Result<()> {
        let mut chained = queue.clone();
        for at in 0..steps {
            chained =
                chained.after(&[&chained.fill(buffer.slice_mut(at * step..=at * step)?, 1)?])?;
        }
        queue.finish()
    };
    let held_launches = |buffer: &mut Buffer<u32>, steps: usize| -> Result<()> {
        let (mut kernel, gate) =
            (program.kernel::<(ViewMut<u32>,)>("k")?, queue.context().user_event()?);
        let held = queue.after(&[&gate])?;
        for at in 0..steps {
            // SAFETY: the one work item touches the one element.
            unsafe { kernel.launch(&held, 1, (buffer.slice_mut(at * step..=at * step)?,))? };
        }
        gate.complete().and_then(|()| queue.finish())
    };
    type Chain<'a> = &'a dyn Fn(&mut Buffer<u32>, usize) -> Result<()>;
    let chains: [(&str, Chain<'_>); 2] = [
        ("A chain of wait lists", &wait_lists),
        ("Held launches on distinct slices", &held_launches),
    ];
    let judge = |(title, chain): (&str, Chain<'_>)| {
        let row = |name, steps: usize| -> Row<'_> {
            let round = move || {
                let mut buffer = queue.zeros(steps * step).unwrap();
                let sample = time(steps, || chain(&mut buffer, steps).unwrap());
                assert_eq!(queue.download(&buffer).unwrap().iter().sum::<u32>(), steps as u32);
                sample
            };
            (name, Box::new(round))
        };
        let rows = vec![row("usual", USUAL), row("usual again", USUAL), row(LONGER, 10 * USUAL)];
        let outcome = contest(&format!("{title}, a step of {USUAL}"), 5, rows);
        outcome
            .target(LONGER, "takes at most twice as long a step", |times| 2.0 * times.of("usual"))
            .is_met()
    };
    chains.map(judge).into()
}
