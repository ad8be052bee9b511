//! The tuner skips a kernel that panics, and no failure reaches the other candidates.

use cl_kernel::kernel;
use cl_safe::{Result, Tuner, Verdict};

use crate::queue;

#[kernel]
fn divide(by: u32, x: &mut u32) {
    *x = 600 / by;
}

#[test]
fn a_kernel_that_panics_is_neither_picked_nor_the_reference() -> Result<()> {
    let (folder, queue) = (tempfile::tempdir().unwrap(), &queue());
    let (tuner, mut aside) = (Tuner::new(&folder), queue.zeros(1)?);
    let mut tuning = tuner.tuning(queue, "", &[]);
    tuning
        .candidate("in another buffer", |_| divide::launch(queue, 0, &mut aside))
        .candidate("twice", |x| (0..2).try_for_each(|_| divide::launch(queue, 0, &mut *x)))
        .candidate("right", |x| divide::launch(queue, 3, x));
    let tuned = tuning.pick(&queue.zeros(4)?)?;
    let failures =
        tuned.trials().iter().filter(|trial| matches!(trial.verdict, Verdict::Failed(_)));
    assert_eq!((tuned.name(), failures.count()), ("right", 2), "{tuned}");
    queue.finish()
}
