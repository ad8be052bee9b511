//! Makes up for compilers that mishandle quoted folders, `#line`, or one kernel on two devices.

use std::fs::File;

use crate::discovery::context::Context;
use crate::objects::program::Program;

/// Returns an option that makes the driver compile separate kernels for each device of a `Split`,
/// if the driver needs that.
pub(crate) fn distinction(context: &Context) -> String {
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
            text.extend(["\"", part, "\""]);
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
    let directives = (1..).zip(source.lines()).filter_map(|(at, line): (usize, &str)| {
        let operands = line.strip_prefix("#line ")?;
        let (number, name) = operands.split_once(' ').unwrap_or((operands, file));
        file = name.trim().trim_matches('"');
        Some((at, number.parse::<usize>().ok()?, file))
    });
    let directives: Vec<_> = directives.collect();
    let renumber = |line: &str| {
        let (before, place) = line.split_once(source_name)?;
        let (number, after) = place.strip_prefix(':')?.split_once(':')?;
        let number = number.parse::<usize>().ok()?;
        let (at, first, name) =
            directives[..directives.partition_point(|it| it.0 < number)].last()?;
        Some(format!("{before}{name}:{}:{after}", first.saturating_add(number - at - 1)))
    };
    log.split_inclusive('\n')
        .map(|line| renumber(line).unwrap_or_else(|| line.to_owned()))
        .collect()
}
