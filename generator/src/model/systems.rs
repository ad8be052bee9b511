//! The operating systems for which a vendor's header can declare different things.

use std::collections::HashMap;
use std::fmt;
use std::hash::Hash;
use std::str::FromStr;

/// A set of operating systems.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Systems(u8);

/// How C and Rust recognise one system.
pub(crate) struct System {
    pub(crate) only: Systems,
    name: &'static str,
    /// What its C compilers define.
    pub(crate) macros: &'static [&'static str],
    /// Rust's condition for it. Linux has none, because it also stands for every system that is
    /// not listed.
    cfg: Option<&'static str>,
}

pub(crate) const SYSTEMS: [System; 4] = [
    System {
        only: Systems(1),
        name: "linux",
        macros: &["__linux__", "__linux", "__gnu_linux__", "__unix__", "__unix", "linux", "unix"],
        cfg: None,
    },
    System {
        only: Systems::WINDOWS,
        name: "windows",
        macros: &["_WIN32", "WIN32", "__WIN32__", "_WIN64", "_MSC_VER"],
        cfg: Some("windows"),
    },
    System {
        only: Systems(4),
        name: "apple",
        macros: &["__APPLE__", "__MACH__"],
        cfg: Some(r#"target_vendor = "apple""#),
    },
    System {
        only: Systems(8),
        name: "android",
        macros: &["__ANDROID__", "ANDROID", "__linux__", "__linux", "__unix__", "__unix"],
        cfg: Some(r#"target_os = "android""#),
    },
];

impl Systems {
    pub(crate) const ALL: Self = Self(15);
    pub(crate) const WINDOWS: Self = Self(2);
    pub(crate) const NONE: Self = Self(0);

    pub(crate) fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(crate) fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    pub(crate) fn iter(self) -> impl Iterator<Item = &'static System> {
        SYSTEMS.iter().filter(move |system| self.contains(system.only))
    }

    /// The condition of a `#[cfg]` that holds on just these systems.
    pub(crate) fn cfg(self) -> String {
        let has_unlisted = self.iter().any(|system| system.cfg.is_none());
        let named = if has_unlisted { Self(!self.0) } else { self };
        let any = match named.iter().filter_map(|system| system.cfg).collect::<Vec<_>>()[..] {
            [one] => one.to_owned(),
            ref several => format!("any({})", several.join(", ")),
        };
        if has_unlisted { format!("not({any})") } else { any }
    }

    /// Splits all systems into groups whose members have the same `key`.
    pub(crate) fn grouped_by<K: Eq + Hash + Clone>(key: impl Fn(&System) -> K) -> Vec<Self> {
        let keys = SYSTEMS.iter().map(|system| (system.only, vec![key(system)]));
        let mut groups: Vec<_> = merge(keys).into_iter().map(|(systems, _)| systems).collect();
        groups.sort_by_key(|systems| systems.0.trailing_zeros());
        groups
    }
}

/// The position of the group that holds for all of `systems`.
pub(crate) fn position<T>(groups: &[(Systems, T)], systems: Systems) -> Option<usize> {
    groups.iter().position(|(group, _)| group.contains(systems))
}

/// Merges lists that are mostly alike into one, in which each entry has the systems that list it.
/// An entry that only a later list has follows the entry before it in that list.
pub(crate) fn merge<T: Eq + Hash + Clone>(
    lists: impl IntoIterator<Item = (Systems, Vec<T>)>,
) -> Vec<(Systems, T)> {
    let mut merged = HashMap::<T, ((usize, usize), Systems)>::new();
    for (list_number, (systems, list)) in lists.into_iter().enumerate() {
        let mut anchor = 0;
        for entry in list {
            let arrival = merged.len() + 1;
            let rank = if list_number == 0 { (arrival, 0) } else { (anchor, arrival) };
            let (rank, listed_by) = merged.entry(entry).or_insert((rank, Systems::NONE));
            (anchor, *listed_by) = (rank.0, listed_by.with(systems));
        }
    }
    let mut merged: Vec<_> = merged.into_iter().collect();
    merged.sort_by_key(|(_, (rank, _))| *rank);
    merged.into_iter().map(|(entry, (_, systems))| (systems, entry)).collect()
}

impl fmt::Display for Systems {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.iter().map(|system| system.name).collect::<Vec<_>>().join(","))
    }
}

impl FromStr for Systems {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.split(',').try_fold(Self::NONE, |all, name| {
            let system = SYSTEMS.iter().find(|system| system.name == name);
            Ok(all.with(system.ok_or(format!("{name:?} is not an operating system"))?.only))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn on(names: &str) -> Systems {
        names.parse().unwrap()
    }

    #[test]
    fn linux_stands_for_every_system_that_is_not_listed() {
        assert_eq!(on("windows").cfg(), "windows");
        assert_eq!(on("linux,apple,android").cfg(), "not(windows)");
        assert_eq!(on("linux,android").cfg(), r#"not(any(windows, target_vendor = "apple"))"#);
    }

    #[test]
    fn merged_entries_stay_beside_their_neighbours() {
        let merged =
            merge([(on("linux"), vec!['a', 'b', 'c']), (on("apple"), vec!['a', 'x', 'c'])]);
        let both = on("linux,apple");
        assert_eq!(merged, [(both, 'a'), (on("apple"), 'x'), (on("linux"), 'b'), (both, 'c')]);
    }
}
