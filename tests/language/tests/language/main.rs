//! A launch gives what the same function gives on the host, failures included.

#![forbid(unsafe_code)]

mod arguments;
mod builds;
mod everyday;
mod failures;
mod groups;
mod hidden;
mod images;
mod language;
mod names;
mod numbers;
mod order;
mod random;
mod sequences;
mod tuning;

use std::fmt::Debug;
use std::sync::LazyLock;

use cl_safe::{Context, Queue, Result};

static CONTEXT: LazyLock<Context> = LazyLock::new(|| Context::new(&[cl_tests::device()]).unwrap());

/// Each test has a queue of its own, so that no other hears of its failures.
fn queue() -> Queue {
    CONTEXT.queue(&CONTEXT.devices()[0]).unwrap()
}

fn has(extension: &str) -> bool {
    CONTEXT.devices()[0].has_extension(extension)
}

#[track_caller]
fn assert_refused<T: Debug>(result: Result<T>, part: &str) {
    let error = result.expect_err(part).to_string();
    assert!(error.contains(part), "{part:?} is not in: {error}");
}

/// Compares the debug texts, which tell the zeros apart and make NaNs equal.
#[track_caller]
fn assert_same<T: Debug>(device: &[T], host: &[T]) {
    assert_eq!(device.len(), host.len());
    for (index, (device, host)) in device.iter().zip(host).enumerate() {
        assert_eq!(
            format!("{device:?}"),
            format!("{host:?}"),
            "the device and the host differ at {index}"
        );
    }
}

/// Checks a kernel `fn(x: &A, y: &mut B)` against the host for each of `inputs`.
macro_rules! assert_agrees {
    ($kernel:ident, $inputs:expr) => {{
        let (queue, inputs) = (crate::queue(), Vec::from_iter($inputs));
        let mut results = queue.zeros(inputs.len())?;
        let mut expected = queue.download(&results)?;
        $kernel::launch(&queue, &queue.upload(&inputs)?, &mut results)?;
        inputs.iter().zip(&mut expected).for_each(|(input, result)| $kernel(input, result));
        crate::assert_same(&queue.download(&results)?, &expected);
    }};
}
use assert_agrees;
