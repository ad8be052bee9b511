// These races and values have no type that a kernel takes.

#![allow(unused)]

use cl_kernel::{Grid, Group, Item, kernel};
use cl_safe::{Buffer, Queue, Result};

#[kernel]
fn fill(row: &mut [u32]) {
    row[0] = 1;
}

fn an_output_that_is_shared(queue: &Queue, all: &Buffer<u32>) -> Result<()> {
    fill::launch(queue, all)
}

#[kernel]
fn a_grid_that_every_item_writes(item: Item<2>, all: &mut Grid<u32, 2>) {}

#[kernel]
fn the_neighbour_of_an_own_element(item: Item, y: &mut u32) {
    y[item.index() + 1] = 1;
}

#[kernel]
fn a_local_array_at_any_index(group: Group<1, 8>) {
    let mut local = group.local(0u32);
    group.each((), |item, ()| local[item.index() / 2] = 1);
}

#[kernel]
fn a_slice_that_a_phase_hands_out(group: Group<1, 8>, x: &[u32]) {
    group.each(x, |_, _| {});
}

#[kernel]
fn a_slice_that_is_chosen(x: &[u32], y: &[u32], z: &mut u32) {
    *z = (if *z > 0 { x } else { y })[0];
}

fn main() {}
