//! Rust's values as OpenCL C writes them.

/// What [`BuildOptions::define`](crate::BuildOptions::define) takes: a number, a `bool`, or text.
///
/// An `f32` of 2 is `2.0f`, so that `1 / N` stays a fraction.
pub trait MacroValue: Sealed {}

pub trait Sealed {
    fn in_c(&self) -> String;
}

macro_rules! values {
    ($($($ty:ty)|*: |$it:ident| $text:expr;)*) => {$($(
        impl MacroValue for $ty {}

        impl Sealed for $ty {
            fn in_c(&self) -> String {
                let $it = self;
                $text
            }
        }
    )*)*};
}

values! {
    i8 | i16 | i32 | i64 | isize | u8 | u16 | u32 | u64 | usize | str | String: |it| it.to_string();
    bool: |it| u8::from(*it).to_string();
    f32: |it| float(format!("{it:?}"), "f");
    f64: |it| float(format!("{it:?}"), "");
}

impl<T: MacroValue + ?Sized> MacroValue for &T {}

impl<T: MacroValue + ?Sized> Sealed for &T {
    fn in_c(&self) -> String {
        T::in_c(self)
    }
}

/// `text` is Rust's debug form, which always has a point or an exponent.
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
    fn a_float_stays_a_float() {
        let floats = [2.0, -1e20, f32::NEG_INFINITY, f32::NAN].map(|it| it.in_c());
        assert_eq!(floats, ["2.0f", "-1e20f", "-INFINITY", "NAN"]);
        assert_eq!([2f64.in_c(), 2u8.in_c(), true.in_c()], ["2.0", "2", "1"]);
    }
}
