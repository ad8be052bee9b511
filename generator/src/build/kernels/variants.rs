//! Finds what variants have in common, so that one program can be generic over them.

use std::collections::HashMap;

use anyhow::{Result, bail};

use super::names::{Case, Namespace};
use crate::model::kernels::{Differences, Items, Kernel, RecordId, Records, Type, Variant};

/// Describes the types of all variants at once, in terms of the associated types of their trait.
pub(super) struct Unifier<'a> {
    records: &'a Records,
    record_names: &'a HashMap<RecordId, String>,
    /// The name of an alias or a record, by what it stands for in each variant.
    names: HashMap<Vec<Type>, &'a str>,
    /// The name of an associated type, likewise.
    associated: HashMap<Vec<Type>, String>,
    scope: Namespace,
    pub(super) differences: Differences,
}

impl<'a> Unifier<'a> {
    /// `items` has what is each variant's own.
    pub(super) fn new(
        records: &'a Records,
        record_names: &'a HashMap<RecordId, String>,
        items: &'a [Items],
    ) -> Self {
        let named = in_all(items, |own| {
            let aliases = own.aliases.iter().map(|alias| (&*alias.name, alias.ty.clone()));
            let records = own.records.iter().map(|id| (&*record_names[id], Type::Record(*id)));
            aliases.chain(records).collect()
        });
        let mut unifier = Self {
            records,
            record_names,
            // Of several names for the same types, the first is kept.
            names: named.iter().rev().map(|(name, types)| (types.clone(), *name)).collect(),
            associated: HashMap::new(),
            scope: Namespace::new(Case::Type, &[]),
            differences: Differences::default(),
        };
        for (name, types) in &named {
            unifier.unify(types, name);
        }
        let constants = in_all(items, |own| {
            own.constants.iter().map(|constant| (&*constant.name, constant.ty.clone())).collect()
        });
        for (name, types) in constants {
            let ty = unifier.unify(&types, &format!("{name}_type"));
            unifier.differences.constants.insert(name.to_owned(), ty);
        }
        unifier
    }

    /// The kernels of one file, each with arguments whose types suit every variant.
    pub(super) fn kernels(&mut self, variants: &[Variant], program: usize) -> Result<Vec<Kernel>> {
        for other in &variants[1..] {
            check_alike(&variants[0], other, program)?;
        }
        let mut kernels = variants[0].programs[program].kernels.clone();
        for (at, kernel) in kernels.iter_mut().enumerate() {
            let all: Vec<_> =
                variants.iter().map(|variant| &variant.programs[program].kernels[at]).collect();
            kernel.needs.retain(|need| all.iter().all(|form| form.needs.contains(need)));
            for (index, argument) in kernel.arguments.iter_mut().enumerate() {
                let types: Option<Vec<_>> =
                    all.iter().map(|form| form.arguments[index].ty.clone()).collect();
                argument.ty = types
                    .map(|types| self.unify(&types, &format!("{}_{}", kernel.name, argument.name)));
                if all.iter().any(|form| form.arguments[index].written_as != argument.written_as) {
                    argument.written_as.clear();
                }
            }
        }
        Ok(kernels)
    }

    /// One type that is each of `types` in its variant. `fallback_name` names a new associated type.
    fn unify(&mut self, types: &[Type], fallback_name: &str) -> Type {
        if types.iter().all(|ty| *ty == types[0]) {
            return types[0].clone();
        }
        let inner = |ty: &Type| match (ty, &types[0]) {
            (Type::Vector(inner, count), Type::Vector(_, first))
            | (Type::Array(inner, count), Type::Array(_, first)) => {
                (count == first).then(|| (**inner).clone())
            }
            _ => None,
        };
        match (&types[0], types.iter().map(inner).collect::<Option<Vec<_>>>()) {
            (Type::Vector(_, count), Some(inner)) => {
                Type::Vector(self.unify(&inner, fallback_name).into(), *count)
            }
            (Type::Array(_, count), Some(inner)) => {
                Type::Array(self.unify(&inner, fallback_name).into(), *count)
            }
            _ => Type::Associated(
                self.associated
                    .get(types)
                    .cloned()
                    .unwrap_or_else(|| self.associate(types, fallback_name)),
            ),
        }
    }

    /// Adds an associated type for `types`. If they are structs with the same fields, it adds the
    /// types of those too, so that generic code can reach them.
    fn associate(&mut self, types: &[Type], fallback_name: &str) -> String {
        let id = |ty: &Type| if let Type::Record(id) = ty { Some(*id) } else { None };
        let ids = types.iter().map(id).collect::<Option<Vec<_>>>().unwrap_or_default();
        let record_name = ids.first().map(|id| &*self.record_names[id]);
        let name = self
            .scope
            .claim(record_name.or(self.names.get(types).copied()).unwrap_or(fallback_name));
        self.associated.insert(types.to_vec(), name.clone());

        let records: Vec<_> = ids.iter().map(|id| &self.records[*id]).collect();
        let names = |at: usize| records[at].fields.iter().map(|field| &field.name);
        let is_alike = |at: usize| {
            !records[at].is_union && names(at).eq(names(0)) && self.record_names[&ids[at]] == name
        };
        if !ids.is_empty() && (0..ids.len()).all(is_alike) {
            let fields = records[0].fields.iter().enumerate().map(|(index, field)| {
                let types: Vec<_> =
                    records.iter().map(|record| record.fields[index].ty.clone()).collect();
                self.unify(&types, &format!("{name}_{}", field.name))
            });
            let fields = fields.collect();
            self.differences.fields.insert(name.clone(), fields);
        }
        self.differences.types.push((name.clone(), types.to_vec()));
        name
    }
}

/// Refuses two variants whose kernels in one file differ in more than the types of their data.
fn check_alike(one: &Variant, other: &Variant, program: usize) -> Result<()> {
    let (ones, others) = (&one.programs[program].kernels, &other.programs[program].kernels);
    let outline = |kernel: &Kernel| -> Vec<_> {
        kernel
            .arguments
            .iter()
            .map(|argument| (argument.name.clone(), argument.passing, argument.ty.is_some()))
            .collect()
    };
    for at in 0..ones.len().max(others.len()) {
        let difference = match (ones.get(at), others.get(at)) {
            (Some(one), Some(other)) if one.name != other.name => {
                format!("one has the kernel `{}` where the other has `{}`", one.name, other.name)
            }
            (Some(one), Some(other)) if outline(one) != outline(other) => {
                format!("the kernel `{}` has other arguments", one.name)
            }
            (Some(one), Some(other))
                if one.work_group_size.is_some() != other.work_group_size.is_some() =>
            {
                format!("only one requires a work-group size for the kernel `{}`", one.name)
            }
            (Some(only), None) | (None, Some(only)) => {
                format!("only one has the kernel `{}`", only.name)
            }
            _ => continue,
        };
        bail!(
            "the variants `{}` and `{}` differ in more than types: {difference}; generate a file for each",
            one.name,
            other.name
        );
    }
    Ok(())
}

/// Each name that `list` gives for every variant, with its type in each.
fn in_all<'a>(
    items: &'a [Items],
    list: impl Fn(&'a Items) -> Vec<(&'a str, Type)>,
) -> Vec<(&'a str, Vec<Type>)> {
    let all: Vec<HashMap<_, _>> = items.iter().map(|own| list(own).into_iter().collect()).collect();
    let types = |name| all.iter().map(|by_name| by_name.get(name).cloned()).collect::<Option<_>>();
    list(&items[0]).into_iter().filter_map(|(name, _)| Some((name, types(name)?))).collect()
}
