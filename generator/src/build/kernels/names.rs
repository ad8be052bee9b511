//! Gives each item of one scope a Rust name of its own.

use std::collections::{HashMap, HashSet};

use heck::{ToShoutySnakeCase, ToSnakeCase, ToUpperCamelCase};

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
}

impl Namespace {
    pub(crate) fn new(case: Case, reserved: &[&str]) -> Self {
        Self {
            case,
            taken: reserved.iter().map(|name| name.to_string()).collect(),
            numbers: HashMap::new(),
        }
    }

    /// A name for each of `names`. One that needs no change of case has the first claim to itself.
    pub(crate) fn claim_all<'a>(
        &mut self,
        names: impl IntoIterator<Item = &'a str>,
    ) -> Vec<String> {
        let first = names
            .into_iter()
            .map(|name| (name, (self.spell(name) == name).then(|| self.claim(name))));
        let first: Vec<_> = first.collect();
        first
            .into_iter()
            .map(|(name, claimed)| claimed.unwrap_or_else(|| self.claim(name)))
            .collect()
    }

    /// `name` in the scope's case, with a number after it if that is taken.
    pub(crate) fn claim(&mut self, name: &str) -> String {
        let base = self.spell(name);
        let mut name = base.clone();
        while !self.taken.insert(name.clone()) {
            let number =
                self.numbers.entry(base.clone()).and_modify(|last| *last += 1).or_insert(2);
            let gap = if matches!(self.case, Case::Type) || base.ends_with('_') { "" } else { "_" };
            name = format!("{base}{gap}{number}");
        }
        // syn does not know the keyword of the 2024 edition.
        let is_keyword = syn::parse_str::<syn::Ident>(&name).is_err() || name == "gen";
        if is_keyword { format!("r#{name}") } else { name }
    }

    pub(crate) fn is_free(&self, name: &str) -> bool {
        !self.taken.contains(&self.spell(name))
    }

    fn spell(&self, name: &str) -> String {
        let name = crate::model::naming::word(name);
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

/// The names of a struct's fields.
pub(crate) fn field_names<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    Namespace::new(Case::Value, &[]).claim_all(names)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keywords_and_collisions_get_names_of_their_own() {
        let names = field_names([
            "N", "n", "type", "self", "n_2", "_1", "$", "", "fooBar", "foo_bar", "gen",
        ]);
        let expected = [
            "n_3",
            "n",
            "r#type",
            "self_",
            "n_2",
            "_1",
            "unnamed",
            "unnamed_2",
            "foo_bar_2",
            "foo_bar",
            "r#gen",
        ];
        assert_eq!(names, expected);
    }
}
