//! Mistakes that only the driver can find. Oclgrind reports each, so they run apart from its checks.

mod type_check;

use std::fs;

use cl_safe::{Arg, BuildOptions, Context, Dynamic, ErrorKind, Result, Status, WorkSize};
use cl_tests::Driver;

use crate::{PROGRAM, assert_refused, queue, saxpy};

const BROKEN: &str = "kernel void broken() {\r\n\r\n    undeclared_name;\r\n}";

#[test]
fn a_failed_build_shows_the_log_with_the_users_line_numbers() {
    let (context, options) = (PROGRAM.context(), BuildOptions::new().define("A", 1).define("B", 2));
    let folder = tempfile::TempDir::with_prefix("noyaux cassés ").unwrap();
    let file = folder.path().join("mon noyau.cl");
    fs::write(&file, format!("\u{feff}{BROKEN}")).unwrap();
    for (built, place) in [
        (context.build(BROKEN).map(drop), ":3:"),
        (context.compile(BROKEN, &[], &options).map(drop), ":3:"),
        (context.build_file(&file, &options).map(drop), "mon noyau.cl:3:"),
    ] {
        assert!(matches!(built.as_ref().unwrap_err().kind(), ErrorKind::Build { .. }));
        for part in [&context.devices()[0].to_string(), "undeclared_name", place] {
            assert_refused(built.clone(), part);
        }
    }
}

#[test]
fn a_function_that_is_defined_twice_fails_the_link() -> Result<()> {
    // Oclgrind's linker ends the process instead, and Rusticl's takes one of the two.
    if matches!(Driver::under_test(), Driver::Oclgrind | Driver::Rusticl) {
        return Ok(());
    }
    let part = |n| {
        PROGRAM.context().compile(&format!("int twin(void) {{ return {n}; }} kernel void k{n}(global int *to) {{ *to = twin(); }}"), &[], "")
    };
    let error = PROGRAM.context().link(&[&part(1)?, &part(2)?], "").unwrap_err();
    assert!(error.status().is_some(), "{error}");
    Ok(())
}

#[test]
fn a_wrong_name_lists_the_kernels_and_the_drivers_message_reaches_the_closure() -> Result<()> {
    let (sender, messages) = std::sync::mpsc::channel();
    let builder = Context::builder().notify(move |message| _ = sender.send(message.to_owned()));
    let program = builder.build(&[cl_tests::device()])?.build("kernel void k() {}")?;
    assert_refused(program.kernel::<()>("absent"), "the program has no kernel `absent`; it has k");
    // The closure runs on another thread. Once the context is gone, its channel ends.
    drop(program);
    // The other drivers have nothing to say of this.
    let expected = usize::from(Driver::under_test() == Driver::Oclgrind);
    assert_eq!(messages.iter().filter(|message| message.contains("absent")).count(), expected);
    Ok(())
}

#[test]
fn a_work_group_that_does_not_divide_the_range_shows_both_sizes() -> Result<()> {
    let (queue, range) = (queue(), WorkSize::new([10]).local([3]));
    let (x, mut y) = (queue.zeros(10)?, queue.zeros(10)?);
    // SAFETY: the buffers hold 10.
    let launched = unsafe { saxpy().launch(&queue, range, (1.0, &x, &mut y)) };
    assert_eq!(launched.as_ref().unwrap_err().status(), Some(Status::INVALID_WORK_GROUP_SIZE));
    assert_refused(launched, "`saxpy` over [10] in work-groups of [3]: the work-group must divide");
    Ok(())
}

#[test]
fn a_work_group_that_is_too_large_shows_the_limit() -> Result<()> {
    let (queue, most) = (queue(), cl_tests::device().max_work_group_size()?);
    let (x, mut y) = (queue.zeros(2 * most)?, queue.zeros(2 * most)?);
    let range = WorkSize::new([2 * most]).local([2 * most]);
    // SAFETY: both buffers have an element for each work item.
    let launched = unsafe { saxpy().launch(&queue, range, (1.0, &x, &mut y)) };
    assert_refused(launched, &format!("has at most {most} work items, not {}", 2 * most));
    Ok(())
}

#[test]
fn a_failed_link_shows_its_log() -> Result<()> {
    let source = "int helper(int); kernel void k(global int *to) { *to = helper(1); }";
    let linked = PROGRAM.context().link(&[&PROGRAM.context().compile(source, &[], "")?], "");
    match (linked, Driver::under_test()) {
        // It finds out when the kernel is made.
        (Ok(program), Driver::Oclgrind) => assert!(program.kernel::<Dynamic>("k").is_err()),
        // It gives no program, and so no log.
        (linked, Driver::Nvidia) => assert!(linked.is_err_and(|error| error.status().is_some())),
        (linked, _) => assert_refused(linked, "helper"),
    }
    Ok(())
}

#[test]
fn a_vendors_option_with_an_operand_is_the_drivers_to_judge() {
    let built = PROGRAM.context().build_with("kernel void k(int n) {}", "-cl-nv-maxrregcount 32");
    let is_ours = built.is_err_and(|error| error.status().is_none());
    assert_eq!(is_ours, matches!(Driver::under_test(), Driver::Oclgrind | Driver::Rusticl));
}

#[test]
fn bytes_of_the_wrong_size_name_their_argument() -> Result<()> {
    let (queue, mut fold) = (queue(), PROGRAM.kernel::<Dynamic>("fold")?);
    let mut x = queue.zeros::<u32>(1)?;
    // SAFETY: the driver refuses the size.
    let launched = unsafe { fold.launch(&queue, 1, &[(&mut x).into(), Arg::bytes(&[0; 2])]) };
    assert_refused(launched, "CL_INVALID_ARG_SIZE for argument 1 of `fold`");
    Ok(())
}

#[test]
fn a_time_from_a_plain_queue_says_how_to_get_one() -> Result<()> {
    let queue = queue();
    let duration = queue.fill(&mut queue.zeros(4)?, 1u8)?.duration();
    // These two give times for every command.
    if !matches!(Driver::under_test(), Driver::Oclgrind | Driver::Rusticl) {
        assert_refused(duration, "`QueueOptions::profiling`");
    }
    Ok(())
}
