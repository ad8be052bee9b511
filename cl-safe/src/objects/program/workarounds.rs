//! Works around the faults of drivers' compilers.

use std::fs::File;
use std::sync::atomic::Ordering;

use crate::discovery::context::Context;
use crate::foundation::error::{Error, Result};
use crate::objects::program::{BuildOptions, Program};

/// Returns an option that makes the driver compile separate kernels for each device of a `Split`,
/// if the driver needs that.
pub(crate) fn variant_option(context: &Context) -> String {
    let part =
        context.variant().get().filter(|part| **part > 0 && context.quirks().kernel_variants_clash);
    part.map(|part| format!(" -DCL_SAFE_PART={part}")).unwrap_or_default()
}

/// Rewrites `options` for the context's compiler, and returns the files that must stay open while
/// it runs.
///
/// If the compiler drops the quotes around a folder, it gets a path that needs no quotes.
pub(super) fn reachable_folders(options: &str, context: &Context) -> (String, Vec<File>) {
    if !options.contains('"') || !context.quirks().drops_quotes {
        return (options.to_owned(), Vec::new());
    }
    let (mut text, mut folders) = (String::new(), Vec::new());
    for (index, part) in options.split('"').enumerate() {
        if index % 2 == 0 {
            text += part;
        } else if text.trim_end().ends_with("-I")
            && let Some((path, folder)) = plain_path(part)
        {
            text += &path;
            folders.push(folder);
        } else {
            text = text + "\"" + part + "\"";
        }
    }
    (text, folders)
}

#[cfg(target_os = "linux")]
fn plain_path(folder: &str) -> Option<(String, File)> {
    use std::os::fd::AsRawFd;
    let folder = File::open(folder).ok()?;
    Some((format!("/proc/self/fd/{}", folder.as_raw_fd()), folder))
}

#[cfg(not(target_os = "linux"))]
fn plain_path(_: &str) -> Option<(String, File)> {
    None
}

/// Applies the source's `#line` directives to a log that has ignored them.
pub(super) fn renumbered(log: String, program: &Program) -> String {
    let Some(source_name) = program.context().quirks().source_name_in_logs else { return log };
    let (source, mut file) = (program.source().unwrap_or_default(), source_name);
    let mut directives = Vec::new();
    for (index, line) in source.lines().enumerate() {
        let Some(operands) = line.strip_prefix("#line ") else { continue };
        let (number, name) = operands.split_once(' ').unwrap_or((operands, file));
        file = name.trim().trim_matches('"');
        if let Ok(number) = number.parse::<usize>() {
            directives.push((index + 1, number, file));
        }
    }
    let renumber = |line: &str| {
        let (before, place) = line.split_once(source_name)?;
        let (number, after) = place.strip_prefix(':')?.split_once(':')?;
        let number = number.parse::<usize>().ok()?;
        let (at, first, name) =
            directives[..directives.partition_point(|(at, ..)| *at < number)].last()?;
        Some(format!("{before}{name}:{}:{after}", first.saturating_add(number - at - 1)))
    };
    log.split_inclusive('\n')
        .map(|line| renumber(line).unwrap_or_else(|| line.to_owned()))
        .collect()
}

/// Refuses a program with a kernel whose name the driver would abort on.
pub(super) fn check_kernel_names(program: Program) -> Result<Program> {
    let Some(longest) = program.context().quirks().longest_kernel_name else { return Ok(program) };
    let names = program.check_linked().and_then(|()| program.kernel_names()).unwrap_or_default();
    match names.split(';').find(|name| name.len() > longest) {
        Some(name) => Err(Error::invalid_input(format!(
            "this driver makes a file name of a kernel's name, which can have at most {longest} bytes, not {}",
            name.len()
        ))),
        None => Ok(program),
    }
}

/// Returns whether the optimiser has put an intrinsic in `program` that the driver cannot run.
pub(super) fn has_missing_intrinsics(program: &Program) -> bool {
    const KNOWN: [&str; 12] = [
        "bswap", "dbg", "fabs", "fmuladd", "lifetime", "memcpy", "memmove", "memset", "trap",
        "used", "compiler", "assume",
    ];
    let is_missing = |rest: &str| !KNOWN.iter().any(|known| rest.starts_with(known));
    // The table of strings at the end of LLVM's bitcode has the names as plain text.
    let has_missing =
        |binary: &Vec<u8>| String::from_utf8_lossy(binary).split("llvm.").skip(1).any(is_missing);
    program.context().quirks().lacks_intrinsics
        && program.binaries().is_ok_and(|binaries| binaries.iter().any(has_missing))
}

/// Gets the argument info from a second build, in which every kernel has a parameter. NVIDIA's
/// compiler gives no info for a program that has a kernel without parameters.
pub(super) fn restore_argument_info(program: &Program, text: &str, options: &BuildOptions) {
    if !program.0.lacks_argument_info.load(Ordering::Relaxed) {
        return;
    }
    let restore = || -> Result<()> {
        let mut declarations = program.declarations()?;
        let mut macros = Vec::new();
        for (name, declaration) in &declarations {
            if declaration.count == 0 {
                macros.push(format!("#define {name}(cl_safe_none) {name}(int cl_safe_unused)\n"));
            }
        }
        // The driver's cache knows only a source that is the same in each run.
        macros.sort_unstable();
        let second = program.context().with_source(&(macros.concat() + text))?.built(options)?;
        for (name, described) in &second.declarations()? {
            if let Some(known) = declarations.get_mut(name)
                && known.count > 0
            {
                *known = described.clone();
            }
        }
        program.declare(declarations);
        Ok(())
    };
    restore().unwrap_or_else(|error| log::warn!("a program has no argument info: {error}"));
}
