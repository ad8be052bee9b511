//! The program cache in processes of its own: many at once, and with a driver's variables set.

use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::{env, fs};

use cl_safe::{Buffer, ProgramCache, Queue};

const FOLDER: &str = "CL_TEST_CACHE";

/// Runs the test of this name again, on the mock, with `FOLDER` set.
fn child(test: &str, folder: &Path) -> Command {
    let mut child = Command::new(env::current_exe().unwrap());
    child.arg(test).env(FOLDER, folder).env("OPENCL_LIBRARY", cl_tests::mock_library());
    child.env_remove("CL_DEVICE").stdout(Stdio::piped());
    child
}

fn assert_passes(child: Child) {
    let output = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    assert!(output.contains("ok. 1 passed"), "{output}");
}

#[test]
fn a_change_in_a_folder_that_only_a_variable_names_is_built() -> cl_safe::Result<()> {
    let Some(folder) = env::var_os(FOLDER) else {
        let folder = tempfile::tempdir().unwrap();
        let mut child = child("a_change_in", folder.path());
        child.env("POCL_EXTRA_BUILD_FLAGS", format!("-I \"{}\"", folder.path().display()));
        assert_passes(child.spawn().unwrap());
        return Ok(());
    };
    let (queue, cache) = (Queue::best()?, ProgramCache::new(&folder));
    for (content, hits) in [("1", 0), ("2", 0), ("2", 1)] {
        fs::write(Path::new(&folder).join("a.h"), content).unwrap();
        cache.build(queue.context(), "#include <a.h>\nkernel void k(uint n) {}", "")?;
        assert_eq!(cache.hits(), hits);
    }
    Ok(())
}

#[test]
fn each_of_many_processes_gets_the_program_that_it_asked_for() -> cl_safe::Result<()> {
    if let Some(folder) = env::var_os(FOLDER) {
        let (queue, cache) = (Queue::best()?, ProgramCache::new(folder).limit(1000));
        for number in (0..200).map(|round| round / 2 % 10) {
            let (name, context) = (format!("add{number}"), queue.context());
            let source = format!("kernel void {name}(global uint *to, uint n) {{}}");
            cache.build(context, &source, "")?.kernel::<(&mut Buffer<u32>, u32)>(&name)?;
        }
        assert!(cache.hits() > 0);
        return Ok(());
    }
    let folder = tempfile::tempdir().unwrap();
    let mut child = child("each_of_many", folder.path());
    [(); 8].map(|()| child.spawn().unwrap()).into_iter().for_each(assert_passes);
    let sizes =
        folder.path().read_dir().unwrap().map(|entry| entry.unwrap().metadata().unwrap().len());
    assert!((1..=1000).contains(&sizes.sum::<u64>()));
    Ok(())
}
