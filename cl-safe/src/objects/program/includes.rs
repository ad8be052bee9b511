//! Finds every file that a source might include, without running a preprocessor.
//!
//! Finding too many files costs at most an extra build. So a name counts even in a comment or
//! behind `#if`, and it counts in every folder where a compiler could look, whether or not the file
//! is there.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use cl_scanner::{BLANKS, Include, spliced, without_comments};

use super::BuildOptions;
use super::build::read_limited;
use crate::foundation::error::{Error, Result};

/// If a source uses one of these, its build depends on more than the files that it includes.
const UNREPEATABLE: [&str; 4] = ["__DATE__", "__TIME__", "__TIMESTAMP__", ".incbin"];

/// Calls `each` with the content of every file that might be included, or with `None` if that file
/// does not exist. The order depends only on the source and those files.
///
/// An error means that the build may depend on something else too. The visit continues after an
/// error.
pub(crate) fn visit(
    text: &str,
    options: &BuildOptions,
    each: &mut dyn FnMut(Option<&[u8]>),
) -> Result<()> {
    let mut faults = Vec::new();
    let folders = search_path(options, &mut faults);
    let candidates = |text: &str, beside: Option<&Path>, faults: &mut Vec<Error>| {
        let mut paths = Vec::new();
        for name in names(text, faults) {
            if let Some(folder) = beside {
                paths.push(folder.join(&name));
            }
            for folder in &folders {
                paths.push(folder.join(&name));
            }
        }
        paths
    };
    let (mut waiting, mut seen) = (candidates(text, None, &mut faults), HashSet::new());
    for word in options.words() {
        waiting.append(&mut candidates(word, None, &mut faults));
    }
    while let Some(path) = waiting.pop() {
        let Some(folder) = path.parent().filter(|_| path.is_file()) else {
            each(None);
            continue;
        };
        // A compiler searches the folder of a symbolic link, not the folder of its target.
        let read = folder.canonicalize().and_then(|folder| {
            let file = folder.join(path.file_name().unwrap_or_default());
            if !seen.insert(file.clone()) {
                each(Some(file.as_os_str().as_encoded_bytes()));
                return Ok(());
            }
            let content = read_limited(&path)?;
            each(Some(&content));
            waiting.append(&mut candidates(
                &String::from_utf8_lossy(&content),
                Some(&folder),
                &mut faults,
            ));
            Ok(())
        });
        if let Err(cause) = read {
            faults.push(Error::io(format!("read {}", path.display()), cause));
        }
    }
    faults.into_iter().next().map_or(Ok(()), Err)
}

/// Returns the working folder and the folders of `-I` options. Any option that could bring in
/// another file is a fault.
fn search_path(options: &BuildOptions, faults: &mut Vec<Error>) -> Vec<PathBuf> {
    let mut folders = vec![PathBuf::from(".")];
    let mut words = options.words();
    while let Some(word) = words.next() {
        match word {
            "-I" => folders.extend(words.next().map(|folder| folder.replace('"', "").into())),
            "-D" | "-U" => _ = words.next(),
            _ if word.starts_with("-I") => folders.push(word[2..].replace('"', "").into()),
            _ if ["-D", "-U", "-cl-", "-W", "-w", "-g"]
                .iter()
                .any(|start| word.starts_with(start))
                && !word.contains(',') => {}
            _ => {
                faults.push(Error::invalid_input(format!("the option {word} may read other files")))
            }
        }
    }
    // Some compilers strip single quotes, and read a leading `=` as their system root.
    for folder in folders.iter().filter(|folder| folder.to_string_lossy().starts_with(['\'', '=']))
    {
        faults.push(Error::invalid_input(format!("the folder {} is ambiguous", folder.display())));
    }
    folders
}

/// Returns the file names after `#include` and similar directives. Outside comments, a name that
/// comes from a macro is a fault.
fn names(text: &str, faults: &mut Vec<Error>) -> Vec<String> {
    let text = normalised(text);
    let (code, text) = (without_comments(&text), spliced(&text));
    for word in UNREPEATABLE.iter().filter(|word| code.contains(*word)) {
        faults.push(Error::invalid_input(format!("{word} can give something else each time")));
    }
    let (mut names, mut known) = (Vec::new(), HashSet::new());
    for name in directives(&text) {
        let Ok(name) = name else { continue };
        known.insert(name.clone());
        names.push(name);
    }
    for name in directives(&code) {
        match name {
            Ok(name) if known.contains(&name) => {}
            Ok(name) => names.push(name),
            Err(fault) => faults.push(fault),
        }
    }
    names
}

/// Returns the name in each directive that reads a file, or the reason why the name cannot be
/// known.
fn directives(text: &str) -> Vec<Result<String>> {
    let mut names = Vec::new();
    for word in ["include", "import", "embed"] {
        for (at, _) in text.match_indices(word) {
            let (before, after) = (text[..at].trim_end_matches(BLANKS), &text[at + word.len()..]);
            if !["#", "%:", "??=", "*/", "__has_"].iter().any(|mark| before.ends_with(mark)) {
                continue;
            }
            let after =
                after.strip_prefix("_next").unwrap_or(after).trim_start_matches([' ', '\t', '(']);
            names.push(match Include::parse(after).map(|include| include.name) {
                Some(name) if name.contains(char::REPLACEMENT_CHARACTER) => {
                    Err(Error::invalid_input("the name of a file to include is not UTF-8"))
                }
                Some(name) => Ok(name.to_owned()),
                None => Err(Error::invalid_input("a macro names a file to include")),
            });
        }
    }
    names
}

/// Returns `text` as the scanner needs it: every line ends in `\n`, and `??/` becomes a backslash.
pub(super) fn normalised(text: &str) -> String {
    text.replace("??/", "\\").replace("\r\n", "\n").replace('\r', "\n") + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_to_name_a_file_is_found() {
        for text in [
            "#include \"a b.h\"",
            "  #  include<a b.h>\r\n",
            "#inc\\\r\nlude \"a b.h\" // this includes it",
            "# /* why */ include_next <a b.h>",
            "#include /**/ \"a b.h\"",
            "/* #include it, as of __DATE__ */ #include <a b.h> // before #include-ing more",
            "#if __has_include( \"a b.h\" )",
        ] {
            let mut faults = Vec::new();
            assert_eq!(names(text, &mut faults), ["a b.h"], "{text}");
            assert!(faults.is_empty(), "{text}");
        }
    }

    #[test]
    fn what_cannot_be_followed_is_not_cached() {
        for (text, options) in [
            ("#include HEADER", ""),
            ("char c = '\"'; /**/ __TIME__", ""),
            ("constant char *s = \"/*\";\n#include HEADER // */", ""),
            ("", "-include a.h"),
            ("", "-Wp,-Ia"),
        ] {
            assert!(visit(text, &options.into(), &mut |_| {}).is_err(), "{text}{options}");
        }
        let (options, mut faults) = ("-D N=1 -Ia -I \"b c\" -cl-mad-enable".into(), Vec::new());
        assert_eq!(search_path(&options, &mut faults), [".", "a", "b c"].map(PathBuf::from));
        assert!(faults.is_empty());
    }
}
