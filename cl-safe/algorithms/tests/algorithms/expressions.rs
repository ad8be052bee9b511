//! Each operation gives what the same operation gives in Rust.

use cl_algorithms::{Algorithms, Element, Expr, Function, index, indices, table};
use cl_safe::{Buffer, Result};
use fastrand::Rng;

use crate::support::*;

const PAIRS: usize = 300;

/// A name, and an operation on the device and on the host.
type Case<T, R> = (&'static str, fn(Expr<T>, Expr<T>) -> Expr<R>, fn(T, T) -> R);

/// A case's name, its operands, its result, and the expected result.
type Outcome<T, R> = (&'static str, [T; 2], R, R);

/// Runs each case for seeded operands. One kernel has all the cases, because
/// building takes longer than running.
fn outcomes<T: Sample, R: Sample>(
    cases: &[Case<T, R>],
    make: fn(&mut Rng) -> T,
) -> Result<Vec<Outcome<T, R>>> {
    let (mut random, len) = (Rng::with_seed(6), PAIRS * cases.len());
    let ((a, x), (b, y)) = (data(len, || make(&mut random))?, data(len, || make(&mut random))?);
    let found = own_path().map((&x, &y, index()), |(x, y, i)| {
        let case = i / PAIRS as u64;
        (0..).zip(cases).fold(Expr::from(R::default()), |other, (at, (_, on_device, _))| {
            case.eq(at).select(on_device(x, y), other)
        })
    })?;
    let each = QUEUE.download(&found)?.into_iter().enumerate().map(|(at, found)| {
        let (name, _, on_host) = cases[at / PAIRS];
        (name, [a[at], b[at]], found, on_host(a[at], b[at]))
    });
    Ok(each.collect())
}

fn assert_exact<T: Sample, R: Sample>(cases: &[Case<T, R>]) -> Result<()> {
    let is_nan = |value: R| value.partial_cmp(&value).is_none();
    for (name, operands, found, expected) in outcomes(cases, T::any)? {
        let is_same = found == expected || is_nan(found) && is_nan(expected);
        let ty = std::any::type_name::<T>();
        assert!(is_same, "`{name}` of the {ty}s {operands:?} is {found:?}, not {expected:?}");
    }
    Ok(())
}

/// Makes cases whose expression is the same on both sides, unless the host's follows a `=>`.
macro_rules! cases {
    (|$a:ident, $b:ident| $($device:expr $(=> $host:expr)?;)*) => {
        &[$((
            stringify!($device),
            |$a, $b| { _ = ($a, $b); $device },
            |$a, $b| { _ = ($a, $b); cases!(@last $device $(, $host)?) },
        )),*]
    };
    (@last $device:expr) => { $device };
    (@last $device:expr, $host:expr) => { $host };
}

#[test]
fn integer_operations_wrap_as_in_a_release_build() -> Result<()> {
    macro_rules! check {
        ($($ty:ident)*) => {$({
            fn divides(a: Expr<$ty>, b: Expr<$ty>) -> Expr<bool> {
                b.ne(0) & (a.ne($ty::MIN) | b.ne(!0) | ($ty::MIN == 0))
            }
            assert_exact::<$ty, $ty>(cases! { |a, b|
                a + b => a.wrapping_add(b);
                a - b => a.wrapping_sub(b);
                a * b => a.wrapping_mul(b);
                                divides(a, b).select(a / b, 9) => a.checked_div(b).unwrap_or(9);
                divides(a, b).select(a % b, 9) => a.checked_rem(b).unwrap_or(9);
                divides($ty::MIN.into(), b).select($ty::MIN / b, 9) => $ty::MIN.checked_div(b).unwrap_or(9);
                divides(a, b).select(a.rem_euclid(b), 9) => a.checked_rem_euclid(b).unwrap_or(9);
                a.lt(a ^ a).select(-a, a) => i128::from(a).unsigned_abs() as $ty;
a << b => a.wrapping_shl(b as u32);
                a >> b => a.wrapping_shr(b as u32);
                -a => a.wrapping_neg();
                a.abs() >> 1 => i128::from(a).unsigned_abs() as $ty >> 1;
                a & b; a | b; a ^ b; !a;
                a.min(b); a.max(b); a.clamp(3, 100);
                a.saturating_add(b); a.saturating_sub(b);
                a.rotate_left(b) => a.rotate_left(b as u32);
                a.mul_high(b) => (i128::from(a).wrapping_mul(b.into()) >> $ty::BITS) as $ty;
                a.count_ones().cast() => a.count_ones() as $ty;
                a.leading_zeros().cast() => a.leading_zeros() as $ty;
                a.trailing_zeros().cast() => a.trailing_zeros() as $ty;
                (a.lt(b) | a.eq(1)).cast() => (a < b || a == 1).into();
                (a.le(b) & !a.gt(1)).cast() => (a <= b && a <= 1).into();
                (a.ge(b) ^ a.ne(0)).cast() => ((a >= b) ^ (a != 0)).into();
            })?;
        })*};
    }
    check!(u8 i8 u16 i16 u32 i32 u64 i64);
    Ok(())
}

/// Runs a macro for `f32`, and for `f64` if the device has it.
macro_rules! for_floats {
    ($check:ident) => {
        $check!(f32);
        if has_double() {
            $check!(f64);
        }
    };
}

#[test]
fn float_operations_round_as_in_rust() -> Result<()> {
    macro_rules! check {
        ($ty:ident) => {
            assert_exact::<$ty, $ty>(cases! { |a, b|
                a + b; a - b; -a; 2.0 - a; (a + 1.5) * (b + 1.5) + b;
                a.powi(2) => a * a; a.clamp(0.5, 2.0);
                a.abs(); a.min(b); a.max(b); a.copysign(b); a.signum(); a.fract();
                a.floor(); a.ceil(); a.trunc(); a.round(); a.round_ties_even();
                a.lt(b).select(a, b) => if a < b { a } else { b };
                a.ne(b).cast() => u8::from(a != b).into();
                a.is_nan().cast() => u8::from(a.is_nan()).into();
                a.is_finite().cast() => u8::from(a.is_finite()).into();
                a.is_infinite().cast() => u8::from(a.is_infinite()).into();
                Expr::from_bits(a.to_bits() | b.to_bits()) => $ty::from_bits(a.to_bits() | b.to_bits());
            })?
        };
    }
    for_floats!(check);
    Ok(())
}

#[test]
fn maths_functions_are_close_to_those_of_rust() -> Result<()> {
    macro_rules! check {
        ($ty:ident) => {
            let cases: &[Case<$ty, $ty>] = cases! { |a, b|
                a / b; a.recip(); (a + 1.0) % 0.75; (-a).rem_euclid(0.75); a.sqrt(); a.cbrt(); a.mul_add(b, a); a.hypot(b); a.powf(b); a.powi(3);
                a.sin(); a.cos(); a.tan(); a.asin(); a.acos(); a.atan(); a.atan2(b);
                a.sinh(); a.cosh(); a.tanh(); a.asinh(); (a + 1.0).acosh(); a.atanh();
                a.exp(); a.exp2(); a.exp_m1(); a.ln(); a.log2(); a.log10(); a.ln_1p();
                a.exp10() => (10.0 as $ty).powf(a);
                a.rsqrt() => a.sqrt().recip();
                a.sin_pi() => (a * std::$ty::consts::PI).sin();
                a.cos_pi() => (a * std::$ty::consts::PI).cos();
                a.tan_pi() => (a * std::$ty::consts::PI).tan();
                a.erf() + a.erfc() => 1.0;
                (a + 1.0).gamma() / a.gamma() => a;
                ((a + 1.0).ln_gamma() - a.ln_gamma()).exp() => a;
            };
            let results = outcomes(cases, |random| random.$ty() * 0.3 + 0.1)?;
            for (name, operands, found, expected) in results {
                let is_close = (found / expected - 1.0).abs() < 200.0 * $ty::EPSILON;
                assert!(is_close, "`{name}` of {operands:?} is {found}, not {expected}");
            }
        };
    }
    for_floats!(check);
    Ok(())
}

#[test]
fn casts_agree_with_as() -> Result<()> {
    macro_rules! check {
        ($($from:ident)*) => {$(
            assert_exact::<$from, i64>(cases! { |a, b|
                a.cast::<u8>().cast() => (a as u8).into();
                a.cast::<i8>().cast() => (a as i8).into();
                a.cast::<u16>().cast() => (a as u16).into();
                a.cast::<i16>().cast() => (a as i16).into();
                a.cast::<u32>().cast() => (a as u32).into();
                a.cast::<i32>().cast() => (a as i32).into();
                a.cast::<u64>().cast() => a as u64 as i64;
                a.cast::<i64>() => a as i64;
                a.cast::<f32>().min(1e30).to_bits().cast() => (a as f32).min(1e30).to_bits().into();
            })?;
        )*};
    }
    check!(i8 u32 i64 u64 f32);
    Ok(())
}

#[test]
fn a_choice_that_an_optimiser_takes_for_a_magnitude_runs() -> Result<()> {
    let x = QUEUE.upload(&[-3, 4])?;
    assert_holds(&own_path().map(&x, |x| x.lt(x ^ x).select(-x, x))?, &[3, 4]);
    Ok(())
}

#[test]
fn a_new_number_or_length_builds_nothing() -> Result<()> {
    let on = Algorithms::new(&QUEUE)?;
    for (factor, term, len) in [(2, 2, 3), (0, 1, 0), (-7, 100, 5000)] {
        let found = on.map(indices(len), |i| i.cast::<i32>() * factor + term)?;
        assert_holds(&found, &Vec::from_iter((0..len as i32).map(|i| i * factor + term)));
    }
    assert_eq!(on.built_programs(), 1);
    Ok(())
}

#[test]
fn more_numbers_than_a_kernel_has_arguments_can_be_captured() -> Result<()> {
    let found = own_path().map(indices(3), |i| (1..300).fold(i, |sum, term| sum + term))?;
    assert_holds(&found, &[44_850, 44_851, 44_852]);
    Ok(())
}

#[test]
fn an_index_in_a_value_that_is_not_used_is_no_error() -> Result<()> {
    let (on, x) = (own_path(), QUEUE.upload(&[10, 20, 30])?);
    let source = || (indices(5), table(&x));
    let guarded = on.map(source(), |(i, x)| {
        let _ = x.at(i + 100);
        let both = (i.lt(3) & x.at(i).gt(10)).cast::<u8>();
        let either = (i.ge(3) | x.at(i).gt(10)).cast::<u8>();
        (i.lt(x.len()).select(x.at(i), -1), x.at_or(i.cast::<i8>() - 1, -1), both, either)
    })?;
    assert_holds(&guarded.0, &[10, 20, 30, -1, -1]);
    assert_holds(&guarded.1, &[-1, 10, 20, 30, -1]);
    assert_holds(&guarded.2, &[0, 1, 1, 0, 0]);
    assert_holds(&guarded.3, &[0, 1, 1, 1, 1]);
    assert_holds(&on.filter_map(source(), |(i, x)| (i.lt(2), x.at(i)))?, &[10, 20]);
    Ok(())
}

#[test]
fn a_closure_can_call_an_algorithm_and_can_panic() -> Result<()> {
    fn fail<T: Element>(_: Expr<T>) -> Expr<T> {
        std::panic::resume_unwind(Box::new(()))
    }
    let (on, x) = (own_path(), QUEUE.upload(&[1, 2, 3])?);
    let found: Buffer<i32> = on.map(&x, |item| {
        let doubled = item * 2;
        assert!(
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| on.map(&x, fail))).is_err()
        );
        doubled + on.sum(&x).unwrap()
    })?;
    assert_holds(&found, &[8, 10, 12]);
    Ok(())
}

#[test]
fn functions_in_opencl_c_share_a_source_and_can_have_any_name() -> Result<()> {
    let source = "\u{feff}uint run(uint a) { return a / 2; }\r\nuint combine(uint a, uint b) { return a ^ b; } // \\";
    // SAFETY: both functions only compute.
    let (half, xor) =
        unsafe { (Function::<_, u32>::new("run", source)?, Function::new("combine", source)?) };
    let halves = indices(7).map(|i| half.call(i.cast::<u32>() + 1));
    assert_eq!(own_path().reduce(halves, 0, |a, b| xor.call((a, b)))?, 0);
    let halves = indices(8).map(|i| half.call(i.cast::<u32>() + 1));
    assert_eq!(own_path().reduce(halves, 0, |a, b| xor.call((a, b)))?, 4);
    Ok(())
}

#[test]
fn a_destructor_of_a_thread_local_can_call_an_algorithm() {
    struct Last(std::sync::mpsc::Sender<u64>);
    impl Drop for Last {
        fn drop(&mut self) {
            self.0.send(own_path().sum(indices(4)).unwrap()).unwrap();
        }
    }
    thread_local!(static LAST: std::cell::OnceCell<Last> = const { std::cell::OnceCell::new() });
    let (sender, receiver) = std::sync::mpsc::channel();
    let thread = std::thread::spawn(move || {
        // Thread-locals end in reverse order of first use, so `LAST` outlives those of the libraries.
        LAST.with(|last| _ = last.set(Last(sender)));
        own_path().sum(indices(3)).unwrap()
    });
    assert_eq!((thread.join().unwrap(), receiver.recv()), (3, Ok(6)));
}
