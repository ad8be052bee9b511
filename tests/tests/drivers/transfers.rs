//! Buffers: their transfers, maps and parts.

use std::{mem, panic};

use cl_safe::values::MemFlags;
use cl_safe::{Buffer, BufferOptions, Color, Destination, ErrorKind, Pod, Rect, Result, scope};

use crate::{PROGRAM, assert_refused, lone_queue, queue, run_once};

#[test]
fn a_new_buffer_does_not_show_an_old_ones_content() -> Result<()> {
    let queue = queue();
    for _ in 0..4 {
        drop(queue.upload(&[u32::MAX; 4096])?);
        assert_eq!(queue.download(&queue.zeros::<u32>(4096)?)?, [0; 4096]);
    }
    Ok(())
}

#[test]
fn impossible_sizes_are_refused_before_the_driver_sees_them() -> Result<()> {
    let queue = queue();
    assert_refused(queue.zeros::<()>(4), "no empty memory");
    assert_refused(queue.zeros::<u32>(usize::MAX / 2), "more than can be addressed");
    assert_refused(queue.zeros::<u32>(1 << 40), "do not fit in the device's");
    let buffer = queue.zeros::<u8>(4)?;
    let error = buffer.slice(usize::MAX..=usize::MAX).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::OutOfBounds { capacity: 4, .. }));
    assert_refused(Rect::new([usize::MAX, 2], [0..1, 0..1]), "more than can be addressed");
    assert_refused(buffer.rect(Rect::new([3, 2], [0..1, 0..1])?), "6 elements from 0 do not fit");
    Ok(())
}

#[test]
fn sides_of_different_lengths_or_shapes_are_refused() -> Result<()> {
    let queue = queue();
    let (mut four, mut six) = (queue.zeros::<u8>(4)?, queue.zeros(6)?);
    assert_refused(queue.read(&four, &mut [0; 3]), "4 elements cannot be copied to 3");
    assert_refused(queue.write(&mut four, &[0; 5]), "5 elements cannot be copied to 4");
    assert_refused(queue.copy(&four, &mut six), "4 elements cannot be copied to 6");
    let (row, column) = (Rect::new([2, 2], [0..2, 0..1])?, Rect::new([2, 2], [0..1, 0..2])?);
    assert_refused(queue.copy(four.rect(row)?, six.rect_mut(column)?), "differ in shape");
    assert_refused(queue.read_rect(four.rect(row)?, &mut [0; 3], row), "do not fit");
    assert_refused(queue.map(four.rect_mut(row)?), "use `map_rows`");
    assert_refused(queue.fill_color(&mut four, Color::Unsigned([0; 4])), "only an image");
    let failure = queue.start_read(&four, vec![9]).wait().unwrap_err();
    assert!(matches!(failure.error().kind(), ErrorKind::LengthMismatch { from: 4, to: 1, .. }));
    assert_eq!(failure.into_memory(), Some(vec![9]));
    Ok(())
}

#[test]
fn a_buffer_of_another_context_is_refused() -> Result<()> {
    let queue = queue();
    let (mut own, mut foreign) = (queue.upload(&[1])?, lone_queue().upload(&[1])?);
    for refused in [
        queue.download(&foreign).map(drop),
        queue.copy(&foreign, &mut own).map(drop),
        queue.fill(&mut foreign, 0).map(drop),
        queue.map(&mut foreign).map(drop),
        queue.migrate(&mut foreign, Destination::Host).map(drop),
    ] {
        assert!(matches!(refused.unwrap_err().kind(), ErrorKind::OtherContext { .. }));
    }
    Ok(())
}

#[test]
fn a_fill_takes_a_value_of_any_size() -> Result<()> {
    fn check<T: Pod + PartialEq>(value: T, len: usize) -> Result<()> {
        let queue = queue();
        let mut buffer = queue.zeros(len)?;
        queue.fill(buffer.slice_mut(1..)?, value)?;
        let content = queue.download(&buffer)?;
        assert!(content[0] == T::zeroed() && content[1..].iter().all(|element| *element == value));
        Ok(())
    }
    check(7u8, 3)?;
    check([5u16; 3], 3)?;
    check(std::array::from_fn::<_, 128, _>(|at| at as u8), 3)?;
    check(std::array::from_fn::<_, 256, _>(|at| at as u8), 3)?;
    // Over a megabyte goes from the host in several pieces.
    check([1u32, 2, 3], 100_000)
}

#[test]
fn a_buffer_keeps_its_content_through_migration_and_casts() -> Result<()> {
    let queue = queue();
    let mut buffer = queue.upload_in(BufferOptions::new().kernels_read_only(), &[1u16, 2, 3])?;
    assert!(buffer.flags()?.contains(MemFlags::READ_ONLY));
    queue.migrate(&mut buffer, Destination::Host)?.wait()?;
    queue.migrate(&mut buffer, Destination::Device)?;
    let bytes = buffer.cast::<u32>().unwrap_err().into_memory().unwrap().cast::<u8>()?;
    assert_eq!(queue.download(&bytes)?, bytemuck::bytes_of(&[1u16, 2, 3]));
    Ok(())
}

#[test]
fn a_scope_waits_for_its_transfers_even_after_a_panic() -> Result<()> {
    let queue = queue();
    let (mut buffer, data) = (queue.zeros(1 << 18)?, vec![7u32; 1 << 18]);
    let mut copy = vec![0; data.len()];
    let unwound = panic::catch_unwind(panic::AssertUnwindSafe(|| {
        scope::<()>(|scope| {
            scope.write(&queue, &mut buffer, &data)?;
            scope.read(&queue, &buffer, &mut copy)?;
            panic::resume_unwind(Box::new(()))
        })
    }));
    assert!(unwound.is_err() && copy == data);
    Ok(())
}

#[test]
fn a_transfer_that_is_dropped_or_forgotten_in_flight_still_takes_effect() -> Result<()> {
    let queue = lone_queue();
    let (mut buffer, gate) = (queue.zeros(2048)?, queue.context().user_event()?);
    let held = queue.after(&[&gate])?;
    drop(held.start_write(buffer.slice_mut(..1024)?, vec![7u32; 1024]));
    mem::forget(held.start_write(buffer.slice_mut(1024..)?, vec![7; 1024]));
    drop(held.start_read(&buffer, vec![0; 2048]));
    // These would take the place of memory that had been freed.
    let others = [vec![1u32; 1024], vec![1; 2048]];
    gate.complete()?;
    assert_eq!(queue.download(&buffer)?, [7; 2048]);
    assert!(others.concat().iter().all(|element| *element == 1));
    Ok(())
}

#[test]
fn a_map_or_a_part_that_is_forgotten_keeps_its_buffer_from_use() -> Result<()> {
    // Oclgrind would take the next buffer of this context for mapped.
    let queue = lone_queue();
    let (mut mapped, mut parted) = (queue.zeros::<u8>(4)?, queue.zeros::<u8>(4)?);
    mem::forget(queue.map(&mut mapped)?);
    mem::forget(parted.sub_buffer(..2)?);
    assert_refused(queue.download(&mapped), "a map that was forgotten");
    assert_refused(queue.fill(&mut parted, 1), "a sub-buffer that was forgotten");
    Ok(())
}

#[test]
fn kernels_on_two_queues_write_the_parts_of_one_buffer() -> Result<()> {
    let queues = [queue(), queue()];
    let mut whole = queues[0].upload(&[1u32; 2048])?;
    let (step, id) = (whole.sub_buffer_step()?, whole.id());
    for (mut part, queue) in whole.split([0..step, step..step + 1])?.into_iter().zip(&queues) {
        assert_eq!(part.associated_memobject()?, Some(id));
        assert_refused(part.sub_buffer(..1), "a sub-buffer has no parts");
        // SAFETY: one work item writes the first element.
        unsafe { run_once::<(&mut Buffer<u32>,)>(&PROGRAM, "set", queue, (&mut part,))? };
    }
    let expected = (0..2048).map(|at| if at == 0 || at == step { 42 } else { 1 });
    assert_eq!(queues[0].download(&whole)?, Vec::from_iter(expected));
    assert_refused(whole.split([0..step + 1, step..step + 2]), "overlaps another");
    Ok(())
}
