//! Many processes on one program cache, which is too small for them all.

use std::env;
use std::process::{Command, Stdio};

use cl_safe::{Buffer, ProgramCache, Queue};

const FOLDER: &str = "CL_TEST_CACHE";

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
    let mut child = Command::new(env::current_exe().unwrap());
    child.env(FOLDER, folder.path()).env("OPENCL_LIBRARY", cl_tests::mock_library());
    let children =
        [(); 8].map(|()| child.env_remove("CL_DEVICE").stdout(Stdio::piped()).spawn().unwrap());
    for output in children.map(|child| child.wait_with_output().unwrap()) {
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    }
    let sizes = folder.path().read_dir().unwrap().map(|it| it.unwrap().metadata().unwrap().len());
    assert!((1..=1000).contains(&sizes.sum::<u64>()));
    Ok(())
}
