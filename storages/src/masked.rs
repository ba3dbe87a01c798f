//! A storage together with the mask that makes it safe.

use std::marker::PhantomData;

use hibitset::BitSet;

use crate::mask::{MAX_INDICES, indices};
use crate::view::Hook;
use crate::{AccessMut, DenseVecStorage, Index, UnprotectedStorage};

const HOOK: Hook = Hook(());

/// A map from index to `T`, kept in the storage `S`.
///
/// A value can be *disabled*: it stays in the storage, but leaves the mask.
pub struct Masked<T, S: UnprotectedStorage<T>> {
    /// `mask` and `disabled` never overlap, and together are exactly what `storage` holds. A bit
    /// is set after its value goes in and cleared before it comes out, so a panic can at worst leak.
    pub(crate) mask: BitSet,
    disabled: BitSet,
    pub(crate) storage: S,
    /// Invariant, since a subtype may have another impl of `UnprotectedStorage`.
    value: PhantomData<fn(T, S) -> T>,
}

impl<T, S: UnprotectedStorage<T> + Default> Default for Masked<T, S> {
    fn default() -> Self {
        Self::new(S::default())
    }
}

impl<T, S: UnprotectedStorage<T>> Masked<T, S> {
    /// Puts an empty storage behind an empty mask.
    pub fn new(storage: S) -> Self {
        Self { mask: BitSet::new(), disabled: BitSet::new(), storage, value: PhantomData }
    }

    /// The indices that have an enabled value.
    #[inline]
    pub fn mask(&self) -> &BitSet {
        &self.mask
    }

    /// The indices that have a disabled value.
    #[inline]
    pub fn disabled(&self) -> &BitSet {
        &self.disabled
    }

    /// The storage itself.
    #[inline]
    pub fn storage(&self) -> &S {
        &self.storage
    }

    /// The mask, the disabled indices, and the storage itself, mutably.
    ///
    /// # Safety
    /// The storage must still hold the same indices afterwards.
    #[inline]
    pub unsafe fn parts_mut(&mut self) -> (&BitSet, &BitSet, &mut S) {
        (&self.mask, &self.disabled, &mut self.storage)
    }

    /// The enabled value at `index`.
    #[inline]
    pub fn get(&self, index: Index) -> Option<&T> {
        // SAFETY: the index is in the mask.
        self.mask.contains(index).then(|| unsafe { self.storage.get(index) })
    }

    /// The enabled value at `index`, mutably.
    #[inline]
    pub fn get_mut(&mut self, index: Index) -> Option<S::AccessMut<'_>> {
        // SAFETY: the index is in the mask.
        self.mask.contains(index).then(|| unsafe { self.storage.get_mut(index) })
    }

    /// Puts an enabled value at `index`, and returns the one that was there, enabled or not.
    ///
    /// # Panics
    /// If `index` is more than a mask can hold.
    #[inline]
    pub fn insert(&mut self, index: Index, value: T) -> Option<T> {
        if self.mask.contains(index) || self.disabled.contains(index) {
            return Some(self.replace(index, value));
        }
        check_limit(index as usize);
        // SAFETY: the index is in neither mask.
        unsafe { self.storage.insert(index, value) };
        self.mask.add(index);
        None
    }

    #[inline]
    fn replace(&mut self, index: Index, value: T) -> T {
        self.set_enabled(index, true);
        let mut old = self.get_mut(index).expect("the index was in one of the masks");
        std::mem::replace(old.access_mut(), value)
    }

    /// Takes out the value at `index`, enabled or not.
    #[inline]
    pub fn remove(&mut self, index: Index) -> Option<T> {
        if self.mask.remove(index) {
            // SAFETY: the index was in the mask, and has left it.
            Some(unsafe { self.storage.remove(index) })
        } else {
            self.remove_disabled(index)
        }
    }

    #[inline]
    fn remove_disabled(&mut self, index: Index) -> Option<T> {
        // SAFETY: the index was disabled, and no longer is.
        self.disabled.remove(index).then(|| unsafe { self.storage.remove_disabled(index, HOOK) })
    }

    /// Drops the value at `index`, enabled or not, and says whether there was one.
    #[inline]
    pub fn discard(&mut self, index: Index) -> bool {
        if self.mask.remove(index) {
            // SAFETY: the index was in the mask, and has left it.
            unsafe { self.storage.drop(index) };
            true
        } else {
            self.remove_disabled(index).is_some()
        }
    }

    /// Enables or disables the value at `index`, and says whether that changed anything.
    #[inline(always)]
    pub fn set_enabled(&mut self, index: Index, enabled: bool) -> bool {
        let (from, to) = match enabled {
            true => (&mut self.disabled, &mut self.mask),
            false => (&mut self.mask, &mut self.disabled),
        };
        let changed = from.remove(index);
        if changed {
            to.add(index);
            self.storage.toggled(index, enabled, HOOK);
        }
        changed
    }

    /// Drops every value.
    pub fn clear(&mut self) {
        for index in indices(self.disabled.clone()) {
            self.remove_disabled(index);
        }
        let mut had = std::mem::take(&mut self.mask);
        // SAFETY: `had` is all that is left, and the mask is already empty.
        unsafe { self.storage.clean(&had) };
        had.clear();
        self.mask = had;
    }
}

#[doc(hidden)]
impl<T, S: UnprotectedStorage<T>> Masked<T, S> {
    /// Tells a watched storage who owns the value just inserted at `index`.
    #[inline]
    pub fn set_owner(&mut self, index: Index, generation: i32) {
        self.storage.set_owner(index, generation, HOOK);
    }

    pub fn settle(&self) {
        self.storage.settle(HOOK);
    }

    /// The bytes allocated for the masks, and for the storage if it says.
    pub fn heap_bytes(&self) -> (usize, Option<usize>) {
        let of = |mask: &BitSet| {
            size_of_val(mask.layer0_as_slice()) + size_of_val(mask.layer1_as_slice())
        };
        (of(&self.mask) + of(&self.disabled), self.storage.heap_bytes(HOOK))
    }

    /// Prepares for `count` inserts at indices below `end`.
    pub fn reserve(&mut self, count: usize, end: usize) {
        self.storage.reserve(count, end, HOOK);
    }
}

impl<T> Masked<T, DenseVecStorage<T>> {
    /// Puts the rows into index order.
    pub fn sort(&mut self) {
        self.storage.sort();
    }
}

impl<T, S: UnprotectedStorage<T>> Drop for Masked<T, S> {
    fn drop(&mut self) {
        self.clear();
    }
}

#[inline]
pub(crate) fn check_limit(index: usize) {
    assert!(
        index < MAX_INDICES,
        "index {index} is beyond the {MAX_INDICES} that a mask holds. Use the index of an entity"
    );
}
