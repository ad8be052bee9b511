//! Puts a file's name before each name that several programs give different meanings.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use crate::model::kernels::{Program, Records, Type, Variant};

/// What a program means by a name. `None` stands for a meaning that differs between its builds.
type Meaning = Option<(Type, String)>;

/// The names that need their file's name, and those of the files.
pub(super) struct Qualifier {
    /// For each program.
    labels: Vec<String>,
    pub(super) constants: BTreeSet<String>,
    pub(super) types: BTreeSet<String>,
    pub(super) kernels: BTreeSet<String>,
}

impl Qualifier {
    /// A name that is ambiguous in one variant is qualified in all, so that they agree on it.
    pub(super) fn new(variants: &[Variant], records: &Records) -> Self {
        let ambiguous = |meanings: &dyn Fn(&Program) -> Vec<(String, Meaning)>| {
            let mut names = BTreeSet::new();
            for variant in variants {
                let mut first = HashMap::new();
                for (at, program) in variant.programs.iter().enumerate() {
                    for (name, meaning) in meanings(program) {
                        let known = first.entry(name.clone()).or_insert((at, meaning.clone()));
                        names.extend((known.0 != at && known.1 != meaning).then_some(name));
                    }
                }
            }
            names
        };
        let varying = |program: &Program| {
            Vec::from_iter(program.varying.iter().map(|name| (name.clone(), None)))
        };
        let constants = ambiguous(&|program| {
            let own = program.constants.iter();
            let own = own.map(|one| (one.name.clone(), Some((one.ty.clone(), one.value.clone()))));
            own.chain(varying(program)).collect()
        });
        let types = ambiguous(&|program| {
            let aliases = program.aliases.iter().map(|one| (&one.name, one.ty.clone()));
            let own = aliases
                .chain(program.records.iter().map(|id| (&records[*id].name, Type::Record(*id))));
            let own = own.map(|(name, ty)| (name.clone(), Some((ty, String::new()))));
            own.chain(varying(program)).collect()
        });
        let mut seen = BTreeSet::new();
        let kernels = variants[0].programs.iter().flat_map(|program| &program.kernels);
        let kernels =
            kernels.map(|kernel| kernel.name.clone()).filter(|name| !seen.insert(name.clone()));
        Self { labels: labels(&variants[0].programs), constants, types, kernels: kernels.collect() }
    }

    /// `name` of the program at `index`, qualified if it is one of the `ambiguous` names.
    pub(super) fn name(&self, ambiguous: &BTreeSet<String>, index: usize, name: &str) -> String {
        match ambiguous.contains(name) {
            true => format!("{}_{name}", self.labels[index]),
            false => name.to_owned(),
        }
    }

    pub(super) fn notice(&self) -> Option<String> {
        let names = self.constants.iter().chain(&self.types).chain(&self.kernels);
        let names = Vec::from_iter(BTreeSet::from_iter(names.map(|name| format!("`{name}`"))));
        (!names.is_empty()).then(|| {
            let names = names.join(", ");
            format!(
                "these differ between files, so in Rust each starts with its file's name: {names}"
            )
        })
    }
}

/// The name of each program's last file, with as many of its folders as tell it from the others.
fn labels(programs: &[Program]) -> Vec<String> {
    let label = |path: &Path, depth: usize| {
        let path = path.with_extension("");
        let parts = path.iter().rev().take(depth).map(|part| part.to_string_lossy());
        Vec::from_iter(Vec::from_iter(parts).into_iter().rev()).join("_")
    };
    let paths: Vec<_> =
        programs.iter().map(|program| &*program.files[program.roots - 1].path).collect();
    let distinct = |path: &Path| {
        let is_own = |depth: &usize| {
            paths.iter().all(|other| *other == path || label(other, *depth) != label(path, *depth))
        };
        label(path, (1..path.iter().count()).find(is_own).unwrap_or(1))
    };
    // One file may end several programs, which then differ in the files before it.
    let mut counts = BTreeMap::<_, usize>::new();
    paths.iter().for_each(|path| *counts.entry(path).or_default() += 1);
    let name = |(program, path): (&Program, &&Path)| match counts[path] {
        1 => distinct(path),
        _ => Vec::from_iter(program.roots().iter().map(|root| label(&root.path, 1))).join("_"),
    };
    programs.iter().zip(&paths).map(name).collect()
}
