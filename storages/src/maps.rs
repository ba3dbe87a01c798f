//! Storages on the standard maps, for rare components.

use std::collections::BTreeMap;

use hibitset::BitSetLike;
use rustc_hash::FxHashMap;

use crate::cell::SyncCell;
use crate::panics::discard_all;
use crate::view::Hook;
use crate::{DistinctStorage, Index, SharedGetMutStorage, UnprotectedStorage};

/// Keeps the components in a hash map, with a cheap hash. It suits rare components.
pub struct HashMapStorage<T>(FxHashMap<Index, SyncCell<T>>);

/// Keeps the components in a B-tree. It suits rare components.
pub struct BTreeStorage<T>(BTreeMap<Index, SyncCell<T>>);

macro_rules! map_storage {
    ($storage:ident, entries: $entries:ident) => {
        impl<T> Default for $storage<T> {
            fn default() -> Self {
                Self(Default::default())
            }
        }

        impl<T> UnprotectedStorage<T> for $storage<T> {
            type AccessMut<'a>
                = &'a mut T
            where
                T: 'a;

            unsafe fn clean<B: BitSetLike>(&mut self, _: B) {
                discard_all(std::mem::take(&mut self.0).into_iter(), drop);
            }

            #[inline]
            unsafe fn get(&self, id: Index) -> &T {
                // SAFETY: `shared_get_mut` forbids reading a value that it has given out.
                unsafe { &*self.0[&id].get() }
            }

            #[inline]
            unsafe fn get_mut(&mut self, id: Index) -> &mut T {
                self.0.get_mut(&id).expect("the index is in the mask").get_mut()
            }

            #[inline]
            unsafe fn insert(&mut self, id: Index, value: T) {
                self.0.insert(id, SyncCell::new(value));
            }

            #[inline]
            unsafe fn remove(&mut self, id: Index) -> T {
                self.0.remove(&id).expect("the index is in the mask").into_inner()
            }

            fn heap_bytes(&self, _: Hook) -> Option<usize> {
                Some(self.0.$entries() * size_of::<(Index, T)>())
            }
        }

        impl<T> SharedGetMutStorage<T> for $storage<T> {
            #[inline]
            unsafe fn shared_get_mut(&self, id: Index) -> &mut T {
                // SAFETY: the value is in a cell, and the caller has it alone.
                unsafe { &mut *self.0[&id].get() }
            }
        }

        // SAFETY: different indices are different cells, and a lookup only reads the map.
        unsafe impl<T> DistinctStorage for $storage<T> {}
    };
}

map_storage!(HashMapStorage, entries: capacity);
map_storage!(BTreeStorage, entries: len);
