//! `cl-gen kernels`. What it writes is compiled and run in `tests/kernels`.

mod constants;
mod errors;
mod files;
mod items;
mod read_only;
mod variants;

use crate::fixture::{Fixture, Run};

const KERNEL: &str = "kernel void fill(global int *to) { *to = 1; }\n";

/// A fixture with `source` in `k.cl`.
fn with_source(source: &str) -> Fixture {
    let fixture = Fixture::new();
    fixture.write("k.cl", source);
    fixture
}

/// Runs the command on `k.cl` and `k.rs`, with more options.
fn generate(fixture: &Fixture, options: &str) -> Run {
    fixture.run(format!("kernels k.cl --out k.rs {options}").trim_end())
}

/// What the command prints for `source`, and the code with single spaces for white space.
#[track_caller]
fn bindings(source: &str, options: &str) -> (Run, String) {
    let fixture = with_source(source);
    let run = generate(&fixture, options);
    run.assert(0, &["Wrote k.rs"]);
    (run, fixture.read("k.rs").split_whitespace().collect::<Vec<_>>().join(" "))
}

#[track_caller]
fn assert_lacks(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(!text.contains(part), "{part:?} is in:\n{text:.6000}");
    }
}
