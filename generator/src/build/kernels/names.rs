//! Gives each item of one scope a Rust name of its own.

use std::collections::{HashMap, HashSet};

use heck::{ToShoutySnakeCase, ToSnakeCase, ToUpperCamelCase};

use crate::model::kernels::{Kernel, Record};
use crate::model::naming::word;

/// How the items of a scope are spelled.
#[derive(Clone, Copy)]
pub(crate) enum Case {
    Type,
    Value,
    Constant,
}

/// The names that are taken in one scope.
pub(crate) struct Namespace {
    case: Case,
    taken: HashSet<String>,
    /// The last number that was put after each name.
    numbers: HashMap<String, usize>,
    clashes: Vec<String>,
}

impl Namespace {
    pub(crate) fn new(case: Case, reserved: &[&str]) -> Self {
        Self {
            case,
            taken: reserved.iter().map(|name| name.to_string()).collect(),
            numbers: HashMap::new(),
            clashes: Vec::new(),
        }
    }

    /// A name for each of `names`, which does not depend on their order.
    ///
    /// One that needs no change of case has the first claim to itself. Where a change of case makes
    /// two names alike, a reader must not take one for the other. So they keep C's spelling, unless
    /// a number tells the only changed one apart.
    pub(crate) fn claim_all<'a>(
        &mut self,
        names: impl IntoIterator<Item = &'a str>,
    ) -> Vec<String> {
        let names: Vec<_> = names.into_iter().map(|name| (name, self.spell(name))).collect();
        let is_changed =
            |name: &str, spelled: &str| name != spelled && name.contains(char::is_alphanumeric);
        let mut changed = HashMap::<&str, HashSet<&str>>::new();
        for (name, spelled) in &names {
            changed.entry(spelled).or_default().extend(is_changed(name, spelled).then_some(name));
        }
        let mut order = Vec::from_iter(0..names.len());
        order.sort_by_key(|at| {
            (names[*at].0 != names[*at].1, changed[&*names[*at].1].len(), names[*at].0)
        });
        let mut claimed = vec![String::new(); names.len()];
        for at in order {
            let (name, spelled) = &names[at];
            let is_ambiguous = is_changed(name, spelled)
                && (changed[&**spelled].len() > 1
                    || self.taken.contains(spelled)
                        && changed.contains_key(&*self.numbered(spelled, 2)));
            // A constant in lower case would turn the generated code's variables into patterns.
            let can_stay = name.starts_with(char::is_alphabetic)
                && name.contains(char::is_uppercase)
                && !["Self", "Ok", "Err", "Some", "None"].contains(name);
            claimed[at] = match (is_ambiguous, can_stay) {
                (true, true) => self.claim_as(word(name), false, &changed),
                _ => self.claim_as(spelled.clone(), is_ambiguous, &changed),
            };
            if claimed[at].trim_start_matches("r#") != spelled
                && name.contains(char::is_alphanumeric)
            {
                self.clashes.push(format!("`{name}` is `{}`", claimed[at]));
            }
        }
        claimed
    }

    /// `name` in the scope's case, with a number after it if that is taken.
    pub(crate) fn claim(&mut self, name: &str) -> String {
        self.claim_as(self.spell(name), false, &HashMap::new())
    }

    /// Claims `base`, or that with a number. A number never makes it one of the `wanted` names.
    fn claim_as(
        &mut self,
        base: String,
        needs_number: bool,
        wanted: &HashMap<&str, HashSet<&str>>,
    ) -> String {
        let (mut name, mut is_barred) = (base.clone(), needs_number);
        while is_barred || !self.taken.insert(name.clone()) {
            let number =
                *self.numbers.entry(base.clone()).and_modify(|last| *last += 1).or_insert(2);
            name = self.numbered(&base, number);
            is_barred = wanted.contains_key(&*name);
        }
        // syn does not know the keyword of the 2024 edition.
        let is_keyword = syn::parse_str::<syn::Ident>(&name).is_err() || name == "gen";
        if is_keyword { format!("r#{name}") } else { name }
    }

    fn numbered(&self, base: &str, number: usize) -> String {
        let gap = if matches!(self.case, Case::Type) || base.ends_with('_') { "" } else { "_" };
        format!("{base}{gap}{number}")
    }

    /// A notice of the names in this `scope` that have not got their usual form, if there are any.
    pub(crate) fn notice(&self, scope: &str) -> Option<String> {
        let clashes = self.clashes.join(", ");
        (!clashes.is_empty()).then(|| format!("names clash among {scope}, so in Rust {clashes}"))
    }

    pub(crate) fn is_free(&self, name: &str) -> bool {
        !self.taken.contains(&self.spell(name))
    }

    fn spell(&self, name: &str) -> String {
        let name = word(name);
        let name = if name.contains(char::is_alphanumeric) { &name } else { "unnamed" };
        let name = match self.case {
            Case::Type => name.to_upper_camel_case(),
            Case::Value => name.to_snake_case(),
            Case::Constant => name.to_shouty_snake_case(),
        };
        match &*name {
            // These keywords cannot be raw identifiers.
            "self" | "Self" | "super" | "crate" => name + "_",
            _ if name.starts_with(char::is_numeric) => format!("_{name}"),
            _ => name,
        }
    }
}

/// The Rust name of each field of `record`, and the scope that has them.
pub(crate) fn field_names(record: &Record) -> (Vec<String>, Namespace) {
    let mut scope = Namespace::new(Case::Value, if record.is_union { &["bytes"] } else { &[] });
    (scope.claim_all(record.fields.iter().map(|field| &*field.name)), scope)
}

/// The same for the arguments of `kernel`.
pub(crate) fn argument_names(kernel: &Kernel) -> (Vec<String>, Namespace) {
    let mut scope = Namespace::new(Case::Value, &[]);
    (scope.claim_all(kernel.arguments.iter().map(|argument| &*argument.name)), scope)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keywords_and_collisions_get_names_of_their_own_in_any_order() {
        let mut expected = vec![
            ("N", "N"),
            ("n", "n"),
            ("n_2", "n_2"),
            ("type", "r#type"),
            ("gen", "r#gen"),
            ("self", "self_"),
            ("_1", "_1"),
            ("", "unnamed"),
            ("$", "unnamed_2"),
            ("fooBar", "foo_bar_2"),
            ("foo_bar", "foo_bar"),
            ("inX", "inX"),
            ("InX", "InX"),
            ("_a", "a_2"),
            ("a_", "a_3"),
        ];
        for _ in 0..2 {
            let names =
                Namespace::new(Case::Value, &[]).claim_all(expected.iter().map(|pair| pair.0));
            assert_eq!(names, Vec::from_iter(expected.iter().map(|pair| pair.1)));
            expected.reverse();
        }
    }
}
