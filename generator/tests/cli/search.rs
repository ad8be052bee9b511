//! What rustdoc's search of `cl-safe` finds.

use std::collections::HashSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

/// The names and aliases of the items that rustdoc documents.
fn search_terms(root: &Path) -> HashSet<String> {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("search");
    let output = Command::new(env!("CARGO"))
        .current_dir(root)
        .args(["rustdoc", "--quiet", "--locked", "-p", "cl-safe", "--lib", "--all-features"])
        .args(["-Zunstable-options", "--output-format=json"])
        // The search index has no documented form; the JSON has, but only as an unstable option.
        .env("RUSTC_BOOTSTRAP", "1")
        .env("CARGO_TARGET_DIR", &target)
        .output()
        .unwrap();
    assert!(output.status.success(), "{:.6000}", String::from_utf8_lossy(&output.stderr));
    let json = fs::read_to_string(target.join("doc/cl_safe.json")).unwrap();
    let documented: Value = serde_json::from_str(&json).unwrap();
    let reexported = reexported(&documented["index"]);
    let mut terms = HashSet::new();
    for item in documented["index"].as_object().unwrap().values() {
        terms.extend(item["name"].as_str().map(str::to_owned));
        if reexported.contains(&item["id"]) {
            continue;
        }
        let attributes = item["attrs"].as_array().unwrap().iter().map(Value::to_string);
        for aliases in attributes.filter(|attribute| attribute.contains("#[doc(alias")) {
            terms.extend(aliases.split(['"', '\\']).map(str::to_owned));
        }
    }
    terms
}

/// The items that a `pub use` names. The search of rustdoc 1.94 and 1.95 loses their aliases, and
/// keeps those of their methods and of what is inside them.
fn reexported(index: &Value) -> HashSet<&Value> {
    let mut ids = HashSet::new();
    for import in index.as_object().unwrap().values().filter_map(|item| item["inner"].get("use")) {
        ids.insert(&import["id"]);
        if import["is_glob"] == true {
            let module = &index[import["id"].to_string()]["inner"]["module"];
            ids.extend(module["items"].as_array().into_iter().flatten());
        }
    }
    ids
}

#[test]
fn every_c_function_and_key_finds_an_item() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let lock = fs::read_to_string(root.join("generator/api.lock")).unwrap();
    let names = lock.lines().filter_map(|line| match Vec::from_iter(line.splitn(4, ' '))[..] {
        ["function", name, ..] | ["key", _, name, _] => Some(name),
        _ => None,
    });
    let (names, terms) = (Vec::from_iter(names), search_terms(&root));
    assert!(names.contains(&"clFinish") && names.contains(&"CL_DEVICE_NAME"));
    let unfound = Vec::from_iter(names.into_iter().filter(|name| !terms.contains(*name)));
    assert!(unfound.is_empty(), "cl-safe has no #[doc(alias)] on a method for {unfound:#?}");
}
