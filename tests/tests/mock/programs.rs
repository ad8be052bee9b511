//! Logs and binaries.

use cl_safe::raw::CL_PROGRAM_BUILD_LOG;
use cl_safe::*;
use cl_tests::mock::{self, Answer, Object, Quirk};

use crate::support::{ADD, assert_fails, pair_with};

/// Builds a mistake for two devices, of which the second has this `log`.
#[track_caller]
fn assert_shows(log: impl Into<Answer>, text: &str) {
    mock::run_on(pair_with(Object::card("Second").with(CL_PROGRAM_BUILD_LOG, log)), |queue, _| {
        assert_fails(
            queue.context().build("#error one"),
            &format!("on First:\n1: error: one\n{text}"),
        );
        Ok(())
    });
}

#[test]
fn a_log_goes_on_past_its_nuls() {
    mock::run_on(
        Object::card("Card").with(CL_PROGRAM_BUILD_LOG, "one\0\0two\0three").on_platform(),
        |queue, _| {
            let text = queue.context().build("#error").unwrap_err().to_string();
            assert!(
                ["one", "two", "three"].iter().all(|word| text.contains(word))
                    && !text.contains('\0'),
                "{text}"
            );
            Ok(())
        },
    );
}

#[test]
fn a_long_log_is_whole_and_a_missing_one_hides_no_other() {
    let long = "a line\n".repeat(2000) + "the end";
    assert_shows(&*long, &format!("on Second:\n{long}"));
    assert_shows("", "Second left no log");
    assert_shows(Vec::new(), "Second left no log");
    let refused = Answer::quirky("", Quirk::Fails(Status::OUT_OF_HOST_MEMORY));
    assert_shows(refused, "on Second:\nclGetProgramBuildInfo failed");
}

#[test]
fn definitions_leave_the_line_numbers_as_they_are() {
    mock::run(|queue, _| {
        let options = BuildOptions::new().define("A", 1).define("B", 2);
        assert_fails(queue.context().build_with("\n\n#error here", options), "\n3: error: here");
        Ok(())
    });
}

#[test]
fn a_compile_or_link_that_fails_shows_its_log_and_releases_its_program() {
    mock::run(|queue, _| {
        let context = queue.context();
        assert_fails(
            context.compile("#include \"a.h\"", &[("a.h", "#error inside")], ""),
            "inside",
        );
        assert_fails(
            context.link(&[&context.compile("extern int x;", &[], "")?], ""),
            "undefined: int x",
        );
        Ok(())
    });
}

#[test]
fn each_device_has_a_binary_of_its_own() {
    mock::run_on(pair_with(Object::card("The second")), |queue, driver| {
        let context = queue.context();
        let binaries = context.build(ADD)?.binaries()?;
        assert_eq!(
            binaries,
            ["First", "The second"].map(|name| format!("{name}\0{ADD}").into_bytes())
        );
        // SAFETY: the mock checks binaries.
        let build = |binaries: &[&[u8]]| unsafe { context.build_binaries(binaries, "") };
        assert_eq!(build(&[&binaries[0], &binaries[1]])?.kernel_names()?, "add");
        assert_fails(build(&[&binaries[1], &binaries[0]]), "build from source again");
        assert_fails(build(&[&binaries[0]]), "2 devices needs a binary");
        assert_fails(build(&[&binaries[0], &[]]), "none may be empty");
        assert_eq!(driver.count("clCreateProgramWithBinary"), 2);
        Ok(())
    });
}

#[test]
fn a_constant_that_a_module_lacks_is_named() {
    mock::run(|queue, _| {
        let module = mock::spirv("SpecId 1");
        // SAFETY: the module is the mock's own.
        let build = |id| unsafe {
            queue.context().build_spirv(&Spirv::new(&module).constant(id, 7u32), "")
        };
        assert_fails(build(2), "the constant 2, of 4 bytes");
        build(1).map(drop)
    });
}
