//! Each operator, cast and method of the numbers, at the edges of their types.

use cl_kernel::{Float, Integer, grid, kernel};
use cl_safe::Result;
use cl_safe::half::f16;
use cl_tests::Driver;

use crate::{assert_agrees, has, queue};

/// Checks each expression of `a` and `b` for every pair of `values`. One kernel has them all.
macro_rules! check {
    ($ty:ty => $result:ty, $values:expr, $assert:expr, |$a:ident, $b:ident| $($expression:expr;)*) => {{
        #[kernel]
        fn all(pair: &[$ty; 2], results: &mut [$result]) {
            let ([$a, $b], mut at) = (*pair, 0);
            $(results[at] = $expression as $result; at += 1;)*
            assert_eq!(at, results.len());
        }

        let (queue, names, values): (_, _, &[$ty]) = (queue(), [$(stringify!($expression)),*], &$values);
        let pairs = Vec::from_iter(values.iter().flat_map(|a| values.iter().map(|b| [*a, *b])));
        let mut results = queue.zeros(pairs.len() * names.len())?;
        all::launch(&queue, &queue.upload(&pairs)?, grid(&mut results, [pairs.len(), names.len()]))?;
        for (pair, found) in pairs.iter().zip(queue.download(&results)?.chunks(names.len())) {
            let mut expected = found.to_vec();
            all(pair, &mut expected);
            for ((name, found), expected) in names.iter().zip(found).zip(expected) {
                assert!($assert(*found, expected), "`{name}` of the {}s {pair:?} is {found:?}, not {expected:?}", stringify!($ty));
            }
        }
    }};
}

macro_rules! integers {
    ($($ty:ident)*; $($signed:ident)*; $($unsigned:ident)*) => {
        $(check!($ty => i64, integers!(@values $ty), |a, b| a == b, |a, b|
            a + b; a - b; a * b; a & b; a | b; a ^ b; !a; a << b; a >> b; a.wrapping_neg();
            if b == 0 || a == $ty::MIN { 0 } else { a / b + 3 * (a % b) + 5 * a.div_euclid(b) + 7 * a.rem_euclid(b) };
            a.min(b); a.max(b); a.clamp(3, 100); a.abs_diff(b); a.pow(3); a.wrapping_pow(b as u32 % 70);
            a.wrapping_add(b).wrapping_mul(b).wrapping_sub(a); a.wrapping_shl(b as u32) ^ a.wrapping_shr(b as u32);
            a.saturating_add(b); a.saturating_sub(b); a.overflowing_add(b).1; a.overflowing_sub(b).1;
            a.checked_add(b).unwrap_or(9); a.checked_sub(b).unwrap_or(9); a.checked_mul(b).unwrap_or(9); a.mul_high(b);
            a.rotate_left(b as u32); a.rotate_right(b as u32); a.swap_bytes(); a.reverse_bits();
            a.count_ones(); a.count_zeros(); a.leading_zeros(); a.trailing_zeros(); a.max(1).ilog2();
            a < b; a >= b; a == b; a as u8; a as i16; a as u32; (a as f32).to_bits();
        );)*
        $(check!($signed => i64, integers!(@values $signed), |a, b| a == b, |a, b|
            -a; a.abs(); a.wrapping_abs(); a.unsigned_abs(); a.signum(); a.is_negative(); b.is_positive(); a.cast_unsigned();
        );)*
        $(check!($unsigned => i64, integers!(@values $unsigned), |a, b| a == b, |a, b|
            a.is_power_of_two(); a.next_power_of_two(); a.is_multiple_of(b); a.div_ceil(b.max(1)); a.next_multiple_of(b.max(1));
            a.wrapping_add_signed(b.cast_signed()); a.checked_add_signed(b.cast_signed()).unwrap_or(9);
        );)*
    };
    (@values $ty:ident) => { [0, 1, 2, 7, 64, 100, !0, !6, $ty::MIN, $ty::MIN + 1, $ty::MAX, $ty::MAX / 2, $ty::MAX / 2 + 1] };
}

#[test]
fn narrow_integers_agree() -> Result<()> {
    integers!(u8 i8 u16 i16; i8; u8);
    Ok(())
}

#[test]
fn wide_integers_agree() -> Result<()> {
    integers!(u32 i32 u64 i64; i64; u32);
    Ok(())
}

macro_rules! floats {
    ($ty:ident) => {
        // llvmpipe does not keep the sign of a zero.
        let edges = [0.0, -0.0, 1.0, -1.5, 2.5, 0.1, 255.5, -129.0, 3e9, -1e19, 2e19, $ty::MAX, $ty::INFINITY, $ty::NAN];
        check!($ty => $ty, edges, |a: $ty, b: $ty| a.to_bits() == b.to_bits() || a == b && Driver::under_test() == Driver::Rusticl || a.is_nan() && b.is_nan(), |a, b|
            a + b; a - b; a * b; -a; a * 0.1 + b; a.abs(); a.min(b) + 0.0; a.max(b) + 0.0; a.clamp(-1.0, 2.0); a.signum(); a.fract();
            a.floor(); a.ceil(); a.trunc(); a.round(); a.round_ties_even(); a.copysign(b); a.to_degrees(); a.to_radians(); a.powi(2);
            u8::from(a < b); u8::from(a != b); u8::from(a >= b); u8::from(a.is_nan()); u8::from(a.is_finite()); u8::from(a.is_infinite());
            u8::from(a.is_sign_negative()); u8::from(b.is_sign_positive()); $ty::from_bits(a.to_bits() & b.to_bits());
        );
        check!($ty => i64, edges, |a, b| a == b, |a, _b| a as u8; a as i8; a as u16; a as i32; a as u32; a as i64; a as u64; a as usize;);
        check!($ty => $ty, [0.11, 0.2, 0.35], |a: $ty, b: $ty| (a - b).abs() <= 200.0 * $ty::EPSILON * b.abs(), |a, b|
            a / b; a.recip(); (a + 1.0) % 0.75; (-a).rem_euclid(0.75); (-a).div_euclid(0.75); a.sqrt(); a.rsqrt(); a.cbrt(); a.mul_add(b, a);
            a.hypot(b); a.powf(b); a.powi(3); a.sin(); a.cos(); a.tan(); a.sin_cos().1; a.asin(); a.acos(); a.atan(); a.atan2(b);
            a.sinh(); a.cosh(); a.tanh(); a.asinh(); (a + 1.0).acosh(); a.atanh();
            a.exp(); a.exp2(); a.exp_m1(); a.ln(); a.log(b); a.log2(); a.log10(); a.ln_1p();
        );
    };
}

#[test]
fn floats_agree() -> Result<()> {
    floats!(f32);
    Ok(())
}

#[test]
fn doubles_agree_or_are_refused() -> Result<()> {
    #[kernel]
    fn widen(x: &mut f32) {
        *x = (f64::from(*x) / 3.0) as f32;
    }

    if !has("cl_khr_fp64") {
        let error = widen::launch(&queue(), &mut queue().zeros(1)?).unwrap_err();
        assert!(error.is_unsupported() && error.to_string().contains("`f64`"), "{error}");
        return Ok(());
    }
    floats!(f64);
    Ok(())
}

#[test]
fn halves_round_after_each_operation() -> Result<()> {
    #[kernel]
    fn halves(x: &f16, y: &mut [f16; 2]) {
        *y = [
            (*x * *x + f16::ONE) - *x,
            if *x > f16::ONE { -*x } else { f16::from_f32(x.to_f32() * 0.1) },
        ];
    }
    assert_agrees!(halves, [0.0, 0.3, -2.7, 45.1, 300.0].map(f16::from_f32));
    Ok(())
}

#[test]
fn a_constant_array_keeps_the_bits_of_its_nans() -> Result<()> {
    #[kernel]
    fn single(at: &u32, bits: &mut u32) {
        let all = const { [f32::from_bits(0xFFC0_1234), f32::NAN, f32::NEG_INFINITY, -0.0] };
        *bits = all[*at as usize].to_bits();
    }

    #[kernel]
    fn double(at: &u32, bits: &mut u64) {
        let all = const { [f64::from_bits(0x7FF8_0000_0000_0123), -f64::NAN, f64::INFINITY] };
        *bits = all[*at as usize].to_bits();
    }

    assert_agrees!(single, 0..4);
    if crate::has("cl_khr_fp64") {
        assert_agrees!(double, 0..3);
    }
    Ok(())
}

/// Rusticl's own `add_sat` and `sub_sat` go wrong on arguments that a loop does not change.
#[test]
fn long_arguments_saturate_in_a_loop() -> Result<()> {
    #[kernel]
    fn count(rounds: u32, step: i8, y: &mut [u32; 2]) {
        for _ in 0..rounds {
            y[0] += u32::from(i64::from(rounds).saturating_add(step.into()) <= i64::from(y[1]));
            y[0] += u32::from(i64::from(rounds).saturating_sub(step.into()) <= i64::from(y[1]));
            y[1] += 5;
        }
    }

    let (queue, mut expected) = (crate::queue(), [0; 2]);
    let mut y = queue.zeros(1)?;
    count::launch(&queue, 35, -2, &mut y)?;
    count(35, -2, &mut expected);
    assert_eq!(queue.download(&y)?, [expected]);
    Ok(())
}

#[test]
fn an_integer_is_rounded_on_its_way_through_a_float() -> Result<()> {
    #[kernel]
    fn round(x: &u64, y: &mut [u64; 4]) {
        let (signed, narrow) = (-(*x as i64), *x as u32);
        *y = [*x as f32 as u64, signed as f32 as i64 as u64, (narrow as f32 as u32).into(), 0];
    }

    assert_agrees!(round, [0, 27_695_283, (1 << 40) + 1, u64::MAX]);
    Ok(())
}

#[test]
fn a_match_on_three_bits_finds_its_arm() -> Result<()> {
    #[kernel]
    fn classify(x: &u32, y: &mut u32) {
        *y = match (*x % 8) as u8 {
            0 | 7 => *x + 50,
            1..=5 => 24,
            _ => 2,
        };
    }

    assert_agrees!(classify, 0..16);
    Ok(())
}

#[test]
fn a_widened_byte_keeps_its_value_through_a_match() -> Result<()> {
    #[kernel]
    fn choose(&[way, number]: &[u32; 2], y: &mut u32) {
        let narrow = number as i8;
        let chosen = match way as u8 {
            0 | 7 => 0,
            1..=5 => i32::from(narrow),
            big if big > 200 => 1,
            _ => 2,
        };
        if chosen > 19 {
            *y = 5;
        }
    }

    assert_agrees!(choose, [[0, 9], [1, 12], [2, 0x1F0], [3, 0x155], [4, 20], [201, 99]]);
    Ok(())
}

#[test]
fn a_widened_integer_keeps_its_sign_in_a_condition() -> Result<()> {
    #[kernel]
    fn mark(k: u32, x: &[u32], y: &mut u32) {
        if (x[k as usize] as i32 as u64 as i64) < 5 {
            *y = 1;
        }
    }

    let queue = queue();
    for (k, expected) in [(0, 1), (1, 0), (2, 1)] {
        let mut y = queue.zeros(1)?;
        mark::launch(&queue, k, &queue.upload(&[0x8000_0009, 9, 4])?, &mut y)?;
        assert_eq!(queue.download(&y)?, [expected]);
    }
    Ok(())
}
