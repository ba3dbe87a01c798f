//! The history of a watched storage, and a reader's place in it.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use hibitset::{BitSet, BitSetLike};
use parking_lot::Mutex;

use crate::Index;
use crate::journal::JournalCursor;
use crate::mask::add_word;
use crate::stamps::Stamps;

/// The changes that leave a component in place. `Changed` includes `Added`.
#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    /// Inserted or enabled.
    Added,
    /// Added or written.
    Changed,
}

/// What a reader wants to know of removals.
#[derive(Clone, Copy, PartialEq)]
pub enum Removals {
    /// Nothing.
    Ignored,
    /// Each one, unless it lags by more than [`LAG_LIMIT`]. Then the latest at each index will do.
    Foldable,
    /// Each one, however far it lags.
    Lossless,
}

/// How many frames a system may lag behind before what is kept for it stops growing.
pub const LAG_LIMIT: u32 = 1024;

/// How far a reader has got. A new one, or one from another storage, has seen nothing.
#[derive(Default)]
pub struct Bookmark {
    log: u64,
    seen: u64,
    /// Shared with the log, so that it keeps the removals.
    backlog: Option<Arc<Mutex<Backlog>>>,
    /// Words and their bits that count as changed too, since the reader has been rewound.
    carried: Vec<(usize, usize)>,
    /// Whether the reader passes over what is added and removed while state is being put back.
    pub wants_only_news: bool,
}

/// What one reader has still to see, apart from any log.
#[derive(Clone, Default)]
pub struct Unseen {
    /// Words and their bits.
    pub rows: Vec<(usize, usize)>,
    /// Indices and generations, oldest first.
    pub removals: Vec<(Index, i32)>,
    /// How long it has lagged.
    pub idle_frames: u32,
}

/// The removals that one reader has still to see: `folded`, and those of the log after `tick`.
#[derive(Default)]
struct Backlog {
    tick: u64,
    folded: Vec<Removal>,
    may_fold: bool,
    wants_only_news: bool,
    idle_frames: u32,
}

#[derive(Clone, Copy)]
struct Removal {
    tick: u64,
    index: Index,
    /// Negated if the removal was no news.
    generation: i32,
}

impl Removal {
    fn concerns(&self, wants_only_news: bool) -> bool {
        self.generation > 0 || !wants_only_news
    }
}

/// What happened to one component type, by tick.
pub struct ChangeLog {
    /// Unique in the process, and never 0.
    id: u64,
    /// The tick that changes get now. It advances once for each read, and never wraps.
    counter: u64,
    /// Until somebody reads, there is no history to keep.
    has_readers: bool,
    added: Stamps,
    /// `added` without what was put back. It is `None` for as long as the two are the same.
    news: Option<Stamps>,
    is_putting_back: bool,
    changed: Stamps,
    removals: VecDeque<Removal>,
    removal_readers: Vec<Weak<Mutex<Backlog>>>,
    /// How far the storage's marks have been taken in.
    pub(crate) journal: JournalCursor,
}

impl Default for ChangeLog {
    fn default() -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        Self {
            id: NEXT_ID.fetch_add(1, Relaxed),
            counter: 1,
            has_readers: false,
            added: Stamps::default(),
            news: None,
            is_putting_back: false,
            changed: Stamps::default(),
            removals: VecDeque::new(),
            removal_readers: Vec::new(),
            journal: JournalCursor::default(),
        }
    }
}

impl ChangeLog {
    pub(crate) fn record(&mut self, word: usize, added: usize, changed: usize) {
        if !self.has_readers {
            return;
        }
        if self.is_putting_back && added != 0 {
            self.news.get_or_insert_with(|| self.added.clone());
        } else if let Some(news) = &mut self.news {
            news.stamp(word, added, self.counter);
        }
        self.added.stamp(word, added, self.counter);
        self.changed.stamp(word, changed, self.counter);
    }

    /// Follows [`record`](Self::record). A row that is put back does not inherit the news of the
    /// one that had its index.
    pub(crate) fn record_insertions(&mut self, word: usize, bits: impl FnOnce() -> usize) {
        if let Some(news) = self.news.as_mut().filter(|_| self.is_putting_back) {
            news.erase(word, bits());
        }
    }

    /// Says whether what happens from now on only puts state back, and so is no news.
    pub fn set_putting_back(&mut self, is_putting_back: bool) {
        self.is_putting_back = is_putting_back;
    }

    #[inline]
    pub(crate) fn record_removal(&mut self, index: Index, generation: i32) {
        if !self.removal_readers.is_empty() {
            if self.removals.len() == self.removals.capacity() {
                self.forget_seen_removals();
            }
            let generation = if self.is_putting_back { -generation.abs() } else { generation };
            self.removals.push_back(Removal { tick: self.counter, index, generation });
        }
    }

    fn forget_seen_removals(&mut self) {
        self.removal_readers.retain(|reader| reader.strong_count() > 0);
        let places = self.removal_readers.iter().filter_map(Weak::upgrade);
        let seen_by_all = places.map(|backlog| backlog.lock().tick).min().unwrap_or(u64::MAX);
        self.removals.drain(..self.first_removal_after(seen_by_all));
    }

    fn first_removal_after(&self, tick: u64) -> usize {
        self.removals.partition_point(|removal| removal.tick <= tick)
    }

    fn seen(&self, bookmark: &Bookmark) -> Option<u64> {
        (bookmark.log == self.id).then_some(bookmark.seen)
    }

    /// Makes `found` the part of `mask` that had this change since `bookmark`.
    pub fn collect(&self, change: Change, bookmark: &Bookmark, mask: &BitSet, found: &mut BitSet) {
        let Some(seen) = self.seen(bookmark) else {
            return found.clone_from(mask);
        };
        // Unlike `clear`, this visits only the words in use, and leaves no layer to grow again.
        *found &= &BitSet::new();
        self.after(change, seen, bookmark, |word, bits| {
            add_word(found, word, bits & mask.layer0(word));
        });
    }

    #[inline]
    fn after(
        &self,
        change: Change,
        seen: u64,
        bookmark: &Bookmark,
        mut found: impl FnMut(usize, usize),
    ) {
        let stamps = match change {
            Change::Added if bookmark.wants_only_news => self.news.as_ref().unwrap_or(&self.added),
            Change::Added => &self.added,
            Change::Changed => &self.changed,
        };
        bookmark.carried.iter().for_each(|&(word, bits)| found(word, bits));
        stamps.after(seen, found);
    }

    /// What a reader of `change`, or else of removals, would find now. `None` if it has never read.
    pub fn unseen(
        &self,
        change: Option<Change>,
        bookmark: &Bookmark,
        mask: impl BitSetLike,
    ) -> Option<Unseen> {
        let (seen, mut unseen) = (self.seen(bookmark)?, Unseen::default());
        if let Some(change) = change {
            let rows = &mut unseen.rows;
            self.after(change, seen, bookmark, |word, bits| {
                rows.push((word, bits & mask.layer0(word)))
            });
            rows.retain(|&(_, bits)| bits != 0);
            rows.sort_unstable();
            rows.dedup_by(|later, earlier| {
                earlier.1 |= if later.0 == earlier.0 { later.1 } else { 0 };
                later.0 == earlier.0
            });
        }
        self.removals(bookmark, |index, generation| unseen.removals.push((index, generation)));
        unseen.idle_frames =
            bookmark.backlog.as_ref().map_or(0, |backlog| backlog.lock().idle_frames);
        Some(unseen)
    }

    /// Has a reader that has just caught up find `unseen`, and then whatever happens from now on.
    pub fn carry(&self, bookmark: &mut Bookmark, unseen: &Unseen) {
        bookmark.carried.clone_from(&unseen.rows);
        if let Some(backlog) = &bookmark.backlog {
            let (backlog, tick) = (&mut *backlog.lock(), bookmark.seen);
            let removal = |&(index, generation)| Removal { tick, index, generation };
            backlog.folded = unseen.removals.iter().map(removal).collect();
            backlog.idle_frames = unseen.idle_frames;
        }
    }

    /// Calls `found` with the index and generation of each removal since `bookmark`, oldest first.
    pub fn removals(&self, bookmark: &Bookmark, mut found: impl FnMut(Index, i32)) {
        let Some(backlog) = bookmark.backlog.as_ref().filter(|_| bookmark.log == self.id) else {
            return;
        };
        let backlog = backlog.lock();
        let recent = self.removals.range(self.first_removal_after(backlog.tick)..);
        let all = backlog.folded.iter().chain(recent);
        all.filter(|gone| gone.concerns(bookmark.wants_only_news))
            .for_each(|gone| found(gone.index, gone.generation.abs()));
    }

    /// Moves `bookmark` past everything so far.
    pub fn catch_up(&mut self, bookmark: &mut Bookmark, removals: Removals) {
        let tick = self.end_tick();
        if bookmark.log != self.id {
            let backlog = (removals != Removals::Ignored).then(Arc::default);
            self.has_readers = true;
            self.removal_readers.retain(|reader| reader.strong_count() > 0);
            self.removal_readers.extend(backlog.as_ref().map(Arc::downgrade));
            (bookmark.log, bookmark.backlog) = (self.id, backlog);
        }
        bookmark.carried.clear();
        bookmark.seen = tick;
        if let Some(backlog) = &bookmark.backlog {
            let (may_fold, wants_only_news) =
                (removals == Removals::Foldable, bookmark.wants_only_news);
            *backlog.lock() = Backlog { tick, may_fold, wants_only_news, ..Backlog::default() };
        }
    }

    fn end_tick(&mut self) -> u64 {
        let next = self.counter.checked_add(1).expect("a storage is read fewer than 2^64 times");
        std::mem::replace(&mut self.counter, next)
    }

    /// Notes that `frames` have passed, and folds the removals of the readers that lag too far.
    pub(crate) fn age(&mut self, frames: u32) {
        let tick = self.end_tick();
        for backlog in self.removal_readers.iter().filter_map(Weak::upgrade) {
            let backlog = &mut *backlog.lock();
            let idle_for_sure = backlog.idle_frames;
            backlog.idle_frames = idle_for_sure.saturating_add(frames);
            let first = self.first_removal_after(backlog.tick);
            if backlog.may_fold && idle_for_sure >= LAG_LIMIT && first < self.removals.len() {
                let (mut met, older) = (BitSet::new(), std::mem::take(&mut backlog.folded));
                let newest_first = older.iter().chain(self.removals.range(first..)).rev();
                let wanted = newest_first.filter(|gone| gone.concerns(backlog.wants_only_news));
                backlog.folded.extend(wanted.filter(|gone| !met.add(gone.index)));
                backlog.folded.reverse();
                backlog.tick = tick;
            }
        }
        self.forget_seen_removals();
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        let removals = self.removals.capacity() * size_of::<Removal>();
        let news = self.news.as_ref().map_or(0, Stamps::heap_bytes);
        self.added.heap_bytes() + news + self.changed.heap_bytes() + removals
    }
}

#[cfg(test)]
mod tests {
    use std::panic::{AssertUnwindSafe, catch_unwind};

    use super::*;

    fn changed(log: &ChangeLog, bookmark: &Bookmark) -> Vec<Index> {
        let mut found = BitSet::new();
        log.collect(Change::Changed, bookmark, &(0..8).collect(), &mut found);
        found.iter().collect()
    }

    #[test]
    fn a_reader_may_fall_behind_by_any_number_of_ticks() {
        for gap in [1 << 31, (1 << 32) - 1, 1 << 32, (1 << 32) + 1, 1 << 63] {
            let (mut log, mut slow, mut quick) = <(ChangeLog, Bookmark, Bookmark)>::default();
            log.catch_up(&mut quick, Removals::Ignored);
            log.record(0, 0, 0b001);
            log.catch_up(&mut slow, Removals::Ignored);
            log.record(0, 0, 0b010);
            log.counter += gap;
            log.catch_up(&mut quick, Removals::Ignored);
            log.record(0, 0, 0b100);
            assert_eq!(changed(&log, &slow), [1, 2]);
            assert_eq!(changed(&log, &quick), [2]);
        }
    }

    #[test]
    fn the_counter_refuses_to_wrap() {
        let (mut log, mut bookmark) = <(ChangeLog, Bookmark)>::default();
        log.counter = u64::MAX - 1;
        log.catch_up(&mut bookmark, Removals::Ignored);
        log.record(0, 0, 1);
        assert!(
            catch_unwind(AssertUnwindSafe(|| log.catch_up(&mut bookmark, Removals::Ignored)))
                .is_err()
        );
        assert_eq!(changed(&log, &bookmark), [0]);
    }

    #[test]
    fn removals_are_kept_only_until_every_reader_has_seen_them() {
        let (mut log, mut bookmark) = <(ChangeLog, Bookmark)>::default();
        log.catch_up(&mut bookmark, Removals::Lossless);
        for index in 0..10_000 {
            log.record_removal(index, 1);
            let mut found = Vec::new();
            log.removals(&bookmark, |index, generation| found.push((index, generation)));
            assert_eq!(found, [(index, 1)]);
            log.catch_up(&mut bookmark, Removals::Lossless);
        }
        drop(bookmark);
        (0..10_000).for_each(|index| log.record_removal(index, 2));
        assert!(log.removals.capacity() < 16);
    }
}
