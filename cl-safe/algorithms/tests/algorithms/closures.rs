//! Closures in plain Rust.

use cl_algorithms::{Algorithms, closure, each, index, table};
use cl_kernel::device;
use cl_safe::Result;
use cl_tests::Driver;

use crate::support::*;

/// It never ends for 0, which is what a tile holds past the last element.
#[device]
fn collatz_steps(mut number: u64) -> u32 {
    let mut steps = 0;
    while number != 1 {
        number = if number & 1 == 0 { number / 2 } else { 3 * number + 1 };
        steps += 1;
    }
    steps
}

#[test]
fn a_closure_has_loops_and_calls_device_functions() -> Result<()> {
    let steps = Vec::from_iter((1..70).map(collatz_steps));
    for on in all_paths() {
        let x = on.range(1..70u64)?;
        assert_holds(&on.map(&x, closure!(|x| collatz_steps(x)))?, &steps);
        assert_eq!(
            on.max(each(&x).map(closure!(|x| collatz_steps(x))))?,
            steps.iter().copied().max()
        );
    }
    Ok(())
}

#[test]
fn a_closure_returns_conditions_options_and_tuples() -> Result<()> {
    let (on, x) = (own_path(), QUEUE.upload(&[5i32, -3, 8, 0])?);
    assert_holds(&on.filter(&x, closure!(|x| x > 0 && x != 8))?, &[5]);
    let (halves, positions) = on.filter_map(
        (&x, index()),
        closure!(|(x, i)| if x % 2 == 0 { Some((x / 2, i)) } else { None }),
    )?;
    assert_holds(&halves, &[4, 0]);
    assert_holds(&positions, &[2, 3]);
    Ok(())
}

#[test]
fn a_table_is_a_slice_whose_indices_are_checked() -> Result<()> {
    let (on, x) = (own_path(), QUEUE.upload(&[1u32, 2, 4, 8])?);
    let windows = |len: usize| {
        on.map(
            (&x, index(), table(&x)),
            closure!(|(_, i, all)| {
                let mut sum = 0;
                for at in i as usize..(i as usize + 2).min(len) {
                    sum += all[at];
                }
                sum
            }),
        )
    };
    assert_holds(&windows(4)?, &[3, 6, 12, 8]);
    assert_fails!(windows(5), BadIndex { index: 4, len: 4, .. });
    Ok(())
}

#[test]
fn a_loop_up_to_a_tables_length_has_nothing_to_wait_for() -> Result<()> {
    let queue = QUEUE.context().queue(QUEUE.device())?;
    let (x, gate) = (queue.upload(&[1u32, 2, 4])?, queue.context().user_event()?);
    // Nothing runs until the gate completes, so a call that waited would never return.
    // On llvmpipe, every call with a loop waits to learn whether the driver has ended that early.
    let gates = if Driver::under_test() == Driver::Rusticl { vec![] } else { vec![&*gate] };
    let sums = Algorithms::new(&queue.after(&gates)?)?.map(
        (&x, table(&x)),
        closure!(|(x, all)| {
            let mut sum = x;
            for (at, &weight) in all.iter().enumerate() {
                sum += weight * all[at];
            }
            sum
        }),
    )?;
    gate.complete()?;
    assert_eq!(queue.download(&sums)?, [22, 23, 25]);

    let one_too_far = own_path().map(
        (&x, table(&x)),
        closure!(|(x, all)| {
            let mut sum = x;
            for at in 0..=all.len() {
                sum += all[at];
            }
            sum
        }),
    );
    assert_fails!(one_too_far, BadIndex { index: 3, len: 3, .. });
    Ok(())
}

#[test]
fn another_captured_array_or_a_longer_table_builds_nothing() -> Result<()> {
    let on = Algorithms::new(&QUEUE)?;
    for (weights, len) in [([1u32, 2, 3], 2), ([7, 0, 9], 500)] {
        let (values, x) = (Vec::from_iter(0..len), QUEUE.upload(&[0u32, 1, 2])?);
        let found = on.map(
            (&x, table(&QUEUE.upload(&values)?)),
            closure!(|(x, all)| {
                let mut sum = 0;
                for value in all {
                    sum += weights[x as usize] * value;
                }
                sum
            }),
        )?;
        assert_holds(&found, &weights.map(|weight| weight * values.iter().sum::<u32>()));
    }
    assert_eq!(on.built_programs(), 1);
    Ok(())
}

#[test]
fn a_field_can_have_the_name_of_a_captured_number() -> Result<()> {
    #[derive(Clone, Copy, cl_safe::KernelType)]
    #[repr(C)]
    struct Row {
        c48: u32,
        other: u32,
    }
    let many: [u32; 60] = std::array::from_fn(|at| at as u32);
    let rows = QUEUE.upload(&[Row { c48: 1, other: 2 }, Row { c48: 3, other: 4 }])?;
    let found = own_path().map(
        (cl_algorithms::indices(2), table(&rows)),
        closure!(|(i, rows)| many[rows[i as usize].c48 as usize]),
    )?;
    assert_holds(&found, &[1, 3]);
    Ok(())
}

#[test]
fn an_operation_sees_no_identity_and_nothing_of_a_failed_element() -> Result<()> {
    let (on, x) = (own_path(), QUEUE.upload(&[6u32, 0, 4, 2])?);
    let sum = on.reduce(
        x.slice(2..)?,
        1,
        closure!(|a, b| {
            assert!(a > 0 && b > 0);
            a + b
        }),
    );
    assert_eq!(sum?, 7);
    let common_divisor = on.reduce_with(
        each(&x).map(|x| 12 / x),
        closure!(|mut a, mut b| {
            while a != b {
                if a > b { a -= b } else { b -= a }
            }
            a
        }),
    );
    assert_fails!(common_divisor, KernelPanic { .. });
    Ok(())
}

#[test]
fn a_float_that_passes_for_an_integer_is_cast_as_in_rust() -> Result<()> {
    let x = QUEUE.upload(&[1e30f32, -5.0, f32::NAN])?;
    let found = own_path().map(&x, |x| cl_kernel::__embed::Word::join::<u32>(&[x.into()]))?;
    assert_holds(&found, &[u32::MAX, 0, 0]);
    Ok(())
}
