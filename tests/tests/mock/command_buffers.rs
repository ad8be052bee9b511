//! Command buffers, at each revision that drivers have.

use cl_safe::*;
use cl_tests::mock::{self, Object};

use crate::support::assert_fails;

#[test]
fn only_a_revision_with_the_same_signatures_is_called() {
    for (major, minor, patch, is_called) in
        [(0, 9, 0, false), (0, 9, 4, false), (0, 9, 5, true), (0, 9, 8, true), (1, 0, 0, false)]
    {
        let revision = Version::new(major, minor, patch);
        let card = Object::card("Card").with_extension("cl_khr_command_buffer", revision);
        mock::run_on(card.on_platform(), |queue, driver| {
            let recorded = queue.record_commands(|_| Ok(()));
            assert_eq!(
                driver.count("clCreateCommandBufferKHR"),
                usize::from(is_called),
                "{revision}"
            );
            match is_called {
                true => recorded?.replay(&[])?.wait()?,
                false => assert_fails(recorded, &format!("the driver's revision ({revision})")),
            }
            Ok(())
        });
    }
}

#[test]
fn each_kind_of_transfer_is_recorded_and_runs_only_at_a_replay() {
    mock::run(|queue, _| {
        let (mut grid, mut row) = (queue.zeros::<u32>(4)?, queue.zeros::<u32>(2)?);
        let blank = || queue.blank_image(Format::plain(), [2, 2]);
        let (mut first, mut second) = (blank()?, blank()?);
        let mut commands = queue.record_commands(|recorder| {
            recorder.fill(&mut row, 1)?;
            recorder.copy(&row, grid.rect_mut(Rect::new([2, 2], [1..2, 0..2])?)?)?;
            recorder.copy(&grid, &mut first)?;
            recorder.fill_color(first.region_mut([0..1, 1..2])?, Color::Unsigned([7; 4]))?;
            recorder.copy(&first, &mut second)?;
            recorder.copy(&second, &mut grid)
        })?;
        assert_eq!(queue.download(&grid)?, [0; 4]);
        commands.replay(&[
            (&mut grid).into(),
            (&mut row).into(),
            (&mut first).into(),
            (&mut second).into(),
        ])?;
        drop(commands);
        assert_eq!(queue.download(&grid)?, [0, 1, 7, 1]);
        Ok(())
    });
}

#[test]
fn a_replay_needs_the_memory_that_was_recorded() {
    mock::run(|queue, driver| {
        let (mut buffer, mut other) = (queue.zeros::<u32>(1)?, queue.zeros::<u32>(1)?);
        let mut commands = queue.record_commands(|recorder| recorder.fill(&mut buffer, 1))?;
        for lent in [&[][..], &[(&buffer).into()], &[(&mut other).into()]] {
            assert_fails(commands.replay(lent), "1 of them with `&mut`");
        }
        assert_eq!(driver.count("clEnqueueCommandBufferKHR"), 0);
        Ok(())
    });
}

#[test]
fn a_replay_does_not_report_the_failure_of_the_one_before() {
    mock::run(|queue, _| {
        let (mut buffer, gate) = (queue.zeros::<u32>(1)?, queue.context().user_event()?);
        let mut commands =
            queue.after(&[&gate])?.record_commands(|recorder| recorder.fill(&mut buffer, 1))?;
        let first = commands.replay(&[(&mut buffer).into()])?;
        gate.fail(Status::OUT_OF_RESOURCES)?;
        assert!(first.wait().is_err());
        // Its queue still has the failed event in its wait list, and the error is that event's own.
        let second = commands.replay(&[(&mut buffer).into()]).unwrap_err();
        assert_eq!(second.status(), Some(Status::OUT_OF_RESOURCES));
        Ok(())
    });
}
