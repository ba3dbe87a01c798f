//! The one journal: which words of a mask have changed, and which have been borrowed mutably.
//!
//! Time is counted in *ticks*, and each read begins a new one. A mark stores the current tick for
//! its word and for that word's *block* of `WORD_BITS` words. So a reader is only a number, the
//! journal's size does not depend on how far a reader lags, and a read skips quiet blocks.
//!
//! Once a reader asks, it also stamps each index at which a value *arrives*, which a word's mark
//! cannot tell from a write in place.
//!
//! A reader may also ask which rows were borrowed one at a time. Ticks are even, and such a borrow marks
//! its word with the odd number below. So a mark of the whole word outranks it, at no cost to joins.

use std::hint::select_unpredictable;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use crate::Index;
use crate::mask::WORD_BITS;
use crate::stamps::Stamps;

/// Off until its first read, and off again once its readers are gone.
#[derive(Default)]
pub struct Journal {
    marks: OnceLock<Box<Marks>>,
    /// Whether there are marks. Every write asks, and the lock's own answer takes five instructions.
    is_on: AtomicBool,
}

/// A journal that is on. It reaches every word that has a member.
pub struct Marks {
    /// Each reader holds a clone, which also tells one journal from another.
    readers: Arc<()>,
    /// It cannot wrap: at a read in every nanosecond, that would take centuries.
    now: AtomicU64,
    /// The last tick in which a writer had the marks. It spares a quiet read the pass over the blocks.
    last_opened: AtomicU64,
    /// Held to read, and to mark where a reader may be at work.
    turn: Mutex<Arrivals>,
    touched: Ticks,
    reshaped: Ticks,
    wants_rows: AtomicBool,
    /// By word. An item counts only while its word's mark is odd.
    single_rows: Vec<SingleRows>,
}

/// The rows of one word that were borrowed in the tick of its mark.
#[derive(Clone, Copy, Default)]
struct SingleRows {
    bits: usize,
    /// The word's mark before that tick.
    earlier: u64,
}

/// `None` until a reader asks for them.
type Arrivals = Option<Stamps>;

// specs' storages have this trait. No user code runs while `turn` is held, so a panic cannot leave the
// marks half made.
impl std::panic::RefUnwindSafe for Marks {}

/// The marks are atomic since the leaves of a parallel join share words. Plain stores will do.
#[derive(Default)]
struct Ticks(Vec<Block>);

struct Block {
    newest: AtomicU64,
    words: [AtomicU64; WORD_BITS],
}

/// How far a reader has got. A new one, or one from another journal, has seen nothing.
#[derive(Default)]
pub struct JournalCursor {
    journal: Option<Arc<()>>,
    seen: u64,
    /// What `seen` was before the latest read.
    seen_before: u64,
}

/// The news of `WORD_BITS` neighbouring words, with one bit for each.
#[derive(Clone, Copy)]
pub struct BlockNews {
    /// The first word, divided by `WORD_BITS`.
    pub block: usize,
    /// The words that were borrowed mutably, or reshaped.
    pub touched: usize,
    /// The words whose members came, went or were toggled.
    pub reshaped: usize,
}

impl Journal {
    /// The marks for a writer, if anybody reads them.
    #[inline(always)]
    pub fn marks(&mut self) -> Option<&Marks> {
        if self.is_on() { self.marks_while_on() } else { None }
    }

    #[cold]
    #[inline(never)]
    fn marks_while_on(&mut self) -> Option<&Marks> {
        self.marks_mut().map(|marks| &*marks)
    }

    #[inline(always)]
    pub(crate) fn is_on(&mut self) -> bool {
        *self.is_on.get_mut()
    }

    /// Records that a member of `word` is borrowed mutably.
    #[inline(always)]
    pub fn touch(&mut self, word: usize) {
        if self.is_on() {
            self.touch_while_on(word);
        }
    }

    /// Records that the member at `index` is borrowed mutably.
    #[inline(always)]
    pub(crate) fn touch_row(&mut self, index: Index) {
        if self.is_on() {
            self.touch_row_while_on(index);
        }
    }

    /// Out of line, or a closure that calls `get_mut` would grow too large to join its loop.
    #[cold]
    #[inline(never)]
    fn touch_row_while_on(&mut self, index: Index) {
        let (word, bit) = (index as usize / WORD_BITS, index as usize % WORD_BITS);
        // Other calls come last, so that no register is saved: scattered writes queue up behind each store.
        let Some(marks) = self.marks.get_mut() else { return };
        if !*marks.wants_rows.get_mut() || marks.readers() == 0 {
            return self.touch_while_on(word);
        }
        let Some(block) = marks.touched.0.get_mut(word / WORD_BITS) else { return };
        let Some(rows) = marks.single_rows.get_mut(word) else { return self.reach_row(index) };
        let now = *marks.now.get_mut();
        if *block.newest.get_mut() != now {
            (*block.newest.get_mut(), *marks.last_opened.get_mut()) = (now, now);
        }
        let mark = block.words[word % WORD_BITS].get_mut();
        // A branch would be mispredicted once for each word.
        let is_first = *mark < now - 1;
        rows.earlier = select_unpredictable(is_first, *mark, rows.earlier);
        rows.bits = select_unpredictable(is_first, 0, rows.bits) | 1 << bit;
        *mark = (*mark).max(now - 1);
    }

    #[cold]
    #[inline(never)]
    fn reach_row(&mut self, index: Index) {
        let Some(marks) = self.marks.get_mut() else { return };
        marks.single_rows.resize(marks.touched.0.len() * WORD_BITS, SingleRows::default());
        self.touch_row_while_on(index);
    }

    #[cold]
    #[inline(never)]
    fn touch_while_on(&mut self, word: usize) {
        self.marks_mut().into_iter().for_each(|marks| marks.touch(word));
    }

    #[inline(always)]
    fn marks_mut(&mut self) -> Option<&mut Marks> {
        if Arc::strong_count(&self.marks.get_mut()?.readers) == 1 {
            self.switch_off();
        }
        let marks = self.marks.get_mut()?;
        *marks.last_opened.get_mut() = *marks.now.get_mut();
        Some(marks)
    }

    #[cold]
    fn switch_off(&mut self) {
        *self = Self::default();
    }

    /// Records that members of `word` are coming, going or being toggled.
    #[inline(always)]
    pub fn reshape(&mut self, word: usize) {
        if self.is_on() {
            self.reshape_while_on(word);
        }
    }

    #[cold]
    #[inline(never)]
    fn reshape_while_on(&mut self, word: usize) {
        let Some(marks) = self.marks_mut() else { return };
        for ticks in [&mut marks.touched, &mut marks.reshaped] {
            ticks.reach(word + 1);
            ticks.stamp(word, *marks.now.get_mut());
        }
    }

    /// Records that the value at `index` is inserted, or is shown or hidden.
    #[inline(always)]
    pub(crate) fn arrive(&mut self, index: Index) {
        if self.is_on() {
            self.arrive_while_on(index);
        }
    }

    #[cold]
    #[inline(never)]
    fn arrive_while_on(&mut self, index: Index) {
        let (word, bit) = (index as usize / WORD_BITS, index as usize % WORD_BITS);
        self.reshape_while_on(word);
        self.stamp_arrivals(word, 1 << bit);
    }

    /// Records that `bits` of `word` get new values. The caller marks the word.
    #[inline]
    pub(crate) fn stamp_arrivals(&mut self, word: usize, bits: usize) {
        if let Some(marks) = self.marks.get_mut()
            && let Some(arrivals) = marks.turn.get_mut()
        {
            arrivals.stamp(word, bits, *marks.now.get_mut());
        }
    }

    #[inline]
    pub(crate) fn keeps_arrivals(&mut self) -> bool {
        self.marks.get_mut().is_some_and(|marks| marks.turn.get_mut().is_some())
    }

    /// Reports each word with the bits that arrived in the time that the cursor's latest read covered.
    /// They are kept from the first call on, until the journal goes off.
    pub(crate) fn read_arrivals(&self, cursor: &JournalCursor, found: impl FnMut(usize, usize)) {
        if let Some(marks) = self.marks.get() {
            marks.turn.lock().get_or_insert_default().after(cursor.seen_before, found);
        }
    }

    /// Of a word that the cursor's latest read reported, the bits that may have been written. They are
    /// all of them, unless rows were only borrowed one at a time, in one tick, and after the first call.
    #[inline]
    pub(crate) fn borrowed_rows(&self, cursor: &JournalCursor, word: usize) -> usize {
        let Some(marks) = self.marks.get() else { return !0 };
        marks.wants_rows.store(true, Relaxed);
        let is_odd = |block: &Block| block.words[word % WORD_BITS].load(Relaxed) % 2 == 1;
        match (marks.touched.0.get(word / WORD_BITS), marks.single_rows.get(word)) {
            (Some(block), Some(rows)) if is_odd(block) && rows.earlier <= cursor.seen_before => {
                rows.bits
            }
            _ => !0,
        }
    }

    /// Records a write that was made through a shared reference.
    pub fn touch_shared(&self, word: usize) {
        if let Some(marks) = self.marks.get() {
            let _turn = marks.turn.lock();
            marks.last_opened.store(marks.now.load(Relaxed), Relaxed);
            marks.touch(word);
        }
    }

    /// Reports what was marked since `cursor`, in ascending order, and moves the cursor past it.
    ///
    /// Returns `false`, and reports nothing, if the cursor is not this journal's: the reader has to
    /// start from the whole mask. No member lies beyond the first `words`.
    pub fn read(
        &self,
        cursor: &mut JournalCursor,
        words: usize,
        mut found: impl FnMut(BlockNews),
    ) -> bool {
        let marks = self.marks.get_or_init(|| {
            self.is_on.store(true, Relaxed);
            Box::new(Marks::new(words))
        });
        let _turn = marks.turn.lock();
        let now = marks.now.load(Relaxed);
        marks.now.store(now + 2, Relaxed);
        let seen = std::mem::replace(&mut cursor.seen, now);
        cursor.seen_before = seen;
        if !cursor.journal.as_ref().is_some_and(|mine| Arc::ptr_eq(mine, &marks.readers)) {
            cursor.journal = Some(marks.readers.clone());
            return false;
        }
        if marks.last_opened.load(Relaxed) <= seen {
            return true;
        }
        for (block, ticks) in marks.touched.0.iter().enumerate() {
            let touched = ticks.after(seen);
            if touched != 0 {
                found(BlockNews { block, touched, reshaped: marks.reshaped.0[block].after(seen) });
            }
        }
        true
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        self.marks.get().map_or(0, |marks| {
            let arrivals = marks.turn.lock().as_ref().map_or(0, Stamps::heap_bytes);
            let rows = marks.single_rows.capacity() * size_of::<SingleRows>();
            2 * marks.touched.0.capacity() * size_of::<Block>() + arrivals + rows
        })
    }
}

impl Marks {
    fn new(words: usize) -> Self {
        let (readers, turn, mut touched, mut reshaped): (_, _, Ticks, Ticks) = Default::default();
        touched.reach(words);
        reshaped.reach(words);
        let (now, last_opened) = (AtomicU64::new(2), AtomicU64::new(0));
        let (wants_rows, single_rows) = Default::default();
        Self { readers, now, last_opened, turn, touched, reshaped, wants_rows, single_rows }
    }

    #[inline(always)]
    pub(crate) fn readers(&self) -> usize {
        Arc::strong_count(&self.readers) - 1
    }

    /// Records that a member of `word` is borrowed mutably.
    #[inline(always)]
    pub(crate) fn touch(&self, word: usize) {
        self.touched.stamp(word, self.now.load(Relaxed));
    }
}

impl Ticks {
    #[inline]
    fn reach(&mut self, words: usize) {
        const UNMARKED: fn() -> Block =
            || Block { newest: AtomicU64::new(0), words: [const { AtomicU64::new(0) }; WORD_BITS] };
        if self.0.len() * WORD_BITS < words {
            self.0.resize_with(words.div_ceil(WORD_BITS), UNMARKED);
        }
    }

    #[inline(always)]
    fn stamp(&self, word: usize, tick: u64) {
        if let Some(block) = self.0.get(word / WORD_BITS) {
            block.newest.store(tick, Relaxed);
            block.words[word % WORD_BITS].store(tick, Relaxed);
        }
    }
}

impl Block {
    /// The words that were stamped after `tick`.
    #[inline]
    fn after(&self, tick: u64) -> usize {
        if self.newest.load(Relaxed) <= tick {
            return 0;
        }
        let is_newer = |word: &AtomicU64| usize::from(word.load(Relaxed) > tick);
        self.words.iter().rev().fold(0, |bits, word| bits << 1 | is_newer(word))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_on_only_while_it_has_a_reader() {
        let (mut journal, mut cursor) = <(Journal, JournalCursor)>::default();
        journal.reshape(9);
        assert_eq!(journal.heap_bytes(), 0);
        assert!(!journal.read(&mut cursor, 10, |_| unreachable!()));
        assert!(journal.marks().is_some());
        drop(cursor);
        assert!(journal.marks().is_none());
        assert_eq!(journal.heap_bytes(), 0);
    }
}
