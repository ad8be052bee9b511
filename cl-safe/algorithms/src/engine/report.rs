//! What kernels tell the host: a bad index, and the result of a reduction.

use cl_safe::{Buffer, Error, Queue, Result};

/// The layout is that of `report_fault` and `RESULTS` in `expression.cl`.
const FAULT_WORDS: usize = 3;
const RESULT_WORDS: usize = 8;

pub(crate) type Results = [u64; RESULT_WORDS];

pub(crate) struct Report(pub(crate) Buffer<u64>);

impl Report {
    pub(crate) fn new(queue: &Queue) -> Result<Self> {
        queue.zeros(FAULT_WORDS + RESULT_WORDS).map(Self)
    }

    /// Waits for the kernels that write the report. Returns the last results, or the fault that one
    /// of the kernels has found.
    pub(crate) fn read(&self, queue: &Queue) -> Result<Results> {
        let mut words = [0; FAULT_WORDS + RESULT_WORDS];
        queue.read(&self.0, &mut words)?;
        let [kind, index, len, results @ ..] = words;
        if kind == 0 {
            return Ok(results);
        }
        // The kind is in one half of its word, and which half depends on the byte order.
        Err(match (kind as u32 | (kind >> 32) as u32, usize::try_from(index)) {
            (1, Ok(index)) => Error::out_of_bounds(index, 1, len as usize),
            (kind, _) => {
                let index = if kind == 1 { index.into() } else { i128::from(index.cast_signed()) };
                Error::invalid_input(format!("the index {index} is outside a buffer of {len}"))
            }
        })
    }
}
