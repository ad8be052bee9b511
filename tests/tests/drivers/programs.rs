//! Programs from source, files, parts, binaries, SPIR-V and the device itself.

use cl_safe::Dynamic;
use std::fs;

use cl_safe::{Buffer, BuildOptions, Context, ErrorKind, Result, Spirv};
use tempfile::TempDir;

use crate::features::{Absent, Outcome};
use crate::{PROGRAM, assert_refused, lone_queue, queue, value_set_by};

const SET: &str = "kernel void set(global uint *to) { *to = VALUE; }";

fn context() -> &'static Context {
    PROGRAM.context()
}

#[test]
fn bad_options_and_source_are_refused_before_the_driver_sees_them() {
    let options = BuildOptions::new;
    for (options, cause) in [
        ("-I /a b".into(), "\"b\" is not an option"),
        ("-w -".into(), "\"-\" is not an option"),
        ("-DA -I".into(), "-I has nothing"),
        ("-I\"a".into(), "not closed"),
        (options().define("2x", 1), "cannot name a macro"),
        (options().define("A", "1\n#error"), "runs past its line"),
        (options().include("a\"b"), "cannot be given the folder"),
    ] {
        assert_refused(context().build_with(SET, options), cause);
    }
    assert_refused(context().build("kernel\0"), "NUL at byte 6");
    assert_refused(context().compile(SET, &[("../a.h", "")], ""), "without `..`");
    assert_refused(context().link(&[], ""), "nothing to link");
}

#[test]
fn source_saved_on_windows_builds_with_typed_and_raw_options() -> Result<()> {
    let source = "\u{feff}kernel void set(global WORD *to) {\r\n    *to = A + \\\r\n B;\r\n}\r\n";
    let options = BuildOptions::new().define("WORD", "unsigned int").define("A", "4 * 10");
    let options = options.fast_relaxed_math().mad_enable().no_warnings().raw(" -D B=2 ");
    assert_eq!(value_set_by(&context().build_with(source, options)?)?, 42);
    Ok(())
}

#[test]
fn files_saved_on_windows_include_from_folders_with_spaces_and_accents() -> Result<()> {
    let [beside, elsewhere] =
        ["noyaux d'été ", "en-têtes "].map(|prefix| TempDir::with_prefix(prefix).unwrap());
    let main = beside.path().join("mon noyau é.cl");
    let source = format!("#include \"near.h\"\r\n#include \"far.h\"\r\n{SET}");
    for (path, text) in [
        (main.clone(), source.as_str()),
        (beside.path().join("near.h"), "#define NEAR 40"),
        (elsewhere.path().join("far.h"), "#define VALUE (NEAR + 3)"),
    ] {
        fs::write(path, format!("\u{feff}// é\r\n{text}\r\n")).unwrap();
    }
    let options = BuildOptions::new().include(elsewhere.path());
    assert_eq!(value_set_by(&context().build_file(&main, options)?)?, 43);

    assert_refused(context().build_file(beside.path().join("absent.cl"), ""), "absent.cl");
    fs::write(&main, b"\xff\xfek\0e\0").unwrap();
    assert_refused(context().build_file(&main, ""), "save it as UTF-8");
    Ok(())
}

#[test]
fn parts_with_embedded_headers_link_through_a_library() -> Result<()> {
    let headers = [("twice.h", "\u{feff}uint twice(uint n);\r\n"), ("sub/n.h", "#define N 22")];
    let main = format!("#include \"twice.h\"\n#include \"sub/n.h\"\n{SET}");
    let main =
        context().compile(&main, &headers, BuildOptions::new().define("VALUE", "twice(N)"))?;
    let helper = context().compile("uint twice(uint n) { return 2 * n; }", &[], "")?;
    let program = context().link(&[&main, &context().link_library(&[&helper])?], "")?;
    assert_eq!(value_set_by(&program)?, 44);
    let error = lone_queue().context().link(&[&main], "").unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::OtherContext { .. }), "{error}");
    Ok(())
}

#[test]
fn binaries_build_in_another_context() -> Result<()> {
    let binaries = context().build_with(SET, "-DVALUE=45")?.binaries()?;
    let other = lone_queue().context().clone();
    // SAFETY: this driver has just made the binaries, and a list of the wrong length is refused.
    unsafe {
        assert_eq!(value_set_by(&other.build_binaries(&binaries, "")?)?, 45);
        assert_refused(other.build_binaries(&binaries[1..], ""), "needs a binary");
    }
    Ok(())
}

/// A kernel `set` that writes the constant of `SpecId` 7, which is 5 by default.
fn module() -> Vec<u8> {
    let [set, constant, uint, void, pointer, signature, to, entry, bound] =
        [1, 2, 3, 4, 5, 6, 7, 8, 9];
    let instructions: [(u32, &[u32]); 16] = [
        (17, &[4]),                                     // OpCapability Addresses
        (17, &[6]),                                     // OpCapability Kernel
        (14, &[2, 2]),                                  // OpMemoryModel Physical64 OpenCL
        (15, &[6, set, u32::from_le_bytes(*b"set\0")]), // OpEntryPoint Kernel
        (71, &[constant, 1, 7]),                        // OpDecorate SpecId
        (21, &[uint, 32, 0]),                           // OpTypeInt
        (19, &[void]),                                  // OpTypeVoid
        (32, &[pointer, 5, uint]),                      // OpTypePointer CrossWorkgroup
        (33, &[signature, void, pointer]),              // OpTypeFunction
        (50, &[uint, constant, 5]),                     // OpSpecConstant
        (54, &[void, set, 0, signature]),               // OpFunction
        (55, &[pointer, to]),                           // OpFunctionParameter
        (248, &[entry]),                                // OpLabel
        (62, &[to, constant]),                          // OpStore
        (253, &[]),                                     // OpReturn
        (56, &[]),                                      // OpFunctionEnd
    ];
    let mut words = vec![0x0723_0203, 0x0001_0000, 0, bound, 0];
    for (code, operands) in instructions {
        words.push((operands.len() as u32 + 1) << 16 | code);
        words.extend(operands);
    }
    bytemuck::cast_slice(&words).to_vec()
}

pub(crate) fn spirv_takes_constants() -> Result<()> {
    let module = module();
    // SAFETY: the module is valid, or is refused before the driver sees it.
    let build = |spirv: Spirv<'_>| unsafe { context().build_spirv(&spirv, "") };
    assert_refused(build(Spirv::new(&module[..module.len() - 1])), "cut short");
    assert_refused(build(Spirv::new(SET.as_bytes())), "not SPIR-V");
    assert_eq!(value_set_by(&build(Spirv::new(&module))?)?, 5);
    assert_eq!(value_set_by(&build(Spirv::new(&module).constant(7, 46u32))?)?, 46);
    assert_refused(build(Spirv::new(&module).constant(8, 1u32)), "the constant 8");
    Ok(())
}

pub(crate) fn a_built_in_kernel_adds() -> Outcome {
    assert!(context().built_in(&["pocl.add"]).unwrap_err().is_unsupported());
    let program = context().built_in(&["pocl.add.i8"]);
    if program.as_ref().is_err_and(|error| matches!(error.kind(), ErrorKind::Build { .. })) {
        // Debian's and conda-forge's packages of PoCL leave out the source of these kernels.
        return Err(Absent::Seen("listed, but the driver cannot build it"));
    }
    let (queue, program) = (queue(), program?);
    let mut add = program.kernel::<(&Buffer<i8>, &Buffer<i8>, &mut Buffer<i8>)>("pocl.add.i8")?;
    let (a, b, mut sum) = (queue.upload(&[1, 2])?, queue.upload(&[10, -20])?, queue.zeros(2)?);
    // SAFETY: each work item touches its own element of each.
    unsafe { add.launch(&queue, 2, (&a, &b, &mut sum))? };
    assert_eq!(queue.download(&sum)?, [11, -18]);
    Ok(())
}

#[test]
fn programs_run_and_build_after_the_compiler_is_unloaded() -> Result<()> {
    let before = context().build_with(SET, "-DVALUE=47")?;
    context().platform().unload_compiler()?;
    assert_eq!(value_set_by(&before)?, 47);
    assert_eq!(value_set_by(&context().build_with(SET, "-DVALUE=48")?)?, 48);
    Ok(())
}

#[test]
fn a_linked_kernels_signature_is_checked_and_an_unlinked_program_has_none() -> Result<()> {
    let context = PROGRAM.context();
    let part = context.compile("kernel void k(global int *to, int n) { *to = n; }", &[], "")?;
    assert_refused(part.program().kernels(), "link the program first");
    assert_refused(part.program().kernel::<Dynamic>("k"), "link the program first");
    assert_refused(
        context.link(&[&part], "")?.kernel::<(&mut Buffer<i32>, f32)>("k"),
        "argument 1",
    );
    assert_refused(context.compile("", &[(&"h".repeat(1100), "")], ""), "at most 512 bytes");
    Ok(())
}

#[test]
fn a_typed_definition_keeps_its_width_and_its_sign() -> Result<()> {
    let options = BuildOptions::new().define_typed("ONE", 1u64).define_typed("LEAST", i32::MIN);
    let source =
        "kernel void set(global uint *to) { *to = (ONE << 40 >> 38) + sizeof(LEAST) * 10; }";
    assert_eq!(value_set_by(&PROGRAM.context().build_with(source, options)?)?, 44);
    Ok(())
}
