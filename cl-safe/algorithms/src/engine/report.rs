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
        let is_negative = kind as u32 | (kind >> 32) as u32 == 2;
        let index = if is_negative { index.cast_signed().into() } else { index.into() };
        Err(Error::bad_index(index, len as usize))
    }
}
