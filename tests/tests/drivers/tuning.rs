//! The tuner picks a candidate that is right, and remembers it.

use std::cell::Cell;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{fs, thread};

use cl_safe::{Buffer, Error, Queue, Result, Tuner, Verdict};

use crate::{assert_refused, queue};

/// Returns the name of the pick, its table, and how often any candidate has run.
fn tune(tuner: &Tuner, queue: &Queue, source: &str, len: usize) -> Result<(String, String, u32)> {
    let (runs, output) = (&Cell::new(0), queue.upload(&vec![3u32; len])?);
    let fill = |value: u32, delay: u64| {
        move |output: &mut Buffer<u32>| {
            runs.set(runs.get() + 1);
            thread::sleep(Duration::from_millis(delay));
            queue.fill(output.slice_mut(1..)?, value).map(drop)
        }
    };
    let mut tuning = tuner.tuning(queue, source, &[len]);
    tuning.built_candidate("broken", || queue.context().build("no C").map(|_| fill(1, 0)));
    tuning
        .candidate("slow", fill(7, 60))
        .candidate("wrong", fill(8, 0))
        .candidate("right", fill(7, 0));
    let tuned = tuning.pick(&output)?;
    assert_eq!(queue.download(&output)?, vec![3; len]);
    Ok((tuned.name().to_owned(), tuned.to_string(), runs.get()))
}

#[test]
fn a_choice_is_right_and_lasts_until_its_source_its_size_or_its_file_changes() -> Result<()> {
    let (folder, queue, seen) =
        (tempfile::tempdir().unwrap(), queue(), Arc::new(Mutex::new(Vec::new())));
    let progress = seen.clone();
    let tuner = Tuner::new(folder.path().join("é x"))
        .on_progress(move |trial| progress.lock().unwrap().push(trial.verdict.clone()));
    let (name, table, _) = tune(&tuner, &queue, "a", 8)?;
    assert!(
        name == "right"
            && table.contains("wrong   disagrees at element 1")
            && table.contains("broken  failed"),
        "{table}"
    );
    assert!(matches!(
        seen.lock().unwrap()[..],
        [Verdict::Failed(_), Verdict::Timed(_), Verdict::Disagrees(1), Verdict::Timed(_)]
    ));
    assert_eq!(tune(&tuner, &queue, "a", 15)?, ("right".into(), "remembered: right".into(), 0));

    let file = fs::read_dir(folder.path().join("é x")).unwrap().next().unwrap().unwrap().path();
    assert_eq!(fs::read_to_string(&file).unwrap(), "cl-safe tuning 1\nright\n");
    for (content, is_whole) in [
        ("\u{feff}cl-safe tuning 1\r\nright\r\n", true),
        ("cl-safe tuning 1\nrig", false),
        ("cl-safe tuning 1\nwrong", false),
        ("cl-safe tuning 2\nright\n", false),
    ] {
        fs::write(&file, content).unwrap();
        assert_eq!(tune(&tuner, &queue, "a", 8)?.2 == 0, is_whole);
    }
    assert!(tune(&tuner, &queue, "b", 8)?.2 > 0 && tune(&tuner, &queue, "a", 16)?.2 > 0);
    Ok(())
}

#[test]
fn a_spent_budget_keeps_the_first_candidate_that_runs() -> Result<()> {
    let (file, queue) = (tempfile::NamedTempFile::new().unwrap(), queue());
    // A file is no folder, so nothing can be kept there.
    let tuner = Tuner::new(file.path()).budget(Duration::ZERO);
    let (name, table, _) = tune(&tuner, &queue, "a", 2)?;
    assert!(name == "slow" && table.contains("right   not tried"), "{table}");

    let mut tuning = tuner.tuning::<u32>(&queue, "", &[]);
    tuning.candidate("only", |_| Err(Error::other("it cannot run")));
    assert_refused(tuning.pick(&queue.zeros(1)?), "it cannot run");
    Ok(())
}

#[test]
fn a_choice_that_the_budget_has_cut_short_holds_only_for_that_budget() -> Result<()> {
    let (folder, queue) = (tempfile::tempdir().unwrap(), queue());
    let (hasty, patient) = (Tuner::new(&folder).budget(Duration::ZERO), Tuner::new(&folder));
    assert_eq!(tune(&hasty, &queue, "a", 2)?.0, "slow");
    assert_eq!(tune(&hasty, &queue, "a", 2)?.1, "remembered: slow");
    assert_eq!(tune(&patient, &queue, "a", 2)?.0, "right");
    assert_eq!(tune(&hasty, &queue, "a", 2)?.1, "remembered: right");
    Ok(())
}

#[test]
fn a_candidate_that_fails_late_leaves_the_others() -> Result<()> {
    let (folder, queue) = (tempfile::tempdir().unwrap(), queue());
    let (tuner, output, is_broken) = (Tuner::new(&folder), queue.zeros(1)?, &Cell::new(false));
    let wait = |delay| {
        move |_: &mut Buffer<u32>| {
            thread::sleep(Duration::from_millis(delay));
            if is_broken.get() && delay < 100 { Err(Error::other("worn out")) } else { Ok(()) }
        }
    };
    let mut tuning = tuner.tuning(&queue, "", &[]);
    tuning.candidate("first", wait(50)).candidate("second", wait(50));
    tuning.built_candidate("slow", || {
        is_broken.set(true);
        Ok(wait(100))
    });
    let tuned = tuning.pick(&output)?;
    // On a busy machine one of the first two may be alone in the lead, and is not timed again.
    let verdict = &tuned.trials()[tuned.index()].verdict;
    assert!(matches!(verdict, Verdict::Timed(_)), "{tuned}");
    Ok(())
}

#[test]
fn names_have_to_differ_and_a_remembered_failure_keeps_its_cause() -> Result<()> {
    let (folder, queue) = (tempfile::tempdir().unwrap(), queue());
    let (tuner, output) = (Tuner::new(&folder), queue.zeros::<u32>(1)?);
    let pick = |names: &[&str], built: Result<()>| {
        let mut tuning = tuner.tuning(&queue, "", &[]);
        for name in names {
            tuning.built_candidate(*name, || built.clone().map(|()| |_: &mut Buffer<u32>| Ok(())));
        }
        tuning.pick(&output).map(|tuned| tuned.trials().len())
    };
    assert_refused(pick(&["a", "b", "a"], Ok(())), "the name \"a\"");
    assert_eq!([pick(&["two\nlines"], Ok(()))?, pick(&["two\nlines"], Ok(()))?], [1, 0]);
    assert_refused(pick(&["two\nlines"], Err(Error::other("no compiler"))), "no compiler");
    Ok(())
}
