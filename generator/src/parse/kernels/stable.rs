//! Keeps the part of a program that is the same however it is built, and reports the rest.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use clang_sys::CXCursor_VarDecl;

use super::definitions::{Definitions, enumerators};
use super::scenarios::Change;
use super::sources::Sources;
use crate::model::kernels::{Argument, Constant, Kernel, Macros, Program, RecordId, Records, Type};
use crate::parse::libclang::Cursor;

/// What clang makes of a program in one scenario.
pub(super) struct Reading {
    pub(super) program: Program,
    /// The names of all kernels, with those that cannot be bound.
    pub(super) kernel_names: BTreeSet<String>,
    pub(super) compiles: bool,
}

/// The usual reading of a program, from which each finding takes something away.
pub(super) struct Stable {
    pub(super) usual: Reading,
    /// Why each item is left out, by its name.
    causes: BTreeMap<String, String>,
    remarks: Vec<String>,
}

impl Stable {
    pub(super) fn new(usual: Reading) -> Self {
        Self { usual, causes: BTreeMap::new(), remarks: Vec::new() }
    }

    /// Leaves out what the text shows to have no single value. `items` are the program's.
    pub(super) fn check_text(
        &mut self,
        (definitions, macros): (&Definitions, &Macros),
        items: &[Cursor<'_>],
        sources: &Sources,
    ) {
        let Program { constants, aliases, .. } = &mut self.usual.program;
        // A macro can hide an enumerator or a typedef from the rest of the source.
        let values = constants.iter().map(|one| (&one.name, &one.ty, Some(&one.value)));
        let types = aliases.iter().map(|one| (&one.in_c, &one.ty, None));
        let (mut meanings, mut redefined) = (HashMap::new(), definitions.redefined.clone());
        for (name, ty, value) in values.chain(types) {
            let meaning = value.ok_or(ty);
            redefined.extend(
                (*meanings.entry(name).or_insert(meaning) != meaning).then(|| name.clone()),
            );
        }
        let variables = items.iter().copied().filter(|item| item.kind() == CXCursor_VarDecl);
        let declared = variables.chain(items.iter().flat_map(|item| enumerators(*item)));
        let declared: HashMap<_, _> =
            declared.map(|item| (item.name(), sources.code(item))).collect();
        let given = macros.assumed.iter().map(|(name, _)| name);
        let given: Vec<_> = given.chain(macros.required.iter().map(|one| &one.name)).collect();
        for name in meanings.into_keys() {
            // An enumerator keeps the value that the macros have given it at its own line.
            let is_macro = definitions.is_macro(name);
            let code = declared.get(name).filter(|_| !is_macro).unwrap_or(name);
            let cause = definitions.words_behind(code).into_iter().find_map(|word| match word {
                _ if is_macro && redefined.contains(word) => {
                    Some(format!("{word}, which has two different definitions"))
                }
                _ if given.iter().any(|name| *name == word) => Some(format!("the macro {word}")),
                // Each compiler has numbers of its own for these.
                _ if word.starts_with("CLK_") || word.starts_with("FP_ILOGB") => {
                    Some(format!("the device's {word}"))
                }
                _ => None,
            });
            self.causes
                .extend(cause.map(|cause| (name.trim_start_matches("enum ").to_owned(), cause)));
        }
        let mut seen = BTreeSet::new();
        constants
            .retain(|one| !self.causes.contains_key(&one.name) && seen.insert(one.name.clone()));
        aliases.retain(|one| !self.causes.contains_key(&one.name));
    }

    /// Leaves out what differs in `other`, which is the reading after `change`.
    pub(super) fn compare(&mut self, change: &Change, other: &Reading, records: &Records) {
        self.compare_presence(change, other);
        // A device that cannot build the program does not matter to its constants.
        if !other.compiles && change.errors_are_real() || !self.compare_kernels(change, other) {
            return;
        }
        let (Program { constants, aliases, records_in_c, .. }, theirs) =
            (&mut self.usual.program, &other.program);
        let mut keep = |name: &str, is_same: bool| {
            if !is_same {
                self.causes.entry(name.to_owned()).or_insert_with(|| change.cause());
            }
            is_same
        };
        let values: HashMap<_, _> = theirs.constants.iter().map(|one| (&one.name, one)).collect();
        constants.retain(|own| {
            keep(&own.name, values.get(&own.name).is_some_and(|other| has_value_of(own, other)))
        });
        let types: HashMap<_, _> = theirs.aliases.iter().map(|one| (&one.in_c, &one.ty)).collect();
        aliases.retain(|own| keep(&own.name, types.get(&own.in_c) == Some(&&own.ty)));
        records_in_c.retain(|id, _| keep(&records[*id].name, theirs.records_in_c.contains_key(id)));
    }

    /// Notes the kernels that only one of the two readings has.
    fn compare_presence(&mut self, change: &Change, other: &Reading) {
        let mut only_theirs = other.kernel_names.difference(&self.usual.kernel_names);
        let why = match change {
            Change::Lacks(name) => {
                let kernels = self.usual.program.kernels.iter_mut();
                for kernel in kernels.filter(|kernel| !other.kernel_names.contains(&kernel.name)) {
                    kernel.needs.push(name.clone());
                }
                format!("for devices without {name}; `-U {name}` binds it")
            }
            Change::Has(name) => {
                format!("for some values of {name}; `--assume {name}=VALUE` binds it")
            }
            Change::Required(name) => format!("for some values of {name}"),
            Change::LacksAll | Change::NarrowAddresses => return,
        };
        let why = format!("the source has it only {why}");
        self.remarks.extend(only_theirs.by_ref().map(|kernel| skipped(kernel, &why)));
    }

    /// Returns false if the kernels differ so much that a build on such a device is refused.
    fn compare_kernels(&mut self, change: &Change, other: &Reading) -> bool {
        let theirs: HashMap<_, _> =
            other.program.kernels.iter().map(|one| (&one.name, one)).collect();
        let kernels = &mut self.usual.program.kernels;
        if let Change::Required(name) = change {
            let why = format!("it is not the same for every value of {name}");
            kernels.retain_mut(|own| {
                let other = theirs.get(&own.name);
                other.into_iter().for_each(|other| leave_row_lengths_open(own, other));
                let is_same = other.is_some_and(|other| takes_same(own, other));
                self.remarks.extend((!is_same).then(|| skipped(&own.name, &why)));
                is_same
            });
        }
        let differs =
            |own: &&Kernel| theirs.get(&own.name).is_some_and(|other| !takes_same(own, other));
        if let Some(Kernel { name, .. }) = kernels.iter().find(differs) {
            let (device, option) = match change {
                Change::Lacks(name) => (format!("without {name}"), format!("-U {name}")),
                Change::Has(name) => {
                    (format!("with another {name}"), format!("--assume {name}=VALUE"))
                }
                _ => return false,
            };
            self.remarks.push(format!(
                "the kernel `{name}` takes other types on a device {device}, where the build is \
                 refused; `{option}` makes bindings for such a device"
            ));
            return false;
        }
        for own in kernels.iter_mut().filter(|own| !own.has_varying_size) {
            if theirs
                .get(&own.name)
                .is_some_and(|other| other.work_group_size != own.work_group_size)
            {
                (own.work_group_size, own.has_varying_size) = (None, true);
                let name = format!("the work-group size of {}", own.name);
                self.causes.insert(name, change.cause());
            }
        }
        true
    }

    /// Returns the program with the records that it still has a use for, and the remarks about it.
    pub(super) fn finish(mut self, records: &Records) -> (Program, Vec<String>) {
        let mut program = self.usual.program;
        let arguments = program.kernels.iter().flat_map(|kernel| &kernel.arguments);
        let taken = with_parts(arguments.filter_map(|one| record_in(one.ty.as_ref()?)), records);
        for id in &taken {
            self.causes.remove(&records[*id].name);
        }
        // A host has no use for an address of the device's, and `half` would cost it a feature.
        let is_plain = |id: &RecordId| {
            records[*id].fields.iter().all(|field| !field.is_address && !field.ty.is_half())
        };
        let is_of_use = |id: &RecordId| {
            with_parts([*id], records).iter().all(|part| taken.contains(part) || is_plain(part))
        };
        let named = program.records_in_c.keys().copied();
        let (of_use, useless): (Vec<_>, Vec<_>) = named.partition(is_of_use);
        let kept = with_parts(of_use.into_iter().chain(taken.iter().copied()), records);
        program.records.retain(|id| kept.contains(id));
        program.records_in_c.retain(|id, _| kept.contains(id));
        program.left_out.extend(useless.iter().map(|id| records[*id].name.clone()));

        let mut by_cause = BTreeMap::<_, Vec<_>>::new();
        for (name, cause) in &self.causes {
            by_cause.entry(cause).or_default().push(format!("`{name}`"));
        }
        self.remarks.extend(by_cause.iter().map(|(cause, names)| {
            format!("left out for depending on {cause}: {}", names.join(", "))
        }));
        program.varying = self.causes.into_keys().collect();
        (program, self.remarks)
    }
}

pub(super) fn skipped(kernel: &str, why: &str) -> String {
    format!("the kernel `{kernel}` is skipped: {why}")
}

/// The records of `ids`, and those inside them.
pub(super) fn with_parts(
    ids: impl IntoIterator<Item = RecordId>,
    records: &Records,
) -> BTreeSet<RecordId> {
    let (mut reached, mut pending) = (BTreeSet::new(), Vec::from_iter(ids));
    while let Some(id) = pending.pop() {
        if reached.insert(id) {
            pending.extend(records[id].fields.iter().filter_map(|field| record_in(&field.ty)));
        }
    }
    reached
}

pub(super) fn record_in(ty: &Type) -> Option<RecordId> {
    if let Type::Record(id) = ty.innermost() { Some(*id) } else { None }
}

/// A device without doubles has a float for a double, which has to be that double rounded.
fn has_value_of(own: &Constant, other: &Constant) -> bool {
    let is = |one: &Constant, name| matches!(one.ty, Type::Scalar(scalar) if scalar.in_c == name);
    let rounded = own.value.parse().map(|value: f64| format!("{:?}", value as f32));
    own.value == other.value
        || is(own, "double") && is(other, "float") && rounded.is_ok_and(|text| text == other.value)
}

fn takes_same(own: &Kernel, other: &Kernel) -> bool {
    let is_same = |(own, other): (&Argument, &Argument)| {
        let same_rows = match own.in_c.contains("(*)[]") {
            true => lengths(own).skip(1).eq(lengths(other).skip(1)),
            false => lengths(own).eq(lengths(other)),
        };
        (&own.name, own.passing, &own.ty) == (&other.name, other.passing, &other.ty) && same_rows
    };
    own.arguments.len() == other.arguments.len()
        && own.arguments.iter().zip(&other.arguments).all(is_same)
}

/// The lengths of the arrays that an argument points to, from the outside in.
fn lengths(argument: &Argument) -> impl Iterator<Item = &str> {
    argument.in_c.split_once("(*)").unwrap_or_default().1.split_inclusive(']')
}

/// Takes the length out of each row that `other` has another length for. The program gives that
/// length itself, and C lets a declaration leave the outermost one open.
fn leave_row_lengths_open(own: &mut Kernel, other: &Kernel) {
    for (own, other) in own.arguments.iter_mut().zip(&other.arguments) {
        let changed = lengths(own).next().filter(|length| lengths(other).next() != Some(length));
        if let Some(length) = changed.map(|length| format!("(*){length}")) {
            own.in_c = own.in_c.replace(&length, "(*)[]");
        }
    }
}
