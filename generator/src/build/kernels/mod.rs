//! Joins the programs of all files and variants into one model, and gives everything its Rust name.

pub(crate) mod names;
mod variants;

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use anyhow::Result;
use heck::ToUpperCamelCase;

use crate::model::kernels::{Alias, Bindings, Constant, Items, Method, Records, Type, Variant};
use names::{Case, Scope};
use variants::Unifier;

/// What generated code names in the same scope as the user's types.
const RESERVED_TYPES: [&str; 7] = ["Kernels", "Variant", "V", "N", "Into", "From", "Sized"];
/// The methods that every `Kernels` has. A trait's method that takes `self` would hide a kernel's.
const RESERVED_METHODS: [&str; 6] =
    ["build", "build_with", "build_cached", "from_builder", "into", "try_into"];

pub(crate) fn build(
    records: Records,
    variants: Vec<Variant>,
    language: Option<String>,
) -> Result<Bindings> {
    let markers: Vec<_> = variants.iter().map(|it| it.name.to_upper_camel_case()).collect();
    let reserved: Vec<_> = markers.iter().map(String::as_str).chain(RESERVED_TYPES).collect();
    let (mut types, mut constants) =
        (Scope::new(Case::Type, &reserved), Scope::new(Case::Constant, &[]));
    let mut items: Vec<_> = variants.iter().map(gather).collect();

    let names = name(
        &mut types,
        items.iter().map(|it| it.records.iter().map(|id| &*records[*id].name).collect()),
    );
    let ids = items.iter().flat_map(|it| it.records.iter().copied());
    let record_names: HashMap<_, _> = ids.zip(names).collect();
    let names =
        name(&mut types, items.iter().map(|it| it.aliases.iter().map(|it| &*it.name).collect()));
    items
        .iter_mut()
        .flat_map(|it| &mut it.aliases)
        .zip(names)
        .for_each(|(it, name)| it.name = name);
    let names = name(
        &mut constants,
        items.iter().map(|it| it.constants.iter().map(|it| &*it.name).collect()),
    );
    items
        .iter_mut()
        .flat_map(|it| &mut it.constants)
        .zip(names)
        .for_each(|(it, name)| it.name = name);

    let mut methods = methods(&variants[0], &mut types, &mut constants);
    for (variant, items) in variants.iter().zip(&mut items) {
        let kernels = variant.programs.iter().flat_map(|it| &it.kernels);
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
        constants: distinct(programs().flat_map(|it| &it.constants), constant_key),
        aliases: distinct(programs().flat_map(|it| &it.aliases), alias_key),
        records: distinct(programs().flat_map(|it| &it.records), |id| *id),
    }
}

fn constant_key(it: &Constant) -> (String, Type, String) {
    (it.name.clone(), it.ty.clone(), it.value.clone())
}

fn alias_key(it: &Alias) -> (String, Type) {
    (it.name.clone(), it.ty.clone())
}

fn distinct<'a, T: Clone + 'a, K: Hash + Eq>(
    all: impl Iterator<Item = &'a T>,
    key: impl Fn(&T) -> K,
) -> Vec<T> {
    let mut seen = HashSet::new();
    all.filter(|it| seen.insert(key(it))).cloned().collect()
}

/// A Rust name for each C name of each variant. The first of a name gets the same in every
/// variant, and so does the second, which another file has with another meaning.
fn name<'a>(scope: &mut Scope, variants: impl Iterator<Item = Vec<&'a str>>) -> Vec<String> {
    let numbered = variants.flat_map(|names| {
        let mut counts = HashMap::new();
        names
            .into_iter()
            .map(move |name| (name, *counts.entry(name).and_modify(|it| *it += 1).or_insert(0)))
    });
    let numbered: Vec<_> = numbered.collect();
    let keys = distinct(numbered.iter(), |it| *it);
    let names: HashMap<_, _> =
        keys.iter().zip(scope.claim_all(keys.iter().map(|it| it.0))).collect();
    numbered.iter().map(|key| names[key].clone()).collect()
}

fn methods(variant: &Variant, types: &mut Scope, constants: &mut Scope) -> Vec<Method> {
    let kernels = || {
        variant
            .programs
            .iter()
            .enumerate()
            .flat_map(|(at, it)| it.kernels.iter().map(move |it| (at, it)))
    };
    let mut scope = Scope::new(Case::Value, &RESERVED_METHODS);
    let launches = scope.claim_all(kernels().map(|(_, it)| &*it.name));
    let method =
        |((program, kernel), launch): ((usize, &crate::model::kernels::Kernel), String)| {
            let bare = launch.trim_start_matches("r#");
            Method {
                start: scope.claim(&format!("start_{bare}")),
                arguments: types.claim(&if types.is_free(bare) {
                    bare.to_owned()
                } else {
                    format!("{bare}_arguments")
                }),
                work_group_size: kernel
                    .work_group_size
                    .map(|_| constants.claim(&format!("{bare}_work_group_size"))),
                kernel: kernel.clone(),
                program,
                launch,
            }
        };
    kernels().zip(launches).map(method).collect()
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
            list(own).iter().for_each(|it| *counts.entry(key(it)).or_insert(0) += 1);
        }
        let taken = items
            .iter_mut()
            .map(|own| list(own).extract_if(.., |it| counts[&key(it)] == all).collect());
        taken.collect::<Vec<_>>().swap_remove(0)
    }
    Items {
        constants: take(items, |it| &mut it.constants, constant_key),
        aliases: take(items, |it| &mut it.aliases, alias_key),
        records: take(items, |it| &mut it.records, |id| *id),
    }
}
