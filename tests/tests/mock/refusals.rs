//! Sizes, ranges and contexts that are wrong never reach the driver.

use std::fmt::Debug;

use cl_safe::*;
use cl_tests::mock::{self, Driver, Object};

use crate::support::{ADD, Add, assert_fails};

/// Asserts that `action` fails with `part` in its text, and has only asked the driver questions.
#[track_caller]
fn refuses<T: Debug>(driver: &Driver, part: &str, action: impl FnOnce() -> Result<T>) {
    let (outcome, calls) = driver.calls_in(action);
    assert_fails(outcome, part);
    assert!(calls.iter().all(|name| name.starts_with("clGet")), "{calls:?}");
}

#[test]
fn memory_that_is_too_large_or_of_elements_with_no_size_is_refused() {
    mock::run(|queue, driver| {
        for (len, part) in
            [(usize::MAX / 2, "more than can be addressed"), (1 << 28 | 1, "do not fit")]
        {
            refuses(driver, part, || queue.zeros::<u32>(len));
            refuses(driver, part, || queue.zeros_in::<u32, _>(SvmKind::Coarse, len));
            refuses(driver, part, || queue.zeros_in::<u32, _>(UsmKind::Host, len));
        }
        refuses(driver, "no empty memory", || queue.upload(&[(); 4]));
        refuses(driver, "no empty", || queue.context().pipe::<u32>(0));
        Ok(())
    });
}

#[test]
fn a_range_past_the_end_or_a_slice_of_another_length_is_refused() {
    mock::run(|queue, driver| {
        let (mut buffer, short) = (queue.zeros::<u32>(8)?, queue.zeros::<u32>(7)?);
        let (square, host) = (Rect::new([3, 3], [0..2, 0..2])?, &mut [0; 7]);
        refuses(driver, "do not fit", || buffer.slice(4..9));
        refuses(driver, "do not fit", || buffer.slice(..=usize::MAX));
        refuses(driver, "do not fit", || buffer.rect(square));
        refuses(driver, "do not fit", || queue.read_rect(buffer.slice(..4)?, host, square));
        refuses(driver, "same length", || queue.read(&buffer, host));
        refuses(driver, "same length", || queue.write(&mut buffer, host));
        refuses(driver, "same length", || queue.copy(&short, &mut buffer));
        refuses(driver, "same length", || Ok(queue.start_read(&buffer, vec![0; 9]).wait()?));
        refuses(driver, "same length", || scope(|scope| scope.read(queue, &buffer, host)));
        for (parts, fault) in [
            ([0..4, 4..9], "do not fit"),
            ([0..5, 4..8], "overlaps"),
            ([0..1, 1..8], "multiple of 4"),
        ] {
            refuses(driver, fault, || buffer.split(parts));
        }
        Ok(())
    });
}

#[test]
fn a_transfer_of_nothing_succeeds_without_an_empty_command() {
    mock::run(|queue, _| {
        let (mut buffer, other) = (queue.zeros::<u32>(2)?, queue.zeros(2)?);
        queue.fill(buffer.slice_mut(2..)?, 1)?.wait()?;
        queue.copy(other.slice(..0)?, buffer.slice_mut(1..1)?)?.wait()?;
        assert!(queue.map(buffer.slice_mut(..0)?)?.is_empty());
        assert_eq!(queue.download(buffer.rect(Rect::new([1, 2], [0..1, 2..2])?)?)?, [0u32; 0]);
        Ok(())
    });
}

#[test]
fn an_image_of_a_wrong_size_format_or_region_is_refused() {
    mock::run(|queue, driver| {
        let plain = Format::<u8>::plain();
        let mut image = queue.blank_image(plain, [2, 2])?;
        for shape in [[0, 1], [65, 1], [usize::MAX; 2]] {
            refuses(driver, "from 1 up to [64, 64]", || queue.upload_image(plain, shape, &[0]));
        }
        refuses(driver, "same length", || queue.upload_image(plain, [2, 2], &[0; 3]));
        refuses(driver, "does not have the format", || {
            queue.blank_image::<_, i16>(Format::plain(), 2)
        });
        refuses(driver, "is not inside", || image.region([0..2, 1..3]));
        refuses(driver, "same length", || queue.read(image.region([0..2, 0..1])?, &mut [0]));
        refuses(driver, "cannot be filled", || {
            queue.fill_color(&mut image, Color::Float([0.0; 4]))
        });
        Ok(())
    });
}

#[test]
fn a_launch_with_an_empty_work_group_or_too_much_local_memory_is_refused() {
    mock::run(|queue, driver| {
        let mut kernel =
            queue.context().build("kernel void k(local uint *l)")?.kernel::<(Local<u32>,)>("k")?;
        let one = WorkSize::new([1]);
        for (range, len, part) in [
            (one.local([0]), 1, "a work-group is empty"),
            (one.offset([usize::MAX]), 1, "an ID overflows"),
            (one, 0, "empty local memory"),
            (one, 257, "has 1024 for it"),
            (one, usize::MAX, "has 1024 for it"),
        ] {
            // SAFETY: the kernel does nothing.
            refuses(driver, part, || unsafe { kernel.launch(queue, range, (Local::new(len),)) });
        }
        Ok(())
    });
}

fn refuses_the_objects_of(other: &Queue, queue: &Queue, driver: &Driver) -> Result<()> {
    const FOREIGN: &str = "belongs to another context";
    let (mut own, mut buffer) = (queue.zeros::<u32>(4)?, other.zeros::<u32>(4)?);
    let (svm, event) = (other.zeros_in::<u32, _>(SvmKind::Fine, 4)?, other.marker()?);
    let (part, mut semaphore) =
        (other.context().compile("", &[], "")?, other.context().semaphore(other.device())?);
    let mut kernel: Add<Memory> = queue.context().build(ADD)?.kernel("add")?;
    refuses(driver, FOREIGN, || queue.download(&buffer));
    refuses(driver, FOREIGN, || queue.fill(&mut buffer, 1));
    refuses(driver, FOREIGN, || queue.copy(&buffer, &mut own));
    refuses(driver, FOREIGN, || queue.map(&mut buffer));
    refuses(driver, FOREIGN, || queue.migrate(&mut buffer, Destination::Device));
    refuses(driver, FOREIGN, || queue.download(&svm));
    refuses(driver, FOREIGN, || queue.after(&[&event]));
    refuses(driver, FOREIGN, || queue.context().link(&[&part], ""));
    refuses(driver, FOREIGN, || semaphore.signal(queue));
    // SAFETY: there is a work item for each element.
    let mut launch = |queue, to: &mut _| unsafe { kernel.launch(queue, 4, (to, 1)) };
    refuses(driver, "argument 0 of `add` belongs", || launch(queue, &mut buffer));
    refuses(driver, "the kernel `add` belongs", || launch(other, &mut buffer));
    assert_fails(queue.record_commands(|recorder| recorder.fill(&mut buffer, 1)), FOREIGN);
    assert_fails(queue.free(svm), FOREIGN);
    Ok(())
}

#[test]
fn objects_of_another_context_or_another_driver_are_refused() {
    mock::run(|queue, driver| {
        let stranger = Object::card("Stranger").alone();
        refuses(driver, "another context", || queue.context().queue(&stranger));
        refuses_the_objects_of(&Queue::new(queue.device())?, queue, driver)?;
        refuses_the_objects_of(&Queue::new(&stranger)?, queue, driver)
    });
}
