//! Collects what Rust has, and writes the C program that says what the headers have.

use std::collections::BTreeSet;
use std::fmt::Write;

/// A call of a C function that prints one line, and the line that Rust expects of it.
#[derive(Default)]
pub(crate) struct Facts {
    pub(crate) checks: Vec<(String, String)>,
    pub(crate) names: BTreeSet<&'static str>,
}

/// The value of a constant.
pub(crate) trait Value {
    fn check(self, name: &str) -> (String, String);
}

macro_rules! integers {
    ($($integer:ty)*) => {$(
        impl Value for $integer {
            fn check(self, name: &str) -> (String, String) {
                // C's own type can be signed where the type that the constant is used as is not.
                let bits = if <$integer>::MIN == 0 { Self::BITS } else { 64 };
                (format!("integer({name}, {bits})"), (self as u64).to_string())
            }
        }
    )*};
}

integers!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize);

impl Value for f32 {
    fn check(self, name: &str) -> (String, String) {
        (format!("real({name}, sizeof({name}))"), real(self.into(), 4))
    }
}

impl Value for f64 {
    fn check(self, name: &str) -> (String, String) {
        (format!("real({name}, sizeof({name}))"), real(self, 8))
    }
}

fn real(value: f64, size: usize) -> String {
    format!("{} {size}", if value.is_nan() { 1 } else { value.to_bits() })
}

impl Value for &str {
    fn check(self, name: &str) -> (String, String) {
        (format!("printf(\"%s\\n\", {name})"), self.to_owned())
    }
}

impl Facts {
    pub(crate) fn constant(&mut self, name: &'static str, value: impl Value) {
        self.names.insert(name);
        self.checks.push(value.check(name));
    }

    pub(crate) fn layout<T>(&mut self, name: &'static str) {
        self.names.insert(name);
        self.number(format!("sizeof({name})"), size_of::<T>());
        self.number(format!("_Alignof({name})"), align_of::<T>());
    }

    pub(crate) fn sign(&mut self, name: &str, is_signed: bool) {
        self.number(format!("({name})-1 < 0"), is_signed.into());
    }

    pub(crate) fn offset(&mut self, name: &str, field: &str, offset: usize) {
        self.number(format!("__builtin_offsetof({name}, {field})"), offset);
    }

    pub(crate) fn function(&mut self, name: &'static str, pointer_type: &str) {
        self.names.insert(name);
        self.number(
            format!("__builtin_types_compatible_p(__typeof__(&{name}), {pointer_type})"),
            1,
        );
    }

    fn number(&mut self, expression: String, value: usize) {
        self.checks.push((format!("integer({expression}, 64)"), value.to_string()));
    }

    pub(crate) fn program(&self) -> String {
        let mut program = include_str!("prelude.c").to_owned() + "int main(void) {\n";
        self.checks.iter().for_each(|(call, _)| writeln!(program, "    {call};").unwrap());
        program + "}\n"
    }
}
