//! Bad input gives a clear error, and leaves the data and the handle whole.

use std::cell::Cell;

use cl_algorithms::{Algorithms, Expr, Function, Path, broadcast, index, indices, table};
use cl_safe::{BufferOptions, Queue, Rect, Result, Status};
use cl_tests::Driver;
use cl_tests::mock::{self, Faults};

use crate::support::*;

#[test]
fn each_driver_has_the_paths_that_it_is_known_to_have() {
    use Path::*;
    let paths = Vec::from_iter(PATHS.iter().map(Algorithms::path));
    let expected: &[Path] = match Driver::under_test() {
        Driver::Pocl3 => &[Serial, Plain],
        Driver::Pocl7 | Driver::Intel => &[Serial, SubGroups, Plain],
        Driver::Oclgrind => &[Plain, Serial],
        Driver::Rusticl => &[Plain],
        Driver::Nvidia => &[Ptx, Serial, Plain],
        Driver::Other => &paths,
    };
    assert_eq!(paths, expected);
    assert_eq!(
        Vec::from_iter(Path::ALL.iter().map(|path| path.to_string().parse::<Path>().unwrap())),
        Path::ALL
    );
    assert_fails!("fast".parse::<Path>(), InvalidInput { .. });
}

#[test]
fn a_bad_index_is_named_by_every_algorithm_and_then_forgotten() -> Result<()> {
    let (x, mut bad) = (QUEUE.upload(&[10i32, 20, 30])?, vec![1i32; 5000]);
    bad[4321] = 77;
    let bad = QUEUE.upload(&bad)?;
    let source = || cl_algorithms::each((&bad, table(&x))).map(|(at, x)| x.at(at));
    for on in all_paths() {
        let text = assert_fails!(on.collect(source()), BadIndex { index: 77, len: 3, .. });
        assert_eq!(text, "the index 77 is outside a buffer of 3");
        assert_fails!(on.sum(source()), BadIndex { index: 77, .. });
        assert_eq!(on.sum(&x)?, 60);
    }
    let on = own_path();
    assert_fails!(on.inclusive_sum(source()), BadIndex { index: 77, .. });
    assert_fails!(on.filter(source(), |x| x.gt(0)), BadIndex { index: 77, .. });
    assert_fails!(on.histogram(source(), 4), BadIndex { index: 77, .. });
    assert_fails!(on.gather(x.slice(..0)?, &bad), BadIndex { len: 0, .. });
    let text = assert_fails!(on.gather(&x, &QUEUE.upload(&[0, -2])?), BadIndex { index: -2, .. });
    assert_eq!(text, "the index -2 is outside a buffer of 3");

    let mut board = QUEUE.upload(&[1, 2, 3])?;
    assert_fails!(on.scatter(&bad, &bad, &mut board), BadIndex { index: 77, .. });
    assert_holds(&board, &[1, 2, 3]);
    let chain = on.chain(|on| {
        on.scatter(&bad, &bad, &mut board).expect("a chain checks at its end");
        assert_fails!(on.sum(&x), BadIndex { index: 77, .. });
        Ok(())
    });
    assert_fails!(chain, BadIndex { index: 77, .. });
    Ok(())
}

#[test]
fn a_division_by_zero_is_an_error_that_gives_its_line() -> Result<()> {
    let (on, x) = (own_path(), QUEUE.upload(&[7i32, 0, i32::MIN])?);
    let (line, result) = (line!(), on.map(&x, |x| 14 / x));
    let text = assert_fails!(result, KernelPanic { .. });
    assert!(
        text.ends_with(&format!(
            "failures.rs:{line}, in the work item 1: attempt to divide by zero"
        )),
        "{text}"
    );
    assert!(assert_fails!(on.map(&x, |x| x / -1), KernelPanic { .. }).contains("overflow"));
    assert_holds(&on.map(&x, |x| x.ne(0).select(14 / x, -1))?, &[2, -1, 0]);
    // The error is that of the call which has failed, although later ones have checks of their own.
    let chain = on.chain(|on| on.map(&x, |x| 14 / x).and_then(|_| on.gather(&x, indices(3))));
    assert!(assert_fails!(chain, KernelPanic { .. }).contains("divide by zero"));
    Ok(())
}

#[test]
fn a_loop_that_the_driver_ends_early_is_an_error() -> Result<()> {
    let steps =
        QUEUE.upload(&[if Driver::under_test() == Driver::Oclgrind { 70u32 } else { 70_000 }])?;
    let hash = |steps| (0..steps).fold(1u32, |hash, step| hash.wrapping_mul(31) ^ step);
    let found = own_path().map(
        &steps,
        cl_algorithms::closure!(|steps| {
            let mut hash = 1u32;
            for step in 0..steps {
                hash = hash.wrapping_mul(31) ^ step;
            }
            hash
        }),
    );
    match Driver::under_test() {
        Driver::Rusticl => _ = assert_fails!(found, Unsupported { .. }),
        _ => assert_holds(&found?, &[hash(downloaded(&steps)[0])]),
    }
    Ok(())
}

#[test]
fn unequal_lengths_are_refused_before_anything_is_written() -> Result<()> {
    let on = own_path();
    let (mut three, mut two) = (QUEUE.upload(&[3, 2, 1])?, QUEUE.upload(&[5, 4])?);
    assert_fails!(on.dot(&three, &two), LengthMismatch { from: 3, to: 2, .. });
    assert_fails!(on.sort_by_key(&mut three, &mut two), LengthMismatch { .. });
    assert_fails!(on.map_into(&three, &mut two, |x| x), LengthMismatch { .. });
    assert_fails!(on.update((&mut three, &mut two), |x| x), LengthMismatch { .. });
    assert_fails!(on.sum_into(&three, &mut two), LengthMismatch { .. });
    assert_fails!(on.sum_into(&three, two.slice_mut(..0)?), LengthMismatch { .. });
    assert_fails!(on.inclusive_scan_into(&three, &mut two, 0, |a, b| a + b), LengthMismatch { .. });
    assert_fails!(
        on.filter_into(&three, &mut two, &mut QUEUE.zeros(1)?, |x| x.gt(0)),
        LengthMismatch { .. }
    );
    assert_fails!(on.reduce_by_key(&three, &two, 0, |a, b| a + b), LengthMismatch { .. });
    assert_fails!(on.scatter(&three, &two, &mut QUEUE.zeros(9)?), LengthMismatch { .. });
    assert_fails!(on.collect((&three, broadcast(&two))), LengthMismatch { .. });
    let (offsets, none) = (QUEUE.upload(&[0u32])?, three.slice_mut(..0)?);
    assert_fails!(on.sort_segments(&offsets, (none, &mut two)), LengthMismatch { .. });
    assert_holds(&three, &[3, 2, 1]);
    assert_holds(&two, &[5, 4]);
    Ok(())
}

#[test]
fn double_works_or_is_refused_by_name() -> Result<()> {
    let (on, x) = (own_path(), QUEUE.upload(&[1.5f64, 2.0])?);
    let through_double = on.sum(indices(3).map(|i| i.cast::<f64>().cast::<u32>()));
    if has_double() {
        assert_eq!((on.sum(&x)?, through_double?), (3.5, 3));
    } else {
        assert!(assert_fails!(on.sum(&x), Unsupported { .. }).contains("`f64`"));
        assert_fails!(through_double, Unsupported { .. });
    }
    Ok(())
}

#[test]
fn an_expression_cannot_leave_its_closure() -> Result<()> {
    let (on, x) = (own_path(), QUEUE.upload(&[1, 2, 3])?);
    let smuggled = Cell::new(None);
    on.map((&x, table(&x)), |(item, all)| {
        smuggled.set(Some((item, all)));
        assert_fails!(on.map(&x, |inner| inner + item), InvalidInput { .. });
        item
    })?;
    let (item, all) = smuggled.get().unwrap();
    assert_fails!(on.map(&x, |_| item), InvalidInput { .. });
    assert_fails!(on.map(&x, |i| all.at(i)), InvalidInput { .. });
    assert_fails!(on.map(&x, |i| all.lower_bound(i)), InvalidInput { .. });
    assert_fails!(on.reduce(&x, 0, |a, _| a + item), InvalidInput { .. });
    let (constant, computed_outside) = (Expr::from(2), Expr::from(2) + 2);
    assert_fails!(on.map(&x, |x| x + computed_outside), InvalidInput { .. });
    assert_holds(&on.map(&x, |x| x + constant)?, &[3, 4, 5]);
    Ok(())
}

#[test]
fn other_bad_input_is_refused() -> Result<()> {
    let (on, mut x) = (own_path(), QUEUE.upload(&[1.0f32; 300])?);
    assert_fails!(on.sum(index()), InvalidInput { .. });
    let long =
        assert_fails!(on.map(&x, |x| (0..1_000_000).fold(x, |x, _| x * x)), InvalidInput { .. });
    assert!(long.contains("operations"), "{long}");
    let double = assert_fails!(on.map(&x, |x| x.gt(0.0).select(1.0, 0.0)), InvalidInput { .. });
    assert!(double.contains("`1.0f32`"), "{double}");
    assert_fails!(on.argsort::<u8>(&x), InvalidInput { .. });
    assert_fails!(on.collect(indices(usize::MAX)), InvalidInput { .. });
    assert_fails!(on.histogram(indices(1), usize::MAX), InvalidInput { .. });
    for range in [1.0..1.0, 2.0..1.0, 0.0..f32::NAN, f32::MIN..f32::MAX] {
        assert_fails!(on.histogram_even(&x, range, 4), InvalidInput { .. });
    }
    let window = Rect::new([2, 2], [0..1, 0..2])?;
    assert_fails!(on.sum(x.rect(window)?), InvalidInput { .. });
    assert_fails!(on.sort(x.rect_mut(window)?), InvalidInput { .. });
    let mut foreign = Queue::new(QUEUE.device())?.upload(&[2.0f32, 1.0])?;
    assert_fails!(on.sum(&foreign), OtherContext { .. });
    assert_fails!(on.sort(&mut foreign), OtherContext { .. });
    // SAFETY: there is no function to call.
    assert_fails!(unsafe { Function::<Expr<u8>, u8>::new("f(0);", "") }, InvalidInput { .. });
    Ok(())
}

#[test]
fn without_room_for_scratch_memory_nothing_is_launched() {
    let card = mock::Object::card("Card").with(cl_safe::raw::CL_DEVICE_LOCAL_MEM_SIZE, 1u64 << 15);
    mock::run_on(card.on_platform(), |queue, driver| {
        let on = Algorithms::with_path(queue, Path::Serial)?;
        let (mut keys, mut values) = (queue.upload(&[3, 1, 2])?, queue.upload(&[4, 5, 6])?);
        let full = Status::MEM_OBJECT_ALLOCATION_FAILURE;
        driver.play(Faults::failing("clCreateBuffer", full));
        assert_eq!(on.sort_by_key(&mut keys, &mut values).unwrap_err().status(), Some(full));
        assert_eq!(on.inclusive_sum(&keys).unwrap_err().status(), Some(full));
        assert_eq!(driver.count("clEnqueueNDRangeKernel"), 0);
        assert_eq!([queue.download(&keys)?, queue.download(&values)?], [[3, 1, 2], [4, 5, 6]]);
        Ok(())
    });
}

#[test]
fn a_buffer_is_used_only_as_its_options_allow() -> Result<()> {
    let (on, options) = (own_path(), BufferOptions::new());
    let mut input = QUEUE.upload_in(options.kernels_read_only(), &[2, 1])?;
    let mut output = QUEUE.upload_in(options.kernels_write_only(), &[0, 0])?;
    for buffer in [&mut input, &mut output] {
        assert_fails!(on.update(&mut *buffer, |x| x), InvalidInput { .. });
        assert_fails!(on.sort(&mut *buffer), InvalidInput { .. });
        assert_fails!(on.sort_by_key(&mut QUEUE.upload(&[2, 1])?, buffer), InvalidInput { .. });
    }
    assert_fails!(on.sum(&output), InvalidInput { .. });
    assert_fails!(on.map_into(indices(2), &mut input, |i| i.cast()), InvalidInput { .. });
    on.map_into(&input, &mut output, |x| x + 1)?;
    assert_holds(&output, &[3, 2]);
    Ok(())
}

#[test]
fn a_failure_is_not_lost_in_a_power_or_a_branch() -> Result<()> {
    let (on, x) = (own_path(), QUEUE.upload(&[2u32, 0])?);
    assert_fails!(on.map(&x, |x| (6 / x).pow(2.into())), KernelPanic { .. });
    assert_fails!(on.map(&x, |x| x.pow(6 / x)), KernelPanic { .. });
    assert_fails!(on.map(&x, |x| x.lt(5).then(|| 6 / x).unwrap_or(x)), KernelPanic { .. });
    assert_holds(&on.map(&x, |x| x.ne(0).select((6 / x).pow(2.into()), 1))?, &[9, 1]);
    Ok(())
}
