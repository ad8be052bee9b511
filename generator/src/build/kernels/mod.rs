//! Joins the programs of all files and variants into one model, and gives everything its Rust name.

pub(crate) mod names;
mod variants;

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use anyhow::{Result, ensure};
use heck::ToUpperCamelCase;

use crate::model::kernels::{
    Alias, Bindings, Constant, Items, Kernel, Method, Records, Type, Variant,
};
use names::{Case, Namespace};
use variants::Unifier;

/// What generated code names in the same scope as the user's types.
const RESERVED_TYPES: [&str; 7] = ["Kernels", "Variant", "V", "N", "Into", "From", "Sized"];
/// The methods that every `Kernels` has. A trait's method that takes `self` would hide a kernel's.
const RESERVED_METHODS: [&str; 6] =
    ["build", "build_with", "build_cached", "from_builder", "into", "try_into"];

/// Refuses a name that would not do for a variant's module, or for its marker type.
pub(crate) fn check_variant_names(names: &[&str]) -> Result<()> {
    let is_identifier = |name: &str| syn::parse_str::<syn::Ident>(name).is_ok();
    let mut markers: HashSet<_> = RESERVED_TYPES.map(str::to_owned).into();
    for name in names {
        let marker = name.to_upper_camel_case();
        let suits_module = is_identifier(name) && !["cl", "gen", "generated"].contains(name);
        ensure!(
            suits_module && is_identifier(&marker) && markers.insert(marker.clone()),
            "`{name}` cannot name a variant, since `{name}` or `{marker}` is taken in the generated code"
        );
    }
    Ok(())
}

pub(crate) fn build(
    records: Records,
    variants: Vec<Variant>,
    language: Option<String>,
) -> Result<Bindings> {
    // A variant's marker is a unit struct, whose name is both a type's and a constant's.
    let markers: Vec<_> =
        variants.iter().map(|variant| variant.name.to_upper_camel_case()).collect();
    let markers: Vec<_> = markers.iter().map(String::as_str).collect();
    let mut types = Namespace::new(Case::Type, &[&markers[..], &RESERVED_TYPES].concat());
    let mut constants = Namespace::new(Case::Constant, &markers);
    let mut items: Vec<_> = variants.iter().map(gather).collect();

    // Records and aliases are named together, since one variant's record may be another's alias.
    let in_c = items.iter().map(|own| {
        let of_records = own.records.iter().map(|id| &*records[*id].name);
        of_records.chain(own.aliases.iter().map(|alias| &*alias.name)).collect()
    });
    let (mut names, mut record_names) = (rust_names(&mut types, in_c).into_iter(), HashMap::new());
    for own in &mut items {
        record_names.extend(own.records.iter().copied().zip(&mut names));
        for (alias, name) in own.aliases.iter_mut().zip(&mut names) {
            rename(&mut alias.name, &mut alias.doc, name);
        }
    }

    let in_c =
        items.iter().map(|own| own.constants.iter().map(|constant| &*constant.name).collect());
    let names = rust_names(&mut constants, in_c);
    for (constant, name) in items.iter_mut().flat_map(|own| &mut own.constants).zip(names) {
        rename(&mut constant.name, &mut constant.doc, name);
    }

    let mut methods = methods(&variants[0], &mut types, &mut constants);
    for (variant, items) in variants.iter().zip(&mut items) {
        let kernels = variant.programs.iter().flat_map(|program| &program.kernels);
        items.constants.extend(kernels.zip(&methods).filter_map(|(kernel, method)| {
            Some(Constant {
                name: method.work_group_size.clone()?,
                doc: format!(
                    "The work-group size that `{}` requires. A launch that names none gets it.",
                    kernel.name
                ),
                ty: Type::Size,
                value: format!("{:?}", kernel.work_group_size?),
            })
        }));
    }

    let shared = take_shared(&mut items);
    let mut unifier = Unifier::new(&records, &record_names, &items);
    let kernels =
        (0..variants[0].programs.len()).map(|program| unifier.kernels(&variants, program));
    let kernels = kernels.collect::<Result<Vec<_>>>()?.into_iter().flatten();
    methods.iter_mut().zip(kernels).for_each(|(method, kernel)| method.kernel = kernel);
    let differences = unifier.differences;
    let variants = variants.into_iter().zip(items).collect();
    Ok(Bindings { records, record_names, shared, variants, differences, methods, language })
}

/// The items of all of a variant's files. What several have alike is there once.
fn gather(variant: &Variant) -> Items {
    let programs = || variant.programs.iter();
    Items {
        constants: distinct(programs().flat_map(|program| &program.constants), constant_key),
        aliases: distinct(programs().flat_map(|program| &program.aliases), alias_key),
        records: distinct(programs().flat_map(|program| &program.records), |id| *id),
    }
}

fn constant_key(program: &Constant) -> (String, Type, String) {
    (program.name.clone(), program.ty.clone(), program.value.clone())
}

fn alias_key(program: &Alias) -> (String, Type) {
    (program.name.clone(), program.ty.clone())
}

fn distinct<'a, T: Clone + 'a, K: Hash + Eq>(
    all: impl Iterator<Item = &'a T>,
    key: impl Fn(&T) -> K,
) -> Vec<T> {
    let mut seen = HashSet::new();
    all.filter(|item| seen.insert(key(item))).cloned().collect()
}

/// An item that has no comment gets its C name as its docs, which would otherwise be lost.
fn rename(name: &mut String, doc: &mut String, in_rust: String) {
    if doc.is_empty() {
        *doc = format!("`{name}` of the kernels' source.");
    }
    *name = in_rust;
}

/// A Rust name for each C name of each variant, in one list.
///
/// A C name comes twice in a variant if two files give it different meanings. So names are told
/// apart by how often they have come before, and the nth has the same Rust name in every variant.
fn rust_names<'a>(
    scope: &mut Namespace,
    variants: impl Iterator<Item = Vec<&'a str>>,
) -> Vec<String> {
    let numbered = variants.flat_map(|names| {
        let mut counts = HashMap::new();
        names.into_iter().map(move |name| {
            (name, *counts.entry(name).and_modify(|count| *count += 1).or_insert(0))
        })
    });
    let numbered: Vec<_> = numbered.collect();
    let keys = distinct(numbered.iter(), |pair| *pair);
    let names: HashMap<_, _> =
        keys.iter().zip(scope.claim_all(keys.iter().map(|key| key.0))).collect();
    numbered.iter().map(|key| names[key].clone()).collect()
}

/// Names what is emitted for each kernel. The kernels choose first, so that none loses its name to
/// the `start_` method of another.
fn methods(variant: &Variant, types: &mut Namespace, constants: &mut Namespace) -> Vec<Method> {
    let programs = variant.programs.iter().enumerate();
    let kernels: Vec<(usize, &Kernel)> = programs
        .flat_map(|(at, program)| program.kernels.iter().map(move |kernel| (at, kernel)))
        .collect();
    let mut scope = Namespace::new(Case::Value, &RESERVED_METHODS);
    let launches = scope.claim_all(kernels.iter().map(|(_, kernel)| &*kernel.name));
    let mut methods = Vec::new();
    for ((program, kernel), launch) in kernels.into_iter().zip(launches) {
        let bare = launch.trim_start_matches("r#");
        let suffix = if types.is_free(bare) { "" } else { "_arguments" };
        let size = kernel.work_group_size.map(|_| format!("{bare}_work_group_size"));
        methods.push(Method {
            start: scope.claim(&format!("start_{bare}")),
            arguments: types.claim(&format!("{bare}{suffix}")),
            work_group_size: size.map(|name| constants.claim(&name)),
            kernel: kernel.clone(),
            program,
            launch,
        });
    }
    methods
}

/// Moves what every variant has alike out of `items`.
fn take_shared(items: &mut [Items]) -> Items {
    fn take<T, K: Hash + Eq>(
        items: &mut [Items],
        list: fn(&mut Items) -> &mut Vec<T>,
        key: impl Fn(&T) -> K,
    ) -> Vec<T> {
        let (mut counts, all) = (HashMap::new(), items.len());
        for own in items.iter_mut() {
            list(own).iter().for_each(|item| *counts.entry(key(item)).or_insert(0) += 1);
        }
        let taken = items
            .iter_mut()
            .map(|own| list(own).extract_if(.., |item| counts[&key(item)] == all).collect());
        taken.collect::<Vec<_>>().swap_remove(0)
    }
    Items {
        constants: take(items, |own| &mut own.constants, constant_key),
        aliases: take(items, |own| &mut own.aliases, alias_key),
        records: take(items, |own| &mut own.records, |id| *id),
    }
}
