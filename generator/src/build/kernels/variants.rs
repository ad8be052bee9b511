//! Finds what variants have in common, so that one program can be generic over them.

use std::collections::HashMap;

use anyhow::{Result, ensure};

use super::names::{Case, Scope};
use crate::model::kernels::{Differences, Items, Kernel, RecordId, Records, Type, Variant};

/// Describes the types of all variants at once, in terms of the associated types of their trait.
pub(super) struct Unifier<'a> {
    records: &'a Records,
    record_names: &'a HashMap<RecordId, String>,
    /// The name of an alias, by what it stands for in each variant.
    aliases: HashMap<Vec<Type>, &'a str>,
    associated: HashMap<Vec<Type>, String>,
    scope: Scope,
    pub(super) differences: Differences,
}

impl<'a> Unifier<'a> {
    /// `items` has what is each variant's own.
    pub(super) fn new(
        records: &'a Records,
        record_names: &'a HashMap<RecordId, String>,
        items: &'a [Items],
    ) -> Self {
        let mut unifier = Self {
            records,
            record_names,
            aliases: HashMap::new(),
            associated: HashMap::new(),
            scope: Scope::new(Case::Type, &[]),
            differences: Differences::default(),
        };
        let aliases =
            in_all(items, |it| it.aliases.iter().map(|it| (&*it.name, it.ty.clone())).collect());
        unifier.aliases =
            aliases.iter().rev().map(|(name, types)| (types.clone(), *name)).collect();
        aliases.iter().for_each(|(name, types)| _ = unifier.unify(types, name));
        for (name, types) in in_all(items, |it| {
            it.records.iter().map(|id| (&*record_names[id], Type::Record(*id))).collect()
        }) {
            unifier.unify(&types, name);
        }
        for (name, types) in
            in_all(items, |it| it.constants.iter().map(|it| (&*it.name, it.ty.clone())).collect())
        {
            let ty = unifier.unify(&types, &format!("{name}_type"));
            unifier.differences.constants.push((name.to_owned(), ty));
        }
        unifier
    }

    /// The kernels of one file, each with arguments whose types suit every variant.
    pub(super) fn kernels(&mut self, variants: &[Variant], program: usize) -> Result<Vec<Kernel>> {
        let outline = |variant: &Variant| -> Vec<_> {
            let kernels = variant.programs[program].kernels.iter();
            let arguments = |it: &Kernel| {
                it.arguments
                    .iter()
                    .map(|it| (it.name.clone(), it.passing, it.ty.is_some()))
                    .collect::<Vec<_>>()
            };
            kernels
                .map(|it| (it.name.clone(), arguments(it), it.work_group_size.is_some()))
                .collect()
        };
        let first = outline(&variants[0]);
        for other in &variants[1..] {
            let others = outline(other);
            let odd =
                (0..first.len().max(others.len())).find(|at| first.get(*at) != others.get(*at));
            let odd = odd.and_then(|at| first.get(at).or(others.get(at))).map(|it| &*it.0);
            ensure!(
                odd.is_none(),
                "the variants `{}` and `{}` differ in more than types, from the kernel `{}` on; generate a file for each",
                variants[0].name,
                other.name,
                odd.unwrap_or_default()
            );
        }
        let mut kernels = variants[0].programs[program].kernels.clone();
        for (at, kernel) in kernels.iter_mut().enumerate() {
            let all: Vec<_> = variants.iter().map(|it| &it.programs[program].kernels[at]).collect();
            kernel.needs.retain(|need| all.iter().all(|it| it.needs.contains(need)));
            for (index, argument) in kernel.arguments.iter_mut().enumerate() {
                let types: Option<Vec<_>> =
                    all.iter().map(|it| it.arguments[index].ty.clone()).collect();
                argument.ty = types
                    .map(|types| self.unify(&types, &format!("{}_{}", kernel.name, argument.name)));
                if all.iter().any(|it| it.arguments[index].written_as != argument.written_as) {
                    argument.written_as.clear();
                }
            }
        }
        Ok(kernels)
    }

    /// One type that is each of `types` in its variant. `place` names a new associated type.
    fn unify(&mut self, types: &[Type], place: &str) -> Type {
        if types.iter().all(|it| *it == types[0]) {
            return types[0].clone();
        }
        let inner = |it: &Type| match (it, &types[0]) {
            (Type::Vector(inner, count), Type::Vector(_, first))
            | (Type::Array(inner, count), Type::Array(_, first)) => {
                (count == first).then(|| (**inner).clone())
            }
            _ => None,
        };
        match (&types[0], types.iter().map(inner).collect::<Option<Vec<_>>>()) {
            (Type::Vector(_, count), Some(inner)) => {
                Type::Vector(self.unify(&inner, place).into(), *count)
            }
            (Type::Array(_, count), Some(inner)) => {
                Type::Array(self.unify(&inner, place).into(), *count)
            }
            _ => Type::Associated(
                self.associated.get(types).cloned().unwrap_or_else(|| self.associate(types, place)),
            ),
        }
    }

    fn associate(&mut self, types: &[Type], place: &str) -> String {
        let id = |it: &Type| if let Type::Record(id) = it { Some(*id) } else { None };
        let ids = types.iter().map(id).collect::<Option<Vec<_>>>().unwrap_or_default();
        let record_name = ids.first().map(|id| &*self.record_names[id]);
        let name =
            self.scope.claim(record_name.or(self.aliases.get(types).copied()).unwrap_or(place));
        self.associated.insert(types.to_vec(), name.clone());

        let records: Vec<_> = ids.iter().map(|id| &self.records[*id]).collect();
        let names = |at: usize| records[at].fields.iter().map(|field| &field.name);
        let is_alike = |at: usize| {
            !records[at].is_union && names(at).eq(names(0)) && self.record_names[&ids[at]] == name
        };
        if !ids.is_empty() && (0..ids.len()).all(is_alike) {
            let fields = records[0].fields.iter().enumerate().map(|(index, field)| {
                let types: Vec<_> = records.iter().map(|it| it.fields[index].ty.clone()).collect();
                self.unify(&types, &format!("{name}_{}", field.name))
            });
            let fields = fields.collect();
            self.differences.fields.insert(name.clone(), fields);
        }
        self.differences.types.push((name.clone(), types.to_vec()));
        name
    }
}

/// Each name that `list` gives for every variant, with its type in each.
fn in_all<'a>(
    items: &'a [Items],
    list: impl Fn(&'a Items) -> Vec<(&'a str, Type)>,
) -> Vec<(&'a str, Vec<Type>)> {
    let all: Vec<HashMap<_, _>> = items.iter().map(|it| list(it).into_iter().collect()).collect();
    let types = |name| all.iter().map(|it| it.get(name).cloned()).collect::<Option<_>>();
    list(&items[0]).into_iter().filter_map(|(name, _)| Some((name, types(name)?))).collect()
}
