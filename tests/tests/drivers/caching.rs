//! The program cache with a real compiler. The mock's suite has its failures.

use std::fs;

use cl_safe::*;

use crate::{SOURCE, assert_refused, assert_saxpy, lone_queue, value_set_by};

#[test]
fn a_cached_program_computes_and_has_its_signatures_checked() -> Result<()> {
    let (folder, queue) = (tempfile::tempdir().unwrap(), lone_queue());
    let cache = ProgramCache::new(folder.path().join("a caché"));
    cache.build(lone_queue().context(), SOURCE, "")?;
    let program = cache.build(queue.context(), SOURCE, "")?;
    assert_eq!(cache.hits(), 1);
    assert_saxpy(&queue, &mut program.kernel("saxpy")?);
    let wrong = program.kernel::<(i32, &Buffer<f32>, &mut Buffer<f32>)>("saxpy");
    assert_refused(wrong, "argument 0 of `saxpy` is `float a`, but `i32` was given");
    Ok(())
}

#[test]
fn a_change_to_a_file_that_is_included_through_another_is_built() -> Result<()> {
    let (folder, queue) = (tempfile::tempdir().unwrap(), lone_queue());
    let write = |name, text: &str| fs::write(folder.path().join(name), text).unwrap();
    write("main.cl", "#include \"outer.h\"\nkernel void set(global uint *to) { *to = VALUE; }");
    write("outer.h", "#include \"inner.h\"\n");
    let cache = ProgramCache::new(folder.path());
    for (value, hits) in [(1, 0), (1, 1), (2, 1), (1, 2)] {
        write("inner.h", &format!("#define VALUE {value}\n"));
        let program = cache.build_file(queue.context(), folder.path().join("main.cl"), "")?;
        assert_eq!((value_set_by(&program)?, cache.hits()), (value, hits));
    }
    Ok(())
}
