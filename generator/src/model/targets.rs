//! The operating systems and processors for which a vendor's header can declare different things.

use std::collections::HashMap;
use std::fmt;
use std::hash::Hash;
use std::str::FromStr;

/// A set of targets, with a bit for each processor of each system.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Targets(u32);

/// One processor under one operating system.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Target {
    pub(crate) system: System,
    pub(crate) family: Family,
    pub(crate) is_64_bit: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum System {
    /// It also stands for every system that is not listed.
    Linux,
    Windows,
    Apple,
    Android,
}

/// A family of processors, which has one of 64 bits and one of 32.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Family {
    X86,
    Arm,
    Other,
}

/// Each system with its name, and Rust's condition for it.
const SYSTEMS: [(System, &str, &str); 4] = [
    (System::Linux, "linux", ""),
    (System::Windows, "windows", "windows"),
    (System::Apple, "apple", r#"target_vendor = "apple""#),
    (System::Android, "android", r#"target_os = "android""#),
];

/// The names of the processors in the order of their bits. Rust has the same for those that it lists.
const PROCESSORS: [&str; 6] = ["x86_64", "aarch64", "other64", "x86", "arm", "other32"];
const WIDTHS: [(u32, &str); 2] = [(0b000_111, "64-bit"), (0b111_000, "32-bit")];
const ALL_PROCESSORS: u32 = 0b111_111;

impl Target {
    pub(crate) fn only(self) -> Targets {
        let processor = self.family as usize + if self.is_64_bit { 0 } else { 3 };
        Targets(1 << (self.system as usize * PROCESSORS.len() + processor))
    }
}

impl Targets {
    pub(crate) const ALL: Self = Self((1 << (SYSTEMS.len() * PROCESSORS.len())) - 1);
    pub(crate) const NONE: Self = Self(0);

    pub(crate) fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(crate) fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    pub(crate) fn iter(self) -> impl Iterator<Item = Target> {
        let on = |system, is_64_bit| {
            [Family::X86, Family::Arm, Family::Other].map(|family| Target {
                system,
                family,
                is_64_bit,
            })
        };
        let all =
            SYSTEMS.into_iter().flat_map(move |(system, ..)| [on(system, true), on(system, false)]);
        all.flatten().filter(move |target| self.contains(target.only()))
    }

    /// Whether it has all processors of each system that it has any of.
    pub(crate) fn is_whole_systems(self) -> bool {
        self.by_processors().iter().all(|(processors, _)| *processors == ALL_PROCESSORS)
    }

    /// Each set of processors that it has for some systems, with the positions of those systems.
    fn by_processors(self) -> Vec<(u32, Vec<usize>)> {
        let mut all = Vec::<(u32, Vec<usize>)>::new();
        for system in 0..SYSTEMS.len() {
            let processors = self.0 >> (system * PROCESSORS.len()) & ALL_PROCESSORS;
            match all.iter_mut().find(|(known, _)| *known == processors) {
                Some((_, systems)) => systems.push(system),
                None => all.extend((processors != 0).then(|| (processors, vec![system]))),
            }
        }
        all
    }

    /// The condition of a `#[cfg]` that holds on just these targets.
    pub(crate) fn cfg(self) -> String {
        let (direct, negated) = (self.listed(), format!("not({})", Self(!self.0).listed()));
        if negated.len() < direct.len() { negated } else { direct }
    }

    fn listed(self) -> String {
        let each = self.by_processors().into_iter().map(|(processors, systems)| {
            let has = SYSTEMS
                .iter()
                .enumerate()
                .map(|(at, (.., cfg))| (systems.contains(&at), cfg.to_string()));
            joined("all", one_of(has.collect()).into_iter().chain(processors_cfg(processors)))
        });
        joined("any", each)
    }

    /// Splits all targets into groups whose members have the same `key`.
    pub(crate) fn grouped_by<K: Eq + Hash + Clone>(key: impl Fn(Target) -> K) -> Vec<Self> {
        let keys = Self::ALL.iter().map(|target| (target.only(), vec![key(target)]));
        let mut groups: Vec<_> = merge(keys).into_iter().map(|(targets, _)| targets).collect();
        groups.sort_by_key(|targets| targets.0.trailing_zeros());
        groups
    }
}

/// Rust's condition for a set of processors, unless that has them all.
fn processors_cfg(processors: u32) -> Option<String> {
    let wide = r#"target_pointer_width = "64""#;
    let widths = [(0, wide.to_owned()), (3, format!("not({wide})"))];
    let each = widths.into_iter().filter(|(first, _)| processors >> first & 0b111 != 0).map(
        |(first, width)| {
            let has = |at: usize| processors >> (first + at) & 1 == 1;
            let named =
                |at: usize| (has(at), format!("target_arch = {:?}", PROCESSORS[first + at]));
            joined(
                "all",
                [width].into_iter().chain(one_of(vec![
                    (has(2), String::new()),
                    named(0),
                    named(1),
                ])),
            )
        },
    );
    (processors != ALL_PROCESSORS).then(|| joined("any", each))
}

/// The condition for the `choices` that are marked, unless all are. The first choice stands for
/// whatever the others are not.
fn one_of(choices: Vec<(bool, String)>) -> Option<String> {
    let has_rest = choices[0].0;
    let named = choices.into_iter().skip(1).filter(|(is_marked, _)| *is_marked != has_rest);
    let named: Vec<_> = named.map(|(_, condition)| condition).collect();
    match (has_rest, named.is_empty()) {
        (true, true) => None,
        (true, false) => Some(format!("not({})", joined("any", named))),
        (false, _) => Some(joined("any", named)),
    }
}

fn joined(operator: &str, conditions: impl IntoIterator<Item = String>) -> String {
    match &Vec::from_iter(conditions)[..] {
        [one] => one.clone(),
        several => format!("{operator}({})", several.join(", ")),
    }
}

/// The position of the group that holds for all of `targets`.
pub(crate) fn position<T>(groups: &[(Targets, T)], targets: Targets) -> Option<usize> {
    groups.iter().position(|(group, _)| group.contains(targets))
}

/// Merges lists that are mostly alike into one, in which each entry has the targets that list it.
/// An entry that only a later list has follows the entry before it in that list.
pub(crate) fn merge<T: Eq + Hash + Clone>(
    lists: impl IntoIterator<Item = (Targets, Vec<T>)>,
) -> Vec<(Targets, T)> {
    let mut merged = HashMap::<T, ((usize, usize), Targets)>::new();
    for (list_number, (targets, list)) in lists.into_iter().enumerate() {
        let mut anchor = 0;
        for entry in list {
            let arrival = merged.len() + 1;
            let rank = if list_number == 0 { (arrival, 0) } else { (anchor, arrival) };
            let (rank, listed_by) = merged.entry(entry).or_insert((rank, Targets::NONE));
            (anchor, *listed_by) = (rank.0, listed_by.with(targets));
        }
    }
    let mut merged: Vec<_> = merged.into_iter().collect();
    merged.sort_by_key(|(_, (rank, _))| *rank);
    merged.into_iter().map(|(entry, (_, targets))| (targets, entry)).collect()
}

/// A list such as `windows,linux/x86`, in which `32-bit` alone holds for every system.
impl fmt::Display for Targets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut names = Vec::new();
        for (mut processors, systems) in self.by_processors() {
            let single = PROCESSORS.iter().enumerate().map(|(at, name)| (1 << at, *name));
            for (bits, processor) in [(ALL_PROCESSORS, "")].into_iter().chain(WIDTHS).chain(single)
            {
                if processors & bits != bits {
                    continue;
                }
                processors &= !bits;
                let systems = systems.iter().map(|at| SYSTEMS[*at].1);
                match processor {
                    "" => names.extend(systems.map(str::to_owned)),
                    _ if systems.len() == SYSTEMS.len() => names.push(processor.to_owned()),
                    _ => names.extend(systems.map(|system| format!("{system}/{processor}"))),
                }
            }
        }
        f.write_str(&names.join(","))
    }
}

impl FromStr for Targets {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let having = |test: &dyn Fn(Target) -> bool| {
            Self::ALL
                .iter()
                .filter(|target| test(*target))
                .fold(0, |all, target| all | target.only().0)
        };
        let named = |name: &str| {
            let bits = having(&|target| {
                let processor = target.only().0.trailing_zeros() as usize % PROCESSORS.len();
                let width = WIDTHS[usize::from(!target.is_64_bit)].1;
                [SYSTEMS[target.system as usize].1, PROCESSORS[processor], width].contains(&name)
            });
            Some(bits)
                .filter(|bits| *bits != 0)
                .ok_or(format!("{name:?} is not an operating system or a processor"))
        };
        text.split(',').try_fold(Self::NONE, |all, entry| {
            let bits = entry
                .split('/')
                .try_fold(Self::ALL.0, |bits, name| named(name).map(|own| bits & own))?;
            Ok(all.with(Self(bits)))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn on(names: &str) -> Targets {
        names.parse().unwrap()
    }

    #[test]
    fn linux_stands_for_every_system_that_is_not_listed() {
        assert_eq!(on("windows").cfg(), "windows");
        assert_eq!(on("linux,apple,android").cfg(), "not(windows)");
        assert_eq!(on("linux,android").cfg(), r#"not(any(windows, target_vendor = "apple"))"#);
        assert_eq!(on("windows/64-bit").cfg(), r#"all(windows, target_pointer_width = "64")"#);
    }

    #[test]
    fn any_set_is_read_as_it_is_written() {
        let mut rng = fastrand::Rng::with_seed(0);
        for targets in (0..200).map(|_| Targets(rng.u32(1..=Targets::ALL.0))) {
            assert_eq!(on(&targets.to_string()), targets);
        }
        assert_eq!(
            on("x86,arm,other32,windows/aarch64").to_string(),
            "linux/32-bit,apple/32-bit,android/32-bit,windows/32-bit,windows/aarch64"
        );
    }

    #[test]
    fn merged_entries_stay_beside_their_neighbours() {
        let merged =
            merge([(on("linux"), vec!['a', 'b', 'c']), (on("apple"), vec!['a', 'x', 'c'])]);
        let both = on("linux,apple");
        assert_eq!(merged, [(both, 'a'), (on("apple"), 'x'), (on("linux"), 'b'), (both, 'c')]);
    }
}
