//! The storage that keeps each distinct value once.
//!
//! The user's code runs only while the storage is consistent: before a change begins, or after it
//! is complete. Nothing here dereferences a raw pointer.

mod values;

use std::fmt;
use std::hash::Hash;
use std::ops::{Deref, DerefMut};

use hibitset::BitSetLike;

use self::values::Values;
use crate::footprint::Footprint;
use crate::panics::{HeldPanic, discard_all};
use crate::sparse::SparseSet;
use crate::view::Hook;
use crate::{Index, UnprotectedStorage, WatchedStorage};

/// Keeps each distinct value once, and drops it with its last holder. It suits a large value that
/// many entities have alike, such as a material.
///
/// Mutable access gives a [`SharedMut`], which changes the value for one entity alone. Join it
/// mutably with `lend_join`.
///
/// A mutable `join` or `par_join`, and `get_many_mut`, do not compile. The component must be
/// `Clone + Eq + Hash`. Values that are equal count as one, so `Eq` should compare every field. For
/// change detection, use `#[storage(WatchedStorage<Self, SharedStorage<Self>>)]`.
///
/// It keeps 4 bytes for every index, and each distinct value with the set of its holders. A read takes
/// two lookups by number, so a join is slower than a table's. An insertion takes a hash lookup, and a
/// write also a clone. Taking a component out clones it, unless it is the last.
pub struct SharedStorage<T> {
    values: Values<T>,
    /// The number of the value at each filled index.
    number_of: Vec<u32>,
}

/// A storage that knows who holds each value: a [`SharedStorage`], alone or in a [`WatchedStorage`].
///
/// It is the bound of lookups by value in generic code: `T: Component<Storage: Shared<T>>`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not share its values",
    note = "give the component `#[storage(SharedStorage)]`, or look it up with `index`"
)]
pub trait Shared<T> {
    #[doc(hidden)]
    fn shared(&self) -> &SharedStorage<T>;
}

impl<T> Shared<T> for SharedStorage<T> {
    fn shared(&self) -> &Self {
        self
    }
}

impl<T, S: Shared<T>> Shared<T> for WatchedStorage<T, S> {
    fn shared(&self) -> &SharedStorage<T> {
        self.inner.shared()
    }
}

impl<T> Default for SharedStorage<T> {
    fn default() -> Self {
        Self { values: Values::default(), number_of: Vec::new() }
    }
}

#[doc(hidden)]
impl<T> SharedStorage<T> {
    /// The enabled holders of a value, if it is stored.
    pub fn holders_of(&self, value: &T) -> Option<&SparseSet>
    where
        T: Eq + Hash,
    {
        self.values.find(value).ok().map(|number| &self.values[number].enabled)
    }

    /// The values that have enabled holders, with those, in the order of their first.
    pub fn holders_by_value(&self) -> Vec<(&T, &SparseSet)> {
        let all = self.values.entries().map(|entry| (&entry.value, &entry.enabled));
        let mut held: Vec<_> = all.filter(|(_, holders)| holders.count() > 0).collect();
        held.sort_by_cached_key(|(_, holders)| holders.indices().next());
        held
    }
}

impl<T> SharedStorage<T> {
    #[inline]
    fn value(&self, id: Index) -> &T {
        &self.values[self.number_of[id as usize]].value
    }

    /// The number of `value`, which the caller must [`hold`](Self::hold) at once.
    fn intern(&mut self, value: T) -> u32
    where
        T: Eq + Hash,
    {
        self.values.find(&value).unwrap_or_else(|absent| self.values.add(value, absent))
    }

    fn hold(&mut self, id: Index, number: u32, is_enabled: bool) {
        self.number_of[id as usize] = number;
        let entry = &mut self.values[number];
        entry.holders += 1;
        if is_enabled {
            entry.enabled.insert(id);
        }
    }

    /// Returns the value if `id` was its last holder.
    fn release(&mut self, id: Index) -> Option<T> {
        let number = self.number_of[id as usize];
        let entry = &mut self.values[number];
        entry.enabled.remove(id);
        entry.holders -= 1;
        (entry.holders == 0).then(|| self.values.take(number))
    }

    fn assign(&mut self, id: Index, value: T)
    where
        T: Eq + Hash,
    {
        let (old, new) = (self.number_of[id as usize], self.intern(value));
        if new != old {
            let is_enabled = self.values[old].enabled.contains(id);
            let unused = self.release(id);
            self.hold(id, new, is_enabled);
            drop(unused);
        }
    }
}

impl<T: Clone + Eq + Hash> UnprotectedStorage<T> for SharedStorage<T> {
    const FOOTPRINT: Footprint = Footprint::SPARSE.and_per_index(size_of::<u32>());

    type AccessMut<'a>
        = SharedMut<'a, T>
    where
        T: 'a;

    const MAY_SLICE: bool = false;

    unsafe fn clean<B: BitSetLike>(&mut self, _: B) {
        discard_all(std::mem::take(&mut self.values).into_values(), drop);
    }

    #[inline]
    unsafe fn get(&self, id: Index) -> &T {
        self.value(id)
    }

    #[inline]
    unsafe fn get_mut(&mut self, id: Index) -> SharedMut<'_, T> {
        SharedMut { storage: self, id, copy: None }
    }

    unsafe fn insert(&mut self, id: Index, value: T) {
        if self.number_of.len() <= id as usize {
            self.number_of.resize(id as usize + 1, 0);
        }
        let number = self.intern(value);
        self.hold(id, number, true);
    }

    unsafe fn remove(&mut self, id: Index) -> T {
        let number = self.number_of[id as usize];
        self.release(id).unwrap_or_else(|| self.values[number].value.clone())
    }

    unsafe fn drop(&mut self, id: Index) {
        self.release(id);
    }

    fn toggled(&mut self, id: Index, enabled: bool, _: Hook) {
        let holders = &mut self.values[self.number_of[id as usize]].enabled;
        if enabled { holders.insert(id) } else { _ = holders.remove(id) }
    }

    fn heap_bytes(&self, _: Hook) -> Option<usize> {
        Some(self.values.heap_bytes() + self.number_of.capacity() * size_of::<u32>())
    }
}

/// Mutable access to one entity's component in a [`SharedStorage`].
///
/// The first write clones the value, and dropping the guard stores the result. If the guard is
/// forgotten, or `Hash` or `Eq` panics, the entity keeps the value that it had.
pub struct SharedMut<'a, T: Eq + Hash> {
    storage: &'a mut SharedStorage<T>,
    id: Index,
    copy: Option<T>,
}

impl<T: Eq + Hash> Deref for SharedMut<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.copy.as_ref().unwrap_or_else(|| self.storage.value(self.id))
    }
}

impl<T: Clone + Eq + Hash> DerefMut for SharedMut<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        self.copy.get_or_insert_with(|| self.storage.value(self.id).clone())
    }
}

impl<T: Eq + Hash> Drop for SharedMut<'_, T> {
    #[inline]
    fn drop(&mut self) {
        let Some(copy) = self.copy.take() else { return };
        let mut panic = HeldPanic::default();
        panic.catch(|| self.storage.assign(self.id, copy));
        // A second panic would abort the process.
        if !std::thread::panicking() {
            panic.resume();
        }
    }
}

impl<T: Eq + Hash + fmt::Debug> fmt::Debug for SharedMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}
