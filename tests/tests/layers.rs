//! Each layer of `cl-safe/src` imports only from the layers below it, and by their own paths.

use std::fs;
use std::path::Path;

const LAYERS: [&str; 5] = ["foundation", "discovery", "ordering", "objects", "tools"];

/// What is public since the first release, and so cannot be moved: an error that names a device.
const EXCEPTION: (&str, &str) = ("error/mod.rs", "discovery");

fn check(folder: &Path, allowed: &[&str], files: &mut usize) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            check(&path, allowed, files);
            continue;
        }
        *files += 1;
        // A macro that expands in another crate can use only the public paths.
        let text = fs::read_to_string(&path).unwrap().replace("$crate::bindings::", "");
        let code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
        for used in code.flat_map(|line| line.split("crate::").skip(1)) {
            let module = used.split(|c: char| !c.is_alphanumeric()).next().unwrap();
            let is_exception = path.ends_with(EXCEPTION.0) && module == EXCEPTION.1;
            assert!(
                allowed.contains(&module) || module == "generated" || is_exception,
                "{} uses crate::{used}",
                path.display()
            );
        }
    }
}

#[test]
fn no_layer_uses_one_above_it() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../cl-safe/src");
    for (index, layer) in LAYERS.iter().enumerate() {
        let mut files = 0;
        check(&source.join(layer), &LAYERS[..=index], &mut files);
        assert!(files > 0, "{layer}");
    }
}
