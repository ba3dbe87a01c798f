//! The distinct values of a shared storage, each under a number.
//!
//! Only `find` runs the user's code, and it changes nothing. A value's hash is kept, so a `Hash` or
//! `Eq` that panics or contradicts itself can at worst keep equal values apart, or merge others.

use std::hash::{BuildHasher, Hash};
use std::ops::{Index, IndexMut};

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::sparse::SparseSet;

const IN_USE: &str = "a value is kept while it has a holder";

pub(super) struct Values<T> {
    entries: Vec<Option<Entry<T>>>,
    vacant: Vec<u32>,
    /// The start of each chain of entries with one hash.
    by_hash: FxHashMap<u64, u32>,
}

pub(super) struct Entry<T> {
    pub(super) value: T,
    /// Counts the disabled holders too.
    pub(super) holders: u32,
    pub(super) enabled: SparseSet,
    hash: u64,
    next: Option<u32>,
}

/// The hash of a value that has no equal yet.
pub(super) struct Absent(u64);

impl<T> Default for Values<T> {
    fn default() -> Self {
        Self { entries: Vec::new(), vacant: Vec::new(), by_hash: FxHashMap::default() }
    }
}

impl<T> Values<T> {
    pub(super) fn find(&self, value: &T) -> Result<u32, Absent>
    where
        T: Eq + Hash,
    {
        let hash = FxBuildHasher.hash_one(value);
        self.chain(hash).find(|&number| self[number].value == *value).ok_or(Absent(hash))
    }

    fn chain(&self, hash: u64) -> impl Iterator<Item = u32> {
        std::iter::successors(self.by_hash.get(&hash).copied(), |&number| self[number].next)
    }

    /// The caller gives the entry its first holder.
    pub(super) fn add(&mut self, value: T, Absent(hash): Absent) -> u32 {
        let number = self.vacant.pop().unwrap_or_else(|| {
            self.entries.push(None);
            self.entries.len() as u32 - 1
        });
        let next = self.by_hash.insert(hash, number);
        let entry = Entry { value, holders: 0, enabled: SparseSet::new(), hash, next };
        self.entries[number as usize] = Some(entry);
        number
    }

    pub(super) fn take(&mut self, number: u32) -> T {
        let Entry { hash, next, .. } = self[number];
        let before = self.chain(hash).find(|&other| self[other].next == Some(number));
        match (before, next) {
            (Some(before), _) => self[before].next = next,
            (None, Some(next)) => _ = self.by_hash.insert(hash, next),
            (None, None) => _ = self.by_hash.remove(&hash),
        }
        self.vacant.push(number);
        self.entries[number as usize].take().expect(IN_USE).value
    }

    /// In an order that depends on history.
    pub(super) fn entries(&self) -> impl Iterator<Item = &Entry<T>> {
        self.entries.iter().flatten()
    }

    pub(super) fn into_values(self) -> impl Iterator<Item = T> {
        self.entries.into_iter().flatten().map(|entry| entry.value)
    }

    pub(super) fn heap_bytes(&self) -> usize {
        self.entries.capacity() * size_of::<Option<Entry<T>>>()
            + self.vacant.capacity() * size_of::<u32>()
            + self.by_hash.capacity() * size_of::<(u64, u32)>()
            + self.entries().map(|entry| entry.enabled.heap_bytes()).sum::<usize>()
    }
}

impl<T> Index<u32> for Values<T> {
    type Output = Entry<T>;

    #[inline]
    fn index(&self, number: u32) -> &Entry<T> {
        self.entries[number as usize].as_ref().expect(IN_USE)
    }
}

impl<T> IndexMut<u32> for Values<T> {
    #[inline]
    fn index_mut(&mut self, number: u32) -> &mut Entry<T> {
        self.entries[number as usize].as_mut().expect(IN_USE)
    }
}
