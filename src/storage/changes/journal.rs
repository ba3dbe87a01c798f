//! The public reader of the journal.

use std::{
    fmt,
    ops::{Deref, Range},
};

use hibitset::{BitSet, BitSetLike, BitSetOr};
use turnstile_storages::{
    Index,
    internal::{
        BlockNews, Bookmark, Change, JournalCursor, MAX_INDICES, Removals, WORD_BITS, Words,
        add_word, ones,
    },
};

use super::{Members, TouchedWord};
use crate::{
    entity::{Entities, EntitiesRes},
    join::{Nothing, join_term},
    storage::{Component, MaskedStorage, Storage},
};

/// Something that has a journal: any storage, the entities, or the links of a relation by their sources.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no journal",
    note = "pass a reference to a `ReadStorage`, a `WriteStorage`, a `ReadLinks` or the `Entities`"
)]
pub trait Journaled {
    #[doc(hidden)]
    fn tell(&self, reader: &mut Reading);

    #[doc(hidden)]
    fn members(&self, word: usize) -> Members;
}

impl<T: Component, D: Deref<Target = MaskedStorage<T>>> Journaled for Storage<'_, T, D> {
    fn tell(&self, Reading { cursor, bookmark, wants_arrivals, touched, .. }: &mut Reading) {
        let rows = &self.data.rows;
        if !rows.read_journal(cursor, |news| touched.add(news)) {
            touched.restart(rows.filled());
        }
        if *wants_arrivals {
            let arrived = touched.arrived.get_or_insert_default();
            if touched.is_restart || !touched.words.0.is_empty() {
                rows.read_arrivals(cursor, |word, bits| add_word(arrived, word, bits));
            }
        }
        if let Some(bookmark) = bookmark
            && let Some(mut log) = rows.log_if_any()
        {
            if touched.is_restart {
                *bookmark = Bookmark::default();
            }
            let written = touched.written.get_or_insert_default();
            if touched.is_restart || !touched.words.0.is_empty() {
                log.collect(Change::Changed, bookmark, rows.mask(), written);
                log.catch_up(bookmark, Removals::Ignored);
            }
        } else if bookmark.is_some() {
            for indices in ranges(&touched.words.0) {
                let word = indices.start as usize / WORD_BITS;
                touched.borrowed.push(rows.borrowed_rows(cursor, word));
            }
        }
    }

    #[inline]
    fn members(&self, word: usize) -> Members {
        let rows = &self.data.rows;
        let [enabled, disabled, dormant] =
            [rows.mask(), rows.disabled(), rows.dormant()].map(|mask| mask.layer0(word));
        Members { enabled, disabled, dormant }
    }
}

impl Journaled for EntitiesRes {
    fn tell(&self, Reading { cursor, touched, .. }: &mut Reading) {
        if !self.read_journal(cursor, |news| touched.add(news)) {
            touched.restart(BitSetOr(self.mask(), self.dormant()));
        }
    }

    #[inline]
    fn members(&self, word: usize) -> Members {
        let (enabled, dormant) = (self.mask().layer0(word), self.dormant().layer0(word));
        Members { enabled, disabled: 0, dormant }
    }
}

impl Journaled for Entities<'_> {
    fn tell(&self, reading: &mut Reading) {
        (**self).tell(reading);
    }

    #[inline]
    fn members(&self, word: usize) -> Members {
        (**self).members(word)
    }
}

/// Follows one storage, or the entities, a *word* of neighbouring indices at a time.
///
/// It works with any component. The first read switches the journal on, and it goes off with its
/// last reader. A read takes time in proportion to the changes, and a reader that is not read costs
/// no memory.
///
/// To mirror a storage, forget the indices of `touched.words()`, and copy what `(touched, &storage)`
/// joins. On `is_restart()`, which also follows a change of world or storage, forget everything first.
/// `as_mut_slice`, `page_slices_mut` and `unprotected_storage_mut` touch every word in use. Reading
/// `&world.links::<R>()` gives the words of the sources whose links came, went or were written.
///
/// While the journal is off, it costs a branch for each word of a join. While it is on, it costs two
/// stores there, and 16 bytes for each word, however far a reader lags.
///
/// ```
/// # use std::collections::BTreeMap;
/// # use turnstile_ecs::{JournalReader, prelude::*};
/// #[derive(Component)]
/// struct Height(u32);
///
/// let (mut reader, mut mirror) = (JournalReader::default(), BTreeMap::new());
/// let mut refresh = |world: &World| {
///     let heights = world.read_storage::<Height>();
///     let touched = reader.read(&heights);
///     if touched.is_restart() {
///         mirror.clear();
///     }
///     touched.words().flatten().for_each(|index| _ = mirror.remove(&index));
///     for ((), index, height) in (touched, heights.mask(), &heights).join() {
///         mirror.insert(index, height.0);
///     }
/// };
///
/// let mut world = World::new();
/// let [oak, elm] = [world.spawn(Height(5)), world.spawn(Height(7))];
/// refresh(&world);
/// world.delete_entity(oak)?;
/// world.write_storage::<Height>().get_mut(elm).unwrap().0 += 1;
/// refresh(&world);
/// assert_eq!(mirror, BTreeMap::from([(elm.id(), 8)]));
/// # Ok::<(), turnstile_ecs::WrongGeneration>(())
/// ```
///
/// ```rust
/// use turnstile_ecs::{JournalReader, prelude::*};
///
/// #[derive(Component)]
/// struct Height(u32);
///
/// let (mut world, mut reader) = (World::new(), JournalReader::default());
/// let forest = world.spawn_batch((0..10_000).map(Height));
/// assert!(reader.read(&world.read_storage::<Height>()).is_restart()); // At first, everything is new.
///
/// world.write_storage::<Height>().get_mut(forest[700]).unwrap().0 += 1;
///
/// let heights = world.read_storage::<Height>();
/// let touched = reader.read(&heights);
/// assert!(touched.words().all(|indices| indices.contains(&forest[700].id())));
/// assert_eq!((touched, &heights).join().count(), usize::BITS as usize);
/// ```
#[derive(Default)]
pub struct JournalReader(Reading);

#[derive(Default)]
pub struct Reading {
    pub(crate) cursor: JournalCursor,
    /// For a source that is made of two columns.
    pub(crate) second_cursor: JournalCursor,
    /// The place in a watched storage's log, for a reader that wants rows.
    bookmark: Option<Bookmark>,
    wants_arrivals: bool,
    pub(crate) touched: Touched,
}

impl JournalReader {
    /// A reader that also learns the exact [rows](Touched::written_rows), where the storage is a watched
    /// one. Of any other, it learns the rows that were [borrowed one at a time](TouchedWord::written).
    ///
    /// ```
    /// # use turnstile_ecs::{JournalReader, prelude::*};
    /// # #[derive(Component)] #[storage(WatchedStorage)] struct Hp(u32);
    /// let (mut world, mut reader) = (World::new(), JournalReader::with_rows());
    /// let [_, orc] = [world.spawn(Hp(5)), world.spawn(Hp(7))];
    /// reader.read(&world.read_storage::<Hp>());
    ///
    /// world.write_storage::<Hp>().get_mut(orc).unwrap().0 -= 1;
    /// let touched = reader.read(&world.read_storage::<Hp>());
    /// assert!(touched.written_rows().unwrap().join().eq([orc.id()]));
    /// ```
    pub fn with_rows() -> Self {
        Self(Reading { bookmark: Some(Bookmark::default()), ..Reading::default() })
    }

    /// Makes the reader also learn which components of any storage have [arrived](TouchedWord::arrived).
    /// The reader starts again.
    ///
    /// From its first read until the journal goes off, the journal keeps up to 8 more bytes for each index.
    ///
    /// ```
    /// # use turnstile_ecs::{JournalReader, prelude::*};
    /// # #[derive(Component)] struct Hp(u32);
    /// let (mut world, mut reader) = (World::new(), JournalReader::default().and_arrivals());
    /// let [elf, orc] = [world.spawn(Hp(5)), world.spawn(Hp(7))];
    /// let mut hp = world.write_storage::<Hp>();
    /// reader.read(&hp);
    ///
    /// hp.get_mut(elf).unwrap().0 -= 1;
    /// hp.insert(orc, Hp(9))?;
    /// let word = reader.read(&hp).details(&hp).next().unwrap();
    /// assert!(word.arrived().indices().eq([orc.id()]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[must_use]
    pub fn and_arrivals(self) -> Self {
        Self(Reading { bookmark: self.0.bookmark, wants_arrivals: true, ..Reading::default() })
    }

    /// The words that were touched since the last call.
    pub fn read(&mut self, source: &impl Journaled) -> &Touched {
        let Touched { is_restart, words, reshaped, written, borrowed, arrived } =
            &mut self.0.touched;
        borrowed.clear();
        *is_restart = false;
        // Unlike `clear`, this visits only what is in use, and leaves no layer to grow again.
        words.0 &= &BitSet::new();
        *reshaped &= &BitSet::new();
        written.iter_mut().chain(arrived).for_each(|rows| *rows &= &BitSet::new());
        source.tell(&mut self.0);
        &self.0.touched
    }
}

impl fmt::Debug for JournalReader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JournalReader").finish_non_exhaustive()
    }
}

/// What a [`JournalReader`] found. A reference to it is a join term, which matches every index of
/// the touched words.
#[derive(Default)]
pub struct Touched {
    is_restart: bool,
    words: WholeWords,
    reshaped: BitSet,
    written: Option<BitSet>,
    /// In place of `written` where the storage is not watched: the rows of each of the words.
    borrowed: Vec<usize>,
    arrived: Option<BitSet>,
}

impl Touched {
    /// Whether the reader has to forget all it knew, as it is new to this storage. The words are then
    /// all that are in use.
    #[inline]
    pub fn is_restart(&self) -> bool {
        self.is_restart
    }

    /// The indices of each word in which something came, went, was toggled or was borrowed mutably,
    /// in ascending order.
    #[inline]
    pub fn words(&self) -> impl Iterator<Item = Range<Index>> {
        ranges(&self.words.0)
    }

    /// The same words, each with what it holds. `source` is the one that was read.
    #[inline]
    pub fn details(&self, source: &impl Journaled) -> impl Iterator<Item = TouchedWord> {
        self.words().enumerate().map(move |(nth, indices)| {
            let word = indices.start as usize / WORD_BITS;
            let known = |rows: &Option<BitSet>| {
                rows.as_ref().filter(|_| !self.is_restart).map_or(!0, |rows| rows.layer0(word))
            };
            let borrowed = self.borrowed.get(nth).filter(|_| !self.is_restart);
            let written = borrowed.map_or_else(|| known(&self.written), |&rows| rows);
            let arrived = known(&self.arrived);
            TouchedWord { word, members: source.members(word), written, arrived }
        })
    }

    /// Those of the [`words`](Self::words) in which something came, went or was toggled.
    #[inline]
    pub fn reshaped_words(&self) -> impl Iterator<Item = Range<Index>> {
        ranges(&self.reshaped)
    }

    /// The components that were inserted, enabled or written, and are still there. It is `None` unless
    /// the storage is watched and the reader was made [`with_rows`](JournalReader::with_rows).
    #[inline]
    pub fn written_rows(&self) -> Option<&BitSet> {
        self.written.as_ref()
    }

    #[inline]
    pub(crate) fn add(&mut self, news: BlockNews) {
        add_word(&mut self.words.0, news.block, news.touched);
        add_word(&mut self.reshaped, news.block, news.reshaped);
    }

    pub(crate) fn restart(&mut self, in_use: impl BitSetLike) {
        self.is_restart = true;
        (self.written, self.arrived) = (None, None);
        self.words.0.extend(Words::new(in_use).map(|(word, _)| word as Index));
        self.reshaped.clone_from(&self.words.0);
    }
}

impl fmt::Debug for Touched {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words: Vec<_> = self.words().collect();
        f.debug_struct("Touched")
            .field("is_restart", &self.is_restart)
            .field("words", &words)
            .finish()
    }
}

#[inline]
fn ranges(words: &BitSet) -> impl Iterator<Item = Range<Index>> {
    let firsts = |(block, bits)| ones(bits).map(move |bit| (block * WORD_BITS + bit) * WORD_BITS);
    Words::new(words).flat_map(firsts).map(|first| first as Index..(first + WORD_BITS) as Index)
}

/// A set of words as a mask of all their indices. Each of its layers serves as the one above.
#[derive(Default)]
pub struct WholeWords(BitSet);

impl BitSetLike for WholeWords {
    #[inline]
    fn layer3(&self) -> usize {
        self.0.layer2(0)
    }

    #[inline]
    fn layer2(&self, region: usize) -> usize {
        self.0.layer1(region)
    }

    #[inline]
    fn layer1(&self, block: usize) -> usize {
        self.0.layer0(block)
    }

    #[inline]
    fn layer0(&self, word: usize) -> usize {
        if self.0.contains(word as Index) { !0 } else { 0 }
    }

    #[inline]
    fn contains(&self, index: Index) -> bool {
        (index as usize) < MAX_INDICES && self.0.contains(index / WORD_BITS as Index)
    }
}

// SAFETY: there are no items.
join_term! {
    unsafe impl ['a] Join, LendJoin, ParJoin for &'a Touched where [] {
        type Item = ();
        type Mask = &'a WholeWords;
        type Cursor = Nothing;
        fn open(self) { (&self.words, Nothing) }
    }
}
