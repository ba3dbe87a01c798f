//! A storage together with the mask that makes it safe.
//!
//! This is the one write path: a value comes or goes only through `Masked`, or through its `Filler`
//! a word at a time, and the journal is told before it does.

use std::marker::PhantomData;

use hibitset::{BitSet, BitSetLike, BitSetOr};

use crate::journal::{BlockNews, Journal, JournalCursor, Marks};
use crate::mask::{MAX_INDICES, WORD_BITS, Words, indices};
use crate::panics::HeldPanic;
use crate::view::HOOK;
use crate::{AccessMut, DenseVecStorage, Index, UnprotectedStorage};

/// The union of a storage's three masks.
pub type Filled<'a> = BitSetOr<&'a BitSet, BitSetOr<&'a BitSet, &'a BitSet>>;

/// A map from index to `T`, kept in the storage `S`.
///
/// A value can be *disabled*: it stays in the storage, but leaves the mask.
// The fields that every access reads lie together, and so take few cache lines.
#[repr(C)]
pub struct Masked<T, S: UnprotectedStorage<T>> {
    /// Those of `dormant` that will be disabled when they wake.
    pub(crate) wakes_disabled: BitSet,
    pub(crate) dormant: BitSet,
    pub(crate) disabled: BitSet,
    pub(crate) journal: Journal,
    /// `mask`, `disabled` and `dormant` never overlap, and together are exactly what `storage` holds.
    /// A bit is set after its value goes in and cleared before it comes out, so a panic can at worst leak.
    pub(crate) mask: BitSet,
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
        let (mask, disabled, dormant, wakes_disabled, journal) = Default::default();
        Self { mask, disabled, dormant, wakes_disabled, storage, journal, value: PhantomData }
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
        self.touch_all();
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
        if !self.mask.contains(index) {
            return None;
        }
        self.journal.touch_row(index);
        // SAFETY: the index is in the mask.
        Some(unsafe { self.storage.get_mut(index) })
    }

    /// Puts an enabled value at `index`, and returns the one that was there, enabled or not.
    ///
    /// # Panics
    /// If `index` is more than a mask can hold.
    #[inline(always)]
    pub fn insert(&mut self, index: Index, value: T) -> Option<T> {
        if self.mask.contains(index) || self.is_hidden(index) {
            return Some(self.replace(index, value));
        }
        check_limit(index as usize);
        self.journal.arrive(index);
        // SAFETY: the index is in no mask.
        unsafe { self.storage.insert(index, value) };
        self.mask.add(index);
        None
    }

    /// Whether the value at `index` is disabled or dormant. In most storages none is.
    #[inline(always)]
    fn is_hidden(&self, index: Index) -> bool {
        self.has_hidden() && (self.disabled.contains(index) || self.dormant.contains(index))
    }

    #[inline(always)]
    pub(crate) fn has_hidden(&self) -> bool {
        self.disabled.layer3() | self.dormant.layer3() != 0
    }

    // Out of line, so that an insertion is small enough to join its caller's loop.
    #[inline(never)]
    fn replace(&mut self, index: Index, value: T) -> T {
        self.set_enabled(index, true);
        self.wakes_disabled.remove(index);
        self.journal.touch_row(index);
        self.journal.stamp_arrivals(word_of(index), 1 << (index as usize % WORD_BITS));
        // SAFETY: the caller has found the index in one of the masks.
        let mut old = unsafe { self.storage.get_mut(index) };
        std::mem::replace(old.access_mut(), value)
    }

    /// Takes out the value at `index`, enabled or not.
    #[inline(always)]
    pub fn remove(&mut self, index: Index) -> Option<T> {
        match self.vacate(index)? {
            // SAFETY: the index was in the mask, and has left it.
            Was::Enabled => Some(unsafe { self.storage.remove(index) }),
            // SAFETY: the index was disabled or dormant, and no longer is.
            Was::Hidden => Some(unsafe { self.storage.remove_disabled(index, HOOK) }),
        }
    }

    /// Drops the value at `index`, enabled or not, and says whether there was one.
    #[inline(always)]
    pub fn discard(&mut self, index: Index) -> bool {
        match self.vacate(index) {
            // SAFETY: the index was in the mask, and has left it.
            Some(Was::Enabled) => unsafe { self.storage.drop(index) },
            // SAFETY: the index was disabled or dormant, and no longer is.
            Some(Was::Hidden) => drop(unsafe { self.storage.remove_disabled(index, HOOK) }),
            None => return false,
        }
        true
    }

    /// Takes `index` out of its mask. The caller then takes the value out of the storage.
    #[inline(always)]
    fn vacate(&mut self, index: Index) -> Option<Was> {
        let was = match self.mask.remove(index) {
            true => Was::Enabled,
            false if self.disabled.remove(index) => Was::Hidden,
            false if self.dormant.remove(index) => {
                self.wakes_disabled.remove(index);
                Was::Hidden
            }
            false => return None,
        };
        self.journal.reshape(word_of(index));
        Some(was)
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
            self.journal.arrive(index);
            self.storage.toggled(index, enabled, HOOK);
        }
        changed
    }

    /// Drops every value, even if dropping one of them panics.
    pub fn clear(&mut self) {
        let mut panic = HeldPanic::default();
        let mut hidden = indices(BitSetOr(self.disabled.clone(), self.dormant.clone()));
        panic.persist(|| hidden.by_ref().for_each(|index| _ = self.discard(index)));
        let mut had = std::mem::take(&mut self.mask);
        if self.journal.marks().is_some() {
            Words::new(&had).for_each(|(word, _)| self.journal.reshape(word));
        }
        // SAFETY: `had` is all that is left, and the mask is already empty.
        panic.catch(|| unsafe { self.storage.clean(&had) });
        had.clear();
        self.mask = had;
        panic.resume();
    }
}

enum Was {
    Enabled,
    Hidden,
}

#[inline(always)]
pub(crate) fn word_of(index: Index) -> usize {
    index as usize / WORD_BITS
}

#[doc(hidden)]
impl<T, S: UnprotectedStorage<T>> Masked<T, S> {
    /// [`insert`](Self::insert), for that generation of the index.
    #[inline(always)]
    pub fn insert_for(&mut self, index: Index, generation: i32, value: T) -> Option<T> {
        let old = self.insert(index, value);
        self.set_owner(index, generation);
        old
    }

    /// The commonest insertion, with nothing else to do: the index is empty, and has a neighbour in
    /// its word. Any other gets its value back.
    #[inline(always)]
    pub fn insert_beside_others(&mut self, index: Index, generation: i32, value: T) -> Option<T> {
        if self.mask.layer0(word_of(index)) == 0
            || self.mask.contains(index)
            || self.is_hidden(index)
        {
            return Some(value);
        }
        self.journal.arrive(index);
        // SAFETY: the index is in no mask.
        unsafe { self.storage.insert(index, value) };
        self.mask.add(index);
        self.set_owner(index, generation);
        None
    }

    /// The commonest [`discard`](Self::discard), that of an enabled value. It says whether it was.
    #[inline(always)]
    pub fn discard_if_enabled(&mut self, index: Index) -> bool {
        let is_enabled = self.mask.remove(index);
        if is_enabled {
            self.journal.reshape(word_of(index));
            // SAFETY: the index was in the mask, and has left it.
            unsafe { self.storage.drop(index) };
        }
        is_enabled
    }

    /// Tells a watched storage who owns the value just inserted at `index`.
    #[inline]
    pub(crate) fn set_owner(&mut self, index: Index, generation: i32) {
        self.storage.set_owner(index, generation, HOOK);
    }

    /// The indices that have a value, be it enabled, disabled or dormant.
    #[inline]
    pub fn filled(&self) -> Filled<'_> {
        BitSetOr(&self.mask, BitSetOr(&self.disabled, &self.dormant))
    }

    /// The value at a [`filled`](Self::filled) index.
    #[inline]
    pub fn get_filled(&self, index: Index) -> Option<&T> {
        // SAFETY: the index is in one of the masks.
        self.filled().contains(index).then(|| unsafe { self.storage.get(index) })
    }

    /// The mask, and what a mutable cursor is made of.
    ///
    /// # Safety
    /// The storage must still hold the same indices afterwards. The journal misses any write that is
    /// not made through a cursor with these marks.
    #[inline(always)]
    pub unsafe fn open_mut(&mut self) -> (&BitSet, &mut S, Option<&Marks>) {
        (&self.mask, &mut self.storage, self.journal.marks())
    }

    /// As `Journal::read`.
    pub fn read_journal(
        &self,
        cursor: &mut JournalCursor,
        mut found: impl FnMut(BlockNews),
    ) -> bool {
        // One call for each block is cheap, and all readers then share the code.
        self.journal.read(cursor, self.words(), &mut found as &mut dyn FnMut(BlockNews))
    }

    /// As `Journal::borrowed_rows`.
    #[inline]
    pub fn borrowed_rows(&self, cursor: &JournalCursor, word: usize) -> usize {
        self.journal.borrowed_rows(cursor, word)
    }

    /// As `Journal::read_arrivals`.
    pub fn read_arrivals(&self, cursor: &JournalCursor, found: impl FnMut(usize, usize)) {
        self.journal.read_arrivals(cursor, found);
    }

    /// Whether a reader tells a value that is replaced from one that is written in place.
    #[inline]
    pub fn keeps_arrivals(&mut self) -> bool {
        self.journal.keeps_arrivals()
    }

    pub(crate) fn touch_all(&mut self) {
        if let Some(marks) = self.journal.marks() {
            let filled = BitSetOr(&self.mask, BitSetOr(&self.disabled, &self.dormant));
            Words::new(filled).for_each(|(word, _)| marks.touch(word));
        }
    }

    /// Records a write that was made through a shared reference, if `index` has a value.
    pub fn mark_written(&self, index: Index) -> bool {
        let is_filled = self.filled().contains(index);
        if is_filled {
            self.journal.touch_shared(word_of(index));
            self.storage.written_in_place(index, HOOK);
        }
        is_filled
    }

    /// Lets the storage choose its own order again.
    pub fn leave_group(&mut self) {
        self.storage.leave_group(HOOK);
    }

    /// Tells the storage that `frames` have passed.
    pub fn age(&mut self, frames: u32) {
        self.storage.age(frames, HOOK);
    }

    /// Whether [`tidy`](Self::tidy) may come to do something.
    #[inline(always)]
    pub fn is_untidy(&self) -> bool {
        self.storage.is_untidy(HOOK)
    }

    /// Gives the storage a chance to put its rows in order.
    #[inline(always)]
    pub fn tidy(&mut self) {
        if self.is_untidy() {
            self.storage.tidy(HOOK);
        }
    }

    /// The bytes allocated for the masks and the journal, and for the storage if it says.
    pub fn heap_bytes(&self) -> (usize, Option<usize>) {
        let of = |mask: &BitSet| {
            size_of_val(mask.layer0_as_slice()) + size_of_val(mask.layer1_as_slice())
        };
        (
            of(&self.mask) + of(&self.disabled) + of(&self.dormant) + self.journal.heap_bytes(),
            self.storage.heap_bytes(HOOK),
        )
    }

    /// Says that most of `word` is expected to fill.
    #[inline(always)]
    pub fn promise(&mut self, word: usize) {
        self.storage.promise(word, HOOK);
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
