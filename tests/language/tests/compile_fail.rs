//! Races that the compiler refuses, and where it points for what a kernel cannot have.

#[test]
fn mistakes_do_not_compile() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
