//! The storage wrapper behind change detection.
//!
//! The journal says which words were handed out, and this storage refines that to rows. A write sets
//! one byte, the row's *mark*, which is as cheap as a store and needs no atomics. Before the history
//! is read, the marks of those words are moved into it.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use hibitset::BitSetLike;
use parking_lot::{Mutex, MutexGuard};

use crate::cell::SyncCell;
use crate::changes::ChangeLog;
use crate::footprint::Footprint;
use crate::journal::Journal;
use crate::mask::{WORD_BITS, indices, ones};
use crate::view::{At, HOOK, Hook, View};
use crate::{
    AccessMut, DistinctStorage, Index, Masked, PagedStorage, SharedGetMutStorage, TryDefault,
    UnprotectedStorage,
};

/// The positions of the bits of a mark.
const CHANGED: u32 = 0;
const ADDED: u32 = 1;
/// Added, and not by being enabled or woken.
const INSERTED: u32 = 2;

/// Wraps a storage, and remembers what was added, changed and removed, for change detection.
///
/// Mutable access gives a [`Mut`], and only a write through it counts as a change.
///
/// Values are not compared, so writing the same value again is a change. A write through `&T`, say to a
/// `Cell`, is not seen unless you call `mark_written`. It wraps the default storage unless you name
/// another, as in `#[storage(WatchedStorage<Self, VecStorage<Self>>)]`.
///
/// A write stores one more byte, in `par_join` too, and reading takes time in proportion to the changes.
/// It keeps 5 bytes for each index, and up to 16 more where parts of a word changed at different times.
pub struct WatchedStorage<T, S = PagedStorage<T>> {
    pub(crate) inner: S,
    /// `marks` and `generations` reach the word of every filled index.
    marks: Vec<SyncCell<[u8; WORD_BITS]>>,
    /// Who has the component at each index, so that a removal can name its entity.
    generations: Vec<[i32; WORD_BITS]>,
    /// Set when a guard was made behind the journal's back, so any word may have marks.
    has_stray_marks: AtomicBool,
    log: Mutex<ChangeLog>,
    component: PhantomData<T>,
}

/// A storage that knows exactly which rows changed, which is a [`WatchedStorage`].
///
/// It is the bound of change detection in generic code: `T: Component<Storage: Watched>`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not detect changes",
    note = "give the component `#[storage(WatchedStorage)]`"
)]
pub trait Watched {
    #[doc(hidden)]
    fn history(&self) -> History<'_>;
}

/// A watched storage's log, and the marks that have not reached it.
pub struct History<'a> {
    log: &'a Mutex<ChangeLog>,
    marks: &'a [SyncCell<[u8; WORD_BITS]>],
    has_stray_marks: &'a AtomicBool,
}

impl<T, S> Watched for WatchedStorage<T, S> {
    fn history(&self) -> History<'_> {
        History { log: &self.log, marks: &self.marks, has_stray_marks: &self.has_stray_marks }
    }
}

#[doc(hidden)]
impl<T, S: UnprotectedStorage<T>> Masked<T, S> {
    /// The history, with every write so far in it.
    pub fn log(&self) -> impl DerefMut<Target = ChangeLog>
    where
        S: Watched,
    {
        self.storage().history().bring_up_to_date(&self.journal, self.words())
    }

    /// [`log`](Self::log), if the storage is a watched one.
    pub fn log_if_any(&self) -> Option<impl DerefMut<Target = ChangeLog>> {
        Some(self.storage().history_if_any(HOOK)?.bring_up_to_date(&self.journal, self.words()))
    }
}

impl<'a> History<'a> {
    /// Moves the marks into the log. The journal is that of the storage that lent this.
    fn bring_up_to_date(self, journal: &Journal, words: usize) -> MutexGuard<'a, ChangeLog> {
        let Self { log, marks, has_stray_marks } = self;
        let mut log = log.lock();
        let mut cursor = std::mem::take(&mut log.journal);
        let mut take_marks = |word: usize| {
            let Some(marks) = marks.get(word) else { return };
            // SAFETY: the lock keeps other readers away, and no guard is alive: each borrows the
            // masked storage mutably, or came from `shared_get_mut`, which forbids this call.
            let marks = unsafe { marks.get().replace([0; WORD_BITS]) };
            log.record(word, gather(&marks, ADDED), gather(&marks, CHANGED));
            log.record_insertions(word, || gather(&marks, INSERTED));
        };
        let goes_on = journal.read(&mut cursor, words, |news| {
            ones(news.touched).for_each(|bit| take_marks(news.block * WORD_BITS + bit));
        });
        if !goes_on || has_stray_marks.load(Relaxed) {
            has_stray_marks.store(false, Relaxed);
            (0..marks.len()).for_each(take_marks);
        }
        log.journal = cursor;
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
    #[inline]
    fn mark_added(&mut self, id: Index, is_inserted: bool) {
        let (word, bit) = (id as usize / WORD_BITS, id as usize % WORD_BITS);
        if self.marks.len() <= word {
            self.grow_to(word);
        }
        self.marks[word].get_mut()[bit] |=
            u8::from(is_inserted) << INSERTED | 1 << ADDED | 1 << CHANGED;
    }

    #[cold]
    fn grow_to(&mut self, word: usize) {
        self.marks.resize_with(word + 1, || SyncCell::new([0; WORD_BITS]));
        self.generations.resize(word + 1, [1; WORD_BITS]);
    }

    #[inline]
    fn record_removal(&mut self, id: Index) {
        let generation = self.generations[id as usize / WORD_BITS][id as usize % WORD_BITS];
        self.log.get_mut().record_removal(id, generation);
    }

    /// # Safety
    /// The index is filled, the view holds, and the caller has that row alone for `'a`.
    #[inline(always)]
    unsafe fn mark_at<'a>(view: &View, at: At) -> &'a SyncCell<u8> {
        // SAFETY: `marks` reaches every filled index, and consists of cells.
        unsafe { &*view.marks.add(at.index()).cast() }
    }
}

impl<T, S: TryDefault> Default for WatchedStorage<T, S> {
    fn default() -> Self {
        Self {
            inner: S::unwrap_default(),
            marks: Vec::new(),
            generations: Vec::new(),
            has_stray_marks: AtomicBool::new(false),
            log: Mutex::default(),
            component: PhantomData,
        }
    }
}

impl<T: 'static, S: UnprotectedStorage<T>> UnprotectedStorage<T> for WatchedStorage<T, S> {
    const FOOTPRINT: Footprint = S::FOOTPRINT.and_per_index(1 + size_of::<i32>());

    type AccessMut<'a>
        = Mut<'a, S::AccessMut<'a>>
    where
        S: 'a;

    crate::wrapper::pass_to_inner!(T, S);

    unsafe fn clean<B: BitSetLike>(&mut self, has: B) {
        indices(&has).for_each(|id| self.record_removal(id));
        // SAFETY: the inner storage holds the same indices.
        unsafe { self.inner.clean(has) };
    }

    #[inline]
    unsafe fn get_mut(&mut self, id: Index) -> Self::AccessMut<'_> {
        // SAFETY: the view is fresh, and the caller says that the row is filled.
        unsafe { self.get_mut_at(&self.view(), At::Alone(id as usize)) }
    }

    #[inline]
    unsafe fn insert(&mut self, id: Index, value: T) {
        self.mark_added(id, true);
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
    unsafe fn get_mut_at(&mut self, view: &View, at: At) -> Self::AccessMut<'_> {
        // SAFETY: the row is filled, the view holds, and the guard borrows `self` mutably.
        unsafe { Mut { mark: Self::mark_at(view, at), access: self.inner.get_mut_at(view, at) } }
    }

    #[inline]
    fn toggled(&mut self, id: Index, enabled: bool, hook: Hook) {
        if enabled {
            self.mark_added(id, false);
        } else {
            self.record_removal(id);
        }
        self.inner.toggled(id, enabled, hook);
    }

    #[inline]
    fn set_owner(&mut self, id: Index, generation: i32, _: Hook) {
        self.generations[id as usize / WORD_BITS][id as usize % WORD_BITS] = generation;
    }

    unsafe fn write_unwatched(&mut self, id: Index, write: &mut dyn FnMut(&mut T), hook: Hook) {
        // SAFETY: the inner storage holds the same indices.
        unsafe { self.inner.write_unwatched(id, write, hook) };
    }

    fn history_if_any(&self, _: Hook) -> Option<History<'_>> {
        Some(self.history())
    }

    fn age(&mut self, frames: u32, _: Hook) {
        self.log.get_mut().age(frames);
    }

    fn written_in_place(&self, id: Index, _: Hook) {
        self.log.lock().record(id as usize / WORD_BITS, 0, 1 << (id as usize % WORD_BITS));
    }

    fn heap_bytes(&self, hook: Hook) -> Option<usize> {
        let tables = (self.marks.capacity() + self.generations.capacity() * 4) * WORD_BITS;
        Some(self.inner.heap_bytes(hook)? + tables + self.log.lock().heap_bytes())
    }
}

impl<T: 'static, S: SharedGetMutStorage<T>> SharedGetMutStorage<T> for WatchedStorage<T, S> {
    #[inline]
    unsafe fn shared_get_mut(&self, id: Index) -> Self::AccessMut<'_> {
        self.has_stray_marks.store(true, Relaxed);
        // SAFETY: the view is fresh, and the rest is the caller's contract.
        unsafe { self.shared_get_mut_at(&self.view(), At::Alone(id as usize)) }
    }

    #[inline(always)]
    unsafe fn shared_get_mut_at(&self, view: &View, at: At) -> Self::AccessMut<'_> {
        // SAFETY: the row is filled, the view holds, and the caller has the row alone.
        unsafe {
            Mut { mark: Self::mark_at(view, at), access: self.inner.shared_get_mut_at(view, at) }
        }
    }
}

// SAFETY: each index has a mark of its own.
unsafe impl<T, S: DistinctStorage> DistinctStorage for WatchedStorage<T, S> {}

/// Mutable access to a component in a [`WatchedStorage`]. Reading leaves no trace, and each
/// mutable dereference counts as a change.
pub struct Mut<'a, A> {
    mark: &'a SyncCell<u8>,
    access: A,
}

impl<A: AccessMut<Target: PartialEq + Sized>> Mut<'_, A> {
    /// Writes `value` unless the component equals it, so that an equal value is no change. Returns
    /// whether it wrote.
    pub fn set_if_different(&mut self, value: A::Target) -> bool {
        let differs = **self != value;
        if differs {
            **self = value;
        }
        differs
    }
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

impl<A: Deref<Target: fmt::Debug>> fmt::Debug for Mut<'_, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

impl<A: Deref<Target: fmt::Display>> fmt::Display for Mut<'_, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}
