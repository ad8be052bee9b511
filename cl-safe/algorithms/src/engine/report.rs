//! What kernels tell the host: a failed check, and the result of a reduction.

use cl_safe::{Buffer, Error, Queue, Result};

use super::functions::Functions;
use crate::expression::column::MOST_NUMBERS;

/// The layout and the numbers of the templates' own checks are those of `expression.cl`.
const FAULT_WORDS: usize = 5;
const LOOP_LIMIT: u32 = u32::MAX;
const REPEATED_INDEX: u32 = u32::MAX - 1;
const BAD_OFFSET: u32 = u32::MAX - 2;
const NO_ORDER: u32 = u32::MAX - 3;

pub(crate) struct Report {
    pub(crate) words: Buffer<u64>,
    /// The functions of the calls that can have failed since the report was last read.
    calls: Vec<Functions>,
}

impl Report {
    pub(crate) fn new(queue: &Queue) -> Result<Self> {
        Ok(Self { words: queue.zeros(FAULT_WORDS + MOST_NUMBERS + 1)?, calls: Vec::new() })
    }

    /// Returns the number by which a kernel says that a check of these `functions` has failed.
    pub(crate) fn register(&mut self, functions: &Functions) -> u32 {
        let known = self.calls.iter().position(|call| call == functions);
        known.unwrap_or_else(|| {
            self.calls.push(functions.clone());
            self.calls.len() - 1
        }) as u32
    }

    /// Waits for the kernels that write the report. Returns the first `count` results of the last, or
    /// the failure that one of them has found.
    pub(crate) fn read(&mut self, queue: &Queue, count: usize) -> Result<Vec<u64>> {
        let mut words = vec![0; FAULT_WORDS + count];
        queue.read(self.words.slice(..words.len())?, &mut words)?;
        let [check, call, first, second, item] = std::array::from_fn(|at| words[at]);
        // The check is in one half of its word, and which half depends on the byte order.
        Err(match check as u32 | (check >> 32) as u32 {
            0 => {
                self.calls.clear();
                return Ok(words.split_off(FAULT_WORDS));
            }
            LOOP_LIMIT => Error::unsupported(
                "llvmpipe",
                "a way to run over 65,535 rounds of loops in one work item",
                "another driver",
            ),
            REPEATED_INDEX => Error::invalid_input(format!("the index {first} occurs twice")),
            BAD_OFFSET => Error::invalid_input(format!(
                "the offsets {first} and {second} of the segment {item} descend, or are past the elements"
            )),
            NO_ORDER => Error::invalid_input(
                "the comparison is no order of these elements, or those to be merged are not sorted by it; `<` is none for NaN",
            ),
            check => (self.calls.get(call as usize))
                .and_then(|call| call.explain(check as usize, [first, second], item))
                .unwrap_or_else(|| Error::other("a kernel has left a damaged report")),
        })
    }
}
