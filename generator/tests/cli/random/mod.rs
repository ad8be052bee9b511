//! Random headers and kernel files give Rust whose values, sizes and offsets are those of a C
//! compiler, on 32-bit and 64-bit targets. `CL_TEST_SEEDS=0..100` tries more.

mod in_c;
mod in_rust;
mod source;

use std::env;

use crate::fixture::{Fixture, Run, files};
use crate::vendor::{generate, with_header};
use in_rust::Target;
use source::Source;

/// Rust's name for each target, and clang's.
const HOSTS: [(&str, &str); 8] = [
    ("x86_64-unknown-linux-gnu", "x86_64-linux-gnu"),
    ("i686-unknown-linux-gnu", "i686-linux-gnu"),
    ("aarch64-unknown-linux-gnu", "aarch64-linux-gnu"),
    ("armv7-unknown-linux-gnueabihf", "armv7-linux-gnueabihf"),
    ("riscv64gc-unknown-linux-gnu", "riscv64-linux-gnu"),
    ("x86_64-pc-windows-msvc", "x86_64-pc-windows-msvc"),
    ("i686-pc-windows-msvc", "i686-pc-windows-msvc"),
    ("aarch64-apple-darwin", "arm64-apple-darwin"),
];

/// What a C library and an OpenCL compiler would declare.
const FOR_HOSTS: &str =
    "#define IS_DEVICE 0\n#define LONG_MAX __LONG_MAX__\n#define UINTPTR_MAX __UINTPTR_MAX__";
const FOR_DEVICES: &str = "#define IS_DEVICE 1
    typedef float float3 __attribute__((ext_vector_type(3)));
    typedef short short2 __attribute__((ext_vector_type(2)));";

fn seeds() -> std::ops::Range<u64> {
    let range = env::var("CL_TEST_SEEDS").unwrap_or("0..2".to_owned());
    let (first, end) = range.split_once("..").unwrap();
    first.parse().unwrap()..end.parse().unwrap()
}

/// Has clang confirm, under `options`, all that `code` has on `target`. Most of the source has to be
/// there, and the `run` has to name the rest.
#[track_caller]
fn assert_agrees(
    source: &Source,
    (run, code): (&Run, &str),
    target: &Target,
    prelude: &str,
    options: &[&str],
) {
    let facts = target.facts(code);
    let missing: Vec<_> = source.names.iter().filter(|name| !facts.contains_key(*name)).collect();
    let named: Vec<_> = cl_scanner::words(&run.text).collect();
    assert!(missing.iter().all(|name| named.contains(&name.as_str())), "{missing:?}\n{}", run.text);
    assert!(missing.len() * 3 < source.names.len() * 2, "{missing:?}\n{}", source.text);
    let own =
        facts.iter().filter(|(name, _)| source.names.contains(name)).flat_map(|(_, facts)| facts);
    let assertions = own.map(|fact| {
        format!("_Static_assert(__builtin_constant_p({fact}) ? {fact} : 0, \"{fact}\");\n")
    });
    let text = format!(
        "typedef __SIZE_TYPE__ size_t;\n{prelude}\n{}{}",
        source.text,
        String::from_iter(assertions)
    );
    assert_eq!(in_c::errors(&text, options), [""; 0], "{options:?}\n{}", source.text);
}

#[test]
fn a_random_header_gives_what_each_targets_compiler_has() {
    let targets =
        HOSTS.map(|(in_rust, in_clang)| (Target::new(in_rust), format!("--target={in_clang}")));
    for seed in seeds() {
        let source = Source::header(seed);
        let fixture = with_header(&format!("#include <limits.h>\n{}", source.text));
        let run = generate(&fixture, "");
        run.assert(0, &[]);
        let parts =
            ["types", "constants"].map(|part| files(&fixture.path("out/src/generated").join(part)));
        let lines = parts.iter().flat_map(|files| files.values()).flat_map(|text| text.lines());
        let code: String =
            lines.filter(|line| !line.starts_with("//!")).flat_map(|line| [line, "\n"]).collect();
        for (target, option) in &targets {
            assert_agrees(&source, (&run, &code), target, FOR_HOSTS, &["-xc", option]);
        }
    }
}

#[test]
fn a_random_kernel_file_gives_what_each_devices_compiler_has() {
    let hosts = [HOSTS[0], HOSTS[1]].map(|(in_rust, _)| Target::new(in_rust));
    for seed in seeds() {
        let (source, fixture) = (Source::kernels(seed), Fixture::new());
        fixture.write("k.cl", &source.text);
        let run = fixture.run("kernels k.cl --out k.rs");
        run.assert(0, &[]);
        // Only the build finds what differs if two things change at once, so it has to be told of all.
        let code = fixture.read("k.rs");
        for name in hosts[0].facts(&code).keys().filter(|name| source.names.contains(name)) {
            let entries = [format!("(\"{name}\", cl::Number::"), format!(">(\"{name}\")")];
            assert!(entries.iter().any(|entry| code.contains(entry)), "{name}");
        }
        for change in ["-w", "--target=spir", "-D__OPENCL_VERSION__=300", "-Ucl_khr_fp16"] {
            let usual = ["-xcl", "-cl-std=CL1.2", "-cl-no-stdinc", "--target=spir64"];
            let options = [&usual[..], &["-D__OPENCL_VERSION__=120", change]].concat();
            for host in &hosts {
                assert_agrees(&source, (&run, &code), host, FOR_DEVICES, &options);
            }
        }
    }
}
