//! The extensions that have safe wrappers.

use cl_safe::ext::{CommandBuffer, Semaphore};
use cl_safe::values::SemaphoreTypeKhr;
use cl_safe::{Color, Format, Ownership, Rect, Result, WorkSize};

use crate::ordering::Fold;
use crate::{PROGRAM, assert_refused, lone_queue, queue, saxpy};

pub(crate) fn recorded_commands_replay() -> Result<()> {
    let (queue, mut fold): (_, Fold) = (queue(), PROGRAM.kernel("fold")?);
    let (mut x, mut y) = (queue.upload(&[1u32; 4])?, queue.zeros(8)?);
    let (foreign, column) = (lone_queue().zeros::<u32>(4)?, Rect::new([2, 4], [1..2, 2..4])?);
    let mut commands = queue.record_commands(|recorder| {
        assert_refused(recorder.copy(&foreign, &mut x), "belongs to another context");
        recorder.fill(x.slice_mut(..1)?, 0)?;
        // SAFETY: each work item touches its own element.
        unsafe {
            recorder.launch(&mut fold, 4, (&mut x, 1))?;
            recorder.launch(&mut fold, 1, (&mut x, 2))?;
        }
        recorder.copy(&x, y.slice_mut(..4)?)?;
        recorder.copy(x.slice(..2)?, y.rect_mut(column)?)
    })?;
    assert_eq!((queue.download(&x)?, commands.queues_khr()?), (vec![1; 4], vec![queue.clone()]));
    // The arguments were taken when they were recorded.
    drop(fold);
    for _ in 0..2 {
        commands.replay(&[(&mut x).into(), (&mut y).into()])?;
    }
    assert_eq!(crate::queue().download(&y)?, [33, 993, 993, 993, 0, 33, 0, 993]);
    assert_refused(commands.replay(&[(&mut x).into()]), "the 2 objects that were recorded");
    assert_refused(commands.replay(&[(&mut x).into(), (&y).into()]), "2 of them with `&mut`");

    // SAFETY: the command buffer is live and finalised, and its replay is lent both buffers.
    let mut again =
        unsafe { CommandBuffer::from_raw(&queue, commands.as_raw(), Ownership::Borrowed)? };
    drop(commands);
    again.replay(&[(&mut x).into(), (&mut y).into()])?;
    drop(again);
    assert_eq!(queue.download(&y)?[1], 993 * 31 + 1);
    Ok(())
}

pub(crate) fn recorded_image_commands_replay() -> Result<()> {
    let queue = queue();
    let blank = || queue.blank_image(Format::<[u8; 4]>::plain(), [2, 1]);
    let (mut first, mut second, mut buffer) = (blank()?, blank()?, queue.upload(&[[1; 4]; 2])?);
    let mut commands = queue.record_commands(|recorder| {
        recorder.copy(&buffer, &mut first)?;
        recorder.fill_color(first.region_mut([1..2, 0..1])?, Color::Unsigned([2; 4]))?;
        recorder.copy(&first, &mut second)?;
        recorder.copy(&second, &mut buffer)
    })?;
    // Only a buffer of a `KernelType` converts to an argument.
    let mut bytes = buffer.cast::<u8>().unwrap();
    commands.replay(&[(&mut first).into(), (&mut second).into(), (&mut bytes).into()])?;
    assert_eq!(queue.download(&bytes)?, [1, 1, 1, 1, 2, 2, 2, 2]);

    let mut row = queue.zeros::<[u8; 4]>(2)?.into_image(Format::plain())?;
    let mut commands =
        queue.record_commands(|recorder| recorder.fill_color(&mut row, Color::Unsigned([3; 4])))?;
    commands.replay(&[(&mut row).into()])?;
    assert_eq!(queue.download(&row)?, [[3; 4]; 2]);
    Ok(())
}

pub(crate) fn a_semaphore_passes_between_queues() -> Result<()> {
    let (producer, consumer) = (queue(), queue());
    let mut semaphore = producer.context().semaphore(producer.device())?;
    assert_eq!(semaphore.type_khr()?, SemaphoreTypeKhr::BINARY_KHR);
    assert_refused(semaphore.wait(&consumer), "no signal to wait for");
    let mut buffer = producer.zeros(1 << 20)?;
    for round in 1..4u32 {
        let fill = producer.fill(&mut buffer, round)?;
        semaphore.signal(&producer)?;
        assert_refused(semaphore.signal(&producer), "a signal that nothing has waited for");
        semaphore.wait(&consumer)?.wait()?;
        assert!(fill.has_ended()?);
        assert_eq!(consumer.download(buffer.slice(..2)?)?, [round; 2]);
    }
    // SAFETY: the semaphore is live, and neither signalled nor waited for from here on.
    let again = unsafe {
        Semaphore::from_raw(producer.context(), semaphore.as_raw(), Ownership::Borrowed)?
    };
    drop(semaphore);
    assert_eq!(&again.context_khr()?, producer.context());
    Ok(())
}

pub(crate) fn the_suggested_work_group_divides_the_range() -> Result<()> {
    let (queue, mut saxpy) = (queue(), saxpy());
    let (x, mut y) = (queue.upload(&[1.0; 600])?, queue.zeros(600)?);
    assert_refused(saxpy.suggested_local_size(&queue, 0, (2.0, &x, &mut y)), "no work items");
    let local = saxpy.suggested_local_size(&queue, 600, (2.0, &x, &mut y))?;
    assert_eq!(600 % local[0], 0);
    // SAFETY: the buffers hold 600.
    unsafe { saxpy.launch(&queue, WorkSize::new([600]).local(local), (2.0, &x, &mut y))? };
    assert_eq!(queue.download(&y)?, [2.0; 600]);
    Ok(())
}
