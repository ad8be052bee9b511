//! The algorithms, as methods of [`Algorithms`](crate::Algorithms).

mod filter;
mod histogram;
mod indexing;
mod map;
mod operation;
mod radix;
pub(crate) mod random;
mod reduce;
mod scan;
mod sort;
