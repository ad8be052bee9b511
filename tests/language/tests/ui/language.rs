// What the attributes refuse, each at its own place.

#![allow(unused)]

use std::sync::atomic::{AtomicU32, Ordering};

use cl_kernel::{Item, device, kernel};

#[kernel]
fn result(x: &u32) -> u32 {
    *x
}

#[kernel]
fn late_item(x: &u32, item: Item) {}

#[kernel]
fn one_atomic(count: &AtomicU32) {}

#[kernel]
fn ordering(counts: &[AtomicU32]) {
    counts[0].fetch_add(1, Ordering::SeqCst);
}

#[kernel]
fn printing(x: &u32) {
    println!("{x}");
}

#[kernel]
fn text(x: &mut u32) {
    let word = "four";
}

#[kernel]
fn unchecked(x: &[u32], y: &mut u32) {
    *y = unsafe { *x.get_unchecked(9) };
}

#[kernel]
fn unknown_method(x: &[u32], y: &mut u32) {
    *y = x.iter().filter(|value| **value > 0).sum();
}

#[kernel]
fn moved(y: &mut u32) {
    let mut step = 1;
    let next = move |x: u32| x + step;
    step = 2;
    *y = next(step);
}

#[kernel]
fn by_reference(y: &mut u32) {
    let (ref first, _) = (1, 2);
}

#[kernel]
fn conditional(y: &mut u32) {
    #[cfg(any())]
    {
        *y = 1;
    }
}

#[device]
fn recursive(x: u32) -> u32 {
    if x == 0 { 1 } else { x * recursive(x - 1) }
}

#[device]
fn enumeration(x: u32) {
    let _ = Ok::<u32, u32>(x);
}

fn main() {}
