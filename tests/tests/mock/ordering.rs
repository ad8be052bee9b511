//! Commands that share memory keep their order on a driver that runs each as late as it may.

use cl_safe::*;
use cl_tests::mock;

use crate::support::{ADD, Add, sibling};

fn random_commands(queue: &Queue, place: impl Placement + Copy, seed: u64) -> Result<()> {
    let unordered =
        queue.context().queue_with(queue.device(), QueueOptions::new().out_of_order())?;
    let queues = [queue.clone(), sibling(queue)?, unordered];
    let mut kernel: Add<_> = queue.context().build(ADD)?.kernel("add")?;
    let mut pairs = [(queue.zeros_in(place, 2)?, 0), (queue.zeros_in(place, 2)?, 0)];
    let (mut random, mut reads) = (fastrand::Rng::with_seed(seed), Vec::new());
    for n in 1..300 {
        random.shuffle(&mut pairs);
        let ([(buffer, model), (other, others_model)], queue) =
            (&mut pairs, &queues[random.usize(..3)]);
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

#[test]
fn svm_is_not_freed_under_a_command_that_a_later_one_hides_by_failing_first() {
    mock::run(|queue, _| {
        let (first, second) = (sibling(queue)?, sibling(queue)?);
        let (mut svm, gate) = (queue.zeros_in(SvmKind::Coarse, 1)?, queue.context().user_event()?);
        first.fill(&mut svm, 1u8)?;
        second.after(&[&gate])?.fill(&mut svm, 2)?;
        gate.fail(Status::OUT_OF_RESOURCES)?;
        assert!(queue.free(svm)?.wait().is_err());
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
