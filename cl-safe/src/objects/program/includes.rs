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
pub(crate) fn visit(
    text: &str,
    options: &BuildOptions,
    mut each: impl FnMut(Option<&[u8]>),
) -> Result<()> {
    let folders = search_path(options)?;
    let candidates = |text: &str, beside: Option<&Path>| -> Result<Vec<PathBuf>> {
        let folders = beside.into_iter().chain(folders.iter().map(PathBuf::as_path));
        Ok(names(text)?
            .iter()
            .flat_map(|name| folders.clone().map(move |it| it.join(name)))
            .collect())
    };
    let (mut waiting, mut seen) = (candidates(text, None)?, HashSet::new());
    for word in options.words() {
        waiting.extend(candidates(word, None)?);
    }
    while let Some(path) = waiting.pop() {
        let unreadable = |cause| Error::io(format!("read {}", path.display()), cause);
        let Some(folder) = path.parent().filter(|_| path.is_file()) else {
            each(None);
            continue;
        };
        // A compiler searches the folder of a symbolic link, not the folder of its target.
        let folder = folder.canonicalize().map_err(unreadable)?;
        let place = folder.join(path.file_name().unwrap_or_default());
        if !seen.insert(place.clone()) {
            each(Some(place.as_os_str().as_encoded_bytes()));
            continue;
        }
        let content = read_limited(&path).map_err(unreadable)?;
        each(Some(&content));
        waiting.extend(candidates(&String::from_utf8_lossy(&content), Some(&folder))?);
    }
    Ok(())
}

/// Returns the working folder and the folders of `-I` options. Any option that could bring in
/// another file is an error.
fn search_path(options: &BuildOptions) -> Result<Vec<PathBuf>> {
    let mut folders = vec![PathBuf::from(".")];
    let mut words = options.words();
    while let Some(word) = words.next() {
        match word {
            "-I" => folders.extend(words.next().map(|it| it.replace('"', "").into())),
            "-D" | "-U" => _ = words.next(),
            _ if word.starts_with("-I") => folders.push(word[2..].replace('"', "").into()),
            _ if ["-D", "-U", "-cl-", "-W", "-w", "-g"].iter().any(|it| word.starts_with(it))
                && !word.contains(',') => {}
            _ => {
                return Err(Error::invalid_input(format!(
                    "the option {word} may read other files"
                )));
            }
        }
    }
    // Some compilers take single quotes off, and read `=` as their own root.
    match folders.iter().find(|it| it.to_string_lossy().starts_with(['\'', '='])) {
        Some(it) => Err(Error::invalid_input(format!("the folder {} is ambiguous", it.display()))),
        None => Ok(folders),
    }
}

/// Returns the file names after `#include` and similar directives. Outside comments, a name that
/// comes from a macro is an error.
fn names(text: &str) -> Result<Vec<String>> {
    let text = normalised(text);
    let (code, text) = (without_comments(&text), spliced(&text));
    if let Some(word) = UNREPEATABLE.iter().find(|word| code.contains(*word)) {
        return Err(Error::invalid_input(format!("{word} can give something else each time")));
    }
    let in_code = directives(&code).into_iter().collect::<Result<Vec<_>>>()?;
    let mut names: Vec<_> = directives(&text).into_iter().flatten().collect();
    let known: HashSet<_> = names.iter().cloned().collect();
    names.extend(in_code.into_iter().filter(|name| !known.contains(name)));
    Ok(names)
}

/// Returns the name in each directive that reads a file, or the reason why the name cannot be
/// known.
fn directives(text: &str) -> Vec<Result<String>> {
    let mut names = Vec::new();
    for (at, word) in
        ["include", "import", "embed"].iter().flat_map(|word| text.match_indices(word))
    {
        let (before, after) = (text[..at].trim_end_matches(BLANKS), &text[at + word.len()..]);
        if !["#", "%:", "??=", "*/", "__has_"].iter().any(|it| before.ends_with(it)) {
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
    names
}

/// Returns `text` as the scanner takes it: with `\n` after every line, and a backslash for its
/// trigraph.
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
            assert_eq!(names(text).unwrap(), ["a b.h"], "{text}");
        }
    }

    #[test]
    fn what_cannot_be_followed_is_not_cached() {
        assert!(
            names("#include HEADER").is_err() && names("char c = '\"'; /**/ __TIME__").is_err()
        );
        assert!(names("constant char *s = \"/*\";\n#include HEADER // */").is_err());
        assert!(
            search_path(&"-include a.h".into()).is_err() && search_path(&"-Wp,-Ia".into()).is_err()
        );
        let folders = search_path(&"-D N=1 -Ia -I \"b c\" -cl-mad-enable".into()).unwrap();
        assert_eq!(folders, [".", "a", "b c"].map(PathBuf::from));
    }
}
