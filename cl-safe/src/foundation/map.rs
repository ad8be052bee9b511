//! An ordered map whose keys are numbers.
//!
//! `BTreeMap` is compiled again for each type of key and value, and is large. All of these maps
//! share one instance of it.

use std::collections::BTreeMap;
use std::mem;
use std::ops::RangeInclusive;

/// A map gives back its spare room only if it has more than this.
const KEPT_CAPACITY: usize = 64;

/// A number or a pair of numbers.
pub(crate) trait Key: Copy {
    /// A number that no other key of this type has, and which gives the keys their order.
    fn rank(self) -> u128;
}

impl Key for u64 {
    #[inline]
    fn rank(self) -> u128 {
        self.into()
    }
}

impl Key for usize {
    #[inline]
    fn rank(self) -> u128 {
        self as u128
    }
}

/// `K` is a single number.
impl<K: Key> Key for (usize, K) {
    fn rank(self) -> u128 {
        (self.0.rank() << u64::BITS) | self.1.rank()
    }
}

#[derive(Clone)]
pub(crate) struct Map<K, V> {
    /// The index of each entry, by the rank of its key.
    indices: BTreeMap<u128, usize>,
    entries: Vec<(K, V)>,
}

pub(crate) type Set<K> = Map<K, ()>;

impl<K: Key, V> Map<K, V> {
    pub(crate) const fn new() -> Self {
        Self { indices: BTreeMap::new(), entries: Vec::new() }
    }

    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(crate) fn get(&self, key: K) -> Option<&V> {
        Some(&self.entries[*self.indices.get(&key.rank())?].1)
    }

    pub(crate) fn get_mut(&mut self, key: K) -> Option<&mut V> {
        Some(&mut self.entries[*self.indices.get(&key.rank())?].1)
    }

    /// Returns the lowest key.
    pub(crate) fn first(&self) -> Option<K> {
        Some(self.entries[*self.indices.first_key_value()?.1].0)
    }

    /// Returns the entries that have these `keys`, in order.
    pub(crate) fn range(
        &self,
        keys: RangeInclusive<K>,
    ) -> impl DoubleEndedIterator<Item = &(K, V)> {
        let ranks = keys.start().rank()..=keys.end().rank();
        self.indices.range(ranks).map(|(_, index)| &self.entries[*index])
    }

    /// Returns the entries in no particular order.
    pub(crate) fn entries(&self) -> &[(K, V)] {
        &self.entries
    }

    /// Returns the entries in no particular order.
    pub(crate) fn into_entries(self) -> Vec<(K, V)> {
        self.entries
    }

    /// Returns the value that `key` had before.
    pub(crate) fn insert(&mut self, key: K, value: V) -> Option<V> {
        let index = *self.indices.entry(key.rank()).or_insert(self.entries.len());
        if index < self.entries.len() {
            return Some(mem::replace(&mut self.entries[index].1, value));
        }
        self.entries.push((key, value));
        None
    }

    pub(crate) fn remove(&mut self, key: K) -> Option<V> {
        let index = self.indices.remove(&key.rank())?;
        let (_, value) = self.entries.swap_remove(index);
        if index < self.len() {
            self.indices.insert(self.entries[index].0.rank(), index);
        }
        if self.entries.capacity() > 4 * self.len() + KEPT_CAPACITY {
            self.entries.shrink_to(2 * self.len());
        }
        Some(value)
    }

    /// Removes the values that `is_done` accepts.
    pub(crate) fn remove_where(&mut self, mut is_done: impl FnMut(&V) -> bool) {
        // A removal moves only the last entry, which has been looked at already.
        for index in (0..self.len()).rev() {
            if is_done(&self.entries[index].1) {
                self.remove(self.entries[index].0);
            }
        }
    }

    pub(crate) fn clear(&mut self) {
        self.indices.clear();
        self.entries.clear();
        self.entries.shrink_to(KEPT_CAPACITY);
    }
}

impl<K: Key> Set<K> {
    /// Returns whether `key` is new.
    pub(crate) fn add(&mut self, key: K) -> bool {
        self.insert(key, ()).is_none()
    }
}

impl<K: Key, V> Default for Map<K, V> {
    fn default() -> Self {
        Self::new()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_map_agrees_with_the_standard_one() {
        let mut random = fastrand::Rng::with_seed(3);
        let (mut map, mut expected) = (Map::new(), BTreeMap::new());
        for value in 0..20_000 {
            let key = (random.usize(..20), u64::MAX - random.u64(..20));
            match random.usize(..1000) {
                0 => {
                    map.clear();
                    expected.clear();
                }
                1..3 => {
                    map.remove_where(|value| value % 8 > 0);
                    expected.retain(|_, value| *value % 8 == 0);
                }
                3..400 => assert_eq!(map.remove(key), expected.remove(&key)),
                _ => assert_eq!(map.insert(key, value), expected.insert(key, value)),
            }
            assert_eq!((map.len(), map.get(key)), (expected.len(), expected.get(&key)));
            assert_eq!(map.first().as_ref(), expected.keys().next());
            let keys = key..=(key.0 + 1, u64::MAX);
            let found = map.range(keys.clone()).map(|(key, value)| (key, value));
            assert!(found.eq(expected.range(keys)));
        }
    }
}
