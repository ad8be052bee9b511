//! Random structs have the same layout in Rust and on the device.

use cl_kernel_tests::random::*;
use cl_safe::{KernelType, Result};

use crate::{CONTEXT, queue};

fn size_of_field<S, F>(_: fn(S) -> F) -> usize {
    size_of::<F>()
}

#[test]
fn every_size_alignment_and_offset_is_the_devices() -> Result<()> {
    let figures = include!(concat!(env!("OUT_DIR"), "/random_figures.rs"));
    let (queue, kernels) = (queue(), Kernels::build(&CONTEXT)?);
    let mut to = queue.zeros(figures.len())?;
    // SAFETY: one work item writes an element for each figure.
    unsafe { kernels.measure(&queue, 1, Measure { to: &mut to })? };
    for ((expression, in_rust), on_device) in figures.into_iter().zip(queue.download(&to)?) {
        assert_eq!(in_rust as u64, on_device, "{expression}");
    }
    Ok(())
}

#[test]
fn a_types_own_declaration_has_its_layout_on_the_device() -> Result<()> {
    fn assert_declares<T: KernelType>() -> Result<()> {
        let source = format!("{}kernel void k(global {} *items) {{}}", T::declaration(), T::NAME);
        CONTEXT.build(&source)?.kernel::<(&mut cl_safe::Buffer<T>,)>("k").map(drop)
    }
    macro_rules! each {
        ($($record:ty),*) => { $(assert_declares::<$record>()?;)* };
    }
    each!(R40, R41, R42, R43, R44, R45, R46, R47, R48, R49);
    Ok(())
}
