//! What rustdoc's search of `cl-safe` finds.

use std::collections::HashSet;
use std::fs;

use serde_json::Value;

use crate::fixture::{TARGET_FOLDER, cargo, checkout, succeed};

/// The names and aliases of the items that rustdoc documents.
fn search_terms() -> HashSet<String> {
    // The search index has no documented form; the JSON has, but only as an unstable option.
    let rustdoc = "rustdoc --locked -p cl-safe --lib --features beta -- -Zunstable-options --output-format=json";
    succeed(&mut cargo(checkout(), rustdoc));
    let json = fs::read_to_string(format!("{TARGET_FOLDER}/doc/cl_safe.json")).unwrap();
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
    let lock = fs::read_to_string(checkout().join("generator/api.lock")).unwrap();
    let names = lock.lines().filter_map(|line| match Vec::from_iter(line.splitn(4, ' '))[..] {
        ["function", name, ..] | ["key", _, name, _] => Some(name),
        _ => None,
    });
    let (names, terms) = (Vec::from_iter(names), search_terms());
    assert!(names.contains(&"clFinish") && names.contains(&"CL_DEVICE_NAME"));
    let unfound = Vec::from_iter(names.into_iter().filter(|name| !terms.contains(*name)));
    assert!(unfound.is_empty(), "cl-safe has no #[doc(alias)] on a method for {unfound:#?}");
}
