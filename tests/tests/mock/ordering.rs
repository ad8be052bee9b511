//! Commands that share memory keep their order on a driver that runs each as late as it may.

use cl_safe::*;
use cl_tests::mock;

use crate::support::{ADD, Add, sibling};

fn random_commands(queue: &Queue, place: impl Placement + Copy, seed: u64) -> Result<()> {
    let unordered = queue.context().queue_with(queue.device(), QueueOptions::new().out_of_order())?;
    let queues = [queue.clone(), sibling(queue)?, unordered];
    let mut kernel: Add<_> = queue.context().build(ADD)?.kernel("add")?;
    let mut pairs = [(queue.zeros_in(place, 2)?, 0), (queue.zeros_in(place, 2)?, 0)];
    let (mut random, mut reads) = (fastrand::Rng::with_seed(seed), Vec::new());
    for n in 1..300 {
        random.shuffle(&mut pairs);
        let ([(buffer, model), (other, others_model)], queue) = (&mut pairs, &queues[random.usize(..3)]);
        match random.u8(..12) {
            0..3 => {
                // SAFETY: there is a work item for each element.
                unsafe { kernel.launch(queue, 2, (buffer, n))? };
                *model += n;
            }
            3 => queue.fill(buffer, n).map(|_| *model = n)?,
            4 => queue.start_write(buffer, vec![n; 2]).event().map(|_| *model = n)?,
            5 | 6 => queue.copy(&*other, buffer).map(|_| *model = *others_model)?,
            7..10 => reads.push((queue.start_read(&*buffer, vec![0; 2]), *model)),
            10 => assert_eq!(queue.download(&*buffer)?, [*model; 2], "command {n}"),
            _ => {
                let mut mapped = queue.map(buffer)?;
                assert_eq!(*mapped, [*model; 2], "command {n}");
                mapped.fill(n);
                *model = n;
            }
        }
    }
    reads.into_iter().rev().try_for_each(|(read, model)| {
        assert_eq!(read.wait()?, [model; 2]);
        Ok(())
    })
}

#[test]
fn random_commands_on_three_queues_give_what_they_would_one_by_one() {
    mock::run(|queue, _| {
        random_commands(queue, BufferOptions::new(), 1)?;
        random_commands(queue, SvmKind::Coarse, 2)?;
        random_commands(queue, SvmKind::Fine, 3)?;
        random_commands(queue, UsmKind::Shared, 4)
    });
}

/// Leaves a fill with 1 pending on `first`, behind a later command that has failed.
fn hide_a_fill<S: Storage>(first: &Queue, second: &Queue, buffer: &mut Buffer<u8, S>) -> Result<()> {
    let gate = first.context().user_event()?;
    first.fill(&mut *buffer, 1)?;
    second.after(&[&gate])?.fill(buffer, 2)?;
    gate.fail(Status::OUT_OF_RESOURCES)
}

#[test]
fn a_command_that_fails_early_does_not_let_later_ones_overtake_those_before_it() {
    mock::run(|queue, _| {
        let (first, second, mut buffer) = (sibling(queue)?, sibling(queue)?, queue.zeros(1)?);
        for reader in [queue, &second] {
            queue.write(&mut buffer, &[0])?;
            hide_a_fill(&first, &second, &mut buffer)?;
            assert_eq!(reader.download(&buffer)?, [1]);
        }
        Ok(())
    });
}

#[test]
fn svm_is_not_freed_under_a_command_that_a_failed_one_hides() {
    mock::run(|queue, _| {
        let (first, second) = (sibling(queue)?, sibling(queue)?);
        let mut svm = queue.zeros_in(SvmKind::Coarse, 1)?;
        hide_a_fill(&first, &second, &mut svm)?;
        queue.free(svm)?.wait()
    });
}

#[test]
fn svm_is_still_freed_when_what_its_free_waits_for_fails() {
    mock::run(|queue, _| {
        let (svm, gate) = (queue.zeros_in::<u8, _>(SvmKind::Coarse, 1)?, queue.context().user_event()?);
        let freed = queue.after(&[&gate])?.free(svm)?;
        drop(gate);
        assert!(freed.wait().is_err());
        Ok(())
    });
}

/// An `Arg` of `&mut` can be copied, so two threads could queue two writes with no order.
#[test]
fn an_argument_stays_on_its_thread() {
    trait Otherwise {
        const IS_SEND: bool = false;
        const IS_SYNC: bool = false;
    }
    struct Probe<T>(T);
    impl<T> Otherwise for Probe<T> {}
    impl<T: Send> Probe<T> {
        const IS_SEND: bool = true;
    }
    impl<T: Sync> Probe<T> {
        const IS_SYNC: bool = true;
    }
    assert_eq!([Probe::<Queue>::IS_SEND, Probe::<Queue>::IS_SYNC], [true; 2]);
    assert_eq!([Probe::<Arg<'_>>::IS_SEND, Probe::<Arg<'_>>::IS_SYNC], [false; 2]);
}
