//! A value is copied when Rust copies it, so a later change to its variable does not show.

use cl_kernel::{device, kernel};
use cl_safe::types::Float2;
use cl_safe::{KernelType, Result};

use crate::{assert_agrees, assert_refused, queue};

#[derive(Clone, Copy, KernelType)]
#[repr(C)]
struct Counter {
    count: u32,
    last: u32,
}

#[device]
fn advance(counter: &mut Counter) -> u32 {
    counter.count += 1;
    counter.count * 10
}

#[device]
fn clear(option: &mut Option<u32>) -> u32 {
    *option = None;
    7
}

#[device]
fn double(vector: &mut Float2) -> Float2 {
    *vector += *vector;
    *vector
}

#[test]
fn an_argument_changes_neither_its_receiver_nor_an_earlier_operand() -> Result<()> {
    #[kernel]
    fn change(x: &u32, y: &mut [u32; 8]) {
        let (mut option, mut options) = (Some(*x), [Some(*x); 2]);
        y[0] = option.unwrap_or(clear(&mut option));
        y[1] = options[*x as usize % 2].unwrap_or(clear(&mut options[0]));
        let mut vector = Float2::splat(*x as f32);
        y[2] = vector.dot(double(&mut vector)) as u32;
        let mut counter = Counter { count: *x, last: 0 };
        let next = Counter { last: advance(&mut counter), ..counter };
        (y[3], y[4]) = (next.count, next.last);
        y[5] = counter.count + advance(&mut counter) + counter.count.max(advance(&mut counter));
        counter.count += advance(&mut counter);
        y[6] = counter.count;
    }

    assert_agrees!(change, 1..4);
    Ok(())
}

#[test]
fn a_write_to_a_temporary_array_cannot_reach_the_original() -> Result<()> {
    #[device]
    fn same(values: [u32; 2]) -> [u32; 2] {
        values
    }

    #[kernel]
    fn spoil(x: &mut u32) {
        let values = [*x, 5];
        for value in same(values).iter_mut() {
            *value += 1;
        }
        *x = values[*x as usize];
    }

    assert_refused(spoil::launch(&queue(), &mut queue().zeros(1)?), "copy it with `let mut`");
    Ok(())
}
