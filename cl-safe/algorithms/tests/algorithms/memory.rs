//! Slices, other kinds of storage, scratch memory, and chains that do not wait.

use cl_algorithms::{Algorithms, broadcast, each};
use cl_safe::{Buffer, Result, Storage, SvmKind};
use cl_tests::Driver;

use crate::support::*;

/// Works on a slice in the middle of `buffer`, which holds `host`.
fn check_slice<S: Storage>(
    on: &Algorithms,
    mut buffer: Buffer<i32, S>,
    host: &[i32],
    start: usize,
) -> Result<()> {
    let (mut host, range) = (host.to_vec(), start..host.len() - 5);
    let part = &mut host[range.clone()];
    assert_eq!(on.sum(buffer.slice(range.clone())?)?, part.iter().sum::<i32>());
    on.update(buffer.slice_mut(range.clone())?, |x| x * 3)?;
    on.sort(buffer.slice_mut(range)?)?;
    part.iter_mut().for_each(|x| *x *= 3);
    part.sort_unstable();
    assert!(QUEUE.download(&buffer)? == host, "from {start} on the {} path", on.path());
    Ok(())
}

#[test]
fn a_slice_can_start_anywhere_in_any_storage_and_its_neighbours_stay() -> Result<()> {
    let mut random = fastrand::Rng::with_seed(8);
    let (host, whole) =
        data(if Driver::under_test() == Driver::Oclgrind { 2200 } else { 20_000 }, || {
            random.i32(-999..999)
        })?;
    for on in all_paths() {
        for start in [3, whole.sub_buffer_step()?] {
            check_slice(on, QUEUE.upload(&host)?, &host, start)?;
        }
        match QUEUE.upload_in(SvmKind::Coarse, &host) {
            Err(error) => assert!(error.is_unsupported(), "{error}"),
            Ok(shared) => check_slice(on, shared, &host, 3)?,
        }
    }
    Ok(())
}

#[test]
fn scratch_memory_is_small_and_can_be_released() -> Result<()> {
    let len = if Driver::under_test() == Driver::Oclgrind { long() } else { 1 << 23 };
    let on = Algorithms::new(&QUEUE)?;
    let mut x = on.sequence(1u32, 0x9e37_79b9, len)?;
    let sums = on.inclusive_sum(&x)?;
    assert_eq!(QUEUE.download(sums.slice(len - 1..)?)?, [on.sum(&x)?]);
    assert!(on.scratch_bytes() <= len * 4 / 100, "{} bytes", on.scratch_bytes());
    on.sort(&mut x)?;
    assert!(QUEUE.download(&x)?.is_sorted());
    // The counts of a few work-groups are more than a tenth of the simulator's short keys.
    assert!(on.scratch_bytes() <= (len * 4 * 11 / 10).max(200_000), "{} bytes", on.scratch_bytes());
    on.release_scratch();
    assert_eq!(on.scratch_bytes(), 0);
    assert_eq!(on.sum(&x)?, QUEUE.download(sums.slice(len - 1..)?)?[0]);
    Ok(())
}

#[test]
fn a_chain_of_calls_waits_only_at_its_end() -> Result<()> {
    let queue = QUEUE.context().queue(QUEUE.device())?;
    let (x, mut total) = (queue.upload(&[3u32, 0, 2, 1])?, queue.zeros(1)?);
    // Nothing runs until this completes, so a call that waited would never return.
    let gate = queue.context().user_event()?;
    let shares = Algorithms::new(&queue.after(&[&gate])?)?.chain(|on| {
        let mut sums = on.inclusive_sum(&on.gather(&x, &x)?)?;
        on.sort_descending(&mut sums)?;
        on.sum_into(&sums, &mut total)?;
        let shares =
            on.collect(each((&sums, broadcast(&total))).map(|(x, total)| 100 * x / total))?;
        gate.complete().map(|()| shares)
    })?;
    assert_eq!(queue.download(&shares)?, [35, 35, 23, 5]);
    Ok(())
}

#[test]
fn calls_that_are_cancelled_leave_the_data_as_it_was() -> Result<()> {
    let queue = QUEUE.context().queue(QUEUE.device())?;
    let (mut x, gate) = (queue.upload(&[3, 1, 2])?, queue.context().user_event()?);
    let on = Algorithms::new(&queue.after(&[&gate])?)?;
    on.sort(&mut x)?;
    drop(gate);
    assert!(on.sum(&x).is_err());
    assert!(queue.finish().is_err());
    assert_eq!(queue.download(&x)?, [3, 1, 2]);
    Ok(())
}

#[test]
fn a_thread_that_waits_for_its_result_holds_up_no_other_call() -> Result<()> {
    let queue = QUEUE.context().queue(QUEUE.device())?;
    let (on, gate) = (Algorithms::new(&queue)?, queue.context().user_event()?);
    let (mut held, mut free) = (queue.zeros(2)?, queue.upload(&[1])?);
    queue.after(&[&gate])?.fill(&mut held, 4)?;
    std::thread::scope(|scope| {
        let sum = scope.spawn(|| on.sum(&held));
        while on.built_programs() == 0 {
            std::thread::yield_now();
        }
        on.update(&mut free, |x| x + 1)?;
        gate.complete()?;
        assert_eq!((sum.join().unwrap()?, queue.download(&free)?), (8, vec![2]));
        Ok(())
    })
}
