//! Guards that are forgotten, dropped early or unwound through. Valgrind sees a late touch of freed
//! memory; without it, the mock's count of pending commands shows one.

use cl_safe::*;
use cl_tests::mock;

use crate::support::{add, assert_fails, crash, forget, sibling, survive};

/// Runs `test`, which forgets something, and asserts that the leak is all that is wrong.
#[track_caller]
fn leaking(test: impl FnOnce(&Queue) -> Result<()>) {
    let platform = mock::Object::card("Card").on_platform().leak();
    let run = || test(&Queue::new(&mock::platforms([platform])?[0].devices()?[0])?);
    run().unwrap();
    assert_eq!(platform.driver().violations(), [""; 0]);
}

#[test]
fn a_forgotten_transfer_still_takes_effect() {
    leaking(|queue| {
        let mut buffer = queue.zeros::<u8>(2)?;
        forget(queue.start_write(&mut buffer, vec![1, 2]));
        forget(queue.start_read(&buffer, vec![0; 2]));
        assert_eq!(sibling(queue)?.download(&buffer)?, [1, 2]);
        Ok(())
    });
}

#[test]
fn a_transfer_that_is_dropped_or_unwound_through_keeps_its_memory_until_it_ends() {
    mock::run(|queue, driver| {
        let (other, mut buffer) = (sibling(queue)?, queue.zeros::<u8>(64)?);
        drop(other.start_read(&buffer, vec![0; 64]));
        survive(|| (other.start_write(&mut buffer, vec![1; 64]), crash()));
        assert_eq!(driver.pending(), 2);
        drop(other);
        assert_eq!((driver.pending(), queue.download(&buffer)?), (0, vec![1; 64]));
        Ok(())
    });
}

#[test]
fn a_transfer_outlives_its_buffer_and_its_queue() {
    mock::run(|queue, _| {
        let reading =
            sibling(queue)?.start_read(&queue.upload_in(SvmKind::Coarse, &[7u8])?, vec![0]);
        assert_eq!(reading.wait()?, [7]);
        Ok(())
    });
}

#[test]
fn a_scope_waits_after_a_panic_an_error_and_a_forgotten_event() {
    leaking(|queue| {
        let (buffer, mut copies) = (queue.upload(&[7u8])?, vec![[0u8]; 3]);
        let [first, second, third] = &mut copies[..] else { unreachable!() };
        survive(|| scope(|scope| scope.read(queue, &buffer, first).and_then(|_| crash())));
        assert_eq!(*first, [7]);
        let failed = scope(|scope| scope.read(queue, &buffer, second).and(buffer.slice(..9)));
        assert_eq!((failed.is_err(), *second), (true, [7]));
        scope(|scope| scope.read(queue, &buffer, third).map(forget))?;
        assert_eq!(*third, [7]);
        Ok(())
    });
}

#[test]
fn a_panic_fails_the_user_event_that_a_scope_waits_for() {
    mock::run(|queue, driver| {
        let (buffer, mut copy) = (queue.upload(&[7u8])?, vec![0]);
        survive(|| {
            scope(|scope| {
                let gate = queue.context().user_event()?;
                scope.read(&queue.after(&[&gate])?, &buffer, &mut copy)?;
                crash()
            })
        });
        assert_eq!((driver.pending(), copy), (0, vec![0]));
        Ok(())
    });
}

fn refuses_after_a_forgotten_map(queue: &Queue, place: impl Placement) -> Result<()> {
    let mut buffer = queue.zeros_in::<u32, _>(place, 4)?;
    forget(queue.map(&mut buffer)?);
    assert_fails(queue.download(&buffer), "a map that was forgotten");
    assert_fails(queue.map(&mut buffer), "a map that was forgotten");
    assert_fails(add(queue, &mut buffer, 1), "a map that was forgotten");
    Ok(())
}

#[test]
fn memory_whose_map_is_forgotten_is_refused_to_every_command() {
    leaking(|queue| {
        refuses_after_a_forgotten_map(queue, BufferOptions::new())?;
        refuses_after_a_forgotten_map(queue, SvmKind::Coarse)?;
        refuses_after_a_forgotten_map(queue, SvmKind::Fine)?;
        refuses_after_a_forgotten_map(queue, UsmKind::Shared)
    });
}

#[test]
fn a_forgotten_map_follows_the_bytes_into_an_image_and_out_of_a_part() {
    leaking(|queue| {
        let (mut pixels, mut whole) = (queue.zeros::<u32>(4)?, queue.zeros::<u32>(8)?);
        forget(queue.map(&mut pixels)?);
        assert_fails(queue.download(&pixels.into_image(Format::plain())?), "forgotten");
        forget(queue.map(&mut whole.sub_buffer(4..)?)?);
        assert_fails(queue.download(&whole), "a map that was forgotten");
        Ok(())
    });
}

#[test]
fn a_panic_unmaps_and_keeps_what_was_written() {
    mock::run(|queue, _| {
        let mut svm = queue.zeros_in::<u8, _>(SvmKind::Coarse, 2)?;
        let mut image = queue.blank_image::<_, u8>(Format::plain(), [1, 2])?;
        survive(|| {
            let (mut mapped, mut rows) = (queue.map(&mut svm)?, queue.map_rows(&mut image)?);
            mapped[1] = 7;
            rows.rows_mut().for_each(|row| row[0] = 8);
            crash()
        });
        assert_eq!([queue.download(&svm)?, queue.download(&image)?], [[0, 7], [8, 8]]);
        Ok(())
    });
}

#[test]
fn a_whole_is_refused_while_a_part_is_forgotten_or_swapped_out() {
    leaking(|queue| {
        let (mut whole, mut escaped) = (queue.zeros::<u32>(8)?, queue.zeros(1)?);
        std::mem::swap(&mut *whole.sub_buffer(4..)?, &mut escaped);
        add(queue, &mut escaped, 1)?;
        assert_fails(queue.download(&whole), "a sub-buffer that was forgotten");
        drop(escaped);
        assert_eq!(queue.download(whole.slice(3..5)?)?, [0, 1]);
        forget(whole.sub_buffer(..4)?);
        assert_fails(queue.map(&mut whole), "a sub-buffer that was forgotten");
        assert_fails(whole.sub_buffer(..4), "a sub-buffer that was forgotten");
        Ok(())
    });
}

#[test]
fn a_panic_hands_the_commands_of_a_part_to_the_whole() {
    mock::run(|queue, _| {
        let (other, mut whole) = (sibling(queue)?, queue.zeros::<u32>(5)?);
        survive(|| other.fill(&mut whole.sub_buffer(4..)?, 7).and_then(|_| crash()));
        assert_eq!(queue.download(&whole)?, [0, 0, 0, 0, 7]);
        Ok(())
    });
}

#[test]
fn svm_and_usm_outlive_their_commands_through_a_panic_and_an_open_user_event() {
    mock::run(|queue, driver| {
        let mut usm = queue.zeros_in(UsmKind::Host, 2)?;
        survive(move || add(queue, &mut usm, 1).and_then(|()| crash()));
        assert_eq!((driver.pending(), driver.count("clMemFreeINTEL")), (0, 1));
        let (mut svm, gate) = (queue.zeros_in(SvmKind::Fine, 2)?, queue.context().user_event()?);
        add(&queue.after(&[&gate])?, &mut svm, 1)?;
        drop(svm);
        assert_eq!(driver.count("clSVMFree"), 0);
        gate.complete()
    });
}

#[test]
fn svm_outlives_the_commands_of_a_forgotten_queue() {
    leaking(|queue| {
        let (other, mut svm) = (sibling(queue)?, queue.zeros_in(SvmKind::Coarse, 2)?);
        let filled = other.fill(&mut svm, 1u8)?;
        forget(other);
        drop(svm);
        assert!(filled.has_ended()?);
        Ok(())
    });
}

#[test]
fn a_panic_while_commands_are_recorded_or_memory_is_lent_leaks_nothing() {
    mock::run(|queue, _| {
        let mut buffer = queue.zeros::<u8>(1)?;
        survive(|| {
            queue.record_commands(|recorder| recorder.fill(&mut buffer, 1).and_then(|()| crash()))
        });
        survive(|| queue.lend(&[(&mut buffer).into()], crash));
        assert_eq!(queue.download(&buffer)?, [0]);
        Ok(())
    });
}
