//! The algorithms, as methods of [`Algorithms`](crate::Algorithms).

mod edges;
mod filter;
mod histogram;
mod indexing;
mod map;
mod merge;
mod operation;
mod radix;
pub(crate) mod random;
mod reduce;
mod scan;
mod scatter;
mod segments;
mod sets;
mod sort;
mod top;
