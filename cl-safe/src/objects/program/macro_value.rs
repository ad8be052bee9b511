//! Writes Rust's values as OpenCL C literals.

/// A value that [`BuildOptions::define`](crate::BuildOptions::define) can give a macro: a number, a
/// `bool`, or text.
///
/// A float stays a float. For example, an `f32` of 2 is written as `2.0f`, so that `1 / N` is not
/// an integer division.
pub trait MacroValue: Sealed {}

pub trait Sealed {
    fn in_c(&self) -> String;

    /// Like `in_c`, with the suffix or the cast that gives an integer its type.
    fn typed_in_c(&self) -> String {
        self.in_c()
    }
}

macro_rules! values {
    ($($($ty:ty)|*: |$this:ident| $text:expr;)*) => {$($(
        impl MacroValue for $ty {}

        impl Sealed for $ty {
            fn in_c(&self) -> String {
                let $this = self;
                $text
            }
        }
    )*)*};
}

macro_rules! integers {
    ($($ty:ty: $cast:literal $suffix:literal),*) => {$(
        impl MacroValue for $ty {}

        impl Sealed for $ty {
            fn in_c(&self) -> String {
                self.to_string()
            }

            fn typed_in_c(&self) -> String {
                integer(*self as i128, $cast, $suffix)
            }
        }
    )*};
}

integers! {
    i8: "(char)" "", i16: "(short)" "", i32: "" "", i64: "" "L", isize: "" "L",
    u8: "(uchar)" "", u16: "(ushort)" "", u32: "" "U", u64: "" "UL", usize: "" "UL"
}

values! {
    str | String: |text| text.to_string();
    bool: |flag| u8::from(*flag).to_string();
    f32: |number| float(format!("{number:?}"), "f");
    f64: |number| float(format!("{number:?}"), "");
}

impl<T: MacroValue + ?Sized> MacroValue for &T {}

impl<T: MacroValue + ?Sized> Sealed for &T {
    fn in_c(&self) -> String {
        T::in_c(self)
    }

    fn typed_in_c(&self) -> String {
        T::typed_in_c(self)
    }
}

/// Writes an integer. C has no negative literals, and a type's lowest value is too large to negate,
/// so a negative value is written as a subtraction.
fn integer(value: i128, cast: &str, suffix: &str) -> String {
    match (value, cast) {
        (0.., "") => format!("{value}{suffix}"),
        (_, "") => format!("(-{}{suffix} - 1)", -value - 1),
        _ => format!("({cast} {value})"),
    }
}

/// Writes a float. `text` is Rust's debug form, which always has a decimal point or an exponent.
fn float(text: String, suffix: &str) -> String {
    match text.as_str() {
        "NaN" => "NAN".to_owned(),
        "inf" | "-inf" => text.replace("inf", "INFINITY"),
        _ => text + suffix,
    }
}

#[cfg(test)]
mod tests {
    use super::Sealed;

    #[test]
    fn a_typed_integer_keeps_its_type() {
        let typed = [1u64.typed_in_c(), i32::MIN.typed_in_c(), (-2i8).typed_in_c(), 7.typed_in_c()];
        assert_eq!(typed, ["1UL", "(-2147483647 - 1)", "((char) -2)", "7"]);
    }

    #[test]
    fn a_float_stays_a_float() {
        let floats = [2.0, -1e20, f32::NEG_INFINITY, f32::NAN].map(|number| number.in_c());
        assert_eq!(floats, ["2.0f", "-1e20f", "-INFINITY", "NAN"]);
        assert_eq!([2f64.in_c(), 2u8.in_c(), true.in_c()], ["2.0", "2", "1"]);
    }
}
