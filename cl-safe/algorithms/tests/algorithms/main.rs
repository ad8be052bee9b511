//! Compares every algorithm with `std`, on each path that the device under test has.

mod closures;
mod devices;
mod disguise;
mod expressions;
mod failures;
mod filters;
mod indexing;
mod largest;
mod memory;
mod merges;
mod random;
mod reductions;
mod scans;
mod segments;
mod sorts;
mod structs;
mod support;
