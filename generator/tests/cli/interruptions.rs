//! Runs that are killed, or that have another beside them.

#![cfg(target_os = "linux")]

use std::collections::BTreeMap;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;
use std::{fs, thread};

use walkdir::WalkDir;

use crate::fixture::{Fixture, Run, assert_has};

/// A name that only the paths under the output root have.
const ROOT: &str = "the-root";
const KEPT: [&str; 2] = ["generator/api.lock", "cl-headers/pins.toml"];

/// Each file's text under the root, and `None` for each folder.
type Tree = BTreeMap<String, Option<String>>;

fn tree(fixture: &Fixture) -> Tree {
    let root = fixture.path(ROOT);
    let entries =
        WalkDir::new(&root).min_depth(1).into_iter().map(|entry| entry.unwrap().into_path());
    entries
        .map(|path| {
            (
                path.strip_prefix(&root).unwrap().display().to_string(),
                fs::read_to_string(&path).ok(),
            )
        })
        .collect()
}

fn restore(fixture: &Fixture, tree: &Tree) {
    fs::remove_dir_all(fixture.path(ROOT)).unwrap();
    for (name, text) in tree {
        text.iter().for_each(|text| fixture.write(&format!("{ROOT}/{name}"), text));
    }
}

fn command(fixture: &Fixture, arguments: &str) -> assert_cmd::Command {
    let mut command = fixture.command(&format!("{arguments} --out {ROOT}"));
    command.env("CL_HEADERS_CACHE", fixture.path("cache"));
    command
}

/// Bindings that are pinned to the small headers, which have since gained an extension.
fn outdated() -> Fixture {
    let fixture = Fixture::new();
    Run::of(&mut command(&fixture, "generate --headers headers")).assert(0, &[]);
    Run::of(&mut command(&fixture, "upgrade headers --name first")).assert(0, &[]);
    let next = "#define cl_acme_glow 1";
    fixture.edit(
        "headers/CL/cl_ext.h",
        next,
        &format!("#define cl_acme_dim 1\ncl_int clDimACME(void);\n{next}"),
    );
    fixture
}

#[test]
fn an_upgrade_that_is_killed_at_any_change_is_whole_or_undone_after_the_next_run() {
    let fixture = outdated();
    fixture.write("kill.c", include_str!("kill.c"));
    let mut compiler = Command::new("cc");
    compiler
        .current_dir(fixture.path(""))
        .args(["-shared", "-fPIC", "-o", "kill.so", "kill.c", "-ldl"]);
    assert!(compiler.status().unwrap().success());

    let old = tree(&fixture);
    fixture.write(&format!("{ROOT}/cl-raw/src/generated/stray/left.rs"), "// To be removed.");
    let start = tree(&fixture);
    Run::of(&mut command(&fixture, "upgrade headers --name second")).assert(0, &[]);
    let new = tree(&fixture);

    let mut outcomes = BTreeMap::new();
    for change in 1.. {
        restore(&fixture, &start);
        // The loader splits this variable at spaces, which the fixture's own path has.
        let mut upgrade = command(&fixture, "upgrade headers --name second");
        upgrade
            .env("LD_PRELOAD", "./kill.so")
            .env("KILL_UNDER", ROOT)
            .env("KILL_AT", change.to_string());
        let status = upgrade.output().unwrap().status;
        if status.success() {
            break;
        }
        assert_eq!(status.signal(), Some(9));
        let killed = tree(&fixture);
        for name in KEPT {
            assert!(
                [&old[name], &new[name]].contains(&&killed[name]),
                "{name} after change {change}"
            );
        }
        Run::of(&mut command(&fixture, "generate")).assert(0, &[]);
        let after = tree(&fixture);
        assert!(after == old || after == new, "after change {change}: {:?}", after.keys());
        *outcomes.entry(after == new).or_insert(0) += 1;
    }
    assert!(outcomes[&false] > 20 && outcomes[&true] > 2, "{outcomes:?}");
}

#[test]
fn runs_at_the_same_time_each_keep_what_the_others_have_published() {
    let fixture = outdated();
    let names = ["CL_LIMIT_ONE", "CL_LIMIT_TWO", "CL_LIMIT_SIX"];
    thread::scope(|scope| {
        for name in names {
            let header = fixture.read("headers/CL/cl.h") + &format!("\n#define {name} 1");
            fixture.write(&format!("{name}/CL/cl.h"), &header);
            let mut run = command(&fixture, &format!("generate --headers {name}"));
            scope.spawn(move || Run::of(&mut run).assert(0, &[]));
        }
    });
    assert_has(&fixture.read(&format!("{ROOT}/{}", KEPT[0])), &names);
    assert!(!fixture.path(ROOT).join(".cl-gen").exists());
}
