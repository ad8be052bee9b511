//! Compares every algorithm with `std`, on each path that the device under test has.

mod expressions;
mod failures;
mod filters;
mod indexing;
mod largest;
mod memory;
mod random;
mod reductions;
mod scans;
mod sorts;
mod support;
