//! Each part of `cl-safe/src` imports only from the parts before it, so there is no circle.

use std::fs;
use std::path::Path;

const PARTS: [&str; 15] = [
    "foundation",
    "discovery",
    "ordering",
    "objects::types",
    "objects::event",
    "objects::memory",
    "objects::queue",
    "objects::image",
    "objects::transfer",
    "objects::allocation",
    "objects::program",
    "objects::kernel",
    "objects::lend",
    "objects::key_readers",
    "tools",
];

/// Checks a file, or every file in a folder. `depth` counts the modules between it and its part.
fn check(path: &Path, depth: usize, allowed: &[&str]) {
    if path.is_dir() {
        for entry in fs::read_dir(path).unwrap() {
            let inner = entry.unwrap().path();
            check(&inner, depth + usize::from(!inner.ends_with("mod.rs")), allowed);
        }
        return;
    }
    // A macro that expands in another crate can use only the public paths.
    let text = fs::read_to_string(path).unwrap().replace("$crate::bindings::", "");
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    for line in code.lines().filter(|line| !line.trim_start().starts_with("//")) {
        assert!(!line.contains(&"super::".repeat(depth + 1)), "{}: {line}", path.display());
        for used in line.split("crate::").skip(1) {
            let is_allowed =
                allowed.iter().chain(&["generated"]).any(|part| used.starts_with(part));
            assert!(is_allowed, "{} uses crate::{used}", path.display());
        }
    }
}

#[test]
fn no_part_uses_a_later_one() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../cl-safe/src");
    for (index, part) in PARTS.iter().enumerate() {
        let folder = source.join(part.replace("::", "/"));
        let path = if folder.is_dir() { folder } else { folder.with_extension("rs") };
        check(&path, 0, &PARTS[..=index]);
    }
    let objects = fs::read_dir(source.join("objects")).unwrap().count() - 1; // `mod.rs`
    assert_eq!(objects, PARTS.iter().filter(|part| part.starts_with("objects::")).count());
}
