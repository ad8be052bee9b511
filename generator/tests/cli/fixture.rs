//! A folder of headers and an output root to run the command on.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use assert_cmd::Command;
use cl_headers::{Cache, Pins};
use tempfile::TempDir;
use walkdir::WalkDir;

pub(crate) const TARGET_FOLDER: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/generator");

/// The search for libclang takes half of a run on small headers, so the tests make it only once.
static LIBCLANG: LazyLock<PathBuf> =
    LazyLock::new(|| clang_sys::load_manually().unwrap().path().to_owned());

pub(crate) struct Fixture(TempDir);

/// How a run ended, and all that it printed.
pub(crate) struct Run {
    pub(crate) code: i32,
    pub(crate) text: String,
}

impl Fixture {
    pub(crate) fn new() -> Self {
        let fixture = Self(TempDir::with_prefix("en-têtes d'été ").unwrap());
        fixture.write("headers/CL/cl.h", include_str!("cl.h"));
        fixture.write("headers/CL/cl_ext.h", include_str!("cl_ext.h"));
        fixture
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub(crate) fn edit(&self, name: &str, from: &str, to: &str) {
        let text = self.read(name);
        assert!(text.contains(from), "{name} has no {from:?}");
        self.write(name, &text.replace(from, to));
    }

    /// Gives the output root the checkout's config, and `more` in a file after the others.
    pub(crate) fn configure(&self, more: &str) {
        for (name, text) in files(&checkout().join("generator/config")) {
            self.write(&format!("out/generator/config/{name}"), &text);
        }
        self.write("out/generator/config/zz.toml", more);
    }

    /// The command, run outside any checkout.
    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = assert_cmd::cargo::cargo_bin_cmd!("cl-gen");
        command.current_dir(&self.0).args(arguments.split(' ')).env("LIBCLANG_PATH", &*LIBCLANG);
        command
    }

    pub(crate) fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }

    /// Runs `generate` or `check` on the fixture's headers and root.
    pub(crate) fn run_on_headers(&self, verb: &str) -> Run {
        self.run(&format!("{verb} --headers headers --out out"))
    }

    /// Generates, and gives what has been written.
    pub(crate) fn code(&self) -> String {
        self.run_on_headers("generate").assert(0, &[]);
        self.written_code()
    }

    /// All the code, with single spaces for white space.
    pub(crate) fn written_code(&self) -> String {
        let code = self.output().into_iter().filter(|(name, _)| name.ends_with(".rs"));
        let code: String = code.map(|(_, text)| text).collect();
        code.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// Copies the headers to `old/`, for a later `diff old headers`.
    pub(crate) fn keep_old_headers(&self) {
        files(&self.path("headers"))
            .iter()
            .for_each(|(name, text)| self.write(&format!("old/{name}"), text));
    }

    pub(crate) fn output(&self) -> BTreeMap<String, String> {
        files(&self.path("out"))
    }
}

/// The folder of a pinned release, which `scripts/test` has cached.
pub(crate) fn release(name: &str) -> PathBuf {
    let pins = Pins::built_in().unwrap();
    Cache::from_env().unwrap().get(pins.release(name).unwrap()).unwrap().folder().to_owned()
}

/// The root of the checkout that is under test.
pub(crate) fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Cargo, with the one target folder that these tests have beside the workspace's.
pub(crate) fn cargo(folder: &Path, arguments: &str) -> std::process::Command {
    let mut cargo = std::process::Command::new(env!("CARGO"));
    cargo.current_dir(folder).args(["--quiet", "--offline"]).args(arguments.split(' '));
    cargo.env("CARGO_TARGET_DIR", TARGET_FOLDER).env("CARGO_INCREMENTAL", "0");
    // Rustdoc's JSON needs this, and a change of it would rebuild the derives.
    cargo.env("RUSTC_BOOTSTRAP", "cl_safe");
    cargo
}

/// Runs a compiler or a program that has to succeed, and returns its standard output.
#[track_caller]
pub(crate) fn succeed(command: &mut std::process::Command) -> String {
    let output = command.output().unwrap();
    let [out, errors] = [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    assert!(output.status.success(), "{errors:.9000}\n{out:.9000}");
    out
}

/// The text files under `root`.
pub(crate) fn files(root: &Path) -> BTreeMap<String, String> {
    let files =
        WalkDir::new(root).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    let name = |path: &Path| path.strip_prefix(root).unwrap().display().to_string();
    let text = |path: &Path| String::from_utf8(fs::read(path).unwrap()).ok();
    files.filter_map(|entry| Some((name(entry.path()), text(entry.path())?))).collect()
}

/// `code` without white space, and without the commas that depend on the lengths of lines.
pub(crate) fn squeezed(code: &str) -> String {
    code.split_whitespace().collect::<String>().replace(",)", ")").replace(",]", "]")
}

#[track_caller]
pub(crate) fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text:.6000}");
    }
}

impl Run {
    /// The rules that a stopped run offers and that have `action` in them, as a config file.
    pub(crate) fn offered_rules(&self, action: &str) -> String {
        let rules = self
            .text
            .split("[[rule]]")
            .skip(1)
            .filter(|rule| rule.contains(&format!("\n{action} = ")));
        rules.fold("format = 1\n".to_owned(), |config, rule| config + "[[rule]]" + rule)
    }

    pub(crate) fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        Self { code: output.status.code().unwrap(), text }
    }

    #[track_caller]
    pub(crate) fn assert(&self, code: i32, parts: &[&str]) {
        assert_eq!(self.code, code, "{}", self.text);
        assert_has(&self.text, parts);
    }
}
