//! The command as a shell uses it.

use std::process::Command;
use std::{fs, io};

use crate::fixture::Fixture;

#[test]
fn help_has_examples_variables_and_exit_statuses() {
    let fixture = Fixture::new();
    fixture.run("--help").assert(0, &["Examples:", "CL_HEADERS_CACHE", "Exit status:"]);
    fixture.run("upgrade --help").assert(0, &["--dry-run", "--config <FILE>"]);
}

#[test]
fn a_closed_pipe_ends_it_quietly_and_a_full_disk_is_an_error() {
    let fixture = Fixture::new();
    let command = |arguments: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_cl-gen"));
        command.current_dir(fixture.path("")).args(arguments.split(' '));
        command
    };
    for arguments in ["--help", "diff headers headers"] {
        let closed = io::pipe().unwrap().1;
        let output = command(arguments).stdout(closed).output().unwrap();
        assert_eq!((output.status.code(), &*output.stderr), (Some(0), &b""[..]), "{arguments}");
    }
    let full = fs::File::options().write(true).open("/dev/full").unwrap();
    let output = command("diff headers headers").stdout(full).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(output.stderr.starts_with(b"cl-gen: could not write the report"));
}
