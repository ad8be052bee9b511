//! Slices and sub-buffers in launches and copies, and kernels that threads share.

use std::thread;

use cl_safe::*;

use crate::{PROGRAM, assert_refused, queue};

type Twice = (View<'static, u32>, ViewMut<'static, u32>);

const LEN: usize = 600;

fn counting() -> Vec<u32> {
    (0..LEN as u32).collect()
}

/// Runs `test` on a buffer that counts from zero, in each kind of storage that the device has.
macro_rules! in_each_storage {
    ($queue:ident, |$buffer:ident| $test:block) => {
        in_each_storage!($queue, [BufferOptions::new(), SvmKind::Coarse, UsmKind::Device], |$buffer| $test)
    };
    ($queue:ident, [$($place:expr),*], |$buffer:ident| $test:block) => {$(
        match $queue.upload_in($place, &counting()) {
            Ok(mut $buffer) => $test,
            Err(error) => assert!(error.is_unsupported(), "{error}"),
        }
    )*};
}

#[test]
fn a_slice_is_an_argument_wherever_it_starts() -> Result<()> {
    let (queue, mut random) = (queue(), fastrand::Rng::with_seed(10));
    let (mut twice, from) = (PROGRAM.kernel::<Twice>("twice")?, queue.upload(&counting())?);
    let step = from.sub_buffer_step()?;
    in_each_storage!(queue, |to| {
        let mut model = counting();
        for _ in 0..40 {
            let len = random.usize(..50);
            let [read, written] = [(); 2].map(|()| match random.bool() {
                true => random.usize(..=LEN - len) / step * step,
                false => random.usize(..=LEN - len),
            });
            let slices = (from.slice(read..read + len)?, to.slice_mut(written..written + len)?);
            // SAFETY: both slices have an element for each work item.
            unsafe { twice.launch(&queue, len, slices)? };
            (0..len).for_each(|at| model[written + at] = 2 * (read + at) as u32);
        }
        assert_eq!(queue.download(&to)?, model);
    });
    Ok(())
}

#[test]
fn a_slice_of_a_sub_buffer_is_an_argument_even_behind_a_user_event() -> Result<()> {
    let queue = queue();
    let (mut twice, mut whole) = (PROGRAM.kernel::<Twice>("twice")?, queue.upload(&counting())?);
    let (step, mut model) = (whole.sub_buffer_step()?.min(256), counting());
    let gate = queue.context().user_event()?;
    let mut part = whole.sub_buffer(step..)?;
    for start in [step, 3] {
        // SAFETY: each of two work items reads and writes its own element.
        unsafe { twice.launch(&queue.after(&[&gate])?, 2, part.slice_mut(start..)?.in_place())? };
        model[step + start..][..2].iter_mut().for_each(|element| *element *= 2);
    }
    drop(part);
    gate.complete()?;
    assert_eq!(queue.download(&whole)?, model);
    Ok(())
}

#[test]
fn a_window_is_no_argument() -> Result<()> {
    let queue = queue();
    let (from, mut to) = (queue.zeros(16)?, queue.zeros(4)?);
    let arguments = (from.rect(Rect::new([4, 4], [0..2, 0..2])?)?, (&mut to).into());
    // SAFETY: the launch is refused, and would stay inside both anyway.
    let launched = unsafe { PROGRAM.kernel::<Twice>("twice")?.launch(&queue, 4, arguments) };
    assert_refused(launched, "only a slice");
    Ok(())
}

#[test]
fn one_buffer_is_both_input_and_output() -> Result<()> {
    let (queue, mut twice) = (queue(), PROGRAM.kernel::<Twice>("twice")?);
    in_each_storage!(queue, |values| {
        // SAFETY: each work item reads and writes its own element.
        unsafe { twice.launch(&queue, LEN, values.in_place())? };
        assert_eq!(
            queue.download(&values)?,
            Vec::from_iter(counting().iter().map(|element| 2 * element))
        );
    });
    Ok(())
}

#[test]
fn a_copy_within_a_buffer_is_as_one_within_a_slice() -> Result<()> {
    let (queue, mut random) = (queue(), fastrand::Rng::with_seed(11));
    in_each_storage!(queue, |buffer| {
        let mut model = counting();
        for _ in 0..30 {
            let len = random.usize(..LEN / 2);
            let [from, to] = [(); 2].map(|()| random.usize(..=LEN - len));
            queue.copy_within(&mut buffer, from..from + len, to)?;
            model.copy_within(from..from + len, to);
        }
        assert_eq!(queue.download(&buffer)?, model);
        let error = queue.copy_within(&mut buffer, ..2, LEN - 1).unwrap_err();
        assert!(matches!(error.kind(), ErrorKind::OutOfBounds { .. }), "{error}");
    });
    Ok(())
}

#[test]
fn threads_share_a_kernel_and_the_buffer_that_they_read() -> Result<()> {
    let queue = queue();
    let (twice, from) =
        (PROGRAM.kernel::<Twice>("twice")?.into_shared(), queue.upload(&counting())?);
    let job = |first: usize| -> Result<()> {
        let mut to = queue.zeros(1)?;
        for start in first..first + 40 {
            // SAFETY: one work item reads and writes one element.
            unsafe { twice.launch(&queue, 1, (from.slice(start..)?, (&mut to).into()))? };
            assert_eq!(queue.download(&to)?, [2 * start as u32]);
        }
        Ok(())
    };
    thread::scope(|threads| {
        let all = [0, 100, 200, 300].map(|first| threads.spawn(move || job(first)));
        all.into_iter().try_for_each(|thread| thread.join().unwrap())
    })
}

#[test]
fn windows_and_images_of_sub_buffers_are_copied_from_the_right_place() -> Result<()> {
    let queue = queue();
    let step = queue.zeros::<u32>(1)?.sub_buffer_step()?.max(32);
    let mut whole = queue.upload(&Vec::from_iter(0..3 * step as u32))?;
    let (mut plain, at) = (queue.zeros::<u32>(4)?, step as u32);
    let mut parts = whole.split([step..2 * step, 2 * step..3 * step])?;
    let [first, second] = &mut parts[..] else { unreachable!("there are two") };
    let window = |width| Rect::new([width, 4], [1..3, 1..3]);

    queue.copy(first.rect(window(4)?)?, &mut plain)?;
    assert_eq!(queue.download(&plain)?, [5, 6, 9, 10].map(|offset| at + offset));
    queue.copy(first.rect(window(4)?)?, second.rect_mut(window(8)?)?)?;
    assert_eq!(queue.download(second.rect(window(8)?)?)?, queue.download(&plain)?);

    let format =
        Format::<u32>::new(values::ChannelOrder::RGBA, values::ChannelType::UNSIGNED_INT8)?;
    let mut image = queue.blank_image(format, [2, 2])?;
    queue.copy(first.slice(1..5)?, &mut image)?;
    queue.copy(&image, second.slice_mut(2..6)?)?;
    drop(parts);
    assert_eq!(
        queue.download(whole.slice(2 * step + 2..2 * step + 6)?)?,
        [1, 2, 3, 4].map(|offset| at + offset)
    );
    assert_eq!(queue.download(whole.slice(..step)?)?, Vec::from_iter(0..at));
    Ok(())
}

#[test]
fn a_native_kernel_takes_a_sub_buffer_and_a_buffer_that_has_had_one() -> Result<()> {
    let queue = queue();
    let step = queue.zeros::<u32>(1)?.sub_buffer_step()?;
    let mut whole = queue.zeros::<u32>(step + 2)?;
    // SAFETY: the closure does not use OpenCL.
    match unsafe { queue.start_native(&mut *whole.sub_buffer(step..)?, |part| part.fill(7)) } {
        Err(error) if error.is_unsupported() => return Ok(()),
        started => started?,
    };
    // SAFETY: the closure does not use OpenCL.
    unsafe { queue.start_native(&mut whole, move |all| all[step] += 1)? };
    assert_eq!(queue.download(whole.slice(step - 1..)?)?, [0, 8, 7]);
    Ok(())
}
