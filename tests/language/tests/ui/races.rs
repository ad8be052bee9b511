// The borrow checker refuses all of these. It runs only where the types are right.

#![allow(unused)]

use std::cell::Cell;

use cl_kernel::{Group, Item, Tile, kernel};
use cl_safe::{Buffer, Queue, Result};

#[kernel]
fn add(x: &[u32], y: &mut u32, z: &mut u32) {
    (*y, *z) = (x[0], x[1]);
}

fn one_buffer_as_input_and_output(queue: &Queue, [mut a, mut b]: [Buffer<u32>; 2]) -> Result<()> {
    add::launch(queue, &a, &mut a, &mut b)
}

fn one_buffer_as_two_outputs(queue: &Queue, [a, mut b]: [Buffer<u32>; 2]) -> Result<()> {
    add::launch(queue, &a, b.slice_mut(..4)?, b.slice_mut(2..)?)
}

fn a_launch_that_outlives_its_buffer(queue: &Queue, [a, mut b, mut c]: [Buffer<u32>; 3]) -> Result<()> {
    let launch = add::with(&a, &mut b, &mut c);
    drop(a);
    launch.launch(queue)
}

#[kernel]
fn a_neighbour_in_a_shared_slice(item: Item, x: &[u32]) {
    x[item.index() + 1] = 1;
}

#[kernel]
fn an_element_that_is_an_input(x: &u32) {
    *x = 1;
}

#[kernel]
fn reading_what_the_phase_writes(group: Group<1, 8>) {
    let mut local = group.local(0);
    group.each(&mut local, |item, own| *own = local[7 - item.index()]);
}

#[kernel]
fn two_deals_of_one_array(group: Group<1, 8>, mut tile: Tile<u32, 1, 16>) {
    group.each((tile.blocked::<2>(), tile.striped::<2>()), |_, (a, b)| a[0] = b[0]);
}

#[kernel]
fn changing_a_variable_of_the_group(group: Group<1, 8>, total: &mut u32) {
    let mut count = 0;
    group.each((), |_, ()| count += 1);
    group.each((), |_, ()| *total += 1);
}

#[kernel]
fn a_phase_that_writes_inside_another(group: Group<1, 8>) {
    let mut local = group.local(0);
    group.each((), |_, ()| group.each(&mut local, |_, own| *own = 1));
}

fn an_own_part_that_leaves_its_phase(group: Group<1, 8>) {
    let (mut local, escaped) = (group.local(0), Cell::new(None));
    group.each(&mut local, |_, own| escaped.set(Some(own)));
}

fn main() {}
