//! The storage wrapper behind change detection.
//!
//! A write sets one byte, the row's *mark*, which is as cheap as a store and needs no atomics.
//! Before the history is read, the marks of every word that was handed out are *settled* into it.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use hibitset::BitSetLike;
use parking_lot::Mutex;

use crate::cell::SyncCell;
use crate::changes::ChangeLog;
use crate::mask::{WORD_BITS, indices, ones};
use crate::view::{At, Hook, View};
use crate::{
    AccessMut, DistinctStorage, Index, SharedGetMutStorage, TryDefault, UnprotectedStorage,
    VecStorage,
};

/// The positions of the two bits of a mark.
const CHANGED: u32 = 0;
const ADDED: u32 = 1;

/// Wraps a storage, and remembers what was added, changed and removed, for change detection.
///
/// Mutable access gives a [`Mut`], and only a write through it counts as a change.
pub struct WatchedStorage<T, S = VecStorage<T>> {
    inner: S,
    /// `marks`, `generations` and `touched` reach the word of every filled index.
    marks: Vec<SyncCell<[u8; WORD_BITS]>>,
    /// Who has the component at each index, so that a removal can name its entity.
    generations: Vec<[i32; WORD_BITS]>,
    /// One bit for each word that may have marks.
    touched: Vec<AtomicUsize>,
    log: Mutex<ChangeLog>,
    component: PhantomData<T>,
}

/// A storage that keeps a history.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not detect changes",
    note = "give the component `#[storage(WatchedStorage)]`"
)]
pub trait Watched {
    /// The history, with every write so far in it.
    fn log(&self) -> impl DerefMut<Target = ChangeLog>;
}

impl<T, S> Watched for WatchedStorage<T, S> {
    fn log(&self) -> impl DerefMut<Target = ChangeLog> {
        let mut log = self.log.lock();
        for (block, touched) in self.touched.iter().enumerate() {
            if touched.load(Relaxed) == 0 {
                continue;
            }
            for word in ones(touched.swap(0, Relaxed)).map(|bit| block * WORD_BITS + bit) {
                // SAFETY: the lock keeps other readers away. No guard is alive: `get_mut` borrows
                // the storage, and `shared_get_mut` forbids this call.
                let marks = unsafe { self.marks[word].get().replace([0; WORD_BITS]) };
                log.record(word, gather(&marks, ADDED), gather(&marks, CHANGED));
            }
        }
        log
    }
}

/// Collects bit `position` of each mark into a word.
#[inline]
fn gather(marks: &[u8; WORD_BITS], position: u32) -> usize {
    marks.as_chunks().0.iter().rev().fold(0, |bits, &eight| {
        let low_bits = u64::from_le_bytes(eight) >> position & 0x0101_0101_0101_0101;
        // The product has the low bit of byte n at bit 56 + n.
        bits << 8 | (low_bits.wrapping_mul(0x0102_0408_1020_4080) >> 56) as usize
    })
}

impl<T, S> WatchedStorage<T, S> {
    #[inline(always)]
    fn touch(&self, word: usize) {
        let (touched, bit) = (&self.touched[word / WORD_BITS], 1 << (word % WORD_BITS));
        if touched.load(Relaxed) & bit == 0 {
            touched.fetch_or(bit, Relaxed);
        }
    }

    #[inline]
    fn mark_added(&mut self, id: Index) {
        let (word, bit) = (id as usize / WORD_BITS, id as usize % WORD_BITS);
        if self.marks.len() <= word {
            self.grow_to(word);
        }
        self.marks[word].get_mut()[bit] = 1 << ADDED | 1 << CHANGED;
        self.touch(word);
    }

    #[cold]
    fn grow_to(&mut self, word: usize) {
        self.marks.resize_with(word + 1, || SyncCell::new([0; WORD_BITS]));
        self.generations.resize(word + 1, [1; WORD_BITS]);
        self.touched.resize_with(word / WORD_BITS + 1, AtomicUsize::default);
    }

    #[inline]
    fn record_removal(&mut self, id: Index) {
        let generation = self.generations[id as usize / WORD_BITS][id as usize % WORD_BITS];
        self.log.get_mut().record_removal(id, generation);
    }

    /// # Safety
    /// The index is filled, the view holds, and the caller has that row alone for `'a`.
    #[inline(always)]
    unsafe fn mark_at<'a>(&self, view: &View, at: At) -> &'a SyncCell<u8> {
        if !at.in_run {
            self.touch(at.index / WORD_BITS);
        }
        // SAFETY: `marks` reaches every filled index, and consists of cells.
        unsafe { &*view.marks.add(at.index).cast() }
    }
}

impl<T, S: TryDefault> Default for WatchedStorage<T, S> {
    fn default() -> Self {
        Self {
            inner: S::unwrap_default(),
            marks: Vec::new(),
            generations: Vec::new(),
            touched: Vec::new(),
            log: Mutex::default(),
            component: PhantomData,
        }
    }
}

impl<T: 'static, S: UnprotectedStorage<T>> UnprotectedStorage<T> for WatchedStorage<T, S> {
    type AccessMut<'a>
        = Mut<'a, S::AccessMut<'a>>
    where
        S: 'a;

    unsafe fn clean<B: BitSetLike>(&mut self, has: B) {
        indices(&has).for_each(|id| self.record_removal(id));
        // SAFETY: the inner storage holds the same indices.
        unsafe { self.inner.clean(has) };
    }

    #[inline]
    unsafe fn get(&self, id: Index) -> &T {
        // SAFETY: the inner storage holds the same indices.
        unsafe { self.inner.get(id) }
    }

    #[inline]
    unsafe fn get_mut(&mut self, id: Index) -> Self::AccessMut<'_> {
        // SAFETY: the view is fresh, and the caller says that the row is filled.
        unsafe { self.get_mut_at(&self.view(), At::alone(id as usize)) }
    }

    #[inline]
    unsafe fn insert(&mut self, id: Index, value: T) {
        self.mark_added(id);
        // SAFETY: the inner storage holds the same indices.
        unsafe { self.inner.insert(id, value) };
    }

    #[inline]
    unsafe fn remove(&mut self, id: Index) -> T {
        self.record_removal(id);
        // SAFETY: the inner storage holds the same indices.
        unsafe { self.inner.remove(id) }
    }

    #[inline(always)]
    fn view(&self) -> View {
        View { marks: self.marks.as_ptr().cast_mut().cast(), ..self.inner.view() }
    }

    #[inline(always)]
    unsafe fn begin_run(&self, view: &mut View, word: usize, writing: bool) -> bool {
        if writing {
            self.touch(word);
        }
        // SAFETY: the view holds the inner storage's pointers.
        unsafe { self.inner.begin_run(view, word, writing) }
    }

    #[inline(always)]
    unsafe fn get_at(&self, view: &View, at: At) -> &T {
        // SAFETY: the view holds the inner storage's pointers.
        unsafe { self.inner.get_at(view, at) }
    }

    #[inline(always)]
    unsafe fn get_mut_at(&mut self, view: &View, at: At) -> Self::AccessMut<'_> {
        // SAFETY: the row is filled, the view holds, and the guard borrows `self` mutably.
        unsafe { Mut { mark: self.mark_at(view, at), access: self.inner.get_mut_at(view, at) } }
    }

    unsafe fn remove_disabled(&mut self, id: Index, hook: Hook) -> T {
        // SAFETY: the inner storage holds the same indices.
        unsafe { self.inner.remove_disabled(id, hook) }
    }

    #[inline]
    fn toggled(&mut self, id: Index, enabled: bool, hook: Hook) {
        if enabled {
            self.mark_added(id);
        } else {
            self.record_removal(id);
        }
        self.inner.toggled(id, enabled, hook);
    }

    #[inline]
    fn set_owner(&mut self, id: Index, generation: i32, _: Hook) {
        self.generations[id as usize / WORD_BITS][id as usize % WORD_BITS] = generation;
    }

    const MAY_SLICE: bool = false;
    const SETTLES: bool = true;

    fn settle(&self, _: Hook) {
        self.log();
    }

    fn reserve(&mut self, count: usize, end: usize, hook: Hook) {
        self.inner.reserve(count, end, hook);
    }

    fn heap_bytes(&self, hook: Hook) -> Option<usize> {
        let tables = (self.marks.capacity() + self.generations.capacity() * 4) * WORD_BITS;
        Some(self.inner.heap_bytes(hook)? + tables + self.log.lock().heap_bytes())
    }
}

impl<T: 'static, S: SharedGetMutStorage<T>> SharedGetMutStorage<T> for WatchedStorage<T, S> {
    #[inline]
    unsafe fn shared_get_mut(&self, id: Index) -> Self::AccessMut<'_> {
        // SAFETY: the view is fresh, and the rest is the caller's contract.
        unsafe { self.shared_get_mut_at(&self.view(), At::alone(id as usize)) }
    }

    #[inline(always)]
    unsafe fn shared_get_mut_at(&self, view: &View, at: At) -> Self::AccessMut<'_> {
        // SAFETY: the row is filled, the view holds, and the caller has the row alone.
        unsafe {
            Mut { mark: self.mark_at(view, at), access: self.inner.shared_get_mut_at(view, at) }
        }
    }
}

// SAFETY: each index has a mark of its own, and `touched` is atomic.
unsafe impl<T, S: DistinctStorage> DistinctStorage for WatchedStorage<T, S> {}

/// Mutable access to a component in a [`WatchedStorage`]. Reading leaves no trace, and each
/// mutable dereference counts as a change.
pub struct Mut<'a, A> {
    mark: &'a SyncCell<u8>,
    access: A,
}

impl<A: Deref> Deref for Mut<'_, A> {
    type Target = A::Target;

    #[inline(always)]
    fn deref(&self) -> &A::Target {
        &self.access
    }
}

impl<A: AccessMut> DerefMut for Mut<'_, A> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut A::Target {
        // SAFETY: whoever made the guard had its row alone, and the mark belongs to the row.
        unsafe { *self.mark.get() |= 1 << CHANGED };
        self.access.access_mut()
    }
}
