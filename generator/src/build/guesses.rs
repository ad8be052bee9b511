//! What a vendor's headers leave open. Each such item has a harmless form until a rule settles it.

use super::Builder;
use crate::model::{Constant, Literal};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Guess {
    /// The function is in the `table` of its header, and may belong to one of `candidates`.
    Table { function: String, table: String, candidates: Vec<String> },
    /// These parameters stay raw pointers, or `return` a plain number. Each has its likeliest role.
    Roles { function: String, likely: Vec<(String, String)> },
    /// The constant stays plain, and may be a key of `function`.
    Key { constant: String, function: String },
    /// The type is opaque, because it is another SDK's.
    Foreign { name: String },
    /// The item cannot be bound as it is declared, for this reason.
    Reduced { name: String, to: &'static str, why: String },
}

impl Builder<'_> {
    /// Whether a macro is written as a flag. A power of two in Khronos' registry may be a key.
    pub(super) fn is_bit(&self, name: &str, constant: &Constant) -> bool {
        let is_single = matches!(constant.value, Literal::Integer(value @ (1..0x100 | 0x10000..)) if value.count_ones() == 1);
        self.outline.macro_body(name).is_some_and(|body| is_single || body.contains("<<"))
    }

    /// The `clGet*Info` function that a vendor's plain constant looks like a key of.
    pub(super) fn likely_family(&self, name: &str, constant: &Constant) -> Option<&str> {
        let occurrence = self.outline.occurrences(name).first().filter(|_| self.vendor)?;
        let is_large = matches!(constant.value, Literal::Integer(0x100..=0x7FFF_FFFF));
        if !is_large || self.outline.macro_body(name).is_none() || self.is_bit(name, constant) {
            return None;
        }
        let families = self.api.families.iter().filter_map(|(function, family)| {
            let item = &self.api.functions[function];
            let is_named = occurrence
                .heading
                .as_ref()
                .is_some_and(|heading| heading.contains(&format!(" {} ", function.to_lowercase())));
            let is_beside = item.vendor
                && occurrence.extension.is_some()
                && item.needs.contains(&occurrence.need());
            // `cl_fan_info_acme` is the type of `CL_FAN_SPEED_ACME`.
            let from_type = family
                .key_type
                .split_once("_info")
                .map(|(stem, _)| format!("{}_", stem.to_uppercase()));
            let listed = self
                .config
                .families
                .get(function)
                .filter(|_| family.object.is_some() || item.vendor);
            let prefixes = listed
                .iter()
                .flat_map(|entry| &entry.value.prefixes)
                .chain(from_type.iter().filter(|_| item.vendor));
            let shared = prefixes.filter(|prefix| name.starts_with(*prefix)).map(String::len).max();
            let rank = (is_named, is_beside, shared, std::cmp::Reverse(function.len()));
            (is_named || is_beside || shared.is_some()).then_some((rank, function.as_str()))
        });
        families.max().map(|(_, function)| function)
    }
}
