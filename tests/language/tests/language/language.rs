//! Each construct of the language.

#![allow(clippy::needless_range_loop, clippy::needless_late_init, reason = "each form has to work")]

use cl_kernel::{Item, Number, device, kernel};
use cl_language_tests::{hash, horner};
use cl_safe::types::{Float3, Float4, Int2, Uchar4, Vector};
use cl_safe::{KernelType, Result};

use crate::{assert_agrees, assert_same, queue};

#[test]
fn the_first_sample_runs() -> Result<()> {
    #[device]
    fn smooth(left: f32, here: f32, right: f32) -> f32 {
        (left + 2.0 * here + right) / 4.0
    }

    #[kernel]
    fn blur(item: Item, gain: f32, x: &[f32], y: &mut f32) {
        let i = item.index();
        *y =
            gain * if i == 0 || i + 1 == x.len() { x[i] } else { smooth(x[i - 1], x[i], x[i + 1]) };
    }

    let queue = queue();
    let (x, mut y) = (queue.upload(&[4.0, 8.0, 0.0, 2.0])?, queue.zeros(4)?);
    blur::launch(&queue, 0.5, &x, &mut y)?;
    assert_eq!(queue.download(&y)?, [2.0, 2.5, 1.25, 1.0]);
    let source = blur::with(0.5, &x, &mut y).source(&queue)?;
    assert!(source.contains("float left = x[i - 1];") && !source.contains("CHECK("), "{source}");
    Ok(())
}

#[test]
fn loops_and_jumps_go_where_they_do_in_rust() -> Result<()> {
    #[device]
    #[allow(clippy::manual_find, reason = "it tests a `return` out of a loop")]
    fn first_divisor(number: u32) -> Option<u32> {
        for divisor in 2..number {
            if number.is_multiple_of(divisor) {
                return Some(divisor);
            }
        }
        None
    }

    #[device]
    fn second_divisor(number: u32) -> Option<u32> {
        first_divisor(number / first_divisor(number)?)
    }

    #[kernel]
    fn flow(x: &u32, y: &mut [u32; 8]) {
        let (mut n, mut steps) = (*x + 1, 0);
        while n != 1 {
            (n, steps) = (if n % 2 == 0 { n / 2 } else { 3 * n + 1 }, steps + 1);
        }
        y[0] = steps;
        y[1] = loop {
            n += 3;
            if n * n > *x {
                break n;
            }
        };
        'rows: for row in 0..*x {
            for column in (0..=row).rev().step_by(2) {
                match (row + column) % 7 {
                    0 => continue 'rows,
                    1 | 2 => continue,
                    rest @ 5.. if row > 20 => {
                        y[3] = rest;
                        break 'rows;
                    }
                    _ => y[2] += column,
                }
            }
        }
        y[4] = 'found: {
            let Some(divisor) = second_divisor(*x) else { break 'found 99 };
            divisor
        };
        if let Some(divisor) = first_divisor(*x)
            && divisor > 2
        {
            y[5] = divisor;
        }
        let late;
        if matches!(*x, 3..10 | 30) {
            late = 1
        } else {
            late = 2
        }
        y[6] = late;
        if *x > 40 {
            return;
        }
        while let Some(divisor) = first_divisor(n) {
            n /= divisor;
            y[7] += 1;
        }
    }
    assert_agrees!(flow, 0..60);
    Ok(())
}

#[test]
fn operands_are_read_in_rusts_order_and_only_when_needed() -> Result<()> {
    #[device]
    fn bump(counter: &mut i32) -> i32 {
        *counter += 1;
        *counter
    }

    #[kernel]
    fn order(x: &i32, y: &mut [i32; 4]) {
        let mut n = *x;
        y[0] = n + bump(&mut n) * n.max(bump(&mut n) - 2) + n;
        y[1] = i32::from(*x != 0 && 10 / *x > 2 || bump(&mut n) > 5) + n;
        let mut values = [n; 20];
        let before = values;
        values[3] = bump(&mut values[4]);
        std::mem::swap(&mut n, &mut values[3]);
        y[2] = before[3] + before[4] + values[3] * values[4] + n;
        let old = y[0];
        let half = |number: i32| number / 2;
        y[0] ^= 1;
        y[3] = half(old - y[0] + n);
    }
    assert_agrees!(order, -3..9);
    Ok(())
}

#[derive(Clone, Copy, Debug, Default, KernelType)]
#[repr(C)]
struct Body {
    position: Float3,
    tags: [u8; 4],
    mass: f32,
    range: Bounds,
}

#[derive(Clone, Copy, Debug, Default, KernelType)]
#[repr(C)]
struct Bounds {
    min: i32,
    r#max: i32,
}

#[test]
fn structs_vectors_and_tuples_are_values() -> Result<()> {
    const GRAVITY: Float3 = Float3::new([0.0, -10.0, 0.5]);

    #[device]
    fn widen(Bounds { min, max }: Bounds, by: i32) -> (Bounds, bool) {
        (Bounds { min: min - by, max: max + by }, min < 0)
    }

    #[kernel]
    fn advance(body: &Body, next: &mut Body) {
        let (range, was_negative) = widen(body.range, 2);
        *next = Body { range, mass: -body.mass, ..*body };
        next.position += 0.25 * GRAVITY * body.mass - Float3::splat(body.position.dot(GRAVITY));
        next.position[usize::from(body.tags[0] % 3)] = 7.0;
        let Body { tags, range, .. } = next;
        *tags = *(Uchar4::new(*tags) * 100 / Uchar4::from_array([1, 2, 3, 4]));
        let mut history = [(Bounds::default(), None); 3];
        history[usize::from(was_negative)] = (*range, Some(-Int2::new([range.min, 4])));
        range.max += history[1].1.map_or(history[0].0.max, |pair| pair[0] + pair[1]);
        range.min += i32::from((body.tags[1], body.mass) < (body.tags[2], 1.5))
            + i32::from(history[0].1 == history[2].1);
    }
    let body = |at: u8| Body {
        position: Float3::splat(at.into()),
        tags: [at, at / 2, 2, 9],
        mass: f32::from(at) / 4.0,
        range: Bounds { min: i32::from(at) - 3, max: 5 },
    };
    assert_agrees!(advance, (0..9).map(body));
    Ok(())
}

#[test]
fn arrays_slices_and_iterators_work() -> Result<()> {
    const PRIMES: [u8; 20] =
        [2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61, 67, 71];
    static WEIGHTS: [[f32; 2]; 2] = [[0.5, -1.0], [f32::INFINITY, 4.0]];

    #[device]
    fn sort(values: &mut [u32]) {
        for end in 1..values.len() {
            let mut at = end;
            while at > 0 && values[at - 1] > values[at] {
                values.swap(at - 1, at);
                at -= 1;
            }
        }
    }

    #[kernel]
    fn arrays(x: &u32, y: &mut [u32; 8]) {
        let at = *x as usize;
        let mut values: [u32; 6] = std::array::from_fn(|index| (*x * 7 + index as u32 * 5) % 11);
        sort(&mut values[1..]);
        for (index, (value, &prime)) in
            values.iter_mut().zip(&PRIMES[at..]).enumerate().skip(1).take(4)
        {
            *value += u32::from(prime) * index as u32;
        }
        y[0] = values.iter().sum();
        y[1] = hash(&PRIMES[at / 2..=at]);
        y[2] = values.iter().rev().zip(0..4).map(|(value, weight)| value * weight).sum::<u32>();
        y[3] = u32::from(values.iter().any(|&value| value % 8 == 7))
            + 2 * u32::from(PRIMES.iter().copied().take(at).all(|prime| prime < 30));
        y[4] = u32::from(*PRIMES.get(2 * at).unwrap_or(&1))
            + values[..at % 3].last().copied().unwrap_or(9);
        y[5] = horner(WEIGHTS[at % 2], *x as f32) as u32 + u32::from((3..=5).contains(x));
        let [first, _, third] = [*x, 2, 3].map(|number| number * number);
        values[2..4].fill(first + third);
        for value in values {
            y[6] = 3 * y[6] + value;
        }
        for step in (-4..*x as i8).step_by(300).zip(-1i64..=1) {
            y[7] = (i64::from(step.0) * step.1) as u32;
        }
    }
    assert_agrees!(arrays, 0..20);
    Ok(())
}

#[test]
fn literals_get_the_types_that_rust_gives_them() -> Result<()> {
    #[kernel]
    fn literals(x: &Float4, y: &mut [f32; 4]) {
        let (step, shift) = (0.1, 1 << 3);
        let mut sum = step * 2.0;
        for offset in -1..=1 {
            sum += x[(offset + 1) as usize] * step + (offset * shift) as f32;
        }
        let mut count = 0;
        count += x[3] as u8 + 250;
        *y = [
            sum,
            f32::from(count),
            0xFFFF_FFFF_u32 as f32,
            -1i8 as u8 as f32 + const { 2.0f32 / 3.0 },
        ];
    }
    assert_agrees!(literals, (0..8u8).map(|at| Float4::splat(at.into())));
    Ok(())
}

#[test]
fn each_instance_of_a_generic_kernel_is_its_own() -> Result<()> {
    #[kernel]
    fn power<T: Number + cl_safe::types::Scalar, const N: usize>(factor: T, x: &mut Vector<T, 2>) {
        for _ in 0..N {
            *x = *x * factor + T::ONE;
        }
    }

    let queue = queue();
    let (mut bytes, mut floats) =
        (queue.upload(&[Vector::new([1u8, 100])])?, queue.upload(&[Vector::new([1f32, 0.5])])?);
    power::launch::<_, 2>(&queue, 3, &mut bytes)?;
    power::launch::<_, 1>(&queue, 2, &mut bytes)?;
    power::launch::<_, 2>(&queue, 3.0, &mut floats)?;
    assert_eq!(
        (*queue.download(&bytes)?[0], *queue.download(&floats)?[0]),
        ([27, 17], [13.0, 8.5])
    );
    Ok(())
}

#[test]
#[allow(non_snake_case)]
fn no_name_disturbs_the_source() -> Result<()> {
    #[kernel]
    fn kernel(global: &[f32], float4: f32, size_x: u32, é: &mut [f32], min: &mut f32) {
        let (sqrt, at, records, m_PI, i, v1, _half) =
            (global[1].sqrt(), 1.0, global[0], 2.0, 3.0, float4 * 2.0, 0.5);
        é[size_x as usize] = (sqrt + at + records).max(m_PI * i) + v1 * v1 + _half;
        *min = sqrt.min(v1);
    }

    let queue = queue();
    let (mut row, mut least) = (queue.zeros(2)?, queue.zeros(1)?);
    kernel::launch(
        &queue,
        &queue.upload(&[1.0, 9.0])?,
        1.0,
        1,
        cl_kernel::grid(&mut row, [1, 2]),
        &mut least,
    )?;
    assert_same(&[queue.download(&row)?, queue.download(&least)?], &[vec![0.0, 10.5], vec![2.0]]);
    Ok(())
}
