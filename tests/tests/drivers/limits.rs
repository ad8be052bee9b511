//! A launch that breaks a rule of work-groups or local memory is told the rule and its numbers.

use cl_safe::*;
use cl_tests::Driver;

use crate::{PROGRAM, assert_refused, queue, saxpy};

type Writer = Kernel<(&'static mut Buffer<u32>,)>;

#[test]
fn a_required_work_group_size_is_the_default_and_the_only_choice() -> Result<()> {
    let source = "kernel __attribute__((reqd_work_group_size(24, 1, 1)))
        void k(global uint *to) { to[get_global_id(0)] = get_local_size(0); }";
    let (queue, mut kernel): (_, Writer) = (queue(), PROGRAM.context().build(source)?.kernel("k")?);
    let mut to = queue.zeros(96)?;
    // SAFETY: each work item writes its own element.
    let mut launch = |range| unsafe { kernel.launch(&queue, range, (&mut to,)) };
    assert_refused(launch(WorkSize::new([96]).local([8])), "requires work-groups of [24, 1, 1]");
    launch(WorkSize::new([96]))?;
    assert_eq!(queue.download(&to)?, [24; 96]);
    Ok(())
}

#[test]
fn a_kernels_own_local_array_counts_as_its_arguments_do() -> Result<()> {
    let (queue, available) = (queue(), cl_tests::device().local_mem_size()?);
    let source = "kernel void k(global uint *to) {
        volatile local uint row[N];
        for (uint i = 0; i < N; i++) row[i] = i;
        barrier(CLK_LOCAL_MEM_FENCE);
        *to = row[N - 1 - *to];
    }";
    match queue.context().build_with(source, BuildOptions::new().define("N", available / 2)) {
        // NVIDIA's compiler refuses it first.
        Err(error) => assert_refused::<()>(Err(error), "shared data"),
        Ok(program) => {
            let (mut kernel, mut to): (Writer, _) = (program.kernel("k")?, queue.zeros(1)?);
            // SAFETY: the launch is refused for its local memory, so the kernel never runs.
            let launched = unsafe { kernel.launch(&queue, 1, (&mut to,)) };
            assert_refused(launched, &format!("a work-group has {available} in all"));
        }
    }
    Ok(())
}

#[test]
fn a_held_launch_hears_at_once_of_a_work_group_that_is_too_large() -> Result<()> {
    let (queue, most) = (queue(), cl_tests::device().max_work_group_size()?);
    let (x, mut y, gate) =
        (queue.zeros(2 * most)?, queue.zeros(2 * most)?, queue.context().user_event()?);
    let range = WorkSize::new([2 * most]).local([2 * most]);
    // SAFETY: both buffers have an element for each work item.
    let launched = unsafe { saxpy().launch(&queue.after(&[&gate])?, range, (1.0, &x, &mut y)) };
    assert_refused(launched, &format!("has at most {most} work items, not {}", 2 * most));
    Ok(())
}

#[test]
fn a_fill_of_more_patterns_than_an_int_counts_is_whole() -> Result<()> {
    let (queue, len) = (queue(), (1 << 31) + 3);
    // Only a card has this much memory to spare, and only NVIDIA's driver has hung on it.
    let len = if Driver::under_test() == Driver::Nvidia { len } else { 1 << 10 };
    let mut buffer = queue.zeros::<u8>(len)?;
    queue.fill(buffer.slice_mut(1..)?, 7)?;
    assert_eq!(
        [queue.download(buffer.slice(..2)?)?, queue.download(buffer.slice(len - 2..)?)?],
        [[0, 7], [7, 7]]
    );
    Ok(())
}

#[test]
fn a_held_launch_hears_at_once_of_a_work_group_that_does_not_divide_the_range() -> Result<()> {
    let queue = queue();
    let (x, mut y, gate) = (queue.zeros(10)?, queue.zeros(10)?, queue.context().user_event()?);
    let range = WorkSize::new([10]).local([4]);
    // SAFETY: both buffers have an element for each work item.
    let launched =
        unsafe { crate::saxpy().launch(&queue.after(&[&gate])?, range, (1.0, &x, &mut y)) };
    crate::assert_refused(launched, "4 does not divide 10");
    gate.complete()
}
