//! The bindings against a C compiler's reading of the same headers.

mod facts;
#[rustfmt::skip]
mod generated;

use std::fs;
use std::process::Command;

use facts::Facts;
use tempfile::TempDir;

macro_rules! constants {
    ($facts:ident; $($name:ident)*) => { $($facts.constant(stringify!($name), $name);)* };
}
use constants;

fn facts() -> Facts {
    let mut facts = Facts::default();
    generated::constants::add(&mut facts);
    generated::types::add(&mut facts);
    generated::functions::add(&mut facts);
    facts
}

/// Runs the system's C compiler, not the libclang that the generator uses, beside the headers.
fn compile(source: &str, arguments: &[&str]) -> (TempDir, String) {
    let folder = TempDir::new().unwrap();
    cl_gen::stage_pinned_headers(folder.path()).unwrap();
    fs::write(folder.path().join("abi.c"), source).unwrap();
    let mut compiler = Command::new("cc");
    let output = compiler
        .current_dir(&folder)
        .args(["-w", "-I.", "abi.c"])
        .args(arguments)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    (folder, String::from_utf8(output.stdout).unwrap())
}

#[test]
fn every_size_alignment_offset_value_and_signature_is_what_c_has() {
    let facts = facts();
    let (folder, _) = compile(&facts.program(), &["-o", "abi"]);
    let printed =
        String::from_utf8(Command::new(folder.path().join("abi")).output().unwrap().stdout)
            .unwrap();
    assert_eq!(printed.lines().count(), facts.checks.len());
    let differing = facts.checks.iter().zip(printed.lines()).filter(|((_, rust), c)| rust != c);
    let differences: Vec<_> =
        differing.map(|((what, rust), c)| format!("{what}: Rust {rust}, C {c}")).collect();
    assert!(differences.is_empty(), "{differences:#?}");
}

#[test]
fn every_constant_and_function_that_c_sees_is_in_the_bindings() {
    let facts = facts();
    let (_, macros) = compile("#include <all.h>", &["-E", "-dM"]);
    let with_values =
        macros.lines().filter_map(|line| line.strip_prefix("#define ")?.trim().split_once(' '));
    let for_the_compiler =
        ["CL_API_", "CL_CALLBACK", "CL_HAS_", "CL_TARGET_", "CL_PROGRAM_STRING_DEBUG_INFO"];
    let constants = with_values.map(|(name, _)| name).filter(|name| {
        let is_version =
            name.strip_prefix("CL_VERSION_").is_some_and(|rest| rest.starts_with(char::is_numeric));
        name.starts_with("CL_")
            && !name.contains('(')
            && !is_version
            && !for_the_compiler.iter().any(|prefix| name.starts_with(prefix))
    });

    let (_, code) = compile("#include <all.h>", &["-E", "-P"]);
    let prototypes =
        code.split(';').filter_map(|statement| statement.trim().strip_prefix("extern "));
    let functions: Vec<_> = prototypes
        .filter_map(|text| {
            text.split(|c: char| !c.is_alphanumeric() && c != '_')
                .find(|word| word.starts_with("cl") && !word.starts_with("cl_"))
        })
        .collect();
    assert!(functions.len() >= 115 + 137);

    let missing: Vec<_> =
        constants.chain(functions).filter(|name| !facts.names.contains(name)).collect();
    assert_eq!(missing, [""; 0]);
}
