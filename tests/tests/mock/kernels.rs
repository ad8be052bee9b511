//! Arguments that a driver would misread.

use cl_safe::*;
use cl_tests::mock;

use crate::support::{ADD, Add, assert_fails};

#[test]
fn a_wrong_type_is_named_before_any_argument_is_set() {
    mock::run(|queue, driver| {
        let program = queue.context().build(ADD)?;
        let mut buffer = queue.zeros::<u32>(1)?;
        assert_fails(
            program.kernel::<(&mut Buffer<u32>, i32)>("add"),
            "argument 1 of `add` is `uint n`, but `i32`",
        );
        assert_fails(
            program.kernel::<(u64, u32)>("add"),
            "argument 0 of `add` is `global uint* to`",
        );
        assert_fails(program.kernel::<(u32,)>("add"), "takes 2 arguments");
        assert_fails(program.kernel::<Dynamic>("sum"), "it has add");
        // SAFETY: the launch is refused.
        let launched = unsafe {
            program.kernel::<Dynamic>("add")?.launch(
                queue,
                1,
                &[(&mut buffer).into(), (&1f32).into()],
            )
        };
        assert_fails(launched, "but `f32` was given");
        assert_eq!(driver.count("clSetKernelArg"), 0);
        Ok(())
    });
}

#[test]
fn a_work_group_that_does_not_divide_the_range_shows_both_sizes() {
    mock::run(|queue, _| {
        let mut kernel = queue.context().build("kernel void k()")?.kernel::<()>("k")?;
        // SAFETY: the kernel does nothing.
        let launched = unsafe { kernel.launch(queue, WorkSize::new([10]).local([4]), ()) };
        assert_fails(launched, "`k` over [10] in work-groups of [4]");
        Ok(())
    });
}

#[test]
fn a_size_is_suggested_once_the_arguments_are_set() {
    mock::run(|queue, _| {
        let mut kernel: Add<Memory> = queue.context().build(ADD)?.kernel("add")?;
        assert_eq!(
            kernel.suggested_local_size(queue, [24, 64], (&mut queue.zeros(1)?, 0))?,
            [8, 16]
        );
        Ok(())
    });
}

#[test]
fn safe_code_cannot_pass_a_number_for_a_handle_that_a_typedef_hides() {
    #[derive(Clone, Copy, KernelType)]
    #[repr(C)]
    struct Filter {
        number: u64,
    }

    mock::run(|queue, driver| {
        let program = queue.context().build("typedef sampler_t Filter; kernel void k(Filter f)")?;
        assert_fails(program.kernel::<(u64,)>("k"), "cannot be checked");
        assert_fails(program.kernel::<(Filter,)>("k"), "cannot be checked");
        let bytes = [cl_safe::Arg::bytes(&[8; 8])];
        let suggested =
            program.kernel::<cl_safe::Dynamic>("k")?.suggested_local_size(queue, 1, &bytes);
        assert_fails(suggested, "cannot be set safely");
        assert_eq!(driver.count("clSetKernelArg"), 0);
        Ok(())
    });
}

#[test]
fn an_argument_can_be_a_memory_object_after_it_has_been_svm() {
    let platform = mock::Object::platform("NVIDIA CUDA").with_device(mock::Object::card("Card"));
    mock::run_on(platform, |queue, driver| {
        driver.play(mock::Faults { pointer_arguments_stick: true, ..Default::default() });
        let program = queue.context().build(crate::support::ADD)?;
        let mut add = program.kernel::<(ViewMut<u32>, u32)>("add")?;
        let (mut shared, mut plain) = (queue.zeros_in(SvmKind::Coarse, 2)?, queue.zeros(2)?);
        let gate = queue.context().user_event()?;
        for queue in [queue, queue, &queue.after(&[&gate])?] {
            // SAFETY: there is a work item for each element.
            unsafe {
                add.launch(queue, 2, ((&mut shared).into(), 1))?;
                add.launch(queue, 2, ((&mut plain).into(), 10))?;
            }
        }
        gate.complete()?;
        assert_eq!([queue.download(&shared)?, queue.download(&plain)?], [[3; 2], [30; 2]]);
        // A launch that the real driver refuses also fails the commands of other threads.
        assert_eq!(driver.count("clEnqueueNDRangeKernel"), 6);
        Ok(())
    });
}
