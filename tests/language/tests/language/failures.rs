//! What would panic on the host is an error at the next wait.

use cl_kernel::{Grid, Item, device, grid, kernel};
use cl_safe::{ErrorKind, Result};
use cl_tests::Driver;

use crate::{assert_refused, queue};

const GATHER_LINE: u32 = line!() + 3;
#[kernel]
fn gather(from: &[f32], at: &u32, to: &mut f32) {
    *to = from[*at as usize];
}

#[test]
fn a_bad_index_names_its_place_and_harms_nothing_else() -> Result<()> {
    let queue = queue();
    let (from, mut to) = (queue.upload(&[1.0, 2.0])?, queue.upload(&[9.0; 4])?);
    gather::launch(&queue, &from, &queue.upload(&[1, 0, 77, 1])?, &mut to)?;
    assert_eq!(queue.download(&from)?, [1.0, 2.0]);
    let error = queue.download(&to).unwrap_err();
    let ErrorKind::KernelPanic { cause, .. } = error.kind() else { panic!("{error}") };
    assert!(matches!(cause.kind(), ErrorKind::BadIndex { index: 77, len: 2, .. }));
    let place =
        format!("`gather` panicked at {}:{GATHER_LINE}, in the work item 2: the index 77", file!());
    assert!(error.to_string().starts_with(&place), "{error}");
    assert_eq!(queue.download(&to)?, [2.0, 1.0, 9.0, 2.0]);
    gather::launch(&queue, &from, &queue.zeros(4)?, &mut to)?;
    assert_eq!(queue.download(&to)?, [1.0; 4]);
    Ok(())
}

#[test]
fn each_way_to_panic_says_what_it_was() -> Result<()> {
    #[kernel]
    fn fail(x: &[i32], way: &mut i32) {
        let (zero, least) = (x[0], x[1]);
        *way = match *way {
            0 => 1 / zero,
            1 => least % (zero - 1),
            2 => x.get(5).copied().unwrap(),
            3 => least.checked_sub(1).expect("it is the least"),
            4 => x[x.len()..zero as usize].len() as i32,
            5 => x[..=x.len()][0],
            6 => zero.clamp(zero, least),
            7 => (0..5).step_by(zero as usize).sum(),
            8 => zero.ilog2() as i32,
            9 => panic!("nine"),
            10 => unreachable!(),
            11 => {
                assert_eq!(zero, least);
                0
            }
            _ => {
                debug_assert!(false);
                assert!(zero > 0, "a \"quoted\" reason */");
                0
            }
        };
    }

    let queue = queue();
    let x = queue.upload(&[0, i32::MIN])?;
    let reasons = [
        "divide by zero",
        "remainder with overflow",
        "`None`",
        "it is the least",
        "starts at 2 but ends at 0",
        "index 2 is outside",
        "`clamp`",
        "step != 0",
        "logarithm",
        "nine",
        "`unreachable!`",
        "(zero) == (least)",
        "a \"quoted\" reason */",
    ];
    for (way, reason) in (0..).zip(reasons) {
        fail::launch(&queue, &x, &mut queue.upload(&[way])?)?;
        assert_refused(queue.finish(), reason);
    }
    Ok(())
}

#[test]
fn a_grid_checks_each_axis() -> Result<()> {
    #[kernel]
    fn next(item: Item<2>, from: &Grid<u8, 2>, to: &mut u8) {
        *to = from[[0, item.column() + item.row()]];
    }

    let queue = queue();
    next::launch(&queue, grid(&queue.zeros(6)?, [2, 3]), grid(&mut queue.zeros(6)?, [2, 3]))?;
    assert_refused(queue.finish(), "in the work item [1, 2]: the index 3 is outside a buffer of 3");
    Ok(())
}

#[test]
fn a_long_loop_ends_rightly_or_is_reported() -> Result<()> {
    #[kernel]
    fn count(x: &mut u32) {
        for round in 0..*x {
            *x = x.wrapping_mul(3) ^ round;
        }
    }

    let (queue, mut expected) = (queue(), 70_000);
    let mut x = queue.upload(&[expected])?;
    count::launch(&queue, &mut x)?;
    count(&mut expected);
    match Driver::under_test() {
        Driver::Rusticl => assert_refused(queue.download(&x), "65,535 rounds"),
        _ => assert_eq!(queue.download(&x)?, [expected]),
    }
    Ok(())
}

#[test]
fn recursion_through_another_function_is_refused() -> Result<()> {
    #[device]
    fn even(number: u32) -> bool {
        number == 0 || odd(number - 1) && odd(number - 1)
    }

    #[device]
    fn odd(number: u32) -> bool {
        number != 0 && even(number - 1)
    }

    #[kernel]
    fn parity(x: &mut u32) {
        *x = even(*x).into();
    }

    assert_refused(parity::launch(&queue(), &mut queue().zeros(1)?), "calls itself");
    Ok(())
}

/// GPUs and Oclgrind run such a loop on after a failure, with the first element in place of any other.
#[test]
fn a_loop_that_only_reads_reports_its_first_failure_and_stores_nothing() -> Result<()> {
    #[kernel]
    fn chase(rounds: u64, links: &[u32], x: &[u32], y: &mut u32) {
        let (mut at, mut seen) = (*y as usize, [0; 4]);
        for round in 0..=rounds {
            if round % 7 == 3 {
                continue;
            }
            at = links[at] as usize;
            seen[at % 5] += 12 / x[at];
        }
        *y = seen[0] + 10 * seen[1] + 100 * seen[3];
    }

    let queue = queue();
    for (rounds, links, x, reason) in [
        (9000, &[1, 3, 0, 0][..], &[1, 2, 3, 4][..], ""),
        (u64::MAX - 1, &[1, u32::MAX], &[1, 2], "the index 4294967295 is outside a buffer of 2"),
        (20, &[1, 2], &[1, 2, 3], "the index 2 is outside a buffer of 2"),
        (20, &[4, 0, 0, 0, 0], &[1; 5], "the index 4 is outside a buffer of 4"),
        (20, &[1, 9], &[1, 0], "divide by zero"),
        (20, &[1, 0], &[], "the index 1 is outside a buffer of 0"),
    ] {
        let (mut y, mut expected) = (queue.zeros(1)?, 0);
        chase::launch(&queue, rounds, &queue.upload(links)?, &queue.upload(x)?, &mut y)?;
        match reason {
            "" => chase(rounds, links, x, &mut expected),
            _ => assert_refused(queue.finish(), reason),
        }
        assert_eq!(queue.download(&y)?, [expected]);
    }
    Ok(())
}
